//! Adds one run's events to a builder. Some only have a meaning together with later ones.

use std::sync::Arc;

use super::event::{Event, Fact};
use crate::build::{ConversationBuilder, Stamp};
use crate::json::Text;
use crate::model::{Outcome, ToolFault, Usage};

/// What must be remembered of a run's earlier events.
#[derive(Default)]
pub(super) struct Translator {
    has_started_turn: bool,
    has_failed: bool,
    /// A refused prompt that waits for its turn to start.
    denial: Option<(Box<Outcome>, Stamp, Option<Arc<str>>)>,
    /// The error of the model call under way, which a fatal event would reword.
    raw_error: Option<Text>,
    /// What the open call's result will be marked with.
    fault: Option<ToolFault>,
    /// The subflow path of each Parallel that is running.
    parallels: Vec<Vec<String>>,
}

impl Translator {
    pub(super) fn take(&mut self, event: Event, builder: &mut ConversationBuilder) {
        let Event { fact, stamp, path } = event;
        let branch = self.branch(&path);
        let fact = match fact {
            Fact::Fault(fault) => return self.fault = Some(fault),
            Fact::RawError(error) => return self.raw_error = Some(error),
            Fact::ParallelStart => return self.parallels.push(path),
            Fact::ParallelEnd { has_failed } => {
                self.parallels.pop();
                match has_failed {
                    // The branch's own error says more.
                    true if self.has_failed => return,
                    true => Fact::failure(Some("a parallel branch failed".into()), None),
                    false => Fact::CompositionEnd,
                }
            }
            Fact::Denial(outcome) if !self.has_started_turn => {
                return self.denial = Some((outcome, stamp, branch));
            }
            Fact::TurnStart(_) => {
                builder.complete_derived_turn();
                fact
            }
            Fact::Request { tools: Some(ref tools), .. } => {
                // A derived turn that begins with this event gets no start time.
                builder.at(&stamp.place).branch = None;
                builder.current();
                builder.offer(tools);
                fact
            }
            fact => fact,
        };
        builder.at(stamp).branch = branch;
        self.apply(fact, builder);
    }

    fn apply(&mut self, fact: Fact, builder: &mut ConversationBuilder) {
        if !matches!(fact, Fact::TurnStart(_) | Fact::CompositionEnd) {
            builder.advance();
        }
        match fact {
            Fact::TurnStart(start) => {
                (self.has_started_turn, self.has_failed) = (true, false);
                builder.begin_turn(start);
                self.apply_denial(builder);
            }
            Fact::TurnEnd(ending) => builder.end(*ending),
            Fact::Request { model, .. } => builder.request(model),
            Fact::Response(response, duration_ms) => {
                self.raw_error = None;
                let step = builder.response(*response);
                builder.set_duration(step, duration_ms);
            }
            Fact::Call(call) => {
                self.fault = None;
                builder.call(*call);
            }
            Fact::Result(mut result, duration_ms) => {
                result.fault = self.fault.take().or(result.fault);
                let step = builder.result(*result);
                builder.set_duration(step, duration_ms);
            }
            Fact::Token(text) => {
                builder.current().partial_reply().get_or_insert_default().push(&text)
            }
            Fact::Thought(text) => {
                builder.current().partial_reasoning().get_or_insert_default().push(&text);
            }
            Fact::Cost(cost_usd) => builder.tokens(Usage::of_cost(cost_usd)),
            Fact::Retry(error) => {
                self.raw_error.clone_from(&error);
                builder.retry(error);
            }
            Fact::Fatal(mut outcome) => {
                outcome.raw_error = outcome.raw_error.or(self.raw_error.take());
                (self.has_failed, self.raw_error) = (true, None);
                builder.set_outcome(*outcome);
            }
            Fact::Outcome(outcome) | Fact::Denial(outcome) => {
                self.has_failed |= outcome.status.is_aborted();
                builder.set_outcome(*outcome);
            }
            Fact::CompositionEnd => builder.complete_derived_turn(),
            Fact::Fault(_) | Fact::RawError(_) | Fact::ParallelStart | Fact::ParallelEnd { .. } => {
            }
        }
    }

    /// Records a refusal that came before any turn, now that a turn has begun or the run is over.
    pub(super) fn apply_denial(&mut self, builder: &mut ConversationBuilder) {
        if let Some((outcome, stamp, branch)) = self.denial.take() {
            builder.at(stamp).branch = branch;
            builder.set_outcome(*outcome);
        }
    }

    /// The branch of the innermost running Parallel that `path` leads into.
    fn branch(&self, path: &[String]) -> Option<Arc<str>> {
        let mut innermost = self.parallels.iter().rev().take(crate::limits::JSON_DEPTH);
        innermost
            .find_map(|parallel| path.strip_prefix(&parallel[..])?.first())
            .map(|name| name.as_str().into())
    }
}
