//! One tool call with its place, as data and as a line for people.

use std::io;
use std::sync::Arc;

use anstyle::Style;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use crate::error_text::gist;
use crate::json::Value;
use crate::model::{Call, Conversation, Step, ToolKind, ToolStep, Turn};
use crate::view::phrases::{duration, position};
use crate::view::screen::{BOLD, DIM, Overflow, PLAIN, RED, Screen, YELLOW};
use crate::view::{Mishap, call_in_brief, uncoloured};
use crate::words::excerpt;

/// One tool call. It serializes to a line of `turnscribe calls --json`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CallRow {
    /// The file, and the line or event, of its result. For a call that never returned, of its turn's end.
    pub source: String,
    /// The recording that `conversation` counts in: its main file, or its folder.
    pub recording: Option<String>,
    /// The conversation's id in its own recording.
    pub conversation: String,
    /// The position of its turn, from 0.
    pub turn: usize,
    /// The position of its step, from 0. A call that never returned has none.
    pub step: Option<usize>,
    /// The tool's name.
    pub tool: String,
    /// What the tool does, such as `shell` or `edit`.
    #[serde(serialize_with = "kind_name")]
    #[schemars(with = "String")]
    pub kind: ToolKind,
    /// Its arguments, with U+FFFD for each unpaired surrogate.
    pub args: Option<Value>,
    /// Its result is an error. A call that never returned did not fail.
    pub failed: bool,
    /// What a failed call returned.
    pub error: Option<String>,
    /// The time from the request to its result, in whole milliseconds.
    pub duration_ms: Option<u64>,
    #[serde(skip)]
    pub(crate) mishap: Option<Mishap>,
    /// The file of its conversation, if that is a sub-agent's.
    #[serde(skip)]
    pub(super) sub_agent_file: Option<Arc<str>>,
}

fn kind_name<S: Serializer>(kind: &ToolKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.as_str())
}

/// A row for each call. In each turn, those that never returned come last.
pub(super) fn rows(conversation: &Conversation) -> impl Iterator<Item = CallRow> {
    conversation.turns.iter().enumerate().flat_map(move |(position, turn)| {
        let finished = turn.tool_steps().map(|(at, tool)| (Some(at), &tool.call));
        let calls = finished.chain(turn.unfinished_calls.iter().map(|call| (None, call)));
        calls.map(move |(step, call)| CallRow::new(conversation, position, step, call))
    })
}

impl CallRow {
    pub(crate) fn new(
        conversation: &Conversation,
        turn: usize,
        step: Option<usize>,
        call: &Call,
    ) -> Self {
        let Turn { steps, end, .. } = &conversation.turns[turn];
        let returned = step.map(|at| &steps[at]);
        let tool = returned.and_then(Step::tool);
        let failure = tool.filter(|tool| tool.has_failed());
        Self {
            source: returned.map_or(end, |step| &step.place).to_string(),
            recording: None,
            conversation: conversation.id.clone(),
            turn,
            step,
            tool: call.name.to_string(),
            kind: call.kind(),
            args: call.args.as_ref().map(Value::to_lossy),
            failed: failure.is_some(),
            error: failure.map(ToolStep::output).filter(|it| !it.is_empty()).map(String::from),
            duration_ms: returned.and_then(|step| step.duration_ms).map(|ms| ms.round() as u64),
            mishap: tool.and_then(Mishap::of),
            sub_agent_file: conversation.parent.as_ref().map(|_| conversation.source.path.clone()),
        }
    }

    /// "turn 2, step 3  Bash (7.0 s) git push → failed: no such remote".
    pub(super) fn show(&self, screen: &mut Screen, label: (Style, &str)) -> io::Result<()> {
        let place = format!("{:<16} ", position(None, Some(self.turn), self.step));
        let took = self.duration_ms.map(|ms| format!(" ({})", duration(ms as f64)));
        let lead = [(DIM, &*place), (BOLD, &self.tool), (DIM, took.as_deref().unwrap_or_default())];
        self.show_after(screen, label, &lead)
    }

    /// One line: `lead`, what the call is about, and what went wrong, which gets up to half the room.
    pub(crate) fn show_after(
        &self,
        screen: &mut Screen,
        label: (Style, &str),
        lead: &[(Style, &str)],
    ) -> io::Result<()> {
        /// Below this, the line runs over instead of saying nothing.
        const LEAST_ROOM: usize = 24;
        let taken: usize = lead.iter().map(|(_, text)| text.chars().count()).sum();
        let room = screen.room().saturating_sub(taken + 2).max(LEAST_ROOM);
        let trouble = self.trouble().map_or(String::new(), |it| format!(" → {it}"));
        let about = self.about(room - trouble.chars().count().min(room / 2));
        let trouble = excerpt(&trouble, room.saturating_sub(about.chars().count()));
        let style = if self.failed { RED } else { YELLOW };
        let rest = [(PLAIN, &*about), (style, &trouble)].into_iter();
        let rest = rest.filter(|(_, it)| !it.is_empty()).flat_map(|run| [(PLAIN, " "), run]);
        let runs: Vec<_> = lead.iter().copied().chain(rest).collect();
        screen.line(Some(label), &runs, Overflow::Leave)
    }

    /// Its command, its file or its arguments, in about `chars` characters.
    pub(crate) fn about(&self, chars: usize) -> String {
        let call = Call::new(Some(self.tool.as_str().into()), None, self.args.clone());
        call_in_brief(&call, chars)
    }

    /// "never returned", "denied: no access". `None` if the call worked.
    pub(crate) fn trouble(&self) -> Option<String> {
        if self.step.is_none() {
            return Some("never returned".to_owned());
        }
        let mishap = self.mishap?.as_str();
        Some(match &self.error {
            // Test runners frame their lines with a rule that would fill the room.
            Some(error) => {
                format!("{mishap}: {}", gist(&uncoloured(error)).trim_matches(['=', ' ']))
            }
            None => mishap.to_owned(),
        })
    }
}
