//! Turns the lines of one conversation into events, and makes one step of each response.

use std::mem::take;

use foldhash::{HashMap, HashSet};

use super::ending::{self, RunResult};
use super::record::{ApiError, Entry, Reply, Stamp};
use crate::dialect::blocks::add_paragraphs;
use crate::json::Text;
use crate::model::{
    AssistantStep, Call, Event, EventKind, Status, Thread, ToolStep, TurnEnd, TurnStart,
};
use crate::place::Place;

/// Tools whose result is a person's answer.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

pub(super) struct Chat {
    pub thread: Thread,
    /// Its turns end with a `result` record, not with the next prompt.
    pub is_stream: bool,
    /// The position among the events of each response, by its message id.
    pub responses: HashMap<String, usize>,
    /// The id of each sub-agent that it started, and of the call that did.
    pub launches: Vec<(Text, Text)>,
    /// Where the results stand that answer no call.
    pub strays: Vec<Place>,
    /// Retry notices that wait for their turn to open.
    pub early_retries: Vec<(Option<Text>, Stamp)>,
    pub has_turns: bool,
    turn: Option<OpenTurn>,
    tentative: Option<(Text, Stamp)>,
    open_calls: HashSet<Text>,
    /// The model that a stream announced.
    model: Option<String>,
}

struct OpenTurn {
    /// The position of its first event.
    start: usize,
    last: Last,
    last_stamp: Stamp,
    duration_ms: Option<f64>,
    /// The ids of its calls to [`QUESTIONS`].
    questions: Vec<Text>,
    partial_reply: Text,
}

/// The last thing that happened in a turn.
#[derive(Default)]
enum Last {
    /// A prompt or a tool's result.
    #[default]
    Input,
    Response(usize),
    ApiError(ApiError),
    Interrupt,
}

impl Chat {
    pub(super) fn new(source: Place) -> Self {
        Self {
            thread: Thread { runs: 1, agent: Some("Claude Code".into()), ..Thread::new(source) },
            is_stream: false,
            responses: HashMap::default(),
            launches: Vec::new(),
            strays: Vec::new(),
            early_retries: Vec::new(),
            has_turns: false,
            turn: None,
            tentative: None,
            open_calls: HashSet::default(),
            model: None,
        }
    }

    pub(super) fn is_between_turns(&self) -> bool {
        self.has_turns && self.turn.is_none()
    }

    pub(super) fn take(&mut self, entry: Entry, stamp: Stamp) {
        self.thread.records += 1;
        match entry {
            Entry::Prompt(text) if self.is_stream => self.add_to_prompt(text, &stamp),
            Entry::Tentative(_) if self.is_stream && self.turn.is_some() => {}
            Entry::Prompt(text) => {
                self.tentative = None;
                self.early_retries.clear();
                self.open(Some(text), &stamp);
            }
            Entry::Tentative(text) => self.tentative = Some((text, stamp)),
            Entry::Queued(text) => self.add_to_prompt(text, &stamp),
            Entry::Interrupt if self.turn.is_none() && self.tentative.is_none() => {}
            Entry::Interrupt => {
                self.confirm_tentative();
                self.advance(Last::Interrupt, stamp);
            }
            Entry::ApiError(error) => {
                self.confirm_tentative();
                self.retry_last_error();
                self.advance(Last::ApiError(error), stamp);
            }
            Entry::Reply(reply) => self.reply(reply, stamp),
            Entry::Results { results, agent_id } => self.results(results, agent_id, stamp),
            Entry::Retry(error) if self.turn.is_none() || self.tentative.is_some() => {
                self.early_retries.push((error, stamp));
            }
            Entry::Retry(error) => self.push(EventKind::Retry(error), &stamp),
            Entry::Delta(text) => self.turn.iter_mut().for_each(|it| it.partial_reply.push(&text)),
            Entry::TurnDuration(duration_ms) => {
                if let (Some(turn), None) = (&mut self.turn, &self.tentative) {
                    turn.duration_ms = duration_ms;
                }
            }
            Entry::Init { tools, model } => {
                self.close(Status::Incomplete);
                self.model = model;
                tools.into_iter().for_each(|tools| self.push(EventKind::Offer(tools), &stamp));
            }
            Entry::RunResult(result) => self.conclude(*result, stamp),
            Entry::Other => {}
        }
    }

