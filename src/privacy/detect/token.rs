//! Tokens that are recognised by their shape alone.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::Simd;

use super::text::{head, is_base64, is_word, last_run, run, starts_word};
use super::value::{is_placeholder, is_random, is_slug, is_uuid, is_words};
use super::{Found, private_key};
use crate::matching::starts;
use crate::model::SecretKind;
use crate::vector::{BLOCK, Block, ones, vectorized};

/// What must follow a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// This many characters, as the prefix leaves little doubt.
    Any(usize),
    /// This many that look random, as ordinary names start with the prefix too.
    Random(usize),
    /// The same with dots in them.
    Dotted(usize),
    Base64(usize),
    Jwt,
    PrivateKey,
}

#[rustfmt::skip]
const PREFIXES: &[Prefix] = {
    use Body::*;
    use SecretKind::{GithubToken, GoogleKey, ModelProviderKey, ServiceToken, SlackToken, StripeKey};
    &[
        ("sk-", ModelProviderKey, Any(20)),
        ("gsk_ xai- pplx- nvapi- tvly- lsv2_ pcsk_ csk- tgp_v1_ jina_", ModelProviderKey, Any(24)),
        ("hf_ r8_ fw_ pa- fc- ls__ sk_ esecret_", ModelProviderKey, Random(24)),
        ("ABSK bedrock-api-key-", ModelProviderKey, Base64(60)),
        ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", GithubToken, Any(20)),
        ("AIza GOCSPX-", GoogleKey, Any(20)),
        ("ya29.", GoogleKey, Dotted(20)),
        ("xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", SlackToken, Any(12)),
        ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", StripeKey, Any(10)),
        ("IQoJb3JpZ2lu FwoGZXIvYXdz", SecretKind::AwsKey, Base64(40)),
        ("glpat- gldt- glrt- glptt- glcbt- gloas- GR1348941", ServiceToken, Dotted(20)),
        ("pypi-Ag dckr_pat_ dckr_oat_ rubygems_ shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ dor_v1_ \
          lin_api_ lin_oauth_ sq0atp- sq0csp- xkeysib- xsmtpsib- PMAK- NRAK- NRII- glsa_ tskey- \
          pscale_pw_ pscale_tkn_ sb_secret_ AGE-SECRET-KEY-1 figd_ sntryu_ CCIPAT_ bkua_ HRKU- \
          pat-na1- pat-eu1- wandb_v1_ nfp_ sbp_ ATBB", ServiceToken, Any(20)),
        ("npm_ ntn_ secret_ re_ key- dapi SK pul- rnd_ phx_ vcp_ napi_ npg_ fo1_ sgp_ cio oy2 AKCp \
          EAA ddapp_ xau_ lmn_ cmVmdGtu waka_", ServiceToken, Random(28)),
        ("SG. hvs. hvb. dp.pt. dp.st. dp.sa. sl. sk.eyJ pat dt0c01.", ServiceToken, Dotted(24)),
        ("ATATT3 ATCTT3 sntrys_ glc_ ops_eyJ fm2_ eyJhdXRocyI6 eyJrIjoi AAAAAAAAAAAAAAAAAAAAA", ServiceToken, Base64(30)),
        ("eyJ", SecretKind::Jwt, Jwt),
        ("MII MHcCAQEE MIGHAgEA MIGkAgEB MC4CAQAw b3BlbnNzaC1rZXk LS0tLS1CRUdJTi", SecretKind::PrivateKey, PrivateKey),
    ]
};

