//! Where each agent keeps its sessions. `docs/sessions.md` has the same table.

use super::{Database, Home, Parts, Project, SubAgents};

pub(crate) static HOMES: &[Home] = &[
    Home {
        agent: "claude",
        dialect: "claude-code",
        folders: &["$CLAUDE_CONFIG_DIR", "~/.claude"],
        sessions: "projects/*/*.jsonl",
        sub_agents: SubAgents::Files(&[
            "projects/*/*/subagents/**/agent-*.jsonl",
            "projects/*/agent-*.jsonl",
        ]),
        own: &[
            "settings.json|settings.local.json|.credentials.json|.claude.json|history.jsonl",
            "todos|statsig|plugins|skills|file-history|shell-snapshots|paste-cache|stats-cache.json",
            "debug/*.txt",
            "projects/*/sessions-index.json",
            "projects/*/*/tool-results",
        ],
        ..USUAL
    },
    Home {
        agent: "codex",
        dialect: "codex",
        folders: &["$CODEX_HOME", "~/.codex"],
        sessions: "sessions|archived_sessions/**/*.jsonl|*.jsonl.zst",
        sub_agents: SubAgents::Marked("parent_thread_id"),
        own: &[
            "auth.json|config.toml|history.jsonl|session_index.jsonl|version.json|models_cache.json",
            "plugins|skills|worktrees|shell_snapshots|.tmp",
        ],
        ..USUAL
    },
    Home {
        agent: "gemini",
        dialect: "gemini-cli",
        folders: &["$GEMINI_CLI_HOME/.gemini", "~/.gemini"],
        sessions: "tmp/*/chats/*.jsonl|*.json",
        sub_agents: SubAgents::Files(&["tmp/*/chats/*/*.jsonl|*.json"]),
        project: Project::RootFile,
        own: GEMINI_OWN,
        ..USUAL
    },
    Home {
        agent: "qwen",
        dialect: "gemini-cli",
        folders: &["$QWEN_RUNTIME_DIR", "$QWEN_HOME", "~/.qwen"],
        sessions: "projects/*/chats/*.jsonl",
        sub_agents: SubAgents::Files(&["projects/*/subagents/*/agent-*.jsonl"]),
        own: GEMINI_OWN,
        ..USUAL
    },
    Home { sessions: "session-state/*/events.jsonl", ..COPILOT },
    Home { sessions: "session-state/*.jsonl", ..COPILOT },
    Home {
        sessions: "sessions/*",
        moved_sessions: Some("$CLINE_SESSION_DATA_DIR/*"),
        parts: Parts::Files("*.json"),
        project: Project::Key("workspace_root"),
        ..CLINE
    },
    CLINE,
    Home { folders: &["{config}/*/User/globalStorage/saoudrizwan.claude-dev"], ..CLINE },
    Home { folders: &["~/.*-server/data/User/globalStorage/saoudrizwan.claude-dev"], ..CLINE },
    Home { folders: &["{config}/*/User/globalStorage/rooveterinaryinc.roo-cline"], ..ROO },
    Home { folders: &["~/.*-server/data/User/globalStorage/rooveterinaryinc.roo-cline"], ..ROO },
    Home {
        agent: "pi",
        dialect: "pi",
        folders: &["$PI_CODING_AGENT_DIR", "~/.pi/agent"],
        sessions: "sessions/*/*.jsonl",
        moved_sessions: Some("$PI_CODING_AGENT_SESSION_DIR/**/*.jsonl"),
        own: &["auth.json|settings.json|models.json|extensions|skills"],
        ..USUAL
    },
    Home {
        agent: "openclaw",
        dialect: "pi",
        folders: OPENCLAW_FOLDERS,
        sessions: "agents/*/sessions/*.jsonl|*.jsonl.reset.*",
        own: &[
            "openclaw.json|credentials|extensions|skills|workspace",
            "agents/*/sessions/sessions.json|*.trajectory.jsonl|*.checkpoint.*",
        ],
        ..USUAL
    },
    OPENHANDS,
    Home { sessions: "sessions/*", moved_sessions: None, ..OPENHANDS },
    Home {
        agent: "mini-swe",
        dialect: "swe-agent",
        folders: &["$MSWEA_GLOBAL_CONFIG_DIR", MINI_SWE_FOLDER],
        sessions: "last_mini_run.traj.json",
        project: Project::Unrecorded,
        ..USUAL
    },
    Home {
        agent: "gsloth",
        dialect: "gaunt-sloth",
        folders: &["~/.gsloth"],
        sessions: "debug-dumps/*",
        parts: Parts::Files("*.json"),
        project: Project::Unrecorded,
        own: &[".gsloth-auth|.gsloth.config.*"],
        ..USUAL
    },
    Home {
        agent: "paperclip",
        dialect: "paperclip",
        folders: &["$PAPERCLIP_HOME", "~/.paperclip"],
        sessions: "instances/*/data/run-logs/*/*/*.ndjson",
        moved_sessions: Some("$RUN_LOG_BASE_PATH/*/*/*.ndjson"),
        project: Project::Unrecorded,
        own: &["instances/*/config.json|db|secrets|workspaces|projects"],
        ..USUAL
    },
];

