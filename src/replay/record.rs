//! Makes one conversation of the captures, each of which is read like any recording.

use std::sync::Arc;

use super::{Completion, StepError, TurnStats};
use crate::build::{ConversationBuilder, Endings};
use crate::dialect::{CHAT, LOG};
use crate::frame;
use crate::limits::CAPTURED_BYTES;
use crate::model::{
    AssistantStep, Conversation, Input, Manifest, Outcome, Phase, Report, RunFailure, Status, Turn,
};
use crate::output::names::CAPTURES;
use crate::place::Place;
use crate::read::Reader;
use crate::words::{counted, size};

pub(super) const ID: &str = "conv-1";
/// The dialect of a capture that is no recording.
const PLAIN: &str = "text";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// An HTTP status line and the body.
    #[cfg(feature = "http")]
    Stream,
    /// A recording, or else the plain answer.
    Stdout,
}

impl Form {
    pub(super) fn capture_name(self, position: usize) -> String {
        let extension = if self == Self::Stdout { "txt" } else { "sse" };
        format!("{CAPTURES}turn-{}.{extension}", position + 1)
    }
}

/// What came back for one turn.
pub(super) struct Attempt {
    form: Form,
    pub capture: Vec<u8>,
    /// What the earlier turns have left of the limit.
    room: usize,
    /// The agent could not be reached or started.
    pub is_unreached: bool,
    /// The capture holds a refusal, which says more than the completion does.
    pub is_refused: bool,
    pub warning: Option<String>,
}

impl Attempt {
    /// Keeps as much as there is room for.
    pub(super) fn keep(&mut self, bytes: &[u8]) -> Result<(), StepError> {
        let kept = bytes.len().min(self.room.saturating_sub(self.capture.len()));
        self.capture.extend(&bytes[..kept]);
        if kept < bytes.len() {
            let limit = size(CAPTURED_BYTES as u64);
            return Err(
                format!("the agent sent more than {limit}, the limit for one replay").into()
            );
        }
        Ok(())
    }

    /// If the output reached the limit, only its start goes into the report. The capture's file has
    /// the rest.
    fn worth_reading(&self) -> &[u8] {
        let is_flood = self.capture.len() >= self.room;
        &self.capture[..self.capture.len().min(if is_flood { 1 << 20 } else { usize::MAX })]
    }
}

/// The new run so far, neither analysed as a whole nor masked.
pub(super) struct Record {
    pub report: Report,
    /// Each turn's capture, by its name in the report.
    pub captures: Vec<(String, Vec<u8>)>,
}

impl Record {
    pub(super) fn new() -> Self {
        let report = Report::new(Vec::new(), Vec::new(), Manifest::default());
        Self { report, captures: Vec::new() }
    }

    pub(super) fn next_attempt(&self, form: Form) -> Attempt {
        let captured = self.captures.iter().map(|(_, bytes)| bytes.len()).sum();
        let (capture, room) = (Vec::new(), CAPTURED_BYTES.saturating_sub(captured));
        Attempt { form, capture, room, is_unreached: false, is_refused: false, warning: None }
    }

    /// Adds one turn, whatever the capture holds.
    pub(super) fn add(&mut self, reader: &Reader, prompt: &str, attempt: Attempt, end: Completion) {
        let position = self.captures.len();
        let name = attempt.form.capture_name(position);
        let text = attempt.worth_reading();
        let mut read = reader.read_capture(&name, text);
        if attempt.form == Form::Stdout && is_quotation(text, &read, prompt) {
            read = Report::new(Vec::new(), Vec::new(), Manifest::default());
        }
        let Report { mut conversations, findings, mut manifest, .. } = read;
        manifest.warnings.extend(attempt.warning.iter().map(|it| format!("{name}: {it}.")));

        // An agent that prints its whole session repeats the earlier turns before the new one.
        let main = conversations.iter().rposition(|it| it.parent.is_none());
        let mut captured = match main.map(|at| conversations.remove(at)) {
            Some(captured) => captured,
            None => {
                // Such a recording holds nothing but a failure outside any turn.
                let is_answer = attempt.form == Form::Stdout && findings.is_empty();
                let answer = is_answer.then(|| String::from_utf8_lossy(text));
                let dialect = manifest.inputs.first().and_then(|it| it.dialect).unwrap_or(PLAIN);
                manifest.notes.clear();
                self.report.findings.extend(findings);
                plain(&name.as_str().into(), dialect, answer.as_deref(), &end)
            }
        };
        if !conversations.is_empty() {
            let others = counted(conversations.len(), "other conversation");
            manifest.notes.push(format!("{name}: left out {others}, which the capture keeps."));
        }
        let earlier = captured.turns.len().saturating_sub(1);
        captured.turns.drain(..earlier);
        captured.failures.retain(|failure| failure.after_turns >= earlier);
        for RunFailure { after_turns, .. } in &mut captured.failures {
            *after_turns = *after_turns - earlier + position;
        }
        for turn in &mut captured.turns {
            (turn.user, turn.index, turn.is_derived) =
                (Some(prompt.into()), position.into(), false);
            if !attempt.is_refused {
                overrule_ending(turn, &end);
            }
        }

        let read = manifest.inputs.pop().unwrap_or_default();
        let bytes = attempt.capture.len() as u64;
        let dialect = Some(captured.dialect);
        self.add_manifest(
            Input { path: name.clone(), dialect, bytes, error: None, ..read },
            manifest,
        );
        self.add_conversation(captured);
        self.captures.push((name, attempt.capture));
    }

