//! Prompts that share a message with text that Claude Code added.

use super::*;

#[test]
fn a_prompt_is_kept_whatever_stands_before_it() {
    let wrap = |tag: &str, inner: &str| format!("<{tag}>{inner}</{tag}>");
    let reminder = wrap("system-reminder", "Be brief.");
    let output = wrap("local-command-stdout", "Set.");
    for before in [
        reminder.clone(),
        format!("\n{reminder}\n{}\n", wrap("ide_selection", "let a = 1;")),
        wrap("system-reminder", &format!("Tags look like {reminder}, you see.")),
        wrap("ide_opened_file", "a.rs"),
        wrap("local-command-caveat", "Ignore this.") + &wrap("command-name", "/model") + &output,
        wrap("bash-input", "ls") + &wrap("bash-stdout", "a.rs") + &wrap("bash-stderr", ""),
        "[Request interrupted by user]".to_owned(),
    ] {
        for content in [json!(format!("{before}\nWhy?")), json!([text(&before), text("Why?")])] {
            let run = read_session(&[user("go"), answer("One."), user(content), answer("Two.")]);
            assert_eq!(of_turns(&run, "user"), json!(["go", "Why?"]), "{before}");
        }
    }
    let between =
        read_session(&[user(format!("{reminder}Why?{reminder}")), user(reminder.clone())]);
    assert_eq!(of_turns(&between, "user"), json!(["Why?"]));
    let quoted = format!("Explain {reminder}");
    assert_eq!(read_session(&[user(quoted.clone())]).turn(0)["user"], quoted);
}

#[test]
fn a_document_alone_is_a_prompt() {
    let run = read_session(&[user(json!([{"type": "document", "source": {}}])), answer("Read.")]);
    assert_eq!((&run.turn(0)["user"], run.warnings().as_str()), (&json!("[document]"), ""));
}
