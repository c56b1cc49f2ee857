//! The only code that makes turns and puts sub-agents under their parents. It knows no format.
//!
//! A dialect adds what each record holds to a [`ConversationBuilder`], and [`link`] orders the
//! builders into families. Everything stays editable until [`ConversationBuilder::finish`].

mod builder;
mod calls;
mod early;
mod embedded;
mod ending;
mod link;
mod metadata;
mod names;
mod responses;
mod running_total;
mod runs;
mod servers;
mod stamp;
#[cfg(test)]
mod tests;
mod tools;
mod turn;

pub(crate) use builder::ConversationBuilder;
pub(crate) use calls::{CallId, StepId};
pub(crate) use early::SelfContained;
pub(crate) use ending::{Ending, Endings};
pub(crate) use link::{Family, Member, Sessions, count_copies_once, find_cycles, link};
pub(crate) use metadata::{Metadata, OwnId};
pub(crate) use responses::Reply;
pub(crate) use running_total::RunningTotal;
pub(crate) use stamp::{Stamp, Time};
pub(crate) use turn::{TurnBuilder, TurnStart};
