//! OpenCode's exports and runs.

use serde_json::{Value, json};

use crate::support::*;

fn message(role: &str, parts: &[Value]) -> Value {
    json!({"info": {"role": role, "sessionID": "ses_a"}, "parts": parts})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn user(prompt: &str) -> Value {
    message("user", &[text(prompt)])
}

fn start() -> Value {
    json!({"type": "step-start"})
}

fn finish(reason: &str) -> Value {
    let tokens = json!({"total": 105, "input": 10, "output": 2, "cache": {"read": 90, "write": 0}});
    json!({"type": "step-finish", "reason": reason, "tokens": tokens, "cost": 0})
}

fn tool(id: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": "bash", "callID": id, "state": state})
}

fn done(id: &str) -> Value {
    tool(id, json!({"status": "completed", "input": {"command": id}, "output": "ok"}))
}

fn answer(parts: &[Value]) -> Value {
    message("assistant", &[&[start()], parts].concat())
}

fn says(words: &str) -> Value {
    answer(&[text(words), finish("stop")])
}

fn with_info(mut message: Value, key: &str, value: Value) -> Value {
    message["info"][key] = value;
    message
}

fn fails(name: &str, data: Value) -> Value {
    with_info(message("assistant", &[]), "error", json!({"name": name, "data": data}))
}

fn export(messages: &[Value]) -> String {
    format!("{:#}\n", json!({"info": {"id": "ses_a", "version": "1.2.3"}, "messages": messages}))
}

fn printed(message: &str, part: Value) -> Value {
    json!({"type": "text", "sessionID": "ses_a", "part": with(part, "messageID", message)})
}

#[test]
fn the_last_message_decides_how_a_turn_ends() {
    let summary = with_info(says("So far"), "summary", json!(true));
    let overflow = fails("ContextOverflowError", json!({}));
    for (messages, status) in [
        (vec![says("yes")], "completed"),
        (vec![answer(&[text("cut"), finish("length")])], "completed"),
        (vec![answer(&[json!({"type": "step-finish"})])], "completed"),
        (vec![says("yes"), summary.clone()], "completed"),
        (vec![overflow.clone(), summary.clone(), says("yes")], "completed"),
        (vec![says("yes"), with_info(overflow, "summary", json!(true))], "failed"),
        (vec![fails("MessageAbortedError", json!({}))], "cancelled"),
        (vec![answer(&[text("still going")])], "incomplete"),
        (vec![answer(&[done("a"), finish("stop")])], "incomplete"),
        (vec![answer(&[text("hm"), finish("error")])], "incomplete"),
        (vec![says("yes"), answer(&[])], "incomplete"),
        (vec![summary], "incomplete"),
    ] {
        let run = read(export(&[&[user("go")], &messages[..]].concat()));
        assert_eq!(run.statuses(), [status], "{messages:?}");
        assert!(!run.written.contains("So far"));
    }
}

#[test]
fn an_error_is_classified_by_its_name_or_status_and_keeps_no_headers() {
    let headers = json!({"set-cookie": "visit=first"});
    for (name, status, category) in [
        ("APIError", json!(429), "rate_limited"),
        ("APIError", json!(401), "auth_failed"),
        ("ProviderAuthError", json!(500), "auth_failed"),
        ("ContextOverflowError", Value::Null, "context_overflow"),
        ("MessageOutputLengthError", Value::Null, "output_truncated"),
        ("ContentFilterError", Value::Null, "content_refusal"),
        ("UnknownError", Value::Null, "unknown"),
    ] {
        let data = json!({"message": "No.", "statusCode": status, "responseHeaders": headers});
        let run = read(export(&[user("go"), fails(name, data)]));
        let ending = run.ending(0);
        assert_eq!(ending["terminationReason"]["category"], category, "{name}");
        assert_eq!((&ending["error"], &ending["errorCode"]), (&json!("No."), &json!(name)));
        assert!(!run.analysis.to_string().contains("visit=first"));
    }
}

#[test]
fn only_what_the_user_wrote_is_a_prompt() {
    let synthetic = with(text("file contents"), "synthetic", true);
    let image = json!({"type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA"});
    let run = read(export(&[
        message("user", &[text("one"), synthetic.clone(), with(text("unsent"), "ignored", true)]),
        user("queued"),
        says("a"),
        message("user", &[json!({"type": "compaction"}), synthetic]),
        says("b"),
        message("user", &[json!({"type": "subtask", "prompt": "review"})]),
        fails("UnknownError", json!({})),
        message("user", &[image]),
    ]));
    let prompts = column(&run.conversations[0]["turns"], "user");
    assert_eq!(prompts, json!(["one\n\nqueued", "review", "[image]"]));
    assert_eq!(
        (&run.turn(0)["final"], &run.ending(1)["error"]),
        (&json!("b"), &json!("UnknownError"))
    );
}

#[test]
fn a_tool_part_is_a_step_or_an_unfinished_call() {
    let error = |words: &str| tool("e", json!({"status": "error", "error": words}));
    let run = read(export(&[
        user("go"),
        answer(&[
            done("e"),
            tool("e", json!({"status": "completed", "output": "no", "metadata": {"exit": 2}})),
            error("The user rejected permission to use this specific tool call."),
            tool("open", json!({"status": "running", "input": {}})),
        ]),
    ]));
    assert_eq!(column(&run.turn(0)["steps"], "error"), json!([null, null, true, true]));
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({"command": "e"}));
    assert_eq!(run.faults(), json!([null, null, "refused-by-user"]));
    assert_eq!(column(&run.ending(0)["unfinishedCalls"], "toolCallId"), json!(["open"]));
}

