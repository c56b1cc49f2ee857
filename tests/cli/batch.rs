//! `batch` and `groups`.

use std::process::Stdio;

use serde_json::{Value, json};
use zip::CompressionMethod::Deflated;

use crate::agentfootprint::{answer, call, chat, failure, fatal, prompt};
use crate::support::*;
use crate::views::{HOSTILE, assert_inert, fake_token};

pub fn tool_failure(tool: &str, error: &str) -> String {
    lines(&[prompt("Go"), call("c", tool, json!({})), failure("c", error), answer("Sorry")])
}

fn batch(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.run(&[&["batch"], arguments].concat())
}

fn rows(scratch: &Scratch, folder: &str) -> Vec<Value> {
    parse_lines(&scratch.text(&format!("{folder}/index.jsonl")))
}

/// Each row as `path verdict`.
fn outline(scratch: &Scratch, folder: &str) -> Vec<String> {
    rows(scratch, folder)
        .iter()
        .map(|row| format!("{} {}", row["path"], row["verdict"]).replace('"', ""))
        .collect()
}

fn archive(count: usize) -> Scratch {
    (0..count).fold(Scratch::new(), |scratch, number| {
        let recording = match number % 3 {
            0 => lines(&chat()),
            1 => tool_failure("db", &format!("job {number} holds the lock")),
            _ => lines(&[prompt("Go"), fatal(&format!("503 on node {number}"))]),
        };
        scratch.with(&format!("in/{}/{number:03}.ndjson", number % 4), recording)
    })
}

#[test]
fn a_report_gets_no_row_beside_the_recording_that_it_repeats() {
    let scratch = Scratch::new().with("in/a", tool_failure("db", "locked"));
    let scratch = scratch.with("elsewhere/a", lines(&chat()));
    for line in [
        "batch in -o in/triage",
        "in/a -o in/report",
        "elsewhere/a -o in/sent",
        "pack in/a -o in/bug.zip",
    ] {
        assert_eq!(scratch.run_line(line).code, 0, "{line}");
    }
    assert_eq!(batch(&scratch, &[scratch.path("in").to_str().unwrap(), "-o", "out"]).code, 0);
    assert_eq!(column(&rows(&scratch, "out").into(), "path"), json!(["a", "bug.zip", "sent"]));
    for (inputs, count) in
        [(&["in/a", "in/triage"][..], 1), (&["in/triage"], 1), (&["in/a", "in/report"], 2)]
    {
        let run = scratch.run(&[&["calls", "--failed", "--json"], inputs].concat());
        assert_eq!(run.stdout.lines().count(), count, "{inputs:?}");
    }
}

#[test]
fn files_that_belong_together_are_one_recording_also_inside_an_archive() {
    let bundle = std::fs::File::open(sample("agentfootprint/rate-limited.zip")).unwrap();
    let scratch =
        Scratch::new().with("in/log", lines(&chat()[4..])).with("in/log.1", lines(&chat()[..4]));
    zip::ZipArchive::new(bundle).unwrap().extract(scratch.path("in/unpacked")).unwrap();
    let mut scratch = scratch.with("in/README.md", "Hello").with("in/broken.json", "{\"a\":");
    for folder in ["claude-code/project", "paperclip/timed-out", "atif/timed-out-trial"] {
        for (name, bytes) in files_in(sample(folder).as_ref()) {
            scratch = scratch.with(&format!("in/{folder}/{name}"), bytes);
        }
    }
    let files = files_in(&scratch.path("in"));
    let entries: Vec<_> = files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
    let scratch =
        scratch.with("all.tgz", gzip(&tar(&entries))).with("all.zip", zip(Deflated, &entries));

    for input in ["in", "all.tgz", "all.zip"] {
        assert_eq!(batch(&scratch, &[input, "-o", "triage"]).code, 4);
        let found = outline(&scratch, "triage");
        let folders: Vec<_> =
            found.iter().map(|row| row.split(['/', ' ']).next().unwrap()).collect();
        assert_eq!(
            folders,
            ["atif", "broken.json", "claude-code", "log", "paperclip", "unpacked"],
            "{input}"
        );
        assert_eq!(
            [&found[1], &found[3], &found[5]],
            ["broken.json unreadable", "log ok", "unpacked failed"]
        );
        let written = scratch.text("triage/reports/unpacked/conversation.json");
        assert_eq!(written, scratch.text("in/unpacked/conversation.json"));
    }
}

