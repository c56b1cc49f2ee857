//! The likely secrets that a `v1` fingerprint leaves out of an error.
//!
//! This code does not mask anything: `privacy` does that. Do not improve it, because finding one secret
//! more or fewer would change fingerprints that users have saved. It is given at most 2,000 bytes.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::named_blanks as named;
use super::scan::{is_word, run_end, starts_word};

/// What to test where an anchor was found.
#[derive(Clone, Copy)]
enum Check {
    /// The anchor starts a word that has at least this many more characters.
    Token(usize),
    Slack,
    Aws,
    Jwt,
    PrivateKey,
    Credentials,
    Url,
    Webhook,
    Name,
}

/// An anchor is a short string that appears in or just before a kind of secret.
#[rustfmt::skip]
const ANCHORS: &[(&[&str], Check)] = &[
    (&["sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "AIza", "ya29.", "GOCSPX-", "glpat-"], Check::Token(20)),
    (&["gsk_", "xai-", "hf_", "pplx-"], Check::Token(30)),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Check::Token(10)),
    (&["npm_"], Check::Token(36)),
    (&["xox", "xapp-"], Check::Slack),
    (&["AKIA", "ASIA"], Check::Aws),
    (&["eyJ"], Check::Jwt),
    (&["-----BEGIN "], Check::PrivateKey),
    (&["Bearer ", "bearer ", "BEARER ", "Basic "], Check::Credentials),
    (&["://"], Check::Url),
    (&["hooks.slack.com/"], Check::Webhook),
    (&[
        "ssw", "SSW", "ssphr", "SSPHR", "_pwd", "_PWD", "_PASS", "ecret", "ECRET", "oken", "OKEN",
        "key", "Key", "KEY", "riza", "RIZA", "kie", "KIE", "edential", "y-guest", "y-Guest", "y_guest",
    ], Check::Name),
];

/// The byte ranges of the likely secrets, in order and without overlap.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    static SEARCH: LazyLock<(AhoCorasick, Vec<Check>)> = LazyLock::new(|| {
        let anchors =
            ANCHORS.iter().flat_map(|(words, check)| words.iter().map(|it| (*it, *check)));
        let (words, checks): (Vec<_>, Vec<_>) = anchors.unzip();
        let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
        (search.expect("a few short words fit any automaton"), checks)
    });
    let (search, checks) = &*SEARCH;
    let (mut found, mut from) = (Vec::new(), if text.len() < 8 { text.len() } else { 0 });
    // Once a check has rejected a long word, it ignores further anchors until near that word's end.
    let (mut tokens_from, mut jwts_from, mut values_from) = (0, 0, 0);
    while let Some(anchor) = search.find(Input::new(text).range(from..)) {
        let (start, end) = (anchor.start(), anchor.end());
        let in_word = |from: &mut usize, secret: Option<Range<usize>>| {
            let secret = (start >= *from).then_some(secret)?;
            if secret.is_none() {
                *from = run_end(text, end, is_word).saturating_sub(64);
            }
            secret
        };
        let secret = match checks[anchor.pattern()] {
            Check::Name => named::value_after(text, start..end, &mut values_from),
            Check::Url => url_password(text, end),
            _ if !starts_word(text, start) => None,
            Check::Token(least) => in_word(&mut tokens_from, token(text, start..end, least)),
            Check::Slack if text.as_bytes().get(start + 4) != Some(&b'-') => None,
            Check::Slack => in_word(&mut tokens_from, token(text, start..end, 12)),
            Check::Aws => aws(text, start),
            Check::Jwt => in_word(&mut jwts_from, jwt(text, start)),
            Check::PrivateKey => private_key(text, start..end),
            Check::Credentials => credentials(text, start..end),
            Check::Webhook => Some(end..run_end(text, end, |byte| is_word(byte) || byte == b'/'))
                .filter(|path| path.len() >= 30),
        };
        from = secret.as_ref().map_or(end, |secret| secret.end.max(end));
        found.extend(secret);
    }
    found
}

/// Tells a key from a name such as `hf_hub_download`: a key has digits, capitals or a very long word.
fn looks_random(body: &str) -> bool {
    body.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
        || body.split(['-', '_']).any(|word| word.len() >= 20)
}

fn token(text: &str, prefix: Range<usize>, least: usize) -> Option<Range<usize>> {
    let end = run_end(text, prefix.end, is_word);
    let body = &text[prefix.end..end];
    (body.len() >= least && looks_random(body)).then_some(prefix.start..end)
}

fn aws(text: &str, start: usize) -> Option<Range<usize>> {
    let id =
        text.as_bytes()[start..].iter().take(21).take_while(|byte| byte.is_ascii_alphanumeric());
    let fits = id.clone().count() == 20 && !id.clone().any(u8::is_ascii_lowercase);
    fits.then_some(start..start + 20)
}

fn jwt(text: &str, start: usize) -> Option<Range<usize>> {
    let after_dot = |at: usize| text[at..].starts_with('.').then(|| run_end(text, at + 1, is_word));
    let header = run_end(text, start, is_word);
    let claims = after_dot(header).filter(|end| header - start >= 10 && end - header > 3)?;
    Some(start..after_dot(claims)?)
}

/// A PEM private key up to its end marker, or to the end of its base64 if the marker was cut off.
fn private_key(text: &str, begin: Range<usize>) -> Option<Range<usize>> {
    let label = &text
        [begin.end..run_end(text, begin.end, |byte| byte.is_ascii_uppercase() || byte == b' ')];
    let body = begin.end + label.len();
    if !label.contains("PRIVATE KEY") || !text[body..].starts_with("-----") {
        return None;
    }
    let (body, marker) = (body + 5, format!("-----END {label}-----"));
    let window = &text.as_bytes()[body..];
    let end = match memchr::memmem::find(window, marker.as_bytes()) {
        Some(at) => body + at + marker.len(),
        None => {
            let end = run_end(text, body, |byte| {
                byte.is_ascii_alphanumeric() || b"+/=\r\n\\ ".contains(&byte)
            });
            body + text[body..end].trim_end_matches(['\\', ' ', '\r', '\n']).len()
        }
    };
    let has_key =
        text[body..end].split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 12);
    has_key.then_some(begin.start..end)
}

/// What follows `Bearer`, or `Basic` in an authorization header.
fn credentials(text: &str, scheme: Range<usize>) -> Option<Range<usize>> {
    let end = run_end(text, scheme.end, |byte| is_word(byte) || b".~+/=".contains(&byte));
    let value = text[scheme.end..end].trim_end_matches('.');
    let before = &text.as_bytes()[scheme.start.saturating_sub(32)..scheme.start];
    let is_header = before.windows(13).any(|word| word.eq_ignore_ascii_case(b"authorization"));
    let fits = if is_header {
        value.len() >= 8
    } else {
        value.len() >= 16 && &text[scheme.clone()] != "Basic " && looks_random(&value[1..])
    };
    let range = scheme.end..scheme.end + value.len();
    (fits && !named::is_placeholder(value)).then_some(range)
}

/// The password in `scheme://user:password@host`.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let end =
        run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"/\"'\\<>?#,".contains(&byte));
    let (user, password) = text[start..end].rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    (!password.is_empty() && !user.starts_with('[') && !named::is_placeholder(password))
        .then_some(start..start + password.len())
}
