//! The turn completed with nothing to show for it.

use super::{Scene, Severity, Sighting, TurnRule};
use crate::analysis::blame::blame;
use crate::model::{Category, Step};

pub(super) const RULE: TurnRule = TurnRule { id: "empty-answer", explained_by: &[], check };

fn check(&Scene { turn, conversation, .. }: &Scene) -> Vec<Sighting> {
    let last = turn.last_response().map(|(_, response)| response);
    let answer = turn.final_answer.as_ref().or(turn
        .steps
        .last()
        .and_then(Step::assistant)
        .map(|it| &it.content));
    // Some agents answer by calling a closing tool.
    let ends_with_call =
        last.and_then(|response| response.tool_call_count).is_some_and(|calls| calls > 0.0);
    let is_empty = match turn.outcome.category() {
        Some(Category::EmptyResponse) => true,
        Some(Category::Completed) => {
            answer.is_some_and(|answer| answer.trim().is_empty()) && !ends_with_call
        }
        _ => false,
    };
    if !is_empty || conversation.is_content_withheld {
        return Vec::new();
    }
    let message = "The turn ended with an empty answer".to_owned();
    vec![
        Sighting::new(Severity::Warning, message, blame(Some(Category::EmptyResponse)))
            .at_last_response(turn),
    ]
}
