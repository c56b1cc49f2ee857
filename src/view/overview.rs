//! A session summed up: its prompts, the files that it changed, and where its time and tokens went.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::call::diff::{Diff, DiffSize};
use super::call::{CallView, split_file_name};
use super::cost::{cost, unpriced};
use super::families::{Families, Stretch, calls_of};
use super::phrases::{self, duration, grouped};
use super::reading_order::{Site, Spot, TurnView};
use crate::model::{Call, Status, ToolFault, ToolKind, ToolStep, Turn, Usage};
use crate::words::{counted, listed};

const SLOWEST: usize = 5;

/// Everything but the turns counts the sub-agents in.
pub(super) struct Overview<'a> {
    pub turns: Vec<TurnView<'a>>,
    /// Each with its label: time, interrupts, failed calls, tokens.
    pub facts: Vec<(&'static str, String)>,
    /// Names the models that its cost leaves out.
    pub unpriced: Option<String>,
    /// What the paths of all the files begin with.
    pub folder: String,
    /// By their paths below that folder, the most changed first.
    pub files: Vec<(String, FileChange)>,
    /// The slowest first, or without times the most used.
    pub tools: Vec<(&'a str, ToolUse)>,
    pub slowest: Vec<SlowCall<'a>>,
}

pub(super) struct FileChange {
    pub calls: usize,
    /// `None` if the recording does not have the text.
    pub size: Option<DiffSize>,
    pub first: Site,
}

#[derive(Default)]
pub(super) struct ToolUse {
    pub calls: usize,
    pub failed: usize,
    pub time_ms: Option<f64>,
}

pub(super) struct SlowCall<'a> {
    pub site: Site,
    pub call: &'a Call,
    time_ms: f64,
}

impl<'a> Overview<'a> {
    pub(super) fn of(families: &Families<'a>, main: Stretch) -> Self {
        let members = families.with_sub_agents(main);
        let (mut tools, mut files) = (BTreeMap::<_, ToolUse>::new(), BTreeMap::new());
        let (mut timed, mut refused) = (Vec::new(), 0);
        for member in &members {
            for (position, turn) in families.turns(member) {
                for (spot, call) in calls_of(turn) {
                    let site = Site { conversation: member.conversation, turn: position, spot };
                    let (tool, time_ms) = result_and_time(turn, spot);
                    let used = tools.entry(call.name.as_str()).or_default();
                    used.calls += 1;
                    used.failed += usize::from(tool.is_some_and(ToolStep::has_failed));
                    used.time_ms = used.time_ms.into_iter().chain(time_ms).reduce(|a, b| a + b);
                    refused +=
                        usize::from(tool.and_then(|it| it.fault) == Some(ToolFault::RefusedByUser));
                    timed.extend(time_ms.map(|time_ms| SlowCall { site, call, time_ms }));
                    if tool.is_some_and(ToolStep::has_succeeded) {
                        note_changes(&mut files, call, site);
                    }
                }
            }
        }
        let mut tools = Vec::from_iter(tools);
        tools.sort_by_key(|(_, used)| Reverse((used.time_ms.map(|it| it as u64), used.calls)));
        timed.retain(|call| call.time_ms > 0.0);
        timed.sort_by(|a, b| b.time_ms.total_cmp(&a.time_ms));
        timed.truncate(SLOWEST);

        let turns = families.turn_views(&members[0]);
        let recorded: Vec<_> = families.turns(&members[0]).map(|(_, turn)| turn).collect();
        let usage_of = |members: &[Stretch]| -> Usage {
            members
                .iter()
                .flat_map(|it| families.turns(it))
                .filter_map(|(_, turn)| turn.usage)
                .sum()
        };
        let sub_agents = counted(members.len() - 1, "sub-agent");
        let with_sub_agents = tokens(&usage_of(&members)).filter(|_| members.len() > 1);
        let facts = [
            ("Time", time(&recorded)),
            ("Interrupts", Some(interrupts(&recorded, refused))),
            ("Failed", failures(&tools)),
            ("Tokens", tokens(&usage_of(&members[..1]))),
            ("In all", with_sub_agents.map(|tokens| format!("{tokens}, with {sub_agents}"))),
        ];
        let facts = facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect();
        let (folder, files) = below_shared_folder(files);
        let unpriced = unpriced(members.iter().map(|it| &families.conversations[it.conversation]));
        Self { turns, facts, unpriced, folder, files, tools, slowest: timed }
    }
}

pub(super) fn prompt_of<'a>(turn_view: &'a TurnView) -> &'a str {
    turn_view.prompt().or(turn_view.branch).unwrap_or("(no prompt recorded)")
}

impl FileChange {
    /// "+30 −4 in 3 calls".
    pub(super) fn extent(&self) -> String {
        let calls = counted(self.calls, "call");
        self.size.map_or(calls.clone(), |size| format!("{size} in {calls}"))
    }
}

impl ToolUse {
    /// "12 calls, 2 failed".
    pub(super) fn counts(&self) -> String {
        let failed = (self.failed > 0).then(|| format!(", {} failed", self.failed));
        counted(self.calls, "call") + &failed.unwrap_or_default()
    }
}

