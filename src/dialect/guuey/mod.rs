//! guuey: the streams of `/agent/invoke`, as curl or a browser's HAR file saves them.

mod bypass;
mod har;
mod invoke;
mod signs;
mod stream;

pub(crate) use self::invoke::INVOKE_PATH;
use super::agjson::exchange::{self, Exchange};
use super::agjson::remarks::Remarks;
use super::format::{Assembly, Dialect, Files};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::place::Place;

pub(super) struct Guuey;

#[derive(PartialEq)]
pub(super) enum Layout {
    Stream,
    Har,
}

impl Dialect for Guuey {
    const NAME: &'static str = "guuey";
    type Layout = Layout;
    type File = Vec<Exchange>;

    /// Every HAR file is claimed, whatever it holds, so that none is ever quoted in an error.
    fn recognise(probe: &Probe) -> Option<Layout> {
        let log = probe.get("log");
        if log.get("entries").first().has("request")
            || (log.has("version") && (log.has("creator") || log.has("entries")))
        {
            return Some(Layout::Har);
        }
        let before = probe.before.trim_ascii_end().strip_suffix(b"data:")?;
        let mut fields =
            before.rsplit(|&byte| byte == b'\n').skip(1).take(3).map(<[u8]>::trim_ascii);
        let name = fields.find_map(|line| line.strip_prefix(b"event:")).map(<[u8]>::trim_ascii);
        signs::is_frame(name.unwrap_or_default(), probe.value).then_some(Layout::Stream)
    }

    fn recognise_text(head: &[u8]) -> Option<Layout> {
        signs::is_capture(head).then_some(Layout::Stream)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Self::File, Refusal> {
        let mut remarks = Remarks::default();
        let exchanges = match layout {
            Layout::Har => har::read(source, &mut remarks),
            Layout::Stream => {
                let path = source.path.clone();
                stream::read(source.event_stream(), |line| Place::at(&path, line, 0), &mut remarks)
            }
        };
        remarks.report(source);
        Ok(exchanges)
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        assembly.add(exchange::conversations(files));
    }
}
