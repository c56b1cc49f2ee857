//! Reads `conversation.json` back.

use super::ConversationV1;
use crate::frame::{Probe, Source};
use crate::json::Fidelity;
use crate::place::Place;
use crate::wire::serde_io::read_item;

/// The file names no format, so it is known by its shape.
pub(crate) fn is_conversation_file(probe: &Probe) -> bool {
    let first = probe.get("conversations").first();
    first.has("id") && first.get("turns").first().get("steps").is_array()
}

/// Each conversation, and where it starts.
pub(crate) fn read(source: &mut Source) -> Vec<(Place, ConversationV1<'static>)> {
    let mut conversations = Vec::new();
    while source.next_document() {
        source.members(|source, key| {
            if key == "conversations" {
                source.items(|source| conversations.extend(read_conversation(source)));
            }
        });
    }
    conversations
}

/// Turn by turn, so that a file that is cut off loses only its last turn.
fn read_conversation(source: &mut Source) -> Option<(Place, ConversationV1<'static>)> {
    let place = source.place();
    let (mut id, mut session_id, mut turns) = (None, None, Vec::new());
    source.members(|source, key| match key {
        "id" => id = source.parse(),
        "sessionId" => session_id = source.parse_as(Fidelity::Verbatim),
        "turns" => turns = source.map_items(read_item),
        _ => {}
    });
    Some((place, ConversationV1 { id: id?, session_id, turns }))
}
