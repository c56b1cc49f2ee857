//! The events that say nothing of the conversation, or repeat what another event says.

use crate::json::Peek;
use crate::matching::starts_with_any;

#[rustfmt::skip]
const KINDS: &[&str] = &[
    "assistant.intent", "assistant.reasoning", "assistant.turn_end", "assistant.turn_start",
    "session.auto_mode_resolved", "session.autopilot_objective_changed",
    "session.binary_asset", "session.completion_receipt", "session.context_changed",
    "session.context_cleared", "session.handoff", "session.idle", "session.import_legacy",
    "session.info", "session.mode_changed", "session.mode_notice_delivered", "session.model_change",
    "session.model_deselected", "session.permission_recovery", "session.permissions_changed",
    "session.plan_changed", "session.remote_steerable_changed", "session.resume",
    "session.session_limits_changed", "session.title_changed", "session.truncation",
    "session.usage_checkpoint", "session.warning", "session.workspace_file_changed", "skill.invoked",
    "subagent.completed", "subagent.configured", "subagent.deselected", "subagent.selected",
    "system.message", "system.notification", "tool.execution_partial_result",
    "tool.execution_progress", "tool_search.activated",
];

#[rustfmt::skip]
const FAMILIES: &[&str] = &[
    "assistant.fusion_", "external_tool.", "hook.", "permission.", "session.canvas.",
    "session.compaction_", "session.fusion_", "session.schedule_",
];

/// An ephemeral event is for the screen. The program can resume the session without it.
pub(super) fn is_passed_over(kind: &str, event: Peek) -> bool {
    KINDS.contains(&kind)
        || starts_with_any(kind, FAMILIES)
        || kind.ends_with("_delta")
        || event.get("ephemeral").bytes() == b"true"
}
