//! The ways in which code and configuration give a name its value.

use std::ops::Range;

use super::mention::{Named, value_before};
use super::name::{Name, words};
use super::text::{
    BLANKS, QUOTES, behind, first_line, head, is_word, last_run, literal, range_of, run,
    without_gutter,
};
use super::value::{is_code, is_common, is_slug, is_type, is_words, looks_secret};
use super::{Found, call, header, prose, url};
use crate::model::SecretKind;

/// Adds the secret value of the name at `name`, if it has one.
pub(super) fn find(text: &str, name: Range<usize>, class: Name, found: &mut Vec<Found>) {
    let is_parameter = url::is_parameter(text, name.clone()) && class != Name::Chosen;
    let named = Named { text, name: &text[name.clone()], class };
    let value = match class {
        _ if is_parameter && named.is_vague() => {
            return found.extend(url::parameter(text, name.end + 1));
        }
        Name::Chosen => named.assigned().or_else(|| named.element()).or_else(|| named.paired()),
        _ => named
            .assigned()
            .or_else(|| named.element())
            .or_else(|| named.paired())
            .or_else(|| call::value_of(named))
            .or_else(|| prose::value_of(named)),
    };
    let own_name = named.name.rsplit('.').next().unwrap_or_default();
    let Some(value) = value.filter(|value| !value.eq_ignore_ascii_case(own_name)) else { return };
    let start = range_of(text, value).start;
    found.extend(in_value(class, value).into_iter().map(|Found { kind, range }| Found {
        kind,
        range: start + range.start..start + range.end,
    }));
}

