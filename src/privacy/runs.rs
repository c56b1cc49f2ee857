//! Knows which records carry a piece of streamed text, and which pieces belong together.

use std::collections::HashMap;

use super::structure::Object;
use crate::json::Peek;

/// The ids that tell one stream from others that are under way.
type Speaker<'a> = Vec<&'a [u8]>;

#[derive(Default)]
pub(super) struct Runs<'a> {
    /// For each speaker, the number of its run of each record type and channel.
    open: HashMap<Speaker<'a>, HashMap<(&'a str, &'a [u8]), usize>>,
    count: usize,
}

impl<'a> Runs<'a> {
    /// The piece that `object` carries, and the number of its run.
    pub(super) fn piece_in(&mut self, object: Object<'a, '_>) -> Option<(Peek<'a>, usize)> {
        if object.is_record && object.get("content").is_string() && is_log_page(object) {
            let speaker = vec![object.get("runId").bytes()];
            return Some((object.get("content"), self.run_of(speaker, "page", &[])));
        }
        let is_chunk = object.get("chunk").is_string();
        let kind = if is_chunk { "chunk" } else { object.get("type").str()? };
        let event = object.get("event");
        let piece = match kind {
            "chunk" => object.get("chunk"),
            "text" if object.is_record => object.get("text"),
            "stream_event" => delta_of(|key| event.get(key)),
            "agentfootprint.stream.token" | "agentfootprint.stream.thinking_delta" => {
                object.get("payload").get("content")
            }
            // Claude's own event, unless a `stream_event` around it says whose it is.
            "content_block_delta" if !object.is_record => return None,
            "text_delta" | "thinking_delta" | "input_json_delta" => return None,
            _ if kind.ends_with("delta") => delta_of(|key| object.get(key)),
            _ => Peek::default(),
        };
        if !piece.is_string() {
            let kind = event.get("type").str().unwrap_or(kind);
            let edges = ["start", "end", "stop", "done", "tool_call", "session", "result"];
            if edges.iter().any(|edge| kind.ends_with(edge)) && !self.open.is_empty() {
                self.open.remove(&speaker(object));
                self.open.remove(&Speaker::new());
            }
            return None;
        }
        let (speaker, channel) = match is_chunk {
            true => (vec![object.get("stream").bytes()], &[][..]),
            false => (speaker(object), object.get("channel").bytes()),
        };
        Some((piece, self.run_of(speaker, kind, channel)))
    }

    fn run_of(&mut self, speaker: Speaker<'a>, kind: &'a str, channel: &'a [u8]) -> usize {
        *self.open.entry(speaker).or_default().entry((kind, channel)).or_insert_with(|| {
            self.count += 1;
            self.count
        })
    }
}

/// A range of bytes from a Paperclip log.
fn is_log_page(object: Object) -> bool {
    object.get("runId").exists()
        && (object.get("logRef").exists() || object.get("nextOffset").exists())
}

fn delta_of<'a>(get: impl Fn(&str) -> Peek<'a>) -> Peek<'a> {
    let delta = get("delta");
    let inner = ["text", "thinking", "partial_json"].map(|key| delta.get(key));
    [delta, get("text")].into_iter().chain(inner).find(|it| it.is_string()).unwrap_or_default()
}

fn speaker<'a>(object: Object<'a, '_>) -> Speaker<'a> {
    let own = ["id", "toolCallId", "index", "parent_tool_use_id"].map(|key| object.get(key));
    let meta = ["runId", "runtimeStageId", "subflowPath"].map(|key| object.get("meta").get(key));
    let ids = own.into_iter().chain(meta).chain([object.get("event").get("index")]);
    ids.filter(|id| id.exists()).map(Peek::bytes).collect()
}
