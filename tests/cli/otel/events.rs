//! Messages that are sent as log records, or as events in a span.

use serde_json::{Value, json};

use super::build::*;
use crate::support::{Scratch, assert_has, lines, parse_lines, read, read_folder};

fn attributes(members: &Value) -> Vec<Value> {
    members.as_object().unwrap().iter().map(|(key, value)| attribute(key, value)).collect()
}

/// A batch with one record of the span that starts at `at`.
fn logged(at: u64, name: &str, body: Value, members: Value) -> Value {
    let record = json!({
        "traceId": span(at).0["traceId"], "spanId": span(at).0["spanId"], "timeUnixNano": nanos(at),
        "eventName": name, "body": any_value(&body), "attributes": attributes(&members),
    });
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
}

fn a_record_a_message() -> Vec<Value> {
    let event = |at, name, body| logged(at, "", body, json!({"event.name": name}));
    let calls = json!({"tool_calls": [{"id": "c", "function": {"name": "ls", "arguments": "{}"}}]});
    vec![
        event(10, "gen_ai.user.message", json!({"content": "go"})),
        event(10, "gen_ai.choice", json!({"message": calls})),
        event(20, "gen_ai.user.message", json!({"content": "go"})),
        event(20, "gen_ai.assistant.message", calls),
        event(20, "gen_ai.tool.message", json!({"id": "c", "content": "x"})),
        event(20, "gen_ai.choice", json!({"message": {"content": "done"}})),
    ]
}

fn details() -> Vec<Value> {
    let event = |at, it| logged(at, "gen_ai.client.inference.operation.details", Value::Null, it);
    let (go, ls) = (user("go"), call("c", "ls"));
    vec![
        event(10, json!({"gen_ai.input.messages": [go], "gen_ai.output.messages": [ls]})),
        event(20, json!({"gen_ai.input.messages": [go, ls, answer("c", "x")]})),
        event(20, json!({"gen_ai.output.messages": [says("done")]})),
    ]
}

const STORY: [&str; 1] = ["go > '', ls=x, 'done'"];

#[test]
fn log_records_fill_their_spans_from_any_file_and_count_once() {
    let spans = export(&[silent(10), silent(20)]);
    for logs in [a_record_a_message(), details()] {
        for run in [
            read(lines(&logs) + &spans),
            read_folder(&[("a", spans.clone()), ("b", format!("{:#}", json!(logs)))]),
            read_folder(&[("a", lines(&logs)), ("b", lines(&logs)), ("c", spans.clone())]),
        ] {
            assert_eq!(story(&run), STORY);
            assert_eq!(run.notes() + &run.warnings(), "");
        }
    }
}

#[test]
fn log_records_stand_in_for_missing_spans() {
    for logs in [a_record_a_message(), details()] {
        let run = read(lines(&logs));
        assert_eq!(story(&run), STORY);
        assert_has(&run.notes(), "read 2 model calls from log records alone");
        let killed = read(lines(&logs[..logs.len() - 1]) + &export(&[silent(10)]));
        assert_eq!(story(&killed), ["go > '', ls=x"]);
        assert_eq!(killed.statuses(), ["incomplete"]);
    }
}

#[test]
fn calls_that_are_logged_under_a_span_of_the_program_are_told_apart() {
    let logs =
        lines(&a_record_a_message()).replace(&format!("\"{:016x}", 20), &format!("\"{:016x}", 10));
    assert_eq!(story(&read(logs + &export(&[span(10).until(50)]))), STORY);
}

#[test]
fn a_failed_tool_keeps_its_own_error_when_log_records_replay_another() {
    let spans =
        export(&[silent(10), tool(16, "ls").runs("c").throws("OSError", "denied"), silent(20)]);
    assert_eq!(story(&read(lines(&details()) + &spans)), ["go > '', ls=denied, 'done'"]);
}

#[test]
fn other_log_records_are_reported() {
    let logs = [
        logged(10, "", json!("listening"), json!({})),
        logged(10, "gen_ai.browser.message", json!({}), json!({})),
    ];
    let run = read(lines(&logs) + &export(&[chat(10, &[&user("hi")], &says("hello"))]));
    assert_has(&run.notes(), "1 log record without GenAI content");
    assert_has(&run.warnings(), "gen_ai.browser.message (1)");
}

#[test]
fn a_logged_exception_gives_a_failed_span_its_message() {
    let thrown = json!({"exception.type": "APIError", "exception.message": "Overloaded"});
    let log = logged(10, "gen_ai.client.operation.exception", Value::Null, thrown);
    let run = read(lines(&[log]) + &export(&[silent(10).with("error.type", "APIError")]));
    assert_eq!(run.ending(0)["error"], "Overloaded");
}

#[test]
fn events_in_a_span_may_hold_blocks_as_json_text() {
    let event = |name, key: &str, block| json!({"name": name, "attributes": [attribute(key, &json!([block]).to_string().into())]});
    let go = event("gen_ai.user.message", "content", json!({"text": "go"}));
    let ls = json!({"toolUse": {"toolUseId": "c", "name": "ls", "input": {}}});
    let result = json!({"toolResult": {"toolUseId": "c", "content": [{"text": "x"}]}});
    let result = event("gen_ai.tool.message", "content", result);
    let done = event("gen_ai.choice", "message", json!({"text": "done"}));
    let run = read_spans(&[
        silent(10).set("events", json!([go, event("gen_ai.choice", "message", ls)])),
        silent(20).set("events", json!([go, result, done])),
    ]);
    assert_eq!(story(&run), STORY);
}

#[test]
fn rotated_files_and_their_logs_make_one_row_of_a_batch() {
    let scratch = Scratch::new()
        .with("in/traces-2027-01-15T08-00-00.000.jsonl", export(&[silent(10)]))
        .with("in/traces-2027-01-15T08-00-01.000-size.jsonl", export(&[silent(20)]))
        .with("in/traces.jsonl", export(&[span(30)]))
        .with("in/logs.jsonl", lines(&details()))
        .with("in/other.jsonl", export(&[silent(10).trace(2)]));
    scratch.run(&["batch", "in", "-o", "out"]);
    let rows = parse_lines(&scratch.text("out/index.jsonl"));
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["path"])),
        ["other.jsonl", "traces.jsonl"]
    );
}
