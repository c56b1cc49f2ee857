//! The events of OpenHands' SDK.

use foldhash::HashMap;
use serde::Deserialize;

use super::event::Body;
use super::session::{FINISH, Session, named_reason, result_of};
use super::state::{Fields, Spent, State, Stats};
use crate::build::{Reply, Stamp};
use crate::dialect::content::{Content, Parts, Sorted, paragraphs};
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Flaw, Peek, Text, Value};
use crate::model::{Call, Category, Outcome, Status, ToolFault, ToolStep};

/// Words in the code of an error, and what they mean. The error's text may have been reworded.
const CODES: [(&str, Category); 5] = [
    ("LLMAuthenticationError", Category::AuthFailed),
    ("MaxIterationsReached", Category::RecursionLimit),
    ("MaxBudgetReached", Category::Unknown),
    ("RateLimit", Category::RateLimited),
    ("ContextWindow", Category::ContextOverflow),
];

#[derive(Deserialize)]
#[serde(rename = "kind")]
pub(super) enum Event {
    #[serde(rename = "SystemPromptEvent")]
    SystemPrompt {
        parent_id: Option<String>,
        tools: Option<Vec<Tool>>,
    },
    #[serde(rename = "MessageEvent")]
    Message {
        source: String,
        llm_message: Message,
        llm_response_id: Option<String>,
    },
    #[serde(rename = "ActionEvent")]
    Action(Action),
    #[serde(
        rename = "ObservationEvent",
        alias = "AgentErrorEvent",
        alias = "UserRejectObservation"
    )]
    Result(ToolResult),
    #[serde(rename = "ConversationErrorEvent")]
    Error {
        code: Option<Text>,
        detail: Option<Text>,
    },
    #[serde(rename = "PauseEvent")]
    Pause,
    #[serde(rename = "InterruptEvent")]
    Interrupt,
    #[serde(rename = "ConversationStateUpdateEvent")]
    StateUpdate {
        key: String,
        value: Option<Value>,
    },
    Condensation {
        llm_response_id: Option<String>,
    },
    #[serde(rename = "CondensationRequest", alias = "CondensationSummaryEvent")]
    #[serde(alias = "HookExecutionEvent", alias = "LLMCompletionLogEvent")]
    #[serde(alias = "SecurityAnalysisEvent", alias = "StreamingDeltaEvent", alias = "TokenEvent")]
    Bookkeeping,
    #[serde(rename = "$unknown")]
    Unknown(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
pub(super) struct Tool {
    name: Option<String>,
    /// The name, unless the tool has a title of its own.
    title: Option<String>,
    #[serde(alias = "mcp_tool")]
    function: Option<ToolDefinition>,
}

#[derive(Deserialize)]
pub(super) struct Message {
    content: Content,
    reasoning_content: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct Action {
    thought: Option<Content>,
    reasoning_content: Option<Text>,
    /// The arguments once they were validated, and so missing for an invalid call.
    action: Option<Value>,
    tool_name: Option<Text>,
    tool_call_id: Option<Text>,
    tool_call: Option<RawCall>,
    llm_response_id: Option<String>,
}

#[derive(Deserialize)]
struct RawCall {
    arguments: Value,
}

#[derive(Deserialize)]
struct Finish {
    message: Option<Text>,
}

/// It has one of `observation`, `error` and `rejection_reason`.
#[derive(Deserialize)]
pub(super) struct ToolResult {
    tool_name: Option<Text>,
    tool_call_id: Option<Text>,
    observation: Option<Observation>,
    error: Option<Text>,
    rejection_reason: Option<Text>,
    rejection_source: Option<String>,
}

#[derive(Deserialize)]
struct Observation {
    content: Option<Parts>,
    /// Where the first versions have the text.
    output: Option<Text>,
    #[serde(default)]
    is_error: bool,
    exit_code: Option<i64>,
}

pub(super) fn parse(kind: &str, event: Peek) -> Result<Body, Flaw> {
    Ok(match json::parse(event.bytes())? {
        Event::Unknown(_) => Body::Unknown(UnknownKind::new(kind, event)),
        known => Body::Sdk(Box::new(known)),
    })
}

impl Event {
    pub(super) fn is_first(&self) -> bool {
        matches!(self, Self::SystemPrompt { parent_id: None, .. })
    }
}

pub(super) struct Reader {
    state: Option<State>,
    /// The state's counts, by response. Each is taken out when its response comes.
    spent: HashMap<String, Spent>,
    /// The state has no such counts, so the running totals in the events must do.
    needs_totals: bool,
    /// The last `execution_status` since the agent acted.
    status: Option<(String, Stamp)>,
    /// The id of the `finish` call whose result is still to come, and the answer that it gave.
    finish: Option<(Option<Text>, Option<Text>)>,
}

impl Reader {
    pub(super) fn new(mut state: Option<State>) -> Self {
        let stats = state.as_mut().and_then(|state| state.fields.stats.take());
        let spent = stats.map(Stats::by_response).unwrap_or_default();
        Self { state, needs_totals: spent.is_empty(), spent, status: None, finish: None }
    }

    pub(super) fn take(&mut self, event: Event, stamp: Stamp, session: &mut Session) {
        match event {
            Event::SystemPrompt { tools: Some(tools), .. } => {
                let name = |it: Tool| {
                    it.function.and_then(ToolDefinition::into_name).or(it.name).or(it.title)
                };
                session.builder.offer(tools.into_iter().filter_map(name));
            }
            Event::Message { source, llm_message, llm_response_id } => {
                let blocks = Sorted::counting(llm_message.content, &mut session.unknown);
                match source.as_str() {
                    "user" => {
                        self.apply_status(session);
                        session.builder.at(stamp);
                        session.prompt(blocks.into_prompt());
                    }
                    "agent" => {
                        let reply = reply_of(blocks, llm_message.reasoning_content);
                        let answer = reply.text.clone();
                        self.reply(reply, llm_response_id, session);
                        session.answer(answer);
                    }
                    // The SDK or a hook tells the agent to go on.
                    _ => session.resume_from(&[Status::Completed]),
                }
            }
            Event::Action(action) => self.take_action(action, session),
            Event::Result(result) => self.take_result(result, session),
            Event::Error { code, detail } => {
                let termination = code.as_ref().and_then(|code| {
                    let (_, category) = CODES.iter().find(|(word, _)| code.contains(word))?;
                    Some(named_reason(*category, code))
                });
                session.fail(Outcome { termination, ..Outcome::failed(detail, code) });
            }
            Event::Pause => session.halt(Status::Paused),
            Event::Interrupt => session.halt(Status::Cancelled),
            Event::StateUpdate { key, value: Some(value) } => {
                self.update(&key, &value, stamp, session)
            }
            Event::Condensation { llm_response_id: Some(id) } => {
                session.builder.tokens(self.spent.remove(&id).unwrap_or_default().usage);
            }
            _ => {}
        }
    }

    pub(super) fn finish(mut self, session: &mut Session) {
        if let Some(State { place, fields }) = self.state.take() {
            session.builder.meta.session_id = fields.id;
            self.status = fields.execution_status.map(|it| (it, place.into())).or(self.status);
        }
        self.apply_status(session);
    }

    fn reply(&mut self, reply: Reply, id: Option<String>, session: &mut Session) {
        let id = id.filter(|id| !id.is_empty());
        let Spent { model, usage } =
            id.as_ref().and_then(|id| self.spent.remove(id)).unwrap_or_default();
        self.status = None;
        session.reply(Reply { id, model, usage: usage.recorded(), ..reply });
    }

    fn take_action(&mut self, event: Action, session: &mut Session) {
        let mut reply = Reply::default();
        if !event.llm_response_id.as_ref().is_some_and(|id| session.builder.has_response(id)) {
            let blocks = event.thought.map(|it| Sorted::counting(it, &mut session.unknown));
            reply = reply_of(blocks.unwrap_or_default(), event.reasoning_content);
        }
        let is_finish = event.tool_name.as_deref() == Some(FINISH);
        match event.action.as_ref().filter(|_| is_finish).and_then(Value::parse) {
            Some(Finish { message }) => {
                let message = message.filter(|it| !it.is_empty());
                let answer = message.clone().or_else(|| reply.text.clone());
                reply.text = paragraphs(reply.text.into_iter().chain(message));
                self.reply(reply, event.llm_response_id, session);
                session.answer(answer.clone());
                self.finish = Some((event.tool_call_id, answer));
            }
            None => {
                let args = event.tool_call.map(|it| it.arguments.decoded()).or(event.action);
                reply.calls.push(Call::new(event.tool_name, event.tool_call_id, args));
                self.reply(reply, event.llm_response_id, session);
            }
        }
    }

    fn take_result(&mut self, event: ToolResult, session: &mut Session) {
        let ToolResult { tool_name, tool_call_id: id, observation, .. } = event;
        if let Some((_, answer)) = self.finish.take_if(|(finish, _)| *finish == id) {
            return match observation {
                Some(_) => session.answer(answer),
                None => session.resume_from(&[Status::Completed]),
            };
        }
        let mut result = match observation {
            Some(Observation { content, output, is_error, exit_code }) => {
                session.unknown.extend(content.iter().flat_map(Parts::unknown_kinds));
                let result =
                    result_of(id, content.and_then(Parts::into_text).or(output), exit_code);
                ToolStep { is_error: is_error || result.is_error, ..result }
            }
            None => {
                let is_by_hook = event.rejection_source.as_deref() == Some("hook");
                let refusal = if is_by_hook { ToolFault::Denied } else { ToolFault::RefusedByUser };
                let fault = event.rejection_reason.is_some().then_some(refusal);
                let result = result_of(id, event.error.or(event.rejection_reason), None);
                ToolStep { is_error: true, fault, ..result }
            }
        };
        result.call.name = tool_name.unwrap_or(result.call.name);
        session.result(result);
    }

    /// A server reports changes to the state as events.
    fn update(&mut self, key: &str, value: &Value, stamp: Stamp, session: &mut Session) {
        let none = Fields::default();
        let Fields { id, execution_status, stats } = match key {
            "full_state" => value.parse().unwrap_or(none),
            "execution_status" | "agent_status" => {
                Fields { execution_status: value.parse(), ..none }
            }
            "stats" => Fields { stats: value.parse(), ..none },
            _ => none,
        };
        session.builder.meta.fill(id, None, None);
        self.status = execution_status.map(|it| (it, stamp)).or(self.status.take());
        if self.needs_totals {
            session.total = stats.and_then(|stats| stats.total()).or(session.total);
        }
    }

    /// The status only speaks for a turn whose events give no ending.
    fn apply_status(&mut self, session: &mut Session) {
        let Some((status, stamp)) = self.status.take() else { return };
        if session.has_ended() {
            return;
        }
        session.builder.at(stamp);
        match status.as_str() {
            "error" => session.fail(Outcome::failed(None, None)),
            "stuck" => {
                let termination = Some(named_reason(Category::ToolLoopGuard, &status));
                session.fail(Outcome { termination, ..Outcome::failed(None, None) });
            }
            "paused" | "waiting_for_confirmation" => session.halt(Status::Paused),
            _ => {}
        }
    }
}

fn reply_of(mut blocks: Sorted, reasoning: Option<Text>) -> Reply {
    blocks.thoughts.splice(..0, reasoning);
    blocks.into_reply()
}
