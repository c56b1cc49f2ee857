//! `redact`: secrets are gone, everything else stays, and a second pass changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use zip::CompressionMethod::Deflated;

use crate::agentfootprint::{answer, prompt};
use crate::support::*;
use crate::views::{assert_inert, fake_token, hostile_recording};

const FIRST: &str = "[REDACTED-github-token-1]";

fn unzip(bytes: &[u8]) -> BTreeMap<String, String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let count = archive.len();
    let entry = |index| {
        let mut entry = archive.by_index(index).unwrap();
        (entry.name().unwrap().into_owned(), std::io::read_to_string(&mut entry).unwrap())
    };
    (0..count).map(entry).collect()
}

/// Redacts `in` to `clean`, and checks that redacting that changes nothing.
#[track_caller]
fn redact(scratch: &Scratch, flags: &[&str]) -> Run {
    let run = scratch.run(&[&["redact", "in", "-o", "clean"], flags].concat());
    let again = scratch.run(&[&["redact", "clean", "-o", "again"], flags].concat());
    assert_has(&again.stdout, "Redacted nothing");
    assert_eq!(files_in(&scratch.path("clean")), files_in(&scratch.path("again")));
    run
}

#[track_caller]
fn cleaned(content: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new().with("in", content);
    assert_eq!(redact(&scratch, &[]).code, 0);
    scratch.text("clean")
}

#[test]
fn every_sample_loses_its_planted_secrets_and_keeps_its_turns() {
    let token = fake_token(1);
    for dialect in fs::read_dir(sample("")).unwrap().flatten() {
        let mut scratch = Scratch::new();
        for (name, bytes) in files_in(&dialect.path()) {
            let Ok(text) = String::from_utf8(bytes) else { continue };
            let planted = [" the ", " a ", " is "].iter().fold(text, |text, word| {
                text.replace(word, &format!(" {token} /home/maria/x{word}"))
            });
            scratch = scratch.with(&format!("in/{name}"), planted);
        }
        let run = redact(&scratch, &[]);
        assert_has(&run.stdout, "github-token");
        let copy =
            files_in(&scratch.path("clean")).into_iter().flat_map(|(_, bytes)| bytes).collect();
        let all = String::from_utf8(copy).unwrap() + &run.stdout;
        assert!(!all.contains(&token) && !all.contains("maria"), "{dialect:?}");
        let shape = |input| {
            let run = scratch.extract(&[input]);
            let turns = all_turns(&run.conversations);
            let steps: Vec<_> = turns.map(|turn| items(&turn["steps"]).count()).collect();
            (run.statuses().join(" "), steps)
        };
        assert_eq!(shape("in"), shape("clean"), "{dialect:?}");
    }
}

#[test]
fn only_the_secret_changes_however_it_is_spelled() {
    let file = |secret: &str, user: &str| {
        let head = format!(
            r#"{{ "a" : 1.50, "b":"\u00e9\ud83d\/ {secret}\n", "c":"C:\\Users\\{user}\\x"}}"#
        );
        [b"\xEF\xBB\xBF", head.as_bytes(), b"\r\n\xFF {\"cut\":\"", secret.as_bytes()].concat()
    };
    let scratch =
        Scratch::new().with("in", file(&fake_token(1).replace('g', "\\u0067"), "Ann Lee"));
    redact(&scratch, &[]);
    assert_eq!(fs::read(scratch.path("clean")).unwrap(), file(FIRST, "REDACTED-user-1"));
}

#[test]
fn a_secret_split_over_deltas_is_replaced_across_them() {
    let claude = |delta| json!({"type": "stream_event", "event": {"type": "content_block_delta", "index": 0, "delta": delta}});
    let pi = |event| json!({"type": "message_update", "assistantMessageEvent": event});
    let records: [&dyn Fn(&str) -> Value; 10] = [
        &|it| json!({"type": "agentfootprint.stream.token", "payload": {"content": it}}),
        &|it| json!({"type": "text.delta", "id": "a", "delta": it}),
        &|it| json!({"type": "tool.args.delta", "toolCallId": "c", "delta": it}),
        &|it| json!({"type": "text", "text": it}),
        &|it| claude(json!({"type": "text_delta", "text": it})),
        &|it| claude(json!({"type": "input_json_delta", "partial_json": it})),
        &|it| pi(json!({"type": "text_delta", "delta": it})),
        &|it| pi(json!({"type": "toolcall_delta", "delta": it})),
        &|it| json!({"stream": "stdout", "chunk": it}),
        &|it| json!({"stream": "stdout", "chunk": lines([&json!({"type": "acpx.text_delta", "text": it})])}),
    ];
    let token = fake_token(1);
    let other = json!({"type": "text.delta", "id": "other", "delta": "between"});
    for record in records {
        let stream = |pieces: [&str; 3]| {
            pieces.map(|piece| format!("data: {}\n\ndata: {other}\n\n", record(piece))).concat()
        };
        for cut in [2, 30] {
            let split =
                [&format!("é {}", &token[..cut]), &token[cut..35], &format!("{}.", &token[35..])];
            assert_eq!(cleaned(stream(split)), stream([&format!("é {FIRST}"), "", "."]));
        }
        assert_eq!(cleaned(stream(["word", &token, "."])), stream(["word", FIRST, "."]));
    }
}

