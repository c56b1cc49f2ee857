//! The types of event that the library has and a report does not need. They are most of a recording.

/// Most events are of these types, so they are tried first.
const COMMONEST: [&[u8]; 3] = [b"context.injected", b"stream.token", b"context.slot_composed"];

/// `name` is the type less its prefix.
pub(super) fn is_skimmed(name: &[u8]) -> bool {
    COMMONEST.contains(&name) || is_rarer(name)
}

#[rustfmt::skip]
fn is_rarer(name: &[u8]) -> bool {
    matches!(
        name,
        b"agent.around_turn_failed" | b"agent.budget_exhausted" | b"agent.grounding_nudged"
        | b"agent.handoff" | b"agent.iteration_end" | b"agent.iteration_start"
        | b"agent.output_schema_retry" | b"agent.output_schema_validation_failed"
        | b"agent.route_decided" | b"agent.run_configured" | b"agent.thinking_omitted"
        | b"agent.thinking_parse_failed" | b"answer.assessed" | b"artifacts.expired"
        | b"artifacts.hand_over_failed" | b"artifacts.minted" | b"artifacts.presented"
        | b"artifacts.refused" | b"artifacts.resolved" | b"audit.genesis" | b"checkin.request"
        | b"composition.branch_complete" | b"composition.fork_start" | b"composition.iteration_exit"
        | b"composition.iteration_start" | b"composition.merge_end" | b"composition.route_decided"
        | b"context.budget_pressure" | b"context.evaluated" | b"context.evicted"
        | b"context.recorded" | b"credential.failed" | b"credential.requested"
        | b"embedding.generated" | b"error.circuit_changed" | b"error.recovered" | b"eval.score"
        | b"eval.threshold_crossed" | b"fallback.triggered" | b"findings.argument"
        | b"findings.contingent" | b"findings.declared" | b"findings.judge_failed"
        | b"findings.judged" | b"findings.negative_claim" | b"findings.period"
        | b"findings.standing" | b"integrity.context_error" | b"integrity.disposition"
        | b"integrity.external_ground_used" | b"map.engaged" | b"map.parked" | b"memory.attached"
        | b"memory.detached" | b"memory.retrieved" | b"memory.strategy_applied" | b"memory.written"
        | b"ontology.served" | b"permission.gate_closed" | b"permission.gate_opened"
        | b"reliability.recovered" | b"resilience.output_canned_used"
        | b"resilience.output_fallback_triggered" | b"risk.flagged" | b"skill.activated"
        | b"skill.deactivated" | b"skill.escalated" | b"skill.graph_declared" | b"skill.rejected"
        | b"skill.reroute_superseded" | b"skill.route_conflict" | b"skill.step_advanced"
        | b"skill.step_skipped" | b"skill.steps_unfinished" | b"skill.turn_routed"
        | b"stream.thinking_end" | b"stream.tool_progress" | b"tool_choice.failed"
        | b"tool_choice.outcome" | b"tool_choice.picked" | b"tools.absent" | b"tools.activated"
        | b"tools.answered_off_wire" | b"tools.claim_swallowed" | b"tools.code_run"
        | b"tools.coverage_declared" | b"tools.deactivated" | b"tools.discovery_completed"
        | b"tools.discovery_started" | b"tools.effect" | b"tools.mcp_client" | b"tools.offered"
        | b"tools.repeated_call" | b"tools.request_attempts" | b"tools.resource_restore"
        | b"tools.result_refused" | b"tools.semantics_declared" | b"tools.session_close_failed"
        | b"tools.session_closed" | b"tools.session_reused" | b"tools.session_started"
        | b"tools.shadowed" | b"validation.args_invalid"
    )
}
