//! The schemas, the help and the manual agree with the binary.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

/// The README and every page of `docs/`.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = files_in(&root.join("docs")).into_iter().filter(|(name, _)| name.ends_with(".md"));
    let docs =
        docs.map(|(name, bytes)| (format!("docs/{name}"), String::from_utf8(bytes).unwrap()));
    let readme = std::fs::read_to_string(root.join("README.md")).unwrap();
    docs.chain([("README.md".into(), readme)])
        .map(|(name, text)| (name, text.replace('\r', "")))
        .collect()
}

fn commands() -> Vec<String> {
    let help = Scratch::new().run(&["--help"]).stdout;
    let list =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names = list
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    names.filter(|&name| name != "help").map(String::from).collect()
}

#[track_caller]
pub fn assert_fits_schema(name: &str, instances: impl IntoIterator<Item = Value>) {
    let schema = serde_json::from_str(&Scratch::new().run(&["schema", name]).stdout).unwrap();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:schema", schema).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    let checked = instances
        .into_iter()
        .map(|it| schemas.validate(&it, schema).map_err(|error| format!("{error:#}")).unwrap());
    assert!(checked.count() > 0, "{name}");
    assert!(schemas.validate(&json!({}), schema).is_err(), "{name} allows anything");
}

#[test]
fn every_json_output_fits_its_schema() {
    let printed = |run: Run| serde_json::from_str(&run.stdout).unwrap();
    let scratch = Scratch::new();
    let run = scratch.extract(&[&sample(""), "missing", "--report", "atif", "--redact"]);
    assert_fits_schema("conversation", [json!({"conversations": run.conversations})]);
    assert_fits_schema("manifest", [run.manifest]);
    assert_fits_schema(
        "analysis",
        [run.analysis, read_sample("agentfootprint/healthy.json").analysis],
    );
    let trajectories = files_in(&scratch.path("out/atif"));
    assert_fits_schema(
        "atif",
        trajectories.iter().map(|(_, bytes)| serde_json::from_slice(bytes).unwrap()),
    );

    scratch.run(&["batch", &sample(""), "missing", "-o", "triage"]);
    assert_fits_schema("index", parse_lines(&scratch.text("triage/index.jsonl")));
    assert_fits_schema("groups", [json(&scratch.path("triage/groups.json"))]);
    let diff = |other| {
        printed(scratch.run(&["diff", &sample("agentfootprint"), &sample(other), "--json"]))
    };
    assert_fits_schema("diff", [diff("agentfootprint"), diff("codex")]);
    assert_fits_schema(
        "events",
        parse_lines(&scratch.run(&["events", &sample("guuey/timed-out.sse")]).stdout),
    );
}

#[test]
fn every_command_has_an_example_a_section_and_completions() {
    let scratch = Scratch::new();
    let (page, script) =
        (scratch.run(&["man"]).stdout, scratch.run(&["completions", "bash"]).stdout);
    assert!(commands().len() > 10);
    for command in commands() {
        assert_has(&scratch.run(&[&command, "--help"]).stdout, "Example");
        assert_has(&script, &format!("turnscribe,{command})"));
        assert!(
            command == "extract"
                || page.contains(&format!("TURNSCRIBE {}", command.to_uppercase()))
        );
    }
}

/// A `console` block is run as it stands, and must print what it shows.
#[cfg(unix)]
#[test]
fn the_manuals_transcripts_are_true() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(sample(""), scratch.path("samples")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_turnscribe")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut checked = 0;
    for (name, text) in pages() {
        let blocks = text.split("```console").skip(1).filter_map(|rest| rest.split("\n```").next());
        for session in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
            let line = line.replace("cargo run -q --", "turnscribe");
            let mut shell = scratch.program("sh", &["-c", &line]);
            shell.env("PATH", &path);
            let run = scratch.finish(shell.env("COLUMNS", "100").env("NO_COLOR", "1"));
            assert!(run.code <= 1, "{name}: {line}\n{}", run.stderr);
            assert_eq!(run.stdout.trim_end(), shown.trim_end(), "{name}: {line}");
            checked += 1;
        }
    }
    assert!(checked >= 4);
}

/// Commands that need the reader's own files cannot be run, but their flags can be looked up.
#[test]
fn every_flag_in_the_manuals_commands_exists() {
    let (scratch, commands) = (Scratch::new(), commands());
    let help = |command: &String| (command.clone(), scratch.run(&[command, "--help"]).stdout);
    let helps: std::collections::HashMap<_, _> = commands.iter().map(help).collect();
    for (name, text) in pages() {
        for used in text
            .split("turnscribe ")
            .skip(1)
            .filter_map(|rest| rest.split(['\n', '`', '|', '\'']).next())
        {
            let help = helps.get(used.split(' ').next().unwrap()).unwrap_or(&helps["extract"]);
            let mut flags = used.split([' ', '[', ']', '(']).filter(|word| word.starts_with("--"));
            assert!(flags.all(|flag| help.contains(flag)), "{name}: turnscribe {used}");
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    for (name, text) in pages() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name).with_file_name("");
        for target in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.starts_with("https:") || folder.join(target).exists(),
                "{name}: {target}"
            );
        }
    }
}
