//! A conversation in real time, as inline SVG that links to the steps.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::anchors::{anchor, turn_anchor};
use crate::model::{Conversation, Status, Step, Turn};
use crate::view::phrases::duration;
use crate::view::reading_order::{Site, Spot};
use crate::view::safe::visible;
use crate::words::excerpt;

/// A bar is at least this share of the width. Narrower ones that would cover each other are merged.
const NARROWEST: f64 = 1.0 / 200.0;
/// How many calls can stand side by side, and how many responses of parallel agents.
const LANES: usize = 64;
/// In pixels: a lane at most and at least, all of them if they fit, and the row of the turns' numbers.
const LANE: (usize, usize) = (14, 4);
const BODY: usize = 140;
const HEAD: usize = 18;

/// In the order in which they are drawn, so that trouble is on top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Model,
    Tool,
    Hung,
    TimedOut,
    Failed,
}

impl Kind {
    fn class_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::Model => ("model", "model"),
            Self::Tool => ("tool", "tool"),
            Self::Failed => ("failed", "failed call"),
            Self::TimedOut => ("timed-out", "timed out"),
            Self::Hung => ("hung", "never returned"),
        }
    }
}

/// A stretch of time, in milliseconds from the left edge.
#[derive(Clone, Copy)]
struct Period {
    start: f64,
    end: f64,
}

struct Span<'a> {
    turn: usize,
    spot: Spot,
    name: &'a str,
    kind: Kind,
    period: Period,
}

impl Period {
    fn length(self) -> f64 {
        self.end - self.start
    }
}

pub(super) fn timeline(conversation: &Conversation, at: usize) -> Markup {
    let (mut turns, mut spans) = lay_out(conversation, 0.0);
    let is_timed = spans.iter().any(|span| span.period.length() > 0.0);
    if !is_timed {
        (turns, spans) = lay_out(conversation, 1.0);
    }
    let total = turns.iter().map(|turn| turn.end).fold(0.0, f64::max);
    if spans.len() < 2 || total <= 0.0 {
        return html! {};
    }

    let lanes = lanes(&spans);
    let mut bars = BTreeMap::<_, Vec<&Span>>::new();
    for (position, (span, lane)) in spans.iter().zip(&lanes).enumerate() {
        let column = (span.period.start / total / NARROWEST) as usize;
        let own_bar = (span.period.length() / total >= NARROWEST).then_some(position);
        bars.entry((span.kind, own_bar.is_none(), *lane, column, own_bar)).or_default().push(span);
    }
    let mut kinds: Vec<_> = bars.keys().map(|(kind, ..)| kind.class_and_name()).collect();
    kinds.dedup();
    let lane_count = lanes.iter().max().unwrap_or(&0) + 1;
    let pitch = (BODY / lane_count).clamp(LANE.1, LANE.0);
    let height = HEAD + pitch * lane_count;
    html! {
        figure.timeline {
            figcaption {
                b { "Timeline" }
                span { @if is_timed { (duration(total)) @if turns.len() > 1 { ", without the waits between turns" } } @else { "in order; no times recorded" } }
                @for (class, name) in kinds { span.key.(class) { (name) } }
            }
            svg height=(height) role="img" aria-label="When each step ran" {
                @for (position, turn) in turns.iter().enumerate().filter(|(_, it)| it.length() / total >= NARROWEST) {
                    svg x=(percent(turn.start / total)) width=(percent(turn.length() / total)) {
                        a href={ "#" (turn_anchor(at, position)) } tabindex="-1" {
                            title { "Turn " (position + 1) }
                            rect.column.odd[position % 2 == 0] width="100%" height=(height) {}
                            @if turn.length() / total > 0.02 { text x="3" y="12" { (position + 1) } }
                        }
                    }
                }
                @for ((kind, _, lane, ..), merged) in &bars {
                    @let slowest = merged.iter().max_by(|a, b| a.period.length().total_cmp(&b.period.length()));
                    @if let Some(Span { turn, spot, name, period, .. }) = slowest {
                        @let width = (period.length() / total).max(NARROWEST);
                        a href={ "#" (anchor(Site { conversation: at, turn: *turn, spot: *spot })) } tabindex="-1" {
                            title {
                                (spot.in_turn(*turn)) ": " (visible(&excerpt(name, 60)))
                                @if is_timed { ", " (duration(period.length())) }
                                @if *kind > Kind::Tool { ", " (kind.class_and_name().1) }
                                @if merged.len() > 1 { ", the slowest of " (merged.len()) }
                            }
                            rect class=(kind.class_and_name().0) x=(percent((period.start / total).min(1.0 - width)))
                                y=(HEAD + lane * pitch) width=(percent(width)) height=(pitch - 1) {}
                        }
                    }
                }
            }
        }
    }
}

