//! Joins the files of each conversation, and puts its events in order.

use foldhash::HashMap;

use super::event::{Body, Event};
use super::file::History;
use crate::log::Log;
use crate::place::split_path;
use crate::words::counted;

/// Where a file lies in a conversation's folder.
pub(super) struct Folder<'a> {
    pub conversation: &'a str,
    /// 0.x keeps copies of its events there, in lists.
    pub is_cache: bool,
}

impl<'a> Folder<'a> {
    pub(super) const OF_EVENTS: [&'static str; 2] = ["events/", "event_cache/"];

    pub(super) fn of(path: &'a str) -> Self {
        let folder = split_path(path).0;
        let (parent, name) = split_path(folder.strip_suffix('/').unwrap_or(folder));
        let is_inner = matches!(name, "events" | "event_cache");
        Self {
            conversation: if is_inner { parent } else { folder },
            is_cache: name == "event_cache",
        }
    }
}

/// What a history goes on from.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Folder(String),
    PageFrom(Box<[u8]>),
}

pub(super) fn join(parts: impl Iterator<Item = History>, log: &mut Log) -> Vec<History> {
    let (mut joined, mut positions) = (Vec::<History>::new(), HashMap::default());
    for mut part in parts {
        let folder = Folder::of(part.file.path());
        let at = if part.is_part || folder.is_cache {
            let number = file_number(part.file.path());
            part.events.iter_mut().for_each(|event| event.number = event.number.or(number));
            *positions.entry(Key::Folder(folder.conversation.into())).or_insert(joined.len())
        } else {
            let first = part.events.first().and_then(|event| event.id.clone());
            first.and_then(|id| positions.remove(&Key::PageFrom(id))).unwrap_or(joined.len())
        };
        positions.extend(part.next_page.take().map(|id| (Key::PageFrom(id), at)));
        match joined.get_mut(at) {
            Some(earlier) => {
                earlier.events.append(&mut part.events);
                earlier.state = earlier.state.take().or(part.state);
            }
            None => joined.push(part),
        }
    }
    adopt_states(&mut joined, log);
    for history in &mut joined {
        put_in_order(history, log);
        warn_of_gaps(history, log);
    }
    joined
}

/// The 12 of `event-00012-ID.json`.
fn file_number(path: &str) -> Option<u64> {
    split_path(path).1.strip_prefix("event-")?.split(['-', '.']).next()?.parse().ok()
}

/// Gives a state that has no events to the list of events beside it, if there is just one.
fn adopt_states(histories: &mut [History], log: &mut Log) {
    let folder = |it: &History| Folder::of(it.file.path()).conversation.to_owned();
    let mut lists = HashMap::<_, Vec<_>>::default();
    for (at, list) in histories.iter().enumerate().filter(|(_, it)| !it.events.is_empty()) {
        lists.entry(folder(list)).or_default().push(at);
    }
    for at in 0..histories.len() {
        if !histories[at].is_part || !histories[at].events.is_empty() {
            continue;
        }
        match lists.get(&folder(&histories[at])).map(Vec::as_slice) {
            Some(&[only]) => histories[only].state = histories[at].state.take(),
            _ => log.note(
                &histories[at].file,
                "this state has no events; pass the folder that holds it",
            ),
        }
    }
}

/// An event that has no number stays after the one before it. Of those with one id, the first is kept.
fn put_in_order(History { file, events, .. }: &mut History, log: &mut Log) {
    let mut number = None;
    for event in events.iter_mut() {
        number = event.number.or(number);
        event.number = number;
    }
    events.sort_by_key(|event| event.number);

    let (mut times, mut clashes) = (HashMap::default(), 0_usize);
    events.retain_mut(|Event { id, stamp, .. }| {
        let earlier = id.take().and_then(|id| times.insert(id, stamp.time));
        clashes += usize::from(earlier.is_some_and(|time| time != stamp.time));
        earlier.is_none()
    });
    if clashes > 0 {
        let events = counted(clashes, "event");
        log.warn(file, format!("left out {events} with an earlier one's id and another time; keep conversations apart"));
    }
}

/// The SDK numbers its files without gaps, which 0.x does not.
fn warn_of_gaps(History { events, .. }: &History, log: &mut Log) {
    let is_gap = |pair: &&[Event]| {
        let numbers = pair[0].number.zip(pair[1].number);
        matches!(pair[1].body, Body::Sdk(_)) && numbers.is_some_and(|(last, next)| next - last > 1)
    };
    for pair in events.windows(2).filter(is_gap) {
        let fact = "the event before this one is missing or unreadable; pass the whole folder";
        log.warn(pair[1].stamp.place.path(), fact);
    }
}
