//! The log of an agent that died before it wrote a record. All that it has is the error.
//!
//! Any text can mention an error, so a line counts only if it is worded as a program reports one,
//! stands where the program ended, and is an error that the catalogue knows.

use super::format::{Assembly, Dialect, Files};
use crate::analysis::Diagnosis;
use crate::build::{ConversationBuilder, Endings};
use crate::error::Refusal;
use crate::error_text::status_in;
use crate::frame::{Probe, Source, starts_document};
use crate::matching::{has_time, starts_with_any};
use crate::model::{Category, Outcome};
use crate::place::Place;

/// How many lines are searched from the end. A job goes on to clean up.
const LAST_LINES: usize = 2000;
/// How many lines may follow a marked error, such as its stack trace, before the program's end.
const AFTER_MARKED: usize = 60;
const AFTER_UNMARKED: usize = 3;
/// In a longer text, an unmarked error counts only before an exit code. Prose ends somehow too.
const SHORT_LOG: usize = 20;
const LONGEST_SENTENCE: usize = 200;
const LONGEST_LINE: usize = 4 << 10;

const ENDS_OF_PROGRAM: [&str; 4] = ["exit code", "exit status", "exited with", "Job failed"];
#[rustfmt::skip]
const WORDS_OF_FAILURE: &[&str] = &[
    "cannot", "could", "denied", "disabled", "exceeded", "expired", "failed", "hit", "incorrect",
    "insufficient", "invalid", "issue", "missing", "no", "not", "overloaded", "reached", "refused", "required",
    "revoked", "timed", "too", "unable", "unauthorized",
];

pub(super) struct PlainLog;

#[derive(PartialEq)]
pub(super) struct LastWords {
    message: String,
    /// How many lines stand before it.
    earlier_lines: usize,
}

impl Dialect for PlainLog {
    const NAME: &'static str = "log";
    type Layout = LastWords;
    type File = ConversationBuilder;

    fn recognise(_: &Probe) -> Option<LastWords> {
        None
    }

    fn recognise_text(head: &[u8]) -> Option<LastWords> {
        if head.contains(&0) || starts_document(head.trim_ascii_start()) {
            return None;
        }
        let text = String::from_utf8_lossy(head);
        let lines: Vec<_> = text.lines().collect();
        if lines.iter().take(LAST_LINES).any(|line| is_no_log(line)) {
            return None;
        }
        let mut following = if lines.len() > SHORT_LOG { AFTER_UNMARKED + 1 } else { 0 };
        for (earlier_lines, line) in lines.iter().enumerate().rev().take(LAST_LINES) {
            let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
            if following <= AFTER_MARKED
                && let Some(message) = error_in(line, following)
            {
                return Some(LastWords { message, earlier_lines });
            }
            let is_end = ENDS_OF_PROGRAM.iter().any(|words| line.contains(words));
            following = if is_end { 0 } else { following + usize::from(!line.trim().is_empty()) };
        }
        None
    }

    fn read(words: LastWords, source: &mut Source) -> Result<ConversationBuilder, Refusal> {
        let line = source.place().line().unwrap_or(1) + words.earlier_lines as u64;
        let mut builder = ConversationBuilder::new(Place::file(&source.path), Endings::OfRequest);
        let outcome = Outcome::failed(Some(words.message.into()), None);
        builder.at(Place::at(&source.path, line, 0)).fail_run(outcome);
        source.log.note(&source.path, format!("it holds no record, only an error at line {line}"));
        Ok(builder)
    }

    fn assemble(files: Files<ConversationBuilder>, assembly: &mut Assembly) {
        assembly.add(files.into_iter().map(|(_, builder)| builder));
    }
}

/// Documents and scripts quote errors. A saved response is some server's, and may hold cookies.
fn is_no_log(line: &str) -> bool {
    starts_with_any(line, &["# ", "## ", "#!", "HTTP/", "< HTTP/", "<!", "<?"])
}

