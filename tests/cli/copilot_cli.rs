//! Copilot CLI's events.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, all_turns, assert_has, column, lines, read, read_folder, with};

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "parentId": null})
}

fn user(text: &str) -> Value {
    event("user.message", json!({"content": text}))
}

fn says(text: &str) -> Value {
    event("assistant.message", json!({"content": text, "outputTokens": 5}))
}

fn calls(id: &str) -> Value {
    having(says(""), "toolRequests", json!([{"toolCallId": id, "name": "bash"}]))
}

fn result(id: &str, text: &str) -> Value {
    let data = json!({"toolCallId": id, "success": true, "result": {"content": text}});
    event("tool.execution_complete", data)
}

fn shutdown(input: u64) -> Value {
    let model = json!({"usage": {"inputTokens": input / 2, "outputTokens": input}});
    event("session.shutdown", json!({"modelMetrics": {"a": model, "b": model}}))
}

fn having(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event["data"][key] = value.into();
    event
}

fn session(id: &str, events: &[Value]) -> String {
    let start = event("session.start", json!({"sessionId": id}));
    let stamped = |(at, event): (usize, &Value)| {
        with(with(event.clone(), "id", format!("{id}{at}")), "timestamp", "2026-09-01T10:00:00Z")
    };
    lines(&[&start].into_iter().chain(events).enumerate().map(stamped).collect::<Vec<_>>())
}

fn read_session(events: &[Value]) -> Run {
    read(session("s", events))
}

fn usage(run: &Run) -> Value {
    let counts =
        |turn: &Value| json!([turn["usage"]["inputTokens"], turn["usage"]["outputTokens"]]);
    all_turns(&run.analysis["conversations"]).map(counts).collect()
}

#[test]
fn the_last_thing_in_a_turn_decides_how_it_ends() {
    let (abort, error) =
        (event("abort", json!({})), event("session.error", json!({"message": "No."})));
    let permission = |kind: &str| event(&format!("permission.{kind}"), json!({"requestId": "r"}));
    let task = event("session.task_complete", json!({"summary": "Done."}));
    let crash = having(having(shutdown(2), "shutdownType", "error"), "errorReason", "No.");
    let cases = [
        (vec![says("Done."), abort.clone(), crash.clone()], "completed"),
        (vec![error.clone(), says("Done.")], "completed"),
        (vec![calls("a"), result("a", ""), task.clone()], "completed"),
        (vec![calls("a"), result("a", ""), having(task, "success", false)], "incomplete"),
        (vec![says("So"), user(""), error], "failed"),
        (vec![calls("a"), crash], "failed"),
        (vec![calls("a"), permission("requested"), abort, result("a", "")], "cancelled"),
        (vec![calls("a"), permission("requested"), shutdown(2)], "paused"),
        (vec![calls("a"), permission("requested"), permission("completed")], "incomplete"),
    ];
    for (rest, status) in cases {
        let run = read_session(&[&[user("go")], &rest[..]].concat());
        assert_eq!(run.statuses(), [status], "{rest:?}");
        assert_eq!(run.turn(0)["final"] == "Done.", status == "completed", "{rest:?}");
        assert_eq!(run.ending(0)["error"] == "No.", status == "failed", "{rest:?}");
    }
}

#[test]
fn an_errors_type_and_status_come_before_its_text() {
    for (kind, status, message, category) in [
        ("quota", 402, "Buy more credits.", "rate_limited"),
        ("authorization", 400, "No.", "auth_failed"),
        ("context_limit", 400, "No.", "context_overflow"),
        ("query", 503, "Invalid request.", "provider_error"),
        ("query", 400, "No.", "invalid_request"),
        ("query", 400, "prompt is too long", "context_overflow"),
    ] {
        let data = json!({"errorType": kind, "statusCode": status, "message": message});
        let error = event("session.error", data);
        let run = read_session(&[user("go"), error.clone()]);
        assert_eq!(run.ending(0)["terminationReason"]["category"], category, "{kind} {status}");
        assert_eq!(read_session(&[error]).findings(), ["error run-failed"]);
    }
}

