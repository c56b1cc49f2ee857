//! Archives, compression, encodings and their limits.

use std::io::Write;

use zip::CompressionMethod::{Deflated, Stored, Zstd};

use crate::agentfootprint::chat;
use crate::support::*;

/// A zip as a streaming writer makes it, with sizes behind the entries, or with zip64 headers.
fn streamed_zip(
    method: zip::CompressionMethod,
    is_large: bool,
    entries: &[(&str, &[u8])],
) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new_stream(Vec::new());
    let options = zip::write::SimpleFileOptions::default();
    for (name, bytes) in entries {
        writer.start_file(name, options.compression_method(method).large_file(is_large)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Overwrites a field of a zip's last entry, at this offset in its header and also in the index.
fn set_field(zip: &mut [u8], offset: usize, value: &[u8]) {
    for (signature, offset) in [(b"PK\x03\x04", offset), (b"PK\x01\x02", offset + 2)] {
        let at = memchr::memmem::rfind(zip, signature).unwrap() + offset;
        zip[at..at + value.len()].copy_from_slice(value);
    }
}

const METHOD: usize = 8;
const CRC: usize = 14;
const SIZE: usize = 22;

/// A zip of one entry that has a zstd frame for each part.
fn zip_of_frames(parts: &[&[u8]]) -> Vec<u8> {
    let frames: Vec<_> = parts.iter().flat_map(|it| zstd::encode_all(*it, 1).unwrap()).collect();
    let (mut archive, mut crc) = (zip(Stored, &[("log", &frames)]), flate2::Crc::new());
    crc.update(&parts.concat());
    set_field(&mut archive, METHOD, &[93]);
    set_field(&mut archive, CRC, &crc.sum().to_le_bytes());
    set_field(&mut archive, SIZE, &crc.amount().to_le_bytes());
    archive
}

fn without_index(zip: &[u8]) -> Vec<u8> {
    zip[..position(zip, b"PK\x01\x02")].to_vec()
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    memchr::memmem::find(bytes, part).unwrap()
}

#[test]
fn wrapping_and_encoding_change_nothing() {
    let log = lines(&chat()).replace("lamp", "lämp 😀");
    let (bytes, expected) = (log.as_bytes(), read(&log).written);
    let (head, tail) = bytes.split_at(100);
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{log}").encode_utf16().flat_map(order).collect()
    };
    for (name, container, content) in [
        ("two members", "gzip", [gzip(head), gzip(tail)].concat()),
        ("zstd", "zstd", zstd::encode_all(bytes, 1).unwrap()),
        ("tar", "gzip+tar", gzip(&tar(&[("./logs/a", bytes), ("logo.png", b"\x89PNG\0")]))),
        (
            "nested",
            "zip+zip+gzip",
            zip(Deflated, &[("in", &zip(Stored, &[("log", &gzip(bytes))]))]),
        ),
        ("zip64", "zip", streamed_zip(Deflated, true, &[("log", bytes)])),
        ("zstd entry", "zip", zip(Zstd, &[("log", bytes)])),
        ("zstd entry of two frames", "zip", zip_of_frames(&[head, tail])),
        ("bom and crlf", "file", format!("\u{FEFF}{}", log.replace('\n', "\r\n")).into()),
        ("utf-16le", "file", utf16(u16::to_le_bytes)),
        ("utf-16be", "gzip", gzip(&utf16(u16::to_be_bytes) as &Vec<u8>)),
    ] {
        let scratch = Scratch::new().with("input", content);
        let piped = std::fs::File::open(scratch.path("input")).unwrap();
        let from_stdin = scratch.finish(scratch.command(&["-", "-o", "-"]).stdin(piped));
        let run = scratch.extract(&["input"]);
        assert_eq!((&run.written, &from_stdin.stdout), (&expected, &expected), "{name}");
        assert_eq!(
            (run.warnings().as_str(), &run.manifest["inputs"][0]["container"]),
            ("", &container.into())
        );
    }
}

#[test]
fn a_cut_off_archive_gives_what_came_before_the_cut() {
    let (first, second) = (lines(&chat()), lines(&chat()).replace("chat", "other"));
    let entries = [("a", first.as_bytes()), ("b-second", second.as_bytes())];
    for archive in [
        zip(Stored, &entries),
        zip(Deflated, &entries),
        zip(Zstd, &entries),
        streamed_zip(Zstd, false, &entries),
        streamed_zip(Stored, false, &entries),
        streamed_zip(Deflated, false, &entries),
        tar(&entries),
    ] {
        let run = read(&archive[..position(&archive, b"b-second") + 20]);
        assert_eq!((run.code, run.statuses()), (0, vec!["completed"]));
        assert_has(&run.warnings(), "cut off");
    }
    let compressed = gzip(first.as_bytes());
    let run = read(&compressed[..compressed.len() - 4]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.warnings(), "input: it is cut off");
}

#[test]
fn a_bad_checksum_an_encrypted_entry_and_a_duplicate_are_reported() {
    let log = lines(&chat());
    let sound = zip(Stored, &[("one", log.as_bytes()), ("two", b"notes")]);

    let mut corrupt = sound.clone();
    corrupt[position(&sound, b"Four")] = b'P';
    assert_has(&read(&corrupt).warnings(), "input/one: its checksum (CRC) is wrong");

    let mut encrypted = sound.clone();
    encrypted[memchr::memmem::rfind(&sound, b"PK\x01\x02").unwrap() + 8] |= 1;
    let run = read(&encrypted);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.warnings(), "input/two: it is encrypted");

    let mut twice = zip(Stored, &[("one", b"notes"), ("two", log.as_bytes())]);
    while let Some(at) = memchr::memmem::find(&twice, b"two") {
        twice[at..at + 3].copy_from_slice(b"one");
    }
    assert_has(&read(&twice).warnings(), "duplicate entry names");
}

