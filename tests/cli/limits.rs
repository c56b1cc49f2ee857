//! Input at the edge of what the archive libraries accept, and input that is large in one way.

use std::io::Write;

use serde_json::json;
use zip::CompressionMethod::{Deflated, Stored};

use crate::agentfootprint::{answer, call, chat, prompt, result};
use crate::support::*;

fn log(said: &str) -> Vec<u8> {
    lines(&[prompt(said), answer("Done")]).replace("chat", said).replace("run-1", said).into()
}

fn prompts(run: &Run) -> Vec<&str> {
    all_turns(&run.conversations).filter_map(|turn| turn["user"].as_str()).collect()
}

/// One tar entry, without the end marker.
fn entry(mut header: tar::Header, kind: tar::EntryType, content: &[u8]) -> Vec<u8> {
    header.set_path("log").unwrap();
    header.set_entry_type(kind);
    header.set_size(content.len() as u64);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), content].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

#[test]
fn what_the_usual_tools_unpack_is_read_and_redacted() {
    let log = log("one");
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(28).unwrap();
    long.write_all(&log).unwrap();
    let (long, skippable) = (long.finish().unwrap(), b"\x50\x2A\x4D\x18\x02\0\0\0hi");
    let mut sparse = tar::Header::new_gnu();
    let map = sparse.as_gnu_mut().unwrap();
    map.set_real_size(log.len() as u64);
    map.sparse[0].set_offset(0);
    map.sparse[0].set_length(log.len() as u64);

    for (name, content) in [
        ("padded gzip", [gzip(&log), vec![0; 600]].concat()),
        ("gzip and a line feed", [gzip(&log), b"\n".into()].concat()),
        ("long zstd", long.clone()),
        ("skippable frames", [skippable, &long[..], skippable].concat()),
        ("old tar", entry(tar::Header::new_old(), tar::EntryType::Regular, &log)),
        ("contiguous", entry(tar::Header::new_ustar(), tar::EntryType::Continuous, &log)),
        ("sparse", entry(sparse, tar::EntryType::GNUSparse, &log)),
        ("joined tars", [tar(&[("readme", b"words")]), tar(&[("log", &log)])].concat()),
    ] {
        let scratch = Scratch::new().with("input", content);
        assert_eq!(scratch.run(&["redact", "input", "-o", "copy"]).code, 0, "{name}");
        for file in ["input", "copy"] {
            let run = scratch.extract(&[file]);
            assert_eq!((run.code, prompts(&run), &*run.warnings()), (0, vec!["one"], ""), "{name}");
        }
    }
}

#[test]
fn stray_bytes_around_an_archive_are_named() {
    let run = read([gzip(&log("one")), b"done".into()].concat());
    assert_eq!(prompts(&run), ["one"]);
    assert_has(&run.warnings(), "other bytes follow the gzip data");

    let run = read([b"#!/bin/sh\n".into(), zip(Stored, &[("log", &gzip(b"words"))])].concat());
    assert_has(&run.stderr, "a zip with other bytes before it");
}

#[test]
fn a_huge_tar_header_is_not_held() {
    for kind in [tar::EntryType::GNULongName, tar::EntryType::XHeader] {
        let file = |said| entry(tar::Header::new_gnu(), tar::EntryType::Regular, &log(said));
        let huge = entry(tar::Header::new_gnu(), kind, &vec![b'n'; 17 << 20]);
        let run = read([file("one"), huge, file("two")].concat());
        assert_eq!(prompts(&run), ["one"]);
        assert_has(&run.warnings(), "the tar is cut off or damaged");
    }
}

#[test]
fn the_last_copy_in_a_tar_counts_for_every_command() {
    let archive = tar(&[("a", &log("old")), ("b", &log("other")), ("./a", &log("new"))]);
    let scratch = Scratch::new().with("input", archive);
    let run = scratch.extract(&["input"]);
    assert_eq!(prompts(&run), ["new", "other"]);
    assert_has(&run.warnings(), "input/a: its archive holds it more than once");

    scratch.run(&["batch", "input", "-o", "triage"]);
    assert_eq!(scratch.text("triage/index.jsonl").lines().count(), 2);
    assert_has(&scratch.text("triage/reports/a/conversation.json"), "\"new\"");

    scratch.run(&["redact", "input", "-o", "copy"]);
    assert_eq!(prompts(&scratch.extract(&["copy"])), ["new", "other"]);
}

#[test]
fn entries_that_a_zip_index_does_not_count_are_read() {
    for count in [0, 1] {
        let mut archive = zip(Stored, &[("a", &log("one")), ("b", &log("two"))]);
        let end = archive.len() - 22;
        archive[end + 8..end + 12].copy_from_slice(&[count, 0, count, 0]);
        let run = read(archive);
        assert_eq!(prompts(&run), ["one", "two"]);
        assert_has(&run.warnings(), "has lost its index");
    }
    assert_has(&read(zip(Stored, &[])).stderr, "it holds no files");
}

