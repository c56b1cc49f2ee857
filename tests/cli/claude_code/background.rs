//! A stream's sub-agents, and the results that are held back while they run.

use super::*;

fn under(record: Value) -> Value {
    with(record, json!({"parent_tool_use_id": "a"}))
}

fn launch() -> Vec<Value> {
    let launched = json!({"tool_use_result": {"status": "async_launched", "agentId": "x"}});
    vec![call("a", "Agent"), with(result("a", "Begun.", false), launched), answer("Asked.")]
}

fn notice(status: &str, summary: &str) -> Value {
    system("task_notification", json!({"task_id": "x", "status": status, "summary": summary}))
}

fn numbered(words: &str, index: u64) -> Value {
    with(success(words), json!({"result_index": index}))
}

fn after_launch(records: &[Value]) -> Run {
    read_stream(&[&launch(), records].concat())
}

#[test]
fn held_results_end_their_own_turns() {
    let work =
        [under(answer("Nine.")), notice("completed", "Nine."), init("s"), answer("It is nine.")];
    let (first, second) = (numbered("Asked.", 0), numbered("It is nine.", 1));
    for results in [vec![first.clone(), second], vec![success("It is nine.")]] {
        let run = after_launch(&[&work[..], &results].concat());
        assert_eq!(of_turns(&run, "final"), json!(["Asked.", "It is nine."]));
        assert_eq!(run.conversations[1]["turns"][0]["final"], "Nine.");
        assert_eq!(run.analysis["verdict"], "ok");
    }
    let cut_off = after_launch(&[&work[..], &[first]].concat());
    assert_eq!(cut_off.statuses(), ["completed", "incomplete", "completed"]);
}

#[test]
fn a_resumed_process_does_not_end_the_turn_of_a_killed_one() {
    let run = after_launch(&[init("s"), answer("Again."), numbered("Again.", 0)]);
    assert_eq!(run.statuses(), ["incomplete", "completed"]);
}

#[test]
fn a_background_agent_ends_with_its_notice_and_not_with_its_launch() {
    let working = under(call("b", "Bash"));
    for (last, status) in [
        (notice("completed", "Nine."), "completed"),
        (notice("failed", "It broke."), "failed"),
        (notice("stopped", ""), "cancelled"),
        (system("status", json!({})), "incomplete"),
    ] {
        let run = after_launch(&[working.clone(), last, success("Asked.")]);
        assert_eq!(run.statuses(), ["completed", status]);
    }
    let error = "Agent terminated early due to an API error: API Error: 400 No such model";
    let silent = after_launch(&[notice("failed", error), success("Asked.")]);
    let ending = &silent.analysis["conversations"][1]["turns"][0];
    assert_eq!(ending["terminationReason"]["category"], "invalid_request");
}

#[test]
fn a_sub_agents_answer_and_its_tokens_come_from_beside_the_framed_result() {
    let report = json!({"agentId": "x", "content": [text("Nine.")], "usage": {"input_tokens": 20}});
    let framed =
        with(result("a", "Report:\n  Nine.\nid: x", false), json!({"tool_use_result": report}));
    for (last, input_tokens) in [(result("b", "", false), 3 + 20), (answer("Nine."), 3 + 3)] {
        let work = [call("a", "Agent"), under(call("b", "Bash")), under(last)];
        let run = read_stream(&[&work[..], &[framed.clone(), success("Done.")]].concat());
        assert_eq!(run.conversations[1]["turns"][0]["final"], "Nine.");
        let usage = &run.analysis["conversations"][1]["turns"][0]["usage"];
        assert_eq!(usage["inputTokens"], input_tokens);
    }
}

#[test]
fn an_api_error_fails_a_sub_agent_though_its_parent_is_handed_an_answer() {
    let error = under(with(synthetic("API Error: 500"), json!({"error": "server_error"})));
    let returned = result("a", "API Error: 500", false);
    let run = read_stream(&[call("a", "Agent"), error, returned, success("Done.")]);
    assert_eq!(run.statuses(), ["completed", "failed"]);
}

#[test]
fn the_tool_that_is_listed_as_task_is_called_as_agent() {
    let init = with(init("s"), json!({"tools": ["Task", "Bash"]}));
    let run = read(lines(&[init, call("a", "Agent"), result("a", "No.", true), success("Done.")]));
    let coverage = json!({"covered": ["Agent"], "uncovered": ["Bash"], "notOffered": []});
    assert_eq!(run.analysis["conversations"][0]["toolCoverage"], coverage);
}
