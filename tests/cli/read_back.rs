//! A report as an input. The snapshot tests also read back every sample and every rule's cases.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, failure, fatal, prompt};
use crate::support::*;

/// The findings in the report of these files, and in the report of that report.
fn findings_twice(files: &[(&str, &[Value])], flags: &[&str]) -> [Value; 2] {
    let add = |scratch: Scratch, (name, events): &(_, &[Value])| {
        scratch.with(&format!("in/{name}"), lines(*events))
    };
    let scratch = files.iter().fold(Scratch::new(), add);
    assert_eq!(scratch.run(&[&["in", "-o", "report"], flags].concat()).code, 0);
    [json(&scratch.path("report/analysis.json")), scratch.extract(&["report"]).analysis].map(|it| {
        items(&it["findings"]).map(|finding| with(finding.clone(), "source", ())).collect()
    })
}

/// `analysis.json` has such an error only inside a message, from which it is taken out again.
#[test]
fn a_run_that_failed_outside_any_turn_reads_back() {
    let too_long_to_quote = format!("{} 429 rate limit", "setting-up-the-sandbox ".repeat(20));
    for error in ["spawn: ENOENT: no such file", ": starts with a colon", &too_long_to_quote] {
        let [first, second] = findings_twice(&[("run", &[fatal(error)])], &[]);
        assert_eq!(column(&first, "rule"), json!(["run-failed"]));
        assert_eq!(first, second);
    }
}

#[test]
fn failed_runs_keep_their_places_among_the_conversations() {
    let alone = |error: &str| [with(fatal(error), "meta", json!({"sessionId": error}))];
    let chat = [prompt("Go."), call("c", "db", json!({})), failure("c", "locked"), answer("No.")];
    let [first, second] =
        findings_twice(&[("a", &alone("no key")), ("b", &chat), ("c", &alone("no disk"))], &[]);
    assert_eq!(column(&first, "conversation"), json!([null, "conv-2", null]));
    assert_eq!(first, second);
}

#[test]
fn a_redacted_report_keeps_its_findings_and_fingerprints() {
    let mut events = vec![prompt("Unlock it.")];
    for pin in ["alpha", "bravo", "charlie"] {
        let error = format!("the pin of ann@example.com in /home/ann/vault is not {pin}");
        events.extend([call(pin, "unlock", json!({"pin": pin})), failure(pin, &error)]);
    }
    events.push(answer("It stays locked."));
    let [first, second] = findings_twice(&[("run", &events)], &["--redact", "--redact-key", "pin"]);
    assert_eq!(column(&first, "rule"), json!(["tool-error", "tool-error", "tool-error"]));
    assert_eq!(first, second);
}

#[test]
fn text_in_place_of_a_fingerprint_is_not_passed_on() {
    let scratch = Scratch::new().with("run", lines(&[prompt("Go.")]));
    scratch.run(&["run", "-o", "report"]);
    let analysis = scratch.text("report/analysis.json");
    let fingerprint = json(&scratch.path("report/analysis.json"))["cause"]["fingerprint"].take();
    let edited = analysis.replace(fingerprint.as_str().unwrap(), "<b>mine</b>");
    let run = scratch.with("report/analysis.json", edited).extract(&["report"]);
    assert_eq!(run.analysis["cause"]["fingerprint"], fingerprint);
}
