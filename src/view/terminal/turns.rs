//! Conversations, turns and the texts in them.

use std::io;

use anstyle::Style;

use super::screen::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW};
use super::verdict::severity_style;
use super::{FOLDED, Terminal};
use crate::model::{AssistantStep, Finding, Status, StepKind};
use crate::view::call::CallView;
use crate::view::families::Families;
use crate::view::phrases;
use crate::view::reading_order::{Content, Part, Role, TurnView, has_fault, with_new_origins};
use crate::words::counted;

impl Terminal<'_> {
    pub(super) fn conversation_heading(
        &mut self,
        families: &Families,
        at: usize,
    ) -> io::Result<()> {
        let conversation = &families.conversations[at];
        let sub_agent = families.caller(at).map(|caller| {
            let parent = &families.conversations[caller.parent].id;
            format!("{} · sub-agent of {parent}, {}", families.name(at), caller.position())
        });
        let file = Some(families.name(at)).filter(|name| *name != conversation.id);
        let facts = [conversation.id.clone()].into_iter().chain(sub_agent.or(file));
        let facts: Vec<_> = facts.chain(phrases::conversation_facts(conversation)).collect();
        self.screen.blank()?;
        self.screen.heading(BOLD, &facts.join(" · "))
    }

    pub(super) fn turn_view(&mut self, turn_view: &TurnView) -> io::Result<()> {
        let turn = turn_view.ending.1;
        let status = turn.outcome.status;
        let style = match status {
            Status::Completed if turn_view.is_faulty() => YELLOW,
            _ => status_style(status),
        };
        let title = [turn_view.title(), status.as_str().to_owned()];
        self.screen.blank()?;
        self.screen
            .heading(style, &[&title[..], &phrases::turn_facts(turn)].concat().join(" · "))?;
        for part in &turn_view.parts {
            self.part(part)?;
            self.findings(&part.findings)?;
            if let Some(symptom) = part.planted {
                self.screen.field((RED, "!"), (RED, &self.names.planted_here(symptom)), None)?;
            }
        }
        self.findings(&turn_view.findings)
    }

    fn part(&mut self, part: &Part) -> io::Result<()> {
        let is_open = self.show.is_full || has_fault(&part.findings);
        match part.content {
            _ if part.is_silent() && !is_open => Ok(()),
            Content::Text(role, text) => {
                let label = role.as_str();
                match role {
                    Role::Prompt | Role::Answer => self.text((CYAN, label), (PLAIN, text), is_open),
                    Role::Reasoning => self.text((DIM, label), (DIM, text), is_open),
                    Role::PartialReply => self.text((YELLOW, label), (PLAIN, text), is_open),
                    Role::Error | Role::OriginalError => {
                        self.text((RED, label), (PLAIN, text), true)
                    }
                }
            }
            Content::Unfinished(_, call) => {
                self.call((YELLOW, "no result"), &CallView::unfinished(call), None, true)
            }
            Content::Step(position, step) => match &step.kind {
                StepKind::Assistant(response) => self.response(position + 1, response, is_open),
                StepKind::Tool(tool) => {
                    let label = format!("{} tool", position + 1);
                    self.call((CYAN, &label), &CallView::finished(tool), step.duration_ms, is_open)
                }
            },
        }
    }

    fn response(
        &mut self,
        number: usize,
        response: &AssistantStep,
        is_open: bool,
    ) -> io::Result<()> {
        if let Some(reasoning) = response.reasoning.as_ref().filter(|_| self.show.is_full) {
            self.text((DIM, Role::Reasoning.as_str()), (DIM, reasoning), true)?;
        }
        let label = (CYAN, &*format!("{number} model"));
        if !response.content.trim().is_empty() {
            return self.text(label, (PLAIN, &response.content), is_open);
        }
        let calls = Some(response.call_count()).filter(|&calls| calls > 0);
        let silent = calls.map_or("no text".to_owned(), |calls| counted(calls, "call"));
        self.screen.field(label, (DIM, &format!("({silent})")), None)
    }

    pub(super) fn text(
        &mut self,
        label: (Style, &str),
        text: (Style, &str),
        is_open: bool,
    ) -> io::Result<()> {
        self.screen.field(label, text, (!is_open).then_some(FOLDED))
    }

    fn findings(&mut self, findings: &[&Finding]) -> io::Result<()> {
        with_new_origins(findings).try_for_each(|(finding, origin)| {
            let origin = origin.map(|it| format!("from {}", self.names.origin(it)));
            let known = finding.known.as_ref().map(ToString::to_string);
            let facts: Vec<_> =
                [finding.rule.to_owned()].into_iter().chain(known).chain(origin).collect();
            let style = severity_style(finding);
            self.screen.field((style, "!"), (style, &facts.join(", ")), None)
        })
    }
}

pub(super) fn status_style(status: Status) -> Style {
    match status {
        Status::Completed => GREEN,
        Status::Failed | Status::TimedOut => RED,
        _ => YELLOW,
    }
}
