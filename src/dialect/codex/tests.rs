//! Tests of what a report holds and its JSON files do not show.

use serde_json::{Value, json};

use crate::{Conversation, Reader};

fn read(records: &[(&str, Value)]) -> Vec<Conversation> {
    let line =
        |(kind, payload): &(&str, Value)| json!({"type": kind, "payload": payload}).to_string();
    let text = records.iter().map(line).collect::<Vec<_>>().join("\n");
    Reader::new().read_from("rollout.jsonl", text.as_bytes()).conversations
}

fn prompt() -> (&'static str, Value) {
    ("event_msg", json!({"type": "user_message", "message": "Go."}))
}

#[test]
fn a_turn_has_the_version_that_wrote_it() {
    let header = |version| ("session_meta", json!({"id": "s", "cli_version": version}));
    let conversations = read(&[header("0.150.0"), prompt(), header("0.177.3"), prompt()]);
    let versions: Vec<_> = conversations[0].turns.iter().map(|it| it.version.as_deref()).collect();
    assert_eq!(versions, [Some("0.150.0"), Some("0.177.3")]);
}

#[test]
fn a_sub_agent_is_tied_to_the_call_that_started_it() {
    let completed = |item: Value| json!({"type": "item_completed", "item": item});
    for event in [
        completed(json!({"type": "SubAgentActivity", "id": "c", "kind": "started",
            "agent_thread_id": "child"})),
        completed(json!({"type": "CollabAgentToolCall", "id": "c", "tool": "spawn_agent",
            "receiver_thread_ids": ["child"]})),
        json!({"type": "sub_agent_activity", "event_id": "c", "kind": "started",
            "agent_thread_id": "child"}),
    ] {
        let family = read(&[
            ("session_meta", json!({"id": "s"})),
            prompt(),
            (
                "response_item",
                json!({"type": "function_call", "name": "spawn_agent", "call_id": "c"}),
            ),
            ("event_msg", event),
            ("session_meta", json!({"id": "child", "parent_thread_id": "s"})),
            prompt(),
        ]);
        assert_eq!(family[1].parent_call.as_deref(), Some("c"));
    }
}
