//! The trajectory files of SWE-agent and of mini-swe-agent. Each holds one turn.

mod document;
mod info;
mod mini;
mod trajectory;

use self::document::Document;
use super::format::{Assembly, Dialect, Files, warn_of_strays};
use super::ties::Ties;
use super::unknown_kinds::UnknownKinds;
use crate::build::ConversationBuilder;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::{Peek, Text, Value};
use crate::model::Call;
use crate::place::split_path;

/// The files that SWE-agent writes beside `NAME.traj`. A patch or a log may quote another format.
const BESIDE: [&str; 6] = ["pred", "patch", "config.yaml", "info.log", "debug.log", "trace.log"];

pub(super) struct SweAgent;

pub(super) struct File {
    conversations: Vec<ConversationBuilder>,
    companions: Vec<String>,
}

impl Dialect for SweAgent {
    const NAME: &'static str = "swe-agent";
    type Layout = ();
    type File = File;

    fn recognise(probe: &Probe) -> Option<()> {
        let is_listed = || is_ours(|key| probe.value.first().get(key));
        (is_ours(|key| probe.get(key)) || is_listed()).then_some(())
    }

    fn read((): (), source: &mut Source) -> Result<File, Refusal> {
        let (mut conversations, mut unknown) = (Vec::new(), UnknownKinds::default());
        let mut read_one = |source: &mut Source| {
            conversations.extend(Document::read(source).into_conversation(&mut unknown));
        };
        while source.next_document() {
            if source.peek().is_array() {
                source.items(&mut read_one);
            } else {
                read_one(source);
            }
        }
        unknown.report(&source.path, None, &mut source.log);
        warn_of_strays(&conversations, &mut source.log);
        Ok(File { conversations, companions: companions_of(&source.path) })
    }

    fn companions(file: &File) -> Vec<String> {
        file.companions.clone()
    }

    fn ties(_: &Probe, path: &str, ties: &mut Ties) {
        ties.own(path, companions_of(path).iter().map(String::as_str));
        // A benchmark's list of patches lies among its runs' folders, and is no recording.
        for beside in [path, split_path(path).0.trim_end_matches('/')] {
            ties.own(beside, ["preds.json", "all_preds.jsonl"]);
        }
    }

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        assembly.add(files.into_iter().flat_map(|(_, file)| file.conversations));
    }
}

fn is_ours<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let is_entry = |it: Peek| it.get("action").is_string() && it.get("observation").is_string();
    let is_message = |it: Peek| it.has("role") && it.get("agent").is_string();
    // `trajectory_format` comes last, so a long or cut-off file must be known by its `info`.
    let is_mini =
        |it: Peek| it.has("mini_version") || (it.has("exit_status") && it.has("model_stats"));
    is_entry(get("trajectory").first())
        || is_entry(get("attempts").first().get("trajectory").first())
        || is_message(get("history").first())
        || get("trajectory_format").str().is_some_and(|it| it.starts_with("mini-swe-agent"))
        || (get("messages").is_array() && is_mini(get("info")))
}

fn companions_of(path: &str) -> Vec<String> {
    let stem = split_path(path).1.strip_suffix(".traj");
    stem.into_iter().flat_map(|stem| BESIDE.map(|ending| format!("{stem}.{ending}"))).collect()
}

/// The call for a command that is recorded as text alone.
fn command_call(name: &str, id: Option<Text>, command: &str) -> Call {
    let args = Value::from_own_json(serde_json::json!({ "command": command }).to_string());
    Call::new(Some(name.into()), id, Some(args))
}
