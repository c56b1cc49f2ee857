//! `replay`: does this bug report still reproduce?

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use turnscribe::replay::{
    self, Progress, Replayed, Reproduction, Script, SetupError, Signal, Target,
};
use turnscribe::{OutputError, safe_line};

use crate::args::{Reading, Writing};
use crate::console;
use crate::exit::Exit;
use crate::extract::print_summary;
use crate::kept::{self, Kept};

const AFTER_HELP: &str = "\
Examples:
  turnscribe replay bug.zip --url http://localhost:8080
  git bisect run turnscribe replay ../bug.zip --command ./agent.sh -o ../replay

Exits with 1 when a turn did not complete or the recording's cause came again, and with 125 when
the agent could not be reached or started at all.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
#[command(group(ArgGroup::new("target").args(["url", "command", "dry_run"]).required(true).multiple(true)))]
pub struct Replay {
    /// The recording whose prompts are sent
    #[arg(required_unless_present_any = kept::FLAGS, conflicts_with_all = kept::FLAGS)]
    input: Option<PathBuf>,
    #[command(flatten)]
    kept: Kept,
    /// Post each prompt to this agent's /agent/invoke
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// Run this through the shell for each turn, with the history as JSON on its stdin
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// Send this header too (repeatable)
    #[arg(long, value_name = "NAME: VALUE", requires = "url", conflicts_with = "command")]
    header: Vec<String>,
    /// Send the token in this environment variable as a bearer token
    #[arg(long, value_name = "NAME", requires = "url", conflicts_with = "command")]
    bearer_env: Option<String>,
    /// End a turn after this long; 0 for never
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
    timeout: Duration,
    /// Replay this one of several conversations
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Send this in place of the recorded prompts (repeatable, one for each turn)
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    prompt: Vec<String>,
    /// List the prompts, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// The folder for the new run's report
    #[arg(short, long, value_name = "DIR", default_value = "turnscribe-out")]
    output: PathBuf,
    #[command(flatten)]
    writing: Writing,
    /// Print nothing but warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Replay {
    pub fn run(self) -> Result<Exit, Exit> {
        if self.output == Path::new("-") {
            return Err(misuse("replay writes several files", "give -o a folder"));
        }
        let reader = self.reading.reader()?;
        let input = self.kept.path(self.quiet)?.or(self.input.clone());
        let recording = reader.clone().skip_folder(&self.output).read(input);
        console::check_inputs(&recording)?;
        recording.manifest.warnings.iter().take(3).for_each(console::warn);
        if self.reading.strict && Exit::of(&recording, true, None) == Exit::Partial {
            return Err(Exit::Partial);
        }
        let script = Script::new(recording, self.conversation.as_deref(), self.prompt.clone())
            .map_err(refused)?;
        script.warnings().iter().for_each(console::warn);
        if self.dry_run {
            let mut prompts = script.shown_prompts().into_iter().enumerate();
            let line =
                |(position, prompt): (_, String)| Progress::Asked(position, safe_line(&prompt));
            return prompts.try_for_each(|it| show(line(it))).map(|()| Exit::Done);
        }

        let replay = replay::Replay::new(self.target()?).reader(reader).timeout(self.timeout);
        let replay = self.writing.redacted_keys().into_iter().fold(replay, replay::Replay::redact);
        console::mention_wait(&self.output);
        replay
            .check_folder(&script, &self.output, &self.writing.report)
            .map_err(|error| console::output_error(&error))?;
        let replayed = replay.stop_on(on_interrupt()).run(script, |progress| {
            // A turn under way is worth finishing, whatever became of standard output.
            let _ = self.quiet || show(progress).is_ok();
        });
        let names = replayed
            .write_to(&self.output, &self.writing.report)
            .map_err(|error| self.save_elsewhere(&replayed, &error))?;
        self.conclude(&replayed, names)
    }

