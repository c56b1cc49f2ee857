//! The trajectories of SWE-agent and mini-swe-agent.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, column, parse_lines, read, sample, with};

const SUBMIT: &str = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT";

fn entry(action: &str, words: &str) -> Value {
    json!({"action": action, "observation": "seen", "thought": words, "response": words})
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content, "agent": "main"})
}

fn called(action: &str, id: &str) -> Value {
    let call = json!({"id": id, "function": {"name": "bash", "arguments": "{}"}});
    with(with(message("assistant", "Look."), "action", action), "tool_calls", json!([call]))
}

fn trajectory(entries: &[Value], history: &[Value], status: &str) -> Value {
    let history =
        [&[with(message("user", "Example."), "is_demo", true), message("user", "Go.")], history];
    let info =
        json!({"exit_status": status, "submission": "patch", "model_stats": {"tokens_sent": 0}});
    json!({"trajectory": entries, "history": history.concat(), "info": info})
}

fn mini(messages: &[Value], status: &str, submission: &str) -> Value {
    let info = json!({"mini_version": "2.0.0", "exit_status": status, "submission": submission,
                      "model_stats": {"api_calls": 2}, "config": {"agent": {"step_limit": 3}}});
    json!({"info": info, "messages": ([&[message("user", "Go.")], messages].concat())})
}

fn runs(command: &str) -> Value {
    let extra = json!({"actions": [{"command": command, "tool_call_id": "c"}]});
    with(message("assistant", ""), "extra", extra)
}

fn ending(run: &Run) -> Value {
    let ending = run.ending(0);
    json!([ending["status"], ending["terminationReason"]["category"], ending["error"]])
}

#[test]
fn the_programs_last_words_are_the_error_and_no_step() {
    let words = "Exit due to 429 slow down";
    for (action, status, outcome, category) in [
        ("", "submitted (exit_context)", "failed", "context_overflow"),
        ("", "exit_command_timeout", "timed-out", "timeout"),
        ("", "exit_format", "failed", "tool_error_budget"),
        ("", "exit_api", "failed", "rate_limited"),
        ("exit_cost", "exit_cost", "failed", "unknown"),
    ] {
        let run = read(
            trajectory(&[entry("ls", "Look."), entry(action, words)], &[], status).to_string(),
        );
        assert_eq!(ending(&run), json!([outcome, category, words]));
        assert_eq!(column(&run.turn(0)["steps"], "kind"), json!(["assistant", "tool"]));
        assert!(run.turn(0).get("final").is_none() && run.ending(0).get("usage").is_none());
    }
}

#[test]
fn equal_actions_take_their_calls_in_order() {
    let entries =
        [entry("ls\n", " a "), entry("", "garbled"), entry("ls", "b"), entry("ls -l", "c")];
    let history = [with(called("ls", "x"), "is_demo", true), called("ls", "1"), called(" ls", "2")];
    let run = read(trajectory(&entries, &history, "submitted").to_string());
    let steps = &run.turn(0)["steps"];
    assert_eq!(column(steps, "content"), json!(["a", null, "garbled", "b", null, "c", null]));
    assert_eq!(column(steps, "toolCallId"), json!([null, "1", null, null, "2", null, null]));
    assert_eq!(
        (&steps[6]["name"], &steps[6]["args"]),
        (&json!("ls"), &json!({"command": "ls -l"}))
    );
    assert_eq!((&run.turn(0)["user"], &run.turn(0)["final"]), (&json!("Go."), &json!("patch")));
}

#[test]
fn a_demonstration_is_read_from_its_messages() {
    let history = [
        message("user", "Go."),
        called("ls", "1"),
        with(message("tool", "a.py"), "tool_call_ids", json!(["1"])),
        with(message("assistant", "Open it."), "action", "open a.py"),
        message("user", "pass"),
    ];
    let run = read(json!({"history": history}).to_string());
    assert_eq!(column(&run.turn(0)["steps"], "result"), json!([null, "a.py", null, "pass"]));
    assert_eq!(
        (run.statuses(), &run.ending(0)["tools"]),
        (vec!["incomplete"], &json!(["bash", "open"]))
    );
}

#[test]
fn of_several_attempts_only_the_chosen_or_the_last_is_read() {
    let attempt = |status| trajectory(&[entry("ls", "Look.")], &[], status);
    let attempts = json!([attempt("submitted"), attempt("exit_cost")]);
    let chosen = with(attempt("submitted"), "attempts", attempts.clone());
    assert_eq!(read(chosen.to_string()).statuses(), ["completed"]);
    assert_eq!(read(json!({"attempts": attempts}).to_string()).statuses(), ["failed"]);
}

