//! Recordings as they are copied from a log or pasted into a report.

use serde_json::json;

use crate::agentfootprint::{chat, event, prompt};
use crate::support::*;
use crate::views::fake_token;

/// The prefix of a line, given its number.
type Prefix = fn(usize) -> String;

const PREFIXES: [Prefix; 13] = [
    |n| format!("2026-03-04T05:06:{:02}.1234567Z ", n % 60),
    |n| format!("build {}\tRun the agent\t2026-03-04T05:06:07.1234567Z ", "it ".repeat(n % 3)),
    |n| format!("{:11}| ", ["agent-1", "agent-b-12"][n % 2]),
    |_| "\x1b[36magent-1  | \x1b[0m".into(),
    |_| "[pod/agent-7d9/main] ".into(),
    |_| "2026-03-04T05:06:07.123+02:00 ".into(),
    |_| "2026-03-04T05:06:07.123456789Z stdout F ".into(),
    |_| "2026-03-04T05:06:07.123456Z 01O ".into(),
    |n| format!("[05:06:{:02}] ", n % 60),
    |n| format!("Mar {:2} 05:06:07 build7 agent[{n}]: ", 8 + n % 4),
    |n| format!("{n:6}\t"),
    |n| format!("{n}:"),
    |_| "> ".into(),
];

fn prefixed(text: &str, prefix: Prefix) -> String {
    text.lines().enumerate().map(|(n, line)| format!("{}{line}\n", prefix(n))).collect()
}

fn fenced(text: &str) -> String {
    format!("It hangs {{sometimes}}:\n\n```json\n{text}```\n\nThanks!\n")
}

fn pretty() -> String {
    chat().iter().map(|event| format!("{event:#}\n")).collect()
}

#[test]
fn a_wrapped_recording_reads_as_a_clean_one() {
    let log = lines(&chat());
    let document = format!("{:#}\n", json!({"events": chat()}));
    let expected = read(&log).written;
    for (name, content) in [
        ("jq", pretty()),
        ("joined", log.replace('\n', "")),
        ("carriage returns", log.replace('\n', "\r")),
        ("fenced", fenced(&log)),
        ("fenced document", fenced(&document).replace('\n', "\r\n")),
        ("fenced in a log", prefixed(&fenced(&log), PREFIXES[0])),
    ] {
        let run = read(content);
        assert_eq!((&run.written, run.warnings().as_str()), (&expected, ""), "{name}");
    }
}

#[test]
fn any_prefix_before_each_line_is_taken_off() {
    let document = format!("{:#}\n", json!({"events": chat()}));
    let stream = std::fs::read_to_string(sample("guuey/timed-out.sse")).unwrap();
    let console = std::fs::read_to_string(sample("otel/node-console.txt")).unwrap();
    for text in [lines(&chat()), pretty(), document, stream, console] {
        let expected = read(&text).written;
        for prefix in PREFIXES {
            let run = read(prefixed(&text, prefix));
            assert_eq!((&run.written, run.warnings().as_str()), (&expected, ""), "{}", prefix(0));
        }
    }
}

#[test]
fn a_prefix_is_found_far_down_a_log_that_has_other_json_too() {
    let noise = "added 1 package\n".repeat(40_000);
    let text = format!("settings: {{\"cache\":true}}\n{noise}{}done\n", lines(&chat()));
    let run = read(prefixed(&text, PREFIXES[2]));
    assert_eq!(run.written, read(lines(&chat())).written);
    assert_has(&run.warnings(), "text that is no record at lines 1, 2, 3");
}

#[test]
fn a_line_that_the_logger_broke_up_is_joined_and_later_lines_keep_their_numbers() {
    let log = lines(&chat());
    let time = "2026-03-04T05:06:07.123456Z";
    for [first, middle, last] in [["stdout P ", "stdout P ", "stdout F "], ["01O ", "01O+", "01O+"]]
    {
        let broken = |line: &str| {
            let (a, b, c) = (&line[..20], &line[20..30], &line[30..]);
            format!("{time} {first}{a}\n{time} {middle}{b}\n{time} {last}{c}\n")
        };
        let run = read(log.lines().map(broken).collect::<String>() + "Killed\n");
        assert_eq!(run.written, read(&log).written, "{first}");
        let line = 3 * chat().len() + 1;
        assert_eq!(
            run.warnings(),
            format!("input: skipped text that is no record at line {line}.")
        );
    }
}

#[test]
fn a_code_fence_earlier_in_a_log_hides_nothing() {
    let expected = read(lines(&chat())).written;
    for before in ["```sh\nnpm test\n```\n", "```\nunclosed\n", "```json\n{\"cache\":true}\n```\n"]
    {
        for records in [lines(&chat()), pretty()] {
            assert_eq!(read(format!("{before}{records}")).written, expected, "{before}");
        }
    }
}

#[test]
fn an_error_body_on_stderr_does_not_become_a_record() {
    let stream = std::fs::read_to_string(sample("codex/exec.jsonl")).unwrap();
    let run = read(format!("retrying after {}\n{stream}", json!({"kind": "busy"})));
    assert_eq!(run.warnings(), "input: skipped text that is no record at line 1.");
}

#[test]
fn redact_finds_a_secret_that_prefixes_break_up() {
    let token = fake_token(1);
    let piece = |text: &str| event("stream.token", json!({"content": text}));
    let pieces = [prompt("Go"), piece(&format!(" {}", &token[..9])), piece(&token[9..])];
    let indented: String = pieces.iter().map(|event| format!("{event:#}\n")).collect();
    let line = prompt(&token).to_string();
    let (first, last) = line.split_at(line.find(&token).unwrap() + 9);
    let broken = format!("05:06:07 stdout P {first}\n05:06:07 stdout F {last}\n");
    for log in [prefixed(&indented, PREFIXES[2]), prefixed(&indented, PREFIXES[9]), broken] {
        let scratch = Scratch::new().with("log", &log);
        scratch.run(&["redact", "log", "-o", "clean"]);
        let clean = scratch.text("clean");
        assert!(!clean.contains(&token[..9]) && !clean.contains(&token[9..]), "{clean}");
        let run = scratch.extract(&["clean"]);
        assert_eq!((run.statuses().len(), run.warnings().as_str()), (1, ""), "{clean}");
    }
}

#[test]
fn a_record_that_code_or_prose_quotes_is_no_recording() {
    let chat = json!([{"role": "user", "content": "Hi"}]);
    for text in [
        format!("messages = {chat}\n"),
        format!("curl -d '{chat}' localhost\n"),
        format!("I sent it {chat}\nand then it hung for good.\n"),
        format!("It hangs.\nThe request: {chat}\nPlease have a look.\n"),
    ] {
        assert_eq!(read(&text).code, 3, "{text}");
    }
}
