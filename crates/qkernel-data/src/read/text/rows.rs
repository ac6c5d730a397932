//! Parsing the rows of a text file, piece by piece on all threads.

use ndarray::Array2;
use qkernel_runtime::{ensure_fits, vectorised, with_threads};

use super::cells::{Cursor, OpenQuote};
use super::decimal::leading_number;
use super::labels::LabelCells;
use super::layout::Layout;
use super::store::{Text, changed};
use super::value::Mark;
use crate::read::columns::Role;
use crate::read::fault::Outcome;
use crate::read::source::zeroed;

/// The bytes of text that a thread takes at a time.
const PIECE: usize = if super::SMALL_STEPS { 64 } else { 1 << 18 };

pub(super) struct Rows {
    pub x: Array2<f64>,
    pub labels: LabelCells,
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
pub(super) fn parse(text: &Text, layout: &Layout, mark: Mark) -> Outcome<Result<Rows, Stop>> {
    let parser = Parser { text, layout, mark, features: layout.columns.feature_count() };
    match parser.pieces(PIECE)? {
        // A piece that ends between quotes was cut at a line end inside a cell.
        Err(Stop { cause: Cause::OpenQuote, .. }) => parser.pieces(text.len()),
        parsed => Ok(parsed),
    }
}

struct Parser<'a> {
    text: &'a Text,
    layout: &'a Layout,
    mark: Mark,
    features: usize,
}