#[test]
fn tokens_count_once_and_an_early_message_holds_several_responses() {
    let own = json!({"input": 7, "output": 1});
    let several = answer(&[done("a"), finish("tool-calls"), start(), text("yes"), finish("stop")]);
    let run = read(export(&[
        user("one"),
        with_info(several, "tokens", own.clone()),
        user("two"),
        with_info(answer(&[text("half")]), "tokens", own),
        user("three"),
        with_info(fails("APIError", json!({})), "tokens", json!({"input": 0, "output": 0})),
    ]));
    assert_eq!(column(&run.turn(0)["steps"], "stopReason"), json!(["tool-calls", null, "stop"]));
    let usage = column(&run.analysis["conversations"][0]["turns"], "usage");
    assert_eq!(column(&usage, "inputTokens"), json!([20, 7, null]));
    assert_eq!(column(&usage, "outputTokens"), json!([10, 1, null]));
    assert_eq!((&usage[0]["totalInputTokens"], &usage[0]["costUsd"]), (&json!(200), &Value::Null));
}

#[test]
fn retries_are_counted() {
    let retry =
        json!({"type": "retry", "error": {"name": "APIError", "data": {"message": "busy"}}});
    let parts = [retry.clone(), retry.clone(), retry, text("yes"), finish("stop")];
    assert_eq!(read(export(&[user("go"), answer(&parts)])).findings(), ["warning retry-storm"]);
}

#[test]
fn every_wrapping_of_an_export_reads_the_same_and_is_no_damage() {
    let messages = [user("go"), says("done")];
    let plain = export(&messages);
    let compact: String = plain.lines().map(str::trim).collect();
    for content in [
        format!("Exporting session: ses_a\n{plain}"),
        format!("Exporting session: ses_a{plain}"),
        format!("Exporting session: ses_a{compact}"),
        json!(messages).to_string(),
        lines(&messages),
    ] {
        let run = Scratch::new().with("input", &content).extract(&["input", "--strict"]);
        assert_eq!((run.code, run.warnings()), (0, String::new()), "{content}");
        assert_eq!(run.written, read(&plain).written, "{content}");
    }
    let joined =
        read(format!("{plain}Exporting session: ses_b\n{}", plain.replace("ses_a", "ses_b")));
    assert_eq!(column(&joined.conversations, "sessionId"), json!(["ses_a", "ses_b"]));
    assert_eq!(joined.warnings(), "");
}

