//! What a reader wants to know of a call beyond its facts: why it was made, its plan, and the rest of its
//! arguments.

use super::arguments::Arguments;
use super::conversation::Call;
use super::tool_facts::{ShellCommand, ToolFacts};
use super::tool_kind::ToolKind;

const PURPOSE: &str = "description";
/// What a sub-agent is asked to do.
const BRIEF: &[&str] = &["prompt", "message", "task"];
const PLAN: &[&str] = &["todos", "plan", "task_list", "items"];
const PLAN_ITEM: &[&str] = &["content", "step", "title", "text", "subject", "description"];

/// What a call says besides its [`ToolFacts`]. Each argument is in at most one of the two.
#[derive(Default)]
pub(crate) struct CallDetails {
    /// The model's few words on why it runs a command or a sub-agent.
    pub purpose: Option<String>,
    /// A sub-agent's prompt.
    pub brief: Option<String>,
    pub plan: Option<Plan>,
    /// The other arguments, each as its key and its compact JSON.
    pub rest: Vec<(String, String)>,
}

pub(crate) enum Plan {
    List(Vec<PlanItem>),
    /// Markdown, such as a plan that is presented for approval.
    Prose(String),
}

pub(crate) struct PlanItem {
    pub text: String,
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Pending,
    Active,
    Done,
    Dropped,
}

impl Call {
    /// `facts` are this call's own.
    pub(crate) fn details(&self, facts: &ToolFacts) -> CallDetails {
        let (kind, mut details) = (self.kind(), CallDetails::default());
        for (key, value) in Arguments::of(self).members().filter(|(key, _)| !facts.is_from(key)) {
            let is_taken = match kind {
                ToolKind::Shell | ToolKind::SubAgent if key == PURPOSE => {
                    fill(&mut details.purpose, value.string())
                }
                ToolKind::SubAgent if BRIEF.contains(&&*key) => {
                    fill(&mut details.brief, value.string())
                }
                ToolKind::Plan if PLAN.contains(&&*key) => fill(&mut details.plan, plan(value)),
                // A tool that adds one task to a list.
                ToolKind::Plan if key == "subject" => {
                    let task =
                        |text| Plan::List(vec![PlanItem { text, progress: Progress::Pending }]);
                    fill(&mut details.plan, value.string().map(task))
                }
                _ => false,
            };
            if !is_taken {
                details.rest.push((key, value.json().to_owned()));
            }
        }
        details
    }

    /// The command, if the tool is only named after its first word, as where a model types its actions.
    pub(crate) fn typed_command(&self) -> Option<ShellCommand> {
        let arguments = Arguments::of(self);
        let is_typed = |command: &String| {
            command.split_whitespace().next() == Some(&self.name)
                && arguments.members().count() == 1
        };
        arguments.text(&["command"]).filter(is_typed).map(ShellCommand::Script)
    }

    /// What to call the sub-agent that this call starts: "alice: Review the patch", or a part of that.
    pub(crate) fn sub_agent_name(&self) -> Option<String> {
        let arguments = Arguments::of(self);
        let name = arguments.text(&["name", "agent_name", "subagent_type", "agent_type"]);
        let parts = [name.filter(|it| !it.starts_with("general")), arguments.text(&[PURPOSE])];
        let parts = parts.into_iter().flatten().filter(|part| !part.trim().is_empty());
        parts.reduce(|name, purpose| format!("{name}: {purpose}"))
    }
}

/// Puts `value` into an empty `slot`, and tells whether that filled it.
fn fill<T>(slot: &mut Option<T>, value: Option<T>) -> bool {
    slot.is_none() && {
        *slot = value;
        slot.is_some()
    }
}

fn plan(value: Arguments) -> Option<Plan> {
    let item = |item: Arguments| {
        let mut text = item.string().or_else(|| item.text(PLAN_ITEM))?;
        let progress = match item.text(&["status"]).as_deref() {
            Some("completed" | "done") => Progress::Done,
            Some("in_progress" | "in-progress") => Progress::Active,
            Some("cancelled") => Progress::Dropped,
            _ if item.get("completed").json() == "true" => Progress::Done,
            None | Some("pending" | "todo") => Progress::Pending,
            Some(status) => {
                text += &format!(" ({status})");
                Progress::Pending
            }
        };
        Some(PlanItem { text, progress })
    };
    let items: Vec<_> = value.items().map(item).collect::<Option<_>>()?;
    if items.is_empty() { value.string().map(Plan::Prose) } else { Some(Plan::List(items)) }
}
