//! Puts the threads of all dialects in one order, numbers them, and walks them into a report.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::gather::{Found, Gathered};
use crate::analysis::{self, KnownIssues};
use crate::dialect::{DIALECTS, TRANSCRIPT};
use crate::log::{Log, sum_up};
use crate::model::{Bundle, Conversation, Counts, Manifest, OwnId, Report, Thread, walk};
use crate::place::split_path;
use crate::words::{counted, listed};

/// A thread and where it stands.
struct Placed {
    thread: Thread,
    dialect: &'static str,
    argument: usize,
    /// The position of the thread that started it.
    parent: Option<usize>,
}

pub(super) fn report(gathered: Gathered, known: &KnownIssues) -> Report {
    let Gathered { recordings, inputs, errors, mut log, .. } = gathered;
    let is_anything_read = !recordings.is_empty();
    let (threads, bundles, loose_records) = assemble(recordings, &mut log);
    let (threads, copies) = without_copies(threads);
    let threads = with_sub_agents(threads);

    let own_ids: Vec<_> = threads.iter().map(|placed| placed.thread.own_id.clone()).collect();
    let ids = ids(&own_ids);
    let mut counts = Counts {
        conversations: threads.len() as u64,
        runs: threads.iter().map(|placed| placed.thread.runs).sum(),
        events: threads.iter().map(|placed| placed.thread.records).sum::<u64>() + loose_records,
        turns: 0,
    };
    let mut conversations: Vec<_> = (threads.into_par_iter().zip(&ids))
        .map(|(Placed { thread, dialect, parent, .. }, id)| {
            let mut conversation = walk(thread, id.clone(), dialect);
            conversation.parent = parent.map(|parent| ids[parent].clone());
            conversation
        })
        .collect();
    let findings = analysis::analyse(&mut conversations, known);
    check_copies(copies, &conversations, &own_ids, &mut log);

    let silent: Vec<_> = conversations.extract_if(.., |it| it.turns.is_empty()).collect();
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
    counts.turns = conversations.iter().map(|conversation| conversation.turns.len() as u64).sum();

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
    Report::new(conversations, findings, manifest)
}

/// Each dialect keeps its own order, and the dialects interleave as their files do.
fn assemble(recordings: Vec<Found>, log: &mut Log) -> (Vec<Placed>, Vec<Bundle>, u64) {
    let mut positions = HashMap::new();
    let mut files: Vec<_> = DIALECTS.iter().map(|_| Vec::new()).collect();
    for (position, Found { path, argument, recording }) in recordings.into_iter().enumerate() {
        positions.entry(path.clone()).or_insert((position, argument));
        files[recording.dialect].push((path, recording));
    }
    let (mut threads, mut bundles, mut loose_records) = (Vec::new(), Vec::new(), 0);
    for (dialect, files) in DIALECTS.iter().zip(files).filter(|(_, files)| !files.is_empty()) {
        let assembly = dialect.assemble(files);
        let position =
            |thread: &Thread| positions.get(thread.source.path()).copied().unwrap_or_default();
        let mut slots: Vec<_> = assembly.threads.iter().map(|thread| position(thread).0).collect();
        slots.sort_unstable();
        threads.extend(slots.into_iter().zip(assembly.threads).map(|(slot, thread)| {
            (
                slot,
                Placed {
                    argument: position(&thread).1,
                    thread,
                    dialect: dialect.name(),
                    parent: None,
                },
            )
        }));
        bundles.extend(assembly.bundles);
        loose_records += assembly.loose_records;
        log.append(assembly.log);
    }
    threads.sort_by_key(|(slot, _)| *slot);
    (threads.into_iter().map(|(_, placed)| placed).collect(), bundles, loose_records)
}

/// Sets apart the transcripts that lie beside recordings, as they only repeat those.
fn without_copies(threads: Vec<Placed>) -> (Vec<Placed>, Vec<Placed>) {
    let recordings = threads.iter().filter(|placed| placed.dialect != TRANSCRIPT);
    let arguments: HashSet<_> = recordings.clone().map(|placed| placed.argument).collect();
    // A shell may have listed an unpacked bundle's files one by one.
    let folder =
        |placed: &Placed| Some(split_path(&placed.thread.own_id.as_ref()?.given_by).0.to_owned());
    let bundles: HashSet<_> = recordings.filter_map(folder).collect();
    threads.into_iter().partition(|placed| {
        placed.dialect != TRANSCRIPT
            || !(arguments.contains(&placed.argument)
                || folder(placed).is_some_and(|it| bundles.contains(&it)))
    })
}

fn with_sub_agents(mut pending: Vec<Placed>) -> Vec<Placed> {
    let mut flat = Vec::with_capacity(pending.len());
    pending.reverse();
    while let Some(mut placed) = pending.pop() {
        let sub_agents = std::mem::take(&mut placed.thread.sub_agents).into_iter().rev();
        pending.extend(sub_agents.map(|thread| Placed {
            thread,
            parent: Some(flat.len()),
            ..placed
        }));
        flat.push(placed);
    }
    flat
}

/// A sole bundle or transcript keeps its own ids, gaps and all.
fn ids(own_ids: &[Option<OwnId>]) -> Vec<String> {
    let own: Vec<_> = own_ids.iter().flatten().collect();
    // An id names a file, so one that was recorded must be harmless there.
    let is_plain = |id: &&String| {
        (1..=64).contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    let distinct: HashSet<_> = own.iter().map(|own| &own.id).filter(is_plain).collect();
    if distinct.len() == own_ids.len() && own.iter().all(|other| other.given_by == own[0].given_by)
    {
        return own.into_iter().map(|own| own.id.clone()).collect();
    }
    (1..=own_ids.len()).map(|number| format!("conv-{number}")).collect()
}

/// Warns of a bundle whose own transcript tells another story than its events.
fn check_copies(
    copies: Vec<Placed>,
    derived: &[Conversation],
    own_ids: &[Option<OwnId>],
    log: &mut Log,
) {
    let mut by_folder: HashMap<_, Vec<_>> = HashMap::new();
    for (conversation, own) in derived.iter().zip(own_ids) {
        if let Some(own) = own {
            by_folder.entry(split_path(&own.given_by).0).or_default().extend(&conversation.turns);
        }
    }
    let copies: Vec<_> =
        copies.into_par_iter().map(|copy| walk(copy.thread, String::new(), TRANSCRIPT)).collect();
    for file in copies.chunk_by(|a, b| Arc::ptr_eq(&a.source.path, &b.source.path)) {
        let path = file[0].source.path();
        let written: Vec<_> = file.iter().flat_map(|conversation| &conversation.turns).collect();
        match by_folder.get(split_path(path).0) {
            None => log.note(path, "a transcript beside recordings, so it was passed over"),
            Some(turns)
                if turns.len() == written.len()
                    && turns.iter().zip(written).all(|(a, b)| a.is_written_as(b)) => {}
            Some(_) => {
                log.warn(path, "it disagrees with the bundle's events, which were used instead")
            }
        }
    }
}
