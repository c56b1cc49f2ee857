//! Changes some values in JSON text, and leaves every other byte as it is.

use super::{Fidelity, Skim, Text, parse_as};

/// A place in JSON text that may be given other content.
pub(crate) enum Slot<'a> {
    /// A member's whole value, as JSON. If it is left alone, the strings inside it are offered.
    Member { key: &'a str, value: super::Peek<'a> },
    /// A key or a string value.
    String(&'a Text),
}

/// Offers each slot to `change`, and puts the string that it returns in that place.
///
/// `None` if nothing was changed. Text that is no JSON is passed over.
pub(crate) fn rewrite(json: &str, mut change: impl FnMut(Slot) -> Option<Text>) -> Option<String> {
    let mut out = None::<String>;
    let (mut copied, mut at) = (0, 0);
    let mut replace = |range: std::ops::Range<usize>, text: Text| {
        let out = out.get_or_insert_default();
        out.push_str(&json[copied..range.start]);
        super::print::text(out, &text);
        copied = range.end;
    };
    while let Some(start) = memchr::memchr(b'"', &json.as_bytes()[at..]).map(|found| at + found) {
        let Some(length) = Skim::length(&json.as_bytes()[start..]) else { break };
        at = start + length;
        let spelled = &json[start + 1..at - 1];
        let text = match spelled.contains('\\') {
            true => parse_as(&json.as_bytes()[start..at], Fidelity::Verbatim)
                .unwrap_or_else(|_| spelled.into()),
            false => Text::from(spelled),
        };
        change(Slot::String(&text)).into_iter().for_each(|new| replace(start..at, new));

        let Some(value) = json[at..].trim_ascii_start().strip_prefix(':') else { continue };
        let value = super::Peek::new(value.as_bytes());
        if let Some(new) =
            value.exists().then(|| change(Slot::Member { key: &text, value })).flatten()
        {
            let start = json.len() - value.onwards().len();
            at = start + value.bytes().len();
            replace(start..at, new);
        }
    }
    out.map(|out| out + &json[copied..])
}
