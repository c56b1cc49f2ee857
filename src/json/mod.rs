//! JSON at three depths: [`Skim`] finds where a value ends, [`Peek`] looks at a few members, and
//! [`parse`] gives typed records. [`Text`] and [`Value`] hold what was recorded, exactly.

mod cursor;
mod de;
mod escapes;
mod flaw;
mod indent;
mod parse;
mod peek;
pub(crate) mod print;
mod shapes;
mod skim;
mod special;
mod tape;
mod text;
mod value;

pub(crate) use cursor::Fidelity;
pub(crate) use escapes::{Escaping, escape, unescaped};
pub(crate) use flaw::Flaw;
pub(crate) use indent::{indented, new_line};
pub(crate) use parse::{check, parse, parse_as};
pub(crate) use peek::{Peek, key_before, start_of_last_value};
pub(crate) use shapes::*;
pub(crate) use skim::Skim;
pub use text::Text;
pub use value::Value;
