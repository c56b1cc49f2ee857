//! Joins a task's two files. The history has the steps, and the screen has the endings and tokens.

use std::collections::{BTreeMap, VecDeque};

use super::markup::TOOLS;
use super::results::tool_step;
use crate::build::{CallId, ConversationBuilder, Ending, Endings, Reply, Stamp};
use crate::json::Text;
use crate::log::Log;
use crate::model::{Call, Count, Status, ToolStep, Usage};
use crate::place::{Place, split_path};
use crate::words::counted;

/// A task as one of its two files tells it.
pub(super) struct Side {
    file: Place,
    pub records: usize,
    pub turns: Vec<Turn>,
}

pub(super) struct Turn {
    prompt: Option<Text>,
    start: Stamp,
    pub steps: Vec<(Stamp, Step)>,
    /// `None` if this file says nothing of it.
    pub ending: Option<Ending>,
    pub end: Stamp,
    /// The screen's sum, which replaces the figures of the steps.
    pub usage: Usage,
    /// The error of each request that was sent again.
    pub retries: Vec<Option<Text>>,
}

pub(super) enum Step {
    /// On a screen there is one for each request, which stays empty if no reply came.
    Response(Box<Reply>),
    Result {
        tool: Option<Text>,
        id: Option<Text>,
        text: Text,
        flag: Option<bool>,
    },
}

impl Side {
    pub(super) fn new(file: Place, records: usize) -> Self {
        Self { file, records, turns: Vec::new() }
    }

    /// The last turn. If there is none, one without a prompt begins at `stamp`.
    pub(super) fn turn(&mut self, stamp: &Stamp) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn::new(None, stamp));
        }
        self.turns.last_mut().expect("there is a turn")
    }

    fn first_prompt(&self) -> Option<&Text> {
        self.turns.first()?.prompt.as_ref()
    }
}

