//! One list of messages, as a conversation.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::draft::{Draft, Prose};
use super::fact::Fact;
use super::message::{Message, Role};
use crate::build::{ConversationBuilder, Ending, Endings, Stamp};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::{Text, Value};
use crate::model::{Outcome, Status, ToolFault, ToolStep};
use crate::place::Place;

pub(super) struct Chat<'a> {
    builder: &'a mut ConversationBuilder,
    unknown: &'a mut UnknownKinds,
    /// The request's model, for the responses that name none.
    model: Option<String>,
    /// The request lists its tools.
    has_tools: bool,
    draft: Option<Draft>,
    /// It applies once the draft has been added.
    ending: Option<Outcome>,
    is_paused: bool,
    /// The call that each approval is for, and the calls that did not get theirs.
    approvals: HashMap<Text, Text>,
    refused: HashSet<Text>,
    /// The ids of the last response's calls, by tool. Gemini lets a result leave the id out.
    optional_ids: HashMap<Text, VecDeque<Text>>,
}

/// The message at hand.
struct Current {
    role: Role,
    stamp: Stamp,
    /// It says where each of its responses begins.
    marks_responses: bool,
    prompt: Prose,
    has_results: bool,
    is_steering: bool,
}

pub(super) fn new_builder(file: Place) -> ConversationBuilder {
    ConversationBuilder::new(file, Endings::OfRequest)
}

impl<'a> Chat<'a> {
    pub(super) fn new(builder: &'a mut ConversationBuilder, unknown: &'a mut UnknownKinds) -> Self {
        let (model, has_tools, draft, ending, is_paused, optional_ids) = Default::default();
        let (approvals, refused) = Default::default();
        Self {
            builder,
            unknown,
            model,
            has_tools,
            draft,
            ending,
            is_paused,
            approvals,
            refused,
            optional_ids,
        }
    }

    pub(super) fn asking(self, model: Option<String>, tools: Option<Vec<String>>) -> Self {
        let has_tools = tools.is_some();
        tools.into_iter().for_each(|tools| self.builder.offer(tools));
        Self { model, has_tools, ..self }
    }

    pub(super) fn add_all(mut self, messages: impl IntoIterator<Item = (Message, Place)>) {
        messages.into_iter().for_each(|(message, place)| self.add(message, place));
        self.settle();
    }

    fn add(&mut self, Message { role, facts }: Message, place: Place) {
        self.builder.meta.records += 1;
        match &mut self.draft {
            Some(_) if role == Role::Aside => {}
            Some(draft) if draft.goes_on_in(role) => draft.role = role,
            _ => self.settle(),
        }
        let mut current = Current {
            role,
            stamp: place.into(),
            marks_responses: facts.iter().any(|fact| matches!(fact, Fact::NextResponse)),
            prompt: Prose::default(),
            has_results: false,
            is_steering: false,
        };
        if !current.is_response() {
            self.builder.at(&current.stamp);
        } else if !current.marks_responses {
            // A response is a step even if it says nothing.
            self.draft(&current);
        }
        for fact in facts {
            self.take(fact, &mut current);
        }
        self.add_prompt(current);
    }

