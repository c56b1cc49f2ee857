//! The input and output files of OpenAI's Batch API, whose lines belong together by `custom_id`.

use foldhash::HashMap;
use serde::Deserialize;

use super::chat::{Chat, new_builder};
use super::file::Entry;
use super::members;
use super::message::{Message, Role};
use super::openai::{self, ApiError};
use super::request::{Body, is_request};
use crate::build::ConversationBuilder;
use crate::dialect::format::Files;
use crate::dialect::pieces::Object;
use crate::dialect::ties::{Ties, values_of};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::{Probe, Record};
use crate::json::{Flaw, Text, Value};
use crate::log::Log;
use crate::place::{Place, split_path};

/// How many of a file's ids may tie it to another. Output is not in the order of the input.
const TYING_IDS: usize = 256;

pub(super) type Id = Text;

pub(super) fn is_line<'a>(get: impl Object<'a>) -> bool {
    is_input(get) || is_output(get)
}

pub(super) fn is_input<'a>(get: impl Object<'a>) -> bool {
    get("custom_id").is_string() && {
        let (body, url) = (get("body"), get("url").str().unwrap_or_default());
        url.ends_with("/responses")
            || (!url.ends_with("/embeddings") && is_request(members(body), body))
    }
}

pub(super) fn is_output<'a>(get: impl Object<'a>) -> bool {
    get("custom_id").is_string() && {
        let (response, body) = (get("response"), get("response").get("body"));
        body.get("choices").first().has("message")
            || body.get("object").str() == Some("response")
            || body.get("error").is_object()
            || (response.exists() && get("error").is_object())
            || response.get("status_code").onwards().first().is_some_and(|it| b"45".contains(it))
    }
}

#[derive(Deserialize)]
pub(super) struct Input {
    pub custom_id: Id,
    pub body: Body,
}

pub(in crate::dialect) struct Output {
    id: Id,
    message: Message,
    place: Place,
}

#[derive(Deserialize)]
struct OutputLine {
    custom_id: Id,
    response: Option<HttpResponse>,
    error: Option<ApiError>,
}

#[derive(Default, Deserialize)]
struct HttpResponse {
    status_code: Option<u16>,
    body: Option<Value>,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: ApiError,
}

impl Output {
    pub(super) fn read(record: Record) -> Result<Self, Flaw> {
        let OutputLine { custom_id, response, error } = record.parse()?;
        let HttpResponse { status_code, body } = response.unwrap_or_default();
        let has_failed = error.is_some() || status_code.is_some_and(|status| status >= 400);
        let message = match body.as_ref().filter(|_| !has_failed).and_then(openai::response) {
            Some(response) => response,
            None => {
                let in_body = body.as_ref().and_then(Value::parse).map(|it: ErrorBody| it.error);
                let error = in_body.or(error).or_else(|| has_failed.then(|| body.into()));
                Role::Aside.says([error.ok_or(Flaw::Shape)?.into_outcome(status_code).into()])
            }
        };
        Ok(Self { id: custom_id, message, place: record.place() })
    }
}

pub(super) fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
    let get = |key: &str| probe.get(key);
    let ids = values_of(probe.value.onwards(), "custom_id").take(TYING_IDS);
    let keys = ids.map(|id| format!("request {id} in {}", split_path(path).0));
    if is_input(get) {
        keys.for_each(|key| ties.offer(key));
    } else if is_output(get) {
        keys.for_each(|key| ties.want(key));
    }
}

/// The requests that have an id in one folder, by their positions, and how many outputs have it.
#[derive(Default)]
struct Holders {
    requests: Vec<usize>,
    outputs: usize,
}

/// An output goes on from its request if they are the only two in their folder with that id. Any
/// other is a conversation of its own.
pub(super) fn join(files: Files<Vec<Entry>>, log: &mut Log) -> Vec<ConversationBuilder> {
    let (paths, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let mut holders = HashMap::<(&str, Id), Holders>::default();
    let (mut conversations, mut outputs) = (Vec::new(), Vec::new());
    for (path, entries) in paths.iter().zip(files) {
        let (folder, mut of_file) = (split_path(path).0, Vec::new());
        for entry in entries {
            match entry {
                Entry::Conversation(builder) => {
                    if let Some(id) = builder.meta.session_id.clone() {
                        holders.entry((folder, id)).or_default().requests.push(conversations.len());
                    }
                    conversations.push(*builder);
                }
                Entry::Output(output) => {
                    holders.entry((folder, output.id.clone())).or_default().outputs += 1;
                    of_file.push((conversations.len(), output));
                    conversations.push(new_builder(Place::file(path)));
                }
            }
        }
        outputs.push((path, of_file));
    }
    for (path, of_file) in outputs {
        let mut unknown = UnknownKinds::default();
        for (own, Output { id, message, place }) in of_file {
            let Holders { requests, outputs } = &holders[&(split_path(path).0, id.clone())];
            let at = if let ([only], 1) = (&requests[..], outputs) { *only } else { own };
            conversations[at].meta.session_id = Some(id);
            Chat::new(&mut conversations[at], &mut unknown).add_all([(message, place)]);
        }
        unknown.report(path, None, log);
    }
    conversations.retain(ConversationBuilder::has_turns);
    conversations
}
