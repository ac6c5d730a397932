//! Reading the cells of the chosen columns, on several threads.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;

use qkernel_runtime::{ensure_fits, with_threads, zeros};

use super::layout::Layout;
use super::marks::{self, Marks};
use super::records::Record;
use super::value::{loses_digits, truth};
use super::words::admit;
use crate::read::fault::{Fault, Outcome, line_of, quoted};

/// About what a cell takes as it is read and in the result, and what a word takes beside that.
const NUMBER_BYTES: usize = 16;
const WORD_BYTES: usize = 80;

/// The cells of the features and then of the label. A column's place is its index among these.
pub(super) struct Rows<'a> {
    pub layout: &'a Layout<'a>,
    width: usize,
    pieces: Vec<Piece>,
}

/// One thread's rows.
#[derive(Default)]
struct Piece {
    /// Row after row, with NaN for a cell that is no number.
    values: Vec<f64>,
    /// The text of those cells, by their place.
    words: BTreeMap<usize, csv::StringRecord>,
    starts: Vec<usize>,
    marks: Marks,
}

impl<'a> Rows<'a> {
    pub fn read(layout: &'a Layout) -> Outcome<Self> {
        let Layout { csv, start, columns, reader, .. } = layout;
        let (text, width) = (csv.text.as_bytes(), columns.chosen().count());
        // A row takes a line, and a byte or more for each cell.
        let most_rows = line_of(&csv.text, text.len()).min(text.len().div_ceil(width));
        let words = if reader.one_hot { width } else { reader.categories.len() + 1 };
        let row_bytes = NUMBER_BYTES * width + WORD_BYTES * words;
        ensure_fits(most_rows as f64 * row_bytes as f64, "reading it")?;
        let pieces = with_threads(8.0 * text.len() as f64, |threads| {
            let size = text.len() / if csv.spans_lines { 1 } else { threads.count() };
            let end =
                |&at: &usize| Some(at + size + memchr::memchr(b'\n', text.get(at + size..)?)? + 1);
            let shares = successors(Some(*start), end).map(|at| at..end(&at).unwrap_or(text.len()));
            threads.map(shares.collect::<Vec<_>>(), |bytes| {
                // Rounding down gives each piece some room to spare.
                let rows = most_rows / (text.len() / bytes.len().max(1)).max(1);
                read_piece(layout, bytes, rows * width)
            })
        });
        let rows = Self { layout, width, pieces: pieces.into_iter().collect::<Outcome<_>>()? };
        marks::check(layout, &rows.pieces.iter().map(|piece| &piece.marks).collect::<Vec<_>>())?;
        if rows.count() == 0 { Err(Fault::new("it has no rows of data")) } else { Ok(rows) }
    }

    pub fn count(&self) -> usize {
        self.pieces.iter().map(|piece| piece.starts.len()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.pieces.iter().flat_map(|piece| piece.values.chunks(self.width))
    }

    /// The offset at which each row starts.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.pieces.iter().flat_map(|piece| piece.starts.iter().copied())
    }

    pub fn values(&self, place: usize) -> impl Iterator<Item = f64> {
        self.iter().map(move |row| row[place])
    }

    /// The text of each NaN among those values.
    pub fn texts(&self, place: usize) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(move |piece| piece.words.get(&place)).flatten()
    }
}

fn read_piece(layout: &Layout, bytes: Range<usize>, likely_cells: usize) -> Outcome<Piece> {
    let Layout { csv, columns, .. } = layout;
    let mut piece = Piece { values: zeros(likely_cells)?, ..Piece::default() };
    piece.values.clear();
    csv.scan(bytes, |row| {
        // pandas writes a missing value as `""` where it would leave the line blank.
        let lone_quotes = columns.names.len() == 1 && csv.line(row).starts_with('"');
        if row.is_comment || (row.cell(0).is_empty() && row.width() == 0 && !lone_quotes) {
            return Ok(true);
        }
        check_width(layout, row)?;
        // Beside a column of row names, nothing else would give a spreadsheet's sums away.
        if row.cell(0).eq_ignore_ascii_case("total") && is_last_total(layout, row) {
            return Err(layout.blame(row.start, 0, row.cell(0), "heads a line of sums; remove it"));
        }
        for (place, column) in columns.chosen().enumerate() {
            let cell = row.cell(column);
            let number = piece.marks.parse(cell, row, column);
            let value = match Some(column) == columns.label {
                // A label that would lose digits stays a word.
                true => number.filter(|&number| !loses_digits(cell, number)),
                false => number.or_else(|| truth(cell)),
            };
            if value.is_none() {
                admit(layout, row, place, column)?;
                piece.words.entry(place).or_default().push_field(cell);
            }
            piece.values.push(value.unwrap_or(f64::NAN));
        }
        piece.starts.push(row.start);
        Ok(true)
    })?;
    Ok(piece)
}

fn is_last_total(Layout { csv, columns, .. }: &Layout, row: &Record) -> bool {
    !csv.text[row.end..].contains(char::is_alphanumeric) && columns.chosen().all(|at| at > 0)
}

/// Refuses a row that ends early, or that has a value outside the table's columns.
fn check_width(layout: &Layout, row: &Record) -> Outcome<()> {
    let Layout { csv, columns, .. } = layout;
    let (width, found) = (columns.names.len(), row.cells.len());
    let mut outside = columns.blank.iter().copied().chain(width..found);
    let surplus = outside.find(|&column| !row.cell(column).is_empty());
    let problem = match surplus.map(|column| (column, quoted(row.cell(column)))) {
        None if found >= width => return Ok(()),
        None => {
            let line = quoted(csv.line(row));
            format!("the row {line} ends after {found} of the table's {width} columns")
        }
        Some((column, cell)) if column < width => format!("{cell} is in an otherwise empty column"),
        Some((_, cell)) => format!(
            "{cell} is beyond the table's {width} column(s); a cell that holds {:?} needs quotes",
            csv.separator
        ),
    };
    Err(layout.fault(row.start, surplus.unwrap_or(found), problem))
}
