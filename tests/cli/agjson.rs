//! Bare AgJSON, and the reduction of events that guuey's streams share.

use serde_json::{Value, json};

use crate::support::{Run, assert_has, assert_in_order, items, lines, read, read_sample, with};

pub fn numbered(events: &[Value]) -> Vec<Value> {
    let mut events = events.to_vec();
    events.iter_mut().enumerate().for_each(|(seq, event)| event["seq"] = seq.into());
    events
}

fn run(events: &[Value]) -> Run {
    read(lines(&numbered(events)))
}

pub fn message(id: &str, role: &str, turn: &str) -> Value {
    json!({"type": "message.start", "id": id, "role": role, "turnId": turn, "threadId": "x"})
}

pub fn text(text: &str) -> Value {
    json!({"type": "content.block", "block": {"type": "text", "text": text}})
}

pub fn call(id: &str) -> Value {
    json!({"type": "tool.start", "toolCallId": id, "name": "weigh"})
}

pub fn result(id: &str, text: &str) -> Value {
    json!({"type": "tool.done", "toolCallId": id, "content": [{"type": "text", "text": text}]})
}

pub fn done(turn: &str, outcome: &str) -> Value {
    let outcome = json!({"type": outcome});
    json!({"type": "turn.done", "turnId": turn, "outcome": outcome, "finishReason": "stop"})
}

/// The text of each step of a turn.
pub fn said(turn: &Value) -> Vec<&str> {
    let steps = items(&turn["steps"]);
    steps.map(|step| step["content"].as_str().or(step["result"].as_str()).unwrap()).collect()
}

#[test]
fn the_sample_pauses_with_a_call_open() {
    let run = read_sample("agjson/awaiting-approval.ndjson");
    assert_eq!(run.statuses(), ["paused"]);
    assert_eq!(run.conversations[0]["sessionId"], "thread-greenhouse");
    assert_eq!(said(run.turn(0)), ["Checking the sensors.", "14 percent", "Opening the valve."]);
    assert_eq!(run.ending(0)["unfinishedCalls"][0]["args"], json!({"bed": 3, "minutes": 10}));
}

#[test]
fn a_result_splits_its_message_and_lines_read_as_a_list_does() {
    let events = [
        message("m", "assistant", "t"),
        text("One."),
        text("Two."),
        call("c"),
        with(result("c", "interim"), "more", true),
        result("c", "3 kg"),
        result("c", "again"),
        with(text("passing"), "transient", true),
        text("Three."),
        done("t", "success"),
    ];
    let run = run(&events);
    assert_eq!(said(run.turn(0)), ["One.\n\nTwo.", "3 kg", "Three."]);
    assert_eq!(run.turn(0)["final"], "Three.");
    assert_eq!(read(format!("{:#}", Value::from(numbered(&events)))).written, run.written);
}

#[test]
fn subagents_candidates_and_removed_messages_give_no_step() {
    let run = run(&[
        message("gone", "assistant", "t"),
        text("withdrawn with all"),
        json!({"type": "message.remove", "id": "*", "turnId": "t"}),
        with(message("other", "assistant", "t"), "candidateIndex", 1),
        text("second candidate"),
        json!({"type": "subagent.start", "turnId": "inner", "parentTurnId": "t"}),
        message("sub", "assistant", "inner"),
        with(call("inner-call"), "messageId", "sub"),
        result("inner-call", "nested"),
        done("inner", "error"),
        message("draft", "assistant", "t"),
        text("withdrawn"),
        json!({"type": "message.remove", "id": "draft"}),
        message("m", "assistant", "t"),
        text("Kept."),
        done("t", "success"),
    ]);
    assert_eq!((said(run.turn(0)), run.statuses()), (vec!["Kept."], vec!["completed"]));
    assert_eq!(run.ending(0)["tools"], json!([]));
}

#[test]
fn denials_add_a_result_only_for_a_call_that_has_none() {
    let denied = |id| with(result(id, "denied"), "outcome", "denied");
    let run = run(&[
        message("m", "assistant", "t"),
        call("a"),
        call("b"),
        with(result("a", "not allowed"), "isError", true),
        message("t:denials", "assistant", "t"),
        call("a"),
        denied("a"),
        call("b"),
        denied("b"),
        done("t", "success"),
    ]);
    assert_eq!(said(run.turn(0)), ["", "not allowed", "denied"]);
    assert_eq!(run.turn(0)["steps"][2]["error"], true);
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
}

#[test]
fn a_result_is_its_structure_or_its_blocks_or_its_error_text() {
    let image = json!([{"type": "image", "data": "AA"}]);
    let run = run(&[
        with(result("a", "text"), "structuredContent", json!({"kg": 3})),
        with(result("b", ""), "content", image.clone()),
        with(with(result("c", ""), "content", json!([])), "errorText", "jammed"),
    ]);
    let results: Vec<_> = items(&run.turn(0)["steps"]).map(|step| &step["result"]).collect();
    assert_eq!(results, [&json!({"kg": 3}), &image, &json!("jammed")]);
}

