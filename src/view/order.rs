//! The order in which the views show conversations.

use std::collections::HashSet;

use crate::model::{Conversation, Report, Severity};

impl Report {
    /// Has the views show conversations with an error or warning before the others.
    pub fn put_failures_first(&mut self) {
        self.has_failures_first = true;
    }

    pub(super) fn in_view_order(&self) -> impl Iterator<Item = &Conversation> {
        let faults = self
            .findings
            .iter()
            .filter(|it| self.has_failures_first && it.severity > Severity::Info);
        let mut faulty: HashSet<_> =
            faults.filter_map(|finding| finding.conversation.as_ref()).collect();
        // A sub-agent stands after its parent, and takes that along.
        for Conversation { id, parent, .. } in self.conversations.iter().rev() {
            faulty.extend(parent.as_ref().filter(|_| faulty.contains(id)));
        }
        let (first, rest): (Vec<_>, Vec<_>) =
            self.conversations.iter().partition(|it| faulty.contains(&it.id));
        first.into_iter().chain(rest)
    }
}
