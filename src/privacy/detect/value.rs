//! What a value looks like by itself: words, a stand-in, a path, or something made to be unguessable.

use super::name::{Name, secret_word, words};
use super::text::{head, is_among};

/// Every judgement here rests on the start of a value.
const JUDGED: usize = 200;
const SYMBOLS: &[u8] = b"!@#$%^&*+=?~";

fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_letter(value: &str) -> bool {
    value.contains(char::is_alphabetic)
}

/// Whether its letters could be read aloud. Digits and punctuation are passed over.
fn is_pronounceable(value: &str) -> bool {
    let is_vowel = |char: char| "aeiouyAEIOUY".contains(char);
    let (mut count, mut letters) = (0, 0);
    let can_be_said = words(value).all(|word| {
        (count, letters) = (count + 1, letters + word.len());
        word.split(is_vowel).all(|consonants| consonants.len() < 6)
    });
    // Random case falls into many words of a letter or two.
    let parts = value.split(|char: char| !char.is_ascii_alphabetic()).filter(|it| !it.is_empty());
    can_be_said
        && !parts.clone().any(is_half_capitals)
        && (count < parts.count() + 2 || letters > 3 * count)
}

/// This holds for random letters, and for no long identifier.
fn is_half_capitals(letters: &str) -> bool {
    let capitals = letters.bytes().filter(u8::is_ascii_uppercase).count();
    letters.len() >= 16
        && (35..85).contains(&(100 * capitals / letters.len()))
        && words(letters).count() >= 5
}

/// Words and nothing else, joined as prose or an identifier joins them.
pub(super) fn is_words(value: &str) -> bool {
    let value = head(value, JUDGED);
    value.chars().all(|char| char.is_alphabetic() || "_-./ ".contains(char))
        && is_pronounceable(value)
}

/// Words and small numbers with separators between them, as in `claude-3-opus` or `user2_id`.
pub(super) fn is_slug(value: &str) -> bool {
    let is_plain = |part: &str| {
        let word = part.trim_end_matches(|char: char| char.is_ascii_digit());
        is_words(word) && part.len() - word.len() <= if word.is_empty() { 4 } else { 3 }
    };
    value.contains(['_', '-', '.', '/'])
        && head(value, JUDGED).split(['_', '-', '.', '/']).all(is_plain)
}

/// Made by a machine: a long stretch that is neither words nor a number.
pub(super) fn is_random(value: &str) -> bool {
    let value = head(value, JUDGED);
    let is_noise = |stretch: &str| {
        let numbers = stretch.split(char::is_alphabetic).filter(|it| !it.is_empty()).count();
        stretch.len() >= 12 && has_letter(stretch) && (numbers >= 3 || !is_pronounceable(stretch))
    };
    value.len() >= 16
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+/=.~".contains(&byte))
        && value.split(|char: char| !char.is_ascii_alphanumeric()).any(is_noise)
}

