//! What an adapter printed during one run.

use crate::build::{ConversationBuilder, Ending, Endings, Family};
use crate::json::Text;
use crate::model::Usage;
use crate::place::Place;

/// The steps of one turn, and the ending and totals that the adapter printed for it.
pub(super) struct Output {
    /// The steps, as one turn of the root, and any sub-agents.
    pub family: Family,
    pub ending: Option<(Ending, Place)>,
    pub usage: Usage,
    /// In US dollars, for all of the session's runs so far.
    pub session_cost: Option<f64>,
    /// Only a wrapped CLI prints this.
    pub prompt: Option<Text>,
    /// Paperclip's own engine printed it, so the run's record names its model.
    pub is_of_engine: bool,
}

impl Output {
    pub(super) fn new(source: &Place) -> Self {
        let mut builder = ConversationBuilder::new(source.clone(), Endings::Recorded);
        builder.prompt(None);
        Self {
            family: builder.into(),
            ending: None,
            usage: Usage::default(),
            session_cost: None,
            prompt: None,
            is_of_engine: false,
        }
    }

    pub(super) fn session_id(&self) -> Option<&Text> {
        self.family.root().meta.session_id.as_ref()
    }
}
