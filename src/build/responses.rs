//! The builder's methods for model calls and their responses.

use super::builder::ConversationBuilder;
use super::calls::StepId;
use super::ending::Last;
use super::stamp::{Time, elapsed_ms};
use crate::json::Text;
use crate::model::{AssistantStep, Call, Count, StepKind, Usage};

/// A response with its calls, or the part of one that a single record holds.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// Parts with the same id make one response, and its tokens count once across conversations.
    pub id: Option<String>,
    pub model: Option<String>,
    pub text: Option<Text>,
    pub reasoning: Option<Text>,
    pub calls: Vec<Call>,
    pub stop_reason: Option<Text>,
    /// Each part repeats the response's counts, which may grow from one part to the next.
    pub usage: Option<Usage>,
}

impl ConversationBuilder {
    /// A model call began.
    pub(crate) fn request(&mut self, model: Option<String>) {
        self.models.extend(&model);
        let time = self.stamp.time;
        let current = self.current();
        (current.model, current.asked, current.has_asked_model) = (model, time, true);
        current.turn.open_requests += 1;
    }

    /// Adds to the conversation's models those that no request or response names.
    pub(crate) fn uses_models(&mut self, models: impl IntoIterator<Item = impl AsRef<str>>) {
        self.models.extend(models);
    }

    /// For a format that records no requests: the model was asked at the time of the turn's
    /// previous record.
    pub(crate) fn assume_request(&mut self) {
        let turn = self.turn();
        turn.asked = turn.latest.time;
    }

    /// Adds a response as it is. Its calls must be added separately.
    pub(crate) fn response(&mut self, mut response: AssistantStep) -> StepId {
        self.models.extend(&response.model);
        let now = self.stamp.time;
        let current = self.current();
        current.retry_last_error();
        response.model = response.model.or_else(|| current.model.clone());
        response.reasoning = response.reasoning.or(current.turn.partial_reasoning.take());
        current.turn.partial_reply = None;
        current.turn.open_requests = current.turn.open_requests.saturating_sub(1);
        current.has_asked_model = true;
        current.last = Last::response(current.turn.steps.len(), &response);
        let duration_ms = elapsed_ms(current.asked.take(), now);
        self.add_step(StepKind::Assistant(Box::new(response)), duration_ms)
    }

    /// Extends an earlier response to the current record, and returns it for editing.
    pub(crate) fn continue_response(&mut self, id: StepId) -> &mut AssistantStep {
        // A late part of an earlier turn's response says nothing about the open turn.
        if id.turn + 1 == self.turns.len() && self.open_turn().is_some() {
            let last = Last::response(id.step, self.response_mut(id));
            let current = self.advance();
            (current.last, current.turn.partial_reply) = (last, None);
        }
        let now = self.stamp.time;
        let step = self.step(id);
        let longer = elapsed_ms(step.time_ms.map(Time), now).unwrap_or(0.0);
        step.duration_ms = step.duration_ms.map(|duration_ms| duration_ms + longer);
        step.time_ms = step.time_ms.max(now.map(|now| now.0));
        self.response_mut(id)
    }

    pub(crate) fn response_mut(&mut self, id: StepId) -> &mut AssistantStep {
        self.step(id).assistant_mut().expect("the id was given for a response")
    }

    /// Whether this response is the last thing that happened in the open turn.
    pub(crate) fn is_last(&mut self, id: StepId) -> bool {
        id.turn + 1 == self.turns.len()
            && self
                .open_turn()
                .is_some_and(|it| matches!(it.last, Last::Response(at) if at == id.step))
    }

    pub(crate) fn has_response(&self, id: &str) -> bool {
        self.responses.contains_key(id)
    }

    /// Adds a response and its calls, or merges them into the response that has the same id.
    pub(crate) fn reply(&mut self, reply: Reply) -> StepId {
        let Reply { id, model, text, reasoning, calls, stop_reason, usage } = reply;
        let known = id.as_ref().and_then(|id| self.responses.get(id).copied());
        let step = known.unwrap_or_else(|| {
            self.turn();
            let step = self.response(AssistantStep { model, ..AssistantStep::default() });
            self.responses.extend(id.map(|id| (id, step)));
            step
        });

        let response = match known {
            Some(_) => self.continue_response(step),
            None => self.response_mut(step),
        };
        let earlier = Some(std::mem::take(&mut response.content)).filter(|it| !it.is_empty());
        response.content = Text::join(earlier.into_iter().chain(text), "\n\n");
        reasoning.into_iter().for_each(|more| Text::add_paragraph(&mut response.reasoning, more));
        response.stop_reason = stop_reason.or(response.stop_reason.take());
        response.tool_call_count = Some(Count::Whole(response.call_count() + calls.len() as u64));
        let usage = usage.map(|usage| usage.at_least(response.usage.unwrap_or_default()));
        response.usage = usage.map_or(response.usage, Usage::recorded);

        for call in calls {
            self.turn();
            self.call(call);
        }
        step
    }

    /// Gives this model to every response that names none.
    pub(crate) fn default_model(&mut self, model: &str) {
        let responses = self.turns.iter_mut().flat_map(|turn| turn.responses_mut());
        for response in responses.filter(|response| response.model.is_none()) {
            response.model = Some(model.to_owned());
            self.models.extend([model]);
        }
    }
}
