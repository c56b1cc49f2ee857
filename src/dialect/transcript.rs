//! A lone `conversation.json`, or a report that turnscribe wrote, read back.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::build::{ConversationBuilder, Ending, Endings, Family, OwnId, TurnStart, link};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::model::{Outcome, Status, StepKind};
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
    Analysis(Box<AnalysisV1<'static>>),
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
            Layout::Analysis => Ok(File::Analysis(Box::new(analysis::read(source)))),
            Layout::Manifest => Ok(File::Manifest(manifest::read_file_names(source))),
            Layout::Newer(format) => Err(Refusal::newer(format)),
        }
    }

    /// A report's views repeat its conversations, and some of them are in a known dialect.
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

    fn assemble(files: Files<File>, assembly: &mut Assembly) {
        let (mut transcripts, mut analyses) = (Vec::new(), HashMap::new());
        for (path, file) in files {
            match file {
                File::Conversations(conversations) => transcripts.push((path, conversations)),
                File::Analysis(analysis) => {
                    analyses.insert(split_path(&path).0.to_owned(), (path, *analysis));
                }
                File::Manifest(_) => {}
            }
        }
        for (path, conversations) in transcripts {
            let analysis = analyses.remove(split_path(&path).0).map(|(_, analysis)| analysis);
            assembly.families.extend(families(&path, conversations, analysis.unwrap_or_default()));
        }
        // A run that failed before its first turn has an analysis and no conversation.json.
        let mut alone: Vec<_> = analyses.into_values().collect();
        alone.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (path, analysis) in alone {
            assembly.families.extend(families(&path, Vec::new(), analysis));
        }
    }
}

fn families(
    path: &Arc<str>,
    conversations: Vec<(Place, ConversationV1)>,
    mut analysis: AnalysisV1,
) -> Vec<Family> {
    let mut analysed: HashMap<_, _> = std::mem::take(&mut analysis.conversations)
        .into_iter()
        .map(|analysed| (analysed.id.clone(), analysed))
        .collect();
    let cut_off = analysis.cut_off_turns();

    let (mut builders, mut positions) = (Vec::new(), HashMap::new());
    for (place, ConversationV1 { id, session_id, turns }) in conversations {
        let mut builder = ConversationBuilder::new(Place::file(path), Endings::Recorded);
        builder.at(place).meta.session_id = session_id.map(Cow::into_owned);
        let mut endings = Vec::new().into_iter();
        if let Some(analysed) = analysed.remove(&id).filter(|it| it.turns.len() == turns.len()) {
            builder.uses_models(&*analysed.models);
            analysed.advertised_tools.into_iter().for_each(|tools| builder.offer(&*tools));
            builder.meta.parent = analysed.parent.and_then(|id| positions.get(&*id).copied());
            endings = analysed.turns.into_iter();
        }
        for (position, turn) in turns.into_iter().enumerate() {
            let is_cut_off = cut_off.contains(&(Some(&*id), Some(position)));
            add_turn(turn, endings.next().map(TurnEnding::from), is_cut_off, &mut builder);
        }
        positions.insert(id.to_string(), builders.len());
        builder.meta.own_id = Some(OwnId { id: id.into_owned(), given_by: path.clone() });
        builders.push(builder);
    }

    let mut families = link(builders);
    for outcome in analysis.run_failures() {
        if families.is_empty() {
            families.push(
                ConversationBuilder::without_runs(Place::file(path), Endings::Recorded).into(),
            );
        }
        let last = families.last_mut().expect("one was just added");
        last.root_mut().at(Place::file(path)).fail_run(outcome);
    }
    families
}

/// `is_cut_off` says that the analysis reported the turn as cut off.
fn add_turn(
    turn: TurnV1,
    analysed: Option<TurnEnding>,
    is_cut_off: bool,
    builder: &mut ConversationBuilder,
) {
    let TurnV1 { index, steps, user, derived, final_answer } = turn;
    let (user, answer) = (user.map(Cow::into_owned), final_answer.map(Cow::into_owned));
    builder.meta.records += steps.len() as u64;
    builder.begin_turn(TurnStart { user, index, is_derived: derived.is_some() });
    for step in steps {
        match StepKind::from(step) {
            StepKind::Assistant(response) => builder.response(*response),
            StepKind::Tool(mut tool) => {
                let call = builder.call(std::mem::take(&mut tool.call));
                builder.answer(call, *tool)
            }
        };
    }

    let Some(TurnEnding { outcome, unfinished_calls, usage, duration_ms }) = analysed else {
        let status = if answer.is_some() { Status::Completed } else { Status::Incomplete };
        return builder.end(Ending::new(status, answer));
    };
    for call in unfinished_calls {
        builder.call(call);
    }
    let outcome = Outcome { is_normal_end: !is_cut_off, ..outcome };
    builder.end(Ending { outcome, answer, totals: usage.unwrap_or_default(), duration_ms });
}
