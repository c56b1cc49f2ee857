//! What must hold for any bytes at all.

use std::{fs, io};

use libfuzzer_sys::Corpus;
use serde_json::Value;
use turnscribe::{Diff, Reader, Report, Show, View, fuzzing};

use crate::mutate::hash;

const MAX_BYTES: u64 = 1 << 20;

pub fn run(target: &str, data: &[u8]) -> Corpus {
    match target {
        "skim" => skim(data),
        "frame" => frame(data),
        "salvage" => return salvage(data),
        "packed" => return packed(data),
        "redact" => redact(data),
        name => return dialect(name, data),
    }
    Corpus::Keep
}

fn skim(data: &[u8]) {
    let text = data.trim_ascii_start();
    let end = fuzzing::skim(text, usize::MAX);
    assert_eq!(fuzzing::skim(text, 1 + hash(data) % 130), end, "in pieces");
    let respelled = fuzzing::respell(&text[..end.unwrap_or(text.len())]);

    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<Value>();
    let Some(Ok(value)) = values.next() else { return };
    let length = values.byte_offset();
    if matches!(value, Value::Object(_) | Value::Array(_) | Value::String(_)) {
        assert_eq!(end, Some(length), "against a full parse");
        let printed = respelled.expect("what serde_json parses, the fast parser does");
        serde_json::from_str::<Value>(&printed).expect("what is printed is JSON");
    }
}

/// The first 64 KiB are always read at once, so blanks push the text to where a block can end.
fn frame(data: &[u8]) {
    const FIRST_READ: usize = 64 << 10;
    // A skim stops this far short of a block's end.
    const LOOKAHEAD: usize = 16 << 10;
    let (cut, choice) = (hash(data) % (data.len() + 1), hash((data, 1)));
    let behind = if choice % 4 == 0 { LOOKAHEAD } else { 0 };
    let before = vec![b' '; FIRST_READ.saturating_sub(cut + behind + 1)];
    let text = [&before[..], b"\n", data, &vec![b' '; behind]].concat();
    let (split, whole) = (16 << (choice / 12 % 13), text.len() + 1);

    let records = |block_bytes, as_lines| fuzzing::frame(&text, block_bytes, as_lines);
    let report = |block_bytes| {
        let report = fuzzing::reader(block_bytes).read_from("input", &text[..]);
        (conversations(&report), format!("{:?}", report.manifest.warnings))
    };
    match choice / 4 % 3 {
        0 => assert_eq!(records(split, true), records(whole, true), "lines, cut at {cut}"),
        1 => assert_eq!(records(split, false), records(whole, false), "items, cut at {cut}"),
        _ => assert_eq!(report(split), report(whole), "report, cut at {cut}"),
    }
}

fn salvage(data: &[u8]) -> Corpus {
    if !data.starts_with(b"PK\x03\x04") {
        return Corpus::Reject;
    }
    let index = data.windows(4).position(|bytes| bytes == b"PK\x05\x06");
    let reader = Reader::new().max_bytes(MAX_BYTES);
    let report = reader.read_from("input", &data[..index.unwrap_or(data.len())]);
    assert!(report.manifest.warnings.len() + report.manifest.errors.len() > 0, "a silent loss");
    if index.is_some() {
        reader.read_from("input", data);
    }
    Corpus::Keep
}

fn packed(data: &[u8]) -> Corpus {
    if !data.windows(4).any(|bytes| bytes == b"$af:") {
        return Corpus::Reject;
    }
    let text = fuzzing::expand(data, MAX_BYTES);
    assert!(text.is_none_or(|text| text.len() as u64 <= MAX_BYTES), "past the limit");

    if let Ok(Value::Object(packed)) = serde_json::from_slice(data)
        && let (Some(recording), Some(Value::Array(pool))) =
            (packed.get("recording"), packed.get("values"))
        && let Some(expected) = expand_tree(recording, pool, 0, &mut 5000)
    {
        let packed = serde_json::json!({"recording": recording, "values": pool});
        let text = match hash(data) % 2 {
            0 => format!("{packed}"),
            _ => format!("{packed:#}"),
        };
        let text = fuzzing::expand(text.as_bytes(), u64::MAX).expect("a sound recording expands");
        let reparsed = |text: &[u8]| serde_json::from_slice::<Value>(text).unwrap();
        assert_eq!(reparsed(&text), reparsed(expected.to_string().as_bytes()));
    }
    Corpus::Keep
}

/// Expansion done the obvious way. `None` if the recording is broken, deep or large.
fn expand_tree(value: &Value, pool: &[Value], depth: usize, fuel: &mut usize) -> Option<Value> {
    *fuel = fuel.checked_sub(1).filter(|_| depth < 100)?;
    let mut expand = |value| expand_tree(value, pool, depth + 1, fuel);
    let members = match value {
        Value::Array(items) => return items.iter().map(expand).collect(),
        Value::Object(members) if members.len() != 1 => members,
        Value::Object(members) => match (members.get("$af:ref"), members.get("$af:esc")) {
            (Some(index), _) => return expand(pool.get(index.as_u64()? as usize)?),
            (_, Some(Value::Object(escaped))) => escaped,
            _ => members,
        },
        scalar => return Some(scalar.clone()),
    };
    members.iter().map(|(key, value)| Some((key.clone(), expand(value)?))).collect()
}

fn redact(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let [input, once, twice] = ["input", "once", "twice"].map(|name| folder.path().join(name));
    fs::write(&input, data).unwrap();
    if turnscribe::redact(&input, &once, &[]).unwrap().files == 0 {
        return;
    }
    let again = turnscribe::redact(&once, &twice, &[]).unwrap();
    assert!(again.left_out.is_empty(), "the copy is refused: {again}");
    let (once, twice) = (fs::read(once).unwrap(), fs::read(twice).unwrap());
    let shown = String::from_utf8_lossy;
    assert!(once == twice, "a second pass changes\n{}\nto\n{}", shown(&once), shown(&twice));
}

fn dialect(name: &str, data: &[u8]) -> Corpus {
    assert!(Reader::dialects().any(|known| known == name), "there is no target {name}");
    let reader = Reader::new().dialect(name).max_bytes(MAX_BYTES);
    let mut report = match data.strip_prefix(b"\x0C") {
        Some(files) => reader.read_from("input", &archive(files)[..]),
        None => reader.read_from("input", data),
    };
    if !report.is_anything_read() {
        return Corpus::Reject;
    }
    let folder = tempfile::tempdir().unwrap();
    let views = [View::Html, View::Markdown, View::Junit, View::Atif];
    report.write_to(folder.path(), &views).expect("the report is written");
    let mut show = Show::default();
    (show.width, show.is_full) = (hash(data) % 120, data.len() % 2 == 0);
    report.show(&show, io::sink()).unwrap();
    let _ = (report.summary(), report.github_annotations(), report.markdown(hash(data) % 4000));

    let original = report.clone();
    report.redact(&[]);
    Diff::new(&original, &report).show(show.width, true, io::sink()).unwrap();
    Corpus::Keep
}

/// Several files in one input: each is a form feed, its name on a line, and its content.
fn archive(files: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for file in files.split(|&byte| byte == b'\x0C') {
        let (name, content) = file.split_at(file.iter().take_while(|&&it| it != b'\n').count());
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        let _ = builder.append_data(&mut header, &*String::from_utf8_lossy(name), content);
    }
    builder.into_inner().unwrap()
}

fn conversations(report: &Report) -> String {
    let mut json = Vec::new();
    report.write_conversations(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}
