//! Reading the rows of a text file, with the one decimal mark that fits them all.

use std::iter::successors;
use std::ops::Range;

use csv::StringRecord;
use ndarray::Array2;
use qkernel_runtime::{ensure_fits, with_threads, zeros};

use super::labels;
use super::layout::Layout;
use super::records::{Record, Records};
use super::value::{Mark, has_sure_decimal_comma, is_infinite, is_missing, is_numeric};
use crate::Dataset;
use crate::read::Reader;
use crate::read::fault::{Fault, Outcome, line_of, quoted};

/// About what a row's label takes, as a cell and then as a word.
const LABEL_BYTES: usize = 96;

/// One thread's rows, with their labels as they are written and the offsets at which they start.
#[derive(Default)]
pub(super) struct Piece {
    values: Vec<f64>,
    pub labels: StringRecord,
    pub starts: Vec<usize>,
}

/// A number with the other decimal mark, its row's offset and its column.
struct Contradiction(String, usize, usize);
type Attempt<T> = Outcome<Result<T, Contradiction>>;

pub(super) fn read(layout: &Layout, reader: &Reader) -> Outcome<Dataset> {
    let mark = if reader.decimal_comma == Some(true) { Mark::Comma } else { Mark::Point };
    let Contradiction(cell, start, column) = match attempt(layout, reader, mark)? {
        Ok(data) => return Ok(data),
        Err(contradiction) => contradiction,
    };
    let number = quoted(&cell);
    let problem = if reader.decimal_comma.is_some() {
        format!("{} does not have the decimal mark that was set", named(layout, &cell, column))
    } else {
        match attempt(layout, reader, Mark::Comma)? {
            Ok(data) if commas_are_decimal(layout)? => return Ok(data),
            Ok(_) => format!(
                "the comma in {number} may mark decimals or thousands; \
                set `Reader::decimal_comma`, or save the numbers without thousands separators"
            ),
            Err(Contradiction(other, start, _)) => format!(
                "{number} has a comma, but {} on line {} has a point; \
                use one decimal mark and no thousands separators",
                quoted(&other),
                line_of(&layout.csv.text, start)
            ),
        }
    };
    Err(layout.fault(start, column, problem))
}

fn commas_are_decimal(Layout { csv, start, columns }: &Layout) -> Outcome<bool> {
    // Semicolons are what spreadsheets write where the comma is the decimal mark.
    let mut sure = csv.separator == ';' && columns.names.len() > 1;
    let mut rows = Records::new(csv, *start..csv.text.len());
    while !sure && let Some(row) = rows.next()? {
        sure = row.filled().any(has_sure_decimal_comma);
    }
    Ok(sure)
}

fn attempt(layout: &Layout, reader: &Reader, mark: Mark) -> Attempt<Dataset> {
    let (text, features) = (&layout.csv.text, layout.columns.features.len());
    // A row takes a line, and two bytes or more for each value. Joining the pieces copies it.
    let most_rows = line_of(text, text.len()).min(text.len().div_ceil(2 * features));
    let row_bytes =
        2 * size_of::<f64>() * features + layout.columns.label.map_or(0, |_| LABEL_BYTES);
    ensure_fits(most_rows as f64 * row_bytes as f64, "reading it")?;
    let pieces = with_threads(8.0 * text.len() as f64, |threads| {
        threads.map(shares(layout, threads.count()), |bytes| read_piece(layout, mark, bytes))
    });
    let pieces: Vec<Piece> = match pieces.into_iter().collect::<Attempt<_>>()? {
        Ok(pieces) => pieces,
        Err(contradiction) => return Ok(Err(contradiction)),
    };
    let mut values: Vec<f64> = zeros(pieces.iter().map(|piece| piece.values.len()).sum())?;
    values.clear();
    pieces.iter().for_each(|piece| values.extend(&piece.values));
    if values.is_empty() {
        return Err(Fault::new("it has no rows of data"));
    }
    let x = Array2::from_shape_vec((values.len() / features, features), values);
    let y = labels::of(layout, reader, &pieces, mark)?;
    Ok(Ok(Dataset { x: x.expect("every row is whole"), y }))
}

/// At most `count` runs of whole rows. Rows with quotes make one, since a cell may span lines.
fn shares(Layout { csv, start, .. }: &Layout, count: usize) -> Vec<Range<usize>> {
    let text = csv.text.as_bytes();
    let size = text.len() / if csv.text[*start..].contains('"') { 1 } else { count };
    let end = |&at: &usize| Some(at + size + memchr::memchr(b'\n', text.get(at + size..)?)? + 1);
    successors(Some(*start), end).map(|at| at..end(&at).unwrap_or(text.len())).collect()
}

fn read_piece(layout: &Layout, mark: Mark, bytes: Range<usize>) -> Attempt<Piece> {
    let (text, columns) = (&layout.csv.text, &layout.columns);
    let (mut rows, mut piece) = (Records::new(&layout.csv, bytes), Piece::default());
    while let Some(row) = rows.next()? {
        // pandas writes a missing value as `""` where it would leave the line blank.
        let lone_quotes = columns.names.len() == 1 && text[row.start..].starts_with('"');
        if row.filled().next().is_none() && !lone_quotes {
            continue;
        }
        let contradiction = |column| Contradiction(row.cell(column).into(), row.start, column);
        for &column in columns.features.iter().take_while(|&&column| column < row.cells.len()) {
            let cell = row.cell(column);
            match mark.feature(cell) {
                Some(value) => piece.values.push(value),
                None if mark.is_contradicted_by(cell) => return Ok(Err(contradiction(column))),
                None => return Err(not_a_number(layout, row, column)),
            }
        }
        check_width(layout, row)?;
        if let Some(column) = columns.label {
            if mark.is_contradicted_by(row.cell(column)) {
                return Ok(Err(contradiction(column)));
            }
            piece.labels.push_field(row.cell(column));
            piece.starts.push(row.start);
        }
    }
    Ok(Ok(piece))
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
            let line = quoted(csv.text[row.start..row.end].trim_end_matches(['\n', '\r']));
            format!("the row {line} ends after {found} of the table's {width} columns")
        }
        Some((column, cell)) if column < width => {
            format!("{cell} stands in a column that is otherwise empty")
        }
        Some((_, cell)) => format!(
            "{cell} is beyond the table's {width} column(s); a cell that holds {:?} needs quotes",
            csv.separator
        ),
    };
    Err(layout.fault(row.start, surplus.unwrap_or(found), problem))
}

fn not_a_number(layout: &Layout, row: &Record, column: usize) -> Fault {
    let cell = row.cell(column);
    let why = if is_missing(cell) {
        "is a missing value; fill it in or remove the row"
    } else if is_infinite(cell) {
        "is infinite, but every value must be finite"
    } else if is_numeric(&cell.replace([',', '.', ' ', '\'', '\u{a0}', '\u{202f}'], "")) {
        "is not a plain number; save it without thousands separators"
    } else if !layout.csv.text[layout.start..row.start].trim().is_empty() {
        "is not a number"
    } else if layout.columns.named {
        "is not a number; remove a line of units or a column of text, or set `Reader::ignore`"
    } else {
        "is not a number; if this line is a header, set `Reader::header`"
    };
    layout.fault(row.start, column, format!("{} {why}", named(layout, cell, column)))
}

/// `cell` in quotes, with the name of its column if the file gives one.
fn named(layout: &Layout, cell: &str, column: usize) -> String {
    match layout.columns.named {
        true => format!("{} under {}", quoted(cell), quoted(&layout.columns.names[column])),
        false => quoted(cell),
    }
}
