//! Joins blocks of text as guuey's client does, which never doubles a blank line.

use crate::json::Text;

/// The texts with a blank line between them, or `None` if all are empty.
pub(in crate::dialect) fn paragraphs(texts: impl IntoIterator<Item = Text>) -> Option<Text> {
    let joined = texts.into_iter().filter(|text| !text.is_empty()).reduce(|mut joined, text| {
        begin_paragraph(&mut joined);
        joined.push(&text);
        joined
    });
    // Half a surrogate pair that no delta completed becomes U+FFFD here.
    joined.map(Text::into_lossy)
}

/// Ends `text` with a blank line, unless it is empty or has one.
pub(crate) fn begin_paragraph(text: &mut Text) {
    if !text.is_empty() && !text.ends_with("\n\n") {
        text.push(&"\n\n".into());
    }
}
