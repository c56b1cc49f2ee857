//! Endings other than an answer, each as a stream and as a session file records it.

use super::*;
use crate::support::assert_has;

const STOPPED: &str = "suspect completed approval_stop";

fn fingerprints(run: &Run) -> Value {
    column(&run.analysis["findings"], "fingerprint")
}

#[test]
fn every_terminal_reason_counts_even_beside_success() {
    for (reasons, expected) in [
        (&["completed"][..], "ok completed completed"),
        (&["aborted_streaming", "aborted_tools"], "ok cancelled cancelled"),
        (&["tool_deferred"], "ok paused suspended"),
        (&["hook_stopped", "stop_hook_prevented"], STOPPED),
        (&["five_hour_line_reached"], "suspect completed rate_limited"),
        (&["background_requested", "conversation_ended", "novel"], "suspect completed unknown"),
        (
            &["blocking_limit", "prompt_too_long", "rapid_refill_breaker"],
            "failed failed context_overflow",
        ),
        (&["max_turns"], "failed failed recursion_limit"),
        (&["image_error"], "failed failed invalid_request"),
        (&["api_error", "budget_exhausted", "turn_setup_failed"], "failed failed unknown"),
    ] {
        for reason in reasons {
            let end = with(success("Half."), json!({"terminal_reason": reason}));
            assert_eq!(summary(&read_stream(&[answer("Half."), end])), expected, "{reason}");
        }
    }
    let novel = end(json!({"subtype": "novel", "result": "Half."}));
    assert_eq!(summary(&read_stream(&[novel])), "suspect completed unknown");
}

#[test]
fn success_with_a_call_still_open_is_incomplete() {
    let end = with(success("Next."), json!({"stop_reason": "tool_use"}));
    assert_eq!(read_stream(&[call("a", "Bash"), end]).findings(), ["error call-never-returned"]);
}

#[test]
fn a_blocked_prompt_is_a_turn_with_no_answer() {
    let notice =
        "UserPromptSubmit operation blocked by hook:\nno names\n\nOriginal prompt: Find Jo";
    let ending = json!({"num_turns": 0, "prompt_ending": {"kind": "blocked_by_hook"}});
    let blocked = system("informational", json!({"content": notice}));
    let stream = read_stream(&[blocked.clone(), with(success(notice), ending.clone())]);
    let session = read_session(&[user("Hello"), answer("Hi."), blocked]);
    assert_eq!([summary(&stream), summary(&session)], [STOPPED; 2]);
    assert_eq!(of_turns(&stream, "user"), json!(["Find Jo"]));
    assert_eq!(of_turns(&stream, "final"), json!([null]));
    assert_eq!(of_turns(&session, "user"), json!(["Hello", "Find Jo"]));
    assert_eq!(of_turns(&session, "final"), json!(["Hi.", null]));
    assert_eq!(fingerprints(&stream), fingerprints(&session));
    assert_eq!(summary(&read_stream(&[with(success("No."), ending)])), STOPPED);

    let kept = json!({"preventContinuation": true, "promptSubmitEnding": {"promptKept": true}});
    let run = read_session(&[user("Find Jo"), system("informational", kept)]);
    assert_eq!((summary(&run).as_str(), run.statuses().len()), (STOPPED, 1));
}

#[test]
fn a_hook_stops_a_session_turn_unless_the_model_is_asked_again() {
    let stop = attachment("hook_stopped_continuation", json!({"message": "Release freeze"}));
    let mut records = vec![user("go"), call("a", "Bash"), call("b", "Bash")];
    records.extend([result("a", "", false), stop.clone(), result("b", "", false)]);
    let run = read_session(&records);
    assert_eq!(summary(&run), STOPPED);
    assert_has(run.analysis["cause"]["message"].as_str().unwrap(), "Release freeze");
    records.push(answer("Done."));
    assert_eq!(summary(&read_session(&records)), "ok completed completed");

    let hooks = |stops| system("stop_hook_summary", json!({"preventedContinuation": stops}));
    for (last, expected) in
        [(stop, STOPPED), (hooks(true), STOPPED), (hooks(false), "ok completed completed")]
    {
        let run = read_session(&[user("go"), answer("Done."), last]);
        assert_eq!((summary(&run).as_str(), &run.turn(0)["final"]), (expected, &json!("Done.")));
    }
}

#[test]
fn a_deferred_call_pauses_a_session_until_it_runs() {
    let mut records =
        vec![user("go"), call("a", "Bash"), attachment("hook_deferred_tool", json!({}))];
    assert_eq!(read_session(&records).statuses(), ["paused"]);
    records.push(result("a", "", false));
    assert_eq!(read_session(&records).statuses(), ["incomplete"]);
}

#[test]
fn the_step_limit_is_one_failure_in_both_recordings() {
    let work = [user("go"), call("a", "Bash"), result("a", "", false)];
    let errors = ["Reached maximum number of turns (1)"];
    let end = end(json!({"subtype": "error_max_turns", "errors": errors}));
    let reached = attachment("max_turns_reached", json!({"maxTurns": 1}));
    let session = read_session(&[&work[..], &[reached]].concat());
    assert_eq!(summary(&session), "failed failed recursion_limit");
    assert_eq!(fingerprints(&session), fingerprints(&read_stream(&[&work[..], &[end]].concat())));
}

