//! Inspect's logs: one JSON document, an `.eval`, and samples alone.

use serde_json::{Value, json};
use zip::CompressionMethod::Zstd;

use crate::agjson::said;
use crate::support::*;
use crate::views::fake_token;

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn says(id: &str, text: &str) -> Value {
    json!({"id": id, "role": "assistant", "content": text})
}

fn calls(id: &str, arguments: Value) -> Value {
    let call = json!({"id": id, "function": "weigh", "arguments": arguments});
    with(says(id, ""), "tool_calls", json!([call]))
}

fn returns(id: &str, content: impl Into<Value>) -> Value {
    json!({"role": "tool", "tool_call_id": id, "function": "weigh", "content": content.into()})
}

fn sample_of(id: impl Into<Value>, messages: &[Value]) -> Value {
    json!({"id": id.into(), "epoch": 1, "input": "Weigh it.", "target": "3", "messages": messages})
}

fn answered(id: impl Into<Value>) -> Value {
    sample_of(id, &[user("Weigh it."), says("m", "Three.")])
}

fn start() -> Value {
    json!({"version": 2, "eval": {"run_id": "r", "task": "post", "model": "lab/m-1"}})
}

fn header() -> Value {
    with(start(), "status", "success")
}

fn log(samples: &[Value]) -> String {
    with(header(), "samples", samples).to_string()
}

fn model_event(id: &str, tool: &str, input_tokens: u64) -> Value {
    let usage = json!({"input_tokens": input_tokens, "output_tokens": 1});
    let output = json!({"choices": [{"message": {"id": id}}], "usage": usage});
    json!({"event": "model", "tools": [{"name": tool}], "output": output})
}

/// The entries of an `.eval`, in the order in which Inspect writes them.
fn entries(samples: &[Value]) -> Vec<(String, String)> {
    let mut entries = vec![("_journal/start.json".to_owned(), start())];
    for (sample, number) in samples.iter().zip(1..) {
        let id = sample["id"].to_string().replace('"', "");
        entries.push((format!("samples/{id}_epoch_{}.json", sample["epoch"]), sample.clone()));
        let summary = json!([{"id": id, "epoch": 1, "input": [user("Weigh it.")], "target": "3"}]);
        entries.push((format!("_journal/summaries/{number}.json"), summary));
    }
    let scores = json!([{"scorer": "match", "samples": [{"value": 1, "sample_id": 1}]}]);
    entries.push(("summaries.json".into(), json!([])));
    entries.push(("reductions.json".into(), scores));
    entries.push(("header.json".into(), header()));
    entries.into_iter().map(|(name, value)| (name, value.to_string())).collect()
}

fn eval(entries: &[(String, String)]) -> Vec<u8> {
    let entries: Vec<_> = entries.iter().map(|(name, text)| (&**name, text.as_bytes())).collect();
    zip(Zstd, &entries)
}

#[test]
fn every_layout_gives_the_samples_by_epoch_and_id() {
    let samples = [with(answered(1), "epoch", 2), answered("a/b"), answered(10), answered(2)];
    let entries = entries(&samples);
    let unpacked: Vec<_> = entries.iter().map(|(name, text)| (&**name, text)).collect();
    let mut sorted_keys = with(header(), "samples", &samples[..]);
    sorted_keys.sort_all_objects();
    for run in [
        read(log(&samples)),
        read(format!("{sorted_keys:#}")),
        read(eval(&entries)),
        read_folder(&unpacked),
    ] {
        let ids = json!(["post/2/1", "post/10/1", "post/a/b/1", "post/1/2"]);
        assert_eq!(column(&run.conversations, "sessionId"), ids);
        assert_eq!(run.analysis["conversations"][0]["models"], json!(["lab/m-1"]));
        assert_eq!((run.warnings(), run.notes()), Default::default());
    }
    assert_eq!(read(log(&samples) + &log(&samples[..1])).statuses().len(), 5);
}

#[test]
fn samples_alone_have_no_session() {
    let sample = answered(1);
    for text in [sample.to_string(), json!([sample]).to_string()] {
        let run = read(text);
        assert_eq!(run.analysis["conversations"][0]["dialect"], "inspect");
        assert_eq!(column(&run.conversations, "sessionId"), json!([null]));
        assert_eq!(run.turn(0)["final"], "Three.");
    }
}

