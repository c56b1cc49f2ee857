//! Renders recorded Markdown as passive HTML: no raw markup, no live link, no image.
//!
//! Every character of the source stays in the page, in order, and Markdown's own marks are only hidden. So
//! a search finds the text as it was written.

use std::ops::Range;

use maud::{Markup, PreEscaped, Render, html};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::text::{SHOWN_BYTES, preformatted};
use crate::view::safe::visible;

/// Text with quotes or lists nested deeper than this is shown preformatted.
const NESTING: usize = 24;

pub(super) fn prose(markdown: &str) -> Markup {
    let rendered = (markdown.len() <= SHOWN_BYTES).then(|| render(&visible(markdown))).flatten();
    rendered.map_or_else(
        || preformatted(markdown),
        |it| html! { div.prose.recorded { (PreEscaped(it)) } },
    )
}

struct Writer<'a> {
    source: &'a str,
    /// The source is written up to here.
    written: usize,
    html: String,
}

/// What is left to do at the end of an element.
enum Closing {
    /// Its last marks go inside it, where text may stand.
    AfterMarks(&'static str),
    Tag(&'static str),
    /// Show a link's target.
    Target,
    /// Show its last marks, as the first were.
    Literal,
}

fn render(source: &str) -> Option<String> {
    let (mut writer, mut open) = (Writer { source, written: 0, html: String::new() }, Vec::new());
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    for (event, range) in parser.into_offset_iter() {
        match event {
            Event::Start(_) if open.len() == NESTING => return None,
            Event::Start(tag) => open.push(writer.open(tag, range)),
            Event::End(_) => writer.close(open.pop()?, range.end),
            Event::Code(_) => {
                let ticks = source[range.clone()].bytes().take_while(|&byte| byte == b'`').count();
                writer.html.push_str("<code>");
                writer.show(range.start + ticks..range.end - ticks);
                writer.close(Closing::AfterMarks("</code>"), range.end);
            }
            Event::SoftBreak | Event::HardBreak => {
                writer.hide_until(range.end);
                writer.html.push_str("<br>");
            }
            Event::Rule => writer.html.push_str("<hr>"),
            _ => writer.show(range),
        }
    }
    writer.hide_until(source.len());
    Some(writer.html)
}

impl Writer<'_> {
    fn open(&mut self, tag: Tag, range: Range<usize>) -> Closing {
        use Closing::{AfterMarks, Literal, Target};
        let (opening, closing) = match tag {
            // In what agents write, this is a name such as `__init__` far more often than it is bold.
            Tag::Strong if self.source[range.start..].starts_with('_') => {
                self.show(range.start..range.start + 2);
                ("", Literal)
            }
            Tag::Paragraph => ("<p>", AfterMarks("</p>")),
            // The page itself uses h1 to h3.
            Tag::Heading { .. } => ("<h4>", AfterMarks("</h4>")),
            Tag::Strong => ("<strong>", AfterMarks("</strong>")),
            Tag::Emphasis => ("<em>", AfterMarks("</em>")),
            Tag::Strikethrough => ("<s>", AfterMarks("</s>")),
            Tag::CodeBlock(_) | Tag::HtmlBlock => ("<pre><code>", AfterMarks("</code></pre>")),
            Tag::BlockQuote(_) => ("<blockquote>", Closing::Tag("</blockquote>")),
            Tag::List(None) => ("<ul>", Closing::Tag("</ul>")),
            Tag::List(Some(first)) => {
                self.html.push_str(&format!("<ol start=\"{first}\">"));
                ("", Closing::Tag("</ol>"))
            }
            Tag::Item => ("<li>", Closing::Tag("</li>")),
            Tag::Table(_) => ("<table>", Closing::Tag("</table>")),
            Tag::TableHead => ("<tr class=\"head\">", Closing::Tag("</tr>")),
            Tag::TableRow => ("<tr>", Closing::Tag("</tr>")),
            Tag::TableCell => ("<td>", Closing::Tag("</td>")),
            Tag::Link { link_type: LinkType::Inline, .. } | Tag::Image { .. } => ("", Target),
            // Any other link is shown as it was written.
            _ => {
                self.show(range.start..range.start + 1);
                ("", Literal)
            }
        };
        self.html.push_str(opening);
        closing
    }

    fn close(&mut self, closing: Closing, end: usize) {
        match closing {
            Closing::AfterMarks(tag) => {
                self.hide_until(end);
                self.html.push_str(tag);
            }
            Closing::Tag(tag) => self.html.push_str(tag),
            Closing::Target => {
                let rest = self.source.get(self.written..end).unwrap_or_default();
                self.hide_until(self.written + rest.find(']').map_or(0, |at| at + 1));
                self.html.push_str("<span class=\"target\">");
                self.show(self.written..end);
                self.html.push_str("</span>");
            }
            Closing::Literal => self.show(self.written..end),
        }
    }

    fn show(&mut self, range: Range<usize>) {
        self.hide_until(range.start);
        self.write_until(range.end);
    }

    fn hide_until(&mut self, end: usize) {
        if end > self.written {
            self.html.push_str("<span class=\"syntax\">");
            self.write_until(end);
            self.html.push_str("</span>");
        }
    }

    fn write_until(&mut self, end: usize) {
        let end = self.source.ceil_char_boundary(end.max(self.written));
        self.source[self.written..end].render_to(&mut self.html);
        self.written = end;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use regex_lite::Regex;

    use super::*;
    use crate::testing::seeded;

    fn without(pattern: &str, html: &str) -> String {
        Regex::new(pattern).unwrap().replace_all(html, "").into_owned()
    }

    #[test]
    fn marks_are_hidden_but_names_and_targets_show() {
        let html = render("- **Run** `a` in __init__.py, see [it](b.md) or [this][1]\n\n[1]: c.md");
        assert_eq!(
            without(r#"<span class="syntax">[^<]*</span>"#, &html.unwrap()),
            "<ul><li><strong>Run</strong> <code>a</code> in __init__.py, see \
             it<span class=\"target\">(b.md)</span> or [this][1]</li></ul>"
        );
    }

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn the_text_of_the_page_is_the_source(
            source in r"(\*\*|__|\*|`|```|~~|\n|\n\n|\t|    | |- |1\. |> |# |\||\|-\||\[|\]|\(|\)|!|\\|<b>|&lt;|é|a|---){0,30}"
        ) {
            let Some(html) = render(&source) else { return Ok(()) };
            prop_assert!(!html.contains("<b>"));
            prop_assert_eq!(without("<[^>]*>", &html), source.render().into_string());
        }
    }
}
