//! Gemini CLI's sessions and headless output, and Qwen Code's sessions.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, column, lines, parse_lines, read, with};

fn header(id: &str) -> Value {
    json!({"sessionId": id, "projectHash": "h"})
}

fn note(kind: &str, text: &str) -> Value {
    json!({"id": text, "type": kind, "content": text})
}

fn user(text: &str) -> Value {
    with(note("user", text), "content", json!([{"text": text}]))
}

fn says(text: &str) -> Value {
    let tokens = json!({"input": 100, "output": 5, "cached": 40, "tool": 3, "total": 110});
    with(with(note("gemini", text), "model", "m"), "tokens", tokens)
}

fn response(id: &str, response: Value) -> Value {
    json!({"functionResponse": {"id": id, "name": "run_shell_command", "response": response}})
}

fn call(id: &str, status: &str) -> Value {
    json!({"id": id, "name": "run_shell_command", "args": {"command": id}, "status": status})
}

fn calls(calls: &[Value]) -> Value {
    with(with(says(""), "id", "calls"), "toolCalls", calls)
}

fn read_session(messages: &[Value]) -> Run {
    read(lines([&header("s")].into_iter().chain(messages)))
}

fn prompts(run: &Run) -> Value {
    column(&run.conversations[0]["turns"], "user")
}

fn of_steps(run: &Run, key: &str) -> Value {
    column(&run.turn(0)["steps"], key)
}

#[test]
fn the_last_thing_in_a_turn_decides_how_it_ends() {
    let (error, cancel) = (note("error", "[API Error: 500]"), note("info", "Request cancelled."));
    let filler = note("gemini", "[The previous response was interrupted before it completed.]");
    let cases = [
        (vec![says("yes"), error.clone(), cancel.clone()], "completed"),
        (vec![error.clone(), says("yes")], "completed"),
        (vec![error.clone(), note("info", "Press F12.")], "failed"),
        (vec![says("so"), user("Please continue."), error], "failed"),
        (vec![cancel.clone(), filler], "cancelled"),
        (vec![calls(&[call("a", "cancelled"), call("b", "cancelled")])], "cancelled"),
        (vec![calls(&[call("a", "success"), call("b", "cancelled")])], "incomplete"),
        (vec![calls(&[call("a", "cancelled"), call("b", "scheduled")])], "incomplete"),
        (vec![says("")], "incomplete"),
        (vec![says("so"), user("Please continue.")], "incomplete"),
    ];
    for (rest, status) in cases {
        let run = read_session(&[&[user("go")], &rest[..]].concat());
        assert_eq!(run.statuses(), [status], "{rest:?}");
        assert_eq!(run.notes().contains("headless"), status == "incomplete", "{rest:?}");
    }
    assert_eq!(read_session(&[cancel, user("go")]).statuses(), ["incomplete"]);
}

#[test]
fn an_error_before_the_first_prompt_matters_only_if_no_turn_follows() {
    let error = note("error", "No key is set.");
    assert_eq!(read_session(std::slice::from_ref(&error)).findings(), ["error run-failed"]);
    assert_eq!(read_session(&[error, user("go"), says("ok")]).analysis["verdict"], "ok");
}