    /// Ends the open turn at the end of the file, as `end` says if the parent's call told of it.
    pub(super) fn finish(&mut self, end: Option<(TurnEnd, Stamp)>) {
        let waits = |turn: &OpenTurn| turn.questions.iter().any(|id| self.open_calls.contains(id));
        match end {
            Some((end, stamp)) => {
                self.advance(Last::Input, stamp);
                self.end_with(end);
            }
            None if self.turn.as_ref().is_some_and(waits) => self.close(Status::Paused),
            None => self.close(Status::Incomplete),
        }
    }

    fn push(&mut self, kind: EventKind, stamp: &Stamp) {
        self.thread.push(kind, &stamp.place, stamp.time_ms);
    }

    fn open(&mut self, user: Option<Text>, stamp: &Stamp) {
        self.close(Status::Incomplete);
        self.has_turns = true;
        self.turn = Some(OpenTurn {
            start: self.thread.events.len(),
            last: Last::Input,
            last_stamp: stamp.clone(),
            duration_ms: None,
            questions: Vec::new(),
            partial_reply: Text::default(),
        });
        self.push(EventKind::TurnStart(TurnStart { user, ..TurnStart::default() }), stamp);
        for (error, stamp) in take(&mut self.early_retries) {
            self.push(EventKind::Retry(error), &stamp);
        }
    }

    fn confirm_tentative(&mut self) {
        if let Some((text, stamp)) = self.tentative.take() {
            self.open(Some(text), &stamp);
        }
    }

    /// The open turn. Whatever comes with none open begins one that has no prompt.
    fn turn(&mut self, stamp: &Stamp) -> &mut OpenTurn {
        if self.turn.is_none() {
            self.open(None, stamp);
        }
        self.turn.as_mut().expect("a turn was just opened")
    }

    /// Notes what happened last, and returns what had before.
    fn advance(&mut self, last: Last, stamp: Stamp) -> Last {
        let turn = self.turn(&stamp);
        (turn.last_stamp, turn.duration_ms) = (stamp, None);
        std::mem::replace(&mut turn.last, last)
    }

    fn add_to_prompt(&mut self, text: Text, stamp: &Stamp) {
        self.confirm_tentative();
        let start = self.turn(stamp).start;
        if let EventKind::TurnStart(start) = &mut self.thread.events[start].kind {
            add_paragraphs(&mut start.user, [text]);
        }
    }

    /// An API error after which the model was asked again did not end the turn.
    fn retry_last_error(&mut self) {
        if let Some(OpenTurn { last: Last::ApiError(error), last_stamp, .. }) = &mut self.turn {
            let retry = EventKind::Retry(error.message.take());
            self.thread.push(retry, &last_stamp.place, last_stamp.time_ms);
        }
    }