#[test]
fn minis_exit_status_decides_how_the_turn_ends() {
    let exit = |text| [message("exit", text)];
    for (file, expected) in [
        (mini(&[], "", ""), json!(["incomplete", null, null])),
        (mini(&exit("Late"), "TimeExceeded", ""), json!(["timed-out", "timeout", "Late"])),
        (mini(&exit(""), "LimitsExceeded", ""), json!(["failed", "unknown", "LimitsExceeded"])),
        (mini(&exit("No"), "RateLimitError", ""), json!(["failed", "rate_limited", "No"])),
        (mini(&[], "AuthenticationError", "Bad key"), json!(["failed", "auth_failed", "Bad key"])),
    ] {
        assert_eq!(ending(&read(file.to_string())), expected);
    }
    let over_budget = read(mini(&[], "LimitsExceeded", "").to_string());
    assert!(over_budget.findings().contains(&"warning limit-reached".to_owned()));
}

#[test]
fn version_1_runs_the_only_fenced_command_of_a_response() {
    let fenced = |command| format!("Now:\n```bash\n{command}\n```\n");
    let messages = [
        message("assistant", &(fenced("a") + &fenced("b"))),
        message("user", "Give one command."),
        message("assistant", &fenced("false")),
        message("user", "<returncode>1</returncode>"),
        message("assistant", &fenced(SUBMIT)),
        message("user", "patch"),
    ];
    let run = read(mini(&messages, "Submitted", "patch").to_string());
    let steps = &run.turn(0)["steps"];
    assert_eq!(run.statuses(), ["completed"]);
    assert_eq!(column(steps, "toolCallCount"), json!([0, 1, null, 1, null]));
    assert_eq!(column(steps, "error"), json!([null, null, true, null, null]));
    assert_eq!(
        (&steps[2]["args"]["command"], &steps[4]["result"]),
        (&json!("false"), &json!("patch"))
    );
}

#[test]
fn the_command_that_submits_was_run_whatever_the_interactive_agent_says() {
    let extra = json!({"returncode": -1, "exception_info": "action was not executed"});
    let not_run = with(with(message("tool", "-1"), "tool_call_id", "c"), "extra", extra);
    let messages = [runs("rm a"), not_run.clone(), runs(SUBMIT), not_run, message("exit", "patch")];
    let run = read(mini(&messages, "Submitted", "patch").to_string());
    assert_eq!(column(&run.turn(0)["steps"], "result"), json!([null, "-1", null, "patch"]));
    assert_eq!(column(&run.turn(0)["steps"], "error"), json!([null, true, null, null]));
}

#[test]
fn items_of_the_responses_api_are_read_and_a_rejected_response_still_costs() {
    let usage = json!({"input_tokens": 10, "output_tokens": 2});
    let output =
        json!([{"type": "message", "content": [{"type": "output_text", "text": "Look."}]}]);
    let messages = [
        with(message("user", "Call a tool."), "extra", json!({"response": {"usage": usage}})),
        json!({"object": "response", "output": output, "usage": usage, "extra": runs("ls")["extra"]}),
        json!({"type": "function_call_output", "call_id": "c", "output": "a.py"}),
        message("oracle", "Hm."),
    ];
    let run = read(mini(&messages, "", "").to_string());
    let steps = &run.turn(0)["steps"];
    assert_eq!((&steps[0]["content"], &steps[1]["result"]), (&json!("Look."), &json!("a.py")));
    assert_eq!(run.ending(0)["usage"], json!({"inputTokens": 20, "outputTokens": 4}));
    assert_has(&run.warnings(), "oracle (1)");
}

#[test]
fn a_cut_does_not_make_the_submission_the_result_of_another_command() {
    let whole = std::fs::read_to_string(sample("swe-agent/submitted.traj.json")).unwrap();
    let run = read(&whole[..whole.find("<returncode>").unwrap()]);
    assert_eq!(run.analysis["conversations"][0]["dialect"], "swe-agent");
    assert_eq!(column(&run.turn(0)["steps"], "kind"), json!(["assistant"]));
    assert_has(&run.warnings(), "cut off");
}

#[test]
fn a_benchmarks_folder_has_one_row_for_each_run() {
    let run = trajectory(&[entry("ls", "Look.")], &[], "submitted").to_string();
    let scratch = Scratch::new()
        .with("in/a/a.traj", &run)
        .with("in/a/a.patch", format!("@@ -1 +1 @@\n{}\n", message("user", "Quoted.")))
        .with("in/b/b.traj", &run)
        .with("in/preds.json", r#"{"a": {"model_patch": ""}}"#);
    scratch.run(&["batch", "in", "-o", "all"]);
    let rows = json!(parse_lines(&scratch.text("all/index.jsonl")));
    assert_eq!(column(&rows, "path"), json!(["a/a.traj", "b/b.traj"]));
    assert_eq!(column(&rows, "turns"), json!([1, 1]));
}

#[test]
fn a_file_that_is_cut_before_its_status_still_says_why_the_program_gave_up() {
    let whole = std::fs::read_to_string(sample("swe-agent/cost-limit.traj")).unwrap();
    let run = read(&whole[..whole.find("\"history\"").unwrap()]);
    assert_eq!(ending(&run), json!(["failed", "unknown", "Exit due to cost limit"]));
    assert_eq!(run.turn(0)["steps"].as_array().unwrap().len(), 4);
}
