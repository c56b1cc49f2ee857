//! `--labels`, `--by` and `--baseline`.

use serde_json::{Value, json};

use crate::agentfootprint::{chat, fatal, prompt};
use crate::batch::tool_failure;
use crate::good_runs::{cancel, run_of};
use crate::manual::assert_fits_schema;
use crate::support::*;
use crate::views::{HOSTILE, assert_inert, fake_token};

const LABELS: &str = "path,passed,task,model
a1,true,lamp,large
a2,false,lamp,small
a3,false,lamp,small
a4,false,lamp,large
b1,true,desk,large
b2,true,desk,small
b3,false,desk,small
b4,false,desk,small
";
const INDEX: [&str; 4] = ["groups.json", "index.jsonl", "index.csv", "index.html"];

/// Two tasks. Of their failed runs, two cancel another order, one too much, one too little, and one
/// differs in nothing.
fn eval() -> Scratch {
    let runs: [(&str, &[&str]); 8] = [
        ("a1", &["A"]),
        ("a2", &["X"]),
        ("a3", &[]),
        ("a4", &["Y"]),
        ("b1", &["B"]),
        ("b2", &["B"]),
        ("b3", &["B", "Z"]),
        ("b4", &["B"]),
    ];
    runs.into_iter().fold(Scratch::new().with("labels", LABELS), |scratch, (name, orders)| {
        let writes: Vec<_> = orders.iter().map(|order| cancel(order)).collect();
        scratch.with(&format!("in/{name}"), run_of(name, &writes))
    })
}

fn groups(scratch: &Scratch, folder: &str) -> Value {
    json(&scratch.path(&format!("{folder}/groups.json")))
}

fn rows(scratch: &Scratch, folder: &str) -> Value {
    parse_lines(&scratch.text(&format!("{folder}/index.jsonl"))).into()
}

#[track_caller]
fn assert_same_index(scratch: &Scratch, a: &str, b: &str) {
    for file in INDEX {
        assert_eq!(scratch.text(&format!("{a}/{file}")), scratch.text(&format!("{b}/{file}")));
    }
}

#[test]
fn values_stand_worst_first_with_their_reasons_and_what_rose_against_the_baseline() {
    let scratch = eval();
    let shown = scratch.run_line("batch in -o out --labels labels --by model --baseline large");
    assert_eq!((shown.code, &*shown.stderr), (0, ""));
    assert_in_order(
        &shown.stdout,
        &[
            "3 of 8 (38%) passed",
            "small                     5  1 of 5 (20%)        3   2            0",
            "large                     3  2 of 3 (67%)        1   2            0",
            "What went wrong with small",
            "1 with no cause found (task desk)",
            "New or more frequent than with large",
            "new  1 of 5, against 0 of 3: cancel_order did not make a write",
            "Passed  none, as only failed runs are compared",
        ],
    );
    let all = groups(&scratch, "out");
    let by = |key| column(&all["by"], key);
    assert_eq!([by("value"), by("count")], [json!(["small", "large"]), json!([5, 3])]);
    assert_eq!([by("passed"), by("unexplained")], [json!([1, 2]), json!([1, 0])]);
    assert_eq!(column(&all["groups"], "members"), json!([["a2", "a4"], ["a3"], ["b3"]]));
    assert_eq!(column(&all["groups"], "difference"), json!(["changed", "missing", "extra"]));
    // One changed write in five runs is rarer than one in three.
    assert_eq!(column(&all["baseline"]["regressions"], "group"), json!([1, 2]));
    assert_has(&scratch.text("out/index.csv"), "costIsLowerBound,model,passed,task\n");
    assert_fits_schema("index", parse_lines(&scratch.text("out/index.jsonl")));
    assert_fits_schema("groups", [all]);

    let later = scratch.run_line("groups out --by model --baseline small").stdout;
    assert_has(&later, "more  1 of 3, against 1 of 5: cancel_order had other arguments");
}

#[test]
fn an_index_key_needs_no_labels_and_sums_say_what_they_lack() {
    let scratch = Scratch::new().with("in/a", lines(&chat())).with("in/b", lines(&chat()));
    let scratch = scratch.with("in/c", tool_failure("db", "disk full"));
    scratch.run_line("batch in -o out --by rule");
    let (all, each) = (groups(&scratch, "out"), rows(&scratch, "out")[0]["inputTokens"].take());
    assert_eq!(column(&all["by"], "value"), json!(["tool-error", null]));
    assert_eq!(column(&all["by"], "toolErrors"), json!([1, 0]));
    assert_eq!(column(&all["by"], "inputTokens"), json!([null, each.as_u64().unwrap() * 2]));
    assert_eq!((all["by"][0].get("passed"), all.get("labels")), (None, None));
    assert_has(&scratch.run_line("groups out --by dialect").stdout, "≥");
}

