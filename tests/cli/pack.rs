//! `pack`: what a bug bundle holds, what it leaves out, and how it reads back.

use std::io::Read;

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, failure, fatal, prompt, reply, result};
use crate::manual::assert_fits_schema;
use crate::origins::overflow;
use crate::support::*;
use crate::views::fake_token;

/// Packs the file `log` into `bug.zip`, and reads that back.
fn pack(events: &[Value], flags: &[&str]) -> (Scratch, Run, Run) {
    let scratch = Scratch::new().with("log", lines(events));
    let packed = scratch.run(&[&["pack", "log", "-o", "bug.zip"], flags].concat());
    assert_eq!(packed.code, 0, "{}", packed.stderr);
    let back = scratch.extract(&["bug.zip"]);
    (scratch, packed, back)
}

fn entries(scratch: &Scratch) -> Vec<(String, String)> {
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(scratch.path("bug.zip")).unwrap()).unwrap();
    let entry = |at| {
        let (mut entry, mut text) = (zip.by_index(at).unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (entry.name().unwrap().to_string(), text)
    };
    (0..4).map(entry).collect()
}

#[track_caller]
fn assert_lacks(scratch: &Scratch, parts: &[&str]) {
    for (name, text) in entries(scratch) {
        parts.iter().for_each(|part| assert!(!text.contains(part), "{name} has {part}"));
    }
}

fn gist_of_cause(run: &Run) -> [&Value; 4] {
    ["rule", "fingerprint", "message", "advice"].map(|key| &run.analysis["cause"][key])
}

fn turn(text: &str, steps: &[Value]) -> Vec<Value> {
    [&[prompt(text), reply("")], steps, &[reply("Done."), answer("Done.")]].concat()
}

#[test]
fn every_sample_reads_back_with_its_turns_and_its_cause() {
    let scratch = Scratch::new();
    let dialects = std::fs::read_dir(sample("")).unwrap().map(|it| it.unwrap().path());
    let mut packed = 0;
    for recording in dialects.flat_map(|it| it.read_dir().unwrap()).map(|it| it.unwrap().path()) {
        let path = recording.to_str().unwrap();
        let whole = scratch.extract(&[path, "--redact"]);
        if whole.code == 0 {
            assert_eq!(scratch.run(&["pack", path, "-o", "bug.zip"]).code, 0, "{path}");
            let back = scratch.extract(&["bug.zip"]);
            assert_eq!(
                (&back.written, gist_of_cause(&back)),
                (&whole.written, gist_of_cause(&whole)),
                "{path}"
            );
            packed += 1;
        }
    }
    assert!(packed > 30);
}

#[test]
fn only_the_chosen_turns_are_inside_with_the_note_and_a_page() {
    let events = ["alpha", "bravo", "charlie", "delta"].map(|text| turn(text, &[])).concat();
    let (scratch, packed, back) = pack(&events, &["--turns", "2-3", "--note", "It <b>lied</b>."]);
    assert_eq!(column(&back.conversations[0]["turns"], "user"), json!(["bravo", "charlie"]));
    assert_lacks(&scratch, &["alpha", "delta"]);
    assert_in_order(
        &packed.stdout,
        &["turns 2 to 3 of 4", "2: bravo", "3: charlie", "Wrote    bug.zip ("],
    );
    assert_eq!(packed.stderr, "");

    let [manifest, page, analysis, _] = &entries(&scratch)[..] else { panic!() };
    assert_eq!(page.0, "report.html");
    assert_has(&page.1, "It &lt;b&gt;lied&lt;/b&gt;.");
    assert_fits_schema("manifest", [serde_json::from_str(&manifest.1).unwrap()]);
    assert_fits_schema("analysis", [serde_json::from_str(&analysis.1).unwrap()]);
    let shown = scratch.run(&["show", "bug.zip"]).stdout;
    assert_in_order(
        &shown,
        &["Note  It <b>lied</b>.", "left out 2 turns", "originally turns 2 to 3 of 4"],
    );
    let beyond = scratch.run(&["show", "bug.zip", "--turn", "3"]);
    assert_has(&beyond.stderr, "the original turn 2 is turn 1 here");

    let again = scratch.run(&["pack", "bug.zip", "--turns", "2", "-o", "again.zip"]);
    assert_in_order(&again.stdout, &["turn 3 of 4", "3: charlie"]);
    assert_has(&scratch.run(&["show", "again.zip"]).stdout, "It <b>lied</b>.");
}

