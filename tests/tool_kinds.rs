//! The kind and the facts of a call, as a user of the library gets them from a recording.

use serde_json::{Value, json};
use turnscribe::{Call, Reader, ShellCommand, ToolFacts, ToolKind};

/// The call that a chat with this one `tool_use` block is read as.
fn call(name: &str, input: Value) -> Call {
    let block = json!({"type": "tool_use", "id": "c1", "name": name, "input": input});
    let chat =
        json!([{"role": "user", "content": "Go"}, {"role": "assistant", "content": [block]}]);
    let report = Reader::new().read_from("chat.json", chat.to_string().as_bytes());
    report.conversations[0].turns[0].unfinished_calls[0].clone()
}

/// The paths, and each change as `[path, old, new]`.
fn edits(name: &str, input: Value) -> Value {
    let facts = call(name, input).facts();
    let changes: Vec<_> = facts.changes.iter().map(|it| json!([it.path, it.old, it.new])).collect();
    json!([facts.paths, changes])
}

#[test]
fn a_well_known_name_gives_the_kind_in_any_spelling() {
    for (kind, names) in [
        ("shell", &["Bash", "bash", "exec_command", "command_execution", "BashOutput"][..]),
        ("edit", &["Edit", "MultiEdit", "apply_patch", "file_change", "replace_in_file"]),
        ("write", &["Write", "write_file"]),
        ("read", &["Read", "read_file"]),
        ("search", &["Grep", "Glob", "LS", "WebSearch", "web_search"]),
        ("fetch", &["WebFetch", "web_fetch", "webfetch"]),
        ("sub-agent", &["Task", "Agent", "spawn_agent"]),
        ("question", &["AskUserQuestion", "request_user_input"]),
        ("plan", &["ExitPlanMode", "TodoWrite", "update_plan"]),
        ("other", &["issue_refund", "mcp__files__read", "read_meter", "unknown-tool"]),
    ] {
        for name in names {
            assert_eq!(call(name, json!({})).kind().as_str(), kind, "{name}");
        }
    }
}

#[test]
fn an_everyday_word_needs_the_argument_of_the_well_known_tool() {
    assert_eq!(call("exec", json!({"command": "ls"})).kind(), ToolKind::Shell);
    assert_eq!(call("exec", json!("await run({command: 1})")).kind(), ToolKind::Other);
    assert_eq!(call("create", json!({"path": "a", "file_text": ""})).kind(), ToolKind::Write);
    assert_eq!(call("create", json!({"ticket": {"file_text": ""}})).kind(), ToolKind::Other);
}

#[test]
fn an_editor_has_the_kind_of_its_command() {
    let editor = |command| call("str_replace_editor", json!({"command": command, "path": "a"}));
    let kinds = ["view", "create", "str_replace", "insert"].map(|command| editor(command).kind());
    assert_eq!(kinds, [ToolKind::Read, ToolKind::Write, ToolKind::Edit, ToolKind::Edit]);
    let facts = editor("view").facts();
    assert_eq!((facts.command, facts.paths), (None, vec!["a".to_owned()]));
}

#[test]
fn a_command_is_a_script_or_an_argument_list() {
    let command = |name, input| call(name, input).facts().command;
    let script = |text: &str| Some(ShellCommand::Script(text.into()));
    assert_eq!(command("Bash", json!({"command": "echo \"é\"\n"})), script("echo \"é\"\n"));
    assert_eq!(command("exec_command", json!({"cmd": "ls"})), script("ls"));
    assert_eq!(command("run_commands", json!({"commands": ["cd a", "ls"]})), script("cd a\nls"));
    let argv = ShellCommand::Argv(vec!["ls".into(), "my files".into()]);
    assert_eq!(command("shell", json!({"command": ["ls", "my files"]})), Some(argv));
}

#[test]
fn each_agents_edit_gives_the_same_change() {
    let edit = json!({"old_string": "x", "new_string": "y"});
    for (name, input) in [
        ("Edit", json!({"file_path": "a", "old_string": "x", "new_string": "y"})),
        ("MultiEdit", json!({"file_path": "a", "edits": [edit]})),
        ("edit", json!({"path": "a", "oldText": "x", "newText": "y"})),
        ("edit", json!({"path": "a", "edits": [{"oldText": "x", "newText": "y"}]})),
        ("edit", json!({"filePath": "a", "oldString": "x", "newString": "y"})),
        ("editor", json!({"command": "str_replace", "path": "a", "old_str": "x", "new_str": "y"})),
    ] {
        assert_eq!(edits(name, input), json!([["a"], [["a", "x", "y"]]]), "{name}");
    }
    let deletion = json!({"command": "str_replace", "path": "a", "old_str": "x"});
    assert_eq!(edits("str_replace_editor", deletion), json!([["a"], [["a", "x", ""]]]));
    let write = json!({"file_path": "a", "content": "y"});
    assert_eq!(edits("Write", write), json!([["a"], [["a", null, "y"]]]));
}

