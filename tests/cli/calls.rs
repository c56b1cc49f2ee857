//! `calls`: its rows, its filters, its totals, and the order in which it reads.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use zip::CompressionMethod::Deflated;

use crate::agentfootprint::{answer, call, event, failure, prompt, result};
use crate::manual::assert_fits_schema;
use crate::support::*;
use crate::views::fake_token;

/// A chat with one call of `tool`.
fn chat(tool: &str, args: Value) -> String {
    json!([
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": tool, "input": args}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
    ])
    .to_string()
}

/// A call that works, one that fails, and one that never returns.
fn mixed() -> Scratch {
    let events = [
        prompt("Ship it"),
        call("a", "stock", json!({"item": "Große Lampe", "note": "say \"hi\""})),
        result("a", json!("four left")),
        answer("In stock"),
        prompt("Go on"),
        call("b", "Bash", json!({"command": "git push", "description": "Publish"})),
        failure("b", "no such remote"),
        call("c", "Read", json!({"file_path": "/src/lamp.rs"})),
    ];
    Scratch::new().with("run", lines(&events))
}

fn rows(scratch: &Scratch, arguments: &[&str]) -> Value {
    parse_lines(&scratch.run(&[&["calls", "--json"], arguments].concat()).stdout).into()
}

fn tools(scratch: &Scratch, arguments: &[&str]) -> Value {
    column(&rows(scratch, arguments), "tool")
}

#[test]
fn a_row_has_the_place_the_arguments_and_the_failure() {
    let rows = rows(&mixed(), &["run"]);
    let failed = json!({
        "source": "run:7", "recording": "run", "conversation": "conv-1", "turn": 1, "step": 0,
        "tool": "Bash", "kind": "shell", "args": {"command": "git push", "description": "Publish"},
        "failed": true, "error": "no such remote",
    });
    assert_eq!(rows[1], failed);
    assert_eq!(column(&rows, "step"), json!([0, 0, null]));
    assert_eq!(column(&rows, "failed"), json!([false, true, false]));
    assert_eq!(
        mixed().run(&["calls", "run"]).stdout.lines().skip(2).collect::<Vec<_>>(),
        [
            "    conv-1  turn 2, step 1   Bash git push → failed: no such remote",
            "    conv-1  turn 2           Read lamp.rs → never returned",
        ]
    );
}

#[test]
fn filters_narrow_each_other_and_no_match_exits_with_1() {
    let scratch = mixed();
    for (filters, expected) in [
        (&["--failed"][..], json!(["Bash"])),
        (&["--tool", "bash", "--tool", "Read"], json!(["Bash", "Read"])),
        (&["--grep", "LAMP"], json!(["stock", "Read"])),
        (&["--grep", "lamp", "--tool", "read"], json!(["Read"])),
        (&["--grep", "say \"hi\""], json!(["stock"])),
        (&["--grep", "such remote"], json!(["Bash"])),
    ] {
        assert_eq!(tools(&scratch, &[&["run"], filters].concat()), expected, "{filters:?}");
    }
    for output in [&[][..], &["--json"], &["--stats"]] {
        let run = scratch.run(&[&["calls", "run", "--failed", "--tool", "stock"], output].concat());
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (1, "", ""));
    }
}

#[test]
fn the_rows_of_every_sample_lead_to_its_calls_in_conversation_json() {
    let scratch = Scratch::new();
    let all = rows(&scratch, &[&sample("")]);
    assert_fits_schema("calls", items(&all).cloned());
    assert_fits_schema("call-stats", items(&rows(&scratch, &[&sample(""), "--stats"])).cloned());
    let all: Vec<_> = items(&all).filter(|row| row["step"].is_u64()).collect();
    assert!(all.len() > 50);
    for rows in all.chunk_by(|a, b| a["recording"] == b["recording"]) {
        // OpenCode's sub-agents are exported apart, and only their folder has them all.
        let recording =
            rows[0]["recording"].as_str().unwrap().replace("provider/session.json", "provider");
        let run = Scratch::new().extract(&[&recording]);
        for row in rows {
            let conversation = items(&run.conversations).find(|it| it["id"] == row["conversation"]);
            let [turn, step] = ["turn", "step"].map(|key| row[key].as_u64().unwrap() as usize);
            let step = conversation.map(|it| &it["turns"][turn]["steps"][step]["name"]);
            assert_eq!(step, Some(&row["tool"]), "{row}");
        }
    }
}

