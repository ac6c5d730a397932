//! Parsing the rows of a text file, piece by piece on all threads.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::Array2;
use qkernel_runtime::{ensure_fits, with_threads};

use super::cells::{Cursor, OpenQuote};
use super::layout::Layout;
use super::value::Mark;
use crate::read::columns::Role;
use crate::read::fault::Outcome;
use crate::read::source::zeroed;

/// The bytes of text that a thread takes at a time. Unit tests cross many boundaries.
const PIECE: usize = if cfg!(test) { 64 } else { 1 << 18 };

/// A cell with its offset in the text.
pub(super) type Cell<'a> = (usize, Cow<'a, str>);

pub(super) struct Rows<'a> {
    pub x: Array2<f64>,
    pub labels: Vec<Cell<'a>>,
}

/// The first cell that could not be read.
pub(super) struct Stop {
    pub offset: usize,
    pub column: usize,
    pub cause: Cause,
}

pub(super) enum Cause {
    OpenQuote,
    NotNumber(String),
    /// A value outside the table's columns.
    Surplus(String),
    /// The record ended before this column.
    Short,
}

/// The outer error is a lack of memory, and the inner one a fault in the text.
pub(super) fn parse<'a>(
    text: &'a str,
    layout: &Layout,
    mark: Mark,
) -> Outcome<Result<Rows<'a>, Stop>> {
    let parser = Parser { text, layout, mark, features: layout.columns.feature_count() };
    match parser.pieces(PIECE)? {
        // A piece that ends between quotes was cut at a line end inside a cell.
        Err(Stop { cause: Cause::OpenQuote, .. }) => parser.pieces(text.len()),
        parsed => Ok(parsed),
    }
}

struct Parser<'a, 'b> {
    text: &'a str,
    layout: &'b Layout,
    mark: Mark,
    features: usize,
}

impl<'a> Parser<'a, '_> {
    fn pieces(&self, size: usize) -> Outcome<Result<Rows<'a>, Stop>> {
        let (bytes, features) = (self.text.as_bytes(), self.features);
        let mut pieces = Vec::new();
        let mut start = self.layout.start;
        while start < bytes.len() {
            let least = (start + size).min(bytes.len());
            let end = memchr::memchr2(b'\n', b'\r', &bytes[least..])
                .map_or(bytes.len(), |at| least + at + 1);
            pieces.push(start..end);
            start = end;
        }
        with_threads(8.0 * bytes.len() as f64, |threads| {
            let room = threads.map(&pieces, |piece| most_rows(&bytes[piece.clone()], features));
            let rows: usize = room.iter().sum();
            let labelled = self.layout.columns.label().is_some();
            let per_row = 8 * features + if labelled { 128 } else { 0 };
            ensure_fits(rows as f64 * per_row as f64, "reading it")?;
            let mut values = zeroed(rows * features)?;
            let mut rest = &mut values[..];
            let outputs = room.iter().filter_map(|rows| rest.split_off_mut(..rows * features));
            let parsed = threads
                .map(pieces.into_iter().zip(outputs), |(piece, output)| self.piece(piece, output));

            // Blank lines leave gaps, which are closed here.
            let (mut labels, mut from, mut to) = (Vec::new(), 0, 0);
            for (piece, room) in parsed.into_iter().zip(room) {
                let (count, piece_labels) = match piece {
                    Ok(piece) => piece,
                    Err(stop) => return Ok(Err(stop)),
                };
                if from != to {
                    values.copy_within(from..from + count * features, to);
                }
                (from, to) = (from + room * features, to + count * features);
                labels.extend(piece_labels);
            }
            values.truncate(to);
            let x = Array2::from_shape_vec((to / features, features), values);
            Ok(Ok(Rows { x: x.expect("every row is whole"), labels }))
        })
    }

    /// Fills `output` from the front, and gives the number of rows and their labels.
    fn piece(
        &self,
        piece: Range<usize>,
        output: &mut [f64],
    ) -> Result<(usize, Vec<Cell<'a>>), Stop> {
        let (text, base) = (&self.text[..piece.end], piece.start);
        // The number parser knows only points, so it is given a copy with the two marks exchanged.
        let digits: Cow<[u8]> = match (self.mark, self.layout.separator) {
            (Mark::Point, _) => text.as_bytes()[base..].into(),
            (Mark::Comma, b',') => Cow::default(),
            (Mark::Comma, _) => text.as_bytes()[base..]
                .iter()
                .map(|&b| if b | 2 == b'.' { b ^ 2 } else { b })
                .collect(),
        };
        let mut cursor = Cursor::new(text, self.layout.separator, base);
        let (mut count, mut labels) = (0, Vec::new());
        // A record for which there is no room is too short, and is parsed only to say where.
        let mut spare = Vec::new();
        while !cursor.is_done() {
            if cursor.skip_blank_record() {
                continue;
            }
            let row = output
                .get_mut(count * self.features..(count + 1) * self.features)
                .unwrap_or_else(|| {
                    spare.resize(self.features, 0.0);
                    &mut spare
                });
            self.record(&mut cursor, (&digits, base), row, &mut labels)?;
            count += 1;
        }
        Ok((count, labels))
    }

    #[inline]
    fn record(
        &self,
        cursor: &mut Cursor<'a>,
        (digits, base): (&[u8], usize),
        row: &mut [f64],
        labels: &mut Vec<Cell<'a>>,
    ) -> Result<(), Stop> {
        let roles = &self.layout.columns.roles[..];
        let mut column = 0;
        loop {
            let offset = cursor.offset;
            let stop = |column, cause| Stop { offset, column, cause };
            let role = roles.get(column).copied().unwrap_or(Role::Blank);
            if let Role::Feature(place) = role
                && let Some((value, length)) = digits.get(offset - base..).and_then(leading_number)
                && cursor.ends_cell(offset + length)
            {
                row[place] = value;
                cursor.offset += length;
            } else {
                let cell = cursor.cell().map_err(|OpenQuote| stop(column, Cause::OpenQuote))?;
                match role {
                    Role::Feature(place) => {
                        let value = self.mark.feature(&cell);
                        row[place] =
                            value.ok_or_else(|| stop(column, Cause::NotNumber(cell.into())))?;
                    }
                    Role::Label => labels.push((offset, cell)),
                    Role::Blank if !cell.is_empty() => {
                        return Err(stop(column, Cause::Surplus(cell.into())));
                    }
                    Role::Blank | Role::Skipped => {}
                }
            }
            column += 1;
            if !cursor.next_cell() {
                return if column < roles.len() { Err(stop(column, Cause::Short)) } else { Ok(()) };
            }
        }
    }
}

/// The finite number with which `bytes` start, and its length.
#[inline]
fn leading_number(bytes: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(bytes).ok().filter(|(value, _)| value.is_finite())
}

/// A bound on the rows in `piece`, which is exact for a clean file.
fn most_rows(piece: &[u8], features: usize) -> usize {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    // Lines are counted by their last byte, in blocks that a byte can count, which vectorises.
    let ends = |(bytes, next): (&[u8], &[u8])| {
        bytes
            .iter()
            .zip(next)
            .map(|(byte, next)| u8::from(!is_end(byte) & is_end(next)))
            .fold(0, u8::wrapping_add) as usize
    };
    let lines: usize = piece.chunks(256).zip(piece[1..].chunks(256)).map(ends).sum();
    let unfinished = piece.last().is_some_and(|byte| !is_end(byte));
    (lines + usize::from(unfinished)).min((piece.len() + 1) / (2 * features))
}
