//! Sorts files, or the entries of an archive, into the sets that each make one recording.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::dialect::Ties;
use crate::place::{folders_above, split_path};

/// A file or archive entry. `ties` says which others it belongs with, and is `None` if no dialect
/// knows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub path: String,
    pub ties: Option<Ties>,
}

/// Members that belong together, by their positions.
pub(super) struct Set {
    pub members: Vec<usize>,
    /// The one that the others joined.
    pub lead: usize,
    pub is_recording: bool,
}

pub(super) fn sets(members: &[&Member]) -> Vec<Set> {
    let untied = Ties::default();
    let ties =
        |at: usize| (members[at].ties.as_ref().unwrap_or(&untied), members[at].path.as_str());
    let mut offered: HashMap<String, (usize, usize)> = HashMap::new();
    let mut fallback_users: HashMap<&str, usize> = HashMap::new();
    for at in 0..members.len() {
        let (ties, path) = ties(at);
        ties.offers(path).for_each(|key| offered.entry(key).or_insert((at, 0)).1 += 1);
        ties.last_resort().into_iter().for_each(|key| *fallback_users.entry(key).or_default() += 1);
    }

    let mut leaders: Vec<_> = (0..members.len()).collect();
    fn lead(leaders: &mut [usize], mut at: usize) -> usize {
        while leaders[at] != at {
            leaders[at] = leaders[leaders[at]];
            at = leaders[at];
        }
        at
    }
    for at in 0..members.len() {
        let (ties, path) = ties(at);
        let wanted =
            ties.wants(path).find_map(|key| offered.get(&key).filter(|(other, _)| *other != at));
        let sole = || {
            ties.last_resort()
                .filter(|key| fallback_users[key] == 1)
                .and_then(|key| offered.get(key))
        };
        if let Some(&(other, _)) = wanted.or_else(|| sole().filter(|(_, offers)| *offers == 1)) {
            let own = lead(&mut leaders, at);
            leaders[own] = lead(&mut leaders, other);
        }
    }

    // A log that ends in an error, beside just one recording or below it, is that run's stderr.
    let mut sole_leads = HashMap::new();
    for at in
        (0..members.len()).filter(|&at| members[at].ties.as_ref().is_some_and(|it| !it.is_log))
    {
        let own = Some(lead(&mut leaders, at));
        let sole = sole_leads.entry(split_path(&members[at].path).0).or_insert(own);
        *sole = sole.filter(|_| *sole == own);
    }
    for at in (0..members.len()).filter(|&at| ties(at).0.is_log) {
        let nearest = folders_above(&members[at].path).find_map(|folder| sole_leads.get(folder));
        if let Some(&Some(recording)) = nearest.filter(|_| leaders[at] == at) {
            leaders[at] = recording;
        }
    }

    let mut sets = BTreeMap::new();
    for (at, member) in members.iter().enumerate() {
        let lead = lead(&mut leaders, at);
        let set =
            sets.entry(lead).or_insert(Set { members: Vec::new(), lead, is_recording: false });
        set.members.push(at);
        set.is_recording |= member.ties.is_some();
    }
    sets.into_values().collect()
}
