//! agentfootprint: the walk, how turns end, and every container.

use serde_json::{Value, json};
use zip::CompressionMethod::{Deflated, Stored};

use crate::support::*;

pub fn event(name: &str, payload: Value) -> Value {
    event_of("run-1", name, payload)
}

fn event_of(run: &str, name: &str, payload: Value) -> Value {
    let meta = json!({"subflowPath": [], "runId": run, "sessionId": "chat"});
    json!({"type": format!("agentfootprint.{name}"), "payload": payload, "meta": meta})
}

pub fn prompt(text: &str) -> Value {
    event("agent.turn_start", json!({"turnIndex": 0, "userPrompt": text}))
}

pub fn reply(text: &str) -> Value {
    event("stream.llm_end", json!({"content": text, "usage": {"input": 10, "output": 2}}))
}

pub fn call(id: &str, name: &str, args: Value) -> Value {
    event("stream.tool_start", json!({"toolCallId": id, "toolName": name, "args": args}))
}

pub fn result(id: &str, value: Value) -> Value {
    event("stream.tool_end", json!({"toolCallId": id, "result": value}))
}

pub fn failure(id: &str, error: &str) -> Value {
    event("stream.tool_end", json!({"toolCallId": id, "result": error, "error": true}))
}

pub fn answer(text: &str) -> Value {
    event("agent.turn_end", json!({"finalContent": text}))
}

pub fn fatal(error: &str) -> Value {
    event("error.fatal", json!({"error": error}))
}

/// A whole, healthy turn with one call.
pub fn chat() -> Vec<Value> {
    vec![
        prompt("Is the lamp in stock?"),
        event("context.injected", json!({"rawContent": "brackets } in ] text \" stay text"})),
        reply(""),
        call("c1", "stock", json!({"item": "lamp"})),
        result("c1", json!({"left": 4, "bins": []})),
        reply("Four are left."),
        answer("Four are left."),
    ]
}

fn recording(events: &[Value]) -> Value {
    json!({"snapshot": {"sharedState": {}}, "events": events, "structure": {}})
}

fn envelope(events: &[Value]) -> Value {
    json!({"format": "agentfootprint.recording.v1", "run": {}, "recording": recording(events)})
}

fn artifact(content: &Value) -> String {
    let payload = json!({"shape": "text", "value": content.to_string()});
    json!({"format": 1, "meta": {"kind": "recording/run"}, "payload": payload}).to_string()
}

const MANIFEST: &[u8] = br#"{"manifestVersion":2,"units":[]}"#;

#[test]
fn the_failing_sample_gives_its_bundles_own_bytes_and_its_cause() {
    let run = read_sample("agentfootprint/rate-limited.zip");
    let file = std::fs::File::open(sample("agentfootprint/rate-limited.zip")).unwrap();
    let mut bundle = zip::ZipArchive::new(file).unwrap();
    assert_eq!(
        run.written,
        std::io::read_to_string(bundle.by_name("conversation.json").unwrap()).unwrap()
    );
    assert_eq!((run.code, run.warnings(), run.notes()), (0, String::new(), String::new()));
    assert_eq!(run.statuses(), ["completed", "failed"]);
    assert_has(run.ending(1)["rawError"].as_str().unwrap(), "30000 tokens per minute");
    assert_eq!(
        run.ending(1)["terminationReason"],
        json!({"category": "rate_limited", "source": "exception", "retryableAsIs": false,
               "retryableAfterRemedy": true, "remedy": "back-off", "detail": "429"})
    );
    assert_eq!(run.ending(1)["usage"], json!({"inputTokens": 702, "outputTokens": 29}));
    assert_eq!(run.analysis["cause"]["side"], "provider");
    assert_eq!(run.manifest["redactedKeys"], json!(["carrierToken"]));
    assert_eq!(run.manifest["bundles"][0]["report"]["appVersion"], "2.3.1");
    assert_eq!(run.analysis["conversations"][0]["toolCoverage"]["uncovered"], json!([]));
}

