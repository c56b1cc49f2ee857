//! The events that say how a turn ends, and the outcome that each stands for.

use super::event::Fact;
use super::payloads::{
    ContractUnmet, EvidenceChecked, Exited, Failed, FailedFast, Halted, LimitHit, TurnEnded,
};
use crate::build::Ending;
use crate::json::Text;
use crate::model::ending_codes::{
    NOT_AUTHORIZED, REFUSED_BY_EVIDENCE, SCHEMA_BROKEN_BY_MIDDLEWARE, SCHEMA_UNMET,
};
use crate::model::{Category, Outcome, Status, Usage};

/// What the library puts before an error that it has no sentence of its own for.
const QUOTING: &str = "The AI call failed: ";

/// The whole message of an error that a caller's abort signal raises, in the runtimes and the
/// providers' SDKs. A bare `aborted` is not one: Node says that of a connection that was lost.
const ABORT_MESSAGES: [&str; 12] = [
    "Aborted",
    "Execution aborted",
    "Fetch is aborted",
    "Request aborted",
    "Request was aborted",
    "The operation was aborted",
    "The request was aborted",
    "The signal has been aborted",
    "The user aborted a request",
    "This operation was aborted",
    "signal is aborted without reason",
    "BodyStreamBuffer was aborted",
];

/// A failure whose phase the builder works out.
pub(super) fn failure(error: Option<Text>, code: Option<&str>) -> Box<Outcome> {
    Box::new(Outcome { phase: None, ..Outcome::failed(error, code.map(Text::from)) })
}

pub(super) fn denial(why: Option<Text>) -> Box<Outcome> {
    failure(why, Some("middleware.deny"))
}

pub(super) fn missing_consent(service: Option<String>) -> Box<Outcome> {
    let service = service.as_deref().unwrap_or("a service");
    let error = format!("a tool did not run, as the user has not authorized {service}");
    failure(Some(error.into()), Some(NOT_AUTHORIZED))
}

fn refusal_by_evidence() -> Box<Outcome> {
    let error = "the evidence gate refused the answer, which has values that no tool returned";
    failure(Some(error.into()), Some(REFUSED_BY_EVIDENCE))
}

/// Whether a verdict says more than an earlier one of its turn. A schema is still checked after a
/// denial, but by then the answer is lost already.
pub(super) fn replaces(verdict: &Outcome, earlier: &Outcome) -> bool {
    verdict.status == Status::Failed
        && (earlier.status == Status::Completed || !is_of_schema(verdict))
}

fn is_of_schema(verdict: &Outcome) -> bool {
    matches!(verdict.error_code.as_deref(), Some(SCHEMA_UNMET | SCHEMA_BROKEN_BY_MIDDLEWARE))
}

/// Which of a `turn_end`'s own outcome and an earlier verdict stands.
pub(super) fn settle(ended: Outcome, verdict: Outcome) -> Outcome {
    // An answer that a limit cut short fails its schema because of that limit.
    let is_normal = ended.status == Status::Completed && ended.likely_category.is_none();
    let is_graver = verdict.status == Status::Failed && !is_of_schema(&verdict);
    if is_normal || is_graver { verdict } else { ended }
}

/// A turn that has an answer, though the model had not finished.
fn stopped_early(stop_reason: Option<Text>) -> Outcome {
    Outcome { stop_reason, likely_category: Some(Category::Unknown), ..Status::Completed.into() }
}

pub(super) fn turn_end(ended: TurnEnded) -> Option<Fact> {
    let outcome = match (ended.refused, ended.stopped_early) {
        (Some(_), _) => *refusal_by_evidence(),
        (None, Some(stopped)) => stopped_early(stopped.reason),
        (None, None) => Status::Completed.into(),
    };
    Some(Fact::TurnEnd(Box::new(Ending {
        outcome,
        answer: ended.final_content,
        duration_ms: ended.duration_ms,
        totals: Usage::of_tokens(ended.total_input_tokens, ended.total_output_tokens),
    })))
}

