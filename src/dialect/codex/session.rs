//! Divides a rollout into sessions and their tasks, and relates forks and sub-agents across files.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::rollout::{Fact, Line, Meta};
use super::task::{Stamp, Task};
use super::tokens::Meter;
use crate::json::{self, Text};
use crate::log::Log;
use crate::model::{Thread, ToolStep};
use crate::place::Place;
use crate::words::{counted, listed};

pub(super) struct Session {
    meta: Meta,
    source: Place,
    /// The sessions that it is a fork of, directly or not.
    ancestors: HashSet<Text>,
    tasks: Vec<Task>,
    records: u64,
}

/// The lines of one session.
struct Span {
    session: Session,
    started_ms: Option<i64>,
    lines: Vec<(Place, Line)>,
}

/// The sessions of one file in which something was said.
pub(super) fn sessions(lines: Vec<(Place, Line)>, log: &mut Log) -> Vec<Session> {
    let mut spans: Vec<Span> = Vec::new();
    for (place, line) in lines {
        match (line.fact, spans.last_mut()) {
            (Fact::Meta(meta), Some(span)) if span.goes_on_after(&meta, line.time_ms) => {
                span.session.ancestors.extend(meta.forked_from_id);
                span.session.records += 1;
            }
            (Fact::Meta(meta), _) => spans.push(Span::new(*meta, place, line.time_ms)),
            (fact, Some(span)) => span.lines.push((place, Line { fact, ..line })),
            (fact, None) => {
                let mut span = Span::new(Meta::default(), place.clone(), None);
                span.session.records = 0;
                span.lines.push((place, Line { fact, ..line }));
                spans.push(span);
            }
        }
    }
    let sessions = spans.into_iter().map(|span| span.into_session(log));
    sessions.filter(|session| !session.tasks.is_empty()).collect()
}

impl Span {
    fn new(meta: Meta, source: Place, started_ms: Option<i64>) -> Self {
        let ancestors = meta.forked_from_id.iter().cloned().collect();
        let session = Session { meta, source, ancestors, tasks: Vec::new(), records: 1 };
        Self { session, started_ms, lines: Vec::new() }
    }

    /// A fork copies its ancestors' headers with fresh times. An older one is a joined file's own.
    fn goes_on_after(&self, meta: &Meta, time_ms: Option<i64>) -> bool {
        let is_ancestor = meta.id.as_ref().is_some_and(|id| self.session.ancestors.contains(id));
        meta.id == self.session.meta.id
            || (is_ancestor && (self.lines.is_empty() || time_ms >= self.started_ms))
    }

    fn into_session(self, log: &mut Log) -> Session {
        let Self { session, lines, .. } = self;
        let records = session.records + lines.len() as u64;
        let mut tasks = Tasks {
            has_prompt_events: lines.iter().any(|(_, line)| matches!(line.fact, Fact::Prompt(_))),
            ..Tasks::default()
        };
        for (place, Line { time_ms, fact }) in lines {
            tasks.take(fact, Stamp { place, time_ms });
        }
        Session { tasks: tasks.into_turns(&session.source, log), records, ..session }
    }
}

#[derive(Default)]
struct Tasks {
    all: Vec<Task>,
    by_id: HashMap<String, usize>,
    has_prompt_events: bool,
    model: Option<String>,
    meter: Meter,
    rolled_back: u64,
}

impl Tasks {
    fn take(&mut self, fact: Fact, at: Stamp) {
        match fact {
            Fact::Model(model) => {
                self.model = Some(model);
                // Old versions name the next turn's model before its prompt.
                if let Some(task) = self.all.last_mut()
                    && (task.is_running() || task.is_waiting())
                {
                    task.model.clone_from(&self.model);
                }
            }
            Fact::TaskStart(id) => {
                self.by_id.extend(id.clone().map(|id| (id, self.all.len())));
                self.open(Task::marked(id, at));
            }
            Fact::TaskEnd { id, end, duration_ms } => {
                let task = match id.and_then(|id| self.by_id.get(&id)) {
                    Some(&named) => &mut self.all[named],
                    None => self.current(&at),
                };
                task.end(*end, at, duration_ms);
            }
            Fact::UserItem(_) if self.has_prompt_events => {}
            Fact::Prompt(text) | Fact::UserItem(text) => {
                if !self.all.last().is_some_and(Task::is_running) {
                    self.open(Task::unmarked(at.clone()));
                }
                self.current(&at).prompt(text, at);
            }
            Fact::Reasoning(summary) => self.current(&at).reason(summary, at),
            Fact::Message(text) => self.current(&at).say(text, at),
            Fact::Call(call) => self.current(&at).call(call, at),
            Fact::Output(output) => self.current(&at).output(output, at),
            Fact::ServerCall(step) => self.current(&at).server_call(step, at),
            Fact::Count(count) => {
                if let Some(usage) = self.meter.count(count) {
                    self.current(&at).count(usage, at);
                }
            }
            Fact::Retry(error) => self.current(&at).retry(error, at),
            Fact::Error(outcome) => self.current(&at).error(*outcome, at),
            Fact::RolledBack(turns) => self.rolled_back = self.rolled_back.saturating_add(turns),
            Fact::Meta(_) | Fact::Other => {}
        }
    }