#[test]
fn values_that_ran_other_tasks_are_pointed_out() {
    let scratch = eval().with("labels", LABELS.replace("desk,large", "desk,medium"));
    let shown = scratch.run_line("batch in -o out --labels labels --by model").stdout;
    assert_has(&shown, "Not all of them ran the same tasks: of 2, large ran 1, medium ran 1.");
    assert!(!scratch.run_line("groups out --by task").stdout.contains("same tasks"));
}

#[test]
fn groups_that_go_with_failure_rank_above_noise_and_above_a_single_case() {
    let kinds = [("noise", 40, 2), ("grave", 30, 20), ("single", 1, 1), ("harmless", 50, 0)];
    let rows = kinds.into_iter().flat_map(|(tool, count, failed)| {
        (0..count).map(move |at| {
            json!({"path": format!("{tool}{at}"), "verdict": "suspect", "fingerprint": tool,
                   "tool": tool, "labels": {"passed": at >= failed}})
        })
    });
    let scratch = Scratch::new().with("rows", lines(&Vec::from_iter(rows)));
    assert_has(&scratch.run_line("groups rows -o out").stdout, "Passed  10 of 30 (33%)");
    let tools = column(&groups(&scratch, "out")["groups"], "tool");
    assert_eq!(tools, json!(["grave", "single", "noise", "harmless"]));
}

#[test]
fn a_pass_rate_counts_the_failed_runs_that_a_difference_took_out_of_the_group() {
    let looping = run_of("a", &[cancel("A"), cancel("A"), cancel("A")]);
    let scratch =
        Scratch::new().with("in/a1", &looping).with("in/a2", looping.replace("\"A\"", "\"X\""));
    let scratch = scratch.with("in/a3", run_of("b", &[cancel("A"), cancel("B")]));
    let scratch = scratch.with("labels", "path,passed,task\na1,1,other\na2,0,t\na3,1,t");
    let shown = scratch.run_line("batch in -o out --labels labels").stdout;
    assert_eq!(
        column(&rows(&scratch, "out"), "rule"),
        json!(["tool-loop", "differs-from-good", null])
    );
    assert_has(&shown, "Passed  1 of 2 (50%), counting 1 failed run");

    // The loop is as frequent in the baseline, though its run there is in another group.
    let labels = "path,passed,task,release\na1,1,other,new\na2,0,t,old\na3,1,t,third";
    let scratch = scratch.with("labels", labels);
    let shown =
        scratch.run_line("batch in -o out --labels labels --by release --baseline old").stdout;
    assert_has(&shown, "No group is new or more frequent than with old");
}

#[test]
fn a_failed_run_has_the_report_that_good_gives_at_any_number_of_jobs() {
    let scratch = eval();
    scratch.run_line("batch in -o one --labels labels --jobs 1");
    scratch.run_line("batch in -o many --labels labels --jobs 4");
    assert!(files_in(&scratch.path("one")) == files_in(&scratch.path("many")));
    let alone = scratch.run_line("in/b3 --good in/b1 --good in/b2 -o out");
    assert_eq!(alone.findings(), ["warning differs-from-good"]);
    assert!(files_in(&scratch.path("out")) == files_in(&scratch.path("one/reports/b3")));
}

#[test]
fn a_second_run_redoes_only_the_runs_whose_comparison_changed() {
    let batch = |scratch: &Scratch| scratch.run_line("batch in -o out --labels labels").stdout;
    let scratch = eval();
    scratch.run_line("batch in -o out");
    assert_has(&batch(&scratch), "5 read, 3 unchanged");
    let scratch = scratch.with("labels", LABELS.replace("small", "tiny"));
    assert_has(&batch(&scratch), "0 read, 8 unchanged");
    assert_eq!(rows(&scratch, "out")[1]["labels"]["model"], "tiny");

    let scratch = scratch.with("in/a1", run_of("a1", &[cancel("X")]));
    assert_has(&batch(&scratch), "4 read, 4 unchanged");
    assert_eq!(rows(&scratch, "out")[1]["verdict"], "ok");
    let scratch = scratch.with("labels", LABELS.replace("b3,false", "b3,true"));
    assert_has(&batch(&scratch), "2 read, 6 unchanged");

    // As after a kill: the journal knows the passing runs, and not all of the failed ones.
    let journal = scratch.text("out/.turnscribe-batch.jsonl");
    let cut = &journal[..journal.find("{\"done\":{\"folder\":\"reports/b4").unwrap() + 20];
    let scratch = scratch.with("out/.turnscribe-batch.jsonl", cut);
    assert_has(&batch(&scratch), "1 read, 7 unchanged");
    scratch.run_line("batch in -o fresh --labels labels");
    assert!(files_in(&scratch.path("out")) == files_in(&scratch.path("fresh")));
}

