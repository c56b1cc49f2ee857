//! Finds, masks and redacts the secrets of a whole report. This file knows where text is kept.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Field, Scrubber, Secrets};
use crate::json::{Text, Value};
use crate::model::{
    Basis, Call, Conversation, Exposure, Manifest, Outcome, Report, StepKind, Turn,
};
use crate::words::{counted, listed};

/// The positions of a turn, and of a step in it.
type Spot = Option<(usize, Option<usize>)>;

impl Report {
    /// Lists the likely secrets in the manifest, and unless `mask` is off, hides them in the
    /// findings and warnings and from every view.
    pub(crate) fn note_secrets(&mut self, mask: bool) {
        let mut secrets = Secrets::default();
        for (found, exposures) in self.conversations.par_iter_mut().map(expose).collect::<Vec<_>>()
        {
            secrets.append(found);
            self.manifest.exposed_secrets.extend(exposures);
        }
        let mut elsewhere = 0;
        self.visit_sentences(&mut |field| drop(secrets.learn(&field)));
        visit_manifest(&mut self.manifest, &mut |field| elsewhere += secrets.learn(&field).len());

        let places = self.manifest.exposed_secrets.len() + elsewhere;
        if places > 0 {
            let warning =
                format!("{EXPOSED} {}; use --redact before sharing.", counted(places, "place"));
            self.manifest.warnings.push(warning);
        }
        if mask && !secrets.is_empty() {
            self.scrub(Self::visit_sentences, &mut Scrubber::new(secrets.clone()));
        }
        self.to_mask = mask.then(|| secrets.into_list());
    }

    /// What the views must hide. `None` if they are to show everything, or it is hidden already.
    pub(crate) fn secrets_to_mask(&self) -> Option<Secrets> {
        self.to_mask.clone().map(Secrets::from)
    }

