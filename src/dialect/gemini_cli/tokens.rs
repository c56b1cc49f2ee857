//! Token counts, which each kind of recording names differently.

use serde::Deserialize;

use crate::model::Usage;

#[derive(Default, Deserialize)]
pub(super) struct Tokens {
    /// It includes `cached`.
    #[serde(alias = "promptTokenCount")]
    pub input: Option<u64>,
    /// Some providers count the model's thoughts here, and others only in `total`.
    #[serde(alias = "candidatesTokenCount")]
    pub output: Option<u64>,
    #[serde(alias = "cachedContentTokenCount")]
    pub cached: Option<u64>,
    /// What the API's own tools read.
    #[serde(alias = "toolUsePromptTokenCount")]
    pub tool: Option<u64>,
    #[serde(alias = "totalTokenCount")]
    pub total: Option<u64>,
}

impl Tokens {
    /// The programs write zeros where they have no figures.
    pub(super) fn into_usage(self) -> Option<Usage> {
        let Self { input, output, cached, tool, total } = self;
        let read = input.map(|input| input.saturating_add(tool.unwrap_or(0)));
        let output = output.max(total.zip(read).map(|(total, read)| total.saturating_sub(read)));
        (input.max(output) > Some(0))
            .then(|| Usage::of_tokens(input, output).with_cache(cached, None))
    }
}