    fn add_manifest(&mut self, input: Input, read: Manifest) {
        let manifest = &mut self.report.manifest;
        manifest.inputs.push(input);
        manifest.warnings.extend(read.warnings);
        manifest.notes.extend(read.notes);
        manifest.add_redacted_keys(read.redacted_keys);
        manifest.is_damaged |= read.is_damaged;
        let counts = &mut manifest.counts;
        (counts.conversations, counts.events) = (1, counts.events + read.counts.events);
        (counts.runs, counts.turns) = (counts.runs + 1, counts.turns + 1);
    }

    fn add_conversation(&mut self, captured: Conversation) {
        let Some(whole) = self.report.conversations.first_mut() else {
            return self.report.conversations.push(Conversation { id: ID.to_owned(), ..captured });
        };
        whole.turns.extend(captured.turns);
        whole.failures.extend(captured.failures);
        whole.session_id = captured.session_id.or(whole.session_id.take());
        add_new(&mut whole.models, captured.models);
        if let Some(tools) = captured.advertised_tools {
            add_new(whole.advertised_tools.get_or_insert_default(), tools);
        }
    }
}

/// Whether what was `read` as a recording is only something that a plain answer quotes.
fn is_quotation(stdout: &[u8], read: &Report, prompt: &str) -> bool {
    let Some(conversation) = read.conversations.iter().rfind(|it| it.parent.is_none()) else {
        // An answer can be `[]`, or be worded like an error.
        let is_text = read.manifest.inputs.iter().any(|it| matches!(it.dialect, Some(CHAT | LOG)));
        return is_text || frame::is_fenced(stdout);
    };
    // Any answer may show a chat request. The agent's own has a reply, and among other text
    // it also has the prompt that was sent.
    let is_own_chat = |turn: &Turn| {
        let has_prompt = turn.user.as_ref().is_some_and(|user| user.contains(prompt.trim()));
        !turn.steps.is_empty() && (has_prompt || !read.manifest.is_damaged)
    };
    frame::is_fenced(stdout)
        || (conversation.dialect == CHAT && !conversation.turns.last().is_some_and(is_own_chat))
}

fn add_new(names: &mut Vec<String>, more: Vec<String>) {
    let known: foldhash::HashSet<_> = names.iter().cloned().collect();
    names.extend(more.into_iter().filter(|name| !known.contains(name)));
}

/// The one turn of a capture in which no dialect found any.
fn plain(
    path: &Arc<str>,
    dialect: &'static str,
    text: Option<&str>,
    end: &Completion,
) -> Conversation {
    let mut builder = ConversationBuilder::new(Place::file(path), Endings::Inferred);
    builder.prompt(None);
    match text.map(|text| text.trim_start_matches('\u{feff}').trim_end()) {
        Some(text) if *end == Completion::Finalized => {
            builder.response(AssistantStep { content: text.into(), ..AssistantStep::default() });
        }
        Some(text) if !text.is_empty() => *builder.turn().partial_reply() = Some(text.into()),
        _ => {}
    }
    builder.finish(String::new(), dialect)
}

/// Lets a time-out, cancel or failure that the replay observed overrule the ending in the capture.
fn overrule_ending(turn: &mut Turn, completion: &Completion) {
    let captured = &mut turn.outcome;
    let (status, phase, error) = match completion {
        Completion::Finalized => {
            // A format without an end marker has ended when its command has.
            if captured.status == Status::Incomplete && captured.is_normal_end {
                *captured = Status::Completed.into();
            }
            return;
        }
        Completion::TimedOut(message) => (Status::TimedOut, Phase::Turn, message),
        Completion::Cancelled(reason) => (Status::Cancelled, Phase::Turn, reason),
        Completion::Failed { error, phase, timed_out: true } => (Status::TimedOut, *phase, error),
        // The agent's own error is still what gets classified and fingerprinted.
        Completion::Failed { error, .. }
            if captured.status.is_aborted() && captured.best_error().is_some() =>
        {
            (captured.raw_error, captured.error) =
                (captured.best_error().cloned(), Some(error.as_str().into()));
            return;
        }
        Completion::Failed { error, phase, .. } => (Status::Failed, *phase, error),
    };
    *captured = Outcome { phase: Some(phase), error: Some(error.as_str().into()), ..status.into() };
    turn.final_answer = None;
}

pub(super) fn answer_of(turn: &Turn) -> Result<String, String> {
    let Outcome { status, error, error_code, .. } = &turn.outcome;
    if *status == Status::Completed {
        let last = || turn.last_response().map(|(_, response)| &response.content);
        return Ok(turn
            .final_answer
            .as_ref()
            .or_else(last)
            .map(ToString::to_string)
            .unwrap_or_default());
    }
    let error = error.as_ref().or(error_code.as_ref()).map(ToString::to_string);
    Err(error.unwrap_or_else(|| match status {
        Status::Incomplete => "the agent's output stops before the turn's end".to_owned(),
        status => format!("the turn ended as {}", status.as_str()),
    }))
}

pub(super) fn stats_of(conversation: &Conversation, turn: &Turn) -> TurnStats {
    TurnStats {
        tokens_input: turn.usage.and_then(|usage| usage.input_tokens),
        tokens_output: turn.usage.and_then(|usage| usage.output_tokens),
        tools: turn.tools.clone(),
        advertised_tools: conversation.advertised_tools.clone(),
        termination_reason: turn.outcome.termination.clone(),
    }
}
