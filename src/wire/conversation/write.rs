//! Prints `conversation.json` in the bytes that agentfootprint would write. Serde cannot, because
//! it has no way to write an unpaired surrogate.

use std::io::{self, Write};

use super::types::{ConversationV1, StepV1, TurnV1};
use crate::json::{self, Text, Value, print};
use crate::model::{Conversation, Count, Report, Turn};
use crate::parallel::map_in_order;
use crate::wire::serde_io::BUFFER_BYTES;

/// About how many steps are printed as one job.
const STEPS_IN_A_JOB: usize = 128;
const JOB_BYTES: usize = 192 << 10;
/// How many levels into the document a turn stands.
const TURN_DEPTH: usize = 4;
/// About how much printed text is held at once. A job that prints more is done again, in pieces.
const HELD_TEXT: usize = 4 << 20;

impl Report {
    /// Writes `conversation.json`, or nothing if there is no conversation.
    pub fn write_conversations(&self, mut out: impl Write) -> io::Result<()> {
        write(&self.conversations, &mut out)
    }
}

fn write(conversations: &[Conversation], out: &mut dyn Write) -> io::Result<()> {
    if conversations.is_empty() {
        return Ok(());
    }
    let mut out = io::BufWriter::with_capacity(BUFFER_BYTES, out);
    out.write_all(b"{\n  \"conversations\": [")?;
    let alike = conversations.chunk_by(|a, b| a.spooled.is_none() && b.spooled.is_none());
    for (position, run) in alike.enumerate() {
        match &run[0].spooled {
            None => write_in_parallel(run, position == 0, &mut out)?,
            Some(spooled) => {
                stream(&mut out, |printer| printer.open_conversation(&run[0], position == 0))?;
                spooled.in_conversation.copy_to(&mut out)?;
                stream(&mut out, |printer| printer.close_conversation())?;
            }
        }
    }
    out.write_all(b"\n  ]\n}\n")?;
    out.flush()
}

/// Writes the items of a conversation's list of turns, as they stand in the file.
pub(crate) fn write_turns(conversation: &Conversation, out: &mut dyn Write) -> io::Result<()> {
    stream(out, |printer| {
        printer.out.reserve(JOB_BYTES / 4);
        conversation.turns.iter().enumerate().for_each(|(at, turn)| printer.turn(turn, at == 0));
    })
}

/// `is_first` says that no conversation stands before these.
fn write_in_parallel(
    conversations: &[Conversation],
    is_first: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut turns = conversations.iter().enumerate().flat_map(|(position, conversation)| {
        (0..conversation.turns.len()).map(move |turn| (position, turn))
    });
    let jobs = std::iter::from_fn(|| {
        let (mut job, mut steps) = (Vec::new(), 0);
        while let Some((position, turn)) = (steps < STEPS_IN_A_JOB).then(|| turns.next()).flatten()
        {
            steps += 1 + conversations[position].turns[turn].steps.len();
            job.push((position, turn));
        }
        (!job.is_empty()).then_some(job)
    });
    let print = |job: &[(usize, usize)], printer: &mut Printer| {
        printer.out.reserve(JOB_BYTES);
        for &(position, turn) in job {
            printer.turn_in_place(&conversations[position], is_first && position == 0, turn);
        }
    };
    let print_whole = |job: Vec<_>| {
        let mut is_whole = true;
        let text = printed(&mut |_| is_whole = false, |printer| print(&job, printer));
        if is_whole { Ok(text) } else { Err(job) }
    };
    let mut written = Ok(());
    let write = |whole: Result<String, Vec<_>>| match whole {
        _ if written.is_err() => {}
        Ok(text) => written = out.write_all(text.as_bytes()),
        Err(job) => written = stream(out, |printer| print(&job, printer)),
    };
    map_in_order(jobs, |_| 0, print_whole, write);
    written
}

/// Writes what `print` prints, as it goes.
fn stream(out: &mut dyn Write, print: impl FnOnce(&mut Printer)) -> io::Result<()> {
    let mut written = Ok(());
    let mut write = |text: &str| {
        if written.is_ok() {
            written = out.write_all(text.as_bytes());
        }
    };
    let rest = printed(&mut write, print);
    write(&rest);
    written
}

/// What `print` prints, less what went to `overflow` on the way.
fn printed(overflow: &mut dyn FnMut(&str), print: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer { out: String::new(), overflow, depth: 0, is_first: true };
    print(&mut printer);
    printer.out
}

