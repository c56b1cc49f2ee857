//! Conversations, turns and steps as HTML.

use std::collections::HashMap;

use maud::{Markup, html};
use rayon::prelude::*;

use super::anchors::{Links, anchor, conversation_anchor, ending_anchor, link, turn_anchor};
use super::calls::call;
use super::overview::overview;
use super::prose::prose;
use super::text::{clamped, inline, preformatted, rows};
use crate::model::{AssistantStep, Finding, Step, StepKind, Turn};
use crate::view::call::{Block, CallView};
use crate::view::families::{Caller, Families};
use crate::view::phrases::{self, duration};
use crate::view::reading_order::{
    Content, Part, Role, Site, Spot, TurnView, has_fault, with_new_origins,
};
use crate::view::safe::visible;
use crate::words::counted;

/// A sub-agent nested deeper than this is shown at the top level.
const NESTING: usize = 6;
/// Steps come in groups, so that the browser can lay out those in sight alone.
const GROUP: usize = 40;
/// How many lines of an error can be taken in at a glance.
const AT_A_GLANCE: usize = 8;
/// With more sessions than this, their summaries start folded.
const OPEN_SUMMARIES: usize = 3;

pub(super) struct Renderer<'a> {
    families: &'a Families<'a>,
    /// The sub-agents that cannot stand inside their parents.
    detached: Vec<usize>,
    /// The sub-agents of each conversation's turn, by the call that started them if that is known.
    nested: HashMap<(usize, usize, Option<Spot>), Vec<usize>>,
}

/// The worst that a piece of the page holds. Any trouble stays visible under "Failures only", and a fault
/// also starts expanded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    None,
    FailedCall,
    Fault,
}

type Rendered = (Markup, Trouble);

impl Trouble {
    fn fault_if(is_faulty: bool) -> Self {
        if is_faulty { Self::Fault } else { Self::None }
    }

    fn is_any(self) -> bool {
        self > Self::None
    }
}

impl<'a> Renderer<'a> {
    pub(super) fn new(families: &'a Families<'a>) -> Self {
        let (mut detached, mut nested) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let mut depths = vec![0; families.conversations.len()];
        for at in 0..depths.len() {
            let Some(Caller { parent, turn, call }) = families.caller(at) else { continue };
            if depths[parent] < NESTING && !families.conversations[parent].turns.is_empty() {
                depths[at] = depths[parent] + 1;
                nested.entry((parent, turn, call.map(|(spot, _)| spot))).or_default().push(at);
            } else {
                detached.push(at);
            }
        }
        Self { families, detached, nested }
    }

    /// The outermost conversations. `sessions` are in the order in which they are to stand.
    pub(super) fn conversations(&self, sessions: &[usize]) -> Markup {
        let all: Vec<_> = sessions.iter().chain(&self.detached).collect();
        let is_open = sessions.len() <= OPEN_SUMMARIES;
        join(all.par_iter().map(|&&at| self.conversation(at, is_open)).collect()).0
    }

    fn conversation(&self, at: usize, is_summary_open: bool) -> Rendered {
        let conversation = &self.families.conversations[at];
        let turn_views = self.families.turn_views(&self.families.whole(at));
        let turns = turn_views.par_iter().map(|turn_view| self.turn_view(at, turn_view));
        let (turns, trouble) = join(turns.collect());
        let caller = self.families.caller(at);
        let section = html! {
            section.conversation.faulty[trouble.is_any()] id=(conversation_anchor(at)) {
                h2 { (visible(&self.families.name(at))) }
                p.quiet {
                    @if let Some(caller) = caller { (conversation.id) " · " (self.link_back(caller)) " · " }
                    (visible(&phrases::conversation_facts(conversation).join(" · ")))
                }
                (overview(self.families, at, is_summary_open))
                (turns)
                @if let Some(caller) = caller { p.quiet.return { (self.link_back(caller)) } }
            }
        };
        (section, trouble)
    }

    fn link_back(&self, caller: Caller) -> Markup {
        let Caller { parent: conversation, turn, call } = caller;
        let target = match call {
            Some((spot, _)) => anchor(Site { conversation, turn, spot }),
            None => conversation_anchor(conversation),
        };
        let parent = self.families.name(conversation);
        link(target, &format!("↑ started by {parent}, {}", caller.position()))
    }