#[test]
fn a_turn_takes_its_sub_agents_and_nothing_that_the_transcript_lacks() {
    let record = |role: &str, agent: Option<&str>, content: Value| {
        json!({"type": role, "parentUuid": null, "isSidechain": agent.is_some(), "agentId": agent,
               "sessionId": "s", "version": "2.1.7", "message": {"role": role, "content": content}})
    };
    let delegates = |id: &str| {
        let call = json!([{"type": "thinking", "thinking": "private musing"},
                          {"type": "tool_use", "id": id, "name": "Task", "input": {"prompt": id}}]);
        let done = record(
            "user",
            None,
            json!([{"type": "tool_result", "tool_use_id": id, "content": "ok"}]),
        );
        let unseen = json!({"agentId": id, "originalFile": "whole source file"});
        [
            record("user", None, json!("Go.")),
            record("assistant", None, call),
            with(done, "toolUseResult", unseen),
        ]
    };
    let agent = |id: &str| lines(&[record("user", Some(id), json!(id))]);
    let scratch = Scratch::new()
        .with("s.jsonl", lines(&[delegates("first"), delegates("second")].concat()))
        .with("s/subagents/agent-first.jsonl", agent("first"))
        .with("s/subagents/agent-second.jsonl", agent("second"));

    let packed = scratch.run(&["pack", "s.jsonl", "--turns", "1", "-o", "bug.zip"]);
    let back = scratch.extract(&["bug.zip"]);
    assert_eq!(column(&back.analysis["conversations"], "parentCall"), json!([null, "first"]));
    assert_lacks(&scratch, &["whole source file", "private musing", r#""second""#]);
    assert_has(&packed.stdout, "turn 1 of 2 and 1 sub-agent, with 1 call, from Claude Code 2.1.7");
    assert_has(&scratch.run(&["show", "bug.zip"]).stdout, "conv-1 · Claude Code 2.1.7");

    let alone = scratch.run(&["pack", "s.jsonl", "--conversation", "conv-3", "-o", "bug.zip"]);
    assert_eq!(column(&scratch.extract(&["bug.zip"]).conversations, "id"), json!(["conv-3"]));
    assert_eq!(alone.code, 0);
}

#[test]
fn what_only_another_turn_marks_as_secret_is_hidden() {
    let (password, token) = (["Xk29", "fLq7", "77zP"].concat(), fake_token(1));
    let first = turn(
        &format!("Use DB_PASSWORD={password}"),
        &[call("a", "login", json!({"pin": "Q7x-4411"}))],
    );
    let second = turn(&format!("{password} and Q7x-4411 fail in /home/annika/shop"), &[]);
    let note = format!("Ask ann@example.com about {token}");
    for more in [&[][..], &["--no-mask"]] {
        let flags = [&["--turns", "2", "--redact-key", "pin", "--note", &note], more].concat();
        let (scratch, packed, _) = pack(&[first.clone(), second.clone()].concat(), &flags);
        assert_lacks(&scratch, &[&password, &token, "Q7x-4411", "annika", "ann@"]);
        assert_has(&packed.stdout, "Hidden   5 places");
    }
}

#[test]
fn the_files_that_it_quotes_are_named() {
    let steps = [
        call("a", "Read", json!({"file_path": "src/cart.js"})),
        result("a", json!("let cart")),
        call("b", "Read", json!({"file_path": "src/gone.js"})),
        failure("b", "no such file"),
        call("c", "Bash", json!({"command": "cat .env"})),
        result("c", json!("PORT=1")),
        call("d", "Write", json!({"file_path": "notes.md", "content": "hi"})),
    ];
    let (_, packed, _) = pack(&turn("Go.", &steps), &[]);
    let listed = "3 files, and the output of 1 other call may quote more:\n         .env\n         notes.md\n         src/cart.js\nHidden";
    assert_has(&packed.stdout, listed);
}

#[test]
fn a_cause_outside_the_chosen_turns_is_a_warning_for_both_sides() {
    let events =
        [turn("Hi", &[]), turn("Ho", &[]), vec![prompt("Go"), fatal("429 slow down")]].concat();
    let (scratch, packed, back) = pack(&events, &["--turns", "2"]);
    assert_has(
        &packed.stderr,
        "cause (turn-failed) lies outside the chosen turns, at the recording's turn 3; pass --turns 2-3",
    );
    assert_has(&back.warnings(), "cause (turn-failed) lies outside");
    assert_eq!(back.analysis["verdict"], "ok");
    assert_lacks(&scratch, &["slow down"]);
}

#[test]
fn a_poisoned_history_stays_the_cause_without_its_other_turns() {
    let refusal = || {
        [
            prompt("Hello?"),
            fatal(
                "400 `tool_use` ids were found without `tool_result` blocks immediately after: a",
            ),
        ]
    };
    let unpaired = [
        turn("Go", &[call("a", "stock", json!({}))]),
        refusal().into(),
        refusal().into(),
        refusal().into(),
    ]
    .concat();
    for (events, turns, has_origin) in
        [(overflow("dump", 3), "2", true), (unpaired.clone(), "2", false), (unpaired, "2-3", false)]
    {
        let whole = read(lines(&events));
        let (scratch, packed, back) = pack(&events, &["--turns", turns]);
        assert_eq!(whole.analysis["cause"]["rule"], "history-poisoned");
        assert_eq!(gist_of_cause(&back), gist_of_cause(&whole));
        assert_eq!(back.analysis["cause"]["origin"]["turn"], json!(has_origin.then_some(0)));
        assert_eq!(packed.stderr.contains("origin (the call to stock"), !has_origin);

        // A report of the bundle is an excerpt still.
        scratch.run(&["bug.zip", "-o", "report"]);
        assert_eq!(gist_of_cause(&scratch.extract(&["report"])), gist_of_cause(&whole));
    }
}

#[test]
fn cutting_neither_loses_a_finding_nor_makes_one() {
    let fails = |id: &str| {
        turn(id, &[call(id, "save", json!({"id": id})), failure(id, "the table is locked")])
    };
    let saves = turn("d", &[call("d", "print", json!({})), result("d", json!("ok"))]);
    let events = [fails("a"), fails("b"), fails("c"), saves].concat();
    let whole = read(lines(&events));
    assert_eq!(whole.analysis["cause"]["rule"], "repeated-error");
    assert_eq!(gist_of_cause(&pack(&events, &["--turns", "3"]).2), gist_of_cause(&whole));
    // Read alone, this turn would seem to end the run on a failed call.
    assert_eq!(pack(&events, &["--turns", "1"]).2.findings(), ["info tool-error"]);
}

#[test]
fn positions_that_were_edited_in_a_bundle_do_no_harm() {
    let (scratch, ..) = pack(&overflow("dump", 3), &["--turns", "2"]);
    let edit = |scratch: Scratch, (name, text): (String, String)| {
        let text = text.replace(r#""step": 1"#, r#""step": 99"#);
        scratch.with(
            &format!("in/{name}"),
            text.replace(r#""firstTurn": 1"#, &format!(r#""firstTurn": {}"#, u64::MAX)),
        )
    };
    let scratch = entries(&scratch).into_iter().fold(scratch, edit);
    assert_has(&scratch.run(&["show", "in"]).stdout, "history-poisoned");
    assert_eq!(scratch.run(&["pack", "in", "-o", "again.zip"]).code, 0);
}

#[test]
fn a_bundle_is_a_recording_and_no_report() {
    let (scratch, ..) = pack(&turn("packed", &[]), &[]);
    let both = scratch.extract(&["bug.zip", "log"]);
    assert_eq!(items(&both.conversations).count(), 2);

    let unpack = |scratch: Scratch, (name, text): (String, String)| {
        scratch.with(&format!("in/bug/{name}"), text)
    };
    let scratch = entries(&scratch)
        .into_iter()
        .fold(scratch, unpack)
        .with("in/log", lines(&turn("loose", &[])));
    assert_eq!(items(&scratch.extract(&["in"]).conversations).count(), 2);
    assert_eq!(scratch.run(&["log", "-o", "in/bug"]).code, 3);
}

#[test]
fn damage_to_the_recording_is_told_to_the_reader_of_the_bundle() {
    let scratch = Scratch::new().with("log", lines(&turn("Go", &[])) + "{\"type\": torn\n");
    assert_has(&scratch.run(&["pack", "log", "-q", "-o", "bug.zip"]).stderr, "line 5");
    assert_has(&scratch.extract(&["bug.zip"]).warnings(), "line 5");
}

#[test]
fn a_wrong_choice_or_output_writes_nothing() {
    let (scratch, ..) = pack(&turn("Go", &[]), &[]);
    let before = files_in(&scratch.path(""));
    for (flags, code) in [
        (&["log", "--turns", "2", "-o", "x.zip"][..], 2),
        (&["log", "--conversation", "conv-9", "-o", "x.zip"], 2),
        (&["log", "-o", "x.tar"], 2),
        (&["missing", "-o", "x.zip"], 3),
        (&["bug.zip", "--note", "again", "-o", "./bug.zip"], 3),
    ] {
        assert_eq!(scratch.run(&[&["pack"], flags].concat()).code, code, "{flags:?}");
    }
    assert_eq!(scratch.run(&["pack", "log", "-o", "bug.zip", "--jobs", "1"]).code, 0);
    assert!(files_in(&scratch.path("")) == before);
}
