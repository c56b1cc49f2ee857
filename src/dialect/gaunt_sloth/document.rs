//! Tells the kinds of document apart, and reads them. None of them names its own format.

use std::sync::LazyLock;

use serde::Deserialize;

use super::dump::{Crash, Part};
use super::fields::{Loose, each};
use super::messages::Message;
use super::results::Entry;
use super::screen;
use crate::frame::{Record, Search, Source};
use crate::json::{self, Flaw, Peek, Value};
use crate::place::Place;
use crate::words::{counted, listed};

static PLACEHOLDER: LazyLock<Search> = LazyLock::new(|| Search::new("<redacted>"));

pub(in crate::dialect) enum Document {
    /// An eval's `results.json`, which holds its cases in full.
    Summary {
        cases: Vec<(Place, Entry)>,
        tools: Option<Vec<String>>,
    },
    /// A batch's `results.json`, which holds only the ids of its cells.
    Index(Vec<String>),
    /// An eval case or a batch cell.
    Case(Place, Box<Entry>),
    TurnResults(Vec<(Place, Entry)>),
    Dump(Part),
    Crash(Place, Box<Crash>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Summary,
    Index,
    Case,
    TurnResult,
    /// A `user`, `assistant` or `restored` item of the full-screen UI.
    ScreenMessage,
    Message,
    Request,
    Termination,
    Env,
    Config,
    Crash,
}

impl Kind {
    pub(super) fn of<'a>(get: impl Fn(&str) -> Peek<'a>) -> Option<Self> {
        let has = |keys: &[&str]| keys.iter().all(|key| get(key).exists());
        // Every test runner writes such totals, so they count as evidence only if the list is
        // empty.
        let lists = |key, marks: &[&str]| {
            let (list, has_totals) = (get(key), has(&["total", "passed", "failed"]));
            list.is_array()
                && (marks.iter().any(|mark| list.first().has(mark))
                    || (has_totals && !list.first().exists()))
        };
        let kind = get("kind").str().unwrap_or_default();
        Some(match kind {
            "crash" if has(&["origin", "error"]) => Self::Crash,
            "user" if has(&["id", "text"]) => Self::ScreenMessage,
            "restored" if has(&["id", "prompt", "response"]) => Self::ScreenMessage,
            "assistant" if get("turn").has("segments") => Self::ScreenMessage,
            _ if has(&["sutOk", "id"]) || has(&["inputIndex", "retries", "id", "ok"]) => Self::Case,
            _ if has(&["ok"]) && get("answer").is_string() && get("tools").is_array() => {
                Self::TurnResult
            }
            _ if lists("cases", &["sutOk", "passThreshold"]) => Self::Summary,
            _ if lists("cells", &["inputIndex"]) => Self::Index,
            _ if has(&["lc", "kwargs"]) && get("id").first().str() == Some("langchain_core") => {
                Self::Message
            }
            _ if has(&["gthVersion"]) => Self::Env,
            _ if has(&["finishReasons", "reason"]) => Self::Termination,
            _ if has(&["canInterruptInferenceWithEsc", "streamSessionInferenceLog"]) => {
                Self::Config
            }
            _ if has(&["messages"]) => return None,
            _ if has(&["modelParams", "systemPrompt"]) || has(&["modelParams", "tools"]) => {
                Self::Request
            }
            _ if get("tools").first().has("schema") && !has(&["type"]) => Self::Request,
            _ => return None,
        })
    }

    pub(super) fn of_value(value: Peek) -> Option<Self> {
        let members: Vec<_> = value.members().collect();
        let member = |key: &str| members.iter().find(|(name, _)| *name == key.as_bytes());
        Self::of(|key| member(key).map(|(_, value)| *value).unwrap_or_default())
    }

    pub(super) fn marks_a_list(self) -> bool {
        matches!(self, Self::Case | Self::TurnResult | Self::ScreenMessage | Self::Message)
    }

    pub(super) fn stands_alone(self) -> bool {
        !matches!(self, Self::TurnResult | Self::ScreenMessage | Self::Message)
    }
}

pub(super) fn read_all(source: &mut Source) -> Vec<Document> {
    let (mut documents, mut skipped) = (Vec::new(), Vec::new());
    while source.next_json() {
        if source.peek().is_array() {
            read_list(source, &mut documents);
        } else {
            let place = source.place();
            match read_object(source, &place) {
                Ok(document) => documents.extend(document),
                Err(_) => skipped.extend(place.line()),
            }
        }
    }
    if !skipped.is_empty() {
        let (count, lines) = (counted(skipped.len(), "object"), listed(&skipped, skipped.len()));
        let fact = format!("skipped {count} of no known kind, from line {lines}");
        source.log.skipped(&source.path, skipped.len(), fact);
    }
    documents
}

