//! Renders recorded Markdown as passive HTML: no raw markup, no live link, no image.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::view::safe::visible;
use crate::words::size;

/// Of one value, this much is put in the page. The whole is in `conversation.json`.
const SHOWN_BYTES: usize = 128 << 10;
/// Text with quotes or lists nested deeper than this is shown preformatted.
const NESTING: usize = 24;

pub(super) fn prose(markdown: &str) -> Markup {
    if markdown.len() > SHOWN_BYTES {
        return preformatted(markdown);
    }
    let text = visible(markdown);
    let (mut events, mut targets, mut depth) = (Vec::new(), Vec::new(), 0);
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(_) if depth == NESTING => return preformatted(markdown),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        events.push(match event {
            Event::Start(Tag::Link { dest_url, link_type, .. }) => {
                use pulldown_cmark::LinkType::{Autolink, Email};
                targets.push((!matches!(link_type, Autolink | Email)).then_some(dest_url));
                continue;
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                targets.push(Some(dest_url));
                Event::Text("[image] ".into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match targets.pop().flatten() {
                Some(target) => Event::Text(format!(" ({})", visible(&target)).into()),
                None => continue,
            },
            // An entity can spell a control character.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match visible(&text)
            {
                std::borrow::Cow::Owned(spelled) => Event::Text(spelled.into()),
                _ => Event::Text(text),
            },
            Event::SoftBreak => Event::HardBreak,
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            // The page itself uses h1 to h3. Tables lose their alignment, which would need an
            // inline style.
            Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
                level: HeadingLevel::H4,
                id: None,
                classes: vec![],
                attrs: vec![],
            }),
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            event => event,
        });
    }
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
    html! { div.prose { (PreEscaped(rendered)) } }
}

pub(super) fn preformatted(text: &str) -> Markup {
    let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    html! {
        pre { (visible(shown)) }
        @if shown.len() < text.len() {
            p.quiet { (size((text.len() - shown.len()) as u64)) " more is in conversation.json." }
        }
    }
}
