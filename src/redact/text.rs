//! Cleans one text. Strings are decoded and streamed pieces joined, to any depth, until only prose
//! is left to search; each change is then carried back out to the bytes that spelled it.

use std::collections::BTreeMap;
use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};

use super::edit::{Decoded, Edit, apply, legible};
use super::headers;
use super::homes::Homes;
use super::layout::{Layout, Part, Role};
use crate::json::{Peek, Slot};
use crate::secrets::{Kind, Scrubber, Secrets, find, is_placeholder};

/// Strings inside strings. What lies deeper is searched as prose, escapes and all.
const DEPTH: usize = 12;
/// A placeholder can lay bare a secret that stood right against the last, so changed text is
/// searched again, at most this often.
const ROUNDS: usize = 4;

pub(super) struct Cleaner {
    pub scrubber: Scrubber,
    pub homes: Homes,
}

impl Cleaner {
    pub(super) fn new(keys: &[String]) -> Self {
        Self { scrubber: Scrubber::new(Secrets::with_names(keys)), homes: Homes::default() }
    }

    /// From here on, every secret met so far is also replaced where nothing gives it away.
    pub(super) fn informed(mut self) -> Self {
        self.homes.replaced = 0;
        Self { scrubber: Scrubber::new(self.scrubber.into_secrets()), homes: self.homes }
    }

    /// How many places were changed so far.
    pub(super) fn places(&self) -> usize {
        self.scrubber.replaced.values().sum::<usize>() + self.homes.replaced
    }

    pub(super) fn clean(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        for _ in 0..ROUNDS {
            let edits = self.edits(&legible(&bytes), 0);
            if edits.is_empty() {
                break;
            }
            bytes = apply(&bytes, edits);
        }
        bytes
    }

    pub(super) fn name(&mut self, name: &str) -> String {
        String::from_utf8_lossy(&self.clean(name.into())).into_owned()
    }

    fn edits(&mut self, text: &str, depth: usize) -> Vec<Edit> {
        if depth > DEPTH {
            return self.prose(text);
        }
        let Layout { prose, parts, .. } = Layout::of(text);
        let mut edits = Vec::new();
        for range in prose {
            edits.extend(
                self.prose(&text[range.clone()]).into_iter().map(|it| it.shifted(range.start)),
            );
        }
        let mut runs = BTreeMap::<usize, Decoded>::new();
        let (mut ended, mut replaced_to) = (Vec::new(), 0);
        for part in parts {
            if part.range.start < replaced_to {
                continue;
            }
            let mut string = Decoded::default();
            part.content.iter().for_each(|content| string.push(text, content.clone()));
            let inner = if let Some(inner) = self.header(&part, &string.text) {
                inner
            } else if let Some(edit) = self.named(text, &part) {
                replaced_to = part.range.end;
                edits.push(edit);
                continue;
            } else {
                match (part.role, part.content) {
                    (_, None) => continue,
                    (Role::Piece(run), Some(content)) => {
                        let run = runs.entry(run).or_default();
                        // Joined to the word before it, a token would no longer be seen.
                        if run.text.ends_with(char::is_alphanumeric)
                            && starts_with_secret(&string.text)
                        {
                            ended.push(std::mem::take(run));
                        }
                        run.push(text, content);
                        continue;
                    }
                    (Role::Base64, _) => self.base64(&string.text, depth + 1),
                    _ => self.edits(&string.text, depth + 1),
                }
            };
            inner.into_iter().for_each(|edit| string.lift(edit, &mut edits));
        }
        for run in ended.into_iter().chain(runs.into_values()) {
            self.edits(&run.text, depth + 1)
                .into_iter()
                .for_each(|edit| run.lift(edit, &mut edits));
        }
        edits
    }

    fn header(&mut self, part: &Part, value: &str) -> Option<Vec<Edit>> {
        let (kind, ranges) = match part.role {
            _ if self.scrubber.is_exact => return None,
            Role::Cookie => (Kind::Cookie, std::iter::once(0..value.len()).collect()),
            _ => headers::secrets_in(part.name?, value)?,
        };
        Some(self.hide(value, kind, ranges))
    }

