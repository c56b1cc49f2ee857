//! A call as the work that it did: a command and its output, a diff, a checklist. Every view shows these
//! blocks, each in its own way.

pub(super) mod colours;
pub(super) mod diff;
mod readable;

use std::borrow::Cow;

use self::diff::Diff;
pub(super) use self::readable::readable;
use crate::model::{
    Call, Plan, PlanItem, Progress, ShellCommand, TextChange, ToolFacts, ToolFault, ToolKind,
    ToolStep,
};
use crate::words::{counted, excerpt};

/// Other arguments stand on one line if they fit in this many bytes.
const SETTINGS_BYTES: usize = 160;
/// What some agents put around a call's error.
const ERROR_TAGS: (&str, &str) = ("<tool_use_error>", "</tool_use_error>");

pub(super) struct CallView<'a> {
    pub call: &'a Call,
    pub kind: ToolKind,
    /// What it looks for or loads, or why it was made.
    pub subject: Option<String>,
    /// The file or folder that it is about. It ends the call's line.
    pub path: Option<String>,
    /// How much it did, such as "+3 −1".
    pub extent: Option<String>,
    pub input: Vec<Block<'a>>,
    pub output: Option<Block<'a>>,
    pub exit_code: Option<i64>,
    /// `None` if it worked, or has no result.
    pub mishap: Option<Mishap>,
}

pub(super) enum Block<'a> {
    Command(String),
    /// The file that the next blocks are about, in a call that has several.
    Path(String),
    Diff(Diff),
    /// A file's content, or indented JSON.
    Text(Cow<'a, str>),
    Markdown(Cow<'a, str>),
    Checklist(Vec<PlanItem>),
    /// Small arguments, as `limit: 20, force: true`.
    Settings(String),
    /// What a command printed, with its colour codes. The header is what the agent put before it.
    Printed {
        header: &'a str,
        text: &'a str,
    },
}

/// Why a call did not do its work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mishap {
    Failed,
    TimedOut,
    Denied,
    Refused,
    NotRun,
}

impl Mishap {
    pub(crate) fn of(tool: &ToolStep) -> Option<Self> {
        match tool.fault {
            Some(ToolFault::Denied) => Some(Self::Denied),
            Some(ToolFault::RefusedByUser) => Some(Self::Refused),
            _ if tool.has_timed_out() => Some(Self::TimedOut),
            _ if tool.has_failed() => Some(Self::Failed),
            _ => tool.not_dispatched.as_ref().map(|_| Self::NotRun),
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Denied => "denied",
            Self::Refused => "refused",
            Self::NotRun => "not run",
        }
    }
}

impl<'a> CallView<'a> {
    /// A call that has no result.
    pub(super) fn unfinished(call: &'a Call) -> Self {
        Self::showing(call, kind_and_facts(call))
    }

    fn showing(call: &'a Call, (kind, facts): (ToolKind, ToolFacts)) -> Self {
        let details = call.details(&facts);
        let is_understood = facts != ToolFacts::default()
            || details.brief.is_some()
            || details.plan.is_some()
            || details.purpose.is_some();
        let ToolFacts { command, mut paths, changes, query, url } = facts;
        let path = if paths.len() == 1 { paths.pop() } else { None };

        let mut input = Vec::from_iter(command.map(|it| Block::Command(command_line(it))));
        input.extend(file_blocks(kind, paths, changes));
        input.extend(details.brief.map(|brief| Block::Markdown(brief.into())));
        input.extend(details.plan.map(|plan| match plan {
            Plan::List(items) => Block::Checklist(items),
            Plan::Prose(text) => Block::Markdown(text.into()),
        }));
        let extent = extent(&input);
        if is_understood {
            input.extend(other_arguments(&details.rest));
        } else {
            let args = call.args.as_ref().filter(|args| args.as_str() != "{}");
            input.extend(args.map(|args| Block::Text(readable(args.as_str()))));
        }
        let subject = [details.purpose, query, url].into_iter().flatten();
        let subject = subject.reduce(|all, next| format!("{all} {next}"));
        Self {
            call,
            kind,
            subject,
            path,
            extent,
            input,
            output: None,
            exit_code: None,
            mishap: None,
        }
    }

    pub(super) fn finished(tool: &'a ToolStep) -> Self {
        let (view, mishap) = (Self::unfinished(&tool.call), Mishap::of(tool));
        let result = tool.result.as_ref();
        let is_text = result.is_some_and(|result| result.as_text().is_some());
        let in_header = tool.exit_code_in_header().filter(|_| view.kind == ToolKind::Shell);
        let output = result.map(|result| result.as_str()).map(|text| match view.kind {
            _ if text.starts_with(ERROR_TAGS.0) && text.ends_with(ERROR_TAGS.1) => {
                let (header, text) = text.split_at(ERROR_TAGS.0.len());
                Block::Printed { header, text: text.trim_end_matches(ERROR_TAGS.1) }
            }
            ToolKind::Shell if in_header.is_some() => {
                let (header, text) = tool.header_and_output();
                Block::Printed { header, text }
            }
            ToolKind::SubAgent if is_text && mishap.is_none() && !text.starts_with(['{', '<']) => {
                Block::Markdown(text.into())
            }
            _ => match readable(text) {
                Cow::Borrowed(text) => Block::Printed { header: "", text },
                json => Block::Text(json),
            },
        });
        Self { output, exit_code: tool.exit_code.or(in_header), mishap, ..view }
    }