#[test]
fn a_cut_off_export_gives_its_whole_messages() {
    let whole = export(&[user("go"), says("done"), user("lost")]);
    let run = read(&whole[..whole.find("lost").unwrap()]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.warnings(), "it is cut off");
}

#[test]
fn a_run_begins_a_turn_after_each_ending_and_a_conversation_for_each_session() {
    let error = json!({"type": "error", "sessionID": "ses_a", "error": {"name": "UnknownError"}});
    let records = [
        printed("1", start()),
        printed("1", done("a")),
        printed("1", finish("tool-calls")),
        with(error.clone(), "sessionID", "ses_b"),
        printed("2", text("yes")),
        printed("2", finish("stop")),
        printed("3", start()),
        error,
        printed("4", start()),
    ];
    let run = read(lines(&records));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["ses_a", "ses_b"]));
    assert_eq!(run.statuses(), ["completed", "failed", "incomplete", "failed"]);
    assert_eq!(read(json!(records).to_string()).written, run.written);
}

#[test]
fn a_run_beside_its_export_adds_no_tokens() {
    let export = export(&[user("go"), with_info(says("yes"), "id", json!("1"))]);
    let run = lines(&[printed("1", text("yes")), printed("1", finish("stop"))]);
    let both = read_folder(&[("a", export), ("b", run)]);
    let counted = all_turns(&both.analysis["conversations"]).map(|it| it["usage"].is_object());
    assert_eq!(counted.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_sub_agent_follows_its_parent_in_one_row_or_is_missed() {
    let folder = sample("opencode/busy-provider");
    let run = read_sample("opencode/busy-provider");
    assert_eq!(column(&run.analysis["conversations"], "parent"), json!([null, "conv-1"]));
    let scratch = Scratch::new();
    scratch.run(&["batch", &folder, "-o", "out"]);
    assert_eq!(
        column(&json!(parse_lines(&scratch.text("out/index.jsonl"))), "path"),
        json!(["session.json"])
    );
    assert_has(
        &read_sample("opencode/busy-provider/session.json").notes(),
        "it started 1 sub-agent",
    );
}

#[test]
fn unknown_parts_and_lines_are_named() {
    let run =
        read(export(&[user("go"), answer(&[json!({"type": "mood"}), json!({"type": "patch"})])]));
    assert_has(&run.notes(), "1 item of an unknown kind from OpenCode 1.2.3: mood (1)");
    let run =
        read(lines(&[printed("1", start()), json!({"type": "aborted", "sessionID": "ses_a"})]));
    assert_has(&run.warnings(), "aborted (1)");
}

#[test]
fn the_store_is_answered_with_the_command_that_exports_it() {
    const ADVICE: &str = "opencode export <session id>";
    let part = json!({"id": "prt_1", "sessionID": "ses_a", "type": "text", "text": "go"});
    let store = [
        ("opencode.db", "SQLite format 3\0\x10\0".to_owned()),
        ("session", json!({"id": "ses_a", "title": "Go"}).to_string()),
        ("message", json!({"id": "msg_1", "sessionID": "ses_a", "role": "user"}).to_string()),
        ("part", format!("{part:#}")),
    ];
    for run in store.iter().map(|(_, content)| read(content)).chain([read_folder(&store)]) {
        assert_eq!(run.code, 3);
        assert_has(&run.stderr, ADVICE);
    }
    let run = read_folder(&[&store[..], &[("export", export(&[user("go")]))]].concat());
    assert_eq!((run.code, run.notes().matches(ADVICE).count()), (0, 1));
}