#[test]
fn a_session_has_its_sub_agents_once_however_it_is_named() {
    let folder = sample("claude-code/project");
    let session = format!("{folder}/7d1f3c52-8a40-4b6e-9c17-52e0b9a4d311");
    let (file, agent) =
        (format!("{session}.jsonl"), format!("{session}/subagents/agent-a3f09b1.jsonl"));
    for inputs in
        [&[&*folder][..], &[&file], &[&file, &agent], &[&file, &session], &[&folder, &file]]
    {
        let rows = rows(&Scratch::new(), inputs);
        assert_eq!(
            column(&rows, "conversation"),
            json!(["conv-1", "conv-1", "conv-2"]),
            "{inputs:?}"
        );
    }
    assert_has(&Scratch::new().run(&["calls", &file]).stdout, &format!("sub-agent  {agent}\n"));
}

#[test]
fn recordings_come_in_input_order_at_any_number_of_jobs() {
    // More than are held at a time, against the order of their names, and one that is read in place.
    let padding = |at| " ".repeat(if at == 100 { 1 << 20 } else { 0 });
    let stored: Vec<_> = (0..300).rev().collect();
    let file =
        |at: &usize| (format!("{at:03}.json"), chat(&format!("t{at}"), json!({})) + &padding(*at));
    let files: Vec<_> = stored.iter().map(file).collect();
    let entries: Vec<_> = files.iter().map(|(name, text)| (&**name, text.as_bytes())).collect();
    let scratch = Scratch::new()
        .with("a.zip", zip(Deflated, &entries))
        .with("b.zip", zip(Deflated, &[("in.tgz", &gzip(&tar(&entries)))]))
        .with("z.json", chat("first", json!({})));
    let scratch =
        files.iter().fold(scratch, |it, (name, text)| it.with(&format!("in/{name}"), text));

    let numbers = stored.iter().chain(stored.iter().rev()).chain(&stored);
    let expected: Value =
        ["first".into()].into_iter().chain(numbers.map(|at| format!("t{at}"))).collect();
    for jobs in ["1", "5"] {
        assert_eq!(tools(&scratch, &["z.json", "b.zip", "in", "a.zip", "-j", jobs]), expected);
    }
}

#[test]
fn the_recording_of_a_row_can_be_shown_even_inside_an_archive() {
    let [a, b] = ["first_tool", "second_tool"].map(|tool| chat(tool, json!({})));
    let archive = tar(&[("runs/a", a.as_bytes()), ("runs/ab", b.as_bytes())]);
    let scratch = Scratch::new().with("runs.tgz", gzip(&archive));
    let recordings = column(&rows(&scratch, &["runs.tgz"]), "recording");
    assert_eq!(recordings, json!(["runs.tgz/runs/a", "runs.tgz/runs/ab"]));
    let shown =
        scratch.run(&["show", "runs.tgz/runs/a", "--conversation", "conv-1", "--turn", "1"]);
    assert!(shown.stdout.contains("first_tool") && !shown.stdout.contains("second_tool"));
    assert_has(&scratch.run(&["show", "runs.tgz/runs"]).stdout, "second_tool");
    let missing = scratch.run(&["show", "runs.tgz/runs/c"]);
    assert_eq!(missing.code, 3);
    assert_has(&missing.stderr, "runs.tgz has no such entry");
}

#[test]
fn standard_input_is_a_recording() {
    let scratch = mixed();
    let input = std::fs::File::open(scratch.path("run")).unwrap();
    let run = scratch.finish(scratch.command(&["calls", "-", "--json"]).stdin(input));
    assert_eq!(column(&parse_lines(&run.stdout).into(), "source"), json!(["-:3", "-:7", "-:8"]));
}

#[test]
fn percentiles_are_durations_of_rows_by_nearest_rank() {
    let timed = |ms: u64| {
        let end = json!({"toolCallId": "c", "result": "ok", "durationMs": ms as f64 + 0.25});
        [call("c", "wait", json!({})), event("stream.tool_end", end)]
    };
    let untimed = [call("d", "pay", json!({})), failure("d", "no"), call("e", "wait", json!({}))];
    let run = |durations: Vec<u64>| {
        let calls = durations.into_iter().flat_map(timed);
        lines(&[prompt("Go")].into_iter().chain(calls).chain(untimed.clone()).collect::<Vec<_>>())
    };
    let scratch =
        Scratch::new().with("a", run(vec![40, 10, 30, 20])).with("b", run((1..=17).collect()));
    assert_eq!(
        rows(&scratch, &["a", "--stats"]),
        json!([
            {"tool": "wait", "calls": 5, "failed": 0, "p50Ms": 20, "p95Ms": 40},
            {"tool": "pay", "calls": 1, "failed": 1},
        ])
    );
    // Of 21 durations these are the 11th and the 20th, and 10 ms stands twice.
    assert_eq!(
        rows(&scratch, &["a", "b", "--stats", "--tool", "wait"]),
        json!([{"tool": "wait", "calls": 23, "failed": 0, "p50Ms": 10, "p95Ms": 30}])
    );
}

