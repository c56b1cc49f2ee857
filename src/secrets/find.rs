//! Finds secrets by their shape. One search for short anchors covers the text, and only the few
//! places where one occurs are looked at closely.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::named;

/// What a secret seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    ModelProviderKey,
    GithubToken,
    AwsKey,
    GoogleKey,
    SlackToken,
    StripeKey,
    /// A GitLab or npm token.
    ServiceToken,
    Jwt,
    PrivateKey,
    BearerToken,
    UrlPassword,
    Cookie,
    /// Any value under a name such as `password`.
    NamedValue,
}

impl Kind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::ModelProviderKey => "model-provider-key",
            Self::GithubToken => "github-token",
            Self::AwsKey => "aws-key",
            Self::GoogleKey => "google-key",
            Self::SlackToken => "slack-token",
            Self::StripeKey => "stripe-key",
            Self::ServiceToken => "service-token",
            Self::Jwt => "jwt",
            Self::PrivateKey => "private-key",
            Self::BearerToken => "bearer-token",
            Self::UrlPassword => "url-password",
            Self::Cookie => "cookie",
            Self::NamedValue => "named-value",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// What to check where an anchor occurs.
#[derive(Clone, Copy)]
enum Check {
    /// The anchor starts a word that has at least this many more characters.
    Token(Kind, usize),
    Slack,
    Aws,
    Jwt,
    PrivateKey,
    Credentials,
    Url,
    Webhook,
    /// The anchor is part of a name whose value may be secret.
    Name,
}

#[rustfmt::skip]
const ANCHORS: &[(&[&str], Check)] = &[
    (&["sk-"], Check::Token(Kind::ModelProviderKey, 20)),
    (&["gsk_", "xai-", "hf_", "pplx-"], Check::Token(Kind::ModelProviderKey, 30)),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Check::Token(Kind::GithubToken, 20)),
    (&["AIza", "ya29.", "GOCSPX-"], Check::Token(Kind::GoogleKey, 20)),
    (&["xox", "xapp-"], Check::Slack),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Check::Token(Kind::StripeKey, 10)),
    (&["glpat-"], Check::Token(Kind::ServiceToken, 20)),
    (&["npm_"], Check::Token(Kind::ServiceToken, 36)),
    (&["AKIA", "ASIA"], Check::Aws),
    (&["eyJ"], Check::Jwt),
    (&["-----BEGIN "], Check::PrivateKey),
    (&["Bearer ", "bearer ", "BEARER ", "Basic "], Check::Credentials),
    (&["://"], Check::Url),
    (&["hooks.slack.com/"], Check::Webhook),
    (named::ANCHORS, Check::Name),
];

static SEARCH: LazyLock<(AhoCorasick, Vec<Check>)> = LazyLock::new(|| {
    let anchors =
        ANCHORS.iter().flat_map(|(words, check)| words.iter().map(|word| (*word, *check)));
    let (words, checks): (Vec<_>, Vec<_>) = anchors.unzip();
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    (search.expect("a few short words fit any automaton"), checks)
});

/// The likely secrets in `text`, in order and without overlap. The text may be JSON at any depth
/// of escaping.
pub(crate) fn find(text: &str) -> Vec<Found> {
    if text.len() < SHORTEST {
        return Vec::new();
    }
    let (search, checks) = &*SEARCH;
    let mut found: Vec<Found> = Vec::new();
    // Text up to here was taken or measured already, which keeps the search linear.
    let mut from = 0;
    // Where a long run was measured and held nothing, the same check waits until near its end.
    let (mut tokens_from, mut jwts_from, mut values_from) = (0, 0, 0);
    while let Some(anchor) = search.find(aho_corasick::Input::new(text).range(from..)) {
        let (start, end) = (anchor.start(), anchor.end());
        let in_word = |from: &mut usize, check: &dyn Fn() -> Option<Found>| {
            let secret = (start >= *from).then(check)?;
            if secret.is_none() {
                *from = run_end(text, end, is_word).saturating_sub(WORD_TAIL);
            }
            secret
        };
        let secret = match checks[anchor.pattern()] {
            Check::Name => named::value_after(text, start..end, &mut values_from)
                .map(|range| named_value(text, range)),
            Check::Url => url_password(text, end),
            _ if !starts_word(text, start) => None,
            Check::Token(kind, least) => {
                in_word(&mut tokens_from, &|| token(text, start..end, kind, least))
            }
            Check::Slack if text.as_bytes().get(start + 4) != Some(&b'-') => None,
            Check::Slack => {
                in_word(&mut tokens_from, &|| token(text, start..end, Kind::SlackToken, 12))
            }
            Check::Aws => aws(text, start),
            Check::Jwt => in_word(&mut jwts_from, &|| jwt(text, start)),
            Check::PrivateKey => private_key(text, start..end),
            Check::Credentials => credentials(text, start..end),
            Check::Webhook => {
                let range = end..run_end(text, end, |byte| is_word(byte) || byte == b'/');
                (range.len() >= 30).then_some(Found { kind: Kind::SlackToken, range })
            }
        };
        from = secret.as_ref().map_or(end, |secret| secret.range.end.max(end));
        found.extend(secret);
    }
    found
}

