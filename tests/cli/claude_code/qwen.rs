//! Qwen Code's streams, which have Claude Code's records.

use super::*;

fn start() -> Value {
    with(init("s"), json!({"qwen_code_version": "0.15.10"}))
}

fn tokens(input: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": input / 10, "cache_read_input_tokens": input / 2})
}

fn message(id: &str, block: Value, input: u64) -> Value {
    json!({"type": "assistant", "message": {"id": id, "content": [block], "usage": tokens(input)}})
}

fn ends(words: &str, total: u64) -> Value {
    with(success(words), json!({"is_error": false, "usage": tokens(total)}))
}

#[test]
fn an_api_error_fails_the_turn_though_the_result_says_success() {
    let error = "[API Error: 429 Slow down.]";
    for (said, steps) in [("", json!([])), ("Half a", json!(["Half a"]))] {
        let whole = format!("{said}{error}");
        let run = read(lines(&[start(), message("a", text(&whole), 0), ends(&whole, 0)]));
        assert_eq!(summary(&run), "failed failed rate_limited");
        assert_eq!(run.ending(0)["error"], error);
        assert_eq!(column(&run.turn(0)["steps"], "content"), steps);
    }
    assert_eq!(read(lines(&[ends(error, 0)])).statuses(), ["failed"]);

    let quoted = format!("The log says {error}");
    let run = read(lines(&[start(), message("a", text(&quoted), 100), ends(&quoted, 100)]));
    assert_eq!(run.statuses(), ["completed"]);
}

#[test]
fn the_messages_of_one_response_make_one_step() {
    let call = json!({"type": "tool_use", "id": "c", "name": "glob", "input": {}});
    let run = read(lines(&[
        start(),
        message("a", text("Looking."), 0),
        message("b", call, 100),
        result("c", "none", false),
        message("d", text("Nothing."), 100),
        ends("Nothing.", 200),
    ]));
    assert_eq!(column(&run.turn(0)["steps"], "content"), json!(["Looking.", null, "Nothing."]));
}

#[test]
fn a_resumed_turn_has_only_its_own_tokens() {
    let turn = |id, own, total| [start(), message(id, text("ok"), own), ends("ok", total)];
    let expected = json!({"inputTokens": 200, "outputTokens": 20, "cacheReadTokens": 100});
    assert_eq!(read(lines(&turn("b", 200, 300))).ending(0)["usage"], expected);
    for own in [200, 0] {
        let run = read(lines(&[turn("a", 100, 100), turn("b", own, 300)].concat()));
        assert_eq!(run.ending(1)["usage"], expected);
    }
}

#[test]
fn a_declined_permission_is_a_denial() {
    let declined =
        "Qwen Code requires permission to use \"edit\", but that permission was declined.";
    let run = read(lines(&[start(), call("c", "edit"), result("c", declined, true)]));
    assert_eq!(run.faults(), json!(["denied"]));
}

#[test]
fn a_failed_result_has_its_text_in_an_object() {
    let failed = json!({"subtype": "error_during_execution", "is_error": true, "error": {"message": "No key."}});
    assert_eq!(read(lines(&[start(), end(failed)])).ending(0)["error"], "No key.");
}
