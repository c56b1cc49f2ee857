//! Gemini CLI's sessions and headless output, and the sessions of Qwen Code, which began as its fork.
//!
//! A record becomes a [`line`](mod@line), and [`split`] sorts a file's lines by conversation. Those of
//! a Gemini session pass through its [`history`], because a later line can replace an earlier one.

mod assemble;
mod chat;
mod history;
mod line;
mod message;
mod parts;
mod qwen;
mod split;
mod stream;
mod summary;
mod tokens;
mod wording;

use self::chat::Chat;
use self::line::{Header, Line, has_own_keys, is_line, is_summary};
use self::split::Splitter;
use super::format::{Assembly, Dialect, Files};
use super::records::for_each_record;
use super::sub_agent_files::SubAgentFiles;
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Record, Source};
use crate::matching::is_plain_id;
use crate::place::split_path;

pub(super) struct GeminiCli;

impl Dialect for GeminiCli {
    const NAME: &'static str = "gemini-cli";
    type Layout = Framing;
    type File = Vec<Chat>;

    fn recognise(probe: &Probe) -> Option<Framing> {
        let get = |key: &str| probe.get(key);
        // A stream's prompt is a chat message like any other, so the record after it decides.
        let is_prompt = || {
            get("type").str() == Some("message")
                && probe.has("role")
                && probe.has("timestamp")
                && is_line(probe.value.rest())
        };
        if has_own_keys(get) || is_prompt() {
            Some(if probe.has("messages") { Framing::Documents } else { Framing::Lines })
        } else if is_summary(get) {
            Some(Framing::Documents)
        } else {
            Framing::of_list(probe.value, is_line)
        }
    }

    fn read(framing: Framing, source: &mut Source) -> Result<Vec<Chat>, Refusal> {
        let mut splitter = Splitter::new(&source.path);
        match framing {
            Framing::Lines => {
                let take = |place, line| splitter.take(place, line);
                for_each_record(source, framing, is_line, Line::read, take);
            }
            Framing::Documents => {
                while source.next_document() {
                    read_document(source, &mut splitter);
                }
            }
        }
        Ok(splitter.finish(&mut source.log))
    }

    fn sub_agent_files(chats: &Vec<Chat>, path: &str) -> Vec<SubAgentFiles> {
        let sessions = chats.iter().filter_map(|chat| chat.builder.meta.session_id.as_ref());
        let own = split_path(path).0;
        let files = |folder, tie| {
            let name_parts = ["", ".json"].map(String::from);
            SubAgentFiles { tie: Some(tie), folder, depth: 1, name_parts }
        };
        let places = |session: &str| {
            let below = format!("{own}{session}/");
            // Qwen Code has `subagents/` beside `chats/`.
            let project = own.strip_suffix("chats/").map_or(format!("{own}../"), String::from);
            [
                files(below.clone(), tie(&below)),
                files(format!("{project}subagents/{session}/"), qwen_tie(session)),
            ]
        };
        sessions.filter(|id| is_plain_id(id)).flat_map(|id| places(id)).collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let Some(session) = probe.get("sessionId").str() else { return };
        let folder = split_path(path).0;
        match (probe.has("uuid"), probe.get("agentId").str()) {
            (true, None) => ties.offer(qwen_tie(session)),
            (true, Some(agent)) => {
                ties.want(qwen_tie(session));
                ties.own(path, [format!("agent-{agent}.meta.json").as_str()]);
            }
            _ if probe.get("kind").str() == Some("subagent") => ties.want(tie(folder)),
            _ => ties.offer(tie(&format!("{folder}{session}/"))),
        }
    }

    fn is_run(chats: &Vec<Chat>) -> bool {
        chats.iter().any(|chat| chat.parent_session.is_none())
    }

    fn assemble(files: Files<Vec<Chat>>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

/// What a session shares with its sub-agents, which lie in a folder that is named after it.
fn tie(folder: &str) -> String {
    format!("gemini sub-agents {folder}")
}

fn qwen_tie(session: &str) -> String {
    format!("qwen session {session}")
}

/// A session's messages are read one by one, so that a cut-off document gives those before the cut.
fn read_document(source: &mut Source, splitter: &mut Splitter) {
    let read = |record: Record| Ok((record.place(), Line::read(record)?));
    let mut lines = Vec::new();
    if source.peek().is_array() {
        lines = source.map_items(|record: Record| read(record).map(Some));
    } else if source.peek().has("messages") {
        let (place, mut header) = (source.place(), Header::default());
        source.members(|source, key| match key {
            "sessionId" => header.session_id = source.parse(),
            "kind" => header.kind = source.parse(),
            "startTime" => header.start_time = source.parse(),
            "messages" => lines = source.map_items(|record: Record| read(record).map(Some)),
            _ => {}
        });
        splitter.take(place, Line::Header(header));
    } else {
        lines.extend(source.hold(read));
    }
    lines.into_iter().for_each(|(place, line)| splitter.take(place, line));
}
