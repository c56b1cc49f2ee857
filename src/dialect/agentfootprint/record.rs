//! Sorts a stream of events into the few that are parsed and the many that are only skimmed.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::placeholders;
use super::signal::{self, Fact, Flavour, Signal};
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
pub(super) struct Stretch {
    /// `None` until an event has some, so in a log the stretch goes on from the one before.
    pub ids: Option<Ids>,
    pub signals: Vec<Signal>,
    /// Its events, the skimmed ones included.
    pub count: u64,
}

/// The events of a block, or of all the blocks so far.
#[derive(Default)]
pub(in crate::dialect) struct Events {
    pub(super) stretches: Vec<Stretch>,
    redacted_keys: BTreeSet<String>,
    /// Records in a log that are not this library's.
    foreign: u64,
    /// How the last event's text ended, from its run id on. The next mostly ends the same.
    ending: Vec<u8>,
    /// Streamed tokens, unparsed. They matter only if their response never comes.
    tokens: Deferred,
}

impl Events {
    pub(super) fn read_items(&mut self, source: &mut Source, flavour: Flavour) {
        let take = |block: &mut Self, record: Record| block.take(record, flavour);
        source.fold_items(take, |block| self.append(block));
    }

    pub(super) fn take(&mut self, record: Record, flavour: Flavour) -> Result<(), Flaw> {
        let event = record.peek();
        let name = type_name(event, flavour);
        if name.is_none() {
            json::check(record.bytes)?;
            if flavour != Flavour::Recording {
                self.foreign += u64::from(flavour == Flavour::Log);
                return Ok(());
            }
        }
        let is_token = name == Some(b"stream.token");
        let signal = name.map_or(Ok(None), |name| signal::read(name, record, flavour))?;

        self.follow_run(event, flavour);
        placeholders::in_event(record.bytes, &mut self.redacted_keys);
        if is_token {
            self.tokens.push(record);
        } else if let Some(signal) = signal {
            // In a composition, the tokens may be another agent's.
            if matches!(signal.fact, Fact::Response(..)) && signal.path.is_empty() {
                self.tokens.clear();
            }
            self.parse_tokens();
            self.last().signals.push(signal);
        }
        self.last().count += 1;
        Ok(())
    }

    /// Starts a new stretch if this event is of another run than the one before.
    fn follow_run(&mut self, event: Peek, flavour: Flavour) {
        let is_settled = match flavour {
            Flavour::Recording => self.last().ids.is_some(),
            _ => !self.ending.is_empty() && event.onwards().ends_with(&self.ending),
        };
        if is_settled {
            return;
        }
        let meta = event.get("meta");
        let Ok(ids) = json::parse_as::<Ids>(meta.bytes(), Fidelity::JavaScript) else { return };
        if flavour == Flavour::Recording {
            self.last().ids = Some(ids).filter(|ids| *ids != Ids::default());
        } else if ids.run_id.as_deref().is_some_and(|run| run != CONSUMER_SCOPE) {
            self.ending.clear();
            let run_id = meta.get("runId").onwards();
            if meta.rest().onwards() == b"}" && meta.onwards().len() - run_id.len() > 8 {
                self.ending.extend(&meta.onwards()[meta.onwards().len() - run_id.len() - 8..]);
            }
            if self.last().ids.as_ref().map(|last| &last.run_id) != Some(&ids.run_id) {
                self.parse_tokens();
                self.stretches.push(Stretch { ids: Some(ids), ..Stretch::default() });
            }
        }
    }

    fn parse_tokens(&mut self) {
        let tokens: Vec<_> = self.tokens.records().filter_map(signal::token).collect();
        self.tokens.clear();
        self.last().signals.extend(tokens);
    }

    fn last(&mut self) -> &mut Stretch {
        if self.stretches.is_empty() {
            self.stretches.push(Stretch::default());
        }
        let last = self.stretches.len() - 1;
        &mut self.stretches[last]
    }

    pub(super) fn append(&mut self, mut later: Self) {
        later.parse_tokens();
        self.stretches.extend(later.stretches.into_iter().filter(|stretch| stretch.count > 0));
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
fn type_name(event: Peek<'_>, flavour: Flavour) -> Option<&[u8]> {
    // This is how nearly every line of a log begins.
    if let Some(name) = event.onwards().strip_prefix(br#"{"type":"agentfootprint."#) {
        return Some(&name[..memchr::memchr(b'"', name)?]);
    }
    let key = if flavour == Flavour::Audit { "eventType" } else { "type" };
    event.get(key).spelling()?.strip_prefix(PREFIX.as_bytes())
}
