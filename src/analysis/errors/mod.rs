//! Says what an error means: by the `catalogue` of known wordings and codes, or else by the `general`
//! rules.

mod catalogue;
mod categories;
mod entry;
mod finish_reasons;
mod general;
#[cfg(test)]
mod tests;
mod wording;

use std::sync::LazyLock;

use self::catalogue::CATALOGUE;
pub use self::entry::Diagnosis;
use self::entry::Entry;
pub(super) use self::entry::HistoryFlaw;
pub(super) use self::finish_reasons::by_finish_reason;
use self::general::GENERAL;
use self::wording::{Wording, Words};
use crate::error_text::{exception_in, status_in};
use crate::model::{Basis, Category, Outcome, Termination};

/// An error says what it is about at its start, and may go on to quote a whole request.
const READ_BYTES: usize = 4 << 10;

impl Diagnosis {
    /// Classifies the error of a model call, from any provider, gateway or agent framework.
    ///
    /// `code` is its code, type or HTTP status, where that was recorded apart from the message. Do not
    /// pass a tool's output, in which any word can stand.
    pub fn of(message: &str, code: Option<&str>) -> Self {
        let found = Error::new(message, code).entry();
        found.map_or(Self::of_category(Category::Unknown), |entry| entry.diagnosis)
    }

    /// The most specific diagnosis that agrees with the ending's category, which the recording may
    /// have given itself.
    pub(crate) fn of_ending(outcome: &Outcome) -> Self {
        let category = outcome.category().unwrap_or(Category::Unknown);
        let detail = outcome.termination.as_ref().and_then(|reason| reason.detail.as_deref());
        let message = outcome.best_error().map_or("", |message| message);
        let code = outcome.error_code.as_deref();
        let codes = std::iter::once(code).chain((detail != code).then_some(detail));
        let mut found = codes.filter_map(|code| Error::new(message, code).entry());
        let found = found.find(|entry| entry.diagnosis.category == category);
        found.map_or(Self::of_category(category), |entry| entry.diagnosis)
    }
}

/// The reason for a code that the catalogue lists, such as `error_max_turns`.
pub(super) fn by_code(code: &str) -> Option<Termination> {
    let entry = listing(code)?;
    let basis = if entry.is_decision { Basis::Control } else { Basis::Error };
    Some(Termination::new(entry.diagnosis.category, basis).with_detail(code))
}

/// The reason for an error, or `None` if nothing matches it.
pub(super) fn by_error(message: &str, code: Option<&str>) -> Option<Termination> {
    let error = Error::new(message, code);
    let category = error.entry()?.diagnosis.category;
    let by_status = || Some(error.status?.to_string());
    let says_the_same = |clue: &String| Diagnosis::of("", Some(clue)).category == category;
    code.and_then(by_code).filter(|reason| reason.category == category).or_else(|| {
        let mut clues = [by_status(), type_of(message, code)].into_iter().flatten();
        let detail = clues.find(says_the_same);
        Some(Termination { detail, ..Termination::new(category, Basis::Error) })
    })
}

/// The error's code or else the name of its exception, without any module.
pub(super) fn type_of(message: &str, code: Option<&str>) -> Option<String> {
    let name = code.or_else(|| Some(exception_in(message)?.name))?;
    name.rsplit('.').next().map(String::from)
}

fn listing(code: &str) -> Option<&'static Entry> {
    CATALOGUE.iter().find(|entry| entry.codes.contains(&code))
}

/// What an entry is compared with.
struct Error<'a> {
    words: Words,
    code: Option<&'a str>,
    status: Option<u16>,
}

/// The entries of a table, each with its wordings parsed.
type Parsed = LazyLock<Vec<(&'static Entry, Vec<Wording>)>>;

impl<'a> Error<'a> {
    fn new(message: &str, code: Option<&'a str>) -> Self {
        // The frames of a traceback quote source code, such as `timeout=timeout`.
        let message = exception_in(message).map_or(message, |exception| exception.onwards);
        let message = &message[..message.floor_char_boundary(READ_BYTES)];
        let words = Words::of(&without_frames(message).chain(code).collect::<Vec<_>>().join("\n"));
        Self { words, code, status: code.and_then(status_in).or_else(|| status_in(message)) }
    }

    fn entry(&self) -> Option<&'static Entry> {
        static KNOWN: Parsed = LazyLock::new(|| parse(CATALOGUE));
        static OTHERS: Parsed = LazyLock::new(|| parse(GENERAL));
        // A cancelled turn mostly has no error, and should not cost the parsing of the tables.
        if self.words.is_empty() && self.status.is_none() {
            return None;
        }
        let by_code = self.code.and_then(listing);
        (by_code.filter(|entry| entry.is_decision))
            .or_else(|| self.first_in(&KNOWN))
            .or(by_code)
            .or_else(|| self.first_in(&OTHERS))
    }

    fn first_in(&self, table: &Parsed) -> Option<&'static Entry> {
        let found = table.iter().find(|(entry, wordings)| {
            self.status.is_some_and(|status| entry.statuses.contains(&status))
                || wordings.iter().any(|wording| wording.is_in(&self.words))
        });
        found.map(|(entry, _)| *entry)
    }
}

/// The lines of an error other than a traceback's frames, and the source that Python quotes below
/// each. They remain where a traceback is cut short, or follows the message.
fn without_frames(message: &str) -> impl Iterator<Item = &str> {
    let mut is_in_frame = false;
    message.lines().filter(move |line| {
        let content = line.trim_start();
        is_in_frame = (content.starts_with("File \"") && content.contains("\", line "))
            || (is_in_frame && line.starts_with("    "));
        !is_in_frame && !content.starts_with("at ")
    })
}

fn parse(table: &'static [Entry]) -> Vec<(&'static Entry, Vec<Wording>)> {
    let wordings = |entry: &Entry| entry.wordings.iter().map(|it| Wording::parse(it)).collect();
    table.iter().map(|entry| (entry, wordings(entry))).collect()
}
