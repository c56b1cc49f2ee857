//! agentfootprint: the library's own checks, aborts, and events of an unknown type.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, chat, event, fatal, prompt, reply, result};
use crate::support::*;

/// The status and the category of the first turn, and the rule and the side of the cause.
pub fn summary(run: &Run) -> String {
    let (turn, cause) = (run.ending(0), &run.analysis["cause"]);
    let words =
        [&turn["status"], &turn["terminationReason"]["category"], &cause["rule"], &cause["side"]];
    words.map(|word| word.as_str().unwrap_or("-")).join(" ")
}

fn turn(events: &[Value]) -> Run {
    let start = [prompt("Go"), event("stream.llm_start", json!({})), reply("Draft")];
    read(lines(start.iter().chain(events)))
}

fn denied(phase: &str) -> Value {
    let payload = json!({"at": "message", "phase": phase, "outcome": "deny", "why": "off topic"});
    event("middleware.decision", payload)
}

fn unmet(more: (&str, Value)) -> Value {
    event("agent.output_contract_unmet", with(json!({"error": "no total"}), more.0, more.1))
}

fn ended(key: &str, value: Value) -> Value {
    event("agent.turn_end", with(json!({"finalContent": "Draft"}), key, value))
}

#[test]
fn a_turn_end_does_not_undo_a_verdict() {
    let evidence = |action| event("agent.evidence_checked", json!({"action": action}));
    let consent = |name| event(&format!("credential.{name}"), json!({"service": "mail"}));
    let limit = |kind| event("cost.limit_hit", json!({"kind": kind}));
    let pause = |name| event(&format!("pause.{name}"), json!({}));
    let no_fallback = unmet(("fallbackConfigured", json!(false)));
    let normal = "completed completed - -";
    for (events, expected) in [
        (vec![denied("output")], "failed approval_stop turn-failed setup"),
        (vec![denied("output"), no_fallback.clone()], "failed approval_stop turn-failed setup"),
        (vec![event("permission.halt", json!({}))], "failed approval_stop turn-failed setup"),
        (vec![evidence("refused")], "failed unknown turn-failed agent"),
        (vec![evidence("revision-asked"), evidence("grounded")], normal),
        (vec![no_fallback], "failed unknown turn-failed agent"),
        (vec![unmet(("fallbackConfigured", json!(true)))], "completed unknown turn-stopped agent"),
        (vec![unmet(("brokenBy", json!("trim")))], "failed unknown turn-failed setup"),
        (vec![consent("authorization_required")], "failed auth_failed turn-failed setup"),
        (vec![consent("authorization_required"), consent("acquired")], normal),
        (vec![consent("authorization_required"), pause("request"), pause("resume")], normal),
        (vec![limit("max_iterations")], "completed recursion_limit limit-reached setup"),
        (vec![limit("max_cost")], normal),
    ] {
        let next_turn = [answer("Draft"), prompt("Again"), reply("Fine"), answer("Fine")];
        let run = turn(&[&events[..], &next_turn].concat());
        assert_eq!(summary(&run), expected, "{events:?}");
        assert_eq!((&run.turn(0)["final"], run.statuses()[1]), (&json!("Draft"), "completed"));
        assert_eq!(run.findings().len(), usize::from(expected != normal));
    }
}

#[test]
fn a_turn_end_may_itself_say_that_the_model_did_not_finish() {
    let stopped = |reason| ended("stoppedEarly", json!({"reason": reason}));
    for (events, expected) in [
        (
            vec![ended("refused", json!({"by": "evidence-rails"}))],
            "failed unknown turn-failed agent",
        ),
        (vec![stopped("moon-phase")], "completed unknown turn-stopped unknown"),
        (
            vec![unmet(("attempts", json!(1))), stopped("max-iterations")],
            "completed recursion_limit limit-reached setup",
        ),
    ] {
        assert_eq!(summary(&turn(&events)), expected);
    }
}

#[test]
fn a_withheld_answer_is_one_failure_with_the_best_reason_that_was_recorded() {
    let withheld =
        event("error.fatal", json!({"error": "Withheld.", "stage": "__output_admission__"}));
    for (events, error) in [
        (vec![denied("output"), withheld.clone()], "off topic"),
        (vec![denied("output"), answer("Draft"), withheld.clone()], "off topic"),
        (vec![withheld], "Withheld."),
    ] {
        let run = turn(&events);
        assert_eq!(summary(&run), "failed approval_stop turn-failed setup");
        assert_eq!((&run.ending(0)["error"], run.findings().len()), (&json!(error), 1));
    }
}

