//! A session that is named alone is read with the files of its sub-agents.

use serde_json::{Value, json};

use crate::support::*;

/// A Claude Code file in which `prompt` is answered.
fn claude(session: &str, agent: Option<&str>, prompt: &str) -> String {
    let record = |role: &str, message: Value| {
        json!({
            "type": role, "uuid": format!("{prompt} {role}"), "parentUuid": null, "message": message,
            "sessionId": session, "isSidechain": agent.is_some(), "agentId": agent,
        })
    };
    let answer = json!({"id": prompt, "content": "Done.", "stop_reason": "end_turn"});
    lines(&[record("user", json!({"content": prompt})), record("assistant", answer)])
}

pub fn project() -> Scratch {
    Scratch::new()
        .with("p/s1.jsonl", claude("s1", None, "session"))
        .with("p/s1/subagents/agent-a.jsonl", claude("s1", Some("a"), "below"))
        .with("p/s1/subagents/agent-a.meta.json", "{}")
        .with("p/s1/subagents/workflows/w/agent-b.jsonl", claude("s1", Some("b"), "nested"))
        .with("p/agent-c.jsonl", claude("s1", Some("c"), "beside"))
        .with("p/s2.jsonl", claude("s2", None, "another session"))
        .with("p/agent-d.jsonl", claude("s2", Some("d"), "another's agent"))
}

pub fn prompts(run: &Run) -> Vec<&str> {
    all_turns(&run.conversations).filter_map(|turn| turn["user"].as_str()).collect()
}

#[test]
fn a_session_gets_its_own_sub_agents_and_no_others() {
    let scratch = project();
    let mut in_folder = scratch.command(&["s1.jsonl", "-o", "../out"]);
    in_folder.current_dir(scratch.path("p"));
    for run in [scratch.extract(&["p/s1.jsonl"]), scratch.finish(&mut in_folder)] {
        assert_eq!(prompts(&run), ["session", "below", "nested", "beside"]);
        let parents = column(&run.analysis["conversations"], "parent");
        assert_eq!(parents, json!([null, "conv-1", "conv-1", "conv-1"]));
        assert_has(&run.notes(), "s1.jsonl: read with 3 more files of its session.");
    }
}

#[test]
fn a_sub_agent_that_is_also_named_is_read_once() {
    let scratch = project();
    let absolute = scratch.path("p/s1");
    for folder in ["p/s1", "./p/s1", absolute.to_str().unwrap()] {
        assert_eq!(prompts(&scratch.extract(&["p/s1.jsonl", folder])).len(), 4, "{folder}");
    }
}

#[test]
fn a_recorded_id_leads_to_no_other_folder() {
    let scratch = project().with("q/s.jsonl", claude("../p/s1", None, "session"));
    assert_eq!(prompts(&scratch.extract(&["q/s.jsonl"])), ["session"]);
}

#[test]
fn a_sub_agent_whose_file_is_gone_is_noted() {
    let record = |role: &str, block: Value| json!({"type": role, "uuid": role, "sessionId": "s", "message": {"content": [block]}});
    let call = record("assistant", json!({"type": "tool_use", "id": "c", "name": "Agent"}));
    let result = record("user", json!({"type": "tool_result", "tool_use_id": "c", "content": "4"}));
    let run = read(lines(&[call, with(result, "toolUseResult", json!({"agentId": "a"}))]));
    assert_has(&run.notes(), "it started 1 sub-agent whose steps and tokens are in no input");
}

/// A Codex rollout in which `id` is the prompt too, and which starts the session `child`.
fn codex(id: &str, parent: Option<&str>, child: &str) -> String {
    let started =
        json!({"type": "SubAgentActivity", "id": "c", "kind": "started", "agent_thread_id": child});
    lines(&[
        json!({"type": "session_meta", "payload": {"id": id, "parent_thread_id": parent}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": id}}),
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": started}}),
    ])
}

#[test]
fn a_rollout_gets_the_sub_agents_of_later_days_and_names_a_missing_one() {
    let scratch = Scratch::new()
        .with("s/2026/05/31/rollout-root.jsonl", codex("root", None, "child"))
        .with("s/2026/05/31/rollout-other.jsonl", codex("other", None, "none"))
        .with("s/2026/06/02/rollout-child.jsonl", codex("child", Some("root"), "leaf"))
        .with("s/2026/06/02/rollout-leaf.jsonl", codex("leaf", Some("child"), "lost"));
    let run = scratch.extract(&["s/2026/05/31/rollout-root.jsonl"]);
    assert_eq!(prompts(&run), ["root", "child", "leaf"]);
    assert_has(&run.notes(), "rollout-leaf.jsonl: it started 1 sub-agent whose steps and tokens");
}