impl Turn {
    pub(super) fn new(prompt: Option<Text>, start: &Stamp) -> Self {
        Self {
            prompt: prompt.filter(|prompt| !prompt.is_empty()),
            start: start.clone(),
            steps: Vec::new(),
            ending: None,
            end: start.clone(),
            usage: Usage::default(),
            retries: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, stamp: Stamp, step: Step) {
        self.end = stamp.clone();
        self.steps.push((stamp, step));
    }

    pub(super) fn status(&self) -> Status {
        self.ending.as_ref().map_or(Status::Incomplete, |ending| ending.outcome.status)
    }

    fn replies(&mut self) -> impl DoubleEndedIterator<Item = &mut Reply> {
        self.steps.iter_mut().filter_map(|(_, step)| match step {
            Step::Response(reply) => Some(&mut **reply),
            Step::Result { .. } => None,
        })
    }

    /// This turn of the history, with what the screen adds.
    fn with_screen(mut self, screen: Self) -> Self {
        // The CLI can exit before its last response reaches the history.
        if let Some(answer) = screen.ending.as_ref().and_then(|ending| ending.answer.as_ref()) {
            let is_closed = self.status() == Status::Completed
                || matches!(self.steps.last(), Some((_, Step::Response(_))));
            let last = self.replies().next_back().and_then(|reply| reply.text.as_ref());
            if !(is_closed && last.is_some_and(|text| text.contains(&**answer))) {
                let reply = Reply { text: Some(answer.clone()), ..Reply::default() };
                self.add(screen.end.clone(), Step::Response(Box::new(reply)));
            }
        }
        self.start.time = screen.start.time.or(self.start.time);
        if screen.ending.is_some() {
            let time = screen.end.time.max(self.end.time);
            (self.ending, self.end) = (screen.ending, Stamp::new(screen.end.place, time));
        }
        Self { usage: screen.usage, retries: screen.retries, ..self }
    }
}

/// One conversation for each task. A history and a screen are of one task if they share a folder.
pub(super) fn join(
    histories: Vec<Side>,
    screens: Vec<Side>,
    log: &mut Log,
) -> Vec<ConversationBuilder> {
    let mut folders = BTreeMap::<String, [Vec<Side>; 2]>::new();
    for (kind, sides) in [histories, screens].into_iter().enumerate() {
        for side in sides {
            folders.entry(split_path(side.file.path()).0.to_owned()).or_default()[kind].push(side);
        }
    }
    let mut tasks = Vec::new();
    for [histories, mut screens] in folders.into_values() {
        // Where the files of several tasks were gathered, only their prompts tell them apart.
        let is_one_task = histories.len() == 1 && screens.len() == 1;
        for history in histories {
            let is_own =
                |screen: &Side| is_one_task || screen.first_prompt() == history.first_prompt();
            let screen = screens.iter().position(is_own).map(|at| screens.remove(at));
            tasks.push(build(Some(history), screen, log));
        }
        tasks.extend(screens.into_iter().map(|screen| build(None, Some(screen), log)));
    }
    tasks
}

fn build(history: Option<Side>, mut screen: Option<Side>, log: &mut Log) -> ConversationBuilder {
    let sides = || history.iter().chain(&screen);
    let file = sides().next().expect("a task has a file").file.clone();
    let mut builder = ConversationBuilder::new(file.clone(), Endings::Recorded);
    builder.meta.records = sides().map(|side| side.records as u64).sum();

    for turn in screen.iter_mut().flat_map(|screen| &mut screen.turns) {
        builder.uses_models(turn.replies().filter_map(|reply| reply.model.as_ref()));
        let is_reply = |reply: &Reply| {
            reply.text.is_some() || reply.usage.is_some_and(|it| it.output_tokens > Some(0))
        };
        turn.steps.retain(|(_, step)| matches!(step, Step::Response(reply) if is_reply(reply)));
    }
    let turns = match (history, screen) {
        (Some(mut history), Some(screen)) => {
            if history.turns.len() != screen.turns.len() {
                let (own, shown) = (counted(history.turns.len(), "turn"), screen.turns.len());
                let counts = format!("it has {own} and {} has {shown}", screen.file.path());
                log.warn(&file, format!("{counts}, so they were paired by their prompts"));
            }
            history.turns.iter_mut().flat_map(Turn::replies).for_each(|reply| reply.usage = None);
            pair(history.turns.into(), screen.turns.into())
        }
        (Some(history), None) => {
            log.note(&file, "requests that failed are not in it; add the task's ui_messages.json");
            history.turns
        }
        (None, screen) => {
            let advice = "add the task's api_conversation_history.json";
            log.note(&file, format!("calls and results are not in it; {advice}"));
            screen.map(|screen| screen.turns).unwrap_or_default()
        }
    };
    let mut task = Task { builder, waiting: VecDeque::new() };
    turns.into_iter().for_each(|turn| task.add(turn));
    task.builder
}

/// Pairs turns in order. A file that has more gives up those before the other's next prompt.
///
/// Prompts need not be equal, because the history rewrites those that mention a file.
fn pair(mut history: VecDeque<Turn>, mut screen: VecDeque<Turn>) -> Vec<Turn> {
    /// The most turns in a row that one file can lack.
    const REACH: usize = 1000;
    let mut turns = Vec::new();
    while !history.is_empty() && !screen.is_empty() {
        let (longer, shorter) = match history.len() > screen.len() {
            true => (&mut history, &screen),
            false => (&mut screen, &history),
        };
        let mut candidates = longer.iter().take((longer.len() - shorter.len()).min(REACH) + 1);
        let unpaired = candidates.position(|turn| turn.prompt == shorter[0].prompt);
        turns.extend(longer.drain(..unpaired.unwrap_or(0)));
        let both = history.pop_front().zip(screen.pop_front());
        turns.extend(both.map(|(turn, shown)| turn.with_screen(shown)));
    }
    turns.into_iter().chain(history).chain(screen).collect()
}

struct Task {
    builder: ConversationBuilder,
    /// The last response's calls that have no result yet.
    waiting: VecDeque<CallId>,
}

impl Task {
    fn add(&mut self, turn: Turn) {
        self.builder.at(turn.start).prompt_or_derive(turn.prompt);
        turn.retries.into_iter().for_each(|error| self.builder.retry(error));
        for (stamp, step) in turn.steps {
            match step {
                Step::Response(reply) => self.add_response(stamp, *reply),
                Step::Result { tool, id, text, flag } => {
                    self.add_result(stamp, Call::new(tool, id, None), text, flag);
                }
            }
        }
        let ending = turn.ending.unwrap_or_default();
        self.builder.at(turn.end).end(Ending { totals: turn.usage, ..ending });
    }

    fn add_response(&mut self, stamp: Stamp, mut reply: Reply) {
        let (builder, calls) = (&mut self.builder, std::mem::take(&mut reply.calls));
        builder.assume_request();
        let step = builder.at(stamp).reply(reply);
        builder.response_mut(step).tool_call_count = Some(Count::Whole(calls.len() as u64));
        self.waiting = calls.into_iter().map(|call| builder.call(call)).collect();
    }

    /// The last response's calls come first, since one that was never run must not take the result
    /// of a later call. A header that names no tool, such as `[subagents]`, answers the next call.
    fn add_result(&mut self, stamp: Stamp, named: Call, text: Text, flag: Option<bool>) {
        let builder = self.builder.at(stamp);
        let mut find = |fits: &dyn Fn(&Call) -> bool| {
            self.waiting.iter().position(|&call| fits(builder.call_mut(call)))
        };
        let position = match &named.id {
            Some(_) => find(&|call| call.id == named.id),
            None => find(&|call| call.name == named.name)
                .or_else(|| find(&|_| !TOOLS.contains(&&*named.name))),
        };
        match position.and_then(|at| self.waiting.remove(at)) {
            Some(call) => {
                let step = tool_step(&builder.call_mut(call).name, text, flag);
                builder.answer(call, step)
            }
            None => {
                let step = tool_step(&named.name, text, flag);
                builder.result(ToolStep { call: named, ..step })
            }
        };
    }
}
