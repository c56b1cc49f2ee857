//! The task folders of Cline and Roo Code, and the sessions of Cline's SDK.

use serde_json::{Value, json};

use crate::support::*;

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn user(blocks: &[Value]) -> Value {
    let environment = text("<environment_details>\n<task>quoted</task>\n</environment_details>");
    json!({"role": "user", "content": ([blocks, &[environment]].concat())})
}

fn task(prompt: &str) -> Value {
    user(&[text(&format!("<task>\n{prompt}\n</task>"))])
}

fn feedback(prompt: &str) -> Value {
    user(&[
        text("[attempt_completion] Result:"),
        text(&format!("<feedback>\n{prompt}\n</feedback>")),
    ])
}

fn writes(words: &str) -> Value {
    let metrics = json!({"tokens": {"prompt": 7, "completion": 1, "cached": 0}});
    json!({"role": "assistant", "content": [text(words)], "metrics": metrics})
}

fn completes(answer: &str) -> Value {
    writes(&format!("<attempt_completion><result>{answer}</result></attempt_completion>"))
}

fn calls(name: &str, input: Value) -> Value {
    let call = json!({"type": "tool_use", "id": name, "name": name, "input": input});
    json!({"role": "assistant", "content": [call]})
}

fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": content.into()})
}

fn say(kind: &str, text: impl ToString) -> Value {
    json!({"ts": 1, "type": "say", "say": kind, "text": text.to_string()})
}

fn ask(kind: &str, text: impl ToString) -> Value {
    json!({"ts": 1, "type": "ask", "ask": kind, "text": text.to_string()})
}

fn request() -> Value {
    say("api_req_started", json!({"tokensIn": 10, "tokensOut": 2, "cacheReads": 90, "cost": 0}))
}

fn read_list(items: &[Value]) -> Run {
    read(json!(items).to_string())
}

fn read_task(history: &[Value], screen: &[Value]) -> Run {
    read_folder(&[("a", json!(history).to_string()), ("b", json!(screen).to_string())])
}

fn prompts(run: &Run) -> Value {
    column(&run.conversations[0]["turns"], "user")
}

fn session(agent: &str, messages: &[Value]) -> String {
    json!({"version": 1, "agent": agent, "sessionId": "s", "messages": messages}).to_string()
}

fn typed(prompt: &str) -> Value {
    json!({"role": "user", "content": [text(prompt)]})
}

#[test]
fn only_closed_tags_of_known_tools_are_calls_and_nothing_in_them_is_escaped() {
    let content = "<b>&amp;</content> \"x\"";
    let response = format!(
        "<thinking>Hm.</thinking> A <div>, a <read_file> tag.\n<write_to_file> it is: <write_to_file>\n<path> a </path>\n\
         <content>\n{content}\n</content>\n</write_to_file>"
    );
    let run = read_list(&[
        task("go"),
        writes(&response),
        user(&[text("[write_to_file for 'a'] Result:\nSaved.")]),
    ]);
    let steps = json!([
        {"kind": "assistant", "content": "A <div>, a <read_file> tag.", "toolCallCount": 1},
        {"kind": "tool", "name": "write_to_file", "args": {"path": "a", "content": content}, "result": "Saved."},
    ]);
    assert_eq!((&run.turn(0)["steps"], prompts(&run)), (&steps, json!(["go"])));
}

#[test]
fn a_result_goes_to_the_call_of_the_last_response() {
    let read = |path: &str| format!("<read_file><path>{path}</path></read_file>");
    let run = read_list(&[
        task("go"),
        writes(&(read("a") + &read("never run"))),
        user(&[
            text("[read_file for 'a'] Result:"),
            text("A"),
            json!({"type": "image"}),
            text("\n# task_progress"),
        ]),
        writes(&read("b")),
        user(&[text("[read_file for 'b'] Result:\n<task>B</task>")]),
        calls("use_subagents", json!({})),
        user(&[text("[subagents] Result:\nC")]),
    ]);
    let steps = &run.turn(0)["steps"];
    assert_eq!(
        column(steps, "result"),
        json!([null, "A\n[image]", null, "<task>B</task>", null, "C"])
    );
    assert_eq!(
        (&steps[3]["args"]["path"], &steps[5]["name"]),
        (&json!("b"), &json!("use_subagents"))
    );
    assert_eq!(column(&run.ending(0)["unfinishedCalls"], "args"), json!([{"path": "never run"}]));
    assert_eq!((prompts(&run), run.warnings()), (json!(["go"]), String::new()));
}

