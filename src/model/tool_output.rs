//! What a tool itself returned, without the lines that agents put around a command's output.

use super::conversation::ToolStep;
use crate::matching::starts_with_any;
use crate::words::excerpt;

/// How the lines above a command's output begin. Some of them differ each time that it runs.
#[rustfmt::skip]
const HEADERS: &[&str] = &[
    "Chunk ID: ", "Wall time", "Exit code", "Process exited with code ", "Process running with session ID ",
    "Original token count: ", "Total output lines: ", "Script completed", "<returncode>", "Output:\n", "<output>\n",
];

/// Whether a command's output is the error of a sandbox that could not start, so that it never ran.
pub(crate) fn is_sandbox_failure(output: &str) -> bool {
    starts_with_any(output, &["bwrap: ", "sandbox-exec: ", "error running landlock"])
}

impl ToolStep {
    /// The result without its header. If the command printed nothing, it is the header's last line that
    /// has the exit code.
    pub(crate) fn output(&self) -> &str {
        let (header, output) = self.header_and_output();
        match output.trim() {
            "" => exit_code_line(header).unwrap_or_default().trim(),
            output => output,
        }
    }

    /// The lines that the agent put above a command's output, and that output.
    pub(crate) fn header_and_output(&self) -> (&str, &str) {
        let result = self.result.as_ref().map_or("", |result| result.as_str());
        let header = result.split_inclusive('\n').take_while(|it| starts_with_any(it, HEADERS));
        let (header, output) = result.split_at(header.map(str::len).sum());
        let output = output.trim_end();
        (header, output.strip_suffix("</output>").unwrap_or(output))
    }

    /// The exit code in the header, which is there even where the recording's format does not know of it.
    pub(crate) fn exit_code_in_header(&self) -> Option<i64> {
        let line = exit_code_line(self.header_and_output().0)?;
        line.trim_matches(|char: char| !char.is_ascii_digit() && char != '-').parse().ok()
    }

    /// Whether the call failed because it ran out of time.
    pub(crate) fn has_timed_out(&self) -> bool {
        /// What `timeout` exits with.
        const TIMED_OUT: i64 = 124;
        let says_so = || {
            let first_line = self.output().lines().next().unwrap_or_default();
            excerpt(first_line, 200).to_lowercase().contains("timed out")
        };
        self.has_failed() && (self.exit_code == Some(TIMED_OUT) || says_so())
    }
}

fn exit_code_line(header: &str) -> Option<&str> {
    header.lines().rfind(|line| line.contains("code"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_left_out_unless_it_is_all_there_is() {
        for (result, output) in [
            (
                "Chunk ID: a1\nWall time: 0.2 seconds\nProcess exited with code 2\nOutput:\nno lamp\n",
                "no lamp",
            ),
            ("Chunk ID: a1\nProcess exited with code 2\nOutput:\n", "Process exited with code 2"),
            ("<returncode>1</returncode>\n<output>\nno lamp\n</output>", "no lamp"),
            ("Exit code 1", "Exit code 1"),
            ("Output: 4 lamps", "Output: 4 lamps"),
        ] {
            assert_eq!(ToolStep::answering(None, Some(result.into()), true).output(), output);
        }
    }
}
