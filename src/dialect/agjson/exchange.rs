//! One turn of a chat as a run tells it, and the threads that such turns make.

use std::collections::HashMap;
use std::mem;

use super::begin_paragraph;
use super::content::{Content, EntryKind, Speech, Voice};
use super::event::Ending;
use super::rounds::{Close, Round};
use super::run::Run;
use crate::json::Text;
use crate::model::{
    AssistantStep, Event, EventKind, Outcome, Status, Thread, TurnEnd, TurnStart, Usage,
};
use crate::place::Place;

pub(in crate::dialect) struct Exchange {
    pub link: Link,
    pub user: Option<Text>,
    pub outcome: Outcome,
    /// The agent said how it ended, so even an incomplete outcome is its own word.
    pub is_closed: bool,
    /// The answer that the outcome names.
    pub result: Option<Text>,
    /// Text that stands in for the responses if there are none.
    pub reply: Option<Text>,
    pub offer: Option<Vec<String>>,
    pub started_ms: Option<i64>,
    pub duration_ms: Option<f64>,
    pub records: u64,
    pub end: Place,
    start: Place,
    steps: Vec<Event>,
    usage: Usage,
}

/// How an exchange finds its conversation.
pub(in crate::dialect) enum Link {
    /// By an id, which is also the conversation's `sessionId`.
    Session(Text),
    /// By a word that is no id, and so is not shown.
    Label(Text),
    /// It goes on from the exchange before it.
    Previous,
    /// It is the start of one.
    First,
}

impl Run {
    /// The whole run as one turn.
    pub(in crate::dialect) fn into_exchange(self) -> Exchange {
        let (mut exchange, rounds) = self.take_apart();
        rounds.into_iter().for_each(|round| exchange.add(round));
        exchange
    }

    /// The run as turns: a new one begins where a round speaks after the last had had its say.
    pub(super) fn into_exchanges(self) -> Vec<Exchange> {
        let end = self.place.clone();
        let (mut current, rounds) = self.take_apart();
        let (mut exchanges, mut is_over) = (Vec::new(), false);
        for told in rounds {
            if is_over && told.round.has_messages {
                let start = told.round.place.as_ref().or(told.steps.first().map(|it| &it.place));
                let next = Exchange::new(start.unwrap_or(&end).clone(), end.clone());
                exchanges.push(mem::replace(&mut current, next));
            }
            is_over = told.round.close.is_some() && !awaits_tool(&told.steps);
            current.add(told);
        }
        exchanges.push(current);
        exchanges
    }

    /// An empty exchange for the run, and each round with what was said in it.
    fn take_apart(self) -> (Exchange, Vec<Told>) {
        let Self { rounds, content, start, place, records, .. } = self;
        let Content { messages, mut speeches, entries, .. } = content;
        let new = |round| Told { round, prompts: Vec::new(), steps: Vec::new(), is_aside: false };
        let mut told: Vec<_> = rounds.list.into_iter().map(new).collect();
        told.iter_mut().skip(1).for_each(|later| later.is_aside = later.round.is_consent());
        for (position, entry) in entries.into_iter().enumerate() {
            let speaker = entry.message.map(|message| &messages[message]);
            let is_shown = speaker.is_none_or(|it| !it.is_removed && it.voice != Voice::Hidden);
            let Some(Told { prompts, steps, .. }) =
                told.get_mut(entry.round).filter(|it| is_shown && position >= it.round.first_entry)
            else {
                continue;
            };
            let mut push = |kind| steps.push(Event::new(kind, entry.place.clone()));
            match entry.kind {
                EntryKind::Result(step) => push(EventKind::from(*step)),
                EntryKind::Speech(at) => {
                    let Speech { texts, reasoning, calls, .. } = mem::take(&mut speeches[at]);
                    match speaker.map(|speaker| (speaker.voice, &speaker.model)) {
                        Some((Voice::User, _)) => prompts.extend(texts),
                        Some((Voice::Assistant, model)) => {
                            push(EventKind::from(AssistantStep {
                                content: paragraphs(texts).unwrap_or_default(),
                                reasoning: paragraphs([reasoning]),
                                model: model.clone(),
                                tool_call_count: (!calls.is_empty()).then_some(calls.len() as f64),
                                ..AssistantStep::default()
                            }));
                        }
                        _ => {}
                    }
                    calls.into_iter().map(EventKind::from).for_each(push);
                }
            }
        }
        (Exchange { records, usage: rounds.forgotten_usage, ..Exchange::new(start, place) }, told)
    }
}

/// A round and what was said in it.
struct Told {
    round: Round,
    prompts: Vec<Text>,
    steps: Vec<Event>,
    /// Its end is not that of the turn.
    is_aside: bool,
}