#[test]
fn a_draft_that_stops_inside_a_secret_loses_its_start() {
    let records: [&dyn Fn(&str) -> Value; 3] = [
        &|it| json!({"type": "item.updated", "item": {"id": "i", "text": it}}),
        &|it| json!({"type": "message_update", "message": {"content": [{"text": it}]}}),
        &|it| json!({"type": "tool_execution_update", "partialResult": {"content": [{"text": it}]}}),
    ];
    let password = "k7Qz".repeat(4);
    let cases = [
        ("use ", &*fake_token(1), " now", FIRST),
        ("db://app:", &password, "@db.internal/x", "[REDACTED-url-password-1]"),
        ("write to ", "maria.lopez@shop-mail.io", " today", "[REDACTED-email-1]"),
    ];
    for (record, (before, secret, after, placeholder)) in
        records.iter().flat_map(|it| cases.map(|case| (it, case)))
    {
        let stream = |starts: [&str; 3], whole: &str| {
            let drafts = starts.map(|start| record(&format!("{before}{start}")));
            lines(&drafts) + &lines([&record(&format!("{before}{whole}{after}"))])
        };
        let growing = stream([&secret[..2], &secret[..6], &secret[..secret.len() - 1]], secret);
        assert_eq!(cleaned(growing), stream([&secret[..2], placeholder, placeholder], placeholder));
    }
}

#[test]
fn headers_cookies_attributes_and_base64_bodies_are_cleaned() {
    let har = |[cookie, short, guest, basic, password, token]: [&str; 6]| {
        json!({
            "cookies": [{"name": "sid", "value": cookie}],
            "headers": [
                {"name": "Cookie", "value": format!("sid={cookie}; theme={short}")},
                {"name": "x-guuey-guest", "value": guest},
                {"name": "Authorization", "value": format!("Basic {basic}")},
            ],
            "attributes": [{"value": {"stringValue": password}, "key": "db.password"}],
            "content": {"text": BASE64_STANDARD.encode(format!("{token} {password}")), "encoding": "base64"},
            "curl": format!("HTTP/2 200\r\nset-cookie: sid={cookie}; Path=/\r\n\r\n"),
        })
        .to_string()
    };
    let guest = "0f".repeat(32);
    let kinds = [
        "cookie-1",
        "cookie-2",
        "named-value-3",
        "bearer-token-4",
        "named-value-5",
        "github-token-6",
    ];
    let hidden = kinds.map(|kind| format!("[REDACTED-{kind}]"));
    assert_eq!(
        cleaned(har(["abc", "dark", &guest, "YTpi", "Tw0&m0re!", &fake_token(1)])),
        har(hidden.each_ref().map(String::as_str))
    );
}

#[test]
fn a_bundle_keeps_a_true_manifest_and_names_what_it_lost() {
    let events = json!({"password": "0pen-Sesame!", "customer": {"id": 7}}).to_string();
    let listed = |name, bytes| json!({"name": name, "bytes": bytes});
    let manifest = json!({
        "manifestVersion": 2,
        "units": [{"files": ["a.json"], "bytes": events.len()}],
        "files": [listed("manifest.json", 9), listed("a.json", events.len()), listed("b.png", 0)],
        "totalBytes": 9 + events.len(), "redactedKeys": ["pin"], "warnings": [],
    })
    .to_string();
    let entries: [(_, &[u8]); 4] = [
        ("manifest.json", manifest.as_bytes()),
        ("../narrative.txt", b"She said 0pen-Sesame!."),
        ("a.json", events.as_bytes()),
        ("b.png", b"\x89PNG\0\x01"),
    ];
    let scratch = Scratch::new().with("in", zip(Deflated, &entries));
    let run = redact(&scratch, &["--redact-key", "customer"]);
    assert_eq!(run.code, 4);
    assert_has(&run.stdout, "Left out in/b.png: it is not text");
    assert_has(&run.stdout, "best effort");

    let copy = unzip(&fs::read(scratch.path("clean")).unwrap());
    assert_eq!(copy["narrative.txt"], "She said [REDACTED-named-value-1].");
    let manifest: Value = serde_json::from_str(&copy["manifest.json"]).unwrap();
    let (own, size) = (copy["manifest.json"].len(), copy["a.json"].len());
    assert_eq!([&manifest["files"][0]["bytes"], &manifest["files"][1]["bytes"]], [own, size]);
    assert_eq!([&manifest["units"][0]["bytes"], &manifest["totalBytes"]], [size, own + size]);
    assert_eq!(manifest["redactedKeys"], json!(["pin", "customer", "password"]));
    assert_has(&manifest["warnings"].to_string(), "b.png");
}

