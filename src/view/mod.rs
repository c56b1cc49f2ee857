//! A report as people read it: terminal, HTML, Markdown, JUnit and annotations. A view only
//! formats.

mod call;
pub(crate) mod cost;
pub(crate) mod families;
mod github;
mod headline;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
mod names;
mod order;
mod overview;
pub(crate) mod phrases;
mod reading_order;
mod runs;
mod safe;
mod selection;
mod summary;
mod terminal;

pub(crate) use self::call::colours::uncoloured;
pub(crate) use self::call::{Mishap, call_in_brief, command_line};
pub(crate) use self::html::page::page;
pub(crate) use self::safe::visible;
pub use self::safe::{SafeJson, safe_line};
pub use self::selection::{NotFound, Selection};
pub use self::terminal::Show;
pub(crate) use self::terminal::grep::{lower, matching_lines};
pub(crate) use self::terminal::screen;
