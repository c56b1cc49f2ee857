//! A dump's `transcript.json`: the items that the full-screen UI showed.

use serde::Deserialize;

use super::dump::OpenTurn;
use super::{Loose, each};
use crate::json::{Text, Value};
use crate::model::{
    AssistantStep, Basis, Call, Category, EventKind, Outcome, Status, Termination, ToolStep,
};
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
    System {
        level: Option<String>,
        text: Option<Text>,
    },
    /// The approval gate ended the turn.
    Stop {
        parts: Loose<Value>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(in crate::dialect) struct Reply {
    segments: Loose<Segment>,
}

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "snake_case")]
enum Segment {
    Text { text: Text },
    Reasoning { text: Text },
    Tool { tool: Tool },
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

pub(super) fn turns(items: Vec<(Place, Item)>) -> Vec<OpenTurn> {
    let mut turns: Vec<OpenTurn> = Vec::new();
    for (place, item) in items {
        // What ended a turn is shown before its reply. After the reply, an error is not the turn's.
        let waiting = turns.last_mut().filter(|turn| turn.outcome.status == Status::Incomplete);
        match (item, waiting) {
            (Item::User { text }, _) => turns.push(OpenTurn::new(text, &place)),
            (Item::System { level: Some(level), text }, Some(turn)) if level == "error" => {
                (turn.outcome, turn.end) =
                    (Outcome { error: text, ..Status::Failed.into() }, place);
            }
            (Item::Stop { parts }, Some(turn)) => {
                (turn.outcome, turn.end) = (stopped(parts), place)
            }
            (Item::Assistant { turn: reply }, _) => {
                let turn = OpenTurn::last(&mut turns, &place);
                add_reply(turn, reply.and_then(|reply| reply.segments), &place);
                if turn.outcome.status == Status::Incomplete {
                    turn.outcome = Status::Completed.into();
                }
            }
            _ => {}
        }
    }
    turns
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
fn add_reply(turn: &mut OpenTurn, segments: Loose<Segment>, place: &Place) {
    let mut responses: Vec<(AssistantStep, Vec<Tool>)> = Vec::new();
    let mut thought: Option<Text> = None;
    for segment in each(segments) {
        let (text, tool) = match segment {
            Segment::Reasoning { text } => {
                thought.get_or_insert_default().push(&text);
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
        turn.reply = Some(step.content.clone());
        turn.push(EventKind::from(step), place);
        for Tool { id, name, args_text, result, is_error } in tools {
            let args = args_text.map(Value::from_json_text);
            let call = Call { name: name.unwrap_or_default(), id, args };
            turn.push(EventKind::from(call.clone()), place);
            if result.is_some() {
                let step = ToolStep { call, result, is_error, ..ToolStep::default() };
                turn.push(EventKind::from(step), place);
            }
        }
    }
    if let Some(thought) = thought {
        turn.push(EventKind::Reasoning(thought), place);
    }
}
