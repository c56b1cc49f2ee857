//! Sub-agents: their prompts, and what they copy from their parents.

use serde_json::{Value, json};

use super::*;

fn child_header() -> Value {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "s"}}});
    json!({"id": "child", "source": source})
}

fn letter(author: &str, recipient: &str, secret: &str) -> Value {
    let content = json!([{"text": "Payload:\n"}, {"encrypted_content": secret}]);
    item(
        json!({"type": "agent_message", "author": author, "recipient": recipient, "content": content}),
    )
}

fn users(run: &Run) -> Value {
    all_turns(&run.conversations).map(|turn| turn["user"].clone()).collect()
}

#[test]
fn a_message_from_another_agent_is_a_prompt_unless_it_comes_from_below() {
    let run = read(lines(&[
        line("session_meta", child_header()),
        start("a"),
        message("user", "Context that Codex added."),
        letter("/root", "/root/a", "Sort them."),
        letter("/root/a/helper", "/root/a", "Sorted."),
        complete("Done."),
        letter("/root/ab", "/root/a", "Between turns."),
        start("b"),
        letter("/root", "/root/a", &"gA0-".repeat(30)),
        complete("Done."),
    ]));
    let second = "Payload:\nBetween turns.\n\nPayload:\n[encrypted]";
    assert_eq!(users(&run), json!(["Payload:\nSort them.", second]));
}

#[test]
fn the_parents_running_turn_is_not_the_sub_agents() {
    let records = |header: Value, own_start: Value| {
        let copy = [meta("s"), start("p"), prompt("Delegate."), call("spawn")];
        let own = [own_start, letter("/root", "/root/a", "Count."), say("Two."), complete("Two.")];
        [&[line("session_meta", header)], &copy[..], &own].concat()
    };
    let marked = records(with(child_header(), "subagent_history_start_ordinal", 5), start("c"));
    let marked = (0..).zip(marked).map(|(at, line)| with(line, "ordinal", at)).collect();
    let caused = event(json!({"type": "task_started", "turn_id": "c", "root_turn_id": "p"}));
    for records in [marked, records(child_header(), caused)] {
        let run = read(lines(&records));
        assert_eq!(users(&run), json!(["Payload:\nCount."]));
        assert_eq!(run.findings(), [""; 0]);
    }
}

#[test]
fn a_replay_of_the_parent_counts_once_though_it_is_no_fork() {
    let parent = [vec![meta("s")], task("a", 100)].concat();
    let child =
        [vec![line("session_meta", child_header())], parent.clone(), task("b", 300)].concat();
    let run = read_folder(&[("1", lines(&parent)), ("2", lines(&child))]);
    assert_eq!(column(&run.conversations, "sessionId"), json!(["s", "child"]));
    assert_eq!(input_tokens(&run), json!([100, null, 200]));
}
