//! A lone `conversation.json`, or a report that turnscribe wrote, read back.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::{Assembly, Dialect, Ties};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::model::{Call, Event, EventKind, OwnId, Status, StepKind, Thread, TurnEnd, TurnStart};
use crate::place::{Place, split_path};
use crate::wire::analysis::{self, ANALYSIS_FORMAT, AnalysisV1, TurnEnding};
use crate::wire::conversation::{self, ConversationV1, TurnV1};
use crate::wire::manifest::{self, MANIFEST_FORMAT};

pub(super) struct Transcript;

pub(super) enum Layout {
    Conversations,
    Analysis,
    Manifest,
    Newer(String),
}

pub(super) enum File {
    Conversations(Vec<(Place, ConversationV1<'static>)>),
    Analysis(AnalysisV1<'static>),
    /// The names of a report's other files.
    Manifest(Vec<String>),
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
            _ => conversation::is_conversation_file(probe).then_some(Layout::Conversations),
        }
    }

    fn read(layout: Layout, source: &mut Source) -> Result<File, Refusal> {
        match layout {
            Layout::Conversations => Ok(File::Conversations(conversation::read(source))),
            Layout::Analysis => Ok(File::Analysis(analysis::read(source))),
            Layout::Manifest => Ok(File::Manifest(manifest::read_file_names(source))),
            Layout::Newer(format) => Err(Refusal::newer(format)),
        }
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
            ties.own(path, manifest::peek_file_names(probe));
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

fn threads(
    path: &Arc<str>,
    conversations: Vec<(Place, ConversationV1)>,
    mut analysis: AnalysisV1,
) -> Vec<Thread> {
    let mut analysed: HashMap<_, _> = std::mem::take(&mut analysis.conversations)
        .into_iter()
        .map(|analysed| (analysed.id.clone(), analysed))
        .collect();
    let faulty_cuts = analysis.cut_off_turns();

    let mut threads: Vec<Thread> = Vec::new();
    for (place, ConversationV1 { id, session_id, turns }) in conversations {
        let session_id = session_id.map(Cow::into_owned);
        let mut thread = Thread { session_id, runs: 1, ..Thread::new(Place::file(path)) };
        let analysed = analysed.remove(&id).filter(|analysed| analysed.turns.len() == turns.len());
        let (mut parent, mut endings) = (None, Vec::new().into_iter());
        if let Some(analysed) = analysed {
            let models = analysed
                .models
                .iter()
                .map(|model| EventKind::Request { model: Some(model.clone()) });
            let offer = analysed.advertised_tools.map(|tools| EventKind::Offer(tools.into_owned()));
            for kind in models.chain(offer) {
                thread.push(kind, &place, None);
            }
            (parent, endings) = (analysed.parent, analysed.turns.into_iter());
        }
        for (position, turn) in turns.into_iter().enumerate() {
            let is_faulty = faulty_cuts.contains(&(Some(&*id), Some(position)));
            translate(turn, endings.next().map(TurnEnding::from), is_faulty, &place, &mut thread);
        }
        thread.own_id = Some(OwnId { id: id.into_owned(), given_by: path.clone() });
        adopt(&mut threads, thread, parent.as_deref());
    }

    for outcome in analysis.run_failures() {
        let place = Place::file(path);
        let failure = Event::new(outcome.into(), place.clone());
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
    turn: TurnV1,
    ending: Option<TurnEnding>,
    is_faulty: bool,
    place: &Place,
    thread: &mut Thread,
) {
    let TurnV1 { index, steps, user, derived, final_answer } = turn;
    let (user, final_answer) = (user.map(Cow::into_owned), final_answer.map(Cow::into_owned));
    thread.records += steps.len() as u64;
    let mut push = |kind| thread.push(kind, place, None);
    push(EventKind::TurnStart(TurnStart { user, index, is_derived: derived.is_some() }));
    for step in steps {
        match StepKind::from(step) {
            StepKind::Assistant(response) => push(EventKind::Response(response)),
            StepKind::Tool(mut tool) => {
                push(EventKind::from(Call { args: tool.call.args.take(), ..tool.call.clone() }));
                push(EventKind::Result(tool));
            }
        }
    }

    let status = if final_answer.is_some() { Status::Completed } else { Status::Incomplete };
    let mut end = TurnEnd { outcome: status.into(), final_answer, ..TurnEnd::default() };
    let duration_ms = ending.as_ref().and_then(|ending| ending.duration_ms);
    if let Some(ending) = ending {
        ending.unfinished_calls.into_iter().for_each(|call| push(EventKind::from(call)));
        end.totals = ending.usage.unwrap_or_default();
        end.outcome = ending.outcome;
        end.outcome.is_normal_end = !is_faulty;
    }
    thread.events.push(Event { duration_ms, ..Event::new(end.into(), place.clone()) });
}
