//! Private keys, also when they are cut at either end or each line has something before it.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Found;
use super::text::{LONGEST, head, is_base64, range_of, run, tail};
use super::value::is_words;
use crate::model::SecretKind;

/// How far apart two lines of a key can be, with a long path from `grep` before each.
const GAP: usize = 400;

/// The key that begins or ends at the marker whose last word, `KEY`, starts at `name`.
pub(super) fn at_marker(text: &str, name: Range<usize>) -> Option<Found> {
    let before = text[..name.start].strip_suffix("PRIVATE ")?;
    let marker = marker_end(text, name.start)?;
    let (dashes, label) = tail(before, 40).rsplit_once("--")?;
    let start = range_of(text, dashes.trim_end_matches('-')).end;
    let range = match label.trim_start().starts_with("BEGIN") {
        true => start..body_end(text, marker, 5)?,
        false => body_start(text, start)?..marker,
    };
    Some(Found { kind: SecretKind::PrivateKey, range })
}

fn marker_end(text: &str, key: usize) -> Option<usize> {
    let rest = text[key..].strip_prefix("KEY")?;
    let dashes = run(head(rest.strip_prefix(" BLOCK").unwrap_or(rest), 5), |byte| byte == b'-');
    (dashes.len() > 1).then(|| range_of(text, dashes).end)
}

/// The length of a key that has no marker, or whose marker is in base64 too.
pub(super) fn unmarked(text: &str) -> Option<usize> {
    let first = run(text, is_base64);
    let is_private = match first.get(..3)? {
        // Certificates start alike, but have no version 0 here.
        "MII" => first.get(6..10) == Some("IBAA") || first.get(6..10) == Some("IBAD"),
        "LS0" => {
            let marker = BASE64_STANDARD.decode(first.get(..48)?).ok()?;
            String::from_utf8_lossy(&marker).contains("PRIVATE")
        }
        _ => true,
    };
    (is_private && first.len() >= 40).then(|| body_end(text, 0, 0))?
}

/// The runs of base64 in `text` that are long and no words.
fn material(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let runs = text.split(|char: char| !u8::try_from(char).is_ok_and(is_base64));
    runs.filter(|run| {
        run.len() >= 12 && (!is_words(run) || (run.len() >= 40 && !run.contains('/')))
    })
}

/// The lines by which a part of this key is known elsewhere.
pub(in crate::privacy) fn lines_of_key(key: &str) -> impl Iterator<Item = &str> {
    material(key).filter(|line| {
        line.len() >= 40 && !line.starts_with('/') | line.contains(char::is_uppercase)
    })
}

fn is_gap(between: &str, breaks: usize) -> bool {
    match between.matches('\n').count() {
        _ if between.contains("-----") || between.len() > GAP => false,
        0 => between.len() <= 16,
        count => count <= breaks,
    }
}

/// Where the key ends whose body comes at most `breaks` lines after `from`.
fn body_end(text: &str, from: usize, mut breaks: usize) -> Option<usize> {
    let mut end = from;
    while let Some(line) = material(head(&text[end..], GAP + 80)).next()
        && let start = range_of(text, line).start
        && is_gap(&text[end..start], breaks)
    {
        (end, breaks) = (start + run(&text[start..], is_base64).len(), 2);
    }
    // A short last line, and PGP's checksum, stand between the last long one and the marker.
    let near = head(&text[end..], 2 * GAP);
    let marker = near.split_once("-----END").filter(|(gap, _)| gap.matches('\n').count() <= 3);
    let marker = marker
        .and_then(|(_, label)| marker_end(text, range_of(text, label).start + label.find("KEY")?));
    (end > from).then(|| marker.unwrap_or(end))
}

/// Where the key starts that has lost its first marker and has its last at `marker`.
fn body_start(text: &str, marker: usize) -> Option<usize> {
    let near = tail(&text[..marker], LONGEST).rsplit("-----").next()?;
    let (mut start, mut breaks) = (marker, 3);
    for line in material(near).rev().map(|line| range_of(text, line)) {
        let between = &text[line.end..start];
        let is_by_marker = start == marker && between.len() < 32;
        if !is_by_marker && !is_gap(between, breaks) {
            break;
        }
        (start, breaks) = (line.start, 1);
    }
    (start < marker).then_some(start)
}