struct Printer<'a> {
    out: String,
    /// Receives the text in `out` whenever it grows past [`HELD_TEXT`].
    overflow: &'a mut dyn FnMut(&str),
    depth: usize,
    /// The open object or array is still empty.
    is_first: bool,
}

impl Printer<'_> {
    /// Prints a turn. The first turn also opens its conversation's object, and the last closes it.
    fn turn_in_place(&mut self, conversation: &Conversation, is_first: bool, turn: usize) {
        if turn == 0 {
            self.open_conversation(conversation, is_first);
        }
        self.turn(&conversation.turns[turn], turn == 0);
        if turn + 1 == conversation.turns.len() {
            self.close_conversation();
        }
    }

    fn open_conversation(&mut self, conversation: &Conversation, is_first: bool) {
        let ConversationV1 { id, session_id, turns: _ } = ConversationV1::from(conversation);
        (self.depth, self.is_first) = (2, is_first);
        self.item().open('{');
        self.string("id", Some(&id));
        self.text("sessionId", session_id.as_deref());
        self.key("turns").open('[');
    }

    fn close_conversation(&mut self) {
        (self.depth, self.is_first) = (TURN_DEPTH, false);
        self.close(']');
        self.close('}');
    }

    fn turn(&mut self, turn: &Turn, is_first: bool) {
        let TurnV1 { index, steps, user, derived, final_answer } = TurnV1::from(turn);
        (self.depth, self.is_first) = (TURN_DEPTH, is_first);
        self.item().open('{');
        self.count("index", index);
        self.key("steps").open('[');
        steps.iter().for_each(|step| self.step(&StepV1::from(&step.kind)));
        self.close(']');
        self.text("user", user.as_deref());
        self.string("derived", derived.as_deref());
        self.text("final", final_answer.as_deref());
        self.close('}');
    }

    fn step(&mut self, step: &StepV1) {
        self.item().open('{');
        match step {
            StepV1::Assistant { content, stop_reason, tool_call_count } => {
                self.literal("kind", Some("\"assistant\""));
                self.text("content", Some(content));
                self.text("stopReason", stop_reason.as_deref());
                self.count("toolCallCount", *tool_call_count);
            }
            StepV1::Tool { name, tool_call_id, args, result, error, not_dispatched } => {
                self.literal("kind", Some("\"tool\""));
                self.text("name", Some(name));
                self.text("toolCallId", tool_call_id.as_deref());
                self.value("args", args.as_deref());
                self.value("result", result.as_deref());
                self.literal("error", error.then_some("true"));
                self.value("notDispatched", not_dispatched.as_deref());
            }
        }
        self.close('}');
    }

    fn string(&mut self, key: &str, text: Option<&str>) {
        text.into_iter().for_each(|text| print::string(&mut self.key(key).out, text));
    }

    fn text(&mut self, key: &str, text: Option<&Text>) {
        text.into_iter().for_each(|text| print::text(&mut self.key(key).out, text));
    }

    fn count(&mut self, key: &str, count: Option<Count>) {
        count.into_iter().for_each(|it| print::number(&mut self.key(key).out, it.as_number()));
    }

    fn literal(&mut self, key: &str, json: Option<&str>) {
        json.into_iter().for_each(|json| self.key(key).out.push_str(json));
    }

    fn value(&mut self, key: &str, value: Option<&Value>) {
        let Some(value) = value else { return };
        let Self { out, overflow, depth, .. } = self.key(key);
        json::indented(out, value, *depth, |out| flush_if_full(out, overflow));
    }

    fn key(&mut self, key: &str) -> &mut Self {
        self.item().out.extend(["\"", key, "\": "]);
        self
    }

    fn item(&mut self) -> &mut Self {
        flush_if_full(&mut self.out, self.overflow);
        if !std::mem::take(&mut self.is_first) {
            self.out.push(',');
        }
        json::new_line(&mut self.out, self.depth);
        self
    }

    fn open(&mut self, bracket: char) {
        self.out.push(bracket);
        (self.depth, self.is_first) = (self.depth + 1, true);
    }

    fn close(&mut self, bracket: char) {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_first) {
            json::new_line(&mut self.out, self.depth);
        }
        self.out.push(bracket);
    }
}

fn flush_if_full(out: &mut String, overflow: &mut dyn FnMut(&str)) {
    if out.len() > HELD_TEXT {
        overflow(out);
        out.clear();
    }
}
