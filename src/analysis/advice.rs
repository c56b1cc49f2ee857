//! Whose side each kind of ending is on, and what to do about it.

use crate::model::Category::{self, *};
use crate::model::ending_codes::{
    NOT_AUTHORIZED, REFUSED_BY_EVIDENCE, SCHEMA_BROKEN_BY_MIDDLEWARE, SCHEMA_UNMET,
};
use crate::model::{Outcome, Side};

/// As [`advice_for`], but a code that is known to say more than its category has advice of its own.
pub(super) fn advice_for_ending(outcome: &Outcome) -> (Side, &'static str) {
    match outcome.termination.as_ref().and_then(|reason| reason.detail.as_deref()) {
        Some(REFUSED_BY_EVIDENCE) => {
            (Side::Agent, "Compare the answer's names and numbers with what the tools returned.")
        }
        Some(SCHEMA_UNMET) => {
            (Side::Agent, "Compare the answer with its schema; allow more retries, or simplify it.")
        }
        Some(SCHEMA_BROKEN_BY_MIDDLEWARE) => {
            (Side::Setup, "Fix the output middleware, which rewrote an answer that had passed.")
        }
        Some(NOT_AUTHORIZED) => {
            (Side::Setup, "Have the user authorize the service that the tool needs, and run again.")
        }
        Some(
            "acpx_backend_missing"
            | "acpx_backend_unavailable"
            | "ACP_BACKEND_MISSING"
            | "ACP_BACKEND_UNAVAILABLE",
        ) => (Side::Setup, "Check that the agent's program is installed, and that it starts."),
        _ => advice_for(outcome.category()),
    }
}

pub(super) fn advice_for(category: Option<Category>) -> (Side, &'static str) {
    match category.unwrap_or(Unknown) {
        RateLimited => {
            (Side::Provider, "Back off and retry, or raise the account's limit or quota.")
        }
        ProviderError | StreamCut => {
            (Side::Provider, "Retry later, and check the provider's status.")
        }
        EmptyResponse => (Side::Provider, "Retry, or try another model."),
        ContentRefusal => (Side::Provider, "Reword the request, or check the provider's filters."),
        NetworkError => (Side::Setup, "Check the network, the proxy and the provider's address."),
        AuthFailed => (Side::Setup, "Check that the credentials are set, valid and allowed this."),
        ApprovalStop | InterruptDrainGuard => {
            (Side::Setup, "Check whether the policy was meant to stop this.")
        }
        OutputTruncated => (Side::Setup, "Raise the output limit, or ask for less."),
        Timeout => {
            (Side::Unknown, "Find what was still running, then speed it up or allow longer.")
        }
        ContextOverflow => {
            (Side::Agent, "Shorten the history or the tool results, or compact sooner.")
        }
        InvalidRequest => {
            (Side::Agent, "Check the model's name, its parameters and the tool schemas.")
        }
        RecursionLimit | ToolLoopGuard => {
            (Side::Agent, "See whether the agent was making progress; if so, raise the limit.")
        }
        ToolError | ToolErrorBudget => {
            (Side::Tool, "Run the tool by hand with the same arguments.")
        }
        Cancelled | Abandoned => (Side::User, "Ask why it was stopped, if that was not intended."),
        Suspended => (Side::User, "Answer the question and resume the run."),
        Completed | Unknown => (Side::Unknown, "Read the error and the last steps before it."),
    }
}