#[test]
fn shards_and_later_labels_give_what_one_labelled_batch_gives() {
    let scratch = eval();
    scratch.run_line("batch in -o whole --labels labels --by model");
    for k in 1..=3 {
        let labelled = scratch.run_line(&format!("batch in -o s{k} --shard {k}/3 --labels labels"));
        assert_eq!((labelled.code, &*labelled.stderr), (0, ""));
        scratch.run_line(&format!("batch in -o plain{k} --shard {k}/3"));
    }
    scratch.run_line("groups s1 s2 s3 --by model -o merged");
    assert_same_index(&scratch, "merged", "whole");
    scratch.run_line("groups plain1 plain2 plain3 --labels labels --by model -o later");
    assert_same_index(&scratch, "later", "whole");

    let part = scratch.run_line("groups plain1 plain2 --labels labels");
    assert_has(&part.stderr, "The missing shards may hold them.");
    assert_eq!((part.code, part.stdout.contains("differs-from-good")), (4, false));

    let scratch =
        scratch.with("labels", LABELS.replace("a1,true", "a1,false").replace("b3,false", "b3,1"));
    scratch.run_line("groups whole --labels labels -o changed");
    scratch.run_line("batch in -o anew --labels labels");
    assert_same_index(&scratch, "changed", "anew");
}

#[test]
fn runs_that_could_not_be_compared_are_named() {
    let scratch = eval();
    scratch.run_line("batch in -o plain --index-only");
    for line in ["groups plain --labels labels -o out", "groups out"] {
        assert_has(
            &scratch.run_line(line).stderr,
            "out of date for 5 runs: a2, a3, a4, b3, b4. Pass",
        );
    }
    scratch.run_line("batch in -o compared --index-only --labels labels");
    assert_eq!(scratch.run_line("groups compared --labels labels").stderr, "");
    let swapped = LABELS.replace("a1,true", "a1,false").replace("a4,false", "a4,true");
    let scratch = scratch.with("swapped", swapped);
    assert_has(
        &scratch.run_line("groups compared --labels swapped").stderr,
        "4 runs: a1, a2, a3, a4.",
    );

    let whole = scratch.text("in/a1");
    let scratch = scratch.with("in/a1", &whole[..whole.len() - 9]);
    let damaged = scratch.run_line("batch in -o cut --labels labels").stderr;
    assert_eq!(
        damaged,
        "warning: Failed runs are not compared with 1 damaged or empty passing run: a1.\n"
    );
    assert_eq!(rows(&scratch, "cut")[1]["verdict"], "ok");
}

#[cfg(target_os = "linux")]
#[test]
fn a_passing_run_in_a_pipe_is_read_only_for_its_own_report() {
    let scratch = eval().with("labels", "path,passed,task\nstdin,1,lamp\na2,0,lamp");
    let (pipe, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, scratch.text("in/a1").as_bytes()).unwrap();
    drop(writer);
    let arguments = ["batch", "/dev/stdin", "in/a2", "-o", "out", "--labels", "labels"];
    let shown = scratch.finish(scratch.command(&arguments).stdin(pipe));
    assert_has(&shown.stderr, "missing or out of date for 1 run: in/a2.");
    assert_eq!(column(&rows(&scratch, "out"), "verdict"), json!(["ok", "ok"]));
}

#[test]
fn labels_find_their_recordings_however_those_are_passed() {
    let scratch = eval();
    let files = files_in(&scratch.path("in"));
    let named: Vec<_> = files.iter().map(|(name, bytes)| (format!("set/{name}"), bytes)).collect();
    let entries: Vec<_> = named.iter().map(|(name, bytes)| (&**name, &bytes[..])).collect();
    let scratch = scratch.with("all.tgz", gzip(&tar(&entries)));
    let scratch = scratch.with("in/labels.json", LABELS.replace("\na", "\n.\\in\\a"));
    let each = "in/a1 in/a2 in/a3 in/a4 in/b1 in/b2 in/b3 in/b4";
    for (inputs, labels) in [("all.tgz", "labels"), ("./in/", "in/labels.json"), (each, "labels")] {
        let shown = scratch.run_line(&format!("batch {inputs} -o out --labels {labels}"));
        assert_eq!((shown.code, &*shown.stderr), (0, ""), "{inputs}");
        assert_eq!(
            column(&rows(&scratch, "out"), "goodRuns"),
            json!([null, 1, 1, 1, null, null, 2, 2])
        );
    }
}

