//! Prints `conversation.json` in the bytes that agentfootprint would write. Serde cannot, because
//! it has no way to write an unpaired surrogate.

use std::io::{self, Write};

use super::types::{ConversationV1, StepV1, TurnV1};
use crate::json::{self, Text, Value, print};
use crate::model::{Conversation, Count, Report, Step};
use crate::parallel::map_in_order;

/// About how many steps are printed as one job.
const STEPS_IN_A_JOB: usize = 128;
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
    let print = |job: &[(usize, usize)], overflow: &mut dyn FnMut(&str)| {
        let out = String::with_capacity(192 << 10);
        let mut printer = Printer { out, overflow, depth: 0, is_first: true };
        for &(position, turn) in job {
            printer.turn_in_place(&conversations[position], position == 0, turn);
        }
        printer.out
    };
    let print_whole = |job: Vec<_>| {
        let mut is_whole = true;
        let text = print(&job, &mut |_| is_whole = false);
        if is_whole { Ok(text) } else { Err(job) }
    };

    let mut written = out.write_all(b"{\n  \"conversations\": [");
    let mut write = |text: &str| {
        if written.is_ok() {
            written = out.write_all(text.as_bytes());
        }
    };
    map_in_order(
        jobs,
        |_| 0,
        print_whole,
        |printed| {
            let rest = printed.unwrap_or_else(|job| print(&job, &mut write));
            write(&rest);
        },
    );
    written?;
    out.write_all(b"\n  ]\n}\n")?;
    out.flush()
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
        let ConversationV1 { id, session_id, turns } = ConversationV1::from(conversation);
        (self.depth, self.is_first) = if turn == 0 { (2, is_first) } else { (4, false) };
        if turn == 0 {
            self.item().open('{');
            self.string("id", Some(&id));
            self.text("sessionId", session_id.as_deref());
            self.key("turns").open('[');
        }
        self.turn(TurnV1::from(&turns[turn]));
        if turn + 1 == turns.len() {
            self.close(']');
            self.close('}');
        }
    }

    fn turn(&mut self, TurnV1 { index, steps, user, derived, final_answer }: TurnV1<&[Step]>) {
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
