//! A dump's `transcript.json`: the items that the full-screen UI showed.

use serde::Deserialize;

use super::fields::{Loose, each};
use super::notices;
use super::termination::RecordedEnding;
use crate::build::ConversationBuilder;
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::json::{Peek, Text, Value};
use crate::model::{AssistantStep, Basis, Call, Category, Outcome, Status, Termination, ToolStep};
use crate::place::Place;

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "snake_case")]
pub(in crate::dialect) enum Item {
    User {
        text: Option<Text>,
    },
    Assistant {
        turn: Option<Reply>,
    },
    /// A whole turn from before the chat was resumed.
    Restored {
        prompt: Option<Text>,
        response: Option<Text>,
    },
    System {
        level: Option<String>,
        text: Option<Text>,
        /// The original of an error that `text` rewords.
        raw: Option<Text>,
    },
    /// The approval gate ended the turn.
    Stop {
        parts: Loose<Value>,
    },
    /// Why the turn ended, if the model did not simply finish.
    Termination(RecordedEnding),
    /// The UI's own words, or a part of a turn shown again.
    #[serde(alias = "reasoning", alias = "approval")]
    Notice,
    #[serde(rename = "$unknown")]
    Unknown(Value),
}

#[derive(Deserialize)]
pub(in crate::dialect) struct Reply {
    segments: Loose<Segment>,
}

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "snake_case")]
enum Segment {
    Text {
        text: Text,
    },
    Reasoning {
        text: Text,
    },
    Tool {
        tool: Tool,
    },
    #[serde(rename = "$unknown")]
    Unknown(Value),
}

/// Its `status` is not read, as that says `done` even of a call that never returned.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tool {
    id: Option<Text>,
    name: Option<Text>,
    args_text: Option<Text>,
    result: Option<Value>,
    #[serde(default)]
    is_error: bool,
}

/// Returns the items and segments that are of an unknown kind.
pub(super) fn add_items(
    items: Vec<(Place, Item)>,
    builder: &mut ConversationBuilder,
) -> UnknownKinds {
    let mut unknown = UnknownKinds::default();
    // An error that ended a turn is shown before its reply. After the reply, it is not the turn's.
    let mut is_waiting = false;
    let mut recorded: Option<(Place, RecordedEnding)> = None;
    for (place, item) in items {
        let is_prompt = matches!(item, Item::User { .. });
        let begins_turn = is_prompt || matches!(item, Item::Restored { .. });
        if let Some((place, ending)) = recorded.take_if(|_| begins_turn) {
            ending.apply(place, builder);
        }
        builder.at(&place);
        match item {
            Item::User { text } => builder.prompt_or_derive(text),
            Item::Restored { prompt, response } => {
                builder.prompt_or_derive(prompt);
                let content = response.clone().unwrap_or_default();
                builder.response(AssistantStep { content, ..AssistantStep::default() });
                builder.end(notices::ending_at(response));
            }
            Item::System { level: Some(level), text, raw } if is_waiting && level == "error" => {
                builder.set_outcome(Outcome { raw_error: raw, ..Outcome::failed(text, None) });
            }
            Item::Stop { parts } if is_waiting => builder.set_outcome(stopped(parts)),
            Item::Assistant { turn: reply } => {
                if builder.open_turn().is_none() {
                    builder.prompt_or_derive(None);
                }
                add_reply(reply.and_then(|reply| reply.segments), builder, &mut unknown);
                let turn = builder.turn();
                turn.may_end(notices::ending_at(turn.last_reply()));
            }
            Item::Termination(ending) => {
                recorded = Some((place, ending));
                continue;
            }
            Item::Unknown(item) => {
                unknown.extend(unknown_kind(&item));
                continue;
            }
            Item::System { .. } | Item::Stop { .. } | Item::Notice => continue,
        }
        is_waiting = is_prompt;
    }
    recorded.into_iter().for_each(|(place, ending)| ending.apply(place, builder));
    unknown
}

/// `None` for what has no kind, as `"[Circular]"` has not.
fn unknown_kind(value: &Value) -> Option<UnknownKind> {
    let json = value.to_json();
    let value = Peek::new(json.as_bytes());
    Some(UnknownKind::new(value.get("kind").str()?, value))
}

fn stopped(parts: Loose<Value>) -> Outcome {
    #[derive(Deserialize)]
    struct Part {
        text: Text,
    }
    let text = |part: Value| part.as_text().cloned().or_else(|| Some(part.parse::<Part>()?.text));
    let error = Text::join(each(parts).filter_map(text), "\n");
    Outcome {
        error: Some(error).filter(|error| !error.is_empty()),
        termination: Some(Termination::new(Category::ApprovalStop, Basis::Control)),
        ..Status::Failed.into()
    }
}

/// One response is a run of text and the calls that follow it.
fn add_reply(
    segments: Loose<Segment>,
    builder: &mut ConversationBuilder,
    unknown: &mut UnknownKinds,
) {
    let mut responses: Vec<(AssistantStep, Vec<Tool>)> = Vec::new();
    let mut thought: Option<Text> = None;
    for segment in each(segments) {
        let (text, tool) = match segment {
            Segment::Reasoning { text } => {
                thought.get_or_insert_default().push(&text);
                continue;
            }
            Segment::Unknown(segment) => {
                unknown.extend(unknown_kind(&segment));
                continue;
            }
            Segment::Text { text } => (text, None),
            Segment::Tool { tool } => (Text::default(), Some(tool)),
        };
        let goes_on = |(_, tools): &mut (_, Vec<_>)| tool.is_some() || tools.is_empty();
        let (mut step, mut tools) = responses.pop_if(goes_on).unwrap_or_default();
        step.content.push(&text);
        if let Some(thought) = thought.take() {
            step.reasoning.get_or_insert_default().push(&thought);
        }
        tools.extend(tool);
        responses.push((step, tools));
    }
    for (step, tools) in responses {
        builder.response(step);
        for Tool { id, name, args_text, result, is_error } in tools {
            let args = args_text.map(Value::from_json_text);
            let call = builder.call(Call { name: name.unwrap_or_default(), id, args });
            if result.is_some() {
                builder.answer(call, ToolStep { result, is_error, ..ToolStep::default() });
            }
        }
    }
    if let Some(thought) = thought {
        builder.advance().partial_reasoning().get_or_insert_default().push(&thought);
    }
}
