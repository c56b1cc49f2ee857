//! A column of secrets in CSV, or in a table as Markdown and database shells print it.

use std::ops::Range;

use super::Found;
use super::name::{Name, words};
use super::text::{first_line, is_among, line_before, range_of, without_gutter};
use super::value::{is_common, is_words, looks_secret};
use crate::model::SecretKind;

const SEPARATORS: [char; 4] = ['|', '\t', ',', ';'];
const ACCOUNTS: &str = "account email host login user username";

/// Adds the secrets of the table whose head has the name at `name`. Returns the offset up to which
/// it searched.
pub(super) fn find(text: &str, name: Range<usize>, found: &mut Vec<Found>) -> usize {
    let rest = first_line(&text[name.end..]);
    let end = name.end + rest.len();
    if let Some(value) = next_cell(text, name.clone(), rest) {
        found.push(Found::new(SecretKind::NamedValue, text, value));
        return name.end;
    }
    let is_heading = |cell: &str| {
        cell.len() <= 40
            && !cell.contains("import ")
            && !cell.starts_with("return ")
            && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ".contains(&byte))
    };
    if !is_heading(rest.split(SEPARATORS).next().unwrap_or_default().trim_end_matches('"')) {
        return name.end;
    }
    let line_start = name.start - line_before(text, name.start).len();
    let head = without_gutter(&text[line_start..end]);
    let Some(separator) = SEPARATORS.into_iter().find(|&it| head.trim().contains(it)) else {
        return end;
    };
    // Code puts a blank after its commas, and may end a line with one.
    let is_code = matches!(separator, ',' | ';')
        && (head.contains(", ") || head.trim_end().ends_with(separator));
    if is_code || !cells(head, separator).all(is_heading) {
        return end;
    }
    let columns: Vec<_> = cells(head, separator).map(Name::of).collect();
    // In a table of test results, `pass` heads a column of words, or is a cell in any row.
    let previous = line_before(text, line_start.saturating_sub(1));
    let is_below_row =
        !previous.contains(", ") && cells(previous, separator).count() == columns.len();
    let has_users = words(head).any(|word| is_among(ACCOUNTS, &word.to_ascii_lowercase()));
    let takes_words = |class| !is_below_row && (class != Name::ShortPassword || has_users);
    let mut end = end;
    for line in text[end..].lines().skip(1) {
        let row: Vec<_> = cells(without_gutter(line), separator).take(columns.len() + 1).collect();
        if line.contains('-') && !without_gutter(line).contains(char::is_alphanumeric) {
            continue;
        } else if row.len() != columns.len() {
            break;
        }
        for (class, cell) in columns.iter().zip(row) {
            let is_remark = is_words(cell) && (cell.contains(' ') || is_common(cell));
            let fits = |class: Name| class.fits(cell) && (takes_words(class) || looks_secret(cell));
            if class.is_some_and(fits) && !is_remark {
                found.push(Found::new(SecretKind::NamedValue, text, cell));
            }
        }
        end = range_of(text, line).end;
    }
    end
}

/// The value in a row such as `DB_PASSWORD,…`, of a table that has its names in a column.
fn next_cell<'a>(text: &str, name: Range<usize>, rest: &'a str) -> Option<&'a str> {
    let rest = rest.strip_prefix('"').unwrap_or(rest);
    let separator = rest.chars().next().filter(|char| matches!(char, ',' | '\t'))?;
    let value = cells(&rest[1..], separator).next().filter(|_| !rest[1..].starts_with(' '))?;
    let before = without_gutter(line_before(text, name.start));
    let is_row = !before.contains(['(', '[', '{', '=']);
    let is_value = looks_secret(value) && Name::of(value).is_none() && !value.ends_with([')', ';']);
    (is_row && is_value && Name::in_text(text, name)?.fits(value)).then_some(value)
}

fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let cells = line.split(move |char| {
        is_quoted ^= char == '"';
        char == separator && !is_quoted
    });
    cells.map(|cell| cell.trim().trim_matches(['"', '`', '\u{FEFF}']))
}
