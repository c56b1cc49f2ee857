//! Spans and messages as an exporter writes them.

use serde_json::{Value, json};

use crate::support::{Run, lines, read};

#[derive(Clone)]
pub struct Span(pub Value);

/// A span of trace 1 that starts at millisecond `at`, which is also its id, and lasts for 5.
pub fn span(at: u64) -> Span {
    let span = json!({"spanId": format!("{at:016x}"), "startTimeUnixNano": nanos(at)});
    Span(span).set("attributes", json!([])).trace(1).until(at + 5)
}

pub fn agent(at: u64) -> Span {
    span(at).until(at + 90).with("gen_ai.operation.name", "invoke_agent")
}

/// A model call with no content.
pub fn silent(at: u64) -> Span {
    span(at).with("gen_ai.operation.name", "chat")
}

pub fn asked(at: u64, input: &[&Value]) -> Span {
    silent(at).with("gen_ai.input.messages", json!(input).to_string())
}

pub fn chat(at: u64, input: &[&Value], output: &Value) -> Span {
    asked(at, input).with("gen_ai.output.messages", json!([output]).to_string())
}

pub fn tool(at: u64, name: &str) -> Span {
    span(at).with("gen_ai.operation.name", "execute_tool").with("gen_ai.tool.name", name)
}

impl Span {
    pub fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0[field] = value.into();
        self
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0["attributes"].as_array_mut().unwrap().push(attribute(key, &value.into()));
        self
    }

    pub fn with_all(self, attributes: Value) -> Self {
        let attributes = attributes.as_object().unwrap();
        attributes.iter().fold(self, |span, (key, value)| span.with(key, value.clone()))
    }

    pub fn trace(self, trace: u64) -> Self {
        self.set("traceId", format!("{trace:032x}"))
    }

    /// In upper case, unlike the parent's own id.
    pub fn under(self, parent: u64) -> Self {
        self.set("parentSpanId", format!("{parent:016X}"))
    }

    pub fn until(self, end: u64) -> Self {
        self.set("endTimeUnixNano", nanos(end))
    }

    pub fn session(self, id: &str) -> Self {
        self.with("gen_ai.conversation.id", id)
    }

    pub fn runs(self, call: &str) -> Self {
        self.with("gen_ai.tool.call.id", call)
    }

    pub fn tokens(self, input: u64) -> Self {
        self.with("gen_ai.usage.input_tokens", input)
    }

    pub fn throws(self, code: &str, message: &str) -> Self {
        let exception = [("exception.type", code), ("exception.message", message)];
        let attributes = exception.map(|(key, value)| attribute(key, &value.into()));
        let events = json!([{"name": "exception", "attributes": attributes}]);
        self.set("status", json!({"code": 2})).set("events", events)
    }
}

pub fn nanos(millisecond: u64) -> String {
    ((1_800_000_000_000 + millisecond) * 1_000_000).to_string()
}

pub fn attribute(key: &str, value: &Value) -> Value {
    json!({"key": key, "value": any_value(value)})
}

pub fn any_value(value: &Value) -> Value {
    match value {
        Value::Null => json!({}),
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(number) if number.is_f64() => json!({"doubleValue": number}),
        Value::Number(number) => json!({"intValue": number.to_string()}),
        Value::String(text) => json!({"stringValue": text}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Vec::from_iter(items.iter().map(any_value))}})
        }
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| attribute(key, value));
            json!({"kvlistValue": {"values": Vec::from_iter(members)}})
        }
    }
}

pub fn user(text: &str) -> Value {
    json!({"role": "user", "parts": [{"type": "text", "content": text}]})
}

pub fn says(text: &str) -> Value {
    json!({"role": "assistant", "parts": [{"type": "text", "content": text}]})
}

/// Each call is an id, which may be empty, a name and its arguments.
pub fn calls(calls: &[(&str, &str, Value)]) -> Value {
    let part = |(id, name, arguments): &(&str, &str, Value)| {
        let id = Some(id).filter(|id| !id.is_empty());
        json!({"type": "tool_call", "id": id, "name": name, "arguments": arguments})
    };
    json!({"role": "assistant", "parts": Vec::from_iter(calls.iter().map(part))})
}

pub fn call(id: &str, name: &str) -> Value {
    calls(&[(id, name, json!({}))])
}

/// In the user's role, as pydantic-ai has it.
pub fn answer(id: &str, result: &str) -> Value {
    json!({"role": "user", "parts": [{"type": "tool_call_response", "id": id, "result": result}]})
}

pub fn batch(scope: &str, spans: &[Span]) -> Value {
    let spans = Vec::from_iter(spans.iter().map(|span| &span.0));
    json!({"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]})
}

/// A span a line.
pub fn export(spans: &[Span]) -> String {
    lines(&Vec::from_iter(spans.chunks(1).map(|span| batch("app", span))))
}

pub fn read_spans(spans: &[Span]) -> Run {
    read(export(spans))
}

/// Each conversation on a line: `prompt > response, tool=result`, with ` | ` between turns.
pub fn story(run: &Run) -> Vec<String> {
    let join = |list: &Value, each: &dyn Fn(&Value) -> String, separator: &str| {
        Vec::from_iter(crate::support::items(list).map(each)).join(separator)
    };
    let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
    let step = |step: &Value| match step.get("name") {
        Some(name) => format!("{}={}", text(name), text(&step["result"])),
        None => format!("'{}'", text(&step["content"])),
    };
    let turn =
        |turn: &Value| format!("{} > {}", text(&turn["user"]), join(&turn["steps"], &step, ", "));
    crate::support::items(&run.conversations).map(|it| join(&it["turns"], &turn, " | ")).collect()
}
