//! `conversation.json`.

mod write;
