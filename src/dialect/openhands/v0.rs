//! The actions and observations of OpenHands 0.x.

use foldhash::HashMap;
use serde::Deserialize;

use super::event::Body;
use super::session::{FINISH, Session, named_reason, result_of};
use super::state::Metrics;
use crate::build::{Reply, StepId};
use crate::dialect::completion::Completion;
use crate::dialect::content::paragraphs;
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Flaw, Peek, Text, Value};
use crate::model::{Call, Category, Outcome, Status, ToolFault, ToolStep};

/// The actions that use a tool. Early versions record no response for them.
#[rustfmt::skip]
const CALLS: [&str; 11] = [
    "browse", "browse_interactive", "call_tool_mcp", "delegate", "edit", "read", "run", "run_ipython",
    "task_tracking", "think", "write",
];

/// The other known kinds of action and observation. Most are bookkeeping.
#[rustfmt::skip]
const OTHERS: [&str; 22] = [
    "agent_state_changed", "change_agent_state", "condensation", "condensation_request", "condense",
    "download", "error", "finish", "loop_detection", "loop_recovery", "mcp", "message", "null",
    "pause", "recall", "reject", "resume", "start", "stop", "success", "system", "user_rejected",
];

/// What the reason of an `error` state says, what that means, and the name that it goes by.
#[rustfmt::skip]
const FAILURES: [(&str, Category, &str); 10] = [
    ("reached maximum iteration", Category::RecursionLimit, "max-iterations"),
    ("reached maximum budget", Category::Unknown, "cost-budget"),
    ("stuck in a loop", Category::ToolLoopGuard, "stuck"),
    ("LLMContextWindowExceedError", Category::ContextOverflow, "LLMContextWindowExceedError"),
    ("ERROR_LLM_AUTHENTICATION", Category::AuthFailed, "ERROR_LLM_AUTHENTICATION"),
    ("ERROR_LLM_SERVICE_UNAVAILABLE", Category::ProviderError, "ERROR_LLM_SERVICE_UNAVAILABLE"),
    ("ERROR_LLM_INTERNAL_SERVER", Category::ProviderError, "ERROR_LLM_INTERNAL_SERVER_ERROR"),
    ("ERROR_LLM_OUT_OF_CREDITS", Category::OutOfCredit, "ERROR_LLM_OUT_OF_CREDITS"),
    ("ERROR_LLM_CONTENT_POLICY", Category::ContentRefusal, "ERROR_LLM_CONTENT_POLICY_VIOLATION"),
    ("AGENT_RATE_LIMITED", Category::RateLimited, "AGENT_RATE_LIMITED_STOPPED_MESSAGE"),
];

#[derive(Deserialize)]
pub(super) struct Event {
    id: Option<i64>,
    source: Option<String>,
    action: Option<String>,
    args: Option<Value>,
    observation: Option<String>,
    /// The id of the action that an observation answers.
    cause: Option<i64>,
    content: Option<Text>,
    extras: Option<Extras>,
    tool_call_metadata: Option<Metadata>,
    llm_metrics: Option<Metrics>,
}

#[derive(Default, Deserialize)]
struct Args {
    content: Option<Text>,
    thought: Option<Text>,
    final_thought: Option<Text>,
    tools: Option<Vec<ToolDefinition>>,
    openhands_version: Option<String>,
}

#[derive(Default, Deserialize)]
struct Extras {
    agent_state: Option<String>,
    reason: Option<Text>,
    error_id: Option<String>,
    exit_code: Option<i64>,
    metadata: Option<Command>,
}

#[derive(Deserialize)]
struct Command {
    exit_code: i64,
}

/// Each action and observation of a response repeats that response whole.
#[derive(Deserialize)]
struct Metadata {
    function_name: Option<Text>,
    tool_call_id: Option<Text>,
    model_response: Option<Completion>,
}

pub(super) fn parse(event: Peek) -> Result<Body, Flaw> {
    let parsed: Box<Event> = json::parse(event.bytes())?;
    let kind = parsed.action.as_deref().or(parsed.observation.as_deref()).ok_or(Flaw::Shape)?;
    let is_known =
        parsed.tool_call_metadata.is_some() || CALLS.contains(&kind) || OTHERS.contains(&kind);
    Ok(if is_known { Body::V0(parsed) } else { Body::Unknown(UnknownKind::new(kind, event)) })
}

pub(super) fn failure(error: Option<Text>) -> Outcome {
    let known =
        error.as_ref().and_then(|it| FAILURES.iter().find(|(words, ..)| it.contains(words)));
    let termination = known.map(|&(_, category, name)| named_reason(category, name));
    Outcome { termination, ..Outcome::failed(error, None) }
}

#[derive(Default)]
pub(super) struct Reader {
    /// By the ids of a response and of its first call, since either may be used again.
    responses: HashMap<(Option<String>, Option<Text>), StepId>,
    /// The waiting calls that have no metadata, by their action's id.
    bare_calls: HashMap<i64, Call>,
    /// The id of the `delegate` action whose sub-agent is at work.
    delegation: Option<i64>,
    /// An error that answers no call. Early versions give an `error` state no other reason.
    loose_error: Option<Text>,
}