#[test]
fn a_secret_can_be_neither_seen_nor_searched_for() {
    let token = fake_token(1);
    let events = [prompt("Go"), call("a", "login", json!({"with": token})), failure("a", &token)];
    let scratch = Scratch::new().with("run", lines(&events));
    for output in [&[][..], &["--json"]] {
        let run = scratch.run(&[&["calls", "run"], output].concat());
        assert_has(&run.stdout, "REDACTED");
        assert_eq!((run.stdout.contains(&token[..8]), &*run.stderr), (false, ""));
    }
    assert_eq!(scratch.run(&["calls", "run", "--grep", &token[..8]]).code, 1);
    assert_eq!(rows(&scratch, &["run", "--grep", &token[..8], "--no-mask"])[0]["error"], token);
}

#[test]
fn recorded_text_stays_text_and_every_line_is_strict_json() {
    let text = "\u{1b}[2J\u{9b}\n::error::x ##[group] HALF";
    let events = [prompt("Go"), call("a", text, json!({text: [text]})), failure("a", text)];
    let scratch = Scratch::new().with("run", lines(&events).replace("HALF", "\\ud83d"));
    for output in [&[][..], &["--json"], &["--stats"], &["--stats", "--json"]] {
        let printed = scratch.run(&[&["calls", "run"], output].concat()).stdout;
        assert_has(&printed, "group");
        assert!(
            ["\u{1b}", "\u{9b}", "\n::", "##["].iter().all(|it| !printed.contains(it)),
            "{printed}"
        );
    }
    let whole = text.replace("HALF", "\u{FFFD}");
    assert_eq!(rows(&scratch, &["run"])[0]["args"], json!({&whole: [whole]}));
}

#[test]
fn what_cannot_be_read_is_reported_and_costs_only_itself() {
    let scratch = mixed().with("notes/README", "No recording");
    let scratch = {
        let torn = scratch.text("run").replacen('\n', "\n{\"type\":\n", 1);
        scratch.with("torn", torn)
    };
    for (inputs, code, rows, said) in [
        (&["run", "missing"][..], 4, 3, "cannot read missing: no such file"),
        (&["run", "notes"], 4, 3, "cannot read notes: it holds no recording"),
        (&["run", "missing", "--tool", "none"], 4, 0, "cannot read missing"),
        (&["notes/README"], 3, 0, "cannot read notes/README"),
        (&["torn"], 0, 3, "warning: torn"),
        (&["torn", "--strict"], 4, 3, "warning: torn"),
    ] {
        let run = scratch.run(&[&["calls", "--json"], inputs].concat());
        assert_eq!((run.code, run.stdout.lines().count()), (code, rows), "{inputs:?}");
        assert_has(&run.stderr, said);
    }
}

#[test]
fn of_two_entries_with_one_name_the_last_is_read() {
    let [old, other, new] = ["old", "other", "new"].map(|tool| chat(tool, json!({})));
    let archive = tar(&[("a", old.as_bytes()), ("b", other.as_bytes()), ("a", new.as_bytes())]);
    let scratch = Scratch::new().with("runs.tar", archive);
    assert_eq!(tools(&scratch, &["runs.tar"]), json!(["other", "new"]));
    assert_has(&scratch.run(&["calls", "runs.tar"]).stderr, "more than once");
}

#[test]
fn a_closed_pipe_ends_the_reading() {
    let long = chat("note", json!({"text": "word ".repeat(20_000)}));
    let entries = ["a", "b", "c", "d"].map(|name| (name, long.as_bytes()));
    let scratch = Scratch::new().with("runs.tar", tar(&entries)).with("a", &long).with("b", &long);
    for inputs in [&["runs.tar"][..], &["a", "b"]] {
        // To go on would be to report the last input.
        let mut command = scratch.command(&[&["calls", "--json"], inputs, &["missing"]].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).fill_buf().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}
