//! Finds, masks and redacts the secrets of a whole report.

use std::borrow::Cow;

use rayon::prelude::*;

use super::visit::{Group, Visitor};
use super::{Field, Scrubber, Secrets};
use crate::model::{Conversation, Exposure, Finding, Report, SecretList, Turn, TurnSecrets};
use crate::words::{counted, listed};

impl Report {
    /// Lists the likely secrets in the manifest, and unless `mask` is off, hides them in the
    /// findings and warnings and from every view.
    pub(crate) fn note_secrets(&mut self, mask: bool) {
        let mut secrets = Secrets::default();
        for (found, exposures) in
            self.conversations.par_iter_mut().map(find_exposures).collect::<Vec<_>>()
        {
            secrets.append(found.into());
            self.manifest.exposed_secrets.extend(exposures);
        }
        let mut elsewhere = 0;
        let in_findings: Vec<_> = self.findings.par_iter_mut().filter_map(secrets_in).collect();
        in_findings.into_iter().for_each(|found| secrets.append(found.into()));
        Visitor::new(Group::Summary, &mut |_, field| drop(secrets.learn(&field)))
            .manifest(&mut self.manifest);
        self.visit_group(Group::Inputs, &mut |field| elsewhere += secrets.learn(&field).len());

        let places = self.manifest.exposed_secrets.len() + elsewhere;
        if places > 0 {
            let warning =
                format!("{EXPOSED} {}; use --redact before sharing.", counted(places, "place"));
            self.manifest.warnings.push(warning);
        }
        if mask && !secrets.is_empty() {
            let mut scrubber = Scrubber::new(secrets.clone());
            self.visit_group(Group::Summary, &mut |field| scrubber.scrub(field));
            self.scrub_quotes(&mut scrubber);
        }
        self.to_mask = mask.then(|| secrets.into_list());
    }

    /// The manifest's warnings without the one about secrets, which is for those who share a report.
    pub(crate) fn warnings_of_loss(&self) -> impl Iterator<Item = &String> {
        self.manifest.warnings.iter().filter(|warning| !warning.starts_with(EXPOSED))
    }

    /// What the views must hide. `None` if they are to show everything, or it is hidden already.
    pub(crate) fn secrets_to_mask(&self) -> Option<Secrets> {
        self.to_mask.clone().map(Secrets::from)
    }

    /// Hides its secrets in any text. `None` if there are none to hide.
    pub(crate) fn masker(&self) -> Option<Scrubber> {
        self.secrets_to_mask().filter(|secrets| !secrets.is_empty()).map(Scrubber::new)
    }

