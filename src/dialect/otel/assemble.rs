//! Makes conversations of the pooled spans, and says what is missing.

use std::collections::{BTreeMap, HashMap};

use super::export::Export;
use super::group::{self, Conversation};
use super::operation::Library;
use super::pool::pool;
use super::span::Span;
use super::tree::Tree;
use super::turn;
use crate::build::{ConversationBuilder, Endings, Metadata, link};
use crate::dialect::format::{Assembly, Files};
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::log::Log;
use crate::place::Place;
use crate::words::{counted, numbered_lines};

pub(super) fn assemble(files: Files<Export>, assembly: &mut Assembly) {
    let log = &mut assembly.log;
    let spans = pool(files, log);
    let tree = Tree::new(&spans);
    let conversations = group::conversations(&spans, &tree.ancestries);

    let orphaned = "whose parent is not in the input: the process died, or the export is partial";
    warn_of(tree.orphans.iter().map(|&at| &spans[at]), orphaned, log);
    let circular = "whose parents go round in a circle, read as having no parent";
    warn_of(tree.cycles.iter().map(|&at| &spans[at]), circular, log);
    let garbled = |is_from_node| {
        spans.iter().filter(move |it| it.facts.is_garbled && it.origin.is_from_node == is_from_node)
    };
    let not_json = "whose messages or tool definitions are not the JSON that they should be, and \
        were left out; if a length limit cut them, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT";
    warn_of(garbled(false), not_json, log);
    let shortened = "whose messages Node's console shortened, so they were left out; to get them \
        whole, export OTLP/JSON";
    warn_of(garbled(true), shortened, log);
    report_unknown_parts(&spans, log);
    note_missing_content(&conversations, log);
    let hidden_keys = spans.iter().flat_map(|span| &span.facts.hidden_keys);
    log.redacted_keys.extend(hidden_keys.map(|&key| key.to_owned()));

    assembly.loose_records = spans.len() as u64;
    assembly.families = link(builders(&conversations));
}

fn builders(conversations: &[Conversation]) -> Vec<ConversationBuilder> {
    let mut call_ids = HashMap::new();
    let build = |conversation: &Conversation| {
        let spans = || conversation.turns.iter().flat_map(group::Turn::all_spans);
        let first = spans().next().expect("a conversation begins with a span");
        let mut builder =
            ConversationBuilder::new(Place::file(&first.place.path), Endings::Recorded);
        builder.meta = Metadata {
            session_id: conversation.session.cloned(),
            runs: conversation.turns.len() as u64,
            parent: conversation.caller.map(|(parent, _)| parent),
            parent_call: conversation.caller.and_then(|(_, tool)| call_ids.get(&tool).cloned()),
            agent: first.origin.service.name.clone(),
            version: first.origin.service.version.clone(),
            is_content_withheld: spans().any(Span::lacks_content),
            ..Metadata::default()
        };
        conversation.turns.iter().for_each(|it| turn::add_turn(it, &mut builder, &mut call_ids));
        builder
    };
    conversations.iter().map(build).collect()
}

/// One warning for each file that has such spans.
fn warn_of<'a>(spans: impl Iterator<Item = &'a Span>, which: &str, log: &mut Log) {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    spans.for_each(|span| by_file.entry(span.place.path()).or_default().extend(span.place.line()));
    for (path, mut lines) in by_file {
        let spans = counted(lines.len(), "span");
        lines.sort_unstable();
        lines.dedup();
        let lines = numbered_lines(lines.iter().copied(), lines.len());
        log.warn(path, format!("it has {spans} at {lines} {which}"));
    }
}

fn report_unknown_parts(spans: &[Span], log: &mut Log) {
    let mut by_writer = BTreeMap::<_, UnknownKinds>::new();
    for span in spans.iter().filter(|span| !span.facts.unknown_parts.is_empty()) {
        let kinds = by_writer.entry((span.place.path(), span.origin.scope.label())).or_default();
        kinds.extend(span.facts.unknown_parts.iter().cloned());
    }
    for ((path, library), kinds) in by_writer {
        kinds.report(path, library.as_deref(), log);
    }
}

fn note_missing_content(conversations: &[Conversation], log: &mut Log) {
    let spans = conversations.iter().flat_map(|it| &it.turns).flat_map(group::Turn::all_spans);
    let mut counts = BTreeMap::<_, usize>::new();
    for span in spans.filter(|span| span.lacks_content() && !span.facts.is_garbled) {
        *counts.entry((span.place.path(), content_switch(span))).or_default() += 1;
    }
    for ((path, switch), count) in counts {
        let calls = counted(count, "model call");
        log.note(path, format!("content capture was off for {calls}; to record content, {switch}"));
    }
}

fn content_switch(span: &Span) -> &'static str {
    let (scope, library) = (&span.origin.scope.name, span.facts.library);
    if scope.starts_with("pydantic") || library == Some(Library::PydanticAi) {
        "set include_content=True in pydantic-ai's instrumentation settings"
    } else if library == Some(Library::AiSdk) {
        "leave recordInputs and recordOutputs on in the AI SDK's experimental_telemetry"
    } else if scope.contains("openinference")
        || library == Some(Library::OpenInference)
        || !span.facts.hidden_keys.is_empty()
    {
        "leave OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS unset"
    } else {
        "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and \
         OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"
    }
}
