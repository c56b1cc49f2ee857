//! Makes conversations of a `conversation.json`, with all that its `analysis.json` adds.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::findings::Findings;
use super::stamp;
use super::upgrade::upgrade;
use crate::build::{ConversationBuilder, Ending, Endings, Family, OwnId, TurnStart, link};
use crate::json::Text;
use crate::model::{AssistantStep, Retries, Status, StepKind, ToolStep};
use crate::place::Place;
use crate::wire::analysis::{self, AnalysisV1};
use crate::wire::conversation::{ConversationV1, StepV1, TurnV1};

pub(super) fn families(
    path: &Arc<str>,
    conversations: Vec<(Place, ConversationV1)>,
    analysis: AnalysisV1,
) -> Vec<Family> {
    let mut analysed: HashMap<_, _> =
        analysis.conversations.into_iter().map(|it| (it.id.clone(), it)).collect();
    let ids: HashSet<_> = conversations.iter().map(|(_, it)| &*it.id).collect();
    let (mut findings, first_failures) = Findings::by_conversation(analysis.findings, &ids);

    let mut restored = Restored { path, builders: Vec::new(), positions: HashMap::new() };
    restored.add_silent(first_failures);
    for (place, conversation) in conversations {
        let own = findings.remove(&*conversation.id).unwrap_or_default();
        let analysed = analysed.remove(&conversation.id);
        let analysed = analysed.filter(|it| it.turns.len() == conversation.turns.len());
        restored.add(&place, conversation, analysed, own, analysis.is_whole);
    }
    link(restored.builders)
}

struct Restored<'a> {
    path: &'a Arc<str>,
    builders: Vec<ConversationBuilder>,
    /// The position of each id among the builders.
    positions: HashMap<String, usize>,
}

impl Restored<'_> {
    /// `is_whole` says that no finding can have been lost to damage.
    fn add(
        &mut self,
        place: &Place,
        ConversationV1 { id, session_id, turns }: ConversationV1,
        analysed: Option<analysis::ConversationV1>,
        mut findings: Findings,
        is_whole: bool,
    ) {
        let mut builder = ConversationBuilder::new(Place::file(self.path), Endings::Recorded);
        builder.meta.session_id = session_id.map(Cow::into_owned);
        let mut details = analysed.map(|it| self.describe(it, &mut builder)).unwrap_or_default();
        let is_upgraded = upgrade(&mut details, &turns, &findings.of_turns);
        let lacks_facts = is_upgraded || builder.meta.excerpt.is_some();
        builder.meta.stored_findings = Some(Box::new(findings.stored(lacks_facts && is_whole)));

        let version = builder.meta.version.clone();
        let mut details = details.into_iter();
        for (position, turn) in turns.into_iter().enumerate() {
            while let Some(failure) =
                findings.failures.pop_front_if(|it| it.after_turns <= position)
            {
                failure.add_to(&mut builder);
            }
            builder.meta.version.clone_from(&version);
            match details.next() {
                Some(details) => add_turn(turn, details, place, &mut builder),
                None => add_bare_turn(turn, place, &mut builder),
            }
        }
        findings.failures.into_iter().for_each(|failure| failure.add_to(&mut builder));
        builder.meta.version = version;

        self.positions.insert(id.to_string(), self.builders.len());
        self.push(id.into_owned(), builder);
        self.add_silent(findings.later);
    }

    /// Takes what is said of the conversation as a whole, and returns what is said of its turns.
    fn describe<'a>(
        &self,
        analysed: analysis::ConversationV1<'a>,
        builder: &mut ConversationBuilder,
    ) -> Vec<analysis::TurnV1<'a>> {
        builder.uses_models(&*analysed.models);
        analysed.advertised_tools.into_iter().for_each(|tools| builder.offer(&*tools));
        for server in analysed.unavailable_servers.into_iter().flatten() {
            builder.lacks_servers_in(server.turn, [server.into()]);
        }
        let meta = &mut builder.meta;
        meta.parent = analysed.parent.and_then(|id| self.positions.get(&*id).copied());
        meta.parent_call = analysed.parent_call.map(Text::from);
        meta.agent = analysed.agent.map(Cow::into_owned);
        meta.version = analysed.version.map(Cow::into_owned);
        meta.is_content_withheld = analysed.content_withheld == Some(true);
        meta.unpriced_models = analysed.unpriced_models.unwrap_or_default();
        meta.excerpt = analysed.excerpt;
        analysed.turns
    }

    /// Adds the failures of runs in which nothing was said, which no conversation lists.
    fn add_silent(&mut self, findings: Option<Box<Findings>>) {
        if let Some(findings) = findings {
            let mut builder =
                ConversationBuilder::without_runs(Place::file(self.path), Endings::Recorded);
            builder.meta.stored_findings = Some(Box::new(findings.stored(false)));
            findings.failures.into_iter().for_each(|failure| failure.add_to(&mut builder));
            self.push(format!("failed-run-{}", self.builders.len() + 1), builder);
        }
    }

    fn push(&mut self, id: String, mut builder: ConversationBuilder) {
        builder.meta.own_id = Some(OwnId { id, given_by: self.path.clone() });
        self.builders.push(builder);
    }
}

