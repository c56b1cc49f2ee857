//! Tallies what a file of events lost or left unread, so that each kind makes one sentence.

use std::collections::BTreeMap;

use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::Source;
use crate::json::Flaw;
use crate::place::Place;
use crate::words::{LISTED, counted, listed};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::dialect) enum Remark {
    /// `seq` skipped forward.
    Gap,
    Frame(Flaw),
    /// A line that is no part of a frame.
    Text,
    NotUtf8,
    NotBase64,
    NoBody,
    NoPrompt,
    NoStream,
    Retried,
}

#[derive(Default)]
pub(in crate::dialect) struct Remarks {
    /// How often each was made, and the first few places.
    tallies: BTreeMap<Remark, (usize, Vec<Place>)>,
    pub unknown: UnknownKinds,
    /// The agent's program and its version, where the events name them.
    pub producer: Option<String>,
}

impl Remarks {
    pub(in crate::dialect) fn add(&mut self, remark: Remark, place: &Place) {
        let (count, places) = self.tallies.entry(remark).or_default();
        *count += 1;
        if places.len() < LISTED {
            places.push(place.clone());
        }
    }

    pub(in crate::dialect) fn report(self, source: &mut Source) {
        let Source { log, path, .. } = source;
        for (remark, (count, places)) in self.tallies {
            let at = listed(places.iter().map(spot), count);
            let fact = match remark {
                Remark::Gap => format!("events are missing before {at}, where seq skips forward"),
                Remark::Frame(flaw) => {
                    format!("skipped {} at {at}: {flaw}", counted(count, "frame"))
                }
                Remark::Text => format!("skipped text that is no frame at {at}"),
                Remark::NotUtf8 => format!("replaced bytes that are not UTF-8 at {at}"),
                Remark::NotBase64 => format!("read a body only up to its damaged base64 at {at}"),
                Remark::NoBody => {
                    format!("no response was saved at {at}; export the HAR file with content")
                }
                Remark::NoPrompt => format!("the request's body is missing or not JSON at {at}"),
                Remark::NoStream => format!("the response at {at} is no event stream"),
                Remark::Retried => {
                    let requests = counted(count, "refused request");
                    format!("left out {requests} that the client sent again, at {at}")
                }
            };
            match remark {
                Remark::Frame(_) | Remark::Text => log.skipped(&path, count, fact),
                Remark::Retried => log.note(&path, fact),
                Remark::Gap | Remark::NoBody | Remark::NoPrompt | Remark::NoStream => {
                    log.warn(&path, fact);
                }
                Remark::NotUtf8 | Remark::NotBase64 => log.damage(&path, fact),
            }
        }
        self.unknown.report(path, self.producer.as_deref(), log);
    }
}

fn spot(place: &Place) -> String {
    let line = place.line().unwrap_or(1);
    match place.event() {
        Some(item) => format!("line {line} (item {item})"),
        None => format!("line {line}"),
    }
}
