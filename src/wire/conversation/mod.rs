//! `conversation.json`: the turns and steps, in agentfootprint's transcript format.

mod read;
mod schema;
mod types;
mod write;

pub(crate) use self::read::{is_conversation_file, read};
pub(crate) use self::schema::schema;
pub(crate) use self::types::{ConversationV1, StepV1, TurnV1};
pub(crate) use self::write::write_turns;