#[test]
fn failures_group_across_a_word_or_two_but_never_across_tools_or_categories() {
    let recordings = [
        ("a1", tool_failure("db", "table orders is locked by job 17")),
        ("a2", tool_failure("db", "table orders is locked by job 4")),
        ("a3", tool_failure("db", "table stock is locked by job 230")),
        ("b", tool_failure("cache", "table orders is locked by job 17")),
        ("c", tool_failure("db", "disk full")),
        ("d", tool_failure("db", "connection refused")),
        ("e", lines(&[prompt("Go"), fatal("429 from the model host")])),
        ("f", lines(&[prompt("Go"), fatal("503 from the model host")])),
        ("healthy", lines(&chat())),
    ];
    let scratch = recordings
        .iter()
        .fold(Scratch::new(), |it, (name, text)| it.with(&format!("in/{name}"), text));
    assert_eq!(batch(&scratch, &["in", "-o", "triage", "--index-only"]).code, 0);
    let groups = json(&scratch.path("triage/groups.json"));
    let members = column(&groups["groups"], "members");
    assert_eq!(members, json!([["a1", "a2", "a3"], ["b"], ["c"], ["d"], ["e"], ["f"]]));
    let largest = &groups["groups"][0];
    assert_eq!(
        largest["why"],
        "same rule tool-error, tool db, words \"table * is locked by job *\""
    );
    assert_eq!((items(&largest["fingerprints"]).count(), &largest["example"]), (2, &json!("a2")));
    assert_eq!(
        (&groups["totals"]["toolErrors"], &groups["totals"]["inputTokens"]),
        (&json!(6), &json!(20))
    );
    assert!(!scratch.path("triage/reports").exists());
}

#[test]
fn a_second_run_redoes_only_what_changed_and_removes_what_is_gone() {
    let scratch = archive(6);
    let run = |flags: &[&str]| batch(&scratch, &[&["in", "-o", "triage"], flags].concat()).stdout;
    assert_has(&run(&[]), "6 read, 0 unchanged");
    assert_has(&run(&[]), "0 read, 6 unchanged");

    std::fs::write(scratch.path("in/1/001.ndjson"), lines(&chat())).unwrap();
    std::fs::remove_file(scratch.path("in/3/003.ndjson")).unwrap();
    std::fs::remove_file(scratch.path("triage/reports/0/000.ndjson/analysis.json")).unwrap();
    assert_has(&run(&[]), "2 read, 3 unchanged");
    assert!(outline(&scratch, "triage").contains(&"1/001.ndjson ok".into()));
    assert!(!scratch.path("triage/reports/3").exists());
    assert_has(&run(&["--report", "html"]), "5 read, 0 unchanged");
    assert_has(&scratch.text("triage/index.html"), "href=\"reports/0/000.ndjson/report.html\"");
}

#[test]
fn a_killed_run_leaves_no_partial_file_and_the_next_ends_as_an_unbroken_one() {
    let scratch = archive(240);
    batch(&scratch, &["in", "-o", "whole", "--report", "html"]);
    let whole = files_in(&scratch.path("whole"));
    for reached in ["reports/0/008.ndjson", "reports/0/120.ndjson", "reports/1/041.ndjson"] {
        let mut command = scratch.command(&["batch", "in", "-o", "killed", "--report", "html"]);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        while !scratch.path("killed").join(reached).exists() && child.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let left = files_in(&scratch.path("killed"));
        let is_bookkeeping = |name: &str| {
            name.starts_with('.') || (!cfg!(target_os = "linux") && name.contains("/."))
        };
        assert!(left.iter().all(|file| is_bookkeeping(&file.0) || whole.contains(file)));
    }
    batch(&scratch, &["in", "-o", "killed", "--report", "html"]);
    assert!(files_in(&scratch.path("killed")) == whole);
}

#[test]
fn three_shards_merged_equal_one_run() {
    let scratch = archive(30);
    batch(&scratch, &["in", "-o", "whole"]);
    for shard in ["1", "2", "3"] {
        batch(&scratch, &["in", "-o", shard, "--shard", &format!("{shard}/3")]);
        assert!((1..30).contains(&rows(&scratch, shard).len()));
    }
    let merged = scratch.run(&["groups", "3", "1/index.jsonl", "2", "--json", "-o", "merged"]);
    assert_eq!(merged.stdout, scratch.text("whole/groups.json"));
    for file in ["index.jsonl", "index.csv", "index.html"] {
        assert_eq!(scratch.text(&format!("merged/{file}")), scratch.text(&format!("whole/{file}")));
    }
    assert_eq!(batch(&scratch, &["in", "-o", "x", "--shard", "0/3"]).code, 2);
}

