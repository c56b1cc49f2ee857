//! Damaged records, which the framing handles for every dialect.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, chat, event, prompt, reply, result};
use crate::support::*;

#[test]
fn damage_costs_only_the_damaged_record_and_names_its_line() {
    let (start, end) = (format!("{}\n", prompt("Go")), answer("Done").to_string());
    let lost = reply("lost é").to_string();
    let skimmed = event("context.injected", json!({"text": "a } b"})).to_string();
    let deep = result("c", (0..300).fold(Value::Null, |inner, _| json!([inner])));
    let within_character = lost.find('é').unwrap() + 1;
    for (damage, warning) in [
        ([&lost.as_bytes()[..within_character], b"\n"].concat(), "skipped 1 record at line 2"),
        (lost[..70].into(), "skipped 1 record at line 2"),
        (skimmed[..skimmed.find(" }").unwrap()].into(), "skipped 1 record at line 2"),
        (
            format!("{}\n", lost.replace(":10", ":1x")).into(),
            "at line 2: cut off or not valid JSON",
        ),
        (format!("{deep}\n").into(), "at line 2: nested more than 256 levels deep"),
        (b"npm warn deprecated\n".into(), "text that is no record at line 2"),
        (vec![0; 5000], "NUL bytes, as a power loss leaves them, at line 2"),
    ] {
        let run = read([start.as_bytes(), &damage, end.as_bytes()].concat());
        assert_eq!(*run.turn(0), json!({"index": 0, "steps": [], "user": "Go", "final": "Done"}));
        assert_has(&run.warnings(), "input: ");
        assert_has(&run.warnings(), warning);
    }
}

#[test]
fn a_log_that_was_truncated_under_its_writer_is_read_past_the_nuls() {
    let log = lines(&chat());
    for nuls in [1, (256 << 10) - 1, 1 << 20] {
        let run = read("\0".repeat(nuls) + &log);
        assert_eq!(run.written, read(&log).written, "{nuls}");
        assert_has(&run.warnings(), "NUL bytes");
    }
    assert_has(&read(vec![0; 1 << 20]).stderr, "only NUL bytes");
}

#[test]
fn an_object_inside_a_torn_record_is_not_taken_for_a_record() {
    let torn =
        format!(r#"{{"meta":{{}},"type":"agentfootprint.x","payload":{{"copy":{}"#, reply("inner"));
    assert_eq!(read(format!("{}\n{torn}\n", prompt("Go"))).turn(0)["steps"], json!([]));
}

#[test]
fn a_byte_that_is_not_utf8_costs_only_itself() {
    let latin1: Vec<_> = lines(&[prompt("café")]).chars().map(|char| char as u8).collect();
    let run = read(latin1);
    assert_eq!(run.turn(0)["user"], "caf\u{FFFD}");
    assert_has(&run.warnings(), "not UTF-8 at line 1");
}

#[test]
fn many_bad_lines_make_one_warning() {
    let run = read(lines(&chat()) + &"{\"type\":\n".repeat(5000));
    assert_has(&run.warnings(), "skipped 5000 records at lines 8, 9, 10, 11, 12 and 4995 more");
    assert_eq!(run.manifest["inputs"][0]["skippedRecords"], 5000);
}

#[test]
fn a_cut_off_document_gives_its_whole_records() {
    let document = format!("{:#}", json!({"snapshot": {"sharedState": {}}, "events": chat()}));
    let run = read(&document[..document.find("bins").unwrap()]);
    assert_eq!((run.code, run.findings()), (0, vec!["error call-never-returned".into()]));
    assert_has(&run.warnings(), "it is cut off at line");
}

#[test]
fn a_lost_quote_or_brace_in_an_indented_document_costs_one_item() {
    let document =
        format!("{:#}", json!({"events": [prompt("Go"), reply("lost"), answer("Done")]}));
    for damaged in
        [document.replace("lost\"", "lost"), document.replace("\"usage\": {", "\"usage\": {{")]
    {
        let run = read(damaged);
        assert_eq!((&run.turn(0)["steps"], &run.turn(0)["final"]), (&json!([]), &json!("Done")));
        assert_has(&run.warnings(), "skipped 1 record at line 15");
    }
}

#[test]
fn an_item_that_closes_too_early_costs_itself_wherever_a_block_ends() {
    let mut lost = reply("lost");
    lost["meta"]["padding"] = "x".repeat(200 << 10).into();
    for kib in [0, 100, 200, 400] {
        let events = [prompt(&"x".repeat(kib << 10)), lost.clone(), answer("Done")];
        let run =
            read(format!("{:#}", json!({"events": events})).replace("usage\": {", "usage\":"));
        assert_eq!(run.turn(0)["final"], "Done", "{kib}");
        assert_has(&run.warnings(), "skipped 1 record at line 15");
    }
}

#[test]
fn a_document_that_ends_with_a_block_is_not_taken_for_cut_off() {
    let (prompt, answer) = (prompt("Hi"), answer("Done"));
    let document = format!("{{\"events\": [\n {prompt},\n {{\n  \"type\": oops}},\n {answer}\n]}}");
    for length in [(256 << 10) - 1, 256 << 10, (256 << 10) + 1] {
        let run = read(document.clone() + &" ".repeat(length - document.len()));
        assert_eq!(run.turn(0)["final"], "Done", "{length}");
        assert_has(&run.warnings(), "skipped 1 record at line 3");
    }
}

#[test]
fn only_strict_sees_damage_in_what_is_skimmed() {
    let document = json!({"snapshot": {"sharedState": true}, "events": chat()}).to_string();
    let scratch =
        Scratch::new().with("sound", &document).with("damaged", document.replace("true", "tru"));
    let expected = scratch.extract(&["sound"]).written;
    for (arguments, code) in
        [(&["sound", "--strict"][..], 0), (&["damaged"], 0), (&["damaged", "--strict"], 4)]
    {
        let run = scratch.extract(arguments);
        assert_eq!((run.code, &run.written), (code, &expected));
    }
}

#[test]
fn a_line_of_many_megabytes_is_an_ordinary_record() {
    let image = event("context.injected", json!({"data": "A".repeat(20 << 20)}));
    let run = read(lines(&[image, prompt("a\u{2028}b")]));
    assert_eq!((&run.turn(0)["user"], run.warnings().as_str()), (&json!("a\u{2028}b"), ""));
}

#[test]
fn a_file_that_is_not_recognised_says_what_it_looks_like() {
    for (content, looks_like) in [
        (&b""[..], "it is empty"),
        (&vec![b' '; 2 << 20], "it starts with megabytes of white space"),
        (b"<!DOCTYPE html><title>404</title>", "an HTML page"),
        (b"version https://git-lfs.example/spec/v1\noid sha256:0\n", "a Git LFS pointer"),
        (b"\0\0\x01\x10\x0a\x8d\x02\x0a\x0cservice.name", "binary (protobuf) OTLP"),
        (b"\xFD7zXZ\0", "compressed with xz"),
        (b"{\0\"\0t\0", "UTF-16 with no byte-order mark"),
        (br#"{"name":"a-package"}"#, "JSON of no known format"),
        (br#"{"manifestVersion":3,"units":[]}"#, "bundle layout 3"),
    ] {
        let run = read(content);
        assert_eq!((run.code, &run.manifest), (3, &Value::Null));
        assert_has(&run.stderr, looks_like);
        assert_has(&run.stderr, "help: ");
    }
}