#[test]
fn a_queued_prompt_is_a_turn_with_its_own_cost_and_a_tool_round_is_not() {
    let costing = |turn, cost: f64| {
        let usage = json!({"inputTokens": 5, "costUsd": cost, "cumulative": true});
        with(done(turn, "success"), "usage", usage)
    };
    let run = run(&[
        message("m1", "assistant", "t1"),
        call("c"),
        result("c", "3 kg"),
        costing("t1", 0.25),
        message("m2", "assistant", "t2"),
        text("First."),
        costing("t2", 0.5),
        message("m3", "assistant", "t2"),
        text("Second."),
        with(costing("t2", 2.0), "finishReason", "token_limit"),
    ]);
    assert_eq!(said(run.turn(0)), ["", "3 kg", "First."]);
    assert_eq!(run.ending(0)["usage"], json!({"inputTokens": 10, "costUsd": 0.5}));
    assert_eq!(run.ending(1)["usage"], json!({"inputTokens": 5, "costUsd": 1.5}));
    assert_eq!(run.ending(1)["terminationReason"]["category"], "output_truncated");
}

#[test]
fn a_resumed_invoke_answers_a_call_of_the_one_before() {
    let first = numbered(&[message("m", "assistant", "t"), call("c"), done("t", "paused")]);
    let second = numbered(&[result("c", "3 kg"), done("t", "rejected")]);
    let run = read(lines(first.iter().chain(&second)));
    assert_eq!(run.statuses(), ["paused", "failed"]);
    assert_eq!(run.turn(1)["steps"][0]["name"], "weigh");
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
}

#[test]
fn a_snapshot_mends_a_gap_and_an_unknown_type_is_none() {
    let block = |text| json!([{"type": "text", "text": text}]);
    let snapshot = json!({
        "type": "messages.snapshot",
        "messages": [
            {"id": "u", "role": "user", "turnId": "t", "content": block("How heavy?")},
            {"id": "s", "role": "assistant", "turnId": "inner", "content": block("nested")},
            {"id": "m", "role": "assistant", "turnId": "t", "content": block("3 kg.")},
        ],
        "turns": [
            {"turnId": "t", "outcome": {"type": "success"}},
            {"turnId": "inner", "parentTurnId": "t"},
        ],
    });
    let unknown = json!({"type": "mood.shift"});
    let mut events =
        numbered(&[message("m", "assistant", "t"), unknown, text("stale"), text("lost"), snapshot]);
    events.remove(3);
    let run = read(lines(&events));
    assert_eq!((said(run.turn(0)), run.statuses()), (vec!["3 kg."], vec!["completed"]));
    assert_eq!(run.turn(0)["user"], "How heavy?");
    assert_eq!(run.warnings(), "input: events are missing before line 4, where seq skips forward.");
    assert_has(&run.notes(), "1 item of an unknown kind: mood.shift (1)");
}

#[test]
fn an_emoji_split_between_deltas_is_whole_again() {
    let delta =
        |(seq, half)| format!(r#"{{"type":"text.delta","seq":{seq},"id":"b","delta":"{half}"}}"#);
    let halves = [r"\ud83c", r"\udf31", r" \ud83c"].into_iter().enumerate();
    assert_eq!(
        said(read(halves.map(delta).collect::<Vec<_>>().join("\n")).turn(0)),
        ["🌱 \u{FFFD}"]
    );
}

#[test]
fn a_success_is_normal_only_if_its_finish_reason_is() {
    for (reason, findings) in [
        ("stop", &[][..]),
        ("tool_call", &[]),
        ("unknown", &[]),
        ("token_limit", &["warning answer-truncated"]),
        ("refusal", &["warning refusal"]),
        ("safety_blocked", &["warning refusal"]),
        ("malformed_tool_call", &["warning empty-answer"]),
        ("context_window_exceeded", &["warning turn-stopped"]),
        ("unexpected_tool_call", &["warning turn-stopped"]),
        ("pause_turn", &["warning turn-stopped"]),
        ("rejected", &["warning turn-stopped"]),
        ("other", &["warning turn-stopped"]),
        ("paused", &["info paused"]),
    ] {
        let end = with(done("t", "success"), "finishReason", reason);
        let run = run(&[message("m", "assistant", "t"), text("So"), end]);
        assert_eq!(run.findings(), findings, "{reason}");
    }
}

#[test]
fn a_blocked_turn_is_not_normal_though_it_closes_as_a_success() {
    let guardrail = |target, action| json!({"type": "guardrail.result", "passed": false, "target": target, "action": action});
    for (event, findings) in [
        (json!({"type": "prompt.blocked", "reason": "other"}), &["warning refusal"][..]),
        (guardrail("output", "block"), &["warning turn-stopped"]),
        (guardrail("tool", "terminate"), &["warning turn-stopped"]),
        (guardrail("tool", "block"), &[]),
        (guardrail("output", "rewrite"), &[]),
    ] {
        let run = run(&[message("m", "assistant", "t"), text("So"), event, done("t", "success")]);
        assert_eq!(run.findings(), findings);
    }
}

#[test]
fn an_unknown_event_block_or_outcome_that_may_matter_is_a_warning() {
    let block = |block| json!({"type": "content.block", "block": block});
    let run = run(&[
        message("m", "assistant", "t"),
        json!({"type": "robot.move", "toolCallId": "c"}),
        block(json!({"type": "whisper", "text": "Psst"})),
        block(json!({"type": "code-result", "output": "3"})),
        done("t", "escalated"),
    ]);
    assert_has(&run.warnings(), "3 items of an unknown kind");
    assert_in_order(&run.warnings(), &["robot.move", "turn result escalated", "whisper"]);
    assert_eq!(run.statuses(), ["incomplete"]);
}
