use super::*;
use crate::support::{assert_has, lines, read, read_folder, read_sample};

#[test]
fn the_sample_is_a_session_and_its_sub_agent() {
    let run = read_sample("claude-code/project");
    assert_eq!(run.statuses(), ["completed", "cancelled", "completed"]);
    assert_eq!(parents(&run), json!([null, "conv-1"]));
    assert_eq!(run.ending(0)["usage"]["outputTokens"], 96 + 38);
    assert_eq!(run.ending(0)["durationMs"], 15_000);
    assert_eq!(run.warnings(), "");
}

#[test]
fn lines_of_one_response_are_one_step_whose_tokens_count_once() {
    let tool = |id| json!({"type": "tool_use", "id": id, "name": "Read", "input": {}});
    let run = read_session(&[
        user("go"),
        line("m", text("First."), None, 1),
        line("m", tool("a"), Some("tool_use"), 40),
        result("a", json!([text("x"), {"type": "image"}, {"type": "document"}]), false),
        line("m", text(" \n"), None, 2),
        line("m", text("Second."), None, 2),
        line("m", tool("b"), None, 2),
    ]);
    let steps = json!([
        {"kind": "assistant", "content": "First.\n\nSecond.", "stopReason": "tool_use", "toolCallCount": 2},
        {"kind": "tool", "name": "Read", "toolCallId": "a", "args": {}, "result": "x\n[image]\n[document]"},
    ]);
    assert_eq!(run.turn(0)["steps"], steps);
    let usage = json!({"inputTokens": 3, "outputTokens": 40, "cacheReadTokens": 50, "totalInputTokens": 53});
    assert_eq!(run.ending(0)["usage"], usage);
    assert_eq!(run.ending(0)["unfinishedCalls"][0]["toolCallId"], "b");
}

#[test]
fn only_what_a_person_asked_of_the_model_is_a_prompt() {
    let queued = |mode| {
        let attachment = json!({"type": "queued_command", "prompt": "also", "commandMode": mode});
        json!({"type": "attachment", "attachment": attachment})
    };
    let run = read_session(&[
        answer("unasked"),
        user("<command-name>/clear</command-name>"),
        user("<local-command-stdout></local-command-stdout>"),
        user(
            "<command-message>x</command-message><command-name>/fix</command-name><command-args>it</command-args>",
        ),
        with(user("expanded"), json!({"isMeta": true})),
        answer("fixed"),
        user(json!([text("<ide_selection>a</ide_selection>"), text("one"), text("two")])),
        queued("prompt"),
        queued("task-notification"),
        with(user("so far"), json!({"isCompactSummary": true})),
        user(json!([text("<system-reminder>b</system-reminder>")])),
        user(json!([{"type": "image"}])),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>a</bash-stdout>"),
        synthetic("No response requested."),
    ]);
    assert_eq!(of_turns(&run, "user"), json!([null, "/fix it", "one\n\ntwo\n\nalso", "[image]"]));
}

#[test]
fn the_last_thing_in_a_turn_decides_its_status() {
    let error = with(synthetic("API Error: slow down"), json!({"error": "rate_limit"}));
    let stop = |reason| line("m", text("so"), reason, 1);
    let retry = json!({"type": "system", "subtype": "api_error", "error": {"status": 529}});
    for (records, status, code) in [
        (vec![], "incomplete", None),
        (vec![stop(None), retry.clone()], "completed", None),
        (vec![line("m", json!({"type": "thinking"}), None, 1)], "incomplete", None),
        (vec![stop(Some("max_tokens"))], "failed", Some("max_tokens")),
        (vec![stop(Some("refusal"))], "failed", Some("refusal")),
        (vec![error.clone(), retry], "failed", Some("rate_limit")),
        (vec![error, answer("after all")], "completed", None),
        (vec![synthetic("half"), user("[Request interrupted by user]")], "cancelled", None),
        (vec![call("a", "AskUserQuestion")], "paused", None),
        (vec![call("a", "AskUserQuestion"), user("never mind")], "incomplete", None),
        (vec![call("a", "ExitPlanMode"), result("a", "yes", false)], "incomplete", None),
    ] {
        let run = read_session(&[vec![user("go")], records.clone()].concat());
        let found = (run.statuses()[0], run.ending(0)["errorCode"].as_str());
        assert_eq!(found, (status, code), "{records:?}");
        assert_eq!(run.turn(0)["final"].is_string(), status == "completed");
    }
}

