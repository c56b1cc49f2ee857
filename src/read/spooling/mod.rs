//! Writes each conversation's turns to a spool as soon as its file is read, so that memory follows the
//! largest conversation and not their sum.
//!
//! That is right only if no other file changes those turns or their findings. Two things can: a
//! response that stands in two conversations counts once, and a sub-agent whose session is missing is
//! judged as a run of its own. Such files are read again, and held.

#[cfg(test)]
mod tests;

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};

use super::gather::File;
use crate::analysis::{self, Knowledge};
use crate::build::SelfContained;
use crate::dialect::DIALECTS;
use crate::json::Text;
use crate::model::{Conversation, SpooledTurns, TurnSecrets};
use crate::spool::Spool;
use crate::wire;

#[derive(Clone, Copy)]
pub(crate) struct SpoolSettings<'a> {
    /// The spools lie on its disk. It need not exist yet.
    pub folder: &'a Path,
    /// Files of no more than this together are held, which is quicker.
    pub held_bytes: u64,
}

pub(super) struct Spooling<'a> {
    knowledge: &'a Knowledge,
    conversation: Spool,
    analysis: Spool,
    /// Responses go by a hash of their ids. If two have the same by chance, their files are only held.
    hasher: RandomState,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// For each response, whether it stands in several conversations.
    responses: HashMap<u64, bool>,
    /// The dialect and the id of each session that has turns.
    sessions: HashSet<(usize, Text)>,
    /// By the name of each file that was spooled.
    assumptions: HashMap<String, Assumptions>,
}

/// What must hold for a file's spooled turns to be right.
struct Assumptions {
    /// No other conversation has one of these.
    responses: Vec<u64>,
    /// These sessions, which its sub-agents name, were read.
    parents: Vec<(usize, Text)>,
}

impl<'a> Spooling<'a> {
    /// `None` if the conversations of these files are better held, or have to be.
    pub(super) fn new<'p>(
        SpoolSettings { folder, held_bytes }: SpoolSettings,
        files: impl IntoIterator<Item = &'p PathBuf>,
        knowledge: &'a Knowledge,
    ) -> Option<Self> {
        let sizes: Vec<_> =
            files.into_iter().flat_map(|it| it.metadata()).map(|it| it.len()).collect();
        let is_worth_it = sizes.len() > 1 && sizes.iter().sum::<u64>() > held_bytes;
        (is_worth_it && knowledge.applies_to_each_alone()).then(|| {
            let folder = folder.ancestors().find(|it| it.is_dir()).unwrap_or(Path::new("."));
            let (conversation, analysis) = (Spool::new(folder), Spool::new(folder));
            Self { knowledge, conversation, analysis, hasher: <_>::default(), seen: <_>::default() }
        })
    }

    /// Takes note of `file`, and spools what it can of it. After an error
    /// the file has lost turns, and must be read again.
    pub(super) fn take(&self, file: &mut File) -> io::Result<()> {
        let name = file.name.clone();
        let is_one_stream = file.opened.as_ref().is_ok_and(|it| it.streams.len() == 1);
        let mut conversations = Vec::from_iter(file.recordings_mut().flat_map(|recording| {
            let dialect = recording.dialect;
            recording.self_contained().into_iter().map(move |it| (dialect, it))
        }));
        let ids = conversations.iter().flat_map(|(_, it)| it.response_ids());
        let responses: Vec<_> = ids.map(|id| self.hasher.hash_one(id)).collect();
        let are_new = self.seen().add(&responses, &conversations);

        conversations.retain(|(_, it)| {
            it.can_finish_early() && (!it.is_sub_agent || it.builder.meta.session_id.is_some())
        });
        // A pipe cannot be read again, an archive only as a whole, and a file only by its own name.
        let can_be_read_again = || {
            is_one_stream
                && name != "-"
                && !name.contains(char::REPLACEMENT_CHARACTER)
                && Path::new(&name).is_file()
        };
        if conversations.is_empty() || !are_new || !can_be_read_again() {
            return Ok(());
        }
        let parents = conversations.iter().filter(|(_, it)| it.is_sub_agent).filter_map(session);
        let assumptions = Assumptions { responses, parents: parents.collect() };
        for (dialect, conversation) in conversations {
            conversation.finish_early(DIALECTS[dialect].name(), |it| self.spool(it))?;
        }
        self.seen().assumptions.insert(name, assumptions);
        Ok(())
    }

    fn spool(&self, conversation: &mut Conversation) -> io::Result<()> {
        let mut findings = analysis::analyse(std::slice::from_mut(conversation), self.knowledge);
        // It is the bulk of a finding, and has served to match the known issues.
        findings.iter_mut().for_each(|finding| finding.recorded = String::new());
        let in_conversation =
            self.conversation.add(|out| wire::conversation::write_turns(conversation, out))?;
        let in_analysis =
            self.analysis.add(|out| wire::analysis::write_turns(conversation, out))?;
        let mut turns = std::mem::take(&mut conversation.turns);
        let (count, secrets) = (turns.len(), TurnSecrets::find(&mut turns));
        let called = turns.into_iter().flat_map(|turn| turn.tools);
        let called = called.filter(|_| conversation.advertised_tools.is_some()).collect();
        let spooled =
            SpooledTurns { count, in_conversation, in_analysis, called, findings, secrets };
        conversation.spooled = Some(Box::new(spooled));
        Ok(())
    }

    /// Once all files are read: the names of those that should not have been spooled.
    pub(super) fn into_mistakes(self) -> HashSet<String> {
        let Seen { responses, sessions, assumptions } = std::mem::take(&mut *self.seen());
        let mistakes = assumptions.into_iter().filter(|(_, assumed)| {
            assumed.responses.iter().any(|response| responses[response])
                || !assumed.parents.iter().all(|parent| sessions.contains(parent))
        });
        mistakes.map(|(name, _)| name).collect()
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen {
    /// Returns whether all the responses are new.
    fn add(&mut self, responses: &[u64], conversations: &[(usize, SelfContained)]) -> bool {
        let sessions = conversations.iter().filter(|(_, it)| !it.is_sub_agent);
        self.sessions.extend(sessions.filter(|(_, it)| it.builder.has_turns()).filter_map(session));
        let mut are_new = true;
        for &response in responses {
            are_new &= !*self.responses.entry(response).and_modify(|it| *it = true).or_default();
        }
        are_new
    }
}

fn session((dialect, conversation): &(usize, SelfContained)) -> Option<(usize, Text)> {
    Some((*dialect, conversation.builder.meta.session_id.clone()?))
}