    fn sub_agents(&self, positions: &[usize]) -> Rendered {
        let sub_agent = |&at: &usize| {
            let (section, trouble) = self.conversation(at, false);
            let turns = &self.families.conversations[at].turns;
            let failed: usize = turns.iter().map(Turn::failed_call_count).sum();
            let fold = html! {
                details.nested.faulty[trouble.is_any()] open[trouble == Trouble::Fault] {
                    summary {
                        span.quiet { "Sub-agent " } b { (visible(&self.families.name(at))) } " "
                        @if let Some(last) = turns.last() { (status(last)) " " }
                        span.quiet { (counted(turns.iter().map(|turn| turn.steps.len()).sum::<usize>(), "step")) }
                        @if failed > 0 { " " span.quiet.nonzero { (counted(failed, "failed call")) } }
                    }
                    (section)
                }
            };
            (fold, trouble)
        };
        join(positions.iter().map(sub_agent).collect())
    }

    fn started_by(&self, conversation: usize, turn: usize, spot: Option<Spot>) -> &[usize] {
        self.nested.get(&(conversation, turn, spot)).map_or(&[], Vec::as_slice)
    }

    fn turn_view(&self, at: usize, turn_view: &TurnView) -> Rendered {
        let (ending, turn) = turn_view.ending;
        let ends_badly = has_fault(&turn_view.findings);
        let groups = turn_view.parts.par_chunks(GROUP).map(|parts| {
            let (steps, trouble) =
                join(parts.iter().map(|part| self.part(at, part, ends_badly)).collect());
            let has_prompt = parts[0].spot() == Spot::Text(Role::Prompt);
            (html! { div.group.faulty[trouble.is_any() || has_prompt] { (steps) } }, trouble)
        });
        let unplaced = turn_view.turns.iter().flat_map(|&turn| self.started_by(at, turn, None));
        let unplaced: Vec<_> = unplaced.copied().collect();
        let (steps, trouble) = join(groups.chain([self.sub_agents(&unplaced)]).collect());
        let trouble = trouble.max(Trouble::fault_if(ends_badly));
        let (anchor, end) = (turn_anchor(at, turn_view.position), ending_anchor(at, ending));
        let error = turn.outcome.best_error().map_or("", |error| error.as_str());
        let article = html! {
            article.turn.faulty[trouble.is_any()] id=[turn_view.turns.contains(&turn_view.position).then_some(&anchor)] {
                @for &turn in turn_view.turns.iter().filter(|&&turn| turn != turn_view.position) {
                    div id=(turn_anchor(at, turn)) {}
                }
                h3 {
                    (link(anchor.clone(), &turn_view.title())) (status(turn))
                    span.quiet { (phrases::turn_facts(turn).join(" · ")) }
                }
                (steps)
                @if !turn_view.findings.is_empty() {
                    div.step.ending.faulty[ends_badly].failure[ends_badly] id=(end) tabindex="-1" {
                        a.who href={ "#" (end) } { "ending" }
                        div.body { (self.findings(&turn_view.findings, error)) }
                    }
                }
            }
        };
        (article, trouble)
    }

    fn part(&self, at: usize, part: &Part, ends_badly: bool) -> Rendered {
        let started = self.started_by(at, part.turn, Some(part.spot()));
        let call =
            |view, tags, is_evidence| call(&self.without_repeats(view, started), tags, is_evidence);
        let mut trouble = Trouble::fault_if(part.is_faulty());
        let (mut recorded, mut is_silent) = ("", false);
        let (class, who, body) = match part.content {
            Content::Text(role, text) => {
                let body = match role {
                    // A model wrote a sub-agent's prompt. What a person types is seldom Markdown.
                    Role::Prompt if self.families.caller(at).is_some() => {
                        clamped(rows(text), prose(text))
                    }
                    Role::Prompt => clamped(rows(text), inline("lines", text)),
                    Role::Reasoning => reasoning(text),
                    Role::Answer | Role::PartialReply => prose(text),
                    Role::Error | Role::OriginalError => preformatted(text),
                };
                let is_symptom =
                    matches!(role, Role::PartialReply | Role::Error | Role::OriginalError);
                trouble = trouble.max(Trouble::fault_if(is_symptom && ends_badly));
                (role.as_str(), role.as_str().to_owned(), body)
            }
            Content::Unfinished(position, unfinished) => {
                let waited = self.families.conversations[at].turns[part.turn].waited_ms(position);
                let tags = html! {
                    span.tag.warning { "never returned" }
                    @if let Some(waited) = waited.filter(|&it| it > 0.0) { span { "≥" (duration(waited)) } }
                };
                trouble = Trouble::fault_if(ends_badly);
                (
                    "tool",
                    "tool".to_owned(),
                    call(CallView::unfinished(unfinished), tags, ends_badly),
                )
            }
            Content::Step(position, step) => {
                let (class, body) = match &step.kind {
                    StepKind::Assistant(response) => {
                        is_silent = part.is_silent() && response.reasoning.is_none();
                        ("model", assistant(step, response))
                    }
                    StepKind::Tool(tool) => {
                        recorded = tool.result.as_ref().map_or("", |result| result.as_str());
                        trouble = trouble.max(if tool.has_failed() {
                            Trouble::FailedCall
                        } else {
                            Trouble::None
                        });
                        let took = html! { @if let Some(took) = step.duration_ms { span { (duration(took)) } } };
                        ("tool", call(CallView::finished(tool), took, part.is_faulty()))
                    }
                };
                (class, format!("{} {class}", position + 1), body)
            }
        };
        let (sub_agents, inner_trouble) = self.sub_agents(started);
        let anchor = anchor(Site { conversation: at, turn: part.turn, spot: part.spot() });
        let worst = trouble.max(inner_trouble);
        let row = html! {
            div.step.(class).silent[is_silent].faulty[worst.is_any()].failure[trouble.is_any()] id=(anchor) tabindex="-1" {
                a.who href={ "#" (anchor) } { (who) }
                div.body {
                    (body) (self.findings(&part.findings, recorded))
                    @if let Some(symptom) = part.planted {
                        p.finding { span.tag.error { "origin" } " of the failure in " (Links(self.families).to_finding(symptom)) }
                    }
                    (sub_agents)
                }
            }
        };
        (row, worst)
    }

