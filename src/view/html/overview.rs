//! The summary at the top of a session, and the outline that stays beside it.

use maud::{Markup, html};

use super::anchors::{anchor, conversation_anchor, link, turn_anchor};
use super::text::clamped;
use super::timeline::timeline;
use super::token_chart::token_chart;
use super::turns::status;
use crate::model::Status;
use crate::view::families::Families;
use crate::view::overview::{Overview, prompt_of};
use crate::view::phrases::duration;
use crate::view::safe::visible;
use crate::words::{counted, excerpt};

const PROMPT_CHARS: usize = 160;
const GIST_CHARS: usize = 80;

/// A sub-agent has only the charts, since its session's summary counts it in.
pub(super) fn overview(families: &Families, at: usize, is_open: bool) -> Markup {
    let conversation = &families.conversations[at];
    let has_sub_agents = !families.started_in(at, families.whole(at).turns).is_empty();
    let tokens = token_chart(conversation, at, has_sub_agents);
    let charts = html! { div.charts { (timeline(conversation, at)) (tokens) } };
    if families.caller(at).is_some() || conversation.turns.is_empty() {
        return charts;
    }
    let Overview { turns, facts, unpriced, folder, files, tools, slowest } =
        Overview::of(families, families.whole(at));
    html! {
        details.panel.overview open[is_open] {
            summary { "Summary" }
            (clamped(turns.len(), html! { ol.prompts {
                @for turn_view in &turns {
                    @let (position, turn, failed) = (turn_view.position, turn_view.ending.1, turn_view.failed_calls());
                    li {
                        a href={ "#" (turn_anchor(at, position)) } {
                            span.number { (position + 1) }
                            (visible(&excerpt(prompt_of(turn_view), PROMPT_CHARS)))
                        }
                        span.facts {
                            @if failed > 0 { span.nonzero { (counted(failed, "failed call")) } }
                            @if let Some(took) = turn.duration_ms { span.took { (duration(took)) } }
                            (status(turn))
                        }
                    }
                }
            } }))
            dl { @for (label, text) in &facts { dt { (label) } dd { (visible(text)) } } }
            @if let Some(note) = unpriced { p.quiet { (visible(&note)) } }
            (charts)
            div.lists {
                (list(&format!("{} changed", counted(files.len(), "file")), &folder, files.iter().map(|(path, change)| {
                    (link(anchor(change.first), path), change.extent())
                })))
                (list("Slowest calls", "", slowest.iter().map(|slow| {
                    let about = html! { (visible(&slow.call.name)) " " span.quiet { (visible(&slow.gist(GIST_CHARS))) } };
                    (html! { a href={ "#" (anchor(slow.site)) } { (about) } }, slow.time())
                })))
                (list("Tools", "", tools.iter().map(|(name, used)| {
                    let name = html! { (visible(name)) " " span.quiet { (used.counts()) } };
                    (name, used.time_ms.map(duration).unwrap_or_default())
                })))
            }
        }
    }
}

/// Things, each with a figure at its right.
fn list(title: &str, note: &str, rows: impl ExactSizeIterator<Item = (Markup, String)>) -> Markup {
    html! {
        @if rows.len() > 0 {
            section {
                h3 { (title) " " span.quiet { (visible(note)) } }
                (clamped(rows.len(), html! { ul { @for (thing, figure) in rows { li { span { (thing) } span.facts { (figure) } } } } }))
            }
        }
    }
}

/// Every prompt, and below it the sub-agents that it led to. Where the window is narrow, it is a pop-over.
pub(super) fn outline(families: &Families, sessions: &[usize]) -> Markup {
    html! {
        nav #outline popover aria-label="Outline" {
            a.top href="#cause" { "Verdict and summary" }
            @for &session in sessions {
                @let name = families.name(session);
                // One line is enough for a run of one turn whose prompt is not known.
                @let is_bare = matches!(&families.conversations[session].turns[..], [only] if only.user.is_none());
                @if sessions.len() > 1 && !is_bare { a.session href={ "#" (conversation_anchor(session)) } { (visible(&name)) } }
                @for turn_view in families.turn_views(&families.whole(session)) {
                    @let (position, turn) = (turn_view.position, turn_view.ending.1);
                    @let status = turn.outcome.status.as_str();
                    a.prompt.(status).abnormal[turn.outcome.status != Status::Completed && !turn.outcome.is_normal_end]
                        title=(status) href={ "#" (turn_anchor(session, position)) } {
                        span.number { (position + 1) }
                        span { (visible(&excerpt(if is_bare { &name } else { prompt_of(&turn_view) }, PROMPT_CHARS / 2))) }
                    }
                    @for &sub_agent in turn_view.turns.iter().flat_map(|&turn| families.started_in(session, turn..turn + 1)) {
                        a.agent href={ "#" (conversation_anchor(sub_agent)) } { (visible(&families.name(sub_agent))) }
                    }
                }
            }
        }
    }
}
