//! What holds for every sample, however it is cut, wrapped or read.

use std::fs;
use std::io::{Cursor, Write};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use walkdir::WalkDir;
use zip::CompressionMethod;

use super::Reader;
use crate::testing::seeded;
use crate::{Report, Step, StepKind, Verdict};

/// The files of one recording, by name.
type Files = Vec<(String, Vec<u8>)>;

/// Each file or folder in a dialect's folder of samples.
static SAMPLES: LazyLock<Vec<Files>> = LazyLock::new(|| {
    let walk = |folder: WalkDir| folder.sort_by_file_name().into_iter().map(Result::unwrap);
    let files = |sample: walkdir::DirEntry| {
        let files = walk(WalkDir::new(sample.path())).filter(|it| it.file_type().is_file());
        files.map(|it| (crate::input::shown(it.path()), fs::read(it.path()).unwrap())).collect()
    };
    let samples = walk(WalkDir::new("samples").min_depth(2).max_depth(2));
    samples.filter(|it| !it.path().starts_with("samples/agent")).map(files).collect()
});

fn tar(files: &Files) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(files: &Files, method: CompressionMethod) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(method);
    for (name, bytes) in files {
        writer.start_file(name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn with_texts(files: &Files, change: impl Fn(&[u8]) -> Vec<u8>) -> Files {
    let changed =
        |bytes: &Vec<u8>| if bytes.starts_with(b"PK") { bytes.clone() } else { change(bytes) };
    files.iter().map(|(name, bytes)| (name.clone(), changed(bytes))).collect()
}

fn read(reader: &Reader, files: &Files) -> Report {
    reader.read_from("input", &tar(files)[..])
}

/// `conversation.json`, and all else that does not describe the container.
fn rendered(report: &Report) -> String {
    let mut json = Vec::new();
    report.write_conversations(&mut json).unwrap();
    let (json, manifest) = (String::from_utf8(json).unwrap(), &report.manifest);
    let remarks = (&manifest.warnings, &manifest.notes, &manifest.redacted_keys, &manifest.errors);
    format!("{json}{:?}\n{remarks:?}", report.findings)
}

/// The steps of each conversation, as text that a cut can only shorten.
fn steps(report: &Report) -> Vec<Vec<String>> {
    let text = |step: &Step| match &step.kind {
        StepKind::Assistant(response) => format!("said {}", &*response.content),
        StepKind::Tool(tool) => format!("ran {:?} {:?}", tool.call, tool.result),
    };
    let turns = report.conversations.iter().map(|conversation| conversation.turns.iter());
    turns.map(|turns| turns.flat_map(|turn| &turn.steps).map(text).collect()).collect()
}

/// A response that spans several records may have lost its end.
fn is_prefix(part: &[String], whole: &[String]) -> bool {
    part.split_last().is_none_or(|(last, earlier)| {
        whole.starts_with(earlier)
            && whole.get(earlier.len()).is_some_and(|it| it.starts_with(last))
    })
}

fn is_subsequence(part: &[String], whole: &[String]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|step| whole.any(|it| it == step))
}

/// Cuts one of the files, and compares what is read with the steps of the `whole` recording.
fn check_cut(mut files: Files, position: usize, cut: usize, whole: &[Vec<String>]) {
    files[position].1.truncate(cut);
    let name = files[position].0.clone();
    // With a file for each event, a recording that is cut off has no later files.
    if name.contains("/events/") {
        files.truncate(position + 1);
    }
    let report = read(&Reader::new(), &files);
    let errors = &report.manifest.errors;
    assert!(report.is_anything_read() || !errors.is_empty(), "{name} cut at {cut}");
    assert!(errors.iter().all(|it| !it.problem.is_empty() && !it.advice.is_empty()));
    // A Cline task's other file still has the answers that its history has lost.
    let is_part = match name.ends_with("api_conversation_history.json") {
        true => is_subsequence,
        false => is_prefix,
    };
    for part in steps(&report) {
        let fits = whole.iter().any(|whole| is_part(&part, whole));
        assert!(fits, "{name} cut at {cut} gives {part:#?}\nof {whole:#?}");
    }
}

#[test]
fn a_cut_at_every_byte_gives_a_prefix_or_an_error() {
    // Each read then stays on its own thread, and none waits for the shared pool.
    std::thread::scope(|scope| {
        for files in &*SAMPLES {
            let check_all = move || {
                let whole = steps(&read(&Reader::new(), files));
                for (position, (_, bytes)) in files.iter().enumerate() {
                    (0..bytes.len())
                        .for_each(|cut| check_cut(files.clone(), position, cut, &whole));
                }
            };
            let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            scope.spawn(move || alone.install(check_all));
        }
    });
}

#[test]
fn every_container_gives_the_same() {
    let wide = |text: &[u8]| {
        let text = format!("\u{FEFF}{}", str::from_utf8(text).unwrap());
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for files in &*SAMPLES {
        let expected = read(&Reader::new(), files);
        assert_ne!(expected.verdict(), Verdict::Empty, "{}", files[0].0);
        for (container, bytes) in [
            ("stored zip", zip(files, CompressionMethod::Stored)),
            ("deflated zip", zip(files, CompressionMethod::Deflated)),
            ("gzip", gzip(&tar(files))),
            ("zstd", zstd::encode_all(&tar(files)[..], 1).unwrap()),
            ("gzip of each file", tar(&with_texts(files, gzip))),
            ("UTF-16", tar(&with_texts(files, wide))),
        ] {
            let report = Reader::new().read_from("input", &bytes[..]);
            assert_eq!(rendered(&report), rendered(&expected), "{} as {container}", files[0].0);
        }
    }
}

#[test]
fn the_fast_path_equals_strict() {
    for files in &*SAMPLES {
        let [fast, strict] = [false, true].map(|it| read(&Reader::new().strict(it), files));
        assert_eq!(rendered(&fast), rendered(&strict), "{}", files[0].0);
    }
}

#[test]
fn a_first_record_at_the_end_of_a_block_is_recognised_as_anywhere_else() {
    // Only the second record tells the first from a plain chat message.
    let text = concat!(
        r#"{"type":"message","timestamp":"2026-09-14T08:00:00Z","role":"user","content":"Hi"}"#,
        "\n",
        r#"{"type":"tool_use","timestamp":"2026-09-14T08:00:01Z","tool_name":"ls","tool_id":"1"}"#,
    );
    let reader = Reader::new();
    for inside in 0..text.len() {
        let padded = " ".repeat(reader.settings.block_bytes - inside - 1) + "\n" + text;
        let report = reader.read_from("input", padded.as_bytes());
        let dialects = Vec::from_iter(report.conversations.iter().map(|it| it.dialect));
        assert_eq!(dialects, ["gemini-cli"], "with {inside} bytes in the first block");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(8) })]

    #[test]
    fn any_block_size_and_thread_count_gives_the_same(
        block_power in 4..13,
        threads in 1..5usize,
        first_end: Index,
    ) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut reader = Reader::new();
        reader.settings.block_bytes = 1usize << block_power;
        for files in &*SAMPLES {
            // The first 64 KiB are always read at once, so blanks push the text across their end.
            let files = with_texts(files, |text| {
                let blanks = vec![b' '; (64 << 10) - first_end.index(text.len())];
                [&blanks[..], b"\n", text].concat()
            });
            let report = pool.install(|| read(&reader, &files));
            prop_assert_eq!(rendered(&report), rendered(&read(&Reader::new(), &files)), "{}", files[0].0);
        }
    }
}
