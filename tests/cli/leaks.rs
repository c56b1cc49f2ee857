//! What is made for sharing holds no secret, user's name or e-mail address, wherever it was recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use rayon::prelude::*;
use serde_json::json;

use crate::agentfootprint::{answer, call, failure, fatal, prompt};
use crate::batch::tool_failure;
use crate::support::*;
use crate::views::fake_token;

const USER: &str = "quillon";
const ADDRESS: &str = "wrenna@example.org";

fn private_text() -> String {
    format!("{} /home/{USER}/app {ADDRESS} ", fake_token(1))
}

/// The name and content of each file below `folder`, in lower case, as a fingerprint's pattern is.
fn published(scratch: &Scratch, folder: &str) -> Vec<(String, String)> {
    let text = |(name, bytes): (String, Vec<u8>)| {
        let all = format!("{name}\n{}", String::from_utf8_lossy(&bytes));
        (name, all.to_lowercase())
    };
    std::fs::create_dir_all(scratch.path(folder)).unwrap();
    files_in(&scratch.path(folder)).into_iter().map(text).collect()
}

/// Which of the three parts of [`private_text`] are in `text`, even if cut short.
fn shows(text: &str) -> [bool; 3] {
    let text = text.to_lowercase();
    ["ab3ab3", USER, &ADDRESS[..6]].map(|part| text.contains(part))
}

/// The files of a sample, and where each string value starts in them, at any depth of JSON in JSON.
struct Sample {
    files: Vec<(String, String)>,
    /// For each file, the key that each offset stands under.
    fields: Vec<BTreeMap<usize, String>>,
}

impl Sample {
    fn new(dialect: &str) -> Self {
        let files: Vec<_> =
            files_in(sample(dialect).as_ref()).into_iter().flat_map(unpacked).collect();
        let field = regex_lite::Regex::new(r#""([\w.$:-]+)\\*"\s*:\s*\[?\s*\\*""#).unwrap();
        let fields = files.iter().map(|(_, text)| {
            field.captures_iter(text).map(|it| (it.get(0).unwrap().end(), it[1].into())).collect()
        });
        Self { fields: fields.collect(), files }
    }

    fn planted(&self, keys: &[&String]) -> Scratch {
        self.files.iter().zip(&self.fields).fold(
            Scratch::new(),
            |scratch, ((name, text), fields)| {
                let mut text = text.clone();
                for (&at, _) in fields.iter().rev().filter(|(_, key)| keys.contains(key)) {
                    text.insert_str(at, &private_text());
                }
                scratch.with(&format!("in/{name}"), text)
            },
        )
    }

    /// Plants under all `keys`, and returns how many files that were not redacted showed it.
    ///
    /// Text under a key such as `type` makes its record unreadable, which would shield the record's
    /// other fields. So keys are halved until the turns read as before, or one key is left.
    fn check(&self, keys: &[&String], intact: &[(String, usize)]) -> usize {
        let scratch = self.planted(keys);
        let plain = scratch.extract(&["in"]);
        if keys.len() > 1 && outline(&plain) != intact {
            let (first, second) = keys.split_at(keys.len() / 2);
            return self.check(first, intact) + self.check(second, intact);
        }
        let mut ci = scratch.command(&["ci", "in", "-o", "shared/ci"]);
        ci.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "shared/summary");
        let runs = [
            scratch.run(&["redact", "in", "-o", "shared/copy"]),
            scratch.run(&["batch", "in", "--redact", "-o", "shared/batch"]),
            scratch.finish(&mut ci),
        ];
        scratch.extract(&["in", "--report", "html,md,junit"]);
        let views =
            published(&scratch, "out").into_iter().filter(|(name, _)| !name.ends_with(".json"));
        let printed = runs.map(|run| ("the output".to_owned(), run.stdout + &run.stderr));
        for (name, text) in published(&scratch, "shared").into_iter().chain(views).chain(printed) {
            assert_eq!(shows(&text), [false; 3], "{name}, from {keys:?} in {}", self.files[0].0);
        }
        usize::from(shows(&plain.written) == [true; 3])
    }
}

fn unpacked((name, bytes): (String, Vec<u8>)) -> Vec<(String, String)> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(&bytes)) else {
        return vec![(name, String::from_utf8(bytes).unwrap())];
    };
    let count = archive.len();
    let entry = |index| {
        let entry = archive.by_index(index).unwrap();
        (format!("{name}/{}", entry.name().unwrap()), std::io::read_to_string(entry).unwrap())
    };
    (0..count).map(entry).collect()
}

/// Each turn's status and number of steps.
fn outline(run: &Run) -> Vec<(String, usize)> {
    let steps = all_turns(&run.conversations).map(|turn| items(&turn["steps"]).count());
    run.statuses().into_iter().map(String::from).zip(steps).collect()
}

#[test]
fn what_is_planted_in_any_field_of_any_sample_is_in_no_shared_file() {
    // A log has no fields.
    let dialects = turnscribe::Reader::dialects().filter(|dialect| *dialect != "log");
    dialects.collect::<Vec<_>>().par_iter().for_each(|dialect| {
        let sample = Sample::new(dialect);
        let keys: BTreeSet<_> = sample.fields.iter().flat_map(BTreeMap::values).collect();
        let intact = outline(&sample.planted(&[]).extract(&["in"]));
        assert!(sample.check(&Vec::from_iter(keys), &intact) > 0, "{dialect}");
    });
}

