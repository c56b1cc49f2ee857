//! The recording of a turn stops while a call is still waiting for its result.

use crate::analysis::draft::{Draft, tool_name};
use crate::analysis::rule::{Rule, Scope};
use crate::model::{Severity, Side, Status, Turn};
use crate::words::counted;

pub(super) const RULE: Rule = Rule { explained_by: &[], scope: Scope::Turn(check) };

const ADVICE: &str =
    "Run the tool by hand with the same arguments, and check whether the process was killed.";

fn check(turn: &Turn) -> Vec<Draft> {
    let (Status::Incomplete, [first, others @ ..]) =
        (turn.outcome.status, &turn.unfinished_calls[..])
    else {
        return Vec::new();
    };
    let mut lead = format!("The call to {} never returned", tool_name(first));
    if !others.is_empty() {
        lead += &format!(", nor did {}", counted(others.len(), "other call"));
    }
    vec![Draft::new(Severity::Error, lead, (Side::Tool, ADVICE)).about(first, None)]
}
