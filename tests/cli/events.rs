//! `turnscribe events`: guuey's own fold.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::guuey::frame;
use crate::support::{Run, Scratch, assert_has, parse_lines};

fn events(capture: impl AsRef<[u8]>) -> Run {
    Scratch::new().with("capture", capture).run(&["events", "capture"])
}

fn printed(run: &Run) -> Vec<Value> {
    parse_lines(&run.stdout)
}

#[test]
fn each_frame_gives_at_most_one_event() {
    let link = |app, requested| {
        frame("profile-link-needed", json!({"appId": app, "requested": requested, "x": 1}))
    };
    let capture = [
        frame("session", json!({"threadId": 7})),
        frame("ping", json!({})),
        link("", "read"),
        link("a", "write"),
        link("a", "read-write"),
        frame("error", json!("text")),
        frame("done", json!({"stopReason": "error"})),
    ];
    let expected = [
        json!({"kind": "session", "threadId": null}),
        json!({"kind": "profile-link", "request": {"appId": "a", "requested": "read-write"}}),
        json!({"kind": "error", "message": "agent error", "code": null}),
        json!({"kind": "done", "stopReason": "error"}),
    ];
    assert_eq!(printed(&events(capture.concat())), expected);
}

#[test]
fn messages_move_the_status_the_tool_and_the_text() {
    let block = |text| json!({"type": "text", "text": text});
    let blocks = json!([block("b"), 7, block(""), block("c")]);
    let responding = || json!({"status": "responding"});
    let rows = [
        (json!({"type": "text.delta", "delta": "a"}), responding(), "a"),
        (
            json!({"type": "tool.start", "name": "t"}),
            json!({"status": "using-tool", "activeTool": "t"}),
            "a",
        ),
        (json!({"type": "tool.done"}), json!({"status": "thinking", "activeTool": null}), "a"),
        (json!({"type": "text", "text": "lost"}), responding(), "a"),
        (json!([{"type": "text.delta", "delta": "lost"}]), json!({}), "a"),
        (json!({"type": "text.start"}), responding(), "a\n\n"),
        (json!({"type": "assistant", "message": {"content": blocks}}), responding(), "a\n\nb\n\nc"),
        (json!({"type": "result", "subtype": "success", "result": "d"}), json!({}), "d"),
        (json!({"type": "result", "subtype": "success", "result": ""}), json!({}), "d"),
    ];
    let capture: String = rows.iter().map(|(data, ..)| frame("message", data.clone())).collect();
    let expected = rows.map(|(_, mut event, text)| {
        (event["kind"], event["assistantText"], event["agEvents"]) =
            (json!("message"), json!(text), json!([]));
        event
    });
    assert_eq!(printed(&events(capture)), expected);
}

#[test]
fn only_valid_agjson_is_passed_on() {
    let valid =
        json!([{"type": "text.end", "seq": 0, "id": "b", "own": 1}, {"type": "ext.a.b", "seq": 1}]);
    let invalid = json!([
        {"type": "text.end", "seq": "2", "id": "b"},
        {"type": "text.end", "seq": 3},
        {"type": "turn.abort", "seq": 4, "reason": 1},
        {"type": "mood.shift", "seq": 5},
        null,
    ]);
    let printed = printed(&events(frame("message", valid.clone()) + &frame("message", invalid)));
    assert_eq!([&printed[0]["agEvents"], &printed[1]["agEvents"]], [&valid, &json!([])]);
}

#[test]
fn headers_and_utf16_change_nothing_and_an_unfinished_frame_is_a_warning() {
    let capture =
        "\u{FEFF}HTTP/2 200\r\ndata: header\r\n\r\nevent: done\r\ndata: {}\r\n\r\ndata: {}\r\n";
    let utf16: Vec<_> = capture.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for run in [events(capture), events(utf16)] {
        assert_eq!(
            (run.code, printed(&run)),
            (0, vec![json!({"kind": "done", "stopReason": null})])
        );
        assert_has(&run.stderr, "capture: dropped the frame at line 7");
    }
}

#[test]
fn recorded_text_cannot_act_on_a_terminal_or_a_job_log() {
    let text = "\u{1b}\u{9b}\u{202e}###[error]";
    let run =
        events(frame("message", json!({"type": "text.delta", "seq": 0, "id": "b", "delta": text})));
    assert!(run.stdout.is_ascii() && !run.stdout.contains("##["), "{}", run.stdout);
    assert_eq!(printed(&run)[0]["assistantText"], text);
}

#[test]
fn a_file_that_is_missing_or_no_stream_is_an_error() {
    for (run, problem) in
        [(events("{}"), "no frame"), (Scratch::new().run(&["events", "x"]), "check the path")]
    {
        assert_eq!(run.code, 3);
        assert_has(&run.stderr, problem);
    }
}

#[test]
fn events_come_while_the_stream_is_open_and_a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["events", "-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut send = || stdin.write_all(frame("done", json!({})).as_bytes()).unwrap();
    send();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_has(&first, "done");
    send();
    drop(stdin);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