    fn reply(&mut self, Reply { id, model, stop_reason, tokens, blocks }: Reply, stamp: Stamp) {
        let known = id.as_ref().and_then(|id| self.responses.get(id).copied());
        let at = known.unwrap_or_else(|| self.begin_response(id, model, &stamp));

        let event = &mut self.thread.events[at];
        if let (Some(duration_ms), Some(before), Some(now)) =
            (&mut event.duration_ms, event.time_ms, stamp.time_ms)
        {
            *duration_ms += (now - before).max(0) as f64;
        }
        event.time_ms = event.time_ms.max(stamp.time_ms);
        if let EventKind::Response(response) = &mut event.kind {
            let mut content = Some(take(&mut response.content)).filter(|text| !text.is_empty());
            add_paragraphs(&mut content, blocks.texts);
            add_paragraphs(&mut response.reasoning, blocks.thoughts);
            response.content = content.unwrap_or_default();
            response.stop_reason = stop_reason.or(response.stop_reason.take());
            *response.tool_call_count.get_or_insert_default() += blocks.calls.len() as f64;
            if let Some(tokens) = tokens {
                response.usage = tokens.at_least(response.usage.unwrap_or_default()).recorded();
            }
        }
        blocks.calls.into_iter().for_each(|call| self.call(call, &stamp));
        // A late line of an earlier turn's response says nothing about this turn.
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.start < at) {
            turn.partial_reply = Text::default();
            self.advance(Last::Response(at), stamp);
        }
    }

    fn begin_response(
        &mut self,
        id: Option<String>,
        model: Option<String>,
        stamp: &Stamp,
    ) -> usize {
        self.confirm_tentative();
        self.retry_last_error();
        let asked_ms = self.turn(stamp).last_stamp.time_ms;
        let waited_ms = stamp.time_ms.zip(asked_ms).map(|(now, asked)| now - asked);
        let at = self.thread.events.len();
        self.responses.extend(id.map(|id| (id, at)));
        self.push(EventKind::from(AssistantStep { model, ..AssistantStep::default() }), stamp);
        self.thread.events[at].duration_ms = waited_ms.filter(|&ms| ms >= 0).map(|ms| ms as f64);
        at
    }

    fn call(&mut self, call: Call, stamp: &Stamp) {
        let turn = self.turn(stamp);
        if QUESTIONS.contains(&call.name.as_str()) {
            turn.questions.extend(call.id.clone());
        }
        self.open_calls.extend(call.id.clone());
        self.push(EventKind::from(call), stamp);
    }

    fn results(&mut self, results: Vec<ToolStep>, mut agent_id: Option<Text>, stamp: Stamp) {
        self.advance(Last::Input, stamp.clone());
        for step in results {
            match step.call.id.as_ref().and_then(|id| self.open_calls.take(id)) {
                Some(call) => self.launches.extend(agent_id.take().map(|agent| (agent, call))),
                None => self.strays.push(stamp.place.clone()),
            }
            self.push(EventKind::from(step), &stamp);
        }
    }

    fn conclude(&mut self, result: RunResult, stamp: Stamp) {
        self.confirm_tentative();
        let is_alone = self.turn.is_none();
        let last_error = match self.advance(Last::Input, stamp.clone()) {
            Last::ApiError(error) => error,
            _ => ApiError::default(),
        };
        // The Action's job log shows a run's figures and none of its words.
        self.thread.is_content_withheld |= is_alone && result.result.is_none();
        if self.responses.is_empty() && self.model.is_some() {
            self.push(EventKind::Request { model: self.model.clone() }, &stamp);
        }
        let turn = self.turn(&stamp);
        turn.duration_ms = result.duration_ms;
        let start = turn.start;
        let end = result.into_end(last_error);
        if end.totals.output_tokens.is_some() {
            // A streamed message's own output count is a placeholder.
            for event in &mut self.thread.events[start..] {
                if let EventKind::Response(response) = &mut event.kind
                    && let Some(usage) = &mut response.usage
                {
                    usage.output_tokens = None;
                }
            }
        }
        self.end_with(end);
    }

    /// Ends the open turn by the last thing in it, or as `otherwise` if that decides nothing.
    fn close(&mut self, otherwise: Status) {
        let Some(turn) = &mut self.turn else { return };
        let end = match take(&mut turn.last) {
            Last::ApiError(ApiError { message, code }) => {
                let mut end = ending::failed(message, code);
                if self.is_stream {
                    end.outcome.status = Status::Incomplete;
                }
                Some(end)
            }
            _ if self.is_stream => Some(ending::ended(Status::Incomplete)),
            Last::Interrupt => Some(ending::ended(Status::Cancelled)),
            Last::Response(at) => match &self.thread.events[at].kind {
                EventKind::Response(response) => ending::of_response(response),
                _ => None,
            },
            Last::Input => None,
        };
        self.end_with(end.unwrap_or_else(|| ending::ended(otherwise)));
    }

    fn end_with(&mut self, end: TurnEnd) {
        let Some(OpenTurn { last_stamp, duration_ms, partial_reply, .. }) = self.turn.take() else {
            return;
        };
        if !partial_reply.is_empty() {
            self.push(EventKind::Partial(partial_reply), &last_stamp);
        }
        let Stamp { place, time_ms } = last_stamp;
        self.thread.events.push(Event { time_ms, duration_ms, ..Event::new(end.into(), place) });
    }
}
