//! `show` and the HTML page, and that recorded text stays text and secrets stay masked in them.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, event, failure, fatal, prompt, reply, result};
use crate::support::*;

/// Text that tries to be markup, a terminal escape, a fence, a mention and a workflow command.
pub const HOSTILE: &str = "<script>alert(1)</script><img src=x onerror=alert(1)>\x1b[2J\x1b]0;t\x07\u{9b}\u{FFFF}\n\
    ```\n````\n</details>]]>\n@octocat ![i](http://127.0.0.1/i.png) [l](javascript:alert(1))\n  ::error::x\r::stop-commands::y ##[group]z";

/// A recording with that text everywhere, in a file that has it for a name where the system allows.
pub fn hostile_recording() -> Scratch {
    let events = [
        prompt(HOSTILE),
        event("stream.llm_start", json!({"model": HOSTILE})),
        reply(HOSTILE),
        call("c", HOSTILE, json!({HOSTILE: HOSTILE})),
        failure("c", HOSTILE),
        call("d", HOSTILE, json!(HOSTILE)),
        fatal(HOSTILE),
    ];
    let name = if cfg!(unix) { "in/<script>\x1b[2J`\n::error::##[group]" } else { "in/##[group]" };
    Scratch::new().with(name, lines(&events) + "damage\n")
}

/// No escape, and nothing that a CI runner would obey.
#[track_caller]
pub fn assert_inert(output: &str) {
    assert!(!output.contains(|char: char| char.is_control() && char != '\n'), "{output}");
    assert!(!output.contains("##["), "{output}");
    assert!(output.lines().all(|line| !line.trim_start().starts_with("::")), "{output}");
}

/// A token that looks real. It is put together here so that none stands in the source.
pub fn fake_token(number: usize) -> String {
    format!("{}_{}{number:04}", "ghp", "aB3".repeat(11))
}

#[test]
fn show_starts_with_the_cause_and_the_reporters_words() {
    let shown = Scratch::new().run(&["show", &sample("agentfootprint/rate-limited.zip")]).stdout;
    let order = [
        "FAILED",
        "429 Too Many",
        "conv-1, turn 2",
        "provider",
        "Refund is issued",
        "Turn 1 · completed",
        "Turn 2 · failed",
    ];
    assert_in_order(&shown, &order);
}

#[test]
fn show_folds_long_values_but_not_the_failing_step() {
    let long =
        |word: &str| (1..=30).map(|line| format!("{word} line {line}\n")).collect::<String>();
    let failed = failure("c", &long("bad"));
    let first =
        [prompt(&long("ask")), call("c", "read", json!({})), result("c", json!(long("good")))];
    let events = [
        &first[..],
        &[call("c", "build", json!({})), failed, answer("So")],
        &[prompt("And?"), reply("Four are left."), answer("Four are left.")],
    ]
    .concat();
    let scratch = Scratch::new().with("log", lines(&events));
    let show = |flags: &[&str]| scratch.run(&[&["show", "log"], flags].concat()).stdout;
    let has = |shown: String| {
        ["ask line 30", "good line 30", "bad line 30", "Four are"].map(|part| shown.contains(part))
    };
    assert_eq!(has(show(&[])), [false, false, true, true]);
    assert_eq!(has(show(&["--full"])), [true; 4]);
    assert_eq!(has(show(&["--turn", "2"])), [false, false, false, true]);
    assert_eq!(has(show(&["--grep", "GOOD LINE 30"])), [false, true, false, false]);
    assert_eq!(scratch.run(&["show", "log", "--turn", "3"]).code, 2);
    assert!(!scratch.path("turnscribe-out").exists());
}