    /// A call's brief and result are its sub-agent's prompt and answer, which are shown, and found, once.
    fn without_repeats<'v>(&self, mut view: CallView<'v>, sub_agents: &[usize]) -> CallView<'v> {
        for turn in sub_agents.iter().flat_map(|&at| &self.families.conversations[at].turns) {
            let prompt = turn.user.as_deref().unwrap_or_default();
            view.input
                .retain(|it| !matches!(it, Block::Markdown(brief) if prompt.contains(&**brief)));
            if let (Some(Block::Markdown(result)), Some(answer)) =
                (&view.output, &turn.final_answer)
                && let Some(rest) = result.trim().strip_prefix(answer.trim())
            {
                view.output = (!rest.is_empty()).then(|| Block::Markdown(rest.to_owned().into()));
            }
        }
        view
    }

    /// A finding does not quote what stands right above it, in `shown`, unless that is long.
    fn findings(&self, findings: &[&Finding], shown: &str) -> Markup {
        html! {
            @for (finding, origin) in with_new_origins(findings) {
                @let text = match shown.contains(finding.recorded.lines().next().unwrap_or_default()) {
                    true if shown.lines().nth(AT_A_GLANCE).is_none() => finding.lead_alone(),
                    true => finding.headline(),
                    false => finding.labelled(),
                };
                p.finding {
                    span class={ "tag " (finding.severity.as_str()) } { (finding.rule) } " "
                    (visible(&text))
                    @if let Some(origin) = origin { br; "Origin: " (Links(self.families).to_origin(origin)) }
                }
            }
        }
    }
}

fn join(pieces: Vec<Rendered>) -> Rendered {
    let worst = pieces.iter().map(|(_, trouble)| *trouble).max().unwrap_or(Trouble::None);
    let texts: Vec<_> = pieces.into_iter().map(|(markup, _)| markup.0).collect();
    (maud::PreEscaped(texts.concat()), worst)
}

pub(super) fn status(turn: &Turn) -> Markup {
    let status = turn.outcome.status.as_str();
    html! { span class={ "tag " (status) } { (status) } }
}

fn assistant(step: &Step, response: &AssistantStep) -> Markup {
    let calls = Some(response.call_count()).filter(|&it| it > 0).map(|it| counted(it, "call"));
    let facts =
        [calls, step.duration_ms.map(duration), response.usage.as_ref().and_then(phrases::tokens)];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let has_text = !response.content.trim().is_empty();
    html! {
        @if let Some(text) = &response.reasoning { (reasoning(text)) }
        @if has_text { (prose(&response.content)) } @else if response.call_count() == 0 { p.facts { "no text" } }
        @if !facts.is_empty() { p.facts.detail[has_text || response.reasoning.is_some()] { (facts.join(" · ")) } }
    }
}

fn reasoning(text: &str) -> Markup {
    html! { details.aside { summary { "Reasoning" } (prose(text)) } }
}
