//! The `ai.*` attributes of the AI SDK.

use serde_json::{Value, json};

use super::build::*;
use crate::support::assert_has;

fn root() -> Span {
    span(1)
        .until(90)
        .with_all(json!({"ai.operationId": "ai.streamText", "ai.prompt": r#"{"prompt":"go"}"#}))
}

fn model(at: u64, after_prompt: &[Value]) -> Span {
    let input = [&[json!({"role": "user", "content": "go"})], after_prompt].concat();
    span(at).under(1).with_all(json!({
        "ai.operationId": "ai.streamText.doStream",
        "ai.prompt.messages": json!(input).to_string(),
        "ai.prompt.tools": [r#"{"type":"function","name":"ls"}"#],
    }))
}

fn asks(name: &str) -> Span {
    let calls = json!([{"toolCallId": "c", "toolName": name, "input": r#"{"dir":"."}"#}]);
    model(10, &[]).with("ai.response.toolCalls", calls.to_string())
}

fn ls() -> Span {
    span(20).under(1).with_all(json!({
        "ai.operationId": "ai.toolCall", "ai.toolCall.name": "ls", "ai.toolCall.id": "c",
        "ai.toolCall.result": r#""a.txt""#,
    }))
}

#[test]
fn a_streamed_response_comes_before_the_tools_that_its_span_waits_for() {
    let answers = model(40, &[]).with("ai.response.text", "done");
    let run = read_spans(&[root(), asks("ls").until(30), ls(), answers]);
    assert_eq!(story(&run), ["go > '', ls=a.txt, 'done'"]);
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({"dir": "."}));
    assert_eq!(run.analysis["conversations"][0]["advertisedTools"], json!(["ls"]));
}

#[test]
fn a_replayed_result_keeps_its_error_flag() {
    let output = json!({"type": "error-text", "value": "no such tool"});
    let result = json!([{"type": "tool-result", "toolCallId": "c", "output": output}]);
    let next = model(40, &[json!({"role": "tool", "content": result})]);
    let run = read_spans(&[root(), asks("rm"), next.with("ai.response.text", "sorry")]);
    assert_eq!(story(&run), ["go > '', rm=no such tool, 'sorry'"]);
    assert_eq!(run.turn(0)["steps"][1]["error"], true);
}

#[test]
fn a_call_that_is_left_to_the_caller_pauses_the_turn() {
    assert_eq!(read_spans(&[root(), asks("ls")]).statuses(), ["paused"]);
    assert_eq!(read_spans(&[root(), asks("rm")]).statuses(), ["completed"]);
}

#[test]
fn a_stream_that_ends_in_an_error_fails_without_a_status() {
    let broken = model(10, &[]).with("ai.response.finishReason", "error");
    assert_eq!(read_spans(&[root(), broken]).statuses(), ["failed"]);
}

#[test]
fn a_missing_response_is_empty_only_where_responses_are_recorded() {
    let run = read_spans(&[root(), asks("ls"), ls(), model(40, &[])]);
    assert_eq!((&run.turn(0)["final"], run.notes().as_str()), (&json!(""), ""));
    let run = read_spans(&[root(), model(40, &[])]);
    assert_eq!(run.turn(0).get("final"), None);
    assert_has(&run.notes(), "recordOutputs");
}
