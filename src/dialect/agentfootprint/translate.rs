//! Turns one run's signals into events, settling what only their neighbours can tell.

use std::sync::Arc;

use super::assemble::Run;
use super::signal::{Role, Signal};
use crate::json::Text;
use crate::model::{Event, EventKind, Thread, ToolFault};

#[derive(Default)]
struct Context {
    has_started_turn: bool,
    has_failed: bool,
    /// A refusal that waits for its turn to start.
    denial: Option<Event>,
    /// The error of the model call under way, which a fatal event would reword.
    raw_error: Option<Text>,
    fault: Option<ToolFault>,
    /// The subflow path of each Parallel that is running.
    parallels: Vec<Vec<String>>,
    /// The position of the latest fatal event, unless a turn has begun since.
    last_fatal: Option<usize>,
}

pub(super) fn run(mut run: Run, thread: &mut Thread) {
    let source = thread.source.clone();
    thread.push(EventKind::RunStart, &source, None);
    let mut context = Context::default();
    run.signals().for_each(|signal| context.take(signal, &mut thread.events));
    thread.events.extend(context.denial);

    // A snapshot is of the last run only.
    if let Some(EventKind::Outcome(fatal)) =
        context.last_fatal.map(|at| &mut thread.events[at].kind)
    {
        fatal.raw_error = run.raw_error.or(fatal.raw_error.take());
    }
    if run.is_complete {
        thread.push(EventKind::Settled, &source, None);
    }
}

impl Context {
    fn take(&mut self, Signal { mut event, role, path }: Signal, events: &mut Vec<Event>) {
        event.branch = self.branch(&path);
        match (role, &mut event.kind) {
            (Role::Marks(fault), _) => return self.fault = Some(fault),
            (Role::RawError, EventKind::Retry(error)) => return self.raw_error = error.take(),
            (Role::ParallelStart, _) => return self.parallels.push(path),
            (Role::ParallelEnd, kind) => {
                self.parallels.pop();
                // The branch's own error says more.
                if self.has_failed && matches!(kind, EventKind::Outcome(_)) {
                    return;
                }
            }
            (Role::Denial, _) if !self.has_started_turn => return self.denial = Some(event),
            (Role::Fatal, EventKind::Outcome(fatal)) => {
                fatal.raw_error = self.raw_error.take();
                self.last_fatal = Some(events.len());
            }
            (Role::Offers(tools), _) => {
                events.push(Event::new(EventKind::Offer(tools), event.place.clone()))
            }
            _ => {}
        }

        match &mut event.kind {
            EventKind::TurnStart(_) => {
                (self.has_started_turn, self.has_failed, self.last_fatal) = (true, false, None);
                events.push(event);
                return events.extend(self.denial.take());
            }
            EventKind::Retry(error) => self.raw_error.clone_from(error),
            EventKind::Response(_) => self.raw_error = None,
            EventKind::Call(_) => self.fault = None,
            EventKind::Result(step) => step.fault = self.fault.take().or(step.fault),
            EventKind::Outcome(outcome) => self.has_failed |= outcome.status.is_aborted(),
            _ => {}
        }
        events.push(event);
    }

    /// The branch of the innermost running Parallel that `path` leads into.
    fn branch(&self, path: &[String]) -> Option<Arc<str>> {
        let mut innermost = self.parallels.iter().rev().take(crate::limits::JSON_DEPTH);
        innermost
            .find_map(|parallel| path.strip_prefix(&parallel[..])?.first())
            .map(|name| name.as_str().into())
    }
}
