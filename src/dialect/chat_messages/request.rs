//! One list of messages, as a conversation.

use super::message::{Message, Response, ToolCall};
use crate::build::{ConversationBuilder, Endings, Reply};
use crate::dialect::content::Sorted;
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::model::{Call, ToolStep};
use crate::place::Place;

#[derive(Default)]
pub(super) struct Request {
    pub messages: Vec<(Message, Place)>,
    pub tools: Option<Vec<ToolDefinition>>,
    pub model: Option<String>,
}

impl Request {
    pub(super) fn into_conversation(
        self,
        source: Place,
        unknown: &mut UnknownKinds,
    ) -> ConversationBuilder {
        let mut builder = ConversationBuilder::new(source, Endings::OfRequest);
        builder.meta.records = self.messages.len() as u64;
        if let Some(tools) = self.tools {
            builder.offer(ToolDefinition::names(tools));
        }
        for (message, place) in self.messages {
            builder.at(place);
            match message {
                Message::System => {}
                Message::User { content } => {
                    add_user(Sorted::counting(content, unknown), &mut builder)
                }
                Message::Assistant(response) => {
                    builder
                        .reply(Reply { model: self.model.clone(), ..response.into_reply(unknown) });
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

impl Response {
    fn into_reply(self, unknown: &mut UnknownKinds) -> Reply {
        let mut blocks = self.content.map(|it| Sorted::counting(it, unknown)).unwrap_or_default();
        let older = self.function_call.map(|it| ToolCall { id: None, function: Some(it) });
        blocks.calls.extend(self.tool_calls.into_iter().chain(older).map(Call::from));
        let refusal = self.refusal.filter(|refusal| !refusal.is_empty());
        let stop_reason = self.stop_reason.or(refusal.as_ref().map(|_| "refusal".into()));
        blocks.texts.extend(refusal);
        blocks.thoughts.splice(..0, self.reasoning_content);
        Reply { stop_reason, ..blocks.into_reply() }
    }
}
