//! `index.csv`, for a spreadsheet, in which no cell is a formula.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::Row;
use crate::view::safe_line;

type Cell = fn(&Row) -> Option<String>;

const COLUMNS: [(&str, Cell); 22] = [
    ("path", |row| Some(row.path.clone())),
    ("dialect", |row| row.dialect.clone()),
    ("verdict", |row| Some(row.verdict.as_str().into())),
    ("rule", |row| row.rule.clone()),
    ("fingerprint", |row| row.fingerprint.clone()),
    ("message", |row| row.message.clone()),
    ("side", |row| row.side.map(|side| side.as_str().into())),
    ("tool", |row| row.tool.clone()),
    ("known", |row| row.known.as_ref().map(|known| known.label.clone())),
    ("turns", |row| Some(row.turns.to_string())),
    ("inputTokens", |row| row.input_tokens.map(|tokens| tokens.to_string())),
    ("outputTokens", |row| row.output_tokens.map(|tokens| tokens.to_string())),
    ("costUsd", |row| row.cost_usd.map(|cost| cost.to_string())),
    ("toolErrors", |row| Some(row.tool_errors.to_string())),
    ("models", |row| Some(Vec::from_iter(row.models.iter().cloned()).join(" "))),
    ("time", |row| row.time.clone()),
    ("error", |row| row.error.clone()),
    ("causeTime", |row| row.cause_time.clone()),
    ("causeVersion", |row| row.cause_version.as_ref().map(ToString::to_string)),
    ("outputTokensIsLowerBound", |row| row.output_tokens_is_lower_bound.map(|it| it.to_string())),
    ("estimatedCostUsd", |row| row.estimated_cost_usd.map(|cost| cost.to_string())),
    ("costIsLowerBound", |row| row.cost_is_lower_bound.map(|it| it.to_string())),
];

pub(super) fn write(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let keys = rows.iter().flat_map(|row| row.labels.iter());
    let labels: BTreeMap<_, _> = keys.map(|(key, _)| (key.to_ascii_lowercase(), key)).collect();
    let titles = labels.values().map(|key| {
        let is_taken = COLUMNS.iter().any(|(name, _)| name.eq_ignore_ascii_case(key));
        Some(format!("{}{key}", if is_taken { "labels." } else { "" }))
    });
    write_line(COLUMNS.iter().map(|(name, _)| Some(name.to_string())).chain(titles), out)?;
    rows.iter().try_for_each(|row| {
        let labels = labels.keys().map(|key| row.labels.get(key).map(String::from));
        write_line(COLUMNS.iter().map(|(_, cell)| cell(row)).chain(labels), out)
    })
}

fn write_line(cells: impl Iterator<Item = Option<String>>, out: &mut dyn Write) -> io::Result<()> {
    let fields: Vec<_> = cells.map(|cell| field(&cell.unwrap_or_default())).collect();
    writeln!(out, "{}", fields.join(","))
}

fn field(text: &str) -> String {
    // Where the list separator is a semicolon, a spreadsheet starts a cell after each one too.
    let cells: Vec<_> = safe_line(text)
        .split(';')
        .map(|cell| {
            let is_formula = cell
                .trim_start_matches([' ', '"'])
                .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
            format!("{}{cell}", if is_formula { "'" } else { "" })
        })
        .collect();
    let text = cells.join(";");
    if text.contains([',', '"', ';']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
