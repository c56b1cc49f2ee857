//! Walks the JSON in a text, and searches each value in the light of its key and its sibling keys.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::decoded::Decoded;
use super::detect::{self, Name};
use super::drafts::WholeValues;
use super::edit::{Change, Hit};
use super::finder::{Finder, hit};
use super::json_tokens::{Token, Tokens};
use super::runs::Runs;
use crate::dialect::pieces;
use crate::json::Peek;
use crate::model::SecretKind;

/// A longer object or array is searched in parts of this many members.
const MEMBERS: usize = 4096;
/// How far down in a record the member that holds its drafts may stand.
const DRAFT_DEPTH: usize = 4;
/// How a packed agentfootprint recording points into its pool of values.
const REFERENCE: &str = "\"$af:ref\"";

/// What is to be hidden in the JSON of `text`, and where that JSON stands.
pub(super) fn find(finder: Finder, text: &str, depth: usize) -> (Vec<Hit>, Vec<Range<usize>>) {
    let mut tokens = Tokens::new(text, depth).peekable();
    if tokens.peek().is_none() {
        return Default::default();
    }
    let mut walk = Walk {
        finder,
        text,
        open: (0..depth).map(|_| Open::default()).collect(),
        members: Vec::new(),
        runs: Runs::default(),
        streamed: BTreeMap::new(),
        frames: Decoded::default(),
        pooled: HashMap::new(),
        is_packed: false,
        hits: Vec::new(),
    };
    let (mut json, mut start, mut key) = (Vec::new(), 0, None::<Range<usize>>);
    let (mut drafts, mut drafts_key) = (Vec::new(), None);
    for token in tokens {
        let last_key = key.take();
        let name = last_key.clone().map(|key| &text[key]);
        match token {
            Token::Key(content) => {
                walk.hits.extend(finder.string(text, content.clone(), |key| finder.prose(key, 1)));
                walk.is_packed |= &text[content.clone()] == REFERENCE.trim_matches('"');
                key = Some(content);
            }
            Token::String(range) => {
                let is_draft = drafts_key.is_some()
                    && name != Some("type")
                    && walk.open.iter().take(DRAFT_DEPTH).any(|open| open.name == drafts_key);
                drafts.extend(is_draft.then(|| range.clone()));
                walk.add(Member { name, range, shape: Shape::String });
            }
            Token::Scalar(range) if name.is_some() => {
                walk.add(Member { name, range, shape: Shape::Scalar })
            }
            Token::Scalar(_) => {}
            Token::Open(at) => {
                if walk.open.is_empty() {
                    (start, drafts_key) = (at, pieces::drafts_key(&text.as_bytes()[at..]));
                }
                walk.open.push(Open { name, start: at, first_member: walk.members.len() });
            }
            Token::Close(at) => {
                walk.close(at + 1);
                json.extend(walk.open.is_empty().then_some(start..at + 1));
            }
            Token::Break(at) => {
                while !walk.open.is_empty() {
                    walk.close(at);
                }
                // A key whose value is no JSON still names that value.
                json.push(start..last_key.map_or(at, |key| key.start - 1));
            }
        }
    }
    let Walk { mut hits, streamed, frames, .. } = walk;
    hits.extend((!frames.text.is_empty()).then(|| finder.joined(&frames)).into_iter().flatten());
    hits.extend(streamed.values().flatten().flat_map(|pieces| finder.joined(pieces)));
    if !drafts.is_empty() {
        // These come first, so that a draft gets the placeholder of the whole value.
        hits.splice(..0, starts_in_drafts(finder, text, drafts, &hits));
    }
    (hits, json)
}

fn starts_in_drafts(
    finder: Finder,
    text: &str,
    drafts: Vec<Range<usize>>,
    hits: &[Hit],
) -> Vec<Hit> {
    let whole = WholeValues::new(hits, finder.known);
    let search = |draft| finder.string(text, draft, |draft| Vec::from_iter(whole.start_in(draft)));
    drafts.into_iter().flat_map(search).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Its range is what stands between its quotes.
    String,
    Scalar,
    Container,
}

