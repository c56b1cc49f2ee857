//! The `messages` list of an OpenAI- or Anthropic-style request.

pub(super) mod message;
mod request;

use serde::Deserialize;

use self::message::Message;
use self::request::Request;
use super::format::{Assembly, Dialect, Files, warn_of_strays};
use super::provider::ToolDefinition;
use super::unknown_kinds::UnknownKinds;
use crate::build::ConversationBuilder;
use crate::error::Refusal;
use crate::frame::{Probe, Record, Source};
use crate::json::{Flaw, Peek};
use crate::place::Place;
use crate::words::counted;

pub(super) struct ChatMessages;

#[derive(PartialEq)]
pub(super) enum Layout {
    /// A message or a request on each line.
    Lines,
    /// Lists of messages, or requests that are streamed so that a cut-off one can be read.
    Documents,
}

enum Line {
    Message(Message),
    Request { request: Request, unread: usize },
}

impl Dialect for ChatMessages {
    const NAME: &'static str = "chat-messages";
    type Layout = Layout;
    type File = Vec<ConversationBuilder>;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if holds_messages(probe.get("messages")) {
            let mut lines = probe.value.onwards().split(|&byte| byte == b'\n');
            let is_one_of_many = lines.nth(1).is_some_and(|next| next.starts_with(b"{"));
            return Some(if is_one_of_many { Layout::Lines } else { Layout::Documents });
        } else if is_message(probe.value) {
            return Some(Layout::Lines);
        }
        let is_list = holds_messages(probe.value) || is_request(probe.value.first());
        is_list.then_some(Layout::Documents)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Self::File, Refusal> {
        let mut requests = Vec::new();
        match layout {
            Layout::Lines => {
                let lines = source.map_lines(|it| is_message(it) || is_request(it), read_line);
                requests = gather(lines, source);
            }
            Layout::Documents => {
                while source.next_document() {
                    if source.peek().is_array() {
                        let items = source.map_items(read_line);
                        requests.extend(gather(items, source));
                    } else {
                        requests.push(stream_request(source));
                    }
                }
            }
        }
        let (file, mut unknown) = (Place::file(&source.path), UnknownKinds::default());
        let all = requests.into_iter().map(|it| it.into_conversation(file.clone(), &mut unknown));
        let conversations: Vec<_> = all.filter(ConversationBuilder::has_turns).collect();
        unknown.report(&source.path, None, &mut source.log);
        warn_of_strays(&conversations, &mut source.log);
        Ok(conversations)
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        assembly.add(files.into_iter().flat_map(|(_, conversations)| conversations));
    }
}

/// Other data has a `role` too, so a message must also have content or calls.
fn is_message(value: Peek) -> bool {
    const ROLES: [&str; 6] = ["system", "developer", "user", "assistant", "tool", "function"];
    value.get("role").str().is_some_and(|role| ROLES.contains(&role))
        && ["content", "tool_calls", "function_call"].iter().any(|key| value.has(key))
}

fn holds_messages(list: Peek) -> bool {
    list.items().take(4).any(is_message)
}

fn is_request(value: Peek) -> bool {
    holds_messages(value.get("messages"))
}

fn read_line(record: Record) -> Result<Option<(Line, Place)>, Flaw> {
    #[derive(Deserialize)]
    struct Whole {
        messages: Vec<Option<Message>>,
        tools: Option<Vec<ToolDefinition>>,
        model: Option<String>,
    }
    let place = record.place();
    if !record.peek().has("messages") {
        return Ok(Some((Line::Message(record.parse()?), place)));
    }
    let Whole { messages, tools, model } = record.parse()?;
    let unread = messages.iter().filter(|message| message.is_none()).count();
    let placed = |(message, number): (Option<_>, _)| {
        Some((message?, Place::at(&place.path, place.line().unwrap_or(0), number)))
    };
    let messages = messages.into_iter().zip(1..).filter_map(placed).collect();
    Ok(Some((Line::Request { request: Request { messages, tools, model }, unread }, place)))
}

/// Each request is a conversation, and so are all the loose messages together.
fn gather(lines: Vec<(Line, Place)>, source: &mut Source) -> Vec<Request> {
    let (mut requests, mut loose) = (Vec::new(), Request::default());
    let (mut skipped, mut first_skipped) = (0, None);
    for (line, place) in lines {
        match line {
            Line::Message(message) => loose.messages.push((message, place)),
            Line::Request { request, unread } => {
                requests.push(request);
                skipped += unread;
                first_skipped = first_skipped.or((unread > 0).then_some(place));
            }
        }
    }
    if let Some(place) = first_skipped {
        let messages = counted(skipped, "message");
        let fact = format!("skipped {messages} from here on: not of the expected shape");
        source.log.skipped(place, skipped, fact);
    }
    requests.push(loose);
    requests
}

fn stream_request(source: &mut Source) -> Request {
    let mut request = Request::default();
    source.members(|source, key| match key {
        "messages" => {
            request.messages =
                source.map_items(|record: Record| Ok(Some((record.parse()?, record.place()))));
        }
        "tools" => request.tools = source.parse(),
        "model" => request.model = source.parse(),
        _ => {}
    });
    request
}
