//! Tells the reporter what is inside a bundle.

use super::quoted::Quoted;
use super::{Packed, agents};
use crate::model::Report;
use crate::view::phrases::{headline, turns_of_whole};
use crate::view::safe_line;
use crate::words::{counted, excerpt};

/// How many prompts are listed, and how many characters of each.
const PROMPTS: usize = 12;
const PROMPT_CHARS: usize = 80;

impl Packed {
    /// A few lines on what is inside: the turns, their verdict, the files whose content they quote,
    /// and what was hidden.
    pub fn summary(&self) -> String {
        let report = &self.report;
        let id = report.cause().map(|cause| cause.fingerprint.clone());
        let parts = [
            ("Packed", turns(report)),
            ("Verdict", vec![format!("{}: {}", report.verdict().as_str(), headline(report))]),
            ("Id", Vec::from_iter(id)),
            ("Quotes", quotes(report)),
            ("Hidden", vec![hidden(report)]),
        ];
        let lines = parts.into_iter().flat_map(|(label, lines)| {
            let labels = std::iter::once(label).chain(std::iter::repeat(""));
            labels.zip(lines).map(|(label, line)| safe_line(&format!("{label:<9}{line}")) + "\n")
        });
        lines.collect()
    }
}

/// What was chosen, and then each prompt under the number that it has in the recording.
fn turns(report: &Report) -> Vec<String> {
    let all = &report.conversations;
    let (sessions, sub_agents): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.parent.is_none());
    let count: usize = sessions.iter().map(|it| it.turns.len()).sum();
    let mut heading = match sessions[..] {
        [] => return vec!["no turn, since nothing conversational was recorded".to_owned()],
        [only] => only.excerpt.map_or(counted(count, "turn"), |it| turns_of_whole(it, count)),
        _ => format!("{} of {}", counted(count, "turn"), counted(sessions.len(), "conversation")),
    };
    if !sub_agents.is_empty() {
        heading += &format!(" and {}", counted(sub_agents.len(), "sub-agent"));
    }
    let calls = all.iter().flat_map(|it| &it.turns).flat_map(|turn| turn.calls()).count();
    heading += &format!(", with {}, from {}", counted(calls, "call"), agents(all));

    let prompts = sessions.iter().flat_map(|session| {
        let first = session.excerpt.map_or(0, |it| it.first_turn);
        let name =
            if sessions.len() > 1 { format!("{}, turn ", session.id) } else { String::new() };
        session.turns.iter().enumerate().map(move |(at, turn)| {
            let prompt =
                excerpt(turn.user.as_deref().unwrap_or("(no prompt recorded)"), PROMPT_CHARS);
            format!("{name}{}: {prompt}", first.saturating_add(at + 1))
        })
    });
    let more = (count > PROMPTS).then(|| format!("and {} more", count - PROMPTS));
    [heading].into_iter().chain(prompts.take(PROMPTS)).chain(more).collect()
}

/// Every file is named, since any one of them may be what must not be sent.
fn quotes(report: &Report) -> Vec<String> {
    let Quoted { files, other_results } =
        Quoted::by(report.conversations.iter().flat_map(|it| &it.turns));
    let others = format!("the output of {}", counted(other_results, "other call"));
    let heading = match (files.len(), other_results) {
        (0, 0) => "no file".to_owned(),
        (0, _) => format!("no file by name, but {others} may quote some"),
        (count, 0) => format!("{}:", counted(count, "file")),
        (count, _) => format!("{}, and {others} may quote more:", counted(count, "file")),
    };
    [heading].into_iter().chain(files).collect()
}

fn hidden(report: &Report) -> String {
    let kinds = report.manifest.scrubbed.iter().flatten();
    let named: Vec<_> =
        kinds.clone().map(|(kind, places)| format!("{} ({places})", kind.as_str())).collect();
    match kinds.map(|(_, places)| places).sum::<usize>() {
        0 => "nothing, as no secret, e-mail address or home folder was found".to_owned(),
        places => format!("{}: {}", counted(places, "place"), named.join(", ")),
    }
}
