//! A fault that was planted in one turn and shows in later ones.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, fatal, prompt, reply, result};
use crate::support::*;
use crate::views::fake_token;

pub fn overflow(tool: &str, refusals: usize) -> Vec<Value> {
    let error = || fatal("400 prompt is too long");
    let mut events = vec![prompt("Hi"), reply("Hi"), answer("Hi"), prompt("Count them"), reply("")];
    events.extend([call("a", tool, json!({})), result("a", json!("lamp\n".repeat(9000)))]);
    events.extend([call("b", "clock", json!({})), result("b", json!("noon")), error()]);
    events.extend((1..refusals).flat_map(|_| [prompt("Hello?"), error()]));
    events
}

#[test]
fn every_view_leads_from_the_symptom_to_the_origin() {
    let tool = format!("dump {}", fake_token(1));
    let scratch = Scratch::new().with("log", lines(&overflow(&tool, 3)));
    let ci =
        scratch.finish(scratch.command(&["ci", "log", "-o", "out"]).env("GITHUB_ACTIONS", "true"));
    let cause = json(&scratch.path("out/analysis.json"))["cause"].take();
    assert_eq!((&cause["rule"], &cause["turn"]), (&json!("history-poisoned"), &json!(1)));
    assert_eq!((&cause["origin"]["turn"], &cause["origin"]["step"]), (&json!(1), &json!(1)));

    let (annotations, summary): (Vec<_>, Vec<_>) =
        ci.stdout.lines().partition(|it| it.starts_with("::"));
    let shown = scratch.run(&["show", "log"]).stdout;
    let files =
        ["report.html", "report.md", "junit.xml"].map(|name| scratch.text(&format!("out/{name}")));
    for view in [&annotations.concat(), &summary.concat(), &shown].into_iter().chain(&files) {
        assert_has(view, "conv-1, turn 2, step 2: the result of dump [REDACTED");
        assert!(!view.contains(&fake_token(1)));
    }
    assert_eq!(annotations.len(), 1);
    assert_has(&files[0], r##"<a href="#c1-t2-s2">conv-1, turn 2, step 2: "##);
    assert_eq!(files[2].matches("\nOrigin: conv-1, turn 2, step 2").count(), 3);
    assert_in_order(
        &shown,
        &["2 tool", "The failure in conv-1, turn 2 has its origin here", "3 tool"],
    );
}

#[test]
fn one_refusal_has_an_origin_only_if_the_session_did_not_recover() {
    let cause = |after: &[Value]| {
        read(lines(&[&overflow("dump", 1), after].concat())).analysis["cause"].take()
    };
    let stuck = cause(&[]);
    assert_eq!((&stuck["rule"], &stuck["origin"]["step"]), (&json!("turn-failed"), &json!(1)));
    assert_eq!(cause(&[prompt("Go on"), reply("Yes"), answer("Yes")]).get("origin"), None);
}

#[test]
fn a_foreign_thinking_block_is_found_also_in_a_report_that_keeps_no_reasoning() {
    let user = |text| json!({"type": "user", "sessionId": "s", "uuid": text, "message": {"role": "user", "content": text}});
    let says = |id: &str, model: &str, content: Value| {
        let message = json!({"id": id, "role": "assistant", "model": model, "content": content, "stop_reason": "end_turn"});
        json!({"type": "assistant", "sessionId": "s", "uuid": id, "message": message})
    };
    let text = |text: &str| json!({"type": "text", "text": text});
    let thinks = json!([{"type": "thinking", "thinking": "Hm."}, text("Yes.")]);
    let refused = |id| {
        let error = says(
            id,
            "<synthetic>",
            json!([text("API Error: 400 Invalid signature in thinking block")]),
        );
        with(error, "isApiErrorMessage", true)
    };
    let session = lines(&[
        user("1"),
        says("a", "own", thinks.clone()),
        user("2"),
        says("b", "other", json!([text("Yes.")])),
        user("3"),
        says("c", "other", thinks.clone()),
        user("4"),
        says("d", "other", thinks),
        user("5"),
        refused("e"),
        user("6"),
        refused("f"),
    ]);
    let scratch = Scratch::new().with("log", session);
    scratch.run(&["log", "-o", "first"]);
    for input in ["log", "first"] {
        let cause = scratch.extract(&[input]).analysis["cause"].take();
        assert_eq!([&cause["turn"], &cause["origin"]["turn"], &cause["origin"]["step"]], [4, 2, 0]);
    }
}
