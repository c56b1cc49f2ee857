//! A record of a Qwen Code session, which has Gemini's parts in an envelope like Claude Code's.

use serde::Deserialize;

use super::chat::Chat;
use super::parts::Parts;
use super::tokens::Tokens;
use crate::build::{Reply, Stamp, Time};
use crate::dialect::unknown_kinds::{UnknownKind, UnknownKinds};
use crate::json::{Peek, Text};
use crate::model::{Outcome, ToolFault, ToolStep};
use crate::place::Place;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub uuid: String,
    pub session_id: Option<Text>,
    /// Set in the file of a background agent, whose `session_id` is its parent's.
    pub agent_id: Option<Text>,
    timestamp: Option<Time>,
    r#type: String,
    subtype: Option<String>,
    version: Option<String>,
    model: Option<String>,
    message: Option<Message>,
    usage_metadata: Option<Tokens>,
    tool_call_result: Option<CallOutcome>,
    system_payload: Option<Payload>,
}

#[derive(Deserialize)]
struct Message {
    parts: Parts,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallOutcome {
    status: Option<String>,
    error_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    display_text: Option<Text>,
    ui_event: Option<Telemetry>,
}

/// The only place in which a failed request is saved.
#[derive(Deserialize)]
struct Telemetry {
    #[serde(rename = "event.name")]
    name: String,
    error_message: Option<Text>,
    status_code: Option<u16>,
    subagent_name: Option<Text>,
}

impl Entry {
    pub(super) fn add_to(self, chat: &mut Chat, place: Place, unknown: &mut UnknownKinds) {
        let stamp = Stamp::new(place, self.timestamp);
        let mut parts = self.message.map(|message| message.parts).unwrap_or_default();
        let Payload { display_text, ui_event } = self.system_payload.unwrap_or_default();
        unknown.extend(parts.unknown.drain(..));
        if self.version.is_some() {
            chat.builder.meta.version = self.version;
        }
        match (self.r#type.as_str(), self.subtype.as_deref()) {
            ("user", None) => {
                let typed = display_text.filter(|text| !text.trim().is_empty());
                typed
                    .or_else(|| parts.into_prompt())
                    .into_iter()
                    .for_each(|it| chat.prompt(it, &stamp));
            }
            ("user", Some("cron" | "notification")) => chat.is_woken = true,
            ("assistant", _) => {
                let usage = self.usage_metadata.and_then(Tokens::into_usage);
                let id = self.timestamp.map(|time| format!("{} {}", self.uuid, time.0));
                chat.reply(Reply { id, model: self.model, usage, ..parts.into_reply() }, &stamp);
            }
            ("tool_result", _) => {
                let outcome = self.tool_call_result.unwrap_or_default();
                parts.results.into_iter().for_each(|step| outcome.add_to(chat, step, &stamp));
            }
            ("system", _) => {
                ui_event
                    .and_then(Telemetry::failure)
                    .into_iter()
                    .for_each(|it| chat.error(it, &stamp));
            }
            (kind, subtype) => {
                let name = format!("message/{}", subtype.unwrap_or(kind));
                unknown.add(UnknownKind::new(&name, Peek::default()));
            }
        }
    }

    pub(super) fn is_rewind(&self) -> bool {
        self.subtype.as_deref() == Some("rewind")
    }
}

impl CallOutcome {
    fn add_to(&self, chat: &mut Chat, mut step: ToolStep, stamp: &Stamp) {
        let status = self.status.as_deref();
        step.is_error |= matches!(status, Some("error" | "cancelled"));
        step.fault =
            (self.error_type.as_deref() == Some("execution_denied")).then_some(ToolFault::Denied);
        chat.result(step, status == Some("cancelled"), stamp);
    }
}

impl Telemetry {
    /// A sub-agent's failure reaches the session as the result of its call.
    fn failure(self) -> Option<Outcome> {
        let status = self.status_code.map(|status| status.to_string().into());
        (self.name == "qwen-code.api_error" && self.subagent_name.is_none())
            .then(|| Outcome::failed(self.error_message, status))
    }
}
