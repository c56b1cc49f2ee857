//! What OpenAI's APIs return: a chat completion, a response with items, or an error.

use serde::Deserialize;

use super::fact::{Fact, peek};
use super::message::{self, Message, Role};
use super::responses;
use crate::dialect::provider::OpenAiUsage;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::model::{Category, Outcome, Status};

pub(super) fn response(body: &Value) -> Option<Message> {
    match peek(body).has("choices") {
        true => body.parse::<Completion>().map(Message::from),
        false => body.parse::<Response>().map(Message::from),
    }
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
    model: Option<String>,
    usage: Option<OpenAiUsage>,
}

#[derive(Deserialize)]
struct Choice {
    message: message::Response,
    finish_reason: Option<Text>,
}

impl From<Completion> for Message {
    fn from(Completion { choices, model, usage }: Completion) -> Self {
        let (mut choices, mut facts) = (choices.into_iter(), Vec::new());
        if let Some(Choice { message, finish_reason }) = choices.next() {
            facts = message.into_facts();
            facts.extend(finish_reason.map(Fact::StopReason));
        }
        facts.extend(choices.map(|_| further_choice()));
        facts.push(Fact::all([model.map(Fact::Model), usage.map(Fact::usage)]));
        Role::Assistant.says(facts)
    }
}

/// A conversation has room for one of the answers that a model gave at once.
pub(super) fn further_choice() -> Fact {
    Fact::Unknown(UnknownKind::holding("further choice", false))
}

#[derive(Deserialize)]
struct Response {
    output: Vec<Value>,
    status: Option<String>,
    error: Option<ApiError>,
    incomplete_details: Option<Incomplete>,
    model: Option<String>,
    usage: Option<OpenAiUsage>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Text,
}

fn output_item(item: Value) -> Vec<Fact> {
    let kind = peek(&item).get("type").str().unwrap_or_default();
    match (kind == "message").then(|| item.parse::<message::Response>()).flatten() {
        Some(message) => message.into_facts(),
        None => responses::message(kind, &item).facts,
    }
}

impl From<Response> for Message {
    fn from(response: Response) -> Self {
        let mut facts: Vec<_> = response.output.into_iter().flat_map(output_item).collect();
        let reason = response.incomplete_details.map(|details| details.reason);
        let is_explained =
            matches!(reason.as_deref(), Some("max_output_tokens" | "content_filter"));
        let ending: Option<Outcome> = match (response.status.as_deref(), response.error) {
            (Some("failed"), error) | (_, error @ Some(_)) => {
                Some(error.unwrap_or_default().into_outcome(None))
            }
            (Some("cancelled"), _) => Some(Status::Cancelled.into()),
            (Some("completed") | None, _) => None,
            _ if is_explained => {
                // The stop reason says more than the status of the item that it cut.
                facts.retain(|fact| !matches!(fact, Fact::Ending(_)));
                None
            }
            _ => Some(Status::Incomplete.into()),
        };
        if facts.is_empty() && ending.is_some() {
            return Role::Aside.says(ending.map(Fact::from));
        }
        facts.push(Fact::all([
            reason.map(Fact::StopReason),
            response.model.map(Fact::Model),
            response.usage.map(Fact::usage),
            ending.map(Fact::from),
        ]));
        Role::Assistant.says(facts)
    }
}

#[derive(Default, Deserialize)]
pub(super) struct ApiError {
    message: Option<Text>,
    code: Option<Value>,
    r#type: Option<Text>,
}

/// A body that has no error object is the error itself.
impl From<Option<Value>> for ApiError {
    fn from(body: Option<Value>) -> Self {
        Self { message: body.map(Value::into_text), ..Self::default() }
    }
}

impl ApiError {
    pub(super) fn into_outcome(self, http_status: Option<u16>) -> Outcome {
        let status = http_status.map(|status| status.to_string().into());
        let code = self.code.map(Value::into_text).or(self.r#type).or(status);
        let likely_category = match (code.as_deref(), http_status) {
            (Some("batch_expired" | "request_timeout"), _) | (_, Some(408 | 504)) => {
                Some(Category::Timeout)
            }
            (_, Some(401 | 403)) => Some(Category::AuthFailed),
            (_, Some(429)) => Some(Category::RateLimited),
            (_, Some(400..500)) => Some(Category::InvalidRequest),
            (_, Some(500..)) => Some(Category::ProviderError),
            _ => None,
        };
        let is_cancelled = code.as_deref() == Some("batch_cancelled");
        let status = if is_cancelled { Status::Cancelled } else { Status::Failed };
        Outcome { status, likely_category, ..Outcome::failed(self.message, code) }
    }
}
