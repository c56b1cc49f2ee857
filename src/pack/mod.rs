//! A small, clean bug bundle: some turns of a report, scrubbed, with the reporter's note, in a zip.
//!
//! It is made from the report and not from the recording. So it is the same for every format, and
//! holds nothing that its page does not show.

mod cut;
mod missed;
mod quoted;
mod summary;

use std::collections::BTreeSet;
use std::io::{self, Cursor};
use std::path::Path;

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use self::cut::LeftOut;
use self::missed::Missed;
use crate::json::Value;
use crate::model::{BugReport, Bundle, Conversation, Report};
use crate::output::names::{ANALYSIS, CONVERSATION, HTML, MANIFEST};
use crate::output::{OutputError, Staged};
use crate::privacy::Secrets;
use crate::view::families::Families;
use crate::view::{NotFound, Selection, html};
use crate::wire::{analysis, manifest};

/// What goes into a bug bundle.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pack {
    /// The turns. Their sub-agents go with them.
    pub selection: Selection,
    /// What the reporter has to say.
    pub note: Option<String>,
    /// Further keys whose values are scrubbed.
    pub redacted_keys: Vec<String>,
}

/// A bug bundle that is ready to be written.
#[derive(Clone, Debug)]
pub struct Packed {
    report: Report,
    warnings: Vec<String>,
}

impl Report {
    /// Makes a bug bundle of the chosen turns, which keep the findings that they have here.
    ///
    /// ```
    /// use turnscribe::{Pack, Reader};
    ///
    /// let report = Reader::new().read(["samples/agentfootprint/rate-limited.zip"]);
    /// let fingerprint = report.cause().unwrap().fingerprint.clone();
    /// let mut pack = Pack::default();
    /// pack.selection.turns = Some(1..=1);
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("bug.zip");
    /// report.pack(&pack)?.write_to(&path)?;
    /// assert_eq!(Reader::new().read([path]).cause().unwrap().fingerprint, fingerprint);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pack(
        mut self,
        Pack { selection, note, redacted_keys }: &Pack,
    ) -> Result<Packed, NotFound> {
        selection.check(&self)?;
        // A secret may be recognisable only in a turn that is left out.
        let mut secrets = Secrets::with_names(redacted_keys);
        self.learn_what_to_hide(&mut secrets);

        let families = Families::new(&self);
        let kept = cut::Kept::new(selection, &families);
        let missed = missed::cause_and_origin(&self, &families, &kept);
        let left_out = kept.cut(&mut self);
        self.conversations.iter_mut().for_each(prepare);

        let bundle = describe(note.clone(), &self.conversations, left_out);
        self.manifest.bundles.insert(0, bundle);
        let mut scrubber = self.redact_with(secrets);

        let manifest = &mut self.manifest;
        let mut warnings = manifest.warnings.clone();
        for Missed { fact, advice } in missed {
            let fact = scrubber.label(&fact);
            warnings.push(format!("{fact}; {advice}."));
            manifest.warnings.push(format!("{fact}."));
        }
        manifest.warnings.extend(left_out.sentence());
        manifest.is_packed = true;
        Ok(Packed { report: self, warnings })
    }
}

impl Packed {
    /// What the reporter should know before sending it: damage to the recording, and a cause or an
    /// origin that lies outside the chosen turns.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Writes the zip, whole or not at all, and returns its size. It replaces a file of that name,
    /// unless the report was read from it.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<u64, OutputError> {
        let path = path.as_ref();
        if self.report.given.holds(path) {
            return Err(OutputError::Input(path.to_owned()));
        }
        let write = || {
            let (zip, place) = (self.zip()?, std::path::absolute(path)?);
            let folder = place.parent().unwrap_or(&place);
            std::fs::create_dir_all(folder)?;
            Staged::write(folder, false, |out| out.write_all(&zip))?.place(&place)?;
            Ok(zip.len() as u64)
        };
        write().map_err(OutputError::at(path))
    }

    fn zip(&self) -> io::Result<Vec<u8>> {
        let report = &self.report;
        let mut names = Vec::from([MANIFEST, HTML, ANALYSIS, CONVERSATION].map(String::from));
        names.pop_if(|_| report.conversations.is_empty());
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in &names {
            zip.start_file(name, SimpleFileOptions::default())?;
            match name.as_str() {
                MANIFEST => manifest::write(&report.manifest, &names, &[], &mut zip),
                HTML => html::write(report, &mut zip),
                ANALYSIS => analysis::write(report, &mut zip),
                _ => report.write_conversations(&mut zip),
            }?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

/// The JSON files have no place for reasoning, and the page must not hold more than they do. They do
/// not give the dialect back either, so it stands in for an agent that has no recorded name.
fn prepare(conversation: &mut Conversation) {
    conversation.agent.get_or_insert_with(|| conversation.dialect.to_owned());
    for turn in &mut conversation.turns {
        turn.partial_reasoning = None;
        for response in turn.steps.iter_mut().filter_map(|step| step.assistant_mut()) {
            response.has_unrecorded_reasoning |= response.reasoning.take().is_some();
        }
    }
}

fn describe(note: Option<String>, conversations: &[Conversation], left_out: LeftOut) -> Bundle {
    let value = |json: serde_json::Value| Some(Value::from_own_json(json.to_string()));
    let environment =
        json!({"agent": agents(conversations), "turnscribe": env!("CARGO_PKG_VERSION")});
    Bundle {
        path: ".".to_owned(),
        report: BugReport { note, ..BugReport::default() },
        environment: value(environment),
        excluded: value(json!({"conversations": left_out.conversations, "turns": left_out.turns})),
    }
}

/// "Claude Code 2.1.4", for each program and version that ran a turn.
fn agents(conversations: &[Conversation]) -> String {
    let all = conversations.iter().flat_map(|it| {
        let agent = it.agent.as_deref().unwrap_or(it.dialect);
        let versions = it.turns.iter().map(|turn| turn.version.as_ref().or(it.version.as_ref()));
        versions.map(move |version| version.map_or(agent.into(), |it| format!("{agent} {it}")))
    });
    Vec::from_iter(all.collect::<BTreeSet<_>>()).join(", ")
}
