//! `list`, and the flags that stand for one of its sessions.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn on(day: u32) -> String {
    format!("2026-03-{day:02}T09:30:00Z")
}

/// A Claude Code session of one turn, on this day of March.
pub fn claude(session: &str, day: u32, project: &str, prompt: &str) -> String {
    let record = |role: &str, message: Value| {
        json!({
            "type": role, "uuid": format!("{prompt} {role}"), "parentUuid": null, "message": message,
            "isSidechain": false, "sessionId": session, "cwd": project, "timestamp": on(day),
        })
    };
    let answer = json!({"id": prompt, "content": "Done.", "stop_reason": "end_turn"});
    lines(&[record("user", json!({"content": prompt})), record("assistant", answer)])
}

pub fn claude_sub_agent(session: &str, day: u32) -> String {
    claude(session, day, "/srv/shop", &format!("Help {session}"))
        .replace(r#""isSidechain":false"#, r#""isSidechain":true,"agentId":"a""#)
}

fn codex(id: &str, parent: Option<&str>, day: u32) -> String {
    let record = |kind, payload| json!({"timestamp": on(day), "type": kind, "payload": payload});
    lines(&[
        record("session_meta", json!({"id": id, "cwd": "/srv/tides", "parent_thread_id": parent})),
        record("event_msg", json!({"type": "user_message", "message": id})),
    ])
}

fn qwen(agent: Option<&str>, day: u32) -> String {
    lines(&[json!({
        "uuid": on(day), "sessionId": "q", "agentId": agent, "isSidechain": agent.is_some(),
        "timestamp": on(day), "type": "user", "message": {"role": "user", "parts": [{"text": "q"}]},
    })])
}

fn gemini(id: &str, kind: &str, day: u32) -> String {
    lines(&[
        json!({"sessionId": id, "projectHash": "5a", "kind": kind}),
        json!({"id": "m", "timestamp": on(day), "type": "user", "content": id}),
    ])
}

impl Scratch {
    /// Adds a Claude Code session whose prompt is its id.
    fn with_session(self, id: &str, day: u32, project: &str) -> Self {
        let content = claude(id, day, self.real_path(project).to_str().unwrap(), id);
        self.with(&format!("home/.claude/projects/p/{id}.jsonl"), content)
    }

    /// Adds a copy of a file or folder of `samples/`.
    pub fn with_sample(self, path: &str, name: &str) -> Self {
        match fs::read(sample(name)) {
            Ok(bytes) => self.with(path, bytes),
            Err(_) => files_in(Path::new(&sample(name)))
                .into_iter()
                .fold(self, |scratch, (file, bytes)| {
                    scratch.with(&format!("{path}/{file}"), bytes)
                }),
        }
    }

    /// As a process that runs there sees it.
    fn real_path(&self, name: &str) -> std::path::PathBuf {
        self.path("").canonicalize().unwrap().join(name)
    }

    fn listed(&self) -> Value {
        let run = self.run(&["list", "--json"]);
        assert_eq!((run.code, &*run.stderr), (0, ""));
        parse_lines(&run.stdout).into()
    }

    /// The first prompt of the session that `--last` takes in this folder.
    fn last_in(&self, folder: &str) -> String {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut command = self.command(&["--last", "-o", "-"]);
        command.current_dir(self.path(folder)).env("HOME", self.real_path("home"));
        let printed: Value = serde_json::from_str(&self.finish(&mut command).stdout).unwrap();
        printed["conversations"][0]["turns"][0]["user"].as_str().unwrap().to_owned()
    }
}

/// An agent, a session's path from the user's home, and the sample to put there.
#[cfg(target_os = "linux")]
#[rustfmt::skip]
pub const KEPT: [(&str, &str, &str); 16] = [
    ("claude", ".claude/projects/p/s.jsonl", "claude-code/tall-screenshot.jsonl"),
    ("codex", ".codex/sessions/2026/06/02/rollout-s.jsonl", "codex/usage-limit.jsonl"),
    ("codex", ".codex/archived_sessions/rollout-t.jsonl", "codex/code-mode.jsonl"),
    ("gemini", ".gemini/tmp/p/chats/session-s.jsonl", "gemini-cli/out-of-quota.jsonl"),
    ("qwen", ".qwen/projects/p/chats/s.jsonl", "gemini-cli/qwen-expired-key.jsonl"),
    ("copilot", ".copilot/session-state/s/events.jsonl", "copilot-cli/rate-limited.jsonl"),
    ("copilot", ".copilot/session-state/t.jsonl", "copilot-cli/rate-limited.jsonl"),
    ("cline", ".cline/data/sessions/s", "cline/failed-session"),
    ("cline", ".cline/data/tasks/1", "cline/no-credit"),
    ("cline", ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/2", "cline/no-credit"),
    ("roo", ".vscode-server/data/User/globalStorage/rooveterinaryinc.roo-cline/tasks/3", "cline/roo-awaiting-approval"),
    ("pi", ".pi/agent/sessions/--p--/s.jsonl", "pi/expired-key.jsonl"),
    ("openclaw", ".openclaw/agents/main/sessions/s.jsonl", "pi/expired-key.jsonl"),
    ("openhands", ".openhands/conversations/s", "openhands/rate-limited"),
    ("mini-swe", ".config/mini-swe-agent/last_mini_run.traj.json", "swe-agent/submitted.traj.json"),
    ("paperclip", ".paperclip/instances/default/data/run-logs/c/a/r.ndjson", "paperclip/timed-out/7c1e52a4-0b9d-4f36-9a70-3d5e8f21c6b0.ndjson"),
];

#[cfg(target_os = "linux")]
#[test]
fn every_agents_sessions_are_listed_with_a_path_that_reads_the_same() {
    let add =
        |it: Scratch, (_, path, name): (_, _, _)| it.with_sample(&format!("home/{path}"), name);
    let scratch = KEPT.into_iter().fold(Scratch::new(), add);
    let before = files_in(&scratch.path(""));
    let listed = scratch.listed();
    assert_eq!(files_in(&scratch.path("")), before);
    assert_eq!(items(&listed).count(), KEPT.len());
    assert!(items(&listed).map(|it| it["time"].as_str()).is_sorted_by(|a, b| a >= b));
    crate::manual::assert_fits_schema("list", items(&listed).cloned());

    let mut facts = Vec::new();
    for (agent, path, _) in KEPT {
        let path = scratch.path(&format!("home/{path}"));
        let path = path.to_str().unwrap();
        let row = items(&listed).find(|row| row["path"] == path).expect(path);
        let run = scratch.extract(&[path]);
        assert_eq!(row["agent"], agent);
        assert_eq!(row["dialect"], run.analysis["conversations"][0]["dialect"]);
        assert_eq!(row["verdict"], run.analysis["verdict"]);
        assert_eq!(row["turns"], items(&run.conversations[0]["turns"]).count());
        // That sample records no time.
        if agent != "mini-swe" {
            let text = |key| row[key].as_str().unwrap_or("-");
            facts.push(format!("{agent} {} {}", text("time"), text("project")));
        }
    }
    facts.dedup();
    let expected = [
        "claude 2026-06-09T14:20:42Z /srv/shop",
        "codex 2026-06-02T08:16:13Z /home/dev/tides",
        "codex 2026-12-15T10:00:09Z -",
        "gemini 2026-09-14T08:00:42Z -",
        "qwen 2026-09-14T08:00:05Z -",
        "copilot 2026-09-14T08:01:20Z -",
        "cline 2026-05-28T20:26:41Z /srv/labels",
        "cline 2026-05-28T20:27:10Z -",
        "roo 2026-05-28T20:26:50Z -",
        "pi 2026-10-07T08:01:01Z /srv/calendar",
        "openclaw 2026-10-07T08:01:01Z /srv/calendar",
        "openhands 2026-09-14T16:40:18Z -",
        "paperclip 2026-10-06T08:02:01Z -",
    ];
    assert_eq!(facts, expected);
}

#[test]
fn a_variable_moves_a_home_and_an_empty_one_does_not() {
    let pi = "pi/expired-key.jsonl";
    let scratch = Scratch::new()
        .with_session("usual", 1, "")
        .with("home/second/projects/p/moved.jsonl", claude("moved", 2, "/srv", "moved"))
        .with("c/sessions/c.jsonl", codex("c", None, 3))
        .with("g/.gemini/tmp/p/chats/g.jsonl", gemini("g", "main", 4))
        .with_sample("p/p.jsonl", pi);
    let ids = |variables: &[(&str, &str)]| {
        let mut command = scratch.command(&["list", "--json"]);
        let run = scratch.finish(command.envs(variables.iter().copied()));
        column(&parse_lines(&run.stdout).into(), "id")
    };
    assert_eq!(ids(&[("CLAUDE_CONFIG_DIR", "")]), json!(["usual"]));
    let moved = [
        ("CLAUDE_CONFIG_DIR", "~/second"),
        ("CODEX_HOME", "c"),
        ("GEMINI_CLI_HOME", "g"),
        ("PI_CODING_AGENT_SESSION_DIR", "p"),
    ];
    assert_eq!(ids(&moved), json!(["p", "g", "c", "moved"]));
}

#[test]
fn the_order_is_that_of_the_recorded_times_whatever_the_files_say() {
    // Its last time lies far from its end, and its last record has a time that is not its own.
    let late =
        json!({"type": "summary", "summary": "x".repeat(100_000), "of": {"timestamp": on(30)}});
    let compressed = zstd::encode_all(codex("c", None, 3).as_bytes(), 1).unwrap();
    let dump = "home/.gsloth/debug-dumps/2026-03-04T09-30-00-000Z";
    let files = [
        ("home/.claude/projects/p/a.jsonl", claude("a", 1, "/srv", "a").into_bytes()),
        ("home/.claude/projects/p/b.jsonl", (claude("b", 2, "/srv", "b") + &lines(&[late])).into()),
        ("home/.codex/sessions/2026/03/03/rollout-c.jsonl.zst", compressed),
        (&format!("{dump}/transcript.json"), br#"[{"kind":"user","id":1,"text":"d"}]"#.into()),
        (&format!("{dump}/env.json"), br#"{"gthVersion":"2.0.0"}"#.into()),
    ];
    let scratch = files.iter().fold(Scratch::new(), |it, (path, bytes)| it.with(path, bytes));
    let fresh = scratch.listed();
    assert_eq!(column(&fresh, "prompt"), json!(["d", "c", "b", "a"]));
    assert_eq!(column(&fresh, "time"), json!([4, 3, 2, 1].map(on)));
    for (age, (path, _)) in files.iter().enumerate() {
        let file = File::options().write(true).open(scratch.path(path)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(1000 - age as u64)).unwrap();
    }
    assert_eq!(scratch.listed(), fresh);
}

#[test]
fn a_sub_agent_is_no_row_but_counts_as_activity_of_its_session() {
    let id = "01234567-long-id";
    let scratch = Scratch::new()
        .with_session("below", 1, "")
        .with(
            "home/.claude/projects/p/below/subagents/agent-a.jsonl",
            claude_sub_agent("below", 20),
        )
        .with_session("beside", 2, "")
        .with("home/.claude/projects/p/agent-a.jsonl", claude_sub_agent("beside", 19))
        .with("home/.claude/projects/p/agent-b.jsonl", claude_sub_agent("gone", 25))
        .with("home/.gemini/tmp/p/chats/session-01234567.jsonl", gemini(id, "main", 3))
        .with(&format!("home/.gemini/tmp/p/chats/{id}/a.jsonl"), gemini("a", "subagent", 18))
        .with("home/.qwen/projects/p/chats/q.jsonl", qwen(None, 4))
        .with("home/.qwen/projects/p/subagents/q/agent-a.jsonl", qwen(Some("a"), 17))
        .with("home/.codex/sessions/root.jsonl", codex("root", None, 5))
        .with("home/.codex/sessions/child.jsonl", codex("child", Some("root"), 6))
        .with("home/.codex/sessions/leaf.jsonl", codex("leaf", Some("child"), 16))
        .with_session("alone", 15, "");
    let listed = scratch.listed();
    assert_eq!(column(&listed, "prompt"), json!(["below", "beside", id, "q", "root", "alone"]));
    assert_eq!(column(&listed, "time"), json!([20, 19, 18, 17, 16, 15].map(on)));
    assert!(items(&listed).all(|row| row["turns"] == 1));
    for row in items(&listed).take(4) {
        let run = scratch.extract(&[row["path"].as_str().unwrap()]);
        assert_eq!(
            column(&run.analysis["conversations"], "parent"),
            json!([null, "conv-1"]),
            "{row}"
        );
    }
}

#[test]
fn what_is_no_session_is_left_out_and_what_cannot_be_read_is_named() {
    let scratch = Scratch::new()
        .with("home/.claude/history.jsonl", claude("h", 9, "/srv", "h"))
        .with("home/.claude/projects/p/empty.jsonl", "")
        .with(
            "home/.claude/projects/p/title.jsonl",
            r#"{"type":"summary","summary":"A","leafUuid":"u"}"#,
        )
        .with("home/.claude/projects/p/cut.jsonl", claude("cut", 1, "/srv", "cut") + "{\"type\":")
        .with("home/.claude/projects/p/crashed.jsonl", &claude("c", 2, "/srv", "c")[..150])
        .with("home/.claude/projects/p/lost.jsonl", [0; 100])
        .with("home/.local/share/opencode/opencode.db", "SQLite format 3\0");
    let run = scratch.run(&["list", "--json"]);
    assert_eq!(run.code, 0);
    assert_eq!(column(&parse_lines(&run.stdout).into(), "id"), json!(["cut"]));
    assert_eq!(run.stderr.lines().count(), 3, "{}", run.stderr);
    assert_has(&scratch.run(&["show", "--last"]).stderr, "crashed.jsonl: it is damaged");
    assert_has(&run.stderr, "lost.jsonl: it holds only NUL bytes");
    assert_has(
        &run.stderr,
        "opencode.db: OpenCode's store is not read; pass what `opencode export",
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_among_the_sessions_is_not_waited_for() {
    let scratch = Scratch::new().with_sample("home/.cline/data/sessions/s", "cline/failed-session");
    let pipe =
        scratch.finish(&mut scratch.program("mkfifo", &["home/.cline/data/sessions/s/a.json"]));
    assert_eq!(pipe.code, 0);
    assert_eq!(column(&scratch.listed(), "project"), json!(["/srv/labels"]));
}

#[test]
fn with_no_session_it_says_where_it_looked_and_last_fails() {
    let scratch = Scratch::new();
    let run = scratch.run(&["list"]);
    assert_eq!((run.code, &*run.stdout), (0, ""));
    assert_in_order(&run.stderr, &["No sessions", "~/.claude\n", "~/.codex\n"]);
    let run = scratch.extract(&["--last"]);
    assert_eq!(run.code, 3);
    assert_has(&run.stderr, "pass a recording's path");
    assert!(!scratch.path("out").exists());
}

#[test]
fn the_table_fits_its_width_and_shows_no_secret_or_escape() {
    let key = format!("ghp_{}", "aB3x".repeat(9));
    let prompt = format!("{key} \x1b[2J\u{9b}\n{}", "宽".repeat(300));
    let content = claude("s", 1, "/srv/a\x1b]0;very-long-name-of-a-project", &prompt);
    let scratch = Scratch::new().with("home/.claude/projects/p/s.jsonl", content);
    for width in [80, 120] {
        let table =
            scratch.finish(scratch.command(&["list"]).env("COLUMNS", width.to_string())).stdout;
        assert_in_order(
            &table,
            &["\ns ", "2026-03-01", "claude", r"a\u{1b}", " 1  ok", "[REDACTED-"],
        );
        assert!(table.lines().all(|line| textwrap::core::display_width(line) <= width), "{table}");
        assert!(!table.contains(['\x1b', '\u{9b}']));
    }
    let printed = scratch.run(&["list", "--json"]).stdout;
    assert!(!printed.contains("ghp_aB3x") && !printed.contains(['\x1b', '\u{9b}']), "{printed}");
    assert_has(&scratch.run(&["list", "--json", "--no-mask"]).stdout, &key);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_one_screen_and_a_pipe_gets_all() {
    let scratch =
        (1..=28).fold(Scratch::new(), |it, day| it.with_session(&format!("s{day}"), day, ""));
    let on_terminal = |rows: u32, flags: &str| {
        let line = format!("stty rows {rows} cols 80; \"$BINARY\" list {flags}");
        let mut script = scratch.program("script", &["-qec", &line, "/dev/null"]);
        scratch.finish(script.env("BINARY", env!("CARGO_BIN_EXE_turnscribe"))).stdout
    };
    let (screen, all, piped) =
        (on_terminal(16, ""), on_terminal(16, "--all"), scratch.run(&["list"]).stdout);
    assert_eq!([&screen, &all, &piped].map(|it| it.matches("claude").count()), [10, 28, 28]);
    assert_eq!(on_terminal(60, "").matches("claude").count(), 20);
    assert_has(&screen, "--session ID`. --all lists");
    assert!(!all.contains("--all") && !piped.contains("--session"));
}

#[test]
fn last_prefers_the_current_folder_and_then_the_nearest_above_it() {
    let scratch = Scratch::new()
        .with_session("older", 1, "home/shop")
        .with_session("shop", 3, "home/shop")
        .with_session("docs", 2, "home/shop/docs")
        .with_session("home", 4, "home")
        .with_session("newest", 5, "home/shopping")
        .with("home/.claude/projects/p/unused.jsonl", "");
    let folders = ["home/shop", "home/shop/src/cart", "home/shop/docs/api", "home", "home/other"];
    assert_eq!(folders.map(|it| scratch.last_in(it)), ["shop", "shop", "docs", "home", "newest"]);
}

#[test]
fn last_knows_the_projects_that_no_key_records() {
    let scratch = Scratch::new().with_session("newest", 9, "elsewhere");
    let real = |name| scratch.real_path(name).to_str().unwrap().to_owned();
    let hash: String = Sha256::digest(real("old")).iter().map(|it| format!("{it:02x}")).collect();
    let details =
        format!("<environment_details>\n# Current Working Directory ({}) Files", real("task"));
    let blocks =
        ["<task>\ntask\n</task>", &details].map(|text| json!({"type": "text", "text": text}));
    let history = json!([{"role": "user", "content": blocks, "ts": 1000}]).to_string();
    let new = real("new");
    let scratch = scratch
        .with(&format!("home/.gemini/tmp/{hash}/chats/a.jsonl"), gemini("old", "main", 1))
        .with("home/.gemini/tmp/new/chats/b.jsonl", gemini("new", "main", 2))
        .with("home/.gemini/tmp/new/.project_root", new)
        .with("home/.cline/data/tasks/1/api_conversation_history.json", history);
    assert_eq!(["old", "new", "task"].map(|it| scratch.last_in(it)), ["old", "new", "task"]);
}

#[test]
fn each_command_that_reads_takes_last_and_says_which_unless_it_is_quiet() {
    let scratch = Scratch::new().with_session("older", 1, "").with_session("newer", 2, "");
    let line = "Last session: ~/.claude/projects/p/newer.jsonl (claude, 2026-03-02)\n";
    for (command, code) in [
        ("extract --last", 0),
        ("show --last", 0),
        ("--last show", 0),
        ("ci --last", 0),
        ("batch --last -o triage", 0),
        ("calls --last", 1),
        ("diff home/.claude/projects/p/newer.jsonl --last", 0),
        ("diff home/.claude/projects/p/older.jsonl --last", 1),
        ("pack --last -o bug.zip", 0),
        ("redact --last -o clean.jsonl", 0),
        ("replay --last --dry-run", 0),
    ] {
        let run = scratch.run_line(command);
        assert_eq!((run.code, &*run.stderr), (code, line), "{command}");
    }
    for written in ["bug.zip", "clean.jsonl", "triage/reports/newer.jsonl"] {
        assert_eq!(scratch.extract(&[written]).turn(0)["user"], "newer", "{written}");
    }
    let quiet = scratch.extract(&["--last", "--quiet"]);
    assert_eq!((quiet.turn(0)["user"].as_str(), &*quiet.stderr), (Some("newer"), ""));
    for command in [&["show"][..], &["batch", "-o", "triage"], &["diff", "--last"]] {
        assert_eq!(scratch.run(command).code, 2, "{command:?}");
    }
    assert_eq!(scratch.run(&["replay", "a.jsonl", "--last", "--dry-run"]).code, 2);
}

#[test]
fn files_for_sharing_hide_the_user_in_the_path_that_last_took() {
    let path = "home/marguerite/.claude/projects/-home-marguerite-shop/s.jsonl";
    let scratch = Scratch::new().with(path, claude("s", 1, "/srv", "Go") + "damage\n");
    let mut command = scratch.command(&["ci", "--last", "-o", "out"]);
    let run = scratch.finish(command.env("CLAUDE_CONFIG_DIR", "home/marguerite/.claude"));
    assert_has(&run.warnings(), "s.jsonl");
    for (name, bytes) in files_in(&scratch.path("out")) {
        assert!(!String::from_utf8_lossy(&bytes).contains("marguerite"), "{name}");
    }
}

#[test]
fn session_takes_the_id_in_the_list_or_a_part_of_the_name() {
    let names = ["aaaa-1111-00000001", "aaaa-2222-00000002", "bbbb-00000001-3"];
    let scratch = names.iter().fold(Scratch::new(), |it, name| it.with_session(name, 1, ""));
    for row in items(&scratch.listed()) {
        let run = scratch.extract(&["--session", row["id"].as_str().unwrap()]);
        assert_eq!(run.turn(0)["user"], row["prompt"]);
    }
    assert_eq!(scratch.extract(&["--session", "aaaa-2"]).turn(0)["user"], names[1]);
    let several = scratch.run(&["show", "--session", "aaaa"]);
    assert_eq!(several.code, 2);
    assert_in_order(&several.stderr, &["2 sessions match", names[0], names[1]]);
    assert_eq!(scratch.run(&["show", "--session", "cccc"]).code, 3);
}