/// The error that `line` reports, if `following` lines come between it and the program's end.
fn error_in(line: &str, following: usize) -> Option<String> {
    let line = without_colours(line);
    // Source code and stack traces are indented. A terminal's bullet may be too.
    if line.starts_with([' ', '\t']) && line.trim_start().starts_with(|c: char| c.is_ascii()) {
        return None;
    }
    let message = without_prefix(&line);
    let is_annotation = message.starts_with("##[error]");
    let message = message.trim_start_matches("##[error]");
    let first_words = || message.split_whitespace().take_while(|word| !is_code(word));
    // A mark with nothing behind it is a declaration in code.
    let mark = first_words().take(4).position(is_marker);
    let is_marked =
        is_annotation || mark.is_some_and(|at| message.split_whitespace().count() > at + 1);
    let names_program = first_words().next().is_some_and(|word| word.ends_with(':'));
    let is_sentence = following <= AFTER_UNMARKED
        && message.len() <= LONGEST_SENTENCE
        && (message.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit()) || names_program)
        && !starts_with_any(message, &["If ", "When ", "I ", "We ", "It ", "This "])
        && first_words().take(5).any(is_word_of_failure);
    ((is_marked || is_sentence) && is_known(message)).then(|| message.to_owned())
}

fn is_known(error: &str) -> bool {
    match Diagnosis::of(error, None).category {
        Category::Unknown => false,
        // Any compiler calls things invalid.
        Category::InvalidRequest => {
            status_in(error).is_some() || ["model", "API"].iter().any(|word| error.contains(word))
        }
        _ => true,
    }
}

/// With no record to tell where a log's prefix ends, that is after the last of its first words
/// which looks like a time, a bar or a tag.
fn without_prefix(line: &str) -> &str {
    let (mut end, mut at) = (0, 0);
    for piece in line.split_inclusive([' ', '\t']).take(24) {
        let (word, follows_prefix) = (piece.trim_end(), end == at);
        if is_marker(word) || is_word_of_failure(word) {
            break;
        }
        at += piece.len();
        let is_tag = word.contains('[') && word.trim_end_matches(':').ends_with(']');
        let is_stream = matches!(word, "stdout" | "stderr" | "F" | "00O" | "00E" | "01O" | "01E");
        if has_time(word.as_bytes()) || is_tag || word == "|" || (is_stream && follows_prefix) {
            end = at;
        }
    }
    line[end..]
        .trim_start_matches(|c: char| !c.is_alphanumeric() && !c.is_ascii_graphic())
        .trim_end()
}

/// `Error:`, `[ERROR]`, `FATAL`, or the name of an exception with its colon.
fn is_marker(word: &str) -> bool {
    let name = word.trim_matches(['[', ']', ':']);
    let is_constant = name.contains('_') && !name.contains(char::is_lowercase);
    let ends_with = |ending| name.to_ascii_lowercase().ends_with(ending);
    let names_error = || ["error", "exception", "fatal"].into_iter().any(ends_with);
    matches!(name, "ERROR" | "FATAL" | "ERR!")
        || (word.ends_with([':', ']']) && !is_constant && names_error())
}

fn is_word_of_failure(word: &str) -> bool {
    let letters = word.split(|c: char| !c.is_alphanumeric()).find(|it| !it.is_empty());
    WORDS_OF_FAILURE.iter().any(|known| known.eq_ignore_ascii_case(letters.unwrap_or_default()))
}

/// What follows such a word is a comment, a quotation or an expression.
fn is_code(word: &str) -> bool {
    matches!(word, "#" | "*" | "//" | "///" | "/*" | "except" | "def" | "class")
        || word.contains(['"', '`', '=', '<'])
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next();
    let after_code = |piece| str::split_once(piece, char::is_alphabetic).map(|(_, text)| text);
    first.into_iter().chain(pieces.filter_map(after_code)).collect()
}
