//! OpenTelemetry GenAI traces.

mod ai_sdk;
mod build;
mod console;
mod events;
mod failures;
mod files;
mod pauses;
mod responses;
mod stores;

use serde_json::json;

use self::build::*;
use crate::support::{assert_has, read, read_sample};

#[test]
fn the_sample_ends_in_a_provider_error() {
    let run = read_sample("otel/provider-outage.jsonl");
    assert_eq!(run.conversations[0]["sessionId"], "greenhouse-12");
    assert_eq!(run.statuses(), ["completed", "failed"]);
    assert_eq!(run.turn(1)["steps"][1]["args"], json!({"bed": "tomatoes", "minutes": 15}));
    assert_eq!(run.ending(0)["usage"], json!({"inputTokens": 463, "outputTokens": 36}));
    assert_eq!(run.ending(0)["durationMs"], 1936);
    assert_eq!(run.ending(1)["terminationReason"]["category"], "provider_error");
}

#[test]
fn structured_messages_give_the_first_choice_and_no_reasoning_or_media() {
    let parts = json!([
        {"type": "reasoning", "content": "hmm"}, {"type": "blob", "content": "AAAA"},
        {"type": "text", "content": "It is "}, {"type": "text", "content": "dry."},
        {"type": "server_tool_call", "id": "s", "name": "web", "server_tool_call": {"n": [1, 0.5, true, null]}},
        {"type": "server_tool_call_response", "id": "s", "server_tool_call_response": "sun"},
    ]);
    let run = read_spans(&[silent(1).with_all(json!({
        "gen_ai.input.messages": [user("Rain?")],
        "gen_ai.output.messages": [{"role": "assistant", "parts": parts}, says("other")],
        "gen_ai.response.finish_reasons": ["stop"],
    }))]);
    assert_eq!(story(&run), ["Rain? > 'It is dry.', web=sun"]);
    assert_eq!(run.turn(0)["steps"][0]["stopReason"], "stop");
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({"n": [1, 0.5, true, null]}));
    assert_eq!(run.statuses(), ["completed"]);
}

#[test]
fn a_part_of_an_unknown_kind_that_may_be_a_call_is_a_warning() {
    let parts =
        json!([{"type": "uri", "uri": "a.png"}, {"type": "browser_step", "arguments": "x"}]);
    let output = json!({"gen_ai.output.messages": [{"role": "assistant", "parts": parts}]});
    let run = read_spans(&[silent(1).with_all(output)]);
    assert_has(&run.warnings(), "1 item of an unknown kind");
    assert_has(&run.warnings(), "browser_step (1)");
}

#[test]
fn flattened_families_sort_by_number_and_continue_each_other() {
    let indexed = span(1).with_all(json!({
        "gen_ai.prompt.10.role": "user", "gen_ai.prompt.10.content": "ten",
        "gen_ai.prompt.9.role": "user", "gen_ai.prompt.9.content": "nine",
        "gen_ai.completion.0.tool_calls.0.id": "c", "gen_ai.completion.0.tool_calls.0.name": "ls",
        "gen_ai.completion.0.tool_calls.0.arguments": "{oops",
        "gen_ai.usage.prompt_tokens": 3, "llm.request.functions.0.name": "ls",
    }));
    let input = |at, field| format!("llm.input_messages.{at}.message.{field}");
    let open_inference = span(10).trace(2).with_all(json!({
        "openinference.span.kind": "LLM", "llm.token_count.prompt": 4,
        input(0, "role"): "user", input(0, "content"): "nine",
        input(1, "role"): "user", input(1, "content"): "ten",
        input(2, "role"): "assistant", input(2, "tool_calls.0.tool_call.id"): "c",
        input(3, "role"): "tool", input(3, "tool_call_id"): "c", input(3, "content"): "[1]",
        "llm.output_messages.0.message.contents.0.message_content.type": "text",
        "llm.output_messages.0.message.contents.0.message_content.text": "done",
        "llm.tools.0.tool.json_schema": r#"{"function":{"name":"cat"}}"#,
    }));
    let run = read_spans(&[indexed, open_inference]);
    assert_eq!(story(&run), ["ten > '', ls=[1], 'done'"]);
    assert_eq!(run.turn(0)["steps"][1]["args"], "{oops");
    assert_eq!(run.turn(0)["derived"], "no-turn-markers");
    assert_eq!(run.ending(0)["usage"]["inputTokens"], 7);
    assert_eq!(run.analysis["conversations"][0]["advertisedTools"], json!(["ls", "cat"]));
}

