//! OpenAI's Codex CLI: rollout files in both layouts, and what `codex exec --json` prints.

mod answer;
mod compaction;
mod delegation;
mod early;
mod event;
mod exec;
mod fact;
mod failure;
mod finished;
mod inherited;
mod item;
mod kinds;
mod output;
mod reconcile;
mod rollout;
mod servers;
mod session;
mod stream;
mod task;
#[cfg(test)]
mod tests;
mod tokens;
mod tools;
mod wording;

use std::collections::{HashMap, HashSet};

use self::fact::{Fact, Line};
use self::session::Session;
use self::stream::{StreamLine, Streams};
use super::format::{Assembly, Dialect, Files};
use super::records::for_each_record;
use super::sub_agent_files::{SubAgentFiles, note_missing};
use super::ties::{Ties, values_of};
use super::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Record, Source};
use crate::json::{Flaw, Peek};
use crate::matching::starts_with_shape;
use crate::place::{Place, split_path};
use crate::version::Version;

pub(super) struct Codex;

pub(super) struct File {
    sessions: Vec<Session>,
    /// The lines of `codex exec`. They wait for assembly, since a session may be resumed in another
    /// file.
    printed: Vec<(Place, StreamLine)>,
}

enum Parsed {
    Rollout(Line),
    Stream(StreamLine),
}

impl Dialect for Codex {
    const NAME: &'static str = "codex";
    type Layout = Framing;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Framing> {
        Framing::of(probe.value, is_distinctive)
    }

    fn read(framing: Framing, source: &mut Source) -> Result<File, Refusal> {
        let (mut lines, mut printed) = (Vec::new(), Vec::new());
        let mut unknown = UnknownKinds::default();
        for_each_record(source, framing, is_record, parse, |place, (parsed, kinds)| {
            unknown.extend(kinds);
            match parsed {
                Parsed::Rollout(line) => lines.push((place, line)),
                Parsed::Stream(line) => printed.push((place, line)),
            }
        });
        unknown.report(&source.path, Some(&producer(&lines)), &mut source.log);
        Ok(File { sessions: session::sessions(lines, &mut source.log), printed })
    }

    fn sub_agent_files(file: &File, path: &str) -> Vec<SubAgentFiles> {
        let (folder, depth) = home_of_rollouts(path);
        let started = file.sessions.iter().flat_map(Session::sub_agents);
        let files = started.map(|(parent, child)| SubAgentFiles {
            folder: folder.to_owned(),
            depth,
            name_parts: [child.to_string(), ".jsonl".to_owned()],
            tie: Some(format!("thread {parent}")),
        });
        files.collect()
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

    fn is_run(file: &File) -> bool {
        !file.printed.is_empty()
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        let (mut sessions, mut streams) = (Vec::new(), Streams::default());
        let mut positions = HashMap::new();
        for (position, (path, file)) in files.into_iter().enumerate() {
            positions.entry(path).or_insert(position);
            sessions.extend(file.sessions);
            streams.read(file.printed);
        }
        let read: HashSet<_> = sessions.iter().filter_map(Session::id).collect();
        for session in &sessions {
            let missing =
                session.sub_agents().map(|(_, child)| child).filter(|id| !read.contains(id));
            note_missing(session.source(), missing.collect(), &mut assembly.log);
        }
        assembly.families = session::families(sessions);
        assembly.add(streams.finish());
        assembly.families.sort_by_key(|family| {
            let source = &family.root().source;
            (positions.get(source.path()), source.line())
        });
    }
}

/// The folder below which the rollouts near `path` lie, and how deep. Each is filed under the day on
/// which it began, as `YYYY/MM/DD/`, and a sub-agent can begin days after its parent.
fn home_of_rollouts(path: &str) -> (&str, usize) {
    const DATE: &[u8] = b"0000/00/00/";
    let folder = split_path(path).0;
    let parts = folder.len().checked_sub(DATE.len()).and_then(|at| folder.split_at_checked(at));
    match parts {
        Some((home, date))
            if split_path(home).1.is_empty() && starts_with_shape(date.as_bytes(), DATE) =>
        {
            (home, 4)
        }
        _ => (folder, 1),
    }
}

/// Whether only Codex writes such a record.
fn is_distinctive(record: Peek) -> bool {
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
    is_distinctive(record)
        || matches!(record.get("type").str(), Some("turn.completed" | "turn.failed" | "error"))
        || rollout::is_bare_item(record)
}

/// The layout is decided for each record, since files of different layouts may have been joined.
fn parse(record: Record) -> Result<(Parsed, Vec<UnknownKind>), Flaw> {
    let (peek, mut unknown) = (record.peek(), Vec::new());
    let parsed = match peek.get("type").str() {
        Some(kind) if kind.contains('.') || kind == "error" => {
            Parsed::Stream(exec::parse(record, &mut unknown)?)
        }
        None if early::is_event(peek) || early::is_echo(peek) => {
            Parsed::Stream(early::parse(record, &mut unknown)?)
        }
        kind => Parsed::Rollout(rollout::line(kind, record, &mut unknown)?),
    };
    Ok((parsed, unknown))
}

/// Codex, with the newest version that a header names. A stream names none.
fn producer(lines: &[(Place, Line)]) -> String {
    let versions = lines.iter().filter_map(|(_, line)| match &line.fact {
        Fact::Meta(header) => header.cli_version.as_deref(),
        _ => None,
    });
    let newest = versions.map(|version| Version(version.to_owned())).max();
    newest.map_or("Codex".into(), |version| format!("Codex {version}"))
}