/// The period of each turn and step, with the waits between turns taken out. A step with no time follows
/// the one before it. If `even` is above 0, every step is that long, whatever was recorded.
fn lay_out(conversation: &Conversation, even: f64) -> (Vec<Period>, Vec<Span<'_>>) {
    let (mut turns, mut spans) = (Vec::new(), Vec::new());
    // The right edge so far, and the clock's time at the left edge as the latest turn sees it.
    let (mut edge, mut origin) = (0.0_f64, None::<f64>);
    for (position, turn) in conversation.turns.iter().enumerate() {
        let began = start_of(turn).filter(|_| even == 0.0);
        // Only the turns of parallel agents overlap. In any other, an earlier time is a clock that jumped.
        let overlap = began.zip(origin).map(|(began, origin)| began - origin);
        let start =
            overlap.filter(|_| turn.branch.is_some()).map_or(edge, |it| it.clamp(0.0, edge));
        origin = began.map(|began| began - start);
        let offset = |time_ms: Option<i64>| Some((time_ms? as f64 - origin?).max(start));

        let mut latest = start;
        for (at, step) in turn.steps.iter().enumerate() {
            let took = if even > 0.0 { Some(even) } else { step.duration_ms.map(|it| it.max(0.0)) };
            let end = offset(step.time_ms).unwrap_or(latest + took.unwrap_or(0.0));
            let period =
                Period { start: took.map_or(latest, |it| end - it).clamp(start, end), end };
            let name = step.tool().map_or("model", |tool| &tool.call.name);
            spans.push(Span {
                turn: position,
                spot: Spot::Step(at),
                name,
                kind: kind_of(step),
                period,
            });
            latest = latest.max(end);
        }
        let open = turn
            .unfinished_calls_since()
            .map(|(call, since)| (call, offset(since).unwrap_or(latest)));
        let length = if even > 0.0 { 0.0 } else { turn.duration_ms.unwrap_or(0.0) };
        let open: Vec<_> = open.collect();
        let end =
            open.iter().map(|(_, began)| began + even).fold(latest.max(start + length), f64::max);
        let kind =
            if turn.outcome.status == Status::TimedOut { Kind::TimedOut } else { Kind::Hung };
        spans.extend(open.into_iter().enumerate().map(|(at, (call, start))| Span {
            turn: position,
            spot: Spot::Unfinished(at),
            name: &call.name,
            kind,
            period: Period { start, end },
        }));
        turns.push(Period { start, end });
        edge = edge.max(end);
    }
    (turns, spans)
}

/// When the turn or its earliest step began, by the clock.
fn start_of(turn: &Turn) -> Option<f64> {
    let steps =
        turn.steps.iter().filter_map(|it| Some(it.time_ms? as f64 - it.duration_ms.unwrap_or(0.0)));
    turn.started_ms.map(|it| it as f64).or_else(|| steps.reduce(f64::min))
}

fn kind_of(step: &Step) -> Kind {
    match step.tool() {
        None => Kind::Model,
        Some(tool) if tool.has_timed_out() => Kind::TimedOut,
        Some(tool) if tool.has_failed() => Kind::Failed,
        Some(_) => Kind::Tool,
    }
}

/// The lane of each span, from the top: the first that is free when it starts. The model's are above the
/// tools'.
fn lanes(spans: &[Span]) -> Vec<usize> {
    let mut by_start: Vec<_> = (0..spans.len()).collect();
    by_start.sort_by(|&a, &b| spans[a].period.start.total_cmp(&spans[b].period.start));
    let (mut lanes, mut above) = (vec![0; spans.len()], 0);
    for is_model in [true, false] {
        let mut busy_until = Vec::<f64>::new();
        for &at in by_start.iter().filter(|&&at| (spans[at].kind == Kind::Model) == is_model) {
            let Period { start, end } = spans[at].period;
            let free = busy_until.iter().position(|&until| until <= start);
            let lane = free.unwrap_or(busy_until.len()).min(LANES - 1);
            busy_until.resize(busy_until.len().max(lane + 1), 0.0);
            busy_until[lane] = busy_until[lane].max(end);
            lanes[at] = above + lane;
        }
        above = busy_until.len();
    }
    lanes
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}
