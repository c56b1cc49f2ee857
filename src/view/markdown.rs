//! `report.md`, sized for an issue comment. Recorded text stands only in code spans and fences,
//! where nothing is a link, an image or a mention.

use super::call::colours::uncoloured;
use super::call::{Block, CallView, checkbox};
use super::names::Names;
use super::phrases;
use super::reading_order::{Content, Part, ReadingOrder, Role, Spot, TurnView};
use super::runs::{Group, Runs};
use super::{cost, safe_line};
use crate::model::{Conversation, Report, StepKind};
use crate::words::{self, counted, excerpt, size};

/// GitHub allows 65,536 characters in a comment. Bytes are counted, which is never fewer.
pub(crate) const COMMENT_BYTES: usize = 65_000;
/// Bytes kept free to close the `<details>` element and to say what was dropped.
const RESERVE: usize = 400;
const LISTED: usize = 10;

/// How much of a turn is shown.
#[derive(Clone, Copy)]
struct Detail {
    value_bytes: usize,
    /// How many of the last parts are shown. The prompt and the steps at fault are shown too.
    parts: usize,
}

/// Levels of detail, tried in order until the page fits. Each gives the detail for turns at fault,
/// the detail for other turns, and a phrase that says what was dropped.
const LEVELS: [(Detail, Option<Detail>, &str); 5] = {
    const fn detail(value_bytes: usize, parts: usize) -> Detail {
        Detail { value_bytes, parts }
    }
    let all = usize::MAX;
    [
        (detail(all, all), Some(detail(all, all)), ""),
        (detail(6000, all), Some(detail(1500, all)), "long values were shortened"),
        (detail(3000, all), Some(detail(200, all)), "values were shortened"),
        (detail(1500, 30), Some(detail(200, 1)), "values were shortened and earlier steps dropped"),
        (detail(1000, 8), None, "values were shortened, and earlier steps and some turns dropped"),
    ]
};

impl Report {
    /// The report as Markdown, cause first, in at most 65,000 bytes or `limit` if that is less.
    pub fn markdown(&self, limit: usize) -> String {
        markdown(&self.for_sharing(), limit.min(COMMENT_BYTES))
    }
}

pub(crate) fn markdown(report: &Report, limit: usize) -> String {
    let (order, runs) = (ReadingOrder::new(report), Runs::new(report));
    let turn_views = report.in_view_order().flat_map(|conversation| {
        order.turn_views(conversation).into_iter().map(move |turn_view| (conversation, turn_view))
    });
    let (mut faulty, sound): (Vec<_>, Vec<_>) =
        turn_views.partition(|(_, turn_view)| turn_view.is_faulty());
    if let Some(cause) = report.cause() {
        faulty.sort_by_key(|(it, turn_view)| {
            let is_at = |turn| {
                (Some(&it.id), Some(turn_view.ending.0)) == (cause.conversation.as_ref(), turn)
            };
            !(is_at(cause.turn) || is_at(cause.origin.as_ref().map(|origin| origin.turn)))
        });
    }

    let mut page = Page::default();
    for (of_faulty, of_sound, dropped) in LEVELS {
        page = Page { room: limit.saturating_sub(RESERVE), ..Page::default() };
        page.head(report, &runs);
        if !faulty.is_empty() {
            page.push("### Where it went wrong");
            faulty.iter().for_each(|(conversation, turn_view)| {
                page.turn_view(conversation, turn_view, of_faulty, &runs.names)
            });
        }
        if !sound.is_empty() && !page.is_full {
            let which = if faulty.is_empty() { "turn" } else { "other turn" };
            page.push(&format!("<details><summary>{}</summary>", counted(sound.len(), which)));
            let is_open = !page.is_full;
            let detail = of_sound.unwrap_or(Detail { value_bytes: 200, parts: 1 });
            sound.iter().for_each(|(conversation, turn_view)| {
                page.turn_view(conversation, turn_view, detail, &runs.names)
            });
            page.text += if is_open { "</details>\n\n" } else { "" };
        }
        if !dropped.is_empty() {
            page.text += &format!("_To fit, {dropped}. `conversation.json` has everything._\n");
        }
        if !page.is_full {
            break;
        }
    }
    page.text
}

/// Takes whole blocks until one does not fit, so that no fence is ever left open.
#[derive(Default)]
struct Page {
    text: String,
    room: usize,
    is_full: bool,
}