pub(crate) const DATABASES: &[Database] = &[
    Database {
        folders: &["$XDG_DATA_HOME/opencode", "~/.local/share/opencode"],
        files: "opencode*.db|storage",
        problem: "OpenCode's store is not read",
        advice: "pass what `opencode export <session id>` prints",
    },
    Database {
        folders: OPENCLAW_FOLDERS,
        files: "agents/*/agent/openclaw-agent.sqlite",
        problem: "OpenClaw's database is not read",
        advice: "export a session from it as JSON Lines, and pass that",
    },
];

/// What the rows above need not repeat.
const USUAL: Home = Home {
    agent: "",
    dialect: "",
    folders: &[],
    sessions: "",
    moved_sessions: None,
    parts: Parts::One,
    sub_agents: SubAgents::Within,
    project: Project::Key("cwd"),
    own: &[],
};

const GEMINI_OWN: &[&str] = &[
    "settings.json|oauth_creds.json|google_accounts.json|installation_id|projects.json",
    "extensions|skills|todos",
    "tmp/*/logs.json|.project_root|checkpoint*|tool-outputs",
];

const COPILOT: Home = Home {
    agent: "copilot",
    dialect: "copilot-cli",
    folders: &["$COPILOT_HOME", "~/.copilot"],
    own: &[
        "config.json|mcp-config.json|command-history-state.json|pkg|installed-plugins|skills",
        "session-state/*/workspace.yaml|files|checkpoints|rewind-snapshots",
    ],
    ..USUAL
};

const CLINE: Home = Home {
    agent: "cline",
    dialect: "cline",
    folders: &["$CLINE_DATA_DIR", "$CLINE_DIR/data", "~/.cline/data"],
    sessions: "tasks/*",
    parts: Parts::Files("api_conversation_history.json|ui_messages.json"),
    project: Project::Heading,
    own: &["globalState.json|secrets.json|settings", "state/taskHistory.json"],
    ..USUAL
};

const ROO: Home = Home { agent: "roo", own: &["settings", "tasks/*/checkpoints"], ..CLINE };

const OPENCLAW_FOLDERS: &[&str] =
    &["$OPENCLAW_STATE_DIR", "$OPENCLAW_HOME/.openclaw", "~/.openclaw"];

const OPENHANDS: Home = Home {
    agent: "openhands",
    dialect: "openhands",
    folders: &["$OPENHANDS_PERSISTENCE_DIR", "~/.openhands"],
    sessions: "conversations/*",
    moved_sessions: Some("$OPENHANDS_CONVERSATIONS_DIR/*"),
    parts: Parts::Events("base_state.json"),
    project: Project::Key("working_dir"),
    own: &["agent_settings.json|settings.json|secrets.json|mcp.json|skills"],
    ..USUAL
};

const MINI_SWE_FOLDER: &str = match cfg!(windows) {
    true => "~/AppData/Local/mini-swe-agent/mini-swe-agent",
    false => "{config}/mini-swe-agent",
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::DIALECTS;

    #[test]
    fn every_home_is_filled_in_and_documented() {
        let page = include_str!("../../docs/sessions.md");
        for home in HOMES {
            assert!(DIALECTS.iter().any(|it| it.name() == home.dialect), "{home:?}");
            assert!(!home.sessions.is_empty() && !home.folders.last().unwrap().starts_with('$'));
            let locations = home.folders.iter().chain(&home.moved_sessions);
            let variables = locations.filter_map(|it| it.strip_prefix('$')?.split('/').next());
            for word in variables.chain([home.agent]) {
                assert!(page.contains(&format!("`{word}`")), "{word}");
            }
        }
    }
}
