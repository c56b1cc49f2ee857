//! The formats. Each recognises its own files and adds their records to a builder.

pub(crate) mod agentfootprint;
pub(crate) mod agjson;
mod atif;
mod chat_messages;
mod claude_code;
mod claude_sdk;
mod cline;
mod codex;
mod completion;
mod content;
mod copilot_cli;
mod format;
mod gaunt_sloth;
mod gemini_cli;
pub(crate) mod guuey;
mod inspect;
mod line_format;
mod opencode;
mod openhands;
mod otel;
mod paperclip;
mod pi;
pub(crate) mod pieces;
mod plain_log;
mod provider;
mod records;
mod sub_agent_files;
mod swe_agent;
mod ties;
mod transcript;
mod unknown;
mod unknown_kinds;

use std::any::Any;

use self::format::{Assembly, Dialect, Files};
pub(crate) use self::sub_agent_files::SubAgentFiles;
pub(crate) use self::ties::Ties;
use crate::build::SelfContained;
use crate::error::Refusal;
use crate::frame::{IsOfFormat, Part, Probe, Source};
use crate::log::Log;

/// Where two dialects would claim a record, the earlier has it.
pub(crate) const DIALECTS: &[Registered] = &[
    Registered::of::<agentfootprint::Agentfootprint>(),
    Registered::of::<guuey::Guuey>(),
    Registered::of::<agjson::Agjson>(),
    Registered::of::<paperclip::Paperclip>(),
    Registered::of::<gaunt_sloth::GauntSloth>(),
    Registered::of::<gemini_cli::GeminiCli>(),
    Registered::of::<claude_code::ClaudeCode>(),
    Registered::of::<codex::Codex>(),
    Registered::of::<copilot_cli::CopilotCli>(),
    Registered::of::<pi::Pi>(),
    Registered::of::<opencode::OpenCode>(),
    Registered::of::<cline::Cline>(),
    Registered::of::<otel::Otel>(),
    Registered::of::<openhands::OpenHands>(),
    Registered::of::<swe_agent::SweAgent>(),
    Registered::of::<atif::Atif>(),
    Registered::of::<inspect::Inspect>(),
    Registered::of::<transcript::Transcript>(),
    Registered::of::<chat_messages::ChatMessages>(),
    Registered::of::<plain_log::PlainLog>(),
];

/// The dialect of turnscribe's own output, which is left out when the recordings that it was made
/// from are among the inputs.
pub(crate) const TRANSCRIPT: &str = transcript::Transcript::NAME;
/// The dialect of a model's request. Other text often quotes such JSON, so a match is weak
/// evidence.
pub(crate) const CHAT: &str = chat_messages::ChatMessages::NAME;
/// The dialect of a log that holds no record, only an error.
pub(crate) const LOG: &str = plain_log::PlainLog::NAME;

/// A file as some dialect read it.
pub(crate) struct Recording {
    /// Its position in [`DIALECTS`].
    pub dialect: usize,
    pub companions: Vec<String>,
    pub is_run: bool,
    file: Box<dyn Any + Send>,
}

impl Recording {
    /// As [`Dialect::sub_agent_files`].
    pub(crate) fn sub_agent_files(&self, path: &str) -> Vec<SubAgentFiles> {
        (DIALECTS[self.dialect].sub_agent_files)(&*self.file, path)
    }

    /// As [`Dialect::self_contained`].
    pub(crate) fn self_contained(&mut self) -> Vec<SelfContained<'_>> {
        (DIALECTS[self.dialect].self_contained)(&mut *self.file)
    }
}

/// What became of one stream of text.
pub(crate) enum Reading {
    /// One for each part of it. Only a stream that joins several formats has more than one.
    Recordings(Vec<Recording>),
    /// No dialect knows it, which is a failure only if the user named this very file.
    Unknown(Refusal),
    Refused(Refusal),
}

impl Reading {
    pub(crate) fn recordings(&self) -> &[Recording] {
        match self {
            Self::Recordings(recordings) => recordings,
            Self::Unknown(_) | Self::Refused(_) => &[],
        }
    }

    pub(crate) fn recordings_mut(&mut self) -> &mut [Recording] {
        match self {
            Self::Recordings(recordings) => recordings,
            Self::Unknown(_) | Self::Refused(_) => &mut [],
        }
    }
}

