//! The shell of a page: one file, no network, and no style or script but its own.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::view::safe::visible;

const BASE_STYLE: &str = include_str!("base.css");
const BASE_SCRIPT: &str = include_str!("base.js");

/// The policy allows this one style sheet and script, by their hashes, and nothing else.
pub(crate) fn page(title: &str, style: &str, script: &str, body: Markup) -> Markup {
    // A browser hashes the text after turning CRLF into LF, and a checkout may have either.
    let [style, script] = [format!("{BASE_STYLE}{style}"), format!("{BASE_SCRIPT}{script}")]
        .map(|text| text.replace('\r', ""));
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'",
        hash(&style),
        hash(&script),
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (visible(title)) }
                style { (PreEscaped(style)) }
            }
            body { (body) script { (PreEscaped(script)) } }
        }
    }
}
