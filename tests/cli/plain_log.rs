//! Logs of agents that died before they wrote a record.

use serde_json::{Value, json};

use crate::support::*;

const BAD_KEY: &str = "Invalid API key · Please run /login";

#[test]
fn the_error_is_the_cause_and_has_one_fingerprint_whatever_logged_it() {
    let logs = [
        format!("{BAD_KEY}\n"),
        format!("\x1b[31m{BAD_KEY}\x1b[0m\r\n"),
        format!("agent-1  | {BAD_KEY}\nagent-1 exited with code 1\n"),
        format!("2026-03-04T05:06:07.123456789Z stderr F {BAD_KEY}\n"),
        format!("2026-03-04T05:06:07.123456Z 01E {BAD_KEY}\n"),
        format!("Mar  4 05:06:07 build7 agent[41]: {BAD_KEY}\n"),
        format!("[pod/agent-7d9/main] {BAD_KEY}\n"),
        std::fs::read_to_string(sample("log/bad-key.log")).unwrap(),
    ];
    let expected = read(&logs[0]).analysis["cause"]["fingerprint"].clone();
    for log in logs {
        let run = read(&log);
        let cause = &run.analysis["cause"];
        assert_eq!((run.code, run.analysis["verdict"].as_str()), (0, Some("failed")), "{log}");
        assert_eq!(
            cause["message"],
            format!("The run failed outside any turn: {BAD_KEY}"),
            "{log}"
        );
        assert_eq!((&cause["fingerprint"], cause["side"].as_str()), (&expected, Some("setup")));
    }
}

#[test]
fn a_thrown_error_is_found_above_or_below_its_stack() {
    for (log, line, side) in [
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 3, in ask\n    get(timeout=5)\nopenai.RateLimitError: Error code: 429\n",
            4,
            "provider",
        ),
        (
            "starting\nError: connect ECONNREFUSED 127.0.0.1:4000\n    at ask (a.js:3:1)\n\nNode.js v22.1.0\n",
            2,
            "setup",
        ),
        ("API Error: 401 {\"error\":{\"message\":\"invalid x-api-key\"}}\n", 1, "setup"),
        ("Credit balance is too low\n", 1, "setup"),
        ("agent: invalid API key\n", 1, "setup"),
        ("authentication_error: invalid x-api-key\n", 1, "setup"),
        ("Claude AI usage limit reached|1760000000\n", 1, "provider"),
    ] {
        let cause = read(log).analysis["cause"].take();
        assert_eq!(cause["source"], format!("input:{line}"), "{log}");
        assert_eq!(cause["side"], side, "{log}");
    }
}

#[test]
fn text_that_only_mentions_an_error_is_still_refused() {
    let went_on = format!("Error: 429 Too Many Requests\n{}", "step done\n".repeat(100));
    let prose = format!("{}Subscription is required.\n", "Join our list.\n".repeat(30));
    for text in [
        "# Help\n\nInvalid API key means that the key is wrong.\n",
        "If you see Invalid API key, log in again.\n",
        "def ask():\n    raise AuthError(\"Invalid API key\")\n",
        "Checking the rate limit\n",
        "class PermissionDeniedError:\n",
        "HTTP_INTERNAL_SERVER_ERROR: Final = 500\n",
        "error: invalid format string\n",
        &prose,
        "Error: the cat is on the keyboard\n",
        &went_on,
    ] {
        assert_eq!(read(text).code, 3, "{text}");
    }
}

#[test]
fn a_log_beside_a_recording_is_a_warning_unless_it_is_named() {
    let recording = std::fs::read_to_string(sample("agentfootprint/healthy.json")).unwrap();
    let scratch = Scratch::new().with("in/run.json", recording).with("in/stderr.txt", BAD_KEY);
    let run = scratch.extract(&["in"]);
    assert_eq!(run.analysis["verdict"], "ok");
    assert_has(&run.warnings(), "in/stderr.txt: passed over a log that ends in an error");
    assert_eq!(scratch.extract(&["in/run.json", "in/stderr.txt"]).analysis["verdict"], "failed");

    let run = read_folder(&[("agent.jsonl", ""), ("stderr.txt", BAD_KEY)]);
    assert_eq!(run.analysis["cause"]["source"], "in/stderr.txt:1");
}

#[test]
fn the_job_summary_has_the_cause_and_no_secret() {
    let key = format!("sk-proj-{}", "aB3dE6gH".repeat(6));
    let scratch = Scratch::new().with("agent.jsonl", format!("Error: Invalid API key {key}\n"));
    let arguments = ["ci", "agent.jsonl", "-o", "out", "--dialect", "codex", "--fail-on", "error"];
    let mut command = scratch.command(&arguments);
    let run =
        scratch.finish(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary"));
    assert_eq!(run.code, 1);
    for text in [scratch.text("summary"), run.stdout] {
        assert_has(&text, "Invalid API key");
        assert!(!text.contains(&key), "{text}");
    }
}

#[test]
fn a_batch_gives_a_log_its_own_row_unless_it_lies_with_just_one_recording() {
    let recording = std::fs::read_to_string(sample("agentfootprint/healthy.json")).unwrap();
    let scratch = Scratch::new()
        .with("in/jobs/1.log", BAD_KEY)
        .with("in/jobs/2.log", format!("agent-1  | {BAD_KEY}"))
        .with("in/report/run.json", &recording)
        .with("in/report/logs/stderr.txt", BAD_KEY);
    scratch.run(&["batch", "in", "-o", "out"]);
    let rows = Value::from(parse_lines(&scratch.text("out/index.jsonl")));
    assert_eq!(column(&rows, "path"), json!(["jobs/1.log", "jobs/2.log", "report/run.json"]));
    assert_eq!(column(&rows, "verdict"), json!(["failed", "failed", "ok"]));
    assert_eq!(json(&scratch.path("out/groups.json"))["groups"][0]["count"], 2);
}
