//! Sorts a stream of events into the few that are parsed and the many that are only skimmed.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::event::{self, Event, Fact, ListKind};
use super::placeholders;
use super::skimmed::is_skimmed;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::frame::{Deferred, Record, Source};
use crate::json::{self, Fidelity, Flaw, Peek, Text};
use crate::words::counted;

pub(super) const PREFIX: &str = "agentfootprint.";
/// The run id of a pause or resume, which really belongs to the run before it.
const CONSUMER_SCOPE: &str = "consumer-scope";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ids {
    pub run_id: Option<Text>,
    pub session_id: Option<Text>,
}

/// Events in a row that belong to one run.
#[derive(Default)]
pub(super) struct Segment {
    /// `None` if none of its events has ids. In a log, it then continues the previous segment's
    /// run.
    pub ids: Option<Ids>,
    pub events: Vec<Event>,
    /// Its events, the skimmed ones included.
    pub count: u64,
    pub unknown: Vec<UnknownKind>,
}

/// The events of a block, or of all the blocks so far.
#[derive(Default)]
pub(in crate::dialect) struct Events {
    pub(super) segments: Vec<Segment>,
    redacted_keys: BTreeSet<String>,
    /// Records in a log that are not this library's.
    foreign: u64,
    /// The previous event's text from its run id on. An event that ends in the same bytes is of the
    /// same run, so its ids need no parsing.
    last_suffix: Vec<u8>,
    /// Streamed tokens, unparsed. They matter only if their response never comes.
    tokens: Deferred,
}

impl Events {
    pub(super) fn read_items(&mut self, source: &mut Source, list_kind: ListKind) {
        let take = |block: &mut Self, record: Record| block.take(record, list_kind);
        source.fold_items(take, |block| self.append(block));
    }

    pub(super) fn take(&mut self, record: Record, list_kind: ListKind) -> Result<(), Flaw> {
        let value = record.peek();
        let name = type_name(value, list_kind);
        if name.is_none() {
            json::check(record.bytes)?;
            if list_kind != ListKind::Recording {
                self.foreign += u64::from(list_kind == ListKind::Log);
                return Ok(());
            }
        }
        let is_token = name == Some(b"stream.token");
        let to_read = name.filter(|name| !is_skimmed(name));
        let read = to_read.and_then(|name| event::read(name, record, list_kind)).transpose()?;

        self.follow_run(value, list_kind);
        placeholders::in_event(record.bytes, &mut self.redacted_keys);
        if is_token {
            self.tokens.push(record);
        } else if let (Some(name), None) = (to_read, &read) {
            // Its payload may be as large as any, so only its name is judged.
            let name = format!("{PREFIX}{}", String::from_utf8_lossy(name));
            self.last().unknown.push(UnknownKind::new(&name, Peek::default()));
        } else if let Some(event) = read.flatten() {
            // In a composition, the tokens may be another agent's.
            if matches!(event.fact, Fact::Response(..)) && event.path.is_empty() {
                self.tokens.clear();
            }
            self.parse_tokens();
            self.last().events.push(event);
        }
        self.last().count += 1;
        Ok(())
    }

    /// Starts a new segment if this event is of another run than the one before.
    fn follow_run(&mut self, value: Peek, list_kind: ListKind) {
        let is_same_run = match list_kind {
            ListKind::Recording => self.last().ids.is_some(),
            _ => !self.last_suffix.is_empty() && value.onwards().ends_with(&self.last_suffix),
        };
        if is_same_run {
            return;
        }
        let meta = value.get("meta");
        let Ok(ids) = json::parse_as::<Ids>(meta.bytes(), Fidelity::JavaScript) else { return };
        if list_kind == ListKind::Recording {
            self.last().ids = Some(ids).filter(|ids| *ids != Ids::default());
        } else if ids.run_id.as_deref().is_some_and(|run| run != CONSUMER_SCOPE) {
            self.last_suffix.clear();
            let run_id = meta.get("runId").onwards();
            if meta.rest().onwards() == b"}" && meta.onwards().len() - run_id.len() > 8 {
                self.last_suffix.extend(&meta.onwards()[meta.onwards().len() - run_id.len() - 8..]);
            }
            if self.last().ids.as_ref().map(|last| &last.run_id) != Some(&ids.run_id) {
                self.parse_tokens();
                self.segments.push(Segment { ids: Some(ids), ..Segment::default() });
            }
        }
    }

    fn parse_tokens(&mut self) {
        let tokens: Vec<_> = self.tokens.records().filter_map(event::token).collect();
        self.tokens.clear();
        self.last().events.extend(tokens);
    }

    fn last(&mut self) -> &mut Segment {
        if self.segments.is_empty() {
            self.segments.push(Segment::default());
        }
        let last = self.segments.len() - 1;
        &mut self.segments[last]
    }

    pub(super) fn append(&mut self, mut later: Self) {
        later.parse_tokens();
        self.segments.extend(later.segments.into_iter().filter(|segment| segment.count > 0));
        self.redacted_keys.extend(later.redacted_keys);
        self.foreign += later.foreign;
    }

    pub(super) fn report(&mut self, source: &mut Source) {
        source.log.redacted_keys.extend(std::mem::take(&mut self.redacted_keys));
        if self.foreign > 0 {
            let foreign = counted(self.foreign, "record");
            source.log.note(&source.path, format!("passed over {foreign} of another program"));
        }
    }
}

/// An event's type less its prefix, if it is this library's.
fn type_name(value: Peek<'_>, list_kind: ListKind) -> Option<&[u8]> {
    // This is how nearly every line of a log begins.
    if let Some(name) = value.onwards().strip_prefix(br#"{"type":"agentfootprint."#) {
        return Some(&name[..memchr::memchr(b'"', name)?]);
    }
    let key = if list_kind == ListKind::Audit { "eventType" } else { "type" };
    value.get(key).spelling()?.strip_prefix(PREFIX.as_bytes())
}
