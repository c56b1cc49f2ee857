//! One turn in five steps, under a timer and a stop signal, as Paperclip's `runTurn` takes it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::signal::{POLL, Signal};
use crate::model::{Phase, Usage};

/// Why a step failed.
pub type StepError = Box<dyn std::error::Error + Send + Sync>;

/// The five steps of a turn, in the order in which [`run_turn`] takes them.
pub trait TurnSteps {
    /// A turn that is under way.
    type Started: Cancel;

    /// Prepares what is to be sent. The timer does not run yet.
    fn build_prompt(&mut self) -> Result<(), StepError>;

    /// The session's usage before the turn. An error only means that there is no snapshot.
    fn snapshot_usage(&mut self) -> Result<Option<Usage>, StepError> {
        Ok(None)
    }

    /// Starts the turn. `abort` is raised on a time-out or a stop.
    fn start(&mut self, abort: &Signal) -> Result<Self::Started, StepError>;

    /// Passes on the turn's events until it is over. Only a cancel may cut this wait short.
    fn relay_events(&mut self, turn: &Self::Started) -> Result<Terminal, StepError>;

    /// Runs once on every path.
    fn finalize(&mut self, ending: Ending) -> Completion {
        ending.into()
    }
}

/// Ends a started turn from another thread.
pub trait Cancel: Send + Sync {
    /// Asks the turn to end, and so its relay to return.
    fn cancel(&self, reason: &str) -> Result<(), StepError>;
}

impl Cancel for Signal {
    fn cancel(&self, reason: &str) -> Result<(), StepError> {
        self.raise(reason);
        Ok(())
    }
}

/// What may end a turn early. By default nothing does.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    timeout: Option<(Duration, String)>,
    pub(super) stop: Signal,
}

impl Limits {
    /// Cancels a turn with `message` this long after its start began. Zero means no timer.
    pub fn timeout(self, after: Duration, message: impl Into<String>) -> Self {
        Self { timeout: (!after.is_zero()).then(|| (after, message.into())), ..self }
    }

    /// Cancels a turn when `stop` is raised, with its reason.
    pub fn stop_on(self, stop: Signal) -> Self {
        Self { stop, ..self }
    }
}

/// How the agent says that a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terminal {
    /// It ran to its end.
    Completed,
    /// It was cancelled, for this reason.
    Cancelled(String),
    /// The way to the agent broke, like this.
    ChannelLost(String),
    /// It failed with this error.
    Failed(String),
}

/// What [`TurnSteps::finalize`] is given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ending {
    /// The relay's result, or the error of a step and how far the turn had got.
    pub result: Result<Terminal, (StepError, Phase)>,
    /// The time-out message, if the timer fired.
    pub timed_out: Option<String>,
    /// The snapshot from before the turn.
    pub usage_before: Option<Usage>,
}

/// What became of a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Completion {
    /// It completed.
    Finalized,
    /// The timer ended it, with this message.
    TimedOut(String),
    /// It was cancelled, for this reason.
    Cancelled(String),
    /// A step or the agent failed.
    Failed {
        /// The error, or the time-out message if the timer had fired.
        error: String,
        /// [`Phase::PrepareTurn`] until the start has returned.
        phase: Phase,
        /// The timer had fired.
        timed_out: bool,
    },
}

impl From<Ending> for Completion {
    fn from(Ending { result, timed_out, .. }: Ending) -> Self {
        match (result, timed_out) {
            (Err((error, phase)), message) => Self::Failed {
                timed_out: message.is_some(),
                error: message.unwrap_or_else(|| error.to_string()),
                phase,
            },
            (Ok(_), Some(message)) => Self::TimedOut(message),
            (Ok(Terminal::Cancelled(reason)), None) => Self::Cancelled(reason),
            (Ok(Terminal::ChannelLost(error) | Terminal::Failed(error)), None) => {
                Self::Failed { error, phase: Phase::Turn, timed_out: false }
            }
            (Ok(Terminal::Completed), None) => Self::Finalized,
        }
    }
}