#[test]
fn every_container_gives_the_same_conversation() {
    let events = chat();
    let expected = read(lines(&events)).written;
    assert_has(&expected, "\"bins\": []");

    let audit = events
        .iter()
        .map(|e| json!({"eventType": e["type"], "payload": e["payload"], "meta": e["meta"]}));
    let part = json!({"format": "agentfootprint.recording.part.v2", "part": "base", "recording": recording(&events)});
    let mut pooled = events.clone();
    pooled[4]["payload"] = json!({"$af:ref": 1});
    let values = json!([{"$af:esc": {"left": 4, "bins": []}}, {"toolCallId": "c1", "result": {"$af:ref": 0}}]);
    let packed = json!({"format": "agentfootprint.recording.packed.v1", "recording": recording(&pooled), "values": values});
    let pretty = format!("{:#}", envelope(&events));
    let containers = [
        recording(&events).to_string().into_bytes(),
        json!(events).to_string().into(),
        pretty.clone().into(),
        events.iter().map(|e| format!(": ping\n\nevent: x\ndata: {e}\n\n")).collect::<String>().into(),
        json!({"header": {"format": "agentfootprint.audit/1"}, "records": audit.collect::<Vec<_>>()}).to_string().into(),
        artifact(&part).into(),
        artifact(&packed).into(),
        format!("{packed:#}").into(),
        zip(Stored, &[("manifest.json", MANIFEST), ("envelope.json", pretty.as_bytes())]),
        zip(Deflated, &[("top/envelope.json", pretty.as_bytes()), ("top/manifest.json", MANIFEST)]),
    ];
    for (position, container) in containers.iter().enumerate() {
        let run = read(container);
        assert_eq!(
            (&run.written, run.warnings().as_str()),
            (&expected, ""),
            "container {position}"
        );
    }
    let rotated = read_folder(&[("log", lines(&events[4..])), ("log.1", lines(&events[..4]))]);
    assert_eq!(rotated.written, expected);
}

