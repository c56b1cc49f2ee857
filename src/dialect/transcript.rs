//! A lone `conversation.json`, or a report that turnscribe wrote, read back.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::{Assembly, Dialect, Ties};
use crate::error::Refusal;
use crate::frame::{Probe, Record, Source};
use crate::json::{self, Fidelity, Text, Value};
use crate::model::{
    AssistantStep, Call, Event, EventKind, Outcome, OwnId, Phase, Status, Termination, Thread,
    ToolStep, TurnEnd, TurnStart, Usage,
};
use crate::place::{Place, split_path};
use crate::wire::analysis::ANALYSIS_FORMAT;
use crate::wire::manifest::MANIFEST_FORMAT;

pub(super) struct Transcript;

pub(super) enum Layout {
    Conversations,
    Analysis,
    Manifest,
    Newer(String),
}

pub(super) enum File {
    Conversations(Vec<(Place, Conversation)>),
    Analysis(Analysis),
    /// The names of a report's other files.
    Manifest(Vec<String>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Conversation {
    id: String,
    session_id: Option<Text>,
    turns: Vec<Turn>,
}

#[derive(Deserialize)]
struct Turn {
    index: Option<f64>,
    steps: Vec<Step>,
    user: Option<Text>,
    derived: Option<String>,
    r#final: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Step {
    Assistant {
        content: Text,
        stop_reason: Option<Text>,
        tool_call_count: Option<f64>,
    },
    Tool {
        name: Text,
        tool_call_id: Option<Text>,
        #[serde(default, deserialize_with = "json::present")]
        args: Option<Value>,
        #[serde(default, deserialize_with = "json::present")]
        result: Option<Value>,
        #[serde(default)]
        error: bool,
        #[serde(default, deserialize_with = "json::present")]
        not_dispatched: Option<Value>,
    },
}

#[derive(Default)]
pub(super) struct Analysis {
    conversations: Vec<Analysed>,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Analysed {
    id: String,
    parent: Option<String>,
    models: Vec<String>,
    advertised_tools: Option<Vec<String>>,
    turns: Vec<Ending>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    status: Status,
    phase: Option<Phase>,
    error: Option<Text>,
    raw_error: Option<Text>,
    error_code: Option<Text>,
    termination_reason: Option<Termination>,
    unfinished_calls: Vec<Unfinished>,
    usage: Option<Tokens>,
    duration_ms: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Unfinished {
    name: Text,
    tool_call_id: Option<Text>,
    args: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    total_input_tokens: Option<u64>,
    cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    severity: String,
    message: String,
    conversation: Option<String>,
    turn: Option<usize>,
}

impl Dialect for Transcript {
    const NAME: &'static str = "transcript";
    type Layout = Layout;
    type File = File;

    fn recognise(probe: &Probe) -> Option<Layout> {
        match probe.get("format").str() {
            Some(ANALYSIS_FORMAT) => Some(Layout::Analysis),
            Some(MANIFEST_FORMAT) => Some(Layout::Manifest),
            Some(format)
                if ["turnscribe.analysis.", "turnscribe.manifest."]
                    .iter()
                    .any(|ours| format.starts_with(ours)) =>
            {
                Some(Layout::Newer(format.to_owned()))
            }
            _ => {
                let first = probe.get("conversations").first();
                let is_ours = first.has("id") && first.get("turns").first().get("steps").is_array();
                is_ours.then_some(Layout::Conversations)
            }
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        let mut file = match layout {
            Layout::Conversations => File::Conversations(Vec::new()),
            Layout::Analysis => File::Analysis(Analysis::default()),
            Layout::Manifest => File::Manifest(Vec::new()),
            Layout::Newer(format) => return Err(Refusal::newer(format)),
        };
        while source.next_document() {
            source.members(|source, key| match (&mut file, key) {
                (File::Conversations(all), "conversations") => {
                    source.items(|source| all.extend(read_conversation(source)));
                }
                (File::Analysis(analysis), "conversations") => {
                    analysis.conversations = source.map_items(item)
                }
                (File::Analysis(analysis), "findings") => {
                    analysis.findings = source.map_items(item)
                }
                (File::Manifest(files), "files" | "kept") => {
                    files.extend(source.parse::<Vec<_>>().unwrap_or_default());
                }
                _ => {}
            });
        }
        Ok(file)
    }

    /// A report's views tell the same story again, and some of them are in a known dialect.
    fn companions(file: &File) -> Vec<String> {
        let File::Manifest(files) = file else { return Vec::new() };
        let is_view = |name: &&String| {
            !["conversation.json", "analysis.json", "manifest.json"].contains(&name.as_str())
        };
        files.iter().filter(is_view).cloned().collect()
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        if probe.get("format").str() == Some(MANIFEST_FORMAT) {
            let names = probe.get("files").items().chain(probe.get("kept").items());
            ties.own(path, names.filter_map(|name| name.str()));
            ties.names_folder = true;
        }
    }

    fn assemble(files: Vec<(Arc<str>, File)>, assembly: &mut Assembly) {
        let (mut transcripts, mut analyses) = (Vec::new(), HashMap::new());
        for (path, file) in files {
            match file {
                File::Conversations(conversations) => transcripts.push((path, conversations)),
                File::Analysis(analysis) => {
                    analyses.insert(split_path(&path).0.to_owned(), (path, analysis));
                }
                File::Manifest(_) => {}
            }
        }
        for (path, conversations) in transcripts {
            let analysis = analyses.remove(split_path(&path).0).map(|(_, analysis)| analysis);
            assembly.threads.extend(threads(&path, conversations, analysis.unwrap_or_default()));
        }
        // A run that failed before its first turn has an analysis and no conversation.json.
        let mut alone: Vec<_> = analyses.into_values().collect();
        alone.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (path, analysis) in alone {
            assembly.threads.extend(threads(&path, Vec::new(), analysis));
        }
    }
}

fn item<T: serde::de::DeserializeOwned>(record: Record) -> Result<Option<T>, json::Flaw> {
    record.parse_as(Fidelity::Verbatim).map(Some)
}

/// Turn by turn, so that a cut costs only the turn that it falls in.
fn read_conversation(source: &mut Source) -> Option<(Place, Conversation)> {
    let place = source.place();
    let (mut id, mut session_id, mut turns) = (None, None, Vec::new());
    source.members(|source, key| match key {
        "id" => id = source.parse(),
        "sessionId" => session_id = source.parse_as(Fidelity::Verbatim),
        "turns" => turns = source.map_items(item),
        _ => {}
    });
    Some((place, Conversation { id: id?, session_id, turns }))
}

fn threads(
    path: &Arc<str>,
    conversations: Vec<(Place, Conversation)>,
    analysis: Analysis,
) -> Vec<Thread> {
    let mut analysed: HashMap<_, _> = analysis
        .conversations
        .into_iter()
        .map(|analysed| (analysed.id.clone(), analysed))
        .collect();
    let faulty_cuts: std::collections::HashSet<_> = (analysis.findings.iter())
        .filter(|finding| finding.rule == "cut-off" && finding.severity != "info")
        .map(|finding| (finding.conversation.as_deref(), finding.turn))
        .collect();

    let mut threads: Vec<Thread> = Vec::new();
    for (place, Conversation { id, session_id, turns }) in conversations {
        let mut thread = Thread { session_id, runs: 1, ..Thread::new(Place::file(path)) };
        let analysed = analysed.remove(&id).filter(|analysed| analysed.turns.len() == turns.len());
        let (mut parent, mut endings) = (None, Vec::new().into_iter());
        if let Some(analysed) = analysed {
            let models =
                analysed.models.into_iter().map(|model| EventKind::Request { model: Some(model) });
            for kind in models.chain(analysed.advertised_tools.map(EventKind::Offer)) {
                thread.push(kind, &place, None);
            }
            (parent, endings) = (analysed.parent, analysed.turns.into_iter());
        }
        for (position, turn) in turns.into_iter().enumerate() {
            let is_faulty = faulty_cuts.contains(&(Some(id.as_str()), Some(position)));
            translate(turn, endings.next(), is_faulty, &place, &mut thread);
        }
        thread.own_id = Some(OwnId { id, given_by: path.clone() });
        adopt(&mut threads, thread, parent.as_deref());
    }

    for finding in analysis.findings.iter().filter(|finding| finding.rule == "run-failed") {
        let error = finding.message.split_once(": ").map(|(_, error)| error.into());
        let place = Place::file(path);
        let failure = Event::new(Outcome { error, ..Status::Failed.into() }.into(), place.clone());
        if threads.is_empty() {
            threads.push(Thread::new(place));
        }
        if let Some(last) = threads.last_mut() {
            last.events.push(failure);
        }
    }
    threads
}

/// A sub-agent follows its parent or an earlier sub-agent of it, so the parent is on the right edge.
fn adopt(mut siblings: &mut Vec<Thread>, thread: Thread, parent: Option<&str>) {
    let is_parent = |thread: &Thread| thread.own_id.as_ref().map(|own| own.id.as_str()) == parent;
    let edge = std::iter::successors(siblings.last(), |thread| thread.sub_agents.last());
    let depth = edge.take(crate::limits::JSON_DEPTH).position(is_parent).map_or(0, |at| at + 1);
    for _ in 0..depth {
        let last = siblings.len() - 1;
        siblings = &mut siblings[last].sub_agents;
    }
    siblings.push(thread);
}

fn translate(
    turn: Turn,
    ending: Option<Ending>,
    is_faulty: bool,
    place: &Place,
    thread: &mut Thread,
) {
    let Turn { index, steps, user, derived, r#final } = turn;
    thread.records += steps.len() as u64;
    let mut push = |kind| thread.push(kind, place, None);
    push(EventKind::TurnStart(TurnStart { user, index, is_derived: derived.is_some() }));
    for step in steps {
        match step {
            Step::Assistant { content, stop_reason, tool_call_count } => {
                let step =
                    AssistantStep { content, stop_reason, tool_call_count, ..Default::default() };
                push(EventKind::from(step));
            }
            Step::Tool { name, tool_call_id: id, args, result, error, not_dispatched } => {
                let call = Call { name: name.clone(), id: id.clone(), args: None };
                push(EventKind::from(Call { name, id, args }));
                let step = ToolStep { call, result, is_error: error, not_dispatched, fault: None };
                push(EventKind::from(step));
            }
        }
    }

    let status = if r#final.is_some() { Status::Completed } else { Status::Incomplete };
    let mut end = TurnEnd { outcome: status.into(), final_answer: r#final, ..TurnEnd::default() };
    let duration_ms = ending.as_ref().and_then(|ending| ending.duration_ms);
    if let Some(ending) = ending {
        for Unfinished { name, tool_call_id: id, args } in ending.unfinished_calls {
            push(EventKind::from(Call { name, id, args }));
        }
        end.totals = ending.usage.map(Usage::from).unwrap_or_default();
        end.outcome = Outcome {
            phase: ending.phase,
            error: ending.error,
            raw_error: ending.raw_error,
            error_code: ending.error_code,
            termination: ending.termination_reason,
            is_termination_recorded: true,
            is_normal_end: !is_faulty,
            ..ending.status.into()
        };
    }
    thread.events.push(Event { duration_ms, ..Event::new(end.into(), place.clone()) });
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let total = tokens.total_input_tokens.unwrap_or(0);
        Self {
            input_tokens: tokens.input_tokens,
            output_tokens: tokens.output_tokens,
            cache_read_tokens: tokens.cache_read_tokens,
            cache_write_tokens: tokens.cache_write_tokens,
            cost_usd: tokens.cost_usd,
            uncounted_input: total.saturating_sub(tokens.input_tokens.unwrap_or(0)),
        }
    }
}
