//! Pools the spans and log records of all files, and completes each span from the others.

use std::collections::HashSet;

use super::export::Export;
use super::operation::Operation;
use super::span::Span;
use super::{ai_sdk, logs};
use crate::dialect::format::Files;
use crate::log::Log;
use crate::words::counted;

/// The distinct spans, by start time.
pub(super) fn pool(files: Files<Export>, log: &mut Log) -> Vec<Span> {
    let (mut spans, mut seen) = (Vec::new(), HashSet::new());
    let (mut logs, mut seen_logs) = (Vec::new(), HashSet::new());
    for (path, mut export) in files {
        let (offered, earlier) = (export.spans.len(), spans.len());
        let is_new = |span: &Span| span.id.is_none_or(|id| seen.insert((span.trace, id)));
        spans.extend(export.spans.into_iter().filter(is_new));
        let repeats = offered - (spans.len() - earlier);
        // Within one file, an input can well hold one message twice in the same millisecond.
        export.logs.retain(|it| !seen_logs.contains(&(it.span, it.time, it.digest)));
        seen_logs.extend(export.logs.iter().map(|it| (it.span, it.time, it.digest)));
        logs.append(&mut export.logs);

        if repeats > 0 {
            log.note(&path, format!("dropped {}", counted(repeats, "repeated span")));
        }
        if export.other_logs > 0 {
            let records = counted(export.other_logs, "log record");
            log.note(&path, format!("passed over {records} without GenAI content"));
        }
        if export.other_lines > 0 {
            let lines = counted(export.other_lines, "line");
            log.note(&path, format!("passed over {lines} of other output"));
        }
    }
    let mut stand_ins = logs::join(&mut spans, logs);
    if let Some(first) = stand_ins.first() {
        let calls = counted(stand_ins.len(), "model call");
        log.note(first.place.path(), format!("read {calls} from log records alone, with no span"));
    }
    spans.append(&mut stand_ins);
    ai_sdk::mark_empty_responses(&mut spans);
    make_turns_of_failed_starts(&mut spans);
    spans.sort_by_key(|span| (span.start, span.end));
    spans
}

/// A workflow that fails before its first model call has no other span to make a turn of.
fn make_turns_of_failed_starts(spans: &mut [Span]) {
    let with_turns: HashSet<_> =
        spans.iter().filter(|span| !span.is_structure()).map(|span| span.trace).collect();
    for span in spans.iter_mut().filter(|span| span.is_error && span.facts.is_workflow) {
        if !with_turns.contains(&span.trace) && span.parent.is_none() {
            span.facts.operation = Operation::Agent(Box::default());
        }
    }
}