impl Page {
    fn push(&mut self, block: &str) {
        self.is_full |= self.text.len() + block.len() + 2 > self.room;
        if !self.is_full {
            self.text.extend([block, "\n\n"]);
        }
    }

    fn head(&mut self, report: &Report, runs: &Runs) {
        if runs.are_several() {
            self.counts(runs);
        } else {
            self.push(&format!("## Agent run: {}", report.verdict().as_str()));
        }
        match report.cause() {
            _ if runs.are_grouped() => self.groups(runs),
            None if runs.are_several() => {}
            None => self.push(&format!("{}.", phrases::headline(report))),
            Some(cause) => {
                self.fenced(
                    "text",
                    &phrases::whole_message(cause).unwrap_or(cause.headline()),
                    2000,
                );
                let when =
                    phrases::occasion(cause).map(|it| format!("- **When:** {}\n", code(&it)));
                let origin = cause.origin.as_ref().map(|it| runs.names.origin(it));
                let origin = origin.map(|it| format!("- **Origin:** {}\n", code(&it)));
                self.push(&format!(
                    "- **Where:** {} (`{}`)\n{}{}- **Whose side:** {}\n- **Next step:** {}\n- **Evidence:** {}",
                    code(&runs.names.location(cause)),
                    cause.rule,
                    origin.unwrap_or_default(),
                    when.unwrap_or_default(),
                    cause.side.as_str(),
                    phrases::next_step(cause),
                    code(&cause.source.to_string()),
                ));
            }
        }
        self.list("Cost", cost::notes(report).iter().map(|note| code(note)));
        for bundle in report.manifest.bundles.iter().take(3) {
            let words = phrases::reporters_words(bundle)
                .map(|(label, text)| format!("**{label}:** {}", code(text)));
            self.list("What the reporter wrote", words.collect::<Vec<_>>().into_iter());
        }
        let others = runs.without_causes(phrases::other_findings(report)).into_iter();
        self.list(
            "Other findings",
            others.map(|it| {
                format!(
                    "{} `{}` at {}: {}",
                    it.severity.as_str(),
                    it.rule,
                    code(&runs.names.location(it)),
                    code(&it.headline())
                )
            }),
        );
        self.list(
            "Warnings about the recording",
            phrases::warnings(report).iter().map(|warning| code(warning)),
        );
    }

    fn counts(&mut self, runs: &Runs) {
        self.push(&format!("## {}", runs.headline()));
        self.push(&format!("{}.", runs.verdicts()));
        if !runs.missing.is_empty() {
            let missing =
                runs.missing.iter().map(|it| format!("{}: {}", code(it.path), code(it.problem)));
            let share = runs.share(runs.missing.len());
            self.push(&format!("**{share} left no recording.**\n{}", bullets(missing, LISTED)));
        }
    }

    fn groups(&mut self, runs: &Runs) {
        runs.groups.iter().take(LISTED).for_each(|group| self.group(group, runs));
        if runs.groups.len() > LISTED {
            self.push(&format!("And {}.", counted(runs.groups.len() - LISTED, "more group")));
        }
    }

    fn group(&mut self, group: &Group, runs: &Runs) {
        let example = group.example();
        self.push(&format!("### {}: `{}`", runs.share(group.causes.len()), example.rule));
        self.fenced("text", &group.title, 2000);
        let members = group.causes.iter().map(|cause| {
            let origin = cause.origin.as_ref().map(|it| code(&runs.names.origin(it)));
            let origin = origin.map(|it| format!(", with its origin in {it}")).unwrap_or_default();
            code(&runs.names.location(cause)) + &origin
        });
        self.push(&format!(
            "**Whose side:** {}. **Next step:** {}\n{}",
            example.side.as_str(),
            phrases::next_step(example),
            bullets(members, words::LISTED),
        ));
    }

    fn list(&mut self, title: &str, items: impl ExactSizeIterator<Item = String>) {
        if items.len() > 0 {
            self.push(&format!("### {title}\n{}", bullets(items, LISTED)));
        }
    }

