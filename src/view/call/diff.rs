//! The lines that an edit removed and added.

use std::fmt;
use std::ops::{Add, Range};

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Comparing can take the square of the number of lines, so longer texts count as replaced whole. A time
/// limit would make the output vary.
const COMPARED_LINES: usize = 2000;

pub(in crate::view) struct Diff {
    pub lines: Vec<DiffLine>,
}

pub(in crate::view) struct DiffLine {
    pub sign: Sign,
    pub text: String,
    /// The part of `text` in which it differs from its counterpart. Empty if it has none.
    pub stressed: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::view) enum Sign {
    Kept,
    Removed,
    Added,
}

/// How many lines were added and removed.
#[derive(Clone, Copy, Default)]
pub(in crate::view) struct DiffSize {
    added: usize,
    removed: usize,
}

impl Diff {
    pub(in crate::view) fn between(old: &str, new: &str) -> Self {
        // Line ends count only where nothing else changed.
        let [old, new]: [Vec<_>; 2] = match old.lines().eq(new.lines()) {
            true => [old, new].map(|text| text.split_inclusive('\n').collect()),
            false => [old, new].map(|text| text.lines().collect()),
        };
        let mut diff = Self { lines: Vec::new() };
        if old.len() + new.len() > COMPARED_LINES {
            diff.replace(&old, &new);
            return diff;
        }
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            match operation.as_tag_tuple() {
                (DiffTag::Equal, kept, _) => {
                    diff.lines
                        .extend(old[kept].iter().map(|it| DiffLine::new(Sign::Kept, it, None)));
                }
                (_, removed, added) => diff.replace(&old[removed], &new[added]),
            }
        }
        diff
    }

    fn replace(&mut self, removed: &[&str], added: &[&str]) {
        for (sign, lines, others) in
            [(Sign::Removed, removed, added), (Sign::Added, added, removed)]
        {
            let counterpart = |at: usize| (lines.len() == others.len()).then(|| others[at]);
            let lines = lines.iter().enumerate();
            self.lines.extend(lines.map(|(at, line)| DiffLine::new(sign, line, counterpart(at))));
        }
    }

    pub(in crate::view) fn size(&self) -> DiffSize {
        let count = |sign| self.lines.iter().filter(|line| line.sign == sign).count();
        DiffSize { added: count(Sign::Added), removed: count(Sign::Removed) }
    }
}

impl DiffLine {
    fn new(sign: Sign, text: &str, counterpart: Option<&str>) -> Self {
        let text = text.trim_end_matches('\n');
        let stressed = counterpart.map(|other| {
            let other = other.trim_end_matches('\n');
            let start = shared_bytes(text.chars(), other.chars());
            let (rest, other_rest) = (text[start..].chars(), other[start..].chars());
            start..text.len() - shared_bytes(rest.rev(), other_rest.rev())
        });
        // Where most of a line is new, stress would tell nothing.
        let stressed = stressed.filter(|part| part.len() * 2 <= text.trim().len());
        Self { sign, text: text.to_owned(), stressed: stressed.unwrap_or_default() }
    }
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(char, _)| char.len_utf8()).sum()
}

impl Sign {
    pub(in crate::view) fn as_str(self) -> &'static str {
        match self {
            Self::Kept => " ",
            Self::Removed => "-",
            Self::Added => "+",
        }
    }
}

impl Add for DiffSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { added: self.added + other.added, removed: self.removed + other.removed }
    }
}

impl fmt::Display for DiffSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} −{}", self.added, self.removed)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn the_changed_part_of_a_line_is_stressed() {
        let diff = Diff::between("a\nlet size = 10;\nz", "a\nlet size = 250;\nz\nnew");
        let stressed: Vec<_> = diff.lines.iter().map(|it| &it.text[it.stressed.clone()]).collect();
        assert_eq!(stressed, ["", "1", "25", "", ""]);
        assert_eq!(diff.size().to_string(), "+2 −1");
    }

    #[test]
    fn a_change_of_line_ends_is_a_change() {
        assert_eq!(Diff::between("a\r\nb\r\n", "a\nb\n").size().to_string(), "+2 −2");
        assert_eq!(Diff::between("a\nb", "a\nb\n").size().to_string(), "+1 −1");
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn both_texts_can_be_read_off_a_diff(old in "[aéè\n]{0,30}", new in "[aéè\n]{0,30}") {
            let diff = Diff::between(&old, &new);
            for (text, other) in [(old, Sign::Added), (new, Sign::Removed)] {
                let side = diff.lines.iter().filter(|line| line.sign != other);
                prop_assert!(side.map(|line| &line.text).eq(text.lines()));
            }
            prop_assert!(diff.lines.iter().all(|it| it.text.get(it.stressed.clone()).is_some()));
        }
    }
}
