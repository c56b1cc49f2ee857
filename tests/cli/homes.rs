//! An agent's home folder as an input: only its sessions are read.

use serde_json::{Value, json};

use crate::list::{claude, claude_sub_agent};
use crate::support::*;

const CHAT: &str = r#"[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}]"#;
const LOG: &str = "Error: 401 Unauthorized: invalid x-api-key\n";

/// One session with a sub-agent, and many files that are none.
fn claude_home() -> Vec<(&'static str, String)> {
    vec![
        ("projects/p/s.jsonl", claude("s", 1, "/srv", "Go")),
        ("projects/p/s/subagents/agent-a.jsonl", claude_sub_agent("s", 2)),
        ("projects/p/s/tool-results/t.json", CHAT.into()),
        ("projects/p/sessions-index.json", r#"{"entries":[]}"#.into()),
        ("projects/p/unused.jsonl", String::new()),
        ("settings.json", r#"{"model":"large"}"#.into()),
        ("history.jsonl", r#"{"display":"Go","timestamp":1,"sessionId":"s"}"#.into()),
        ("todos/s-agent-s.json", "[]".into()),
        ("plugins/cache/x/fixture.jsonl", claude("fixture", 1, "/srv", "Test")),
        ("newer-cache/state.json", "{}".into()),
        ("newer-cache/prompt.json", CHAT.into()),
        ("newer-cache/last.log", LOG.into()),
    ]
}

fn with_home(folder: &str) -> Scratch {
    let add = |it: Scratch, (name, text)| it.with(&format!("{folder}/{name}"), text);
    claude_home().into_iter().fold(Scratch::new(), add)
}

/// The exit code of a batch, and each row's path and verdict.
fn batch(scratch: &Scratch, input: &str) -> (i32, Vec<String>) {
    let code = scratch.run(&["batch", input, "-o", "triage", "--index-only"]).code;
    let row = |it: &Value| format!("{} {}", it["path"], it["verdict"]).replace('"', "");
    (code, parse_lines(&scratch.text("triage/index.jsonl")).iter().map(row).collect())
}

#[test]
fn a_home_gives_only_its_sessions_under_any_name_and_in_an_archive() {
    let mut files = claude_home();
    files.push(("projects/p/t.jsonl", claude("t", 3, "/srv", "Again")));
    let entries: Vec<_> = files.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
    let add = |it: Scratch, folder| {
        entries.iter().fold(it, |it, (name, bytes)| it.with(&format!("{folder}/{name}"), bytes))
    };
    let scratch = [".claude", "backup"].into_iter().fold(Scratch::new(), add);
    let scratch = scratch.with("backup.tgz", gzip(&tar(&entries)));
    for input in [".claude", "backup/", "backup.tgz"] {
        let rows = ["projects/p/s.jsonl ok", "projects/p/t.jsonl ok"].map(String::from);
        assert_eq!(batch(&scratch, input), (0, rows.into()), "{input}");
        let run = scratch.extract(&[input]);
        let prompts: Vec<_> = all_turns(&run.conversations).map(|turn| &turn["user"]).collect();
        assert_eq!((run.code, json!(prompts)), (0, json!(["Go", "Help s", "Again"])), "{input}");
        assert_eq!(run.warnings(), "");
        assert_has(&run.notes(), "files that an agent keeps beside its sessions");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_agents_home_gives_a_row_for_a_file_beside_its_sessions() {
    for (_, path, name) in crate::list::KEPT {
        let scratch = Scratch::new().with_sample(&format!("home/{path}"), name);
        let folder = path.rsplit_once('/').unwrap().0;
        let scratch = scratch
            .with(&format!("home/{folder}/cache/of/state.json"), "{}")
            .with(&format!("home/{folder}/cache/of/prompt.txt"), CHAT);
        let (code, rows) = batch(&scratch, "home");
        assert_eq!((code, rows.len()), (0, 1), "{path}: {rows:?}");
    }
}

#[test]
fn a_damaged_session_and_a_stray_recording_are_still_reported() {
    let scratch = with_home("backup")
        .with("backup/projects/p/lost.jsonl", [0; 100])
        .with_sample("backup/saved/run.jsonl", "codex/usage-limit.jsonl");
    let rows =
        ["projects/p/lost.jsonl unreadable", "projects/p/s.jsonl ok", "saved/run.jsonl failed"];
    assert_eq!(batch(&scratch, "backup"), (4, rows.map(String::from).into()));
}

#[cfg(unix)]
#[test]
fn a_link_is_reported_only_where_it_may_hide_sessions() {
    let scratch = with_home(".claude").with("elsewhere/a", "");
    for link in ["projects/q", "projects/p/memory", "commands"] {
        let link = scratch.path(&format!(".claude/{link}"));
        std::os::unix::fs::symlink(scratch.path("elsewhere"), link).unwrap();
    }
    let rows = ["projects/p/s.jsonl ok", "projects/q unreadable"];
    assert_eq!(batch(&scratch, ".claude"), (4, rows.map(String::from).into()));
}

#[test]
fn a_folder_that_only_looks_like_a_home_is_read_whole() {
    let session = claude("s", 1, "/srv", "Go");
    let without_own_files = Scratch::new().with("in/projects/p/s.jsonl", session);
    let of_another_format =
        Scratch::new().with("in/projects/p/s.jsonl", CHAT).with("in/todos/a", "");
    for scratch in [without_own_files, of_another_format] {
        assert_eq!(batch(&scratch.with("in/chat.json", CHAT), "in").1.len(), 2);
    }
}

#[test]
fn what_is_named_inside_a_home_is_read() {
    let scratch = with_home(".claude");
    assert_eq!(scratch.extract(&[".claude/newer-cache/prompt.json"]).turn(0)["user"], "Hi");
    assert_eq!(scratch.extract(&[".claude/plugins"]).turn(0)["user"], "Test");
}

#[test]
fn a_home_without_sessions_says_so() {
    let scratch =
        Scratch::new().with(".claude/settings.json", "{}").with(".claude/debug/a.txt", LOG);
    for command in ["extract", "batch"] {
        let run = scratch.run(&[command, ".claude", "-o", "out"]);
        assert_eq!(run.code, 3);
        assert_has(&run.stderr, "it holds no session");
    }
}