#[test]
fn only_what_a_person_asked_of_the_model_opens_a_turn() {
    let picture = json!([{"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]);
    let run = read_session(&[
        user("<session_context>x"),
        user("/stats"),
        with(user("all of a.txt"), "displayContent", json!([{"text": "@a.txt"}])),
        user("System: go on"),
        says("one"),
        user("I ran the following shell command: ls"),
        user("/review"),
        says("two"),
        with(user("picture"), "content", picture),
        user("/quit"),
    ]);
    assert_eq!(prompts(&run), json!(["@a.txt", "/review", "[image]"]));
}

#[test]
fn a_call_gets_its_own_result_once() {
    let batch = json!([
        response("a", json!({"output": "Exit Code: 1\nExit Code: 0"})),
        response("b", json!({"output": "Exit Code: 2\nProcess Group PGID: 7"})),
        response("c", json!({"rows": 3})),
        response("d", json!({"error": "Response was lost or interrupted."})),
    ]);
    let done = |id| with(call(id, "success"), "result", batch.clone());
    let run = read_session(&[
        user("go"),
        calls(&[]),
        calls(&[done("a"), done("b"), call("c", "success"), call("d", "scheduled")]),
        with(user("results"), "content", batch.clone()),
    ]);
    assert_eq!(of_steps(&run, "toolCallId"), json!([null, "a", "b", "c"]));
    assert_eq!(of_steps(&run, "error"), json!([null, null, true, null]));
    assert_eq!(run.turn(0)["steps"][3]["result"], json!({"rows": 3}));
    assert_eq!(column(&run.ending(0)["unfinishedCalls"], "toolCallId"), json!(["d"]));
    let usage = json!({"inputTokens": 100, "outputTokens": 7, "cacheReadTokens": 40});
    assert_eq!(run.ending(0)["usage"], usage);
}

#[test]
fn a_result_outlives_the_line_that_had_its_call() {
    let results = with(user("results"), "content", json!([response("a", json!({"output": "x"}))]));
    let run = read_session(&[user("go"), calls(&[]), results]);
    assert_eq!(of_steps(&run, "result"), json!([null, "x"]));
    assert_has(&run.warnings(), "no call was recorded");
}

#[test]
fn copies_of_the_history_add_nothing() {
    let copy = |message: Value| with(message.clone(), "id", format!("copy {}", message["id"]));
    let (first, later) = ([user("one"), says("1")], [user("two"), says("2")]);
    let snapshot = json!({"$set": {"messages": first.clone().map(copy)}});
    let compressed = [
        user("<state_snapshot>"),
        note("gemini", "Got it."),
        copy(user("one")),
        copy(note("gemini", "1")),
        json!({"$patch": {"removeIds": ["one", "1"]}}),
    ];
    let rewind = json!({"$rewindTo": "one"});
    for between in [&[rewind.clone(), snapshot.clone()][..], &compressed] {
        let run = read_session(&[&first, between, &later].concat());
        assert_eq!(prompts(&run), json!(["one", "two"]));
        assert_eq!(run.notes().contains("1 rewind"), between.contains(&rewind));
    }
    assert_eq!(prompts(&read_session(&[snapshot])), json!(["one"]));

    for removed in [["two"], ["1"]] {
        let patch = json!({"$patch": {"removeIds": removed}});
        let run = read_session(&[user("one"), says("1"), user("two"), patch]);
        assert_eq!(prompts(&run), json!(["one", "two"]));
    }
}

#[test]
fn a_document_reads_like_lines_even_if_it_is_cut_off_or_joined() {
    let messages = [user("one"), says("1"), user("two"), says("last")];
    let document = |id| with(header(id), "messages", &messages[..]);
    for text in [document("s").to_string(), format!("{:#}", document("s"))] {
        assert_eq!(read(&text).written, read_session(&messages).written);
        let joined = read(format!("{text}\n{:#}", document("t")));
        assert_eq!(column(&joined.conversations, "sessionId"), json!(["s", "t"]));
        let cut = read(&text[..text.find("last").unwrap()]);
        assert_eq!(cut.statuses(), ["completed", "incomplete"]);
        assert_has(&cut.warnings(), "cut off");
    }
}

#[test]
fn unknown_records_and_parts_are_named() {
    let code = with(says("x"), "content", json!([{"executableCode": {"code": "1"}}, "ok"]));
    let run = read_session(&[user("go"), code, json!({"type": "mood"})]);
    assert_has(&run.notes(), "executableCode (1), mood (1)");
    assert_eq!(run.turn(0)["final"], "ok");
}

#[test]
fn a_sub_agent_is_found_beside_its_session_and_joins_it_in_a_batch() {
    let launch = with(with(call("a", "success"), "name", "invoke_agent"), "agentId", "kid");
    let done =
        json!({"id": "c", "name": "complete_task", "args": {"result": "42"}, "status": "success"});
    let main = lines(&[header("s"), user("go"), calls(&[launch]), says("42")]);
    let kid = lines(&[with(header("kid"), "kind", "subagent"), user("count"), calls(&[done])]);
    assert_has(&read(&main).notes(), "1 sub-agent");

    let scratch = Scratch::new().with("in/session.jsonl", main).with("in/s/kid.jsonl", kid);
    for input in ["in/session.jsonl", "in"] {
        let run = scratch.extract(&[input]);
        assert_eq!(column(&run.analysis["conversations"], "parent"), json!([null, "conv-1"]));
        assert_eq!(run.conversations[1]["turns"][0]["final"], "42");
    }
    scratch.run(&["batch", "in", "-o", "all"]);
    assert_eq!(parse_lines(&scratch.text("all/index.jsonl")).len(), 1);
}

fn piece(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": text, "delta": true})
}

fn stream(events: &[Value]) -> String {
    let init = json!({"type": "init", "session_id": "s", "model": "m"});
    let prompt = json!({"type": "message", "timestamp": "", "role": "user", "content": "go"});
    lines([&init, &prompt].into_iter().chain(events))
}

#[test]
fn a_streams_result_says_how_the_turn_ended() {
    let success = json!({"type": "result", "status": "success"});
    let fails = |kind| json!({"type": "result", "status": "error", "error": {"type": kind, "message": "No."}});
    let event = |severity| json!({"type": "error", "severity": severity, "message": "Odd."});
    let cases = [
        (vec![event("warning"), success.clone()], json!(["completed", "completed", null, null])),
        (vec![event("error"), success], json!(["failed", "unknown", "Odd.", null])),
        (vec![fails("Error")], json!(["failed", "unknown", "No.", null])),
        (
            vec![fails("FatalTurnLimitedError")],
            json!(["failed", "recursion_limit", "No.", "FatalTurnLimitedError"]),
        ),
        (
            vec![fails("FatalCancellationError")],
            json!(["cancelled", "cancelled", "No.", "FatalCancellationError"]),
        ),
        (vec![], json!(["incomplete", null, null, null])),
    ];
    for (events, expected) in cases {
        let run = read(stream(&[&[piece("He"), piece("llo")], &events[..]].concat()));
        let it = run.ending(0);
        let category = &it["terminationReason"]["category"];
        assert_eq!(json!([it["status"], category, it["error"], it["errorCode"]]), expected);
        assert_eq!(of_steps(&run, "content"), json!(["Hello"]));
        assert_eq!(run.notes().contains("warned: Odd."), events.contains(&event("warning")));
    }
}

#[test]
fn a_stream_that_lost_its_first_line_is_not_taken_for_chat_messages() {
    let run = read(stream(&[piece("Hi")]).split_once('\n').unwrap().1);
    assert_eq!(run.analysis["conversations"][0]["dialect"], "gemini-cli");
    assert_eq!(prompts(&run), json!(["go"]));
}

#[test]
fn a_secret_split_between_pieces_is_replaced() {
    let (start, end) = (format!("use {}p_aB3", "gh"), "aB3".repeat(11));
    let scratch = Scratch::new().with("in", stream(&[piece(&start), piece(&end)]));
    scratch.run(&["redact", "in", "-o", "clean"]);
    assert_eq!(scratch.text("clean"), stream(&[piece("use [REDACTED-github-token-1]"), piece("")]));
}

#[test]
fn a_summary_is_one_turn_without_steps() {
    let tokens =
        json!({"tokens": {"input": 6, "prompt": 10, "candidates": 2, "total": 15, "cached": 4}});
    let stats = json!({"models": {"a": tokens, "b": tokens}});
    let run = read(format!("{:#}", json!({"session_id": "s", "response": "Hi", "stats": stats})));
    assert_eq!(run.turn(0), &json!({"index": 0, "steps": [], "final": "Hi"}));
    let usage = json!({"inputTokens": 20, "outputTokens": 10, "cacheReadTokens": 8});
    assert_eq!(run.ending(0)["usage"], usage);

    let error = json!({"type": "Error", "message": "No.", "code": 429});
    let run = read(json!({"session_id": "s", "error": error}).to_string());
    assert_eq!(run.ending(0)["terminationReason"]["category"], "rate_limited");
}

#[test]
fn qwen_fails_a_turn_only_for_its_own_unanswered_request() {
    let entry = |kind: &str, text: &str| {
        let message = json!({"role": "x", "parts": [{"text": text}]});
        json!({"uuid": text, "sessionId": "s", "type": kind, "message": message})
    };
    let event =
        json!({"event.name": "qwen-code.api_error", "error_message": "No.", "status_code": 503});
    let error = |event| with(entry("system", "e"), "systemPayload", json!({"uiEvent": event}));
    let cases = [
        (vec![error(event.clone())], "failed"),
        (vec![error(with(event.clone(), "subagent_name", "explore"))], "incomplete"),
        (vec![entry("assistant", "ok"), error(event)], "completed"),
        (vec![with(entry("user", "done"), "subtype", "notification")], "incomplete"),
    ];
    for (rest, status) in cases {
        let once = lines([&entry("user", "go")].into_iter().chain(&rest));
        let run = read(once.repeat(2));
        assert_eq!(run.statuses(), [status], "{rest:?}");
        let category = &run.ending(0)["terminationReason"]["category"];
        assert_eq!(category == "provider_error", status == "failed");
    }
}
