//! The secret parts of a URL: its password or user, its signature, and the path of a webhook.

use std::ops::Range;

use super::Found;
use super::text::{head, is_word, last_run, line_before, run, without_gutter};
use super::value::{is_placeholder, is_random, is_slug, is_uuid, is_words, looks_secret};
use crate::model::SecretKind;

/// After one of these, the rest of a URL's path lets anyone post to it.
const WEBHOOKS: [&str; 14] = [
    "/api/webhooks/",
    ".webhook.office.com/",
    "outlook.office.com/webhook/",
    "hooks.zapier.com/",
    "maker.ifttt.com/",
    ".make.com/",
    "hook.integromat.com/",
    "/open-apis/bot/v2/hook/",
    "events.pagerduty.com/integration/",
    "hc-ping.com/",
    "/deploy/prj_",
    "/build_hooks/",
    "/hooks/",
    "/webhook/",
];

fn is_in_url(byte: u8) -> bool {
    byte > b' ' && !b"\"'`\\<>".contains(&byte)
}

/// `start` is just after `://`.
pub(super) fn find(text: &str, start: usize, found: &mut Vec<Found>) {
    let url = run(head(&text[start..], 600), is_in_url);
    // `split_once` takes longer to set up its search than this takes on a whole URL.
    let next = url.match_indices(':').find(|&(at, _)| url[at..].starts_with("://"));
    let url = next.map_or(url, |(at, _)| &url[..at]);
    let password = credentials(url).map(|it| Found::new(SecretKind::UrlPassword, text, it));
    found.extend(
        password
            .into_iter()
            .chain(webhook(url).map(|it| Found::new(SecretKind::Webhook, text, it))),
    );
}

/// The password in `user:password@host`, or a user that is a token.
fn credentials(url: &str) -> Option<&str> {
    let authority = url.split(['/', '?', '#']).next()?;
    let login = match authority.rsplit_once('@') {
        Some((login, _)) => login,
        None => {
            // People leave `/`, `?` and `#` in a password unescaped, which then looks like a bad port.
            let (_, port) = authority.split_once(':').filter(|_| !url.starts_with('['))?;
            let is_port = port
                .split([',', ':', ')', ';'])
                .next()?
                .trim_end_matches('.')
                .parse::<u16>()
                .is_ok()
                || port.starts_with(['{', '$', '%']) && !port.contains(char::is_numeric);
            url.split_once('@').filter(|_| !is_port && !url.starts_with("file"))?.0
        }
    };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let is_token = |user: &str| {
        is_random(user) || (looks_secret(user) && user.len() >= 16 && !user.contains(['@', '%']))
    };
    let is_example = matches!(
        password,
        "password" | "pass" | "passwd" | "pwd" | "PASSWORD" | "PASS" | "TOKEN" | "token"
    );
    match password {
        "" | "x" | "X" | "x-oauth-basic" if is_token(user) => Some(user),
        _ => {
            (!is_example && !is_placeholder(password) && !user.starts_with('[')).then_some(password)
        }
    }
}

fn webhook(url: &str) -> Option<&str> {
    let path = url.split(['?', '#']).next()?;
    if !path.contains("hook") && !path.contains(".com/") && !path.contains("/deploy/") {
        return None;
    }
    let (_, rest) = path.split_once(WEBHOOKS.into_iter().find(|it| path.contains(it))?)?;
    let secret = rest.trim_end_matches(['/', '.', ',', ')', ';', ']']);
    let is_unguessable = |part: &str| is_random(part) || part.split('@').any(is_uuid);
    let is_short_id = path.starts_with("hooks.")
        && secret.rsplit('/').next().is_some_and(|id| id.len() >= 6 && !is_placeholder(id));
    (secret.split('/').any(is_unguessable) || is_short_id)
        .then_some(secret)
        .filter(|it| !it.contains("REDACTED"))
}

pub(super) fn slack_hook(text: &str, start: usize) -> Option<Found> {
    let path = run(&text[start..], |byte| is_word(byte) || byte == b'/');
    (path.len() >= 30 && !is_placeholder(path))
        .then(|| Found::new(SecretKind::SlackToken, text, path))
}

pub(super) fn is_parameter(text: &str, name: Range<usize>) -> bool {
    let before = &text[..name.start];
    text[name.end..].starts_with('=') && (before.ends_with(['?', '&']) || before.ends_with("&amp;"))
}

/// The value that starts at `start`, of a parameter whose name suggests a secret only in a URL.
pub(super) fn parameter(text: &str, start: usize) -> Option<Found> {
    let name = last_run(&text[..start - 1], is_word);
    let is_in_query = is_parameter(text, start - 1 - name.len()..start - 1);
    let value = run(&text[start..], |byte| is_word(byte) || b".~+/=%".contains(&byte))
        .trim_end_matches('.');
    let is_short_word = (is_words(value) && value.len() < 16) || is_slug(value);
    let fits = if is_in_query && name != "code" {
        value.len() >= 8 && !is_short_word
    } else {
        is_random(&value.replace('%', ""))
    };
    (fits && !is_placeholder(value)).then(|| Found::new(SecretKind::NamedValue, text, value))
}

/// The password in Go's `user:password@tcp(host)`, or in a line of `.pgpass`.
pub(super) fn without_scheme(text: &str, anchor: Range<usize>) -> Option<Found> {
    let password = if text[anchor.start..].starts_with('@') {
        last_run(&text[..anchor.start], |byte| is_in_url(byte) && byte != b'=').split_once(':')?.1
    } else {
        let host = without_gutter(line_before(text, anchor.start));
        let mut fields = run(&text[anchor.end..], is_in_url).splitn(3, ':');
        let is_name = |field: &str| field.bytes().all(|byte| is_word(byte) || byte == b'*');
        let (database, user, password) = (fields.next()?, fields.next()?, fields.next()?);
        Some(password).filter(|_| !host.ends_with(' ') && is_name(database) && is_name(user))?
    };
    super::Name::Password
        .fits(password)
        .then(|| Found::new(SecretKind::UrlPassword, text, password))
}