#[test]
fn a_streamed_zip_is_refused_by_its_declared_size() {
    let mut writer = zip::ZipWriter::new_stream(Vec::new());
    writer.start_file("zeros", zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(&vec![0; 2 << 20]).unwrap();
    let scratch = Scratch::new().with("input", writer.finish().unwrap().into_inner());
    assert_has(&scratch.extract(&["input", "--max-bytes", "1MB"]).stderr, "--max-bytes");
}

#[test]
fn many_warnings_of_one_kind_are_summed_up_and_hide_no_other() {
    let torn = lines(&chat()) + "{\"torn\n";
    let names: Vec<_> = (0..150).map(|n| format!("{n}/log")).collect();
    let padded = lines(&chat()) + "\0\0\n";
    let entries = names.iter().map(|name| (name.as_str(), torn.as_bytes()));
    let run = read(tar(&entries.chain([("z", padded.as_bytes())]).collect::<Vec<_>>()));
    assert_eq!(run.warnings().matches("not valid JSON").count(), 100);
    assert_has(&run.warnings(), "input/z: dropped NUL bytes");
    assert_has(&run.warnings(), "And 50 more warnings");
}

#[test]
fn a_secret_is_found_behind_a_long_run_of_false_starts() {
    let noise = "Qm7".repeat(12);
    for (false_start, secret) in [
        ("sk-", format!("ghp_{noise}")),
        ("xoxb-", format!("xoxb-{noise}")),
        ("eyJ-", format!("eyJ{noise}.eyJ{noise}.{noise}")),
        ("password=(", format!("password={noise}")),
    ] {
        let said = format!("{} {secret}", false_start.repeat(5_000));
        let scratch = Scratch::new().with("input", lines(&[prompt(&said)]));
        let written = scratch.extract(&["input", "--redact"]).written;
        assert!(written.contains("[REDACTED-") && !written.contains(&noise), "{false_start}");
    }
}

#[test]
fn a_long_run_of_empty_lines_keeps_the_line_numbers() {
    let run = read([&log("one")[..], &vec![b'\n'; 1 << 20], b"{\"torn\n"].concat());
    assert_has(&run.warnings(), &format!("at line {}:", (1 << 20) + 3));
}

#[test]
fn a_bomb_is_refused_by_its_ratio_and_a_small_file_of_any_ratio_is_not() {
    let blank = [vec![b'x'; 1 << 20], vec![b'\n']].concat();
    let mut best = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    best.write_all(&blank).unwrap();
    let (gzipped, zstd_frame) = (best.finish().unwrap(), zstd::encode_all(&blank[..], 1).unwrap());
    let log = log("one");
    let zipped = zip(Deflated, &[("log", &[log.clone(), blank.repeat(48)].concat())]);
    for (name, content) in [
        ("gzip", [gzip(&log), gzipped.repeat(4000)].concat()),
        ("zstd", [zstd::encode_all(&log[..], 1).unwrap(), zstd_frame.repeat(4000)].concat()),
        ("cut zip", zipped[..zipped.len() - 30].to_vec()),
        ("zip", zipped),
        ("just past the allowance", [gzip(&log), gzipped.repeat(16)].concat()),
    ] {
        let run = read(content);
        assert_eq!(run.code, 3, "{name}");
        assert_has(&run.stderr, "times its size");
    }
    assert_eq!(prompts(&read([gzip(&log), gzipped.repeat(8)].concat())), ["one"]);
}

#[test]
fn a_record_of_too_many_values_costs_only_itself() {
    let huge = |content: String| {
        let events = [prompt("one"), call("c", "sum", json!({})), result("c", json!("HERE"))];
        read(lines(&events).replace("\"HERE\"", &content) + &lines(&[answer("Done")]))
    };
    let run = huge(format!("[{}0]", "0,".repeat(2_000_000)));
    assert_eq!((run.code, run.statuses()), (0, vec!["completed"]));
    assert_has(&run.warnings(), "at line 3: made of more than 2000000 values");
    assert_eq!(huge(format!("\"{}\"", "0,".repeat(2_100_000))).warnings(), "");
}

#[test]
fn a_value_that_indentation_multiplies_is_written_whole() {
    let nested = (0..100).fold(json!(vec![7; 30_000]), |inner, _| json!([inner]));
    let run = read(lines(&[prompt("one"), call("c", "t", json!({})), result("c", nested.clone())]));
    assert!(run.written.len() > 6_000_000 && run.turn(0)["steps"][0]["result"] == nested);
}
