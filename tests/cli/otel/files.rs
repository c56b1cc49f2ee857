//! How exports are saved and damaged, and traces of hostile shapes.

use serde_json::{Value, json};

use super::build::*;
use crate::support::{assert_has, lines, parse_lines, read, read_folder, read_sample, sample};

const SAMPLE: &str = "otel/provider-outage.jsonl";

fn batches() -> Vec<Value> {
    parse_lines(&std::fs::read_to_string(sample(SAMPLE)).unwrap())
}

#[test]
fn every_way_of_saving_gives_the_same_conversation() {
    let (batches, expected) = (batches(), read_sample(SAMPLE).written);
    let whole =
        json!({"resourceSpans": Vec::from_iter(batches.iter().map(|it| &it["resourceSpans"][0]))});
    let others = [json!({"resourceMetrics": []}), json!({"resourceLogs": []})];
    for text in [
        whole.to_string(),
        format!("{whole:#}"),
        format!("{:#}", json!(batches)),
        format!("{:#}\n{:#}\n", batches[1], batches[0]),
        format!("{}{}", batches[0], batches[1]),
        lines(others.iter().chain(&batches)),
    ] {
        let run = read(&text);
        assert_eq!((&run.written, run.warnings().as_str()), (&expected, ""), "{text}");
    }
}

#[test]
fn spans_are_pooled_across_files_in_any_order_and_counted_once() {
    let spans = [
        chat(30, &[&user("go"), &call("c", "ls"), &answer("c", "a.txt")], &says("done")).under(1),
        agent(1),
        chat(10, &[&user("go")], &call("c", "ls")).under(1),
    ];
    let run = read_folder(&[("a", export(&spans[..2])), ("b", export(&spans[1..]))]);
    assert_eq!(story(&run), ["go > '', ls=a.txt, 'done'"]);
    assert_eq!(run.manifest["counts"], json!({"conversations":1, "runs":1, "events":3, "turns":1}));
    assert_eq!(run.warnings(), "");
    assert_has(&run.notes(), "in/b: dropped 1 repeated span");
}

#[test]
fn a_cut_off_document_gives_the_whole_spans_before_the_cut() {
    let first = &batches()[0];
    for text in [format!("{first:#}"), first.to_string()] {
        let run = read(&text[..text.rfind("gen_ai.input.messages").unwrap()]);
        assert_eq!(story(&run), ["Do the tomatoes need water? > '', soil_moisture=18% at 10 cm"]);
        assert_eq!(run.statuses(), ["incomplete"]);
        assert_has(&run.warnings(), "cut off");
        assert_has(&run.warnings(), "whose parent is not in the input");
    }
}

#[test]
fn a_torn_first_line_costs_only_itself_however_long() {
    let long = export(&[chat(1, &[&user(&"x".repeat(3 << 20))], &says("lost"))]);
    let rest = export(&[chat(9, &[&user("hi")], &says("kept"))]);
    let run = read(format!("{}\n{rest}", &long[..2 << 20]));
    assert_eq!(story(&run), ["hi > 'kept'"]);
    assert_has(&run.warnings(), "skipped 1 record at line 1");
}

#[test]
fn a_document_is_told_from_lines_however_long_its_first_line() {
    for blanks in [0, 1 << 20] {
        let whole = export(&[chat(1, &[&user("hi")], &says("kept"))]);
        let open = whole.trim_end().strip_suffix("]}").unwrap();
        let run = read(format!("{open}{},\n {{\"resource\":", " ".repeat(blanks)));
        assert_eq!(story(&run), ["hi > 'kept'"]);
        assert_has(&run.warnings(), "cut off");
    }
}

#[test]
fn a_trace_without_genai_spans_is_no_conversation() {
    let embedding = json!({"llm.request.type": "embedding", "gen_ai.prompt.0.content": "text"});
    let run = read_spans(&[span(1), span(2).under(1).with_all(embedding)]);
    assert_eq!((run.code, run.written.as_str()), (0, ""));
    assert_eq!(run.manifest["counts"]["events"], 2);
}

#[test]
fn messages_cut_by_a_length_limit_are_a_warning() {
    let cut = asked(1, &[&user("hi")]).with("gen_ai.output.messages", r#"[{"role":"assi"#);
    let run = read_spans(&[cut]);
    assert_eq!(story(&run), ["hi > ''"]);
    assert_eq!(run.turn(0).get("final"), None);
    assert_has(&run.warnings(), "1 span at line 1 whose messages");
    assert_eq!(run.notes(), "");
}

#[test]
fn headers_reach_no_output() {
    let secret = ["Bearer", "only", "in", "headers"].join("-");
    let headers = json!({"llm.headers": secret, "http.request.header.cookie": [secret]});
    let spans = [agent(1), chat(2, &[&user("hi")], &call("c", "ls")), tool(9, "ls").runs("c")];
    let run = read_spans(&spans.map(|span| span.with_all(headers.clone())));
    assert_eq!(run.code, 0);
    assert!(!format!("{run:?}").contains(&secret));
}

#[test]
fn parent_cycles_are_broken_and_reported() {
    let reply = |at| chat(at, &[&user("hi")], &says("hello"));
    let spans =
        [agent(1).under(3), reply(2).under(3), span(3).under(1), reply(99).under(99).trace(2)];
    let run = read_spans(&spans);
    assert_eq!(story(&run), ["hi > 'hello'"; 2]);
    assert_has(&run.warnings(), "2 spans at lines 1, 4 whose parents go round in a circle");
}

#[test]
fn sub_agents_nest_to_any_depth() {
    let link = |at: u64| if at % 2 == 1 { agent(at) } else { tool(at, "delegate") };
    // Each starts before its parent, so that every ancestor is still unknown when it is met.
    let spans = (1..20_000).map(|at| link(at).under((at + 1) % 20_000));
    let run = read_spans(&Vec::from_iter(spans));
    assert_eq!(run.manifest["counts"]["conversations"], 10_000);
    assert_eq!(run.analysis["conversations"][9_999]["parent"], "conv-9999");
}
