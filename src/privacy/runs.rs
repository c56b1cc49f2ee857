//! Sorts the pieces of streamed text into runs. The pieces of one run are searched as one text.

use std::collections::HashMap;

use crate::dialect::pieces::{self, Object, Owner, Piece, Streamed};
use crate::json::Peek;

#[derive(Default)]
pub(super) struct Runs<'a> {
    /// For each owner, the number of its run of each record type and channel.
    open: HashMap<Owner<'a>, HashMap<(&'a str, &'a [u8]), usize>>,
    count: usize,
}

impl<'a> Runs<'a> {
    /// The piece that `object` carries, and the number of its run.
    pub(super) fn piece_in(
        &mut self,
        object: impl Object<'a>,
        is_record: bool,
    ) -> Option<(Peek<'a>, usize)> {
        match pieces::classify(object, is_record)? {
            Streamed::Piece(Piece { text, owner, kind, channel }) => {
                let run = self.open.entry(owner).or_default().entry((kind, channel));
                let run = run.or_insert_with(|| {
                    self.count += 1;
                    self.count
                });
                Some((text, *run))
            }
            Streamed::Boundary => {
                if !self.open.is_empty() {
                    self.open.remove(&pieces::owner(object));
                    self.open.remove(&Owner::new());
                }
                None
            }
        }
    }
}
