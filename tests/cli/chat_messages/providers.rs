//! The shapes of OpenAI's Responses API, Anthropic, Bedrock and Gemini.

use serde_json::{Value, json};

use super::{read_clean, result, say, steps};
use crate::support::{read_sample, with};

#[test]
fn the_items_between_two_outputs_are_one_response() {
    let run = read_clean(
        json!({"model": "m", "tools": [{"type": "custom", "name": "sql"}], "input": [
            say("user", "go"),
            {"type": "reasoning", "id": "r", "summary": []},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it."}]},
            {"type": "custom_tool_call", "call_id": "a", "name": "sql", "input": "1"},
            {"type": "shell_call", "call_id": "b", "action": {"commands": ["ls"]}},
            {"type": "custom_tool_call_output", "call_id": "a", "output": [{"type": "input_text", "text": "one"}]},
            {"type": "shell_call_output", "call_id": "b", "output": [{"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 2}}]},
            {"type": "mcp_call", "id": "c", "name": "loans", "arguments": "{}", "error": {"type": "http_error", "message": "down"}},
            say("assistant", "Done."),
        ]}),
    );
    assert_eq!(steps(run.turn(0)), ["On it.", "sql=one", "shell=no!", "Done.", "loans=down!"]);
    assert_eq!(run.turn(0)["steps"][1]["args"], "1");
    assert_eq!(run.turn(0)["final"], "Done.");
    assert!(!run.findings().contains(&"warning unknown-tool".into()));
}

#[test]
fn a_request_may_have_a_string_for_its_input() {
    assert_eq!(read_clean(json!({"model": "m", "input": "go"})).turn(0)["user"], "go");
}

#[test]
fn an_mcp_call_waits_for_its_approval() {
    let asked =
        json!({"type": "mcp_approval_request", "id": "p", "name": "pay", "arguments": "{}"});
    let verdict = |approve| json!({"type": "mcp_approval_response", "approval_request_id": "p", "approve": approve});
    let ran = json!({"type": "mcp_call", "id": "c", "approval_request_id": "p", "name": "pay", "output": "paid"});
    assert_eq!(read_clean(json!([say("user", "go"), asked])).statuses(), ["paused"]);
    let run =
        read_clean(json!([say("user", "go"), asked, verdict(true), ran, say("assistant", "ok")]));
    assert_eq!(steps(run.turn(0)), ["", "ok", "pay=paid"]);
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
    let run = read_clean(json!([say("user", "go"), asked, verdict(false), say("assistant", "ok")]));
    assert_eq!(steps(run.turn(0)), ["", "pay=null!", "ok"]);
}

#[test]
fn a_custom_tool_of_chat_completions_takes_free_text() {
    let call = json!({"id": "a", "type": "custom", "custom": {"name": "sql", "input": "1"}});
    let run = read_clean(json!({
        "messages": [{"role": "assistant", "tool_calls": [call]}, result("a", "one")],
        "tools": [{"type": "custom", "custom": {"name": "sql"}}],
    }));
    assert_eq!(steps(run.turn(0)), ["", "sql=one"]);
    assert_eq!(run.turn(0)["steps"][1]["args"], "1");
    assert_eq!(run.analysis["conversations"][0]["advertisedTools"], json!(["sql"]));
}

#[test]
fn a_paused_search_goes_on_in_the_next_response() {
    let run = read_sample("chat-messages/anthropic.json");
    assert_eq!(run.turn(0)["final"], "It closes at six.");
    assert_eq!(run.findings(), [""; 0]);

    let search = json!([{"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}]);
    assert_eq!(
        read_clean(json!([say("user", "go"), say("assistant", search)])).statuses(),
        ["paused"]
    );
}

#[test]
fn each_stop_reason_has_its_finding() {
    for (reason, expected) in [
        ("end_turn", None),
        ("stop_sequence", None),
        ("pause_turn", Some("info paused")),
        ("compaction", Some("info paused")),
        ("max_tokens", Some("warning answer-truncated")),
        ("refusal", Some("warning refusal")),
        ("model_context_window_exceeded", Some("warning turn-stopped")),
        ("schema_enforcement_failed", Some("warning turn-stopped")),
        ("server_timeout", Some("warning turn-stopped")),
    ] {
        let run = read_clean(json!([
            say("user", "go"),
            with(say("assistant", "a"), "stop_reason", reason)
        ]));
        assert_eq!(run.findings(), Vec::from_iter(expected), "{reason}");
    }
}

#[test]
fn only_citations_run_text_blocks_together() {
    let text =
        |text, citations: Value| json!({"type": "text", "text": text, "citations": citations});
    let answer =
        |blocks: Value| read_clean(json!([say("assistant", blocks)])).turn(0)["final"].clone();
    assert_eq!(
        answer(json!([text("a", json!([{}])), text(" ", Value::Null), text("b", json!([{}]))])),
        "a b"
    );
    assert_eq!(answer(json!([text("a", Value::Null), text("b", json!([]))])), "a\n\nb");
}

#[test]
fn converse_blocks_and_a_whole_response_are_read() {
    let cited = json!({"citationsContent": {"content": [{"text": "May"}], "citations": []}});
    let answer = say("assistant", json!([{"text": "In "}, cited, {"text": "."}]));
    let run = read_clean(json!([
        say("user", json!([{"guardContent": {"text": {"text": "go"}}}, {"cachePoint": {"type": "default"}}])),
        say("assistant", json!([{"reasoningContent": {"reasoningText": {"text": "hm"}}}, {"toolUse": {"toolUseId": "a", "name": "find"}}])),
        say("user", json!([{"toolResult": {"toolUseId": "a", "status": "error", "content": [{"json": {"n": 1}}, {"image": {}}]}}])),
        {"output": {"message": answer}, "stopReason": "guardrail_intervened", "usage": {"inputTokens": 3}},
    ]));
    assert_eq!(run.turn(0)["user"], "go");
    assert_eq!(steps(run.turn(0)), ["", "find={\"n\":1}\n[image]!", "In May."]);
    assert_eq!(run.ending(0)["terminationReason"]["category"], "content_refusal");
    assert_eq!(run.ending(0)["usage"]["inputTokens"], 3);
}

#[test]
fn gemini_is_read_in_snake_case_with_nulls_and_streamed_chunks() {
    let content = |role, key, value: Value| {
        let nulls =
            json!({"text": null, "thought": null, "function_call": null, "inline_data": null});
        json!({"parts": [with(nulls, key, value)], "role": role})
    };
    let run = read_clean(json!([
        content("user", "text", json!("go")),
        content("model", "function_call", json!({"id": "a", "name": "find", "args": {"n": 1}})),
        content("model", "function_call", json!({"id": null, "name": "pay", "args": {}})),
        content(
            "tool",
            "function_response",
            json!({"id": null, "name": "find", "response": {"result": "it"}})
        ),
        content("user", "function_response", json!({"name": "pay", "response": {"error": "no"}})),
        content("model", "executable_code", json!({"code": "print(1)"})),
        content("model", "code_execution_result", json!({"outcome": "OUTCOME_OK", "output": "1"})),
        content("model", "text", json!("Fou")),
        content("model", "text", json!("nd.")),
        content("model", "thought_signature", json!("c2ln")),
    ]));
    assert_eq!(steps(run.turn(0)), ["", "find=it", "pay=no!", "Found.", "code_execution=1"]);
    assert_eq!(run.turn(0)["steps"][1]["toolCallId"], "a");
    assert_eq!(run.statuses(), ["completed"]);
}

#[test]
fn a_blocked_gemini_prompt_is_a_refusal() {
    let blocked = json!({"promptFeedback": {"blockReason": "JAILBREAK"}});
    let run = read_clean(json!({"contents": [{"parts": [{"text": "go"}]}, blocked]}));
    assert_eq!(run.turn(0)["user"], "go");
    assert_eq!(run.findings(), ["warning refusal"]);
}
