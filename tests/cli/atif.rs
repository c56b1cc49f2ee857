//! ATIF trajectories, and the Harbor trials around them.

use serde_json::{Value, json};

use crate::support::*;

fn trajectory(session: &str, steps: &[Value]) -> Value {
    let agent = json!({"name": "demo", "version": "1"});
    json!({"schema_version": "ATIF-v1.7", "session_id": session, "agent": agent, "steps": steps})
}

fn step(source: &str, text: &str) -> Value {
    json!({"step_id": 1, "source": source, "message": text})
}

/// An agent step with calls given as name and id.
fn act(calls: &[(&str, &str)], results: Value) -> Value {
    let call = |(name, id): &(_, _)| json!({"function_name": name, "tool_call_id": id});
    let step = with(step("agent", ""), "tool_calls", calls.iter().map(call).collect::<Value>());
    with(step, "observation", json!({"results": results}))
}

fn steps(steps: &[Value]) -> Run {
    read(trajectory("s", steps).to_string())
}

fn folder(files: &[(&str, Value)]) -> Run {
    read_folder(&files.iter().map(|(name, it)| (*name, it.to_string())).collect::<Vec<_>>())
}

fn tools(run: &Run) -> Value {
    let tools = items(&run.turn(0)["steps"]).filter(|step| step["kind"] == "tool");
    tools.map(|step| json!([step["name"], step["result"]])).collect()
}

fn result(exception: Option<&str>) -> Value {
    let info = exception.map(|name| json!({"exception_type": name, "exception_message": "no"}));
    json!({"task_name": "task", "trial_name": "task__1", "exception_info": info})
}

#[test]
fn the_sample_timed_out_in_a_call() {
    let run = read_sample("atif/timed-out-trial");
    assert_eq!(run.statuses(), ["timed-out"]);
    assert_eq!(run.ending(0)["errorCode"], "AgentTimeoutError");
    assert_eq!(run.ending(0)["unfinishedCalls"][0]["toolCallId"], "call_3");
    assert_eq!(run.ending(0)["usage"]["inputTokens"], 1742);
    let conversation = &run.analysis["conversations"][0];
    assert_eq!(conversation["advertisedTools"], json!(["bash", "finish"]));
    assert_eq!(conversation["models"], json!(["gpt-5-mini"]));
}

#[test]
fn user_steps_open_turns_except_for_a_hand_off() {
    let compaction = with(step("system", ""), "extra", json!({"context_management": {}}));
    let parts =
        json!([{"type": "text", "text": "B"}, {"type": "image"}, {"type": "text", "text": "C"}]);
    let run = steps(&[
        step("agent", "Hello."),
        step("user", "A"),
        step("system", "A reminder."),
        with(step("user", ""), "message", parts),
        act(&[("ls", "1")], json!([{"content": "x"}])),
        compaction.clone(),
        step("user", "A hand-off."),
        step("agent", "Done."),
        compaction,
        step("user", "D"),
    ]);
    let turns = &run.conversations[0]["turns"];
    assert_eq!(column(turns, "user"), json!([null, "A\n\nB\nC", "D"]));
    assert_eq!(column(turns, "final"), json!(["Hello.", "Done.", null]));
    assert_eq!(run.statuses(), ["completed", "completed", "incomplete"]);
}