/// Recognises and reads `source`. `only` names the one dialect to try.
pub(crate) fn read(mut source: Source, only: Option<&str>) -> (Reading, Log) {
    let is_allowed = |name: &str| is_among(only, name);
    let Some(claim) = claim(&mut source, is_allowed) else {
        return (Reading::Unknown(unknown::describe(source.head(), only)), Log::default());
    };
    match read_parts(claim, &mut source, is_allowed) {
        Ok(recordings) => (Reading::Recordings(recordings), source.finish()),
        Err(refusal) => (Reading::Refused(refusal), Log::default()),
    }
}

/// Reads an HTTP response that is known to be an agent's, though nothing in it need say so.
pub(crate) fn read_response(mut source: Source) -> (Reading, Log) {
    let dialect =
        DIALECTS.iter().position(|it| it.name == guuey::Guuey::NAME).expect("it is listed");
    let read = reader::<guuey::Guuey>(guuey::Layout::Stream)(&mut source, dialect);
    (read.map_or_else(Reading::Refused, |it| Reading::Recordings(vec![it])), source.finish())
}

/// What ties `source` to other files. `None` if no dialect knows it.
pub(crate) fn ties(mut source: Source, only: Option<&str>) -> Option<Ties> {
    let dialect = &DIALECTS[claim(&mut source, |name| is_among(only, name))?.dialect];
    let path = source.path.clone();
    let of_record = |probe: &Probe| {
        let mut ties = (dialect.recognise)(probe).map(|_| Ties::default())?;
        (dialect.ties)(probe, &path, &mut ties);
        Some(ties)
    };
    let mut ties = source.probe(of_record).unwrap_or_default();
    (ties.dialect, ties.is_log) = (dialect.name, dialect.name == LOG);
    Some(ties)
}

/// Reads text that a recording in the dialect `host` carries. `None` if no dialect knows it.
///
/// The host is not asked, so a recording cannot nest in its own kind without end.
fn read_embedded(mut source: Source, host: &str) -> Option<Assembly> {
    let is_allowed = |name: &str| name != host && name != LOG;
    let claim = claim(&mut source, is_allowed)?;
    let (path, mut all) = (source.path.clone(), Assembly::default());
    match read_parts(claim, &mut source, is_allowed) {
        Ok(recordings) => {
            for recording in recordings {
                let part = DIALECTS[recording.dialect].assemble(vec![(path.clone(), recording)]);
                all.families.extend(part.families);
                all.log.append(part.log);
            }
            all.log.append(source.finish());
        }
        Err(refusal) => all.log.warn(path, format!("{}; {}", refusal.problem, refusal.advice)),
    }
    Some(all)
}

/// An agent of any dialect can leave a log with no records.
fn is_among(only: Option<&str>, name: &str) -> bool {
    only.is_none_or(|only| only == name) || name == LOG
}

/// A dialect's claim on the text at a source's reading position.
struct Claim {
    /// Its position in [`DIALECTS`].
    dialect: usize,
    read: ReadFile,
    part: Part,
}

/// The first allowed dialect that knows a record of the source, or else its text.
fn claim(source: &mut Source, is_allowed: impl Fn(&str) -> bool) -> Option<Claim> {
    let allowed = || DIALECTS.iter().enumerate().filter(|(_, it)| is_allowed(it.name));
    let of_text = |source: &Source, is_log: bool| {
        allowed().filter(|(_, it)| (it.name == LOG) == is_log).find_map(|(dialect, it)| {
            let read = (it.recognise_text)(source.head())?;
            Some(Claim { dialect, read, part: Part::new(None, Box::new(|_| false), format_of) })
        })
    };
    let of_record = |source: &mut Source| {
        let line = source.place().line().unwrap_or(1);
        source.probe(|probe| {
            allowed().find_map(|(dialect, it)| {
                let (read, is_own) = ((it.recognise)(probe)?, (it.format_of)(probe)?);
                let part = Part::new(Some(line + probe.earlier_lines()), is_own, format_of);
                // If the user asked for chat messages, it is read as that whatever else it is.
                let yields = it.name == CHAT && !is_more_than_chat(probe);
                let part = if yields { part.yielding(is_more_than_chat) } else { part };
                Some(Claim { dialect, read, part })
            })
        })
    };
    // A log is known to have no records only once every prefix has been tried.
    (source.recognise(|source| of_record(source).or_else(|| of_text(source, false))))
        .or_else(|| of_text(source, true))
}

