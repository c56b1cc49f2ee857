//! What an earlier release wrote still opens. `tests/stored` holds its files as it wrote them.

use serde_json::json;

use crate::support::*;

fn stored() -> Scratch {
    let files = files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/0.1.0").as_ref());
    files.into_iter().fold(Scratch::new(), |scratch, (name, bytes)| scratch.with(&name, bytes))
}

#[test]
fn a_report_reads_back_and_its_known_issue_still_matches() {
    let scratch = stored();
    let run = scratch.extract(&["report"]);
    assert_eq!((run.code, &run.written), (0, &scratch.text("report/conversation.json")));
    let cause = json(&scratch.path("report/analysis.json"))["cause"].take();
    assert_eq!(run.analysis["cause"]["fingerprint"], cause["fingerprint"]);

    let recording = sample("codex/usage-limit.jsonl");
    let flags = [&recording, "--fail-on", "error", "-o", "report", "--known", "known.toml"];
    assert_eq!((scratch.run(&flags[..5]).code, scratch.run(&flags).code), (1, 0));
}

/// Its findings rest on retries, faults and open model calls, which that version did not store. It
/// also has parallel agents, and a stopped turn and a failed command that today's rules judge otherwise.
#[test]
fn a_report_keeps_its_findings_and_gains_none() {
    let scratch = stored();
    let (written, run) =
        (json(&scratch.path("faults/analysis.json")), scratch.extract(&["faults"]));
    assert_eq!(items(&written["findings"]).count(), 7);
    for key in
        ["rule", "severity", "message", "side", "fingerprint", "conversation", "turn", "step"]
    {
        assert_eq!(column(&run.analysis["findings"], key), column(&written["findings"], key));
    }
    assert_eq!(run.written, scratch.text("faults/conversation.json"));
}

#[test]
fn a_report_whose_findings_are_cut_off_is_not_taken_to_have_none() {
    let scratch = stored();
    let whole = scratch.text("report/analysis.json");
    let cut = &whole[..whole.find("\"findings\"").unwrap() + 40];
    assert_eq!(
        scratch.with("report/analysis.json", cut).extract(&["report"]).analysis["verdict"],
        "failed"
    );
}

/// The values are those of 0.1.0, which took other words of these errors for secrets.
#[test]
fn a_fingerprint_does_not_move_with_what_is_masked() {
    for (error, fingerprint) in [
        ("login failed with password=swordfish for app", "v1-07926f3cbefe81b6"),
        ("my password is swordfish, and it was refused", "v1-fea0f4f51dd1889d"),
        ("api_key: SecretStr is required", "v1-0046b55c0652b8a9"),
        ("cannot mail ann@example.com from /home/ann/app", "v1-4b32c2a9aa76e502"),
    ] {
        let recording = lines(&[
            json!({"type": "thread.started", "thread_id": "t"}),
            json!({"type": "turn.started"}),
            json!({"type": "turn.failed", "error": {"message": error}}),
        ]);
        let scratch = Scratch::new().with("run.jsonl", recording);
        for arguments in [&["run.jsonl"][..], &["run.jsonl", "--redact"]] {
            assert_eq!(scratch.extract(arguments).analysis["cause"]["fingerprint"], fingerprint);
        }
    }
}

#[test]
fn an_index_gives_the_same_groups_and_its_journal_still_names_the_reports() {
    let scratch = stored();
    let run = scratch.run(&["groups", "batch", "--json"]);
    assert_eq!((run.code, run.stdout), (0, scratch.text("batch/groups.json")));

    assert_eq!(scratch.run(&["batch", &sample("codex"), "-o", "batch"]).code, 0);
    let rows = json!(parse_lines(&scratch.text("batch/index.jsonl")));
    assert_eq!(
        column(&rows, "path"),
        json!(["code-mode.jsonl", "exec.jsonl", "usage-limit.jsonl"])
    );
    assert!(!scratch.path("batch/reports/max-turns.jsonl").exists());
}

#[test]
fn a_replays_captures_outlast_a_later_report() {
    let scratch = stored();
    let capture = scratch.text("replay/captures/turn-1.txt");
    assert_eq!(scratch.run(&[&sample("codex"), "-o", "replay"]).code, 0);
    assert_eq!(scratch.text("replay/captures/turn-1.txt"), capture);
}
