//! Writes `analysis.json` a piece at a time, so that it is never held whole.

use std::io::{self, BufWriter, Write};

use super::{ANALYSIS_FORMAT, AnalysisV1, ConversationV1, FindingV1, StepV1, TurnV1};
use crate::model::{Conversation, Report};
use crate::wire::serde_io::{BUFFER_BYTES, write_list, write_nested, write_with_lists};

pub(crate) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let analysis = AnalysisV1 {
        format: ANALYSIS_FORMAT.into(),
        verdict: report.verdict().into(),
        cause: report.cause().map(FindingV1::from).into(),
        ..AnalysisV1::default()
    };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write_with_lists::<2, _>(&analysis, 0, &mut out, |list, out| match list {
        0 => write_list(&report.conversations, 1, out, write_conversation),
        _ => write_list(&report.findings, 1, out, |it, out| {
            write_nested(&FindingV1::from(it), 2, out)
        }),
    })?;
    out.write_all(b"\n")?;
    out.flush()
}

fn write_conversation(conversation: &Conversation, out: &mut impl Write) -> io::Result<()> {
    let head = ConversationV1::without_turns(conversation);
    write_with_lists::<1, _>(&head, 2, out, |_, out| match &conversation.spooled {
        Some(spooled) => spooled.in_analysis.copy_to(out),
        None => write_turns(conversation, out),
    })
}

/// Writes a conversation's list of turns, as it stands in the file.
pub(crate) fn write_turns(conversation: &Conversation, out: &mut impl Write) -> io::Result<()> {
    write_list(&conversation.turns, 3, out, |turn, out| {
        let head = TurnV1::without_steps(turn, conversation.version.as_deref());
        write_with_lists::<1, _>(&head, 4, out, |_, out| {
            // Each step has one line, since indenting them would double the size of the file.
            write_list(&turn.steps, 5, out, |step, out| {
                Ok(serde_json::to_writer(out, &StepV1::from(step))?)
            })
        })
    })
}
