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

fn project() -> Scratch {
    Scratch::new()
        .with("p/s1.jsonl", claude("s1", None, "session"))
        .with("p/s1/subagents/agent-a.jsonl", claude("s1", Some("a"), "below"))
        .with("p/s1/subagents/agent-a.meta.json", "{}")
        .with("p/s1/subagents/workflows/w/agent-b.jsonl", claude("s1", Some("b"), "nested"))
        .with("p/agent-c.jsonl", claude("s1", Some("c"), "beside"))
        .with("p/s2.jsonl", claude("s2", None, "another session"))
        .with("p/agent-d.jsonl", claude("s2", Some("d"), "another's agent"))
}

fn prompts(run: &Run) -> Vec<&str> {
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
        assert_has(&run.notes(), "s1.jsonl: read with 3 files of its sub-agents.");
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
