//! `redact`: a cleaned copy of a recording.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clap::Args;
use turnscribe::{RedactError, Redaction, safe_line};

use crate::args::Inputs;
use crate::console;
use crate::exit::Exit;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  turnscribe redact bug.zip -o bug-clean.zip\n  turnscribe redact session.jsonl logs/ -o clean/ --redact-key customerId"
)]
pub struct Redact {
    #[command(flatten)]
    inputs: Inputs,
    /// The copy: a file, a new folder, or the archive that its name asks for; - for standard output
    #[arg(short, long)]
    output: PathBuf,
    /// Also replace the value of this key, whatever it looks like; may be repeated
    #[arg(long, value_name = "NAME")]
    redact_key: Vec<String>,
}

impl Redact {
    pub fn run(self) -> Result<Exit, Exit> {
        if self.output == Path::new("-") && console::is_job_log() {
            let problem = "a recording on standard output could act as commands in this job's log";
            console::error(problem, "give -o a file");
            return Err(Exit::Usage);
        }
        let inputs = self.inputs.paths(false)?;
        static STOP: AtomicBool = AtomicBool::new(false);
        // An unfinished copy has to be cleared away. A wait on a pipe would never see the stop.
        if self.output != Path::new("-") && inputs.iter().any(|it| it.is_dir() || it.is_file()) {
            let _ = ctrlc::set_handler(|| STOP.store(true, Relaxed));
        }
        Ok(match turnscribe::redact_all(&inputs, &self.output, &self.redact_key, &STOP) {
            Ok(redaction) => self.print_summary(&redaction),
            Err(error @ RedactError::Refused(..)) => {
                console::error(error, "give -o a new name outside the input, such as clean.zip");
                Exit::Usage
            }
            Err(error @ RedactError::Stopped) => {
                console::error(error, "run it again");
                Exit::Unusable
            }
            Err(error) => {
                console::error(error, "check that the folder is writable and the disk has room");
                Exit::Unusable
            }
        })
    }

    fn print_summary(&self, redaction: &Redaction) -> Exit {
        if redaction.files == 0 {
            console::input_errors(&redaction.left_out);
            console::error("nothing could be cleaned, so no copy was written", "pass a recording");
            return Exit::Unusable;
        }
        let exit = if redaction.left_out.is_empty() { Exit::Done } else { Exit::Partial };
        if self.output == Path::new("-") {
            console::aside(redaction);
            return exit;
        }
        let written = safe_line(&format!("Wrote    {}", self.output.display()));
        console::print(|out| writeln!(out, "{redaction}{written}")).err().unwrap_or(exit)
    }
}
