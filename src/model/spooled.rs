//! What stays in memory of a conversation's turns once they have been written to a spool.

use super::{Finding, SecretKind, SecretList};
use crate::spool::Spooled;

/// It stands in for [`Conversation::turns`](super::Conversation::turns), which is then empty.
#[derive(Clone, Debug)]
pub(crate) struct SpooledTurns {
    pub count: usize,
    /// Their text in `conversation.json` and in `analysis.json`.
    pub in_conversation: Spooled,
    pub in_analysis: Spooled,
    /// The tools that they called, if the conversation lists those on offer.
    pub called: Vec<String>,
    /// These lack the conversation's id. They are gone once the report is analysed.
    pub findings: Vec<Finding>,
    pub secrets: TurnSecrets,
}

/// The position of a turn, and of a step in it.
pub(crate) type Position = (usize, Option<usize>);

/// The secrets in a conversation's turns.
#[derive(Clone, Debug, Default)]
pub(crate) struct TurnSecrets {
    pub list: SecretList,
    pub places: Vec<(Position, SecretKind)>,
}
