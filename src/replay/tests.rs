//! The three pieces, each against a stand-in.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::*;
use crate::model::{Phase, Usage};

/// Ends as `terminal` says, and fails in the step `fails`. It waits for the abort in `waits`, and
/// the stop comes in `stops`.
#[derive(Default)]
struct Steps {
    fails: &'static str,
    waits: &'static str,
    stops: &'static str,
    terminal: Option<Terminal>,
    stop: Signal,
    abort: Signal,
    cancels: Cancels,
    taken: Vec<&'static str>,
}

#[derive(Clone, Default)]
struct Cancels(Arc<Mutex<Vec<String>>>, bool);

impl Cancel for Cancels {
    fn cancel(&self, reason: &str) -> Result<(), StepError> {
        self.0.lock().unwrap().push(reason.into());
        if self.1 { Err("cancel".into()) } else { Ok(()) }
    }
}

impl Steps {
    fn take(&mut self, step: &'static str) -> Result<(), StepError> {
        self.taken.push(step);
        if self.stops == step {
            self.stop.raise("stop");
        }
        while self.waits == step && self.abort.reason().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        if self.fails == step { Err(step.into()) } else { Ok(()) }
    }

    /// The completion, and the reasons of the cancels.
    fn run(mut self) -> (Completion, Vec<String>) {
        let timeout = Duration::from_millis((!self.waits.is_empty()).into());
        let limits = Limits::default().timeout(timeout, "slow").stop_on(self.stop.clone());
        let completion = run_turn(&mut self, &limits);
        assert_eq!(self.taken.iter().position(|it| *it == "finalize"), Some(self.taken.len() - 1));
        (completion, self.cancels.0.lock().unwrap().clone())
    }
}

impl TurnSteps for Steps {
    type Started = Cancels;

    fn build_prompt(&mut self) -> Result<(), StepError> {
        self.take("prompt")
    }

    fn snapshot_usage(&mut self) -> Result<Option<Usage>, StepError> {
        self.take("usage").map(|()| None)
    }

    fn start(&mut self, abort: &Signal) -> Result<Cancels, StepError> {
        self.abort = abort.clone();
        self.take("start").map(|()| self.cancels.clone())
    }

    fn relay_events(&mut self, _: &Cancels) -> Result<Terminal, StepError> {
        self.take("relay").map(|()| self.terminal.clone().unwrap_or(Terminal::Completed))
    }

    fn finalize(&mut self, ending: Ending) -> Completion {
        self.taken.push("finalize");
        ending.into()
    }
}

#[test]
fn every_row_of_the_completion_table() {
    use Phase::{PrepareTurn, Turn};
    let failed = |error: &str, phase, timed_out| Completion::Failed {
        error: error.into(),
        phase,
        timed_out,
    };
    let steps = |fails, waits, stops| Steps { fails, waits, stops, ..Steps::default() };
    let ends = |terminal| Steps { terminal: Some(terminal), ..Steps::default() };
    let stubborn = |steps| Steps { cancels: Cancels(Arc::default(), true), ..steps };
    let timed_out = || Completion::TimedOut("slow".into());
    for (steps, completion, cancels) in [
        (steps("prompt", "", ""), failed("prompt", PrepareTurn, false), &[][..]),
        (steps("start", "", ""), failed("start", PrepareTurn, false), &[]),
        (steps("relay", "", ""), failed("relay", Turn, false), &[]),
        (steps("start", "start", ""), failed("slow", PrepareTurn, true), &[]),
        (steps("relay", "relay", ""), failed("slow", Turn, true), &["slow"]),
        (steps("", "relay", ""), timed_out(), &["slow"]),
        (stubborn(steps("", "start", "")), timed_out(), &["slow"]),
        (steps("", "", "usage"), failed("stop", PrepareTurn, false), &[]),
        (stubborn(steps("", "", "start")), failed("cancel", Turn, false), &["stop"]),
        (ends(Terminal::Cancelled("why".into())), Completion::Cancelled("why".into()), &[]),
        (ends(Terminal::ChannelLost("lost".into())), failed("lost", Turn, false), &[]),
        (ends(Terminal::Failed("bad".into())), failed("bad", Turn, false), &[]),
        (steps("usage", "", ""), Completion::Finalized, &[]),
    ] {
        let (got, got_cancels) = steps.run();
        assert_eq!(got, completion);
        assert_eq!(got_cancels, cancels, "{got:?}");
    }
}

