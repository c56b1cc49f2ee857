//! How long a turn took, and when and in which version a failure happened.

use serde_json::{Value, json};

use crate::support::*;

/// A record of a Claude Code session, written this many minutes after nine.
fn record(minute: u8, version: &str, mut own: Value) -> Value {
    own["timestamp"] = format!("2026-05-04T09:{minute:02}:00Z").into();
    (own["uuid"], own["parentUuid"]) = (own.to_string().into(), Value::Null);
    (own["sessionId"], own["isSidechain"], own["version"]) =
        ("s".into(), false.into(), version.into());
    own
}

fn prompt(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

fn answer(text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": text, "content": text, "stop_reason": "end_turn"}})
}

fn overloaded() -> Value {
    let message = json!({"model": "<synthetic>", "content": "API Error: 529 Overloaded"});
    json!({"type": "assistant", "isApiErrorMessage": true, "message": message})
}

/// A session whose one turn fails.
pub fn failed_in(minute: u8, version: &str) -> String {
    lines(&[prompt("Go."), overloaded()].map(|own| record(minute, version, own)))
}

/// Three turns by three versions, of which the second fails.
fn resumed_twice() -> Scratch {
    let session = [
        record(0, "2.1.1", prompt("One.")),
        record(1, "2.1.1", answer("Yes.")),
        record(20, "2.1.2", prompt("Two.")),
        record(25, "2.1.2", overloaded()),
        record(40, "2.1.3", prompt("Three.")),
        record(41, "2.1.3", answer("Done.")),
    ];
    Scratch::new().with("in/s.jsonl", lines(&session))
}

#[test]
fn a_finding_has_the_time_and_the_version_of_the_failure() {
    let scratch = resumed_twice();
    scratch.run(&["in", "-o", "report"]);
    for input in ["in", "report"] {
        let cause = scratch.extract(&[input]).analysis["cause"].take();
        assert_eq!([&cause["time"], &cause["version"]], ["2026-05-04T09:25:00.000Z", "2.1.2"]);
        assert_has(
            &scratch.run(&["show", input]).stdout,
            "2026-05-04 09:25:00 UTC, in version 2.1.2",
        );
    }
}

#[test]
fn a_group_is_seen_when_and_where_its_failure_happened() {
    let scratch = resumed_twice();
    scratch.run(&["batch", "in", "-o", "batch"]);
    let row = json(&scratch.path("batch/index.jsonl"));
    assert_eq!([&row["time"], &row["causeTime"]], ["2026-05-04T09:00:00Z", "2026-05-04T09:25:00Z"]);
    assert_eq!(row["versions"], json!(["2.1.1", "2.1.2", "2.1.3"]));
    let group = json(&scratch.path("batch/groups.json"))["groups"][0].take();
    assert_eq!((&group["firstSeen"], &group["versions"]), (&row["causeTime"], &json!(["2.1.2"])));
}

#[test]
fn a_turns_duration_includes_the_time_that_its_producer_leaves_out() {
    let busy = json!({"type": "system", "subtype": "turn_duration", "durationMs": 60_000});
    let session = [(0, prompt("Go.")), (10, answer("Done.")), (10, busy)];
    let run = read(lines(&session.map(|(minute, own)| record(minute, "2.1.1", own))));
    assert_eq!(run.ending(0)["durationMs"], 600_000);
}

#[test]
fn a_turn_is_never_shorter_than_one_of_its_steps() {
    use crate::agentfootprint::{call, event, prompt};
    let run = read(lines(&[
        prompt("Go."),
        call("c", "build", json!({})),
        event("stream.tool_end", json!({"toolCallId": "c", "result": "ok", "durationMs": 900})),
        event("agent.turn_end", json!({"finalContent": "Built.", "durationMs": 200})),
    ]));
    assert_eq!(run.ending(0)["durationMs"], 900);
}
