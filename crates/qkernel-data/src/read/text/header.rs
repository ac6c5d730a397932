//! Telling titles, comments and the header from the rows of a delimited file.

use super::records::Record;
use super::value::{is_digits, is_infinite, is_integer, is_missing, is_numeric, tidy};

/// `numpy.savetxt` writes its header as a comment just above the rows, so that one is kept.
pub(super) fn drop_comments(records: &mut Vec<Record>) {
    let first = records.iter().position(|record| !record.is_comment && record.has_number());
    if let Some([.., above, row]) = first.map(|first| &mut records[..=first])
        && above.is_comment
    {
        let is_mark = above.cell(0) == "#" && above.cells.len() > row.cells.len();
        let cells = above.cells.iter().skip(is_mark.into());
        above.cells = cells.map(|cell| cell.trim_start_matches("# ")).collect();
        above.is_comment = above.cells.len() != row.cells.len() || above.filled().all(is_numeric);
    }
    records.retain(|record| !record.is_comment);
}

/// Whether `record` holds words, and not numbers or what is left of broken ones.
fn is_words(record: &Record) -> bool {
    let is_word = |cell: &&str| {
        let numeral = cell.starts_with(|first: char| first.is_numeric() || "+-−.".contains(first));
        let end = cell.rsplit(' ').next().unwrap_or(cell);
        !(numeral || (is_numeric(end) && !is_integer(end)) || is_missing(cell) || is_infinite(cell))
    };
    !record.has_number() && 2 * record.filled().filter(is_word).count() >= record.filled().count()
}

/// How many records at the top are single cells of words that name no column.
pub(super) fn count_titles(records: &[Record]) -> usize {
    let wide = records.iter().any(|record| record.has_number() && record.filled().count() > 1);
    let is_title = |pair: &&[Record]| {
        let set_apart = pair[1].start > pair[0].end && is_words(&pair[1]);
        let lone_words = is_words(&pair[0]) && pair[0].filled().count() == 1;
        // pandas heads a series with `,name`.
        let is_series = pair[1].has_number() && pair[0].width() == pair[1].width();
        pair[0].cell(0).starts_with("sep=") || (lone_words && !is_series && (wide || set_apart))
    };
    records.windows(2).take_while(is_title).count()
}

/// The record that names the columns: the one with the `wanted` name, or else the fullest record
/// of words above the numbers. Whatever is above it is a title, and whatever is below must be rows.
pub(super) fn find(records: &[Record], titles: usize, wanted: Option<&str>) -> Option<usize> {
    let most = records.iter().map(|record| record.numbers().count()).max()?;
    let first_row = records.iter().position(|record| 2 * record.numbers().count() > most);
    let fullest = |fits: &dyn Fn(&Record) -> bool| {
        let candidates = (titles..=first_row.unwrap_or(records.len() - 1)).rev();
        candidates.filter(|&at| fits(&records[at])).max_by_key(|&at| records[at].filled().count())
    };
    let key = |name: &str| tidy(name).to_lowercase();
    (wanted.filter(|name| !is_numeric(name)).map(key))
        .and_then(|wanted| fullest(&|record| record.filled().any(|cell| key(cell) == wanted)))
        .or_else(|| fullest(&is_words))
        // pandas heads a data frame without names with `,0,1,2`.
        .or_else(|| fullest(&|record| record.cell(0).is_empty() && counts_up(record, 1)))
}

/// Whether the cells from column `first` on are 0, 1, 2 and so on.
fn counts_up(record: &Record, first: usize) -> bool {
    (first..record.width()).all(|column| record.cell(column) == (column - first).to_string())
}

/// Whether the first row looks like `0,1,2` or a list of years or wavelengths, unlike the others.
pub(super) fn may_be_numbers(rows: &[Record]) -> bool {
    let [first, others @ ..] = rows else { return false };
    let stands_out = !others.iter().any(|row| row.filled().all(is_integer));
    let ascends = first.filled().is_sorted_by(|a, b| (a.len(), a) < (b.len(), b));
    let is_list = (0..first.width()).all(|column| is_digits(first.cell(column))) && ascends;
    match counts_up(first, 0) {
        true => !others.is_empty() && (stands_out || first.width() >= 6),
        false => is_list && stands_out && first.width() >= 3 && others.len() >= 3,
    }
}
