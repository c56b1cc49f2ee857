//! Claude Code: session files with their sub-agents, stream-json, and what its GitHub Action writes.
//!
//! A [`record`] becomes a [`line`](mod@line), [`split`] sorts a file's lines by conversation,
//! [`chat`] adds each conversation's lines to its builder, and [`assemble`] joins the files.
//! In a stream, [`run`] ends the main agent's turns, and [`handback`] those of its sub-agents.

mod assemble;
mod blocks;
mod budget;
mod chat;
mod denials;
mod faults;
mod handback;
mod line;
mod notice;
mod passed_over;
mod record;
mod run;
mod split;
mod wording;

use self::line::Line;
use self::split::{Part, Role, Splitter};
use super::format::{Assembly, Dialect, Files};
use super::sub_agent_files::SubAgentFiles;
use super::ties::{Ties, values_of};
use crate::build::SelfContained;
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Record, Source};
use crate::json::Peek;
use crate::matching::is_plain_id;
use crate::place::split_path;

pub(super) struct ClaudeCode;

impl Dialect for ClaudeCode {
    const NAME: &'static str = "claude-code";
    type Layout = Framing;
    type File = Vec<Part>;

    fn recognise(probe: &Probe) -> Option<Framing> {
        // The Action's execution file is a list.
        let is_line = has_own_keys(|key| probe.get(key));
        is_line.then_some(Framing::Lines).or_else(|| Framing::of_list(probe.value, is_record))
    }

    fn read(framing: Framing, source: &mut Source) -> Result<Vec<Part>, Refusal> {
        let mut splitter = Splitter::new(&source.path);
        let collect =
            |lines: &mut Vec<Line>, record: Record| Line::read(record).map(|line| lines.push(line));
        source.fold_parsed_records(framing, is_record, collect, |lines| splitter.extend(lines));
        Ok(splitter.finish(&mut source.log))
    }

    fn companions(parts: &Vec<Part>) -> Vec<String> {
        let agents = parts.iter().filter_map(Part::agent_id);
        agents.map(|id| format!("agent-{id}.meta.json")).collect()
    }

    fn sub_agent_files(parts: &Vec<Part>, path: &str) -> Vec<SubAgentFiles> {
        let folder = split_path(path).0;
        let sessions = parts.iter().flat_map(Part::session_ids).filter(|id| is_plain_id(id));
        let files = |folder, depth, tie| SubAgentFiles {
            folder,
            depth,
            name_parts: ["agent-", ".jsonl"].map(String::from),
            tie,
        };
        // Workflows nest theirs. Before version 2.1, all lay beside the sessions.
        let places = |session| {
            [
                files(format!("{folder}{session}/subagents/"), usize::MAX, None),
                files(folder.to_owned(), 1, Some(format!("session {folder}{session}"))),
            ]
        };
        sessions.flat_map(places).collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let Some(session) = values_of(probe.value.onwards(), "\"sessionId").next() else { return };
        let folder = split_path(path).0;
        match probe.get("agentId").str().filter(|_| probe.get("isSidechain").bytes() == b"true") {
            None => ties.offer(format!("session {folder}{session}")),
            Some(agent) => {
                // It lies beside its session, or below `SESSION/subagents/`.
                let home =
                    folder.rsplit_once("/subagents/").map_or(folder, |(own, _)| split_path(own).0);
                ties.want(format!("session {home}{session}"));
                ties.own(path, [format!("agent-{agent}.meta.json").as_str()]);
            }
        }
    }

    fn is_run(parts: &Vec<Part>) -> bool {
        parts.iter().any(|part| part.chat.is_stream())
    }

    fn self_contained(parts: &mut Vec<Part>) -> Vec<SelfContained<'_>> {
        let conversations = parts.iter_mut().map(|Part { chat, role, .. }| SelfContained {
            builder: &mut chat.builder,
            is_sub_agent: *role != Role::Main,
        });
        conversations.collect()
    }

    fn assemble(files: Files<Vec<Part>>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

fn is_record(value: Peek) -> bool {
    has_own_keys(|key| value.get(key))
}

/// The type names are common words, so each needs a key that only Claude Code puts beside it.
fn has_own_keys<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let has = |key: &str| get(key).exists();
    let has_any = |keys: &[&str]| keys.iter().copied().any(has);
    match get("type").str().unwrap_or_default() {
        _ if has("parentUuid") && has("isSidechain") => true,
        "user" | "assistant" => {
            get("message").has("content")
                && (has_any(&["session_id", "parent_tool_use_id"])
                    || (has("sessionId") && has("uuid")))
        }
        "system" => get("subtype").str() == Some("init") || (has("subtype") && has("session_id")),
        "result" => {
            has_any(&["num_turns", "total_cost_usd"])
                || (has("session_id") && has_any(&["subtype", "is_error", "result"]))
        }
        "stream_event" | "rate_limit_event" => has("session_id"),
        "summary" => has("leafUuid"),
        "file-history-snapshot" => has("snapshot"),
        "queue-operation" | "ai-title" | "custom-title" | "last-prompt" | "permission-mode"
        | "mode" | "agent-name" | "worktree-state" => has("sessionId"),
        _ => false,
    }
}
