//! `--good`. `tests/snapshots/rules` has the cases of the comparison itself.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, prompt, reply, result};
use crate::batch::tool_failure;
use crate::support::*;
use crate::views::fake_token;

pub fn run_of(session: &str, writes: &[(&str, Value)]) -> String {
    let calls = writes
        .iter()
        .flat_map(|(tool, args)| [call("c", tool, args.clone()), result("c", json!("ok"))]);
    let events: Vec<_> =
        [prompt("Go")].into_iter().chain(calls).chain([reply("Done"), answer("Done")]).collect();
    lines(&events).replace("chat", session)
}

pub fn cancel(order: &str) -> (&'static str, Value) {
    ("cancel_order", json!({"order": order}))
}

#[test]
fn the_main_job_show_and_ci_name_the_write_that_differs() {
    let scratch = Scratch::new().with("good", run_of("a", &[cancel("A-1")]));
    let scratch = scratch.with("run", run_of("b", &[cancel("A-1"), cancel("B-2")]));
    for command in
        [&["extract", "--fail-on", "warning"][..], &["ci", "--fail-on", "warning"], &["show"]]
    {
        let run = scratch.run(&[command, &["run", "--good", "good"]].concat());
        assert_has(&run.stdout, "cancel_order(B-2) was called; no good run does that");
        assert_eq!(run.code, i32::from(command.len() > 1));
    }
}

#[test]
fn a_redacted_report_serves_as_a_good_run_and_is_not_overwritten() {
    let mail =
        |secret| ("send_mail", json!({"to": "ann@example.com", "token": fake_token(secret)}));
    let scratch =
        Scratch::new().with("good", run_of("a", &[mail(1)])).with("run", run_of("b", &[mail(2)]));
    scratch.run(&["ci", "good", "-o", "green"]);
    assert_eq!(scratch.extract(&["run", "--good", "green"]).analysis["verdict"], "ok");
    assert_eq!(scratch.run(&["ci", "run", "--good", "green", "-o", "green"]).code, 3);
}

#[test]
fn a_report_that_is_compared_again_takes_no_fingerprint_from_its_earlier_comparison() {
    let scratch = Scratch::new().with("run", run_of("a", &[cancel("B-2")]));
    let scratch =
        scratch.with("idle", run_of("b", &[])).with("good", run_of("c", &[cancel("A-1")]));
    scratch.run(&["run", "--good", "idle", "-o", "earlier"]);
    let [again, direct] = ["earlier", "run"]
        .map(|input| scratch.extract(&[input, "--good", "good"]).analysis["cause"].take());
    assert_has(&again.to_string(), "good runs have");
    assert_eq!(again["fingerprint"], direct["fingerprint"]);
}

#[test]
fn a_folder_of_runs_counts_as_several_and_a_job_of_several_sessions_as_one() {
    let scratch = Scratch::new()
        .with("good/1", run_of("a", &[cancel("A-1")]))
        .with("good/2", run_of("b", &[cancel("B-2")]))
        .with("job/1", run_of("c", &[cancel("A-1")]))
        .with("job/2", run_of("d", &[]));
    assert_eq!(scratch.extract(&["job/1", "--good", "good"]).analysis["verdict"], "ok");
    let job = scratch.extract(&["job", "--good", "good"]);
    assert_has(
        job.analysis["cause"]["message"].as_str().unwrap(),
        "cancel_order(B-2) never succeeded",
    );
}

#[test]
fn a_good_runs_secrets_stay_hidden_in_the_finding_that_quotes_it() {
    let secrets =
        json!({"name": fake_token(1), "password": "swordfish7", "room": {"in": "attic-9"}});
    let scratch = Scratch::new()
        .with("good", run_of("a", &[("set_lock", secrets)]))
        .with("run", run_of("b", &[]));
    let run = scratch.run(&["ci", "run", "--good", "good", "--redact-key", "room", "-o", "out"]);
    assert_has(&run.stdout, "set_lock(name=");
    for (name, bytes) in files_in(&scratch.path("out")) {
        let text = String::from_utf8(bytes).unwrap() + &run.stdout;
        assert!(
            ![&*fake_token(1), "swordfish7", "attic-9"].iter().any(|it| text.contains(it)),
            "{name}"
        );
    }
}

/// A value this short can only be found by its key, which neither message shows.
#[test]
fn a_message_that_leaves_out_a_key_still_hides_its_value() {
    let failure = tool_failure("pay", r#"{"error": "declined", "reason": "qz"}"#);
    for recording in [run_of("b", &[("set_lock", json!({"reason": "qz"}))]), failure] {
        let scratch = Scratch::new().with("good", run_of("a", &[])).with("run", recording);
        let run = scratch.extract(&["run", "--good", "good", "--redact-key", "reason"]);
        assert_has(run.analysis["cause"]["message"].as_str().unwrap(), "[REDACTED");
        assert!(!run.analysis.to_string().contains("qz"));
    }
}

#[test]
fn a_good_run_that_is_not_whole_is_refused_and_one_without_writes_is_pointed_out() {
    let whole = run_of("a", &[]);
    let scratch = Scratch::new().with("run", &whole).with("cut", &whole[..whole.len() - 9]);
    for (good, problem) in [("cut", "the good run cut is damaged"), ("gone", "cannot be read")] {
        let run = scratch.run(&["show", "run", "--good", good]);
        assert_eq!((run.code, &*run.stdout), (2, ""));
        assert_has(&run.stderr, problem);
    }
    assert_has(&scratch.run(&["show", "run", "--good", "run"]).stdout, "made no write");
}
