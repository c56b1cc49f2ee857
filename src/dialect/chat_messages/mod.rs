//! Chat messages, as the providers' SDKs and the frameworks above them save them.
//!
//! Each SDK's shapes have a file of their own, and all come down to [`fact::Fact`]s.

mod ai_sdk;
mod anthropic;
mod batch;
mod bedrock;
mod block;
mod chat;
mod draft;
mod fact;
mod file;
mod gemini;
mod gemini_parts;
mod langchain;
mod message;
mod openai;
mod pydantic_ai;
mod request;
mod responses;

use self::file::{Entry, Layout};
use self::message::{holds_messages, is_message};
use self::request::is_request;
use super::format::{Assembly, Dialect, Files};
use super::pieces::Object;
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::Peek;

pub(super) struct ChatMessages;

impl Dialect for ChatMessages {
    const NAME: &'static str = "chat-messages";
    type Layout = Layout;
    type File = Vec<Entry>;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if probe.value.is_array() {
            let first = probe.value.first();
            let is_list = holds_messages(probe.value)
                || holds_messages(first)
                || is_request(members(first), first)
                || batch::is_line(members(first));
            return is_list.then_some(Layout::Documents);
        }
        let get = |key: &str| probe.get(key);
        if is_request(get, probe.value) {
            return Some(Layout::Documents);
        }
        (is_message(get) || batch::is_line(get)).then_some(Layout::Lines)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Self::File, Refusal> {
        Ok(file::read(layout, source))
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        batch::ties(probe, path, ties);
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        let conversations = batch::join(files, &mut assembly.log);
        assembly.add(conversations);
    }
}

/// Lets a test of an object's members serve a [`Peek`] as it serves a [`Probe`].
fn members<'a>(object: Peek<'a>) -> impl Object<'a> {
    move |key: &str| object.get(key)
}