/// A member of an object, or an item of an array.
#[derive(Clone)]
struct Member<'a> {
    name: Option<&'a str>,
    range: Range<usize>,
    shape: Shape,
}

/// An object or array that has not ended yet.
#[derive(Default)]
struct Open<'a> {
    name: Option<&'a str>,
    start: usize,
    first_member: usize,
}

/// An object or array that has just ended.
#[derive(Clone, Copy)]
struct Object<'a, 'b> {
    text: &'a str,
    members: &'b [Member<'a>],
    is_record: bool,
}

impl<'a> Object<'a, '_> {
    fn get(self, key: &str) -> Peek<'a> {
        let member = self.members.iter().find(|member| member.name == Some(key));
        let start = member.map(|it| it.range.start - usize::from(it.shape == Shape::String));
        start.map(|start| Peek::new(&self.text.as_bytes()[start..])).unwrap_or_default()
    }
}

struct Walk<'a> {
    finder: Finder<'a>,
    text: &'a str,
    open: Vec<Open<'a>>,
    /// The members of all open objects and arrays, those of the innermost last.
    members: Vec<Member<'a>>,
    runs: Runs<'a>,
    /// The text of each run of streamed pieces, in parts that are searched apart.
    streamed: BTreeMap<usize, Vec<Decoded>>,
    /// The data of the frames that Chrome lists in a HAR file, a line each, so that their pieces join.
    frames: Decoded,
    /// For a position in a packed recording's pool of values, the secret-like key that refers to
    /// it.
    pooled: HashMap<usize, &'a str>,
    is_packed: bool,
    hits: Vec<Hit>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, member: Member<'a>) {
        let is_too_many =
            self.open.last().is_some_and(|it| self.members.len() - it.first_member >= MEMBERS);
        if is_too_many && !self.is_in_pool() {
            self.search_members();
        }
        self.members.push(member);
    }

    fn close(&mut self, end: usize) {
        if self.is_in_pool() {
            self.name_pooled_values();
        }
        self.search_members();
        if let Some(Open { name, start, .. }) = self.open.pop()
            && !self.open.is_empty()
        {
            self.add(Member { name, range: start..end, shape: Shape::Container });
        }
    }

    fn search_members(&mut self) {
        let Some(&Open { name, first_member, .. }) = self.open.last() else { return };
        let mut all = std::mem::take(&mut self.members);
        let members = &all[first_member..];
        if members.iter().all(|member| member.name.is_none()) {
            self.list(name, members);
        } else {
            self.object(Object { text: self.text, members, is_record: self.open.len() == 1 });
        }
        all.truncate(first_member);
        self.members = all;
    }

    /// The strings of a list are often the lines of a file or the words of a command.
    fn list(&mut self, name: Option<&'a str>, items: &[Member<'a>]) {
        let mut strings: Vec<_> = items.iter().filter(|item| item.shape == Shape::String).collect();
        strings.retain(|item| {
            !name.is_some_and(|name| {
                self.class_of(name) != Some(Name::Chosen) && self.hide_named(name, item)
            })
        });
        let is_flag = |item: &&Member| {
            let word = &self.text[item.range.clone()];
            word.starts_with('-')
                && !word.starts_with("---")
                && word.len() > 1
                && !word.contains(' ')
        };
        let is_command = strings.len() == 2 || strings.iter().any(is_flag);
        let mut joined = Decoded::default();
        for item in strings {
            joined.push_json(self.text, item.range.clone());
            if !joined.text.ends_with('\n') {
                joined.text.push(if is_command { ' ' } else { '\n' });
            }
        }
        self.hits.extend(self.finder.joined(&joined));
    }

    fn object(&mut self, object: Object<'a, '_>) {
        let (finder, text) = (self.finder, self.text);
        let piece = self.runs.piece_in(|key: &str| object.get(key), object.is_record);
        let piece = piece.map(|(piece, run)| (self.member_at(piece), run));
        let is_encoded = object.get("encoding").str() == Some("base64");
        let is_cookie =
            self.open.iter().rev().nth(1).is_some_and(|list| list.name == Some("cookies"));
        let label = ["key", "name", "Key", "Name", "ParameterKey", "OptionName"]
            .iter()
            .find_map(|it| object.get(it).str());
        let holder = self.holder_of_secrets();
        for member in object.members {
            let content = member.range.clone();
            let name = member.name.unwrap_or_default();
            let is_hidden = match (name, label) {
                ("value", _) if is_cookie && member.shape == Shape::String => {
                    self.hide_cookie(member)
                }
                ("value" | "Value" | "ParameterValue", Some(label)) => {
                    self.hide_paired(label, member)
                }
                _ => false,
            };
            if is_hidden || self.hide_named(name, member) || member.shape != Shape::String {
                continue;
            }
            if let Some(class) = holder.and_then(|holder| Name::of(&format!("{holder}_{name}"))) {
                self.hits.extend(self.secrets_in_string(class, member));
            }
            match &piece {
                Some((piece, _)) if piece.range == content => {}
                _ if name == "data" && object.get("eventName").exists() => {
                    self.frames.push_json(text, content);
                    self.frames.text.push('\n');
                }
                _ if is_encoded && name == "text" => {
                    self.hits.extend(finder.string(text, content, |body| finder.base64(body)));
                }
                _ => {
                    self.hits.extend(finder.string(text, content, |string| finder.find(string, 0)))
                }
            }
        }
        if let Some((piece, run)) = piece {
            self.stream(run, piece.range);
        }
    }

    /// The name of the innermost object, if it is one such as `secrets`. Its member `stripe` then counts
    /// as `secrets_stripe`.
    fn holder_of_secrets(&self) -> Option<&'a str> {
        let name = self.open.last()?.name?;
        let name = if name.eq_ignore_ascii_case("cookies") { "cookie" } else { name };
        self.class_of(name).filter(|class| *class != Name::Vague).map(|_| name)
    }

    fn secrets_in_string(&self, class: Name, member: &Member) -> Vec<Hit> {
        self.finder.string(self.text, member.range.clone(), |value| {
            detect::in_value(class, value).into_iter().map(|found| hit(value, found)).collect()
        })
    }

    fn stream(&mut self, run: usize, piece: Range<usize>) {
        let parts = self.streamed.entry(run).or_default();
        // Joined to the word before it, a token would no longer be seen.
        let is_glued = parts.last().is_none_or(|part| {
            part.text.ends_with(char::is_alphanumeric)
                && detect::kind_of(&self.text[piece.clone()]).is_some()
        });
        if is_glued {
            parts.push(Decoded::default());
        }
        parts.last_mut().into_iter().for_each(|part| part.push_json(self.text, piece.clone()));
    }

    fn member_at(&self, value: Peek) -> Member<'a> {
        let start = self.text.len() - value.onwards().len();
        let (range, shape) = match value.spelling() {
            Some(content) => (start + 1..start + 1 + content.len(), Shape::String),
            None if value.is_string() => (start..start, Shape::String),
            None if value.is_object() || value.is_array() => {
                (start..start + value.bytes().len(), Shape::Container)
            }
            None => (start..start + value.bytes().trim_ascii_end().len(), Shape::Scalar),
        };
        Member { name: None, range, shape }
    }

    fn class_of(&self, name: &str) -> Option<Name> {
        let is_chosen =
            self.finder.seen.chosen.iter().any(|chosen| chosen.eq_ignore_ascii_case(name));
        self.finder
            .finds_secrets
            .then(|| if is_chosen { Some(Name::Chosen) } else { Name::of(name) })?
    }

    /// The value of a name-and-value pair. OTLP wraps it in its type, and a header in a list too.
    fn hide_paired(&mut self, label: &'a str, member: &Member<'a>) -> bool {
        let value = Peek::new(&self.text.as_bytes()[member.range.start..]);
        if member.shape == Shape::Container
            && self.class_of(label).is_some()
            && !value.has("$af:ref")
        {
            let wrapped = value.get("arrayValue").get("values").items().chain([value]);
            for string in wrapped.map(|it| it.get("stringValue")).filter(|it| it.exists()) {
                self.hide_named(label, &self.member_at(string));
            }
            return value.is_array() && self.hide_named(label, member);
        }
        self.hide_named(label, member)
    }

    fn hide_cookie(&mut self, member: &Member) -> bool {
        let whole = |value: &str| {
            let is_secret = self.finder.finds_secrets && !detect::is_placeholder(value);
            Vec::from_iter(is_secret.then(|| Hit::new(0..value.len(), SecretKind::Cookie, value)))
        };
        let hits = self.finder.string(self.text, member.range.clone(), whole);
        self.hits.extend(hits);
        false
    }

    /// Hides the parts of a value that its `name` marks as secret. True if that is the whole value.
    fn hide_named(&mut self, name: &'a str, member: &Member) -> bool {
        let Some(class) = self.class_of(name) else { return false };
        let spelled = &self.text[member.range.clone()];
        let mut hits = match member.shape {
            Shape::String if spelled.eq_ignore_ascii_case(name) && class != Name::Chosen => {
                return false;
            }
            Shape::String => self.secrets_in_string(class, member),
            Shape::Container if self.note_references(name, class, spelled) => return false,
            Shape::Container if class != Name::Chosen => return false,
            Shape::Scalar
                if class != Name::Chosen
                    && (class != Name::Password
                        || spelled.len() < 4
                        || spelled.parse::<u64>().is_err()) =>
            {
                return false;
            }
            _ if spelled == "null" => return false,
            _ => vec![Hit::new(member.range.clone(), SecretKind::NamedValue, spelled)],
        };
        let is_whole = matches!(&hits[..], [only] if only.extent() == member.range);
        if let (true, [Hit { change: Change::Hide { key, quote, .. }, .. }]) =
            (is_whole, &mut hits[..])
        {
            *key = Some(name.to_owned());
            quote.extend((member.shape != Shape::String).then_some('"'));
        }
        self.hits.extend(hits);
        is_whole
    }

    /// Notes the places in the pool that hold a value's content. True if it is only a reference.
    fn note_references(&mut self, name: &'a str, class: Name, value: &str) -> bool {
        let is_reference =
            value.strip_prefix('{').is_some_and(|it| it.trim_start().starts_with(REFERENCE));
        if is_reference || class == Name::Chosen {
            self.pooled.extend(references(value).map(|place| (place, name)));
        }
        is_reference
    }

    fn is_in_pool(&self) -> bool {
        matches!(&self.open[..], [_, Open { name: Some("values"), .. }]) && self.is_packed
    }

    /// Treats each value in the pool as standing under the name that refers to it.
    fn name_pooled_values(&mut self) {
        let pool = self.members[self.open[1].first_member..].to_vec();
        let mut done = std::collections::HashSet::new();
        while let next @ [_, ..] =
            &Vec::from_iter(self.pooled.drain().filter(|(place, _)| done.insert(*place)))[..]
        {
            for &(place, name) in next {
                if let Some(value) = pool.get(place) {
                    self.hide_named(name, value);
                }
            }
        }
    }
}

fn references(value: &str) -> impl Iterator<Item = usize> {
    value.split(REFERENCE).skip(1).filter_map(|rest| {
        let number = rest.trim_start_matches([':', ' ']);
        number[..number.find(|char: char| !char.is_ascii_digit())?].parse().ok()
    })
}