#[test]
fn the_pages_of_a_log_still_meet() {
    let page = |content: &str, end| {
        json!({"runId": "r", "content": content, "nextOffset": end}).to_string()
    };
    let token = fake_token(1);
    let scratch = Scratch::new()
        .with("in/1.json", page(&token, token.len()))
        .with("in/2.json", page(" end", token.len() + 4));
    redact(&scratch, &[]);
    assert_eq!(scratch.text("clean/2.json"), page(" end", FIRST.len() + 4));
}

#[test]
fn a_folder_is_cleaned_in_names_compressed_files_and_utf16() {
    let text = format!("{} in /Users/ann.lee/app", fake_token(1));
    let wide: Vec<_> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let scratch = Scratch::new()
        .with("in/-Users-ann-lee-app/wide.txt", wide)
        .with("in/a.gz", gzip(text.as_bytes()))
        .with("in/b.zst", zstd::encode_all(text.as_bytes(), 0).unwrap());
    assert_eq!(redact(&scratch, &[]).code, 0);

    let (copy, mut unzipped) = (BTreeMap::from_iter(files_in(&scratch.path("clean"))), Vec::new());
    let expected = format!("{FIRST} in /Users/REDACTED-user-2/app").into_bytes();
    flate2::read::GzDecoder::new(&copy["a.gz"][..]).read_to_end(&mut unzipped).unwrap();
    assert_eq!(unzipped, expected);
    assert_eq!(zstd::decode_all(&copy["b.zst"][..]).unwrap(), expected);
    assert_eq!(copy["-Users-REDACTED-user-2-app/wide.txt"], expected);
}

#[test]
fn nothing_is_written_over_the_input_or_into_a_used_folder() {
    let scratch =
        Scratch::new().with("in/a", fake_token(1)).with("used/b", "b").with("bin", [0, 1]);
    let before = files_in(&scratch.path(""));
    for (input, output, code) in [
        ("in/a", "in/a", 2),
        ("in", "new/../in/copy", 2),
        ("in", "used", 2),
        ("in", "-", 2),
        ("bin", "copy", 3),
        ("missing", "copy", 3),
    ] {
        assert_eq!(scratch.run(&["redact", input, "-o", output]).code, code, "{input} {output}");
    }
    assert_eq!(scratch.run(&["redact", "in/a", "-o", "-"]).stdout, FIRST);
    assert_eq!(files_in(&scratch.path("")), before);
}

#[test]
fn file_names_stay_text_in_the_summary() {
    let scratch = hostile_recording().with("in/##[error]", fake_token(1));
    let run = redact(&scratch, &[]);
    assert_has(&run.stdout, "error]: 1 place");
    assert_inert(&run.stdout);
}

#[test]
fn a_zip_without_its_index_is_cleaned_up_to_the_cut() {
    let whole = zip(Deflated, &[("a.txt", fake_token(1).as_bytes())]);
    let scratch = Scratch::new().with("in", &whole[..whole.len() - 30]);
    assert_eq!(redact(&scratch, &[]).code, 4);
    assert_eq!(unzip(&fs::read(scratch.path("clean")).unwrap())["a.txt"], FIRST);
}

#[test]
fn a_header_or_body_that_is_not_what_it_claims_is_still_searched() {
    let file = |token: &str, cookie: &str| {
        let body = json!({"encoding": "base64", "text": format!("use {token}")});
        format!(
            "Cookie: {token}; a={cookie}\n{body}{}",
            json!({"cookie": format!("a={cookie}; {token}")})
        )
    };
    assert_eq!(cleaned(file(&fake_token(1), "b")), file(FIRST, "[REDACTED-cookie-2]"));
}