    /// Stands for the call where it has neither a subject nor a path. It repeats the start of a block.
    pub(super) fn preview(&self, chars: usize) -> Option<String> {
        let text =
            match self.input.first().filter(|_| self.subject.is_none() && self.path.is_none())? {
                Block::Command(text) | Block::Path(text) | Block::Settings(text) => text.as_str(),
                Block::Text(text) | Block::Markdown(text) => text,
                Block::Checklist(items) => {
                    let current = items.iter().find(|item| item.progress == Progress::Active);
                    &current.or(items.iter().find(|item| item.progress == Progress::Pending))?.text
                }
                Block::Diff(_) | Block::Printed { .. } => return None,
            };
        Some(excerpt(text, chars))
    }

    /// What the call is about, in a few words.
    pub(super) fn gist(&self, chars: usize) -> String {
        let name = self.path.as_deref().map(|path| split_file_name(path).1.to_owned());
        let parts = [self.subject.as_ref().map(|it| excerpt(it, chars)), name, self.preview(chars)];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Whether its result only confirms it, or is something that the agent merely looked at.
    pub(super) fn is_output_routine(&self) -> bool {
        use ToolKind::*;
        let is_routine = match self.kind {
            Read | Search | Fetch => true,
            Edit | Write | Plan => self.extent.is_some(),
            Shell | SubAgent | Question | Other => false,
        };
        is_routine && self.mishap.is_none()
    }
}

fn kind_and_facts(call: &Call) -> (ToolKind, ToolFacts) {
    match call.typed_command() {
        Some(typed) => (ToolKind::Shell, ToolFacts { command: Some(typed), ..<_>::default() }),
        None => (call.kind(), call.facts()),
    }
}

/// A call in about `chars` characters, where it has no more than a line: its command, or else its gist.
pub(crate) fn call_in_brief(call: &Call, chars: usize) -> String {
    let (kind, mut facts) = kind_and_facts(call);
    // The file's name then stands for its changes, so no diff is needed.
    if !facts.paths.is_empty() {
        facts.changes.clear();
    }
    let view = CallView::showing(call, (kind, facts));
    let text = match (view.input.first(), &call.args) {
        (Some(Block::Command(command)), _) => command,
        (Some(Block::Text(_)), Some(args)) if view.path.is_none() && view.subject.is_none() => {
            args.as_str()
        }
        _ => &view.gist(chars),
    };
    excerpt(text, chars)
}

/// How an item of a checklist begins in plain text.
pub(super) fn checkbox(item: &PlanItem) -> &'static str {
    match item.progress {
        Progress::Pending => "[ ] ",
        Progress::Active => "[>] ",
        Progress::Done => "[x] ",
        Progress::Dropped => "[-] ",
    }
}

/// A recorded path's folder, with its final separator, and the name in it. It may be from Windows.
pub(super) fn split_file_name(path: &str) -> (&str, &str) {
    let name = path.trim_end_matches(['/', '\\']).rfind(['/', '\\']).map_or(0, |at| at + 1);
    path.split_at(name)
}

/// A command as it would be typed. A shell that was only started to run a script is left out.
pub(crate) fn command_line(command: ShellCommand) -> String {
    let is_plain = |char: char| char.is_ascii_alphanumeric() || "-_./=:,+@%".contains(char);
    let quoted = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    match command {
        ShellCommand::Script(script) => script,
        ShellCommand::Argv(argv) => match &argv[..] {
            [shell, flag, script] if shell.ends_with("sh") && matches!(&**flag, "-c" | "-lc") => {
                script.clone()
            }
            words => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
        },
    }
}

/// Each change, under the name of its file if that is one of `paths`.
fn file_blocks<'a>(kind: ToolKind, paths: Vec<String>, changes: Vec<TextChange>) -> Vec<Block<'a>> {
    let block = |change: TextChange| match change.old {
        None if kind == ToolKind::Write => Block::Text(change.new.into()),
        old => Block::Diff(Diff::between(&old.unwrap_or_default(), &change.new)),
    };
    let (mut blocks, mut changes) = (Vec::new(), changes.into_iter().peekable());
    for path in paths {
        blocks.push(Block::Path(path.clone()));
        let in_file = std::iter::from_fn(|| changes.next_if(|it| it.path.as_ref() == Some(&path)));
        blocks.extend(in_file.map(block));
    }
    blocks.extend(changes.map(block));
    blocks
}

fn extent(input: &[Block]) -> Option<String> {
    let diffs = input.iter().filter_map(|block| match block {
        Block::Diff(diff) => Some(diff.size()),
        _ => None,
    });
    match input {
        [Block::Text(content)] => Some(counted(content.lines().count(), "line")),
        [Block::Checklist(items)] => {
            let done = items.iter().filter(|item| item.progress == Progress::Done).count();
            Some(format!("{done} of {} done", items.len()))
        }
        _ => diffs.reduce(std::ops::Add::add).map(|size| size.to_string()),
    }
}

fn other_arguments<'a>(rest: &[(String, String)]) -> Option<Block<'a>> {
    let line = rest.iter().map(|(key, json)| format!("{key}: {json}"));
    let line = line.reduce(|all, next| all + ", " + &next)?;
    if line.len() <= SETTINGS_BYTES && !line.contains('\\') {
        return Some(Block::Settings(line));
    }
    let member = |(key, json): &(String, String)| format!("{}:{json}", serde_json::json!(key));
    let object = format!("{{{}}}", rest.iter().map(member).collect::<Vec<_>>().join(","));
    Some(Block::Text(readable(&object).into_owned().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_words_becomes_a_line_that_a_shell_takes_apart_again() {
        let line = |words: &[&str]| {
            command_line(ShellCommand::Argv(words.iter().map(|it| it.to_string()).collect()))
        };
        assert_eq!(line(&["/bin/zsh", "-lc", "ls | wc -l"]), "ls | wc -l");
        assert_eq!(line(&["grep", "-r", "it's $HOME", ""]), r"grep -r 'it'\''s $HOME' ''");
    }
}
