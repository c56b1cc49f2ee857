//! Files that hold recordings of several formats, as `cat` or a shared log makes them.

use serde_json::{Value, json};

use crate::support::*;

/// Lines, documents and an event stream.
const SAMPLES: [&str; 13] = [
    "agentfootprint/healthy.json",
    "agentfootprint/hung-tool.ndjson",
    "atif/timed-out-trial/agent/trajectory.json",
    "chat-messages/request.json",
    "chat-messages/batch/input.jsonl",
    "claude-code/max-turns.jsonl",
    "cline/no-credit/api_conversation_history.json",
    "codex/exec.jsonl",
    "guuey/timed-out.sse",
    "otel/provider-outage.jsonl",
    "openhands/iteration-limit.json",
    "pi/expired-key.jsonl",
    "swe-agent/submitted.traj.json",
];

fn text(name: &str) -> String {
    std::fs::read_to_string(sample(name)).unwrap()
}

/// What was read, without the places.
fn outline(run: &Run) -> (String, Value, Vec<&str>) {
    (run.written.clone(), column(&run.analysis["conversations"], "dialect"), run.statuses())
}

fn strictly(content: String) -> Run {
    Scratch::new().with("input", content).extract(&["input", "--strict"])
}

#[test]
fn two_joined_recordings_read_as_the_two_files_do() {
    for (first, second) in SAMPLES.iter().flat_map(|first| SAMPLES.map(|second| (*first, second))) {
        if first == second {
            continue;
        }
        let (a, b) = (text(first), text(second));
        let apart = read_folder(&[("a", &a), ("b", &b)]);
        let is_stream = [first, second].iter().any(|name| name.ends_with(".sse"));
        for a in [&*a, if is_stream { &a } else { a.trim_end() }] {
            let joined = strictly(format!("{a}{b}"));
            assert_eq!((joined.code, joined.warnings()), (0, String::new()), "{first} {second}");
            assert_eq!(outline(&joined), outline(&apart), "{first} {second}");
        }
    }
}

#[test]
fn a_stream_after_console_output_is_read() {
    let run = read(text("otel/python-console.txt") + &text("guuey/timed-out.sse"));
    assert_eq!(column(&run.analysis["conversations"], "dialect"), json!(["otel", "guuey"]));
}

#[test]
fn interleaved_formats_are_each_read_whole_at_their_own_lines() {
    let (claude, pi) = (text("claude-code/max-turns.jsonl"), text("pi/expired-key.jsonl"));
    let mut others = pi.lines();
    let mut mixed: Vec<_> = claude.lines().flat_map(|it| [Some(it), others.next()]).collect();
    mixed.extend(others.map(Some));
    let mixed: Vec<_> = mixed.into_iter().flatten().collect();
    let run = strictly(mixed.join("\n"));
    assert_eq!(outline(&run), outline(&read_folder(&[("a", &claude), ("b", &pi)])));

    let failure = items(&run.analysis["findings"]).last().unwrap();
    let line = 1 + mixed.iter().rposition(|line| line.contains("errorMessage")).unwrap();
    assert_eq!(failure["source"], format!("input:{line}"));
}

#[test]
fn a_second_recording_that_is_too_large_to_set_aside_is_streamed() {
    let prompt =
        |n: usize| json!({"role": "user", "content": format!("{n}{}", " ".repeat(1 << 20))});
    let answer = json!({"role": "assistant", "content": "Yes."});
    let chat: Vec<_> = (0..40).flat_map(|n| [prompt(n), answer.clone()]).collect();
    let run = read(text("codex/exec.jsonl") + &lines(&chat) + "Killed\n");
    assert_eq!(items(&run.conversations[1]["turns"]).count(), 40);
    let line = text("codex/exec.jsonl").lines().count() + chat.len() + 1;
    assert_eq!(run.warnings(), format!("input: skipped text that is no record at line {line}."));
}

#[test]
fn what_is_joined_on_and_cannot_be_read_is_damage() {
    let (document, log) = (text("agentfootprint/healthy.json"), text("codex/exec.jsonl"));
    let line = document.lines().count() + 1;
    let run = strictly(format!("{document}{:#}\n", json!({"name": "shop", "private": true})));
    assert_eq!(run.code, 4);
    assert_has(&run.warnings(), &format!("skipped JSON of no known format at line {line}"));

    let scratch = Scratch::new().with("input", format!("{document}{log}"));
    let run = scratch.extract(&["input", "--dialect", "agentfootprint"]);
    assert_has(&run.warnings(), &format!("from line {line}: it is in another dialect"));
}

#[test]
fn a_record_inside_a_list_of_another_format_is_read_once() {
    let message = json!({"role": "user", "content": "Hello"});
    let task = json!({"ts": 1_780_000_000_000_u64, "type": "say", "say": "task", "text": "Print."});
    let scratch = Scratch::new().with("input", format!("[\n{message},\n{task}\n]\n"));
    let run = scratch.extract(&["input", "--dialect", "cline"]);
    assert_eq!(column(&run.conversations[0]["turns"], "user"), json!(["Print."]));
}

#[test]
fn a_comma_after_the_last_record_of_a_format_is_no_damage() {
    let (first, second) = (text("codex/exec.jsonl"), text("pi/expired-key.jsonl"));
    let run = read(format!("{},\n{second}", first.trim_end()));
    assert_eq!(run.warnings(), "");
    assert_eq!(outline(&run), outline(&read_folder(&[("a", &first), ("b", &second)])));
}
