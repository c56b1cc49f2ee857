//! Turns one list of messages into events.

use std::collections::HashMap;
use std::sync::Arc;

use super::message::{Message, Reply, Request, Tool, ToolCall};
use crate::dialect::blocks::{Sorted, add_paragraphs, paragraphs};
use crate::json::Text;
use crate::model::{
    AssistantStep, Call, EventKind, Outcome, Status, Thread, ToolStep, TurnEnd, TurnStart,
};
use crate::place::Place;

/// `None` if nothing was said.
pub(super) fn translate(
    request: Request,
    path: &Arc<str>,
    strays: &mut Vec<Place>,
) -> Option<Thread> {
    let Request { messages, tools, model } = request;
    let source = Place::file(path);
    let mut thread =
        Thread { runs: 1, records: messages.len() as u64, ..Thread::new(source.clone()) };
    if let Some(tools) = tools {
        thread.push(
            EventKind::Offer(tools.into_iter().filter_map(Tool::into_name).collect()),
            &source,
            None,
        );
    }
    let mut this = Translator { thread, model, end: None, open_calls: HashMap::new(), strays };
    for (message, place) in messages {
        match message {
            Message::System => {}
            Message::User { content } => this.user(content.into(), &place),
            Message::Assistant(reply) => this.reply(reply, &place),
            Message::Tool(message) => this.result(message.into(), &place),
        }
    }
    let (end, place) = this.end?;
    this.thread.push(end.into(), &place, None);
    Some(this.thread)
}

struct Translator<'a> {
    thread: Thread,
    model: Option<String>,
    /// How the open turn ends if nothing follows, and where.
    end: Option<(TurnEnd, Place)>,
    /// How many calls wait under each id, or without one, each name.
    open_calls: HashMap<Text, usize>,
    strays: &'a mut Vec<Place>,
}

impl Translator<'_> {
    fn user(&mut self, mut blocks: Sorted, place: &Place) {
        std::mem::take(&mut blocks.results).into_iter().for_each(|step| self.result(step, place));
        let Some(text) = blocks.into_prompt() else { return };
        match self.thread.events.last_mut().map(|event| &mut event.kind) {
            Some(EventKind::TurnStart(start)) => add_paragraphs(&mut start.user, [text]),
            _ => self.open(Some(text), place),
        }
    }

    fn open(&mut self, user: Option<Text>, place: &Place) {
        if let Some((end, place)) = self.end.replace((unanswered(), place.clone())) {
            self.thread.push(end.into(), &place, None);
        }
        let start = TurnStart { user, ..TurnStart::default() };
        self.thread.push(EventKind::TurnStart(start), place, None);
    }

    fn step(&mut self, step: EventKind, end: TurnEnd, place: &Place) {
        if self.end.is_none() {
            self.open(None, place);
        }
        self.thread.push(step, place, None);
        self.end = Some((end, place.clone()));
    }

    fn reply(&mut self, reply: Reply, place: &Place) {
        let Sorted { texts, thoughts, mut calls, .. } =
            reply.content.map(Sorted::from).unwrap_or_default();
        let older = reply.function_call.map(|it| ToolCall { id: None, function: Some(it) });
        calls.extend(reply.tool_calls.into_iter().chain(older).map(Call::from));
        let refusal = reply.refusal.filter(|refusal| !refusal.is_empty());
        let stop_reason = reply.stop_reason.or(refusal.as_ref().map(|_| "refusal".into()));
        let content = paragraphs(texts.into_iter().chain(refusal)).unwrap_or_default();
        let end = if calls.is_empty() { answered(content.clone()) } else { unanswered() };
        let response = AssistantStep {
            content,
            stop_reason,
            reasoning: paragraphs(reply.reasoning_content.into_iter().chain(thoughts)),
            model: self.model.clone(),
            tool_call_count: Some(calls.len() as f64),
            usage: None,
        };
        self.step(EventKind::from(response), end, place);
        for call in calls {
            *self.open_calls.entry(key(&call).clone()).or_default() += 1;
            self.thread.push(EventKind::from(call), place, None);
        }
    }

    fn result(&mut self, step: ToolStep, place: &Place) {
        match self.open_calls.get_mut(key(&step.call)) {
            Some(waiting @ 1..) => *waiting -= 1,
            _ => self.strays.push(place.clone()),
        }
        self.step(EventKind::from(step), unanswered(), place);
    }
}

fn key(call: &Call) -> &Text {
    call.id.as_ref().unwrap_or(&call.name)
}

fn answered(answer: Text) -> TurnEnd {
    TurnEnd { outcome: Status::Completed.into(), final_answer: Some(answer), ..TurnEnd::default() }
}

/// A request is sent in order to be answered, so it naturally stops short.
fn unanswered() -> TurnEnd {
    TurnEnd { outcome: Outcome { is_normal_end: true, ..Outcome::default() }, ..TurnEnd::default() }
}
