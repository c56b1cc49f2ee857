//! Makes one conversation of each case, cell and dump, however many files of a folder repeat it.

use std::collections::{HashMap, HashSet};

use super::document::Document;
use super::dump::Dump;
use super::results::{self, Entry};
use crate::build::{ConversationBuilder, Endings};
use crate::dialect::format::{Assembly, Files};
use crate::log::Log;
use crate::place::{Place, split_path};
use crate::words::{counted, listed};

/// A case or cell: its folder, its id, and the identity that it ran as.
type Key<'a> = (&'a str, Option<String>, Option<String>);

fn key<'a>(folder: &'a str, case: &Entry) -> Key<'a> {
    (folder, case.id.clone(), case.identity.clone())
}

pub(super) fn assemble(files: Files<Vec<Document>>, assembly: &mut Assembly) {
    let (paths, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let documents: Vec<_> = (paths.iter().zip(files))
        .flat_map(|(path, file)| file.into_iter().map(move |it| (path, split_path(path).0, it)))
        .collect();

    // A case that a `results.json` lists is placed by that list, and not by its own file's
    // position.
    let mut in_results = HashSet::new();
    for (_, folder, document) in &documents {
        match document {
            Document::Summary { cases, .. } => {
                in_results.extend(cases.iter().map(|(_, case)| key(folder, case)));
            }
            Document::Index(ids) => {
                in_results.extend(ids.iter().map(|id| (*folder, Some(id.clone()), None)));
            }
            _ => {}
        }
    }
    let (mut listed_cases, mut in_order) = (HashMap::new(), Vec::new());
    for (path, folder, document) in documents {
        match document {
            Document::Case(place, case) if in_results.remove(&key(folder, &case)) => {
                listed_cases.insert(key(folder, &case), (place, case));
            }
            other => in_order.push((path, folder, other)),
        }
    }

    let mut output = Output::default();
    let mut open_dumps = HashMap::new();
    for (path, folder, document) in in_order {
        match document {
            Document::Summary { cases, tools } => {
                cases.into_iter().for_each(|(at, case)| output.case(&at, case, tools.as_ref()));
            }
            Document::Index(mut ids) => {
                ids.retain(|id| {
                    let cell = listed_cases.remove(&(folder, Some(id.clone()), None));
                    cell.map(|(place, cell)| output.case(&place, *cell, None)).is_none()
                });
                if !ids.is_empty() {
                    let (cells, ids) = (counted(ids.len(), "cell"), listed(&ids, ids.len()));
                    let fact =
                        format!("it lists {cells} with no file ({ids}); pass the whole folder");
                    assembly.log.warn(path, fact);
                }
            }
            Document::Case(place, case) => output.case(&place, *case, None),
            Document::TurnResults(turns) => output.conversation(&Place::file(path), turns, None),
            Document::Crash(place, crash) => {
                let conversation = crash.into_conversation(place, &mut assembly.log);
                output.slots.push(Slot::Conversation(conversation.into()));
            }
            Document::Dump(part) => {
                match open_dumps.get(folder).and_then(|&at| output.slots.get_mut(at)) {
                    Some(Slot::Dump(dump)) if dump.lacks(&part) => dump.add(part),
                    _ => {
                        open_dumps.insert(folder, output.slots.len());
                        output.slots.push(Slot::Dump(Dump::of(part)));
                    }
                }
            }
        }
    }
    output.report(&mut assembly.log);
    for slot in output.slots {
        let conversation = match slot {
            Slot::Conversation(builder) => Some(*builder),
            Slot::Dump(dump) => dump.into_conversation(&mut assembly.log),
        };
        assembly.add(conversation);
    }
}

enum Slot {
    Conversation(Box<ConversationBuilder>),
    Dump(Dump),
}

#[derive(Default)]
struct Output {
    slots: Vec<Slot>,
    /// Each conversation that a failure cut short, and how many turns it had left.
    cut_short: Vec<(Place, usize)>,
    retried: Vec<Place>,
}

impl Output {
    fn case(&mut self, place: &Place, case: Entry, tools: Option<&Vec<String>>) {
        if case.retries > Some(0) {
            self.retried.push(place.clone());
        }
        for turns in case.into_conversations(place) {
            self.conversation(place, turns, tools);
        }
    }

    fn conversation(
        &mut self,
        place: &Place,
        turns: Vec<(Place, Entry)>,
        tools: Option<&Vec<String>>,
    ) {
        if turns.is_empty() {
            return;
        }
        let mut builder = ConversationBuilder::new(place.clone(), Endings::Recorded);
        tools.into_iter().for_each(|tools| builder.offer(tools));
        let never_ran = results::add_turns(turns, &mut builder);
        if never_ran > 0 {
            self.cut_short.push((place.clone(), never_ran));
        }
        self.slots.push(Slot::Conversation(builder.into()));
    }

    fn report(&self, log: &mut Log) {
        if !self.cut_short.is_empty() {
            let turns =
                counted(self.cut_short.iter().map(|it| it.1).sum::<usize>(), "scripted turn");
            let places = listed(self.cut_short.iter().map(|it| &it.0), self.cut_short.len());
            log.note(places, format!("{turns} never ran, as an earlier turn had failed"));
        }
        if !self.retried.is_empty() {
            let places = listed(&self.retried, self.retried.len());
            log.note(places, "tried more than once, and only the last attempt was recorded");
        }
    }
}
