//! `api_conversation_history.json`: the messages of a task, as the model was sent them.

use std::iter::Peekable;
use std::vec;

use foldhash::HashSet;
use serde::Deserialize;

use super::markup::{Marked, prompt_in};
use super::message::{self, Block, Message, Role};
use super::results::split_header;
use super::task::{Side, Step, Turn};
use crate::build::{Ending, Stamp};
use crate::dialect::content::paragraphs;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::Source;
use crate::json::{self, Peek, Text};
use crate::matching::starts_with_any;
use crate::model::{Call, Status};
use crate::place::Place;

/// How the first text of a history starts.
const OPENINGS: [&str; 3] = ["<task>", "<user_message>", "<explicit_instructions"];
const ENVIRONMENT: &str = "<environment_details>";

/// How the blocks start that are added to a request, and may quote anything.
#[rustfmt::skip]
const INJECTED: [&str; 7] = [
    ENVIRONMENT, "# task_progress", "# TODO LIST", "[ERROR]", "Files attached by the user",
    "<file_content", "<hook_context",
];
const RESUMPTION: &str = "[TASK RESUMPTION]";
/// How Cline passes on what the user wrote while approving or denying a call.
const REMARK: &str = "The user provided the following feedback:";

/// The tools that end a turn, and the argument that holds the answer.
const CLOSING_TOOLS: [(&str, &str); 4] = [
    ("attempt_completion", "result"),
    ("ask_followup_question", "question"),
    ("plan_mode_respond", "response"),
    ("plan_mode_response", "response"),
];

/// A quick test of the first bytes of a list's first item.
pub(super) fn may_open(start: &[u8]) -> bool {
    let mut starts = OPENINGS.iter().chain([&ENVIRONMENT]);
    starts.any(|opening| memchr::memmem::find(start, opening.as_bytes()).is_some())
}

/// Whether a history starts with this message.
pub(super) fn opens(message: Peek) -> bool {
    let texts = || message.get("content").items().filter_map(|block| block.get("text").str());
    message.has("role")
        && texts().any(|text| starts_with_any(text, &OPENINGS))
        && texts().any(|text| text.starts_with(ENVIRONMENT))
}

/// Reads the list that comes next.
pub(super) fn read(source: &mut Source, unknown: &mut UnknownKinds) -> Side {
    let messages = message::read_list(source, unknown);
    let side = Side::new(Place::file(&source.path), messages.len());
    let mut history = History { side, closing_calls: HashSet::default(), awaited: 0, unknown };
    for (stamp, role, message) in messages {
        match role {
            _ if message.is_summary => {}
            Role::User => history.add_request(stamp, message.into_blocks()),
            Role::Assistant => history.add_response(stamp, message),
        }
    }
    history.side
}

struct History<'a> {
    side: Side,
    /// The ids of the native calls to closing tools, whose results are prompts.
    closing_calls: HashSet<Text>,
    /// How many of the last response's calls have no result yet.
    awaited: usize,
    unknown: &'a mut UnknownKinds,
}