pub(super) fn evidence_checked(EvidenceChecked { action }: EvidenceChecked) -> Option<Fact> {
    (action? == "refused").then(|| Fact::Verdict(refusal_by_evidence()))
}

pub(super) fn contract_unmet(unmet: ContractUnmet) -> Option<Fact> {
    let why = unmet.error.map(|error| format!(": {}", error.0.as_str())).unwrap_or_default();
    let error = format!("the answer does not fit its schema{why}");
    let code = if unmet.broken_by.is_some() { SCHEMA_BROKEN_BY_MIDDLEWARE } else { SCHEMA_UNMET };
    let mut outcome = failure(Some(error.into()), Some(code));
    // A fallback gives the caller some value in place of the answer.
    if unmet.fallback_configured == Some(true) {
        outcome.status = Status::Completed;
    }
    Some(Fact::Verdict(outcome))
}

/// Before `stoppedEarly`, this was the only sign of the step limit. A cost limit may be crossed by
/// a turn's last call, so that says nothing of how the turn ended.
pub(super) fn limit_hit(LimitHit { kind }: LimitHit) -> Option<Fact> {
    (kind? == "max_iterations")
        .then(|| Fact::Verdict(stopped_early(Some("max-iterations".into())).into()))
}

pub(super) fn fatal(Failed { error, stage }: Failed) -> Option<Fact> {
    let error = error.map(|error| error.0);
    if stage.as_deref() == Some("__output_admission__") {
        return Some(Fact::AnswerWithheld(denial(error)));
    }
    let (status, likely_category) = read_sentence(error.as_deref().unwrap_or_default());
    Some(Fact::Fatal(Box::new(Outcome { status, likely_category, ..*failure(error, None) })))
}

/// The library picks one of a few fixed sentences by a keyword in the original error, or else quotes
/// that error. A word in such a quotation is the provider's or a tool's, and decides nothing.
fn read_sentence(sentence: &str) -> (Status, Option<Category>) {
    let says = |phrase| !sentence.starts_with(QUOTING) && sentence.contains(phrase);
    match () {
        _ if is_abort(sentence.trim_start_matches(QUOTING)) => (Status::Cancelled, None),
        _ if says("took too long") => (Status::TimedOut, None),
        _ if says("Couldn't reach") => (Status::Failed, Some(Category::NetworkError)),
        _ if says("API key looks missing") => (Status::Failed, Some(Category::AuthFailed)),
        _ if says("temporary problem") => (Status::Failed, Some(Category::ProviderError)),
        _ if says("model name or request") => (Status::Failed, Some(Category::InvalidRequest)),
        _ => (Status::Failed, None),
    }
}

fn is_abort(error: &str) -> bool {
    // An adapter puts its name first, as in `[anthropic] `.
    let after_name = error.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let message = after_name.map_or(error, |(_, message)| message).trim_end_matches('.');
    let names_who = |who| message.strip_suffix(who).is_some_and(|it| it.ends_with("borted by "));
    message.starts_with("AbortError: ")
        || ABORT_MESSAGES.contains(&message)
        || ["user", "the user", "caller", "the caller"].into_iter().any(names_who)
}

pub(super) fn halt(Halted { target, reason }: Halted) -> Option<Fact> {
    let target = target.unwrap_or_else(|| "a tool".into());
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let error = format!("the permission policy halted the run at {target}{reason}");
    Some(Fact::Verdict(failure(Some(error.into()), Some("permission.halt"))))
}

pub(super) fn failed_fast(FailedFast { kind, error_message }: FailedFast) -> Option<Fact> {
    Some(Fact::Verdict(failure(error_message.map(|error| error.0), kind.as_deref())))
}

pub(super) fn composition_end(Exited { kind, status }: Exited) -> Option<Fact> {
    match (kind?.as_str(), status?.as_str()) {
        ("Parallel", "ok") => Some(Fact::ParallelEnd { has_failed: false }),
        ("Parallel", "err") => Some(Fact::ParallelEnd { has_failed: true }),
        (_, "ok") => Some(Fact::CompositionEnd),
        (_, "err") => Some(Fact::CompositionFailed),
        _ => None,
    }
}
