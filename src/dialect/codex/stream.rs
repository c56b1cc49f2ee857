//! Follows what `codex exec --json` printed, in either generation, through runs and turns.

use super::tokens::{TokenCount, Tokens};
use crate::build::{ConversationBuilder, Ending, Endings, Sessions, TurnStart};
use crate::json::Text;
use crate::model::{AssistantStep, Call, Outcome, ToolStep};
use crate::place::Place;

/// What one printed line tells.
pub(super) enum Signal {
    /// A process began. A known thread id resumes that thread.
    Run {
        thread_id: Option<Text>,
        model: Option<String>,
    },
    /// The prompt of the turn that is about to start.
    Prompt(Text),
    TurnStart,
    Reasoning(Text),
    /// All that is written so far of a message.
    Draft(Text),
    Message(Text),
    CallBegun(Call),
    /// The result of a call that has begun.
    CallEnded(ToolStep),
    /// A call and its result, whether or not it was announced.
    CallDone(ToolStep),
    Count(TokenCount),
    /// The tokens of one request.
    Spent(Tokens),
    Retry(Option<Text>),
    /// It ends the turn only if nothing follows.
    Error(Option<Text>),
    /// With the thread's running total.
    Completed(Option<Tokens>),
    /// With the answer. The early stream ends a failed turn in the same way, after its error.
    TaskComplete(Option<Text>),
    Ended(Box<Outcome>),
    /// The turn goes on, with nothing to record.
    Progress,
    Other,
}

/// The threads of all files so far.
#[derive(Default)]
pub(super) struct Streams {
    threads: Sessions,
    /// What is known of the latest run of each thread.
    runs: Vec<Run>,
}

#[derive(Default)]
struct Run {
    model: Option<String>,
    prompt: Option<Text>,
    /// The error, if the last record was one.
    error: Option<Outcome>,
    /// Its last turn ended badly, which the process reports once more as it exits.
    has_aborted: bool,
}

impl Streams {
    /// Takes the signals of one file.
    pub(super) fn read(&mut self, signals: Vec<(Place, Signal)>) {
        let mut current = None;
        for (place, signal) in signals {
            let at = match (&signal, current) {
                (Signal::Run { thread_id, .. }, _) => self.find_or_add(thread_id.as_ref(), &place),
                (_, Some(at)) => at,
                (_, None) => self.find_or_add(None, &place),
            };
            current = Some(at);
            self.runs[at].take(signal, place, &mut self.threads.all[at]);
        }
    }

    fn find_or_add(&mut self, id: Option<&Text>, place: &Place) -> usize {
        self.threads.find_or_add(id, || {
            self.runs.push(Run::default());
            let mut builder = ConversationBuilder::new(place.clone(), Endings::Recorded);
            let meta = &mut builder.meta;
            (meta.session_id, meta.agent, meta.runs) = (id.cloned(), Some("codex".into()), 0);
            builder
        })
    }

    pub(super) fn finish(self) -> impl Iterator<Item = ConversationBuilder> {
        let threads = self.runs.into_iter().zip(self.threads.all).map(|(mut run, mut builder)| {
            run.end(&mut builder);
            builder.meta.runs = builder.meta.runs.max(1);
            builder
        });
        threads.filter(|builder| !builder.is_untouched())
    }
}

impl Run {
    fn take(&mut self, signal: Signal, place: Place, builder: &mut ConversationBuilder) {
        builder.meta.records += 1;
        match signal {
            Signal::Other => return,
            Signal::Run { .. } | Signal::Prompt(_) => self.end(builder),
            Signal::TurnStart => self.end_unfinished_turn(builder),
            _ => {}
        }
        let error = self.error.take();
        builder.at(place);
        match signal {
            Signal::Run { model, .. } => {
                builder.meta.runs += 1;
                self.model = model;
            }
            Signal::Prompt(text) => self.prompt = Some(text),
            Signal::TurnStart => builder.prompt(self.prompt.take()),
            Signal::Reasoning(text) => {
                Text::add_paragraph(self.in_turn(builder).turn().partial_reasoning(), text);
            }
            Signal::Draft(text) => *self.in_turn(builder).turn().partial_reply() = Some(text),
            Signal::Message(content) => {
                let model = self.model.clone();
                self.in_turn(builder).response(AssistantStep {
                    content,
                    model,
                    ..Default::default()
                });
            }
            Signal::CallBegun(call) => _ = self.in_turn(builder).call(call),
            Signal::CallEnded(step) => _ = self.in_turn(builder).result(step),
            Signal::CallDone(step) => {
                self.in_turn(builder).call(step.call.clone());
                builder.result(step);
            }
            Signal::Count(count) => {
                count
                    .added(&mut builder.running_total)
                    .into_iter()
                    .for_each(|it| builder.tokens(it));
            }
            Signal::Spent(tokens) => builder.tokens(tokens.into()),
            Signal::Retry(error) => builder.retry(error),
            Signal::Error(error) => self.error = Some(Outcome::failed(error, None)),
            Signal::Completed(total) => {
                let totals = total.map(|total| builder.running_total.share(total.into()));
                let ending = Ending::completed(self.in_turn(builder).turn().last_reply());
                self.end_turn(Ending { totals: totals.unwrap_or_default(), ..ending }, builder);
            }
            Signal::TaskComplete(answer) => {
                let answer = answer.or_else(|| self.in_turn(builder).turn().last_reply());
                self.end_turn(
                    error.map_or_else(|| Ending::completed(answer), Ending::from),
                    builder,
                );
            }
            Signal::Ended(outcome) => self.end_turn((*outcome).into(), builder),
            Signal::Progress | Signal::Other => {}
        }
    }

    /// The builder, with a turn open even if its start is missing.
    fn in_turn<'a>(&mut self, builder: &'a mut ConversationBuilder) -> &'a mut ConversationBuilder {
        if builder.open_turn().is_none() {
            let user = self.prompt.take();
            builder.begin_turn(TurnStart { is_derived: user.is_none(), user, index: None });
        }
        builder
    }

    fn end_turn(&mut self, ending: Ending, builder: &mut ConversationBuilder) {
        self.has_aborted = ending.outcome.status.is_aborted();
        self.in_turn(builder).end(ending);
    }

    fn end_unfinished_turn(&mut self, builder: &mut ConversationBuilder) {
        if builder.open_turn().is_some() {
            let outcome = self.error.take().unwrap_or_default();
            self.end_turn(outcome.into(), builder);
        }
    }

    fn end(&mut self, builder: &mut ConversationBuilder) {
        if self.prompt.is_some() {
            self.in_turn(builder);
        }
        self.end_unfinished_turn(builder);
        if let Some(outcome) = self.error.take().filter(|_| !self.has_aborted) {
            builder.fail_run(outcome);
        }
        self.has_aborted = false;
    }
}
