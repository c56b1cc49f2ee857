//! Each rule has a recording that fires it, and a near miss that does not.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, chat, event, failure, fatal, prompt, reply, result};
use crate::support::*;

fn turn(events: &[&[Value]]) -> Run {
    read(lines([prompt("Go")].iter().chain(events.concat().iter())))
}

fn works(name: &str, args: Value) -> Vec<Value> {
    vec![call("c", name, args), result("c", json!("fine"))]
}

fn fails(name: &str, error: &str) -> Vec<Value> {
    vec![call("c", name, json!({})), failure("c", error)]
}

fn stops(reason: &str) -> Vec<Value> {
    vec![event("stream.llm_end", json!({"content": "So", "stopReason": reason})), answer("So")]
}

fn limited(reason: &str) -> Vec<Value> {
    vec![event("agent.turn_end", json!({"finalContent": "So", "stoppedEarly": {"reason": reason}}))]
}

/// The findings, and the cause's rule and side.
#[track_caller]
fn assert_finds(run: &Run, findings: &[&str], cause: Option<(&str, &str)>) {
    assert_eq!(run.findings(), findings);
    let found = &run.analysis["cause"];
    assert_eq!(found["rule"].as_str().zip(found["side"].as_str()), cause);
}

#[test]
fn a_healthy_turn_has_no_finding() {
    let run = read(lines(&chat()));
    assert_finds(&run, &[], None);
    assert_eq!(run.analysis["verdict"], "ok");
}

#[test]
fn tool_loop_needs_three_equal_calls_running() {
    let (same, other, done) =
        (works("find", json!({"q": 1})), works("find", json!({"q": 2})), [answer("So")]);
    let run = turn(&[&same, &same, &same, &same, &done]);
    assert_finds(&run, &["warning tool-loop"], Some(("tool-loop", "agent")));
    assert_eq!(run.analysis["cause"]["step"], 2);
    assert_finds(&turn(&[&same, &same, &other, &same, &done]), &[], None);
    let hidden = works("find", json!("[REDACTED]"));
    assert_finds(&turn(&[&hidden, &hidden, &hidden, &done]), &[], None);
}

#[test]
fn a_loop_explains_the_limit_or_failure_of_its_own_turn_only() {
    let looping =
        [works("find", json!({})), works("find", json!({})), works("find", json!({}))].concat();
    let cause = |run: Run| run.analysis["cause"]["rule"].clone();
    assert_eq!(cause(turn(&[&looping, &limited("max-iterations")])), "tool-loop");
    assert_eq!(cause(turn(&[&looping, &[fatal("boom")]])), "tool-loop");
    assert_eq!(
        cause(turn(&[&looping, &[answer("So"), prompt("Again"), fatal("boom")]])),
        "turn-failed"
    );
}

#[test]
fn limit_reached_is_for_step_and_cost_limits() {
    for reason in ["max-iterations", "cost-budget"] {
        assert_finds(
            &turn(&[&limited(reason)]),
            &["warning limit-reached"],
            Some(("limit-reached", "setup")),
        );
    }
    assert_finds(&turn(&[&stops("end_turn")]), &[], None);
}

#[test]
fn tool_error_is_a_warning_unless_the_tool_worked_later_or_the_user_refused() {
    let (failure, done) = (fails("db", "table is locked"), [answer("So")]);
    let run = turn(&[&works("db", json!(1)), &failure, &works("other", json!(1)), &done]);
    assert_finds(&run, &["warning tool-error"], Some(("tool-error", "tool")));
    assert_finds(&turn(&[&failure, &works("db", json!(1)), &done]), &["info tool-error"], None);
    let refusal = [event("checkin.decision", json!({"approved": false}))];
    assert_finds(
        &turn(&[&failure[..1], &refusal, &failure[1..], &done]),
        &["info tool-error"],
        None,
    );
}