#[test]
fn labels_without_a_recording_and_recordings_without_a_label_are_reported() {
    let scratch = ["x/1", "y/1", "y/2"]
        .into_iter()
        .fold(Scratch::new(), |scratch, name| scratch.with(&format!("in/{name}"), lines(&chat())));
    let scratch = scratch.with("labels", "path,model\n1,a\n2,b\n3,c\n");
    let shown = scratch.run_line("batch in -o out --labels labels --by model --quiet");
    assert_eq!(shown.code, 0);
    let all = groups(&scratch, "out");
    let lists = ["unmatched", "ambiguous", "unlabelled"].map(|key| all["labels"][key].clone());
    assert_eq!(lists, [json!(["3"]), json!(["1"]), json!(["x/1", "y/1"])]);
    assert_eq!(column(&all["by"], "value"), json!(["b", null]));
    for text in [shown.stderr, scratch.text("out/index.html"), all["warnings"].to_string()] {
        assert_in_order(&text, &["matches 1 labelled path: 3.", "path: 1. Their", "x/1, y/1"]);
    }
}

#[test]
fn a_labels_file_reads_as_a_spreadsheet_saves_it() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let files = [
        br#"{"a": {"passed": true, "task": 7, "set": "x, \"y\""}, "b": {"passed": 0, "set": null}}"#.to_vec(),
        "\u{FEFF}Path, PASSED ,Task,set\r\n a ,TRUE,7,\"x, \"\"y\"\"\"\r\n,,,\r\n\r\nb,FALSE\r\n".into(),
        "sep=;\nResults;;;\n;set;task;passed;path\n0;\"x, \"\"y\"\"\";7;WAHR;a\n1;;;falsch;b".into(),
        utf16("\u{FEFF}path\tpassed\ttask\tset\ra\tyes\t7\t\ra\t1\t\tx, \"y\"\rb\tNo\t\t\r"),
    ];
    let scratch = Scratch::new().with("in/a", lines(&chat())).with("in/b", lines(&chat()));
    for file in files {
        std::fs::write(scratch.path("labels"), &file).unwrap();
        assert_eq!(scratch.run_line("batch in -o out --labels labels").stderr, "");
        assert_eq!(
            column(&rows(&scratch, "out"), "labels"),
            json!([{"passed": true, "set": "x, \"y\"", "task": "7"}, {"passed": false}])
        );
    }
}

#[test]
fn what_cannot_be_understood_is_refused_with_its_line_before_anything_is_written() {
    let cases: [(&[u8], &str); 12] = [
        (b"path,passed\r\n\r\na1,1\r\na2,0.5\r\n", "line 4: `passed` is \"0.5\", which is neither"),
        (b"path,model\ra1,x\r./a1,y\r", "line 3: `model` is \"y\", but this path has \"x\" too"),
        (b"path,model\na1,x,y\n", "line 2: it has 3 cells, and the header 2"),
        (b"path,model\na1,\"x\na2,y\n", "line 2: a quote is never closed"),
        (b"path,model\n,x\n", "line 2: it has no path"),
        (b"path,model\na1,caf\xe9\n", "line 2 is not UTF-8"),
        (b"file,model\na1,x\n", "no CSV with a `path` column"),
        (b"path,model\n", "it holds no label"),
        (
            b"{\"a1\": {\"passed\": true},\n\"a1\": {\"passed\": false}}",
            "line 2: `passed` is \"false\"",
        ),
        (b"{\n\"a1\": true}", "line 2: its labels are not an object"),
        (b"{\"a1\": {},\n", "at line 2"),
        (b"[]", "expected an object from path to labels"),
    ];
    for (file, problem) in cases {
        let scratch = Scratch::new().with("labels", file);
        let refused = scratch.run_line("batch in -o out --labels labels");
        assert_has(&refused.stderr, problem);
        assert_eq!((refused.code, scratch.path("out").exists()), (2, false));
    }
}