#[test]
fn a_repeated_uuid_is_dropped_and_repeated_text_is_not() {
    let copy = with(user("changed"), json!({"uuid": "s0", "parentUuid": null}));
    let run = read_session(&[user("again"), user("again"), copy]);
    assert_eq!(of_turns(&run, "user"), json!(["again", "again"]));
}

#[test]
fn a_new_id_starts_a_conversation_only_at_a_root() {
    let resumed = session("a", &[user("1"), with(user("2"), json!({"sessionId": "b"}))]);
    let title = lines([&json!({"type": "ai-title", "sessionId": "c"})]);
    let run = read(resumed + &title + &session("c", &[user("3")]));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["b", "c"]));
    assert_eq!(of_turns(&run, "user"), json!(["1", "2"]));
}

#[test]
fn copied_history_keeps_its_steps_and_counts_its_tokens_once() {
    let history = [user("go"), answer("done")];
    let run = read_folder(&[("a", session("a", &history)), ("b", session("b", &history))]);
    assert_eq!(run.conversations[0]["turns"], run.conversations[1]["turns"]);
    assert_eq!(run.ending(0)["usage"]["outputTokens"], 5);
    assert_eq!(run.analysis["conversations"][1]["turns"][0]["usage"], Value::Null);
    assert_has(&run.notes(), "tokens of 1 response");
}

#[test]
fn sub_agents_follow_their_parent_by_their_first_time() {
    let launch = with(result("t", "", false), json!({"toolUseResult": {"agentId": "inner"}}));
    let run = read_folder(&[
        ("agent-inner.jsonl", agent("inner", 3, &[user("inner")])),
        ("agent-late.jsonl", agent("late", 2, &[user("late")])),
        ("agent-soon.jsonl", agent("soon", 1, &[user("soon"), call("t", "Agent"), launch])),
        ("agent-soon.meta.json", r#"{"agentType":"Explore"}"#.into()),
        ("s.jsonl", session("s", &[user("main")])),
    ]);
    let prompts: Vec<_> = items(&run.conversations).map(|it| &it["turns"][0]["user"]).collect();
    assert_eq!(prompts, ["main", "soon", "inner", "late"]);
    assert_eq!(parents(&run), json!([null, "conv-1", "conv-2", "conv-1"]));
    assert_eq!(run.notes(), "");
}

#[test]
fn sub_agents_that_name_each_other_and_have_no_session_are_kept() {
    let starts = |other| {
        let launch = with(result("t", "", false), json!({"toolUseResult": {"agentId": other}}));
        [call("t", "Agent"), launch]
    };
    let run = read(agent("a", 1, &starts("b")) + &agent("b", 2, &starts("a")));
    assert_eq!(parents(&run), json!([null, "conv-1"]));
    assert_has(&run.notes(), "1 sub-agent whose session was not given");
}

#[test]
fn interleaved_sidechains_are_told_apart_by_their_roots() {
    let shared = json!({"sessionId": "s", "isSidechain": true});
    let [a, b] = ["a", "b"].map(|tag| chain(tag, shared.clone(), &[user(tag), answer(tag)]));
    let run = read(session("s", &[user("go")]) + &lines([&a[0], &b[0], &a[1], &b[1], &a[0]]));
    let finals: Value =
        items(&run.conversations).map(|it| it["turns"][0]["final"].clone()).collect();
    assert_eq!(finals, json!([null, "a", "b"]));
    assert_eq!(parents(&run), json!([null, "conv-1", "conv-1"]));
}

#[test]
fn a_stray_result_and_a_misshapen_message_are_warned_of() {
    let odd = json!({"type": "user", "message": 7});
    let run = read_session(&[user("go"), odd, result("x", "late", false), json!({"type": "new"})]);
    assert_eq!(run.turn(0)["steps"][0]["name"], "unknown");
    assert_has(&run.warnings(), "no call was recorded for 1 tool result at line 3");
    assert_has(&run.warnings(), "1 record at line 2: not of the expected shape");
}

#[test]
fn a_session_reads_the_same_as_a_list_indented_or_after_a_torn_line() {
    let records = chain("s", json!({"sessionId": "s"}), &[user("go"), answer("done")]);
    let plain = read(lines(&records));
    assert_eq!(plain.statuses(), ["completed"]);
    let indented = records.iter().map(|record| format!("{record:#}\n")).collect();
    let torn = format!("{}\n{{\"parentUuid\":\"s0\",\"mess{}\n", records[0], records[1]);
    for form in [json!(records).to_string(), indented, torn] {
        assert_eq!(read(&form).written, plain.written, "{form}");
    }
}
