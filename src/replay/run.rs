//! The whole job: a script's prompts, turn by turn, against a target.

use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use super::command::CommandTurn;
use super::record::{Attempt, Form, ID, Record, answer_of, stats_of};
use super::{
    Agent, Completion, Limits, Message, Replayed, Script, Signal, TurnResult, TurnStats,
    run_conversation, run_turn,
};
#[cfg(feature = "http")]
use super::{Http, Session, endpoint::EndpointTurn};
use crate::model::{Conversation, Turn};
use crate::output::names::{ANALYSIS, CONVERSATION, TURN_RESULTS};
use crate::output::{Destination, OutputError};
use crate::privacy::{Scrubber, Secrets};
use crate::read::Reader;
use crate::view::safe_line;
use crate::words::excerpt;
use crate::write::View;

/// How much of a prompt or an answer is shown while the replay runs.
const SHOWN_CHARS: usize = 200;

/// The agent to ask.
#[non_exhaustive]
pub enum Target {
    /// A shell command. It runs once for each turn, with the history as JSON on its stdin.
    Command(String),
    /// guuey's `/agent/invoke`.
    #[cfg(feature = "http")]
    Endpoint(Box<Http>),
}

/// What is going on. Each text is one short line, masked and safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The turn at this position, from 0, begins with this prompt.
    Asked(usize, String),
    /// A tool call or a retry.
    Working(String),
    /// The turn's answer.
    Answered(String),
    /// The error that ended it.
    Failed(String),
}

/// Sends a [`Script`] to an agent.
pub struct Replay {
    target: Target,
    reader: Reader,
    timeout: Duration,
    stop: Signal,
    redacted_keys: Option<Vec<String>>,
}

impl Replay {
    /// A replay that gives each turn 300 seconds.
    pub fn new(target: Target) -> Self {
        let (reader, stop) = Default::default();
        Self { target, reader, timeout: Duration::from_secs(300), stop, redacted_keys: None }
    }

    /// Reads the agent's output with this reader's limits, masking and known issues.
    pub fn reader(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    /// How long a turn may take. Zero means no limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Cancels the turn at hand when `stop` is raised. What had arrived is kept.
    pub fn stop_on(self, stop: Signal) -> Self {
        Self { stop, ..self }
    }

    /// Scrubs the new report and its captures, as [`Report::redact`](crate::Report::redact) does.
    pub fn redact(self, keys: &[String]) -> Self {
        Self { redacted_keys: Some(keys.to_vec()), ..self }
    }

    /// Fails as [`Replayed::write_to`] would, so that no agent is run for a report that has no place.
    pub fn check_folder(
        &self,
        script: &Script,
        folder: impl AsRef<Path>,
        views: &[View],
    ) -> Result<(), OutputError> {
        let form = match self.target {
            Target::Command(_) => Form::Stdout,
            #[cfg(feature = "http")]
            Target::Endpoint(_) => Form::Stream,
        };
        let names = [CONVERSATION, ANALYSIS, TURN_RESULTS].into_iter().map(String::from);
        let names = names
            .chain(views.iter().map(|view| view.file_name(ID)))
            .chain((0..script.prompts.len()).map(|position| form.capture_name(position)));
        let (given, is_scrubbed) = (&script.recording.given, self.redacted_keys.is_some());
        Destination { folder: folder.as_ref(), given, is_scrubbed }.check(names.collect())
    }

    /// Runs the turns until one fails, and tells `progress` of each.
    pub fn run(self, script: Script, mut progress: impl FnMut(Progress)) -> Replayed {
        let Self { target, reader, timeout, stop, redacted_keys } = self;
        let (connection, credentials) = match target {
            Target::Command(line) => (Connection::Command(line), Vec::new()),
            #[cfg(feature = "http")]
            Target::Endpoint(mut http) => {
                http.timeout = Some(timeout).filter(|it| !it.is_zero());
                let (session, credentials) = (http.session(), http.credentials().to_vec());
                (Connection::Endpoint(http, session), credentials)
            }
        };
        let mut secrets = Secrets::with_names(redacted_keys.as_deref().unwrap_or_default());
        secrets.append(script.recording.secrets_to_mask().unwrap_or_default());
        let is_masked = !reader.shows_secrets || redacted_keys.is_some();
        let message = format!("the turn took longer than {} s", timeout.as_secs_f64());
        let mut live = LiveAgent {
            connection,
            reader: &reader,
            limits: Limits::default().timeout(timeout, message).stop_on(stop),
            masker: ProgressMasker {
                credentials: Scrubber::exact(&credentials),
                secrets: is_masked.then_some(secrets),
            },
            progress: &mut progress,
            record: Record::new(),
            was_reached: false,
        };
        let Ok(_) = run_conversation(&mut live, &script.prompts);
        let LiveAgent { record, was_reached, .. } = live;
        Replayed::new(script, record, was_reached, &reader, &credentials, redacted_keys.as_deref())
    }
}

enum Connection {
    Command(String),
    #[cfg(feature = "http")]
    Endpoint(Box<Http>, Session),
}

/// Masks the lines of progress, which are shown before there is a report to mask.
struct ProgressMasker {
    credentials: Scrubber,
    secrets: Option<Secrets>,
}

impl ProgressMasker {
    fn show(&mut self, text: &str) -> String {
        let mut text = self.credentials.text(text).unwrap_or_else(|| text.to_owned());
        if let Some(secrets) = &mut self.secrets {
            secrets.learn_text(&text);
            text = Scrubber::new(secrets.clone()).text(&text).unwrap_or(text);
        }
        safe_line(&excerpt(&text, SHOWN_CHARS))
    }
}

struct LiveAgent<'a> {
    connection: Connection,
    reader: &'a Reader,
    limits: Limits,
    masker: ProgressMasker,
    progress: &'a mut dyn FnMut(Progress),
    record: Record,
    was_reached: bool,
}

