//! `replay --command`, against real child processes.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::manual::assert_fits_schema;
use crate::output_folder::assert_refused;
use crate::support::{Run, Scratch, assert_has, files_in, json, lines, sample};
use crate::views::fake_token;

fn replay(scratch: &Scratch, command: &str, more: &[&str]) -> Run {
    let input = sample("agentfootprint/rate-limited.zip");
    scratch.extract(&[&["replay", &input, "--command", command], more].concat())
}

fn results(scratch: &Scratch) -> Value {
    json(&scratch.path("out/turn-results.json"))
}

fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let came = (0..3000).any(|_| {
        sleep(Duration::from_millis(10));
        is_so()
    });
    assert!(came, "{what}");
}

fn assert_ends(pid: &str) {
    eventually("the process ends", || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
        matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
    });
}

#[test]
fn the_sample_agent_fails_as_the_sample_recording_did() {
    let scratch = Scratch::new();
    let run = replay(&scratch, &format!("'{}'", sample("agent/shop.sh")), &[]);
    assert_eq!((run.code, run.statuses()), (1, vec!["completed", "failed"]));
    assert_has(&run.stdout, "the same failure again");
    assert_fits_schema("turn-results", [results(&scratch)]);
}

#[test]
fn a_failure_at_turn_2_of_3_ends_the_run_and_a_second_run_moves_its_captures_aside() {
    let scratch = Scratch::new();
    let agent =
        "test -e seen && { cat > second; echo half; echo boom >&2; exit 3; }; touch seen; echo one";
    let run =
        replay(&scratch, agent, &["--prompt", "$(touch hit)", "--prompt", "b", "--prompt", "c"]);
    assert_eq!((run.code, run.statuses()), (1, vec!["completed", "failed"]));
    assert_has(&run.stdout, "a different failure");
    let history = [("user", "$(touch hit)"), ("assistant", "one"), ("user", "b")];
    let history = history.map(|(role, content)| json!({"role": role, "content": content}));
    assert_eq!(json(&scratch.path("second")), json!({"messages": history}));
    assert!(!scratch.path("hit").exists());
    let [first, second] = [0, 1].map(|at| results(&scratch)[at].take());
    assert_eq!((&first["ok"], &first["answer"]), (&json!(true), &json!("one")));
    assert_eq!((&second["answer"], &second["error"]), (&json!(""), &json!("boom")));
    assert_eq!(run.turn(1)["user"], "b");
    assert_eq!(scratch.text("out/captures/turn-2.txt"), "half\n");

    let run = replay(&scratch, "echo fine", &["--prompt", "a", "--report", "md"]);
    assert_eq!(run.code, 0);
    assert_has(&run.stdout, "no failure");
    assert!(
        scratch.path("out/report.md").exists() && !scratch.path("out/captures/turn-2.txt").exists()
    );
    assert_eq!(scratch.text("out/replays/1/captures/turn-2.txt"), "half\n");
}

#[test]
fn a_capture_outlasts_every_later_run_into_its_folder() {
    let (scratch, recording) = (Scratch::new(), sample("claude-code/max-turns.jsonl"));
    replay(&scratch, &format!("cat '{recording}'"), &[]);
    let live = || (scratch.text("out/captures/turn-1.txt"), results(&scratch));
    let before = live();
    for input in ["out/captures/turn-1.txt", "out/captures", &sample("codex")] {
        assert_eq!(scratch.extract(&[input]).code, 0);
        assert_eq!(live(), before);
    }
    let again = ["replay", "out/captures", "--prompt", "a", "--command", "touch ran", "-o", "out"];
    assert_refused(&scratch, &again, "is an input of this run");
    assert_refused(&scratch, &["ci", &recording, "-o", "out"], "may hold secrets");

    for answer in ["second", "third"] {
        replay(&scratch, &format!("echo {answer}"), &[]);
    }
    assert_eq!(scratch.text("out/replays/1/captures/turn-1.txt"), before.0);
    assert_eq!(scratch.text("out/replays/2/captures/turn-1.txt"), "second\n");
    assert_has(&scratch.run(&["out", "-o", "copy"]).stdout, "1 conversation, 2 turns");
}

