//! What is to be sent, and the recorded conversation that the new run is held against.

use super::SetupError;
use crate::model::{Conversation, Report, Turn};
use crate::privacy::Scrubber;
use crate::words::{counted, listed};

/// The prompts of one recorded conversation.
#[derive(Clone, Debug)]
pub struct Script {
    /// Only the chosen conversation, and its findings.
    pub(super) recording: Report,
    pub(super) prompts: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Script {
    /// Takes the conversation with this id or session id, or else the only one that is no
    /// sub-agent's. Any `prompts` are sent in place of the recorded ones.
    pub fn new(
        mut recording: Report,
        conversation: Option<&str>,
        mut prompts: Vec<String>,
    ) -> Result<Self, SetupError> {
        if let Some(id) = choose(&recording.conversations, conversation)? {
            recording.conversations.retain(|it| it.id == id);
            recording.findings.retain(|it| it.conversation.as_ref().is_none_or(|of| *of == id));
        }
        let mut warnings = Vec::new();
        if let Some(Conversation { turns, .. }) = recording.conversations.first_mut()
            && prompts.is_empty()
        {
            let prompt = |turn: &Turn| turn.user.clone().filter(|it| !it.trim().is_empty());
            let silent = turns.extract_if(.., |turn| prompt(turn).is_none()).count();
            if silent > 0 {
                warnings.push(format!("Left out {} without a prompt.", counted(silent, "turn")));
            }
            prompts = turns.iter().filter_map(prompt).map(String::from).collect();
        }
        if prompts.is_empty() {
            let advice = "give each turn's prompt with --prompt TEXT";
            return Err(SetupError::new("the recording holds no prompts", advice));
        }
        for (number, prompt) in (1..).zip(&prompts) {
            if ["REDACTED", "[redacted", "<redacted"].iter().any(|mark| prompt.contains(mark)) {
                warnings.push(format!(
                    "Prompt {number} holds a redaction placeholder, so it is not what the agent first got."
                ));
            }
        }
        Ok(Self { recording, prompts, warnings })
    }

    /// The prompts as people may see them: masked, if the recording was read so.
    pub fn shown_prompts(&self) -> Vec<String> {
        let mut mask = self.recording.secrets_to_mask().map(Scrubber::new);
        let show = |prompt: &String| {
            mask.as_mut().and_then(|it| it.text(prompt)).unwrap_or(prompt.clone())
        };
        self.prompts.iter().map(show).collect()
    }

    /// Why the new run may not be a true repeat.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn choose(all: &[Conversation], wanted: Option<&str>) -> Result<Option<String>, SetupError> {
    let fits = |it: &&Conversation| match wanted {
        Some(id) => it.id == id || (it.parent.is_none() && it.session_id.as_deref() == Some(id)),
        None => it.parent.is_none(),
    };
    let ids = listed(all.iter().map(|it| &it.id), all.len());
    let problem = match (&all.iter().filter(fits).collect::<Vec<_>>()[..], wanted) {
        ([only], _) => return Ok(Some(only.id.clone())),
        ([], None) => return Ok(None),
        ([], Some(id)) if all.is_empty() => format!("the recording has no conversation {id}"),
        ([], Some(id)) => format!("the recording has no conversation {id}, only {ids}"),
        _ => format!("the recording holds {}: {ids}", counted(all.len(), "conversation")),
    };
    Err(SetupError::new(problem, "pick one with --conversation ID; `turnscribe show` lists them"))
}
