//! A finding in `analysis.json`.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{Category, Finding, Known, Origin, Retry, Severity, Side, StoredOrigin};
use crate::wire::fields::{UtcTime, WriteOnly};

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FindingV1<'a> {
    pub rule: Cow<'a, str>,
    // Words, so that a severity or a side from a later release does not cost the finding.
    #[schemars(with = "Severity")]
    pub severity: Cow<'a, str>,
    pub message: Cow<'a, str>,
    #[serde(default)]
    #[schemars(with = "Side")]
    pub side: Cow<'a, str>,
    advice: WriteOnly<&'a str>,
    /// Whether sending the same request again helps.
    retry: Option<WriteOnly<Retry>>,
    #[serde(default)]
    pub fingerprint: Cow<'a, str>,
    known: Option<WriteOnly<&'a Known>>,
    /// The category of the ending that it reports.
    pub category: Option<Category>,
    pub conversation: Option<Cow<'a, str>>,
    pub turn: Option<usize>,
    pub step: Option<usize>,
    tool: Option<WriteOnly<&'a str>>,
    source: WriteOnly<String>,
    pub origin: Option<OriginV1<'a>>,
    /// In an excerpt, where the origin was in the whole conversation, if its turn is left out.
    pub origin_left_out: Option<Cow<'a, str>>,
    /// When it happened.
    pub time: Option<UtcTime>,
    /// The version of the agent's program at that time.
    pub version: Option<Cow<'a, str>>,
}

/// The earlier place at which a fault was planted: a step, or with no step that turn's prompt.
#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct OriginV1<'a> {
    conversation: WriteOnly<&'a str>,
    turn: usize,
    step: Option<usize>,
    description: Cow<'a, str>,
}

impl<'a> From<&'a Origin> for OriginV1<'a> {
    fn from(Origin { conversation, turn, step, description, .. }: &'a Origin) -> Self {
        let (conversation, description) = (conversation.as_str().into(), description.into());
        Self { conversation, turn: *turn, step: *step, description }
    }
}

impl From<&OriginV1<'_>> for StoredOrigin {
    fn from(OriginV1 { turn, step, description, .. }: &OriginV1) -> Self {
        Self { turn: *turn, step: *step, description: description.to_string() }
    }
}

impl<'a> From<&'a Finding> for FindingV1<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            rule: finding.rule.into(),
            severity: finding.severity.as_str().into(),
            message: Cow::from(&finding.message),
            side: finding.side.as_str().into(),
            advice: finding.advice.into(),
            retry: finding.retry.map(WriteOnly::from),
            fingerprint: Cow::from(&finding.fingerprint),
            known: finding.known.as_ref().map(WriteOnly::from),
            category: finding.category,
            conversation: finding.conversation.as_ref().map(Cow::from),
            turn: finding.turn,
            step: finding.step,
            tool: finding.tool.as_deref().map(WriteOnly::from),
            source: finding.source.to_string().into(),
            origin: finding.origin.as_ref().map(OriginV1::from),
            origin_left_out: finding.origin_left_out.as_ref().map(Cow::from),
            time: finding.time_ms.and_then(UtcTime::new),
            version: finding.version.as_ref().map(Cow::from),
        }
    }
}