struct Counted {
    set_up: Result<(), &'static str>,
    clean_ups: u32,
}

impl Agent for Counted {
    type Error = &'static str;

    fn set_up(&mut self) -> Result<(), &'static str> {
        self.set_up
    }

    fn answer(&mut self, history: &[Message]) -> Result<String, String> {
        Ok(history[history.len() - 1].content.clone())
    }

    fn clean_up(&mut self) {
        self.clean_ups += 1;
    }
}

#[test]
fn a_conversation_cleans_up_once_on_every_path() {
    for (set_up, second, attempted) in
        [(Ok(()), "b", Ok(3)), (Ok(()), "", Ok(2)), (Err("no"), "b", Err("no"))]
    {
        let mut agent = Counted { set_up, clean_ups: 0 };
        let results = run_conversation(&mut agent, ["a", second, "c"]);
        assert_eq!((results.map(|it| it.len()), agent.clean_ups), (attempted, 1));
    }
}

/// Always answers the same, in two reads that part at `split`.
#[derive(Default)]
struct Server {
    status: u16,
    body: &'static str,
    retry_after: Option<&'static str>,
    split: usize,
    waits: Vec<u64>,
    request: String,
}

impl Transport for Server {
    type Body = io::Chain<&'static [u8], &'static [u8]>;

    fn post(&mut self, _: &str, request: &str) -> io::Result<Response<Self::Body>> {
        self.request = request.into();
        let (start, rest) = self.body.as_bytes().split_at(self.split);
        let retry_after = self.retry_after.map(Into::into);
        Ok(Response { status: self.status, retry_after, body: start.chain(rest) })
    }

    fn wait(&mut self, delay: Duration) -> io::Result<()> {
        self.waits.push(delay.as_secs());
        Ok(())
    }
}

#[test]
fn refusals_are_retried_on_their_schedule() {
    let saturated = r#"{"code":"POD_SATURATED","message":"full"}"#;
    for (status, body, retry_after, waits, message) in [
        (503, saturated, None, &[15][..], "full"),
        (503, saturated, Some("99"), &[30], "full"),
        (503, saturated, Some("1.5"), &[15], "full"),
        (503, "<html>", None, &[2, 4, 8], "agent responded 503"),
        (503, "", Some("60"), &[10, 10, 10], "agent responded 503"),
        (503, r#"{"code":"DRAINING"}"#, Some("1"), &[], "agent responded 503"),
        (400, r#"{"error":"no input"}"#, None, &[], "no input"),
    ] {
        let mut server = Server { status, body, retry_after, ..Server::default() };
        let error = invoke_turn(&mut server, &mut Session::new(""), "a").err().unwrap();
        assert_eq!((error.to_string().as_str(), &server.waits[..]), (message, waits));
    }
}

#[test]
fn a_session_id_is_carried_wherever_the_stream_is_split() {
    let body = "event: session\ndata: {\"sessionId\":\"é\"}\n\nevent: done\ndata: {}\n\n";
    for split in 0..=body.len() {
        let (mut server, mut session) =
            (Server { status: 200, body, split, ..Server::default() }, Session::new(""));
        for is_carried in [false, true] {
            assert_eq!(invoke_turn(&mut server, &mut session, "a").unwrap().flatten().count(), 2);
            assert_eq!(server.request.contains(r#""sessionId":"é""#), is_carried);
        }
    }
}
