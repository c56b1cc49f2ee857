//! Long texts that a sample stores once, and refers to by their hashes.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::frame::Search;
use crate::json::{self, Text, Value};
use crate::limits::{DEFLATE_RATIO, HELD_BYTES};
use crate::log::Log;
use crate::place::Place;
use crate::words::counted;

const SCHEMES: [&str; 2] = ["attachment://", "tc://"];
static SEARCHES: LazyLock<[Search; 2]> = LazyLock::new(|| SCHEMES.map(Search::new));
/// About what a message takes besides its text.
const MESSAGE_BYTES: usize = 200;

pub(super) struct Attachments {
    by_hash: HashMap<String, Text>,
    /// The bytes that references may still stand for. They compress as an archive does, and have
    /// the same bound.
    room: usize,
    left_out: usize,
}

impl Attachments {
    pub(super) fn new(by_hash: HashMap<String, Text>, messages: usize) -> Self {
        let stored =
            by_hash.values().map(|text| text.len()).sum::<usize>() + messages * MESSAGE_BYTES;
        let room = stored.saturating_mul(DEFLATE_RATIO as usize).min(HELD_BYTES);
        Self { by_hash, room, left_out: 0 }
    }

    fn take(&mut self, reference: &str) -> Option<&Text> {
        let hash = SCHEMES.iter().find_map(|scheme| reference.strip_prefix(scheme))?;
        let text = self.by_hash.get(hash).filter(|text| text.len() <= self.room);
        match text {
            Some(text) => self.room -= text.len(),
            None => self.left_out += 1,
        }
        text
    }

    pub(super) fn resolve_text(&mut self, text: &mut Text) {
        if let Some(attached) = self.take(text) {
            text.clone_from(attached);
        }
    }

    /// Resolves the strings at any depth of an object or a list.
    pub(super) fn resolve_within(&mut self, value: &mut Value) {
        let (json, mut references) = (value.to_json(), Vec::new());
        for search in &*SEARCHES {
            search.value(json.as_bytes(), |hit| {
                let start = json.len() - hit.string.onwards().len();
                references.push(start..start + hit.string.bytes().len());
            });
        }
        references.sort_by_key(|reference| reference.start);
        let (mut resolved, mut copied) = (String::new(), 0);
        for reference in references {
            if let Some(attached) = self.take(json[reference.clone()].trim_matches('"')) {
                resolved.push_str(&json[copied..reference.start]);
                json::print::string(&mut resolved, attached);
                copied = reference.end;
            }
        }
        if copied > 0 {
            *value = Value::from_json_text((resolved + &json[copied..]).into());
        }
    }

    pub(super) fn report(self, sample: &Place, log: &mut Log) {
        if self.left_out > 0 {
            let references = counted(self.left_out, "reference");
            log.warn(
                sample,
                format!("kept {references} to attachments that are missing or too large"),
            );
        }
    }
}