#[test]
fn results_find_their_calls() {
    let to = |id: &str, text: &str| json!({"source_call_id": id, "content": text});
    let (both, loose) = ([("a", "1"), ("b", "2")], json!({"content": "screen"}));
    for (calls, results, expected) in [
        (
            &both[..],
            json!([to("2", "x"), to("1", "y"), to("2", "z")]),
            json!([["b", "x\nz"], ["a", "y"]]),
        ),
        (&both, json!([loose, to("1", "x")]), json!([["b", "screen"], ["a", "x"]])),
        (&both, json!([loose]), json!([["a", "screen"], ["b", null]])),
        (
            &[("a", "1"), ("b", "1")],
            json!([to("1", "x"), to("1", "y")]),
            json!([["a", "x"], ["b", "y"]]),
        ),
        (&[], json!([loose]), json!([["observation", "screen"]])),
        (&[], json!([{"content": {"rows": 2}}]), json!([["observation", r#"{"rows":2}"#]])),
    ] {
        let run = steps(&[act(calls, results)]);
        assert_eq!(tools(&run), expected);
        assert_eq!(run.ending(0)["unfinishedCalls"], json!([]));
        assert_eq!(run.ending(0)["tools"], calls.iter().map(|call| call.0).collect::<Value>());
    }
}

#[test]
fn an_id_used_again_does_not_answer_an_earlier_steps_call() {
    let failed = json!([{"source_call_id": "1", "content": "no", "extra": {"is_error": true}}]);
    let by_program = with(act(&[("b", "1")], failed), "llm_call_count", 0);
    let run = steps(&[act(&[("a", "1")], json!([])), by_program]);
    assert_eq!(column(&run.turn(0)["steps"], "error"), json!([null, true]));
    assert_eq!(column(&run.ending(0)["unfinishedCalls"], "name"), json!(["a"]));
}

#[test]
fn a_trials_result_decides_the_last_turn() {
    let busy = [step("user", "Go."), act(&[("ls", "1")], json!([{"content": "x"}]))];
    let run = trajectory("s", &[busy.clone(), busy].concat());
    for (exception, status, phase) in [
        (None, "completed", None),
        (Some("VerifierTimeoutError"), "completed", None),
        (Some("CancelledError"), "cancelled", Some("turn")),
        (Some("AgentSetupTimeoutError"), "timed-out", Some("prepare_turn")),
        (Some("ValueError"), "failed", Some("turn")),
    ] {
        let run =
            folder(&[("t/agent/run.json", run.clone()), ("t/result.json", result(exception))]);
        assert_eq!(run.statuses(), ["incomplete", status]);
        assert_eq!(run.ending(1)["phase"].as_str(), phase);
    }
    let other = folder(&[("a/agent/run.json", run), ("b/result.json", result(Some("OSError")))]);
    assert_eq!(other.statuses(), ["incomplete", "incomplete"]);
    assert!(other.findings().contains(&"error run-failed".into()));
    assert_eq!(steps(&[act(&[("finish", "1")], json!([]))]).statuses(), ["completed"]);
}

#[test]
fn markers_alone_open_turns_and_say_how_they_ended() {
    let marked = |step, marker| with(step, "extra", json!({"turnscribe": marker}));
    let failed = json!({"turn": 0, "status": "failed", "phase": "prepare_turn", "error": "busy",
        "errorCode": "rate_limit"});
    let run = trajectory(
        "s",
        &[
            marked(step("system", ""), failed),
            marked(step("user", "A"), json!({"turn": 0, "status": "paused"})),
            step("agent", "May I?"),
            step("user", "B"),
            marked(step("agent", "Done."), json!({"turn": 5, "status": "completed"})),
        ],
    );
    let run = folder(&[("agent/t.json", run), ("result.json", result(Some("OSError")))]);
    assert_eq!(run.statuses(), ["failed", "paused", "completed"]);
    let turns = &run.conversations[0]["turns"];
    assert_eq!(column(turns, "index"), json!([0, 0, 5]));
    assert_eq!(column(turns, "final"), json!([null, null, "Done."]));
    let ending = ["phase", "error", "errorCode"].map(|key| run.ending(0)[key].clone());
    assert_eq!(ending, ["prepare_turn", "busy", "rate_limit"]);
}

#[test]
fn a_continuation_joins_its_beginning_without_the_copied_steps() {
    let next = |it, name: &str| with(it, "continued_trajectory_ref", name);
    let first = next(trajectory("s", &[step("user", "Go.")]), "./t.cont-1.json");
    let copied = with(step("user", "Again."), "is_copied_context", true);
    let second = trajectory("s", &[copied, step("agent", "Done.")]);

    let run = folder(&[("t.json", first.clone()), ("t.cont-1.json", second.clone())]);
    assert_eq!(column(&run.conversations[0]["turns"], "user"), json!(["Go."]));
    assert_eq!((run.statuses(), run.warnings()), (vec!["completed"], String::new()));
    assert_eq!(read(second.to_string()).turn(0)["user"], "Again.");
    assert_has(&read(first.to_string()).warnings(), "not among the inputs: ./t.cont-1.json");
    let ring = folder(&[("t.json", first), ("t.cont-1.json", next(second, "t.json"))]);
    assert_eq!(ring.manifest["counts"]["conversations"], 1);
    assert_eq!(ring.manifest["counts"]["events"], 3);
}

#[test]
fn sub_agents_follow_their_parent_and_are_found_only_among_the_inputs() {
    let child = |session| trajectory(session, &[step("user", "Help."), step("agent", "Here.")]);
    let refs = json!([{"trajectory_path": "a.json"}, {"trajectory_id": "e"},
        {"trajectory_path": "../outside.json"}, {"trajectory_path": "main.json"}]);
    let delegate = act(&[("task", "1")], json!([{"subagent_trajectory_ref": refs}]));
    let embedded = json!([with(child("embedded"), "trajectory_id", "e")]);
    let main = with(trajectory("main", &[delegate]), "subagent_trajectories", embedded);
    let run = (Scratch::new().with("in/main.json", main.to_string()))
        .with("in/a.json", child("file").to_string())
        .with("outside.json", child("outside").to_string())
        .extract(&["in"]);
    assert_eq!(column(&run.conversations, "sessionId"), json!(["main", "file", "embedded"]));
    assert_eq!(column(&run.analysis["conversations"], "parent"), json!([null, "conv-1", "conv-1"]));
    assert_has(&run.warnings(), "not among the inputs: ../outside.json;");
}

#[test]
fn joined_listed_cut_and_deep_documents_give_what_they_hold() {
    let whole = trajectory("s", &[step("user", "Go."), step("agent", "Done.")]);
    for text in [format!("{whole}{whole:#}"), json!([whole, whole]).to_string()] {
        assert_eq!(read(text).statuses(), ["completed", "completed"]);
    }
    let text = whole.to_string();
    assert_eq!(read(text.replace("schema_version", "x")).statuses(), ["completed"]);
    let cut = read(&text[..text.len() - 9]);
    assert_eq!(cut.turn(0)["user"], "Go.");
    assert_has(&cut.warnings(), "cut off");
    let opening = format!(r#"{},"subagent_trajectories":["#, &text[..text.len() - 1]);
    let deep = read(opening.repeat(5000) + &"]}".repeat(5000));
    assert_has(&deep.warnings(), "nested more than 64 deep");
}

#[test]
fn version_2_is_refused_as_newer() {
    let run = read(lines(&[json!({"type": "meta", "meta": {"schema_version": "ATIF-v2.0"}})]));
    assert_eq!(run.code, 3);
    assert_has(&run.stderr, "ATIF-v2.0");
    assert_has(&run.stderr, "update turnscribe");
}

#[test]
fn a_part_of_an_unknown_kind_is_a_warning() {
    let run =
        steps(&[with(step("user", ""), "message", json!([{"type": "image"}, {"type": "form"}]))]);
    assert_has(&run.warnings(), "1 item of an unknown kind from demo 1: message/form (1)");
}

#[test]
fn a_result_with_no_flag_fails_by_its_text_and_an_export_keeps_the_difference() {
    let results = json!([
        {"source_call_id": "a", "content": "Error: no such page"},
        {"source_call_id": "b", "content": "Error: a title", "extra": {"is_error": false}},
        {"source_call_id": "c", "content": "Error: a title", "extra": {"tool_result_is_error": false}},
    ]);
    let acted = act(&[("get", "a"), ("get", "b"), ("get", "c")], results);
    let recording = trajectory("s", &[step("user", "Go."), acted]).to_string();
    let scratch = Scratch::new().with("run", recording);
    let expected = json!(["failed", null, null]);
    assert_eq!(scratch.extract(&["run", "--report", "atif"]).faults(), expected);
    assert_eq!(read(scratch.text("out/atif/conv-1.json")).faults(), expected);
}

#[test]
fn exported_files_have_names_that_windows_and_macos_keep_apart() {
    let turns = json!([{"index": 0, "user": "Hi", "steps": [], "final": "Hello"}]);
    let ids = ["aux", "run", "RUN", "_aux"];
    let saved = json!({"conversations": ids.map(|id| json!({"id": id, "turns": turns}))});
    let scratch = Scratch::new().with("conversation.json", saved.to_string());
    let run = scratch.extract(&["conversation.json", "--report", "atif"]);
    assert_eq!([0, 1, 2, 3].map(|at| &run.conversations[at]["id"]), ids);
    let mut names = Vec::from_iter(files_in(&scratch.path("out/atif")).into_iter().map(|it| it.0));
    names.sort();
    assert_eq!(names, ["RUN~3.json", "_aux.json", "_aux~1.json", "run.json"]);
}