impl Exchange {
    fn new(start: Place, end: Place) -> Self {
        Self {
            link: Link::Previous,
            user: None,
            outcome: Outcome::default(),
            is_closed: false,
            result: None,
            reply: None,
            offer: None,
            started_ms: None,
            duration_ms: None,
            records: 0,
            end,
            start,
            steps: Vec::new(),
            usage: Usage::default(),
        }
    }

    fn add(&mut self, Told { round, prompts, mut steps, is_aside }: Told) {
        if let Some(prompt) = paragraphs(prompts) {
            let user = self.user.get_or_insert_default();
            begin_paragraph(user);
            user.push(&prompt);
        }
        self.steps.append(&mut steps);
        self.usage = self.usage + round.usage.or(round.snapshot_usage).unwrap_or_default();
        if !is_aside {
            self.close(round.close);
        }
    }

    fn close(&mut self, close: Option<Close>) {
        (self.outcome, self.result, self.is_closed) = (Outcome::default(), None, close.is_some());
        let Some(Close { ending, finish_reason: stop_reason, place }) = close else {
            self.end = self.steps.last().map_or(&self.end, |step| &step.place).clone();
            return;
        };
        self.end = place;
        self.outcome = match ending {
            Ending::Success { result } => {
                self.result = result.filter(|result| !result.is_empty());
                Outcome { stop_reason, ..Status::Completed.into() }
            }
            Ending::Error { message: error, code: error_code } => {
                Outcome { error, error_code, stop_reason, ..Status::Failed.into() }
            }
            Ending::Rejected { reason: error } => {
                Outcome { error, stop_reason, ..Status::Failed.into() }
            }
            Ending::Aborted { reason } if reason.as_deref() == Some("stream-truncated") => {
                Status::Incomplete.into()
            }
            Ending::Aborted { .. } => Status::Cancelled.into(),
            Ending::Paused => Status::Paused.into(),
        };
    }

    /// Whether the last response called a tool, so that another was due.
    pub(in crate::dialect) fn awaits_tool(&self) -> bool {
        awaits_tool(&self.steps)
    }

    fn tell(mut self, thread: &mut Thread) {
        if last_response(&self.steps).is_none()
            && let Some(content) = self.result.clone().or(self.reply)
        {
            let response = AssistantStep { content, ..AssistantStep::default() };
            self.steps.push(Event::new(EventKind::from(response), self.end.clone()));
        }
        let answer = self.result.or_else(|| Some(last_response(&self.steps)?.content.clone()));
        let final_answer = answer.filter(|_| self.outcome.status == Status::Completed);
        let start = TurnStart { user: self.user, ..TurnStart::default() };
        let end = TurnEnd { outcome: self.outcome, final_answer, totals: self.usage };

        thread.push(EventKind::TurnStart(start), &self.start, self.started_ms);
        thread.events.extend(self.offer.map(|it| Event::new(EventKind::Offer(it), self.start)));
        thread.events.append(&mut self.steps);
        let end = Event { duration_ms: self.duration_ms, ..Event::new(end.into(), self.end) };
        thread.events.push(end);
        thread.runs += 1;
        thread.records += self.records;
    }
}

/// Sorts exchanges into conversations, in order of first appearance.
pub(in crate::dialect) fn threads(exchanges: impl Iterator<Item = Exchange>) -> Vec<Thread> {
    let (mut threads, mut by_key, mut previous) = (Vec::new(), HashMap::new(), 0);
    for exchange in exchanges {
        previous = match &exchange.link {
            Link::Session(key) | Link::Label(key) => {
                *by_key.entry(key.clone()).or_insert(threads.len())
            }
            Link::Previous => previous,
            Link::First => threads.len(),
        };
        if previous == threads.len() {
            threads.push(Thread::new(Place::file(&exchange.start.path)));
        }
        if let Link::Session(id) = &exchange.link {
            threads[previous].session_id = Some(id.clone());
        }
        exchange.tell(&mut threads[previous]);
    }
    threads
}

/// The texts with a blank line between them, or `None` if all are empty.
pub(in crate::dialect) fn paragraphs(texts: impl IntoIterator<Item = Text>) -> Option<Text> {
    let joined = texts.into_iter().filter(|text| !text.is_empty()).reduce(|mut joined, text| {
        begin_paragraph(&mut joined);
        joined.push(&text);
        joined
    });
    // Half a surrogate pair that no delta completed becomes U+FFFD here.
    joined.map(|text| String::from(text).into())
}

fn last_response(steps: &[Event]) -> Option<&AssistantStep> {
    steps.iter().rev().find_map(|step| match &step.kind {
        EventKind::Response(response) => Some(&**response),
        _ => None,
    })
}

fn awaits_tool(steps: &[Event]) -> bool {
    last_response(steps).is_some_and(|response| response.tool_call_count.is_some())
}
