//! The parts of an HTTP header that are secret whatever they look like.

use std::ops::Range;

use crate::secrets::Kind;

/// Where the cookie values or the credentials stand in `value`, if `name` is such a header.
pub(super) fn secrets_in(name: &str, value: &str) -> Option<(Kind, Vec<Range<usize>>)> {
    let is = |header: &str| {
        let start = name.len().saturating_sub(header.len());
        name.as_bytes()[start..].eq_ignore_ascii_case(header.as_bytes())
    };
    let range = |part: &str| {
        let start = part.as_ptr().addr() - value.as_ptr().addr();
        start..start + part.len()
    };
    if is("cookie") {
        // What follows the first pair of a `Set-Cookie` is attributes.
        let pairs = if is("set-cookie") { 1 } else { usize::MAX };
        let cookies = value.lines().flat_map(|line| line.split(';').take(pairs));
        let values = cookies.filter_map(|cookie| cookie.split_once('='));
        let values = values.map(|(_, value)| range(value.trim().trim_matches(['"', '\\'])));
        Some((Kind::Cookie, values.collect::<Vec<_>>())).filter(|found| !found.1.is_empty())
    } else if is("authorization") {
        let (scheme, rest) = value.trim().split_once(' ')?;
        let credentials = match scheme.to_ascii_lowercase().as_str() {
            "bearer" | "basic" | "token" | "negotiate" | "ntlm" | "apikey" => {
                rest.trim_start().split([' ', '"', '\'', '\\', '\r', '\n']).next()?
            }
            "digest" | "oauth" | "aws4-hmac-sha256" => rest,
            _ => return None,
        };
        Some((Kind::BearerToken, vec![range(credentials)]))
    } else {
        None
    }
}

/// The name of the header that `line` is, as `curl -i` or `curl -v` prints it, and its value.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['<', '>', ' ']);
    let end = line.find(|char: char| !char.is_ascii_alphabetic() && char != '-')?;
    Some((&line[..end], line[end..].strip_prefix(':')?))
}
