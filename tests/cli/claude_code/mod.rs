//! Claude Code's session files and streams, and the records that both are made of.

mod background;
mod dead_agents;
mod endings;
mod kinds;
mod prompts;
mod qwen;
mod session;
mod setup;
mod stream;
mod usage;

use serde_json::{Value, json};

use crate::support::{Run, column, items, lines, read};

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

fn system(subtype: &str, fields: Value) -> Value {
    with(json!({"type": "system", "subtype": subtype}), fields)
}

fn attachment(kind: &str, fields: Value) -> Value {
    json!({"type": "attachment", "attachment": with(json!({"type": kind}), fields)})
}

fn init(id: &str) -> Value {
    json!({"type": "system", "subtype": "init", "session_id": id, "tools": ["Bash"]})
}

fn end(fields: Value) -> Value {
    with(json!({"type": "result", "num_turns": 1}), fields)
}

fn success(words: &str) -> Value {
    end(json!({"subtype": "success", "result": words}))
}

/// The records after an `init`.
fn read_stream(records: &[Value]) -> Run {
    read(lines([&init("s")].into_iter().chain(records)))
}

/// The records as one chain, whose uuids begin with `tag`. A record's own keys stay.
fn chain(tag: &str, shared: Value, records: &[Value]) -> Vec<Value> {
    let link = |(at, record): (usize, &Value)| {
        let parent = at.checked_sub(1).map(|at| format!("{tag}{at}"));
        let links =
            json!({"parentUuid": parent, "isSidechain": false, "uuid": format!("{tag}{at}")});
        with(with(links, shared.clone()), record.clone())
    };
    records.iter().enumerate().map(link).collect()
}

fn session(id: &str, records: &[Value]) -> String {
    lines(&chain(id, json!({"sessionId": id}), records))
}

fn agent(id: &str, second: u8, records: &[Value]) -> String {
    let time = format!("2026-06-02T09:00:{second:02}Z");
    let shared = json!({"sessionId": "s", "isSidechain": true, "agentId": id, "timestamp": time});
    lines(&chain(id, shared, records))
}

fn read_session(records: &[Value]) -> Run {
    read(session("s", records))
}

/// The verdict, and the status and category of the first conversation's last turn.
fn summary(run: &Run) -> String {
    let last = items(&run.analysis["conversations"][0]["turns"]).last().unwrap();
    let category = &last["terminationReason"]["category"];
    format!("{} {} {category}", run.analysis["verdict"], last["status"]).replace('"', "")
}

/// One key of each turn of the first conversation.
fn of_turns(run: &Run, key: &str) -> Value {
    column(&run.conversations[0]["turns"], key)
}

fn parents(run: &Run) -> Value {
    column(&run.analysis["conversations"], "parent")
}
