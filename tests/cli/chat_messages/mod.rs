//! Chat messages: the plain ones here, and each SDK's own shapes in the modules.

mod batch;
mod frameworks;
mod providers;

use serde_json::{Value, json};

use crate::support::{Run, assert_has, items, lines, read, read_sample};

fn say(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn call(id: &str, arguments: &str) -> Value {
    let call = json!({"id": id, "function": {"name": "find", "arguments": arguments}});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content.into()})
}

fn read_list(messages: &[Value]) -> Run {
    read(json!(messages).to_string())
}

/// A turn's steps: each response as its text, and each result as `name=result`, with `!` if it failed.
fn steps(turn: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let shown = |step: &Value| match step["name"].as_str() {
        Some(name) if step["error"] == true => format!("{name}={}!", text(&step["result"])),
        Some(name) => format!("{name}={}", text(&step["result"])),
        None => text(&step["content"]),
    };
    items(&turn["steps"]).map(shown).collect()
}

/// Reads input in which nothing is unknown or amiss.
#[track_caller]
fn read_clean(input: Value) -> Run {
    let run = read(input.to_string());
    assert_eq!((run.warnings(), run.notes()), Default::default());
    assert_eq!(run.analysis["conversations"][0]["dialect"], "chat-messages");
    assert_eq!(
        read(format!("{input}\n{input}\n")).conversations[1]["turns"],
        run.conversations[0]["turns"]
    );
    run
}

#[test]
fn a_request_may_end_with_a_prompt() {
    let run = read_sample("chat-messages/request.json");
    assert_eq!(run.statuses(), ["completed", "incomplete"]);
    assert_eq!(run.findings(), ["info cut-off"]);
    let conversation = &run.analysis["conversations"][0];
    assert_eq!(conversation["advertisedTools"], json!(["get_loan", "renew_loan"]));
    assert_eq!(conversation["models"], json!(["gpt-4.1-mini"]));
}

#[test]
fn every_layout_gives_the_same_conversations() {
    let messages = [say("user", "hi"), say("assistant", "hello")];
    let (list, request) = (json!(messages), json!({"messages": messages}));
    let one = read(list.to_string());
    assert_eq!(one.turn(0)["final"], "hello");
    for form in [format!("{request:#}"), request.to_string(), lines(&messages)] {
        assert_eq!(read(&form).written, one.written, "{form}");
    }
    for form in
        [lines([&list, &list]), lines([&request, &request]), json!([request, request]).to_string()]
    {
        let run = read(&form);
        assert_eq!(run.conversations[1]["turns"], one.conversations[0]["turns"], "{form}");
        assert_eq!(run.warnings(), "");
    }
}

#[test]
fn prompts_in_a_row_share_a_turn() {
    let run = read_list(&[say("user", "a"), say("developer", "x"), say("user", "b")]);
    assert_eq!(run.turn(0)["user"], "a\n\nb");
    assert_eq!(run.turn(0)["steps"], json!([]));
}

