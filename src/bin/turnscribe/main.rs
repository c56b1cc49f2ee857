//! The `turnscribe` command: arguments, diagnostics and exit codes. The work is the library's.

mod args;
mod batch;
mod calls;
mod ci;
mod cli;
mod console;
mod diff;
mod events;
mod exit;
mod extract;
mod kept;
mod list;
mod manual;
mod pack;
mod pager;
mod redact;
mod replay;
mod show;

use std::process::ExitCode;

use crate::cli::{Cli, Command};
use crate::exit::Exit;

/// Reading allocates many small strings on several threads, where this beats the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// As much as a main thread has. A record that is nested to the limit takes 2 MiB in a debug build.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    let cli = Cli::from_command_line();
    console::set_up_diagnostics();
    let command = cli.command.unwrap_or(Command::Extract(cli.extract));
    let threads = cli.jobs.map_or(0, |jobs| jobs.get().into());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let exit = match pool.build() {
        Ok(pool) => pool.install(|| run(command)).unwrap_or_else(|exit| exit),
        Err(error) => {
            console::error(
                format_args!("cannot start the threads: {error}"),
                "pass a lower --jobs",
            );
            Exit::Unusable
        }
    };
    exit.into()
}

/// An `Err` is an early end whose reason has been printed.
fn run(command: Command) -> Result<Exit, Exit> {
    match command {
        Command::Extract(extract) => extract.run(),
        Command::Show(show) => show.run(),
        Command::List(list) => list.run(),
        Command::Ci(ci) => ci.run(),
        Command::Batch(batch) => batch.run(),
        Command::Groups(groups) => groups.run(),
        Command::Events(events) => events.run(),
        Command::Calls(calls) => calls.run(),
        Command::Diff(diff) => diff.run(),
        Command::Pack(pack) => pack.run(),
        Command::Redact(redact) => redact.run(),
        Command::Replay(replay) => replay.run(),
        Command::Schema { name } => console::print_value(&name.to_json()).map(|()| Exit::Done),
        Command::Completions { shell } => {
            console::print(|out| manual::completions(shell, out)).map(|()| Exit::Done)
        }
        Command::Man => console::print(manual::man).map(|()| Exit::Done),
    }
}