/// Less text than `://u:p@h` holds no secret.
const SHORTEST: usize = 8;
/// No secret that is told by its characters is longer, so a long run is not measured again and again.
pub(super) const LONGEST: usize = 8 << 10;
/// The end of a word that is looked at again, as [`LONGEST`] may have cut a secret there.
const WORD_TAIL: usize = 64;

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Where the run of bytes that `fits` ends. `fits` must treat all bytes over 127 alike.
pub(super) fn run_end(text: &str, from: usize, fits: impl Fn(u8) -> bool) -> usize {
    text.ceil_char_boundary(
        from + text[from..].bytes().take(LONGEST).take_while(|&byte| fits(byte)).count(),
    )
}

/// The letter of an escape (`\n`, `%3D`, a colour's `m`) is no part of the word after it.
pub(crate) fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Keys have digits or capitals, which `sk-learn-is-a-library` and `hf_hub_download` have not.
fn looks_random(body: &str) -> bool {
    body.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
        || body.split(['-', '_']).any(|word| word.len() >= 20)
}

fn token(text: &str, prefix: Range<usize>, kind: Kind, least: usize) -> Option<Found> {
    let end = run_end(text, prefix.end, is_word);
    let body = &text[prefix.end..end];
    (body.len() >= least && looks_random(body)).then_some(Found { kind, range: prefix.start..end })
}

fn aws(text: &str, start: usize) -> Option<Found> {
    let id =
        text.as_bytes()[start..].iter().take(21).take_while(|byte| byte.is_ascii_alphanumeric());
    let fits = id.clone().count() == 20 && !id.clone().any(u8::is_ascii_lowercase);
    fits.then_some(Found { kind: Kind::AwsKey, range: start..start + 20 })
}

fn jwt(text: &str, start: usize) -> Option<Found> {
    let after_dot = |at: usize| text[at..].starts_with('.').then(|| run_end(text, at + 1, is_word));
    let header = run_end(text, start, is_word);
    let claims = after_dot(header).filter(|end| header - start >= 10 && end - header > 3)?;
    Some(Found { kind: Kind::Jwt, range: start..after_dot(claims)? })
}

/// Through its end marker, or as far as its base64 goes if it was cut.
fn private_key(text: &str, begin: Range<usize>) -> Option<Found> {
    let label = &text
        [begin.end..run_end(text, begin.end, |byte| byte.is_ascii_uppercase() || byte == b' ')];
    let body = begin.end + label.len();
    if !label.contains("PRIVATE KEY") || !text[body..].starts_with("-----") {
        return None;
    }
    let (body, marker) = (body + 5, format!("-----END {label}-----"));
    let window = &text.as_bytes()[body..text.len().min(body + 2 * LONGEST)];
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
    has_key.then_some(Found { kind: Kind::PrivateKey, range: begin.start..end })
}

/// What follows `Bearer`, or `Basic` in an authorization header.
fn credentials(text: &str, scheme: Range<usize>) -> Option<Found> {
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
    (fits && !named::is_placeholder(value)).then(|| known_shape(text, range, Kind::BearerToken))
}

/// The password in `scheme://user:password@host`.
fn url_password(text: &str, start: usize) -> Option<Found> {
    let end =
        run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"/\"'\\<>?#,".contains(&byte));
    let (user, password) = text[start..end].rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    (!password.is_empty() && !user.starts_with('[') && !named::is_placeholder(password))
        .then(|| known_shape(text, start..start + password.len(), Kind::UrlPassword))
}

fn named_value(text: &str, range: Range<usize>) -> Found {
    known_shape(text, range, Kind::NamedValue)
}