#[test]
fn a_patch_gives_a_change_for_each_hunk_however_it_is_passed() {
    let patch = "*** Begin Patch\n*** Add File: new\n+one\n+*** two\n*** Delete File: gone\n\
        *** Update File: a\n keep\n-x\n+y\n@@ fn f\n\n+z\n*** End of File\n\
        *** Update File: b\n*** Move to: c\n@@\n-x\n*** End Patch\n";
    let expected = json!([
        ["new", "gone", "a", "b", "c"],
        [
            ["new", null, "one\n*** two\n"],
            ["a", "keep\nx\n", "keep\ny\n"],
            ["a", "\n", "\nz\n"],
            ["c", "x\n", ""]
        ]
    ]);
    assert_eq!(edits("apply_patch", json!(patch)), expected);
    assert_eq!(edits("apply_patch", json!({"input": patch})), expected);
    assert_eq!(edits("shell", json!({"command": ["apply_patch", patch]})), expected);
}

#[test]
fn a_file_change_is_read_in_each_of_its_layouts() {
    let read = |changes| edits("file_change", json!({"changes": changes}));
    assert_eq!(read(json!([{"path": "a", "kind": "update"}])), json!([["a"], []]));

    let diff = "--- a\n+++ a\n@@ -1 +1 @@\n-x\n+y\n\\ No newline at end of file\n";
    let expected = json!([["d\\a", "b", "c"], [["d\\a", "x\n", "y\n"], ["b", null, "z"]]]);
    let wrapped = json!({
        "d\\a": {"update": {"unified_diff": diff, "move_path": null}},
        "b": {"add": {"content": "z"}},
        "c": "delete",
    });
    let tagged = json!({
        "d\\a": {"type": "update", "unified_diff": diff},
        "b": {"type": "add", "content": "z"},
        "c": {"type": "delete", "content": "was here"},
    });
    assert_eq!([read(wrapped), read(tagged)], [expected.clone(), expected]);
}

#[test]
fn reads_searches_and_fetches_say_where_and_what() {
    assert_eq!(
        call("read_files", json!({"files": [{"path": "a"}, "b"]})).facts().paths,
        ["a", "b"]
    );
    let grep = call("Grep", json!({"pattern": "fn \\w+", "path": "src"})).facts();
    assert_eq!((grep.query.as_deref(), grep.paths), (Some("fn \\w+"), vec!["src".to_owned()]));
    let fetch = call("WebFetch", json!({"url": "https://shop.example", "prompt": "Sum up"}));
    assert_eq!(fetch.facts().url.as_deref(), Some("https://shop.example"));
}

#[test]
fn arguments_of_another_shape_give_no_facts() {
    for name in ["Bash", "Edit", "Write", "Read", "Grep", "WebFetch", "apply_patch"] {
        for input in [
            json!(null),
            json!("[REDACTED]"),
            json!("{\"command\": \"ls"),
            json!(["ls"]),
            json!({"command": ["ls", 1], "path": 2, "edits": 3, "url": {}, "changes": "a"}),
        ] {
            assert_eq!(call(name, input.clone()).facts(), ToolFacts::default(), "{name} {input}");
        }
    }
    assert_eq!(call("deploy", json!({"command": "up", "path": "a"})).facts(), ToolFacts::default());
}

#[test]
fn a_commands_exit_code_is_read_where_its_format_gives_one() {
    let claude = |text: &str, is_error: bool| {
        let result = json!({"type": "tool_result", "content": text, "is_error": is_error});
        json!({"type": "user", "session_id": "s", "message": {"content": [result]}})
    };
    let rollout = |output: &str| json!({"type": "response_item", "payload": {"type": "function_call_output", "output": output}});
    let exec = json!({"type": "item.completed",
                      "item": {"id": "i", "type": "command_execution", "exit_code": 127}});
    let early = json!({"id": "0", "msg": {"type": "exec_command_end", "exit_code": 4}});
    let pi = |text: &str, is_error: bool| {
        let result = json!({"role": "toolResult", "content": text, "isError": is_error});
        json!({"type": "message_end", "message": result})
    };
    let cases = [
        (claude("Exit code 2\nno such file", true), Some(2)),
        (claude("Exit code 2\nsays the log", false), None),
        (rollout("Exit code: 0\nOutput:\nExit code: 9"), Some(0)),
        (rollout(r#"{"output":"","metadata":{"exit_code":3}}"#), Some(3)),
        (exec, Some(127)),
        (early, Some(4)),
        (pi("no such file\n\nCommand exited with code 1", true), Some(1)),
        (pi("Command exited with code 1", false), None),
    ];
    for (record, exit_code) in cases {
        let report = Reader::new().read_from("run.jsonl", record.to_string().as_bytes());
        let step = report.conversations[0].turns[0].steps[0].tool().unwrap();
        assert_eq!(step.exit_code, exit_code, "{record}");
    }
}
