//! `redact` with several inputs, and with the files that belong to a session.

use serde_json::json;

use crate::sub_agent_files::{project, prompts};
use crate::support::*;

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    files_in(&scratch.path(folder)).into_iter().map(|(name, _)| name).collect()
}

#[test]
fn a_session_takes_its_companions_and_no_other_files() {
    let scratch = project().with("p/s1/subagents/agent-a.meta.json", r#"{"by":"ann@example.com"}"#);
    let scratch = scratch.with("p/s1/tool-results/t.txt", "long").with("p/s1/diary.txt", "mine");
    for output in ["clean", "slash/", "clean.zip"] {
        assert_eq!(scratch.run(&["redact", "p/s1.jsonl", "-o", output]).code, 0);
        assert_eq!(prompts(&scratch.extract(&[output])).len(), 4, "{output}");
    }
    let below = ["agent-a.jsonl", "agent-a.meta.json", "workflows/w/agent-b.jsonl"];
    let below = below.map(|name| format!("s1/subagents/{name}"));
    let others = ["s1/tool-results/t.txt", "s1.jsonl"].map(String::from);
    assert_eq!(names(&scratch, "clean"), [&["agent-c.jsonl".into()], &below[..], &others].concat());
    assert_eq!(
        scratch.text("clean/s1/subagents/agent-a.meta.json"),
        r#"{"by":"[REDACTED-email-1]"}"#
    );
}

#[test]
fn a_copy_that_is_one_file_names_what_had_no_room() {
    let scratch = project();
    let run = scratch.run(&["redact", "p/s1.jsonl", "-o", "clean.jsonl"]);
    assert_eq!((run.code, scratch.text("clean.jsonl")), (0, scratch.text("p/s1.jsonl")));
    assert_has(&run.stdout, "Left out 4 files beside it");
}

#[test]
fn a_manifest_draws_in_no_file() {
    let manifest = json!({"format": "turnscribe.manifest.v1", "files": ["diary.txt", "../key"]});
    let scratch = Scratch::new().with("in/manifest.json", manifest.to_string());
    let scratch = scratch.with("in/diary.txt", "mine").with("key", "mine");
    scratch.run(&["redact", "in/manifest.json", "-o", "clean/"]);
    assert_eq!(names(&scratch, "clean"), ["manifest.json"]);
}

#[test]
fn a_secret_of_one_input_is_hidden_in_all() {
    let secret = ["Xk29", "fLq7", "77zP"].concat();
    let scratch = Scratch::new()
        .with("logs/a/run.log", format!("it said {secret}\n"))
        .with("logs/b/run.log", format!("DB_PASSWORD={secret}\n"))
        .with("logs/other.log", "not asked for");
    let run = scratch.run(&["redact", "logs/a/run.log", "logs/b", "logs/b/run.log", "-o", "clean"]);
    assert_eq!(
        (run.code, names(&scratch, "clean")),
        (0, vec!["a/run.log".into(), "b/run.log".into()])
    );
    assert_eq!(scratch.text("clean/a/run.log"), "it said [REDACTED-named-value-1]\n");
}

#[test]
fn the_folders_between_inputs_do_not_give_their_users_away() {
    let scratch = Scratch::new().with("home/annika/a.log", "a").with("home/bertil/b.log", "b");
    scratch.run(&["redact", "home/annika/a.log", "home/bertil/b.log", "-o", "clean"]);
    assert_eq!(
        names(&scratch, "clean"),
        ["home/REDACTED-user-1/a.log", "home/REDACTED-user-2/b.log"]
    );
}

#[test]
fn a_missing_input_is_named_and_the_others_are_copied() {
    let scratch = Scratch::new().with("a.log", "a");
    let run = scratch.run(&["redact", "a.log", "b.log", "-o", "clean"]);
    assert_eq!((run.code, names(&scratch, "clean")), (4, vec!["a.log".into()]));
    assert_has(&run.stdout, "b.log: no such file");
}

#[test]
fn several_inputs_are_refused_where_they_do_not_fit() {
    let scratch = Scratch::new().with("a.log", "a").with("b.zip", "b").with("in/c.log", "c");
    for [second, output] in
        [["in", "-"], ["in", "one.log"], ["in", "in/x.zip"], ["b.zip", "b.zip"], ["-", "x.zip"]]
    {
        assert_eq!(scratch.run(&["redact", "a.log", second, "-o", output]).code, 2, "{output}");
    }
    assert_eq!(names(&scratch, ""), ["a.log", "b.zip", "in/c.log"]);
}
