//! Which files of a Collector or an SDK make one recording.

use crate::dialect::ties::{Ties, values_of};
use crate::frame::Probe;
use crate::matching::starts_with_shape;
use crate::place::split_path;

/// How much of a file's start is searched for trace ids.
const SEARCHED_BYTES: usize = 64 << 10;

pub(super) fn tie(probe: &Probe, path: &str, ties: &mut Ties) {
    let current = before_rotation(path);
    if let Some(current) = &current {
        ties.join(current);
        ties.share(format!("rotated {current}"));
    }
    // A file of logs goes with the file of their spans.
    let head = probe.value.onwards();
    let mut traces: Vec<_> =
        values_of(&head[..head.len().min(SEARCHED_BYTES)], "traceId").collect();
    traces.dedup();
    let traces = traces.into_iter().map(|id| format!("otel trace {id}"));
    let beside = current.is_none().then(|| format!("otel spans in {}", split_path(path).0));
    if probe.has("resourceSpans") {
        traces.chain(beside).for_each(|key| ties.offer(key));
    } else if probe.has("resourceLogs")
        && memchr::memmem::find(head, b"\"resourceSpans\"").is_none()
    {
        traces.for_each(|key| ties.want(key));
        beside.into_iter().for_each(|key| ties.settle_for(key));
    }
}

/// The Collector rotates `traces.jsonl` to `traces-2026-03-09T08-15-00.000-size.jsonl`. Older
/// versions give no reason after the time.
fn before_rotation(path: &str) -> Option<String> {
    const STAMP: &[u8] = b"-0000-00-00T00-00-00.000";
    let (folder, name) = split_path(path);
    let at = name.as_bytes().windows(STAMP.len()).rposition(|it| starts_with_shape(it, STAMP))?;
    let rest = &name[at + STAMP.len()..];
    let ending = ["-size", "-time"].iter().find_map(|it| rest.strip_prefix(it)).unwrap_or(rest);
    Some([folder, &name[..at], ending].concat())
}
