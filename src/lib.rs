//! Reads an AI agent's recording offline, and gives back the conversation, an account of what is
//! missing, and how each turn ended and why.
//!
//! ```
//! use turnscribe::{Reader, Status};
//!
//! let report = Reader::new().read(["samples/agentfootprint/rate-limited.zip"]);
//! let turns = &report.conversations[0].turns;
//! assert_eq!(turns[1].outcome.status, Status::Failed);
//! println!("{}", report.summary());
//! ```
//!
//! Start at [`Reader`], which makes a [`Report`]. For events that are already in memory there is
//! [`derive_transcript`].

mod analysis;
mod batch;
mod build;
mod calls;
mod dialect;
mod diff;
mod error;
mod error_text;
mod frame;
#[cfg(fuzzing)]
pub mod fuzzing;
pub mod guuey;
mod homes;
mod input;
mod json;
mod limits;
mod log;
mod matching;
mod model;
mod output;
mod pack;
mod parallel;
mod place;
mod privacy;
mod read;
mod redact;
pub mod replay;
mod schema;
mod sessions;
mod spool;
#[cfg(test)]
mod testing;
mod vector;
mod version;
mod view;
mod wire;
mod words;
mod write;

pub use analysis::{Diagnosis, KnownIssues, Prices};
pub use batch::{Batch, Groups, Index, Labels, Progress, UnknownChoice};
pub use calls::{CallRow, CallStats, Calls, RecordingCalls, ToolStats};
pub use diff::{CallDiff, Diff};
pub use error::InputError;
pub use json::{Text, Value};
pub use model::{
    AssistantStep, Call, Category, Conversation, Finding, Known, Manifest, Origin, Outcome, Phase,
    Report, Retry, Severity, ShellCommand, Side, Status, Step, StepKind, Termination, TextChange,
    ToolFacts, ToolKind, ToolStep, Transcript, Turn, Usage, Verdict,
};
pub use output::{OutputError, is_folder_in_use};
pub use pack::{Pack, Packed};
pub use place::Place;
pub use read::Reader;
pub use redact::{RedactError, Redaction, redact, redact_all, redact_until};
pub use schema::Schema;
pub use sessions::{Session, SessionTable, Sessions};
pub use view::{NotFound, SafeJson, Selection, Show, safe_line};
pub use write::{SpooledReport, View};

/// Derives the turns of one conversation from agentfootprint events, as that library does.
///
/// Turns follow the turn markers; without any, there is one derived turn. `None` means that
/// nothing conversational happened.
///
/// ```
/// use serde_json::json;
///
/// let events = [
///     json!({"type": "agentfootprint.agent.turn_start", "payload": {"userPrompt": "Hello"}}),
///     json!({"type": "agentfootprint.stream.llm_end", "payload": {"content": "Hi"}}),
///     json!({"type": "agentfootprint.agent.turn_end", "payload": {"finalContent": "Hi"}}),
/// ];
/// let transcript = turnscribe::derive_transcript(&events).unwrap();
/// assert_eq!(transcript.turns[0].final_answer.as_deref(), Some("Hi"));
/// assert!(turnscribe::derive_transcript(&[]).is_none());
/// ```
pub fn derive_transcript(events: &[serde_json::Value]) -> Option<Transcript> {
    let builder = dialect::agentfootprint::conversation_of(&serde_json::to_vec(events).ok()?);
    let mut conversation = builder.finish(String::new(), "agentfootprint");
    analysis::classify(&mut conversation);
    (!conversation.turns.is_empty()).then_some(Transcript { turns: conversation.turns })
}