    /// The report without its secrets, for someone who has the recording anyway.
    pub(crate) fn masked(&self) -> Cow<'_, Self> {
        match self.masker() {
            Some(mut scrubber) => Cow::Owned(self.scrubbed_copy(&mut scrubber)),
            None => Cow::Borrowed(self),
        }
    }

    /// As [`Self::masked`], for reports that are compared: a secret has one placeholder in both.
    pub(crate) fn masked_alike(reports: [&Self; 2]) -> [Cow<'_, Self>; 2] {
        let mut secrets = Secrets::default();
        reports.iter().filter_map(|it| it.secrets_to_mask()).for_each(|own| secrets.append(own));
        if secrets.is_empty() {
            return reports.map(Cow::Borrowed);
        }
        let mut scrubber = Scrubber::new(secrets);
        reports.map(|report| Cow::Owned(report.scrubbed_copy(&mut scrubber)))
    }

    fn scrubbed_copy(&self, scrubber: &mut Scrubber) -> Self {
        let mut copy = Self { to_mask: None, ..self.clone() };
        copy.scrub(scrubber);
        copy
    }

    /// The report without secrets, e-mail addresses or the user's name, so that it can be shared.
    pub(crate) fn for_sharing(&self) -> Cow<'_, Self> {
        let Some(mut secrets) = self.secrets_to_mask() else { return Cow::Borrowed(self) };
        let mut shared = Self { to_mask: None, ..self.clone() };
        shared.visit(&mut |field| secrets.learn_users(&field));
        let scrubber =
            if secrets.is_empty() { Scrubber::for_people } else { Scrubber::for_sharing };
        shared.scrub(&mut scrubber(secrets));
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
        self.learn_what_to_hide(&mut secrets);
        let mut scrubber = Scrubber::for_sharing(secrets);
        self.scrub(&mut scrubber);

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

    /// Adds the report's secrets and users to `secrets`, which must then be used to redact it.
    pub(crate) fn learn_what_to_hide(&mut self, secrets: &mut Secrets) {
        // These keep their numbers, because the findings already show their placeholders.
        secrets.append(self.to_mask.take().unwrap_or_default().into());
        self.visit(&mut |field| {
            secrets.learn(&field);
            secrets.learn_users(&field);
        });
    }

    /// Scrubs all the text of the report.
    pub(crate) fn scrub(&mut self, scrubber: &mut Scrubber) {
        self.visit(&mut |field| scrubber.scrub(field));
        self.scrub_quotes(scrubber);
        self.visit_group(Group::Uncounted, &mut |field| {
            scrubber.scrub_uncounted(field);
        });
    }

    /// A message may quote only the start of a secret, so it is composed again from scrubbed parts.
    fn scrub_quotes(&mut self, scrubber: &mut Scrubber) {
        for finding in &mut self.findings {
            let mut is_changed = false;
            let mut scrub = |_, field: Field| is_changed |= scrubber.scrub_uncounted(field);
            Visitor::new(Group::MessageParts, &mut scrub).finding(finding);
            if is_changed {
                finding.compose_message();
            }
        }
    }

    /// Visits the text that secrets are learnt from and counted in. The order numbers the placeholders.
    pub(crate) fn visit(&mut self, visit: &mut dyn FnMut(Field)) {
        for conversation in &mut self.conversations {
            for group in [Group::Content, Group::Places] {
                Visitor::new(group, &mut |_, field| visit(field)).conversation(conversation);
            }
        }
        self.visit_group(Group::Summary, visit);
        self.visit_group(Group::Inputs, visit);
    }

    fn visit_group(&mut self, group: Group, visit: &mut dyn FnMut(Field)) {
        Visitor::new(group, &mut |_, field| visit(field)).report(self);
    }
}

const EXPOSED: &str = "Likely secrets stand in";

impl TurnSecrets {
    pub(crate) fn find(turns: &mut [Turn]) -> Self {
        Self::default().with_those_in(|visitor| visitor.turns(turns))
    }

    fn with_those_in(self, visit: impl FnOnce(&mut Visitor)) -> Self {
        let (mut secrets, mut places) = (Secrets::from(self.list), self.places);
        let mut learn = |position, field: Field| {
            places.extend(secrets.learn(&field).into_iter().map(|kind| (position, kind)));
        };
        visit(&mut Visitor::new(Group::Content, &mut learn));
        Self { list: secrets.into_list(), places }
    }
}

fn secrets_in(finding: &mut Finding) -> Option<SecretList> {
    let mut secrets = Secrets::default();
    Visitor::new(Group::Summary, &mut |_, field| drop(secrets.learn(&field))).finding(finding);
    (!secrets.is_empty()).then(|| secrets.into_list())
}

fn find_exposures(conversation: &mut Conversation) -> (SecretList, Vec<Exposure>) {
    let spooled = conversation.spooled.as_mut().map(|it| std::mem::take(&mut it.secrets));
    let TurnSecrets { list: secrets, mut places } =
        spooled.unwrap_or_default().with_those_in(|visitor| visitor.conversation(conversation));
    places.sort_unstable();
    places.dedup();
    let exposure =
        |((turn, step), kind)| Exposure { kind, conversation: conversation.id.clone(), turn, step };
    let exposures = places.into_iter().map(exposure).collect();
    (secrets, exposures)
}
