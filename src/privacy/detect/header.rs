//! The parts of an HTTP header that are secret whatever they look like.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Found;
use super::text::{LONGEST, head, is_word, run, starts_word};
use super::value::{is_code, is_common, is_placeholder, is_slug, is_words, looks_secret};
use crate::model::SecretKind;

/// The unquoted value of the header `name`, up to the end of its line or of the string it is in.
pub(super) fn rest_of_line<'a>(rest: &'a str, name: &str) -> &'a str {
    let line = run(rest, |byte| byte >= b' ' && !b"'`\\".contains(&byte));
    // A quote after `=` belongs to a cookie or a digest, and so does the next one.
    let (mut end, mut is_inside) = (line.len(), false);
    for (at, _) in line.match_indices('"') {
        is_inside = !is_inside && line[..at].ends_with('=');
        if !is_inside && line[..at].matches('"').count() % 2 == 0 {
            end = at;
            break;
        }
    }
    let is_response = name.to_ascii_lowercase().ends_with("set-cookie");
    let line = &line[..end];
    if is_response { line.split(';').next().unwrap_or(line) } else { line.trim_end() }
}

/// The value of each cookie, if `header` is a list of them.
pub(super) fn cookies(header: &str) -> Option<Vec<Found>> {
    const ATTRIBUTES: [&str; 7] =
        ["path", "domain", "expires", "max-age", "samesite", "priority", "version"];
    let pairs = header.split([';', '\n']).filter_map(|pair| pair.trim().split_once('='));
    let mut pairs =
        pairs.filter(|(name, _)| !name.is_empty() && !name.contains([' ', '('])).peekable();
    pairs.peek()?;
    let is_cookie =
        |(name, _): &(&str, &str)| !ATTRIBUTES.iter().any(|it| it.eq_ignore_ascii_case(name));
    let values = pairs.filter(is_cookie).map(|(_, value)| {
        run(value.trim_start_matches(['"', '\\']), |byte| byte > b' ' && byte != b'"')
    });
    let values =
        values.map(|value| value.trim_end_matches('\\')).filter(|value| !is_placeholder(value));
    Some(values.map(|value| Found::new(SecretKind::Cookie, header, value)).collect())
}

/// The credentials, if `header` starts with a scheme. Outside an authorization header only the
/// commonest schemes count.
pub(super) fn credentials(header: &str, is_authorization: bool) -> Option<Vec<Found>> {
    let (scheme, rest) = head(header, LONGEST).trim().split_once(' ')?;
    let credentials = match scheme.to_ascii_lowercase().as_str() {
        "bearer" | "basic" | "token" => token(rest.trim_start()),
        "digest" | "oauth" | "aws4-hmac-sha256" if is_authorization => rest,
        _ if is_authorization && is_words(scheme) => {
            Some(token(rest)).filter(|it| looks_secret(it))?
        }
        _ => return None,
    };
    let is_stand_in = is_placeholder(credentials)
        || is_common(credentials)
        || rest.starts_with(['$', '{', '<'])
        || super::Name::of(credentials)
            .is_some_and(|_| is_words(credentials) && credentials.len() < 13);
    let is_secret = !is_stand_in && (is_authorization || looks_secret(credentials));
    Some(
        is_secret
            .then(|| Found::new(SecretKind::BearerToken, header, credentials))
            .into_iter()
            .collect(),
    )
}

fn token(text: &str) -> &str {
    run(text, |byte| is_word(byte) || b".~+/=%|:!@#*".contains(&byte)).trim_end_matches(['.', ':'])
}

/// What follows `Bearer` outside a header. `anchor` is that word without its first letter.
pub(super) fn bearer(text: &str, anchor: Range<usize>) -> Option<Found> {
    let start = text[..anchor.start].strip_suffix(['b', 'B'])?.len();
    let rest = text[anchor.end..].strip_prefix([' ', '+']).filter(|_| starts_word(text, start))?;
    let judged = token(head(rest, 200));
    let is_token = looks_secret(judged) || (is_slug(judged) && judged.contains(char::is_numeric));
    (judged.len() >= 12 && is_token && !is_code(rest))
        .then(|| Found::new(SecretKind::BearerToken, text, token(rest)))
}

/// `user:password` in base64, as Docker and npm store it.
pub(super) fn is_encoded_login(value: &str) -> bool {
    let is_login = |pair: Vec<u8>| pair.contains(&b':') && pair.iter().all(u8::is_ascii_graphic);
    (8..200).contains(&value.len()) && BASE64_STANDARD.decode(value).is_ok_and(is_login)
}
