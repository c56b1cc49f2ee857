//! The stdout of a CLI that an adapter wraps, which is read in that CLI's own dialect.

use super::Paperclip;
use super::run_log::{Line, Story};
use crate::dialect::{Dialect, read_embedded};
use crate::frame::Source;
use crate::model::{EventKind, Thread, TurnEnd, Usage};
use crate::place::Place;

pub(super) fn tell(lines: &[Line], source: &mut Source) -> Story {
    let mut story = Story::default();
    if lines.iter().all(|line| line.text.is_empty()) {
        return story;
    }
    let text: String = lines.iter().flat_map(|line| [line.text, "\n"]).collect();
    // That dialect's warnings count the lines of stdout, so they must not name the log itself.
    let path = format!("{}/stdout", source.path).into();
    let stdout = Source::new(&path, text.as_bytes(), source.settings);
    let Some(assembly) = read_embedded(stdout, Paperclip::NAME) else {
        source.log.note(&source.path, "its stdout is in no known format, so the run has no steps");
        return story;
    };
    source.log.append(assembly.log);
    for mut thread in assembly.threads {
        point_into_log(&mut thread, lines);
        absorb(thread, &mut story);
    }
    story
}

/// Gives each event the place of its chunk, and that chunk's time if it has none of its own.
fn point_into_log(thread: &mut Thread, lines: &[Line]) {
    let stamp = |place: &Place| {
        let position = place.line().map_or(0, |line| line as usize - 1);
        lines[position.min(lines.len() - 1)].stamp
    };
    let mut pending = vec![thread];
    while let Some(thread) = pending.pop() {
        thread.source = stamp(&thread.source).place.clone();
        // The log's own records are the ones that count.
        thread.records = 0;
        for event in &mut thread.events {
            let stamp = stamp(&event.place);
            (event.place, event.time_ms) = (stamp.place.clone(), event.time_ms.or(stamp.time_ms));
        }
        pending.extend(&mut thread.sub_agents);
    }
}

/// A run is one turn, however many the CLI made of it.
fn absorb(thread: Thread, story: &mut Story) {
    story.session_id = story.session_id.take().or(thread.session_id);
    story.agent = story.agent.take().or(thread.agent);
    story.version = story.version.take().or(thread.version);
    story.sub_agents.extend(thread.sub_agents);
    let mut turn_usage = Usage::default();
    for event in thread.events {
        match event.kind {
            EventKind::TurnStart(start) => {
                story.prompt = story.prompt.take().or(start.user);
                (story.ending, story.answer) = (None, None);
            }
            EventKind::TurnEnd(end) => {
                let TurnEnd { outcome, final_answer, totals } = *end;
                (story.ending, story.answer) = (Some((outcome, event.place)), final_answer);
                story.usage = story.usage + totals.or(std::mem::take(&mut turn_usage));
            }
            EventKind::Outcome(outcome) => story.ending = Some((*outcome, event.place)),
            EventKind::Settled | EventKind::RunStart => {}
            EventKind::Usage(usage) => turn_usage = turn_usage + *usage,
            EventKind::Response(ref response) => {
                turn_usage = turn_usage + response.usage.unwrap_or_default();
                story.events.push(event);
            }
            _ => story.events.push(event),
        }
    }
    story.usage = story.usage + turn_usage;
}