/// Takes a turn through its steps, and returns a completion on every path.
///
/// ```
/// use std::time::Duration;
/// use turnscribe::replay::{Completion, Limits, Signal, StepError, Terminal, TurnSteps, run_turn};
///
/// struct Stuck;
///
/// impl TurnSteps for Stuck {
///     type Started = Signal;
///
///     fn build_prompt(&mut self) -> Result<(), StepError> {
///         Ok(())
///     }
///
///     fn start(&mut self, _abort: &Signal) -> Result<Signal, StepError> {
///         Ok(Signal::default())
///     }
///
///     fn relay_events(&mut self, turn: &Signal) -> Result<Terminal, StepError> {
///         loop {
///             match turn.reason() {
///                 Some(reason) => return Ok(Terminal::Cancelled(reason.into())),
///                 None => std::thread::sleep(Duration::from_millis(1)),
///             }
///         }
///     }
/// }
///
/// let limits = Limits::default().timeout(Duration::from_millis(20), "too slow");
/// assert_eq!(run_turn(&mut Stuck, &limits), Completion::TimedOut("too slow".into()));
/// ```
pub fn run_turn<S: TurnSteps>(steps: &mut S, limits: &Limits) -> Completion {
    let ending = match prepare(steps, &limits.stop) {
        Ok(usage_before) => Ending { usage_before, ..run_watched(steps, limits) },
        Err(error) => {
            Ending { result: Err((error, Phase::PrepareTurn)), timed_out: None, usage_before: None }
        }
    };
    steps.finalize(ending)
}

fn prepare(steps: &mut impl TurnSteps, stop: &Signal) -> Result<Option<Usage>, StepError> {
    let go_on = || stop.reason().map_or(Ok(()), Err);
    go_on()?;
    steps.build_prompt()?;
    let usage = steps.snapshot_usage().unwrap_or_default();
    go_on()?;
    Ok(usage)
}

fn run_watched<S: TurnSteps>(steps: &mut S, limits: &Limits) -> Ending {
    let (began, abort, started) = (Instant::now(), Signal::default(), OnceLock::new());
    let watch = Mutex::new(Watch::default());
    let look = || {
        let mut watch = watch.lock().unwrap_or_else(PoisonError::into_inner);
        watch.look(limits, began.elapsed(), &abort, started.get());
    };
    let result = thread::scope(|scope| {
        // The watcher ends when `_running` is dropped, also by a panic.
        let (_running, over) = mpsc::channel::<()>();
        scope.spawn(move || {
            while over.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                look();
            }
        });
        let turn = steps.start(&abort).map_err(|error| (error, Phase::PrepareTurn))?;
        let turn = started.get_or_init(|| turn);
        look();
        steps.relay_events(turn).map_err(|error| (error, Phase::Turn))
    });
    let Watch { timed_out, stop_result, .. } =
        watch.into_inner().unwrap_or_else(PoisonError::into_inner);
    let result = result.and_then(|terminal| match stop_result {
        Some(Err(error)) => Err((error, Phase::Turn)),
        _ => Ok(terminal),
    });
    Ending { result, timed_out, usage_before: None }
}

/// What the timer and the stop signal have done so far. Each cancels at most once.
#[derive(Default)]
struct Watch {
    timed_out: Option<String>,
    has_timer_cancelled: bool,
    stop_result: Option<Result<(), StepError>>,
}

impl Watch {
    fn look(&mut self, limits: &Limits, age: Duration, abort: &Signal, turn: Option<&impl Cancel>) {
        if let Some(reason) = limits.stop.reason().filter(|_| self.stop_result.is_none()) {
            abort.raise(reason);
            self.stop_result = turn.map(|turn| turn.cancel(reason));
        }
        if let Some((after, message)) = &limits.timeout
            && age >= *after
            && !self.has_timer_cancelled
        {
            self.timed_out = Some(message.clone());
            abort.raise(message);
            // The time-out is what gets reported, even if this cancel fails.
            self.has_timer_cancelled = turn.map(|turn| turn.cancel(message)).is_some();
        }
    }
}
