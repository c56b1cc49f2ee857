//! Output messages, stop reasons and tokens, as the libraries differ in writing them.

use serde_json::{Value, json};

use super::build::*;

fn thinks() -> Value {
    json!({"role": "assistant", "parts": [{"type": "reasoning", "content": "hmm"}]})
}

fn outputs(messages: &[Value]) -> Span {
    asked(1, &[&user("go")]).with("gen_ai.output.messages", json!(messages).to_string())
}

#[test]
fn items_make_one_response_and_choices_do_not() {
    let texts = || outputs(&[says("a"), says("b")]);
    let two_calls = || outputs(&[call("c", "ls"), call("d", "ls")]);
    for (span, content, calls) in [
        (outputs(&[thinks(), says("a"), call("c", "ls")]), "a", 1),
        (two_calls(), "", 2),
        (two_calls().with("gen_ai.request.choice.count", 2), "", 1),
        (two_calls().with("llm.invocation_parameters", r#"{"n": 2, "seed": 1}"#), "", 1),
        (texts(), "a", 0),
        (texts().with("gen_ai.response.id", "resp_1"), "a\n\nb", 0),
    ] {
        let run = read_spans(&[span]);
        assert_eq!(run.turn(0)["steps"][0]["content"], content);
        assert_eq!(run.ending(0)["unfinishedCalls"].as_array().unwrap().len(), calls);
    }
}

#[test]
fn a_response_is_known_again_however_it_is_split() {
    let items = [thinks(), says("a"), says("b"), call("c", "ls")];
    let parts = Vec::from_iter(items.iter().map(|item| &item["parts"][0]));
    let whole = [json!({"role": "assistant", "parts": parts})];
    let (go, result) = (user("go"), answer("c", "x"));
    for (output, replay) in [(&items[..], &whole[..]), (&whole, &items)] {
        let input = Vec::from_iter([&go].into_iter().chain(replay).chain([&result]));
        let run = read_spans(&[outputs(output), chat(10, &input, &says("done")).trace(2)]);
        assert_eq!(run.statuses(), ["completed"]);
        assert_eq!(run.turn(0)["steps"][1]["result"], "x");
    }
}

#[test]
fn a_call_id_is_preferred_to_the_id_of_its_item() {
    let part = json!({"type": "tool_call", "id": "fc_1", "call_id": "c", "name": "ls"});
    let result = json!({"type": "tool_call_response", "id": null, "call_id": "c", "response": "x"});
    let [asks, result] = [("assistant", part), ("user", result)]
        .map(|(role, part)| json!({"role": role, "parts": [part]}));
    let next = chat(10, &[&user("go"), &asks, &result], &says("done"));
    assert_eq!(story(&read_spans(&[outputs(&[asks]), next])), ["go > '', ls=x, 'done'"]);
}

#[test]
fn the_span_says_why_a_response_is_incomplete() {
    let cut = || outputs(&[crate::support::with(says("It"), "finish_reason", "incomplete")]);
    let body = json!({"id": "resp_1", "incomplete_details": {"reason": "max_output_tokens"}});
    for span in [
        cut().with("gen_ai.response.finish_reasons", json!(["length"])),
        cut().with("output.value", body.to_string()).with("llm.finish_reason", "stop"),
    ] {
        assert_eq!(read_spans(&[span]).findings(), ["warning answer-truncated"]);
    }
}

#[test]
fn cache_writes_count_under_each_name() {
    for name in
        ["cache_write.input_tokens", "cache_creation.input_tokens", "cache_write_input_tokens"]
    {
        let run = read_spans(&[silent(1).tokens(9).with(&format!("gen_ai.usage.{name}"), 4)]);
        assert_eq!(run.ending(0)["usage"], json!({"inputTokens": 9, "cacheWriteTokens": 4}));
    }
}

#[test]
fn langchains_message_around_a_result_is_taken_off() {
    let data = json!({"content": "gone", "tool_call_id": "c", "status": "error"});
    let output = json!({"type": "tool", "data": data}).to_string();
    let run =
        read_spans(&[outputs(&[call("c", "ls")]), tool(9, "ls").with("output.value", output)]);
    assert_eq!(story(&run), ["go > '', ls=gone"]);
    assert_eq!(run.turn(0)["steps"][1]["error"], true);
}

#[test]
fn a_graph_node_that_is_named_agent_opens_no_turn() {
    let marks =
        json!({"openinference.span.kind": "AGENT", "metadata": r#"{"langgraph_node": "agent"}"#});
    let node = |at| span(at).set("name", "agent").with_all(marks.clone());
    let (go, ls) = (user("go"), call("c", "ls"));
    let run = read_spans(&[
        node(10),
        chat(11, &[&go], &ls).under(10),
        tool(20, "ls"),
        node(30),
        chat(31, &[&go, &ls, &answer("c", "x")], &says("done")).under(30),
    ]);
    assert_eq!(story(&run), ["go > '', ls=x, 'done'"]);
}

#[test]
fn calls_without_input_or_parent_continue_a_request_for_tools() {
    let stops =
        |at, reason| silent(at).trace(at).with("gen_ai.response.finish_reasons", json!([reason]));
    let run = read_spans(&[stops(10, "tool_calls"), stops(20, "stop"), stops(30, "stop")]);
    assert_eq!(story(&run), ["? > '', ''", "? > ''"]);
    let at_once = read_spans(&[stops(10, "tool_calls").until(25), stops(20, "stop")]);
    assert_eq!(at_once.statuses(), ["incomplete", "completed"]);
}
