//! Where the header and the rows of a text file are, and what its columns hold.

use std::collections::HashSet;

use super::dialect::Csv;
use super::records::Record;
use super::sample::{Sample, has_number};
use super::value::{is_digits, is_infinite, is_integer, is_missing, is_numeric, tidy};
use crate::read::Reader;
use crate::read::columns::Columns;
use crate::read::fault::{Fault, Outcome};

pub(super) struct Layout<'a> {
    pub csv: Csv<'a>,
    /// The offset at which the rows begin.
    pub start: usize,
    pub columns: Columns,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, reader: &Reader, label: Option<&str>) -> Outcome<Self> {
        let Sample { csv, records, .. } = Sample::of(text, reader, label.is_none())?;
        let mut names = reader.columns.iter().flatten().chain(&reader.ignored);
        let titles = count_titles(&records);
        let found = find_header(&records, titles, label.or(names.next().map(String::as_str)));
        let header = match reader.header {
            None => found,
            Some(true) => found.or((titles < records.len()).then_some(titles)),
            Some(false) => None,
        };
        let (above, rows) = records.split_at(header.map_or(titles, |header| header + 1));
        let columns = match header {
            Some(header) => named_columns(&csv, reader, &records[header], rows)?,
            None if reader.header.is_none() && may_start_with_numbered_header(rows) => {
                let problem = "these whole numbers may be column names or a row of data; \
                    use words for names or a decimal point for data, or set `Reader::header`";
                return Err(Fault::at(&csv.text, rows[0].start, None, problem));
            }
            None => unnamed_columns(rows)?,
        };
        let start = above.last().map_or(0, |last| last.end);
        Ok(Self { csv, start, columns: columns.choose(reader, label)? })
    }

    /// A fault in the `column` of the row that starts at byte `start`.
    pub fn fault(&self, start: usize, column: usize, problem: String) -> Fault {
        Fault::at(&self.csv.text, start, Some(column), problem)
    }
}

/// Whether `record` holds words, and not numbers or what is left of broken ones.
fn is_words(record: &Record) -> bool {
    let is_word = |cell: &&str| {
        let numeral = cell.starts_with(|first: char| first.is_numeric() || "+-−.".contains(first));
        let remark =
            cell.rsplit_once(' ').is_some_and(|(_, end)| is_numeric(end) && !is_integer(end));
        !(numeral || remark || is_missing(cell) || is_infinite(cell))
    };
    !has_number(record) && 2 * record.filled().filter(is_word).count() >= record.filled().count()
}

/// How many records at the top are comments, or single cells of words that name no column.
fn count_titles(records: &[Record]) -> usize {
    let wide = records.iter().any(|record| has_number(record) && record.filled().count() > 1);
    let is_title = |(index, record): &(usize, &Record)| {
        let set_apart =
            records.get(index + 1).is_some_and(|next| next.start > record.end && is_words(next));
        let lone_words = is_words(record) && record.filled().count() == 1;
        ["# ", "sep="].iter().any(|start| record.cell(0).starts_with(start))
            || (lone_words && (wide || set_apart))
    };
    records.iter().enumerate().take_while(is_title).count()
}

/// The record that names the columns: the one with the `wanted` name, or else the fullest record
/// of words above the numbers. Whatever is above it is a title, and whatever is below must be rows.
fn find_header(records: &[Record], titles: usize, wanted: Option<&str>) -> Option<usize> {
    let numbers = |record: &Record| record.filled().filter(|cell| is_numeric(cell)).count();
    let most = records.iter().map(numbers).max()?;
    let first_row = records.iter().take_while(|record| 2 * numbers(record) <= most).count();
    let fullest = |fits: &dyn Fn(usize) -> bool| {
        let candidates = (0..records.len().min(first_row + 1)).rev().filter(|&index| fits(index));
        candidates.max_by_key(|&index| records[index].filled().count())
    };
    let width = records.get(first_row).map(|row| row.cells.len());
    // `numpy.savetxt` writes its header as a comment, just above the rows.
    let may_name = |index: usize| {
        index >= titles || (index + 1 == first_row && Some(records[index].cells.len()) == width)
    };
    let key = |name: &str| tidy(name).to_lowercase();
    let has = |index: usize, wanted: &str| records[index].filled().any(|cell| key(cell) == wanted);
    (wanted.filter(|name| !is_numeric(name)).map(key))
        .and_then(|wanted| fullest(&|index| may_name(index) && has(index, &wanted)))
        .or_else(|| fullest(&|index| may_name(index) && is_words(&records[index])))
        // pandas heads a data frame without names with `,0,1,2`.
        .or_else(|| fullest(&|i| records[i].cell(0).is_empty() && counts_up(&records[i], 1)))
}

