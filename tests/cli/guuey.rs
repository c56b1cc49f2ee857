//! guuey's event streams and HAR files.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::agjson::{call, done, message, numbered, result, said, text};
use crate::support::{
    Run, Scratch, assert_has, assert_in_order, items, read, read_folder, read_sample, sample, with,
};

pub fn frame(name: &str, data: Value) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

fn session(thread: &str) -> String {
    frame("session", json!({"sessionId": "s", "threadId": thread}))
}

fn stream(thread: &str, events: &[Value]) -> String {
    let frames = numbered(events).into_iter().map(|event| frame("message", event));
    session(thread) + &frames.collect::<String>()
}

fn answer(thread: &str, words: &str) -> String {
    stream(thread, &[message("m", "assistant", "t"), text(words), done("t", "success")])
}

fn credential() -> String {
    ["not", "for", "output"].join("-")
}

fn entry(body: Value, status: u16, content: Value) -> Value {
    let headers = json!([{"name": "cookie", "value": credential()}]);
    let url = format!("https://a.example/x/agent/invoke?key={}", credential());
    let post_data = json!({"text": body.to_string()});
    json!({
        "request": {"headers": headers, "method": "POST", "url": url, "postData": post_data},
        "response": {"headers": headers, "status": status, "content": content},
    })
}

fn har(entries: &[Value]) -> String {
    json!({"log": {"entries": entries}}).to_string()
}

#[test]
fn the_samples_tell_how_each_turn_ended() {
    let run = read_sample("guuey/out-of-quota.har");
    assert_eq!(run.statuses(), ["completed", "failed"]);
    assert_eq!(
        (&run.turn(1)["user"], &run.ending(0)["durationMs"]),
        (&json!("Then water it."), &json!(2840))
    );
    assert_eq!(run.ending(1)["terminationReason"]["category"], "rate_limited");

    let run = read_sample("guuey/timed-out.sse");
    assert_eq!(run.statuses(), ["timed-out"]);
    assert_eq!(run.ending(0)["unfinishedCalls"][0]["name"], "open_valve");
}

#[test]
fn a_capture_reads_the_same_however_it_was_saved() {
    let clean = fs::read_to_string(sample("guuey/timed-out.sse")).unwrap();
    let expected = read(&clean).written;
    for saved in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        format!(": hello\r{}\n", clean.replace('\n', "\r")),
        format!("HTTP/2 200\r\na: b\r\n\r\n{}", clean.replace('\n', "\r")),
        clean.replace("\n\n", "\n"),
        clean.trim_end().to_owned(),
        format!("event: ping\ndata: hello\n\n{clean}"),
        format!("The log:\n```\n{clean}```\n"),
        format!(
            "HTTP/1.1 200 Connected\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n\
             HTTP/2 200\r\na: b\r\n\r\n{clean}"
        ),
        format!(
            "* Connected\n> POST /agent/invoke HTTP/2\n>\n\
             < HTTP/2 200\n< a: b\n<\n{clean}* Closed\n"
        ),
    ] {
        let run = read(&saved);
        assert_eq!((&run.written, run.statuses()), (&expected, vec!["timed-out"]), "{saved}");
        assert_eq!(run.warnings(), "", "{saved}");
    }
}

#[test]
fn the_gravest_account_of_the_ending_wins() {
    let stop = |reason| frame("done", json!({"stopReason": reason}));
    let round = |outcome| vec![message("m", "assistant", "t"), call("c"), result("c", ""), outcome];
    let abort = |reason| json!({"type": "turn.abort", "reason": reason});
    let consent = [round(done("t", "success")), vec![done("consent", "paused")]].concat();
    for (events, tail, status) in [
        (round(done("t", "success")), String::new(), "incomplete"),
        (round(done("t", "success")), stop("end_turn"), "completed"),
        (round(done("t", "success")), stop("max_turns"), "failed"),
        (round(done("t", "success")), frame("error", json!({})) + &stop("end_turn"), "failed"),
        (round(done("t", "paused")), stop("error"), "paused"),
        (round(abort("stream-truncated")), stop("end_turn"), "incomplete"),
        (round(abort("interrupted")), stop("end_turn"), "cancelled"),
        (consent, stop("end_turn"), "completed"),
    ] {
        let capture = stream("a", &events) + &tail;
        assert_eq!(read(&capture).statuses(), [status], "{capture}");
    }
}

