//! What a message says, whichever SDK saved it.

use crate::build::Time;
use crate::dialect::content::Parts;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{self, Peek, Text, Value};
use crate::model::{Call, Outcome, Status, ToolFault, ToolStep, UnavailableServer, Usage};

pub(super) enum Fact {
    /// A paragraph.
    Text(Text),
    /// Text that joins its neighbours with nothing between them.
    Fragment(Text),
    Thought(Text),
    Refusal(Text),
    /// An image or another file, by the word that stands for it.
    Attachment(&'static str),
    Call(Call),
    /// A call that the provider runs itself, within the response.
    ServerCall(Call),
    Result(Box<ToolStep>),
    /// A call waits for a person's approval, which has an id of its own.
    ApprovalAsked {
        approval: Text,
        call: Text,
    },
    /// The approval with this id was not given.
    ApprovalRefused(Text),
    /// The message holds several responses, and the next one begins here.
    NextResponse,
    /// The prompt in this message adds to the turn that is under way.
    Steering,
    /// The arguments of the call with this id are the turn's answer.
    AnswerIn(Text),
    Model(String),
    StopReason(Text),
    Usage(Box<Usage>),
    /// When the facts that follow were recorded.
    Time(Time),
    /// The model was asked again because of this.
    Retry(Option<Text>),
    /// How the turn ends, unless it goes on.
    Ending(Box<Outcome>),
    /// Tools that a request can offer without naming them.
    Offer(Vec<String>),
    LacksServer(Box<UnavailableServer>),
    Unknown(UnknownKind),
    Several(Vec<Fact>),
}

impl Fact {
    /// For what is passed over on purpose.
    pub(super) const NOTHING: Self = Self::Several(Vec::new());

    pub(super) fn all(facts: impl IntoIterator<Item = Option<Self>>) -> Self {
        Self::Several(facts.into_iter().flatten().collect())
    }

    /// An attachment, by its media type.
    pub(super) fn file(media_type: &str) -> Self {
        let kind = ["image", "audio", "video"].into_iter().find(|it| media_type.starts_with(it));
        Self::Attachment(kind.unwrap_or("file"))
    }

    pub(super) fn usage(usage: impl Into<Usage>) -> Self {
        Self::Usage(Box::new(usage.into()))
    }

    pub(super) fn pause() -> Self {
        Outcome::from(Status::Paused).into()
    }

    /// The response stops in the middle.
    pub(super) fn unfinished() -> Self {
        Outcome::from(Status::Incomplete).into()
    }

    /// A person did not let this call run.
    pub(super) fn refused(call: Call, reason: Option<Value>) -> Self {
        let fault = Some(ToolFault::RefusedByUser);
        ToolStep { call, result: reason, is_error: true, fault, ..ToolStep::default() }.into()
    }

    /// For an SDK whose texts are the pieces of one text.
    pub(super) fn into_fragment(self) -> Self {
        match self {
            Self::Text(text) => Self::Fragment(text),
            other => other,
        }
    }
}

impl From<ToolStep> for Fact {
    fn from(result: ToolStep) -> Self {
        Self::Result(Box::new(result))
    }
}

impl From<Outcome> for Fact {
    fn from(outcome: Outcome) -> Self {
        Self::Ending(Box::new(outcome))
    }
}

/// Finds nothing in a string.
pub(super) fn peek(value: &Value) -> Peek<'_> {
    if value.as_text().is_some() { Peek::default() } else { Peek::new(value.as_str().as_bytes()) }
}

/// For a block that is told by a key and has no `type`: the keys that are set.
pub(super) fn set_keys(block: &Value) -> impl Iterator<Item = &str> {
    let set = peek(block).members().filter(|(_, value)| !value.onwards().starts_with(b"null"));
    set.filter_map(|(key, _)| str::from_utf8(key).ok())
}

/// A tool's output. A list of content parts becomes their text, and the tool's own data stays.
pub(super) fn tool_output(output: Value) -> Value {
    #[rustfmt::skip]
    const PARTS: [&str; 7] =
        ["text", "image", "image_url", "input_text", "input_image", "input_file", "input_audio"];
    let list = peek(&output);
    let is_part = |part: Peek| part.get("type").str().is_some_and(|it| PARTS.contains(&it));
    if !list.is_array() || !list.first().exists() || !list.items().all(is_part) {
        return output;
    }
    json::parse(list.onwards()).map_or(output, |parts: Parts| parts.into_result().into())
}
