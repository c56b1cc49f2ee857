//! The bounds that keep hostile or broken input from exhausting the machine.

/// Bytes of one input file once expanded, unless the caller says otherwise.
pub(crate) const EXPANDED_BYTES: u64 = 8 << 30;
/// Bytes of anything that must be held whole: a record, or a zip that cannot be sought in.
pub(crate) const HELD_BYTES: usize = 256 << 20;
/// JSON nesting in a record that is parsed.
pub(crate) const JSON_DEPTH: usize = 256;
/// Archives inside archives.
pub(crate) const ARCHIVE_DEPTH: usize = 4;
/// Entries in one input file, at all depths together.
pub(crate) const ENTRIES: u64 = 1_000_000;
