//! Which records of each format carry a piece of streamed text.
//!
//! A secret can be split between two pieces, so `privacy` joins them before it searches. It does so
//! in any JSON, without knowing the format, which is why all formats share this one table.

use crate::json::Peek;

/// Where a record has its piece.
#[derive(Clone, Copy)]
enum Location {
    /// At this path of keys.
    At(&'static [&'static str]),
    /// In the object at this path, in one of the places that [`delta_of`] knows.
    DeltaAt(&'static [&'static str]),
}

/// Where an object of some type counts.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Any,
    /// Only as a whole record. Inside another object, the same name means something else.
    Record,
    /// Only as a whole record. Inside another object, that one gives the piece and its owner.
    RecordOrWrapped,
    /// It is always inside another object that gives the piece.
    Wrapped,
}

/// The objects that carry a piece, by their `type`. Any other type that ends in `delta`, as those
/// of AgJSON and Paperclip's ACPX do, has its piece as [`OTHER_DELTA`] says.
#[rustfmt::skip]
const TYPES: &[(&str, Level, Location)] = &[
    // agentfootprint
    ("agentfootprint.stream.token", Level::Any, Location::At(&["payload", "content"])),
    ("agentfootprint.stream.thinking_delta", Level::Any, Location::At(&["payload", "content"])),
    // guuey
    ("text", Level::Record, Location::At(&["text"])),
    // Claude Code, and the events of Anthropic's API that it wraps
    ("stream_event", Level::Any, Location::DeltaAt(&["event"])),
    ("content_block_delta", Level::RecordOrWrapped, OTHER_DELTA),
    ("text_delta", Level::Wrapped, OTHER_DELTA),
    ("thinking_delta", Level::Wrapped, OTHER_DELTA),
    ("input_json_delta", Level::Wrapped, OTHER_DELTA),
    // pi, whose events also wrap a `text_delta` or a `thinking_delta`
    ("message_update", Level::Any, Location::DeltaAt(&["assistantMessageEvent"])),
    ("toolcall_delta", Level::Wrapped, OTHER_DELTA),
];

/// Copilot CLI's events that carry a piece: the type, and the keys in `data` of the piece and of its
/// owner. The `id` beside the type is new for each event, so it says nothing of the owner.
const COPILOT_TYPES: [(&str, &str, &str); 4] = [
    ("assistant.message_delta", "deltaContent", "messageId"),
    ("assistant.reasoning_delta", "deltaContent", "reasoningId"),
    ("assistant.tool_call_delta", "inputDelta", "toolCallId"),
    ("tool.execution_partial_result", "partialOutput", "toolCallId"),
];

const OTHER_DELTA: Location = Location::DeltaAt(&[]);

/// A type that ends in one of these, and carries no piece, lies between two streamed texts.
const BOUNDARIES: [&str; 7] = ["start", "end", "stop", "done", "tool_call", "session", "result"];

/// The records that repeat a text as far as it has grown, and the member that holds those drafts.
const DRAFTS: [(&str, &str); 5] = [
    // Copilot CLI, where a tool may send either new output or all of it
    ("tool.execution_partial_result", "data"),
    // Codex
    ("item.updated", "item"),
    // pi
    ("message_start", "content"),
    ("message_update", "content"),
    ("tool_execution_update", "content"),
];

/// Text that holds a piece also holds one of these, in some letter case: the ends of `delta`,
/// `chunk` and `runId`, the middle of `partialOutput`, and `"text`. Ends are quicker to search for
/// where first letters are common.
/// agentfootprint's `token` is not here, because the search for secrets looks for that word anyway.
pub(crate) const CUES: [&str; 5] = ["lta", "hunk", "unid", "lout", "\"text"];

/// A JSON object, by a way to look up its members.
pub(crate) trait Object<'a>: Fn(&str) -> Peek<'a> + Copy {}
impl<'a, F: Fn(&str) -> Peek<'a> + Copy> Object<'a> for F {}

/// The ids that tell one producer of pieces from others that stream at the same time.
pub(crate) type Owner<'a> = Vec<&'a [u8]>;

/// Pieces belong to one text if they agree in all but `text`, and no boundary lies between them.
pub(crate) struct Piece<'a> {
    /// A JSON string.
    pub text: Peek<'a>,
    pub owner: Owner<'a>,
    pub kind: &'a str,
    pub channel: &'a [u8],
}

/// What an object means for streamed text.
pub(crate) enum Streamed<'a> {
    Piece(Piece<'a>),
    /// It ends the texts of its [`owner`], and those that have no owner.
    Boundary,
}