/// The secret parts of a whole value that stands under a name of this class.
pub(in crate::privacy) fn in_value(class: Name, value: &str) -> Vec<Found> {
    // Jaeger keeps a header's list of values as JSON text.
    let listed = value.strip_prefix("[\"").and_then(|it| it.strip_suffix("\"]"));
    if let Some(only) = listed.filter(|it| !it.contains('"') && class != Name::Chosen) {
        let moved = |Found { kind, range }| Found { kind, range: range.start + 2..range.end + 2 };
        return in_value(class, only).into_iter().map(moved).collect();
    }
    let parts = match class {
        Name::Chosen => None,
        Name::Cookie => header::cookies(value),
        _ => header::credentials(value, class == Name::Authorization),
    };
    let is_login = || class == Name::Vague && header::is_encoded_login(value);
    let whole = || {
        (class.fits(value) || is_login()).then(|| Found::new(SecretKind::NamedValue, value, value))
    };
    parts.unwrap_or_else(|| whole().into_iter().collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    /// `=` with no space around it, as in an environment file or a connection string.
    Tight,
    Equals,
    Colon,
    /// The border between two cells of a table.
    Cell,
    /// A comparison or a fallback, after which only a literal is a value.
    Code,
}

impl<'a> Named<'a> {
    /// `name = value`, in any of its spellings.
    fn assigned(self) -> Option<&'a str> {
        let after = self.after().strip_prefix("&quot;").unwrap_or(self.after());
        let closers = run(head(after, 4), |byte| b"\"'`*_])".contains(&byte));
        let (operator, rest) = self.operator(&after[closers.len()..])?;
        let is_in_emphasis = self.before().ends_with('*') || self.name.starts_with('_');
        let closes_emphasis =
            |mark: &&str| is_in_emphasis && closers.is_empty() && rest.starts_with(mark);
        let emphasis =
            ["** ", "__ ", "* ", "_ "].into_iter().find(closes_emphasis).unwrap_or_default();
        let rest = &rest[emphasis.len()..];
        let start = &rest[run(head(rest, 80), |byte| byte == b' ' || byte == b'\t').len()..];
        // OpenTelemetry records each header as a list.
        let in_list = start.strip_prefix('[').filter(|_| self.name.contains(".header."));
        let start = in_list.map_or(start, str::trim_start);
        let is_choice = self.before().trim_end_matches(QUOTES).ends_with("? ");
        if is_choice || (operator == Operator::Tight && start.len() < rest.len()) {
            return None;
        } else if let Some(value) = literal(start) {
            let is_bare = !closers.contains(QUOTES);
            // In `"user:pass" or "user"` nothing is looked up, so nothing falls back.
            let is_mention = operator == Operator::Code && closers.ends_with(QUOTES);
            let is_data = !matches!(operator, Operator::Code | Operator::Cell)
                || !is_words(value)
                || !self.is_vague();
            let is_value = is_data && !is_mention && !(is_bare && self.is_inside_string(start));
            return is_value.then_some(value);
        }
        match operator {
            Operator::Code => None,
            // A form names its fields as in `user[password]=…`.
            Operator::Tight if closers == "]" => self.unquoted(operator, start),
            _ if closers.contains([']', ')']) => None,
            Operator::Colon if matches!(self.class, Name::Cookie | Name::Authorization) => {
                Some(header::rest_of_line(start, self.name))
            }
            Operator::Colon => after_type(start)
                .or_else(|| block_scalar(start))
                .or_else(|| prose::passphrase(self, start))
                .or_else(|| self.unquoted(operator, start)),
            _ => self.unquoted(operator, start),
        }
    }

    /// The operator that `text` starts with after any blanks, and what follows it.
    fn operator(self, text: &'a str) -> Option<(Operator, &'a str)> {
        let rest = &text[run(head(text, 80), |byte| byte == b' ' || byte == b'\t').len()..];
        let is_spaced = rest.len() < text.len();
        let (operator, length) = match rest.as_bytes() {
            [b':', b':' | b'/', ..] => return None,
            [b':', b'-' | b'=', ..] if self.before().ends_with("${") => (Operator::Tight, 2),
            [b'=' | b'!', b'=', b'=', ..] | [b'o', b'r', b' ', ..] if is_spaced => {
                (Operator::Code, 3)
            }
            [b'=' | b'!', b'=', ..] | [b'|', b'|', ..] | [b'?', b'?' | b':', ..] => {
                (Operator::Code, 2)
            }
            [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Operator::Equals, 2),
            [b'=', b' ', ..] => (Operator::Equals, 1),
            [b'=', ..] => (if is_spaced { Operator::Equals } else { Operator::Tight }, 1),
            // In `a:secret:b` the name is a part of something longer.
            [b':', next, ..] if self.before().ends_with(':') && *next != b' ' => return None,
            [b':', ..] => (Operator::Colon, 1),
            [b'|', ..] if without_gutter(self.line_before()).trim_start().starts_with('|') => {
                (Operator::Cell, 1)
            }
            _ if rest.starts_with('：') => (Operator::Colon, 3),
            _ => return None,
        };
        Some((operator, &rest[length..]))
    }

    /// Whether the quote that `rest` starts with closes a string which the name is in.
    fn is_inside_string(self, rest: &str) -> bool {
        let Some(quote) = rest.bytes().next().filter(|byte| b"\"'`".contains(byte)) else {
            return false;
        };
        let line = self.line_before().as_bytes();
        let is_letter =
            |at: Option<usize>| at.and_then(|at| line.get(at)).is_some_and(u8::is_ascii_alphabetic);
        let is_apostrophe = |at: usize| {
            quote == b'\''
                && is_letter(at.checked_sub(2))
                && is_letter(at.checked_sub(1))
                && is_letter(Some(at + 1))
        };
        let count = memchr::memchr_iter(quote, line).filter(|&at| !is_apostrophe(at)).count();
        // A shell joins `"KEY="` and what follows to one word, but code goes on with an operator.
        count % 2 == 1 && !rest[1..].starts_with(char::is_alphanumeric)
    }

    fn unquoted(self, operator: Operator, rest: &'a str) -> Option<&'a str> {
        let line = without_gutter(self.line_before());
        let has_own_line = matches!(line.trim(), "" | "-" | "export" | "ENV")
            && (operator != Operator::Tight || self.is_constant());
        // Only a query or a form puts `&` between settings.
        let value_of = |text| value_before(if has_own_line { ";," } else { ";,&" }, text);
        let judged = value_of(head(rest, 200));
        let after = behind(rest, judged);
        let is_last = matches!(first_line(after).trim_start().bytes().next(), None | Some(b'#'));
        let is_setting =
            self.name.starts_with('-') || (self.is_constant() && !after.starts_with([',', ')']));
        let is_statement =
            operator == Operator::Equals && (line.starts_with(BLANKS) || after.starts_with(';'));
        let is_value = if judged.is_empty() || judged.starts_with(['\\', '>', '|']) {
            false
        } else if self.class == Name::Chosen || (operator == Operator::Tight && is_setting) {
            !is_code(judged)
                || (self.class != Name::Chosen
                    && looks_secret(&judged.replace(['(', '['], ""))
                    && is_last
                    && judged.contains(char::is_numeric))
        } else if is_code(judged) || (self.class == Name::ShortPassword && self.name == "PASS") {
            false
        } else if is_identifier(judged) || (judged.ends_with("Key") && is_type(judged)) {
            self.takes_words(operator, judged, is_last, after) && !is_statement
        } else if is_statement
            || operator == Operator::Cell
            || !judged.starts_with(char::is_alphanumeric)
        {
            looks_secret(judged)
                && (judged.contains(char::is_numeric) || (is_last && !is_statement))
        } else {
            self.class != Name::ShortPassword || operator == Operator::Tight || looks_secret(judged)
        };
        (is_value && self.class.fits(judged)).then(|| value_of(rest))
    }

    /// Whether an unquoted word is the value, and not a variable, a type or the next word of a sentence.
    fn takes_words(self, operator: Operator, word: &str, is_last: bool, after: &str) -> bool {
        let line = self.line_before();
        let previous_line = self.before()[..self.before().len() - line.len()].trim_end();
        let is_in_list = after.starts_with([',', ')']) || previous_line.ends_with([',', '(', '{']);
        let is_compound =
            word.contains('_') || word.starts_with(char::is_lowercase) && words(word).count() == 2;
        let is_reference =
            word.contains(['.', '$', '>']) || (is_compound && Name::of(word).is_some());
        let is_first = !without_gutter(line).contains(char::is_alphanumeric);
        let is_data = match operator {
            Operator::Tight => true,
            Operator::Equals => is_last && is_first && !word.contains('_'),
            Operator::Colon => {
                is_last && !self.after().starts_with(QUOTES) && (is_first || word.len() >= 6)
            }
            Operator::Cell | Operator::Code => false,
        };
        let is_strong = !self.is_vague()
            && (self.class != Name::ShortPassword
                || operator == Operator::Tight
                || (is_first && word.len() >= 8));
        is_data
            && (is_strong || word.len() >= 16)
            && !(is_in_list || is_reference || is_type(word) || is_common(word))
    }

    /// `<password>value</password>`, or `<entry key="password">value</entry>`.
    fn element(self) -> Option<&'a str> {
        let tag = last_run(self.before(), |byte| is_word(byte) || byte == b':');
        let is_tag = self.before()[..self.before().len() - tag.len()].ends_with('<');
        let is_attribute = self.after().starts_with(QUOTES) && self.is_value_of(&["key", "name"]);
        let (_, content) =
            first_line(self.after()).split_once('>').filter(|_| is_tag || is_attribute)?;
        content_of(&self.text[range_of(self.text, content).start..])
    }

    /// Whether the name is itself the value of one of `keys`.
    fn is_value_of(self, keys: &[&str]) -> bool {
        let between = last_run(self.before(), |byte| b"\"':=> ".contains(&byte));
        let key = last_run(&self.before()[..self.before().len() - between.len()], |it| {
            it.is_ascii_alphabetic()
        });
        let is_key = |last: &str| keys.iter().any(|key| key.eq_ignore_ascii_case(last));
        !between.is_empty() && words(key).last().is_some_and(is_key)
    }

    /// `name: DB_PASSWORD` and then `value: …`, as Kubernetes, XML settings and Terraform have it.
    fn paired(self) -> Option<&'a str> {
        if !self.is_value_of(&["name", "key", "variable"]) {
            return None;
        }
        let is_next_pair =
            |word: &&str| ["name", "key", "variable"].contains(&&*word.to_ascii_lowercase());
        let near = head(self.after(), 160);
        let near = near
            .strip_prefix("</")
            .map_or(near, |rest| rest.trim_start_matches(char::is_alphabetic));
        let near = near.split_once("/>").map_or(near, |(own, _)| own);
        let label = words(near).take_while(|word| !is_next_pair(word)).find(|word| {
            let is_tag = *word == "string" && self.after().starts_with("</key>");
            is_tag || ["value", "Value", "default"].contains(word)
        })?;
        let label = Self { name: label, ..self };
        match label.after().strip_prefix('>') {
            Some(content) => content_of(content),
            None if label.before().ends_with("--") => {
                Some(super::text::argument(label.after().trim_start_matches([' ', '='])))
            }
            None => label.assigned(),
        }
    }
}