/// Whether the cells from column `first` on are 0, 1, 2 and so on.
fn counts_up(record: &Record, first: usize) -> bool {
    record.cells.iter().skip(first).enumerate().all(|(index, cell)| cell == index.to_string())
}

/// Whether the first row looks like `0,1,2` or a list of years or wavelengths, unlike the others.
fn may_start_with_numbered_header(rows: &[Record]) -> bool {
    let [first, others @ ..] = rows else { return false };
    if others.is_empty() || !first.cells.iter().all(is_digits) {
        return false;
    }
    let stands_out = !others.iter().any(|row| row.filled().all(is_integer));
    if counts_up(first, 0) {
        return stands_out || first.cells.len() >= 6;
    }
    let ascends = first.filled().is_sorted_by(|a, b| (a.len(), a) < (b.len(), b));
    stands_out && ascends && first.cells.len() >= 3 && others.len() >= 3
}

fn is_blank(rows: &[Record], column: usize) -> bool {
    rows.iter().all(|row| row.cell(column).is_empty())
}

fn unnamed_columns(rows: &[Record]) -> Outcome<Columns> {
    // The width is the median, so that a ragged first row is the one that is blamed.
    let mut widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() / 2).copied().unwrap_or(1);
    let mut columns = Columns::numbered(width)?;
    // Only a margin is blank. A gap between values is a missing value.
    let margin = (0..width - 1).take_while(|&column| is_blank(rows, column)).count();
    columns.blank.extend(columns.features.drain(..margin));
    Ok(columns)
}

fn named_columns(csv: &Csv, reader: &Reader, header: &Record, rows: &[Record]) -> Outcome<Columns> {
    let Csv { text, separator, .. } = csv;
    let mut names: Vec<String> = header.cells.iter().map(tidy).collect();
    names[0] = names[0].strip_prefix("# ").unwrap_or(&names[0]).to_owned();
    // R's `write.table` gives its quoted row names no cell in the header.
    let has_row_name =
        |row: &Record| row.cells.len() == names.len() + 1 && text[row.start..].starts_with('"');
    if *separator == ' ' && names[0] == "#" {
        names.remove(0);
    } else if !rows.is_empty() && rows.iter().all(has_row_name) && names_rows(rows, 0) {
        names.insert(0, String::new());
    }
    let first_filled = (0..names.len()).find(|&column| !is_blank(rows, column));
    let (mut features, mut blank) = (Vec::new(), Vec::new());
    for (column, name) in names.iter().map(|name| name.to_lowercase()).enumerate() {
        let may_be_index = matches!(&*name, "" | "id" | "index") && Some(column) == first_filled;
        // pandas gives this name to an index that it has read back as a column.
        if name.starts_with("unnamed: 0") || (may_be_index && names_rows(rows, column)) {
            continue;
        } else if !name.is_empty() {
            features.push(column);
        } else if is_blank(rows, column) {
            blank.push(column);
        } else if reader.columns.is_none() {
            let problem = "this column has values but no name";
            return Err(Fault::at(text, header.start, Some(column), problem));
        }
    }
    Ok(Columns { names, named: true, features, blank, label: None })
}

/// Whether `column` gives each row a whole number or a word of its own, as an index does.
fn names_rows(rows: &[Record], column: usize) -> bool {
    let mut seen = HashSet::new();
    let mut cells = rows.iter().map(|row| row.cell(column));
    cells.all(|cell| (is_integer(cell) || !is_numeric(cell)) && seen.insert(cell))
}