    fn take(&mut self, fact: Fact, current: &mut Current) {
        match fact {
            Fact::Text(text) => self.prose(current).add(text, false),
            Fact::Fragment(text) => self.prose(current).add(text, true),
            Fact::Attachment(kind) => self.prose(current).attach(kind),
            Fact::Refusal(text) => {
                self.prose(current).add(text, false);
                self.draft.iter_mut().for_each(|draft| draft.is_refusal = true);
            }
            Fact::Thought(text) if text.trim_start().is_empty() => {}
            Fact::Thought(text) => {
                Text::add_paragraph(&mut self.draft(current).reply.reasoning, text);
            }
            Fact::Call(call) => {
                let draft = self.draft(current);
                draft.prose.end_paragraph();
                draft.reply.calls.push(call);
            }
            Fact::ServerCall(call) => {
                self.offer([&*call.name]);
                let draft = self.draft(current);
                draft.prose.end_paragraph();
                draft.server_calls.push(call);
            }
            Fact::Result(result) if current.is_response() => {
                self.draft(current).results.push(*result);
            }
            Fact::Result(result) => {
                current.has_results = true;
                self.add_result(*result);
            }
            Fact::ApprovalAsked { approval, call } => {
                self.approvals.insert(approval, call);
                self.ending = Some(Status::Paused.into());
            }
            Fact::ApprovalRefused(approval) => {
                self.refused.extend(self.approvals.remove(&approval))
            }
            Fact::NextResponse => self.settle(),
            Fact::Steering => current.is_steering = true,
            Fact::AnswerIn(id) => {
                let call = self.builder.find_call(&id);
                let answer = call.and_then(|call| self.builder.call_mut(call).args.clone());
                self.builder.end(Ending::completed(answer.map(Value::into_text)));
            }
            Fact::Model(model) => self.draft(current).reply.model = Some(model),
            Fact::StopReason(reason) => self.draft(current).reply.stop_reason = Some(reason),
            Fact::Usage(usage) => self.draft(current).reply.usage = Some(*usage),
            Fact::Time(time) => {
                current.stamp.time = Some(time);
                self.draft.iter_mut().for_each(|draft| draft.stamp.time = Some(time));
                self.builder.at(&current.stamp);
            }
            Fact::Retry(error) => {
                self.builder.retry(error);
                self.builder.turn().expect_more();
            }
            Fact::Ending(outcome) => self.ending = Some(*outcome),
            Fact::Offer(tools) => self.offer(tools),
            Fact::LacksServer(server) => self.builder.lacks_servers([*server]),
            Fact::Unknown(kind) => self.unknown.add(kind),
            Fact::Several(facts) => facts.into_iter().for_each(|fact| self.take(fact, current)),
        }
    }

    fn draft(&mut self, current: &Current) -> &mut Draft {
        self.draft.get_or_insert_with(|| Draft::new(current.stamp.clone(), current.role))
    }

    fn prose<'b>(&'b mut self, current: &'b mut Current) -> &'b mut Prose {
        if !current.is_response() {
            return &mut current.prompt;
        }
        // A model cannot have seen the result of its own call without being asked again.
        if !current.marks_responses && self.draft.as_ref().is_some_and(Draft::has_had_its_result) {
            self.settle();
        }
        &mut self.draft(current).prose
    }

    fn offer(&mut self, tools: impl IntoIterator<Item = impl AsRef<str>>) {
        if self.has_tools {
            self.builder.offer(tools);
        }
    }

    /// Adds the draft, and then the ending that waited for it.
    fn settle(&mut self) {
        if let Some(mut draft) = self.draft.take() {
            self.is_paused = false;
            if draft.role == Role::Chunk {
                self.optional_ids = HashMap::default();
                for call in &draft.reply.calls {
                    self.optional_ids.entry(call.name.clone()).or_default().extend(call.id.clone());
                }
            }
            draft.reply.model = draft.reply.model.or_else(|| self.model.clone());
            self.unknown.attachments += draft.prose.unseen_attachments();
            let by_stop_reason = draft.add_to(self.builder);
            self.ending = self.ending.take().or(by_stop_reason);
        }
        if let Some(outcome) = self.ending.take() {
            self.is_paused = outcome.status == Status::Paused;
            self.builder.turn();
            self.builder.advance().may_end(outcome);
        }
    }

    fn add_result(&mut self, mut result: ToolStep) {
        let builder = &mut *self.builder;
        if result.call.id.is_none()
            && let Some(ids) = self.optional_ids.get_mut(&result.call.name)
        {
            let is_open =
                |id: &Text| builder.find_call(id).is_some_and(|it| builder.is_waiting(it));
            result.call.id = std::iter::from_fn(|| ids.pop_front()).find(is_open);
        }
        if result.call.id.as_ref().is_some_and(|id| self.refused.contains(id)) && result.is_error {
            result.fault = Some(ToolFault::RefusedByUser);
        }
        builder.turn();
        builder.result(result);
        // The calls that needed no approval are answered while the others wait.
        if self.is_paused && builder.waiting_calls().next().is_some() {
            builder.turn().may_end(Status::Paused);
        }
    }

    fn add_prompt(&mut self, Current { prompt, has_results, is_steering, .. }: Current) {
        // A file beside a result is the tool's.
        if has_results && !prompt.has_text() {
            self.unknown.attachments += prompt.attachments.len();
            return;
        }
        self.unknown.attachments += prompt.unseen_attachments();
        let Some(text) = prompt.into_text() else { return };
        self.is_paused = false;
        if is_steering { self.builder.add_to_prompt(text) } else { self.builder.queue_prompt(text) }
    }
}

impl Current {
    fn is_response(&self) -> bool {
        matches!(self.role, Role::Assistant | Role::Item | Role::Chunk)
    }
}
