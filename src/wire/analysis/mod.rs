//! `analysis.json`: how each turn ended, the findings, and all else that the rules and views need
//! beyond `conversation.json`.

mod finding;
mod server;
mod step;
mod turn;
mod usage;
mod write;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub(crate) use self::finding::FindingV1;
use self::server::ServerV1;
pub(crate) use self::step::{FaultV1, StepV1};
pub(crate) use self::turn::TurnV1;
pub(crate) use self::write::{write, write_turns};
use super::fields::{LossyText, WriteOnly, flag};
use super::serde_io::read_item;
use crate::analysis::ToolCoverage;
use crate::frame::Source;
use crate::model::{Conversation, Excerpt, Verdict};

pub(crate) const ANALYSIS_FORMAT: &str = "turnscribe.analysis.v1";

/// Reads item by item, so that a damaged file keeps its whole conversations and findings.
pub(crate) fn read(source: &mut Source) -> AnalysisV1<'static> {
    let mut analysis = AnalysisV1::default();
    while source.next_document() {
        source.members(|source, key| match key {
            "conversations" => analysis.conversations = source.map_items(read_item),
            "findings" => analysis.findings = source.map_items(read_item),
            _ => {}
        });
    }
    AnalysisV1 { is_whole: source.is_whole(), ..analysis }
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct AnalysisV1<'a> {
    format: WriteOnly<&'static str>,
    verdict: WriteOnly<Verdict>,
    cause: WriteOnly<Option<FindingV1<'a>>>,
    pub conversations: Vec<ConversationV1<'a>>,
    pub findings: Vec<FindingV1<'a>>,
    /// Nothing in the file was lost to damage.
    #[serde(skip)]
    pub is_whole: bool,
}

#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConversationV1<'a> {
    pub id: Cow<'a, str>,
    dialect: WriteOnly<&'a str>,
    source: WriteOnly<String>,
    /// The program that ran the agent.
    pub agent: Option<Cow<'a, str>>,
    /// That program's version.
    pub version: Option<Cow<'a, str>>,
    pub parent: Option<Cow<'a, str>>,
    /// The id of the parent's call that started this sub-agent.
    pub parent_call: Option<LossyText<'a>>,
    /// Only where the recorder was set to leave text out.
    pub content_withheld: Option<bool>,
    /// Only where `pack` took it out of a longer one, or away from its parent.
    pub excerpt: Option<Excerpt>,
    pub models: Cow<'a, [String]>,
    /// The models that the price file lacks. `null` stands for one that is not recorded.
    pub unpriced_models: Option<Vec<Option<String>>>,
    pub advertised_tools: Option<Cow<'a, [String]>>,
    tool_coverage: Option<WriteOnly<ToolCoverage<'a>>>,
    /// The tool servers that failed to start or need a login.
    pub unavailable_servers: Option<Vec<ServerV1<'a>>>,
    pub turns: Vec<TurnV1<'a>>,
}

impl<'a> ConversationV1<'a> {
    fn without_turns(conversation: &'a Conversation) -> Self {
        let Conversation { agent, version, parent, parent_call, .. } = conversation;
        let servers = Vec::from_iter(conversation.unavailable_servers.iter().map(ServerV1::from));
        Self {
            id: Cow::from(&conversation.id),
            dialect: conversation.dialect.into(),
            source: conversation.source.to_string().into(),
            agent: agent.as_ref().map(Cow::from),
            version: version.as_ref().map(Cow::from),
            parent: parent.as_ref().map(Cow::from),
            parent_call: parent_call.as_ref().map(LossyText::from),
            content_withheld: flag(conversation.is_content_withheld),
            excerpt: conversation.excerpt,
            models: Cow::from(&conversation.models),
            unpriced_models: Some(conversation.unpriced_models.clone()).filter(|it| !it.is_empty()),
            advertised_tools: conversation.advertised_tools.as_ref().map(Cow::from),
            tool_coverage: ToolCoverage::of(conversation).map(WriteOnly::from),
            unavailable_servers: Some(servers).filter(|servers| !servers.is_empty()),
            turns: Vec::new(),
        }
    }
}