impl LiveAgent<'_> {
    fn attempt(&mut self, history: &[Message]) -> (Completion, Attempt) {
        match &mut self.connection {
            Connection::Command(line) => {
                let attempt = self.record.next_attempt(Form::Stdout);
                let mut turn = CommandTurn::new(line, history, attempt);
                (run_turn(&mut turn, &self.limits), turn.attempt)
            }
            #[cfg(feature = "http")]
            Connection::Endpoint(http, session) => {
                let attempt = self.record.next_attempt(Form::Stream);
                let mut report_progress =
                    |text: &str| (self.progress)(Progress::Working(self.masker.show(text)));
                let mut turn = EndpointTurn::new(
                    http,
                    session,
                    prompt_of(history),
                    &mut report_progress,
                    attempt,
                );
                (run_turn(&mut turn, &self.limits), turn.attempt)
            }
        }
    }

    fn latest(&self) -> Option<(&Conversation, &Turn)> {
        let conversation = self.record.report.conversations.first()?;
        Some((conversation, conversation.turns.last()?))
    }
}

impl Agent for LiveAgent<'_> {
    type Error = Infallible;

    fn answer(&mut self, history: &[Message]) -> Result<String, String> {
        let prompt = prompt_of(history);
        (self.progress)(Progress::Asked(self.record.captures.len(), self.masker.show(prompt)));
        let (mut completion, attempt) = self.attempt(history);
        // A stop before the start fails a step, but it is no failure of the agent's.
        if let Completion::Failed { error, .. } = &completion
            && self.limits.stop.reason() == Some(error)
        {
            completion = Completion::Cancelled(error.clone());
        }
        self.was_reached |= !attempt.is_unreached;
        self.record.add(self.reader, prompt, attempt, completion);

        // The answer may repeat, without context, a secret that is recognisable only in a tool's
        // result.
        if let Some(secrets) = &mut self.masker.secrets {
            self.record.report.visit(&mut |field| drop(secrets.learn(&field)));
        }
        let answer = self.latest().map_or(Ok(String::new()), |(_, turn)| answer_of(turn));
        (self.progress)(match TurnResult::new(answer.clone(), TurnStats::default()) {
            TurnResult { error: Some(error), .. } => Progress::Failed(self.masker.show(&error)),
            TurnResult { answer, .. } => Progress::Answered(self.masker.show(&answer)),
        });
        answer
    }

    fn stats(&mut self) -> TurnStats {
        self.latest().map(|(conversation, turn)| stats_of(conversation, turn)).unwrap_or_default()
    }
}

fn prompt_of(history: &[Message]) -> &str {
    history.last().map_or("", |message| &message.content)
}
