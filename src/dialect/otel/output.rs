//! Makes one response of a model call's output messages.
//!
//! By the conventions, each message is a choice of its own. For OpenAI's Responses API, though,
//! several libraries write a message for each item of one response: its reasoning, text and calls.

use super::attributes::Attributes;
use super::message::{Message, Part};
use crate::json::{Peek, Text};

/// The response, with the best stop reason that the span has for it.
pub(super) fn response(mut messages: Vec<Message>, attributes: &Attributes) -> Message {
    let mut reasons = finish_reasons(attributes);
    if messages.len() > 1 && are_choices(&messages, attributes) {
        messages.truncate(1);
        reasons.truncate(1);
    }
    let reason = if messages.len() > 1 { reasons.pop() } else { reasons.into_iter().next() };
    let mut response = Message::default();
    let mut has_text = false;
    for message in messages {
        if message.has_text() && std::mem::replace(&mut has_text, true) {
            response.parts.push(Part::Text { content: Some("\n\n".into()) });
        }
        response.parts.extend(message.parts);
        let own = message.finish_reason.filter(|reason| !reason.is_empty());
        response.finish_reason = own.or(response.finish_reason);
    }
    // A message's own reason may say only `incomplete`, where the span says why.
    Message { finish_reason: reason.or(response.finish_reason), ..response }
}

fn finish_reasons(attributes: &Attributes) -> Vec<Text> {
    let cut = responses_body(attributes).get("incomplete_details").get("reason").str();
    let keys = ["gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason"];
    let listed = || attributes.get(&keys).map(|reasons| reasons.strings()).unwrap_or_default();
    let mut reasons = cut.map_or_else(listed, |reason| vec![reason.into()]);
    reasons.retain(|reason| !reason.is_empty());
    reasons
}

fn are_choices(messages: &[Message], attributes: &Attributes) -> bool {
    let is_responses_api = attributes.str(&["openai.api.type"]) == Some("responses")
        || attributes.str(&["gen_ai.response.id"]).is_some_and(is_response_id)
        || responses_body(attributes).exists();
    let parameters = attributes.str(&["llm.invocation_parameters"]).unwrap_or_default();
    let asked_for = attributes.number::<u64>(&["gen_ai.request.choice.count"]).or_else(|| {
        str::from_utf8(Peek::new(parameters.as_bytes()).get("n").bytes()).ok()?.trim().parse().ok()
    });
    let each_has_an_ending =
        ["gen_ai.completion.0.finish_reason", "gen_ai.completion.1.finish_reason"]
            .iter()
            .all(|key| attributes.str(&[key]).is_some());
    !is_responses_api
        && (asked_for > Some(1) || each_has_an_ending || messages.iter().all(Message::has_text))
}

/// The body that the Responses API sent, which OpenInference keeps. Empty for any other API.
fn responses_body<'a>(attributes: &Attributes<'a>) -> Peek<'a> {
    let body = Peek::new(attributes.str(&["output.value"]).unwrap_or_default().as_bytes());
    if body.get("id").str().is_some_and(is_response_id) { body } else { Peek::default() }
}

fn is_response_id(id: &str) -> bool {
    id.starts_with("resp_")
}
