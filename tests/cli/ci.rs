//! `ci` over several runs, and what fails in JUnit.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::agentfootprint::{call, chat, event, fatal, prompt};
use crate::sharing::{ci, outside_code};
use crate::support::*;
use crate::views::{HOSTILE, assert_inert, fake_token};

/// A folder `in` with a session in each file.
fn runs(files: &[(&str, Vec<Value>)]) -> Scratch {
    files.iter().enumerate().fold(Scratch::new(), |scratch, (number, (name, events))| {
        let text = lines(events).replace("\"chat\"", &format!("\"chat-{number}\""));
        scratch.with(&format!("in/{name}"), text.replace("run-1", &format!("run-{number}")))
    })
}

fn failing(error: &str) -> Vec<Value> {
    [killed(), vec![fatal(error)]].concat()
}

fn killed() -> Vec<Value> {
    vec![prompt("Go"), event("stream.llm_start", json!({"model": "m"}))]
}

fn mixed() -> Scratch {
    runs(&[
        ("a", chat()),
        ("b", killed()),
        ("c", failing("the table lamps is locked by job 4")),
        ("d", failing("the table cups is locked by job 9")),
    ])
}

/// Each case as `name: ending`. No two may share a name.
fn cases(scratch: &Scratch) -> Vec<String> {
    let xml = scratch.text("out/junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let mut names = HashSet::new();
    let cases = junit.descendants().filter(|it| it.has_tag_name("testcase")).map(|case| {
        let (name, first) = (case.attribute("name").unwrap(), case.first_element_child().unwrap());
        assert!(names.insert(name), "{name} stands twice");
        let ending = if first.has_tag_name("skipped") { "skipped" } else { "passed" };
        format!("{name}: {}", first.attribute("type").unwrap_or(ending))
    });
    cases.collect()
}

fn annotation_titles(run: &Run) -> Vec<String> {
    let commands = run.stdout.lines().filter_map(|line| line.strip_prefix("::")?.split_once("::"));
    commands.map(|(title, _)| title.replace("%3A", ":").replace("%2C", ",")).collect()
}

#[test]
fn several_runs_open_with_counts_and_groups_and_go_by_their_files() {
    let scratch = mixed();
    let run = ci(&scratch, &["in", "gone"]);
    let expected = [
        "Runs     4 of 5 runs went wrong: 2 failed, 1 suspect, 1 missing, 1 ok",
        "Missing  1 of 5: gone",
        "Group    2 of 5: The turn failed: the table * is locked by job *",
        "         in in/c, in/d",
        "Group    1 of 5: The turn's recording stops during a model call",
        "         in in/b",
    ];
    assert_eq!(run.stdout.lines().skip(1).take(6).collect::<Vec<_>>(), expected);
    let titles = [
        "error title=No recording: 1 of 5 runs",
        "error title=turn-failed: 2 of 5 runs",
        "warning title=cut-off: in/b, turn 1",
    ];
    assert_eq!(annotation_titles(&run), titles);

    let markdown = scratch.text("summary");
    let order = [
        "## 4 of 5 runs went wrong",
        "` gone `",
        "### 2 of 5",
        "- ` in/d, turn 1 `",
        "` in/d · Turn 1 `",
    ];
    assert_in_order(&markdown, &order);
    for text in [run.stdout, markdown, scratch.text("out/junit.xml")] {
        assert!(!text.contains("conv-"), "{text}");
    }
}

#[test]
fn the_groups_are_those_of_a_batch() {
    let scratch = mixed();
    scratch.run(&["batch", "in", "-o", "triage"]);
    let printed = ci(&scratch, &["in"]).stdout;
    let groups = json(&scratch.path("triage/groups.json"))["groups"].take();
    let line =
        |it: &Value| format!("Group    {} of 4: {}", it["count"], it["title"].as_str().unwrap());
    let expected: Vec<_> = items(&groups).map(line).collect();
    assert_eq!(expected.len(), 2);
    assert_eq!(printed.lines().filter(|it| it.starts_with("Group")).collect::<Vec<_>>(), expected);
}

#[test]
fn a_killed_agent_and_a_missing_recording_fail_in_junit() {
    let scratch = mixed().with("empty", "");
    ci(&scratch, &["in/a", "in/b", "gone", "empty"]);
    let expected = [
        "gone, recording: no-recording",
        "empty, recording: no-recording",
        "in/b, turn 1: cut-off",
        "in/a, turn 1: passed",
    ];
    assert_eq!(cases(&scratch), expected);
    for (input, expected) in [("in/b", "turn 1: cut-off"), ("gone", "recording: no-recording")] {
        ci(&scratch, &[input]);
        assert_eq!(cases(&scratch), [expected]);
    }
}

#[test]
fn an_agent_that_died_before_its_first_turn_left_no_recording() {
    for sample_name in [
        "agentfootprint/hung-tool.ndjson",
        "claude-code/max-turns.jsonl",
        "codex/exec.jsonl",
        "copilot-cli/rate-limited.jsonl",
        "gemini-cli/turn-limit.jsonl",
        "pi/expired-key.jsonl",
    ] {
        let whole = std::fs::read_to_string(sample(sample_name)).unwrap();
        let scratch = runs(&[("a", chat())]).with("in/b", whole.lines().next().unwrap());
        assert_has(&ci(&scratch, &["in"]).stdout, "1 of 2 runs went wrong: 1 missing, 1 ok");
        assert_eq!(cases(&scratch), ["in/b, recording: no-recording", "in/a, turn 1: passed"]);
        ci(&scratch, &["in/b"]);
        assert_eq!(cases(&scratch), ["recording: no-recording"]);
    }
}

#[test]
fn a_turn_that_its_user_or_its_format_left_open_is_skipped() {
    let scratch = Scratch::new().with("chat", r#"[{"role": "user", "content": "Hello?"}]"#);
    ci(&scratch, &["chat"]);
    assert_eq!(cases(&scratch), ["turn 1: skipped"]);

    // A session with its sub-agent is one run.
    assert!(!ci(&scratch, &[&sample("claude-code/project")]).stdout.contains("Runs"));
    assert_eq!(cases(&scratch), ["turn 1: passed", "turn 2: skipped", "conv-2, turn 1: passed"]);
}

#[test]
fn no_two_cases_share_a_name() {
    let chat = r#"{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hi"}]}"#;
    let two = format!("{chat}\n{}\n", chat.replace("Hi", "Bye"));
    let scratch = Scratch::new().with("a", two).with("a #2", chat.replace("Hi", "Oh"));
    ci(&scratch, &["a"]);
    assert_eq!(cases(&scratch), ["conv-1, turn 1: passed", "conv-2, turn 1: passed"]);
    ci(&scratch, &["a", "a #2"]);
    assert_eq!(
        cases(&scratch),
        ["a, turn 1: passed", "a #2, turn 1: passed", "a #2, turn 1 (2): passed"]
    );

    let scratch =
        Scratch::new().with("a", "Error: Invalid API key\n").with("b", "Error: 429 rate limit\n");
    ci(&scratch, &["a", "b"]);
    assert_eq!(cases(&scratch), ["a, run-failed: run-failed", "b, run-failed: run-failed"]);
}

#[test]
fn a_known_cause_hides_no_new_finding_from_the_annotations() {
    let hung = vec![prompt("Go"), call("c", "slow", json!({}))];
    let known = "[[known]]\nrule = \"turn-failed\"\nlabel = \"Old\"\n";
    let scratch = runs(&[("a", [hung, failing("boom")].concat()), ("b", failing("boom"))]);
    let run = ci(&scratch.with("known.toml", known), &["in", "--known", "known.toml"]);
    assert_has(&run.stdout, "Group    2 of 2: The turn failed: boom [known");
    let titles =
        ["error title=call-never-returned: in/a, turn 1", "notice title=turn-failed: 2 of 2 runs"];
    assert_eq!(annotation_titles(&run), titles);
}

#[test]
fn the_names_and_titles_of_groups_stay_text_and_hide_secrets() {
    let (token, hostile) = (fake_token(1), "@octocat `[l](x) ##[group]");
    let secret = format!("with {token}");
    let scratch = runs(&[(hostile, failing(HOSTILE)), (&secret, failing(HOSTILE))]);
    let printed = scratch.extract(&["in"]).stdout;
    assert_has(&printed, "in/with [REDACTED-github-token-1]");
    assert_inert(&printed);

    let run = ci(&scratch, &["in", "gone @octocat ##[x]"]);
    let markdown = scratch.text("summary");
    assert!(!outside_code(&markdown).contains("octocat"), "{markdown}");
    for text in [printed, run.stdout, markdown, scratch.text("out/junit.xml")] {
        assert!(!text.contains(&token) && !text.contains("##["), "{text}");
    }
}

#[test]
fn a_sub_agents_name_does_not_grow_with_its_depth() {
    let thread = |depth: usize| {
        let parent = depth.checked_sub(1).map(|above| format!("t{above}"));
        let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}});
        let source = if depth == 0 { json!("cli") } else { source };
        let records = [
            json!({"type": "session_meta", "payload": {"id": format!("t{depth}"), "source": source}}),
            json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Go"}}),
        ];
        lines(&records.map(|it| with(it, "timestamp", "2026-03-01T09:00:00.000Z")))
    };
    let scratch =
        (0..12).fold(Scratch::new(), |it, depth| it.with(&format!("in/{depth:02}"), thread(depth)));
    scratch.run(&["ci", "in", &sample("codex/exec.jsonl"), "-o", "out"]);
    assert_has(&scratch.text("out/junit.xml"), "name=\"in/00, sub-agent 11, turn 1\"");
    // The page nests only so deep, and has the others at its top level.
    assert_has(&scratch.text("out/report.html"), "id=\"c12-t1\"");
}
