//! Cuts a stream of text into records, whatever wraps or damages them.
//!
//! A dialect reads a [`Source`] in one of two ways: as [lines](Source::map_lines), which covers
//! JSON Lines, `data:` lines and records indented by `jq`, or as a [document](Source::members),
//! whose long arrays are streamed item by item. Either way blocks of records go to the thread pool,
//! results come back in order, and a bad record is skipped with a warning.

mod buffer;
mod document;
mod fence;
mod framing;
mod items;
mod line_ends;
mod lines;
mod losses;
mod openings;
mod parts;
mod prefix;
mod probe;
mod record;
mod search;
mod source;
pub(crate) mod sse;
mod starts;
mod text;
mod unwrap;

pub(crate) use self::fence::is_fenced;
pub(crate) use self::framing::Framing;
pub(crate) use self::parts::{IsOfFormat, Part};
pub(crate) use self::prefix::spans_without_prefix;
pub(crate) use self::probe::Probe;
pub(crate) use self::record::{Deferred, Record};
pub(crate) use self::search::{Hit, Search};
pub(crate) use self::source::{Settings, Source};
pub(crate) use self::starts::starts_document;