#[test]
fn the_folder_is_checked_before_the_agent_runs() {
    let input = sample("agentfootprint/rate-limited.zip");
    for taken in
        ["out", "out/manifest.json", "out/report.md", "out/captures", "out/captures/turn-2.txt"]
    {
        let scratch = Scratch::new().with(taken, "mine");
        let arguments = ["replay", &input, "--command", "touch ran", "-o", "out", "--report", "md"];
        assert_refused(&scratch, &arguments, "out");
    }
}

#[test]
fn a_run_whose_folder_was_taken_meanwhile_is_saved_elsewhere() {
    let (scratch, input) = (Scratch::new().with("tmp/mine", ""), sample("codex/usage-limit.jsonl"));
    let agent = "echo mine > out/manifest.json; echo dear";
    let mut command = scratch.command(&["replay", &input, "--command", agent, "-o", "out"]);
    let run = scratch.finish(command.env("TMPDIR", scratch.path("tmp")));
    assert_eq!(run.code, 3);
    assert_has(&run.stderr, "the run was saved in");
    assert!(files_in(&scratch.path("tmp")).iter().any(|(_, bytes)| bytes == b"dear\n"));
}

#[test]
fn an_answer_that_quotes_a_recording_is_an_answer() {
    let asked = json!({"role": "user", "content": "Hello"});
    let request = json!({"model": "m", "messages": [asked]});
    let chat = json!({"messages": [asked, {"role": "assistant", "content": "Hi"}]});
    let stream = std::fs::read_to_string(sample("claude-code/max-turns.jsonl")).unwrap();
    let final_answer = |stdout: &str, prompt| {
        let run = replay(&Scratch::new().with("said", stdout), "cat said", &["--prompt", prompt]);
        assert_eq!(run.code, 0, "{stdout}");
        run.turn(0)["final"].clone()
    };
    for answer in [
        format!("Send this:\n```json\n{request:#}\n```\nIt works."),
        format!("```\n{chat}\n```"),
        format!("It printed:\n~~~\n{stream}~~~"),
        format!("For example:\n{chat}"),
        request.to_string(),
    ] {
        assert_eq!(final_answer(&answer, "Show me"), answer);
    }
    assert_eq!(final_answer(&format!("starting up\n{chat}"), "Hello"), "Hi");
}

#[test]
fn a_flood_fails_its_turn_and_is_kept_up_to_the_limit() {
    let scratch = Scratch::new();
    let run = replay(&scratch, r#"yes '{"role":"user","content":"a long way round"}'"#, &[]);
    assert_eq!((run.code, run.statuses()), (1, vec!["failed"]));
    assert_has(&run.stdout, "the agent sent more than 64 MiB");
    assert_eq!(scratch.path("out/captures/turn-1.txt").metadata().unwrap().len(), 64 << 20);
}

#[test]
fn no_process_of_the_agent_outlives_its_turn() {
    let detached = if cfg!(target_os = "linux") { "setsid" } else { "nohup" };
    for start in ["", detached] {
        let scratch = Scratch::new();
        let child = "trap \"\" TERM; echo $$ > tmp; mv tmp pid; exec sleep 600";
        let agent = format!(
            "{start} sh -c '{child}' > /dev/null 2>&1 & until test -e pid; do sleep 0.01; done; echo Hi"
        );
        assert_eq!(replay(&scratch, &agent, &["--prompt", "a"]).code, 0);
        assert_ends(&scratch.text("pid"));
    }
}

#[test]
fn a_loop_that_completes_is_the_same_failure_again() {
    let mut messages = vec![json!({"role": "user", "content": "go"})];
    for id in ["a", "b", "c"] {
        let call =
            json!({"id": id, "type": "function", "function": {"name": "ls", "arguments": "{}"}});
        messages.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": "x"}));
    }
    messages.push(json!({"role": "assistant", "content": "done"}));
    let scratch = Scratch::new().with("loop.json", lines([&json!({"messages": messages})]));
    let run = scratch.extract(&["replay", "loop.json", "--command", "cat loop.json"]);
    assert_eq!((run.code, run.statuses()), (1, vec!["completed"]));
    assert_has(&run.stdout, "the same failure again");
    assert_eq!(results(&scratch)[0]["tools"], json!(["ls"]));
}

#[test]
fn a_recording_on_stdout_keeps_its_own_cause_under_a_failing_exit() {
    let (scratch, input) = (Scratch::new(), sample("claude-code/max-turns.jsonl"));
    let agent = format!("cat '{input}'; echo bye >&2; exit 1");
    let run = scratch.extract(&["replay", &input, "--command", &agent]);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "holds no prompts");

    let run = scratch.extract(&["replay", &input, "--command", &agent, "--prompt", "Test it"]);
    assert_has(&run.stdout, "the same failure again");
    let result = results(&scratch)[0].take();
    assert_eq!((&result["error"], &result["tokensOutput"]), (&json!("bye"), &json!(142)));
    assert_eq!(result["advertisedTools"], json!(["Bash", "Read", "Edit"]));
    assert_eq!(result["terminationReason"]["category"], "recursion_limit");
}

