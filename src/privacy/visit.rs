//! Knows where a report keeps text, so that masking reaches all of it.
//!
//! Every model type is taken apart here without `..`, and an unused binding is an error. So a new
//! field does not compile until it is either visited or passed to [`no_text`], which accepts only
//! `Copy` values that borrow nothing. Recorded text is never one.

#![deny(unused_variables, clippy::wildcard_enum_match_arm)]

use std::sync::Arc;

use super::Field;
use crate::error::InputError;
use crate::json::{Text, Value};
use crate::model::{
    AssistantStep, Basis, BugReport, Bundle, Call, Conversation, Exposure, Finding, Input, Known,
    Manifest, Origin, Outcome, Position, QuotedArguments, Report, Retries, RunFailure, Step,
    StepKind, Termination, ToolStep, Turn, UnavailableServer,
};
use crate::place::Place;

/// Each text field is in one group, and a visitor sees one group.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    /// What a conversation recorded.
    Content,
    /// The paths of the files that its turns and steps came from.
    Places,
    /// Findings, warnings, notes and errors. These are masked even in the JSON files.
    Summary,
    /// What the manifest says about each input and bundle.
    Inputs,
    /// What a finding's message is composed from.
    MessageParts,
    /// Copies of other text, and our own advice. A secret here is not counted as another place.
    Uncounted,
}

pub(super) struct Visitor<'a> {
    wanted: Group,
    /// Text outside any turn counts to the first.
    position: Position,
    visit: &'a mut dyn FnMut(Position, Field),
}

