//! A tool's output in a rollout. It has no error flag, so failure is read from its wrapping.

use serde::Deserialize;

use crate::dialect::content::Parts;
use crate::json::{self, Text, Value};
use crate::model::{ToolFault, ToolStep};

/// `Output:` is looked for no further down than this.
const HEADER_LINES: usize = 12;
const FAILURES: [&str; 4] =
    ["failed in sandbox", "execution error", "Script failed", "patch rejected"];
const REFUSALS: [&str; 3] =
    ["exec command rejected by user", "patch rejected by user", "aborted by user"];

pub(super) struct Output {
    pub step: ToolStep,
    pub duration_ms: Option<f64>,
}

#[derive(Deserialize)]
struct Wrapped {
    output: Text,
    metadata: Exit,
}

#[derive(Default, Deserialize)]
struct Exit {
    exit_code: Option<i64>,
    duration_seconds: Option<f64>,
}

impl Output {
    pub(super) fn new(id: Option<Text>, recorded: Option<Value>) -> Self {
        let (result, exit) = recorded.map(unwrap).unzip();
        let Exit { exit_code, duration_seconds } = exit.unwrap_or_default();
        // If there is an exit code, the text is the command's output, so it is not searched for
        // Codex's own phrases.
        let status_text = result.as_ref().filter(|_| exit_code.is_none()).map_or("", Value::as_str);
        let starts_with_any = |starts: &[&str]| starts.iter().any(|it| status_text.starts_with(it));
        let is_error = exit_code.is_some_and(|code| code != 0) || starts_with_any(&FAILURES);
        let is_denied = status_text.starts_with("patch rejected")
            || (is_error
                && status_text.lines().take(1).any(|line| line.contains("sandbox denied")));
        let fault = match starts_with_any(&REFUSALS) {
            true => Some(ToolFault::RefusedByUser),
            false => is_denied.then_some(ToolFault::Denied),
        };
        Self {
            step: ToolStep { fault, exit_code, ..ToolStep::answering(id, result, is_error) },
            duration_ms: duration_seconds.map(|seconds| (seconds * 1000.0).round()),
        }
    }
}

/// The result as a string, and how the command ended.
fn unwrap(recorded: Value) -> (Value, Exit) {
    let Some(text) = recorded.as_text() else {
        let parts = recorded.parse().map(Parts::into_result);
        return (parts.unwrap_or_else(|| recorded.as_str().into()).into(), Exit::default());
    };
    if text.starts_with('{')
        && let Ok(Wrapped { output, metadata }) = json::parse(text.as_bytes())
        && metadata.exit_code.is_some()
    {
        return (output.into(), metadata);
    }
    let exit = header(text).unwrap_or_default();
    (recorded, exit)
}

/// What the lines above `Output:` say, if there is such a line.
fn header(text: &str) -> Option<Exit> {
    let mut exit = Exit::default();
    for line in text.lines().take(HEADER_LINES) {
        let code = line.strip_prefix("Exit code: ");
        if line.starts_with("Output:") {
            return Some(exit);
        } else if let Some(code) = code.or(line.strip_prefix("Process exited with code ")) {
            exit.exit_code = code.trim().parse().ok();
        } else if let Some(time) = line.strip_prefix("Wall time: ") {
            let seconds = time.trim_end_matches(" seconds").parse().ok();
            exit.duration_seconds = seconds.filter(|seconds| (0.0..1e9).contains(seconds));
        }
    }
    None
}
