//! Whose side each kind of ending is on, and what to do about it.

use crate::model::Category::{self, *};
use crate::model::Side;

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
