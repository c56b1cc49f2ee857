//! Messages as either provider writes them.

use serde::Deserialize;

use crate::dialect::content::{Content, Parts};
use crate::json::{self, Peek, Text, Value};
use crate::model::{Call, ToolStep};

#[derive(Deserialize)]
#[serde(rename = "role", rename_all = "lowercase")]
pub(super) enum Message {
    #[serde(alias = "developer")]
    System,
    User {
        content: Content,
    },
    Assistant(Response),
    #[serde(alias = "function")]
    Tool(ToolMessage),
}

#[derive(Deserialize)]
pub(super) struct Response {
    pub content: Option<Content>,
    pub refusal: Option<Text>,
    pub reasoning_content: Option<Text>,
    #[serde(default)]
    pub tool_calls: Vec<ToolCall>,
    /// The older form: one call, with no id.
    pub function_call: Option<Function>,
    pub stop_reason: Option<Text>,
}

#[derive(Deserialize)]
pub(in crate::dialect) struct ToolCall {
    pub id: Option<Text>,
    pub(super) function: Option<Function>,
}

#[derive(Default, Deserialize)]
pub(super) struct Function {
    name: Option<Text>,
    arguments: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct ToolMessage {
    tool_call_id: Option<Text>,
    name: Option<Text>,
    content: Option<Value>,
    is_error: Option<bool>,
}

fn call(id: Option<Text>, name: Option<Text>, args: Option<Value>) -> Call {
    Call::new(name, id.filter(|id| !id.is_empty()), args)
}

impl From<ToolCall> for Call {
    fn from(ToolCall { id, function }: ToolCall) -> Self {
        let Function { name, arguments } = function.unwrap_or_default();
        call(id, name, arguments.map(Value::decoded))
    }
}

impl From<ToolMessage> for ToolStep {
    fn from(ToolMessage { tool_call_id, name, content, is_error }: ToolMessage) -> Self {
        let result = content.map(|content| text_of_parts(&content).map_or(content, Value::from));
        Self { call: call(tool_call_id, name, None), result, ..Self::default() }
            .with_error_flag(is_error)
    }
}

/// `None` unless `content` is a list of content parts, as opposed to a tool's own data.
fn text_of_parts(content: &Value) -> Option<Text> {
    let json = content.as_text().is_none().then(|| content.as_str().as_bytes())?;
    let is_part =
        |part: Peek| matches!(part.get("type").str(), Some("text" | "image" | "image_url"));
    let list = Peek::new(json);
    (list.first().exists() && list.items().all(is_part)).then_some(())?;
    json::parse(json).ok().map(Parts::into_result)
}