#[test]
fn a_denied_prompt_fails_its_own_turn_and_no_other() {
    for first in [answer("Draft"), fatal("boom")] {
        let run = turn(&[first, denied("input"), prompt("Again")]);
        assert_ne!(run.ending(0)["errorCode"], "middleware.deny");
        assert_eq!(run.ending(1)["errorCode"], "middleware.deny");
        assert_eq!(run.ending(1)["phase"], "prepare_turn");
    }
    let run = read(lines(&[prompt("Go"), denied("input"), prompt("Again"), answer("Fine")]));
    assert_eq!(run.statuses(), ["failed", "completed"]);
}

#[test]
fn a_verdict_in_a_parallel_waits_for_its_own_agent() {
    let of = |branch: &str, event: Value| with(event, "meta", json!({"subflowPath": [branch]}));
    let run = read(lines(&[
        event("composition.enter", json!({"kind": "Parallel"})),
        of("a", prompt("Go")),
        of("b", prompt("Go")),
        of("a", denied("output")),
        of("b", answer("Fine")),
        of("a", answer("Draft")),
    ]));
    assert_eq!(run.statuses(), ["incomplete", "completed", "failed"]);
}

#[test]
fn a_middleware_denies_the_call_that_it_names() {
    let decision = |moment, outcome, why| {
        let payload = json!({"at": "tool", "moment": moment, "outcome": outcome, "why": why});
        event("middleware.decision", with(payload, "toolCallId", "a"))
    };
    for (decision, expected) in [
        (decision("before-tool", "deny", "no"), json!(["pay"])),
        (decision("after-tool", "deny", "no"), json!(["pay"])),
        (decision("after-tool", "refused", "no"), json!(["pay"])),
        (decision("before-tool", "allow", "yes"), json!([])),
        (decision("before-tool", "deny", "declined by the operator"), json!([])),
    ] {
        let (pay, look) = (call("a", "pay", json!({})), call("b", "look", json!({})));
        let (paid, seen) = (result("a", json!("no")), result("b", json!("seen")));
        let run = turn(&[pay, decision, look, seen, paid, answer("Done")]);
        assert_eq!(column(&run.analysis["findings"], "tool"), expected);
        assert_eq!(run.turn(0)["steps"][2].get("error"), None);
    }
    let not_run = event("stream.tool_end", json!({"toolCallId": "a", "notExecuted": true}));
    let run = turn(&[call("a", "pay", json!({})), not_run, answer("Done")]);
    assert_eq!(run.findings(), ["warning permission-denied"]);
}

#[test]
fn only_an_abort_signals_own_message_is_a_cancellation() {
    for (quoted, status) in [
        ("This operation was aborted", "cancelled"),
        ("[anthropic] Request was aborted.", "cancelled"),
        ("Run aborted by the user", "cancelled"),
        ("aborted", "failed"),
        ("500 the upstream aborted the stream", "failed"),
        ("400 The operation was aborted: too many writers", "failed"),
        ("the index took too long to build", "failed"),
    ] {
        let run = turn(&[fatal(&format!("The AI call failed: {quoted}"))]);
        assert_eq!(run.statuses(), [status], "{quoted}");
    }
}

#[test]
fn a_failed_composition_is_a_failure_of_the_turn_that_it_left_open() {
    let exit = event("composition.exit", json!({"kind": "Sequence", "status": "err"}));
    assert_eq!(turn(std::slice::from_ref(&exit)).statuses(), ["failed"]);
    assert_eq!(turn(&[fatal("boom"), exit]).ending(0)["error"], "boom");
}

#[test]
fn an_unknown_type_is_judged_by_its_name_and_told_with_the_version() {
    let more = [
        event("agent.turn_aborted", json!({})),
        event("context.shuffled", json!({"content": "text"})),
        event("artifacts.refused", json!({})),
    ];
    let events = [&chat()[..], &more].concat();
    let envelope = json!({"format": "agentfootprint.recording.v1",
        "producer": {"agentfootprintVersion": "21.0.3"}, "recording": {"events": events}});
    let manifest =
        json!({"manifestVersion": 2, "units": [], "environment": {"agentfootprint": "21.0.3"}});
    let bare = json!({"events": events});
    let bundle = [("manifest.json", manifest.to_string()), ("recording.json", bare.to_string())];
    for run in [read(envelope.to_string()), read_folder(&bundle)] {
        let told = "1 item of an unknown kind from agentfootprint 21.0.3: agentfootprint.";
        assert_has(&run.warnings(), &format!("{told}agent.turn_aborted (1)."));
        assert_has(&run.notes(), &format!("{told}context.shuffled (1)"));
    }
    assert_has(&read(lines(&events)).warnings(), "kind: agentfootprint.agent.turn_aborted (1).");
}
