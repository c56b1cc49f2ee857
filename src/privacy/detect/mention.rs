//! A name that suggests a secret, at one place in a text, and the bare value that may follow it.

use super::name::Name;
use super::text::{behind, head, is_word, line_before, range_of, run};
use super::value::{is_slug, is_words};

/// A name that suggests a secret, and the text that it is in.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub class: Name,
}

impl<'a> Named<'a> {
    pub(super) fn before(self) -> &'a str {
        &self.text[..range_of(self.text, self.name).start]
    }

    pub(super) fn after(self) -> &'a str {
        behind(self.text, self.name)
    }

    pub(super) fn is_constant(self) -> bool {
        !self.name.contains(char::is_lowercase)
    }

    pub(super) fn is_vague(self) -> bool {
        matches!(self.class, Name::Token | Name::Vague)
    }

    pub(super) fn line_before(self) -> &'a str {
        line_before(self.text, self.before().len())
    }
}

/// An unquoted value: up to a blank, the next setting, or the end of the string that it is in.
pub(super) fn bare_value(text: &str) -> &str {
    value_before(";,&", text)
}

/// The same, where only `separators` can stand before the next setting.
pub(super) fn value_before<'a>(separators: &str, text: &'a str) -> &'a str {
    let word = run(text, |byte| byte > b' ');
    let starts_setting = |rest: &str| {
        let name = run(head(rest, 40), |byte| is_word(byte) || b". ".contains(&byte));
        !name.is_empty() && rest[name.len()..].starts_with('=') && (is_words(name) || is_slug(name))
    };
    let is_end = |&(at, char): &(usize, char)| {
        let rest = &text[at + char.len_utf8()..];
        match char {
            _ if separators.contains(char) => {
                starts_setting(rest.strip_prefix("amp;").unwrap_or(rest))
                    || rest.starts_with("quot;")
            }
            '"' | '\'' | '`' => !rest.starts_with(char::is_alphanumeric),
            '\\' => {
                rest.starts_with(['n', 'r', 't', '"', '\'', '\\', 'u'])
                    || rest.trim_start().len() < rest.len()
            }
            '<' => rest.starts_with('/') || rest.starts_with("br"),
            _ => matches!(char, '…' | '，' | '。'),
        }
    };
    let mut value = &word[..word.char_indices().find(is_end).map_or(word.len(), |(at, _)| at)];
    loop {
        let is_unmatched =
            |(open, close)| value.ends_with(close) && !head(value, 200).contains(open);
        let is_stray = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().any(is_unmatched);
        if !is_stray && !value.ends_with([',', ';', '.']) || value.ends_with("...") {
            return value;
        }
        value = &value[..value.len() - 1];
    }
}
