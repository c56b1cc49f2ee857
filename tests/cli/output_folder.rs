//! No run deletes what it was given or cannot make again, and none skips what it did not write.

use std::process::Stdio;

use serde_json::json;

use crate::agentfootprint::{chat, fatal, prompt};
use crate::support::*;

fn failing() -> String {
    lines(&[prompt("Go"), fatal("boom")]).replace("chat", "other").replace("run-1", "run-2")
}

/// Runs a command that must be refused with this in its error, and change no file.
#[track_caller]
pub fn assert_refused(scratch: &Scratch, arguments: &[&str], error: &str) {
    let before = files_in(&scratch.path(""));
    let run = scratch.run(arguments);
    assert_eq!(run.code, 3, "{arguments:?}: {run:?}");
    assert_has(&run.stderr, error);
    assert!(files_in(&scratch.path("")) == before, "{arguments:?}");
}

#[test]
fn no_command_replaces_its_own_input() {
    let scratch = Scratch::new().with("in/log", lines(&chat()));
    scratch.extract(&["in", "--report", "atif"]);
    scratch.run(&["batch", "in", "-o", "triage"]);
    for arguments in [
        &["out", "-o", "out"][..],
        &["out/conversation.json", "-o", "in/../out"],
        &["out/atif", "-o", "out"],
        &["ci", "out/atif/conv-1.json", "-o", "out"],
        &["replay", "out", "--command", "touch ran", "-o", "out"],
        &["batch", "triage/reports", "-o", "triage"],
        &["groups", "triage", "-o", "triage"],
    ] {
        assert_refused(&scratch, arguments, "is an input of this run");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_input_is_known_behind_a_link_or_a_redirection() {
    let scratch = Scratch::new().with("log", lines(&chat())).with("in/README", "Hello");
    scratch.extract(&["log"]);
    std::os::unix::fs::symlink("../out/conversation.json", scratch.path("in/link")).unwrap();
    assert_refused(&scratch, &["in", "-o", "out"], "is an input of this run");

    let written = std::fs::File::open(scratch.path("out/conversation.json")).unwrap();
    let run = scratch.finish(scratch.command(&["-", "-o", "out"]).stdin(written));
    assert_has(&run.stderr, "is an input of this run");
}

#[test]
fn a_manifest_cannot_pass_off_a_recording_as_part_of_a_report() {
    let manifest = json!({"format": "turnscribe.manifest.v1", "files": ["log"]});
    let scratch =
        Scratch::new().with("out/log", failing()).with("out/manifest.json", manifest.to_string());
    assert_eq!(scratch.extract(&["out"]).statuses(), ["failed"]);
    assert_eq!(scratch.text("out/log"), failing());
}

#[test]
fn recordings_in_the_output_folder_are_read_and_its_reports_are_not() {
    for output in ["p/logs", "p"] {
        let scratch = Scratch::new().with("p/ok", lines(&chat())).with("p/logs/bad", failing());
        for _ in 0..2 {
            let flags = ["p", "-o", output, "--fail-on", "error", "--report", "html,atif"];
            let run = scratch.run(&flags);
            assert_eq!(run.code, 1);
            assert_has(&run.stdout, "2 files (agentfootprint");

            assert_eq!(scratch.run(&[&["batch"], &flags[..]].concat()).code, 1);
            let rows = json!(parse_lines(&scratch.text(&format!("{output}/index.jsonl"))));
            assert_eq!(column(&rows, "path"), json!(["logs/bad", "ok"]));
        }
    }
}

#[test]
fn a_batch_whose_input_cannot_be_listed_leaves_the_folder_as_it_was() {
    let scratch = Scratch::new().with("in/a", lines(&chat())).with("more/b", failing());
    let scratch = scratch.with("docs/package.json", "{\"a\":1}").with("list", "");
    std::fs::create_dir(scratch.path("unmounted")).unwrap();
    scratch.run(&["batch", "in", "more", "-o", "triage"]);
    for inputs in [
        &["inn"][..],
        &["unmounted"],
        &["docs"],
        &["in", "mor"],
        &["in", "unmounted"],
        &["--files-from", "list"],
        &["inn", "--shard", "1/2"],
    ] {
        assert_refused(&scratch, &[&["batch", "-o", "triage"], inputs].concat(), "left as it was");
    }
    assert_eq!(scratch.run(&["batch", "inn", "-o", "new"]).code, 3);
    assert!(!scratch.path("new").exists());
}

#[cfg(unix)]
#[test]
fn a_linked_folder_and_a_dangling_link_are_named_and_exit_with_4() {
    let scratch = Scratch::new().with("in/ok", lines(&chat())).with("disk/bad", failing());
    for (target, link) in [("../disk", "in/folder"), ("../disk/bad", "in/file"), ("no", "in/gone")]
    {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    for command in ["extract", "batch", "batch"] {
        let run = scratch.run(&[command, "in", "-o", command]);
        assert_eq!(run.code, 4);
        assert_has(&run.stderr, "folder: it is a link to a folder");
        assert_has(&run.stderr, "gone: it is a link that leads nowhere");
    }
    std::fs::rename(scratch.path("disk"), scratch.path("away")).unwrap();
    assert_refused(&scratch, &["batch", "in", "-o", "batch"], "in/file: it is a link");
}

#[cfg(unix)]
#[test]
fn a_run_waits_for_the_one_that_holds_its_folder() {
    use std::io::{BufRead, BufReader};

    let scratch = Scratch::new().with("log", lines(&chat())).with("out/mine", "");
    scratch.run(&["batch", "log", "-o", "triage"]);
    for (command, written) in [
        (&["log"][..], "out/manifest.json"),
        (&["batch", "log"], "out/index.jsonl"),
        (&["replay", "log", "--command", "echo Hi"], "out/turn-results.json"),
    ] {
        let holder = std::fs::File::open(scratch.path("out")).unwrap();
        holder.lock().unwrap();
        let mut command = scratch.command(&[command, &["-o", "out", "-q"]].concat());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let notice = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert_eq!(notice, "Waiting for another run to finish with out");
        assert!(!scratch.path(written).exists());
        holder.unlock().unwrap();
        assert!(child.wait().unwrap().success() && scratch.path(written).exists());
    }
}

#[test]
fn runs_that_share_a_folder_leave_one_whole_report() {
    let scratch = Scratch::new().with("a", lines(&chat())).with("b", failing());
    let start = |(input, views): (&str, &str)| {
        let mut command = scratch.command(&[input, "-o", "out", "-q", "--report", views]);
        command.stderr(Stdio::null()).spawn().unwrap()
    };
    let runs: Vec<_> =
        [("a", "html,atif"), ("b", "md,junit")].repeat(6).into_iter().map(start).collect();
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    let manifest = json(&scratch.path("out/manifest.json"));
    let mut listed: Vec<_> = items(&manifest["files"]).map(|name| name.as_str().unwrap()).collect();
    listed.sort_unstable();
    assert!(files_in(&scratch.path("out")).iter().map(|file| &file.0).eq(listed));
}