#[test]
fn console_lines_have_their_payload_beside_the_type() {
    let run = read(r#"{"type":"agentfootprint.stream.llm_end","content":"Hello"}"#);
    let steps = json!([{"kind": "assistant", "content": "Hello"}]);
    assert_eq!(*run.turn(0), json!({"index": 0, "steps": steps, "derived": "no-turn-markers"}));
    assert_eq!(run.findings(), ["info cut-off"]);
}

#[test]
fn a_tool_step_keeps_nulls_half_pairs_and_not_dispatched() {
    let run = read(concat!(
        r#"{"type":"agentfootprint.stream.tool_start","payload":{"toolCallId":"c","toolName":7,"args":null}}"#,
        "\n",
        r#"{"type":"agentfootprint.stream.tool_end","payload":{"toolCallId":"c","result":"\uD83D","error":1,"notDispatched":{}}}"#,
    ));
    let step: String = run.written.split_whitespace().collect();
    assert_has(
        &step,
        r#"{"kind":"tool","name":"unknown-tool","toolCallId":"c","args":null,"result":"\ud83d","notDispatched":{}}"#,
    );
}

#[test]
fn each_ending_has_its_status_phase_and_rule() {
    let ask = event("stream.llm_start", json!({"model": "m"}));
    let pause = event_of("consumer-scope", "pause.request", json!({}));
    let halt = event("permission.halt", json!({"target": "rm"}));
    let open = call("c", "slow", json!({}));
    for (ending, status, phase, findings) in [
        (vec![fatal("no tools")], "failed", json!("prepare_turn"), &["error turn-failed"][..]),
        (vec![ask.clone(), halt], "failed", json!("turn"), &["error turn-failed"]),
        (
            vec![ask.clone(), fatal("It took too long.")],
            "timed-out",
            json!("turn"),
            &["error turn-timed-out"],
        ),
        (
            vec![ask.clone(), fatal("The AI call failed: This operation was aborted")],
            "cancelled",
            json!("turn"),
            &["info cancelled"],
        ),
        (vec![open.clone(), pause], "paused", Value::Null, &["info paused"]),
        (vec![open], "incomplete", Value::Null, &["error call-never-returned"]),
        (vec![ask], "incomplete", Value::Null, &["warning cut-off"]),
    ] {
        let run = read(lines([prompt("Go")].iter().chain(&ending)));
        assert_eq!((run.statuses(), &run.ending(0)["phase"]), (vec![status], &phase));
        assert_eq!(run.findings(), findings);
    }
}

#[test]
fn a_failure_outside_any_turn_is_a_finding_with_no_conversation() {
    let run = read(lines(&[fatal("bad config")]));
    assert_eq!(
        (run.code, run.written.as_str(), run.findings()),
        (0, "", vec!["error run-failed".into()])
    );
    assert_has(&run.notes(), "Nothing conversational happened");

    let next_run = event_of("run-2", "error.fatal", json!({"error": "bad config"}));
    let run = read(lines(&[prompt("Go"), fatal("first"), next_run]));
    assert_eq!(run.ending(0)["error"], "first");
    assert_eq!(run.findings(), ["error turn-failed", "error run-failed"]);
}

#[test]
fn a_refused_prompt_fails_the_turn_that_starts_after_it() {
    let denial = event("middleware.decision", json!({"at": "message", "outcome": "deny"}));
    let run = read(lines(&[denial, prompt("Go")]));
    assert_eq!(run.ending(0)["terminationReason"]["category"], "approval_stop");
}

#[test]
fn placeholders_count_only_as_whole_values_within_the_depth_limit() {
    let nested =
        |levels, key: &str| (0..levels).fold(json!({key: "REDACTED"}), |inner, _| json!([inner]));
    let snapshot = json!({"sharedState": {"pin": "[REDACTED]", "list": ["REDACTED"], "longer": "REDACTED!",
        "quoted": "{\"inner\":\"REDACTED\"}"}, "a": nested(22, "deepest"), "b": nested(23, "tooDeep")});
    let events = [event("context.injected", json!({"Skimmed": "[REDACTED]"}))];
    let run = read(json!({"snapshot": snapshot, "events": events}).to_string());
    assert_eq!(run.manifest["redactedKeys"], json!(["Skimmed", "deepest", "pin"]));
}

#[test]
fn loose_runs_join_by_session_and_bundles_never_do() {
    let text = envelope(&chat()).to_string();
    assert_eq!(read_folder(&[("a", &text), ("b", &text)]).manifest["counts"]["conversations"], 1);
    let bundle = zip(Stored, &[("manifest.json", MANIFEST), ("envelope.json", text.as_bytes())]);
    let run = read_folder(&[("a.zip", &bundle), ("b.zip", &bundle)]);
    assert_eq!(
        items(&run.conversations).map(|it| &it["id"]).collect::<Vec<_>>(),
        ["conv-1", "conv-2"]
    );
}

#[test]
fn a_bundle_keeps_its_ids_and_owns_up_to_what_it_lacks() {
    let file =
        |id: &str| json!({"id": id, "runIds": [], "recordings": [recording(&chat())]}).to_string();
    let manifest = json!({"manifestVersion": 2, "units": [], "excluded": {"conversations": 8},
        "files": [{"name": "conversations/conv-11.json"}]});
    let transcript = json!({"conversations": [{"id": "conv-9", "turns": [{"steps": []}]}]});
    let run = read_folder(&[
        ("manifest.json", manifest.to_string()),
        ("conversation.json", transcript.to_string()),
        ("conversations/conv-10.json", file("conv-10")),
        ("conversations/conv-9.json", file("conv-9")),
    ]);
    assert_eq!(
        items(&run.conversations).map(|it| &it["id"]).collect::<Vec<_>>(),
        ["conv-9", "conv-10"]
    );
    for warning in
        ["left out 8 conversations", "conv-11.json, which could not be found", "disagrees with"]
    {
        assert_has(&run.warnings(), warning);
    }
}

#[test]
fn a_packed_recording_cannot_loop_or_explode() {
    let packed = |values: Value| {
        let events = [prompt("Go"), result("c", json!({"$af:ref": 0})), answer("Done")];
        read(json!({"format": "agentfootprint.recording.packed.v1", "recording": {"events": events}, "values": values}).to_string())
    };
    assert_has(&packed(json!([[{"$af:ref": 0}]])).stderr, "in a cycle");
    assert_has(&packed(json!([])).stderr, "a value that it lacks");

    let doubling = (1..80).map(|next| json!([{"$af:ref": next}, {"$af:ref": next}]));
    let run = packed(doubling.chain([json!("x")]).collect());
    assert_eq!((run.code, &run.turn(0)["final"]), (0, &json!("Done")));
    assert_has(&run.warnings(), "over 256 MiB once expanded, so the records that need them");

    assert_has(
        &read(r#"{"format":"agentfootprint.recording.packed.v2"}"#).stderr,
        "update turnscribe",
    );
}
