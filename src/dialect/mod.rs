//! The formats. Each recognises its own files and tells a builder what their records say.

pub(crate) mod agentfootprint;
pub(crate) mod agjson;
mod atif;
mod chat_messages;
mod claude_code;
mod claude_sdk;
mod codex;
mod content;
mod format;
mod gaunt_sloth;
pub(crate) mod guuey;
mod line_format;
mod otel;
mod paperclip;
mod pi;
pub(crate) mod pieces;
mod provider;
mod ties;
mod transcript;
mod unknown;

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use self::format::{Assembly, Dialect};
pub(crate) use self::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::log::Log;

/// Where two dialects would claim a record, the earlier has it.
pub(crate) const DIALECTS: &[&dyn AnyDialect] = &[
    &Registered::<agentfootprint::Agentfootprint>(PhantomData),
    &Registered::<guuey::Guuey>(PhantomData),
    &Registered::<agjson::Agjson>(PhantomData),
    &Registered::<paperclip::Paperclip>(PhantomData),
    &Registered::<gaunt_sloth::GauntSloth>(PhantomData),
    &Registered::<claude_code::ClaudeCode>(PhantomData),
    &Registered::<codex::Codex>(PhantomData),
    &Registered::<pi::Pi>(PhantomData),
    &Registered::<otel::Otel>(PhantomData),
    &Registered::<atif::Atif>(PhantomData),
    &Registered::<transcript::Transcript>(PhantomData),
    &Registered::<chat_messages::ChatMessages>(PhantomData),
];

/// The dialect of turnscribe's own output, which yields to the recordings that it was made from.
pub(crate) const TRANSCRIPT: &str = transcript::Transcript::NAME;
/// The dialect of a model's request, which documents and answers quote too.
pub(crate) const CHAT: &str = chat_messages::ChatMessages::NAME;

/// A file as some dialect read it.
pub(crate) struct Recording {
    /// Its position in [`DIALECTS`].
    pub dialect: usize,
    pub companions: Vec<String>,
    file: Box<dyn Any + Send>,
}

/// What became of one stream of text.
pub(crate) enum Reading {
    Recording(Recording),
    /// No dialect knows it, which is a failure only if the user named this very file.
    Unknown(Refusal),
    Refused(Refusal),
}

/// Recognises and reads `source`. `only` names the one dialect to try.
pub(crate) fn read(mut source: Source, only: Option<&str>) -> (Reading, Log) {
    let candidates = || candidates(only);
    let claim = source.probe(|probe| {
        candidates().find_map(|(position, dialect)| Some((position, dialect.recognise(probe)?)))
    });
    let claim = claim.or_else(|| {
        candidates().find_map(|(at, dialect)| Some((at, dialect.recognise_text(source.head())?)))
    });
    let Some((dialect, read)) = claim else {
        return (Reading::Unknown(unknown::describe(source.head(), only)), Log::default());
    };
    match read(&mut source) {
        Ok((file, companions)) => {
            (Reading::Recording(Recording { dialect, companions, file }), source.finish())
        }
        Err(refusal) => (Reading::Refused(refusal), Log::default()),
    }
}

/// What ties `source` to other files. `None` if no dialect knows it.
pub(crate) fn ties(mut source: Source, only: Option<&str>) -> Option<Ties> {
    let (path, dialects) = (source.path.clone(), || candidates(only).map(|(_, dialect)| dialect));
    let of_record = |probe: &Probe| {
        Some(dialects().find(|it| it.recognise(probe).is_some())?.ties(probe, &path))
    };
    source.probe(of_record).or_else(|| {
        dialects().find_map(|it| it.recognise_text(source.head())).map(|_| Ties::default())
    })
}

fn candidates(only: Option<&str>) -> impl Iterator<Item = (usize, &'static dyn AnyDialect)> {
    DIALECTS
        .iter()
        .copied()
        .enumerate()
        .filter(move |(_, it)| only.is_none_or(|name| name == it.name()))
}

/// Reads text that a recording in the dialect `host` carries. `None` if no dialect knows it.
///
/// The host is not asked, so a recording cannot nest in its own kind without end.
fn read_embedded(mut source: Source, host: &str) -> Option<Assembly> {
    let (position, read) = source.probe(|probe| {
        let mut guests = DIALECTS.iter().enumerate().filter(|(_, guest)| guest.name() != host);
        guests.find_map(|(position, guest)| Some((position, guest.recognise(probe)?)))
    })?;
    let path = source.path.clone();
    let mut assembly = Assembly::default();
    match read(&mut source) {
        Ok((file, companions)) => {
            let recording = Recording { dialect: position, companions, file };
            assembly = DIALECTS[position].assemble(vec![(path, recording)]);
            assembly.log.append(source.finish());
        }
        Err(refusal) => assembly.log.warn(path, format!("{}; {}", refusal.problem, refusal.advice)),
    }
    Some(assembly)
}

type ReadFile = Box<dyn FnOnce(&mut Source) -> Result<(Box<dyn Any + Send>, Vec<String>), Refusal>>;

fn reader<D: Dialect>(layout: D::Layout) -> ReadFile {
    Box::new(|source| {
        let file = D::read(layout, source)?;
        let companions = D::companions(&file);
        Ok((Box::new(file), companions))
    })
}

/// A [`Dialect`] without its types, so that all of them fit in one list.
pub(crate) trait AnyDialect: Sync {
    fn name(&self) -> &'static str;
    fn recognise(&self, probe: &Probe) -> Option<ReadFile>;
    fn recognise_text(&self, head: &[u8]) -> Option<ReadFile>;
    fn ties(&self, probe: &Probe, path: &str) -> Ties;
    fn assemble(&self, recordings: Vec<(Arc<str>, Recording)>) -> Assembly;
}

struct Registered<D>(PhantomData<fn() -> D>);

impl<D: Dialect> AnyDialect for Registered<D> {
    fn name(&self) -> &'static str {
        D::NAME
    }

    fn recognise(&self, probe: &Probe) -> Option<ReadFile> {
        D::recognise(probe).map(reader::<D>)
    }

    fn recognise_text(&self, head: &[u8]) -> Option<ReadFile> {
        D::recognise_text(head).map(reader::<D>)
    }

    fn ties(&self, probe: &Probe, path: &str) -> Ties {
        let mut ties = Ties::default();
        D::ties(probe, path, &mut ties);
        ties
    }

    fn assemble(&self, recordings: Vec<(Arc<str>, Recording)>) -> Assembly {
        let files = recordings.into_iter().map(|(path, recording)| {
            (
                path,
                *recording
                    .file
                    .downcast()
                    .expect("a recording returns to the dialect that read it"),
            )
        });
        let mut assembly = Assembly::default();
        D::assemble(files.collect(), &mut assembly);
        assembly
    }
}
