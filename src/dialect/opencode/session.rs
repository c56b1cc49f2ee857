//! Adds the messages of one session to its builder.

use foldhash::HashMap;

use super::message::{Error, Finish, Part, Progress, Tool};
use crate::build::{ConversationBuilder, Ending, Endings, Reply, Stamp};
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::Text;
use crate::model::{Call, Count, Outcome, Status, ToolFault};
use crate::place::Place;

pub(in crate::dialect) struct Session {
    pub builder: ConversationBuilder,
    pub parent_id: Option<Text>,
    /// The sessions that it started, each with the id of the first call that names it.
    pub sub_agents: HashMap<Text, Option<Text>>,
}

pub(super) struct AssistantMessage {
    pub id: Option<String>,
    pub model: Option<String>,
    /// The message's own copy of what its parts end with.
    pub totals: Finish,
    pub error: Option<Error>,
    /// It sums up the history for a compaction.
    pub is_summary: bool,
    pub parts: Vec<(Place, Part)>,
    pub began: Stamp,
    pub ended: Stamp,
}

/// What the model returned for one request. Early versions kept several in a message.
#[derive(Default)]
struct Response {
    has_started: bool,
    texts: Vec<Text>,
    thoughts: Vec<Text>,
    tools: Vec<(Place, Box<Tool>)>,
    finish: Option<Finish>,
}

impl Session {
    pub(super) fn new(file: Place, id: Option<Text>) -> Self {
        let mut builder = ConversationBuilder::new(file, Endings::Recorded);
        builder.meta.fill(id, Some("opencode".into()), None);
        Self { builder, parent_id: None, sub_agents: HashMap::default() }
    }

    pub(super) fn add_prompt(&mut self, at: Stamp, parts: Vec<Part>, unknown: &mut UnknownKinds) {
        let (mut texts, mut subtask, mut attachment) = (Vec::new(), None, None);
        for part in parts {
            match part {
                Part::Text { text, synthetic: false, ignored: false } => texts.extend(said(text)),
                Part::Subtask { prompt } => subtask = subtask.or(said(prompt)),
                Part::File { mime } => {
                    let is_image = mime.is_some_and(|mime| mime.starts_with("image/"));
                    attachment.get_or_insert(if is_image { "[image]" } else { "[file]" });
                }
                Part::Unknown(kind) => unknown.add(kind),
                _ => {}
            }
        }
        let Some(text) = paragraphs(texts).or(subtask).or(attachment.map(Text::from)) else {
            return;
        };
        self.builder.at(at).queue_prompt(text);
    }

    pub(super) fn add_answer(&mut self, message: AssistantMessage, unknown: &mut UnknownKinds) {
        let AssistantMessage { id, model, totals, error, is_summary, parts, began, ended } =
            message;
        self.builder.at(&began).turn();
        let outcome = error.map(Outcome::from);
        let is_cancelled = outcome.as_ref().is_some_and(|it| it.status == Status::Cancelled);
        let responses = self.split(parts, unknown);
        let (last, is_counted) =
            (responses.len() - 1, responses.iter().any(|it| it.finish.is_some()));

        for (position, response) in responses.into_iter().enumerate() {
            let Response { texts, thoughts, tools, finish, .. } = response;
            let totals = (position == last).then_some(&totals);
            let usage = finish.as_ref().or(totals.filter(|_| !is_counted)).and_then(Finish::usage);
            if is_summary {
                self.builder.tokens(usage.unwrap_or_default());
                continue;
            }
            let has_finished = finish.is_some();
            let reply = Reply {
                id: id.as_ref().and_then(|id| self.response_id(id, position)),
                text: paragraphs(texts),
                reasoning: paragraphs(thoughts),
                stop_reason: totals.and_then(|it| it.reason.clone()).or_else(|| finish?.reason),
                usage,
                ..Reply::default()
            };
            // The message's times do not tell when each of several requests was sent.
            let asked = Stamp::new(began.place.clone(), began.time.filter(|_| last == 0));
            self.builder.at(asked).request(model.clone());
            if has_finished || reply.text.is_some() || !tools.is_empty() {
                let is_final = has_finished
                    && tools.is_empty()
                    && !matches!(reply.stop_reason.as_deref(), Some("tool-calls" | "error"));
                self.add_steps(reply, tools, &ended, is_cancelled);
                let turn = self.builder.turn();
                if is_final {
                    turn.may_end(Ending::completed(turn.last_reply()));
                }
            } else {
                self.builder.tokens(usage.unwrap_or_default());
                let turn = self.builder.turn();
                *turn.partial_reasoning() = reply.reasoning;
                turn.expect_more();
            }
        }
        let turn = self.builder.at(ended).advance();
        match outcome {
            Some(outcome) if is_cancelled => turn.may_end(outcome),
            Some(outcome) => self.builder.error(outcome),
            None => {}
        }
    }

