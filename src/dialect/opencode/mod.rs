//! OpenCode: what `opencode export` and `opencode run --format json` print.

mod export;
mod message;
mod run;
mod session;
mod store;

use foldhash::{HashMap, HashSet};

use self::session::Session;
pub(super) use self::store::describe_store;
use super::format::{Assembly, Dialect, Files};
use super::sub_agent_files::note_missing;
use super::ties::Ties;
use super::unknown_kinds::UnknownKinds;
use crate::build::{count_copies_once, link};
use crate::error::Refusal;
use crate::frame::{Framing, Probe, Source};
use crate::json::Peek;

pub(super) struct OpenCode;

#[derive(PartialEq)]
pub(super) enum Layout {
    /// Exports, or the messages of one without the session around them.
    Export,
    Run(Framing),
}

impl Dialect for OpenCode {
    const NAME: &'static str = "opencode";
    type Layout = Layout;
    type File = Vec<Session>;

    fn recognise(probe: &Probe) -> Option<Layout> {
        if probe.has("info") {
            let is_export = is_session_id(probe.get("info").get("id")) && probe.has("messages");
            let messages = [probe.get("messages").first(), probe.value];
            (is_export || messages.into_iter().any(export::is_message)).then_some(Layout::Export)
        } else if probe.has("sessionID") {
            run::is_line(probe.value).then_some(Layout::Run(Framing::Lines))
        } else {
            // Only the start of a list's first item is looked at, since any format may be a list.
            let first = probe.value.first();
            let start = Peek::new(&first.onwards()[..first.onwards().len().min(256)]);
            let is_list = (start.has("info") || start.has("parts")) && export::is_message(first);
            let is_run = start.has("sessionID") && run::is_line(first);
            is_list.then_some(Layout::Export).or(is_run.then_some(Layout::Run(Framing::Documents)))
        }
    }

    /// Some versions leave the line of their announcement open, so no line starts with the export.
    fn recognise_text(head: &[u8]) -> Option<Layout> {
        let export = Peek::new(&head[export::announcement_length(head)?..]);
        export.has("info").then_some(Layout::Export)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Vec<Session>, Refusal> {
        let mut unknown = UnknownKinds::default();
        let sessions = match layout {
            Layout::Export => export::read(source, &mut unknown),
            Layout::Run(framing) => run::read(source, framing, &mut unknown),
        };
        let version = sessions.iter().find_map(|it| it.builder.meta.version.as_ref());
        let producer = version.map_or("OpenCode".into(), |version| format!("OpenCode {version}"));
        unknown.report(&source.path, Some(&producer), &mut source.log);
        Ok(sessions)
    }

    fn ties(probe: &Probe, _: &str, ties: &mut Ties) {
        let key = |name| Some(format!("opencode {}", probe.get("info").get(name).str()?));
        key("id").into_iter().for_each(|key| ties.offer(key));
        key("parentID").into_iter().for_each(|key| ties.want(key));
    }

    fn is_run(sessions: &Vec<Session>) -> bool {
        sessions.iter().any(|session| session.parent_id.is_none())
    }

    fn assemble(files: Files<Vec<Session>>, assembly: &mut Assembly) {
        let all = files.into_iter().flat_map(|(_, sessions)| sessions);
        let sessions: Vec<_> = all.filter(|session| !session.builder.is_empty()).collect();
        let ids = sessions.iter().map(|session| session.builder.meta.session_id.as_ref());
        let positions: HashMap<_, _> =
            ids.enumerate().rev().filter_map(|(at, id)| Some((id?, at))).collect();
        for session in &sessions {
            let missing = session.sub_agents.keys().filter(|id| !positions.contains_key(id));
            note_missing(&session.builder.source, HashSet::from_iter(missing), &mut assembly.log);
        }

        let origin = |child: &Session| {
            let parent = *positions.get(child.parent_id.as_ref()?)?;
            let id = child.builder.meta.session_id.as_ref();
            Some((parent, id.and_then(|id| sessions[parent].sub_agents.get(id)?.clone())))
        };
        let origins: Vec<_> = sessions.iter().map(origin).collect();
        let mut builders: Vec<_> = sessions.into_iter().map(|session| session.builder).collect();
        for (builder, origin) in builders.iter_mut().zip(origins) {
            let (parent, call) = origin.unzip();
            (builder.meta.parent, builder.meta.parent_call) = (parent, call.flatten());
        }
        count_copies_once(&mut builders, &mut assembly.log);
        assembly.families = link(builders);
    }
}

fn is_session_id(id: Peek) -> bool {
    id.str().is_some_and(|id| id.starts_with("ses_"))
}
