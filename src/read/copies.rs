//! A transcript that lies beside recordings only repeats them, so it is compared and not reported.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::assemble::Assembled;
use crate::build::OwnId;
use crate::dialect::TRANSCRIPT;
use crate::log::Log;
use crate::model::Conversation;
use crate::place::split_path;

/// Returns the families to report, and those that are copies.
pub(super) fn set_apart(all: Vec<Assembled>) -> (Vec<Assembled>, Vec<Assembled>) {
    let recordings = all.iter().filter(|it| it.dialect != TRANSCRIPT);
    let arguments: HashSet<_> = recordings.clone().map(|it| it.argument).collect();
    // A shell may have listed an unpacked bundle's files one by one.
    let folder = |it: &Assembled| {
        Some(split_path(&it.family.root().meta.own_id.as_ref()?.given_by).0.to_owned())
    };
    let bundles: HashSet<_> = recordings.filter_map(folder).collect();
    all.into_iter().partition(|it| {
        it.dialect != TRANSCRIPT
            || it.family.root().meta.is_packed
            || !(arguments.contains(&it.argument)
                || folder(it).is_some_and(|it| bundles.contains(&it)))
    })
}

/// Warns of a bundle whose own transcript disagrees with its events.
pub(super) fn check(
    copies: Vec<Assembled>,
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
    let builders = copies.into_par_iter().flat_map_iter(|copy| copy.family.into_members());
    let copies: Vec<_> = builders.map(|copy| copy.finish(String::new(), TRANSCRIPT)).collect();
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