#[test]
fn the_words_of_a_result_say_whether_it_failed() {
    for (words, is_error) in [
        ("[execute_command for 'a'] Result:\nCommand failed with exit code 3.", true),
        ("Command executed successfully (exit code 0).\nOutput:\nExit code: 1\nOutput:", false),
        ("The tool execution failed with the following error:", true),
        ("The user denied this operation.", true),
        (r#"{"status":"error","message":"no"}"#, true),
        (r#"{"status":"denied"}"#, true),
        ("Command executed in '/srv'. It was not successful.\nExit code: 2\nOutput:\n", true),
        ("Command executed in '/srv'. Exit code: 0\nOutput:\nExit code: 2", false),
    ] {
        let answer = user(&[result("execute_command", json!([text(words)]))]);
        let run = read_list(&[task("go"), calls("execute_command", json!({})), answer]);
        assert_eq!(run.turn(0)["steps"][1]["error"] == true, is_error, "{words}");
    }
}

#[test]
fn a_closing_tool_is_an_answer_and_its_result_a_prompt() {
    let run = read_list(&[
        task("say </task> twice"),
        calls("ask_followup_question", json!({"question": "Why?"})),
        user(&[result("ask_followup_question", "<answer>\nSo.\n</answer>")]),
        writes("Here. <plan_mode_respond><response>A plan.</response></plan_mode_respond>"),
        user(&[text("[plan_mode_respond] Result:\n<user_message>\nDo it.\n</user_message>")]),
        writes("Half\n\n[Response interrupted by user]"),
        user(&[text("[TASK RESUMPTION] Go on.\n<user_message>\nAgain.\n</user_message>")]),
        writes("No tool."),
        user(&[text("[ERROR] You did not use a tool")]),
    ]);
    assert_eq!(prompts(&run), json!(["say </task> twice", "So.", "Do it.", "Again."]));
    assert_eq!(run.statuses(), ["completed", "completed", "cancelled", "incomplete"]);
    assert_eq!(
        run.turn(1)["steps"],
        json!([{"kind": "assistant", "content": "Here.\n\nA plan.", "toolCallCount": 0}])
    );
    assert_eq!((&run.turn(1)["final"], &run.ending(0)["tools"]), (&json!("A plan."), &json!([])));
    assert_eq!(run.ending(1)["usage"]["inputTokens"], 7);
    assert_has(&run.notes(), "add the task's ui_messages.json");
}

#[test]
fn feedback_on_an_approval_stays_with_its_call() {
    let remark = "The user provided the following feedback:\n<feedback>\nNot that.\n</feedback>";
    let denial = text("[list_files for '.'] Result:\nThe user denied this operation.");
    let run = read_task(
        &[
            task("go"),
            writes("<list_files></list_files>"),
            user(&[text(remark), denial]),
            completes("OK"),
        ],
        &[
            say("task", "go"),
            request(),
            ask("tool", "{}"),
            say("user_feedback", "Not that."),
            request(),
            say("completion_result", "OK"),
        ],
    );
    assert_eq!((run.statuses(), run.warnings()), (vec!["completed"], String::new()));
    assert_eq!(
        run.turn(0)["steps"][1]["result"],
        format!("The user denied this operation.\n\n{remark}")
    );
    assert_eq!(run.faults(), json!(["refused-by-user"]));
}

#[test]
fn the_last_telling_record_of_the_screen_ends_a_turn() {
    let broke = |reason: &str| {
        say(
            "api_req_started",
            json!({"cancelReason": reason, "streamingFailedMessage": "socket hang up"}),
        )
    };
    let (done, refused) =
        (say("completion_result", "Yes.HAS_CHANGES"), ask("api_req_failed", "fetch failed"));
    for (records, status, category) in [
        (
            vec![done.clone(), ask("completion_result", ""), ask("resume_task", "")],
            "completed",
            "completed",
        ),
        (vec![ask("followup", json!({"question": "Yes."}))], "completed", "completed"),
        (vec![ask("plan_mode_respond", json!({"response": "Yes."}))], "completed", "completed"),
        (vec![done.clone(), ask("tool", json!({"tool": "finishTask"}))], "completed", "completed"),
        (vec![refused.clone(), request(), done.clone()], "completed", "completed"),
        (vec![refused.clone()], "failed", "network_error"),
        (
            vec![ask("api_req_failed", json!({"message": "No.", "status": 429}))],
            "failed",
            "rate_limited",
        ),
        (vec![ask("mistake_limit_reached", "Stuck.")], "failed", "tool_error_budget"),
        (vec![broke("streaming_failed")], "failed", "network_error"),
        (vec![broke("user_cancelled")], "cancelled", "cancelled"),
        (vec![ask("command", "ls"), ask("resume_task", "")], "paused", "suspended"),
        (vec![ask("command", "ls"), ask("command_output", "a")], "incomplete", ""),
        (vec![refused, say("api_req_retried", "")], "incomplete", ""),
        (vec![with(done, "partial", true)], "incomplete", ""),
    ] {
        let run =
            read_task(&[task("go")], &[&[say("task", "go"), request()], &records[..]].concat());
        let reason = run.ending(0)["terminationReason"]["category"].as_str().unwrap_or_default();
        assert_eq!((run.statuses(), reason), (vec![status], category), "{records:?}");
        let answer = (status == "completed").then_some("Yes.");
        assert_eq!(run.turn(0)["final"].as_str(), answer, "{records:?}");
        assert_eq!(run.turn(0)["steps"][0]["content"].as_str(), answer, "{records:?}");
    }
}

#[test]
fn the_screen_has_the_tokens_and_the_retries() {
    let more = json!({"tokensIn": 100, "tokensOut": 1, "cacheReads": 40, "cost": 0.5});
    let retry = say("error_retry", json!({"errorMessage": "503 busy"}));
    let run = read_task(
        &[task("go"), completes("OK")],
        &[
            say("task", "go"),
            request(),
            retry.clone(),
            retry.clone(),
            retry,
            say("subagent_usage", &more),
            say("deleted_api_reqs", &more),
            say("completion_result", "OK"),
        ],
    );
    let usage = json!({"inputTokens": 210, "outputTokens": 4, "cacheReadTokens": 170,
                       "totalInputTokens": 300, "costUsd": 1.0});
    assert_eq!(
        (&run.ending(0)["usage"], run.findings()),
        (&usage, vec!["warning retry-storm".into()])
    );
    assert_eq!(column(&run.turn(0)["steps"], "content"), json!(["OK"]));
}

#[test]
fn a_screen_alone_has_a_step_for_each_reply_as_a_list_or_as_lines() {
    let screen = [
        say("text", "go"),
        request(),
        with(say("text", "Loo"), "partial", true),
        say("text", "Looking."),
        request(),
        ask("followup", json!({"question": "Which?", "selected": "Red"})),
        say("api_req_started", "{}"),
        say("mood", ""),
    ];
    let run = read_list(&screen);
    assert_eq!(
        (prompts(&run), run.statuses()),
        (json!(["go", "Red"]), vec!["completed", "incomplete"])
    );
    assert_eq!(column(&run.turn(0)["steps"], "content"), json!(["Looking.", "Which?"]));
    assert_eq!(run.turn(1)["steps"], json!([]));
    assert_has(&run.notes(), "add the task's api_conversation_history.json");
    assert_has(&run.notes(), "mood (1)");
    assert_eq!(read(lines(&screen)).written, run.written);
}

#[test]
fn files_that_disagree_are_paired_by_prompt_and_lose_no_turn() {
    let shown =
        |prompt: &str| [say("user_feedback", prompt), request(), ask("api_req_failed", prompt)];
    let history = [task("'a' (see below)"), completes("A"), feedback("c"), completes("C")];
    let run = read_task(&history, &[shown("@/a"), shown("b"), shown("c")].concat());
    assert_eq!(prompts(&run), json!(["'a' (see below)", "b", "c"]));
    assert_eq!(
        column(&run.analysis["conversations"][0]["turns"], "error"),
        json!(["@/a", "b", "c"])
    );
    assert_has(&run.warnings(), "it has 2 turns and in/b has 3");
    assert_eq!(read_task(&history, &shown("c")).statuses(), ["completed", "failed"]);
}

#[test]
fn a_history_is_recognised_however_long_its_first_prompt() {
    let run = read_list(&[task(&"long ".repeat(200_000)), completes("OK")]);
    assert_eq!(run.analysis["conversations"][0]["dialect"], "cline");
}

#[test]
fn a_cut_off_screen_leaves_the_ending_to_the_history() {
    let screen =
        json!([say("task", "go"), request(), say("completion_result", "lost")]).to_string();
    let history = json!([task("go"), completes("lost")]).to_string();
    let run = read_folder(&[("a", &*history), ("b", &screen[..screen.find("lost").unwrap()])]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.warnings(), "it is cut off");
}

#[test]
fn the_files_of_several_tasks_in_one_folder_or_file_find_each_other() {
    let history = |prompt| json!([task(prompt)]).to_string();
    let screen = |prompt| json!([say("task", prompt), ask("api_req_failed", prompt)]).to_string();
    let files = [("1", history("a")), ("2", history("b")), ("3", screen("b")), ("4", screen("a"))];
    let joined: String = files.iter().map(|(_, content)| &**content).collect();
    for run in [read_folder(&files), read(joined)] {
        let errors: Vec<_> =
            all_turns(&run.analysis["conversations"]).map(|it| &it["error"]).collect();
        assert_eq!(errors, ["a", "b"]);
    }
}

#[test]
fn a_session_unwraps_its_prompts_and_reads_a_tools_own_verdict() {
    let failure = json!([{"query": "a", "result": "", "success": false}]);
    let file = json!({"type": "file", "path": "a", "content": "attached"});
    let prompt =
        text("<user_input mode=\"act\"><mode_notice>Acting.</mode_notice>\ngo</user_input>");
    let mut messages = vec![json!({"role": "user", "content": [prompt, file]})];
    for content in [failure.clone(), failure[0].to_string().into(), json!([{"success": true}])] {
        messages.extend([
            calls("editor", json!({})),
            json!({"role": "user", "content": [result("editor", content)]}),
        ]);
    }
    let run = read(session("lead", &messages));
    let steps = &run.turn(0)["steps"];
    assert_eq!(column(steps, "error"), json!([null, true, null, true, null, null]));
    assert_eq!((&steps[1]["result"], prompts(&run)), (&json!(failure.to_string()), json!(["go"])));
    assert_eq!((&run.conversations[0]["sessionId"], run.warnings()), (&json!("s"), String::new()));
}

#[test]
fn a_session_tells_errors_and_reminders_from_what_was_said() {
    let joins = |prompt| with(typed(prompt), "metadata", json!({"userRunSpan": 0}));
    let error = json!({"role": "assistant", "content": [text("Incorrect API key provided.")],
                       "metadata": {"displayOnly": true, "displayRole": "error"}});
    let run = read(session(
        "lead",
        &[
            typed("go"),
            error,
            typed("again"),
            writes("Done."),
            joins("[SYSTEM] Call a tool to finish."),
            joins("be brief"),
            calls("submit_and_exit", json!({"summary": "All done."})),
            json!({"role": "user", "content": [result("submit_and_exit", "Submitted.")]}),
        ],
    ));
    assert_eq!(
        (prompts(&run), run.statuses()),
        (json!(["go", "again\n\nbe brief"]), vec!["failed", "completed"])
    );
    assert_eq!((&run.turn(0)["steps"], &run.turn(1)["final"]), (&json!([]), &json!("All done.")));
    assert_eq!(run.ending(0)["terminationReason"]["category"], "auth_failed");
}

#[test]
fn a_sessions_status_explains_only_a_last_turn_that_just_stops() {
    for (messages, status, expected) in [
        (vec![typed("go")], "failed", "failed"),
        (vec![typed("go")], "cancelled", "cancelled"),
        (vec![typed("go")], "running", "incomplete"),
        (vec![typed("go"), writes("done")], "failed", "completed"),
        (vec![], "failed", "failed"),
    ] {
        let manifest =
            json!({"version": 1, "session_id": "s", "pid": 1, "status": status, "prompt": "go"});
        let run = read_folder(&[
            ("s.json", manifest.to_string()),
            ("s.messages.json", session("lead", &messages)),
        ]);
        assert_eq!((run.statuses(), prompts(&run)), (vec![expected], json!(["go"])), "{status}");
    }
}

#[test]
fn a_session_is_read_with_its_sub_agents_and_without_its_compaction() {
    let scratch = Scratch::new()
        .with(
            "in/a.messages.json",
            session("subagent", &[typed("help")]).replace("\"s\"", "\"s__a\""),
        )
        .with("in/s.compaction.json", json!({"messages": [typed("summary")]}).to_string())
        .with("in/s.messages.json", session("lead", &[typed("go")]));
    for input in ["in", "in/s.messages.json"] {
        let run = scratch.extract(&[input]);
        assert_eq!(column(&run.analysis["conversations"], "parent"), json!([null, "conv-1"]));
        assert_eq!(prompts(&run), json!(["go"]));
    }
}

#[test]
fn the_files_of_a_task_or_session_make_one_row() {
    let scratch = Scratch::new();
    scratch.run(&["batch", &sample("cline"), "-o", "out"]);
    let rows = json!(parse_lines(&scratch.text("out/index.jsonl")));
    assert_eq!(column(&rows, "verdict"), json!(["failed", "failed", "ok"]));
    assert_has(rows[1]["path"].as_str().unwrap(), "no-credit");
}

#[test]
fn a_sessions_messages_named_alone_are_read_with_its_status() {
    let run = read_sample("cline/failed-session/1780000000000_label.messages.json");
    assert_eq!(run.statuses(), ["failed"]);
    assert_eq!(run.conversations, read_sample("cline/failed-session").conversations);
}
