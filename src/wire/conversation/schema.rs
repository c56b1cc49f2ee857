//! The JSON Schema of `conversation.json`. Serde does not write the file, so none can be derived.

use schemars::{Schema, json_schema};

/// `draft` is the address of the JSON Schema version.
pub(crate) fn schema(draft: &str) -> Schema {
    json_schema!({
        "$schema": draft,
        "title": "conversation.json",
        "type": "object",
        "required": ["conversations"],
        "properties": {"conversations": {"type": "array", "items": {"$ref": "#/$defs/conversation"}}},
        "$defs": {
            "conversation": {
                "type": "object",
                "required": ["id", "turns"],
                "properties": {
                    "id": {"type": "string"},
                    "sessionId": {"type": "string"},
                    "turns": {"type": "array", "items": {"$ref": "#/$defs/turn"}},
                },
            },
            "turn": {
                "type": "object",
                "required": ["index", "steps"],
                "properties": {
                    "index": {"type": "number"},
                    "steps": {
                        "type": "array",
                        "items": {"oneOf": [{"$ref": "#/$defs/assistant"}, {"$ref": "#/$defs/tool"}]},
                    },
                    "user": {"type": "string"},
                    "derived": {"const": "no-turn-markers"},
                    "final": {"type": "string"},
                },
            },
            "assistant": {
                "type": "object",
                "required": ["kind", "content"],
                "properties": {
                    "kind": {"const": "assistant"},
                    "content": {"type": "string"},
                    "stopReason": {"type": "string"},
                    "toolCallCount": {"type": "number"},
                },
            },
            "tool": {
                "type": "object",
                "required": ["kind", "name"],
                "properties": {
                    "kind": {"const": "tool"},
                    "name": {"type": "string"},
                    "toolCallId": {"type": "string"},
                    "args": true,
                    "result": true,
                    "error": {"const": true},
                    "notDispatched": true,
                },
            },
        },
    })
}
