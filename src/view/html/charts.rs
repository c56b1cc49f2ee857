//! A conversation's timeline and token chart, as inline SVG that links to the steps.

use maud::{Markup, html};

use super::anchors::{step_anchor, turn_anchor};
use crate::model::{Conversation, Usage};
use crate::view::phrases::{duration, grouped, tokens};
use crate::view::safe::visible;

/// More bars than this could not be told apart, so neighbours are merged.
const BARS: usize = 240;
const WIDTH: f64 = 1000.0;

struct Span<'a> {
    turn: usize,
    step: usize,
    /// `None` for the model.
    tool: Option<&'a str>,
    has_failed: bool,
    milliseconds: Option<f64>,
}

/// A bar for each step, as wide as its duration, with the model's steps above the tools'. Waits
/// between turns are left out.
pub(super) fn timeline(conversation: &Conversation, number: usize) -> Markup {
    let mut spans = Vec::new();
    for (turn_at, turn) in conversation.turns.iter().enumerate() {
        let mut before = turn.started_ms;
        for (step_at, step) in turn.steps.iter().enumerate() {
            let since =
                step.time_ms.zip(before).map(|(now, before)| now.saturating_sub(before) as f64);
            before = step.time_ms.or(before);
            spans.push(Span {
                turn: turn_at,
                step: step_at,
                tool: step.tool().map(|tool| tool.call.name.as_str()),
                has_failed: step.tool().is_some_and(|tool| tool.has_failed()),
                milliseconds: step.duration_ms.or(since).map(|it| it.max(0.0)),
            });
        }
    }
    if spans.is_empty() {
        return html! {};
    }
    let total: f64 = spans.iter().filter_map(|span| span.milliseconds).sum();
    // A fifth of the width is shared out evenly, so that the quickest step can still be seen.
    let even = if total > 0.0 { 0.2 } else { 1.0 };
    let share = |span: &Span| {
        even / spans.len() as f64
            + (1.0 - even) * span.milliseconds.unwrap_or(0.0) / total.max(f64::MIN_POSITIVE)
    };
    let mut x = 0.0;
    let bars = spans.chunks(spans.len().div_ceil(BARS)).filter_map(|merged| {
        let width = WIDTH * merged.iter().map(share).sum::<f64>();
        x += width;
        let most_notable = merged
            .iter()
            .max_by(|a, b| a.has_failed.cmp(&b.has_failed).then(share(a).total_cmp(&share(b))));
        Some((x - width, width, most_notable?))
    });
    html! {
        figure {
            figcaption {
                b { "Timeline" }
                @if total > 0.0 { span { (duration(total)) " in steps" } } @else { span { "in order; no times recorded" } }
                span.key.model { "model" } span.key.tool { "tool" }
            }
            svg viewBox="0 0 1000 60" preserveAspectRatio="none" role="img" aria-label="Time taken by each step" {
                @for (x, width, span) in bars {
                    a href={ "#" (step_anchor(number, span.turn, span.step)) } tabindex="-1" {
                        rect.model[span.tool.is_none()].tool[span.tool.is_some()].failed[span.has_failed]
                            x=(format!("{x:.1}")) y=(if span.tool.is_some() { 32 } else { 2 })
                            width=(format!("{:.1}", (width - 2.0).max(width * 0.8))) height="26" {
                            title {
                                "Turn " (span.turn + 1) ", step " (span.step + 1) ": " (visible(span.tool.unwrap_or("model")))
                                @if let Some(took) = span.milliseconds { ", " (duration(took)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Input and output of each response, or of each turn where responses have no counts of their own.
pub(super) fn token_chart(conversation: &Conversation, number: usize) -> Markup {
    let mut uses: Vec<(String, Usage)> = Vec::new();
    for (at, turn) in conversation.turns.iter().enumerate() {
        let earlier = uses.len();
        let responses = turn
            .steps
            .iter()
            .enumerate()
            .filter_map(|(step, it)| Some((step, it.assistant()?.usage?)));
        uses.extend(responses.map(|(step, usage)| (step_anchor(number, at, step), usage)));
        if uses.len() == earlier {
            uses.extend(turn.usage.map(|usage| (turn_anchor(number, at), usage)));
        }
    }
    let sizes =
        |usage: &Usage| (usage.total_input_tokens().unwrap_or(0), usage.output_tokens.unwrap_or(0));
    let height = |(_, usage): &&(String, Usage)| sizes(usage).0.saturating_add(sizes(usage).1);
    let Some(peak @ 1..) = uses.iter().map(|it| height(&it)).max() else { return html! {} };
    let bars: Vec<_> = uses
        .chunks(uses.len().div_ceil(BARS))
        .filter_map(|merged| merged.iter().max_by_key(height))
        .collect();
    let pitch = (WIDTH / bars.len() as f64).min(110.0);
    let scaled = |tokens: u64| 58.0 * tokens as f64 / peak as f64;
    html! {
        figure {
            figcaption {
                b { "Tokens" } span { "at most " (grouped(peak)) " at once" }
                span.key.input { "in" } span.key.output { "out" }
            }
            svg viewBox="0 0 1000 60" preserveAspectRatio="none" role="img" aria-label="Tokens of each response" {
                @for (at, (anchor, usage)) in bars.into_iter().enumerate() {
                    @let (input, output) = (scaled(sizes(usage).0), scaled(sizes(usage).1));
                    a href={ "#" (anchor) } tabindex="-1" {
                        title { (tokens(usage).unwrap_or_default()) }
                        @for (class, top, height) in [("input", input, input), ("output", input + output, output)] {
                            rect class=(class) x=(format!("{:.1}", at as f64 * pitch)) y=(format!("{:.1}", 60.0 - top))
                                width=(format!("{:.1}", pitch * 0.85)) height=(format!("{height:.1}")) {}
                        }
                    }
                }
            }
        }
    }
}
