//! One snapshot for each format: the files written for each recording in `samples/FORMAT/`.

use turnscribe::Reader;

use crate::support::{assert_reads_back, assert_snapshots, names_in, written};

/// The folder of `samples/` that holds a program to replay against, and no recording.
const AGENT: &str = "agent";

#[test]
fn every_format_has_a_folder_of_samples() {
    let mut expected: Vec<_> = Reader::dialects().chain([AGENT]).collect();
    expected.sort_unstable();
    assert_eq!(names_in("samples"), expected);
}

#[test]
fn every_sample_reads_as_its_snapshot_says() {
    let texts = Reader::dialects().map(|dialect| (dialect.to_owned(), outputs(dialect)));
    assert_snapshots("formats", &texts.collect());
}

/// Each file or folder directly inside the format's folder is one recording.
fn outputs(dialect: &str) -> String {
    let samples = names_in(&format!("samples/{dialect}"));
    assert!(!samples.is_empty(), "{dialect} has no sample");
    let mut text = String::new();
    for sample in samples {
        let path = format!("samples/{dialect}/{sample}");
        let report = Reader::new().read([&path]);
        // A log has a failure and no conversation.
        let is_recognised = report.conversations.iter().any(|it| it.dialect == dialect)
            || (dialect == "log" && report.cause().is_some());
        assert!(is_recognised, "{path} gave no {dialect} conversation");
        assert_reads_back(&Reader::new(), &report, &path);
        for (name, json) in written(&report) {
            text += &format!("# {sample}: {name}\n{json}\n");
        }
    }
    text
}
