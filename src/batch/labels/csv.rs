//! A labels file as a spreadsheet saves it.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::entries::{Entry, in_line};
use crate::error::Refusal;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// A line that is put after the text. A quote that is never closed takes it into its cell.
const END: &str = "end";

pub(super) fn entries(text: &str) -> Result<Vec<Entry>, Refusal> {
    let ended = format!("{text}\n{END}");
    // The header is the first row that has a `path` cell, so a title may stand above it.
    let headers = SEPARATORS.into_iter().filter_map(|separator| {
        let mut rows = rows(&ended, separator);
        let (offset, header, path) = rows.by_ref().find_map(|(offset, row)| {
            let path = row.iter().position(|cell| cell.eq_ignore_ascii_case("path"))?;
            (row.len() > 1).then_some((offset, row, path))
        })?;
        Some((offset, header, path, rows))
    });
    let Some((_, header, path, rows)) = headers.min_by_key(|(offset, ..)| *offset) else {
        return Err(Refusal::new(
            "it is no JSON object, and no CSV with a `path` column beside its labels",
            "begin JSON with `{`, or a CSV with a row such as `path,passed,task,model`",
        ));
    };

    let mut rows: Vec<_> = rows.collect();
    if let Some((offset, _)) = rows.pop().filter(|(_, last)| *last != [END][..]) {
        let unclosed = Refusal::new("a quote is never closed", "close it, or remove it");
        return Err(in_line(&ended, offset, unclosed));
    }
    rows.retain(|(_, row)| *row != header && row.iter().any(|cell| !cell.is_empty()));
    let entry = |(offset, row): (usize, StringRecord)| {
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let problem = format!("it has {} cells, and the header {}", row.len(), header.len());
            let advice = "put quotes around a cell that holds the separator";
            return Err(in_line(&ended, offset, Refusal::new(problem, advice)));
        }
        let cells = header.iter().zip(&row).enumerate().filter(|(column, _)| *column != path);
        let labels = cells.map(|(_, (key, value))| (key.to_owned(), value.to_owned())).collect();
        Ok(Entry { offset, path: row.get(path).unwrap_or_default().to_owned(), labels })
    };
    rows.into_iter().map(entry).collect()
}

/// Each row, after the offset of its first byte.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // With rows of any length from text in memory, the reader has nothing to fail on.
    builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok).map(|row| {
        // Its position lies before the blank lines that the reader skipped.
        let rest = &text[row.position().map_or(0, |position| position.byte() as usize)..];
        (text.len() - rest.trim_start_matches(['\r', '\n']).len(), row)
    })
}
