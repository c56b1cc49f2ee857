//! Finds the recording that each path of a labels file means.
//!
//! The two may start from different folders, so a path fits a recording if one ends with the other.
//! The longest fit wins, and a tie gives no labels at all.

use std::collections::HashMap;

use crate::place::path_parts;

/// What a recording is called.
#[derive(Clone, Copy)]
pub(in crate::batch) struct Names<'a> {
    /// From the batch's input, as in the index.
    pub relative: &'a str,
    /// With as much of the input's own path as is known.
    pub full: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::batch) enum Fit {
    /// The recording at this position.
    One(usize),
    None,
    Ambiguous,
}

pub(in crate::batch) fn fit<'a>(
    paths: impl Iterator<Item = &'a str>,
    recordings: &[Names],
) -> Vec<Fit> {
    let paths: Vec<_> = paths.map(path_parts).collect();
    let mut pairing =
        Pairing { fits: vec![Fit::None; paths.len()], is_taken: vec![false; recordings.len()] };
    let relative: Vec<_> = recordings.iter().map(|names| path_parts(names.relative)).collect();
    pairing.pair(&paths, &relative, None);

    let full: Vec<_> = recordings.iter().map(|names| path_parts(names.full)).collect();
    let longest = |all: &[Vec<&str>]| all.iter().map(Vec::len).max().unwrap_or(0);
    for length in (1..=longest(&paths).min(longest(&full))).rev() {
        pairing.pair(&paths, &full, Some(length));
    }
    pairing.fits
}

struct Pairing {
    fits: Vec<Fit>,
    is_taken: Vec<bool>,
}

impl Pairing {
    /// Settles the paths and recordings that share their last `length` parts, or all of their parts.
    fn pair(&mut self, paths: &[Vec<&str>], recordings: &[Vec<&str>], length: Option<usize>) {
        let open_paths = by_end(paths, length, |at| self.fits[at] == Fit::None);
        let mut open_recordings = by_end(recordings, length, |at| !self.is_taken[at]);
        for (end, mut own) in open_paths {
            let Some(mut others) = open_recordings.remove(end) else { continue };
            // Two that both go on before this end have parted there.
            let is_whole_path = |at: &usize| paths[*at].len() == end.len();
            let is_whole_recording = |at: &usize| recordings[*at].len() == end.len();
            if !others.iter().any(is_whole_recording) {
                own.retain(is_whole_path);
            }
            if !own.iter().any(is_whole_path) {
                others.retain(is_whole_recording);
            }
            let fit = match (&own[..], &others[..]) {
                ([_], &[recording]) => Fit::One(recording),
                _ => Fit::Ambiguous,
            };
            own.into_iter().for_each(|at| self.fits[at] = fit);
            others.into_iter().for_each(|at| self.is_taken[at] = true);
        }
    }
}

/// The positions of the open paths, by their last `length` parts.
fn by_end<'a>(
    paths: &'a [Vec<&'a str>],
    length: Option<usize>,
    is_open: impl Fn(usize) -> bool,
) -> HashMap<&'a [&'a str], Vec<usize>> {
    let mut by_end: HashMap<_, Vec<_>> = HashMap::new();
    for (at, path) in paths.iter().enumerate().filter(|(at, _)| is_open(*at)) {
        if let Some(start) = path.len().checked_sub(length.unwrap_or(path.len())) {
            by_end.entry(&path[start..]).or_default().push(at);
        }
    }
    by_end
}

#[cfg(test)]
mod tests {
    use super::Fit::{Ambiguous, None, One};
    use super::*;

    /// A recording is written as `INPUT:RELATIVE`.
    #[test]
    fn a_path_fits_the_one_recording_that_it_can_mean() {
        let cases: [(&[&str], &[&str], &[Fit]); 9] = [
            (&["1", r".\a\2"], &["in:x/1", "in:a/2"], &[One(0), One(1)]),
            (&[r"C:\evals\in\1", "elsewhere/2"], &["../in:1", "../in:2"], &[One(0), None]),
            (&["1"], &["in:a/1", "in:b/1"], &[Ambiguous]),
            (&["1"], &["in:a/1", "in:1"], &[One(1)]),
            (&["1", "a/1"], &["in:x/1", "in:x/a/1"], &[One(0), One(1)]),
            (&["a/1", "b/1"], &["runs/b:1"], &[None, One(0)]),
            (&["a/1", "b/1"], &[".:1"], &[Ambiguous, Ambiguous]),
            (&["1", "b/1"], &["in:a/1"], &[One(0), None]),
            (&["1"], &["in:11", "in:1/2"], &[None]),
        ];
        for (paths, recordings, expected) in cases {
            let full: Vec<_> = recordings.iter().map(|it| it.replace(':', "/")).collect();
            let names = recordings.iter().zip(&full).map(|(written, full)| Names {
                relative: written.split_once(':').unwrap().1,
                full,
            });
            assert_eq!(fit(paths.iter().copied(), &Vec::from_iter(names)), expected, "{paths:?}");
        }
    }
}
