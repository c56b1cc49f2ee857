//! The commands that describe the tool itself: `completions` and `man`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::Cli;

pub fn completions(shell: Shell, out: &mut dyn Write) -> io::Result<()> {
    // The generator panics if a write fails, which a closed pipe would make it do.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "turnscribe", &mut script);
    out.write_all(&script)
}

/// One page, with a section for each command.
pub fn man(out: &mut dyn Write) -> io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let page = Man::new(cli.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    page.render_extra_section(out)?;
    for command in cli.get_subcommands().filter(|command| command.get_name() != "extract") {
        let (page, mut section) = (Man::new(command.clone()), Vec::new());
        page.render_description_section(&mut section)?;
        page.render_synopsis_section(&mut section)?;
        page.render_options_section(&mut section)?;
        writeln!(out, ".SH \"TURNSCRIBE {}\"", command.get_name().to_uppercase())?;
        out.write_all(String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ").as_bytes())?;
    }
    page.render_version_section(out)
}