    fn turn_view(
        &mut self,
        conversation: &Conversation,
        turn_view: &TurnView,
        detail: Detail,
        names: &Names,
    ) {
        if self.is_full {
            return;
        }
        let turn = turn_view.ending.1;
        let title = code(&format!("{} · {}", names.of(&conversation.id), turn_view.title()));
        let facts =
            [vec![turn.outcome.status.as_str().to_owned()], phrases::turn_facts(turn)].concat();
        self.push(&format!("#### {title} {}", facts.join(" · ")));
        let first_shown = turn_view.parts.len().saturating_sub(detail.parts);
        // Of the steps at fault, the latest come closest to the cause.
        let mut faults =
            turn_view.parts.iter().enumerate().rev().filter(|(_, part)| part.is_faulty());
        let first_fault = faults.nth(detail.parts).map_or(0, |(at, _)| at + 1);
        for (at, part) in turn_view.parts.iter().enumerate() {
            let is_evidence = at >= first_fault && part.is_faulty();
            if !self.is_full
                && (at >= first_shown || is_evidence || part.spot() == Spot::Text(Role::Prompt))
            {
                self.part(part, detail.value_bytes);
                if let Some(symptom) = part.planted {
                    self.push(&format!("**Origin:** {}", code(&names.planted_here(symptom))));
                }
            }
        }
    }

    fn part(&mut self, part: &Part, bytes: usize) {
        let (label, text) = match part.content {
            Content::Text(Role::Reasoning, _) => return,
            Content::Text(Role::Prompt, text) => ("User".to_owned(), text),
            Content::Text(Role::Answer, text) => ("Answer".to_owned(), text),
            Content::Text(Role::PartialReply, text) => ("Partial reply".to_owned(), text),
            Content::Text(Role::Error, text) => ("The error".to_owned(), text),
            Content::Text(Role::OriginalError, text) => ("The original error".to_owned(), text),
            Content::Unfinished(_, call) => {
                return self.call("Never returned:", &CallView::unfinished(call), true, bytes);
            }
            Content::Step(position, step) => match &step.kind {
                StepKind::Assistant(response) if response.content.trim().is_empty() => return,
                StepKind::Assistant(response) => {
                    (format!("Step {}, model", position + 1), &response.content)
                }
                StepKind::Tool(tool) => {
                    let kind = if tool.has_failed() { "failed call to" } else { "call to" };
                    let label = format!("Step {}, {kind}", position + 1);
                    return self.call(&label, &CallView::finished(tool), part.is_faulty(), bytes);
                }
            },
        };
        self.push(&format!("**{label}**"));
        self.fenced("text", text, bytes);
    }

    fn call(&mut self, label: &str, view: &CallView, is_evidence: bool, bytes: usize) {
        let exit = view.exit_code.map(|code| format!("(exit {code})"));
        let about = view.subject.iter().chain(&view.path).map(|it| code(it));
        let words = [format!("**{label}**"), code(&view.call.name)].into_iter().chain(exit);
        self.push(&words.chain(about).collect::<Vec<_>>().join(" "));
        let output = view.output.iter().filter(|_| is_evidence || !view.is_output_routine());
        for block in view.input.iter().chain(output) {
            match block {
                Block::Path(line) | Block::Settings(line) => self.push(&code(line)),
                Block::Command(command) => self.fenced("sh", command, bytes),
                Block::Text(text) | Block::Markdown(text) => self.fenced("text", text, bytes),
                Block::Printed { text: "", .. } => {}
                Block::Printed { text, .. } => self.fenced("text", &uncoloured(text), bytes),
                Block::Diff(diff) => {
                    let lines = diff.lines.iter().flat_map(|it| [it.sign.as_str(), &it.text, "\n"]);
                    self.fenced("diff", &lines.collect::<String>(), bytes);
                }
                Block::Checklist(items) => {
                    let lines = items.iter().flat_map(|it| [checkbox(it), &it.text, "\n"]);
                    self.fenced("text", &lines.collect::<String>(), bytes);
                }
            }
        }
    }

    fn fenced(&mut self, language: &str, text: &str, bytes: usize) {
        let shown = &text[..text.floor_char_boundary(bytes.min(self.room + 1))];
        let mut lines: Vec<_> = shown.lines().map(safe_line).collect();
        lines.extend(
            (shown.len() < text.len()).then(|| format!("… {} in all", size(text.len() as u64))),
        );
        let fence = backticks(shown, 3);
        self.push(&format!("{fence}{language}\n{}\n{fence}", lines.join("\n")));
    }
}

/// The first `most` items, each after a line break, and how many more there are.
fn bullets(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let items = items.take(most).chain((more > 0).then(|| format!("and {more} more")));
    items.map(|item| format!("\n- {item}")).collect()
}

fn code(text: &str) -> String {
    let line = safe_line(&excerpt(text, 400));
    let ticks = backticks(&line, 1);
    format!("{ticks} {line} {ticks}")
}

/// More backticks than `text` has in a row.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|char| char != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
