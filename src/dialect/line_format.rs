//! Does all that formats with one record a line have in common, so that each needs one `match`.

use super::format::{Assembly, Dialect, Files, warn_of_strays};
use super::records::for_each_record;
use super::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::build::{ConversationBuilder, Endings, SelfContained, Stamp, Time, count_copies_once};
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Record, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;

/// A line, and its time if it has one.
pub(super) type Timed<Line> = (Line, Option<Time>);

/// A format with one record a line. A value holds what must be remembered within one conversation.
pub(super) trait LineFormat: Default + 'static {
    const NAME: &'static str;
    const ENDINGS: Endings;
    /// What one record says.
    type Line: Send;

    /// Whether only this format writes such a record.
    fn recognise(record: Peek) -> bool;

    /// Parses one record and its time, on any thread. `None` if it is of an unknown `type`.
    fn parse(record: Record) -> Result<Option<Timed<Self::Line>>, Flaw>;

    /// Whether the line is the first of a conversation. A file's first line always is.
    fn begins_conversation(line: &Self::Line) -> bool;

    /// Adds what the line holds to the builder. Lines come in order, with their stamp already set.
    /// What is of an unknown kind within the line goes to `unknown`.
    fn take(
        &mut self,
        line: Self::Line,
        builder: &mut ConversationBuilder,
        unknown: &mut UnknownKinds,
    );
}

impl<F: LineFormat> Dialect for F {
    const NAME: &'static str = F::NAME;
    type Layout = Framing;
    type File = Vec<ConversationBuilder>;

    fn recognise(probe: &Probe) -> Option<Framing> {
        Framing::of(probe.value, F::recognise)
    }

    fn read(framing: Framing, source: &mut Source) -> Result<Self::File, Refusal> {
        let parse =
            |record: Record| Ok(F::parse(record)?.ok_or_else(|| UnknownKind::of(record.peek())));
        let (file, mut unknown) = (Place::file(&source.path), UnknownKinds::default());
        let (mut conversations, mut format) = (Vec::new(), F::default());
        for_each_record(source, framing, F::recognise, parse, |place, parsed| {
            let (line, time) = match parsed {
                Ok(timed) => timed,
                Err(kind) => return unknown.add(kind),
            };
            if conversations.is_empty() || F::begins_conversation(&line) {
                conversations.push(ConversationBuilder::new(file.clone(), F::ENDINGS));
                format = F::default();
            }
            let builder = conversations.last_mut().expect("one has begun");
            builder.meta.records += 1;
            format.take(line, builder.at(Stamp::new(place, time)), &mut unknown);
        });
        unknown.report(&source.path, Some(F::NAME), &mut source.log);
        warn_of_strays(&conversations, &mut source.log);
        Ok(conversations)
    }

    fn is_run(_: &Self::File) -> bool {
        true
    }

    fn self_contained(file: &mut Self::File) -> Vec<SelfContained<'_>> {
        file.iter_mut().map(|builder| SelfContained { builder, is_sub_agent: false }).collect()
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        let all = files.into_iter().flat_map(|(_, conversations)| conversations);
        let mut kept: Vec<_> = all.filter(|conversation| !conversation.is_empty()).collect();
        count_copies_once(&mut kept, &mut assembly.log);
        assembly.add(kept);
    }
}