    /// The folder has changed since it was checked, and a live run is too costly to throw away.
    fn save_elsewhere(&self, replayed: &Replayed, error: &OutputError) -> Exit {
        let exit = console::output_error(error);
        let spare = tempfile::Builder::new().prefix("turnscribe-replay-").tempdir();
        if let Ok(spare) = spare
            && replayed.write_to(spare.path(), &self.writing.report).is_ok()
        {
            console::warn(format_args!("the run was saved in {}", spare.keep().display()));
        }
        exit
    }

    fn conclude(&self, replayed: &Replayed, names: Vec<String>) -> Result<Exit, Exit> {
        let (exit, words) = match replayed.reproduction {
            Reproduction::Unreached => {
                let cause = replayed.report.cause().map_or("", |cause| &cause.message);
                let problem = format!("the agent could not be reached or started. {cause}");
                console::error(problem, "check --url or --command, and that the agent runs");
                return Err(Exit::Unreached);
            }
            Reproduction::NoFailure => (Exit::Done, "no failure"),
            Reproduction::SameFailure => (Exit::Tripped, "the same failure again"),
            _ => (Exit::Tripped, "a different failure"),
        };
        if !self.quiet {
            console::print(|out| writeln!(out))?;
            print_summary(&replayed.report.summary(), &self.output, names)?;
            console::print(|out| {
                writeln!(out, "Replay   {words}\n")?;
                replayed.show_first_difference(console::width(), console::has_colour(), out)
            })?;
        }
        Ok(exit)
    }

    fn target(&self) -> Result<Target, Exit> {
        match &self.command {
            Some(line) => Ok(Target::Command(line.clone())),
            None => self.endpoint(),
        }
    }

    #[cfg(feature = "http")]
    fn endpoint(&self) -> Result<Target, Exit> {
        let mut http =
            replay::Http::new(self.url.as_deref().unwrap_or_default()).map_err(refused)?;
        for header in &self.header {
            let malformed = || misuse("a --header has no colon", "write it as 'Name: value'");
            let (name, value) = header.split_once(':').ok_or_else(malformed)?;
            http = http.header(name, value).map_err(refused)?;
        }
        if let Some(name) = &self.bearer_env {
            // The name is not quoted, as it may be the token itself, passed by mistake.
            let advice = "export the token, and pass the variable's name without a $";
            let unset = || misuse("the variable that --bearer-env names is not set", advice);
            let token =
                std::env::var(name).ok().filter(|it| !it.trim().is_empty()).ok_or_else(unset)?;
            http = http
                .header("authorization", &format!("Bearer {}", token.trim()))
                .map_err(refused)?;
        }
        Ok(Target::Endpoint(Box::new(http)))
    }

    #[cfg(not(feature = "http"))]
    fn endpoint(&self) -> Result<Target, Exit> {
        Err(misuse(
            "this build has no network code",
            "use --command, or build with the http feature",
        ))
    }
}

fn show(progress: Progress) -> Result<(), Exit> {
    let (label, text) = match progress {
        Progress::Asked(position, prompt) => (format!("Turn {}", position + 1), prompt),
        Progress::Working(text) => ("  ...".to_owned(), text),
        Progress::Answered(answer) => ("  ok".to_owned(), answer),
        Progress::Failed(error) => ("  error".to_owned(), error),
        _ => return Ok(()),
    };
    console::print(|out| writeln!(out, "{label:8} {text}"))
}

/// The agent's own process group gets no Ctrl-C, so it must be ended from here.
fn on_interrupt() -> Signal {
    let stop = Signal::default();
    let raised = stop.clone();
    if let Err(error) = ctrlc::set_handler(move || raised.raise("the replay was interrupted")) {
        console::warn(format_args!("Ctrl-C will not end the agent: {error}"));
    }
    stop
}

fn refused(error: SetupError) -> Exit {
    misuse(&error.problem, error.advice)
}

fn misuse(problem: &str, advice: &str) -> Exit {
    console::error(problem, advice);
    Exit::Usage
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, such as 60 or 0.5")
}