impl Reader {
    pub(super) fn take(&mut self, mut event: Event, session: &mut Session) {
        let total = event.llm_metrics.as_ref().and_then(Metrics::total);
        match event.action.take() {
            Some(action) => self.take_action(&action, event, session),
            None => self.take_observation(event, session),
        }
        session.total = total.or(session.total);
    }

    fn take_action(&mut self, action: &str, event: Event, session: &mut Session) {
        let args: Args = event.args.as_ref().and_then(Value::parse).unwrap_or_default();
        let source = event.source.as_deref();
        if action == "system" {
            args.tools.into_iter().for_each(|it| session.builder.offer(ToolDefinition::names(it)));
            session.builder.meta.version = args.openhands_version;
            return;
        } else if (action, source) == ("message", Some("user")) {
            // A sub-agent is given its task as if by the user.
            let is_task = args.content.as_ref().is_some_and(|it| it.starts_with("TASK: "));
            if !(is_task && self.delegation.is_some()) {
                self.loose_error = None;
                session.prompt(args.content);
            }
            return;
        } else if source != Some("agent") && event.tool_call_metadata.is_none() {
            return;
        }

        let (name, id, response) = match event.tool_call_metadata {
            Some(it) => (it.function_name, it.tool_call_id, it.model_response),
            None => (None, None, None),
        };
        let is_answer = matches!(action, FINISH | "reject" | "message");
        let step = match response.and_then(|it| self.respond(it, session)) {
            Some(step) => step,
            None if is_answer => {
                session.reply(Reply { text: args.content.or(args.thought), ..Reply::default() })
            }
            None if name.is_some() || CALLS.contains(&action) => {
                let call = Call::new(name.or_else(|| Some(action.into())), id, event.args);
                self.bare_calls
                    .extend(event.id.map(|id| (id, Call { args: None, ..call.clone() })));
                session.reply(Reply { text: args.thought, calls: vec![call], ..Reply::default() })
            }
            None => return,
        };
        self.loose_error = None;
        if action == "delegate" {
            self.delegation = event.id;
        } else if is_answer {
            let content = &mut session.builder.response_mut(step).content;
            let answer = args.final_thought.filter(|it| !it.is_empty());
            let parts = [Some(content.clone()), answer.clone()].into_iter().flatten();
            let whole = paragraphs(parts.filter(|it| !it.is_empty()));
            *content = whole.clone().unwrap_or_default();
            session.answer(answer.or(whole));
        }
    }

    /// Adds the response unless it has been added. `None` if it was saved without its message.
    fn respond(&mut self, response: Completion, session: &mut Session) -> Option<StepId> {
        let id = response.id.clone();
        let mut reply = response.into_reply(&mut session.unknown);
        let key = (id, reply.calls.first()?.id.clone());
        reply.calls.retain(|call| call.name.as_str() != FINISH);
        Some(*self.responses.entry(key).or_insert_with(|| session.reply(reply)))
    }

    fn take_observation(&mut self, event: Event, session: &mut Session) {
        let (kind, extras) =
            (event.observation.unwrap_or_default(), event.extras.unwrap_or_default());
        let cause = match kind.as_str() {
            "null" => return,
            "agent_state_changed" => return self.change_state(extras, session),
            "delegate" => {
                // The last answer was the sub-agent's, and so was any failure.
                session.resume_from(&[Status::Completed, Status::Failed]);
                self.delegation.take().or(event.cause)
            }
            _ => event.cause,
        };
        let call =
            match (cause.and_then(|it| self.bare_calls.remove(&it)), event.tool_call_metadata) {
                (Some(call), _) => call,
                (None, Some(Metadata { function_name, tool_call_id, model_response })) => {
                    // This makes up for an action that was lost.
                    model_response.and_then(|it| self.respond(it, session));
                    Call::new(function_name, tool_call_id, None)
                }
                (None, None) if kind == "error" && event.source.as_deref() != Some("user") => {
                    // As a rule it is about a response that could not be used, so the model is asked again.
                    session.builder.retry(event.content.clone());
                    self.loose_error = event.content;
                    return;
                }
                (None, None) => return,
            };
        let code = extras.metadata.map(|it| it.exit_code).or(extras.exit_code);
        let mut result = ToolStep { call, ..result_of(None, event.content, code) };
        let is_stopped = extras.error_id.is_some_and(|id| id.ends_with("NOT_EXECUTED_STOPPED"));
        result.is_error |= matches!(kind.as_str(), "error" | "user_rejected");
        result.fault = (kind == "user_rejected" || is_stopped).then_some(ToolFault::RefusedByUser);
        if result.call.name.as_str() != FINISH {
            session.result(result);
        }
    }

    fn change_state(&mut self, extras: Extras, session: &mut Session) {
        match extras.agent_state.as_deref().unwrap_or_default() {
            "error" => {
                let reason = extras.reason.filter(|it| !it.is_empty()).or(self.loose_error.take());
                // The state is announced again whenever the conversation is opened.
                if reason.is_some() || !session.has_ended() {
                    session.fail(failure(reason));
                }
            }
            "stopped" => session.halt(Status::Cancelled),
            "paused" | "awaiting_user_confirmation" => session.halt(Status::Paused),
            "running" | "user_confirmed" | "user_rejected" => {
                session.resume_from(&[Status::Paused, Status::Cancelled]);
            }
            _ => {}
        }
    }
}