#[test]
fn a_missing_shard_is_named_and_an_empty_one_is_not_missed() {
    let scratch = archive(30).with("one/log", lines(&chat()));
    for shard in ["1", "2", "3", "4"] {
        batch(&scratch, &["in", "-o", shard, "--shard", &format!("{shard}/4")]);
        batch(&scratch, &["one", "-o", &format!("one-{shard}"), "--shard", &format!("{shard}/4")]);
    }
    let lacking = rows(&scratch, "3").len();
    let gap = format!("lacks {lacking} of 30 recordings: it has nothing of shard 3 of 4");
    for indexes in [&["1", "2/index.jsonl", "4", "4", "-o", "merged"][..], &["merged"]] {
        let run = scratch.run(&[&["groups"], indexes].concat());
        assert_eq!(run.code, 4);
        assert_has(&run.stderr, &gap);
    }
    assert_has(&scratch.text("merged/index.html"), &gap);
    assert_eq!(scratch.run(&["groups", "merged", "3"]).code, 0);
    assert_eq!(scratch.run(&["groups", "one-1", "one-2", "one-3", "one-4"]).code, 0);
}

#[test]
fn a_list_of_files_reads_as_windows_saves_it() {
    let scratch =
        archive(3).with("list", "\u{FEFF}in/1/001.ndjson\r\n\r\nin/2/002.ndjson\r\nin/gone\r\n");
    assert_eq!(batch(&scratch, &["--files-from", "list", "-o", "triage"]).code, 4);
    assert_eq!(
        outline(&scratch, "triage"),
        ["1/001.ndjson suspect", "2/002.ndjson failed", "gone unreadable"]
    );
}

#[test]
fn names_and_messages_stay_text_and_inside_the_folder() {
    let (hostile, secret) = (
        tool_failure(HOSTILE, HOSTILE),
        tool_failure("=cmd()", &format!("x;=1 {}", fake_token(1))),
    );
    let entries = [("../../up", hostile.as_bytes()), ("=SUM(A1)<img src=x>", secret.as_bytes())];
    let scratch = Scratch::new().with("in.zip", zip(Deflated, &entries));
    let run = batch(&scratch, &["in.zip", "-o", "deep/triage"]);
    assert_inert(&run.stdout);
    assert!(
        files_in(&scratch.path(""))
            .iter()
            .all(|(name, _)| name == "in.zip" || name.starts_with("deep/triage/"))
    );
    let (page, csv) =
        (scratch.text("deep/triage/index.html"), scratch.text("deep/triage/index.csv"));
    assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));
    assert!(
        csv.split(['\n', ',', ';']).all(|cell| !cell.trim_start_matches('"').starts_with('=')),
        "{csv}"
    );
    assert!(
        ![page, csv, scratch.text("deep/triage/index.jsonl")].concat().contains(&fake_token(1))
    );
}

#[test]
fn report_folders_have_names_that_windows_allows() {
    let recording = tool_failure("fetch", "no route");
    let paths = ["aux.json", "nul/a.json", "run.", "run_"];
    let entries = paths.map(|path| (path, recording.as_bytes()));
    let scratch = Scratch::new().with("in.zip", zip(Deflated, &entries));
    batch(&scratch, &["in.zip", "-o", "triage"]);
    let rows = rows(&scratch, "triage");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["path"])), paths);
    for (row, start) in rows.iter().zip(["_aux.json-", "_nul/a.json-", "run_-", "run_/"]) {
        let report = row["report"].as_str().unwrap();
        assert!(report.starts_with(&format!("reports/{start}")), "{report}");
        assert!(scratch.path("triage").join(report).is_file(), "{report}");
    }
}

#[test]
fn damage_in_an_archive_of_many_falls_on_its_own_recording() {
    let log = lines(&chat());
    let mut bytes =
        zip(zip::CompressionMethod::Stored, &[("a", log.as_bytes()), ("b", log.as_bytes())]);
    let at = memchr::memmem::find(&bytes, b"Four").unwrap();
    bytes[at] = b'P';
    let scratch = Scratch::new().with("in.zip", bytes);
    batch(&scratch, &["in.zip", "-o", "triage"]);
    assert_eq!(
        rows(&scratch, "triage").iter().map(|row| &row["damaged"]).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_folder_with_someone_elses_index_is_refused() {
    let scratch = archive(1).with("site/index.html", "mine");
    assert_eq!(
        (batch(&scratch, &["in", "-o", "site"]).code, scratch.text("site/index.html")),
        (3, "mine".into())
    );
}

#[test]
fn an_index_with_only_the_first_formats_required_keys_still_opens() {
    let row = r#"{"path":"a","verdict":"failed","rule":"turn-failed","fingerprint":"v1-0","message":"m","later":1}"#;
    let scratch =
        Scratch::new().with("old", row).with("new", r#"{"format":"turnscribe.index.v2"}"#);
    assert_has(&scratch.run(&["groups", "old"]).stdout, "1 recording, 1 with a fault, in 1 group");
    assert_has(&scratch.run(&["groups", "new"]).stderr, "update turnscribe");
}
