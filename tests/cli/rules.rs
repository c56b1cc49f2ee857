//! How the rules work together. `tests/snapshots/rules` has the cases of each single rule.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, chat, event, fatal, prompt, reply, result};
use crate::support::*;

fn turn(events: &[&[Value]]) -> Run {
    read(lines([prompt("Go")].iter().chain(events.concat().iter())))
}

fn works(name: &str, args: Value) -> Vec<Value> {
    vec![call("c", name, args), result("c", json!("fine"))]
}

fn limited(reason: &str) -> Vec<Value> {
    vec![event("agent.turn_end", json!({"finalContent": "So", "stoppedEarly": {"reason": reason}}))]
}

#[track_caller]
fn assert_finds_nothing(run: &Run) {
    assert_eq!(run.analysis["findings"], json!([]));
    assert_eq!(run.analysis["cause"], Value::Null);
    assert_eq!(run.analysis["verdict"], "ok");
}

#[test]
fn a_healthy_turn_has_no_finding() {
    assert_finds_nothing(&read(lines(&chat())));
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
    assert_finds_nothing(&scratch.extract(&["log"]));
    let shown = scratch.run(&["show", "log"]).stdout;
    let order = ["left · completed", "left thinks", "left says", "right · completed", "right says"];
    assert_in_order(&shown, &order);
}