    /// Replaces `ranges`, and searches what lies around them.
    fn hide(&mut self, text: &str, kind: Kind, ranges: Vec<Range<usize>>) -> Vec<Edit> {
        let is_secret = |value: &str| match kind {
            Kind::Cookie => !value.is_empty() && !value.contains("REDACTED"),
            _ => !is_placeholder(value),
        };
        let (mut edits, mut searched) = (Vec::new(), 0);
        for range in ranges {
            edits.extend(
                self.search(text, std::mem::replace(&mut searched, range.end)..range.start),
            );
            let value = &text[range.clone()];
            if is_secret(value) {
                edits.push(Edit { range, with: self.scrubber.placeholder(value, kind) });
            }
        }
        edits.extend(self.search(text, searched..text.len()));
        edits
    }

    /// Replaces a whole value, if its name marks it as a secret.
    fn named(&mut self, text: &str, part: &Part) -> Option<Edit> {
        let (key, spelled) = (part.name?, &text[part.range.clone()]);
        let is_cut = part.content.as_ref().is_some_and(|content| content.end == part.range.end);
        let mended = is_cut.then(|| format!("{}\"", spelled.trim_end_matches(['\\', '\r'])));
        let value = Peek::new(mended.as_deref().unwrap_or(spelled).as_bytes());
        let placeholder = self.scrubber.slot(Slot::Member { key, value })?;
        Some(match part.content.clone() {
            Some(range) => Edit { range, with: placeholder.into() },
            None => Edit { range: part.range.clone(), with: format!("\"{placeholder}\"") },
        })
    }

    /// Damage parts a body into stretches, and each is decoded by itself.
    fn base64(&mut self, text: &str, depth: usize) -> Vec<Edit> {
        let is_digit = |char: char| char.is_ascii_alphanumeric() || "+/".contains(char);
        let is_damage = |char: char| !is_digit(char) && !"=\r\n ".contains(char);
        // Some tools label a body base64 and save it plain.
        let mut edits = if text.contains(is_damage) { self.edits(text, depth) } else { Vec::new() };
        if !edits.is_empty() {
            return edits;
        }
        let mut start = 0;
        for stretch in text.split_inclusive(is_damage) {
            let range = start..start + stretch.trim_end_matches(is_damage).len();
            start += stretch.len();
            let digits: String = stretch.chars().filter(|&char| is_digit(char)).collect();
            let decode = |digits: &str| BASE64_STANDARD_NO_PAD.decode(digits);
            let body = decode(&digits).or_else(|_| decode(&digits[..digits.len() / 4 * 4]));
            let body = body.unwrap_or_default();
            let inner = self.edits(&legible(&body), depth);
            if !inner.is_empty() {
                edits.push(Edit { range, with: BASE64_STANDARD.encode(apply(&body, inner)) });
            }
        }
        edits
    }

    fn prose(&mut self, text: &str) -> Vec<Edit> {
        if self.scrubber.is_exact {
            let found = self.scrubber.replacements(text).into_iter();
            return found.map(|(range, with)| Edit { range, with }).collect();
        }
        let (mut edits, mut searched, mut line_end) = (Vec::new(), 0, 0);
        for line in text.split_inclusive('\n') {
            let line_start = line_end;
            line_end += line.len();
            let Some((name, value)) = headers::split(line) else { continue };
            let Some((kind, ranges)) = headers::secrets_in(name, value) else { continue };
            edits.extend(self.search(text, searched..line_start));
            let value_start = line_end - value.len();
            searched = line_end;
            edits.extend(
                self.hide(value, kind, ranges).into_iter().map(|it| it.shifted(value_start)),
            );
        }
        edits.extend(self.search(text, searched..text.len()));
        edits
    }

    fn search(&mut self, text: &str, within: Range<usize>) -> impl Iterator<Item = Edit> + use<> {
        let text = &text[within.clone()];
        let secrets = self.scrubber.replacements(text).into_iter();
        let secrets = secrets.map(|(range, with)| Edit { range, with });
        secrets.chain(self.homes.edits(text)).map(move |edit| edit.shifted(within.start))
    }
}

fn starts_with_secret(text: &str) -> bool {
    find(text).first().is_some_and(|found| found.range.start == 0)
}
