//! `diff --calls`: what counts as a difference, and how it is shown.

use serde_json::{Value, json};

use crate::manual::assert_fits_schema;
use crate::support::*;
use crate::views::fake_token;

fn says(role: &str, text: &str) -> Value {
    json!([{"role": role, "content": text}])
}

/// One response with these calls, and a result for each.
fn at_once(calls: &[(&str, Value)], result: &str) -> Value {
    let is_error = result.starts_with("Error");
    let (uses, results): (Vec<_>, Vec<_>) = (calls.iter().enumerate())
        .map(|(at, (name, args))| {
            let id = format!("c{at}");
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": args}),
                json!({"type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error}),
            )
        })
        .unzip();
    json!([{"role": "assistant", "content": uses}, {"role": "user", "content": results}])
}

fn calls(name: &str, args: Value) -> Value {
    at_once(&[(name, args)], "ok")
}

fn get(id: usize) -> Value {
    calls("get_order", json!({"id": id}))
}

fn both(a: &[Value], b: &[Value]) -> Scratch {
    let chat = |parts: &[Value]| {
        let prompt = [says("user", "Go")];
        Value::from_iter(prompt.iter().chain(parts).flat_map(items).cloned()).to_string()
    };
    Scratch::new().with("a", chat(a)).with("b", chat(b))
}

/// The aligned calls. They must agree with the exit code.
fn aligned(scratch: &Scratch) -> Value {
    let run = scratch.run(&["diff", "a", "b", "--calls", "--json"]);
    let mut diff: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(run.code, i32::from(items(&diff["calls"]).any(|it| it["status"] != "same")));
    assert_eq!(diff["same"], run.code == 0);
    diff["calls"].take()
}

fn statuses(a: &[Value], b: &[Value]) -> Value {
    column(&aligned(&both(a, b)), "status")
}

fn shown(scratch: &Scratch) -> String {
    scratch.run(&["diff", "a", "b", "--calls"]).stdout
}

#[test]
fn wording_and_turns_are_no_difference_and_both_answers_are_shown() {
    let a = [get(1), get(2), says("assistant", "Both shipped."), says("user", "Bye")];
    let b = [
        get(1),
        says("assistant", "And?"),
        says("user", "Two"),
        get(2),
        says("assistant", "Sent."),
    ];
    let scratch = both(&a, &b);
    assert_eq!(column(&aligned(&scratch), "status"), json!(["same", "same"]));
    assert_in_order(
        &shown(&scratch),
        &["the same calls", "A  Both shipped.", "That was turn 1", "B  Sent."],
    );
    assert!(!shown(&scratch).contains("incomplete"));

    let scratch = both(&[says("assistant", "Yes.")], &[says("assistant", "No.")]);
    assert_in_order(&shown(&scratch), &["Neither run makes a call", "A  Yes.", "B  No."]);
    let plain = scratch.run(&["diff", "a", "b"]);
    assert_eq!(plain.code, 1);
    assert_has(&plain.stdout, "add --calls");
}

#[test]
fn only_arguments_that_are_wording_are_left_aside() {
    let prose =
        ["the customer wants to talk to a person", "a person was asked for by the customer"];
    let uuids = ["1", "2"].map(|digit| format!("{}-aaaa-bbbb-cccc-0123456789ab", digit.repeat(8)));
    let paths = uuids.each_ref().map(|uuid| format!("/tmp/{uuid}/out"));
    for (tool, key, values, status) in [
        ("Bash", "description", ["List", "Look"], "same"),
        ("think", "thought", ["Hm", "So"], "same"),
        ("Agent", "prompt", ["Find it", "Seek it"], "same"),
        ("TodoWrite", "todos", ["Test", "Check"], "same"),
        ("transfer_to_human_agents", "summary", prose, "same"),
        ("cancel_order", "reason", prose, "same"),
        ("pay", "idempotency_key", ["k1", "k2"], "same"),
        ("Read", "file_path", [&paths[0], &paths[1]], "same"),
        ("get_order", "id", [&uuids[0], &uuids[1]], "changed"),
        ("cancel_order", "reason", ["ordered by mistake", "no longer needed"], "changed"),
        ("update_product", "description", ["Red", "Blue"], "changed"),
        ("book_room", "duration", ["30", "60"], "changed"),
        ("book_room", "from", ["on 2026-03-01 09:00:00", "on 2026-03-02 09:00:00"], "changed"),
        ("Bash", "command", prose, "changed"),
        ("Write", "content", prose, "changed"),
        ("run_sql", "query", prose, "changed"),
    ] {
        let [a, b] = values.map(|value| [calls(tool, json!({key: value}))]);
        assert_eq!(statuses(&a, &b), json!([status]), "{tool} {key}");
    }
    let [a, b] = [json!({"x": 1, "y": 2}), json!({"y": 2, "z": null, "x": 1})];
    assert_eq!(statuses(&[calls("move", a)], &[calls("move", b)]), json!(["same"]));
}

#[test]
fn a_write_says_where_its_wording_differs() {
    let mail = |verdict| {
        let message = format!("the refund that you asked for is {verdict}");
        [calls("send_email", json!({"to": "ann", "message": message}))]
    };
    let scratch = both(&mail("approved"), &mail("denied"));
    assert_eq!(aligned(&scratch)[0]["ignored"], json!(["message"]));
    assert_has(&shown(&scratch), "B has other words or ids in message");
}

#[test]
fn a_changed_argument_is_named_with_both_values_on_the_call_most_alike() {
    let book =
        |user, date| calls("book_flight", json!({"user": user, "legs": [{}, {"date": date}]}));
    let scratch = both(
        &[get(1), book("ann", "05-01")],
        &[book("bob", "06-09"), get(1), book("ann", "05-02")],
    );
    let calls = aligned(&scratch);
    assert_eq!(column(&calls, "status"), json!(["only-b", "same", "changed"]));
    assert_eq!(
        calls[2]["arguments"],
        json!([{"path": "legs[1].date", "a": "05-01", "b": "05-02"}])
    );
    assert_in_order(
        &shown(&scratch),
        &[
            "The calls differ: 1 same, 1 changed, 1 only in B. The differences include 2 writes.",
            "only in B  WRITE book_flight (turn 1, step 2)",
            "changed  WRITE book_flight (A turn 1, step 4; B turn 1, step 6)",
            r#"legs[1].date: "05-01" → "05-02""#,
        ],
    );
    let printed = scratch.run(&["diff", "a", "b", "--calls", "--json"]).stdout;
    assert_fits_schema("diff-calls", [serde_json::from_str(&printed).unwrap()]);
}

#[test]
fn long_values_are_shown_where_they_part() {
    let write =
        |end| calls("Write", json!({"file_path": "a.txt", "content": "é ".repeat(300) + end}));
    assert_in_order(
        &shown(&both(&[write("left")], &[write("right")])),
        &["a.txt", "é left", "é right"],
    );
}

#[test]
fn a_failure_on_one_side_is_a_difference_and_another_result_is_none() {
    let pay = |result| [at_once(&[("pay", json!({"sum": 5}))], result)];
    assert_eq!(statuses(&pay("receipt one"), &pay("receipt two")), json!(["same"]));
    let scratch = both(&pay("ok"), &pay("Error: card expired"));
    assert_eq!(column(&aligned(&scratch), "status"), json!(["changed"]));
    assert_in_order(&shown(&scratch), &["A  worked", "B  failed: card expired"]);
    let retried = [pay("Error: busy"), pay("ok")].concat();
    assert_eq!(statuses(&retried, &pay("ok")), json!(["only-a", "same"]));
    assert_has(&shown(&both(&pay("ok"), &[json!([pay("")[0][0]])])), "B  never returned");
}

#[test]
fn order_counts_unless_the_calls_were_made_at_once() {
    let [first, second] = [1, 2].map(|id| ("get_order", json!({"id": id})));
    let together = [at_once(&[second, first], "ok")];
    assert_eq!(statuses(&[get(1), get(2)], &together), json!(["same", "same"]));
    let moved = statuses(&[get(1), get(2), get(3)], &[get(2), get(3), get(1)]);
    assert_eq!(moved, json!(["moved", "same", "same"]));
}

#[test]
fn an_id_that_the_run_itself_created_is_no_difference() {
    let run = |id: &str| {
        [
            at_once(&[("create_ticket", json!({}))], id),
            calls("close_ticket", json!({"ticket_id": id})),
        ]
    };
    assert_eq!(statuses(&run("T-17"), &run("T-18")), json!(["same", "same"]));
}

#[test]
fn a_long_stretch_of_same_calls_is_folded_but_for_its_writes() {
    // It is longer than what is aligned at a time.
    let same: Vec<_> =
        (0..2100).map(get).chain([calls("cancel_order", json!({"id": 7}))]).collect();
    let shown = shown(&both(&[&[calls("ping", json!({}))], &same[..]].concat(), &same));
    assert_in_order(
        &shown,
        &["2101 same, 1 only in A.", "… 2100 calls: get_order", "same  WRITE cancel_order"],
    );
}

#[test]
fn a_call_is_the_same_whichever_agent_made_it() {
    let scratch = both(&[], &[calls("Grep", json!({"pattern": "round\\("}))]);
    let run = scratch.run(&["diff", &sample("claude-code/project"), "b", "--calls"]);
    assert_in_order(&run.stdout, &["only in A  Agent (conv-1, turn 1, step 2)", "same  Grep"]);
}

#[test]
fn secrets_are_compared_and_not_shown() {
    let login = |number| calls("login", json!({"with": fake_token(number)}));
    let scratch = both(&[login(1), get(1), login(2)], &[login(3), get(1), login(2)]);
    assert_eq!(column(&aligned(&scratch), "status"), json!(["changed", "same", "same"]));
    for text in [shown(&scratch), aligned(&scratch).to_string()] {
        assert!(text.contains("REDACTED") && !text.contains("ghp_"), "{text}");
    }
}
