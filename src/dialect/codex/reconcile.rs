//! Brings together the two accounts that a rollout gives of a call: the output that the model saw, and
//! the event that has the call's status.

use foldhash::HashMap;

use super::fact::{Fact, Line};
use super::finished::Finished;
use super::output::Output;
use crate::json::Text;
use crate::model::{Call, ToolFault, ToolStep};
use crate::place::Place;

/// What is known of a call before its output comes.
#[derive(Default)]
struct Known {
    answers_in_json: bool,
    /// The call as its event gives it.
    reported: Option<ToolStep>,
}

#[derive(Default)]
struct Calls {
    by_id: HashMap<Text, Known>,
    /// How many commands of the task's scripts gave each exit code, less those that a script printed.
    exit_codes: HashMap<i64, usize>,
}

/// Folds into its output each [`Fact::Finished`] that repeats a call, which leaves those of scripts.
///
/// Returns the id of each sub-agent's session, with the id of the call that started it.
pub(super) fn reconcile(lines: &mut [(Place, Line)]) -> Vec<(Text, Text)> {
    let (mut calls, mut spawns) = (Calls::default(), Vec::new());
    for (_, Line { fact, .. }) in lines {
        match fact {
            Fact::TaskStart { .. } => calls.exit_codes.clear(),
            Fact::Call(call) => calls.begin(call, false),
            Fact::AgentCall(call) => calls.begin(call, true),
            Fact::Output(output) => calls.settle(output),
            Fact::Finished(finished) => {
                spawns.extend(finished.spawned.take().zip(finished.step.call.id.clone()));
                if calls.absorb(finished) {
                    *fact = Fact::Other;
                }
            }
            _ => {}
        }
    }
    spawns
}

impl Calls {
    fn begin(&mut self, call: &Call, answers_in_json: bool) {
        if let Some(id) = &call.id {
            self.by_id.entry(id.clone()).or_default().answers_in_json = answers_in_json;
        }
    }

    /// Whether the event repeats a call of the model's, and is now kept for that call's output.
    fn absorb(&mut self, Finished { step, is_repeat, .. }: &mut Finished) -> bool {
        match step.call.id.take_if(|id| *is_repeat || self.by_id.contains_key(id)) {
            Some(id) => {
                self.by_id.entry(id).or_default().reported = Some(std::mem::take(step));
                true
            }
            None => {
                step.exit_code.inspect(|&code| *self.exit_codes.entry(code).or_default() += 1);
                *is_repeat
            }
        }
    }

    fn settle(&mut self, Output { step, printed_failures, .. }: &mut Output) {
        for code in printed_failures {
            match self.exit_codes.get_mut(code) {
                Some(count @ 1..) => *count -= 1,
                // Codex saves no event for a command that the sandbox stopped.
                _ => _ = step.fault.get_or_insert(ToolFault::Failed),
            }
        }
        let Some(known) = step.call.id.as_ref().and_then(|id| self.by_id.get_mut(id)) else {
            return;
        };
        let was_stopped = step.fault == Some(ToolFault::RefusedByUser);
        match known.reported.take() {
            Some(reported) if reported.is_error => {
                step.is_error = true;
                step.fault = step.fault.or(reported.fault);
            }
            // A tool's own result may begin like one of Codex's complaints.
            Some(_) if step.exit_code.is_none() && !was_stopped => {
                (step.is_error, step.fault) = (false, None);
            }
            None if known.answers_in_json && !was_stopped => {
                let text = step.result.as_ref().map_or("", |result| result.as_str());
                step.is_error |= !text.is_empty() && !text.starts_with(['{', '[']);
            }
            _ => {}
        }
    }
}
