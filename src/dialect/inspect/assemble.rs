//! Joins the entries of each `.eval`, and puts each log's samples in order.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::document::{Document, Eval, Header, log_folder};
use super::sample::Sample;
use crate::build::{ConversationBuilder, Endings};
use crate::dialect::format::{Assembly, Files, warn_of_strays};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::place::{Place, folders_above, split_path};

/// One evaluation, or the samples of one folder that have no header.
struct Evaluation {
    /// Its first file.
    path: Arc<str>,
    header: Option<Header>,
    samples: Vec<Sample>,
}

pub(super) fn assemble(files: Files<Vec<Document>>, assembly: &mut Assembly) {
    let folders: HashSet<_> =
        files.iter().filter_map(|(path, _)| log_folder(path)).map(str::to_owned).collect();
    let (mut evaluations, mut by_folder) = (Vec::new(), HashMap::default());
    for (path, documents) in files {
        let owner = folders_above(&path).find(|folder| folders.contains(*folder));
        let folder = owner.unwrap_or(split_path(&path).0);
        for document in documents {
            let next = evaluations.len();
            let at = match &document {
                Document::Log(header, _) if !header.is_entry() => next,
                Document::Digest if owner.is_none() => {
                    assembly
                        .log
                        .note(&path, "it only sums up Inspect's samples; pass the whole log");
                    continue;
                }
                _ => *by_folder.entry(folder.to_owned()).or_insert(next),
            };
            if at == next {
                evaluations.push(Evaluation {
                    path: path.clone(),
                    header: None,
                    samples: Vec::new(),
                });
            }
            evaluations[at].add(document);
        }
    }
    evaluations.into_iter().for_each(|evaluation| evaluation.add_to(assembly));
}

impl Evaluation {
    fn add(&mut self, document: Document) {
        match document {
            Document::Log(header, mut samples) => {
                self.header = self.header.take().filter(|kept| kept.is_final).or(Some(header));
                self.samples.append(&mut samples);
            }
            Document::Sample(sample) => self.samples.push(*sample),
            Document::Digest => {}
        }
    }

    fn add_to(mut self, assembly: &mut Assembly) {
        let (eval, error) = match self.header {
            None => (Eval::default(), None),
            Some(Header { place, eval, is_final, error }) => {
                if !is_final {
                    let fact =
                        "the evaluation had not ended, so the samples still running are missing";
                    assembly.log.note(place.path(), fact);
                }
                self.path = place.path;
                (eval, error)
            }
        };
        // As a rule the log's error only repeats a sample's.
        let error = error.filter(|_| self.samples.iter().all(|sample| sample.error.is_none()));
        self.samples.sort_by_cached_key(Sample::order);

        let mut unknown = UnknownKinds::default();
        let mut conversations: Vec<_> =
            self.samples.into_iter().map(|it| it.into_conversation(&eval, &mut unknown)).collect();
        if let Some((error, place)) = error {
            let empty = || ConversationBuilder::new(Place::file(&self.path), Endings::Recorded);
            let mut last = conversations.pop().unwrap_or_else(empty);
            last.at(place).fail_run(error.into());
            conversations.push(last);
        }
        let producer = eval.version().map(|version| format!("Inspect {version}"));
        unknown.report(&self.path, producer.as_deref(), &mut assembly.log);
        for of_file in conversations.chunk_by(|a, b| a.source == b.source) {
            warn_of_strays(of_file, &mut assembly.log);
        }
        assembly.add(conversations);
    }
}
