//! Messages between agents, which are a sub-agent's prompts.

use serde::Deserialize;

use crate::json::Text;

/// Ciphertext is one word, and longer than this.
const LONGEST_WORD: usize = 80;

#[derive(Deserialize)]
pub(super) struct AgentMessage {
    /// These two are paths, such as `/root` and `/root/tests`.
    author: Option<String>,
    recipient: Option<String>,
    content: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    text: Option<Text>,
    /// OpenAI encrypts the message. Other providers leave it readable.
    encrypted_content: Option<Text>,
}

impl AgentMessage {
    /// `None` for what a sub-agent reports to an agent above it.
    pub(super) fn into_prompt(self) -> Option<Text> {
        let is_report = self.author.zip(self.recipient).is_some_and(|(author, recipient)| {
            author.strip_prefix(&recipient).is_some_and(|below| below.starts_with('/'))
        });
        let texts = self.content.into_iter().filter_map(Part::into_text);
        (!is_report).then(|| Text::join(texts, ""))
    }
}

impl Part {
    fn into_text(self) -> Option<Text> {
        let readable = |text: Text| {
            let is_ciphertext = text.len() > LONGEST_WORD
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte));
            if is_ciphertext { "[encrypted]".into() } else { text }
        };
        self.text.or(self.encrypted_content.map(readable))
    }
}
