//! The one object that `gemini -o json` prints. It has a turn's ending, and none of its steps.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::stream::Failure;
use super::tokens::Tokens;
use crate::build::{ConversationBuilder, Ending};
use crate::json::Text;
use crate::model::{Status, Usage};

#[derive(Deserialize)]
pub(super) struct Summary {
    pub session_id: Option<Text>,
    response: Option<Text>,
    error: Option<Failure>,
    stats: Option<SummaryStats>,
    #[serde(default)]
    warnings: Vec<Text>,
}

#[derive(Deserialize)]
struct SummaryStats {
    models: BTreeMap<String, ModelStats>,
}

#[derive(Deserialize)]
struct ModelStats {
    tokens: Option<ModelTokens>,
}

#[derive(Deserialize)]
struct ModelTokens {
    prompt: Option<u64>,
    candidates: Option<u64>,
    cached: Option<u64>,
    tool: Option<u64>,
    total: Option<u64>,
}

impl Summary {
    /// Returns the texts of its warnings.
    pub(super) fn add_to(self, builder: &mut ConversationBuilder) -> Vec<Text> {
        let models = self.stats.map(|stats| stats.models).unwrap_or_default();
        builder.uses_models(models.keys());
        let usage = |ModelTokens { prompt: input, candidates: output, cached, tool, total }| {
            Tokens { input, output, cached, tool, total }.into_usage()
        };
        let totals: Usage = models.into_values().filter_map(|it| usage(it.tokens?)).sum();
        let outcome = self.error.map_or(Status::Completed.into(), Failure::into_outcome);
        builder.prompt(None);
        builder.end(Ending { totals, ..Ending::new(outcome, self.response) });
        self.warnings
    }
}
