//! guuey: the streams of `/agent/invoke`, as curl or a browser's HAR file saves them.

mod bypass;
mod har;
mod invoke;
mod stream;

use memchr::memmem::find;

pub(crate) use self::invoke::INVOKE_PATH;
use super::agjson::exchange::{self, Exchange};
use super::agjson::remarks::Remarks;
use super::agjson::{is_event, is_event_list};
use super::format::{Assembly, Dialect, Files};
use crate::error::Refusal;
use crate::frame::sse::status_of;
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
        let is_ours = match name.unwrap_or_default() {
            _ if is_event(probe.value) || is_event_list(probe.value) => true,
            b"session" => probe.has("sessionId") || probe.has("threadId"),
            b"message" => probe.get("type").str().is_some_and(bypass::is_type),
            b"error" => probe.get("code").is_string() && probe.has("message") && !probe.has("type"),
            b"done" => probe.has("stopReason"),
            _ => false,
        };
        is_ours.then_some(Layout::Stream)
    }

    /// A refusal, or a stream that stops before its first whole frame.
    fn recognise_text(head: &[u8]) -> Option<Layout> {
        let mut lines =
            head.trim_ascii_start().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let starts_response = |line: &[u8]| status_of(line).is_some() || line == b"event: session";
        let is_ours = lines.next().is_some_and(starts_response)
            || (find(head, INVOKE_PATH.as_bytes()).is_some()
                && lines.take(200).any(|line| line.starts_with(b"< ") && starts_response(line)));
        is_ours.then_some(Layout::Stream)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Self::File, Refusal> {
        let mut remarks = Remarks::default();
        let exchanges = match layout {
            Layout::Har => har::read(source, &mut remarks),
            Layout::Stream => {
                let path = source.path.clone();
                stream::read(source.text(), |line| Place::at(&path, line, 0), &mut remarks)
            }
        };
        remarks.report(source);
        Ok(exchanges)
    }

    fn assemble(files: Files<Self::File>, assembly: &mut Assembly) {
        assembly.add(exchange::conversations(files));
    }
}
