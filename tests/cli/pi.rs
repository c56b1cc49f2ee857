//! pi's session files and streams.

use serde_json::{Value, json};

use crate::support::{Run, assert_has, column, lines, read, read_folder, with};

fn header(id: &str) -> Value {
    json!({"type": "session", "id": id, "timestamp": "2026-05-01T10:00:00Z", "cwd": "/srv"})
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn assistant(content: Value, stop_reason: &str) -> Value {
    let usage = json!({"input": 10, "output": 2, "cacheRead": 90, "cost": {"total": 0.5}});
    json!({"role": "assistant", "content": content, "provider": "p", "model": "m", "usage": usage,
           "stopReason": stop_reason, "timestamp": 1})
}

fn says(text: &str) -> Value {
    assistant(json!([{"type": "text", "text": text}]), "stop")
}

fn calls(ids: &[&str]) -> Value {
    let call =
        |id| json!({"type": "toolCall", "id": id, "name": "read", "arguments": {"path": id}});
    assistant(ids.iter().map(call).collect(), "toolUse")
}

fn result(id: &str) -> Value {
    let content = json!([{"type": "text", "text": "seen"}, {"type": "image", "data": "AAAA"}]);
    json!({"role": "toolResult", "toolCallId": id, "toolName": "read", "content": content})
}

fn broke_off(stop_reason: &str) -> Value {
    let nothing = with(assistant(json!([]), stop_reason), "errorMessage", "500 broken");
    with(nothing, "usage", json!({"input": 0, "output": 0, "cost": {"total": 0}}))
}

fn session(id: &str, messages: &[Value]) -> String {
    let entry =
        |(at, message)| json!({"type": "message", "id": format!("e{at}"), "message": message});
    lines([&header(id)]) + &lines(&messages.iter().enumerate().map(entry).collect::<Vec<_>>())
}

fn read_session(messages: &[Value]) -> Run {
    read(session("s", messages))
}

#[test]
fn the_last_response_decides_how_a_turn_ends() {
    let cases = [
        (vec![says("yes")], "completed"),
        (vec![broke_off("error")], "failed"),
        (vec![broke_off("error"), broke_off("error"), says("yes")], "completed"),
        (vec![broke_off("aborted")], "cancelled"),
        (vec![calls(&["a"])], "incomplete"),
        (vec![calls(&["a"]), result("a")], "incomplete"),
        (vec![], "incomplete"),
    ];
    for (responses, status) in cases {
        let run = read_session(&[&[user("go")], &responses[..]].concat());
        assert_eq!(run.statuses(), [status], "{responses:?}");
        assert_eq!(run.ending(0)["error"].is_string(), status == "failed", "{responses:?}");
    }
}

#[test]
fn a_failed_response_is_a_step_only_if_it_says_something() {
    let cut = with(says("half"), "stopReason", "error");
    let run = read_session(&[user("go"), broke_off("error"), user("again"), cut]);
    assert_eq!((&run.turn(0)["steps"], &run.ending(0)["usage"]), (&json!([]), &Value::Null));
    assert_eq!(column(&run.turn(1)["steps"], "content"), json!(["half"]));
    assert_eq!(run.statuses(), ["failed", "failed"]);
}

#[test]
fn a_prompt_steers_a_turn_only_once_all_its_calls_are_answered() {
    let run = read_session(&[user("go"), calls(&["a"]), result("a"), user("faster"), says("done")]);
    assert_eq!(column(&run.conversations[0]["turns"], "user"), json!(["go\n\nfaster"]));
    assert_eq!(run.turn(0)["steps"][1]["result"], "seen\n[image]");

    let run = read_session(&[user("go"), calls(&["a", "b"]), result("a"), user("stop")]);
    assert_eq!(column(&run.conversations[0]["turns"], "user"), json!(["go", "stop"]));
    assert_eq!(column(&run.ending(0)["unfinishedCalls"], "toolCallId"), json!(["b"]));
}

#[test]
fn a_stream_reads_as_its_session_does() {
    let messages = [user("go"), calls(&["a"]), result("a"), says("done")];
    let copies = messages.iter().flat_map(|message| {
        ["message_start", "message_end", "turn_end"]
            .map(|it| json!({"type": it, "message": message}))
    });
    let last = json!({"type": "agent_end", "messages": messages});
    let events: Vec<_> = [header("s")].into_iter().chain(copies).chain([last]).collect();
    assert_eq!(read(lines(&events)).written, read_session(&messages).written);
    assert_eq!(read(json!(events).to_string()).written, read_session(&messages).written);
}

#[test]
fn copies_and_injected_messages_change_nothing() {
    let mirror = with(says("sent to the chat"), "model", "delivery-mirror");
    let command = json!({"role": "bashExecution", "command": "ls", "output": "", "exitCode": 0});
    let plain = session("s", &[user("go"), says("done")]);
    let first_entry = plain.lines().nth(1).unwrap();
    let noisy = session("s", &[user("go"), says("done"), mirror, command]) + first_entry;
    let run = read(noisy);
    assert_eq!(run.written, read(plain).written);
    assert_eq!(run.analysis["conversations"][0]["models"], json!(["m"]));
}

#[test]
fn a_fork_keeps_its_copied_steps_but_not_their_tokens() {
    let fork = session("fork", &[user("go"), says("done"), user("more"), says("more done")]);
    let run = read_folder(&[("a", session("s", &[user("go"), says("done")])), ("b", fork)]);
    let usage = json!({"inputTokens": 10, "outputTokens": 2, "cacheReadTokens": 90,
                       "totalInputTokens": 100, "costUsd": 0.5});
    assert_eq!(column(&run.analysis["conversations"][1]["turns"], "usage"), json!([null, usage]));
    assert_eq!(run.conversations[1]["turns"][0], *run.turn(0));
}

#[test]
fn what_cannot_be_placed_is_named() {
    let unknown = "{\"type\":\"mood\"}\n{\"type\":\"mood\"}\n";
    let run = read(session("s", &[result("lost")]) + unknown + &session("next", &[user("go")]));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["s", "next"]));
    assert_eq!(run.turn(0)["steps"][0]["name"], "read");
    assert_has(&run.warnings(), "no call was recorded for 1 tool result at line 2");
    assert_has(&run.notes(), "passed over 2 items of an unknown kind from pi: mood (2)");
}

#[test]
fn a_message_or_a_block_of_an_unknown_kind_is_a_warning() {
    let handover = json!({"role": "handover", "content": "Take this."});
    let browses = assistant(json!([{"type": "browse", "arguments": {"url": "a"}}]), "stop");
    let own_command = json!({"role": "bashExecution", "command": "ls", "output": "a"});
    let run = read(session("s", &[user("go"), handover, own_command, browses]));
    assert_has(&run.warnings(), "2 items of an unknown kind from pi: browse (1), handover (1)");
}
