//! The formats. Each recognises its own files and adds their records to a builder.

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
mod records;
mod sub_agent_files;
mod ties;
mod transcript;
mod unknown;
mod unknown_kinds;

use std::any::Any;

use self::format::{Assembly, Dialect, Files};
pub(crate) use self::sub_agent_files::SubAgentFiles;
pub(crate) use self::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::log::Log;

/// Where two dialects would claim a record, the earlier has it.
pub(crate) const DIALECTS: &[Registered] = &[
    Registered::of::<agentfootprint::Agentfootprint>(),
    Registered::of::<guuey::Guuey>(),
    Registered::of::<agjson::Agjson>(),
    Registered::of::<paperclip::Paperclip>(),
    Registered::of::<gaunt_sloth::GauntSloth>(),
    Registered::of::<claude_code::ClaudeCode>(),
    Registered::of::<codex::Codex>(),
    Registered::of::<pi::Pi>(),
    Registered::of::<otel::Otel>(),
    Registered::of::<atif::Atif>(),
    Registered::of::<transcript::Transcript>(),
    Registered::of::<chat_messages::ChatMessages>(),
];

/// The dialect of turnscribe's own output, which is left out when the recordings that it was made
/// from are among the inputs.
pub(crate) const TRANSCRIPT: &str = transcript::Transcript::NAME;
/// The dialect of a model's request. Other text often quotes such JSON, so a match is weak
/// evidence.
pub(crate) const CHAT: &str = chat_messages::ChatMessages::NAME;

/// A file as some dialect read it.
pub(crate) struct Recording {
    /// Its position in [`DIALECTS`].
    pub dialect: usize,
    pub companions: Vec<String>,
    pub sub_agent_files: Vec<SubAgentFiles>,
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
    let is_allowed = |name: &str| only.is_none_or(|only| only == name);
    let claim = source.probe(|probe| first_claim(is_allowed, |it| (it.recognise)(probe)));
    let claim = claim.or_else(|| first_claim(is_allowed, |it| (it.recognise_text)(source.head())));
    let Some((dialect, read)) = claim else {
        return (Reading::Unknown(unknown::describe(source.head(), only)), Log::default());
    };
    match read(&mut source, dialect) {
        Ok(recording) => (Reading::Recording(recording), source.finish()),
        Err(refusal) => (Reading::Refused(refusal), Log::default()),
    }
}

/// What ties `source` to other files. `None` if no dialect knows it.
pub(crate) fn ties(mut source: Source, only: Option<&str>) -> Option<Ties> {
    let is_allowed = |name: &str| only.is_none_or(|only| only == name);
    let path = source.path.clone();
    let of_record = |probe: &Probe| {
        let (dialect, _) = first_claim(is_allowed, |it| (it.recognise)(probe))?;
        let mut ties = Ties::default();
        (DIALECTS[dialect].ties)(probe, &path, &mut ties);
        Some(ties)
    };
    source.probe(of_record).or_else(|| {
        first_claim(is_allowed, |it| (it.recognise_text)(source.head())).map(|_| Ties::default())
    })
}

/// Reads text that a recording in the dialect `host` carries. `None` if no dialect knows it.
///
/// The host is not asked, so a recording cannot nest in its own kind without end.
fn read_embedded(mut source: Source, host: &str) -> Option<Assembly> {
    let (dialect, read) =
        source.probe(|probe| first_claim(|name| name != host, |it| (it.recognise)(probe)))?;
    let path = source.path.clone();
    let mut assembly = Assembly::default();
    match read(&mut source, dialect) {
        Ok(recording) => {
            assembly = DIALECTS[dialect].assemble(vec![(path, recording)]);
            assembly.log.append(source.finish());
        }
        Err(refusal) => assembly.log.warn(path, format!("{}; {}", refusal.problem, refusal.advice)),
    }
    Some(assembly)
}

/// The position of the first allowed dialect that recognises a file, and how to read that file.
fn first_claim(
    is_allowed: impl Fn(&str) -> bool,
    recognise: impl Fn(&Registered) -> Option<ReadFile>,
) -> Option<(usize, ReadFile)> {
    let mut allowed = DIALECTS.iter().enumerate().filter(|(_, dialect)| is_allowed(dialect.name));
    allowed.find_map(|(position, dialect)| Some((position, recognise(dialect)?)))
}

/// Reads a file that was recognised. The number is its dialect's position in [`DIALECTS`].
type ReadFile = Box<dyn FnOnce(&mut Source, usize) -> Result<Recording, Refusal>>;

fn reader<D: Dialect>(layout: D::Layout) -> ReadFile {
    Box::new(|source, dialect| {
        let file = D::read(layout, source)?;
        Ok(Recording {
            dialect,
            companions: D::companions(&file),
            sub_agent_files: D::sub_agent_files(&file, &source.path),
            file: Box::new(file),
        })
    })
}

/// A [`Dialect`] without its types, so that all of them fit in one list.
pub(crate) struct Registered {
    name: &'static str,
    recognise: fn(&Probe) -> Option<ReadFile>,
    recognise_text: fn(&[u8]) -> Option<ReadFile>,
    ties: fn(&Probe, &str, &mut Ties),
    assemble: fn(Files<Recording>, &mut Assembly),
}

impl Registered {
    const fn of<D: Dialect>() -> Self {
        Self {
            name: D::NAME,
            recognise: |probe| D::recognise(probe).map(reader::<D>),
            recognise_text: |head| D::recognise_text(head).map(reader::<D>),
            ties: D::ties,
            assemble: |recordings, assembly| {
                let files = recordings.into_iter().map(|(path, Recording { file, .. })| {
                    (path, *file.downcast().expect("this dialect read it"))
                });
                D::assemble(files.collect(), assembly);
            },
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn assemble(&self, recordings: Files<Recording>) -> Assembly {
        let mut assembly = Assembly::default();
        (self.assemble)(recordings, &mut assembly);
        assembly
    }
}