#[test]
fn appended_captures_are_turns_even_where_one_stops_in_mid_line() {
    let cut = session("a") + "data: {\"type\":\"text.de";
    let refusal = r#"{"code":"DRAINING","message":"Going down."}"#;
    let (b, a) = (answer("b", "Other."), answer("a", "Back."));
    let run = read(format!(
        "{cut}HTTP/1.1 503 Busy\r\n\r\n{refusal}HTTP/1.1 200 OK\r\n\r\n{b}{refusal}{a}"
    ));
    assert_eq!(run.statuses(), ["incomplete", "failed", "completed", "completed", "failed"]);
    assert_eq!(
        (&run.ending(1)["errorCode"], &run.ending(1)["phase"]),
        (&json!("DRAINING"), &json!("prepare_turn"))
    );
    assert_eq!(run.warnings(), "input: skipped 1 frame at line 4: cut off or not valid JSON.");
}

#[test]
fn a_response_without_frames_is_a_turn_unless_it_is_some_other_page() {
    let after_a_turn = |response: &str| read(answer("a", "Hi.") + response);
    let run = after_a_turn("HTTP/1.1 502 Bad Gateway\r\n\r\n<html>down</html>");
    assert_eq!(run.ending(1)["error"], "agent responded 502");
    assert_eq!(run.ending(1)["terminationReason"]["category"], "provider_error");
    let run = after_a_turn("HTTP/2 400\n\n{\n  \"error\": \"no input\"\n}");
    assert_eq!(run.ending(1)["error"], "no input");
    let framed = format!("HTTP/2 500\n\n{}", frame("error", json!({"message": "broken"})));
    assert_eq!(after_a_turn(&framed).ending(1)["error"], "broken");
    assert_eq!(after_a_turn("HTTP/1.1 200 OK\r\n\r\n").statuses(), ["completed", "incomplete"]);

    let run = after_a_turn("HTTP/1.1 200 OK\r\n\r\n<html>welcome</html>");
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.warnings(), "is no event stream");
}

