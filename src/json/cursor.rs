//! One value of a validated record, decoded only when it is asked for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use super::escapes::{unescaped, with_halves};
use super::tape::{Escapes, Kind, Node};
use super::{Text, print};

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

pub(super) struct Record<'a> {
    pub text: &'a str,
    pub nodes: &'a [Node],
    pub fidelity: Fidelity,
    /// A struct is given only the last member under each key, since serde refuses a repeated one.
    /// That takes longer, so it is done only after a failure.
    pub is_careful: bool,
    /// The positions of optional values that turned out not to fit their type.
    pub misfits: Vec<usize>,
    /// For each node, the decoded string that a visitor has borrowed.
    pub lent: OnceCell<Vec<OnceCell<Box<str>>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub record: &'a Record<'a>,
    /// The position of its node.
    pub at: usize,
}

pub(super) enum Scalar {
    /// Also a number that is not finite, which JavaScript would write so.
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl<'a> Cursor<'a> {
    #[inline]
    fn node(self) -> Node {
        self.record.nodes[self.at]
    }

    #[inline]
    pub(super) fn kind(self) -> Kind {
        self.node().kind
    }

    /// The text of a scalar, or what stands between the quotes of a string.
    #[inline]
    pub(super) fn spelling(self) -> &'a str {
        let Node { start, end, .. } = self.node();
        &self.record.text[start as usize..end as usize]
    }

    #[inline]
    pub(super) fn is_null(self) -> bool {
        // A number is too large to be finite only with an exponent or hundreds of digits.
        let is_small = |text: &str| text.len() < 20 && text.bytes().all(|byte| byte <= b'9');
        self.kind() == Kind::Scalar
            && !is_small(self.spelling())
            && matches!(self.scalar(), Scalar::Null)
    }

    /// It must be of [`Kind::Scalar`].
    pub(super) fn scalar(self) -> Scalar {
        match self.spelling() {
            "null" => Scalar::Null,
            "true" => Scalar::Bool(true),
            "false" => Scalar::Bool(false),
            number => (number.parse().map(Scalar::Signed))
                .or_else(|_| number.parse().map(Scalar::Unsigned))
                .unwrap_or_else(|_| {
                    let finite = number.parse().ok().filter(|it: &f64| it.is_finite());
                    finite.map_or(Scalar::Null, Scalar::Float)
                }),
        }
    }

