//! What a batch's index says of when and where failures began, and of what it could not see.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, chat, prompt};
use crate::origins::overflow;
use crate::support::*;
use crate::times::failed_in;

#[test]
fn a_group_has_its_first_and_last_failure_and_its_versions_in_the_order_of_release() {
    let released = ["0.9.0", "0.98.0", "0.100.0-alpha.2", "0.100.0-alpha.10", "0.100.0", "0.101.0"];
    let scratch = released.iter().zip(0..).fold(Scratch::new(), |scratch, (version, minute)| {
        scratch.with(&format!("in/{}", 9 - minute), failed_in(minute, version))
    });
    let shown = scratch.run(&["batch", "in", "-o", "whole"]).stdout;
    assert_in_order(
        &shown,
        &[
            "Versions  0.9.0 to 0.101.0 (6 versions)",
            "First  2026-05-04 09:00:00 UTC, version 0.9.0, 9",
            "Last  2026-05-04 09:05:00 UTC, version 0.101.0, 4",
        ],
    );
    assert_eq!(json(&scratch.path("whole/groups.json"))["groups"][0]["versions"], json!(released));

    for shard in ["1", "2"] {
        scratch.run(&["batch", "in", "-o", shard, "--shard", &format!("{shard}/2")]);
    }
    assert!(shown.starts_with(&scratch.run(&["groups", "2", "1", "-o", "merged"]).stdout));
    assert_eq!(scratch.text("merged/index.html"), scratch.text("whole/index.html"));
}

#[test]
fn the_headline_gives_no_all_clear_while_something_was_not_seen() {
    let healthy = || Scratch::new().with("in/a", lines(&chat()));
    let headline = |scratch: &Scratch, command: &[&str]| {
        let line = scratch.run(command).stdout.lines().next().unwrap().to_owned();
        assert_has(&scratch.text("out/index.html"), &format!("<h1>{line}</h1>"));
        line
    };
    let of = |scratch: Scratch| headline(&scratch, &["batch", "in", "-o", "out"]);
    assert_eq!(of(healthy()), "1 recording, none with an error or warning");
    assert_eq!(of(healthy().with("in/b.json", "{\"a\":")), "2 recordings; 1 could not be read");
    let torn = lines(&chat()) + "{\"type\":\"agentfootprint.\n";
    assert_eq!(of(healthy().with("in/b", torn)), "2 recordings; 1 could be read only in part");

    let of_rows = |rows: &[Value]| {
        headline(&Scratch::new().with("rows", lines(rows)), &["groups", "rows", "-o", "out"])
    };
    let empty = json!({"path": "a", "verdict": "empty"});
    assert_eq!(of_rows(&[empty]), "1 recording; 1 held no conversation");
    assert_eq!(of_rows(&[]), "0 recordings");

    let many = (0..9).fold(healthy(), |it, name| it.with(&format!("in/{name}"), lines(&chat())));
    many.run(&["batch", "in", "-o", "half", "--shard", "1/2"]);
    assert_has(
        &headline(&many, &["groups", "half", "-o", "out"]),
        "recordings; others are missing",
    );
}

#[test]
fn a_total_that_leaves_recordings_out_says_how_many_it_covers() {
    let scratch = Scratch::new()
        .with("in/counted", lines(&chat()))
        .with("in/uncounted", lines(&[prompt("Go"), answer("Done")]));
    scratch.run(&["batch", "in", "-o", "out"]);
    assert_has(
        &scratch.text("out/index.html"),
        " out (1 of 2 recordings)</li><li>0 tool errors</li>",
    );
}

#[test]
fn the_origin_of_a_cause_is_in_its_row_and_its_group() {
    let log = lines(&overflow("ann@corp.dev", 3));
    let scratch = Scratch::new().with("in/a", &log).with("in/b", &log);
    let origin = "the result of ann@corp.dev";
    assert_has(&scratch.run(&["batch", "in", "-o", "out"]).stdout, &format!("Origin  {origin}"));
    assert_has(&scratch.text("out/index.jsonl"), &format!("\"causeOrigin\":\"{origin}"));
    let page = scratch.text("out/index.html");
    assert_eq!(page.matches("<dt>Origin</dt><dd>the result of ").count(), 3);
    assert!(!page.contains("ann@corp.dev"));
}

#[test]
fn a_report_links_to_its_index_only_in_a_batch() {
    let scratch = Scratch::new().with("in/a", lines(&chat()));
    let batch = |scratch: &Scratch| scratch.run(&["batch", "in", "-o", "out", "--report", "html"]);
    batch(&scratch);
    let scratch = scratch.with("in/x/y/b", lines(&chat()));
    assert_has(&batch(&scratch).stdout, "1 read, 1 unchanged");
    assert_has(&scratch.text("out/reports/a/report.html"), "href=\"../../index.html\"");
    assert_has(&scratch.text("out/reports/x/y/b/report.html"), "href=\"../../../../index.html\"");

    scratch.run(&["out/reports/a", "-o", "alone", "--report", "html"]);
    assert!(!scratch.text("alone/report.html").contains("index.html"));
}