/// Adds a turn of which only `conversation.json` tells.
fn add_bare_turn(turn: TurnV1, place: &Place, builder: &mut ConversationBuilder) {
    let (steps, answer) = begin_turn(turn, builder.at(place));
    for step in steps {
        if let StepV1::Tool { name, .. } = &step {
            builder.tool_used(Text::clone(name));
        }
        add_step(step, analysis::StepV1::default(), place, builder);
    }
    let status = if answer.is_some() { Status::Completed } else { Status::Incomplete };
    builder.end(Ending::new(status, answer));
}

fn add_turn(
    turn: TurnV1,
    details: analysis::TurnV1,
    place: &Place,
    builder: &mut ConversationBuilder,
) {
    let outcome = details.outcome();
    builder.meta.version = details.version.map(Cow::into_owned).or(builder.meta.version.take());
    builder.branch = details.branch.map(Arc::from);
    let (steps, answer) = begin_turn(turn, builder.at(stamp(place, details.start_time)));

    for tool in &*details.tools {
        builder.tool_used(tool.as_str().into());
    }
    let mut of_steps = details.steps.into_iter().flatten();
    for step in steps {
        add_step(step, of_steps.next().unwrap_or_default(), place, builder);
    }

    builder.branch = details.ending_branch.map(Arc::from);
    for call in details.unfinished_calls {
        builder.at(stamp(place, call.start_time)).call(call.into());
    }
    builder.at(stamp(place, details.end_time));
    if details.awaits_model == Some(true) {
        builder.request(None);
    }
    *builder.turn().partial_reply() = details.partial_reply.map(Text::from);
    builder.turn().add_retries(Retries {
        count: details.retries.unwrap_or(0),
        last_error: details.last_retry_error.map(Text::from),
    });
    builder.turn().add_unlisted_denials(details.unlisted_denials.unwrap_or(0));
    let totals = details.usage.map(Into::into).unwrap_or_default();
    builder.end(Ending { outcome, answer, totals, duration_ms: details.duration_ms });
}

/// Returns the turn's steps and its answer, which are still to be added.
fn begin_turn<'a>(
    TurnV1 { index, steps, user, derived, final_answer }: TurnV1<'a>,
    builder: &mut ConversationBuilder,
) -> (Vec<StepV1<'a>>, Option<Text>) {
    builder.meta.records += steps.len() as u64;
    let user = user.map(Cow::into_owned);
    builder.begin_turn(TurnStart { user, index, is_derived: derived.is_some() });
    (steps, final_answer.map(Cow::into_owned))
}

fn add_step(
    step: StepV1,
    details: analysis::StepV1,
    place: &Place,
    builder: &mut ConversationBuilder,
) {
    builder.at(stamp(place, details.time)).branch = details.branch.map(Arc::from);
    let step = match StepKind::from(step) {
        StepKind::Assistant(response) => {
            let (model, usage) =
                (details.model.map(Cow::into_owned), details.usage.map(Into::into));
            let has_unrecorded_reasoning = details.reasoned == Some(true);
            builder.response(AssistantStep { model, usage, has_unrecorded_reasoning, ..*response })
        }
        StepKind::Tool(tool) => {
            let (exit_code, fault) = (details.exit_code, details.fault.map(Into::into));
            builder.add_result(ToolStep { exit_code, fault, ..*tool })
        }
    };
    builder.set_duration(step, details.duration_ms);
}
