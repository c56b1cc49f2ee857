//! The top of the page: the verdict, its cause, the reporter's words and the other findings.

use maud::{Markup, html};

use super::anchors::Links;
use super::text::inline;
use crate::json::Value;
use crate::model::{Report, Severity};
use crate::view::phrases;
use crate::view::runs::Group;
use crate::view::safe::visible;

/// How many findings or sentences a list holds. Each finding is also at its step.
const LISTED: usize = 50;

pub(super) fn cause(report: &Report, links: Links) -> Markup {
    let runs = &links.0.runs;
    html! {
        p.verdict {
            span.badge { (report.verdict().as_str()) }
            @if let Some(cause) = report.cause() { code { (cause.rule) } code { (cause.fingerprint) } }
            @if let Some(index) = &report.index_link { a.back href=(index) { "← All recordings" } }
        }
        @if runs.are_several() { p.runs { b { (runs.headline()) } ": " (runs.verdicts()) } }
        h1 { (visible(&phrases::headline(report))) }
        @if let Some(cause) = report.cause() {
            dl {
                @if let Some(message) = phrases::whole_message(cause) { dt { "Message" } dd { (inline("", &message)) } }
                dt { "Where" } dd #where { (links.to_finding(cause)) }
                @if let Some(origin) = &cause.origin { dt { "Origin" } dd { (links.to_origin(origin)) } }
                @if let Some(when) = phrases::occasion(cause) { dt { "When" } dd { (visible(&when)) } }
                dt { "Whose side" } dd { (cause.side.as_str()) }
                dt { "Next step" } dd { (phrases::next_step(cause)) }
                @if let Some((known, link)) = cause.known.as_ref().and_then(|it| Some((it, it.web_link()?))) {
                    dt { "Tracked at" } dd { a href=(link) { (visible(&known.label)) } }
                }
                dt { "Evidence" } dd.quiet { (visible(&cause.source.to_string())) }
            }
        }
    }
}

pub(super) fn context(report: &Report, links: Links) -> Markup {
    let (runs, manifest) = (&links.0.runs, &report.manifest);
    let others = runs.without_causes(phrases::other_findings(report));
    let groups = if runs.are_grouped() { &runs.groups[..] } else { &[] };
    let group = |group: &Group| {
        html! {
            span class={ "tag " (group.example().severity.as_str()) } { (runs.share(group.causes.len())) } " "
            (visible(&group.title))
            details.aside { summary { "Where" } ul { @for cause in &group.causes { li { (links.to_finding(cause)) } } } }
        }
    };
    let warnings = phrases::warnings(report);
    let sentences =
        |list: &[String]| list.iter().map(|sentence| html! { (visible(sentence)) }).collect();
    let findings = others.iter().take(LISTED + 1).map(|finding| {
        html! {
            span class={ "tag " (finding.severity.as_str()) } { (finding.rule) } " "
            (links.to_finding(finding)) ": " (visible(&finding.headline()))
        }
    });
    let has_fault = others.first().is_some_and(|finding| finding.severity > Severity::Info);
    html! {
        (list("What went wrong", groups.iter().take(LISTED).map(group).collect(), groups.len(), true))
        @for bundle in manifest.bundles.iter().take(LISTED) {
            details.panel open[manifest.bundles.len() <= 2] {
                summary { "What the reporter wrote" }
                dl {
                    @for (label, text) in phrases::reporters_words(bundle) { dt { (label) } dd { (inline("lines", text)) } }
                    @if let Some(it) = &bundle.environment { dt { "Environment" } dd.quiet { (visible(&environment(it))) } }
                }
            }
        }
        (list("Other findings", findings.collect(), others.len(), has_fault && others.len() <= 8))
        (list("Warnings about the recording", sentences(&warnings), warnings.len(), warnings.len() <= 8))
        (list("Notes", sentences(&manifest.notes), manifest.notes.len(), false))
    }
}

/// "node v22, platform linux", for the flat object that it should be.
fn environment(value: &Value) -> String {
    match value.parse::<std::collections::BTreeMap<String, String>>() {
        Some(facts) => {
            facts.iter().map(|(name, it)| format!("{name} {it}")).collect::<Vec<_>>().join(", ")
        }
        None => value.as_str().to_owned(),
    }
}

fn list(title: &str, items: Vec<Markup>, total: usize, is_open: bool) -> Markup {
    html! {
        @if total > 0 {
            details.panel open[is_open] {
                summary { (title) " " span.quiet { (total) } }
                ul {
                    @for item in items.iter().take(LISTED) { li { (item) } }
                    @if total > LISTED { li.quiet { "and " (total - LISTED) " more" } }
                }
            }
        }
    }
}
