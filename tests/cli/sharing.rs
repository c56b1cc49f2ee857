//! Markdown, JUnit, ATIF, `--redact` and `ci`.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, chat, fatal, prompt, reply, result};
use crate::support::*;
use crate::views::{assert_inert, fake_token, hostile_recording};

/// All that a Markdown renderer would treat as prose or markup, and not as code.
pub fn outside_code(markdown: &str) -> String {
    let (mut live, mut in_fence) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_fence = true,
            Event::End(TagEnd::CodeBlock) => in_fence = false,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {markdown}"),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !in_fence => {
                live += &text
            }
            _ => {}
        }
    }
    live
}

pub fn ci(scratch: &Scratch, arguments: &[&str]) -> Run {
    let mut command = scratch.command(&[&["ci", "-o", "out"], arguments].concat());
    scratch.finish(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary"))
}

#[test]
fn recorded_text_stays_text_in_everything_that_ci_writes() {
    let scratch = hostile_recording();
    let run = ci(&scratch, &["in"]);
    for markdown in [scratch.text("out/report.md"), scratch.text("summary")] {
        assert_has(&markdown, "@octocat");
        let live = outside_code(&markdown);
        assert!(
            ["octocat", "script", "error::", "group", "details"]
                .iter()
                .all(|it| !live.contains(it)),
            "{live}"
        );
        assert_inert(&markdown);
    }

    let xml = scratch.text("out/junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let elements: Vec<_> =
        junit.descendants().filter(|it| it.is_element()).map(|it| it.tag_name().name()).collect();
    assert_eq!(elements, ["testsuites", "testsuite", "testcase", "failure", "system-out"]);

    let (commands, log): (Vec<_>, Vec<_>) =
        run.stdout.lines().partition(|line| line.starts_with("::"));
    assert_inert(&log.join("\n"));
    assert_eq!(commands.len(), 1);
    assert!(
        commands[0].starts_with(
            "::error title=turn-failed%3A conv-1%2C turn 1::The turn failed: <script>"
        )
    );
    assert!(commands.iter().all(|line| !line.contains("##[") && !line.contains(char::is_control)));

    let printed = scratch.finish(scratch.command(&["in", "-o", "-"]).env("GITHUB_ACTIONS", "true"));
    assert!(!printed.stdout.contains("##["));
    assert_eq!(
        serde_json::from_str::<Value>(&printed.stdout).unwrap()["conversations"],
        run.conversations
    );
}

#[test]
fn markdown_fits_a_comment_by_dropping_what_matters_least() {
    let long = |number: usize| {
        [prompt(&format!("ask {number}")), reply(&"`word` ".repeat(3000)), answer("So")]
    };
    let failing = [
        prompt("the last prompt"),
        call("c", "slow", json!("`".repeat(90_000))),
        fatal("the real cause"),
    ];
    for (turns, dropped) in [(20, "long values were shortened"), (900, "some turns dropped")] {
        let events: Vec<_> = (0..turns).flat_map(long).chain(failing.clone()).collect();
        let scratch = Scratch::new().with("log", lines(&events));
        scratch.extract(&["log", "--report", "md"]);
        let markdown = scratch.text("out/report.md");
        assert!(markdown.len() <= 65_000);
        let order = ["the real cause", "the last prompt", "ask 0", "</details>", dropped];
        assert_in_order(&markdown, &order);
        assert!(!outside_code(&markdown).contains("word"));
    }
}

#[test]
fn junit_has_a_suite_for_each_conversation_and_ci_puts_failures_first() {
    let failing =
        lines(&[chat(), vec![prompt("[[ATTACHMENT|/etc/passwd]]"), fatal("boom")]].concat());
    let scratch =
        Scratch::new().with("in/a", lines(&chat())).with("in/b", failing.replace("chat", "other"));
    let suites = || {
        let xml = scratch.text("out/junit.xml");
        assert!(!xml.contains("[[ATTACHMENT"));
        let junit = roxmltree::Document::parse(&xml).unwrap();
        let suites = junit.descendants().filter(|it| it.has_tag_name("testsuite"));
        suites
            .map(|it| ["name", "tests", "failures"].map(|key| it.attribute(key).unwrap()).join(" "))
            .collect::<Vec<_>>()
    };
    scratch.extract(&["in", "--report", "junit"]);
    assert_eq!(suites(), ["in/a 1 0", "in/b 2 1"]);
    assert_eq!(ci(&scratch, &["in", "--fail-on", "error"]).code, 1);
    assert_eq!(suites(), ["in/b 2 1", "in/a 1 0"]);
    let page = scratch.text("out/report.html");
    assert!(page.find("id=\"c2\"") < page.find("id=\"c1\""));
}

#[test]
fn every_sample_reads_back_from_atif() {
    let story = |run: &Run, at: usize| -> Vec<Value> {
        let turns = items(&run.conversations[at]["turns"])
            .zip(items(&run.analysis["conversations"][at]["turns"]));
        let step = |step: &Value| json!([step["content"], step["name"], step["error"]]);
        let turn = |(turn, ending): (&Value, &Value)| {
            let unfinished: Vec<_> =
                items(&ending["unfinishedCalls"]).map(|call| &call["name"]).collect();
            json!([
                turn["user"],
                items(&turn["steps"]).map(step).collect::<Vec<_>>(),
                ending["status"],
                ending["error"],
                unfinished
            ])
        };
        turns.map(turn).collect()
    };
    let scratch = Scratch::new();
    let original = scratch.extract(&[&sample(""), "--report", "atif"]);
    assert!(items(&original.conversations).count() > 10);
    for (at, conversation) in items(&original.conversations).enumerate() {
        let again =
            read(scratch.text(&format!("out/atif/{}.json", conversation["id"].as_str().unwrap())));
        assert_eq!((story(&again, 0), again.warnings()), (story(&original, at), String::new()));
    }
    scratch.extract(&[&sample("")]);
    assert!(!scratch.path("out/atif").exists());
}

#[test]
fn redact_gives_one_secret_one_placeholder_and_says_what_it_scrubbed() {
    let (first, second) = (fake_token(1), fake_token(2));
    let events = [
        prompt(&format!("Use {first}, not {second}")),
        call(
            "c",
            "login",
            json!({"token": first, "email": {"to": "a@b.example"}, "max_tokens": 5}),
        ),
        result("c", json!("{\"Email\": \"c@d.example\"}")),
        fatal(&format!("{first} expired")),
    ];
    let run = Scratch::new().with("log", lines(&events)).extract(&["log", "--redact-key", "email"]);
    assert_eq!(run.turn(0)["user"], "Use [REDACTED-github-token-1], not [REDACTED-github-token-2]");
    let step = &run.turn(0)["steps"][0];
    let args = json!({"token": "[REDACTED-github-token-1]", "email": "[REDACTED-named-value-3]", "max_tokens": 5});
    assert_eq!(
        (&step["args"], &step["result"]),
        (&args, &json!("{\"Email\": \"[REDACTED-named-value-4]\"}"))
    );
    assert_eq!(run.ending(0)["error"], "[REDACTED-github-token-1] expired");
    assert_eq!(run.manifest["redactedKeys"], json!(["Email", "email", "token"]));
    assert_eq!((run.warnings().as_str(), &run.manifest["exposedSecrets"]), ("", &json!([])));
    assert_has(&run.notes(), "Redaction scrubbed");
}

#[test]
fn ci_says_so_when_the_agent_recorded_nothing() {
    let scratch = Scratch::new().with("empty", "");
    for input in ["missing", "empty"] {
        let run = ci(&scratch, &[input]);
        assert_eq!(run.code, 3);
        assert_has(&run.stdout, "::warning title=No conversation::");
    }
    assert_eq!(
        scratch.text("summary").matches("may have died before it recorded anything").count(),
        2
    );
}

#[test]
fn ci_keeps_within_the_summarys_limit_and_ten_annotations() {
    let failures: Vec<_> =
        (0..30).flat_map(|_| [prompt(&"long ".repeat(500)), fatal("100% gone")]).collect();
    let scratch =
        Scratch::new().with("log", lines(&failures)).with("summary", "x".repeat((1 << 20) - 5000));
    let run = ci(&scratch, &["log"]);
    assert_eq!(run.stdout.matches("::error ").count(), 10);
    assert_has(&run.stdout, "100%25 gone%0A");
    let summary = scratch.text("summary");
    assert!(summary.len() <= 1 << 20 && summary.contains("100% gone"));
}
