//! Records, items and blocks of kinds that a later Codex may add.

use serde_json::json;

use super::*;

#[test]
fn an_unknown_kind_at_any_level_of_a_rollout_is_named_with_the_version() {
    let header = line("session_meta", json!({"id": "s", "cli_version": "0.190.1"}));
    let block = json!([{"type": "input_video"}, {"type": "tool_result"}]);
    for (record, kind) in [
        (line("handoff", json!({"prompt": "Go on."})), "handoff"),
        (event(json!({"type": "task_halted"})), "task_halted"),
        (item(json!({"type": "browser_call"})), "browser_call"),
        (done(json!({"type": "Browse", "arguments": {"url": "x"}})), "Browse"),
        (done(json!({"type": "Extension", "kind": "db.call"})), "db.call"),
        (done(json!({"type": "UserMessage", "content": block})), "tool_result"),
        (item(json!({"type": "message", "role": "assistant", "content": block})), "tool_result"),
        (output("c", block.clone()), "tool_result"),
    ] {
        let run = read(lines(&[header.clone(), prompt("Go."), call("c"), record]));
        assert_has(&run.warnings(), &format!("from Codex 0.190.1: {kind} (1)"));
    }
}

#[test]
fn an_unknown_kind_in_a_stream_is_named() {
    for (record, kind) in [
        (json!({"type": "turn.aborted"}), "turn.aborted"),
        (json!({"type": "item.completed", "item": {"id": "i", "type": "db_call"}}), "db_call"),
        (json!({"id": "0", "msg": {"type": "task_halted"}}), "task_halted"),
    ] {
        let run = read(lines(&[json!({"type": "turn.started"}), record]));
        assert_has(&run.warnings(), &format!("from Codex: {kind} (1)"));
    }
}

#[test]
fn bookkeeping_is_a_note_if_it_is_new_and_nothing_if_it_is_known() {
    let new = turn_with(&[line("weather", json!({"degrees": 4}))]);
    assert_eq!(new.warnings(), "");
    assert_has(&new.notes(), "weather (1)");

    let known = turn_with(&[
        line("inter_agent_communication", json!({"content": "Hi."})),
        event(json!({"type": "exec_command_end", "call_id": "c"})),
        item(json!({"type": "context_compaction", "content": "x"})),
        done(json!({"type": "Plan", "text": "First this."})),
        json!({"record_type": "state"}),
    ]);
    assert_eq!(known.warnings() + &known.notes(), "");
}
