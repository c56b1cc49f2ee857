//! The main job: exit codes, the output folder, and reading a report back.

use std::process::Stdio;

use serde_json::json;

use crate::agentfootprint::{answer, call, chat, fatal, prompt};
use crate::support::*;

#[test]
fn each_exit_code_has_its_case() {
    let scratch = Scratch::new()
        .with("ok", lines(&chat()))
        .with("failed", lines(&[prompt("Go"), fatal("boom")]))
        .with("suspect", lines(&[prompt("Go")]))
        .with("empty", r#"{"snapshot":{},"events":[]}"#);
    for (arguments, code) in [
        (&["failed"][..], 0),
        (&["extract", "failed", "--fail-on", "error"], 1),
        (&["suspect", "--fail-on", "error"], 0),
        (&["suspect", "--fail-on", "warning"], 1),
        (&["empty", "--fail-on", "warning"], 1),
        (&["ok", "--fail-on", "warning"], 0),
        (&["ok", "--fail-on", "whim"], 2),
        (&["missing"], 3),
        (&["ok", "--dialect", "transcript"], 3),
        (&["ok", "missing"], 4),
    ] {
        assert_eq!(scratch.extract(arguments).code, code, "{arguments:?}");
    }
}

#[test]
fn an_unreadable_input_costs_the_others_nothing() {
    let scratch = Scratch::new()
        .with("in/log", lines(&chat()))
        .with("in/README", "Hello")
        .with("bad", "\x1b[2Jnope");
    let run = scratch.extract(&["bad", "in"]);
    assert_eq!((run.code, run.statuses()), (4, vec!["completed"]));
    assert_eq!(run.manifest["inputs"][0]["error"], "it is text of no known format");
    assert_has(&run.stderr, r"\u{1b}[2Jnope");
    assert_has(&run.notes(), "passed over 1 file of no known format: README");
}

#[test]
fn a_run_replaces_its_own_files_and_no_others() {
    let scratch =
        Scratch::new().with("log", lines(&chat())).with("silent", lines(&[fatal("boom")]));
    let scratch = scratch.with("out/mine.txt", "keep");
    assert_eq!(
        scratch.extract(&["log"]).manifest["files"],
        json!(["conversation.json", "analysis.json", "manifest.json"])
    );
    assert_eq!(scratch.extract(&["silent"]).written, "");
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 3);
    assert_eq!(scratch.text("out/mine.txt"), "keep");

    let scratch = scratch.with("out/conversation.json", "theirs");
    let run = scratch.extract(&["log"]);
    assert_eq!((run.code, run.written.as_str()), (3, "theirs"));
    assert_has(&run.stderr, "was not written by turnscribe");
}

#[test]
fn a_manifest_in_the_output_folder_cannot_name_a_file_outside_it() {
    let manifest =
        json!({"format": "turnscribe.manifest.v1", "files": ["manifest.json", "../log"]});
    let scratch =
        Scratch::new().with("log", lines(&chat())).with("out/manifest.json", manifest.to_string());
    assert_eq!(scratch.extract(&["log"]).code, 0);
    assert!(scratch.path("log").exists());
}

#[test]
fn the_output_is_the_same_at_any_jobs_and_on_a_second_run() {
    let session = |number: usize| {
        lines(&chat())
            .replace("run-1", &format!("run-{number}"))
            .replace("chat", &format!("chat-{}", number % 7))
    };
    let scratch = Scratch::new().with("log", (0..1500).map(session).collect::<String>());
    let runs = ["1", "2", "5"].map(|jobs| scratch.extract(&[".", "--jobs", jobs]));
    assert_eq!(
        runs[0].manifest["counts"],
        json!({"conversations": 7, "runs": 1500, "events": 10500, "turns": 1500})
    );
    for run in &runs[1..] {
        assert_eq!(
            (&run.written, &run.analysis, &run.manifest),
            (&runs[0].written, &runs[0].analysis, &runs[0].manifest)
        );
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch =
        Scratch::new().with("log", lines(&[prompt(&"long ".repeat(100_000)), answer("")]));
    let mut command = scratch.command(&["log", "-o", "-"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn a_report_reads_back_to_the_same_conversations_and_endings() {
    let events = [
        chat(),
        vec![prompt("Again"), call("c1", "slow", json!({"n": 1})), fatal("It took too long")],
    ];
    let scratch = Scratch::new().with("log", lines(&events.concat()));
    for input in ["log".to_owned(), sample("")] {
        let first = scratch.extract(&[&input]);
        scratch.run(&[&input, "-o", "report"]);
        let again = scratch.extract(&["report"]);
        assert_eq!((again.code, &again.written), (0, &first.written));
        assert_eq!(again.statuses(), first.statuses());
        assert_eq!(
            (again.ending(1), &again.analysis["verdict"]),
            (first.ending(1), &first.analysis["verdict"])
        );
        assert_eq!(scratch.extract(&["report/conversation.json"]).written, first.written);
    }
}

#[test]
fn a_transcript_beside_recordings_is_passed_over() {
    let log = lines(&chat());
    let run = read_folder(&[("log", &log), ("old/conversation.json", &read(&log).written)]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.notes(), "a transcript beside recordings");
}

#[test]
fn an_empty_list_is_an_empty_chat_only_if_it_is_all_there_is() {
    for run in [read("[]"), read("[ ]\n"), read_folder(&[("messages.json", "[]")])] {
        assert_eq!((run.code, run.analysis["verdict"].as_str()), (0, Some("empty")));
    }
    let beside_text = [("list.json", &b"[]"[..]), ("README", b"Hello")];
    for run in [read("[]\nHello"), read_folder(&beside_text), read(tar(&beside_text))] {
        assert_eq!(run.code, 3);
    }
    let run = read_folder(&[("a.json", "[]"), ("b.json", r#"[{"role":"user","content":"Hi"}]"#)]);
    assert_has(&run.notes(), "passed over 1 file of no known format: a.json");
}

#[test]
fn reading_flags_may_stand_before_a_command() {
    let scratch = Scratch::new().with("show", lines(&crate::agentfootprint::chat()));
    for (flags, code) in [
        (&["--jobs", "1"][..], 0),
        (&["-j1", "--strict", "--dialect=agentfootprint"], 0),
        (&["--dialect", "codex"], 3),
        (&["--max-bytes", "10"], 3),
        (&["--known", "show"], 2),
    ] {
        let before = scratch.run(&[flags, &["show", "./show"]].concat());
        let after = scratch.run(&[&["show", "./show"], flags].concat());
        assert_eq!((before.code, before.stdout, before.stderr), (code, after.stdout, after.stderr));
    }
    assert_has(&scratch.run(&["--strict", "--", "show"]).stdout, "Wrote");
}

#[test]
fn no_flag_before_a_command_makes_its_name_an_input() {
    let scratch = Scratch::new().with("run", lines(&crate::agentfootprint::chat()));
    let packed = scratch.run(&["-q", "-o", "bug.zip", "--redact-key", "show", "pack", "run"]);
    assert_eq!((packed.code, &*packed.stdout, scratch.path("bug.zip").is_file()), (0, "", true));
    assert_eq!(scratch.run(&["--redact", "show", "run"]).code, 2);
    assert!(!scratch.path("turnscribe-out").exists());
    assert_has(&scratch.run(&["lst"]).stderr, "--help");
}
