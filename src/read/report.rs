//! Numbers the conversations, finishes and analyses them, and makes the report.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::assemble::{Assembled, assemble};
use super::gather::Gathered;
use super::{copies, silent};
use crate::analysis::{self, Knowledge};
use crate::build::{Member, OwnId};
use crate::log::{Log, sum_up};
use crate::matching::is_plain_id;
use crate::model::{Conversation, Counts, Manifest, Report};
use crate::words::{counted, listed};

pub(super) fn make(gathered: Gathered, knowledge: &Knowledge) -> Report {
    let Gathered { recordings, inputs, errors, mut log, .. } = gathered;
    let is_anything_read = inputs.iter().any(|input| input.dialect.is_some());
    let runs = recordings.iter().filter(|it| it.recording.is_run);
    let mut runs: BTreeSet<_> = runs.map(|it| it.path.clone()).collect();
    let (families, bundles, loose_records) = assemble(recordings, &mut log);
    let (families, copies) = copies::set_apart(families);
    let builders = flatten(families);

    let metadata = || builders.iter().map(|(builder, _)| &builder.meta);
    let own_ids: Vec<_> = metadata().map(|meta| meta.own_id.clone()).collect();
    let ids = ids(&own_ids);
    let mut counts = Counts {
        conversations: builders.len() as u64,
        runs: metadata().map(|meta| meta.runs).sum(),
        events: metadata().map(|meta| meta.records).sum::<u64>() + loose_records,
        turns: 0,
    };
    let mut conversations: Vec<_> = (builders.into_par_iter().zip(&ids))
        .map(|((builder, dialect), id)| {
            let parent = builder.meta.parent.map(|parent| ids[parent].clone());
            Conversation { parent, ..builder.finish(id.clone(), dialect) }
        })
        .collect();
    let findings = analysis::analyse(&mut conversations, knowledge);
    knowledge.good_runs.describe_in(&mut log);
    copies::check(copies, &conversations, &own_ids, &mut log);

    let silent: Vec<_> = conversations.extract_if(.., |it| it.turn_count() == 0).collect();
    runs.extend(silent.iter().filter(|it| it.parent.is_none()).map(|it| it.source.path.clone()));
    if conversations.is_empty() && is_anything_read {
        let why =
            "no prompt, response or tool result was recorded, so there is no conversation.json";
        log.notes.push(format!("Nothing conversational happened: {why}."));
    } else if !silent.is_empty() {
        let names =
            listed(silent.iter().map(|it| format!("{} ({})", it.id, it.source)), silent.len());
        let count = counted(silent.len(), "conversation");
        log.notes.push(format!("Left out {count} in which nothing was said: {names}."));
    }
    counts.turns = conversations.iter().map(|it| it.turn_count() as u64).sum();

    sum_up(&mut log.warnings, "warning");
    sum_up(&mut log.notes, "note");
    let Log { warnings, notes, redacted_keys, damaged: is_damaged, .. } = log;
    let mut manifest = Manifest {
        warnings,
        notes,
        errors,
        is_damaged,
        inputs,
        counts,
        bundles,
        ..Manifest::default()
    };
    manifest.add_redacted_keys(redacted_keys);
    let mut report = Report::new(conversations, findings, manifest);
    report.manifest.silent = silent::files(runs, &report);
    report
}

/// Every conversation with its dialect. A `meta.parent` becomes a position in this list.
fn flatten(families: Vec<Assembled>) -> Vec<(Member, &'static str)> {
    let mut all = Vec::with_capacity(families.len());
    for Assembled { family, dialect, .. } in families {
        let root = all.len();
        all.extend(family.into_members().into_iter().map(|mut member| {
            member.meta.parent = member.meta.parent.map(|parent| root + parent);
            (member, dialect)
        }));
    }
    all
}

/// A sole bundle or transcript keeps its own ids, gaps and all.
fn ids(own_ids: &[Option<OwnId>]) -> Vec<String> {
    let own: Vec<_> = own_ids.iter().flatten().collect();
    // An id names a file, so one that was recorded must be harmless there.
    let is_plain = |id: &&String| id.len() <= 64 && is_plain_id(id);
    let distinct: HashSet<_> = own.iter().map(|own| &own.id).filter(is_plain).collect();
    if distinct.len() == own_ids.len() && own.iter().all(|other| other.given_by == own[0].given_by)
    {
        return own.into_iter().map(|own| own.id.clone()).collect();
    }
    (1..=own_ids.len()).map(|number| format!("conv-{number}")).collect()
}
