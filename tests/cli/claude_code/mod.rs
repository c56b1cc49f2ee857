//! Claude Code's session files and streams, and the records that both are made of.

mod session;
mod stream;

use serde_json::{Value, json};

use crate::support::{Run, column, items};

fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn result(id: &str, content: impl Into<Value>, is_error: bool) -> Value {
    let content = content.into();
    user(
        json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}]),
    )
}

fn line(id: &str, block: Value, stop_reason: Option<&str>, output_tokens: u64) -> Value {
    let usage =
        json!({"input_tokens": 3, "cache_read_input_tokens": 50, "output_tokens": output_tokens});
    json!({"type": "assistant", "message": {
        "id": id, "model": "m", "content": [block], "stop_reason": stop_reason, "usage": usage,
    }})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn answer(words: &str) -> Value {
    line(words, text(words), Some("end_turn"), 5)
}

fn call(id: &str, name: &str) -> Value {
    let block = json!({"type": "tool_use", "id": id, "name": name, "input": {"prompt": "look"}});
    line(id, block, Some("tool_use"), 5)
}

fn synthetic(words: &str) -> Value {
    json!({"type": "assistant", "message": {"model": "<synthetic>", "content": [text(words)]}})
}

/// One key of each turn of the first conversation.
fn of_turns(run: &Run, key: &str) -> Value {
    column(&run.conversations[0]["turns"], key)
}

fn parents(run: &Run) -> Value {
    column(&run.analysis["conversations"], "parent")
}
