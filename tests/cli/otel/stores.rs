//! Traces as Tempo and Jaeger give them back.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::build::*;
use crate::support::{assert_has, items, read};

fn spans() -> [Span; 4] {
    let asks = chat(10, &[&user("go")], &call("c", "ls")).under(1).tokens(7);
    [
        asks.with("gen_ai.response.finish_reasons", json!(["tool_calls"])),
        tool(20, "ls").under(1).runs("c").with("gen_ai.tool.call.result", "x"),
        silent(30).under(1).throws("APIError", "Overloaded"),
        agent(1).session("s"),
    ]
}

#[track_caller]
fn assert_reads_as_otlp(document: &Value) {
    let expected = read_spans(&spans());
    for text in
        [format!("{document}"), format!("{document:#}"), format!("{document}\n{document}\n")]
    {
        let run = read(&text);
        assert_eq!((&run.written, run.warnings().as_str()), (&expected.written, ""), "{text}");
        for key in ["status", "error", "errorCode", "usage", "durationMs"] {
            assert_eq!(run.ending(0)[key], expected.ending(0)[key], "{key}");
        }
    }
}

#[test]
fn envelopes_around_otlp_are_opened() {
    let in_base64 = spans().map(|Span(mut span)| {
        for key in ["spanId", "parentSpanId"] {
            if let Some(id) = span[key].as_str().map(|it| u64::from_str_radix(it, 16).unwrap()) {
                span[key] = BASE64_STANDARD.encode(id.to_be_bytes()).into();
            }
        }
        Span(span)
    });
    let otlp = batch("app", &in_base64);
    let scopes = &otlp["resourceSpans"][0]["scopeSpans"];
    assert_reads_as_otlp(&json!({"batches": otlp["resourceSpans"]}));
    assert_reads_as_otlp(&json!({"batches": [{"instrumentationLibrarySpans": scopes}]}));
    assert_reads_as_otlp(&json!({"trace": otlp, "metrics": {}}));
    assert_reads_as_otlp(&json!({"result": otlp}));
}

fn jaeger_trace() -> Value {
    let tag = |key: &str, value: Value| json!({"key": key, "value": value});
    let tags = |attributes: &Value| {
        let plain = |value: &Value| match (&value["intValue"], &value["arrayValue"]["values"]) {
            (Value::String(digits), _) => digits.parse::<u64>().unwrap().into(),
            (_, Value::Array(list)) => json!([list[0]["stringValue"]]).to_string().into(),
            _ => value["stringValue"].clone(),
        };
        Vec::from_iter(
            items(attributes).map(|it| tag(it["key"].as_str().unwrap(), plain(&it["value"]))),
        )
    };
    let spans = spans().map(|Span(span)| {
        let micros = |key: &str| span[key].as_str().unwrap().parse::<u64>().unwrap() / 1000;
        let mut own = tags(&span["attributes"]);
        own.extend(span.get("status").map(|_| tag("error", true.into())));
        let logs = items(&span["events"]).map(|event| {
            let name = vec![tag("event", event["name"].clone())];
            json!({"fields": ([name, tags(&event["attributes"])].concat())})
        });
        let parent =
            span.get("parentSpanId").map(|id| json!({"refType": "CHILD_OF", "spanID": id}));
        json!({
            "traceID": "1", "spanID": span["spanId"], "operationName": "op", "processID": "p1",
            "references": Vec::from_iter(parent), "startTime": micros("startTimeUnixNano"),
            "duration": micros("endTimeUnixNano") - micros("startTimeUnixNano"),
            "tags": own, "logs": Vec::from_iter(logs),
        })
    });
    json!({"traceID": "1", "spans": spans, "processes": {"p1": {"serviceName": "desk"}}})
}

#[test]
fn jaegers_own_json_reads_as_the_spans_that_it_was_sent() {
    assert_reads_as_otlp(&json!({"data": [jaeger_trace()], "errors": null}));
    assert_reads_as_otlp(&jaeger_trace());
    assert_eq!(read(jaeger_trace().to_string()).analysis["conversations"][0]["agent"], "desk");
}

#[test]
fn a_cut_off_jaeger_trace_gives_its_whole_spans() {
    let text = json!({"data": [jaeger_trace()]}).to_string();
    let run = read(&text[..text.find("Overloaded").unwrap()]);
    assert_eq!(story(&run), ["go > '', ls=x"]);
    assert_has(&run.warnings(), "cut off");
}
