//! The model of a conversation, the events that every dialect translates into, and the one walk
//! from those events to turns.

mod arguments;
mod call_facts;
mod calls;
mod conversation;
mod event;
mod outcome;
mod patch;
mod rule_id;
mod termination;
mod tool_facts;
mod tool_kind;
mod usage;
mod walk;

pub use conversation::{
    AssistantStep, Call, Conversation, Step, StepKind, ToolStep, Transcript, Turn,
};
pub(crate) use conversation::{RunFailure, ToolFault};
pub(crate) use event::{Event, EventKind, OwnId, Thread, TurnEnd, TurnStart};
pub use outcome::{Outcome, Phase, Status};
pub(crate) use rule_id::RuleId;
pub(crate) use termination::Basis;
pub use termination::{Category, Termination};
pub use tool_facts::{ShellCommand, TextChange, ToolFacts};
pub use tool_kind::ToolKind;
pub use usage::Usage;
pub(crate) use walk::walk;