enum Item {
    Case(Box<Entry>),
    TurnResult(Box<Entry>),
    Screen(screen::Item),
    Message(Box<Message>),
}

fn read_list(source: &mut Source, documents: &mut Vec<Document>) {
    let items = read_items(source, |record| {
        Ok(match Kind::of_value(record.peek()) {
            Some(Kind::Case) => Item::Case(record.parse()?),
            Some(Kind::Message) => Item::Message(record.parse()?),
            _ if record.peek().has("ok") => Item::TurnResult(record.parse()?),
            _ if record.peek().has("kind") => Item::Screen(record.parse()?),
            _ => return json::check(record.bytes).and(Err(Flaw::Shape)),
        })
    });
    let (mut turns, mut screen, mut messages) = (Vec::new(), Vec::new(), Vec::new());
    for (place, item) in items {
        match item {
            Item::Case(case) => documents.push(Document::Case(place, case)),
            Item::TurnResult(turn) => turns.push((place, *turn)),
            Item::Screen(item) => screen.push((place, item)),
            Item::Message(message) => messages.push((place, *message)),
        }
    }
    documents.extend((!turns.is_empty()).then_some(Document::TurnResults(turns)));
    documents.extend((!screen.is_empty()).then_some(Document::Dump(Part::Screen(screen))));
    documents.extend((!messages.is_empty()).then_some(Document::Dump(Part::Messages(messages))));
}

fn read_items<T: Send>(
    source: &mut Source,
    parse: impl Fn(Record) -> Result<T, Flaw> + Sync,
) -> Vec<(Place, T)> {
    let items = source.map_items(|record: Record| {
        Ok(Some(((record.place(), parse(record)?), PLACEHOLDER.keys_in(record.bytes))))
    });
    let (items, keys): (_, Vec<_>) = items.into_iter().unzip();
    source.log.redacted_keys.extend(keys.into_iter().flatten());
    items
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    tool_coverage: Option<Coverage>,
    cells: Loose<Cell>,
}

#[derive(Deserialize)]
struct Coverage {
    covered: Loose<String>,
    uncovered: Loose<String>,
    waived: Loose<String>,
}

#[derive(Deserialize)]
struct Cell {
    id: String,
}

/// Streams the one long list that an object may have, and parses the rest when its kind is known.
fn read_object(source: &mut Source, place: &Place) -> Result<Option<Document>, Flaw> {
    let (mut members, mut entries) = (Vec::new(), Vec::new());
    source.members(|source, key| {
        let key_json = serde_json::Value::from(key);
        if ["cases", "turns", "runs"].contains(&key) && source.peek().is_array() {
            entries = read_items(source, |record| record.parse::<Entry>());
            members.push(format!("{key_json}:[]"));
        } else if let Some(value) = source.hold(|record| record.parse::<Value>()) {
            members.push(format!("{key_json}:{}", value.to_json()));
        }
    });
    let rest = format!("{{{}}}", members.join(",")).into_bytes();
    source.log.redacted_keys.extend(PLACEHOLDER.keys_in(&rest));

    let kind = Kind::of_value(Peek::new(&rest));
    let is_summary = !entries.is_empty() && Peek::new(&rest).has("cases");
    Ok(Some(match if is_summary { Kind::Summary } else { kind.ok_or(Flaw::Shape)? } {
        Kind::Summary => {
            let coverage = json::parse::<Summary>(&rest)?.tool_coverage;
            let lists = coverage.map(|it| [it.covered, it.uncovered, it.waived]);
            let tools = lists.map(|lists| lists.into_iter().flat_map(each).collect());
            Document::Summary { cases: entries, tools }
        }
        Kind::Index => {
            Document::Index(each(json::parse::<Summary>(&rest)?.cells).map(|it| it.id).collect())
        }
        Kind::Case => {
            let case = json::parse::<Entry>(&rest)?.with_streamed(entries);
            Document::Case(place.clone(), case.into())
        }
        Kind::Request => Document::Dump(Part::Request(json::parse(&rest)?)),
        Kind::Termination => Document::Dump(Part::Ending(place.clone(), json::parse(&rest)?)),
        Kind::Env => Document::Dump(Part::Env(json::parse(&rest)?)),
        Kind::Crash => Document::Crash(place.clone(), json::parse(&rest)?),
        // Read only for the names of the secrets that it masks.
        Kind::Config => return Ok(None),
        Kind::TurnResult | Kind::ScreenMessage | Kind::Message => return Err(Flaw::Shape),
    }))
}
