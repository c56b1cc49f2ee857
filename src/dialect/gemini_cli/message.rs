//! One message of a Gemini CLI session, and what it adds to the conversation.

use foldhash::HashMap;
use serde::Deserialize;

use super::chat::Chat;
use super::parts::Parts;
use super::tokens::Tokens;
use super::wording::{self, UserText};
use crate::build::{Ending, Reply, Stamp, Time};
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::json::{Peek, Text, Value};
use crate::model::{Call, Outcome, ToolStep};
use crate::place::Place;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    pub id: Option<String>,
    timestamp: Option<Time>,
    r#type: String,
    #[serde(default)]
    content: Parts,
    /// What was typed, before the files that it names were put in.
    display_content: Option<Parts>,
    model: Option<String>,
    thoughts: Option<Vec<Thought>>,
    tokens: Option<Tokens>,
    #[serde(default)]
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct Thought {
    subject: Option<Text>,
    description: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall {
    id: Option<Text>,
    name: Option<Text>,
    args: Option<Value>,
    status: Option<String>,
    result: Option<Parts>,
    /// When it got this status.
    timestamp: Option<Time>,
    /// The session of the sub-agent that it started.
    agent_id: Option<Text>,
}

/// The results that the next user message repeats for the model, by the id of the call.
pub(super) type Repeated<'a> = HashMap<&'a Text, &'a ToolStep>;

impl Message {
    pub(super) fn is_response(&self) -> bool {
        self.r#type == "gemini"
    }

    /// A response that was saved as it came from the model, and not copied from the history.
    pub(super) fn is_original_response(&self) -> bool {
        self.is_response() && (self.model.is_some() || self.tokens.is_some())
    }

    pub(super) fn is_prompt(&self) -> bool {
        let text = self.content.texts.first().filter(|_| self.r#type == "user");
        text.is_some_and(|text| matches!(UserText::of(text), UserText::Prompt))
    }

    pub(super) fn repeated_results(&self) -> impl Iterator<Item = (&Text, &ToolStep)> {
        let is_real = |it: &&ToolStep| {
            it.result.as_ref().is_none_or(|it| it.as_str() != wording::LOST_RESULT)
        };
        let results = self.content.results.iter().filter(is_real);
        results.filter_map(|step| Some((step.call.id.as_ref()?, step)))
    }

    pub(super) fn add_to(
        mut self,
        chat: &mut Chat,
        place: Place,
        repeated: &Repeated,
        unknown: &mut UnknownKinds,
    ) {
        let stamp = Stamp::new(place, self.timestamp);
        unknown.extend(self.content.unknown.drain(..));
        let first_text = self.content.texts.first().or(self.content.thoughts.first());
        let is_any = |texts: &[&str]| first_text.is_some_and(|it| texts.contains(&it.trim()));
        match self.r#type.as_str() {
            "user" => self.add_prompt(chat, stamp),
            "gemini" if self.model.is_none() && is_any(&wording::FILLERS) => {}
            "gemini" => self.add_response(chat, &stamp, repeated),
            "error" => chat.error(Outcome::failed(paragraphs(self.content.texts), None), &stamp),
            "info" if is_any(&[wording::CANCELLED]) => chat.cancel(&stamp),
            "info" | "warning" => {}
            kind => unknown.add(UnknownKind::new(&format!("message/{kind}"), Peek::default())),
        }
    }

    fn add_prompt(self, chat: &mut Chat, stamp: Stamp) {
        // These repeat the last response's results, unless the line that had its calls is lost.
        let last = chat.builder.open_turn().and_then(|turn| turn.responses().next_back());
        if last.is_some_and(|response| response.call_count() == 0) {
            for (id, result) in self.repeated_results() {
                if chat.builder.find_call(id).is_none() {
                    chat.result(result.clone(), false, &stamp);
                }
            }
        }
        let typed = self.display_content.and_then(Parts::into_prompt);
        let Some(text) = typed.or_else(|| self.content.into_prompt()) else { return };
        match UserText::of(&text) {
            UserText::Prompt => chat.prompt(text, &stamp),
            UserText::Command => chat.command = Some((text, stamp)),
            UserText::Nudge => chat.nudge(),
            UserText::Context => {}
        }
    }

    fn add_response(self, chat: &mut Chat, stamp: &Stamp, repeated: &Repeated) {
        let mut reply = Reply {
            id: self.id.zip(self.timestamp).map(|(id, time)| format!("{id} {}", time.0)),
            model: self.model,
            usage: self.tokens.and_then(Tokens::into_usage),
            ..self.content.into_reply()
        };
        let thoughts = self.thoughts.into_iter().flatten();
        let thoughts = thoughts.flat_map(|it| [it.subject, it.description]).flatten();
        reply.reasoning = paragraphs(thoughts.filter(|it| !it.is_empty())).or(reply.reasoning);

        // A copy from the history has its calls among its parts, and nothing of how they went.
        let mut tool_calls = self.tool_calls;
        if tool_calls.is_empty() {
            tool_calls.extend(reply.calls.drain(..).map(ToolCall::from));
        }
        let call = |it: &mut ToolCall| Call::new(it.name.clone(), it.id.clone(), it.args.take());
        reply.calls = tool_calls.iter_mut().map(call).collect();
        let report = reply.calls.iter().find(|it| it.name.as_str() == COMPLETE_TASK).map(report_in);
        chat.reply(reply, stamp);

        let completes =
            |it: &ToolCall| it.name.as_deref() == Some(COMPLETE_TASK) && it.is("success");
        let is_complete = tool_calls.iter().any(completes);
        for mut call in tool_calls {
            chat.launches.extend(call.agent_id.take().map(|agent| (agent, call.id.clone())));
            let returned = Stamp::new(stamp.place.clone(), call.timestamp);
            let is_cancelled = call.is("cancelled");
            if let Some(result) = call.into_result(repeated) {
                chat.result(result, is_cancelled, &returned);
            }
        }
        if is_complete {
            chat.builder.turn().may_end(Ending::completed(report.flatten()));
        }
    }
}

/// The tool by which a sub-agent hands in its answer. The model is not asked again after it.
const COMPLETE_TASK: &str = "complete_task";

fn report_in(call: &Call) -> Option<Text> {
    #[derive(Deserialize)]
    struct Arguments {
        result: Value,
    }
    let args = call.args.as_ref()?;
    Some(args.parse().map_or_else(|| args.clone(), |it: Arguments| it.result).into_text())
}

impl From<Call> for ToolCall {
    fn from(Call { name, id, args }: Call) -> Self {
        Self {
            id,
            name: Some(name),
            args,
            status: None,
            result: None,
            timestamp: None,
            agent_id: None,
        }
    }
}

impl ToolCall {
    fn is(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    /// `None` if it never returned.
    fn into_result(self, repeated: &Repeated) -> Option<ToolStep> {
        let has_failed = self.is("error") || self.is("cancelled");
        let has_returned = has_failed || self.is("success");
        let Parts { mut results, texts, .. } = self.result.unwrap_or_default();
        // A call can hold the results of its whole batch.
        let own = results.iter().position(|step| step.call.id == self.id).unwrap_or(0);
        let own = (has_returned && own < results.len()).then(|| results.swap_remove(own));
        let copy = || repeated.get(self.id.as_ref()?).map(|&step| step.clone());
        let bare = || ToolStep::answering(None, paragraphs(texts).map(Value::from), false);
        let step = own.or_else(copy).or_else(|| has_returned.then(bare))?;
        let is_error = step.is_error || has_failed;
        Some(ToolStep { call: Call::new(self.name, self.id, None), is_error, ..step })
    }
}
