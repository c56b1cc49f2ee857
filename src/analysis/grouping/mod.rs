//! Puts failures into groups, by merging fingerprints whose patterns differ in only a word or two.

mod title;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

pub(crate) use self::title::title;
use super::BLANK;
use crate::model::{Category, Finding};

const MOST_EDITS: usize = 2;
/// How many groups that share a word are tried. This keeps 100,000 distinct failures linear.
const CANDIDATES: usize = 64;

/// All that the grouping looks at in a failure.
pub(crate) struct Signature<'a> {
    pub fingerprint: &'a str,
    pub rule: Option<&'a str>,
    pub category: Option<Category>,
    pub tool: Option<&'a str>,
    pub exception: Option<&'a str>,
    pub pattern: Cow<'a, str>,
}

impl<'a> From<&'a Finding> for Signature<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            fingerprint: &finding.fingerprint,
            rule: Some(finding.rule),
            category: finding.category,
            tool: finding.tool.as_deref(),
            exception: finding.shown_exception(),
            pattern: finding.pattern().into(),
        }
    }
}

/// The items whose failures belong together. Which those are does not depend on their order.
pub(crate) fn group<'a, T>(failures: impl Iterator<Item = (Signature<'a>, T)>) -> Vec<Vec<T>> {
    let mut by_fingerprint: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
    for failure in failures {
        by_fingerprint.entry(failure.0.fingerprint).or_default().extend([failure]);
    }
    let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (signatures, items) in by_fingerprint.values_mut() {
        // Releases with different catalogues can give one fingerprint different categories.
        let known =
            signatures.iter().filter_map(|it| it.category).filter(|&it| it != Category::Unknown);
        let (category, first) = (known.map(Category::name).min(), &signatures[0]);
        let kind = kinds.entry((first.rule, category, first.tool, first.exception)).or_default();
        kind.push((words(&first.pattern), std::mem::take(items)));
    }
    kinds.into_values().flat_map(merge_kind).collect()
}

/// The words of a pattern that are compared.
pub(crate) fn words(pattern: &str) -> Vec<&str> {
    pattern.split_whitespace().take(64).collect()
}

/// Each fingerprint, the commonest first, joins a group whose first pattern is close to its own, or
/// starts a new one. Only that first pattern is compared, so small differences do not add up along
/// a chain.
fn merge_kind<T>(mut by_fingerprint: Vec<(Vec<&str>, Vec<T>)>) -> Vec<Vec<T>> {
    by_fingerprint.sort_by_key(|(_, items)| std::cmp::Reverse(items.len()));
    let mut frequency: HashMap<_, usize> = HashMap::new();
    by_fingerprint
        .iter()
        .flat_map(|(words, _)| words.iter().copied())
        .for_each(|word| *frequency.entry(word).or_default() += 1);

    let mut groups: Vec<(Vec<&str>, Vec<T>)> = Vec::new();
    let mut by_word: HashMap<&str, Vec<usize>> = HashMap::new();
    for (own, items) in by_fingerprint {
        // Two edits cannot remove three words, so a close pattern has one of the three rarest.
        let mut rare = own.clone();
        rare.sort_by_key(|word| (frequency[word], *word));
        rare.dedup();
        let sharing = rare.iter().take(MOST_EDITS + 1).filter_map(|word| by_word.get(word));
        let candidates = sharing.flat_map(|groups| groups.iter().take(CANDIDATES));
        match candidates.filter_map(|&at| Some((closeness(&own, &groups[at].0)?, at))).min() {
            Some((_, at)) => groups[at].1.extend(items),
            None => {
                rare.iter().for_each(|word| by_word.entry(word).or_default().push(groups.len()));
                groups.push((own, items));
            }
        }
    }
    groups.into_iter().map(|(_, items)| items).collect()
}

/// The word edits between two patterns, if they are few and more words are left in common.
fn closeness(a: &[&str], b: &[&str]) -> Option<usize> {
    let edits = (0..=MOST_EDITS).find(|&edits| is_within(a, b, edits))?;
    let common = a.iter().filter(|word| **word != BLANK && b.contains(word)).count();
    (edits == 0 || common > edits).then_some(edits)
}

fn is_within(a: &[&str], b: &[&str], edits: usize) -> bool {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    match (&a[same..], &b[same..]) {
        ([], rest) | (rest, []) => rest.len() <= edits,
        _ if edits == 0 => false,
        (a, b) => {
            [(1, 1), (1, 0), (0, 1)].iter().any(|&(i, j)| is_within(&a[i..], &b[j..], edits - 1))
        }
    }
}
