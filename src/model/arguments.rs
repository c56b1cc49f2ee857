//! Looks up single arguments of a call, without parsing the others.

use super::conversation::Call;
use crate::json::{self, Peek};

/// A call's arguments, or a value inside them. Whatever is missing or has another type gives nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Arguments<'a>(Peek<'a>);

impl<'a> Arguments<'a> {
    /// Arguments that are one string, and not an object, have no keys to look up.
    pub(super) fn of(call: &'a Call) -> Self {
        let json = call.args.as_ref().filter(|args| args.as_text().is_none());
        json.map_or_else(Self::default, |json| Self(Peek::new(json.as_str().as_bytes())))
    }

    pub(super) fn has(self, key: &str) -> bool {
        self.0.has(key)
    }

    pub(super) fn get(self, key: &str) -> Self {
        Self(self.0.get(key))
    }

    /// The string under the first of `keys` that has one.
    pub(super) fn text(self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.get(key).string())
    }

    /// This value, if it is a string.
    pub(super) fn string(self) -> Option<String> {
        self.0.is_string().then(|| json::parse(self.0.bytes()).ok())?
    }

    /// This value as compact JSON.
    pub(super) fn json(self) -> &'a str {
        str::from_utf8(self.0.bytes()).unwrap_or_default()
    }

    /// This value, if it is a list of strings that is not empty.
    pub(super) fn strings(self) -> Option<Vec<String>> {
        let strings: Vec<_> = self.items().map(Self::string).collect::<Option<_>>()?;
        (!strings.is_empty()).then_some(strings)
    }

    /// The items of a list.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.0.items().map(Self)
    }

    /// The keys and values of an object.
    pub(super) fn members(self) -> impl Iterator<Item = (String, Self)> {
        self.0.members().filter_map(|(spelling, value)| {
            let key = json::parse(&[b"\"", spelling, b"\""].concat()).ok()?;
            Some((key, Self(value)))
        })
    }

    /// Older Codex versions edit files through their shell tool, as `["apply_patch", PATCH]`.
    pub(super) fn patch_in_argv(self) -> Option<Self> {
        let mut argv = self.get("command").items();
        argv.next().filter(|program| program.0.str() == Some("apply_patch"))?;
        argv.next()
    }
}