type Prefix = (&'static str, SecretKind, Body);

/// By [`list_of`] their first two bytes. Each list has the longest prefix first.
static LISTS: LazyLock<Vec<Vec<Prefix>>> = LazyLock::new(|| {
    let mut lists = vec![Vec::new(); 1 << 10];
    for &(prefixes, kind, body) in PREFIXES {
        for prefix in prefixes.split(' ') {
            lists[list_of(prefix)].push((prefix, kind, body));
        }
    }
    lists.iter_mut().for_each(|list| list.sort_by_key(|(prefix, ..)| Reverse(prefix.len())));
    lists
});

fn list_of(text: &str) -> usize {
    text.bytes().take(2).fold(0, |list, byte| list << 5 | usize::from(byte & 31))
}

/// How many token characters in a row every token has.
const SHORTEST_STRETCH: usize = 20;

pub(super) fn find(text: &str, found: &mut Vec<Found>) {
    let mut at = 0;
    while at + SHORTEST_STRETCH <= text.len()
        && let Some(Range { start, end }) =
            vectorized!(simd => next_stretch(simd, text.as_bytes(), at))
    {
        at = in_stretch(text, start, end, found).max(end);
    }
}

#[inline(always)]
fn next_stretch<S: Simd>(simd: S, bytes: &[u8], mut from: usize) -> Option<Range<usize>> {
    while from + SHORTEST_STRETCH <= bytes.len() {
        let in_token = token_characters(Block::load(simd, &bytes[from..]));
        // Each shift asks for that many more in a row.
        let starts = [1, 2, 4, 8, 4].iter().fold(in_token, |bits, shift| bits & (bits >> shift));
        if let Some(offset) = ones(starts).next() {
            let mut run = (in_token >> offset).trailing_ones() as usize + offset;
            let mut end = from + run;
            while run == BLOCK {
                run = token_characters(Block::load(simd, &bytes[end..])).trailing_ones() as usize;
                end += run;
            }
            return Some(from + offset..end);
        }
        from += BLOCK - (SHORTEST_STRETCH - 1);
    }
    None
}

#[inline(always)]
fn token_characters<S: Simd>(block: Block<S>) -> u64 {
    let letters = Block(block.0 | 0x20).between(b'a', b'z');
    letters | block.between(b'-', b'9') | block.equal(b'_') | block.equal(b'+')
}

/// For a loop over single bytes, where each comparison would be a branch that is hard to predict.
static IS_ALPHANUMERIC: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// Looks at each word of a stretch of token characters. Returns where the last token ends.
fn in_stretch(text: &str, start: usize, end: usize, found: &mut Vec<Found>) -> usize {
    let (bytes, mut at) = (text.as_bytes(), start);
    // In base64, such as an image's, a word starts after any `+` or `/` by chance.
    let is_data =
        end - start > 400 && !bytes[start..start + 400].iter().any(|it| b"-_.".contains(it));
    // The letters of an escape or a colour code may stand before the first word.
    let is_after_mark = text[..start].ends_with(['\\', '%', '[', ';']);
    while at + SHORTEST_STRETCH <= end {
        let word =
            bytes[at..end].iter().take_while(|&&it| IS_ALPHANUMERIC[usize::from(it)]).count();
        match token_at(text, at, word) {
            Some(token) => {
                at = token.range.end + 1;
                found.push(token);
            }
            None if is_data => break,
            None => {
                let is_glued = is_after_mark && at == start;
                let inner =
                    (at + 1..at + word.min(6)).find(|&it| is_glued && starts_word(text, it));
                at = inner.unwrap_or(at + word + 1);
            }
        }
    }
    at
}

/// `word` is how many letters and digits stand at `at`.
fn token_at(text: &str, at: usize, word: usize) -> Option<Found> {
    let rest = &text[at..];
    let mut rows = LISTS[list_of(rest)].iter();
    let prefixed =
        rows.find(|(prefix, ..)| starts(rest, prefix)).and_then(|&(prefix, kind, body)| {
            let is_inside_word = text[..at].ends_with(['_', '+']) && !matches!(body, Body::Any(_));
            let length = body.length(rest, prefix.len()).filter(|_| !is_inside_word)?;
            Some(Found { kind, range: at..at + length })
        });
    prefixed
        .or_else(|| Some(Found::new(SecretKind::ServiceToken, text, unprefixed(text, at, word)?)))
}

impl Body {
    /// The length of the token that `text` starts with.
    fn length(self, text: &str, prefix: usize) -> Option<usize> {
        let body = |text| match self {
            Self::Dotted(_) => {
                run(text, |byte| is_word(byte) || byte == b'.').trim_end_matches('.')
            }
            Self::Base64(_) => run(text, |byte| is_word(byte) || is_base64(byte) || byte == b'%'),
            _ => run(text, is_word),
        };
        let judged = body(head(&text[prefix..], 200));
        let fits = match self {
            Self::Jwt => return jwt(text),
            Self::PrivateKey => return private_key::unmarked(text),
            Self::Any(least) => {
                let has_long_word = judged.split(['-', '_']).any(|word| word.len() >= 20);
                let is_plain = is_words(judged)
                    || (is_slug(judged) && !judged.contains(char::is_uppercase) && prefix < 5);
                judged.len() >= least && (has_long_word || !is_plain)
            }
            Self::Random(least) => {
                let longest = judged.split(['-', '_']).map(str::len).max().unwrap_or(0);
                judged.len() >= least && longest >= 20 && is_random(judged)
            }
            Self::Dotted(least) if text.starts_with("pat") => {
                judged.split('.').map(str::len).eq([14, 64]) && judged.len() >= least
            }
            Self::Dotted(least) | Self::Base64(least) => {
                let first = judged.split('.').next().unwrap_or_default();
                let is_marked = text.starts_with("gl") && !is_words(judged);
                judged.len() >= least
                    && (is_marked || is_random(&judged.replace('%', "")) || is_uuid(judged))
                    && !(is_words(first) && first.len() > 2 && first.len() < 16)
            }
        };
        (fits && !is_placeholder(judged)).then(|| prefix + body(&text[prefix..]).len())
    }
}

fn jwt(text: &str) -> Option<usize> {
    let after_dot = |at: usize| Some(at + 1 + run(text[at..].strip_prefix('.')?, is_word).len());
    let header = run(head(text, 2000), |byte| is_word(byte) && byte != b'-').len();
    let header = if header >= 10 {
        header + run(head(&text[header..], 200), is_word).len()
    } else {
        return None;
    };
    let claims = after_dot(header).filter(|end| end - header > 3)?;
    // One that is cut off has lost its signature, but its claims say who it is for.
    after_dot(claims).or(text[header..].starts_with(".eyJ").then_some(claims))
}

/// Tokens whose marks stand inside them: Telegram, Vault, Terraform, Discord, Mailchimp and Azure.
fn unprefixed(text: &str, at: usize, word: usize) -> Option<&str> {
    let rest = &text[at..];
    if rest.starts_with("AA")
        && let Some(before) = text[..at].strip_suffix(':')
    {
        let (bot, key) = (last_run(before, |byte| byte.is_ascii_digit()), run(rest, is_word));
        return (bot.len() >= 8 && key.len() >= 30)
            .then(|| &text[before.len() - bot.len()..at + key.len()]);
    }
    let (first, after) = rest.split_at(word);
    let is_token = match first.len() {
        1 => after.strip_prefix('.').is_some_and(|body| {
            let body = run(head(body, 25), is_word);
            first == "s" && body.len() == 24 && is_random(body)
        }),
        14 => after.starts_with(".atlasv1."),
        24..=26 => {
            first.starts_with(['M', 'N', 'O'])
                && after.starts_with('.')
                && after.get(7..8) == Some(".")
                && is_random(first)
        }
        32 => after.strip_prefix("-us").is_some_and(|it| it.starts_with(char::is_numeric)),
        52..100 => first.contains("JQQJ99"),
        _ => false,
    };
    is_token.then(|| run(rest, |byte| is_word(byte) || byte == b'.').trim_end_matches('.'))
}

/// An access key's id, and the secret key if that follows closely.
pub(super) fn aws(text: &str, start: usize, found: &mut Vec<Found>) {
    let id = run(head(&text[start..], 21), |byte| byte.is_ascii_alphanumeric());
    if id.len() == 20 && !id.contains(char::is_lowercase) && starts_word(text, start) {
        let near = head(&text[start + 20..], 160);
        let mut words =
            near.split(|char: char| !char.is_ascii_alphanumeric() && !"+/".contains(char));
        let secret = words
            .find(|word| word.len() == 40 && word.contains(char::is_uppercase) && !is_words(word));
        found.extend(
            [id].into_iter().chain(secret).map(|it| Found::new(SecretKind::AwsKey, text, it)),
        );
    }
}

/// The kind of a value by its shape, which names it better than the context that it was found by.
pub(in crate::privacy) fn kind_of(value: &str) -> Option<SecretKind> {
    let mut found = Vec::new();
    found.extend(token_at(value, 0, run(value, |byte| byte.is_ascii_alphanumeric()).len()));
    if value.starts_with("AKIA") || value.starts_with("ASIA") {
        aws(value, 0, &mut found);
    }
    let is_key = value.starts_with("-----BEGIN").then_some(SecretKind::PrivateKey);
    found.first().map(|token| token.kind).or(is_key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_token_is_found_wherever_it_stands() {
        let token = ["whsec", "_", "4kQ9zT2mX7pL0v"].concat();
        for start in 0..2 * BLOCK {
            let mut found = Vec::new();
            find(&format!("{}{token} ", " ".repeat(start)), &mut found);
            let ranges: Vec<_> =
                found.into_iter().map(|it| (it.range.start, it.range.len())).collect();
            assert_eq!(ranges, [(start, SHORTEST_STRETCH)]);
        }
    }
}