#[test]
fn messages_make_turns_and_steps() {
    let text = |text| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "image": "data:"});
    let search = json!({"type": "tool_use", "id": "s", "name": "web_search", "result": "A scale."});
    let thought = json!({"type": "reasoning", "reasoning": "Hm."});
    let refused = json!({"type": "approval", "message": "Not allowed."});
    let run = read(log(&[sample_of(
        1,
        &[
            json!({"role": "system", "content": "Be brief."}),
            user("One."),
            user("Two."),
            calls("a", json!({"parcel": 7})),
            returns("a", json!([text("3"), image, text("kg")])),
            with(says("m", ""), "content", json!([thought, search, text("So"), text("three.")])),
            with(user(""), "content", json!([image])),
            calls("b", json!({})),
            with(returns("b", ""), "error", refused),
            user("Go on."),
            with(returns("stray", ""), "tool_error", "Jammed."),
            calls("c", json!({})),
        ],
    )]));
    assert_eq!(run.statuses(), ["completed", "incomplete", "completed"]);
    let prompts = column(&run.conversations[0]["turns"], "user");
    assert_eq!(prompts, json!(["One.\n\nTwo.", "[image]", "Go on."]));
    assert_eq!(said(run.turn(0)), ["", "3\nkg", "A scale.", "So\n\nthree."]);
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({"parcel": 7}));
    assert_eq!(said(run.turn(1)), ["", "Not allowed."]);
    assert!(run.findings().contains(&"warning permission-denied".into()));
    let stray = &run.turn(2)["steps"][0];
    assert_eq!((&stray["name"], &stray["error"]), (&json!("weigh"), &json!(true)));
    assert_eq!(run.ending(2)["unfinishedCalls"][0]["toolCallId"], "c");
    assert_has(&run.warnings(), "no call was recorded for 1 tool result");
}

#[test]
fn the_last_turn_ends_by_its_error_its_limit_or_its_stop_reason() {
    let limit = |kind| with(answered(1), "limit", json!({"type": kind, "reason": "Enough."}));
    let error = |sample, message| with(sample, "error", json!({"message": message}));
    let stop = |reason| with(answered(1), "output", json!({"choices": [{"stop_reason": reason}]}));
    let (samples, expected): (Vec<_>, Vec<_>) = [
        (error(answered(1), "CancelledError('by scope')"), "cancelled cancelled"),
        (error(limit("operator"), "ValueError()"), "cancelled cancelled"),
        (error(limit("time"), "RuntimeError('Error code: 429')"), "failed rate_limited"),
        (limit("time"), "timed-out timeout"),
        (limit("working"), "timed-out timeout"),
        (limit("message"), "failed recursion_limit"),
        (limit("turn"), "failed recursion_limit"),
        (limit("context"), "failed context_overflow"),
        (limit("token"), "failed unknown"),
        (stop("max_tokens"), "completed output_truncated"),
        (stop("model_length"), "completed output_truncated"),
        (stop("content_filter"), "completed content_refusal"),
        (stop("unknown"), "completed completed"),
        (error(sample_of(1, &[]), "OSError('no sandbox')"), "failed unknown"),
    ]
    .into_iter()
    .unzip();
    let run = read(log(&samples));
    let endings: Vec<_> = all_turns(&run.analysis["conversations"]).collect();
    let shown = |it: &&Value| format!("{} {}", it["status"], it["terminationReason"]["category"]);
    assert_eq!(endings.iter().map(|it| shown(it).replace('"', "")).collect::<Vec<_>>(), expected);
    assert_eq!(
        (&endings[8]["errorCode"], &endings[8]["error"]),
        (&json!("token"), &json!("Enough."))
    );
    assert_eq!(
        (&endings[13]["phase"], &run.conversations[13]["turns"][0]["user"]),
        (&json!("turn"), &json!("Weigh it."))
    );
    assert!(read(log(&[limit("cost")])).findings().contains(&"warning limit-reached".into()));
}

#[test]
fn the_error_of_a_log_counts_only_if_no_sample_has_one() {
    let error = json!({"message": "KeyError('scale')"});
    let failed = |samples: &[Value]| {
        read(with(with(header(), "error", error.clone()), "samples", samples).to_string())
    };
    assert_eq!(failed(&[answered(1)]).findings(), ["error run-failed"]);
    assert_eq!(
        failed(&[with(answered(1), "error", error.clone())]).findings(),
        ["error turn-failed"]
    );
    let run = failed(&[]);
    assert_eq!((run.findings(), run.written.as_str()), (vec!["error run-failed".into()], ""));
    assert_eq!(read(header().to_string()).analysis["verdict"], "empty");
}

