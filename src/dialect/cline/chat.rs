//! Adds the messages of a session to its builder.

use serde::Deserialize;

use super::markup::split_element;
use super::message::{self, Block, Message, Metadata, Role, ToolResult};
use crate::build::{ConversationBuilder, Ending, Reply};
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::json::{Peek, Text};
use crate::model::{Outcome, ToolStep};

/// The tool with which a run that nobody attends gives its answer. No response follows its result.
const SUBMIT: &str = "submit_and_exit";

#[derive(Deserialize)]
struct Submission {
    summary: Text,
}

pub(super) fn add(
    role: Role,
    mut message: Message,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    let (model, usage) = (message.model(), message.usage());
    let metadata = message.metadata.take().unwrap_or_default();
    let blocks = message.into_blocks();
    if metadata.display_role.as_deref() == Some("error") {
        builder.uses_models(model);
        builder.error(Outcome::failed(paragraphs(message::sort(blocks, unknown).texts), None));
    } else if metadata.display_only {
        // A notice for the user says nothing of the conversation.
    } else if role == Role::User {
        add_request(blocks, &metadata, builder, unknown);
    } else {
        builder.assume_request();
        builder.reply(Reply { model, usage, ..message::sort(blocks, unknown).into_reply() });
        return;
    }
    usage.into_iter().for_each(|usage| builder.tokens(usage));
}

fn add_request(
    mut blocks: Vec<Block>,
    metadata: &Metadata,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    let mut attachment = None;
    for block in &mut blocks {
        match block {
            Block::ToolResult(result) => add_result(result, builder, unknown),
            Block::Image => attachment = attachment.or(Some("[image]")),
            Block::File => attachment = attachment.or(Some("[file]")),
            _ => {}
        }
    }
    let texts = message::sort(blocks, unknown).texts.into_iter().filter_map(|text| typed(&text));
    let Some(text) = paragraphs(texts).or(attachment.map(Text::from)) else { return };
    if metadata.user_run_span == Some(0) {
        builder.turn().expect_more();
        let is_reminder = metadata.display_role.is_some() || text.starts_with("[SYSTEM]");
        if !is_reminder {
            builder.add_to_prompt(text);
        }
        return;
    }
    builder.queue_prompt(text);
}

fn add_result(
    result: &mut ToolResult,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    let text = result.take_text(unknown);
    let flag = reports_failure(&text).then_some(true).or(result.is_error);
    let step = ToolStep::answering(result.tool_use_id.take(), Some(text.into()), false)
        .with_error_flag(flag);
    let submitted = builder
        .waiting_call(&step.call)
        .filter(|call| &*call.name == SUBMIT && step.has_succeeded());
    let ending = submitted.map(|call| {
        let submission = call.args.as_ref().and_then(|args| args.parse());
        Ending::completed(submission.map(|Submission { summary }| summary))
    });
    builder.turn();
    builder.result(step);
    ending.into_iter().for_each(|ending| builder.turn().may_end(ending));
}

/// Whether the result is JSON in which it, or one of its items, has `success: false`.
fn reports_failure(result: &str) -> bool {
    let json = Peek::new(result.as_bytes());
    json.items().chain([json]).any(|item| item.get("success").bytes() == b"false")
}

/// What the user typed, without what Cline adds about its mode.
pub(super) fn typed(text: &str) -> Option<Text> {
    let mut text = text.to_owned();
    if let Some(parts) = split_element(&text, "user_input") {
        text = parts.concat().trim().to_owned();
    }
    if let Some([before, _, after]) = split_element(&text, "mode_notice") {
        text = [before, after].concat().trim().to_owned();
    }
    (!text.is_empty()).then(|| text.into())
}
