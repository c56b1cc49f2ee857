//! Renders recorded Markdown as passive HTML: no raw markup, no live link, no image.
//!
//! Every character of the source stays in the page, in order, and Markdown's own marks are only hidden. So
//! a search finds the text as it was written.

use std::ops::Range;

use maud::{Markup, PreEscaped, Render, html};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};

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
    /// Show the cells that a row has too many, which the parser drops.
    Row,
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
                writer.pass_until(range.end);
                writer.html.push_str("<br>");
            }
            Event::Rule => writer.html.push_str("<hr>"),
            _ => writer.show(range),
        }
    }
    writer.pass_until(source.len());
    Some(writer.html)
}

impl Writer<'_> {
    fn open(&mut self, tag: Tag, range: Range<usize>) -> Closing {
        use Closing::{AfterMarks, Literal, Target};
        let (opening, closing) = match tag {
            Tag::Strong | Tag::Emphasis | Tag::Strikethrough if !self.is_stress(&range) => {
                let marks = if tag == Tag::Strong { 2 } else { 1 };
                self.show(range.start..range.start + marks);
                ("", Literal)
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                self.pass_until(range.start);
                self.hide_until(
                    range.start + self.source[range].lines().next().map_or(0, str::len),
                );
                ("<pre><code>", AfterMarks("</code></pre>"))
            }
            Tag::Item => {
                self.html.push_str("<li>");
                self.pass_until(range.start);
                let number = self.source[range.clone()]
                    .find(|it: char| !it.is_ascii_digit() && !" \t\n".contains(it));
                self.hide_until(range.start + number.map_or(0, |end| end + 1));
                ("", Closing::Tag("</li>"))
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
            Tag::Table(_) => ("<table>", Closing::Tag("</table>")),
            Tag::TableHead => ("<tr class=\"head\">", Closing::Tag("</tr>")),
            Tag::TableRow => ("<tr>", Closing::Row),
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
                self.pass_until(end);
                self.html.push_str(tag);
            }
            Closing::Row if are_marks(self.source.get(self.written..end).unwrap_or_default()) => {
                self.html.push_str("</tr>")
            }
            Closing::Row => {
                self.html.push_str("<td>");
                self.close(Closing::AfterMarks("</td></tr>"), end);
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
        self.pass_until(range.start);
        self.write_until(range.end);
    }

    /// Whether the marks around `range` are meant as such. In what agents write, they are often part of a
    /// name, a pattern or a sum: `__init__`, `src/*.js,lib/*.js`, `2*0*3`.
    fn is_stress(&self, range: &Range<usize>) -> bool {
        let is_in_word = |char: char| char.is_ascii_alphanumeric() || "/\\".contains(char);
        let text = &self.source[range.clone()];
        let is_lone = |mark: char| text.starts_with(mark) && !text[1..].starts_with(mark);
        !(text.starts_with("__")
            || is_lone('~')
            || (is_lone('*') && text[1..].starts_with(['.', '/']))
            || self.source[..range.start].ends_with(is_in_word)
            || self.source[range.end..].starts_with(is_in_word))
    }

    /// Writes what the parser skipped. Marks are hidden, but not an escape or a link's definition.
    fn pass_until(&mut self, end: usize) {
        if are_marks(self.source.get(self.written..end).unwrap_or_default()) {
            return self.hide_until(end);
        }
        self.html.push_str("<span class=\"stray\">");
        self.write_until(end);
        self.html.push_str("</span>");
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

fn are_marks(text: &str) -> bool {
    text.chars().all(|char| char.is_whitespace() || "#*_~`|-:=>[!".contains(char))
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
        let html = render("- **Run** `a` in __init__.py, see [it](b.md) or [this]");
        assert_eq!(
            without(r#"<span class="syntax">[^<]*</span>"#, &html.unwrap()),
            "<ul><li><strong>Run</strong> <code>a</code> in __init__.py, see \
             it<span class=\"target\">(b.md)</span> or [this]</li></ul>"
        );
    }

    #[test]
    fn what_only_looks_like_a_mark_stays() {
        let seen = |source| {
            without(r#"<span class="syntax">[^<]*</span>|<[^>]*>"#, &render(source).unwrap())
        };
        for source in ["2*0*3 = 0", "2**3**4", "src/*.js,lib/*.js", "*.a,*.b", r"a\.b\*", "~/a~/b"]
        {
            assert_eq!(seen(source), source);
        }
        assert_eq!(seen("1. *a*\n2. ~~b~~\n\n```sh\nc\n```"), "abc\n");
        assert_eq!(seen("[a][1]\n\n[1]: b.md"), "[a][1]\n[1]: b.md");
        assert!(seen("| a | b |\n|-|-|\n| `x|y` | last |").contains("last"));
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