#[test]
fn zstd_frames_are_read_without_an_index_and_by_redact() {
    let log = lines(&chat());
    let (head, tail) = log.as_bytes().split_at(100);
    let whole = zip_of_frames(&[head, tail]);
    for archive in [without_index(&whole), whole] {
        let scratch = Scratch::new().with("input", archive);
        scratch.run(&["redact", "input", "-o", "copy"]);
        for input in ["input", "copy"] {
            let run = scratch.extract(&[input]);
            assert_eq!(run.written, read(&log).written);
            assert!(!run.warnings().contains("checksum"));
        }
    }
}

#[test]
fn a_zstd_entry_may_expand_as_far_as_a_zstd_file() {
    let noise: String = (0..20_000u64).map(|n| format!("{:x}", n * n * n % 65_521 % 251)).collect();
    let state = crate::agentfootprint::event("context.injected", noise.into());
    let log = lines(&chat()) + &lines([&state]).repeat(700);
    let archive = zip(Zstd, &[("log", log.as_bytes())]);
    assert!(log.len() > archive.len() * 150 + (12 << 20));
    assert_eq!(read(archive).statuses(), ["completed"]);
}

#[test]
fn every_command_names_a_zip_method_that_it_lacks() {
    const WORD: &str = "compressed with LZMA, which turnscribe cannot unpack";
    let log = lines(&chat());
    let lzma_last = |names: &[&str]| {
        let entries: Vec<_> = names.iter().map(|name| (*name, log.as_bytes())).collect();
        let mut archive = zip(Stored, &entries);
        set_field(&mut archive, METHOD, &[14]);
        archive
    };
    let mixed = lzma_last(&["a", "b"]);
    for archive in [without_index(&mixed), mixed] {
        let scratch = Scratch::new().with("input", archive);
        let run = scratch.extract(&["input"]);
        assert_eq!((run.statuses(), run.notes().as_str()), (vec!["completed"], ""));
        assert_has(&run.warnings(), &format!("input/b: it is {WORD}; unzip it with another tool"));
        let run = scratch.run(&["redact", "input", "-o", "copy"]);
        assert_eq!(run.code, 4);
        assert_has(&run.stdout, &format!("Left out input/b: it is {WORD}"));
    }

    let run = read(lzma_last(&["a"]));
    assert_eq!(run.code, 3);
    assert_in_order(&run.stderr, &["LZMA", "help: unzip it with another tool"]);
    for names in [&["a"][..], &["a", "b"], &["a", "b", "c"]] {
        let scratch = Scratch::new().with("in/runs.zip", lzma_last(names));
        assert_has(&scratch.run(&["batch", "in", "-o", "all"]).stderr, WORD);
        assert_has(&scratch.text("all/index.jsonl"), WORD);
    }
}

#[test]
fn lines_that_end_in_a_lone_return_are_lines() {
    let mut records: Vec<_> = chat().iter().map(ToString::to_string).collect();
    records.insert(0, "npm warn deprecated".into());
    records.insert(2, r#"{"type":"agentfootprint.cut"#.into());
    let [feeds, returns] = ["\n", "\r"].map(|end| read(records.join(end)));
    assert_has(&returns.warnings(), "skipped 1 record at line 3");
    assert_eq!((returns.warnings(), returns.analysis), (feeds.warnings(), feeds.analysis));
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let log = lines(&chat());
    let nested = |depth| {
        (0..depth).fold(log.clone().into_bytes(), |inner, _| zip(Stored, &[("in", &inner)]))
    };
    assert_eq!(read(nested(4)).statuses(), ["completed"]);
    let run = read(nested(5));
    assert_eq!(run.code, 3);
    assert_has(&run.stderr, "more than 4 deep");

    let large = log.repeat(100).into_bytes();
    let declared_but_not_there = zstd::bulk::compress(&large, 1).unwrap()[..32].to_vec();
    for file in [
        large.clone(),
        gzip(&large),
        zstd::encode_all(&large[..], 1).unwrap(),
        declared_but_not_there,
        zip(Deflated, &[("log", &large)]),
        gzip(&tar(&[("log", &large)])),
    ] {
        let run = Scratch::new().with("input", file).extract(&["input", "--max-bytes", "50kB"]);
        assert_eq!((run.code, run.written.as_str()), (3, ""));
        assert_has(&run.stderr, "raise the limit with --max-bytes");
    }
}

#[cfg(unix)]
#[test]
fn a_link_loop_and_a_socket_in_a_folder_are_notes() {
    let scratch = Scratch::new().with("in/log", lines(&chat()));
    std::os::unix::fs::symlink(".", scratch.path("in/loop")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(scratch.path("in/socket")).unwrap();
    let run = scratch.extract(&["in"]);
    assert_eq!((run.code, run.statuses()), (0, vec!["completed"]));
    assert_eq!(run.notes().matches("not a regular file").count(), 2);
}
