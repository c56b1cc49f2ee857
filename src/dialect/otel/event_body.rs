//! The message in an event such as `gen_ai.user.message` or `gen_ai.choice`.

use serde::Deserialize;

use super::attributes::Attributes;
use super::message::{Message, Part, Request, Role, ToolResult};
use crate::json::{self, Text, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    /// Of the call that a tool's message answers.
    #[serde(alias = "tool_call_id")]
    id: Option<Text>,
    content: Option<Value>,
    tool_calls: Vec<ToolCall>,
    /// Only a choice has these two.
    message: Box<Choice>,
    finish_reason: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    content: Option<Value>,
    tool_calls: Vec<ToolCall>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: Option<Text>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<Text>,
    arguments: Option<Value>,
}

/// An item of a list of content. All but `text` are in Bedrock's spelling.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    text: Option<Text>,
    tool_use: Option<ToolBlock>,
    tool_result: Option<ToolBlock>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolBlock {
    tool_use_id: Option<Text>,
    name: Option<Text>,
    input: Option<Value>,
    content: Option<Value>,
    status: Option<String>,
}

/// `None` if the body is not what the conventions describe.
pub(super) fn parse(role: Role, body: &str) -> Option<Message> {
    json::parse::<Body>(body.as_bytes()).ok().map(|body| body.into_message(role))
}

/// An event in a span has no body, so its fields are attributes, with lists as JSON text.
pub(super) fn of_attributes(role: Role, attributes: &Attributes) -> Message {
    let as_list = |text: Value| {
        Some(text.clone().decoded()).filter(|it| blocks(it).is_some()).unwrap_or(text)
    };
    let body = Body {
        id: attributes.text(&["id"]),
        content: attributes.value(&["content", "message"]).map(as_list),
        finish_reason: attributes.text(&["finish_reason"]),
        ..Body::default()
    };
    body.into_message(role)
}

impl Body {
    fn into_message(self, role: Role) -> Message {
        let content = self.message.content.or(self.content);
        let listed = content.as_ref().and_then(blocks);
        let holds_results = listed.iter().flatten().any(|block| block.tool_result.is_some());
        let mut parts = match (listed, content) {
            (_, content) if role == Role::Tool && !holds_results => {
                vec![Part::ToolCallResponse(ToolResult::new(self.id, content))]
            }
            (Some(listed), _) => listed.into_iter().map(Part::from).collect(),
            (_, None) if role == Role::Assistant => Vec::new(),
            (_, content) => vec![Part::Text { content: content.map(Value::into_text) }],
        };
        let calls = Some(self.message.tool_calls).filter(|it| !it.is_empty());
        parts.extend(calls.unwrap_or(self.tool_calls).into_iter().map(|call| {
            let Function { name, arguments } = call.function.unwrap_or_default();
            Part::ToolCall(Request::new(call.id, name, arguments))
        }));
        Message { role, parts, finish_reason: self.finish_reason }
    }
}

/// `None` unless the content is a list with a block that is known.
fn blocks(content: &Value) -> Option<Vec<Block>> {
    let is_known =
        |it: &Block| it.text.is_some() || it.tool_use.is_some() || it.tool_result.is_some();
    let is_list = content.as_text().is_none() && content.as_str().starts_with('[');
    let list: Vec<Block> = is_list.then(|| content.parse())??;
    (list.is_empty() || list.iter().any(is_known)).then_some(list)
}

impl From<Block> for Part {
    fn from(block: Block) -> Self {
        match block {
            Block { text: content @ Some(_), .. } => Self::Text { content },
            Block { tool_use: Some(call), .. } => {
                Self::ToolCall(Request::new(call.tool_use_id, call.name, call.input))
            }
            Block { tool_result: Some(ToolBlock { tool_use_id, content, status, .. }), .. } => {
                let listed = content.as_ref().and_then(blocks).unwrap_or_default();
                let text = Text::join_some(listed.into_iter().filter_map(|it| it.text), "\n");
                let mut result = ToolResult::new(tool_use_id, text.map(Value::from).or(content));
                result.is_error = status.map(|status| status == "error");
                Self::ToolCallResponse(result)
            }
            _ => Self::Media,
        }
    }
}
