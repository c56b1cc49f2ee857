//! A serde deserializer that reads records as their JavaScript writers would.
//!
//! - An `Option` whose value has another type or shape is `None`.
//! - A `bool` is true only for `true`, and a `Vec` is empty for `null`.
//! - Of repeated keys the last wins.
//! - An enum reads a string, or an object tagged by the member that the enum is named after:
//!   `#[serde(rename = "type")]`. Serde's own `tag`, `untagged` and `flatten` buffer the input,
//!   which [`Value`](super::Value) and the rules above do not survive.
//! - A newtype variant that is renamed to `$unknown` gets the whole value if no other variant fits.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::SeqDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::cursor::{Cursor, Items, Record, Scalar};
use super::tape::{Kind, Node};
use super::{Fidelity, Flaw, text};

/// The name under which [`Value`](super::Value) asks this deserializer for a value's JSON text.
pub(super) const VALUE_TOKEN: &str = "$turnscribe::Value";

/// The name under which [`if_object`](super::if_object) asks for an object or nothing.
pub(super) const OBJECT_TOKEN: &str = "$turnscribe::Object";

const UNKNOWN_VARIANT: &str = "$unknown";

/// A record with more misfit fields than this is not worth another attempt.
const MISFITS: usize = 256;

pub(super) fn from_tape<T: DeserializeOwned>(
    text: &str,
    nodes: &[Node],
    fidelity: Fidelity,
) -> Result<T, Flaw> {
    let (misfits, lent) = Default::default();
    let mut record = Record { text, nodes, fidelity, is_careful: false, misfits, lent };
    // A visitor cannot be tried twice, so a misfit is noted and the whole record read again.
    loop {
        match T::deserialize(Cursor { record: &record, at: 0 }) {
            Ok(value) => return Ok(value),
            Err(_) if !record.is_careful => record.is_careful = true,
            Err(Misfit(Some(at))) if record.misfits.len() < MISFITS => record.misfits.push(at),
            Err(_) => return Err(Flaw::Shape),
        }
    }
}

/// A value did not fit its type. Holds the position of the nearest optional value around it.
#[derive(Debug, thiserror::Error)]
#[error("a value of an unexpected shape")]
pub(super) struct Misfit(Option<usize>);

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

impl<'a> Cursor<'a> {
    fn visit_text<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.exact_string() {
            Some(units) => visitor.visit_seq(SeqDeserializer::new(units.into_iter())),
            None => visit_string(self.string().ok_or(Misfit(None))?, visitor),
        }
    }

    /// The last member under each of these keys.
    #[cold]
    fn last_members(self, keys: &[&str]) -> Vec<(Self, Self)> {
        let last = |wanted: &&str| self.members().filter(|(key, _)| key.is(wanted)).last();
        keys.iter().filter_map(last).collect()
    }

    /// The string that says which variant of an enum this is. It is empty if there is none.
    fn variant_name(self, tag: &str) -> Result<&'a str, Misfit> {
        let name = match self.kind() {
            Kind::String(_) => Some(self),
            Kind::Object => {
                let tags = self.members().filter(|(key, _)| key.is(tag));
                tags.last().map(|(_, name)| name).filter(|it| matches!(it.kind(), Kind::String(_)))
            }
            _ => return Err(Misfit(None)),
        };
        Ok(name.map_or("", Self::borrowed_string))
    }
}

fn visit_string<'a, V: Visitor<'a>>(text: Cow<'a, str>, visitor: V) -> Result<V::Value, Misfit> {
    match text {
        Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
        Cow::Owned(text) => visitor.visit_string(text),
    }
}

impl<'a> de::Deserializer<'a> for Cursor<'a> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.kind() {
            Kind::String(_) => visitor.visit_borrowed_str(self.borrowed_string()),
            Kind::Array => visitor.visit_seq(SeqDeserializer::new(self.items())),
            Kind::Object => visitor.visit_map(Members::of(self)),
            Kind::Scalar => match self.scalar() {
                Scalar::Null => visitor.visit_unit(),
                Scalar::Bool(bool) => visitor.visit_bool(bool),
                Scalar::Signed(n) => visitor.visit_i64(n),
                Scalar::Unsigned(n) => visitor.visit_u64(n),
                // Another writer may spell a count `12.0`.
                Scalar::Float(n) if n as i64 as f64 == n => visitor.visit_i64(n as i64),
                Scalar::Float(n) => visitor.visit_f64(n),
            },
        }
    }

    /// As `deserialize_any`, but a decoded string is given away and not lent.
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.string() {
            Some(text) => visit_string(text, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_null() || self.record.misfits.contains(&self.at) {
            return visitor.visit_none();
        }
        visitor.visit_some(self).map_err(|Misfit(inner)| Misfit(inner.or(Some(self.at))))
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        match name {
            VALUE_TOKEN if !matches!(self.kind(), Kind::String(_)) => {
                visitor.visit_some(self.to_json().into_deserializer())
            }
            OBJECT_TOKEN if self.kind() != Kind::Object => visitor.visit_none(),
            VALUE_TOKEN | text::TOKEN => self.visit_text(visitor),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        if self.kind() != Kind::Object {
            return Err(Misfit(None));
        }
        let chosen = self.record.is_careful.then(|| self.last_members(fields).into_iter());
        visitor.visit_map(Members { chosen, ..Members::of(self) })
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        tag: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let name = self.variant_name(tag)?;
        let is_unknown = variants.contains(&UNKNOWN_VARIANT) && !variants.contains(&name);
        let name = if is_unknown { UNKNOWN_VARIANT } else { name };
        visitor.visit_enum(Variant { name, content: self })
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_bool(self.kind() == Kind::Scalar && self.spelling() == "true")
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_null() {
            return visitor.visit_seq(SeqDeserializer::new(self.items()));
        }
        self.deserialize_any(visitor)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.kind() {
            Kind::String(_) => visitor.visit_borrowed_str(self.borrowed_string()),
            _ => Err(Misfit(None)),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit unit_struct
        tuple tuple_struct map
    }
}

impl<'a> IntoDeserializer<'a, Misfit> for Cursor<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Gives a visitor the members of an object.
struct Members<'a> {
    all: Items<'a>,
    /// These are given in place of all.
    chosen: Option<std::vec::IntoIter<(Cursor<'a>, Cursor<'a>)>>,
    value: Cursor<'a>,
}

impl<'a> Members<'a> {
    #[inline]
    fn of(object: Cursor<'a>) -> Self {
        Self { all: object.items(), chosen: None, value: object }
    }

    #[inline]
    fn advance(&mut self) -> Option<Cursor<'a>> {
        let key;
        (key, self.value) = match &mut self.chosen {
            None => self.all.next_member()?,
            Some(chosen) => chosen.next()?,
        };
        Some(key)
    }
}

impl<'a> de::MapAccess<'a> for Members<'a> {
    type Error = Misfit;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        self.advance().map(|key| seed.deserialize(key)).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self.value)
    }
}

/// A variant's fields stand beside its tag, in the same object.
struct Variant<'a> {
    name: &'a str,
    content: Cursor<'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Misfit;
    type Variant = Cursor<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Cursor<'a>), Misfit> {
        Ok((seed.deserialize(self.name.into_deserializer())?, self.content))
    }
}

impl<'a> de::VariantAccess<'a> for Cursor<'a> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Misfit> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, _: V) -> Result<V::Value, Misfit> {
        Err(Misfit(None))
    }

    fn struct_variant<V: Visitor<'a>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        de::Deserializer::deserialize_struct(self, "", fields, visitor)
    }
}