    /// The report as whoever has the recording may see it: without secrets.
    pub(crate) fn masked(&self) -> Cow<'_, Self> {
        let secrets = self.secrets_to_mask().filter(|secrets| !secrets.is_empty());
        let Some(secrets) = secrets else { return Cow::Borrowed(self) };
        let mut masked = Self { to_mask: None, ..self.clone() };
        masked.scrub(Self::visit, &mut Scrubber::new(secrets));
        Cow::Owned(masked)
    }

    /// The report as anyone may see it: also without e-mail addresses and the user's name.
    pub(crate) fn for_sharing(&self) -> Cow<'_, Self> {
        let Some(mut secrets) = self.secrets_to_mask() else { return Cow::Borrowed(self) };
        let mut shared = Self { to_mask: None, ..self.clone() };
        shared.visit(&mut |field| secrets.learn_users(&field));
        let scrubber =
            if secrets.is_empty() { Scrubber::for_people } else { Scrubber::for_sharing };
        shared.scrub(Self::visit, &mut scrubber(secrets));
        Cow::Owned(shared)
    }

    /// Replaces every likely secret and e-mail address, the user's name in home paths, and the value
    /// of each key in `keys`, throughout the report.
    ///
    /// The same secret always gets the same placeholder, and the manifest says what was scrubbed.
    /// This is a best effort: it knows common kinds of secret, not all of them.
    pub fn redact(&mut self, keys: &[String]) {
        self.redact_with(Secrets::with_names(keys));
    }

    /// As [`Self::redact`], with what is known already. The scrubber that it returns hides the same
    /// in any other text.
    pub(crate) fn redact_with(&mut self, mut secrets: Secrets) -> Scrubber {
        // These are numbered first, as the findings already show them.
        secrets.append(self.to_mask.take().unwrap_or_default().into());
        self.visit(&mut |field| {
            secrets.learn(&field);
            secrets.learn_users(&field);
        });
        let mut scrubber = Scrubber::for_sharing(secrets);
        self.scrub(Self::visit, &mut scrubber);

        let manifest = &mut self.manifest;
        manifest.warnings.retain(|warning| !warning.starts_with(EXPOSED));
        manifest.exposed_secrets.clear();
        manifest.add_redacted_keys(std::mem::take(&mut scrubber.keys));
        let kinds =
            scrubber.replaced.iter().map(|(kind, places)| format!("{} ({places})", kind.as_str()));
        manifest.notes.push(match scrubber.replaced.values().sum() {
            0 => "Redaction found nothing to scrub. It is a best effort.".to_owned(),
            places @ 1usize.. => format!(
                "Redaction scrubbed {}: {}. It is a best effort.",
                counted(places, "place"),
                listed(kinds, scrubber.replaced.len()),
            ),
        });
        manifest.scrubbed = Some(scrubber.replaced.clone());
        scrubber
    }

    /// Scrubs the fields that `visit` reaches, and has each finding quote the scrubbed text.
    pub(crate) fn scrub(
        &mut self,
        visit: impl FnOnce(&mut Self, &mut dyn FnMut(Field)),
        scrubber: &mut Scrubber,
    ) {
        visit(self, &mut |field| scrubber.scrub(field));
        for finding in &mut self.findings {
            let parts = [&mut finding.lead, &mut finding.recorded];
            let changed = parts
                .into_iter()
                .filter_map(|part| scrubber.label_if_changed(part).map(|new| *part = new));
            if changed.count() > 0 {
                finding.compose_message();
            }
        }
    }

    pub(crate) fn visit(&mut self, visit: &mut dyn FnMut(Field)) {
        for conversation in &mut self.conversations {
            visit_conversation(conversation, &mut |_, field| visit(field));
            for turn in &mut conversation.turns {
                let steps = turn.steps.iter_mut().map(|step| &mut step.place);
                let places = steps.chain([&mut turn.place, &mut turn.end]);
                places.for_each(|place| visit(Field::Path(&mut place.path)));
            }
        }
        self.visit_sentences(visit);
        visit_manifest(&mut self.manifest, visit);
    }

    /// What the summary shows.
    fn visit_sentences(&mut self, visit: &mut dyn FnMut(Field)) {
        for finding in &mut self.findings {
            visit(Field::String(&mut finding.message));
            visit(Field::Path(&mut finding.source.path));
            finding
                .conversation
                .iter_mut()
                .chain(&mut finding.tool)
                .for_each(|it| visit(Field::String(it)));
        }
        let Manifest { warnings, notes, errors, .. } = &mut self.manifest;
        let errors = errors
            .iter_mut()
            .flat_map(|it| [&mut it.path, &mut it.problem].into_iter().chain(&mut it.excerpt));
        warnings.iter_mut().chain(notes).chain(errors).for_each(|text| visit(Field::String(text)));
    }
}

const EXPOSED: &str = "Likely secrets stand in";

fn expose(conversation: &mut Conversation) -> (Secrets, Vec<Exposure>) {
    let (mut secrets, mut places) = (Secrets::default(), Vec::new());
    visit_conversation(conversation, &mut |spot, field| {
        places
            .extend(secrets.learn(&field).into_iter().map(|kind| (spot.unwrap_or_default(), kind)));
    });
    places.sort_unstable();
    places.dedup();
    let exposure =
        |((turn, step), kind)| Exposure { kind, conversation: conversation.id.clone(), turn, step };
    let exposures = places.into_iter().map(exposure).collect();
    (secrets, exposures)
}

fn visit_manifest(manifest: &mut Manifest, visit: &mut dyn FnMut(Field)) {
    let inputs = manifest
        .inputs
        .iter_mut()
        .flat_map(|input| [&mut input.path].into_iter().chain(&mut input.error));
    inputs.chain(&mut manifest.redacted_keys).for_each(|text| visit(Field::String(text)));
    for bundle in &mut manifest.bundles {
        let it = &mut bundle.report;
        let words = [
            &mut it.title,
            &mut it.steps_to_reproduce,
            &mut it.expected,
            &mut it.actual,
            &mut it.app_version,
        ];
        words
            .into_iter()
            .flatten()
            .chain([&mut bundle.path])
            .for_each(|text| visit(Field::String(text)));
        bundle
            .environment
            .iter_mut()
            .chain(&mut bundle.excluded)
            .for_each(|value| visit(Field::Value(value)));
    }
}