#[test]
fn a_response_by_itself_is_a_turn_only_with_a_sign_of_guuey() {
    let quota = json!({"code": "QUOTA_EXCEEDED", "message": "Spent."});
    for (response, status) in [
        (format!("HTTP/2 429\r\na: b\r\n\r\n{quota}"), "failed"),
        (format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 429 Slow\r\n\r\n{quota:#}"), "failed"),
        ("HTTP/2 503\r\nSet-Cookie: guuey_guest=1\r\n\r\n".into(), "failed"),
        ("> POST /agent/invoke HTTP/2\n>\n< HTTP/2 502\n<\ndown".into(), "failed"),
        ("HTTP/1.1 502\n\nas replay saves it".into(), "failed"),
        ("HTTP/2 200\r\nContent-Type: text/event-stream\r\n\r\n: wait\n\n".into(), "incomplete"),
    ] {
        assert_eq!(read(&response).statuses(), [status], "{response}");
    }
    for stray in [
        "HTTP/1.1 502 Bad Gateway\r\nServer: proxy\r\n\r\n<html>down</html>",
        "HTTP/2 404\r\na: b\r\n\r\n{\"code\":\"NOT_FOUND\",\"message\":\"No such pet.\"}",
        "HTTP/2 401\r\na: b\r\n\r\n{\"code\":\"bad_key\",\"message\":\"Who?\"}",
        "HTTP/2 400\r\na: b\r\n\r\n{\"error\":\"no pet\"}",
        "HTTP/1.1 204 No Content\r\n\r\n",
        "HTTP/2 200\r\ncontent-type: text/event-stream\r\n\r\ndata: {\"price\":3}\n\n",
    ] {
        let alone = read(stray);
        assert_eq!(alone.code, 3, "{stray}");
        assert_has(&alone.stderr, "a saved HTTP response");
        let beside = read_folder(&[("a.sse", answer("a", "Hi.")), ("b.txt", stray.into())]);
        assert_eq!((beside.code, beside.statuses()), (0, vec!["completed"]));
        assert_has(&beside.notes(), "no known format: b.txt");
    }
}

#[test]
fn a_list_that_is_cut_off_gives_its_whole_events() {
    let events = numbered(&[message("m", "assistant", "t"), text("Kept."), text("Lost.")]);
    let capture = session("a") + &frame("message", events.into());
    let run = read(&capture[..capture.len() - 12]);
    assert_eq!(said(run.turn(0)), ["Kept."]);
    assert_has(&run.warnings(), "at line 4: cut off");
}

#[test]
fn bypass_frames_make_steps() {
    let native = |event| json!({"type": "native", "framework": "claude-agent-sdk", "event": event});
    let says = |block| json!({"type": "assistant", "message": {"id": "m", "content": [block]}});
    let uses = |id| says(json!({"type": "tool_use", "id": id, "name": "weigh", "input": {}}));
    let returns = |id| {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": "3 kg"});
        json!({"type": "user", "message": {"content": [block]}})
    };
    let frames = [
        json!({"type": "system", "subtype": "init", "tools": ["weigh", "pack"]}),
        native(uses("a")),
        returns("a"),
        uses("b"),
        with(uses("inner"), "parent_tool_use_id", "b"),
        returns("b"),
        json!({"type": "text", "text": "Six "}),
        json!({"type": "text", "text": "in all."}),
        json!({"type": "result", "subtype": "error_max_turns", "errors": ["Too many."]}),
    ];
    let run = read(frames.map(|data| frame("message", data)).concat());
    assert_eq!(said(run.turn(0)), ["", "3 kg", "3 kg", "Six in all."]);
    assert_eq!(run.turn(0)["steps"][0]["toolCallCount"], 2);
    assert_eq!(run.ending(0)["errorCode"], "error_max_turns");
    assert_eq!(run.analysis["conversations"][0]["advertisedTools"], json!(["weigh", "pack"]));
}

#[test]
fn a_har_file_gives_prompts_and_leaves_out_retried_refusals() {
    let content = json!([{"type": "text", "text": "Hello"}]);
    let messages = json!([{"role": "user", "content": content}]);
    let newer = json!({"turnId": "1", "threadId": "", "messages": messages});
    let encoded = json!({"encoding": "base64", "text": STANDARD.encode(answer("a", "Grüß dich."))});
    let mut unreachable = entry(json!({"input": "Elsewhere"}), 0, json!({}));
    unreachable["response"]["_error"] = "net::ERR_CONNECTION_RESET".into();
    let run = read(har(&[
        entry(newer.clone(), 503, json!({})),
        entry(newer, 200, encoded),
        entry(json!({"input": "More", "threadId": "a"}), 200, json!({})),
        unreachable,
    ]));
    assert_eq!(run.statuses(), ["completed", "incomplete", "failed"]);
    assert_eq!((&run.turn(0)["user"], said(run.turn(0))), (&json!("Hello"), vec!["Grüß dich."]));
    assert_eq!(run.conversations[1]["turns"][0]["user"], "Elsewhere");
    assert_has(&run.notes(), "left out 1 refused request that the client sent again");
    assert_has(&run.warnings(), "no response was saved at line 1 (item 3)");
}

/// An entry with no body, and with the frames of `capture` as Chrome lists them.
fn listed(capture: &str, has_data: bool) -> Value {
    let frames = capture.split_terminator("\n\n").map(|frame| {
        let (name, data) = frame.trim_start_matches("event: ").split_once("\ndata: ").unwrap();
        json!({"eventName": name, "data": has_data.then_some(data)})
    });
    let frames: Vec<_> = frames.collect();
    with(entry(json!({"input": "Hi"}), 200, json!({})), "_eventSourceMessages", frames)
}

#[test]
fn the_frames_that_chrome_lists_stand_in_for_a_body() {
    let capture = answer("a", "Listed.");
    let mut both = listed(&capture, true);
    both["response"]["content"]["text"] = capture.replace('\n', "\r").into();
    for entry in [listed(&capture, true), both] {
        let run = read(har(&[entry]));
        assert_eq!((said(run.turn(0)), run.statuses()), (vec!["Listed."], vec!["completed"]));
        assert_eq!(run.warnings(), "");
    }

    let failing = session("a") + &frame("error", json!({}));
    let run = read(har(&[listed(&capture, false), listed(&failing, false)]));
    assert_eq!(run.statuses(), ["incomplete", "failed"]);
    assert_has(&run.warnings(), "Chrome left out the data of the frames");
}

#[test]
fn a_network_error_ends_only_a_turn_that_had_not_ended() {
    let begun = stream("a", &[message("m", "assistant", "t"), text("So")]);
    let over = begun.clone() + &frame("done", json!({"stopReason": "end_turn"}));
    let timed_out = begun.clone() + &frame("error", json!({"code": "TIMEOUT"}));
    for (capture, error, status, is_body_missed) in [
        ("", "net::ERR_CONNECTION_RESET", "failed", false),
        (&begun, "net::ERR_CONNECTION_RESET", "failed", false),
        (&over, "net::ERR_CONNECTION_RESET", "completed", false),
        (&begun, "net::ERR_ABORTED", "cancelled", false),
        (&timed_out, "net::ERR_ABORTED", "timed-out", false),
        ("", "net::ERR_ABORTED", "incomplete", true),
    ] {
        let mut entry = listed(capture, true);
        entry["response"]["_error"] = error.into();
        let run = read(har(&[entry]));
        assert_eq!(run.statuses(), [status], "{error} after {capture}");
        assert_eq!(run.warnings().contains("no response was saved"), is_body_missed);
        if status == "failed" {
            let ending = run.ending(0);
            assert_eq!((&ending["error"], &ending["phase"]), (&json!(error), &json!("turn")));
            assert_eq!(ending["terminationReason"]["category"], "network_error");
        }
    }
}

#[test]
fn redact_joins_the_pieces_of_listed_frames_and_of_lines_that_end_in_returns() {
    let token = crate::views::fake_token(1);
    let delta = |piece| json!({"type": "text.delta", "id": "b", "delta": piece});
    let start = json!({"type": "text.start", "id": "b"});
    let pieces = [message("m", "assistant", "t"), start, delta(&token[..9]), delta(&token[9..])];
    let capture = stream("a", &pieces);
    let (head, tail) = capture.split_at(capture.rfind("event:").unwrap());
    let torn = format!("{head}data: {{\"cut\n\n{}", tail.replace("event: message\n", ""));
    for input in [har(&[listed(&capture, true)]), torn.replace('\n', "\r")] {
        let scratch = Scratch::new().with("input", input);
        assert_eq!(said(scratch.extract(&["input"]).turn(0)), [&token]);
        scratch.run(&["redact", "input", "-o", "clean"]);
        assert_eq!(said(scratch.extract(&["clean"]).turn(0)), ["[REDACTED-github-token-1]"]);
    }
}

#[test]
fn damaged_base64_gives_the_frames_before_the_damage() {
    let text = STANDARD.encode(answer("a", "Kept.") + ": padding\n") + "…";
    let run = read(har(&[entry(
        json!({"input": "Hi"}),
        200,
        json!({"encoding": "base64", "text": text}),
    )]));
    assert_eq!(said(run.turn(0)), ["Kept."]);
    assert_has(&run.warnings(), "damaged base64");
}

#[test]
fn a_har_file_with_no_invoke_is_a_note() {
    let run = read(har(&[
        json!({"request": {"method": "GET", "url": "https://a.example/agent/invoke"}}),
    ]));
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
    assert_has(&run.notes(), "a HAR file with no POST to /agent/invoke");
}

#[test]
fn no_header_reaches_an_output_or_a_message() {
    let secret = credential();
    let archive = har(&[entry(json!({"input": "Hi"}), 401, json!({}))]);
    for input in [
        archive[..archive.find("method").unwrap()].to_owned(),
        archive,
        format!("HTTP/2 403\r\nset-cookie: {secret}\r\n\r\n"),
        format!("HTTP/2 200\r\nset-cookie: {secret}"),
        format!("> POST /agent/invoke HTTP/2\n> cookie: {secret}\n"),
    ] {
        for flags in [&["input"][..], &["input", "--dialect", "agjson"], &["input", "--strict"]] {
            let run = Scratch::new().with("input", &input).extract(flags);
            assert!(!format!("{run:?}").contains(&secret), "{run:?}");
        }
    }
}

fn bypassed(frames: &[Value]) -> Run {
    let frames = frames.iter().map(|data| frame("message", data.clone()));
    read(
        session("a")
            + &frames.collect::<String>()
            + &frame("done", json!({"stopReason": "end_turn"})),
    )
}

#[test]
fn bypassed_messages_tell_of_a_failed_server_and_of_a_dead_subagent() {
    let servers = json!([{"name": "depot", "status": "failed"}]);
    let delegates = json!({"type": "tool_use", "id": "a", "name": "Agent", "input": {}});
    let died = json!({"type": "tool_result", "tool_use_id": "a", "content": "API Error: 529"});
    let run = bypassed(&[
        json!({"type": "system", "subtype": "init", "mcp_servers": servers}),
        json!({"type": "assistant", "message": {"id": "m", "content": [delegates]}}),
        json!({"type": "user", "message": {"content": [died]}}),
        json!({"type": "result", "subtype": "success", "result": "Sent."}),
    ]);
    let unavailable = &run.analysis["conversations"][0]["unavailableServers"];
    assert_eq!(*unavailable, json!([{"name": "depot", "turn": 0}]));
    assert_eq!(run.faults(), json!(["failed"]));
}

#[test]
fn a_bypassed_result_tells_of_denials_and_of_an_abort() {
    let uses = |id, name| json!({"type": "tool_use", "id": id, "name": name, "input": {}});
    let fails =
        |id| json!({"type": "tool_result", "tool_use_id": id, "content": "No.", "is_error": true});
    let calls = [uses("a", "ship"), uses("b", "weigh"), uses("c", "bill")];
    let denials = ["a", "c", "of-a-subagent"].map(|id| json!({"tool_use_id": id}));
    let run = bypassed(&[
        json!({"type": "assistant", "message": {"id": "m", "content": calls}}),
        json!({"type": "user", "message": {"content": [fails("a"), fails("b")]}}),
        json!({"type": "result", "subtype": "success", "result": "No.", "permission_denials": denials}),
    ]);
    let denied = items(&run.analysis["findings"]).filter(|it| it["rule"] == "permission-denied");
    assert_eq!(denied.filter_map(|it| it["tool"].as_str()).collect::<Vec<_>>(), ["ship", "bill"]);
    assert_eq!(run.ending(0)["unlistedDenials"], 1);
    assert_eq!(items(&run.turn(0)["steps"]).count(), 4);

    let aborted =
        json!({"type": "result", "subtype": "success", "terminal_reason": "aborted_tools"});
    assert_eq!(bypassed(&[aborted]).statuses(), ["cancelled"]);
}

#[test]
fn a_done_frame_with_an_unknown_reason_is_not_normal() {
    let run = read(answer("a", "So") + &frame("done", json!({"stopReason": "evicted"})));
    assert_eq!(run.findings(), ["warning turn-stopped"]);
    assert_has(run.analysis["cause"]["message"].as_str().unwrap(), "evicted");
}

#[test]
fn unknown_bypass_frames_and_blocks_are_told_and_progress_is_not() {
    let native =
        |framework, event| json!({"type": "native", "framework": framework, "event": event});
    let progress = json!({"type": "stream_event", "event": {"delta": {"text": "S"}}});
    let known = [progress.clone(), native("claude-agent-sdk", progress)];
    let run = bypassed(&known);
    assert_eq!((run.warnings(), run.notes()), Default::default());

    let run = bypassed(&[
        json!({"type": "system", "subtype": "init", "claude_code_version": "3.1.4"}),
        native("claude-agent-sdk", json!({"type": "aside", "text": "Hm"})),
        native("other-sdk", json!({"item": {"callId": "c"}})),
        json!({"type": "assistant", "message": {"content": [{"type": "robot_use"}]}}),
    ]);
    let parts = ["from Claude Code 3.1.4", "aside (1)", "native other-sdk (1)", "robot_use (1)"];
    assert_in_order(&run.warnings(), &parts);
}
