//! The tool calls of many recordings: a row for each call, or totals for each tool.

mod row;
mod stats;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

pub use self::row::CallRow;
use self::row::rows;
pub use self::stats::{CallStats, ToolStats};
use crate::batch::read_in_order;
use crate::error::InputError;
use crate::model::Report;
use crate::read::Reader;
use crate::view::screen::{CYAN, DIM, Overflow, Screen};
use crate::view::{lower, matching_lines};

/// Finds tool calls, recording by recording, so that memory does not grow with their number.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let calls = turnscribe::Calls::new(turnscribe::Reader::new()).tool("bash").failed();
/// let mut rows = Vec::new();
/// calls.read(&["samples/claude-code/project"], |recording| {
///     rows.extend(recording.rows);
///     ControlFlow::Continue(())
/// });
/// assert_eq!((rows.len(), rows[0].turn, rows[0].duration_ms), (1, 1, Some(7000)));
/// ```
#[derive(Clone, Debug)]
pub struct Calls {
    reader: Reader,
    tools: Vec<String>,
    is_failure_wanted: bool,
    /// In lower case.
    text: Option<String>,
}

impl Calls {
    /// A search that finds every call.
    pub fn new(reader: Reader) -> Self {
        Self { reader, tools: Vec::new(), is_failure_wanted: false, text: None }
    }

    /// Only the calls of this tool, in any case, and of those that were named before.
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tools.push(name.into());
        self
    }

    /// Only the calls that failed.
    pub fn failed(self) -> Self {
        Self { is_failure_wanted: true, ..self }
    }

    /// Only the calls whose tool, arguments or error hold this text, in any case. What is masked is
    /// not searched.
    pub fn grep(self, text: &str) -> Self {
        Self { text: Some(lower(text)), ..self }
    }

    /// Calls `each` for every recording that a [`Batch`](crate::Batch) would find, until it breaks.
    ///
    /// They come in the order of the inputs, by name in a folder, and as stored in an archive.
    pub fn read(
        &self,
        inputs: &[impl AsRef<Path>],
        each: impl FnMut(RecordingCalls) -> ControlFlow<()> + Send,
    ) {
        let _ = read_in_order(&self.reader, inputs, |path, report| self.find(path, &report), each);
    }

    fn find(&self, path: &str, report: &Report) -> RecordingCalls {
        // Only the recording itself shows whether its name holds one of its secrets.
        let path = report.masker().map_or(path.to_owned(), |mut masker| masker.label(path));
        let report = report.masked();
        let wanted = report.conversations.iter().flat_map(rows).filter(|row| self.wants(row));
        RecordingCalls {
            rows: wanted.map(|row| CallRow { recording: Some(path.clone()), ..row }).collect(),
            path,
            is_read: report.is_anything_read(),
            is_damaged: report.manifest.is_damaged,
            errors: report.manifest.errors.clone(),
            warnings: report.warnings_of_loss().cloned().collect(),
        }
    }

    fn wants(&self, row: &CallRow) -> bool {
        let is_its_tool = |tool: &String| tool.eq_ignore_ascii_case(&row.tool);
        let holds = |wanted: &String| {
            let args = row.args.as_ref().map(|args| args.as_str());
            let mut texts = [Some(&*row.tool), args, row.error.as_deref()].into_iter().flatten();
            texts.any(|text| !matching_lines(text, wanted).is_empty())
        };
        (row.failed || !self.is_failure_wanted)
            && (self.tools.is_empty() || self.tools.iter().any(is_its_tool))
            && self.text.as_ref().is_none_or(holds)
    }
}

/// What [`Calls`] found in one recording, or why it could not be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordingCalls {
    /// Its main file, or its folder.
    pub path: String,
    /// The wanted calls, each sub-agent's after those of its parent.
    pub rows: Vec<CallRow>,
    /// False if it held nothing in a known format.
    pub is_read: bool,
    /// Bytes of it were lost or changed.
    pub is_damaged: bool,
    /// Its files that could not be read.
    pub errors: Vec<InputError>,
    /// Why calls may be missing.
    pub warnings: Vec<String>,
}

impl RecordingCalls {
    /// Writes its path and a line for each call, for a terminal `width` columns wide. With no call,
    /// nothing is written.
    pub fn show(&self, width: usize, has_colour: bool, mut out: impl Write) -> io::Result<()> {
        let mut screen = Screen { out: &mut out, width, has_colour };
        if !self.rows.is_empty() {
            screen.line(None, &[(CYAN, &self.path)], Overflow::Leave)?;
        }
        for rows in self.rows.chunk_by(|a, b| a.conversation == b.conversation) {
            if let Some(file) = rows[0].sub_agent_file.as_deref().filter(|it| *it != self.path) {
                screen.line(Some((DIM, "sub-agent")), &[(CYAN, file)], Overflow::Leave)?;
            }
            rows.iter().try_for_each(|row| row.show(&mut screen, (DIM, &row.conversation)))?;
        }
        Ok(())
    }
}