#[test]
fn the_copy_is_the_archive_that_its_name_asks_for() {
    let scratch = Scratch::new().with("in/logs/a", lines(&[prompt(&fake_token(1)), answer("So")]));
    for (input, name, container) in [
        ("in", "send.zip", "zip"),
        ("in", "send.tar", "tar"),
        ("in", "send.TGZ", "gzip+tar"),
        ("send.zip", "send.tar.zst", "zstd+tar"),
        ("in/logs/a", "one.zip", "zip"),
        ("in/logs/a", "one.gz", "gzip"),
    ] {
        assert_eq!(scratch.run(&["redact", input, "-o", name]).code, 0, "{name}");
        let run = scratch.extract(&[name]);
        assert_eq!(
            [&run.manifest["inputs"][0]["container"], &run.turn(0)["user"]],
            [container, FIRST]
        );
    }
    for name in ["send.7z", "send.tar.xz", "send.gz"] {
        assert_eq!(scratch.run(&["redact", "in", "-o", name]).code, 2, "{name}");
        assert!(!scratch.path(name).exists());
    }
}

#[test]
fn an_interrupted_copy_leaves_nothing_behind() {
    let scratch = Scratch::new().with("in/a", fake_token(1));
    let before = files_in(&scratch.path(""));
    let stopped =
        turnscribe::redact_until(&scratch.path("in"), &scratch.path("clean"), &[], &true.into());
    assert!(matches!(stopped, Err(turnscribe::RedactError::Stopped)));
    assert_eq!(files_in(&scratch.path("")), before);

    // A killed run has no time to clear up, so the next one does.
    let scratch = scratch.with(".turnscribe-tmp-killed/a", "half");
    assert_eq!(scratch.run(&["redact", "in", "-o", "clean"]).code, 0);
    assert!(!scratch.path(".turnscribe-tmp-killed").exists());
}

#[test]
fn a_secret_split_between_files_is_replaced_across_them() {
    let token = fake_token(1);
    let (start, end) = (format!("one\nsaid {}", &token[..9]), format!("{} there\n", &token[9..]));
    let page = |content: &str, end| json!({"runId": "r", "content": content, "nextOffset": end});
    let pages =
        [page(&start, start.len()), page(&end, start.len() + end.len())].map(|it| it.to_string());
    for (earlier, later, [first, second]) in [
        ("app.log.1", "app.log", [&start, &end]),
        ("part-9", "part-10", [&start, &end]),
        ("z.json", "a.json", pages.each_ref()),
    ] {
        let scratch = Scratch::new()
            .with(&format!("in/{earlier}"), first)
            .with(&format!("in/{later}"), second);
        redact(&scratch, &[]);
        let [first, second] = [earlier, later].map(|name| scratch.text(&format!("clean/{name}")));
        assert_has(&first, &format!("said {FIRST}"));
        assert!(second.contains(" there") && !second.contains("aB3"), "{second}");
    }
}

#[test]
fn a_named_value_in_a_packed_recordings_pool_is_replaced() {
    let packed = |password: &str| {
        let events = json!([{"args": {"password": {"$af:ref": 1}, "note": {"$af:ref": 0}}}]);
        json!({"format": "agentfootprint.recording.packed.v1", "recording": events, "values": ["kept", password]})
    };
    assert_eq!(
        cleaned(packed("swordfish").to_string()),
        packed("[REDACTED-named-value-1]").to_string()
    );
}

#[test]
fn a_secret_that_spans_two_chunks_of_a_gemini_response_is_hidden() {
    let token = fake_token(1);
    let (start, end) = token.split_at(12);
    let chunk = |text| json!({"parts": [{"text": text}], "role": "model"});
    let scratch = Scratch::new().with("in", json!([chunk(start), chunk(end)]).to_string());
    assert_eq!(redact(&scratch, &[]).code, 0);
    assert!(!scratch.text("clean").contains(end));
}

#[test]
fn a_secret_that_spans_two_of_openhands_deltas_is_hidden() {
    let token = fake_token(1);
    let (start, end) = token.split_at(12);
    let delta = |id, text| json!({"id": id, "kind": "StreamingDeltaEvent", "content": text});
    let scratch = Scratch::new().with("in", lines(&[delta("a", start), delta("b", end)]));
    assert_eq!(redact(&scratch, &[]).code, 0);
    assert!(!scratch.text("clean").contains(end));
}
