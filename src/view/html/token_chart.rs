//! A bar for the tokens of each turn, as inline SVG that links to the turns.

use maud::{Markup, html};

use super::anchors::{anchor, turn_anchor};
use super::timeline::percent;
use crate::model::{Conversation, Usage};
use crate::view::overview::tokens;
use crate::view::phrases::grouped;
use crate::view::reading_order::{Site, Spot};

/// More bars than this could not be told apart, so neighbours give way to the tallest of them.
const BARS: usize = 120;
/// With more bars than this, only some have a number.
const NUMBERED: usize = 16;
/// In pixels.
const HEIGHT: f64 = 64.0;
/// The layers of a bar from the bottom, as their classes and their names.
const LAYERS: [(&str, &str); 3] =
    [("cached", "cached input"), ("fresh", "fresh input"), ("written", "output")];

struct Bar {
    /// Of its turn or step, from 1.
    number: usize,
    anchor: String,
    usage: Usage,
}

impl Bar {
    fn layers(&self) -> [u64; 3] {
        let Usage { cache_read_tokens, output_tokens, .. } = self.usage;
        [cache_read_tokens, self.usage.fresh_input_tokens(), output_tokens]
            .map(|it| it.unwrap_or(0))
    }

    fn tokens(&self) -> u64 {
        self.layers().into_iter().fold(0, u64::saturating_add)
    }
}

pub(super) fn token_chart(conversation: &Conversation, at: usize, has_sub_agents: bool) -> Markup {
    // One bar has nothing to be compared with, so a lone turn with tokens is shown by its responses.
    let mut counted =
        conversation.turns.iter().enumerate().filter(|(_, turn)| turn.usage.is_some());
    let (unit, all) = match (counted.next(), counted.next()) {
        (Some((turn, only)), None) => {
            let bars = only.steps.iter().enumerate().filter_map(|(step, it)| {
                let anchor = anchor(Site { conversation: at, turn, spot: Spot::Step(step) });
                Some(Bar { number: step + 1, anchor, usage: it.assistant()?.usage? })
            });
            ("step", bars.collect::<Vec<_>>())
        }
        _ => {
            let bars = conversation.turns.iter().enumerate().map(|(turn, it)| Bar {
                number: turn + 1,
                anchor: turn_anchor(at, turn),
                usage: it.usage.unwrap_or_default(),
            });
            ("turn", bars.collect())
        }
    };
    let Some(peak @ 1..) = all.iter().map(Bar::tokens).max().filter(|_| all.len() > 1) else {
        return html! {};
    };
    let merged = all.chunks(all.len().div_ceil(BARS));
    let bars: Vec<_> =
        merged.filter_map(|merged| merged.iter().max_by_key(|it| it.tokens())).collect();
    let pitch = 1.0 / bars.len().max(8) as f64;
    html! {
        figure.tokens {
            figcaption {
                b { "Tokens for each " (unit) } span { "at most " (grouped(peak)) @if has_sub_agents { ", without sub-agents" } }
                @for (layer, (class, name)) in LAYERS.into_iter().enumerate() {
                    @if bars.iter().any(|bar| bar.layers()[layer] > 0) { span.key.(class) { (name) } }
                }
            }
            svg height=(HEIGHT + 16.0) role="img" aria-label={ "Tokens for each " (unit) } {
                @for (position, bar) in bars.iter().enumerate() {
                    @let (x, width) = (percent(position as f64 * pitch), percent(pitch * 0.85));
                    @let heights = bar.layers().map(|tokens| HEIGHT * tokens as f64 / peak as f64);
                    a href={ "#" (bar.anchor) } tabindex="-1" {
                        title { (unit) " " (bar.number) ": " (tokens(&bar.usage).as_deref().unwrap_or("not recorded")) }
                        rect.column x=(x) width=(width) height=(HEIGHT) {}
                        @for (layer, (class, _)) in LAYERS.into_iter().enumerate().filter(|(it, _)| heights[*it] > 0.0) {
                            @let top = HEIGHT - heights[..=layer].iter().sum::<f64>();
                            rect class=(class) x=(x) y=(format!("{top:.2}")) width=(width) height=(format!("{:.2}", heights[layer])) {}
                        }
                        @if position % bars.len().div_ceil(NUMBERED) == 0 { text x=(x) y=(HEIGHT + 13.0) { (bar.number) } }
                    }
                }
            }
        }
    }
}
