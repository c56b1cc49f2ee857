//! A conversation that is finished before it is linked, so that its turns need not be held.

use std::io;

use super::builder::ConversationBuilder;
use crate::model::Conversation;

/// A conversation whose file holds all of it. Assembly may still give it a parent and a place in the
/// order, and leave out the tokens that it has copied, but changes nothing else.
pub(crate) struct SelfContained<'a> {
    pub builder: &'a mut ConversationBuilder,
    /// It gets a parent if a session with its id is read. Any other gets none.
    pub is_sub_agent: bool,
}

impl SelfContained<'_> {
    /// The ids of its responses, by which copies are told.
    pub(crate) fn response_ids(&self) -> impl Iterator<Item = &str> {
        self.builder.responses.keys().map(String::as_str)
    }

    /// Which of a sub-agent's servers are findings depends on its parent.
    pub(crate) fn can_finish_early(&self) -> bool {
        self.builder.has_turns() && (!self.is_sub_agent || self.builder.servers.list.is_empty())
    }

    /// Finishes it, and keeps what `spool` leaves of it. Its id and its parent's are empty till later.
    pub(crate) fn finish_early(
        self,
        dialect: &'static str,
        spool: impl FnOnce(&mut Conversation) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { builder, is_sub_agent } = self;
        let mut stub = ConversationBuilder::new(builder.source.clone(), builder.endings);
        stub.meta.clone_from(&builder.meta);
        let mut conversation = std::mem::replace(builder, stub).finish(String::new(), dialect);
        conversation.parent = is_sub_agent.then(String::new);
        spool(&mut conversation)?;
        builder.spooled = Some(Box::new(conversation));
        Ok(())
    }
}