/// Could be the name of a variable.
fn is_identifier(value: &str) -> bool {
    let path = value
        .trim_start_matches(['$', '&', '*', '@'])
        .replace("->", ".")
        .replace("?.", ".")
        .replace("::", ".");
    let path = path.trim_end_matches(['!', '?', ':', ')']);
    let numbered = path.strip_suffix(|char: char| char.is_ascii_digit());
    (is_words(path) && !path.contains('/'))
        || (is_slug(path) && path.contains('.') && !path.contains(['-', '/']))
        || numbered.is_some_and(|name| is_words(name) && Name::of(name).is_some())
}

/// The literal in `name: Type = "…"`.
fn after_type(rest: &str) -> Option<&str> {
    let annotation = run(head(rest, 40), |byte| is_word(byte) || b"&'[]<>|.? ".contains(&byte));
    literal(rest[annotation.len()..].strip_prefix('=')?.trim_start_matches(' '))
        .filter(|_| annotation.ends_with(' '))
}

/// The one line of a YAML value that starts with `|` or `>`.
fn block_scalar(rest: &str) -> Option<&str> {
    let next =
        rest.strip_prefix(['|', '>'])?.trim_start_matches(['-', '+', '\r']).strip_prefix('\n')?;
    let line = without_gutter(run(next, |byte| byte != b'\n')).trim();
    (!line.contains(' ')).then_some(line)
}

/// The text of the XML element whose start tag has just ended.
fn content_of(rest: &str) -> Option<&str> {
    let (content, end) = match rest.strip_prefix("<![CDATA[") {
        Some(data) => (run(data, |byte| byte != b']'), "]]>"),
        None => (run(rest, |byte| byte != b'<'), "</"),
    };
    behind(rest, content).starts_with(end).then(|| content.trim()).filter(|it| !it.is_empty())
}
