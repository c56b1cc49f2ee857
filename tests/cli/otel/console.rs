//! What Python's and Node's console exporters print.

use serde_json::Value;

use super::build::story;
use crate::support::{Scratch, assert_has, read, read_sample, sample};

const NODE: &str = "otel/node-console.txt";
const PYTHON: &str = "otel/python-console.txt";

fn text(name: &str) -> String {
    std::fs::read_to_string(sample(name)).unwrap()
}

#[test]
fn the_samples_read_without_a_warning() {
    let (node, python) = (read_sample(NODE), read_sample(PYTHON));
    assert_eq!(node.turn(0)["steps"][1]["result"]["last"], "21:40");
    assert_eq!(node.ending(0)["error"], "Overloaded");
    assert_eq!(python.turn(0)["final"], "Leave the dough for about");
    assert_eq!(python.findings(), ["warning answer-truncated"]);
    for run in [node, python] {
        assert_eq!(run.warnings(), "");
        assert_has(&run.notes(), "passed over 2 lines of other output");
    }
}

#[test]
fn other_output_changes_nothing_even_when_strict() {
    let noise =
        "it's {\n{\"level\":30}\n{\n  pool: 'db'\n}\nif (x) {\n  [1/3] }\nA streamed answer";
    for name in [NODE, PYTHON] {
        let plain = text(name);
        for changed in [
            plain.replace("\n{\n", &format!("\n{noise}{{\n")),
            plain.replace("links", "\u{1b}[32mlinks\u{1b}[39m"),
            plain.replace(",\n", ",\nWARN from another thread\n"),
            plain.replace('\n', "\r\n"),
            plain.replace('\n', "\n    "),
        ] {
            let run = Scratch::new().with("in", &changed).extract(&["in", "--strict"]);
            assert_eq!((run.code, run.warnings().as_str()), (0, ""), "{changed}");
            assert_eq!(run.written, read_sample(name).written, "{changed}");
        }
    }
}

#[test]
fn pythons_records_may_be_on_one_line_or_in_a_list() {
    let text = text(PYTHON);
    let json = &text[text.find('{').unwrap()..=text.rfind('}').unwrap()];
    let records = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    let records = Vec::from_iter(records.map(Result::unwrap));
    for saved in [crate::support::lines(&records), Value::from(records).to_string()] {
        assert_eq!(read(saved).written, read_sample(PYTHON).written);
    }
}

#[test]
fn a_span_that_is_cut_off_costs_only_itself() {
    let text = text(NODE);
    let (cut, next) = (text.find("  name: 'ai.toolCall'").unwrap(), text.rfind("\n{\n").unwrap());
    let run = read([&text[..cut], &text[next..]].concat());
    assert_eq!(story(&run), ["When is the last ferry to the island? > ''"]);
    assert_eq!(run.statuses(), ["failed"]);
    assert_has(&run.warnings(), "skipped 1 record at line 33");
}

#[test]
fn messages_that_node_shortened_are_a_warning() {
    let run = read(text(NODE).replacen("island?\"}]}]'", "isl'... 9 more characters", 1));
    assert_eq!(run.turn(0)["user"], "When is the last ferry to the island?");
    assert_has(&run.warnings(), "1 span at line 2 whose messages Node's console shortened");
}

#[test]
fn source_code_that_names_a_trace_is_no_recording() {
    let run = read("const context = {\n  traceId: '1',\n  id: next(),\n};\n");
    assert_has(&run.stderr, "no known format");
}