    /// The responses in a message's parts. There is at least one, which may be empty.
    fn split(&mut self, parts: Vec<(Place, Part)>, unknown: &mut UnknownKinds) -> Vec<Response> {
        let (mut responses, mut open) = (Vec::new(), Response::default());
        for (place, part) in parts {
            match part {
                Part::StepStart => {
                    if open.has_started || open.finish.is_some() {
                        responses.push(std::mem::take(&mut open));
                    }
                    open.has_started = true;
                }
                Part::Text { text, .. } => open.texts.extend(said(text)),
                Part::Reasoning { text } => open.thoughts.extend(said(text)),
                Part::Tool(tool) => open.tools.push((place, tool)),
                Part::StepFinish(finish) => {
                    // Where a start is lost, two responses make one step, but both were paid for.
                    let earlier = open.finish.replace(finish);
                    self.builder.tokens(earlier.and_then(|it| it.usage()).unwrap_or_default());
                }
                Part::Retry { error } => {
                    self.builder.retry(error.and_then(|error| Outcome::from(error).error));
                }
                Part::Unknown(kind) => unknown.add(kind),
                Part::File { .. } | Part::Subtask { .. } | Part::Aside => {}
            }
        }
        for (_, tool) in responses.iter_mut().chain([&mut open]).flat_map(|it| &mut it.tools) {
            let status = tool.state.status.take_if(|it| matches!(it, Progress::Unknown(_)));
            if let Some(Progress::Unknown(kind)) = status {
                unknown.add(kind);
            }
        }
        responses.push(open);
        responses
    }

    /// What tells a response in a second recording of this session. `None` if this one repeats it.
    fn response_id(&self, message: &str, position: usize) -> Option<String> {
        let id = format!("{} {message} {position}", self.builder.meta.session_id.as_ref()?);
        (!self.builder.has_response(&id)).then_some(id)
    }

    fn add_steps(
        &mut self,
        reply: Reply,
        tools: Vec<(Place, Box<Tool>)>,
        ended: &Stamp,
        is_cancelled: bool,
    ) {
        // A message ends only when its tools do, so the first call stands for the response's end.
        let first_call = tools.iter().filter_map(|(_, tool)| tool.state.times().0).min();
        let builder = self.builder.at(Stamp::new(ended.place.clone(), first_call.or(ended.time)));
        let step = builder.reply(reply);
        builder.response_mut(step).tool_call_count = Some(Count::Whole(tools.len() as u64));

        for (place, tool) in tools {
            let Tool { name, id, mut state } = *tool;
            if let Some(child) = state.metadata.as_mut().and_then(|it| it.session_id.take()) {
                self.sub_agents.entry(child).or_insert_with(|| id.clone());
            }
            // OpenCode hands a call that fits no tool to one of this name, which never fails.
            let misfit = (name.as_deref() == Some("invalid")).then_some(ToolFault::Failed);
            let (start, end) = state.times();
            let call = Call::new(name, id, state.input.take());
            let call = builder.at(Stamp::new(place.clone(), start)).call(call);
            if matches!(state.status, Some(Progress::Completed | Progress::Error)) {
                let mut result = state.into_result(is_cancelled);
                result.fault = result.fault.or(misfit);
                builder.at(Stamp::new(place, end)).answer(call, result);
            }
        }
    }
}

/// The text, unless it is blank.
fn said(text: Option<Text>) -> Option<Text> {
    text.filter(|text| !text.trim_start().is_empty())
}
