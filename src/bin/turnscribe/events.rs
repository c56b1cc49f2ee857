//! guuey's own fold of a capture, printed as its frames arrive.

use std::path::PathBuf;

use clap::Args;
use turnscribe::guuey::TurnEvents;

use crate::console;
use crate::exit::Exit;

#[derive(Args)]
#[command(after_help = "Example:\n  turnscribe events capture.sse | jq -r .kind")]
pub struct Events {
    /// A response as `curl -N` or `curl -i` saves it; - for standard input
    capture: PathBuf,
}

impl Events {
    pub fn run(self) -> Result<Exit, Exit> {
        let text = console::open_text(&self.capture)
            .map_err(|error| self.unusable(error, "check the path"))?;
        let mut events = TurnEvents::new(text);
        let (mut has_events, mut failure) = (false, None);
        console::print_json(|out| {
            events.by_ref().try_for_each(|event| match event {
                Ok(event) => {
                    has_events = true;
                    writeln!(out, "{}", event.to_json()).and_then(|()| out.flush())
                }
                Err(error) => {
                    failure = Some(error);
                    Ok(())
                }
            })
        })?;
        for dropped in events.dropped() {
            console::warn(format_args!("{}: {dropped}", self.capture.display()));
        }
        match failure {
            Some(error) => Err(self.unusable(error, "pass one readable file")),
            None if !has_events && events.dropped().is_empty() => Err(self.unusable(
                "it holds no frame of a guuey stream",
                "for a HAR file, an archive or a refused request, run turnscribe without `events`",
            )),
            None => Ok(Exit::Done),
        }
    }

    fn unusable(&self, problem: impl std::fmt::Display, advice: &str) -> Exit {
        console::error(format_args!("cannot read {}: {problem}", self.capture.display()), advice);
        Exit::Unusable
    }
}
