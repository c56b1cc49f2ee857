//! A spooled report is written as the same bytes as one that is held.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::SpoolSettings;
use crate::model::Report;
use crate::read::Reader;

/// A session or a sub-agent whose one call fails with `result`.
fn session(id: &str, agent: Option<&str>, response: &str, result: &str) -> String {
    let call = json!({"type": "tool_use", "id": response, "name": "ship_order", "input": {"n": 1}});
    let failure = json!({"type": "tool_result", "tool_use_id": response, "is_error": true, "content": result});
    let messages = [
        json!({"role": "user", "content": "Ship the lamp."}),
        json!({"role": "assistant", "id": response, "content": [call], "usage": {"output_tokens": 7}}),
        json!({"role": "user", "content": [failure]}),
    ];
    let line = |(at, message): (usize, Value)| {
        let record = json!({"parentUuid": at.checked_sub(1).map(|it| it.to_string()), "uuid": at.to_string(),
            "isSidechain": agent.is_some(), "agentId": agent, "sessionId": id, "type": message["role"],
            "message": message});
        format!("{record}\n")
    };
    messages.into_iter().enumerate().map(line).collect()
}

fn read_spooled(input: &Path, folder: &Path) -> Report {
    let spool = SpoolSettings { folder, held_bytes: 0 };
    Reader::new().read_inputs([input], &<_>::default(), Some(spool))
}

fn written(report: &Report) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let names = report.write_to(folder.path(), &[]).unwrap();
    let files = names.iter().map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    files.chain([report.summary()]).collect()
}

/// Checks that spooling changes nothing, and returns the names of the files that were spooled.
fn spooled_of(input: &Path, spool_in: &Path) -> Vec<String> {
    let report = read_spooled(input, spool_in);
    assert_eq!(written(&report), written(&Reader::new().read([input])));
    let spooled = report.conversations.iter().filter(|it| it.spooled.is_some());
    spooled.map(|it| it.source.path().rsplit('/').next().unwrap().to_owned()).collect()
}

fn folder_of(files: &[(&str, String)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn spooled(files: &[(&str, String)]) -> Vec<String> {
    let folder = folder_of(files);
    let spooled = spooled_of(folder.path(), &folder.path().join("not/there/yet"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len());
    spooled
}

#[test]
fn all_the_samples_together_come_out_the_same() {
    let spooled = spooled_of(Path::new("samples"), &std::env::temp_dir());
    for name in ["agent-a3f09b1.jsonl", "max-turns.jsonl", "expired-key.jsonl"] {
        assert!(spooled.iter().any(|it| it == name), "{name} is not among {spooled:?}");
    }
}

#[test]
fn a_sub_agent_goes_under_a_session_that_is_read_after_it() {
    let files = [
        ("a", session("late", Some("helper"), "r1", "No stock")),
        ("b", session("other", None, "r2", "No stock")),
        ("c", session("late", None, "r3", "No stock")),
    ];
    assert_eq!(spooled(&files), ["b", "c", "a"]);
}

#[test]
fn a_sub_agent_without_its_session_is_held() {
    let files = [
        ("a", session("gone", Some("helper"), "r1", "No stock")),
        ("b", session("other", None, "r2", "No stock")),
    ];
    assert_eq!(spooled(&files), ["b"]);
}

#[test]
fn sessions_that_share_a_response_are_held() {
    let files = [
        ("a", session("first", None, "r1", "No stock")),
        ("b", session("other", None, "r2", "No stock")),
        ("c", session("fork", None, "r1", "No stock")),
    ];
    assert_eq!(spooled(&files), ["b"]);
}

#[test]
fn a_secret_of_one_session_is_masked_in_the_findings_of_another() {
    let secret = ["Zq8", "rT4mW", "x92Lk", "Pv7"].concat();
    let files = [
        ("a", session("first", None, "r1", &format!("Nothing is known of {secret}"))),
        ("b", session("second", None, "r2", &format!("Refused: DB_PASSWORD={secret}"))),
    ];
    assert_eq!(spooled(&files), ["a", "b"]);
    let folder = folder_of(&files);
    let report = read_spooled(folder.path(), folder.path());
    assert_eq!(
        report.findings[0].message,
        "ship_order failed: Nothing is known of [REDACTED-named-value-1]"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn turns_that_cannot_be_spooled_are_held() {
    let files = [("a", session("a", None, "r1", "No")), ("b", session("b", None, "r2", "No"))];
    // Not even root can make a file there.
    assert_eq!(spooled_of(folder_of(&files).path(), Path::new("/proc")), [""; 0]);
}
