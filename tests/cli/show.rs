//! `show`: calls by their kind, the summary, turns, `--grep` and the pager.

use serde_json::{Value, json};

use crate::agentfootprint::{answer, call, failure, fatal, prompt, reply, result};
use crate::support::*;
use crate::views::assert_inert;

fn done(name: &str, args: Value, returned: &str) -> [Value; 2] {
    [call("c", name, args), result("c", json!(returned))]
}

fn recording(calls: &[[Value; 2]]) -> Scratch {
    let events = [&[prompt("Go")], calls.concat().as_slice(), &[answer("Done")]].concat();
    Scratch::new().with("log", lines(&events))
}

#[test]
fn a_call_is_shown_by_its_kind() {
    let deep = format!("/srv/{}lamp.rs", "folder/".repeat(30));
    let patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-off\n+on\n*** Delete File: b.txt\n*** End Patch";
    let plan =
        json!([{"step": "Look", "status": "completed"}, {"step": "Mend", "status": "pending"}]);
    let scratch = recording(&[
        done("Read", json!({"file_path": deep}), "the whole file"),
        done("Grep", json!({"pattern": "lit", "path": "src/lamp.rs"}), "many lines"),
        done(
            "Edit",
            json!({"path": "a.rs", "old_string": "a\nb", "new_string": "a\nc", "all": true}),
            "ok",
        ),
        done("apply_patch", json!(patch), "ok"),
        done("Write", json!({"path": "b.txt", "content": "one\n  \"two\"\n"}), "ok"),
        done(
            "shell",
            json!({"command": ["bash", "-lc", "echo \"a b\""]}),
            "Exit code: 3\nOutput:\n a b",
        ),
        done("update_plan", json!({"plan": plan}), "ok"),
        done("stock", json!({"item": "lamp"}), r#"{"left": 4.0}"#),
    ]);
    let shown = scratch.run(&["show", "log"]).stdout;
    let expected = format!(
        r#"
    1 tool  Read …/{}lamp.rs
    2 tool  Grep lit in src/lamp.rs
    3 tool  Edit (+1 −1) a.rs
             a
            -b
            +c
            all: true
    4 tool  apply_patch (+1 −1)
            a.txt
            -off
            +on
            b.txt
    5 tool  Write (2 lines) b.txt
            one
              "two"
    6 tool  shell (exit 3)
         $  echo "a b"
    result   a b
    7 tool  update_plan (1 of 2 done)
            [x] Look
            [ ] Mend
    8 tool  stock
            {{
              "item": "lamp"
            }}
    result  {{
              "left": 4.0
            }}
"#,
        "folder/".repeat(10)
    );
    assert_has(&shown, &expected);
    assert_has(&scratch.run(&["show", "log", "--full"]).stdout, "the whole file");

    scratch.extract(&["log", "--report", "md"]);
    let order = [
        "lamp.rs `\n",
        "```diff\n a\n-b\n+c\n```",
        "(exit 3)",
        "```sh\necho \"a b\"\n```",
        "[x] Look",
    ];
    assert_in_order(&scratch.text("out/report.md"), &order);
}

#[test]
fn an_unfolded_command_can_be_copied() {
    let command = format!("cat <<END\n  {}\nEND", "word ".repeat(50).trim_end());
    let scratch = recording(&[done("Bash", json!({"command": command}), "")]);
    assert_has(&scratch.run(&["show", "log", "--full"]).stdout, &format!("$  {command}\n"));
}

#[test]
fn only_the_colours_of_a_commands_output_reach_the_terminal() {
    let output = "\x1b[31mred\x1b[0m \x1b[2J\x1b[8mshy\x1b]0;title\x07\n#\x1b[m#\x1b[m[group]\n:\x1b[m:error::x";
    let scratch = recording(&[done("Bash", json!({"command": "ls"}), output)]);
    let plain = scratch.run(&["show", "log"]).stdout;
    assert_has(&plain, r"red shy\u{1b}]0;title\u{7}");
    assert_inert(&plain);
    assert_inert(&scratch.run(&["show", "log", "--grep", "r"]).stdout);

    let mut command = scratch.command(&["show", "log"]);
    let painted = scratch.finish(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1")).stdout;
    assert_has(&painted, "\x1b[31mred\x1b[0m shy");
    assert!(!painted.contains("\x1b[2J") && !painted.contains("\x1b]"));
}

#[test]
fn the_headline_is_one_sentence_in_every_view() {
    let error = "<error>No `lamp` is **here**. Look again.\nline two\nline three</error>";
    let scratch = Scratch::new().with("log", lines(&[prompt("Go"), reply("So"), fatal(error)]));
    let printed = scratch.extract(&["log", "--report", "html,md"]).stdout;
    let headline = "The turn failed: No lamp is here.";
    for view in [printed, scratch.run(&["show", "log"]).stdout, scratch.text("out/report.md")] {
        assert_has(&view, &format!("{headline}\n"));
    }
    assert_has(&scratch.text("out/report.html"), &format!("<h1>{headline}</h1>"));
}

#[test]
fn a_headline_that_quotes_the_agent_has_no_markup_either() {
    let words = "I am unable to run `deploy` here.";
    let scratch = Scratch::new().with("log", lines(&[prompt("Go"), reply(words), answer(words)]));
    assert_has(
        &scratch.extract(&["log"]).stdout,
        "could not do: I am unable to run deploy here.\n",
    );
}

#[test]
fn a_failure_outside_any_turn_keeps_its_whole_message() {
    let scratch = Scratch::new().with("log", "Invalid API key. Please run the login again.\n");
    assert_in_order(
        &scratch.run(&["show", "log"]).stdout,
        &["Invalid API key.\n", "Message", "Please run the login again."],
    );
}

#[test]
fn the_summary_has_prompts_interrupts_times_and_totals_with_sub_agents() {
    let shown = Scratch::new().run(&["show", &sample("claude-code/project"), "--summary"]).stdout;
    let expected = "
    Turn 1  completed       15.0 s            Why is the total on invoice 1042 one cent too high?
    Turn 2  cancelled       11.0 s  1 failed  Fix it and push.

      Time  1 min 1 s from 2026-06-02 09:14:00 UTC, of which 26.0 s in turns
Interrupts  1 turn cancelled, 1 call refused by the user
    Failed  1 of 3 calls (Bash 1)
    Tokens  942 fresh and 42,600 cached in, 191 out
    In all  1,570 fresh and 71,000 cached in,";
    let order = [
        expected,
        "with 1 sub-agent",
        "8.0 s  Agent (1 call)",
        "7.0 s  Bash (turn 2, step 2) git push",
    ];
    assert_in_order(&shown, &order);
}

#[test]
fn the_summary_of_eleven_bad_turns_fits_70_lines() {
    let long = "a long line of text ".repeat(30);
    let turn = |turn: usize| {
        let mut events = vec![prompt(&long)];
        for at in 0..20 {
            let path = format!("src/{turn}/{at}.rs");
            let edit =
                done("Edit", json!({"path": path, "old_string": "a", "new_string": "b"}), "ok");
            events.extend(edit.map(|mut event| {
                event["payload"]["durationMs"] = json!(at);
                event
            }));
            events.extend([call("f", &format!("tool{at}"), json!({})), failure("f", &long)]);
        }
        events.push(fatal(&long));
        lines(&events) + "damage\n"
    };
    let scratch = Scratch::new().with("log", (0..11).map(turn).collect::<String>());
    let shown = scratch.run(&["show", "log", "--summary"]).stdout;
    assert_in_order(
        &shown,
        &["FAILED", "Turn 11", "220 of 440 calls", "220 files in src/", "Slowest"],
    );
    assert!(shown.lines().count() <= 70, "{shown}");
}

#[test]
fn a_failed_edit_changes_no_file() {
    let edit = |path| json!({"path": path, "old_string": "a", "new_string": "b\nc"});
    let failed = [call("c", "Edit", edit("src/bad.rs")), failure("c", "no match")];
    let good = done("Edit", edit("src/good.rs"), "ok");
    let shown = recording(&[good.clone(), failed, good]).run(&["show", "log", "--summary"]).stdout;
    assert_has(&shown, "1 file in src/\n            good.rs  +4 −2 in 2 calls\n");
}

#[test]
fn a_range_of_turns_has_its_own_verdict() {
    let fine = |word| [prompt(word), reply("Yes"), answer("Yes")];
    let events = [
        &fine("one")[..],
        &[prompt("two"), reply("So"), fatal("boom")],
        &fine("three"),
        &fine("four"),
    ];
    let scratch = Scratch::new().with("log", lines(&events.concat()));
    let show = |turns| scratch.run(&["show", "log", "--turn", turns]);
    let prompts = |turns| {
        ["one", "two", "three", "four"]
            .map(|it| show(turns).stdout.contains(&format!("user  {it}")))
    };
    assert_eq!(prompts("2-3"), [false, true, true, false]);
    assert_eq!(prompts("3-"), [false, false, true, true]);
    assert_eq!(prompts("4-9"), [false, false, false, true]);
    assert_has(&show("2-3").stdout, "FAILED  The turn failed: boom");
    let elsewhere =
        "OK  No error or warning was found in turns 3 to 4\n Elsewhere  conv-1, turn 2: The turn";
    assert_has(&show("3-4").stdout, elsewhere);
    assert_eq!(["0", "3-2", "5-", "-2", "a"].map(|turns| show(turns).code), [2; 5]);
}

#[test]
fn a_turn_comes_with_the_sub_agents_that_it_started() {
    let show =
        |turn| Scratch::new().run(&["show", &sample("claude-code/project"), "--turn", turn]).stdout;
    assert_has(
        &show("1"),
        "conv-2 · Explore: Find the rounding · sub-agent of conv-1, turn 1, step 2",
    );
    assert!(!show("2").contains("conv-2"));
}

#[test]
fn grep_lists_matches_with_their_places_and_exits_1_on_none() {
    let script = json!({"path": "a.py", "content": "go()\nif __name__ == \"__main__\":\n"});
    let scratch =
        recording(&[done("Write", script, "ok"), done("stock", json!({"left": 4}), "Main store")]);
    let grep = |text| {
        let run = scratch.run(&["show", "log", "--grep", text]);
        (run.code, run.stdout)
    };
    let script = "log:3: conv-1, turn 1, step 1, Write arguments: if __name__ == \"__main__\":\n";
    assert_eq!(grep("\"__main__\""), (0, script.to_owned()));
    assert_eq!(
        grep("MAIN").1,
        format!("{script}log:5: conv-1, turn 1, step 2, stock result: Main store\n")
    );
    assert_eq!(grep("\"left\":4").0, 0);
    assert_eq!(grep("completed"), (1, String::new()));
}

#[test]
fn grep_says_that_it_could_not_search_damage() {
    let scratch = Scratch::new().with("log", lines(&[prompt("Go"), answer("So")]) + "{\"lamp\n");
    let run = scratch.run(&["show", "log", "--grep", "lamp"]);
    assert_eq!(run.code, 1);
    assert_has(&run.stderr, "damaged records were not searched");
}

#[cfg(target_os = "linux")]
#[test]
fn long_output_goes_through_the_pager_only_on_a_terminal() {
    let scratch = recording(&[done("Bash", json!({"command": "ls"}), &"a file\n".repeat(50))]);
    let on_terminal = |flags: &str, pager: &str| {
        let line = format!("stty rows 30 cols 100; \"$BINARY\" show log {flags}");
        let mut script = scratch.program("script", &["-qec", &line, "/dev/null"]);
        script.env("SHELL", "/bin/sh").env("BINARY", env!("CARGO_BIN_EXE_turnscribe"));
        let run = scratch.finish(script.env("PAGER", pager));
        assert_eq!(run.code, 0);
        assert_has(&run.stdout, "a file");
        run.stdout.contains("paged")
    };
    let pager = "sed 's/^/paged/'";
    assert_eq!(
        ["--full", "", "--full --no-pager"].map(|it| on_terminal(it, pager)),
        [true, false, false]
    );
    assert_eq!(["", "no-such-program"].map(|it| on_terminal("--full", it)), [false, false]);
    let piped = scratch.finish(scratch.command(&["show", "log", "--full"]).env("PAGER", pager));
    assert!(!piped.stdout.contains("paged"));
}

#[test]
fn a_typed_action_is_a_command_and_a_result_that_is_json_is_indented() {
    let show = |name| Scratch::new().run(&["show", &sample(name)]).stdout;
    assert_has(&show("swe-agent/cost-limit.traj"), "$  python -m pytest -q\n");
    assert_has(&show("cline/failed-session"), "    \"error\": \"no default printer\",\n");
}

#[test]
fn a_missing_recording_gets_no_all_clear() {
    let scratch = recording(&[]).with("empty", "");
    let printed = scratch.run(&["ci", "log", "empty", "-o", "out"]).stdout;
    for view in [printed, scratch.text("out/report.html")] {
        assert_has(&view, "1 run left no recording");
        assert!(!view.contains("No error or warning was found"));
    }
}

#[test]
fn a_sub_agent_whose_parent_was_left_out_has_turns_to_choose_from() {
    let scratch = Scratch::new();
    let mut run = scratch.extract(&[&sample("claude-code/project")]);
    // The session of two turns becomes the sub-agent of a conversation that has none.
    let rearrange = |list: &Value| {
        let silent = with(with(list[0].clone(), "id", "conv-9"), "turns", json!([]));
        let orphan = with(list[0].clone(), "parent", "conv-9");
        json!([with(list[1].clone(), "parent", Value::Null), silent, orphan])
    };
    run.analysis["conversations"] = rearrange(&run.analysis["conversations"]);
    let conversations = json!({"conversations": rearrange(&run.conversations)});
    let scratch = scratch
        .with("out/analysis.json", run.analysis.to_string())
        .with("out/conversation.json", conversations.to_string());
    assert_has(&scratch.run(&["show", "out", "--turn", "2"]).stdout, "Fix it and push.");
}