#[test]
fn a_time_out_an_empty_answer_and_a_missing_program_each_say_so() {
    let scratch = Scratch::new();
    let run = replay(&scratch, "sleep 600", &["--timeout", "0.1"]);
    assert_eq!((run.code, run.statuses()), (1, vec!["timed-out"]));
    assert_eq!(replay(&scratch, "true", &[]).code, 1);
    assert_eq!(results(&scratch)[0]["error"], "the agent's answer was empty");
    let run = replay(&scratch, "./no-such-agent", &[]);
    assert_eq!(run.code, 125);
    assert_has(&run.stderr, "no-such-agent");
}

#[test]
fn ctrl_c_ends_a_child_that_ignores_sigterm_and_its_grandchild() {
    let (scratch, input) = (Scratch::new(), sample("agentfootprint/healthy.json"));
    let agent = "trap '' TERM; echo so far; sleep 600 & echo $! > tmp; mv tmp grandchild; wait";
    let mut command = scratch.command(&["replay", &input, "--command", agent, "-o", "out"]);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the agent starts", || scratch.path("grandchild").exists());
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));

    assert_eq!(scratch.text("out/captures/turn-1.txt"), "so far\n");
    let analysis = json(&scratch.path("out/analysis.json"));
    assert_eq!(analysis["conversations"][0]["turns"][0]["status"], "cancelled");
    assert_ends(&scratch.text("grandchild"));
}

#[test]
fn redaction_reaches_the_captures_and_the_results() {
    let token = fake_token(1);
    let scratch = Scratch::new().with("answer", format!("use {token}"));
    let run = replay(&scratch, "cat answer", &[]);
    assert!(!run.stdout.contains(&token));
    assert_has(&scratch.text("out/captures/turn-1.txt"), &token);

    std::fs::remove_dir_all(scratch.path("out")).unwrap();
    replay(&scratch, "cat answer", &["--redact", "--report", "html,md,junit,atif"]);
    for (name, bytes) in files_in(&scratch.path("out")) {
        assert!(!String::from_utf8_lossy(&bytes).contains(&token), "{name}");
    }
    assert_eq!(results(&scratch)[0]["answer"], scratch.text("out/captures/turn-1.txt"));
}

#[test]
fn a_dry_run_lists_the_prompts_of_the_chosen_conversation() {
    let chat = |prompt| json!({"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": "ok"}]});
    let scratch = Scratch::new()
        .with("in/a.json", chat("first").to_string())
        .with("in/b.json", chat("key [REDACTED]").to_string());
    let run = scratch.extract(&["replay", "in", "--dry-run"]);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "conv-1, conv-2");

    let run = scratch.extract(&[
        "replay",
        "in",
        "--dry-run",
        "--conversation",
        "conv-2",
        "--command",
        "touch ran",
    ]);
    assert_eq!((run.code, run.stdout.as_str()), (0, "Turn 1   key [REDACTED]\n"));
    assert_has(&run.stderr, "redaction placeholder");
    assert!(!scratch.path("ran").exists() && !scratch.path("out").exists());
}

#[test]
fn an_http_error_that_the_command_prints_fails_the_turn_and_other_text_is_its_answer() {
    let response = r"printf 'HTTP/2 502\r\nserver: proxy\r\n\r\nBad Gateway'";
    assert_eq!(replay(&Scratch::new(), response, &["--prompt", "a"]).statuses(), ["failed"]);
    for answer in ["[]", "Invalid API key"] {
        let run = replay(&Scratch::new(), &format!("echo '{answer}'"), &["--prompt", "a"]);
        assert_eq!(run.turn(0)["final"], answer);
    }
}
