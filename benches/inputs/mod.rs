//! Large recordings with the proportions of real ones: the transcript is a small part of the bytes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use zip::CompressionMethod;

/// Writes an input at the path, and returns its size once expanded.
type Make = fn(&Path) -> io::Result<u64>;

pub const WORKLOADS: &[(&str, Make)] = &[
    ("bundles", |path| bundles(path, CompressionMethod::Stored, 50, 18)),
    ("deflated-bundles", |path| bundles(path, CompressionMethod::Deflated, 50, 18)),
    ("ndjson", |path| {
        save(path, (0..600).flat_map(run).map(|event| format!("{event}\n")).collect())
    }),
    ("envelope", |path| save(path, envelope(0..500, 1))),
    ("sessions", |path| sessions(path, 500)),
];

/// A folder of short sessions. Returns their size.
pub fn sessions(path: &Path, count: usize) -> io::Result<u64> {
    fs::create_dir(path)?;
    (0..count).map(|number| save(&path.join(format!("{number}.jsonl")), session(number, 4))).sum()
}

fn save(path: &Path, text: String) -> io::Result<u64> {
    fs::write(path, &text).map(|()| text.len() as u64)
}

fn prose(seed: usize, words: usize) -> String {
    const WORDS: [&str; 12] = [
        "parcel", "the", "depot", "\"late\"", "refund", "is", "café", "order.\n", "of", "4.50",
        "a", "scan",
    ];
    let word = |at: usize| WORDS[(seed + at).wrapping_mul(0x9E37_79B9) / 256 % WORDS.len()];
    (0..words).map(word).collect::<Vec<_>>().join(" ")
}

/// One turn of five calls. Each iteration repeats the history so far, as the library's does.
fn run(number: usize) -> Vec<Value> {
    let meta = json!({"wallClockMs": number, "subflowPath": [], "runId": format!("run-{number}"),
        "sessionId": format!("chat-{}", number / 3)});
    let event = |name: &str, payload: Value| json!({"type": format!("agentfootprint.{name}"), "payload": payload, "meta": meta});
    let mut events = vec![event("agent.turn_start", json!({"userPrompt": prose(number, 30)}))];
    let mut history = Vec::new();
    for step in 0..5 {
        let (id, text) = (format!("call_{step}"), prose(number + step, 220));
        events.extend(
            history.iter().map(|text| event("context.injected", json!({"rawContent": text}))),
        );
        events
            .push(event("stream.llm_start", json!({"model": "m", "tools": [{"name": "search"}]})));
        events.extend((0..15).map(|at| event("stream.token", json!({"content": prose(at, 1)}))));
        events.push(event(
            "stream.llm_end",
            json!({"content": prose(step, 15), "usage": {"input": 9}}),
        ));
        events.push(event(
            "stream.tool_start",
            json!({"toolCallId": id, "toolName": "search", "args": {"page": step}}),
        ));
        events.push(event(
            "stream.tool_end",
            json!({"toolCallId": id, "result": {"rows": [{"text": text}]}}),
        ));
        history.extend([text.clone(), text]);
        events.push(event("agent.iteration_end", json!({"history": history})));
    }
    events.push(event("agent.turn_end", json!({"finalContent": prose(number, 60)})));
    events
}

fn envelope(runs: std::ops::Range<usize>, copies_in_snapshot: usize) -> String {
    let snapshot = json!({"sharedState": vec![run(0); copies_in_snapshot]});
    let recording = json!({"snapshot": snapshot, "events": runs.flat_map(run).collect::<Vec<_>>()});
    format!("{:#}", json!({"format": "agentfootprint.recording.v1", "recording": recording}))
}

/// `bulk` is how many times the snapshot repeats a run; with 0 the bundle is a small one.
pub fn bundles(
    folder: &Path,
    method: CompressionMethod,
    copies: u64,
    bulk: usize,
) -> io::Result<u64> {
    let envelope = if bulk == 0 { small_envelope() } else { envelope(0..2, bulk) };
    let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    for (name, text) in
        [("manifest.json", r#"{"manifestVersion":2,"units":[]}"#), ("envelope.json", &envelope)]
    {
        zip.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method))?;
        zip.write_all(text.as_bytes())?;
    }
    let bundle = zip.finish()?.into_inner();
    fs::create_dir(folder)?;
    (0..copies).try_for_each(|copy| fs::write(folder.join(format!("{copy}.zip")), &bundle))?;
    Ok(copies * envelope.len() as u64)
}

fn small_envelope() -> String {
    let events = json!({"events": run(0)[..21]});
    format!("{:#}", json!({"format": "agentfootprint.recording.v1", "recording": events}))
}

/// A Claude Code session, in which most records matter and each result stands twice.
pub fn session(number: usize, turns: usize) -> String {
    let mut lines = Vec::new();
    let mut record = |kind: &str, message: Value, copy: Value| {
        let at = lines.len();
        let time = jiff::Timestamp::from_second(1_790_000_000 + at as i64).unwrap_or_default();
        lines.push(json!({"parentUuid": at.checked_sub(1).map(|at| format!("{number}-{at}")),
            "isSidechain": false, "userType": "external", "cwd": "/srv/shop", "sessionId": format!("session-{number}"),
            "version": "2.1.0", "type": kind, "message": message, "uuid": format!("{number}-{at}"),
            "timestamp": time.to_string(), "toolUseResult": copy}));
    };
    for turn in 0..turns {
        record("user", json!({"role": "user", "content": prose(turn, 30)}), Value::Null);
        for step in 0..9 {
            let (id, text) = (format!("{number}-{turn}-{step}"), prose(number + turn + step, 220));
            let mut content = vec![json!({"type": "text", "text": prose(step, 40)})];
            content.extend((step < 8).then(
                || json!({"type": "tool_use", "id": id, "name": "Grep", "input": {"pattern": id}}),
            ));
            record(
                "assistant",
                json!({"id": id, "type": "message", "role": "assistant", "model": "m", "content": content,
                "stop_reason": null, "usage": {"input_tokens": 9, "output_tokens": 80}}),
                Value::Null,
            );
            if step < 8 {
                let result = json!([{"type": "tool_result", "tool_use_id": id, "content": text}]);
                record("user", json!({"role": "user", "content": result}), json!({"stdout": text}));
            }
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}