    /// A string's text, with U+FFFD for each unpaired surrogate.
    #[inline]
    pub(super) fn string(self) -> Option<Cow<'a, str>> {
        match self.kind() {
            Kind::String(Escapes::None) => Some(self.spelling().into()),
            Kind::String(_) => Some(unescaped(self.spelling()).into()),
            _ => None,
        }
    }

    /// As [`Self::string`], for as long as the record lives. It must be a string.
    #[inline(always)]
    pub(super) fn borrowed_string(self) -> &'a str {
        if self.kind() == Kind::String(Escapes::None) { self.spelling() } else { self.lend() }
    }

    /// Whether this key is `text`.
    #[inline]
    pub(super) fn is(self, text: &str) -> bool {
        let Node { start, end, .. } = self.node();
        // An escape is longer than what it stands for.
        (end - start) as usize >= text.len() && self.borrowed_string() == text
    }

    #[cold]
    fn lend(self) -> &'a str {
        let Record { lent, nodes, .. } = self.record;
        let lent = lent.get_or_init(|| vec![OnceCell::new(); nodes.len()]);
        lent[self.at].get_or_init(|| unescaped(self.spelling()).into())
    }

    /// The UTF-16 units of a string that has an unpaired surrogate to keep.
    #[inline]
    pub(super) fn exact_string(self) -> Option<Vec<u16>> {
        let may_have_half = self.kind() == Kind::String(Escapes::Any)
            && self.record.fidelity != Fidelity::Plain
            && ["\\ud", "\\uD"].iter().any(|start| self.spelling().contains(start));
        may_have_half.then(|| with_halves(self.spelling()))?
    }

    /// What an array holds. Of an object these are keys and values in turn, and of others nothing.
    #[inline]
    pub(super) fn items(self) -> Items<'a> {
        Items { next: Self { at: self.at + 1, ..self }, end: self.node().next as usize }
    }

    #[inline]
    pub(super) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut items = self.items();
        std::iter::from_fn(move || items.next_member())
    }

    /// The value as `JSON.stringify` would write it.
    pub(super) fn to_json(self) -> String {
        // This is seldom too little, so the text is not copied as it grows.
        let held = &self.record.nodes[self.at..self.node().next as usize];
        let size = held.iter().map(|node| (node.end - node.start) as usize + 3).sum();
        let mut json = String::with_capacity(size);
        self.print(&mut json);
        json
    }

    fn print(self, out: &mut String) {
        let print_member = |(key, value): (Self, Self), out: &mut String| {
            key.print(out);
            out.push(':');
            value.print(out);
        };
        match self.kind() {
            Kind::String(Escapes::None | Escapes::Short) => {
                let Node { start, end, .. } = self.node();
                out.push_str(&self.record.text[start as usize - 1..=end as usize]);
            }
            Kind::String(Escapes::Any) => print::text(out, &self.text()),
            Kind::Scalar => self.print_scalar(out),
            Kind::Array => print_list(out, ['[', ']'], self.items(), Self::print),
            Kind::Object if self.is_in_javascript_order() => {
                print_list(out, ['{', '}'], self.members(), print_member);
            }
            Kind::Object => print_list(out, ['{', '}'], self.in_javascript_order(), print_member),
        }
    }

    fn text(self) -> Text {
        self.exact_string().map_or_else(|| unescaped(self.spelling()).into(), Text::from_utf16)
    }

    fn print_scalar(self, out: &mut String) {
        let exact_integers = self.record.fidelity != Fidelity::JavaScript;
        match self.scalar() {
            Scalar::Null => out.push_str("null"),
            Scalar::Bool(_) => out.push_str(self.spelling()),
            Scalar::Signed(n) if exact_integers => out.push_str(itoa::Buffer::new().format(n)),
            Scalar::Unsigned(_) if exact_integers => out.push_str(self.spelling()),
            Scalar::Signed(n) => print::number(out, n as f64),
            Scalar::Unsigned(n) => print::number(out, n as f64),
            Scalar::Float(n) => print::number(out, n),
        }
    }

    /// A cheap test that passes for most objects: few keys, none repeated, none like an index.
    fn is_in_javascript_order(self) -> bool {
        let mut seen = [""; 24];
        self.members().enumerate().all(|(index, (key, _))| {
            let Some(slot) = seen.get_mut(index) else { return false };
            *slot = key.spelling();
            key.kind() == Kind::String(Escapes::None)
                && !seen[index].starts_with(|c: char| c.is_ascii_digit())
                && !seen[..index].contains(&seen[index])
        })
    }

    /// Index keys first, ascending. A repeated key keeps its first place and its last value.
    fn in_javascript_order(self) -> Vec<(Self, Self)> {
        let (mut members, mut places) = (Vec::new(), HashMap::new());
        for (key, value) in self.members() {
            let place = *places.entry(key.text()).or_insert(members.len());
            match members.get_mut(place) {
                Some((_, earlier)) => *earlier = value,
                None => members.push((key, value)),
            }
        }
        members.sort_by_cached_key(|(key, _)| array_index(&key.text()).unwrap_or(u32::MAX));
        members
    }
}

pub(super) struct Items<'a> {
    next: Cursor<'a>,
    end: usize,
}

impl<'a> Items<'a> {
    #[inline]
    pub(super) fn next_member(&mut self) -> Option<(Cursor<'a>, Cursor<'a>)> {
        let key = (self.next.at < self.end).then_some(self.next)?;
        let value = Cursor { at: key.at + 1, ..key };
        self.next.at = value.node().next as usize;
        Some((key, value))
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Cursor<'a>;

    #[inline]
    fn next(&mut self) -> Option<Cursor<'a>> {
        let item = (self.next.at < self.end).then_some(self.next)?;
        self.next.at = item.node().next as usize;
        Some(item)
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