#[test]
fn show_fits_the_width_and_colours_only_when_asked() {
    let scratch = Scratch::new()
        .with("log", lines(&[prompt(&"長い文".repeat(40)), reply(&"word ".repeat(40))]));
    let show = |variables: &[(&str, &str)]| {
        scratch
            .finish(
                scratch
                    .command(&["show", "log"])
                    .env_remove("NO_COLOR")
                    .envs(variables.iter().copied()),
            )
            .stdout
    };
    assert!(
        show(&[("COLUMNS", "40")]).lines().all(|line| textwrap::core::display_width(line) <= 40)
    );
    assert!(!show(&[]).contains('\x1b'));
    assert!(show(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!show(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn recorded_text_cannot_act_on_a_terminal_or_a_job_log() {
    let scratch = hostile_recording().with("bad ##[x]", HOSTILE);
    for width in 20..60 {
        let shown = scratch
            .finish(scratch.command(&["show", "in", "--full"]).env("COLUMNS", width.to_string()));
        assert_inert(&shown.stdout);
    }
    let run = scratch.extract(&["in", "bad ##[x]"]);
    assert_has(&run.stdout, r"\u{1b}[2J");
    assert_inert(&(run.stdout + &run.stderr));
}

#[test]
fn recorded_text_cannot_become_markup() {
    let scratch = hostile_recording();
    scratch.extract(&["in", "--report", "html"]);
    let page = scratch.text("out/report.html");
    assert_has(&page, "&lt;script&gt;alert(1)");
    assert_has(&page, "default-src 'none'");
    assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));
    assert_eq!(page.matches("href=\"").count(), page.matches("href=\"#c").count());
    assert!(!page.contains(['\x1b', '\x07', '\u{9b}']));
}

#[test]
fn secrets_are_listed_by_kind_and_place_and_masked_in_every_view() {
    let (token, password) = (fake_token(1), ["Tr0ub", "4dor!"].concat());
    let nested = json!({"body": json!({"password": password}).to_string()});
    let events = [
        prompt(&format!("My login is {password}")),
        call("c", "post", nested),
        result("c", json!("ok")),
        fatal(&format!("{} rejected {token}", "x".repeat(280))),
    ];
    let scratch = Scratch::new().with("log", lines(&events));
    let run = scratch.extract(&["log", "--report", "html"]);
    let exposed: Value = json!([
        {"kind": "github-token", "conversation": "conv-1", "turn": 0},
        {"kind": "named-value", "conversation": "conv-1", "turn": 0, "step": 0},
    ]);
    assert_eq!(run.manifest["exposedSecrets"], exposed);
    assert_has(&run.warnings(), "Likely secrets stand in 2 places");
    assert_has(&run.written, &password);

    let shown = scratch.run(&["show", "log", "--full"]).stdout;
    assert_has(&shown, "My login is [REDACTED-named-value-1]");
    let page = scratch.text("out/report.html");
    for view in
        [shown, page, run.stdout, run.manifest.to_string(), run.analysis["findings"].to_string()]
    {
        assert!(!view.contains(&token[..10]) && !view.contains(&password), "{view}");
    }
    assert_has(&scratch.run(&["show", "log", "--no-mask"]).stdout, &password);
}

#[test]
fn a_sub_agent_stands_inside_the_call_that_started_it() {
    let scratch = Scratch::new();
    let run = scratch.extract(&[&sample("claude-code/project"), "--report", "html"]);
    assert_eq!(run.findings(), ["info tool-error", "info cancelled"]);
    let page = scratch.text("out/report.html");
    let order = ["A cent off suggests rounding", "id=\"c1-t1-s2\"", "id=\"c2\"", "id=\"c1-t1-s3\""];
    assert_in_order(&page, &order);
}

#[test]
fn a_reply_that_never_finished_is_shown_but_is_no_step() {
    let token = |text| event("stream.token", json!({"content": text}));
    let events = [prompt("Go"), token("Who"), reply("Whole"), token("Ha"), token("lf a")];
    let scratch = Scratch::new().with("log", lines(&events));
    assert_eq!(items(&scratch.extract(&["log"]).turn(0)["steps"]).count(), 1);
    assert_has(&scratch.run(&["show", "log"]).stdout, "partial  Half a\n");
}

#[test]
fn parallel_agents_have_one_ending_and_one_target_for_each_link() {
    let of = |branch: &str, event: Value| with(event, "meta", json!({"subflowPath": [branch]}));
    let counted = |text| event("stream.llm_end", json!({"content": text, "usage": {"input": 9}}));
    let events = [
        event("composition.enter", json!({"kind": "Parallel"})),
        of("a", prompt("Count")),
        of("b", prompt("Weigh")),
        of("b", counted("Heavy")),
        of("b", answer("Heavy")),
        of("a", counted("Four")),
        of("a", answer("Four")),
    ];
    let scratch = Scratch::new().with("log", lines(&events));
    let summary = scratch.run(&["show", "log", "--summary"]).stdout;
    assert_has(&summary, "Turn 1  completed   Count\n    Turn 2  completed   Weigh\n\n");

    scratch.extract(&["log", &sample(""), "--report", "html"]);
    let page = scratch.text("out/report.html");
    let values =
        |start: &'static str| page.split(start).skip(1).filter_map(|it| it.split('"').next());
    let ids: HashSet<_> = values(" id=\"").collect();
    assert_eq!(ids.len(), values(" id=\"").count());
    assert!(values("href=\"#").any(|target| target == "c1-t3"));
    assert_eq!(values("href=\"#").find(|target| !ids.contains(target)), None);
}
