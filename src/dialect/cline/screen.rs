//! `ui_messages.json`: what a task showed its user. Only this tells of requests that failed.

use super::event::{Entry, Event};
use super::task::{Side, Step, Turn};
use crate::build::{Ending, Reply, Stamp};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::frame::Source;
use crate::json::Text;
use crate::model::Status;
use crate::place::Place;

/// The tasks in these records. What the CLI prints can hold several.
pub(super) fn read(entries: Vec<Entry>, source: &Source, unknown: &mut UnknownKinds) -> Vec<Side> {
    let (mut screens, mut entries) = (Vec::<Screen>::new(), entries.into_iter().peekable());
    while let Some(Entry { stamp, is_partial, event }) = entries.next() {
        // The CLI may print a record again as it grows.
        if is_partial && entries.peek().is_some_and(|next| next.stamp.time == stamp.time) {
            continue;
        }
        if screens.is_empty() || matches!(event, Event::Task(_)) {
            screens.push(Screen::new(Place::file(&source.path)));
        }
        let screen = screens.last_mut().expect("one has begun");
        screen.side.records += 1;
        screen.add(stamp, event, unknown);
    }
    screens.into_iter().map(|screen| screen.finish(source.is_whole())).collect()
}

struct Screen {
    side: Side,
    /// The last question since the last request was an approval, so feedback goes to its call.
    is_approving: bool,
    /// Where the last record is, if that is an approval which the task waits for.
    waits_at: Option<Stamp>,
    /// A picked option is a prompt that gets no record of its own.
    choice: Option<Text>,
}

impl Screen {
    fn new(file: Place) -> Self {
        Self { side: Side::new(file, 0), is_approving: false, waits_at: None, choice: None }
    }

    fn add(&mut self, stamp: Stamp, event: Event, unknown: &mut UnknownKinds) {
        if !matches!(event, Event::Resumption) {
            self.waits_at = None;
        }
        match event {
            Event::Task(text) => self.prompt(&text, &stamp),
            Event::Text(text) if self.side.turns.is_empty() => self.prompt(&text, &stamp),
            Event::Feedback(text) if !self.is_approving => self.prompt(&text, &stamp),
            Event::Text(text) if text.trim().is_empty() => {}
            Event::Text(text) => Text::add_paragraph(&mut self.reply(&stamp).text, text),
            Event::Reasoning(text) => Text::add_paragraph(&mut self.reply(&stamp).reasoning, text),
            Event::Request { model, usage, outcome } => {
                if let Some(choice) = self.choice.take() {
                    self.prompt(&choice, &stamp);
                }
                self.is_approving = false;
                let turn = self.side.turn(&stamp);
                retry_failure(turn);
                turn.usage = turn.usage + usage.unwrap_or_default();
                turn.ending = Some(outcome.unwrap_or_default().into());
                turn.add(
                    stamp,
                    Step::Response(Box::new(Reply { model, usage, ..Reply::default() })),
                );
            }
            Event::Tokens(usage) => {
                let turn = self.side.turn(&stamp);
                turn.usage = turn.usage + usage.unwrap_or_default();
            }
            Event::Answer { text, choice } => {
                let reply = &mut self.reply(&stamp).text;
                if !reply.as_ref().is_some_and(|reply| reply.ends_with(&*text)) {
                    Text::add_paragraph(reply, text.clone());
                }
                self.choice = choice;
                self.end(Ending::completed(Some(text)), stamp);
            }
            Event::Failure(outcome) => self.end(outcome.into(), stamp),
            Event::Resent => retry_failure(self.side.turn(&stamp)),
            // A request that is recorded as failed counts when the next one begins.
            Event::Retry(error) => match self.side.turn(&stamp) {
                turn if turn.status() == Status::Failed => {}
                turn => turn.retries.push(error),
            },
            Event::Approval { is_waiting } => {
                (self.is_approving, self.waits_at) = (true, is_waiting.then_some(stamp));
            }
            Event::Resumption | Event::Idle => self.is_approving = false,
            Event::Feedback(_) | Event::Other => {}
            Event::Unknown(kind) => unknown.add(kind),
        }
    }

    fn prompt(&mut self, text: &str, stamp: &Stamp) {
        self.side.turns.push(Turn::new(Some(text.trim().into()), stamp));
        self.choice = None;
    }

    /// The reply to the last request, which has now grown as far as `stamp`.
    fn reply(&mut self, stamp: &Stamp) -> &mut Reply {
        let turn = self.side.turn(stamp);
        let step =
            turn.steps.pop().map_or_else(|| Step::Response(Box::default()), |(_, step)| step);
        turn.add(stamp.clone(), step);
        match turn.steps.last_mut() {
            Some((_, Step::Response(reply))) => reply,
            _ => unreachable!("a screen's steps are all responses"),
        }
    }

    fn end(&mut self, ending: Ending, stamp: Stamp) {
        let turn = self.side.turn(&stamp);
        (turn.ending, turn.end, self.is_approving) = (Some(ending), stamp, false);
    }

    fn finish(mut self, is_whole: bool) -> Side {
        if let Some(stamp) = self.waits_at.take() {
            self.end(Status::Paused.into(), stamp);
        }
        // The history may know of an ending that a damaged screen has lost.
        for turn in &mut self.side.turns {
            if !is_whole && turn.status() == Status::Incomplete {
                turn.ending = None;
            }
        }
        self.side
    }
}

/// The model is asked again, so a failure did not end the turn.
fn retry_failure(turn: &mut Turn) {
    if turn.status() == Status::Failed {
        let failure = turn.ending.replace(Ending::default()).unwrap_or_default().outcome;
        // The limit on mistakes is the one failure that no request caused.
        turn.retries.extend(failure.termination.is_none().then_some(failure.error));
    }
}