/// A value that its context gave away is named by its own shape, if it has one.
fn known_shape(text: &str, range: Range<usize>, otherwise: Kind) -> Found {
    let (search, checks) = &*SEARCH;
    let start = text[range.clone()].get(..16).unwrap_or(&text[range.clone()]);
    let kind = match search
        .find(start)
        .filter(|anchor| anchor.start() == 0)
        .map(|it| checks[it.pattern()])
    {
        Some(Check::Token(kind, _)) => kind,
        Some(Check::Slack) => Kind::SlackToken,
        Some(Check::Aws) => Kind::AwsKey,
        Some(Check::Jwt) => Kind::Jwt,
        Some(Check::PrivateKey) => Kind::PrivateKey,
        _ => otherwise,
    };
    Found { kind, range }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Characters that look random and are the same on every run.
    fn noise(length: usize) -> String {
        "Qm7".chars().cycle().take(length).collect()
    }

    fn found(text: &str) -> Vec<(Kind, &str)> {
        find(text).into_iter().map(|found| (found.kind, &text[found.range])).collect()
    }

    #[test]
    fn each_kind_is_found_at_any_depth_of_escaping() {
        let pem = |edge: &str| format!("-----{edge} RSA PRIVATE KEY-----");
        for (kind, before, secret, after) in [
            (Kind::ModelProviderKey, "use\n", format!("sk-ant-{}", noise(40)), "."),
            (Kind::GithubToken, "\x1b[32m", format!("ghp_{}", noise(36)), ""),
            (Kind::GithubToken, "GITHUB_TOKEN=", format!("ghs_{}", noise(36)), "\n"),
            (Kind::AwsKey, "id ", format!("AKIA{}", noise(16).to_uppercase()), ","),
            (Kind::GoogleKey, "?key=", format!("AIza{}", noise(35)), "&q=1"),
            (Kind::SlackToken, "", format!("xoxb-12-{}", noise(24)), " ok"),
            (Kind::StripeKey, "(", format!("sk_live_{}", noise(24)), ")"),
            (Kind::Jwt, "t: ", format!("eyJ{0}.eyJ{0}.{0}", noise(20)), " "),
            (Kind::PrivateKey, "", format!("{} {} {}", pem("BEGIN"), noise(64), pem("END")), "\n"),
            (Kind::PrivateKey, "", format!("{} {}", pem("BEGIN"), noise(64)), "…"),
            (Kind::BearerToken, "-H 'Authorization: Bearer ", noise(12), "'"),
            (Kind::BearerToken, "{\"authorization\": \"Basic ", noise(12), "\"}"),
            (Kind::UrlPassword, "postgres://app:", "p@ss".to_owned(), "@db/shop"),
            (Kind::NamedValue, "{\"user\":\"a\",\"password\":\"", "two words".to_owned(), "\"}"),
            (Kind::NamedValue, "export DB_PASSWORD=", "plainword".to_owned(), "\nls"),
            (Kind::NamedValue, "  apiKey: '", noise(12), "',"),
            (Kind::NamedValue, "run --client-secret ", noise(12), " -v"),
            (Kind::NamedValue, "aws_secret_access_key = ", format!("{0}/{0}", noise(20)), "\n"),
            (Kind::NamedValue, "Cookie: ", format!("a=b; sid={}", noise(12)), "\r\n"),
        ] {
            let mut text = format!("{before}{secret}{after}");
            for _ in 0..3 {
                assert_eq!(found(&text), [(kind, secret.as_str())], "{text}");
                text = serde_json::to_string(&text).unwrap();
            }
        }
    }

    #[test]
    fn look_alikes_are_no_secrets() {
        for text in [
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
            r#"{"id":"123e4567-e89b-12d3-a456-426614174000","token":"123e4567-e89b-12d3-a456-426614174000"}"#,
            r#"{"input_tokens":123456789,"max_tokens":"40000000","token":12345678,"nextPageToken":"Ab3dEf6hIj"}"#,
            r#"{"password":"[REDACTED]","api_key":"${API_KEY}","secret":"<your secret>","token":"***"}"#,
            r#"{"prompt":"Enter password:","next":"some other text"}"#,
            "task-1234567890123456789012 and sk-learn-is-a-library-for-python",
            "password: string; token = lexer.next(); api_key=api_key, password = form.password",
            "Wrong password: please try again. The Bearer authentication scheme. PWD=/home/app",
            "https://example.com:8080/a@b and ssh://git@example.com",
            "-----BEGIN PUBLIC KEY----- QmFzZTY0QmFzZTY0QmFzZTY0 ASIAPACIFIC",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }
}