#[test]
fn a_hand_off_stays_in_the_turn_and_a_sub_agent_does_not() {
    let run = read_spans(&[
        agent(1).session("s").tokens(999),
        chat(10, &[&user("plan")], &call("c", "ask")).under(1).tokens(1),
        tool(20, "ask").under(1).until(40).runs("c"),
        agent(21).under(20).session("s"),
        chat(22, &[&user("look")], &says("seen")).under(21).tokens(50),
        agent(50).under(1),
        chat(51, &[&answer("c", "seen")], &says("planned")).under(50).tokens(2),
        chat(52, &[&answer("c", "seen")], &says("planned")).under(51).tokens(2),
    ]);
    assert_eq!(story(&run), ["plan > '', ask=seen, 'planned'", "look > 'seen'"]);
    assert_eq!(run.ending(0)["usage"]["inputTokens"], 3);
    assert_eq!(run.analysis["conversations"][1]["parent"], "conv-1");
}

#[test]
fn bare_spans_join_by_history_and_a_retry_opens_no_turn() {
    let (a, b, more) = (user("a"), user("b"), user("more"));
    let run = read_spans(&[
        chat(10, &[&a], &says("A")).trace(1),
        chat(20, &[&b], &says("B")).trace(2),
        asked(30, &[&a, &says("A"), &more]).trace(3).throws("APIError", "503"),
        chat(40, &[&a, &says("A"), &more], &says("A2")).trace(4),
        chat(50, &[&a, &says("A"), &more], &says("fork")).trace(5),
    ]);
    assert_eq!(story(&run), ["a > 'A' | more > 'A2'", "b > 'B'", "more > 'fork'"]);
    assert_eq!(run.statuses(), ["completed"; 4]);
}

#[test]
fn without_input_a_turn_ends_when_no_tool_is_asked_for() {
    let stops = |at, reason| silent(at).with("gen_ai.response.finish_reasons", json!([reason]));
    let spans =
        [stops(10, "tool_calls"), tool(20, "ls"), stops(30, "stop"), stops(40, "tool_calls")];
    let run = read_spans(&spans);
    assert_eq!(story(&run), ["? > '', ls=?, '' | ? > ''"]);
    assert_eq!(run.statuses(), ["completed", "incomplete"]);
}

