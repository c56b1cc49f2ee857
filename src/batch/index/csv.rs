//! `index.csv`, for a spreadsheet, in which no cell is a formula.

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
    writeln!(out, "{}", COLUMNS.map(|(name, _)| name).join(","))?;
    let line = |row| {
        COLUMNS.map(|(_, cell)| cell(row).map(|text| field(&text)).unwrap_or_default()).join(",")
    };
    rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))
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