#[test]
fn an_unknown_key_or_baseline_is_a_usage_error_that_lists_the_choices() {
    let scratch = eval();
    let refused = |line: &str, choices: &str| {
        let refused = scratch.run_line(line);
        assert_has(&refused.stderr, choices);
        assert_eq!(refused.code, 2);
    };
    refused("batch in -o out --labels labels --by modle", "(model, passed, task) or a key");
    refused("batch in -o out --labels labels --by Model --baseline huge", "(large, small)");
    refused("batch in -o out --by task", "pass --labels, or choose a key of the index (advertised");
    refused("batch in -o out --baseline large", "--by <KEY>");
    assert!(!scratch.path("out").exists());
    refused("batch in -o out --by dialect --baseline codex", "(agentfootprint)");
    refused("groups out --by verdict --baseline failed", "(ok)");
}

#[test]
fn a_labels_file_in_the_output_folder_is_not_replaced() {
    let scratch = eval();
    scratch.run_line("batch in -o out");
    let scratch = scratch.with("out/index.csv", LABELS);
    assert_eq!(scratch.run_line("batch in -o out --labels out/index.csv").code, 3);
    assert_eq!(scratch.text("out/index.csv"), LABELS);
}

#[test]
fn labels_stay_text_and_hide_what_recorded_text_hides() {
    let labels = json!({
        "a": {"model": HOSTILE, HOSTILE: "=cmd()", "=key": fake_token(1), "password": "swordfish7"},
        "b": {"model": "plain", "verdict": "mine", "max_tokens": 4096},
        format!("gone{HOSTILE}"): {"model": "x"},
    });
    let scratch = Scratch::new().with("labels", labels.to_string()).with("in/b", lines(&chat()));
    let scratch = scratch.with("in/a", lines(&[prompt("Go"), fatal("503")]));
    let shown = scratch.run_line("batch in -o out --labels labels --by model --baseline plain");
    let refused = scratch.run_line("batch in -o out --labels labels --by =key --baseline x").stderr;
    let unknown = scratch.run_line("groups out --by nothing").stderr;
    let printed = [shown.stdout, shown.stderr, refused, unknown].concat();
    assert_inert(&printed);
    let files = INDEX.map(|file| scratch.text(&format!("out/{file}")));
    let [_, _, csv, page] = &files;
    assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));
    assert!(csv.split(['\n', ',', ';']).all(|cell| !cell.trim_start_matches('"').starts_with('=')));
    assert_in_order(csv, &[",labels.verdict\n", ",4096,plain,,mine\n"]);
    let all = files.concat() + &printed;
    assert!(!all.contains(&fake_token(1)) && !all.contains("swordfish7"));

    scratch.run_line("batch in -o bare --labels labels --no-mask");
    assert_has(&scratch.text("bare/index.jsonl"), &fake_token(1));
}

#[test]
fn people_in_labels_and_paths_are_hidden_and_still_told_apart() {
    let labels = "path,owner\nann@corp.dev/1,ann@corp.dev\nbob@corp.dev/1,bob@corp.dev\nann@corp.dev/2,ann@corp.dev";
    let scratch = ["ann@corp.dev/1", "bob@corp.dev/1", "ann@corp.dev/2"]
        .into_iter()
        .fold(Scratch::new().with("labels", labels), |scratch, name| {
            scratch.with(&format!("in/{name}"), lines(&chat()))
        });
    let flags = "--labels labels --by owner --baseline bob@corp.dev";
    assert_eq!(scratch.run_line(&format!("batch in -o out --redact {flags}")).code, 0);
    let all = groups(&scratch, "out");
    assert_eq!(column(&all["by"], "count"), json!([2, 1]));
    assert_eq!(all["baseline"]["value"], all["by"][1]["value"]);
    assert!(
        files_in(&scratch.path("out"))
            .iter()
            .all(|(_, it)| !String::from_utf8_lossy(it).contains("@corp"))
    );

    scratch.run_line(&format!("batch in -o plain {flags}"));
    let page = scratch.text("plain/index.html");
    assert!(page.contains("more frequent than with [REDACTED-email-2]") && !page.contains("@corp"));
    // Scrubbed, two of the paths are the same.
    scratch.run_line("groups out --labels labels -o later");
    let ambiguous = json!(["[REDACTED-email-1]/1", "[REDACTED-email-2]/1"]);
    assert_eq!(groups(&scratch, "later")["labels"]["ambiguous"], ambiguous);
    assert_eq!(rows(&scratch, "later")[2]["labels"]["owner"], "[REDACTED-email-1]");
}