#[test]
fn people_are_hidden_only_in_what_is_made_for_sharing() {
    let scratch =
        Scratch::new().with("in/log", lines(&[prompt(&private_text()), fatal(&private_text())]));
    scratch.extract(&["in", "--report", "html,md,junit,atif"]);
    for (name, text) in published(&scratch, "out") {
        let expected = match name.as_str() {
            "conversation.json" | "analysis.json" => [true; 3],
            "atif/conv-1.json" => [false, true, true],
            _ => [false; 3],
        };
        assert_eq!(shows(&text), expected, "{name}");
    }
    assert_eq!(shows(&scratch.run(&["show", "in"]).stdout), [false, true, true]);

    scratch.run(&["batch", "in", "-o", "batch"]);
    assert_eq!(shows(&scratch.text("batch/index.jsonl")), [false, true, true]);
    assert_eq!(shows(&scratch.text("batch/index.html")), [false; 3]);

    scratch.extract(&["in", "--report", "html", "--no-mask"]);
    assert_eq!(shows(&scratch.text("out/report.html")), [true; 3]);
}

#[test]
fn a_redacted_batch_keeps_scrubbed_values_out_of_patterns_groups_and_names() {
    let refused = |customer: &str| {
        let asked =
            call("c", "find", json!({"customer": customer, "password": "hunter-two-moons-rising"}));
        let error = format!("no customer {customer} for hunter-two-moons-rising in table");
        lines(&[prompt("Go"), asked, failure("c", &error), answer("Sorry")])
    };
    let scratch = Scratch::new()
        .with("in/Thackeray.ndjson", refused("Thackeray"))
        .with("in/b.ndjson", refused("Ollivander"))
        .with(&format!("in/{}.ndjson", fake_token(1)), tool_failure("db", "locked"))
        .with(&format!("in/-home-{USER}-app/{ADDRESS} .json"), "{\"torn");
    for _ in ["first run", "from the cache"] {
        let run = scratch.run(&[
            "batch",
            "in",
            "-o",
            "out",
            "--redact-key",
            "customer",
            "--report",
            "html",
        ]);
        assert_eq!((run.code, scratch.text("out/index.jsonl").lines().count()), (4, 4));
        for (name, text) in published(&scratch, "out") {
            assert_eq!(shows(&text), [false; 3], "{name}");
            assert!(
                ["thackeray", "ollivander", "moons"].iter().all(|it| !text.contains(it)),
                "{text}"
            );
        }
    }
}

#[test]
fn no_runner_finds_a_command_on_standard_output() {
    let commands = "##vso[task.complete]a ##teamcity[buildStop] ##[group]b";
    let frame = json!({"type": "text.delta", "id": "a", "delta": commands});
    let scratch = Scratch::new()
        .with("in/log", lines(&[prompt(commands), fatal(commands)]))
        .with("other", lines(&[prompt("Go"), answer("So")]))
        .with("sse", format!("event: message\ndata: {frame}\n\n"));
    for arguments in [
        &["in"][..],
        &["in", "-o", "-"],
        &["show", "in"],
        &["ci", "in"],
        &["batch", "in", "-o", "batch"],
        &["groups", "batch", "--json"],
        &["diff", "in", "other"],
        &["diff", "in", "other", "--json"],
        &["replay", "in", "--command", "true", "--dry-run"],
        &["events", "sse"],
    ] {
        let printed = scratch.run(arguments).stdout;
        assert_has(&printed, "task.complete");
        assert!(
            ["##vso[", "##teamcity[", "##["].iter().all(|it| !printed.contains(it)),
            "{printed}"
        );
    }
    for runner in ["GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION"] {
        let run =
            scratch.finish(scratch.command(&["redact", "in/log", "-o", "-"]).env(runner, "1"));
        assert_eq!((run.code, run.stdout.as_str()), (2, ""));
    }
}

#[test]
fn the_label_and_link_of_a_known_issue_are_masked_like_recorded_text() {
    let known = format!(
        "[[known]]\nrule = 'turn-failed'\nlabel = 'Flaky {}'\nlink = 'https://tracker.example/?t={}'\n",
        private_text(),
        fake_token(2),
    );
    let scratch = Scratch::new()
        .with("known.toml", known)
        .with("in/run.jsonl", lines(&[prompt("Go"), fatal("boom")]));
    let run = |arguments: &[&str]| {
        let flags = ["in", "--known", "known.toml", "--report", "html,md,junit"];
        assert_eq!(scratch.run(&[arguments, &flags].concat()).code, 0);
    };
    run(&["extract", "-o", "masked"]);
    run(&["extract", "-o", "redacted", "--redact"]);
    run(&["batch", "-o", "triage"]);

    let views = ["masked/report.html", "masked/report.md", "masked/junit.xml"];
    for name in views.into_iter().chain(["redacted/analysis.json", "triage/index.html"]) {
        let text = scratch.text(name);
        assert_has(&text, "Flaky");
        assert_eq!(shows(&text), [false; 3], "{name}");
    }
    assert_eq!(shows(&scratch.text("masked/analysis.json")), [false, true, true]);
}
