//! A title that is true of every message in a group.

use std::collections::{BTreeSet, HashSet};

use crate::analysis::BLANK;
use crate::model::Finding;

/// `example`, with a range for each count in its lead that differs, and a blank for each other word that
/// not all `messages` have.
pub(crate) fn title(example: &str, messages: &BTreeSet<&str>) -> String {
    let (lead, quote) = Finding::lead_and_quote(example);
    let (leads, quotes): (BTreeSet<_>, BTreeSet<_>) =
        messages.iter().map(|it| Finding::lead_and_quote(it)).unzip();
    let lead = with_ranges(lead, &leads).unwrap_or_else(|| shared(lead, &leads));
    let common = shared(quote, &quotes);
    // Any two sentences share a few short words, which say nothing.
    let is_telling =
        common == quote || common.split(|it| !is_in_word(it)).any(|word| word.len() > 4);
    if is_telling && !common.is_empty() { format!("{lead}: {common}") } else { lead }
}

/// `None` unless the leads differ only in numbers that stand alone.
fn with_ranges(example: &str, leads: &BTreeSet<&str>) -> Option<String> {
    let all: Vec<Vec<_>> = leads.iter().map(|lead| lead.split(' ').collect()).collect();
    let length = example.split(' ').count();
    all.iter().all(|words| words.len() == length).then_some(())?;
    let covering = example.split(' ').enumerate().map(|(at, word)| {
        let column = || all.iter().map(|words| words[at]);
        // "1 call" and "2 calls" are the same words.
        if column().all(|it| it.trim_end_matches('s') == word.trim_end_matches('s')) {
            return column().max().map(String::from);
        }
        let counts: BTreeSet<u64> = column().map(|it| it.parse().ok()).collect::<Option<_>>()?;
        Some(format!("{} to {}", counts.first()?, counts.last()?))
    });
    Some(covering.collect::<Option<Vec<_>>>()?.join(" "))
}

/// `example` with each run of words that some text lacks blanked.
fn shared(example: &str, texts: &BTreeSet<&str>) -> String {
    let mut common: HashSet<_> = pieces(example).collect();
    for text in texts {
        let own: HashSet<_> = pieces(text).collect();
        common.retain(|piece| own.contains(piece));
    }
    let mut title = String::new();
    for piece in pieces(example) {
        if common.contains(piece) || !piece.starts_with(is_in_word) {
            title += piece;
        } else if let Some(before) =
            title.trim_end_matches([' ', '.', ',', '/', ':']).strip_suffix(BLANK)
        {
            title.truncate(before.len() + BLANK.len());
        } else {
            title += BLANK;
        }
    }
    title
}

/// The words of a text, and what stands between them.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_word = is_in_word(rest.chars().next()?);
        let end = rest.find(|char| is_in_word(char) != is_word).unwrap_or(rest.len());
        let piece;
        (piece, rest) = rest.split_at(end);
        Some(piece)
    })
}

fn is_in_word(char: char) -> bool {
    char.is_alphanumeric() || matches!(char, '_' | '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_covers_every_message() {
        for (messages, expected) in [
            (["f was called 3 times", "f was called 100 times"], "f was called 3 to 100 times"),
            (["f hung, with 1 call", "f hung, with 2 calls"], "f hung, with 1 to 2 calls"),
            (
                ["f failed: job 4 locks (lamps)", "f failed: job 9 locks (cups)"],
                "f failed: job * locks (*)",
            ),
            (["f failed: no /a/b.txt found", "f failed: no c found"], "f failed: no /* found"),
            (["It gave up: I lack the key.", "It gave up: I hit the limit."], "It gave up"),
            (["f failed: 4 of 5", "f failed: 4 of 5"], "f failed: 4 of 5"),
        ] {
            assert_eq!(title(messages[0], &messages.into()), expected);
        }
    }
}