/// Each struct is taken apart in full, so that a new field cannot be forgotten here.
fn visit_conversation(conversation: &mut Conversation, visit: &mut dyn FnMut(Spot, Field)) {
    #[rustfmt::skip]
    let Conversation {
        id, session_id, source, parent, models, advertised_tools, turns, parent_call, agent, version,
        failures, dialect: _, is_content_withheld: _,
    } = conversation;
    for (position, turn) in turns.iter_mut().enumerate() {
        visit_turn(turn, &mut |step, field| visit(Some((position, step)), field));
    }
    let visit = &mut |field: Field| visit(None, field);
    texts([session_id, parent_call], visit);
    let names = models.iter_mut().chain(advertised_tools.iter_mut().flatten());
    names
        .chain([id])
        .chain(parent)
        .chain(agent)
        .chain(version)
        .for_each(|name| visit(Field::String(name)));
    visit(Field::Path(&mut source.path));
    failures.iter_mut().for_each(|failure| visit_outcome(&mut failure.outcome, visit));
}

fn visit_turn(turn: &mut Turn, visit: &mut dyn FnMut(Option<usize>, Field)) {
    #[rustfmt::skip]
    let Turn {
        user, steps, final_answer, outcome, tools, unfinished_calls, partial_reply, partial_reasoning,
        retries, branch, ending_branch, is_derived: _, usage: _, duration_ms: _, place: _, end: _,
        index: _, started_ms: _, open_requests: _,
    } = turn;
    texts([user], &mut |field| visit(None, field));
    for (position, step) in steps.iter_mut().enumerate() {
        let visit = &mut |field: Field| visit(Some(position), field);
        step.branch.iter_mut().for_each(|name| visit(Field::Path(name)));
        match &mut step.kind {
            StepKind::Assistant(response) => {
                visit(Field::Text(&mut response.content));
                texts([&mut response.reasoning, &mut response.stop_reason], visit);
                response.model.iter_mut().for_each(|model| visit(Field::String(model)));
            }
            StepKind::Tool(tool) => {
                visit_call(&mut tool.call, visit);
                values([&mut tool.result, &mut tool.not_dispatched], visit);
            }
        }
    }
    let visit = &mut |field: Field| visit(None, field);
    texts([final_answer, partial_reply, partial_reasoning].into_iter().chain(retries), visit);
    unfinished_calls.iter_mut().for_each(|call| visit_call(call, visit));
    tools.iter_mut().for_each(|name| visit(Field::String(name)));
    branch.iter_mut().chain(ending_branch).for_each(|name| visit(Field::Path(name)));
    visit_outcome(outcome, visit);
}

fn visit_call(Call { name, id, args }: &mut Call, visit: &mut dyn FnMut(Field)) {
    visit(Field::Text(name));
    texts([id], visit);
    values([args], visit);
}

fn visit_outcome(outcome: &mut Outcome, visit: &mut dyn FnMut(Field)) {
    let Outcome { error, raw_error, error_code, stop_reason, termination, .. } = outcome;
    texts([error, raw_error, error_code, stop_reason], visit);
    if let Some(termination) = termination {
        termination.detail.iter_mut().for_each(|detail| visit(Field::String(detail)));
        if let Basis::Recorded(recorded) = &mut termination.basis {
            visit(Field::Value(recorded));
        }
    }
}

fn texts<'a>(texts: impl IntoIterator<Item = &'a mut Option<Text>>, visit: &mut dyn FnMut(Field)) {
    texts.into_iter().flatten().for_each(|text| visit(Field::Text(text)));
}

fn values<const N: usize>(values: [&mut Option<Value>; N], visit: &mut dyn FnMut(Field)) {
    values.into_iter().flatten().for_each(|value| visit(Field::Value(value)));
}
