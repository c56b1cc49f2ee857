//! Paperclip: chunks, `acpx.*` events, the API's files, and a wrapped CLI's stdout.

use serde_json::{Value, json};

use crate::agentfootprint as inner;
use crate::agentfootprint_endings::summary;
use crate::support::*;

fn chunk(hour: usize, seq: usize, stream: &str, text: &str) -> Value {
    let ts = format!("2026-03-01T{hour:02}:{:02}:{:02}.000Z", seq / 60, seq % 60);
    json!({"ts": ts, "stream": stream, "chunk": text, "seq": seq})
}

fn log_at(hour: usize, events: &[Value]) -> String {
    let chunks = events.iter().zip(1..).map(|(it, seq)| chunk(hour, seq, "stdout", &lines([it])));
    lines(&chunks.collect::<Vec<_>>())
}

fn log(events: &[Value]) -> String {
    log_at(9, events)
}

/// The log of a pipe that was read `size` bytes at a time.
fn piped(stdout: &str, size: usize) -> String {
    let pieces = stdout.as_bytes().chunks(size).map(|piece| str::from_utf8(piece).unwrap());
    lines(&pieces.zip(1..).map(|(it, seq)| chunk(9, seq, "stdout", it)).collect::<Vec<_>>())
}

fn session(id: &str) -> Value {
    json!({"type": "acpx.session", "sessionId": "other", "acpSessionId": id, "model": "m-1"})
}

fn say(text: &str) -> Value {
    json!({"type": "acpx.text_delta", "text": text, "channel": "output"})
}

fn tool(id: &str, name: &str, status: &str, detail: &str) -> Value {
    let text = format!("{name} ({status}){detail}");
    json!({"type": "acpx.tool_call", "toolCallId": id, "name": name, "status": status, "text": text})
}

fn done() -> Value {
    json!({"type": "acpx.result", "summary": "completed", "stopReason": "end_turn"})
}

fn chat() -> Vec<Value> {
    let call = [tool("t", "Grep", "pending", ": TODO"), tool("t", "Grep", "completed", ": 2 hits")];
    [&[session("s"), say("Look"), say("ing.")], &call[..], &[say("Two."), done()]].concat()
}