impl History<'_> {
    fn add_response(&mut self, stamp: Stamp, message: Message) {
        let (model, usage) = (message.model(), message.usage());
        let mut blocks = message::sort(message.into_blocks(), self.unknown);
        let text = paragraphs(blocks.texts.drain(..)).unwrap_or_default();
        let Marked { prose, thoughts, calls } = text.as_str().into();
        blocks.thoughts.extend(thoughts);
        blocks.calls.splice(..0, calls);

        let mut answer = None;
        for call in blocks.calls.extract_if(.., |call| answer_key(&call.name).is_some()) {
            answer = answer_in(&call).or(answer);
            self.closing_calls.extend(call.id);
        }
        let prose = Some(prose.trim()).filter(|prose| !prose.is_empty());
        blocks.texts.extend(prose.map(Text::from).into_iter().chain(answer.clone()));
        self.awaited = blocks.calls.len();

        let turn = self.side.turn(&stamp);
        turn.ending = match text.trim_end().ends_with("[Response interrupted by user]") {
            true => Some(Status::Cancelled.into()),
            false => answer.map(|answer| Ending::completed(Some(answer))),
        };
        let mut reply = blocks.into_reply();
        (reply.model, reply.usage) = (model, usage);
        turn.add(stamp, Step::Response(Box::new(reply)));
    }

    /// A user message, which holds results, prompts and injected text in any order.
    fn add_request(&mut self, stamp: Stamp, blocks: Vec<Block>) {
        // A resume adds to the last message and gives it a new time, which is not that of its results.
        let is_resumed = blocks.iter().filter_map(text_of).any(|it| it.starts_with(RESUMPTION));
        let of_results = Stamp::new(stamp.place.clone(), stamp.time.filter(|_| !is_resumed));
        let (mut blocks, mut remark) = (blocks.into_iter().peekable(), None);

        while let Some(block) = blocks.next() {
            let (id, flag, text, is_native) = match block {
                Block::Text { text: Some(text) } => (None, None, text, false),
                Block::ToolResult(mut result) => {
                    let text = result.take_text(self.unknown);
                    (result.tool_use_id, result.is_error, text, true)
                }
                other => {
                    message::sort([other], self.unknown);
                    continue;
                }
            };
            let (tool, body) = split_header(&text).unzip();
            let is_closing = tool.and_then(answer_key).is_some()
                || id.as_ref().is_some_and(|id| self.closing_calls.contains(id));
            if (is_native || tool.is_some()) && !is_closing {
                let text = match body {
                    Some("") if !is_native => rest_of_result(&mut blocks),
                    _ => body.unwrap_or(&text).into(),
                };
                let text = paragraphs([text].into_iter().chain(remark.take())).unwrap_or_default();
                let result = Step::Result { tool: tool.map(Text::from), id, text, flag };
                self.side.turn(&of_results).add(of_results.clone(), result);
                self.awaited = self.awaited.saturating_sub(1);
            } else if self.awaited > 0 && text.starts_with(REMARK) {
                // It comes before the result that it belongs to.
                Text::add_paragraph(&mut remark, text);
            } else if !is_injected(&text) {
                let prompt = prompt_in(&text).map(Text::from).or_else(|| guidance_in(&text));
                self.side.turns.extend(prompt.map(|prompt| Turn::new(Some(prompt), &stamp)));
            }
        }
        let prompt = remark.as_deref().and_then(prompt_in);
        self.side.turns.extend(prompt.map(|prompt| Turn::new(Some(prompt.into()), &stamp)));
    }
}

/// Earlier versions give the header a block of its own, and the result those that follow.
fn rest_of_result(blocks: &mut Peekable<vec::IntoIter<Block>>) -> Text {
    let belongs = |block: &Block| match text_of(block) {
        Some(text) => {
            !is_injected(text) && !text.starts_with(RESUMPTION) && split_header(text).is_none()
        }
        None => matches!(block, Block::Image),
    };
    let blocks = std::iter::from_fn(|| blocks.next_if(belongs));
    Text::join(blocks.map(|block| text_of(&block).unwrap_or("[image]").into()), "\n")
}

fn text_of(block: &Block) -> Option<&str> {
    match block {
        Block::Text { text } => text.as_deref(),
        _ => None,
    }
}

fn is_injected(text: &str) -> bool {
    starts_with_any(text.trim_start(), &INJECTED)
}

fn answer_key(tool: &str) -> Option<&'static str> {
    CLOSING_TOOLS.iter().find(|(name, _)| *name == tool).map(|(_, key)| *key)
}

fn answer_in(call: &Call) -> Option<Text> {
    let arguments = Peek::new(call.args.as_ref()?.as_str().as_bytes());
    let answer: Text = json::parse(arguments.get(answer_key(&call.name)?).bytes()).ok()?;
    Some(answer.trim()).filter(|answer| !answer.is_empty()).map(Text::from)
}

/// What the user of Roo Code wrote after the model had made too many mistakes.
fn guidance_in(text: &str) -> Option<Text> {
    #[derive(Deserialize)]
    struct Guidance {
        feedback: Text,
    }
    let is_guidance = text.starts_with(r#"{"status":"guidance""#);
    Some(is_guidance.then(|| json::parse::<Guidance>(text.as_bytes()))?.ok()?.feedback)
}
