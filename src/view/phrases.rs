//! Wording that several views share.

use jiff::Timestamp;

use crate::model::{Bundle, Conversation, Excerpt, Finding, Report, Retry, Turn, Usage, Verdict};
use crate::words::{counted, excerpt, listed};

pub(super) const NO_FAULT: &str = "No error or warning was found";

/// What went wrong, or that nothing did, in one sentence.
pub(crate) fn headline(report: &Report) -> String {
    let missing = report.manifest.errors.len() + report.manifest.silent.len();
    String::from(match report.cause() {
        Some(cause) => return cause.headline(),
        None if !report.is_anything_read() => {
            "No recording could be read. The agent may have died before it recorded anything"
        }
        None if report.verdict() == Verdict::Empty => {
            "Nothing conversational was recorded. The agent may have died before its first turn"
        }
        None if missing > 0 => {
            return format!(
                "{} left no recording, and the others have no error or warning",
                counted(missing, "run")
            );
        }
        None => NO_FAULT,
    })
}

/// "conv-1, turn 2, step 3", with positions from 1.
pub(crate) fn position(
    conversation: Option<&str>,
    turn: Option<usize>,
    step: Option<usize>,
) -> String {
    let positions = [("turn", turn), ("step", step)];
    let positions =
        positions.into_iter().filter_map(|(noun, at)| Some(format!("{noun} {}", at? + 1)));
    let parts: Vec<_> = conversation.map(String::from).into_iter().chain(positions).collect();
    if parts.is_empty() { "before any turn".to_owned() } else { parts.join(", ") }
}

/// The advice, and whether a retry helps if the advice may not say so.
pub(super) fn next_step(finding: &Finding) -> String {
    let retry = match finding.retry {
        Some(Retry::No) => " Retrying as it is will not help.",
        Some(Retry::Maybe) => " A retry may help.",
        Some(Retry::Yes | Retry::Later | Retry::AtReset) | None => "",
    };
    format!("{}{retry}", finding.advice)
}

/// "2026-03-01 09:30:00 UTC, in version 2.1.0", or the part of that which is known.
pub(super) fn occasion(finding: &Finding) -> Option<String> {
    let parts = [
        finding.time_ms.and_then(utc),
        finding.version.as_ref().map(|version| format!("in version {}", excerpt(version, 60))),
    ];
    parts.into_iter().flatten().reduce(|time, version| format!("{time}, {version}"))
}

pub(super) fn utc(time_ms: i64) -> Option<String> {
    Some(Timestamp::from_millisecond(time_ms).ok()?.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

/// The findings besides the cause and the other symptoms of its origin, the gravest first.
pub(super) fn other_findings(report: &Report) -> Vec<&Finding> {
    besides(report.cause(), report.findings.iter())
}

/// The same for some of a report's findings, and the cause among them.
pub(super) fn besides<'a>(
    cause: Option<&Finding>,
    findings: impl Iterator<Item = &'a Finding>,
) -> Vec<&'a Finding> {
    let is_other = |finding: &&Finding| {
        cause.is_none_or(|cause| !std::ptr::eq(cause, *finding) && !finding.has_origin_of(cause))
    };
    let mut others: Vec<_> = findings.filter(is_other).collect();
    others.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    others
}

/// The inputs that could not be read, and the manifest's warnings.
pub(super) fn warnings(report: &Report) -> Vec<String> {
    let unread = report.manifest.errors.iter().map(|error| format!("Could not read {error}."));
    unread.chain(report.manifest.warnings.iter().cloned()).collect()
}

/// The reporter's own words, each with its label.
pub(super) fn reporters_words(bundle: &Bundle) -> impl Iterator<Item = (&'static str, &str)> {
    let report = &bundle.report;
    let words = [
        ("Note", &report.note),
        ("Title", &report.title),
        ("Steps", &report.steps_to_reproduce),
        ("Expected", &report.expected),
        ("Actual", &report.actual),
        ("Version", &report.app_version),
    ];
    words
        .into_iter()
        .filter_map(|(label, text)| Some((label, text.as_deref().filter(|it| !it.is_empty())?)))
}

pub(super) fn conversation_facts(conversation: &Conversation) -> Vec<String> {
    let Conversation { dialect, agent, version, models, session_id, turns, excerpt, .. } =
        conversation;
    // The dialect of a report does not say whose version that is.
    let dialect =
        agent.as_deref().filter(|_| *dialect == Conversation::READ_BACK).unwrap_or(dialect);
    let cut_from = excerpt.filter(|it| it.total_turns > turns.len());
    let cut_from = cut_from.map(|it| format!(" (originally {})", turns_of_whole(it, turns.len())));
    let usage: Usage = turns.iter().filter_map(|turn| turn.usage).sum();
    let facts = [
        Some(
            version.as_ref().map_or(dialect.to_string(), |version| format!("{dialect} {version}")),
        ),
        (!models.is_empty()).then(|| listed(models, models.len())),
        Some(counted(turns.len(), "turn") + &cut_from.unwrap_or_default()),
        tokens(&usage),
        session_id.as_ref().map(|session| format!("session {session}")),
    ];
    facts.into_iter().flatten().collect()
}

/// "turn 3 of 11" or "turns 3 to 4 of 11", for an excerpt that has `count` turns.
pub(crate) fn turns_of_whole(Excerpt { first_turn, total_turns }: Excerpt, count: usize) -> String {
    let (first, last) = (first_turn.saturating_add(1), first_turn.saturating_add(count));
    match count {
        1 => format!("turn {first} of {total_turns}"),
        _ => format!("turns {first} to {last} of {total_turns}"),
    }
}

pub(super) fn turn_facts(turn: &Turn) -> Vec<String> {
    let retries = (turn.retries.count > 0)
        .then(|| format!("retried {}", counted(turn.retries.count, "time")));
    [turn.duration_ms.map(duration), turn.usage.as_ref().and_then(tokens), retries]
        .into_iter()
        .flatten()
        .collect()
}

/// A finding's whole message, if no turn shows what its headline leaves out.
pub(super) fn whole_message(finding: &Finding) -> Option<String> {
    Some(finding.labelled()).filter(|it| finding.turn.is_none() && *it != finding.headline())
}

/// "1,571 tokens in, 103 out, $0.0120". Cached input counts once.
pub(crate) fn tokens(usage: &Usage) -> Option<String> {
    let parts = [
        usage.total_input_tokens().map(|tokens| format!("{} tokens in", grouped(tokens))),
        output_tokens(usage).map(|tokens| format!("{tokens} out")),
        super::cost::cost(usage),
    ];
    parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
}

pub(crate) fn output_tokens(usage: &Usage) -> Option<String> {
    usage.output_tokens.map(|tokens| bounded(tokens, usage.is_output_lower_bound))
}

/// "1,234", or "≥1,234" for a lower bound.
pub(crate) fn bounded(number: u64, is_lower_bound: bool) -> String {
    format!("{}{}", if is_lower_bound { "≥" } else { "" }, grouped(number))
}

/// "1,234,567".
pub(crate) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub(crate) fn duration(milliseconds: f64) -> String {
    let seconds = (milliseconds / 1000.0) as u64;
    match seconds {
        0 => format!("{:.0} ms", milliseconds.max(0.0)),
        1..60 => format!("{:.1} s", milliseconds / 1000.0),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
