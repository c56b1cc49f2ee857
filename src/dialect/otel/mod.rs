//! OpenTelemetry GenAI traces: OTLP/JSON, what Tempo and Jaeger return, and console output.
//!
//! Each span is cut down to a [`span::Span`] as it is parsed. The spans of all files are then
//! joined with their log records ([`pool`]), given their ancestry ([`tree`]), sorted into
//! conversations and turns ([`group`]), and added to a builder in order ([`turn`]).

mod ai_sdk;
mod any_value;
mod assemble;
mod attributes;
mod calls;
mod console;
mod digest;
mod ending;
mod event;
mod event_body;
mod export;
mod group;
mod history;
mod jaeger;
mod logs;
mod message;
mod model;
mod operation;
mod output;
mod pool;
mod printed;
mod reader;
mod related;
mod signal;
mod span;
mod tree;
mod turn;
mod usage;

use self::export::{Export, is_batch, is_record};
use super::format::{Assembly, Dialect, Files};
use super::ties::Ties;
use crate::error::Refusal;
use crate::frame::{Probe, Source};

pub(super) struct Otel;

#[derive(PartialEq)]
pub(super) enum Layout {
    /// One batch on one line, as far as is known.
    OneLine,
    /// A batch a line.
    Lines,
    /// Indented batches, or a list of batches.
    Documents,
    /// Spans among the rest of a program's output.
    Console,
}

/// A first line that is longer than this is taken for the whole export.
const BATCH_BYTES: usize = 16 << 20;

impl Dialect for Otel {
    const NAME: &'static str = "otel";
    type Layout = Layout;
    type File = Export;

    fn recognise(probe: &Probe) -> Option<Layout> {
        let get = |key: &str| probe.get(key);
        if is_record(probe.value.first()) {
            return Some(Layout::Documents);
        } else if printed::is_printed(get) {
            return Some(Layout::Console);
        }
        is_batch(get).then(|| match second_line(probe) {
            [b' ' | b'\t' | b'"', ..] => Layout::Documents,
            [] if !probe.before.contains(&b'{') => Layout::OneLine,
            _ => Layout::Lines,
        })
    }

    fn recognise_text(head: &[u8]) -> Option<Layout> {
        console::is_in(head).then_some(Layout::Console)
    }

    fn read(layout: Layout, source: &mut Source) -> Result<Export, Refusal> {
        let mut export = Export::default();
        let certain = (layout != Layout::Console).then(|| source.probe(certain_layout)).flatten();
        match certain.unwrap_or(layout) {
            Layout::Console => console::read(source, &mut export),
            Layout::Documents => while export.read_document(source) {},
            Layout::Lines => export.read_lines(source),
            // The line is streamed, so that the spans before a cut are not lost.
            Layout::OneLine => {
                export.read_document(source);
                export.read_lines(source);
            }
        }
        Ok(export)
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        related::tie(probe, path, ties);
    }

    fn assemble(files: Files<Export>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

/// The layout, once enough is at hand that more text would not change it.
fn certain_layout(probe: &Probe) -> Option<Layout> {
    let has_enough = !second_line(probe).is_empty() || probe.value.onwards().len() > BATCH_BYTES;
    Otel::recognise(probe).filter(|layout| has_enough || *layout == Layout::Documents)
}

/// The text that is at hand after the line on which the value begins.
fn second_line<'a>(probe: &Probe<'a>) -> &'a [u8] {
    let text = probe.value.onwards().trim_ascii_end();
    memchr::memchr(b'\n', text).map_or(&[], |end| &text[end + 1..])
}
