//! What the SDKs' console exporters print, among whatever else the program does.

mod inspect;
mod objects;

use std::borrow::Cow;

use self::objects::{Object, Objects};
use super::export::{Export, is_record, members_of};
use super::printed;
use crate::frame::Source;
use crate::json::{Flaw, Peek};
use crate::place::Place;
use crate::words::{counted, numbered_lines};

/// Whether a whole span or log record stands in `head`. It is for output that has no JSON at the
/// start of a line, as Node's has not.
pub(super) fn is_in(head: &[u8]) -> bool {
    let is_printed = |object: Object| {
        let json = object.is_whole.then(|| to_json(&object.text)).flatten();
        json.is_some_and(|json| printed::is_printed(members_of(Peek::new(json.as_bytes()))))
    };
    names_a_trace(head) && Objects::new(head, 1).any(is_printed)
}

pub(super) fn read(source: &mut Source, export: &mut Export) {
    let (path, first_line) = (source.path.clone(), source.place().line().unwrap_or(1));
    let (mut damaged, mut mended) = (Vec::new(), Vec::new());
    let mut objects = Objects::new(source.text(), first_line);
    for object in &mut objects {
        let json = object.is_whole.then(|| to_json(&object.text)).flatten();
        let taken = match &json {
            Some(json) if is_record(Peek::new(json.as_bytes())) => {
                let is_from_node = matches!(json, Cow::Owned(_));
                export.take(json.as_bytes(), Place::at(&path, object.line, 0), is_from_node)
            }
            None if is_part_of_a_record(&object.text) => Err(Flaw::Syntax),
            _ => {
                export.other_lines += object.text.lines().count();
                continue;
            }
        };
        damaged.extend(taken.is_err().then_some(object.line));
        mended.extend(object.is_mended.then_some(object.line));
        export.share_repeats();
    }
    export.other_lines += objects.other_lines;
    drop(objects);
    let at = |lines: &[u64]| numbered_lines(lines.iter().copied(), lines.len());
    if !damaged.is_empty() {
        let records = counted(damaged.len(), "record");
        let fact = format!("skipped {records} at {}: cut off or damaged", at(&damaged));
        source.log.skipped(&path, damaged.len(), fact);
    }
    if !mended.is_empty() {
        let fact = format!("replaced bytes that are not UTF-8 in the records at {}", at(&mended));
        source.log.damage(&path, format!("{fact}; save the file as UTF-8"));
    }
}

/// JSON is borrowed, and Node's notation is rewritten.
fn to_json(object: &str) -> Option<Cow<'_, str>> {
    match is_json(object) {
        true => crate::json::check(object.as_bytes()).is_ok().then_some(object.into()),
        false => inspect::to_json(object).map(Cow::Owned),
    }
}

fn is_json(object: &str) -> bool {
    object[1..].trim_start().starts_with('"')
}

fn is_part_of_a_record(object: &str) -> bool {
    let first_key = object[1..].trim_start().split(':').next().unwrap_or_default();
    let opens_as_ours = ["\"name\"", "\"body\"", "resource", "traceId"].contains(&first_key);
    opens_as_ours || names_a_trace(object.as_bytes())
}

fn names_a_trace(text: &[u8]) -> bool {
    ["  traceId: ", "\"trace_id\": \"0x"]
        .iter()
        .any(|key| memchr::memmem::find(text, key.as_bytes()).is_some())
}