#[test]
fn arguments_are_parsed_if_they_can_be_and_no_text_sets_the_error_flag() {
    let run = read_list(&[
        call("a", r#"{"n":1}"#),
        result("a", json!([{"type": "text", "text": "Error: no"}])),
        call("b", "{broken"),
        result("b", json!([{"type": "book"}])),
        call("c", "{}"),
    ]);
    let steps = &run.turn(0)["steps"];
    let first = json!({"kind": "tool", "name": "find", "toolCallId": "a", "args": {"n": 1}, "result": "Error: no"});
    assert_eq!(steps[1], first);
    assert_eq!(steps[3]["args"], "{broken");
    assert_eq!(steps[3]["result"], json!([{"type": "book"}]));
    assert_eq!(run.findings(), ["info tool-error", "error call-never-returned"]);
}

#[test]
fn blocks_carry_calls_results_and_reasoning() {
    let tool_use = json!({"type": "tool_use", "id": "a", "name": "find", "input": {}});
    let run = read_list(&[
        say("user", "go"),
        say("assistant", json!([{"type": "thinking", "thinking": "hm"}, tool_use])),
        say("user", json!([{"type": "tool_result", "tool_use_id": "a", "is_error": true}])),
        say("assistant", json!([{"type": "text", "text": "It failed."}])),
    ]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_eq!(run.turn(0)["steps"][0]["content"], "");
    assert_eq!(run.turn(0)["steps"][1]["error"], true);
}

#[test]
fn the_older_function_call_and_a_refusal_are_read() {
    let run = read_list(&[
        json!({"role": "assistant", "function_call": {"name": "find", "arguments": "{}"}}),
        json!({"role": "function", "name": "find", "content": "it"}),
        json!({"role": "assistant", "content": null, "refusal": "No."}),
    ]);
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({}));
    assert_eq!(run.ending(0)["terminationReason"]["category"], "content_refusal");
    assert_eq!(run.warnings(), "");
}

#[test]
fn damage_costs_only_what_it_hit() {
    let request = json!({"messages": [say("user", "a"), say("narrator", "b"), result("x", "c")]});
    let whole = request.to_string();
    let run = read(format!("{whole}\n{}\n{whole}\n", &whole[..30]));
    assert_eq!(run.statuses().len(), 2);
    for warning in ["skipped 2 messages", "1 record at line 2", "2 tool results at lines 1, 3"] {
        assert_has(&run.warnings(), warning);
    }
    assert_eq!(read(&whole[..whole.len() - 9]).turn(0)["user"], "a");
}

#[test]
fn a_list_of_people_is_no_conversation() {
    assert_eq!(read(r#"[{"role":"user","login":"a"},{"role":"admin","content":""}]"#).code, 3);
}

#[test]
fn a_block_of_an_unknown_kind_is_named() {
    let blocks = json!([{"type": "browse", "input": {"url": "a"}}, {"type": "mood", "level": 3}]);
    let run = read(json!([say("user", "a"), {"role": "assistant", "content": blocks}]).to_string());
    assert_has(&run.warnings(), "1 item of an unknown kind: browse (1)");
    assert_has(&run.notes(), "1 item of an unknown kind: mood (1)");
}

#[test]
fn a_result_with_no_flag_fails_if_it_begins_with_the_word_error() {
    let read = |result| read_list(&[say("user", "Find it."), call("c", "{}"), result]);
    for text in ["Error: no such book", "Error", "\nError executing find", "Error(404)", "Error."] {
        let run = read(result("c", text));
        assert_eq!(run.faults(), json!(["failed"]), "{text}");
        assert_eq!(run.turn(0)["steps"][1].get("error"), None);
    }
    let names = ["ErrorBoundary.tsx", "Error.tsx", "Error_log", "Error-codes.md", "Error/index.js"];
    for text in names.into_iter().chain(["Errors: 0", "No Error"]) {
        assert_eq!(read(result("c", text)).faults(), json!([null]), "{text}");
    }

    let text = "Error: the title of a book";
    let block = json!([{"type": "tool_result", "tool_use_id": "c", "content": text}]);
    for flagged in [crate::support::with(result("c", text), "is_error", false), say("user", block)]
    {
        assert_eq!(read(flagged).faults(), json!([null]));
    }
}

#[test]
fn a_torn_line_of_lists_costs_only_itself_wherever_it_is_torn() {
    let chat = |prompt| {
        json!([say("user", json!([{"type": "text", "text": prompt}])), say("assistant", "ok")])
    };
    let (whole, torn) = (chat("kept").to_string(), chat("torn").to_string());
    let after = |part: &str| torn.find(part).unwrap() + part.len();
    for cut in [2, after("tor"), after("}]"), after("},") - 1, after("},"), torn.len() - 1] {
        for position in 0..3 {
            let mut rows = vec![&whole[..]; 2];
            rows.insert(position, &torn[..cut]);
            let run = read(rows.join("\n"));
            let prompts: Vec<_> =
                items(&run.conversations).map(|it| &it["turns"][0]["user"]).collect();
            assert_eq!(prompts, ["kept", "kept"], "{rows:?}");
            assert_has(&run.warnings(), &format!("1 record at line {}", position + 1));
        }
    }
}

#[test]
fn a_torn_first_line_that_is_longer_than_a_block_costs_only_itself() {
    let chat = |answer: &str| json!([say("user", "Hello"), say("assistant", answer)]).to_string();
    let (long, kept) = (chat(&"x".repeat(1 << 20)), chat("kept"));
    let run = read(format!("{}\n{kept}\n{kept}\n", &long[..long.len() - 100]));
    let answers: Vec<_> = items(&run.conversations).map(|it| &it["turns"][0]["final"]).collect();
    assert_eq!(answers, ["kept", "kept"]);
    assert_has(&run.warnings(), "1 record at line 1");
}

#[test]
fn a_document_with_an_item_on_each_line_is_not_taken_for_lines() {
    let (user, reply) = (say("user", "a"), say("assistant", "b"));
    let list = format!("[{user},\n{reply}]");
    let forms = [
        format!("[\n{user},\n{reply}\n]"),
        format!("{{\"messages\":{list}}}"),
        format!("[\n{list}\n]"),
        list,
    ];
    for form in forms {
        let run = read(&form);
        assert_eq!((steps(run.turn(0)), run.warnings()), (vec!["b".into()], "".into()), "{form}");
    }
}

#[test]
fn a_prompt_that_is_only_a_file_is_a_turn() {
    for (block, shown) in [
        (json!({"type": "file", "file": {"file_id": "f"}}), "[file]"),
        (json!({"type": "input_file", "file_id": "f"}), "[file]"),
        (json!({"type": "input_audio", "input_audio": {}}), "[audio]"),
        (json!({"type": "document", "source": {}}), "[document]"),
        (json!({"document": {"name": "f"}}), "[document]"),
        (json!({"inlineData": {"mimeType": "image/png"}}), "[image]"),
    ] {
        let run = read_clean(json!([
            say("user", "a"),
            say("assistant", "b"),
            say("user", json!([block]))
        ]));
        assert_eq!(run.turn(1)["user"], shown);
    }
}

#[test]
fn content_of_no_known_shape_is_reported_and_costs_only_itself() {
    let odd_result = json!({"type": "tool_result", "tool_use_id": "c", "content": {"n": 1}});
    let run = read_list(&[
        say("user", json!([7, {"hologram": {"text": "a"}}, {"text": "go"}])),
        crate::support::with(call("c", "{}"), "content", json!({"n": 1})),
        say("user", json!([odd_result])),
        json!({"type": "teleport_call", "id": "t"}),
    ]);
    assert_eq!(run.turn(0)["user"], "go");
    assert_eq!(steps(run.turn(0)), ["", "find="]);
    assert_has(&run.warnings(), "hologram (1), teleport_call (1), unreadable content (3)");
}

#[test]
fn blocks_that_are_wrapped_to_the_limit_are_read() {
    let wrap = |inner, _| format!(r#"{{"type":"non_standard","value":{inner}}}"#);
    let block = (0..250).fold(r#""deep""#.to_owned(), wrap);
    assert_eq!(read(format!(r#"[{{"role":"user","content":[{block}]}}]"#)).turn(0)["user"], "deep");
}

#[test]
fn other_data_with_the_same_keys_is_no_conversation() {
    for other in [
        json!({"model": "text-embedding-3-small", "input": "a"}),
        json!({"model": "m", "input": "a", "score": 1}),
        json!({"model": "m", "input": [say("user", "a")], "output": "b"}),
        json!({"contents": [{"name": "a", "parts": 3}]}),
        json!([{"type": "system", "content": "booted"}]),
        json!({"custom_id": "a", "url": "/v1/embeddings", "body": {"model": "m", "input": "a"}}),
    ] {
        assert_eq!(read(other.to_string()).code, 3, "{other}");
    }
}

#[test]
fn an_attachment_beside_text_is_counted_in_a_note() {
    let image = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
    let prompt =
        json!({"role": "user", "content": [{"type": "text", "text": "What is it?"}, image]});
    let run = read(json!([prompt]).to_string());
    assert_eq!(run.turn(0)["user"], "What is it?");
    assert_has(&run.notes(), "left out the content of 1 attachment");
}
