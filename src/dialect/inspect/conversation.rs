//! Makes a conversation of a sample.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::document::Eval;
use super::message::{Body, Message};
use super::sample::{Failure, Limit, Sample};
use super::trace::Span;
use crate::build::{ConversationBuilder, Ending, Endings, Reply, Stamp};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::model::{Basis, Category, Outcome, Status, Termination};
use crate::place::Place;

impl Sample {
    pub(super) fn into_conversation(
        mut self,
        eval: &Eval,
        unknown: &mut UnknownKinds,
    ) -> ConversationBuilder {
        let mut builder =
            ConversationBuilder::new(Place::file(&self.place.path), Endings::Inferred);
        let (session_id, version) = (self.session_id(eval), eval.version());
        builder.meta.fill(
            session_id.map(Into::into),
            Some("Inspect".into()),
            version.map(Into::into),
        );
        builder.meta.records = self.messages.len() as u64;
        self.offer_tools(&mut builder);
        let names_model = self.responses().any(|response| response.model.is_some());
        let last_response = self.messages.iter().rposition(|(it, _)| it.response().is_some());

        for (at, (message, place)) in std::mem::take(&mut self.messages).into_iter().enumerate() {
            match message {
                Message::System => {}
                Message::User(body) => {
                    builder.at(Stamp::new(place, self.started.take()));
                    body.into_prompt(unknown).into_iter().for_each(|it| builder.queue_prompt(it));
                }
                Message::Assistant(body) => {
                    let mut span = next_span(&mut self.trace.responses, body.id.as_deref());
                    if last_response == Some(at) {
                        span.stop_reason = span.stop_reason.or(self.output.stop_reason());
                    }
                    respond(&mut builder, body, span, place, unknown);
                }
                Message::Tool(body) => {
                    let span = next_span(&mut self.trace.calls, body.tool_call_id.as_deref());
                    builder.at(Stamp::new(place, span.ended)).turn();
                    let step = builder.result(body.into_result(unknown));
                    builder.set_duration(step, span.duration_ms());
                }
                Message::Unknown(kind) => unknown.add(kind),
            }
        }
        if let Some(model) = eval.model.as_deref().filter(|_| !names_model) {
            builder.uses_models([model]);
            builder.default_model(model);
        }
        self.end(&mut builder);
        builder
    }

    fn session_id(&self, eval: &Eval) -> Option<String> {
        Some(format!("{}/{}/{}", eval.task.as_ref()?, self.id.as_ref()?.as_str(), self.epoch?))
    }

    fn responses(&self) -> impl Iterator<Item = &Body> {
        self.messages.iter().filter_map(|(message, _)| message.response())
    }

    /// Leaves out the tools of graders and sub-agents, where ids tell their calls apart.
    fn offer_tools(&self, builder: &mut ConversationBuilder) {
        let ids: HashSet<_> = self.responses().filter_map(|it| it.id.as_ref()).collect();
        let is_own = |id: &Option<String>| id.as_ref().is_some_and(|id| ids.contains(id));
        let can_tell = self.trace.offers.iter().any(|(id, _)| is_own(id));
        let own = self.trace.offers.iter().filter(|(id, _)| !can_tell || is_own(id));
        own.for_each(|(_, tools)| builder.offer(tools));
    }

    fn end(self, builder: &mut ConversationBuilder) {
        if !builder.has_turns() {
            builder.prompt(self.input);
        }
        let stop_reason = self.output.stop_reason();
        let outcome = match (self.error, self.limit) {
            (Some((error, place)), limit) if !limit.as_ref().is_some_and(|it| it.0.is_stop()) => {
                builder.at(place);
                error.into()
            }
            (_, Some((limit, place))) => {
                builder.at(place);
                limit.into()
            }
            // An error or a limit is written after the messages.
            _ if self.is_cut_off => Status::Incomplete.into(),
            _ => Outcome {
                stop_reason: stop_reason.filter(|it| is_unusual(it)),
                ..Status::Completed.into()
            },
        };
        let completion = self.output.completion.filter(|text| !text.is_empty());
        let mut ending = Ending::new(outcome, completion.or(builder.turn().last_reply()));
        if builder.turns().count() == 1 {
            ending.totals = self.usage;
            ending.duration_ms = self.seconds.map(|seconds| (seconds * 1000.0).round());
        }
        builder.end(ending);
    }
}

fn next_span(spans: &mut HashMap<String, VecDeque<Span>>, id: Option<&str>) -> Span {
    id.and_then(|id| spans.get_mut(id)?.pop_front()).unwrap_or_default()
}

fn respond(
    builder: &mut ConversationBuilder,
    body: Body,
    span: Span,
    place: Place,
    unknown: &mut UnknownKinds,
) {
    let (reply, provider_tools) = body.into_reply(unknown);
    builder.at(&place).turn().start_by(span.started);
    for tool in provider_tools {
        let call = builder.call(tool.call.clone());
        builder.answer(call, tool);
    }
    let duration_ms = span.duration_ms();
    let reply = Reply { stop_reason: span.stop_reason, usage: span.usage, ..reply };
    let step = builder.at(Stamp::new(place, span.ended)).reply(reply);
    builder.set_duration(step, duration_ms);
}

fn is_unusual(stop_reason: &str) -> bool {
    matches!(stop_reason, "max_tokens" | "model_length" | "content_filter")
}

impl From<Failure> for Outcome {
    fn from(Failure { message }: Failure) -> Self {
        let is_cancelled = message.as_ref().is_some_and(|it| it.starts_with("CancelledError"));
        let status = if is_cancelled { Status::Cancelled } else { Status::Failed };
        Self { error: message, ..status.into() }
    }
}

impl Limit {
    /// A person or an approver ended the sample.
    fn is_stop(&self) -> bool {
        self.r#type.as_deref() == Some("operator")
    }
}

impl From<Limit> for Outcome {
    fn from(limit: Limit) -> Self {
        let kind = limit.r#type.as_deref().unwrap_or("custom");
        let (status, category) = match kind {
            _ if limit.is_stop() => (Status::Cancelled, Category::Cancelled),
            "time" | "working" => (Status::TimedOut, Category::Timeout),
            "message" | "turn" => (Status::Failed, Category::RecursionLimit),
            "context" => (Status::Failed, Category::ContextOverflow),
            _ => (Status::Failed, Category::Unknown),
        };
        let termination = Some(Termination::new(category, Basis::Control).with_detail(kind));
        Self { error: limit.reason, error_code: limit.r#type, termination, ..status.into() }
    }
}
