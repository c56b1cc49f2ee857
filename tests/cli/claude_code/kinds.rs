//! Records and blocks that are rare, passed over or unknown.

use super::*;
use crate::support::assert_has;

#[test]
fn an_unknown_kind_that_may_matter_is_a_warning_with_the_version() {
    for (record, name) in [
        (json!({"type": "voice_prompt"}), "voice_prompt"),
        (system("turn_halted", json!({})), "system/turn_halted"),
        (attachment("aside", json!({"prompt": "And this."})), "attachment/aside"),
        (line("m", json!({"type": "robot_tool_use"}), None, 1), "robot_tool_use"),
        (result("a", json!([{"type": "hologram"}]), false), "tool_result/hologram"),
    ] {
        let version = json!({"sessionId": "s", "version": "9.1.0"});
        let records = [call("a", "Bash"), record];
        let init = with(init("s"), json!({"claude_code_version": "9.1.0"}));
        for run in [
            read(lines(&chain("u", version, &records))),
            read(lines([&init].into_iter().chain(&records))),
        ] {
            assert_has(&run.warnings(), &format!("from Claude Code 9.1.0: {name} (1)"));
        }
    }
}

#[test]
fn bookkeeping_is_silent_if_known_and_otherwise_a_note() {
    let mut records = vec![
        user("go"),
        json!({"type": "last-prompt", "lastPrompt": "go"}),
        json!({"type": "system", "content": "Running a hook"}),
        system("compact_boundary", json!({"content": "Compacted"})),
        attachment("hook_success", json!({"content": "Fine"})),
        attachment("novel_reminder", json!({"content": "Mind the time"})),
        call("a", "Bash"),
        result("a", json!([{"type": "tool_reference"}, {"type": "image"}]), false),
    ];
    let run = read_session(&records);
    assert_eq!((run.warnings(), run.notes()), Default::default());
    records.push(json!({"type": "theme", "shade": 2}));
    let run = read_session(&records);
    assert_eq!(run.warnings(), "");
    assert_has(&run.notes(), "theme (1)");
}

#[test]
fn a_call_that_the_api_ran_is_a_step_that_leaves_the_turn_complete() {
    let call = json!({"type": "server_tool_use", "id": "w", "name": "web_search", "input": {}});
    let hit = json!([{"type": "web_search_result", "title": "Tides", "encrypted_content": "AAAA"}]);
    let error = json!({"type": "web_search_tool_result_error", "error_code": "unavailable"});
    for (content, shown, is_error) in [(hit, "Tides", false), (error, "unavailable", true)] {
        let found =
            json!({"type": "web_search_tool_result", "tool_use_id": "w", "content": content});
        let blocks = [call.clone(), found, text("At noon.")];
        let apart = blocks.clone().map(|block| line("m", block, Some("end_turn"), 5));
        let mut whole = apart[0].clone();
        whole["message"]["content"] = json!(blocks);
        for records in [&apart[..], &[whole]] {
            let run = read_session(records);
            let step = &run.turn(0)["steps"][1];
            assert_eq!((&step["name"], &step["result"]), (&json!("web_search"), &json!(shown)));
            assert_eq!(step["error"] == true, is_error);
            assert_eq!((&run.turn(0)["final"], run.warnings().as_str()), (&json!("At noon."), ""));
        }
    }
}