fn is_more_than_chat(probe: &Probe) -> bool {
    DIALECTS.iter().any(|it| it.name != CHAT && (it.recognise)(probe).is_some())
}

/// The format of a record amid those of another. Many formats have a `role` and a `content` beside
/// a `type` of their own, so such a record is not taken for a chat message here.
fn format_of(probe: &Probe) -> Option<IsOfFormat> {
    let is_asked = |dialect: &&Registered| dialect.name != CHAT || !probe.has("type");
    DIALECTS.iter().filter(is_asked).find_map(|it| (it.format_of)(probe))
}

/// Only the first part can be refused. What cannot be read after it is damage.
fn read_parts(
    first: Claim,
    source: &mut Source,
    is_allowed: impl Fn(&str) -> bool,
) -> Result<Vec<Recording>, Refusal> {
    let read = |Claim { dialect, read, part }, source: &mut Source| {
        source.read_part(part, |source| read(source, dialect))
    };
    let (first, mut rest) = read(first, source);
    let mut recordings = vec![first?];
    while let Some(line) = rest.take() {
        let next = claim(source, |name| is_allowed(name) && name != LOG);
        let problem = match next.map(|claim| read(claim, source)) {
            Some((Ok(recording), after)) => {
                recordings.push(recording);
                rest = after;
                continue;
            }
            Some((Err(refusal), _)) => refusal.problem,
            None if claim(source, |name| name != LOG).is_some() => {
                "it is in another dialect".into()
            }
            None => "it is in no known format".into(),
        };
        let fact = format!("skipped what follows from line {line}: {problem}");
        source.log.skipped(&source.path, 1, fact);
    }
    Ok(recordings)
}

/// Reads a file that was recognised. The number is its dialect's position in [`DIALECTS`].
type ReadFile = Box<dyn FnOnce(&mut Source, usize) -> Result<Recording, Refusal>>;

fn reader<D: Dialect>(layout: D::Layout) -> ReadFile {
    Box::new(|source, dialect| {
        let file = D::read(layout, source)?;
        Ok(Recording {
            dialect,
            companions: D::companions(&file),
            is_run: D::is_run(&file),
            file: Box::new(file),
        })
    })
}

fn has_layout<D: Dialect>(layout: D::Layout) -> IsOfFormat {
    Box::new(move |probe| D::recognise(probe).is_some_and(|other| other == layout))
}

/// A [`Dialect`] without its types, so that all of them fit in one list.
pub(crate) struct Registered {
    name: &'static str,
    recognise: fn(&Probe) -> Option<ReadFile>,
    recognise_text: fn(&[u8]) -> Option<ReadFile>,
    format_of: fn(&Probe) -> Option<IsOfFormat>,
    ties: fn(&Probe, &str, &mut Ties),
    sub_agent_files: fn(&dyn Any, &str) -> Vec<SubAgentFiles>,
    self_contained: fn(&mut dyn Any) -> Vec<SelfContained<'_>>,
    assemble: fn(Files<Recording>, &mut Assembly),
}

impl Registered {
    const fn of<D: Dialect>() -> Self {
        const OWN_FILE: &str = "this dialect read it";
        Self {
            name: D::NAME,
            recognise: |probe| D::recognise(probe).map(reader::<D>),
            recognise_text: |head| D::recognise_text(head).map(reader::<D>),
            format_of: |probe| D::recognise(probe).map(has_layout::<D>),
            ties: D::ties,
            sub_agent_files: |file, path| {
                D::sub_agent_files(file.downcast_ref().expect(OWN_FILE), path)
            },
            self_contained: |file| D::self_contained(file.downcast_mut().expect(OWN_FILE)),
            assemble: |recordings, assembly| {
                let files = recordings.into_iter().map(|(path, Recording { file, .. })| {
                    (path, *file.downcast().expect(OWN_FILE))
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
