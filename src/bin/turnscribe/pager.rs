//! Passes long output through the user's pager.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use crate::console;
use crate::exit::Exit;

/// What a shell exits with when it cannot run a command.
const NOT_RUN: [Option<i32>; 2] = [Some(126), Some(127)];

/// As [`console::print`], but through the pager if standard output is a terminal that is too short.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Exit> {
    let pager = std::env::var("PAGER").unwrap_or("less".to_owned());
    let rows = terminal_size::terminal_size_of(io::stdout()).map(|(_, height)| height.0);
    let Some(rows) = rows.filter(|_| io::stdout().is_terminal() && !pager.trim().is_empty()) else {
        return console::print(write);
    };
    console::print(|out| {
        let mut text = Vec::new();
        write(&mut text)?;
        let is_long = memchr::memchr_iter(b'\n', &text).nth(usize::from(rows) - 1).is_some();
        if is_long && page(&pager, &text).unwrap_or(false) { Ok(()) } else { out.write_all(&text) }
    })
}

/// Tells whether there was such a pager.
fn page(pager: &str, text: &[u8]) -> io::Result<bool> {
    let mut shell = Command::new("sh");
    // `R` lets colours through, and `X` leaves the text on the screen.
    shell.env("LESS", std::env::var_os("LESS").unwrap_or("RX".into()));
    let mut pager = shell.args(["-c", pager]).stdin(Stdio::piped()).spawn()?;
    // Ctrl-C is the pager's. Ending before it does would leave it and the shell on one terminal.
    let _ = ctrlc::set_handler(|| {});
    // The pipe closes when the reader has seen enough.
    let _ = pager.stdin.take().map(|mut pipe| pipe.write_all(text));
    Ok(!NOT_RUN.contains(&pager.wait()?.code()))
}
