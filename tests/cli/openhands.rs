//! OpenHands' event logs, of 0.x and of the SDK.

use serde_json::{Value, json};

use crate::support::{
    Run, Scratch, assert_has, column, lines, parse_lines, read, read_folder, sample, with,
};

fn action(source: &str, name: &str, args: Value) -> Value {
    json!({"source": source, "action": name, "args": args})
}

fn says(source: &str, text: &str) -> Value {
    action(source, "message", json!({"content": text}))
}

fn observed(name: &str, content: &str, extras: Value) -> Value {
    json!({"source": "agent", "observation": name, "content": content, "extras": extras})
}

fn state(name: &str, reason: &str) -> Value {
    observed("agent_state_changed", "", json!({"agent_state": name, "reason": reason}))
}

/// Makes `event` belong to the call `own` of a response that calls these tools, each by its name.
fn of_call(event: Value, own: &str, tools: &[&str]) -> Value {
    let call = |name| json!({"id": name, "function": {"name": name, "arguments": "{}"}});
    let message =
        json!({"content": "Well.", "tool_calls": Value::from_iter(tools.iter().map(call))});
    let response = json!({"id": "r", "choices": [{"message": message}],
                          "usage": {"prompt_tokens": 10, "completion_tokens": 2}});
    let metadata = json!({"function_name": own, "tool_call_id": own, "model_response": response});
    with(event, "tool_call_metadata", metadata)
}

fn runs(own: &str, tools: &[&str]) -> Value {
    of_call(action("agent", "run", json!({})), own, tools)
}

fn exits(code: i64, own: &str, tools: &[&str]) -> Value {
    of_call(observed("run", "out", json!({"metadata": {"exit_code": code}})), own, tools)
}

/// Gives events of 0.x their ids, and times in this minute.
fn numbered_in(minute: usize, events: &[Value]) -> Vec<Value> {
    let time = |id| format!("2026-01-05T10:{minute:02}:{id:02}");
    let number =
        |(id, it): (usize, &Value)| with(with(it.clone(), "id", id), "timestamp", time(id));
    events.iter().enumerate().map(number).collect()
}

/// Reads a prompt and these events of 0.x.
fn read_v0(events: &[Value]) -> Run {
    read(json!(numbered_in(0, &[&[says("user", "Go.")], events].concat())).to_string())
}

fn sdk(kind: &str, source: &str, fields: Value) -> Value {
    with(with(fields, "kind", kind), "source", source)
}

fn message(source: &str, text: &str) -> Value {
    sdk(
        "MessageEvent",
        source,
        json!({"llm_message": {"content": [{"type": "text", "text": text}]}}),
    )
}

fn calls(tool: &str) -> Value {
    let fields = json!({"tool_name": tool, "tool_call_id": tool, "llm_response_id": "r",
                        "action": {"message": "Done."}, "tool_call": {"arguments": "{}"}});
    sdk("ActionEvent", "agent", fields)
}

fn answers(kind: &str, tool: &str, key: &str, value: Value) -> Value {
    with(sdk(kind, "environment", json!({"tool_name": tool, "tool_call_id": tool})), key, value)
}

fn returns(tool: &str) -> Value {
    answers("ObservationEvent", tool, "observation", json!({"content": []}))
}

fn update(key: &str, value: Value) -> Value {
    sdk("ConversationStateUpdateEvent", "environment", json!({"key": key, "value": value}))
}

/// A prompt and these events of the SDK, with their ids.
fn prompted(events: &[Value]) -> Vec<Value> {
    let all = [message("user", "Go.")].into_iter().chain(events.iter().cloned());
    all.enumerate().map(|(at, event)| with(event, "id", format!("e{at}"))).collect()
}

fn read_sdk(events: &[Value]) -> Run {
    read(lines(&prompted(events)))
}

fn status_and_reason(run: &Run) -> (&str, &str) {
    assert_eq!(run.warnings(), "");
    let category = run.ending(0)["terminationReason"]["category"].as_str();
    (run.statuses()[0], category.unwrap_or_default())
}

#[test]
fn the_last_thing_decides_how_a_turn_of_0x_ends() {
    let (call, result) = (runs("a", &["a"]), exits(0, "a", &["a"]));
    let error = |reason| state("error", reason);
    for (events, ending) in [
        (vec![says("agent", "Yes."), state("stopped", "")], ("completed", "completed")),
        (
            vec![error("Agent got stuck in a loop"), state("stopped", "")],
            ("failed", "tool_loop_guard"),
        ),
        (vec![error("STATUS$ERROR_LLM_OUT_OF_CREDITS"), error("")], ("failed", "out_of_credit")),
        (
            vec![observed("error", "429 slow down", json!({})), error("")],
            ("failed", "rate_limited"),
        ),
        (vec![error("broken"), says("agent", "Yes.")], ("completed", "completed")),
        (vec![call.clone(), state("stopped", ""), result.clone()], ("cancelled", "cancelled")),
        (vec![call.clone(), state("awaiting_user_confirmation", "")], ("paused", "suspended")),
        (vec![state("paused", ""), state("running", "")], ("incomplete", "")),
        (vec![call, result], ("incomplete", "")),
    ] {
        assert_eq!(status_and_reason(&read_v0(&events)), ending, "{events:?}");
    }
}

