//! Row numbers and identifiers, which would leak the labels of a file that is sorted by them.

use std::collections::HashSet;

use super::layout::Layout;
use super::records::Record;
use super::rows::Rows;
use super::value::{is_digits, is_integer, is_numeric};
use crate::read::fault::Outcome;
use crate::read::row_numbers;

/// A name of these words alone, such as `S.No` or `Sample code number`, suggests an identifier. One
/// that only ends in one, such as `Reynolds number`, leaves a doubt.
const NAMING_WORDS: &str = "case code idx index instance key name names no nr num number obs \
    observation patient record row rownum rownumber s sample serial sl sr subject";

/// The words of a name, in lower case. `PassengerId` is two words, and `COVID` is one.
fn words(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().collect();
    let joined = |a: &char, b: &char| {
        a.is_alphanumeric() && b.is_alphanumeric() && !(a.is_lowercase() && b.is_uppercase())
    };
    let words = characters.chunk_by(joined).filter(|word| word[0].is_alphanumeric());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

fn is_naming(word: &String) -> bool {
    NAMING_WORDS.split(' ').any(|naming| naming == word)
}

/// Whether the name of `column` and the `rows` below it show it to be an identifier.
pub(super) fn is_named(names: &[String], column: usize, is_first: bool, rows: &[Record]) -> bool {
    let (name, words) = (&names[column], words(&names[column]));
    let cells = || rows.iter().map(|row| row.cell(column));
    let is_x = name == "X" && names.len() > 2 && !names.iter().any(|name| name == "Y");
    match name.to_lowercase().as_str() {
        // R and pandas give these names to row names that they have read back as a column.
        "rownames" | "row.names" | "...1" => true,
        name if name.starts_with("unnamed: 0") => true,
        "" => is_first && cells().all(is_whole_or_word),
        // An identifier may repeat, as a patient's does.
        _ if words.iter().any(|word| word == "id" || word == "uuid") => {
            cells().all(is_whole_or_word)
        }
        // R's `X` may be a coordinate, and a long word such as `USERID` may be `steroid`.
        _ if is_x
            || words.iter().any(|word| word.ends_with("id") && word.len() > "lipid".len()) =>
        {
            is_first && are_distinct(rows, column) && cells().is_sorted_by_key(|c| (c.len(), c))
        }
        _ => words.iter().all(is_naming) && are_distinct(rows, column),
    }
}

fn is_whole_or_word(cell: &str) -> bool {
    is_integer(cell.trim_end_matches(".0")) || !is_numeric(cell)
}

/// Whether `column` gives over nine in ten of the `rows` a whole number or a word of their own.
pub(super) fn are_distinct(rows: &[Record], column: usize) -> bool {
    let cells: HashSet<&str> = rows.iter().map(|row| row.cell(column)).collect();
    cells.iter().all(|cell| is_whole_or_word(cell)) && 10 * cells.len() > 9 * rows.len()
}

/// Refuses a feature that may be an identifier, where its name does not settle the matter.
pub(super) fn refuse_doubtful(rows: &Rows) -> Outcome<()> {
    let (Layout { sample, columns, .. }, count) = (rows.layout, rows.count());
    for (place, column) in row_numbers::open_to_doubt(columns, count) {
        // A decimal point marks data, but `numpy.savetxt` gives one to everything in a table.
        let is_plain = sample.iter().all(|row| is_digits(row.cell(column)));
        if !is_plain && (columns.named || columns.label.is_none()) {
            continue;
        }
        let name = &columns.names[column];
        let is_suspect = match columns.named {
            true => words(name).last().is_some_and(|word| is_naming(word) || word.ends_with("id")),
            false => place == 0 && is_plain,
        };
        if row_numbers::may_be(rows.values(place), count)
            || (is_suspect && are_distinct(sample, column))
        {
            return Err(rows.layout.fault(sample[0].start, column, row_numbers::doubt(name)));
        }
    }
    Ok(())
}
