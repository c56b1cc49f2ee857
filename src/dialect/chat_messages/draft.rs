//! A response or a prompt while its pieces are gathered.

use super::message::Role;
use crate::build::{ConversationBuilder, Reply, Stamp};
use crate::json::Text;
use crate::model::{Call, Outcome, Status, ToolStep};

/// The visible part of a prompt or a response.
#[derive(Default)]
pub(super) struct Prose {
    text: Option<Text>,
    last: Last,
    pub attachments: Vec<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    NoText,
    Paragraph,
    Fragment,
}

impl Prose {
    pub(super) fn add(&mut self, more: Text, is_fragment: bool) {
        let runs_on = self.last == Last::Fragment || (is_fragment && self.last == Last::Paragraph);
        match &mut self.text {
            Some(text) if runs_on => text.push(&more),
            _ if more.trim_start().is_empty() => return,
            text => Text::add_paragraph(text, more),
        }
        self.last = if is_fragment { Last::Fragment } else { Last::Paragraph };
    }

    pub(super) fn end_paragraph(&mut self) {
        self.last = Last::NoText;
    }

    pub(super) fn attach(&mut self, kind: &'static str) {
        self.attachments.push(kind);
    }

    pub(super) fn has_text(&self) -> bool {
        self.text.is_some()
    }

    /// How many attachments leave no trace in [`Self::into_text`].
    pub(super) fn unseen_attachments(&self) -> usize {
        self.attachments.len().saturating_sub(usize::from(!self.has_text()))
    }

    /// With no text, an attachment stands in for it.
    pub(super) fn into_text(self) -> Option<Text> {
        self.text.or_else(|| self.attachments.first().map(|kind| format!("[{kind}]").into()))
    }
}

pub(super) struct Draft {
    pub stamp: Stamp,
    /// That of the latest message which added to it.
    pub role: Role,
    pub prose: Prose,
    pub reply: Reply,
    pub is_refusal: bool,
    pub server_calls: Vec<Call>,
    pub results: Vec<ToolStep>,
}

impl Draft {
    pub(super) fn new(stamp: Stamp, role: Role) -> Self {
        let (prose, reply, server_calls, results) = Default::default();
        Self { stamp, role, prose, reply, is_refusal: false, server_calls, results }
    }

    pub(super) fn goes_on_in(&self, next: Role) -> bool {
        use Role::*;
        let is_joined = matches!(
            (self.role, next),
            (Item | Assistant, Item) | (Item, Assistant) | (Chunk, Chunk)
        );
        is_joined && self.reply.stop_reason.is_none()
    }

    /// The last call was the client's to run, and has been answered.
    pub(super) fn has_had_its_result(&self) -> bool {
        let last = self.reply.calls.last().zip(self.results.last());
        last.is_some_and(|(call, result)| call.id == result.call.id)
    }

    /// Returns the ending that the stop reason calls for, if it is not the usual one.
    pub(super) fn add_to(self, builder: &mut ConversationBuilder) -> Option<Outcome> {
        let Self { stamp, prose, mut reply, is_refusal, server_calls, results, .. } = self;
        reply.text = prose.into_text();
        if is_refusal {
            reply.stop_reason = Some("refusal".into());
        }
        let ending = match reply.stop_reason.as_deref() {
            Some("pause_turn" | "compaction") => Some(Status::Paused.into()),
            // These calls are not to be run, so no result is missing.
            Some("schema_enforcement_failed") if !reply.calls.is_empty() => {
                Some(Status::Completed.into())
            }
            _ => None,
        };
        if stamp.time.is_some() {
            builder.at(&stamp).assume_request();
        }
        let step = builder.at(stamp).reply(reply);
        if server_calls.is_empty() && results.is_empty() {
            return ending;
        }
        let calls: Vec<_> = server_calls.into_iter().map(|call| builder.call(call)).collect();
        for result in results {
            builder.result(result);
        }
        // The provider's own calls are answered within the response, which stays the last word.
        if !calls.into_iter().any(|call| builder.is_waiting(call)) {
            builder.continue_response(step);
        }
        ending
    }
}
