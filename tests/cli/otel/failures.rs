//! Errors that stand on a span other than the agent's or the model's.

use serde_json::json;

use super::build::*;

fn root() -> Span {
    span(1).until(200)
}

#[test]
fn an_error_around_the_last_step_fails_the_turn() {
    let limit = |span: Span| span.throws("GraphRecursionError", "Recursion limit of 2 reached");
    let unexplained = root().set("status", json!({"code": 2}));
    for around in [
        [limit(root()), span(2).under(1)],
        [root(), limit(span(2).under(1))],
        [unexplained, limit(span(2).under(1))],
        [agent(1), limit(agent(2).under(1))],
        [limit(root()), agent(2).under(1)],
    ] {
        let steps = [chat(10, &[&user("go")], &call("c", "ls")).under(2), tool(20, "ls").under(2)];
        let run = read_spans(&[around, steps].concat());
        assert_eq!(run.statuses(), ["failed"]);
        assert_eq!(run.ending(0)["terminationReason"]["category"], "recursion_limit");
    }
}

#[test]
fn a_model_call_inside_the_last_tool_does_not_hide_the_error() {
    let run = read_spans(&[
        root().throws("KeyError", "no key"),
        chat(10, &[&user("go")], &call("c", "ask")).under(1),
        tool(20, "ask").under(1).until(40),
        silent(21).under(20),
    ]);
    assert_eq!(run.statuses(), ["failed"]);
}

#[test]
fn only_the_last_turn_below_a_failed_span_fails() {
    let (a, b) = (user("a"), user("b"));
    let run = read_spans(&[
        root().throws("ValueError", "not JSON"),
        chat(10, &[&a], &says("A")).under(1),
        chat(20, &[&a, &says("A"), &b], &says("B")).under(1),
    ]);
    assert_eq!(run.statuses(), ["completed", "failed"]);
}

#[test]
fn an_error_that_the_turn_got_over_is_no_failure() {
    let (go, ls) = (user("go"), call("c", "ls"));
    for root in [root(), root().throws("GeneratorExit", "")] {
        let run = read_spans(&[
            root,
            chat(10, &[&go], &ls).under(1),
            span(19).under(1).throws("OSError", "denied"),
            tool(20, "ls").under(19),
            chat(30, &[&go, &ls, &answer("c", "x")], &says("done")).under(1),
        ]);
        assert_eq!((run.statuses(), run.findings().len()), (vec!["completed"], 0));
    }
}

#[test]
fn an_error_after_the_agent_has_answered_fails_the_run() {
    let run = read_spans(&[
        root().throws("OSError", "disk full"),
        agent(2).under(1),
        chat(10, &[&user("go")], &says("done")).under(2),
    ]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_eq!(run.findings(), ["error run-failed"]);
}

#[test]
fn a_workflow_that_fails_at_once_is_a_turn_and_a_web_request_is_not() {
    let failed = || root().throws("KeyError", "no key");
    let run = read_spans(&[failed().with("openinference.span.kind", "CHAIN"), failed().trace(2)]);
    assert_eq!(run.statuses(), ["failed"]);
    assert_eq!(run.ending(0)["phase"], "prepare_turn");
}

#[test]
fn words_in_the_frames_of_a_traceback_mean_nothing() {
    let python = "Lost('Connection error.')Traceback (most recent call last):\n\n  \
        File \"net.py\", line 3, in get\n    wait(timeout=timeout)\n";
    let node = "Error: Connection error.\n    at Timeout.fire (net.js:3:1)";
    for message in [python, node] {
        let run = read_spans(&[silent(1).throws("Lost", message)]);
        assert_eq!(run.statuses(), ["failed"]);
        assert_eq!(run.ending(0)["terminationReason"]["category"], "network_error");
    }
}

#[test]
fn a_failed_call_without_messages_does_not_mean_that_capture_is_off() {
    let run = read_spans(&[
        agent(1).with("pydantic_ai.all_messages", json!([user("go")]).to_string()),
        silent(2).under(1).throws("ModelHTTPError", "503"),
    ]);
    assert_eq!((story(&run), run.notes()), (vec!["go > ".to_owned()], String::new()));
}