#[test]
fn unknown_tool_explains_a_tool_error() {
    let offer = [event("stream.llm_start", json!({"tools": [{"name": "db"}]})), reply("")];
    let both = ["warning tool-error", "warning unknown-tool"];
    for events in [fails("db2", "Unknown tool: db2"), [&offer, &fails("db2", "nope")[..]].concat()]
    {
        assert_finds(&turn(&[&events, &[answer("So")]]), &both, Some(("unknown-tool", "agent")));
    }
    assert_eq!(turn(&[&offer, &fails("db", "nope"), &[answer("So")]]).findings(), both[..1]);
}

#[test]
fn permission_denied_needs_a_denial_and_not_just_the_words() {
    let check = |verdict| {
        [call("c", "rm", json!({})), event("permission.check", json!({"result": verdict}))]
    };
    let end = [result("c", json!("the log says permission denied")), answer("So")];
    let cause = Some(("permission-denied", "setup"));
    assert_finds(&turn(&[&check("deny"), &end]), &["warning permission-denied"], cause);
    assert_finds(&turn(&[&check("allow"), &end]), &[], None);
    let run = turn(&[&fails("rm", "EACCES: permission denied"), &[answer("So")]]);
    assert_finds(&run, &["warning tool-error", "warning permission-denied"], cause);
}

#[test]
fn truncation_and_refusal_are_told_by_the_last_response() {
    for (reason, rule, side) in
        [("length", "answer-truncated", "setup"), ("content_filter", "refusal", "provider")]
    {
        let run = turn(&[&stops(reason)]);
        assert_finds(&run, &[&format!("warning {rule}")], Some((rule, side)));
        assert_eq!(run.statuses(), ["completed"]);
        assert_finds(&turn(&[&stops(reason)[..1], &stops("stop")]), &[], None);
    }
}

#[test]
fn empty_answer_is_about_the_answer_and_not_a_silent_step() {
    assert_finds(
        &turn(&[&[reply(" "), answer(" ")]]),
        &["warning empty-answer"],
        Some(("empty-answer", "provider")),
    );
    assert_finds(&turn(&[&[reply(""), reply("So"), answer("So")]]), &[], None);
}

#[test]
fn retry_storm_needs_three_retries() {
    let retries = vec![event("error.retried", json!({"lastError": "503"})); 3];
    assert_finds(
        &turn(&[&retries, &[answer("So")]]),
        &["warning retry-storm"],
        Some(("retry-storm", "provider")),
    );
    assert_finds(&turn(&[&retries[1..], &[answer("So")]]), &[], None);
}

#[test]
fn a_resumed_pause_and_an_ordinary_failure_are_not_paused_or_cancelled() {
    let (pause, resume) = (event("pause.request", json!({})), event("pause.resume", json!({})));
    assert_finds(&turn(&[std::slice::from_ref(&pause)]), &["info paused"], None);
    assert_finds(&turn(&[&[pause, resume, answer("So")]]), &[], None);
    assert_finds(&turn(&[&[fatal("aborted")]]), &["info cancelled"], None);
    assert_finds(&turn(&[&[fatal("?")]]), &["error turn-failed"], Some(("turn-failed", "unknown")));
}

#[test]
fn parallel_agents_are_no_fault_and_are_shown_apart() {
    let of = |branch: &str, mut event: Value| {
        event["meta"]["subflowPath"] = json!([branch]);
        event
    };
    let events = [
        event("composition.enter", json!({"kind": "Parallel"})),
        of("left", prompt("Check")),
        of("right", prompt("Check")),
        of("left", reply("left thinks")),
        of("right", reply("right says")),
        of("right", answer("right says")),
        of("left", reply("left says")),
        of("left", answer("left says")),
    ];
    let scratch = Scratch::new().with("log", lines(&events));
    assert_finds(&scratch.extract(&["log"]), &[], None);
    let shown = scratch.run(&["show", "log"]).stdout;
    let order = ["left · completed", "left thinks", "left says", "right · completed", "right says"];
    assert_in_order(&shown, &order);
}
