//! A finding in one plain sentence. The whole of its error stands at its step.

use super::call::colours::uncoloured;
use crate::error_text::gist;
use crate::model::Finding;
use crate::words::excerpt;

/// How many characters of recorded text a headline carries, and how many it is looked for in.
const QUOTED: usize = 160;
const SEARCHED_BYTES: usize = 4 << 10;
/// Fewer words than this, such as "API Error.", say too little to stand alone.
const WORDS: usize = 3;
/// The tags of an error page that are never closed, or too late to be seen.
const PAGE_TAGS: [&str; 7] = ["html", "head", "meta", "link", "body", "br", "hr"];
const INLINE_TAGS: [&str; 7] = ["a", "b", "code", "em", "i", "span", "strong"];

impl Finding {
    /// What happened, with the first sentence of what the recording says, and what it is known as.
    pub(super) fn headline(&self) -> String {
        self.with_label(self.sentence())
    }

    /// The same without the label.
    pub(super) fn sentence(&self) -> String {
        // A quote that is to stay out of the fingerprint is part of the lead.
        match Self::lead_and_quote(&self.lead) {
            (lead, quote) if !quote.is_empty() && self.message == self.lead => {
                format!("{lead}: {}", first_sentence(quote))
            }
            _ => self.message_quoting(&first_sentence(&gist(&self.telling))),
        }
    }

    /// The headline without the quote, for a place where that can already be seen.
    pub(super) fn lead_alone(&self) -> String {
        self.with_label(self.message_quoting(""))
    }
}

fn first_sentence(error: &str) -> String {
    let text = without_markup(&uncoloured(&error[..error.floor_char_boundary(SEARCHED_BYTES)]));
    let mut sentence = String::new();
    for part in text.lines().flat_map(sentences).filter(|it| it.contains(char::is_alphanumeric)) {
        sentence.extend([" ", part]);
        if !part.ends_with(':') && sentence.split_whitespace().count() >= WORDS {
            break;
        }
    }
    // Some agents put an error in brackets, of which the gist may have kept only the first.
    let sentence = match sentence.trim().strip_prefix('[') {
        Some(rest) if !rest.contains(']') => rest,
        _ => &sentence,
    };
    excerpt(sentence, QUOTED)
}

/// Splits a line where a full stop is followed by a capital letter.
fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim_start_matches(['#', '=', ' ']).trim_end_matches(['=', ' ']);
    std::iter::from_fn(move || {
        let mut stops = rest.match_indices(". ").map(|(at, stop)| at + stop.len());
        let end = stops.find(|&end| rest[end..].starts_with(char::is_uppercase));
        let sentence;
        (sentence, rest) = rest.split_at(end.unwrap_or(rest.len()));
        (!sentence.is_empty()).then(|| sentence.trim_end())
    })
}

/// Each tag gives way to a line break, and Markdown's marks to nothing. A word in angle brackets that is
/// never closed, as in `<stdin>` or `Vec<u8>`, is no tag.
fn without_markup(text: &str) -> String {
    let is_tag = |inside: &str| {
        let name = tag_name(inside);
        inside.starts_with(['!', '?'])
            || PAGE_TAGS.contains(&name)
            || text.contains(&format!("</{name}>"))
    };
    let mut pieces = text.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('>').filter(|(inside, _)| is_tag(inside)) {
            Some((inside, after)) if INLINE_TAGS.contains(&tag_name(inside)) => {
                plain.push_str(after)
            }
            Some((_, after)) => plain.extend(["\n", after]),
            None => plain.extend(["<", piece]),
        }
    }
    let plain = plain.replace('`', "");
    // A lone pair of stars is part of a pattern or of code.
    if plain.matches("**").count() > 1 && !plain.contains("**/") {
        plain.replace("**", "")
    } else {
        plain
    }
}

fn tag_name(inside: &str) -> &str {
    inside.split(' ').next().unwrap_or_default().trim_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_gives_its_first_sentence_without_markup() {
        for (error, expected) in [
            ("No match in file.\nString: **Lamp**: `a → b`", "No match in file."),
            ("`ids` had **no** result. Each needs one.", "ids had no result."),
            ("400 invalid:\nToo long\nmore", "400 invalid: Too long"),
            ("Overloaded. Try again soon. Or not.", "Overloaded. Try again soon."),
            ("502 <!DOCTYPE html>\n<html><head><title>Bad gateway</title>", "502 Bad gateway"),
            ("<error>No <b>such</b> lamp</error>\n<hint>Look</hint>", "No such lamp"),
            ("\x1b[31mno Vec<u8> in <stdin>, e.g. this\x1b[0m", "no Vec<u8> in <stdin>, e.g. this"),
            ("[API Error: 400 refused", "API Error: 400 refused"),
            ("no file like **/a/**/b", "no file like **/a/**/b"),
        ] {
            assert_eq!(first_sentence(error), expected);
        }
    }
}