/// `is_record` says that the object is inside no other.
pub(crate) fn classify<'a>(get: impl Object<'a>, is_record: bool) -> Option<Streamed<'a>> {
    if let Some(piece) = paperclip_log_piece(get, is_record) {
        return Some(Streamed::Piece(piece));
    }
    let Some(kind) = get("type").str() else {
        return openhands_piece(get).map(Streamed::Piece).or_else(|| gemini_content(get));
    };
    if let Some(piece) = copilot_piece(get, kind) {
        return Some(Streamed::Piece(piece));
    }
    let location = match TYPES.iter().find(|(name, ..)| *name == kind) {
        Some((_, Level::Wrapped, _)) => return None,
        Some((_, Level::RecordOrWrapped, _)) if !is_record => return None,
        Some((_, Level::Record, _)) if !is_record => None,
        Some(&(_, _, location)) => Some(location),
        // Gemini CLI
        None if kind == "message" && get("delta").bytes() == b"true" => {
            Some(Location::At(&["content"]))
        }
        None => kind.ends_with("delta").then_some(OTHER_DELTA),
    };
    match location.map(|location| location.find(get)).filter(|text| text.is_string()) {
        Some(text) => {
            let channel = get("channel").bytes();
            Some(Streamed::Piece(Piece { text, owner: owner(get), kind, channel }))
        }
        None => {
            let kind = get("event").get("type").str().unwrap_or(kind);
            BOUNDARIES.iter().any(|end| kind.ends_with(end)).then_some(Streamed::Boundary)
        }
    }
}

/// If `record` has drafts, the name of the member that they stand in.
pub(crate) fn drafts_key(record: &[u8]) -> Option<&'static str> {
    // These formats write the type first, so no other record is searched for one.
    let (key, value) = Peek::new(record).members().next()?;
    let kind = value.str().filter(|_| key == b"type")?;
    DRAFTS.iter().find(|(name, _)| *name == kind).map(|(_, key)| *key)
}

/// The ids that any of the formats puts on a piece or a boundary.
pub(crate) fn owner<'a>(get: impl Object<'a>) -> Owner<'a> {
    let own = ["id", "toolCallId", "index", "parent_tool_use_id"].map(get);
    let meta = ["runId", "runtimeStageId", "subflowPath"].map(|key| get("meta").get(key));
    let ids = own.into_iter().chain(meta).chain([get("event").get("index")]);
    ids.filter(|id| id.exists()).map(Peek::bytes).collect()
}

/// A page or a line of a Paperclip run log. Neither has a `type`.
fn paperclip_log_piece<'a>(get: impl Object<'a>, is_record: bool) -> Option<Piece<'a>> {
    let is_page = is_record
        && get("content").is_string()
        && get("runId").exists()
        && (get("logRef").exists() || get("nextOffset").exists());
    let (kind, text, owner) = match is_page {
        true => ("page", get("content"), "runId"),
        false => ("chunk", get("chunk"), "stream"),
    };
    text.is_string().then(|| Piece { text, owner: vec![get(owner).bytes()], kind, channel: &[] })
}

fn copilot_piece<'a>(get: impl Object<'a>, kind: &'a str) -> Option<Piece<'a>> {
    let (_, text, owner) = COPILOT_TYPES.iter().find(|(name, ..)| *name == kind)?;
    let (text, owner) = (get("data").get(text), get("data").get(owner));
    text.is_string().then(|| Piece { text, owner: vec![owner.bytes()], kind, channel: &[] })
}

fn openhands_piece<'a>(get: impl Object<'a>) -> Option<Piece<'a>> {
    get("kind").str().filter(|kind| *kind == "StreamingDeltaEvent")?;
    let kind = ["content", "reasoning_content"].into_iter().find(|key| get(key).is_string())?;
    Some(Piece { text: get(kind), owner: Vec::new(), kind, channel: &[] })
}

/// A Gemini chat keeps a streamed response as a run of the model's messages. They have no `type`.
fn gemini_content<'a>(get: impl Object<'a>) -> Option<Streamed<'a>> {
    let (role, parts) = (get("role").str()?, get("parts"));
    let text = parts.first().get("text");
    if role != "model" || !text.is_string() {
        return parts.is_array().then_some(Streamed::Boundary);
    }
    Some(Streamed::Piece(Piece { text, owner: Vec::new(), kind: role, channel: &[] }))
}

impl Location {
    fn find<'a>(self, get: impl Object<'a>) -> Peek<'a> {
        let follow = |path: &[&str]| {
            let (first, rest) = path.split_first()?;
            Some(rest.iter().fold(get(first), |value, key| value.get(key)))
        };
        match self {
            Self::At(path) => follow(path).unwrap_or_default(),
            Self::DeltaAt(path) => match follow(path) {
                Some(inner) => delta_of(|key: &str| inner.get(key)),
                None => delta_of(get),
            },
        }
    }
}

fn delta_of<'a>(get: impl Object<'a>) -> Peek<'a> {
    let delta = get("delta");
    let inner = ["text", "thinking", "partial_json"].map(|key| delta.get(key));
    [delta, get("text")].into_iter().chain(inner).find(|it| it.is_string()).unwrap_or_default()
}
