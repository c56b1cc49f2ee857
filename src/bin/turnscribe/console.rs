//! The standard streams: diagnostics, and a quiet end when a pipe closes.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use miette::{LabeledSpan, MietteDiagnostic, MietteHandlerOpts, NamedSource};
use turnscribe::{InputError, NotFound, OutputError, Report, SafeJson, safe_line};

use crate::exit::Exit;

/// How many unreadable inputs get a diagnostic each.
const DIAGNOSTICS: usize = 10;

/// A text file, or standard input for `-`, as UTF-8 whatever its byte-order mark says.
pub fn open_text(path: &Path) -> io::Result<impl Read + use<>> {
    let bytes: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// All of such a file. `None` once the reason and `advice` have been printed.
pub fn read_text(path: &Path, advice: &str) -> Option<String> {
    let report = |failure| error(format_args!("cannot read {}: {failure}", path.display()), advice);
    open_text(path).and_then(io::read_to_string).map_err(report).ok()
}

/// Writes to standard output. A closed pipe is not an error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Exit> {
    print_part(write).map(drop)
}

/// As [`print`], for output that has more to come. Tells whether anyone is still reading.
pub fn print_part(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool, Exit> {
    let mut out = io::BufWriter::new(io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(failure) if failure.kind() != io::ErrorKind::BrokenPipe => {
            error(
                format_args!("cannot write to standard output: {failure}"),
                "check where it leads",
            );
            Err(Exit::Unusable)
        }
        written => Ok(written.is_ok()),
    }
}

/// As [`print`], for JSON that holds recorded text.
pub fn print_json(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Exit> {
    print(|out| write(&mut SafeJson::new(out)))
}

pub fn print_value(value: &impl serde::Serialize) -> Result<(), Exit> {
    print_json(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

pub fn is_github_job() -> bool {
    is_set("GITHUB_ACTIONS")
}

/// Whether a runner that obeys commands in the log is reading standard output.
pub fn is_job_log() -> bool {
    is_github_job() || is_set("TF_BUILD") || is_set("TEAMCITY_VERSION")
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Writes to standard error, for what must not mix with data on standard output.
pub fn aside(text: impl Display) {
    let _ = write!(io::stderr(), "{text}");
}

pub fn warn(warning: impl Display) {
    aside(safe_line(&format!("warning: {warning}")) + "\n");
}

pub fn error(problem: impl Display, advice: &str) {
    show(diagnostic(problem, advice).into());
}

/// Reports the inputs that could not be read, and fails if that is all of them.
pub fn check_inputs(report: &Report) -> Result<(), Exit> {
    input_errors(&report.manifest.errors);
    report.is_anything_read().then_some(()).ok_or(Exit::Unusable)
}

pub fn input_errors(errors: &[InputError]) {
    for error in errors.iter().take(DIAGNOSTICS) {
        let diagnostic = diagnostic(format_args!("cannot read {error}"), &advice(error));
        let Some(excerpt) = &error.excerpt else {
            show(diagnostic.into());
            continue;
        };
        let lines: Vec<_> = excerpt.lines().map(safe_line).collect();
        let label = LabeledSpan::at(0..lines.first().map_or(0, String::len), "it starts like this");
        let source = NamedSource::new(safe_line(&error.path), lines.join("\n"));
        show(miette::Report::from(diagnostic.with_label(label)).with_source_code(source));
    }
    if errors.len() > DIAGNOSTICS {
        aside(format_args!("and {} more that could not be read\n", errors.len() - DIAGNOSTICS));
    }
}

/// A missing input that is one bare word may be meant as a command, or as a session's ID.
fn advice(InputError { path, advice, .. }: &InputError) -> String {
    const OTHER_MEANINGS: &str =
        "`turnscribe --help` lists the commands, and an ID needs --session";
    let is_bare = path.chars().all(char::is_alphanumeric) && !Path::new(path).exists();
    if is_bare { format!("{advice}; {OTHER_MEANINGS}") } else { advice.to_string() }
}

/// Says why nothing seems to happen, if a write into `folder` is about to wait.
pub fn mention_wait(folder: &Path) {
    if turnscribe::is_folder_in_use(folder) {
        let line = format!("Waiting for another run to finish with {}", folder.display());
        aside(safe_line(&line) + "\n");
    }
}

pub fn output_error(failure: &OutputError) -> Exit {
    let advice = match failure {
        OutputError::Foreign(_) | OutputError::Input(_) | OutputError::Unredacted(_) => {
            "choose another folder with -o"
        }
        OutputError::Unlisted(input) => &input.advice,
        _ => "check that the folder is writable and the disk has room, or choose another with -o",
    };
    error(failure, advice);
    Exit::Unusable
}

pub fn not_found(failure: &NotFound) -> Exit {
    let advice = match failure {
        NotFound::Turn { count: 0, .. } => "the recording holds no turn at all",
        NotFound::Turn { count, skipped: 0, .. } => &format!("the last is turn {count}"),
        NotFound::Turn { count, skipped, .. } => {
            let first = skipped.saturating_add(1);
            &format!("the last is turn {count}; the original turn {first} is turn 1 here")
        }
        _ => "run `turnscribe show --summary` without --conversation to see them all",
    };
    error(failure, advice);
    Exit::Usage
}

fn diagnostic(problem: impl Display, advice: &str) -> MietteDiagnostic {
    MietteDiagnostic::new(safe_line(&problem.to_string())).with_help(advice)
}

fn show(report: miette::Report) {
    aside(format_args!("{report:?}"));
}

/// Lines stay unwrapped: a wrap could move recorded text to the start of a line in a job log.
pub fn set_up_diagnostics() {
    let handler = || MietteHandlerOpts::new().wrap_lines(false).context_lines(2).build();
    let _ = miette::set_hook(Box::new(move |_| Box::new(handler())));
}

/// `COLUMNS`, else the terminal's width, else one that suits a pager or a file.
pub fn width() -> usize {
    let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    columns.or_else(terminal).unwrap_or(100)
}

/// Honours `NO_COLOR`, `CLICOLOR_FORCE` and pipes.
pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}
