//! The shapes of LangChain, the AI SDK and pydantic-ai.

use serde_json::{Value, json};

use super::{read_clean, say, steps};
use crate::support::{assert_has, read, with};

#[test]
fn each_way_to_save_langchain_messages_gives_the_same_steps() {
    let tool_use = json!({"type": "tool_use", "id": "a", "name": "find", "input": {}});
    let messages = [
        ("SystemMessage", "system", json!({"content": "Be brief."})),
        ("HumanMessage", "human", json!({"content": ["Look"]})),
        ("HumanMessage", "human", json!({"content": [{"type": "image"}]})),
        (
            "AIMessage",
            "ai",
            json!({
                "content": [{"type": "reasoning", "reasoning": "hm"}, tool_use],
                "tool_calls": [{"id": "a", "name": "find", "args": {}}],
                "invalid_tool_calls": [{"id": "b", "name": "pay", "args": "{x"}],
            }),
        ),
        ("ToolMessage", "tool", json!({"content": "it", "tool_call_id": "a", "status": "success"})),
        ("ToolMessage", "tool", json!({"content": "no", "tool_call_id": "b", "status": "error"})),
        (
            "AIMessageChunk",
            "AIMessageChunk",
            json!({"content": "Fou", "response_metadata": {"finish_reason": "length"}}),
        ),
    ];
    let forms: [fn(&str, &str, Value) -> Value; 3] = [
        |class, _, fields| json!({"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", class], "kwargs": fields}),
        |_, kind, fields| json!({"type": kind, "data": fields}),
        |_, kind, fields| with(fields, "type", kind),
    ];
    for form in forms {
        let run = read_clean(
            messages.iter().map(|(class, kind, it)| form(class, kind, it.clone())).collect(),
        );
        assert_eq!(run.turn(0)["user"], "Look\n\n[image]");
        assert_eq!(steps(run.turn(0)), ["", "find=it", "pay=no!", "Fou"]);
        assert_eq!(run.turn(0)["steps"][0]["toolCallCount"], 2);
        assert_eq!(run.ending(0)["terminationReason"]["category"], "output_truncated");
    }
}

#[test]
fn a_model_message_pauses_for_approval_and_a_refusal_is_no_fault() {
    let call = |id| json!({"type": "tool-call", "toolCallId": id, "toolName": "pay", "input": {}});
    let result = |id, kind| json!({"type": "tool-result", "toolCallId": id, "output": {"type": kind, "value": "x"}});
    let asked = json!({"type": "tool-approval-request", "approvalId": "p", "toolCallId": "b"});
    let mut messages = vec![
        say("user", "go"),
        say("assistant", json!([call("a"), call("b"), asked])),
        say("tool", json!([result("a", "json")])),
    ];
    assert_eq!(read_clean(json!(messages)).findings(), ["info paused"]);
    let refused = json!({"type": "tool-approval-response", "approvalId": "p", "approved": false});
    messages
        .extend([say("tool", json!([refused, result("b", "error-text")])), say("assistant", "ok")]);
    let run = read_clean(json!(messages));
    assert_eq!(steps(run.turn(0)), ["", "pay=x", "pay=x!", "ok"]);
    assert_eq!(run.analysis["verdict"], "ok");
}

#[test]
fn a_ui_message_holds_several_responses() {
    let ui = |parts: Value| {
        read_clean(json!([say("user", "go"), {"role": "assistant", "parts": parts}]))
    };
    let (start, text) = (json!({"type": "step-start"}), json!({"type": "text", "text": "ok"}));
    let failed = json!({"type": "dynamic-tool", "toolName": "find", "toolCallId": "a", "state": "output-error", "errorText": "no"});
    let older = json!({"type": "tool-invocation", "toolInvocation": {"toolName": "find", "toolCallId": "a", "state": "result", "result": 1}});
    let open =
        json!({"type": "tool-find", "toolCallId": "a", "state": "input-available", "input": {}});
    assert_eq!(
        steps(ui(json!([start, failed, {"type": "data-x"}, start, text])).turn(0)),
        ["", "find=no!", "ok"]
    );
    assert_eq!(steps(ui(json!([older, text])).turn(0)), ["", "find=1", "ok"]);
    assert_eq!(ui(json!([start, open])).findings(), ["error call-never-returned"]);
    assert_eq!(
        ui(json!([start, with(text, "state", "streaming")])).findings(),
        ["warning cut-off"]
    );
}

fn pydantic(kind: &str, parts: Value) -> Value {
    json!({"parts": parts, "kind": kind})
}

#[test]
fn a_pydantic_run_retries_and_ends_with_structured_output() {
    let part = |kind, content: Value| json!({"part_kind": kind, "content": content});
    let of_tool = |part, name| with(with(part, "tool_name", name), "tool_call_id", name);
    let call = |name| of_tool(json!({"part_kind": "tool-call", "args": "{\"n\": 1}"}), name);
    let taken = of_tool(part("tool-return", json!("Final result processed.")), "final_result");
    let run = read_clean(json!([
        pydantic("request", json!([part("user-prompt", json!([{"kind": "document-url"}]))])),
        pydantic("response", json!([call("find")])),
        pydantic("request", json!([of_tool(part("retry-prompt", json!("no")), "find")])),
        pydantic("response", json!([part("text", json!("plain"))])),
        pydantic("request", json!([part("retry-prompt", json!("Call a tool."))])),
        pydantic("response", json!([call("final_result")])),
        pydantic("request", json!([taken, part("user-prompt", json!("more"))])),
    ]));
    assert_eq!(
        steps(run.turn(0)),
        ["", "find=no!", "plain", "", "final_result=Final result processed."]
    );
    assert_eq!(run.turn(0)["user"], "[file]");
    assert_eq!(run.turn(0)["final"], r#"{"n":1}"#);
    assert_eq!(run.turn(1)["user"], "more");
}

#[test]
fn a_pydantic_part_of_an_unknown_kind_is_named() {
    let parts = json!([{"part_kind": "user-prompt", "content": "go"}, {"part_kind": "aside", "content": "a"}]);
    assert_has(&read(json!([pydantic("request", parts)]).to_string()).warnings(), "aside (1)");
}
