use super::*;
use crate::support::{lines, read, read_sample};

#[test]
fn the_sample_ends_at_its_step_limit() {
    let run = read_sample("claude-code/max-turns.jsonl");
    assert_eq!(run.ending(0)["terminationReason"]["category"], "recursion_limit");
    let usage = json!({
        "inputTokens": 8, "outputTokens": 142, "cacheReadTokens": 28400, "cacheWriteTokens": 620,
        "totalInputTokens": 29028, "costUsd": 0.0131,
    });
    assert_eq!(run.ending(0)["usage"], usage);
    assert_eq!(run.ending(0)["durationMs"], 6400);
    assert_eq!(
        run.analysis["conversations"][0]["advertisedTools"],
        json!(["Bash", "Read", "Edit"])
    );
}

#[test]
fn a_result_alone_is_a_turn_and_decides_its_status() {
    for (fields, status, error) in [
        (json!({"result": "fine"}), "completed", None),
        (json!({"subtype": "success", "is_error": true, "result": "no"}), "failed", Some("no")),
        (json!({"subtype": "error_new"}), "failed", Some("error_new")),
        (json!({"subtype": "error_new", "errors": ["a", "b"]}), "failed", Some("a\nb")),
        (json!({"subtype": "error_new", "terminal_reason": "aborted_tools"}), "cancelled", None),
    ] {
        let run = read(end(fields).to_string());
        assert_eq!((run.statuses(), run.ending(0)["error"].as_str()), (vec![status], error));
        assert_eq!(run.turn(0)["final"].is_string(), status == "completed");
    }
}

#[test]
fn with_no_result_a_turn_is_incomplete_and_adds_up_its_messages() {
    let run = read(lines(&[init("s"), call("a", "Bash"), result("a", "", false), answer("done")]));
    assert_eq!(run.statuses(), ["incomplete"]);
    assert_eq!(run.ending(0)["usage"]["outputTokens"], 10);
}

#[test]
fn the_same_id_continues_a_conversation_and_a_new_one_starts_another() {
    let run = read(lines(&[
        init("a"),
        answer("killed"),
        init("a"),
        success("1"),
        init("b"),
        success("2"),
        init("a"),
        user("replayed"),
        success("3"),
    ]));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["a", "b"]));
    assert_eq!(of_turns(&run, "final"), json!([null, "1", "3"]));
    assert_eq!(of_turns(&run, "user"), json!([null, null, "replayed"]));
}

#[test]
fn a_sub_agent_ends_as_the_call_that_started_it() {
    let under = |call, record| with(record, json!({"parent_tool_use_id": call}));
    let run = read(lines(&[
        init("s"),
        call("a", "Agent"),
        call("b", "Agent"),
        under("a", user("first")),
        under("b", user("second")),
        under("a", call("c", "Agent")),
        under("c", answer("nested")),
        under("x", json!({"type": "tool_progress"})),
        result("b", "broke", true),
        result("a", "found", false),
        success("done"),
    ]));
    assert_eq!(run.statuses(), ["completed", "completed", "incomplete", "failed"]);
    assert_eq!(parents(&run), json!([null, "conv-1", "conv-2", "conv-1"]));
    assert_eq!(run.conversations[1]["turns"][0]["final"], "found");
}

#[test]
fn a_job_log_holds_a_reduced_init_and_result() {
    let init = json!({"type": "system", "subtype": "init", "message": "started", "model": "m"});
    let end = end(json!({"subtype": "error_max_turns", "is_error": true}));
    let stamp = |line| format!("2026-06-02T09:00:00.0000000Z {line}\n");
    let log = format!("Run the review\n{init:#}\n{end:#}\nCleaning up");
    let run = read(log.lines().map(stamp).collect::<String>());
    assert_eq!(run.statuses(), ["failed"]);
    assert_eq!(run.analysis["conversations"][0]["models"], json!(["m"]));
}

#[test]
fn a_cut_off_execution_file_keeps_its_whole_records() {
    let whole = format!("{:#}", json!([init("s"), answer("kept"), success("lost")]));
    let run = read(&whole[..whole.len() - 20]);
    assert_eq!(run.turn(0)["steps"][0]["content"], "kept");
    assert_eq!(run.statuses(), ["incomplete"]);
}