impl Parser<'_> {
    fn pieces(&self, size: usize) -> Outcome<Result<Rows, Stop>> {
        let (text, features) = (self.text, self.features);
        let mut pieces = Vec::new();
        let mut start = self.layout.start;
        while start < text.len() {
            let end = text.next_line(start.saturating_add(size))?;
            pieces.push(start..end);
            start = end;
        }
        with_threads(8.0 * text.len() as f64, |threads| {
            let mut room = vec![0; pieces.len()];
            threads.try_for_each_with(
                pieces.iter().zip(&mut room),
                Vec::new,
                |buffer, (piece, room)| {
                    let bytes = text.bytes(piece.clone(), buffer);
                    bytes.map(|bytes| *room = vectorised!(|_| most_rows(bytes, features)))
                },
            )?;
            let rows: usize = room.iter().sum();
            let labelled = self.layout.columns.label().is_some();
            let per_row = 8 * features + if labelled { 64 } else { 0 };
            ensure_fits(rows as f64 * per_row as f64, "reading it")?;
            let mut values = zeroed(rows * features)?;
            let mut rest = &mut values[..];
            let outputs = room.iter().filter_map(|rows| rest.split_off_mut(..rows * features));
            let mut parsed: Vec<_> =
                pieces.iter().map(|_| Ok((0, LabelCells::default()))).collect();
            let work = pieces.iter().zip(outputs).zip(&mut parsed);
            threads.try_for_each_with(work, Vec::new, |buffer, ((piece, output), parsed)| {
                let lines = text.lines(piece.clone(), buffer);
                lines.map(|lines| *parsed = vectorised!(|_| self.piece(lines, output)))
            })?;

            // Blank lines leave gaps, which are closed here.
            let (mut labels, mut from, mut to) = (LabelCells::default(), 0, 0);
            for ((parsed, room), piece) in parsed.into_iter().zip(room).zip(&pieces) {
                let (count, piece_labels) = match parsed {
                    Ok((count, _)) if count > room => return Err(changed()),
                    Ok(parsed) => parsed,
                    Err(stop) => {
                        return Ok(Err(Stop { offset: piece.start + stop.offset, ..stop }));
                    }
                };
                if from != to {
                    values.copy_within(from..from + count * features, to);
                }
                (from, to) = (from + room * features, to + count * features);
                labels.append(&piece_labels, piece.start);
            }
            values.truncate(to);
            let x = Array2::from_shape_vec((to / features, features), values);
            Ok(Ok(Rows { x: x.expect("every row is whole"), labels }))
        })
    }

    /// Fills `output` from the front, and gives the number of rows and their labels.
    #[inline(always)]
    fn piece(&self, lines: &str, output: &mut [f64]) -> Result<(usize, LabelCells), Stop> {
        let mut cursor = Cursor::new(lines, self.layout.separator, 0);
        let (mut count, mut labels) = (0, LabelCells::default());
        // A record for which there is no room is too short, and is parsed only to say where.
        let mut spare = Vec::new();
        while !cursor.is_done() {
            // pandas writes a missing value as `""` where it would leave the line blank.
            let lone_quotes =
                self.layout.columns.roles.len() == 1 && lines.as_bytes()[cursor.offset] == b'"';
            if !lone_quotes && cursor.skip_blank_record() {
                continue;
            }
            let row = output
                .get_mut(count * self.features..(count + 1) * self.features)
                .unwrap_or_else(|| {
                    spare.resize(self.features, 0.0);
                    &mut spare
                });
            self.record(&mut cursor, row, &mut labels)?;
            count += 1;
        }
        Ok((count, labels))
    }

    #[inline(always)]
    fn record(
        &self,
        cursor: &mut Cursor,
        row: &mut [f64],
        labels: &mut LabelCells,
    ) -> Result<(), Stop> {
        let roles = &self.layout.columns.roles[..];
        let (bytes, separator) = (cursor.text.as_bytes(), self.layout.separator);
        // Between commas a decimal comma is in quotes, so then no byte of UTF-8 is the mark.
        let mark = if self.mark.byte() == separator { 0xFF } else { self.mark.byte() };
        let mut column = 0;
        loop {
            let mut offset = cursor.skip_padding();
            let mut number_end = None;
            // Plain numbers with plain separators, which is most of most files.
            while let Some(&Role::Feature(place)) = roles.get(column)
                && let Some((value, length)) = leading_number(&bytes[offset..], mark)
            {
                row[place] = value;
                let end = offset + length;
                if bytes[end] != separator || bytes[end + 1] <= b' ' {
                    number_end = Some(end).filter(|&end| cursor.ends_cell(end));
                    break;
                }
                (offset, column) = (end + 1, column + 1);
            }
            cursor.offset = number_end.unwrap_or(offset);
            if number_end.is_none() {
                self.cell(cursor, column, row, labels).map_err(|cause| Stop {
                    offset,
                    column,
                    cause,
                })?;
            }
            column += 1;
            if !cursor.next_cell() {
                let short = Stop { offset, column, cause: Cause::Short };
                return if column < roles.len() { Err(short) } else { Ok(()) };
            }
        }
    }

    /// Reads any cell.
    #[inline(always)]
    fn cell(
        &self,
        cursor: &mut Cursor,
        column: usize,
        row: &mut [f64],
        labels: &mut LabelCells,
    ) -> Result<(), Cause> {
        let (offset, role) = (cursor.offset, self.layout.columns.roles.get(column));
        // Some programs quote every number, and all must quote a decimal comma between commas.
        if let Some(&Role::Feature(place)) = role
            && let Some([b'"', inside @ ..]) = cursor.text.as_bytes().get(offset..)
            && let Some((value, length)) = leading_number(inside, self.mark.byte())
            && inside[length] == b'"'
            && cursor.ends_cell(offset + length + 2)
        {
            (row[place], cursor.offset) = (value, offset + length + 2);
            return Ok(());
        }
        let cell = cursor.cell().map_err(|OpenQuote| Cause::OpenQuote)?;
        match role.unwrap_or(&Role::Blank) {
            &Role::Feature(place) => {
                row[place] =
                    self.mark.feature(&cell).ok_or_else(|| Cause::NotNumber(cell.into()))?
            }
            Role::Label => labels.push(offset, &cell),
            Role::Blank if !cell.is_empty() => return Err(Cause::Surplus(cell.into())),
            Role::Blank | Role::Skipped => {}
        }
        Ok(())
    }
}

/// A bound on the rows in `piece`, which is exact for a clean file.
#[inline(always)]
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
