//! The event types of AgJSON, and the members that make an event of each valid.

use self::Kind::{Any, Flag, List, Number, Object, Word};
use crate::json::Peek;

#[derive(Clone, Copy)]
enum Kind {
    Word,
    Number,
    Flag,
    List,
    Object,
    Any,
}

type Members = &'static [(&'static str, Kind)];

/// The required and the optional members of a type, or `None` if AgJSON has no such type.
#[rustfmt::skip]
fn members(name: &str) -> Option<(Members, Members)> {
    Some(match name {
        "turn.start" => (&[("turnId", Word), ("threadId", Word)], &[]),
        "turn.done" => {
            (&[("turnId", Word), ("outcome", Object), ("finishReason", Word)], &[("usage", Object)])
        }
        "turn.error" => {
            (&[("message", Word)], &[("code", Word), ("retriable", Flag), ("usage", Object)])
        }
        "turn.abort" => (&[], &[("reason", Word)]),
        "error" => (&[("message", Word)], &[("code", Word)]),
        "message.start" => (
            &[("id", Word), ("role", Word), ("turnId", Word), ("threadId", Word)],
            &[("model", Word), ("candidateIndex", Number)],
        ),
        "message.end" => (&[("id", Word)], &[("usage", Object)]),
        "message.remove" | "text.start" | "text.end" | "reasoning.start" | "reasoning.end" => {
            (&[("id", Word)], &[])
        }
        "text.delta" | "reasoning.delta" => (&[("id", Word), ("delta", Word)], &[]),
        "reasoning.opaque" => (&[("id", Word), ("kind", Word), ("value", Any)], &[]),
        "content.block" => (&[("block", Object)], &[("transient", Flag)]),
        "tool.start" => (&[("toolCallId", Word), ("name", Word)], &[]),
        "tool.args.delta" => (&[("toolCallId", Word), ("delta", Word)], &[]),
        "tool.args.assembled" => (&[("toolCallId", Word), ("input", Any)], &[]),
        "tool.done" => (
            &[("toolCallId", Word), ("content", List)],
            &[("outcome", Word), ("isError", Flag), ("errorText", Word), ("more", Flag)],
        ),
        "subagent.start" | "subagent.done" => (&[("turnId", Word), ("parentTurnId", Word)], &[]),
        "hitl.ask" => {
            (&[("askId", Word), ("kind", Word)], &[("message", Word), ("toolCallId", Word)])
        }
        "messages.snapshot" => (&[("messages", List)], &[("turns", List)]),
        "step.start" | "step.done" | "message.metadata" | "reasoning.opaque.delta"
        | "state.snapshot" | "state.delta" | "memory.write" | "source" | "handoff"
        | "prompt.blocked" | "guardrail.result" | "display.required" | "agent.capabilities"
        | "host.context" => (&[], &[]),
        _ if ["ext.", "artifact.", "ui."].iter().any(|family| name.starts_with(family)) => {
            (&[], &[])
        }
        _ => return None,
    })
}

pub(in crate::dialect) fn is_known_type(name: &str) -> bool {
    members(name).is_some()
}

/// Whether guuey's client would accept the event. The dialects are less strict.
pub(crate) fn is_valid_event(event: Peek) -> bool {
    let Some((required, optional)) = event.get("type").str().and_then(members) else {
        return false;
    };
    let fits = |&(key, kind): &(&str, Kind)| kind.fits(event.get(key));
    let mut optional = optional.iter().chain(&[("turnId", Word), ("messageId", Word)]);
    required.iter().chain(&[("seq", Number)]).all(fits)
        && optional.all(|member| !event.has(member.0) || fits(member))
}

impl Kind {
    fn fits(self, value: Peek) -> bool {
        matches!(
            (self, value.onwards().first()),
            (Word, Some(b'"'))
                | (Number, Some(b'-' | b'0'..=b'9'))
                | (Flag, Some(b't' | b'f'))
                | (List, Some(b'['))
                | (Object, Some(b'{'))
                | (Any, Some(_))
        )
    }
}