#[test]
fn a_tool_span_without_an_id_finds_its_call_by_arguments() {
    for ids in [["c1", "c2"], ["", ""]] {
        let both = [(ids[0], "add", json!({"a": 1, "b": 2})), (ids[1], "add", json!({"a": 3}))];
        let add = |at, args: &str| tool(at, "add").with("gen_ai.tool.call.arguments", args);
        let asks = chat(1, &[&user("sum")], &calls(&both));
        let run = read_spans(&[asks, add(10, r#"{"a":3}"#), add(20, r#"{"b":2,"a":1}"#)]);
        for (step, (id, _, args)) in [2, 1].into_iter().zip(both) {
            let step = &run.turn(0)["steps"][step];
            assert_eq!((step["toolCallId"].as_str().unwrap_or(""), &step["args"]), (id, &args));
        }
        assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
    }
}

#[test]
fn a_tool_that_finishes_while_the_response_streams_is_still_paired() {
    let asks = chat(1, &[&user("go")], &call("c", "ls")).until(50);
    let run = read_spans(&[asks, tool(10, "ls").runs("c").throws("OSError", "denied")]);
    assert_eq!(story(&run), ["go > ls=denied, ''"]);
    assert_eq!(run.turn(0)["steps"][0]["error"], true);
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
}

#[test]
fn a_reused_call_id_never_gets_an_earlier_result() {
    let (go, ls, one) = (user("go"), call("c", "ls"), answer("c", "one"));
    let run = read_spans(&[
        chat(10, &[&go], &ls),
        chat(20, &[&go, &ls, &one], &ls),
        chat(30, &[&go, &ls, &one, &ls, &answer("c", "two")], &ls),
        chat(40, &[&go, &ls, &one, &ls, &answer("c", "two"), &ls], &says("stuck")),
    ]);
    assert_eq!(story(&run), ["go > '', ls=one, '', ls=two, '', 'stuck'"]);
    assert_eq!(run.ending(0)["unfinishedCalls"][0]["toolCallId"], "c");
}

#[test]
fn the_deciding_span_gives_the_status() {
    let asks = || chat(10, &[&user("go")], &call("c", "rm")).under(1);
    let rm = || tool(20, "rm").under(1).runs("c");
    let deferred = rm().with("pydantic_ai.tool.deferral.name", "ApprovalRequired");
    let timeout = silent(30).under(1).with("error.type", "ReadTimeout");
    for (spans, status, phase, steps) in [
        (vec![agent(1).throws("KeyError", "no key")], "failed", Some("prepare_turn"), 0),
        (vec![agent(1).throws("Error", "Deadline passed"), asks()], "timed-out", Some("turn"), 1),
        (vec![agent(1), asks(), timeout], "timed-out", Some("turn"), 1),
        (vec![agent(1).throws("KeyboardInterrupt", ""), asks()], "cancelled", Some("turn"), 1),
        (vec![agent(1), asks(), rm().throws("CancelledError", "")], "cancelled", Some("turn"), 2),
        (vec![agent(1), asks(), rm().throws("TimeoutError", "slow")], "completed", None, 2),
        (vec![agent(1), asks(), deferred], "paused", None, 1),
        (vec![asks(), rm()], "incomplete", None, 2),
    ] {
        let run = read_spans(&spans);
        assert_eq!((run.statuses(), run.ending(0)["phase"].as_str()), (vec![status], phase));
        assert_eq!(run.turn(0)["steps"].as_array().unwrap().len(), steps, "{status}");
    }
}

#[test]
fn structured_output_is_the_final_answer() {
    let run = read_spans(&[
        agent(1).with("final_result", r#"{"n":4}"#).with("gen_ai.aggregated_usage.input_tokens", 8),
        chat(10, &[&user("count")], &call("c", "final_result")).under(1),
    ]);
    assert_eq!(run.turn(0)["final"], r#"{"n":4}"#);
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
    assert_eq!(run.ending(0)["usage"]["inputTokens"], 8);
    assert_eq!(run.statuses(), ["completed"]);
}

#[test]
fn content_that_was_not_captured_is_absent_and_the_switch_is_named() {
    let outline = |role| json!({"role": role, "parts": [{"type": "text"}]});
    let hidden = json!({"input.value": "__REDACTED__", "output.value": "__REDACTED__"});
    for (scope, model, switch) in [
        ("opentelemetry.util.genai", silent(2), "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("pydantic-ai", chat(2, &[&outline("user")], &outline("assistant")), "include_content"),
        ("openinference.openai", span(2).with("openinference.span.kind", "LLM"), "HIDE_INPUTS"),
    ] {
        let spans = [agent(1).with_all(hidden.clone()), model.under(1)];
        let run = read(format!("{:#}", batch(scope, &spans)));
        assert_eq!(story(&run), ["? > ''"], "{scope}");
        assert_eq!((run.turn(0).get("final"), run.statuses()), (None, vec!["completed"]));
        assert_eq!(run.manifest["redactedKeys"], json!(["input.value", "output.value"]));
        assert_has(&run.notes(), switch);
    }
}

#[test]
fn a_recorded_empty_answer_is_not_taken_for_missing_content() {
    let run = read_spans(&[chat(1, &[&user("hi")], &json!({"role": "assistant", "parts": []}))]);
    assert_eq!((&run.turn(0)["final"], run.notes().as_str()), (&json!(""), ""));
}

#[test]
fn only_a_result_without_a_span_fails_by_its_text() {
    let (prompt, asked) = (user("Go."), calls(&[("a", "get", json!(1)), ("b", "get", json!(2))]));
    let results = [answer("a", "Error: a title"), answer("b", "Error: no such page")];
    let run = read_spans(&[
        chat(1, &[&prompt], &asked),
        tool(10, "get").runs("a"),
        chat(20, &[&prompt, &asked, &results[0], &results[1]], &says("One is gone.")),
    ]);
    assert_eq!(run.faults(), json!([null, "failed"]));
}
