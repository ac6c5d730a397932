//! Where the header and the rows of a text file are, and what its columns hold.

use std::collections::HashSet;

use super::sample::{Record, Sample};
use super::store::Text;
use super::value::{is_digits, is_integer, is_numeric, tidy};
use crate::read::Reader;
use crate::read::columns::{Columns, Role};
use crate::read::fault::{Fault, Outcome};

pub(super) struct Layout {
    pub separator: u8,
    /// The offset at which the rows begin.
    pub start: usize,
    pub columns: Columns,
}

impl Layout {
    pub fn of(text: &Text, reader: &Reader, label: Option<&str>) -> Outcome<Self> {
        let (head, one_column) = (text.head(), label.is_none());
        if head.len() < text.len()
            && let Ok(sample @ Sample { full: true, .. }) = Sample::of(head, reader, one_column)
        {
            return Self::from_sample(head, sample, reader, label);
        }
        let whole = text.whole()?;
        if whole.trim_start().is_empty() {
            return Err(Fault::new("it is empty"));
        }
        Self::from_sample(&whole, Sample::of(&whole, reader, one_column)?, reader, label)
    }

    fn from_sample(
        text: &str,
        sample: Sample,
        reader: &Reader,
        label: Option<&str>,
    ) -> Outcome<Self> {
        let Sample { separator, records, .. } = sample;
        let wanted = label.or(reader
            .columns
            .iter()
            .flatten()
            .chain(&reader.ignored)
            .next()
            .map(String::as_str));
        let titles = count_titles(&records);
        let header = match reader.header {
            Some(false) => None,
            Some(true) => {
                find_header(&records, titles, wanted).or((titles < records.len()).then_some(titles))
            }
            None => find_header(&records, titles, wanted),
        };
        let (start, mut columns) = match header {
            Some(header) => {
                (records[header].end, named_columns(text, reader, separator, &records[header..])?)
            }
            None => {
                let rows = &records[titles..];
                if reader.header.is_none() && may_start_with_numbered_header(rows) {
                    let problem = "these whole numbers may be column names or a row of data; \
                        use words for names or a decimal point for data, or set `Reader::header`";
                    return Err(Fault::at(text, rows[0].start, None, problem));
                }
                (records[..titles].last().map_or(0, |title| title.end), unnamed_columns(rows)?)
            }
        };
        columns.choose(reader, label)?;
        Ok(Self { separator, start: start.min(text.len()), columns })
    }
}

/// How many records at the top are comments, or single cells of words that name no column.
fn count_titles(records: &[Record]) -> usize {
    let wide = records.iter().any(|record| record.numbers > 0 && record.filled().count() > 1);
    let is_title = |(index, record): &(usize, &Record)| {
        let set_apart =
            records.get(index + 1).is_some_and(|next| next.start > record.end && next.is_words());
        let lone_words = record.is_words() && record.filled().count() == 1;
        ["# ", "sep="].iter().any(|start| record.cell(0).starts_with(start))
            || (lone_words && (wide || set_apart))
    };
    records.iter().enumerate().take_while(is_title).count()
}

/// The record that names the columns: the one with the `wanted` name, or else the fullest record
/// of words above the numbers. Whatever is above it is a title, and whatever is below must be rows.
fn find_header(records: &[Record], titles: usize, wanted: Option<&str>) -> Option<usize> {
    let most = records.iter().map(|record| record.numbers).max()?;
    let first_row =
        records.iter().position(|record| 2 * record.numbers > most).unwrap_or(records.len());
    let fullest = |fits: &dyn Fn(usize) -> bool| {
        let candidates = (0..records.len().min(first_row + 1)).rev().filter(|&index| fits(index));
        candidates.max_by_key(|&index| records[index].filled().count())
    };
    let width = records.get(first_row).map(|row| row.cells.len());
    // `numpy.savetxt` writes its header as a comment.
    let is_commented =
        |index: usize| index + 1 == first_row && Some(records[index].cells.len()) == width;
    let may_name = |index: usize| index >= titles || is_commented(index);

    let wanted = wanted.filter(|name| !is_numeric(name)).map(|name| tidy(name).to_lowercase());
    let has = |index: usize, wanted: &str| {
        records[index].filled().any(|cell| tidy(cell).to_lowercase() == wanted)
    };
    wanted
        .and_then(|wanted| fullest(&|index| may_name(index) && has(index, &wanted)))
        .or_else(|| fullest(&|index| may_name(index) && records[index].is_words()))
        .or_else(|| fullest(&|index| is_pandas_default(&records[index])))
}