#[test]
fn a_response_counts_once_and_its_finish_is_the_answer() {
    let tools = ["a", "b", "finish"];
    let finish = action("agent", "finish", json!({"final_thought": "Done."}));
    let run = read_v0(&[
        runs("a", &tools),
        exits(2, "a", &tools),
        runs("b", &tools),
        exits(-1, "b", &tools),
        of_call(finish, "finish", &tools),
    ]);
    let steps = &run.turn(0)["steps"];
    assert_eq!(
        steps[0],
        json!({"kind": "assistant", "content": "Well.\n\nDone.", "toolCallCount": 2})
    );
    assert_eq!(column(steps, "error"), json!([null, true, null]));
    assert_eq!(run.turn(0)["final"], "Done.");
    assert_eq!(run.ending(0)["tools"], json!(["a", "b"]));
    assert_eq!(run.ending(0)["usage"], json!({"inputTokens": 10, "outputTokens": 2}));
}

#[test]
fn a_finish_without_words_is_no_empty_answer() {
    let mut finish = of_call(action("agent", "finish", json!({})), "finish", &["finish"]);
    let choice = &mut finish["tool_call_metadata"]["model_response"]["choices"][0];
    (choice["message"]["content"], choice["finish_reason"]) = (json!(null), json!("tool_calls"));
    assert_eq!(read_v0(&[finish]).analysis["verdict"], "ok");
    assert_eq!(read_v0(&[says("agent", "")]).findings(), ["warning empty-answer"]);
}

#[test]
fn an_early_action_is_answered_by_its_cause_and_the_users_own_is_no_step() {
    let run = read_v0(&[
        action("agent", "run", json!({"command": "ls", "thought": "Look."})),
        action("user", "run", json!({"command": "pwd"})),
        with(observed("run", "/srv", json!({"exit_code": 0})), "cause", 2),
        with(observed("run", "no such folder", json!({"exit_code": 2})), "cause", 1),
        action("agent", "finish", json!({"thought": "It is gone."})),
    ]);
    let steps = &run.turn(0)["steps"];
    assert_eq!(column(steps, "content"), json!(["Look.", null, "It is gone."]));
    assert_eq!((&steps[1]["name"], &steps[1]["result"]), (&json!("run"), &json!("no such folder")));
    assert_eq!(run.findings(), ["info tool-error"]);
}

#[test]
fn a_sub_agents_task_and_answer_are_not_those_of_the_turn() {
    let run = read_v0(&[
        action("agent", "delegate", json!({})),
        says("user", "TASK: browse"),
        action("agent", "finish", json!({"thought": "Seen."})),
        observed("delegate", "It finished.", json!({})),
    ]);
    assert_eq!(run.statuses(), ["incomplete"]);
    assert_eq!(run.turn(0)["steps"][2]["result"], "It finished.");
}

#[test]
fn running_totals_give_each_turn_its_share() {
    let total = |tokens: u64| {
        json!({"accumulated_cost": tokens as f64 / 100.0,
               "accumulated_token_usage": {"prompt_tokens": tokens, "completion_tokens": tokens / 25}})
    };
    let stats = |it| update("stats", json!({"usage_to_metrics": {"a": total(it), "b": total(25)}}));
    let v0 = read_v0(&[
        with(runs("a", &["a"]), "llm_metrics", total(50)),
        says("user", "More."),
        with(says("agent", "Yes."), "llm_metrics", total(125)),
    ]);
    let sdk =
        read_sdk(&[message("agent", "Yes."), stats(25), message("user", "More."), stats(100)]);
    for run in [v0, sdk] {
        assert_eq!(
            run.ending(0)["usage"],
            json!({"inputTokens": 50, "outputTokens": 2, "costUsd": 0.5})
        );
        assert_eq!(
            run.ending(1)["usage"],
            json!({"inputTokens": 75, "outputTokens": 3, "costUsd": 0.75})
        );
    }
}

#[test]
fn the_last_thing_decides_how_a_turn_of_the_sdk_ends() {
    let error =
        |code| sdk("ConversationErrorEvent", "agent", json!({"code": code, "detail": "No."}));
    let status = |name| update("execution_status", json!(name));
    let by_user = |kind| sdk(kind, "user", json!({}));
    for (events, ending) in [
        (
            vec![calls("a"), calls("finish"), returns("a"), returns("finish")],
            ("completed", "completed"),
        ),
        (vec![error("MaxIterationsReached")], ("failed", "recursion_limit")),
        (
            vec![error("LLMContextWindowExceedError"), status("error")],
            ("failed", "context_overflow"),
        ),
        (
            vec![error("Other"), message("agent", "Yes."), status("stuck")],
            ("completed", "completed"),
        ),
        (vec![status("stuck"), message("user", "Again.")], ("failed", "tool_loop_guard")),
        (vec![calls("a"), status("waiting_for_confirmation")], ("paused", "suspended")),
        (vec![by_user("PauseEvent")], ("paused", "suspended")),
        (vec![calls("a"), by_user("InterruptEvent")], ("cancelled", "cancelled")),
        (vec![by_user("PauseEvent"), calls("a")], ("incomplete", "")),
        (vec![message("agent", ""), message("environment", "Use a tool.")], ("incomplete", "")),
    ] {
        assert_eq!(status_and_reason(&read_sdk(&events)), ending, "{events:?}");
    }
}