impl SlowCall<'_> {
    /// A call that never returned took at least that long.
    pub(super) fn time(&self) -> String {
        format!(
            "{}{}",
            if self.site.spot.step().is_none() { "≥" } else { "" },
            duration(self.time_ms)
        )
    }

    pub(super) fn gist(&self, chars: usize) -> String {
        CallView::unfinished(self.call).gist(chars)
    }
}

/// A call that never returned counts until the end of its turn.
fn result_and_time(turn: &Turn, spot: Spot) -> (Option<&ToolStep>, Option<f64>) {
    match spot {
        Spot::Step(at) => (turn.steps[at].tool(), turn.steps[at].duration_ms.map(|it| it.max(0.0))),
        Spot::Unfinished(at) => (None, turn.waited_ms(at)),
        Spot::Text(_) => (None, None),
    }
}

fn note_changes(files: &mut BTreeMap<String, FileChange>, call: &Call, first: Site) {
    if !matches!(call.kind(), ToolKind::Edit | ToolKind::Write) {
        return;
    }
    let (facts, mut sizes) = (call.facts(), HashMap::<_, DiffSize>::new());
    for change in &facts.changes {
        let size = sizes.entry(change.path.as_ref()).or_default();
        *size = *size + Diff::between(change.old.as_deref().unwrap_or(""), &change.new).size();
    }
    for path in &facts.paths {
        let file = files.entry(path.clone()).or_insert(FileChange { calls: 0, size: None, first });
        file.calls += 1;
        file.size = file.size.into_iter().chain(sizes.remove(&Some(path))).reduce(|a, b| a + b);
    }
}

fn below_shared_folder(files: BTreeMap<String, FileChange>) -> (String, Vec<(String, FileChange)>) {
    let mut folder = files.keys().next().map_or("", |first| split_file_name(first).0);
    // They are sorted, so what the first shares with the last is shared by all.
    while files.keys().next_back().is_some_and(|last| !last.starts_with(folder)) {
        folder = split_file_name(folder).0;
    }
    let folder = folder.to_owned();
    let below = files.into_iter().map(|(path, change)| (path[folder.len()..].to_owned(), change));
    let mut below: Vec<_> = below.collect();
    below.sort_by_key(|(_, change)| Reverse(change.calls));
    (folder, below)
}

/// "41 min 3 s from 2026-03-01 09:30:00 UTC, of which 12 min 9 s in turns".
fn time(turns: &[&Turn]) -> Option<String> {
    let working = turns.iter().filter_map(|turn| turn.duration_ms).reduce(|a, b| a + b);
    let first = turns.iter().filter_map(|turn| turn.started_ms).min();
    let Some((first, last)) = first.zip(turns.iter().filter_map(|turn| turn.ended_ms).max()) else {
        return working.map(|working| format!("{} in turns", duration(working)));
    };
    let longest = turns.iter().filter_map(|turn| turn.duration_ms).fold(0.0, f64::max);
    let wall = longest.max(last.saturating_sub(first) as f64);
    let share = working.filter(|&working| working < wall);
    let share = share.map(|working| format!(", of which {} in turns", duration(working)));
    Some(format!("{} from {}{}", duration(wall), phrases::utc(first)?, share.unwrap_or_default()))
}

fn interrupts(turns: &[&Turn], refused: usize) -> String {
    let cancelled = turns.iter().filter(|turn| turn.outcome.status == Status::Cancelled).count();
    let parts = [(cancelled, "turn", "cancelled"), (refused, "call", "refused by the user")];
    let parts = parts.into_iter().filter(|(count, ..)| *count > 0);
    let parts = parts.map(|(count, noun, what)| format!("{} {what}", counted(count, noun)));
    parts.reduce(|all, part| format!("{all}, {part}")).unwrap_or("none".to_owned())
}

/// "3 of 40 calls (Bash 2, Edit 1)".
fn failures(tools: &[(&str, ToolUse)]) -> Option<String> {
    let calls = tools.iter().map(|(_, used)| used.calls).reduce(|a, b| a + b)?;
    let mut failing: Vec<_> = tools.iter().filter(|(_, used)| used.failed > 0).collect();
    failing.sort_by_key(|(_, used)| Reverse(used.failed));
    let names = failing.iter().map(|(name, used)| format!("{name} {}", used.failed));
    Some(match failing.iter().map(|(_, used)| used.failed).sum() {
        0 => format!("none of {}", counted(calls, "call")),
        failed @ 1_usize.. => {
            format!("{failed} of {} ({})", counted(calls, "call"), listed(names, failing.len()))
        }
    })
}

/// "1,200 fresh and 9,000 cached in, 310 out, $0.0120".
pub(super) fn tokens(usage: &Usage) -> Option<String> {
    let input =
        usage.fresh_input_tokens().map(grouped).map(|fresh| match usage.cache_read_tokens {
            Some(cached) => format!("{fresh} fresh and {} cached in", grouped(cached)),
            None => format!("{fresh} in"),
        });
    let output = phrases::output_tokens(usage).map(|tokens| tokens + " out");
    [input, output, cost(usage)].into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
}
