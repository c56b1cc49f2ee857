//! What a recording is read into: a report of conversations, turns, steps and findings.

mod arguments;
mod call_details;
mod call_effect;
mod call_facts;
mod conversation;
mod count;
pub(crate) mod ending_codes;
mod finding;
mod input_paths;
mod known;
mod manifest;
mod outcome;
mod patch;
mod quoted_arguments;
mod report;
mod rule_id;
mod secret;
mod server;
mod spooled;
mod stored;
mod termination;
mod tool_facts;
mod tool_kind;
mod tool_output;
mod usage;

pub(crate) use call_details::{Plan, PlanItem, Progress};
pub use conversation::{
    AssistantStep, Call, Conversation, Step, StepKind, ToolStep, Transcript, Turn,
};
pub(crate) use conversation::{Excerpt, Retries, RunFailure, ToolFault};
pub(crate) use count::Count;
pub(crate) use finding::quote;
pub use finding::{Finding, Origin, Retry, Severity, Side, Verdict};
pub(crate) use input_paths::InputPaths;
pub use known::Known;
pub use manifest::Manifest;
pub(crate) use manifest::{BugReport, Bundle, Counts, Exposure, Input};
pub use outcome::{Outcome, Phase, Status};
pub(crate) use quoted_arguments::QuotedArguments;
pub use report::Report;
pub(crate) use rule_id::RuleId;
pub(crate) use secret::{Secret, SecretKind, SecretList};
pub(crate) use server::UnavailableServer;
pub(crate) use spooled::{Position, SpooledTurns, TurnSecrets};
pub(crate) use stored::{StoredFinding, StoredFindings, StoredOrigin};
pub(crate) use termination::Basis;
pub use termination::{Category, Termination};
pub use tool_facts::{ShellCommand, TextChange, ToolFacts};
pub use tool_kind::ToolKind;
pub(crate) use tool_output::is_sandbox_failure;
pub use usage::Usage;
