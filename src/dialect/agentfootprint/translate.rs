//! Adds one run's events to a builder. Some only have a meaning together with later ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::endings;
use super::event::{Event, Fact};
use crate::build::{ConversationBuilder, Stamp};
use crate::json::Text;
use crate::model::{Outcome, Status, ToolFault, Usage};

/// What must be remembered of a run's earlier events.
#[derive(Default)]
pub(super) struct Translator {
    has_failed: bool,
    /// By the branch of a Parallel that each runs in.
    agents: BTreeMap<Option<Arc<str>>, Agent>,
    /// The error of the model call under way, which a fatal event would reword.
    raw_error: Option<Text>,
    /// What the open call's result will be marked with.
    fault: Option<ToolFault>,
    /// The same, from the events that name their call.
    faults_by_call: HashMap<Text, ToolFault>,
    /// The subflow path of each Parallel that is running.
    parallels: Vec<Vec<String>>,
}

/// What bears on the end of one agent's turn.
#[derive(Default)]
struct Agent {
    /// Its turn has begun, and has neither asked the model nor been refused.
    is_starting: bool,
    /// A refused prompt that waits for its turn to start.
    denial: Option<(Box<Outcome>, Stamp)>,
    verdict: Option<Box<Outcome>>,
    /// The services that its tools could not use. The run throws if any is left at its end.
    unauthorized: BTreeSet<Option<String>>,
}

impl Translator {
    pub(super) fn take(&mut self, event: Event, builder: &mut ConversationBuilder) {
        let Event { fact, stamp, path } = event;
        let branch = self.branch(&path);
        let fact = match fact {
            Fact::Fault(fault, None) => return self.fault = Some(fault),
            Fact::Fault(fault, Some(call)) => return self.faults_by_call.extend([(call, fault)]),
            Fact::Consent { service, is_missing } => {
                let unauthorized = &mut self.agent(&branch).unauthorized;
                if is_missing {
                    unauthorized.insert(service);
                } else {
                    unauthorized.remove(&service);
                }
                return;
            }
            Fact::RawError(error) => return self.raw_error = Some(error),
            Fact::ParallelStart => return self.parallels.push(path),
            Fact::ParallelEnd { has_failed } => {
                self.parallels.pop();
                match has_failed {
                    // The branch's own error says more.
                    true if self.has_failed => return,
                    true => Fact::Outcome(endings::failure(
                        Some("a parallel branch failed".into()),
                        None,
                    )),
                    false => Fact::CompositionEnd,
                }
            }
            Fact::CompositionFailed if self.has_failed => return,
            Fact::CompositionFailed => {
                Fact::Outcome(endings::failure(Some("a step of a composition failed".into()), None))
            }
            Fact::PromptDenied(outcome) if !self.agent(&branch).is_starting => {
                self.apply_denial(&branch, builder);
                return self.agent(&branch).denial = Some((outcome, stamp));
            }
            // The middleware's own event has said why, unless the sink left it out.
            Fact::AnswerWithheld(_) if self.has_failed => return,
            Fact::TurnStart(_) => {
                builder.complete_derived_turn();
                fact
            }
            Fact::TurnEnd(_) => {
                self.apply_denial(&branch, builder);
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
                self.has_failed = false;
                let agent = self.agent(&builder.branch);
                *agent =
                    Agent { is_starting: true, denial: agent.denial.take(), ..Agent::default() };
                builder.begin_turn(start);
                self.apply_denial(&builder.branch.clone(), builder);
            }
            Fact::TurnEnd(mut ending) => {
                let Agent { verdict, mut unauthorized, .. } =
                    self.agents.remove(&builder.branch).unwrap_or_default();
                let verdicts = [unauthorized.pop_first().map(endings::missing_consent), verdict];
                let verdicts = verdicts.into_iter().flatten().map(|verdict| *verdict);
                ending.outcome = verdicts.fold(ending.outcome, endings::settle);
                self.has_failed |= ending.outcome.status.is_aborted();
                builder.end(*ending);
            }
            Fact::Request { model, .. } => {
                self.agent(&builder.branch).is_starting = false;
                builder.request(model);
            }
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
                let own = result.call.id.as_ref().and_then(|id| self.faults_by_call.remove(id));
                result.fault = own.or(self.fault.take()).or(result.fault);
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
            Fact::Outcome(outcome) => {
                // A run that pauses to ask for consent does not throw for the lack of it.
                if outcome.status == Status::Paused {
                    self.agents.values_mut().for_each(|agent| agent.unauthorized.clear());
                }
                self.has_failed |= outcome.status.is_aborted();
                builder.set_outcome(*outcome);
            }
            Fact::Verdict(outcome)
            | Fact::PromptDenied(outcome)
            | Fact::AnswerWithheld(outcome) => {
                self.apply_verdict(outcome, builder);
            }
            Fact::CompositionEnd => builder.complete_derived_turn(),
            Fact::Fault(..)
            | Fact::Consent { .. }
            | Fact::RawError(_)
            | Fact::CompositionFailed
            | Fact::ParallelStart
            | Fact::ParallelEnd { .. } => {}
        }
    }

    /// Keeps a verdict for the turn's end. A failure is recorded at once, as no end may follow.
    fn apply_verdict(&mut self, outcome: Box<Outcome>, builder: &mut ConversationBuilder) {
        let has_failed = outcome.status == Status::Failed;
        self.has_failed |= has_failed;
        let agent = self.agent(&builder.branch);
        agent.is_starting = false;
        if agent.verdict.as_ref().is_some_and(|earlier| !endings::replaces(&outcome, earlier)) {
            return;
        }
        if has_failed {
            builder.set_outcome(Outcome::clone(&outcome));
        }
        agent.verdict = Some(outcome);
    }

    /// Records a refusal that came before its turn, if there is one.
    fn apply_denial(&mut self, branch: &Option<Arc<str>>, builder: &mut ConversationBuilder) {
        if let Some((outcome, stamp)) = self.agent(branch).denial.take() {
            builder.at(stamp).branch.clone_from(branch);
            self.apply_verdict(outcome, builder);
        }
    }

    /// The run is over, so a refusal that still waits gets no turn.
    pub(super) fn finish(mut self, builder: &mut ConversationBuilder) {
        let branches: Vec<_> = self.agents.keys().cloned().collect();
        branches.iter().for_each(|branch| self.apply_denial(branch, builder));
    }

    fn agent(&mut self, branch: &Option<Arc<str>>) -> &mut Agent {
        self.agents.entry(branch.clone()).or_default()
    }

    /// The branch of the innermost running Parallel that `path` leads into.
    fn branch(&self, path: &[String]) -> Option<Arc<str>> {
        let mut innermost = self.parallels.iter().rev().take(crate::limits::JSON_DEPTH);
        innermost
            .find_map(|parallel| path.strip_prefix(&parallel[..])?.first())
            .map(|name| name.as_str().into())
    }
}
