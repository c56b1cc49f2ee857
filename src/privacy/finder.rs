//! Finds what is to be hidden in any text. JSON strings are decoded, streamed pieces are joined and
//! escapes are undone, to any depth. Each hit is then mapped back to its bytes in the original
//! text.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use super::decoded::Decoded;
use super::detect::{self, Found, KnownUsers};
use super::edit::{Change, Edit, Hit, legible};
use super::secrets::{KnownValues, Secrets};
use super::{prefilter, structure};
use crate::json;
use crate::model::SecretKind;

/// How deep JSON inside JSON strings is decoded. What lies deeper is searched as prose, escapes and
/// all.
const NESTING: usize = 12;
/// How many layers of escapes and encodings are undone in prose.
const ENCODING_LAYERS: usize = 3;
/// The prose around JSON shorter than this is searched as one text, since it may be one command.
const INLINE_JSON: usize = 512;

/// What to look for.
#[derive(Clone, Copy)]
pub(super) struct Finder<'a> {
    /// The names that the user chose, and the users met so far.
    pub seen: &'a Secrets,
    /// Values to find wherever they stand.
    pub known: Option<&'a KnownValues>,
    /// Names to find outside their home folders too, if people are looked for.
    pub users: Option<&'a KnownUsers>,
    pub finds_secrets: bool,
    pub finds_people: bool,
    /// How many strings the text at hand is inside.
    pub nesting: usize,
}

impl Finder<'_> {
    /// `depth` JSON brackets are open where `text` starts.
    pub(super) fn find(self, text: &str, depth: usize) -> Vec<Hit> {
        let wants_more = self.finds_people || self.known.is_some() || !self.seen.chosen.is_empty();
        if !wants_more && prefilter::rules_out(text) {
            return Vec::new();
        } else if self.nesting > NESTING {
            return self.prose(text, ENCODING_LAYERS);
        }
        let (mut hits, json) =
            structure::find(Self { nesting: self.nesting + 1, ..self }, text, depth);
        let is_in_json = |at: usize| {
            json.get(json.partition_point(|it| it.end <= at)).is_some_and(|it| it.start <= at)
        };
        let long = json.iter().filter(|it| it.len() >= INLINE_JSON || it.len() == text.len());
        let mut start = 0;
        for Range { start: end, end: next } in long.cloned().chain(std::iter::once(text.len()..0)) {
            for mut hit in self.prose(&text[start..end], ENCODING_LAYERS) {
                hit.shift(start);
                hits.extend((!is_in_json(hit.extent().start)).then_some(hit));
            }
            start = next;
        }
        hits
    }

    /// Searches the JSON string whose content is spelled at `content` in `source`.
    pub(super) fn string(
        self,
        source: &str,
        content: Range<usize>,
        search: impl FnOnce(&str) -> Vec<Hit>,
    ) -> Vec<Hit> {
        let spelled = &source[content.clone()];
        if !spelled.contains('\\') {
            let mut hits = search(spelled);
            for hit in &mut hits {
                hit.shift(content.start);
            }
            return hits;
        }
        let hits = search(&json::unescaped(spelled));
        if hits.is_empty() {
            return hits;
        }
        // Only a hit needs the map back to the source.
        let mut string = Decoded::default();
        string.push_json(source, content);
        out_of_json(&string, hits)
    }

    /// Searches strings that were joined to one text.
    pub(super) fn joined(self, strings: &Decoded) -> Vec<Hit> {
        out_of_json(strings, self.find(&strings.text, 0))
    }

    pub(super) fn prose(self, text: &str, layers: usize) -> Vec<Hit> {
        let mut hits = Vec::new();
        if text.len() < KnownValues::SHORTEST {
            return hits;
        }
        // These come first, so that a value found both ways is remembered as it reads decoded.
        for lines in Decoded::unescaped_lines(text).take(if layers > 0 { usize::MAX } else { 0 }) {
            let inner = self.prose(&lines.text, layers - 1).into_iter();
            hits.extend(inner.map(|hit| Hit { spans: lines.spelling(&hit.spans), ..hit }));
        }
        let mut found = Vec::new();
        if self.finds_secrets {
            detect::secrets(text, &mut found);
            detect::chosen(text, &self.seen.chosen, &mut found);
        }
        if self.finds_people {
            detect::people(text, |name| self.seen.has_user(name), &mut found);
            self.users.iter().for_each(|users| users.find(text, &mut found));
        }
        hits.extend(found.into_iter().map(|found| hit(text, found)));
        hits.extend(self.known.into_iter().flat_map(|known| known.find(text)));
        hits
    }

    /// Searches a base64 body. Invalid characters split it into stretches, which are decoded
    /// separately.
    pub(super) fn base64(self, text: &str) -> Vec<Hit> {
        let is_digit = |char: char| char.is_ascii_alphanumeric() || "+/".contains(char);
        let is_damage = |char: char| !is_digit(char) && !"=\r\n ".contains(char);
        // Some tools label a body base64 and save it plain.
        let mut hits = if text.contains(is_damage) { self.find(text, 0) } else { Vec::new() };
        if !hits.is_empty() {
            return hits;
        }
        let mut start = 0;
        for stretch in text.split_inclusive(is_damage) {
            let range = start..start + stretch.trim_end_matches(is_damage).len();
            start += stretch.len();
            let digits: String = stretch.chars().filter(|&char| is_digit(char)).collect();
            let decode = |digits: &str| BASE64_STANDARD_NO_PAD.decode(digits);
            let body = decode(&digits).or_else(|_| decode(&digits[..digits.len() / 4 * 4]));
            let body = body.unwrap_or_default();
            let edits = Edit::of(self.find(&legible(&body), 0));
            if !edits.is_empty() {
                hits.push(Hit { spans: vec![range], change: Change::Encode { body, edits } });
            }
        }
        hits
    }
}

pub(super) fn hit(text: &str, Found { kind, range }: Found) -> Hit {
    let value = &text[range.clone()];
    let is_by_context =
        matches!(kind, SecretKind::NamedValue | SecretKind::BearerToken | SecretKind::UrlPassword);
    Hit::new(range, is_by_context.then(|| detect::kind_of(value)).flatten().unwrap_or(kind), value)
}

/// Maps hits in decoded JSON strings back to offsets in the JSON text.
fn out_of_json(strings: &Decoded, mut hits: Vec<Hit>) -> Vec<Hit> {
    for Hit { spans, change } in &mut hits {
        *spans = strings.spelling(spans);
        if let Change::Hide { quote, .. } = change {
            *quote = quote.replace('\\', "\\\\").replace('"', "\\\"");
        }
    }
    hits.retain(|hit| !hit.spans.is_empty());
    hits
}
