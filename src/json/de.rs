//! A serde deserializer over simd-json's tape that reads records as their JavaScript writers would.
//!
//! - An `Option` whose value has another type or shape is `None`.
//! - A `bool` is true only for `true`, and a `Vec` is empty for `null`.
//! - Of repeated keys the last wins.
//! - An enum reads a string, or an object tagged by the member that the enum is named after:
//!   `#[serde(rename = "type")]`. Serde's own `tag`, `untagged` and `flatten` buffer the input,
//!   which [`Value`](super::Value) and the rules above do not survive.
//! - A newtype variant that is renamed to `$unknown` gets the whole value if no other variant fits.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Write};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use simd_json::{Node, StaticNode};

use super::{Flaw, Text, print, text};

/// What becomes of values that JavaScript and Rust see differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fidelity {
    /// Unpaired surrogates become U+FFFD; 64-bit integers stay exact.
    Plain,
    /// Unpaired surrogates are kept; every number is a double.
    JavaScript,
    /// Unpaired surrogates are kept; 64-bit integers stay exact.
    Verbatim,
}

/// The name under which [`Value`](super::Value) asks this deserializer for a value's JSON text.
pub(super) const VALUE_TOKEN: &str = "$turnscribe::Value";

const UNKNOWN_VARIANT: &str = "$unknown";

/// A record with more misfit fields than this is not worth another attempt.
const MISFITS: usize = 256;

pub(super) fn from_tape<T: DeserializeOwned>(
    nodes: &[Node<'_>],
    replaced: &[u16],
    fidelity: Fidelity,
) -> Result<T, Flaw> {
    let kept = if fidelity == Fidelity::Plain { &[] } else { replaced };
    let mut tape = Tape { nodes, exact: exact_strings(nodes, kept), misfits: Vec::new(), fidelity };
    // A visitor cannot be tried twice, so a misfit is noted and the whole record read again.
    loop {
        match T::deserialize(Cursor { tape: &tape, at: 0 }) {
            Ok(record) => return Ok(record),
            Err(Misfit(Some(at))) if tape.misfits.len() < MISFITS => tape.misfits.push(at),
            Err(_) => return Err(Flaw::Shape),
        }
    }
}

/// Undoes the replacement of unpaired surrogates: the UTF-16 units of each string that had one.
fn exact_strings(nodes: &[Node<'_>], replaced: &[u16]) -> BTreeMap<usize, Vec<u16>> {
    let mut replaced = replaced.iter();
    let mut exact = BTreeMap::new();
    for (at, node) in nodes.iter().enumerate() {
        match node {
            _ if replaced.len() == 0 => break,
            Node::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
                let restore = |unit| match unit {
                    0xFFFD => replaced.next().copied().unwrap_or(unit),
                    _ => unit,
                };
                exact.insert(at, text.encode_utf16().map(restore).collect());
            }
            _ => {}
        }
    }
    exact
}

struct Tape<'a> {
    nodes: &'a [Node<'a>],
    exact: BTreeMap<usize, Vec<u16>>,
    /// Optional values that turned out not to fit.
    misfits: Vec<usize>,
    fidelity: Fidelity,
}