/// Passes over numbers, flags, and words that are compiled into the program.
fn no_text(_: impl Copy + 'static) {}

/// Passes over text that has to stay as it is. Each use says why.
fn never_masked<T>(_: &T) {}

impl<'a> Visitor<'a> {
    pub(super) fn new(wanted: Group, visit: &'a mut dyn FnMut(Position, Field)) -> Self {
        Self { wanted, position: Position::default(), visit }
    }

    pub(super) fn report(&mut self, report: &mut Report) {
        let Report {
            conversations,
            findings,
            manifest,
            to_mask,
            has_failures_first,
            given,
            index_link,
        } = report;
        // This saves going through every step for a group that has nothing there.
        if !matches!(self.wanted, Group::Summary | Group::Inputs) {
            conversations.iter_mut().for_each(|conversation| self.conversation(conversation));
        }
        findings.iter_mut().for_each(|finding| self.finding(finding));
        self.manifest(manifest);
        no_text(*has_failures_first);
        // These are the secrets themselves. No output holds them.
        never_masked(to_mask);
        // These must name real files, to protect them from being overwritten. No output holds them.
        never_masked(given);
        // This is made of `../` and a fixed name.
        never_masked(index_link);
    }

    pub(super) fn conversation(&mut self, conversation: &mut Conversation) {
        #[rustfmt::skip]
        let Conversation {
            id, session_id, dialect, source, parent, models, advertised_tools, turns, parent_call,
            agent, version, is_content_withheld, failures, stored_findings, unavailable_servers,
            unpriced_models, excerpt, spooled,
        } = conversation;
        self.turns(turns);
        self.position = Position::default();
        self.content(session_id);
        self.content(parent_call);
        self.content(models);
        self.text(Group::Uncounted, unpriced_models);
        self.content(advertised_tools);
        self.content(id);
        self.content(parent);
        self.content(agent);
        self.content(version);
        self.content(source);
        for RunFailure { outcome, place, time_ms, version, after_turns } in failures {
            self.text(Group::Uncounted, version);
            self.outcome(outcome);
            self.text(Group::Uncounted, place);
            no_text((*time_ms, *after_turns));
        }
        for UnavailableServer { name, needs_login, error, turn } in unavailable_servers {
            self.content(name);
            self.content(error);
            no_text((*needs_login, *turn));
        }
        no_text((*dialect, *is_content_withheld, *excerpt));
        // It is gone once the conversation is analysed.
        never_masked(stored_findings);
        // Only the JSON files show it, and a report that has it is never redacted.
        never_masked(spooled);
    }

    pub(super) fn turns(&mut self, turns: &mut [Turn]) {
        for (position, turn) in turns.iter_mut().enumerate() {
            self.position = (position, None);
            self.turn(turn);
        }
    }

    fn turn(&mut self, turn: &mut Turn) {
        #[rustfmt::skip]
        let Turn {
            user, steps, final_answer, is_derived, outcome, usage, tools, unfinished_calls,
            partial_reply, duration_ms, place, end, index, started_ms, partial_reasoning, retries,
            open_requests, branch, ending_branch, ended_ms, version, unlisted_denials,
            unfinished_since_ms,
        } = turn;
        self.content(user);
        for (position, step) in steps.iter_mut().enumerate() {
            self.position.1 = Some(position);
            self.step(step);
        }
        self.position.1 = None;
        self.content(final_answer);
        self.content(partial_reply);
        self.content(partial_reasoning);
        let Retries { count: retry_count, last_error } = retries;
        self.content(last_error);
        unfinished_calls.iter_mut().for_each(|call| self.call(call));
        self.content(tools);
        self.content(branch);
        self.content(ending_branch);
        self.text(Group::Uncounted, version);
        self.outcome(outcome);
        self.text(Group::Places, place);
        self.text(Group::Places, end);
        no_text((*is_derived, *usage, *duration_ms, *index, *open_requests));
        no_text((*started_ms, *ended_ms, *retry_count, *unlisted_denials));
        unfinished_since_ms.iter().copied().for_each(no_text);
    }

    fn step(&mut self, Step { kind, place, time_ms, duration_ms, branch }: &mut Step) {
        self.content(branch);
        match kind {
            StepKind::Assistant(response) => self.response(response),
            StepKind::Tool(tool) => self.tool(tool),
        }
        self.text(Group::Places, place);
        no_text((*time_ms, *duration_ms));
    }

    fn response(&mut self, response: &mut AssistantStep) {
        let AssistantStep {
            content,
            stop_reason,
            reasoning,
            model,
            usage,
            tool_call_count,
            has_unrecorded_reasoning,
        } = response;
        self.content(content);
        self.content(reasoning);
        self.content(stop_reason);
        self.content(model);
        no_text((*usage, *tool_call_count, *has_unrecorded_reasoning));
    }

    fn tool(&mut self, tool: &mut ToolStep) {
        let ToolStep { call, result, is_error, not_dispatched, exit_code, fault } = tool;
        self.call(call);
        self.content(result);
        self.content(not_dispatched);
        no_text((*is_error, *exit_code, *fault));
    }

    fn call(&mut self, Call { name, id, args }: &mut Call) {
        self.content(name);
        self.content(id);
        self.content(args);
    }

    fn outcome(&mut self, outcome: &mut Outcome) {
        #[rustfmt::skip]
        let Outcome {
            status, phase, error, raw_error, error_code, termination, is_termination_recorded,
            stop_reason, likely_category, is_normal_end,
        } = outcome;
        self.content(error);
        self.content(raw_error);
        self.content(error_code);
        self.content(stop_reason);
        if let Some(Termination { category, detail, provider, basis }) = termination {
            self.content(detail);
            match basis {
                Basis::Recorded(recorded) => self.content(recorded),
                Basis::FinishReason | Basis::Error | Basis::Control => {}
            }
            no_text((*category, *provider));
        }
        no_text((*status, *phase, *is_termination_recorded, *likely_category, *is_normal_end));
    }

    pub(super) fn finding(&mut self, finding: &mut Finding) {
        #[rustfmt::skip]
        let Finding {
            rule, severity, message, side, advice, conversation, turn, step, tool, source,
            fingerprint, known, category, recorded, lead, time_ms, rule_id, explained_by,
            version, retry, origin, phase, telling, arguments, exception, variant, origin_left_out,
        } = finding;
        self.text(Group::Summary, message);
        self.text(Group::Summary, source);
        self.text(Group::Summary, conversation);
        self.text(Group::Summary, tool);
        self.text(Group::Summary, version);
        self.text(Group::Summary, origin_left_out);
        if let Some(Known { label, link }) = known {
            self.text(Group::Summary, label);
            self.text(Group::Summary, link);
        }
        if let Some(Origin { conversation, turn, step, description, source }) = origin {
            self.text(Group::Summary, conversation);
            self.text(Group::Summary, description);
            self.text(Group::Summary, source);
            no_text((*turn, *step));
        }
        for QuotedArguments { json, may_be_bare, then } in arguments {
            self.text(Group::MessageParts, json);
            no_text((*may_be_bare, *then));
        }
        self.text(Group::MessageParts, telling);
        self.text(Group::MessageParts, exception);
        self.text(Group::MessageParts, lead);
        self.text(Group::MessageParts, recorded);
        no_text((*rule, *severity, *side, *advice, *turn, *step));
        no_text((*category, *rule_id, *time_ms, *explained_by));
        no_text((*retry, *phase, *variant));
        // A hash, which users keep in their lists of known issues.
        never_masked(fingerprint);
    }

    pub(super) fn manifest(&mut self, manifest: &mut Manifest) {
        #[rustfmt::skip]
        let Manifest {
            warnings, notes, redacted_keys, errors, is_damaged, inputs, counts, bundles,
            exposed_secrets, scrubbed, silent, is_packed,
        } = manifest;
        self.text(Group::Summary, warnings);
        self.text(Group::Summary, notes);
        for InputError { path, problem, advice, excerpt } in errors {
            self.text(Group::Summary, path);
            self.text(Group::Summary, problem);
            self.text(Group::Summary, excerpt);
            self.text(Group::Uncounted, advice);
        }
        for Input { path, containers, dialect, bytes, skipped_records, error } in inputs {
            self.text(Group::Inputs, path);
            self.text(Group::Inputs, error);
            containers.iter().copied().for_each(no_text);
            no_text((*dialect, *bytes, *skipped_records));
        }
        self.text(Group::Uncounted, silent);
        self.text(Group::Inputs, redacted_keys);
        bundles.iter_mut().for_each(|bundle| self.bundle(bundle));
        for Exposure { kind, conversation, turn, step } in exposed_secrets {
            self.text(Group::Uncounted, conversation);
            no_text((*kind, *turn, *step));
        }
        scrubbed.iter().flatten().for_each(|(kind, places)| no_text((*kind, *places)));
        no_text((*is_damaged, *counts, *is_packed));
    }

    fn bundle(&mut self, Bundle { path, report, environment, excluded }: &mut Bundle) {
        let BugReport { note, title, steps_to_reproduce, expected, actual, app_version } = report;
        for words in [note, title, steps_to_reproduce, expected, actual, app_version] {
            self.text(Group::Inputs, words);
        }
        self.text(Group::Inputs, path);
        self.text(Group::Inputs, environment);
        self.text(Group::Inputs, excluded);
    }

    fn content(&mut self, text: &mut impl HasText) {
        self.text(Group::Content, text);
    }

    fn text(&mut self, group: Group, text: &mut impl HasText) {
        if group == self.wanted {
            text.each_field(&mut |field| (self.visit)(self.position, field));
        }
    }
}

/// A type that is text, or an option or a list of such.
trait HasText {
    fn each_field(&mut self, visit: &mut impl FnMut(Field));
}

impl HasText for Text {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        visit(Field::Text(self));
    }
}

impl HasText for String {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        visit(Field::String(self));
    }
}

impl HasText for Arc<str> {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        visit(Field::Path(self));
    }
}

impl HasText for Value {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        visit(Field::Value(self));
    }
}

impl HasText for Place {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        let Self { path, line, event } = self;
        path.each_field(visit);
        no_text((*line, *event));
    }
}

impl<T: HasText> HasText for Option<T> {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        self.iter_mut().for_each(|text| text.each_field(visit));
    }
}

impl<T: HasText> HasText for Vec<T> {
    fn each_field(&mut self, visit: &mut impl FnMut(Field)) {
        self.iter_mut().for_each(|text| text.each_field(visit));
    }
}