#[test]
fn a_session_run_that_costs_more_than_its_limit_has_failed() {
    let run_to = |total: f64| {
        let cost = json!({"type": "cost-state", "totalCostUSD": total});
        let limit = attachment("budget_usd", json!({"total": 1.0}));
        [user("go"), limit, answer(&total.to_string()), cost]
    };
    let run = read_session(&[run_to(0.75), run_to(1.5), run_to(2.75)].concat());
    assert_eq!(run.statuses(), ["completed", "completed", "failed"]);
    assert_eq!(run.findings(), ["warning limit-reached", "error turn-failed"]);
}

#[test]
fn structured_output_is_the_answer() {
    let work = [user("go"), call("a", "StructuredOutput")];
    let output = attachment("structured_output", json!({"data": {"boxes": 4}}));
    let done = with(result("a", "ok", false), json!({"toolEndsTurn": true}));
    let end =
        with(success(""), json!({"stop_reason": "end_turn", "structured_output": {"boxes": 4}}));
    for run in [
        read_session(&[&work[..], &[output, done.clone()]].concat()),
        read_stream(&[&work[..], &[result("a", "ok", false), end]].concat()),
    ] {
        assert_eq!(summary(&run), "ok completed completed");
        assert_eq!(run.turn(0)["final"], r#"{"boxes":4}"#);
    }
    assert_eq!(summary(&read_session(&[&work[..], &[done]].concat())), "ok completed completed");
}

#[test]
fn silence_after_a_call_is_an_empty_answer() {
    let work = [user("go"), call("a", "Bash"), result("a", "", false)];
    let nudge =
        with(user("[Your previous response had no visible output.]"), json!({"isMeta": true}));
    let end = with(success(""), json!({"stop_reason": "end_turn"}));
    assert_eq!(read_session(&[&work[..], &[nudge]].concat()).findings(), ["warning empty-answer"]);
    assert_eq!(read_stream(&[&work[..], &[end]].concat()).findings(), ["warning empty-answer"]);
}

#[test]
fn a_refusal_and_a_full_window_are_told_from_other_api_errors() {
    let error = |code: &str, stop_reason: &str, more: Value| {
        let mut line = with(with(synthetic("It ended."), json!({"error": code})), more);
        line["message"]["stop_reason"] = stop_reason.into();
        line
    };
    let cut = |by| json!({"apiErrorParams": {"cut": by}});
    for (code, stop_reason, more, category) in [
        ("invalid_request", "refusal", json!({}), "content_refusal"),
        (
            "invalid_request",
            "end_turn",
            json!({"api_error": "prompt_too_long"}),
            "context_overflow",
        ),
        ("max_output_tokens", "end_turn", cut("context_window"), "context_overflow"),
        ("max_output_tokens", "end_turn", cut("output_limit"), "output_truncated"),
    ] {
        let error = error(code, stop_reason, more);
        let end = with(success("It ended."), json!({"is_error": true, "stop_reason": stop_reason}));
        for run in [read_session(&[user("go"), error.clone()]), read_stream(&[error, end])] {
            assert_eq!(summary(&run), format!("failed failed {category}"));
        }
    }
    let full = line("m", text("Part"), Some("model_context_window_exceeded"), 5);
    assert_eq!(summary(&read_session(&[user("go"), full])), "failed failed context_overflow");
}

#[test]
fn a_slash_command_needs_no_answer_but_can_fail() {
    let silent = with(success(""), json!({"num_turns": 0}));
    let named = with(silent.clone(), json!({"local_command": "compact"}));
    let run = read_stream(&[named]);
    assert_eq!((run.findings().len(), &run.turn(0)["user"]), (0, &json!("/compact")));
    let printed = user("<local-command-stdout>Compacted</local-command-stdout>");
    assert_eq!(summary(&read_stream(&[printed, silent.clone()])), "ok completed completed");

    let error = "<local-command-stderr>Nothing to compact</local-command-stderr>";
    assert_eq!(
        read_stream(&[user(error), silent.clone()]).ending(0)["error"],
        "Nothing to compact"
    );
    assert_eq!(read_stream(&[silent]).findings(), ["warning empty-answer"]);
    for (entrypoint, statuses) in
        [("sdk-cli", &["completed", "failed"][..]), ("cli", &["completed"])]
    {
        let output = system("local_command", json!({"content": error, "entrypoint": entrypoint}));
        let command = user("<command-name>/compact</command-name>");
        assert_eq!(
            read_session(&[user("go"), answer("Done."), command, output]).statuses(),
            statuses
        );
    }
}

#[test]
fn a_recorded_decision_says_who_refused_a_call() {
    let is_denied = |read: fn(&[Value]) -> Run, before: Value, more: Value| {
        let refused = with(result("a", "Not now.", true), more);
        let run = read(&[user("go"), call("a", "Bash"), before, refused, answer("Done.")]);
        run.findings().contains(&"warning permission-denied".to_owned())
    };
    let aside = || system("status", json!({}));
    let decision = |decision, source| json!({"decision": decision, "source": source});
    for (decision, expected) in [
        (decision("reject", "config"), true),
        (decision("reject", "hook"), true),
        (decision("reject", "user_reject"), false),
        (decision("accept", "config"), false),
    ] {
        let of_session = json!({"permissionDecision": decision, "toolDenialKind": "user-rejected"});
        let of_stream = json!({"tool_result_meta": [{"id": "a", "permission_decision": decision}]});
        assert_eq!(is_denied(read_session, aside(), of_session), expected, "{decision}");
        assert_eq!(is_denied(read_stream, aside(), of_stream), expected, "{decision}");
    }
    assert!(is_denied(
        read_stream,
        system("permission_denied", json!({"tool_use_id": "a"})),
        json!({})
    ));
}