#[test]
fn one_turn_has_the_tokens_of_all_models_and_several_have_their_own() {
    let tokens = json!({"input_tokens": 50, "output_tokens": 4, "input_tokens_cache_read": 8, "total_cost": 0.25});
    let events = [("m", "weigh", 10), ("grader", "mark", 70), ("n", "pack", 20)];
    let events = events.map(|(id, tool, tokens)| model_event(id, tool, tokens));
    let measured = |messages: &[Value]| {
        let sample = with(sample_of(1, messages), "model_usage", json!({"a": tokens, "b": tokens}));
        read(log(&[with(with(sample, "events", &events[..]), "total_time", 1.5)]))
    };
    let run = measured(&[user("A"), says("m", "B")]);
    let usage =
        json!({"inputTokens": 100, "outputTokens": 8, "cacheReadTokens": 16, "costUsd": 0.5});
    for (key, figure) in usage.as_object().unwrap() {
        assert_eq!(run.ending(0)["usage"][key], *figure);
    }
    assert_eq!(run.ending(0)["durationMs"], 1500);

    let run = measured(&[user("A"), says("m", "B"), user("C"), says("n", "D")]);
    assert_eq!([0, 1].map(|turn| run.ending(turn)["usage"]["inputTokens"].clone()), [10, 20]);
    assert_eq!(run.analysis["conversations"][0]["advertisedTools"], json!(["weigh", "pack"]));

    let without_id = json!({"role": "assistant", "content": "B"});
    let run = measured(&[user("A"), without_id.clone(), user("C"), without_id]);
    assert_eq!(column(&run.analysis["conversations"][0]["turns"], "usage"), json!([null, null]));
}

#[test]
fn attachments_stand_in_their_places() {
    let arguments = json!({"notes": ["tc://b", "see attachment://a"], "label": "attachment://a"});
    let messages = [user("attachment://a"), calls("c", arguments), returns("c", "tc://gone")];
    let sample = with(sample_of(1, &messages), "output", json!({"completion": "tc://b"}));
    let attachments = json!({"a": "A \"long\" text", "b": "attachment://a"});
    for sample in [
        with(sample.clone(), "attachments", attachments.clone()),
        with(sample, "transcript", json!({"events": [], "content": attachments})),
    ] {
        let run = read(log(&[sample]));
        let turn = run.turn(0);
        assert_eq!((&turn["user"], &turn["final"]), (&attachments["a"], &attachments["b"]));
        let notes = ["attachment://a", "see attachment://a"];
        assert_eq!(turn["steps"][1]["args"], json!({"notes": notes, "label": attachments["a"]}));
        assert_has(&run.warnings(), "kept 1 reference to attachments that are missing");
    }
}

#[test]
fn references_cannot_multiply_an_attachment_without_bound() {
    let call = calls("c", json!({"all": vec!["attachment://a"; 5000]}));
    let sample = with(sample_of(1, &[call]), "attachments", json!({"a": "x ".repeat(2000)}));
    let run = read(log(&[sample]));
    assert!(run.analysis.to_string().len() < 2 << 20);
    assert_has(&run.warnings(), "missing or too large");
}