/// A value did not fit its type. Holds the position of the nearest optional value around it.
#[derive(Debug, thiserror::Error)]
#[error("a value of an unexpected shape")]
struct Misfit(Option<usize>);

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    tape: &'a Tape<'a>,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn node(self) -> Node<'a> {
        self.tape.nodes[self.at]
    }

    fn str(self) -> Option<&'a str> {
        match self.node() {
            Node::String(text) => Some(text),
            _ => None,
        }
    }

    fn is_null(self) -> bool {
        matches!(self.node(), Node::Static(StaticNode::Null))
    }

    /// The value after this one and all that it holds.
    fn next(self) -> Self {
        let held = match self.node() {
            Node::Object { count, .. } | Node::Array { count, .. } => count,
            _ => 0,
        };
        Self { at: self.at + 1 + held, ..self }
    }

    fn items(self, len: usize) -> impl Iterator<Item = Self> + Clone {
        (0..len).scan(Self { at: self.at + 1, ..self }, |next, _| {
            Some(std::mem::replace(next, next.next()))
        })
    }

    fn members(self, len: usize) -> impl Iterator<Item = (Self, Self)> + Clone {
        (0..len).scan(self.at + 1, move |at, _| {
            let (key, value) = (Self { at: *at, ..self }, Self { at: *at + 1, ..self });
            *at = value.next().at;
            Some((key, value))
        })
    }

    fn exact(self) -> Option<impl Iterator<Item = u16>> {
        self.tape.exact.get(&self.at).map(|units| units.iter().copied())
    }

    fn visit_text<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.exact() {
            Some(units) => visitor.visit_seq(SeqDeserializer::new(units)),
            None => visitor.visit_str(self.str().ok_or(Misfit(None))?),
        }
    }

    /// A guess that is seldom too low, so that the text is not copied as it grows.
    fn printed_size(self) -> usize {
        let size = |node: &Node| match node {
            Node::String(text) => text.len() + text.len() / 16 + 3,
            Node::Static(_) => 8,
            _ => 3,
        };
        self.tape.nodes[self.at..self.next().at].iter().map(size).sum()
    }

    /// Appends the value as `JSON.stringify` would write it.
    fn print(self, out: &mut String) {
        let exact_integers = self.tape.fidelity != Fidelity::JavaScript;
        match self.node() {
            Node::String(string) => match self.exact() {
                Some(units) => print::text(out, &Text::from_utf16(units)),
                None => print::string(out, string),
            },
            Node::Static(StaticNode::I64(n)) if exact_integers => drop(write!(out, "{n}")),
            Node::Static(StaticNode::U64(n)) if exact_integers => drop(write!(out, "{n}")),
            Node::Static(StaticNode::I64(n)) => print::number(out, n as f64),
            Node::Static(StaticNode::U64(n)) => print::number(out, n as f64),
            Node::Static(StaticNode::F64(n)) => print::number(out, n),
            Node::Static(StaticNode::Bool(b)) => out.push_str(if b { "true" } else { "false" }),
            Node::Static(StaticNode::Null) => out.push_str("null"),
            Node::Array { len, .. } => print_list(out, ['[', ']'], self.items(len), Self::print),
            Node::Object { len, .. } => {
                let print_member = |(key, value): (Self, Self), out: &mut String| {
                    key.print(out);
                    out.push(':');
                    value.print(out);
                };
                if self.is_in_javascript_order(len) {
                    print_list(out, ['{', '}'], self.members(len), print_member);
                } else {
                    print_list(out, ['{', '}'], self.in_javascript_order(len), print_member);
                }
            }
        }
    }

    /// A cheap test that passes for most objects: few keys, none repeated, none like an index.
    fn is_in_javascript_order(self, len: usize) -> bool {
        let mut seen = [""; 24];
        len <= seen.len()
            && self.members(len).enumerate().all(|(index, (key, _))| {
                let key = key.str().unwrap_or_default();
                seen[index] = key;
                !key.starts_with(|c: char| c.is_ascii_digit()) && !seen[..index].contains(&key)
            })
    }

    /// Index keys first, ascending. A repeated key keeps its first place and its last value.
    fn in_javascript_order(self, len: usize) -> Vec<(Self, Self)> {
        let mut members = Vec::with_capacity(len);
        let mut places = HashMap::with_capacity(len);
        for (key, value) in self.members(len) {
            let identity = (key.str(), self.tape.exact.get(&key.at));
            let place = *places.entry(identity).or_insert(members.len());
            match members.get_mut(place) {
                Some((_, earlier)) => *earlier = value,
                None => members.push((key, value)),
            }
        }
        members.sort_by_cached_key(|(key, _)| key.str().and_then(array_index).unwrap_or(u32::MAX));
        members
    }
}

fn array_index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|_| key == "0" || !key.starts_with(['0', '+']))
}

fn print_list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    print: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        print(item, out);
    }
    out.push(close);
}

impl<'a> de::Deserializer<'a> for Cursor<'a> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.node() {
            Node::String(text) => visitor.visit_borrowed_str(text),
            Node::Array { len, .. } => visitor.visit_seq(SeqDeserializer::new(self.items(len))),
            Node::Object { len, .. } => visitor.visit_map(MapDeserializer::new(self.members(len))),
            Node::Static(StaticNode::Null) => visitor.visit_unit(),
            Node::Static(StaticNode::Bool(bool)) => visitor.visit_bool(bool),
            Node::Static(StaticNode::I64(n)) => visitor.visit_i64(n),
            Node::Static(StaticNode::U64(n)) => visitor.visit_u64(n),
            // Another writer may spell a count `12.0`.
            Node::Static(StaticNode::F64(n)) if n as i64 as f64 == n => visitor.visit_i64(n as i64),
            Node::Static(StaticNode::F64(n)) => visitor.visit_f64(n),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_null() || self.tape.misfits.contains(&self.at) {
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
            VALUE_TOKEN if self.str().is_none() => {
                let mut json = String::with_capacity(self.printed_size());
                self.print(&mut json);
                visitor.visit_string(json)
            }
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
        let Node::Object { len, .. } = self.node() else { return Err(Misfit(None)) };
        // Where each field's value is. Position 0 is the record itself, so it stands for none.
        let mut found = [0u32; 48];
        assert!(fields.len() <= found.len(), "a record type has too many fields");
        for (key, value) in self.members(len) {
            let key = key.str().unwrap_or_default().as_bytes();
            // The first byte settles most comparisons without a call to `memcmp`.
            let is_key = |field: &[u8]| {
                field.len() == key.len() && field.first() == key.first() && field == key
            };
            if let Some(field) = fields.iter().position(|field| is_key(field.as_bytes())) {
                found[field] = value.at as u32;
            }
        }
        let present = fields.iter().zip(&found).filter(|(_, at)| **at != 0);
        let members = present.map(|(field, at)| (*field, Self { at: *at as usize, ..self }));
        visitor.visit_map(MapDeserializer::new(members))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        tag: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let name = match self.node() {
            Node::String(name) => Some(name),
            Node::Object { len, .. } => {
                let tags = self.members(len).filter(|(key, _)| key.str() == Some(tag));
                tags.last().and_then(|(_, name)| name.str())
            }
            _ => return Err(Misfit(None)),
        };
        let name = name.unwrap_or_default();
        let is_unknown = variants.contains(&UNKNOWN_VARIANT) && !variants.contains(&name);
        let name = if is_unknown { UNKNOWN_VARIANT } else { name };
        visitor.visit_enum(Variant { name, content: self })
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_bool(matches!(self.node(), Node::Static(StaticNode::Bool(true))))
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_null() {
            return visitor.visit_seq(SeqDeserializer::new(self.items(0)));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct map identifier
    }
}

impl<'a> IntoDeserializer<'a, Misfit> for Cursor<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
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
