//! The kinds that Claude Code writes and that are not read on purpose, since they are bookkeeping or
//! context for the model, or repeat another record. Any other kind that is not read is unknown.

use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::Record;
use crate::json::Peek;

/// By `type`.
#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "active_goal", "agent-color", "agent-name", "agent-setting", "ai-title", "api-request",
    "api-request-blob", "api-request-route", "api-request-shape", "atis-latch",
    "attribution-snapshot", "auth_status", "bridge-session", "call-started", "content-replacement",
    "control_cancel_request", "control_request", "control_response", "conversation_reset",
    "custom-title", "data-flow-incomplete", "data-flow-records", "derived-from",
    "file-history-delta", "file-history-snapshot", "fork-context-ref", "history-suppression",
    "isolation-latch", "keep_alive", "last-prompt", "marble-origami-commit",
    "marble-origami-snapshot", "memory-mode", "mode", "permission-mode", "pr-link",
    "prompt_suggestion", "queue-operation", "rate_limit_event", "relocated", "session-owner",
    "speculation-accept", "summary", "tag", "task-summary", "tool_progress", "tool_use_summary",
    "tools-used", "worktree-state",
];

/// By the `subtype` of a `system` record.
#[rustfmt::skip]
const NOTICES: &[&str] = &[
    "agents_killed", "api_metrics", "away_summary", "background_tasks_changed", "bridge_state",
    "bridge_status", "commands_changed", "compact_boundary", "control_request_progress",
    "elicitation_complete", "file_snapshot", "files_persisted", "hook_progress", "hook_response",
    "hook_started", "memory_recall", "memory_saved", "microcompact_boundary", "mirror_error",
    "model_fallback", "model_refusal_fallback", "model_refusal_no_fallback", "notification",
    "permission_check_status", "permission_retry", "plugin_install", "post_turn_summary",
    "scheduled_task_fire", "session_metadata", "session_state_changed", "session_writes_lost",
    "status", "task_progress", "task_summary", "task_updated", "thinking", "thinking_tokens",
    "worker_shutting_down",
];

/// By `attachment.type`.
#[rustfmt::skip]
const ATTACHMENTS: &[&str] = &[
    "already_read_file", "async_hook_response", "auto_mode", "auto_mode_exit",
    "command_permissions", "companion_intro", "context_efficiency", "credential_org",
    "current_session_memory", "date", "date_change", "deferred_tools_record", "diagnostics",
    "dir_sync_notice", "directory", "dynamic_skill", "edited_image_file", "edited_text_file",
    "environment", "file", "fork_briefing", "goal_status", "goals", "hook_additional_context",
    "hook_blocking_error", "hook_cancelled", "hook_error_during_execution",
    "hook_non_blocking_error", "hook_permission_decision", "hook_success", "hook_system_message",
    "inlined_image_paths", "instructions", "invoked_skills", "language", "mcp_resource",
    "memory_update", "model", "model_call", "nested_memory", "opened_file_in_ide", "output_style",
    "output_style_instructions", "output_token_usage", "plan_mode", "plan_mode_exit",
    "plan_mode_reentry", "prompt_snapshot", "read_truncation_notice", "relevant_memories",
    "remote_session_change", "selected_lines_in_diff", "selected_lines_in_ide", "session_context",
    "session_cron_carry", "skill_discovery", "task_status", "team_context", "teammate_mailbox",
    "teammate_shutdown_batch", "thinking_drop", "thinking_stripped", "todo", "token_usage",
    "ultra_effort_enter", "ultra_effort_exit", "ultrathink_effort", "unknown_command_fallback",
    "workflow_keyword_request",
];

/// Most releases add attachments whose names end like this, and all are context for the model.
const CONTEXT_ENDINGS: &[&str] =
    &["_delta", "_listing", "_mention", "_note", "_reference", "_reminder", "_reminder_sent"];

pub(super) fn record(record: Record) -> Option<UnknownKind> {
    unless_listed(RECORDS, "", record.peek(), "type")
}

pub(super) fn notice(record: Record) -> Option<UnknownKind> {
    unless_listed(NOTICES, "system/", record.peek(), "subtype")
}

pub(super) fn attachment(record: Record) -> Option<UnknownKind> {
    let attachment = record.peek().get("attachment");
    let is_context = |name: &str| CONTEXT_ENDINGS.iter().any(|ending| name.ends_with(ending));
    if attachment.get("type").str().is_some_and(is_context) {
        return None;
    }
    unless_listed(ATTACHMENTS, "attachment/", attachment, "type")
}

fn unless_listed(list: &[&str], prefix: &str, value: Peek, key: &str) -> Option<UnknownKind> {
    let name = value.get(key).str().unwrap_or("no type");
    (!list.contains(&name)).then(|| UnknownKind::new(&format!("{prefix}{name}"), value))
}
