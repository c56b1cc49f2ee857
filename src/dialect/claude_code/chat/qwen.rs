//! Where a stream of Qwen Code, which has Claude Code's records, means something else by them.

use super::Chat;
use crate::build::Reply;
use crate::dialect::claude_sdk::{QWEN_ERROR, RunResult};
use crate::json::Text;
use crate::model::{Outcome, Usage};

#[derive(Default)]
pub(in crate::dialect::claude_code) struct Qwen {
    /// The id of the first message of the response that is under way. Each of its messages has its own.
    response_id: Option<String>,
}

impl Chat {
    /// The stream is Qwen Code's.
    pub(in crate::dialect::claude_code) fn set_qwen(&mut self) {
        self.builder.meta.agent = Some("Qwen Code".into());
        self.qwen = Some(Qwen::default());
    }

    pub(in crate::dialect::claude_code) fn is_qwen(&self) -> bool {
        self.qwen.is_some()
    }

    /// Only a response's last message has its tokens, and the others have zeros.
    pub(super) fn qwen_reply(&mut self, mut reply: Reply) {
        reply.usage = reply.usage.and_then(counted);
        // The error of a failed request is added to whatever the model had written until then.
        let error = reply.usage.is_none().then(|| split_off_error(&mut reply.text)).flatten();
        let qwen = self.qwen.get_or_insert_default();
        reply.id = qwen.response_id.take().or(reply.id);
        if reply.usage.is_none() && error.is_none() {
            qwen.response_id.clone_from(&reply.id);
        }
        if error.is_none() || reply.text.is_some() {
            self.reply(reply, None);
        }
        error.into_iter().for_each(|error| self.api_error(Outcome::failed(Some(error), None)));
    }

    pub(super) fn end_qwen_response(&mut self) {
        self.qwen.iter_mut().for_each(|qwen| qwen.response_id = None);
    }

    /// A result says `success` after an error too. Its tokens are those of the whole session, which
    /// may have begun in another file, so they count only where the messages have none.
    pub(super) fn correct_qwen_result(&mut self, result: &mut RunResult) {
        self.end_qwen_response();
        let total = counted(result.take_tokens());
        let growth = total.and_then(|total| self.builder.running_total.growth(total));
        let turn = self.in_turn().turn();
        if let Some(error) = turn.inferred_ending().outcome.error {
            (result.is_error, result.result) = (true, Some(error));
        }
        if turn.has_steps() && turn.responses().all(|response| response.usage.is_none()) {
            self.builder.tokens(growth.or(total).unwrap_or_default());
        }
    }
}

/// Qwen Code's input count includes the cached tokens.
fn counted(usage: Usage) -> Option<Usage> {
    (usage.input_tokens.max(usage.output_tokens) > Some(0))
        .then_some(Usage { uncounted_input: 0, ..usage })
}

fn split_off_error(text: &mut Option<Text>) -> Option<Text> {
    let whole = text.as_deref()?;
    let (before, error) = whole.split_at(whole.find(QWEN_ERROR)?);
    let error = error.into();
    *text = (!before.trim().is_empty()).then(|| before.into());
    Some(error)
}