    fn open(&mut self, mut task: Task) {
        task.model.clone_from(&self.model);
        self.all.push(task);
    }

    /// The last task, ended or not.
    fn current(&mut self, at: &Stamp) -> &mut Task {
        if self.all.is_empty() {
            self.open(Task::unmarked(at.clone()));
        }
        let last = self.all.len() - 1;
        &mut self.all[last]
    }

    fn into_turns(mut self, source: &Place, log: &mut Log) -> Vec<Task> {
        self.all.retain(Task::is_turn);
        self.all.iter_mut().for_each(Task::close_response);
        if self.rolled_back > 0 {
            let turns = counted(self.rolled_back, "turn");
            log.note(source, format!("the transcript keeps {turns} that the user later undid"));
        }
        let unanswered: Vec<_> =
            (1..).zip(&self.all).filter(|(_, task)| task.is_unanswered()).map(|it| it.0).collect();
        if !unanswered.is_empty() {
            let turns = listed(&unanswered, unanswered.len());
            let why = "Codex often saves no error when a request fails";
            log.note(source, format!("no answer was recorded in turn {turns}; {why}"));
        }
        self.all
    }
}

/// Each session's thread, and for a sub-agent the position of its parent.
pub(super) fn threads(mut sessions: Vec<Session>) -> Vec<(Thread, Option<usize>)> {
    let ids = sessions.iter().enumerate().rev();
    let positions: HashMap<_, _> =
        ids.filter_map(|(at, session)| Some((session.meta.id.clone()?, at))).collect();
    count_copied_turns_once(&mut sessions);

    let parents: Vec<_> =
        sessions.iter().map(|session| positions.get(session.meta.parent()?).copied()).collect();
    let starters: HashSet<_> = parents.iter().flatten().collect();
    let tasks = starters.into_iter().flat_map(|&at| &sessions[at].tasks);
    let spawns: HashMap<_, _> = tasks.flat_map(Task::results).filter_map(spawned).collect();

    let thread = |Session { meta, source, tasks, records, .. }| {
        let mut thread = Thread {
            parent_call: meta.id.as_ref().and_then(|id| spawns.get(id)).cloned(),
            session_id: meta.id,
            agent: Some("codex".into()),
            version: meta.cli_version,
            runs: 1,
            records,
            ..Thread::new(source)
        };
        tasks.into_iter().for_each(|task| task.emit(&mut thread.events));
        thread
    };
    sessions.into_iter().map(thread).zip(parents).collect()
}

/// A fork repeats its ancestors' turns. Their tokens stay with the ancestor, if that was read too.
fn count_copied_turns_once(sessions: &mut [Session]) {
    let forked: HashSet<_> = sessions.iter().flat_map(|session| &session.ancestors).collect();
    let mut owners: HashMap<String, HashSet<Text>> = HashMap::new();
    for session in sessions.iter() {
        let Some(id) = session.meta.id.as_ref().filter(|id| forked.contains(id)) else { continue };
        for turn in session.tasks.iter().filter_map(|task| task.id.clone()) {
            owners.entry(turn).or_default().insert(id.clone());
        }
    }
    for Session { tasks, ancestors, .. } in sessions {
        let is_copy = |task: &&mut Task| {
            let owners = task.id.as_ref().and_then(|id| owners.get(id));
            owners.is_some_and(|owners| !owners.is_disjoint(ancestors))
        };
        tasks.iter_mut().filter(is_copy).for_each(Task::forget_usage);
    }
}

/// The session that a call started, and that call's id.
fn spawned(step: &ToolStep) -> Option<(Text, Text)> {
    #[derive(Deserialize)]
    struct Spawned {
        agent_id: Text,
    }
    let result = step.result.as_ref()?.as_str();
    let Spawned { agent_id } =
        result.starts_with('{').then(|| json::parse(result.as_bytes()).ok())??;
    Some((agent_id, step.call.id.clone()?))
}
