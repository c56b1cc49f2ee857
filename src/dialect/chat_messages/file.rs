//! The ways in which a file can hold its conversations.

use super::message::{Message, holds_messages, is_message};
use super::request::{Body, Request, is_request};
use super::{batch, members};
use crate::build::ConversationBuilder;
use crate::dialect::format::warn_of_strays;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::{Record, Source};
use crate::json::{Flaw, Peek, Skim};
use crate::place::Place;
use crate::words::counted;

#[derive(PartialEq)]
pub(in crate::dialect) enum Layout {
    /// A message or a line of a batch on each line.
    Lines,
    /// Lists or requests. Each is streamed, unless they turn out to be one a line.
    Documents,
}

/// What is kept of a file until all are read.
pub(in crate::dialect) enum Entry {
    Conversation(Box<ConversationBuilder>),
    Output(batch::Output),
}

enum Line {
    Message(Message),
    Request(Box<Request>, Option<batch::Id>),
    Output(Box<batch::Output>),
}

struct Reading {
    file: Place,
    entries: Vec<Entry>,
    unknown: UnknownKinds,
}

pub(super) fn read(layout: Layout, source: &mut Source) -> Vec<Entry> {
    let file = Place::file(&source.path);
    let mut reading = Reading { file, entries: Vec::new(), unknown: UnknownKinds::default() };
    let lines = match layout {
        Layout::Lines => source.map_lines(is_line, read_line),
        Layout::Documents => reading.documents(source),
    };
    reading.gather(lines, source);
    reading.unknown.report(&source.path, None, &mut source.log);
    let conversations = reading.entries.iter().filter_map(Entry::conversation);
    warn_of_strays(conversations, &mut source.log);
    reading.entries
}

impl Entry {
    pub(super) fn conversation(&self) -> Option<&ConversationBuilder> {
        match self {
            Self::Conversation(builder) => Some(builder),
            Self::Output(_) => None,
        }
    }
}

impl Reading {
    /// Where JSON Lines begin, it returns those, so that a torn one does not cost the rest.
    fn documents(&mut self, source: &mut Source) -> Vec<(Line, Place)> {
        let mut follows_a_line = false;
        while source.next_json() {
            if starts_lines(source.head_past_tear(), follows_a_line) {
                return source.map_lines_and_lists(is_line, read_line);
            }
            let start = source.place();
            if source.peek().is_array() {
                let items = source.map_items(read_line);
                self.gather(items, source);
            } else if let Some(request) = Request::stream(source) {
                self.add(request, None);
            } else if source.is_whole() {
                source.log.skipped(&start, 1, "skipped an object that has no messages".to_owned());
            }
            follows_a_line = source.place().line() == start.line();
        }
        Vec::new()
    }

    /// Each request is a conversation, and so are all the loose messages together.
    fn gather(&mut self, lines: Vec<(Line, Place)>, source: &mut Source) {
        let mut loose = Request::default();
        let (mut skipped, mut first_skipped) = (0, None);
        for (line, place) in lines {
            match line {
                Line::Message(message) => loose.messages.push((message, place)),
                Line::Request(request, id) => {
                    skipped += request.unread;
                    first_skipped = first_skipped.or((request.unread > 0).then_some(place));
                    self.add(*request, id);
                }
                Line::Output(output) => self.entries.push(Entry::Output(*output)),
            }
        }
        if let Some(place) = first_skipped {
            let messages = counted(skipped, "message");
            let fact = format!("skipped {messages} from here on: not of the expected shape");
            source.log.skipped(place, skipped, fact);
        }
        self.add(loose, None);
    }

    fn add(&mut self, request: Request, id: Option<batch::Id>) {
        let mut builder = request.into_conversation(self.file.clone(), &mut self.unknown);
        builder.meta.session_id = id;
        if builder.has_turns() {
            self.entries.push(Entry::Conversation(Box::new(builder)));
        }
    }
}

/// Whether `text` begins with one of several values that have a line each. The first may be torn.
fn starts_lines(text: &[u8], follows_a_line: bool) -> bool {
    let (first, rest) = text.split_at(memchr::memchr(b'\n', text).unwrap_or(text.len()));
    let second = rest.trim_ascii_start();
    let is_bare = |line: &[u8]| matches!(line, [_] | [_, b'\r' | b'\n', ..]);
    if first.trim_ascii_end() == b"[" {
        return false;
    } else if follows_a_line && !is_bare(first) {
        return true;
    }
    let is_at_margin = rest[..rest.len() - second.len()].ends_with(b"\n");
    let opens = is_at_margin && matches!(second, [b'{' | b'[', ..]) && !is_bare(second);
    // A list or a request that is written by hand may have a message on each further line.
    let is_alike = || first.first() == second.first() && !is_message(members(Peek::new(second)));
    opens && (Skim::length(first).is_some() || is_alike())
}

fn is_line(value: Peek) -> bool {
    let get = members(value);
    is_message(get) || is_request(get, value) || batch::is_line(get) || holds_messages(value)
}

/// The first key of a request or of a batch's line. The search ends early in a plain message, whose
/// content is then never skimmed.
fn key_of_holder<'a>(object: Peek<'a>) -> Option<&'a [u8]> {
    let mut has_role = false;
    for (key, _) in object.members() {
        match key {
            b"role" => has_role = true,
            b"content" if has_role => break,
            b"messages" | b"contents" | b"input" | b"custom_id" => return Some(key),
            _ => {}
        }
    }
    None
}

fn read_line(record: Record) -> Result<Option<(Line, Place)>, Flaw> {
    let (value, place) = (record.peek(), record.place());
    let get = members(value);
    let request = || {
        let request = record.parse::<Body>()?.into_request(&place);
        request.map(|request| Line::Request(Box::new(request), None))
    };
    let line = match key_of_holder(value) {
        None if value.is_array() => {
            Line::Request(Box::new(Request::of_list(record.parse()?, &place)), None)
        }
        None => Line::Message(record.parse()?),
        Some(b"messages") => request()?,
        Some(_) if batch::is_input(get) => {
            let batch::Input { custom_id, body } = record.parse()?;
            Line::Request(Box::new(body.into_request(&place)?), Some(custom_id))
        }
        Some(_) if batch::is_output(get) => Line::Output(Box::new(batch::Output::read(record)?)),
        Some(_) if value.has("messages") || is_request(get, value) => request()?,
        Some(_) => Line::Message(record.parse()?),
    };
    Ok(Some((line, place)))
}