/// The header `,0,1,2` of a data frame without names.
fn is_pandas_default(record: &Record) -> bool {
    record.cell(0).is_empty() && counts_from_zero(&record.cells[1..])
}

fn counts_from_zero(cells: &[impl AsRef<str>]) -> bool {
    cells.iter().enumerate().all(|(index, cell)| cell.as_ref() == index.to_string())
}

/// Whether the first row looks like `0,1,2` or a list of years or wavelengths, unlike the others.
fn may_start_with_numbered_header(rows: &[Record]) -> bool {
    let [first, others @ ..] = rows else { return false };
    if others.is_empty() || !first.cells.iter().all(|cell| is_digits(cell)) {
        return false;
    }
    let stands_out = !others.iter().any(|row| row.filled().all(is_integer));
    if counts_from_zero(&first.cells) {
        return stands_out || first.cells.len() >= 6;
    }
    let ascends = first.cells.is_sorted_by(|a, b| (a.len(), a) < (b.len(), b));
    stands_out && ascends && first.cells.len() >= 3 && others.len() >= 3
}

fn is_blank(rows: &[Record], column: usize) -> bool {
    rows.iter().all(|row| row.cell(column).is_empty())
}

fn unnamed_columns(rows: &[Record]) -> Outcome<Columns> {
    // The median, so that a ragged first row is the one that is blamed.
    let mut widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    let mut columns = Columns::numbered(widths.get(widths.len() / 2).copied().unwrap_or(1))?;
    // A margin is blank. A gap between values is a missing value.
    let margin = (0..columns.roles.len() - 1).take_while(|&column| is_blank(rows, column)).count();
    columns.roles[..margin].fill(Role::Blank);
    Ok(columns)
}

/// The columns under the header `records[0]`.
fn named_columns(
    text: &str,
    reader: &Reader,
    separator: u8,
    records: &[Record],
) -> Outcome<Columns> {
    let (header, rows) = (&records[0], &records[1..]);
    let mut names: Vec<String> = header.cells.iter().map(|name| tidy(name)).collect();
    if let Some(uncommented) = names[0].strip_prefix("# ") {
        names[0] = uncommented.to_owned();
    }
    // R's `write.table` gives its quoted row names no cell in the header.
    let has_row_name =
        |row: &Record| row.cells.len() == names.len() + 1 && text[row.start..].starts_with('"');
    if separator == b' ' && names[0] == "#" {
        names.remove(0);
    } else if !rows.is_empty() && rows.iter().all(has_row_name) && names_rows(rows, 0) {
        names.insert(0, String::new());
    }
    let first_filled = (0..names.len()).find(|&column| !is_blank(rows, column));
    let role = |(column, name): (usize, &String)| {
        let name = name.to_lowercase();
        let may_be_index = matches!(&*name, "" | "id" | "index") && Some(column) == first_filled;
        // pandas gives this name to an index that it has read back as a column.
        let was_index = name.starts_with("unnamed: 0");
        if name.is_empty() && is_blank(rows, column) {
            Ok(Role::Blank)
        } else if was_index || (may_be_index && names_rows(rows, column)) {
            Ok(Role::Skipped)
        } else if name.is_empty() && reader.columns.is_none() {
            Err(Fault::at(text, header.start, Some(column), "this column has values but no name"))
        } else {
            Ok(Role::Feature(0))
        }
    };
    let roles = names.iter().enumerate().map(role).collect::<Outcome<_>>()?;
    Ok(Columns { names, roles, named: true })
}

/// Whether `column` gives each row a whole number or a word of its own, as an index does.
fn names_rows(rows: &[Record], column: usize) -> bool {
    let mut seen = HashSet::new();
    rows.iter()
        .map(|row| row.cell(column))
        .all(|cell| (is_integer(cell) || !is_numeric(cell)) && seen.insert(cell))
}
