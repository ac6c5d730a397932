//! Cells that are not numbers: where they may stand, and the words that they spell.

use std::collections::BTreeMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::identifiers::are_distinct;
use super::layout::Layout;
use super::records::Record;
use super::rows::Rows;
use super::value::{is_infinite, is_integer, is_missing, is_numeric, tidy};
use crate::read::Missing;
use crate::read::fault::{Outcome, line_of, quoted};
use crate::read::row_numbers::MANY_ROWS;
use crate::{Label, Labels};

/// Refuses a cell that is no number, unless it is a label or the reader's settings allow it.
pub(super) fn admit(layout: &Layout, row: &Record, place: usize, column: usize) -> Outcome<()> {
    let Layout { reader, sample, columns, .. } = layout;
    let (cell, is_label) = (row.cell(column), Some(column) == columns.label);
    let cells = || sample.iter().map(|row| row.cell(column));
    let is_first = sample.len() > 1 && row.start == sample[0].start;
    let is_serial = || sample.len() >= MANY_ROWS || cells().all(|c| c.ends_with(char::is_numeric));
    let problem = match is_missing(cell) {
        true if reader.missing != Missing::Refuse => return Ok(()),
        true if is_label => {
            let problem = format!("the label is {}; {}", quoted(cell), Missing::REMEDY);
            return Err(layout.fault(row.start, column, problem));
        }
        true => &format!("is a missing value; {}", Missing::REMEDY),
        _ if is_infinite(cell) => "is infinite, but every value must be finite",
        _ if is_label || reader.categories.contains_key(&place) => return Ok(()),
        _ if is_first && cells().skip(1).all(is_numeric) => match columns.named {
            true if row.numbers().any(|cell| !is_integer(cell)) => "is not a number",
            true => "is not a number; remove a line of units",
            false => "is not a number; if this line is a header, set `Reader::header`",
        },
        _ if has_thousands(cell) && !(reader.one_hot && columns.kept.contains(&column)) => {
            "is not a plain number; save it without thousands separators"
        }
        _ if reader.one_hot => return Ok(()),
        _ if cells().any(|cell| cell.contains(['.', ',']) && is_numeric(cell)) => "is not a number",
        _ if is_serial() && are_distinct(sample, column) => &format!(
            "is not a number; leave column {} out with `Reader::ignore`",
            quoted(&columns.names[column])
        ),
        _ => {
            "is not a number; set `Reader::one_hot` to encode a column of categories, \
            or leave it out with `Reader::ignore`"
        }
    };
    Err(layout.blame(row.start, column, cell, problem))
}

fn has_thousands(cell: &str) -> bool {
    let separators = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];
    cell.ends_with(char::is_numeric) && is_integer(&cell.replace(separators, ""))
}

/// Numbers if no label is a word. They are empty if no label was asked for.
pub(super) fn labels(rows: &Rows) -> Outcome<Labels> {
    let place = rows.layout.columns.features.len();
    Ok(match rows.layout.columns.label {
        Some(column) if any(rows, place) => Labels::Words(of(rows, place, column)?),
        label => label.iter().flat_map(|_| rows.values(place)).collect(),
    })
}

pub(super) fn any(rows: &Rows, place: usize) -> bool {
    !rows.texts(place).all(is_missing)
}

/// Each cell of a column as a word. `1.0` is written `1`, and a missing value is empty.
pub(super) fn of(rows: &Rows, place: usize, column: usize) -> Outcome<Vec<Arc<str>>> {
    let (layout, mut texts) = (rows.layout, rows.texts(place));
    let (mut known, mut spellings) = (BTreeMap::new(), BTreeMap::new());
    let words = rows.values(place).zip(rows.starts()).map(|(value, start)| {
        let Some(text) = value.is_nan().then(|| texts.next()).flatten() else {
            return Ok(Label::Number(value).to_string().into());
        };
        if let Some(word) = known.get(text) {
            return Ok(Arc::clone(word));
        }
        let word: Arc<str> = if is_missing(text) { "".into() } else { tidy(text).into() };
        let (offset, first) = spellings.entry(loosely(&word)).or_insert((start, word.clone()));
        if *first != word && !layout.reader.exact_labels {
            let (first, line) = (quoted(first), line_of(&layout.csv.text, *offset));
            let remedy = "use one spelling, or set `Reader::exact_labels` if they are two classes";
            let problem = format!("is spelt {first} on line {line}; {remedy}");
            return Err(layout.blame(start, column, text, &problem));
        }
        Ok(known.entry(text).or_insert(word).clone())
    });
    words.collect()
}

/// What slips of typing leave unchanged. Single letters are classes in their own right.
fn loosely(word: &str) -> String {
    match word.chars().count() {
        1 => word.to_owned(),
        _ => word.nfkc().collect::<String>().trim_end_matches(['.', '\0']).to_lowercase(),
    }
}