#[test]
fn a_rejection_tells_a_hook_from_the_user() {
    let rejects = |tool| answers("UserRejectObservation", tool, "rejection_reason", json!("No."));
    let by_hook = with(rejects("b"), "rejection_source", "hook");
    let run = read_sdk(&[calls("a"), calls("b"), rejects("a"), by_hook, message("agent", "Fine.")]);
    assert_eq!(column(&run.turn(0)["steps"], "error"), json!([null, true, true, null]));
    let denials = run.findings().into_iter().filter(|it| it == "warning permission-denied");
    assert_eq!(denials.count(), 1);
}

#[test]
fn a_folder_is_one_conversation_in_the_order_of_its_numbers() {
    let prompts = numbered_in(0, &Vec::from_iter((0..12).map(|at| says("user", &at.to_string()))));
    let file = |it: &Value| (format!("in/s/events/{}.json", it["id"]), it.to_string());
    let scratch =
        prompts.iter().map(file).fold(Scratch::new(), |all, (name, it)| all.with(&name, it));
    let scratch = scratch
        .with("in/s/event_cache/0-5.json", json!(prompts[..5]).to_string())
        .with("in/s/metadata.json", r#"{"title": "Counting"}"#)
        .with("in/s/events/12.json", r#"{"id": 12, "timestamp": "2026", "source": "agent", "mess"#);
    let run = scratch.extract(&["in"]);
    let expected = Value::from_iter((0..12).map(|at| at.to_string()));
    assert_eq!(column(&run.conversations[0]["turns"], "user"), expected);
    assert_eq!(run.manifest["counts"]["conversations"], 1);
    assert_has(&run.warnings(), "12.json: skipped 1 record");

    scratch.run(&["batch", "in", &sample("openhands/rate-limited"), "-o", "all"]);
    let rows = json!(parse_lines(&scratch.text("all/index.jsonl")));
    assert_eq!(column(&rows, "turns"), json!([2, 12]));
}

#[test]
fn a_state_gives_its_id_and_status_to_the_pages_beside_it() {
    let events = prompted(&[calls("a"), returns("a")]);
    let state =
        json!({"id": "s1", "agent": {"llm": {"api_key": "private"}}, "execution_status": "stuck"});
    let run = read_folder(&[
        ("1.json", json!({"items": events[..2], "next_page_id": "e2"}).to_string()),
        ("2.json", json!({"items": events[2..], "next_page_id": null}).to_string()),
        ("base_state.json", state.to_string()),
    ]);
    assert_eq!(column(&run.conversations, "sessionId"), json!(["s1"]));
    assert_eq!(status_and_reason(&run), ("failed", "tool_loop_guard"));
    assert!(!format!("{run:?}").contains("private"));
    assert_has(&read(state.to_string()).notes(), "this state has no events");
}

#[test]
fn joined_logs_and_the_lines_of_a_benchmark_are_conversations_of_their_own() {
    let log = |minute| numbered_in(minute, &[says("user", "Go."), says("agent", "Yes.")]);
    let joined = lines(&log(0)) + &lines(&log(1)) + &lines(&prompted(&[]));
    assert_eq!(read(joined).statuses(), ["completed", "completed", "incomplete"]);
    assert_eq!(read(format!("{0}\n{0}", json!(log(0)))).statuses(), ["completed", "completed"]);

    let run = read(lines(&[
        json!({"history": log(0)[..1], "error": "RuntimeError: Agent reached maximum iteration."}),
        json!({"history": [log(1)], "error": null}),
    ]));
    assert_eq!(run.statuses(), ["failed", "completed"]);
    assert_eq!(status_and_reason(&run), ("failed", "recursion_limit"));
}

#[test]
fn an_unknown_kind_is_counted() {
    let run = read_sdk(&[sdk("ACPToolCallEvent", "agent", json!({"tool_call_id": "a"}))]);
    assert_has(&run.warnings(), "ACPToolCallEvent (1)");
    assert_has(&read_v0(&[action("agent", "doze", json!({}))]).warnings(), "doze (1)");
}

#[test]
fn a_lost_file_of_the_sdk_is_warned_of() {
    let events = prompted(&[message("agent", "Yes.")]);
    let cut =
        r#"{"id":"5e0c41d7-2b6a-4f90-8c13-9a7d3e60b201","timestamp":"2026-01-05T10:00:00","sou"#;
    let run = read_folder(&[
        ("events/event-00000-a.json", events[0].to_string()),
        ("events/event-00001-b.json", cut.to_owned()),
        ("events/event-00002-c.json", events[1].to_string()),
    ]);
    assert_eq!(column(&run.manifest["inputs"], "dialect"), json!(["openhands", "openhands"]));
    assert_has(&run.warnings(), "event-00002-c.json: the event before this one is missing");
}
