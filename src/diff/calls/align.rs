//! Pairs the calls of two runs: first the equal ones in order, then equal ones out of order, and then
//! the most alike calls of one tool.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::run::RunCall;

/// Both searches can take the square of their length, so they see only this many calls of each run at a
/// time. A time limit would make the output vary.
const EQUAL_WINDOW: usize = 2000;
const ALIKE_WINDOW: usize = 64;
/// The share of words that two writes at different places must have in common to be a pair.
const ALIKE_ELSEWHERE: f64 = 0.5;

/// Calls by their positions in A and in B.
#[derive(Clone, Copy)]
pub(super) enum Aligned {
    Both { a: usize, b: usize, is_moved: bool },
    OnlyA(usize),
    OnlyB(usize),
}

/// Every call once, in A's order, with those that only B has where B has them.
pub(super) fn align(runs: [&[RunCall]; 2]) -> Vec<Aligned> {
    let ids = ids(runs);
    let anchors = common_subsequence(&ids);
    // A call's stretch is the number of anchors before it.
    let stretch = |side: usize, at: usize| anchors.partition_point(|anchor| anchor[side] < at);

    let mut pairs = Pairs { runs, partners: runs.map(|run| vec![None; run.len()]) };
    anchors.iter().for_each(|&anchor| pairs.join(anchor));
    pairs.join_equal(|side, at| Some(ids[side][at]));
    pairs.join_equal(|side, at| Some(request(&runs[side][at])));
    let tool = |side: usize, at: usize| runs[side][at].row.tool.as_str();
    pairs.join_alike(0.0, |side, at| Some((tool(side, at), stretch(side, at))));
    pairs.join_alike(ALIKE_ELSEWHERE, |side, at| runs[side][at].is_write.then(|| tool(side, at)));

    let [of_a, of_b] = &pairs.partners;
    let mut only_b: VecDeque<_> = (0..of_b.len()).filter(|&b| of_b[b].is_none()).collect();
    let mut aligned = Vec::new();
    for (a, &partner) in of_a.iter().enumerate() {
        let Some(b) = partner else {
            aligned.push(Aligned::OnlyA(a));
            continue;
        };
        let (from, to) = (stretch(0, a), stretch(1, b));
        if from == to {
            aligned
                .extend(only_b.drain(..only_b.partition_point(|&it| it < b)).map(Aligned::OnlyB));
        }
        let passed = (from..to).chain((to..from).rev()).take(EQUAL_WINDOW);
        let is_moved = passed.map(|at| anchors[at]).any(|[in_a, in_b]| {
            !runs[0][a].is_parallel_to(&runs[0][in_a]) && !runs[1][b].is_parallel_to(&runs[1][in_b])
        });
        aligned.push(Aligned::Both { a, b, is_moved });
    }
    aligned.extend(only_b.into_iter().map(Aligned::OnlyB));
    aligned
}

/// The tool and the arguments that count.
fn request(call: &RunCall) -> impl Hash + Eq {
    (&call.row.tool, call.arguments.as_ref().map(|it| &it.compared))
}

/// A number for each call, which equal calls share. With the outcome in it, a call that worked is paired
/// with a retry that worked, and not with the attempt that failed.
fn ids(runs: [&[RunCall]; 2]) -> [Vec<usize>; 2] {
    let mut ids = HashMap::default();
    let mut id = |call| {
        let next = ids.len();
        *ids.entry((request(call), call.outcome())).or_insert(next)
    };
    runs.map(|run| run.iter().map(&mut id).collect())
}

fn common_subsequence(ids: &[Vec<usize>; 2]) -> Vec<[usize; 2]> {
    let (mut common, mut starts) = (Vec::new(), [0, 0]);
    while starts[0] < ids[0].len() && starts[1] < ids[1].len() {
        let [a, b] = [0, 1].map(|side| {
            let rest = &ids[side][starts[side]..];
            &rest[..rest.len().min(EQUAL_WINDOW)]
        });
        let found = common.len();
        for operation in capture_diff_slices(Algorithm::Myers, a, b) {
            if let (DiffTag::Equal, in_a, in_b) = operation.as_tag_tuple() {
                common.extend(in_a.zip(in_b).map(|(a, b)| [starts[0] + a, starts[1] + b]));
            }
        }
        starts = match common[found..].last() {
            Some(last) => last.map(|at| at + 1),
            None => starts.map(|at| at + EQUAL_WINDOW),
        };
    }
    common
}

struct Pairs<'a> {
    runs: [&'a [RunCall]; 2],
    /// For each call of each run, its partner in the other.
    partners: [Vec<Option<usize>>; 2],
}

impl Pairs<'_> {
    /// Does nothing if one of the two has a partner already.
    fn join(&mut self, [a, b]: [usize; 2]) {
        if self.partners[0][a].is_none() && self.partners[1][b].is_none() {
            (self.partners[0][a], self.partners[1][b]) = (Some(b), Some(a));
        }
    }

    /// The calls without a partner, in groups of one key. `key` takes a side and a position.
    fn unpaired_by<K: Hash + Eq>(
        &self,
        key: impl Fn(usize, usize) -> Option<K>,
    ) -> Vec<[Vec<usize>; 2]> {
        let mut groups: HashMap<K, [Vec<usize>; 2]> = HashMap::default();
        for (side, partners) in self.partners.iter().enumerate() {
            let unpaired = (0..partners.len()).filter(|&at| partners[at].is_none());
            for (key, at) in unpaired.filter_map(|at| Some((key(side, at)?, at))) {
                groups.entry(key).or_default()[side].push(at);
            }
        }
        groups.into_values().collect()
    }

    fn join_equal<K: Hash + Eq>(&mut self, key: impl Fn(usize, usize) -> Option<K>) {
        for [a, b] in self.unpaired_by(key) {
            a.into_iter().zip(b).for_each(|(a, b)| self.join([a, b]));
        }
    }

    /// In each group, joins the most alike first, and of equally alike pairs the earliest.
    fn join_alike<K: Hash + Eq>(&mut self, least: f64, key: impl Fn(usize, usize) -> Option<K>) {
        for [a, b] in self.unpaired_by(key) {
            for (a, b) in a.chunks(ALIKE_WINDOW).zip(b.chunks(ALIKE_WINDOW)) {
                let words_in_b: Vec<_> = b.iter().map(|&b| (b, words(&self.runs[1][b]))).collect();
                let mut candidates = Vec::new();
                for &a in a {
                    let own = words(&self.runs[0][a]);
                    candidates
                        .extend(words_in_b.iter().map(|(b, it)| (likeness(&own, it), [a, *b])));
                }
                candidates.retain(|(likeness, _)| *likeness >= least);
                candidates.sort_by(|x, y| y.0.total_cmp(&x.0));
                candidates.into_iter().for_each(|(_, pair)| self.join(pair));
            }
        }
    }
}

fn words(call: &RunCall) -> HashSet<String> {
    let text = call.arguments.as_ref().map(|it| it.compared.to_string()).unwrap_or_default();
    let words = text.split(|char: char| !char.is_alphanumeric() && char != '_');
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The share of all their words that both have.
fn likeness(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}
