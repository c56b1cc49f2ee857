//! One list of messages, as a conversation.

use super::message::{Message, Response, ToolCall};
use crate::build::{ConversationBuilder, Endings, Reply};
use crate::dialect::content::Sorted;
use crate::dialect::provider::ToolDefinition;
use crate::model::{Call, ToolStep};
use crate::place::Place;

#[derive(Default)]
pub(super) struct Request {
    pub messages: Vec<(Message, Place)>,
    pub tools: Option<Vec<ToolDefinition>>,
    pub model: Option<String>,
}

impl Request {
    pub(super) fn into_conversation(self, source: Place) -> ConversationBuilder {
        let mut builder = ConversationBuilder::new(source, Endings::OfRequest);
        builder.meta.records = self.messages.len() as u64;
        if let Some(tools) = self.tools {
            builder.offer(ToolDefinition::names(tools));
        }
        for (message, place) in self.messages {
            builder.at(place);
            match message {
                Message::System => {}
                Message::User { content } => add_user(content.into(), &mut builder),
                Message::Assistant(response) => {
                    builder.reply(Reply { model: self.model.clone(), ..response.into() });
                }
                Message::Tool(message) => add_result(message.into(), &mut builder),
            }
        }
        builder
    }
}

fn add_user(mut blocks: Sorted, builder: &mut ConversationBuilder) {
    std::mem::take(&mut blocks.results).into_iter().for_each(|step| add_result(step, builder));
    let Some(text) = blocks.into_prompt() else { return };
    match builder.open_turn() {
        Some(turn) if !turn.has_steps() => builder.add_to_prompt(text),
        _ => builder.prompt(text),
    }
}

fn add_result(step: ToolStep, builder: &mut ConversationBuilder) {
    builder.turn();
    builder.result(step);
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        let mut blocks = response.content.map(Sorted::from).unwrap_or_default();
        let older = response.function_call.map(|it| ToolCall { id: None, function: Some(it) });
        blocks.calls.extend(response.tool_calls.into_iter().chain(older).map(Call::from));
        let refusal = response.refusal.filter(|refusal| !refusal.is_empty());
        let stop_reason = response.stop_reason.or(refusal.as_ref().map(|_| "refusal".into()));
        blocks.texts.extend(refusal);
        blocks.thoughts.splice(..0, response.reasoning_content);
        Self { stop_reason, ..blocks.into_reply() }
    }
}
