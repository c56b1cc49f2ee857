//! How much a name says about its value.

use std::ops::Range;

use super::text::{head, is_among, is_word, last_run, run, tail};

const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::privacy) enum Name {
    /// The user named it, so any value counts.
    Chosen,
    /// A person chose the value, so it can look like anything.
    Password,
    /// As a password, but the word has other uses: `pass`, `pwd`.
    ShortPassword,
    /// A machine made the value.
    Key,
    /// As a key, but the word has other uses, so words are no secret under it.
    Token,
    /// It is mostly used for other things, so only a random value counts: `key`, `auth`.
    Vague,
    Cookie,
    Authorization,
}

/// Before `key` or `token`, these leave no doubt.
const SECRET_KINDS: &str = "access account admin anon anthropic api app application auth azure \
    bearer bot client consumer csrf decryption deploy enc encryption gemini github gitlab hf hmac \
    identity jwt licence license master npm oauth openai personal priv private refresh registry role \
    secret security service session shared signing slack ssh stripe subscription vault webhook \
    write";
/// Before any word that names a secret, these give it another meaning.
const OTHER_KINDS: &str = "backward bos by cache cancel cancellation cls column continuation dedupe \
    dict end enter eos existing first foreign forgot forward group has host hot idempotency index \
    invalid is last lookup map mask max min missing multi must next object one pad page pagination \
    partition per pub public publishable range render routing row second sep should show single \
    site sort start stop sync to translation unique unk use wrong";
/// After it, these say that the value is only about the secret.
const ABOUT: &str = "age algorithm alias arn attempts backend callback change changed class command \
    count cmd description dir domain enabled endpoint env error errors expiration expires expiry field \
    file filename fingerprint form format handler hasher hashers header help hint host html id ids index \
    input java js json jsx kind label len length lifetime limit location max md message method min mode \
    model name names options param path pattern php placeholder policy prefix prompt provider py rb \
    ref regex required reset rs rules scheme scope selector size source stdin store strength template \
    time timeout title ts tsx ttl txt type uri url usage user username validators var version view yaml";
/// After it, these change nothing.
const SAME: &str = "b base confirm confirmation data dev development live local new old plain \
    primary prod production raw secondary stage staging str string test text val value";

/// The words of an identifier in any case style. Digits and punctuation are left out.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let small = rest[capitals..].bytes().take_while(u8::is_ascii_lowercase).count();
        // The last capital of `APIKey` starts the next word.
        let length = if capitals > 1 && small > 1 { capitals - 1 } else { capitals + small };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

/// The whole name that `anchor` is part of.
pub(super) fn around(text: &str, anchor: Range<usize>) -> Range<usize> {
    let is_part = |byte: u8| is_word(byte) || byte == b'.';
    let before = last_run(tail(&text[..anchor.start], LONGEST_NAME), is_part);
    let rest = run(head(&text[anchor.start..], LONGEST_NAME), is_part);
    anchor.start - before.len()..anchor.start + rest.trim_end_matches(['.', '-', '_']).len()
}

impl Name {
    pub(in crate::privacy) fn of(name: &str) -> Option<Self> {
        Self::after("", name)
    }

    /// In prose the word before belongs to the name too, as in "API key".
    pub(super) fn in_text(text: &str, name: Range<usize>) -> Option<Self> {
        let before = text[..name.start].strip_suffix(' ').unwrap_or_default();
        Self::after(last_run(before, |byte| byte.is_ascii_alphabetic()), &text[name])
    }

    fn after(previous: &str, name: &str) -> Option<Self> {
        let name = tail(name, 2 * LONGEST_NAME);
        let (at, (class, stem)) = words(name)
            .enumerate()
            .filter_map(|(at, word)| Some((at, secret_word(word)?)))
            .last()?;
        let lower = |word: &str| word.to_ascii_lowercase();
        let own_kind = at.checked_sub(1).and_then(|before| words(name).nth(before));
        let own_kind = Some(stem).filter(|it| !it.is_empty()).or(own_kind).map(lower);
        let is_constant = !name.contains(char::is_lowercase) && own_kind.is_some();
        let kind = own_kind.clone().unwrap_or_else(|| lower(previous));
        let is_prose = own_kind.is_none() && matches!(class, Self::Password);
        let class = match class {
            _ if is_among(OTHER_KINDS, &kind) && !is_prose => return None,
            Self::Key | Self::Token if is_among(SECRET_KINDS, &kind) => Self::Key,
            Self::Key if is_constant => Self::Token,
            Self::Key => Self::Vague,
            Self::Token | Self::Vague if is_constant => Self::Key,
            Self::ShortPassword if own_kind.is_some() && kind != "old" => Self::Password,
            class => class,
        };
        let is_short = words(name).nth(at).is_some_and(|word| word.len() <= 4) && !is_constant;
        words(name).skip(at + 1).map(lower).try_fold(class, |class, word| match class {
            _ if is_among(ABOUT, &word) && !(class == Self::Authorization && word == "header") => {
                None
            }
            _ if is_among(SAME, &word) || word == "header" => Some(class),
            Self::Password | Self::Key if !name.contains(char::is_lowercase) => Some(class),
            Self::Password | Self::Key if !is_short => Some(Self::Token),
            _ => Some(Self::Vague),
        })
    }
}

/// The class of a word that names a secret, and what is glued on before it, as in `PGPASSWORD`.
pub(super) fn secret_word(word: &str) -> Option<(Name, &str)> {
    use Name::*;
    let ending = |ending: &str| {
        let (stem, end) = word.split_at(word.len().checked_sub(ending.len())?);
        end.eq_ignore_ascii_case(ending).then_some(stem)
    };
    let whole = |whole: &str| ending(whole).filter(|stem| stem.is_empty());
    let glued = |end: &str, stems: &str| {
        ending(end).filter(|stem| stem.is_empty() || is_among(stems, &stem.to_ascii_lowercase()))
    };
    let of = |class, stem: Option<_>| stem.map(|stem| (class, stem));
    // The last letter rules out nearly every word at once.
    match word.as_bytes().last()?.to_ascii_lowercase() {
        b'd' => of(Password, ending("password").or(ending("passwd")))
            .or(of(ShortPassword, ending("pwd"))),
        b'e' => {
            of(Password, ending("passphrase").or(whole("passcode"))).or(of(Cookie, whole("cookie")))
        }
        b'h' => of(Vague, whole("auth")).or(of(Password, whole("masterauth"))),
        b'k' => of(Password, whole("psk")),
        b'l' => of(Token, whole("credential")),
        b'n' => of(Token, ending("token")).or(of(Authorization, whole("authorization"))),
        b's' => of(ShortPassword, glued("pass", "admin db key my pg require root ssh store user"))
            .or(of(
                Token,
                ["credentials", "creds", "passwords", "secrets"].into_iter().find_map(whole),
            ))
            .or(of(Vague, whole("keys").or(whole("tokens")))),
        b't' => of(Password, ending("secret"))
            .or(of(Vague, ["salt", "pat", "guest"].into_iter().find_map(whole))),
        b'w' => of(ShortPassword, glued("pw", "admin bind db root")),
        b'y' => of(Key, glued("key", SECRET_KINDS)),
        _ => None,
    }
}