#[test]
fn steering_skills_chunks_and_the_persons_commands_add_no_turn_or_step() {
    let own = json!({"toolCallId": "own", "toolName": "bash"});
    let run = read_session(&[
        user("go"),
        having(user("A skill."), "source", "skill-pdf"),
        says("First"),
        having(calls("a"), "chunkIndex", 1),
        having(user("faster"), "delivery", "steering"),
        result("a", "no\n<exited with exit code 2>"),
        event("tool.user_requested", own.clone()),
        event("tool.execution_start", own),
        result("own", "listing"),
    ]);
    assert_eq!(column(&run.conversations[0]["turns"], "user"), json!(["go\n\nfaster"]));
    assert_eq!(column(&run.turn(0)["steps"], "toolCallCount"), json!([1, null]));
    assert_eq!(run.turn(0)["steps"][1]["error"], true);
    assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
    assert_eq!(usage(&run), json!([[null, 10]]));
}

#[test]
fn input_tokens_go_to_a_turn_only_if_no_other_can_have_spent_them() {
    let turn = [user("go"), says("ok")];
    let run = read_session(&[&turn[..], &[shutdown(100)], &turn, &[shutdown(130)]].concat());
    assert_eq!(usage(&run), json!([[100, 5], [30, 5]]));

    let run = read_session(&[&turn[..], &turn, &[shutdown(130)]].concat());
    assert_eq!(usage(&run), json!([[null, 5], [null, 5]]));
    assert_has(&run.notes(), "130 input tokens");

    let live = event("assistant.usage", json!({"inputTokens": 20, "outputTokens": 3}));
    let run = read_session(&[user("go"), live.clone(), says("ok"), live, shutdown(130)]);
    assert_eq!(usage(&run), json!([[40, 6]]));
}

#[test]
fn copies_count_once_and_other_sessions_stay_apart() {
    let events = [user("go"), says("ok"), shutdown(100)];
    let (early, whole) = (session("s", &events[..1]), session("s", &events));
    let run = read([early, session("t", &events), whole.clone()].concat());
    assert_eq!(column(&run.conversations, "sessionId"), json!(["s", "t"]));
    assert_eq!(usage(&run), json!([[100, 5], [100, 5]]));
    let run = read_folder(&[("a", &whole), ("b", &whole)]);
    assert_eq!(usage(&run), json!([[100, 5], [null, null]]));
}

#[test]
fn sub_agents_are_sorted_out_of_their_parents_file() {
    let of = |id: &str, event| with(event, "agentId", id);
    let failed = |id: &str| event("subagent.failed", json!({"toolCallId": id, "error": "No."}));
    let text = session(
        "s",
        &[
            user("go"),
            failed("never"),
            of("a", user("first")),
            having(user("second"), "parentToolCallId", "b"),
            of("a", calls("c")),
            of("c", user("nested")),
            of("c", says("deep")),
            of("unprompted", says("lost")),
            failed("b"),
        ],
    );
    let run = read(&text);
    let parents = column(&run.analysis["conversations"], "parent");
    assert_eq!(parents, json!([null, "conv-1", "conv-2", "conv-1"]));
    assert_eq!(run.statuses(), ["incomplete", "incomplete", "completed", "failed"]);
    assert_has(&run.notes(), "left out 1 step");
    assert_has(&read(text.replace("\"nested\"", "nested")).written, "deep");
}

#[test]
fn live_captures_end_at_their_results() {
    let exit = |id, code| json!({"type": "result", "sessionId": id, "exitCode": code});
    let idle = with(event("assistant.idle", json!({})), "ephemeral", true);
    let new = event("session.mood", json!({}));
    let run =
        read(lines(&[user("go"), says("ok"), idle, exit("s", 0), user("go"), new, exit("t", 1)]));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["s", "t"]));
    assert_eq!(run.statuses(), ["completed", "failed"]);
    assert_has(&run.notes(), "1 item of an unknown kind from Copilot CLI: session.mood");
}

#[test]
fn a_secret_split_between_pieces_is_replaced() {
    for (kind, key, owner) in [
        ("assistant.message_delta", "deltaContent", "messageId"),
        ("assistant.reasoning_delta", "deltaContent", "reasoningId"),
        ("assistant.tool_call_delta", "inputDelta", "toolCallId"),
        ("tool.execution_partial_result", "partialOutput", "toolCallId"),
    ] {
        let piece = |id, text: &str| event(kind, json!({owner: id, key: text}));
        let stream =
            |start, end| session("s", &[piece("a", start), piece("b", "-"), piece("a", end)]);
        let (start, end) = (format!("use {}p_aB3", "gh"), "aB3".repeat(11));
        let scratch = Scratch::new().with("in", stream(&start, &end));
        scratch.run(&["redact", "in", "-o", "clean"]);
        assert_eq!(scratch.text("clean"), stream("use [REDACTED-github-token-1]", ""), "{kind}");
    }
}
