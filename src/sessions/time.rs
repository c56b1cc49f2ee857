//! The times that a session's files record, and those that the file system has for them.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use memchr::memmem;

use super::ends;
use crate::build::Time;
use crate::json::Peek;

/// What the agents call the time of a record.
const KEYS: [&str; 2] = ["timestamp", "ts"];
/// A smaller number counts seconds since 1970, and a larger one milliseconds.
const MOST_SECONDS: f64 = 1e11;

pub(super) struct Changes {
    /// Copying or restoring a file can set this to anything.
    pub modified: Timestamp,
    /// The last change of any kind, which on Unix cannot be set back.
    pub latest: Timestamp,
}

/// `None` if none of these is a regular file with something in it.
pub(super) fn changes(files: &[PathBuf]) -> Option<Changes> {
    let files = files.iter().filter_map(|file| file.metadata().ok());
    let times = files.filter(|file| file.is_file() && file.len() > 0).map(|file| {
        let modified = file.modified().ok().and_then(|it| it.try_into().ok()).unwrap_or_default();
        (modified, changed(&file).unwrap_or(Timestamp::MAX).max(modified))
    });
    let (modified, latest) = times.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
    Some(Changes { modified, latest })
}

#[cfg(unix)]
fn changed(file: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    Timestamp::from_second(file.ctime().saturating_add(1)).ok()
}

#[cfg(not(unix))]
fn changed(file: &Metadata) -> Option<Timestamp> {
    file.created().ok()?.try_into().ok()
}

/// The time of the file's last record that has one.
pub(super) fn last_recorded(file: &Path) -> Option<Timestamp> {
    let is_document = file.extension().is_some_and(|extension| extension == "json");
    ends::in_tail(file, if is_document { last_in_document } else { last_in_lines })
}

/// The time that a name such as `crash-2026-03-01T09-30-00-000Z` ends with.
pub(super) fn in_name(name: &str) -> Option<Timestamp> {
    let time = name.trim_start_matches(|char: char| !char.is_ascii_digit());
    Offset::UTC.to_timestamp(DateTime::strptime("%Y-%m-%dT%H-%M-%S-%3fZ", time).ok()?).ok()
}

/// Only a record's own time counts, and none in a call's arguments or result.
fn last_in_lines(tail: &[u8]) -> Option<Timestamp> {
    let mut lines = tail.rsplit(|&byte| byte == b'\n').map(Peek::new);
    // What is left of a line that began before the tail has more after its first value.
    lines.find_map(|line| {
        let is_whole = line.is_object() && !line.rest().exists();
        KEYS.iter().filter(|_| is_whole).find_map(|key| time(line.get(key)))
    })
}

fn last_in_document(tail: &[u8]) -> Option<Timestamp> {
    let last = |key| {
        let key = format!("\"{key}\"");
        memmem::rfind_iter(tail, &key)
            .find_map(|at| Some((at, time(ends::member_value(tail, at + key.len())?)?)))
    };
    KEYS.into_iter().filter_map(last).max().map(|(_, time)| time)
}

fn time(value: Peek) -> Option<Timestamp> {
    let milliseconds = match serde_json::from_slice::<f64>(value.bytes()) {
        Ok(seconds @ ..MOST_SECONDS) => (seconds * 1e3) as i64,
        Ok(milliseconds) => milliseconds as i64,
        Err(_) => serde_json::from_slice::<Time>(value.bytes()).ok()?.0,
    };
    Timestamp::from_millisecond(milliseconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_time_is_not_the_records_even_where_the_tail_begins_at_it() {
        let line = br#"{"ts":1,"result":{"ts":9}}"#;
        assert_eq!(last_in_lines(line), Timestamp::from_second(1).ok());
        assert!((1..line.len()).all(|start| last_in_lines(&line[start..]).is_none()));
    }
}
