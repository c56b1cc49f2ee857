//! Sends a recording's prompts to a live agent, and reports on the new run beside the old one.
//!
//! This is the only part of the crate that opens a socket or runs an agent. [`Replay`] does the
//! whole job, out of three pieces that also work alone:
//!
//! - [`run_turn`] takes one turn through its five steps, under a timer and a stop signal.
//! - [`run_conversation`] runs turns on the history so far, until one fails.
//! - [`invoke_turn`] posts one turn to guuey's `/agent/invoke`, and yields its events.

mod command;
mod conversation;
#[cfg(feature = "http")]
mod endpoint;
#[cfg(feature = "http")]
mod http;
mod invoke;
mod mark;
#[cfg(feature = "http")]
mod proxy;
mod record;
mod replayed;
mod run;
mod script;
mod signal;
#[cfg(test)]
mod tests;
#[cfg(feature = "http")]
mod trust;
mod turn;

pub use conversation::{Agent, Message, Role, TurnResult, TurnStats, run_conversation};
#[cfg(feature = "http")]
pub use http::Http;
pub use invoke::{InvokeError, Response, Session, Transport, invoke_turn};
pub use replayed::{Replayed, Reproduction};
pub use run::{Progress, Replay, Target};
pub use script::Script;
pub use signal::Signal;
pub use turn::{Cancel, Completion, Ending, Limits, StepError, Terminal, TurnSteps, run_turn};

/// Why a replay cannot begin. It never quotes a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
#[non_exhaustive]
pub struct SetupError {
    /// What is wrong.
    pub problem: String,
    /// What to do next.
    pub advice: &'static str,
}

impl SetupError {
    fn new(problem: impl Into<String>, advice: &'static str) -> Self {
        Self { problem: problem.into(), advice }
    }
}