fn record(id: &str, status: &str, more: Value) -> Value {
    let mut record =
        json!({"id": id, "agentId": "a", "invocationSource": "timer", "status": status});
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn page(log: &str, from: usize, to: usize) -> String {
    let next = (to < log.len()).then_some(to);
    json!({"runId": "r", "logRef": "r.ndjson", "content": log[from..to], "nextOffset": next})
        .to_string()
}

#[test]
fn the_sample_joins_a_log_its_record_and_its_events() {
    let run = read_sample("paperclip/timed-out");
    assert_eq!(run.turn(0)["user"], "Check the orders migration and apply it to staging.");
    assert_eq!(
        (run.statuses(), &run.ending(0)["errorCode"]),
        (vec!["timed-out"], &json!("timeout"))
    );
    assert_eq!(
        run.ending(0)["unfinishedCalls"],
        json!([{"name": "Terminal", "toolCallId": "toolu_b", "startTime": "2026-10-06T08:00:08.100Z"}])
    );
    let usage = json!({"inputTokens": 1310, "outputTokens": 142, "cacheReadTokens": 7900,
        "totalInputTokens": 9210, "costUsd": 0.0084});
    assert_eq!(run.ending(0)["usage"], usage);
    assert_eq!(run.ending(0)["durationMs"].as_f64(), Some(121_700.0));
    assert_eq!(run.manifest["redactedKeys"], json!(["DATABASE_PASSWORD"]));
    assert_eq!(run.warnings(), "");
}

#[test]
fn neither_chunking_nor_the_saved_form_changes_the_conversation() {
    let whole = read(log(&chat()));
    let steps = json!([
        {"kind": "assistant", "content": "Looking."},
        {"kind": "tool", "name": "Grep", "toolCallId": "t", "result": "2 hits"},
        {"kind": "assistant", "content": "Two."},
    ]);
    assert_eq!((&whole.turn(0)["steps"], &whole.turn(0)["final"]), (&steps, &json!("Two.")));
    let as_array = format!("[{}]", log(&chat()).trim_end().replace('\n', ","));
    let stdout = lines(&chat());
    for form in [piped(&stdout, 1), piped(stdout.trim_end(), 37), piped(&stdout, 9999), as_array] {
        let run = read(form);
        assert_eq!((&run.written, &*run.warnings()), (&whole.written, ""));
    }
}

#[test]
fn surrogate_halves_are_joined_or_replaced() {
    let pieces = [
        ("stdout", r#"{"type":"acpx.text_delta","text":"a HIGH"#),
        ("stderr", "noise HIGH"),
        ("stdout", "LOW b LOW c \\ud83d\"}\n"),
        ("stdout", r#"{"type":"acpx.text_delta","text":"\ude00 d \ud83d"}"#),
    ];
    let chunks: Vec<_> =
        pieces.iter().zip(1..).map(|((to, it), seq)| chunk(9, seq, to, it)).collect();
    let run = read(lines(&chunks).replace("HIGH", "\\ud83d").replace("LOW", "\\ude00"));
    assert_eq!(run.turn(0)["steps"][0]["content"], "a 😀 b \u{FFFD} c 😀 d \u{FFFD}");
}

#[test]
fn a_call_keeps_its_first_real_title_and_has_one_result() {
    let run = read(log(&[
        tool("a", "tool call", "pending", ""),
        tool("a", "Edit", "in_progress", ""),
        tool("a", "notes.md", "cancelled", ""),
        tool("a", "notes.md", "completed", ": late"),
        json!({"type": "acpx.tool_call", "toolCallId": "b", "name": "Fetch", "input": {"n": 1}}),
        json!({"type": "acpx.tool_result", "toolCallId": "b", "error": "gone", "isError": true}),
        json!({"type": "acpx.tool_call", "name": "Sum", "tag": "tool_call"}),
        json!({"type": "acpx.tool_call", "status": "completed", "text": "x (completed): 3"}),
    ]));
    let results: Vec<_> = items(&run.turn(0)["steps"]).filter(|it| it["kind"] == "tool").collect();
    let expected = json!([
        {"kind": "tool", "name": "Edit", "toolCallId": "a", "error": true},
        {"kind": "tool", "name": "Fetch", "toolCallId": "b", "args": {"n": 1}, "result": "gone", "error": true},
        {"kind": "tool", "name": "Sum", "result": "3"},
    ]);
    assert_eq!((json!(results), &run.ending(0)["unfinishedCalls"]), (expected, &json!([])));
}

fn ending(run: &Run) -> String {
    let turn = run.ending(0);
    let words = [&turn["status"], &turn["phase"], &turn["terminationReason"]["category"]];
    words.map(|word| word.as_str().unwrap_or("-")).join(" ")
}

#[test]
fn the_last_closing_event_gives_the_status() {
    let late = "Run exceeded the adapter execution timeout (timeoutSec=5)";
    let relayed = json!({"type": "acpx.error", "message": "429 slow down"});
    for (last, expected) in [
        (
            json!({"type": "acpx.error", "summary": "cancelled", "message": late}),
            "timed-out turn timeout",
        ),
        (json!({"type": "acpx.error", "summary": "cancelled"}), "cancelled turn cancelled"),
        (
            json!({"type": "acpx.error", "phase": "ensure_session", "message": "fetch failed"}),
            "failed prepare_turn network_error",
        ),
        (
            json!({"type": "acpx.result", "stopReason": "max_tokens"}),
            "completed - output_truncated",
        ),
        (say("more"), "failed turn rate_limited"),
    ] {
        assert_eq!(ending(&read(log(&[relayed.clone(), last]))), expected);
    }
    let on_stderr = lines([&chunk(9, 1, "stderr", &lines([&relayed]))]);
    assert_eq!(ending(&read(on_stderr)), "incomplete - -");
}

#[test]
fn a_final_record_overrules_the_log_whatever_their_names() {
    let started = json!({"startedAt": "2026-03-01T09:00:00Z", "error": "lost"});
    for (status, more, expected) in [
        ("failed", started.clone(), "failed turn unknown"),
        ("interrupted", started, "incomplete - -"),
        ("cancelled", json!({"startedAt": null}), "cancelled prepare_turn cancelled"),
        ("running", json!({}), "completed - completed"),
    ] {
        let run =
            read_folder(&[("a.txt", log(&chat())), ("b", record("r", status, more).to_string())]);
        assert_eq!((&*ending(&run), run.statuses().len()), (expected, 1));
        assert_eq!(run.turn(0)["final"].is_string(), status == "running");
    }
}

#[test]
fn a_list_of_records_gives_turns_without_steps() {
    let ran = |id, hour: u8| {
        let at = format!("2026-03-01T{hour}:00:00Z");
        record(
            id,
            "succeeded",
            json!({"startedAt": at, "sessionIdAfter": "s", "resultJson": {"summary": id}}),
        )
    };
    let run = read(json!([ran("a", 12), ran("b", 11)]).to_string());
    let turns =
        json!([{"index": 0, "steps": [], "final": "b"}, {"index": 1, "steps": [], "final": "a"}]);
    assert_eq!(run.conversations[0]["turns"], turns);
}

#[test]
fn runs_of_a_session_go_by_time_and_have_their_own_cost() {
    let ran = |hour, total: f64| {
        let tokens = json!({"inputTokens": 10, "cachedWriteTokens": 5, "outputTokens": hour});
        let status = json!({"type": "acpx.status", "breakdown": tokens, "cost": {"amount": total, "currency": "USD"}});
        log_at(hour, &[session("s"), status, done()])
    };
    let files = [("a", ran(11, 0.75)), ("b", ran(10, 0.5)), ("c", log(&[session("t"), done()]))];
    let joined: String = files.iter().map(|(_, log)| &**log).collect();
    for run in [read_folder(&files), read(joined)] {
        let turns = items(&run.analysis["conversations"]).map(|it| &it["turns"]);
        let turns = turns.max_by_key(|turns| items(turns).count()).unwrap();
        assert_eq!(
            turns[0]["usage"],
            json!({"inputTokens": 15, "outputTokens": 10, "cacheWriteTokens": 5})
        );
        assert_eq!(turns[1]["usage"]["costUsd"], 0.25);
        assert_eq!(run.manifest["counts"]["conversations"], 2);
    }
}

#[test]
fn a_log_saved_twice_is_one_run() {
    let run = read_folder(&[("a/r.ndjson", log(&chat()[..3])), ("b/r.ndjson", log(&chat()))]);
    assert_eq!(run.statuses(), ["completed"]);
    assert_has(&run.notes(), "in/a/r.ndjson: a copy of in/b/r.ndjson");
}

#[test]
fn pages_join_in_any_order_and_may_overlap() {
    let (log, whole) = (log(&chat()), read(log(&chat())).written);
    let end = log.len();
    for ranges in
        [[(700, end), (0, 300), (300, 700)], [(0, 500), (200, 700), (400, end)], [(0, end); 3]]
    {
        let [a, b, c] = ranges.map(|(from, to)| page(&log, from, to));
        let run = read_folder(&[("a", a), ("b", b), ("c", c)]);
        assert_eq!((&run.written, &*run.warnings()), (&whole, ""));
    }
    let warnings = read(page(&log, 300, 700)).warnings();
    assert_has(&warnings, "300 bytes of the log before this page is missing");
    assert_has(&warnings, "save the page at offset 700 too");
}

#[test]
fn a_truncated_chunk_costs_only_its_event() {
    let cut = "{\"type\":\"acpx.text_delta\",\"text\":\"aa\n[paperclip truncated run log chunk: omitted 9 chars]\nzz\"}\n";
    let texts = [&*lines([&say("Kept.")]), cut, &lines([&done()])].map(String::from);
    let chunks: Vec<_> =
        texts.iter().zip(1..).map(|(it, seq)| chunk(9, seq, "stdout", it)).collect();
    let run = read(lines(&chunks));
    assert_eq!(run.turn(0)["final"], "Kept.");
    assert_has(&run.warnings(), "the middle out of 1 oversized chunk at line 2");
    assert_has(&run.warnings(), "skipped 1 stdout event at line 2");
}

#[test]
fn another_format_on_stdout_is_read_in_its_own_dialect() {
    let stdout = format!("[paperclip] Starting.\n{}", lines(&inner::chat()));
    let (run, direct) = (read(piped(&stdout, 50)), read(lines(&inner::chat())));
    assert_eq!((&run.written, &*run.warnings()), (&direct.written, ""));
    assert_eq!(run.ending(0)["usage"], direct.ending(0)["usage"]);
    assert_eq!(run.analysis["conversations"][0]["dialect"], "paperclip");
}

#[test]
fn a_wrapped_stream_keeps_its_failed_servers_and_its_count_of_denials() {
    let servers = json!([{"name": "depot", "status": "failed"}]);
    let stdout = lines(&[
        json!({"type": "system", "subtype": "init", "session_id": "s", "mcp_servers": servers}),
        json!({"type": "result", "num_turns": 1, "result": "No.", "permission_denials_count": 2}),
    ]);
    let run = read(piped(&stdout, 50));
    assert_eq!(run.analysis["conversations"][0]["unavailableServers"][0]["name"], "depot");
    assert_eq!(run.ending(0)["unlistedDenials"], 2);
}

#[test]
fn a_wrapped_failure_points_at_its_line_in_the_log() {
    let noise = (1..4).map(|seq| chunk(9, seq, "stderr", "warming up\n"));
    let stdout =
        [lines(&[inner::prompt("Go."), inner::reply("On it.")]), lines([&inner::fatal("boom")])];
    let chunks = noise.chain(stdout.iter().zip(4..).map(|(it, seq)| chunk(9, seq, "stdout", it)));
    let run = read(lines(&chunks.collect::<Vec<_>>()));
    assert_eq!((run.statuses(), &run.ending(0)["error"]), (vec!["failed"], &json!("boom")));
    assert_eq!(run.analysis["cause"]["source"], "input:5");
}

#[test]
fn unknown_stdout_or_a_log_in_a_log_is_a_turn_with_no_steps() {
    for stdout in ["plain words\n".to_owned(), log(&chat())] {
        let run = read(piped(&stdout, 80));
        assert_eq!((run.statuses(), &run.turn(0)["steps"]), (vec!["incomplete"], &json!([])));
        assert_has(&run.notes(), "its stdout is in no known format");
    }
}

#[test]
fn a_thrown_error_is_classified_by_its_category_and_its_name() {
    for (category, name, code, expected) in [
        ("auth", "RequestError", None, "auth_failed turn-failed setup"),
        ("runtime", "AcpxHandshakeTimeoutError", None, "timeout turn-failed unknown"),
        ("runtime", "AcpxHandshakeTransportLostError", None, "network_error turn-failed setup"),
        ("runtime", "TimeoutError", None, "timeout turn-failed unknown"),
        ("protocol", "AcpRuntimeError", Some("ACP_BACKEND_MISSING"), "unknown turn-failed setup"),
        ("runtime", "Error", None, "unknown turn-failed unknown"),
    ] {
        let thrown = json!({"type": "acpx.error", "message": "No luck.", "phase": "ensure_session",
            "category": category, "errorName": name, "acpCode": code});
        let log = log(&[thrown]);
        assert_eq!(summary(&read(&log)), format!("failed {expected}"));
        if code.is_none() {
            let record = record("r", "failed", json!({"errorCode": "adapter_failed"})).to_string();
            let run = read_folder(&[("r.ndjson", log), ("run.json", record)]);
            assert_eq!(summary(&run), format!("failed {expected}"));
        }
    }
}

#[test]
fn the_servers_codes_and_a_lost_channel_have_categories() {
    for (code, category) in [
        ("acpx_handshake_timeout", "timeout"),
        ("acpx_handshake_transport_lost", "network_error"),
        ("duplex_channel_lost", "network_error"),
    ] {
        let run = read(record("r", "failed", json!({"errorCode": code})).to_string());
        assert_eq!(run.ending(0)["terminationReason"]["category"], category);
    }
    let lost = json!({"type": "acpx.error", "summary": "duplex_channel_lost", "message": "Gone."});
    assert_eq!(ending(&read(log(&[lost]))), "failed turn network_error");
}

#[test]
fn only_a_result_with_a_normal_stop_reason_has_no_finding() {
    for (reason, findings) in [
        ("end_turn", &[][..]),
        ("cancelled", &["info cancelled"]),
        ("refusal", &["warning refusal"]),
        ("max_turn_requests", &["warning limit-reached"]),
        ("out_of_ink", &["warning turn-stopped"]),
    ] {
        let run = read(log(&[say("So"), with(done(), "stopReason", reason)]));
        assert_eq!(run.findings(), findings, "{reason}");
    }
}

#[test]
fn an_unknown_event_or_status_is_told() {
    let (aside, plan) = (json!({"type": "acpx.aside", "text": "Hm"}), json!({"type": "acpx.plan"}));
    let run = read(log(&[aside, plan, done()]));
    assert_has(&run.warnings(), "unknown kind: acpx.aside (1).");
    assert_has(&run.notes(), "unknown kind: acpx.plan (1)");
    let warnings = |status| read(record("r", status, json!({})).to_string()).warnings();
    assert_has(&warnings("evicted"), "run result evicted (1)");
    assert_eq!(warnings("scheduled_retry"), "");
}

#[test]
fn a_cut_off_page_gives_its_whole_records() {
    let log = log(&[session("s"), say("Kept "), say("too."), say("Lost é\u{1}"), done()]);
    let page = page(&log, 0, log.len());
    let lost = page.find("Lost").unwrap();
    for (opening, cut) in (lost - 6..lost + 12).map(|cut| ("", cut)).chain([("[", lost)]) {
        let run = read([opening.as_bytes(), &page.as_bytes()[..cut]].concat());
        assert_eq!(run.turn(0)["steps"][0]["content"], "Kept too.", "{cut}");
        assert_eq!(run.statuses(), ["incomplete"]);
        assert_has(&run.warnings(), "input: it is cut off at line 1");
    }
}

#[test]
fn a_cut_off_page_keeps_its_place_among_the_others() {
    let words = ["one ", "two ", "three ", "four ", "five ", "six"];
    let log = log(&[&words.map(say)[..], &[done()]].concat());
    let line_of = |word| log[..log.find(word).unwrap()].rfind('\n').unwrap() + 1;
    let ends = [0, line_of("three"), line_of("five"), log.len()];
    let [first, second, third] = [0, 1, 2].map(|at| page(&log, ends[at], ends[at + 1]));
    let cut = |page: &str, word| page[..page.find(word).unwrap()].to_owned();
    for (pages, text) in [
        (vec![third.clone(), second.clone(), cut(&first, "two")], "one three four five six"),
        (vec![third.clone(), cut(&second, "four"), first.clone()], "one two three five six"),
        (vec![cut(&second, "four"), first, second, third], "one two three four five six"),
    ] {
        let files: Vec<_> = ["a", "b", "c", "d"].into_iter().zip(pages).collect();
        let run = read_folder(&files);
        assert_eq!(run.turn(0)["final"], text, "{}", run.warnings());
    }
}