pub(super) fn is_uuid(value: &str) -> bool {
    value.len() == 36
        && value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Unlike any word, number or identifier, so that even a weak hint makes it a secret.
pub(super) fn looks_secret(value: &str) -> bool {
    let value = head(value, JUDGED);
    let has_symbol = value.bytes().any(|byte| SYMBOLS.contains(&byte));
    let is_mixed =
        has_digit(value) || has_symbol || (value.len() >= 10 && !is_pronounceable(value));
    value.len() >= 7
        && is_mixed
        && has_letter(value)
        && !value.contains(char::is_whitespace)
        && !(is_slug(value) || is_code(value) || is_path(value) || is_placeholder(value))
}

/// Whether a known secret may be replaced wherever it stands, with no fear of hitting other text.
pub(in crate::privacy) fn is_distinctive(value: &str) -> bool {
    let is_one_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_phrase = !value.contains(['_', '.', '/'])
        && !is_type(value)
        && words(value).count() >= 3
        && words(value).all(|word| Name::of(word).is_none());
    looks_secret(value)
        || is_random(value)
        || (is_one_word && value.len() >= 16)
        || (is_phrase && value.len() >= 20)
}

/// A call, an index or a generic type.
pub(super) fn is_code(value: &str) -> bool {
    head(value, JUDGED).split_once(['(', '[', '<']).is_some_and(|(callee, rest)| {
        let is_stray =
            value[callee.len()..].starts_with('<') && !rest.contains('>') && !is_words(rest);
        let callee = callee.trim_start_matches(['$', '&', '*', '!', '@']).trim_end_matches('!');
        let is_part = |char: char| char.is_ascii_alphanumeric() || "_.:->?".contains(char);
        let numbers = callee.split(|char: char| !char.is_ascii_digit()).filter(|it| !it.is_empty());
        callee.chars().all(is_part) && numbers.count() < 2 && is_pronounceable(callee) && !is_stray
    })
}

pub(super) fn is_path(value: &str) -> bool {
    const ROOTS: &str = "/home/ /Users/ /etc/ /var/ /run/ /tmp/ /usr/ /opt/ /root/ /mnt/ /app/ \
        /private/ /srv/ ./ ../ ~/";
    let is_windows = value.get(1..3) == Some(":\\");
    ROOTS.split(' ').any(|root| value.starts_with(root))
        || is_windows
        || head(value, JUDGED).contains("://")
        || value
            .strip_prefix('/')
            .is_some_and(|rest| is_slug(rest) || (is_words(rest) && rest.len() < 10))
}

/// The name of a type, as in `api_key: SecretStr`.
pub(super) fn is_type(value: &str) -> bool {
    const ENDINGS: &str = "Str String Type Field Bytes Config Credential Credentials Provider Source \
        Input Value Ref Data Array Info Options Manager Store Like Validator Hash";
    let count = words(value).count();
    let last = words(value).last().unwrap_or_default();
    value.starts_with(char::is_uppercase)
        && (is_among(ENDINGS, last)
            || (count <= 2 && matches!(last, "Key" | "Token"))
            || ["PrivateKey", "PublicKey", "SigningKey"].iter().any(|it| value.ends_with(it))
            || (count == 1 && Name::of(last).is_some()))
}

/// A word that says something about a value, or goes on with a sentence, rather than being one.
pub(super) fn is_common(word: &str) -> bool {
    const WORDS: &str = "a about again also always an and any are argument as at available bad be \
        because before below blank by can cannot chosen correct could default different do does empty error \
        failure field first flag for forgotten from given has have here hidden how if in incorrect input \
        instead insecure invalid is it its just length login long mandatory may mismatch must my \
        necessary never new no not now of ok on only option optional or our parameter please present \
        prompt public raise reset return right safe same secure sensitive sent set short should \
        shown so still stolen strong success that the their then there this to too unknown unset unusable \
        usable use valid value via visible was weak when which will with without wrong you your";
    let word = word.to_ascii_lowercase();
    is_among(WORDS, &word)
        || (word.len() < 14
            && ["ed", "ing", "tion", "ly"].iter().any(|ending| word.ends_with(ending)))
}

/// What stands in for a secret: a mask, a variable, a template or a type. Ours are among them.
pub(in crate::privacy) fn is_placeholder(value: &str) -> bool {
    const KEYWORDS: &str = "null none nil true false undefined string str bytes bool boolean int \
        number text char varchar any object unknown required optional empty n/a todo include omit \
        same-origin self this await async lambda function";
    const STARTS: &str = "$( #{ <% your insert env. op:// vault: arn: required| nullable|";
    const PARTS: &str = "redacted ${ {{ %s %( xxxx **** ... … placeholder _here -here";
    let lower = head(value, JUDGED).to_ascii_lowercase();
    let is_wrapped = |(open, close)| {
        let inner = value.strip_prefix(open).and_then(|it: &str| it.strip_suffix(close));
        inner.is_some_and(|inner| !is_random(inner) && !inner.contains(['!', '#', '^', '&']))
    };
    let is_variable = |name: &str| {
        let is_upper =
            |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
        let is_constant = name.bytes().all(is_upper)
            && (!has_digit(name) || name.contains('_') || name.len() < 3);
        is_constant
            || is_slug(name)
            || name.starts_with("env:")
            || (is_words(name) && name.len() < 10)
    };
    let is_constant =
        || !value.contains(char::is_lowercase) && value.contains('_') && is_slug(value);
    PARTS.split(' ').any(|part| lower.contains(part) && (part != "%s" || !has_digit(value)))
        || STARTS.split(' ').any(|start| lower.starts_with(start))
        || is_among(KEYWORDS, &lower)
        || !lower.contains(|char: char| char.is_alphanumeric() && char != 'x')
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')].into_iter().any(is_wrapped)
        || value.strip_prefix('$').is_some_and(is_variable)
        || ((is_constant() || (value.contains('.') && is_slug(value))) && Name::of(value).is_some())
}

impl Name {
    /// Whether a string that stands whole under this name could be a secret.
    pub(super) fn fits(self, value: &str) -> bool {
        if self == Self::Chosen {
            return !value.is_empty() && !value.contains("REDACTED");
        }
        let start = head(value, 200);
        let is_made = || !start.contains(char::is_whitespace);
        let is_number = || start.parse::<f64>().is_ok();
        let fits = match self {
            Self::Chosen | Self::Password | Self::ShortPassword => {
                value.len() >= 4 && !is_label(start)
            }
            Self::Key => {
                value.len() >= 6
                    && is_made()
                    && !is_label(start)
                    && !(is_number() && value.len() < 9)
            }
            Self::Token | Self::Cookie | Self::Authorization => {
                let is_long_word =
                    || value.len() >= 16 && start.bytes().all(|it| it.is_ascii_alphabetic());
                let is_marked = || is_slug(start) && !is_words(start) && value.len() >= 16;
                value.len() >= 8 && (looks_secret(start) || is_long_word() || is_marked())
            }
            Self::Vague => is_random(start) && !is_uuid(value),
        };
        fits && !is_placeholder(value) && !is_path(value)
    }
}

/// What a form or a message calls the secret: "Password", "Enter your key".
fn is_label(value: &str) -> bool {
    let is_secret_word = |word: &str| secret_word(word).is_some();
    match value.trim_end_matches([':', '.', '?', '!', ' ', '*']) {
        phrase if phrase.contains(' ') => {
            let common = phrase.split(' ').filter(|word| is_common(word)).count();
            let is_sentence =
                words(phrase).any(is_secret_word) || 3 * common >= phrase.split(' ').count();
            is_sentence && !phrase.split(' ').any(looks_secret)
        }
        word => {
            word.starts_with(char::is_uppercase)
                && word.bytes().all(|it| it.is_ascii_alphabetic())
                && secret_word(word).is_some_and(|(_, stem)| stem.is_empty())
        }
    }
}
