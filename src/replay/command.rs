//! A turn as one run of a shell command, in a process group of its own.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};
use serde::Serialize;

use super::mark::Mark;
use super::record::Attempt;
use super::signal::POLL;
use super::{Completion, Ending, Message, Signal, StepError, Terminal, TurnSteps};

/// How long processes get to end by themselves, and their pipes to empty.
const GRACE: Duration = Duration::from_secs(2);
/// How much of the end of stderr makes the error.
const ERROR_BYTES: usize = 4096;
const ERROR_LINES: usize = 10;
/// What the shell exits with when it cannot find or run the program.
const NOT_STARTED: &[i32] = if cfg!(windows) { &[9009] } else { &[126, 127] };

enum Output {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

pub(super) struct CommandTurn<'a> {
    line: &'a str,
    history: &'a [Message],
    input: Vec<u8>,
    child: Option<Box<dyn ChildWrapper>>,
    mark: Mark,
    /// `None` once both pipes have closed.
    output: Option<Receiver<Output>>,
    stderr: Vec<u8>,
    pub attempt: Attempt,
}

impl<'a> CommandTurn<'a> {
    pub(super) fn new(line: &'a str, history: &'a [Message], attempt: Attempt) -> Self {
        let (input, stderr) = (Vec::new(), Vec::new());
        Self { line, history, input, child: None, mark: Mark::new(), output: None, stderr, attempt }
    }

    /// Waits a moment for output, and keeps it.
    fn listen(&mut self) -> Result<(), StepError> {
        match self.output.as_ref().map(|output| output.recv_timeout(POLL)) {
            Some(Ok(Output::Stdout(bytes))) => self.attempt.keep(&bytes)?,
            Some(Ok(Output::Stderr(bytes))) => {
                self.stderr.extend(bytes);
                self.stderr.drain(..self.stderr.len().saturating_sub(ERROR_BYTES));
            }
            Some(Err(RecvTimeoutError::Disconnected)) => self.output = None,
            Some(Err(RecvTimeoutError::Timeout)) => {}
            None => thread::sleep(POLL),
        }
        Ok(())
    }

    fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.as_mut().map_or(Ok(None), |child| child.try_wait())
    }

    fn has_shell_ended(&mut self) -> io::Result<bool> {
        Ok(self.output.is_none() && self.status()?.is_some())
    }

    fn is_all_over(&mut self) -> io::Result<bool> {
        Ok(self.has_shell_ended()? && !self.mark.is_on_any_process())
    }

    /// Collects output until `is_over`, or until the grace period ends.
    fn linger(&mut self, is_over: fn(&mut Self) -> io::Result<bool>) -> Result<(), StepError> {
        let began = Instant::now();
        while !is_over(self)? && began.elapsed() < GRACE {
            self.listen()?;
        }
        Ok(())
    }

    /// Ends every process that the turn started: first with a request to end, then by force. An
    /// error only means that it is gone already.
    fn end_processes(&mut self) {
        #[cfg(unix)]
        if let Some(child) = &self.child {
            const SIGTERM: i32 = 15;
            let _ = child.signal(SIGTERM);
            self.mark.ask_to_end();
            // This fails once the capture is full, and then there is nothing left to wait for.
            let _ = self.linger(Self::is_all_over);
        }
        if let Some(child) = &mut self.child {
            let _ = child.start_kill();
            self.mark.kill();
            let _ = self.linger(Self::is_all_over);
        }
    }

    fn failure(&mut self, status: ExitStatus) -> Terminal {
        let is_unstarted = status.code().is_some_and(|code| NOT_STARTED.contains(&code));
        self.attempt.is_unreached = is_unstarted && self.attempt.capture.is_empty();
        let stderr = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<_> = stderr.trim().lines().collect();
        // A first line that lost its start may be the rest of a secret, which nothing would mask.
        let is_cut = self.stderr.len() == ERROR_BYTES && lines.len() > 1;
        let first = lines.len().saturating_sub(ERROR_LINES).max(is_cut.into());
        Terminal::Failed(match &lines[first..] {
            [] => format!("the command ended with {status}"),
            lines => lines.join("\n"),
        })
    }
}

impl TurnSteps for CommandTurn<'_> {
    type Started = Signal;

    fn build_prompt(&mut self) -> Result<(), StepError> {
        #[derive(Serialize)]
        struct Input<'a> {
            messages: &'a [Message],
        }
        self.input = serde_json::to_vec(&Input { messages: self.history })?;
        self.input.push(b'\n');
        Ok(())
    }

    fn start(&mut self, _: &Signal) -> Result<Signal, StepError> {
        let mut command = shell(self.line);
        command.command_mut().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.mark.put_on(command.command_mut());
        let spawned = command.spawn().map_err(|error| format!("cannot start the shell: {error}"));
        self.attempt.is_unreached = spawned.is_err();
        let child = self.child.insert(spawned?);

        let (stdin, input) = (child.stdin().take(), std::mem::take(&mut self.input));
        // A command need not read its input.
        thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)))?;
        let (sender, output) = mpsc::sync_channel(64);
        forward(child.stdout().take(), sender.clone(), Output::Stdout)?;
        forward(child.stderr().take(), sender, Output::Stderr)?;
        self.output = Some(output);
        Ok(Signal::default())
    }

    fn relay_events(&mut self, cancel: &Signal) -> Result<Terminal, StepError> {
        loop {
            if let Some(status) = self.status()? {
                self.linger(Self::has_shell_ended)?;
                return Ok(if status.success() {
                    Terminal::Completed
                } else {
                    self.failure(status)
                });
            }
            if let Some(reason) = cancel.reason() {
                return Ok(Terminal::Cancelled(reason.to_owned()));
            }
            self.listen()?;
        }
    }

    fn finalize(&mut self, ending: Ending) -> Completion {
        self.end_processes();
        ending.into()
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    sender: SyncSender<Output>,
    label: fn(Vec<u8>) -> Output,
) -> io::Result<()> {
    struct Forward(SyncSender<Output>, fn(Vec<u8>) -> Output);

    impl Write for Forward {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.send(self.1(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let copy = move || pipe.map(|mut pipe| io::copy(&mut pipe, &mut Forward(sender, label)));
    thread::Builder::new().spawn(copy).map(drop)
}

#[cfg(not(windows))]
fn shell(line: &str) -> CommandWrap {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    command
}

#[cfg(windows)]
fn shell(line: &str) -> CommandWrap {
    use std::os::windows::process::CommandExt;

    // By itself `cmd` exits with 1 for a program that it cannot find. `exit` passes on the 9009.
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}& exit\""));
    let mut command = CommandWrap::from(command);
    command.wrap(process_wrap::std::JobObject);
    command
}
