//! The bounds that keep hostile or broken input from exhausting the machine.

/// Bytes of one input file once expanded, unless the caller says otherwise.
pub(crate) const EXPANDED_BYTES: u64 = 8 << 30;
/// Bytes of anything that must be held whole: a record, or a zip that cannot be sought in.
pub(crate) const HELD_BYTES: usize = 256 << 20;
/// Bytes of input files whose turns are all held, where the report could be spooled.
pub(crate) const HELD_INPUT_BYTES: u64 = 128 << 20;
/// Values in a record that is parsed. Each takes many times the two bytes that can spell it.
pub(crate) const JSON_VALUES: usize = 2_000_000;
/// JSON nesting in a record that is parsed.
pub(crate) const JSON_DEPTH: usize = 256;
/// Archives inside archives.
pub(crate) const ARCHIVE_DEPTH: usize = 4;
/// Entries in one input file, at all depths together.
pub(crate) const ENTRIES: u64 = 1_000_000;
/// How many times its size deflated data may expand. Real recordings reach about 50.
pub(crate) const DEFLATE_RATIO: u64 = 150;
/// The same for zstd, which also finds the history that a recording repeats megabytes apart.
pub(crate) const ZSTD_RATIO: u64 = 4000;
/// Bytes that one input file may expand to beyond those ratios, so that no small file is refused.
/// It is kept small because a compression bomb of tiny valid messages takes over twenty times this
/// much memory before it is detected.
pub(crate) const BEYOND_RATIO_BYTES: u64 = 12 << 20;
/// Bytes that an agent may send in all the turns of a replay.
pub(crate) const CAPTURED_BYTES: usize = 64 << 20;