#[test]
fn numbers_that_json_lacks_are_null_even_when_strict() {
    let messages = [user("A"), calls("c", json!({"kg": "?"})), returns("c", "ok")];
    let sample = with(sample_of(1, &messages), "scores", json!({"a": "?", "b": ["+", "-"]}));
    let text = log(&[sample]).replace("\"?\"", "NaN").replace(r#""+","-""#, "Infinity,-Infinity");
    let run = Scratch::new().with("input", text).extract(&["input", "--strict"]);
    assert_eq!((run.code, run.warnings().as_str()), (0, ""));
    assert_eq!(run.turn(0)["steps"][1]["args"], json!({"kg": null}));
}

#[test]
fn a_killed_or_cut_off_log_gives_what_it_has() {
    let samples = [answered(1), with(answered(2), "events", json!([model_event("m", "cut", 1)]))];
    let run = read(eval(&entries(&samples)[..3]));
    assert_eq!(column(&run.conversations, "sessionId"), json!(["post/1/1"]));
    assert_has(&run.notes(), "the samples still running are missing");
    assert_has(&read(with(start(), "status", "started").to_string()).notes(), "still running");

    let whole = eval(&entries(&samples));
    let run = read(&whole[..memchr::memmem::find(&whole, b"header.json").unwrap()]);
    assert_eq!(column(&run.conversations, "sessionId"), json!(["post/1/1", "post/2/1"]));
    assert_has(&run.warnings(), "the zip is cut off");

    let text = log(&samples);
    let run = read(&text[..text.find("cut").unwrap()]);
    assert_eq!(run.statuses(), ["completed", "incomplete"]);
    assert_eq!(said(&run.conversations[1]["turns"][0]), ["Three."]);
}

#[test]
fn the_last_of_two_entries_of_one_name_is_the_sample() {
    let again = sample_of(2, &[user("Weigh it."), says("m", "Four.")]);
    let mut archive = eval(&entries(&[answered(1), again]));
    while let Some(at) = memchr::memmem::find(&archive, b"samples/2_") {
        archive[at + "samples/".len()] = b'1';
    }
    let run = read(archive);
    assert_eq!((run.statuses().len(), &run.turn(0)["final"]), (1, &json!("Four.")));
}

#[test]
fn what_is_not_understood_is_told() {
    let odd = with(says("m", ""), "content", json!([{"type": "robot_call"}]));
    let run =
        read(log(&[sample_of(1, &[odd, json!({"role": "judge", "content": "No."})]), json!(7)]));
    assert_in_order(&run.warnings(), &["no sample", "judge (1)", "robot_call (1)"]);

    let chunked = json!({"id": 1, "epoch": 1, "target": "3", "message_refs": [[0, 2]]});
    for (document, why) in [(with(header(), "version", 3), "version 3"), (chunked, "chunks")] {
        let run = read(document.to_string());
        assert_eq!(run.code, 3);
        assert_has(&run.stderr, why);
    }
}

#[test]
fn in_a_batch_each_log_is_one_row() {
    let entries = entries(&[answered(1), answered("a/b")]);
    let packed = eval(&entries);
    let mut scratch = Scratch::new()
        .with("in/a.eval", &packed)
        .with("in/b.json", log(&[answered(1), answered(2)]))
        .with("in/c.tar", tar(&[("x.eval", &packed), ("y.eval", &packed)]));
    for (name, text) in &entries {
        scratch = scratch.with(&format!("in/d/{name}"), text);
    }
    assert_eq!(scratch.run(&["batch", "in", "-o", "all"]).code, 0);
    let rows = parse_lines(&scratch.text("all/index.jsonl")).into();
    assert_eq!(
        column(&rows, "path"),
        json!(["a.eval", "b.json", "c.tar/x.eval", "c.tar/y.eval", "d"])
    );
    assert_eq!(column(&rows, "turns"), json!([2, 2, 2, 2, 2]));
}

#[test]
fn credentials_reach_no_report_and_no_redacted_copy() {
    let (token, key) = (fake_token(1), ["plum", "tree", "71"].join("-"));
    let mut entries = entries(&[sample_of(1, &[user(&token), says("m", "Three.")])]);
    let arguments = format!(r#""model_args":{{"top_p":NaN,"api_key":"{key}"}},"task""#);
    entries.iter_mut().for_each(|(_, text)| *text = text.replace("\"task\"", &arguments));
    let scratch = Scratch::new().with("a.eval", eval(&entries));
    assert!(!format!("{:?}", scratch.extract(&["a.eval"])).contains(&key));

    assert_eq!(scratch.run(&["redact", "a.eval", "-o", "b.eval"]).code, 0);
    let mut copy =
        zip::ZipArchive::new(std::fs::File::open(scratch.path("b.eval")).unwrap()).unwrap();
    let header = std::io::read_to_string(copy.by_name("header.json").unwrap()).unwrap();
    assert_has(&header, r#""top_p":NaN,"api_key":"[REDACTED"#);
    let run = scratch.extract(&["b.eval"]);
    assert_has(run.turn(0)["user"].as_str().unwrap(), "[REDACTED-github-token");
    assert_eq!((&run.turn(0)["final"], run.notes().as_str()), (&json!("Three."), ""));
}
