//! OpenAI's Codex CLI: rollout files in both layouts, and what `codex exec --json` prints.

mod early;
mod exec;
mod item;
mod output;
mod rollout;
mod session;
mod stream;
mod task;
mod tokens;

use std::collections::HashMap;
use std::sync::Arc;

use self::session::Session;
use self::stream::{Signal, Streams};
use super::ties::values_of;
use super::{Assembly, Dialect, Ties, family};
use crate::error::Refusal;
use crate::frame::{Probe, Record, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;

/// The name of a call whose own record is missing.
const UNKNOWN_TOOL: &str = "unknown";

pub(super) struct Codex;

pub(super) enum Layout {
    Lines,
    /// The same records as one JSON array.
    List,
}

pub(super) struct File {
    sessions: Vec<Session>,
    /// Kept as they are, since a thread may be resumed in another file.
    signals: Vec<(Place, Signal)>,
}

enum Entry {
    Rollout(rollout::Line),
    Stream(Signal),
}

impl Dialect for Codex {
    const NAME: &'static str = "codex";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if is_telling(probe.value) {
            Some(Layout::Lines)
        } else {
            probe.value.items().take(4).any(is_telling).then_some(Layout::List)
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        let mut entries = Vec::new();
        match layout {
            Layout::Lines => entries = source.map_lines(is_record, entry),
            Layout::List => {
                while source.next_document() {
                    entries.extend(source.map_items(entry));
                }
            }
        }
        let (mut lines, mut signals) = (Vec::new(), Vec::new());
        for (place, entry) in entries {
            match entry {
                Entry::Rollout(line) => lines.push((place, line)),
                Entry::Stream(signal) => signals.push((place, signal)),
            }
        }
        Ok(File { sessions: session::sessions(lines, &mut source.log), signals })
    }

    fn ties(probe: &Probe, _: &str, ties: &mut Ties) {
        let meta = probe.get("payload");
        if let Some(id) = meta.get("id").str() {
            ties.offer(format!("thread {id}"));
        }
        if let Some(parent) = values_of(meta.bytes(), "\"parent_thread_id").next() {
            ties.want(format!("thread {parent}"));
        }
    }

    fn assemble(files: Vec<(Arc<str>, File)>, assembly: &mut Assembly) {
        let (mut sessions, mut streams) = (Vec::new(), Streams::default());
        let mut positions = HashMap::new();
        for (position, (path, file)) in files.into_iter().enumerate() {
            positions.entry(path).or_insert(position);
            sessions.extend(file.sessions);
            streams.read(file.signals);
        }
        let mut threads = family::nest(session::threads(sessions));
        threads.extend(streams.into_threads());
        threads.sort_by_key(|thread| (positions.get(thread.source.path()), thread.source.line()));
        assembly.threads = threads;
    }
}

/// Whether only Codex writes such a record.
fn is_telling(record: Peek) -> bool {
    match record.get("type").str() {
        Some("session_meta" | "response_item" | "event_msg" | "turn_context") => {
            record.get("payload").is_object()
        }
        Some("thread.started") => record.has("thread_id"),
        Some("turn.started") => record.members().count() == 1,
        Some("turn.completed") => record.get("usage").has("cached_input_tokens"),
        Some("item.started" | "item.updated" | "item.completed") => record.get("item").has("id"),
        Some(_) => false,
        None => {
            record.get("record_type").str() == Some("state")
                || rollout::is_flat_header(record)
                || early::is_event(record)
        }
    }
}

fn is_record(record: Peek) -> bool {
    is_telling(record)
        || matches!(record.get("type").str(), Some("turn.completed" | "turn.failed" | "error"))
        || rollout::is_bare_item(record)
}

/// Each record tells its own layout, so files of different layouts may be joined.
fn entry(record: Record) -> Result<Option<(Place, Entry)>, Flaw> {
    let entry = match record.peek().get("type").str() {
        Some(kind) if kind.contains('.') || kind == "error" => Entry::Stream(exec::signal(record)?),
        None if early::is_event(record.peek()) || early::is_echo(record.peek()) => {
            Entry::Stream(early::signal(record)?)
        }
        kind => Entry::Rollout(rollout::line(kind, record)?),
    };
    Ok(Some((record.place(), entry)))
}
