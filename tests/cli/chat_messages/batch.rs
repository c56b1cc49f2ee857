//! The files of OpenAI's Batch API.

use serde_json::{Value, json};

use super::{say, steps};
use crate::support::{
    Scratch, all_turns, lines, parse_lines, read, read_folder, read_sample, sample,
};

fn output(status: u16, body: Value) -> Value {
    json!({"custom_id": "a", "response": {"status_code": status, "body": body}, "error": null})
}

#[test]
fn outputs_go_on_from_their_requests_in_one_recording() {
    let run = read_sample("chat-messages/batch");
    assert_eq!(run.statuses(), ["completed", "failed"]);
    assert_eq!(run.turn(0)["user"], "Name a shelf for the atlas.");
    assert_eq!(run.turn(0)["final"], "Maps.");

    let scratch = Scratch::new();
    scratch.run(&["batch", &sample("chat-messages/batch"), "-o", "out"]);
    assert_eq!(parse_lines(&scratch.text("out/index.jsonl")).len(), 1);
}

#[test]
fn an_id_that_two_requests_have_joins_neither() {
    let input = json!({"custom_id": "a", "body": {"messages": [say("user", "go")]}});
    let output = output(200, json!({"choices": [{"message": say("assistant", "ok")}]}));
    let run = read_folder(&[("in", lines([&input, &input])), ("out", lines([&output]))]);
    assert_eq!(run.statuses(), ["incomplete", "incomplete", "completed"]);
}

#[test]
fn each_error_ends_its_own_conversation() {
    let unsent = |code| json!({"custom_id": "a", "response": null, "error": {"code": code, "message": "Not run."}});
    let run = read(lines(&[
        unsent("batch_expired"),
        unsent("batch_cancelled"),
        output(400, json!({"error": {"message": "Too long.", "code": "context_length_exceeded"}})),
        output(502, json!("Oops")),
        output(
            200,
            json!({"object": "response", "status": "failed", "output": [], "error": {"code": "server_error", "message": "Oops"}}),
        ),
    ]));
    let turns = all_turns(&run.analysis["conversations"]);
    let categories: Vec<_> = turns.map(|turn| &turn["terminationReason"]["category"]).collect();
    assert_eq!(
        categories,
        ["timeout", "cancelled", "context_overflow", "provider_error", "provider_error"]
    );
    assert_eq!(run.ending(0)["error"], "Not run.");
}

#[test]
fn a_response_with_items_keeps_its_reason_and_its_tokens() {
    let message = json!({"type": "message", "role": "assistant", "status": "incomplete", "content": [{"type": "output_text", "text": "Ma"}]});
    let run = read(lines([&output(
        200,
        json!({
            "object": "response", "status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"},
            "output": [{"type": "reasoning", "summary": []}, message],
            "usage": {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}},
        }),
    )]));
    assert_eq!(steps(run.turn(0)), ["Ma"]);
    assert_eq!(run.findings(), ["warning answer-truncated"]);
    assert_eq!(
        run.ending(0)["usage"],
        json!({"inputTokens": 9, "outputTokens": 2, "cacheReadTokens": 4})
    );
}
