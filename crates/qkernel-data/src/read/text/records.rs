//! Cutting text into records and cells, with the `csv` crate.

use std::io::{self, Read};
use std::ops::Range;

use super::dialect::Csv;
use super::value::{is_missing, is_numeric};
use crate::read::columns::MAX_COLUMNS;
use crate::read::fault::{Fault, Outcome};

/// A sample ends after this many records, or once it has enough cells and enough rows.
const MOST_RECORDS: usize = 200;
const ENOUGH_CELLS: usize = 2000;
const ENOUGH_ROWS: usize = 24;

/// The cells of one line, or of several if a quoted cell spans them.
#[derive(Clone, Default)]
pub(super) struct Record {
    /// The offsets of its first byte, and of the byte after its line end.
    pub start: usize,
    pub end: usize,
    pub cells: csv::StringRecord,
    pub is_comment: bool,
}

impl Record {
    /// The text in `column` without outer whitespace. It is empty beyond the last cell.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default();
        // Looking at two bytes is far quicker than trimming, which decodes characters.
        match cell.as_bytes() {
            [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => cell,
            _ => cell.trim(),
        }
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    pub fn numbers(&self) -> impl Iterator<Item = &str> {
        self.filled().filter(|cell| is_numeric(cell))
    }

    pub fn has_number(&self) -> bool {
        self.numbers().next().is_some()
    }

    /// The number of cells up to the last that is filled.
    pub fn width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|c| c.trim().is_empty()).count()
    }
}

impl Csv<'_> {
    /// Calls `visit` on the records in these `bytes` of the text, while it returns true.
    pub fn scan(
        &self,
        bytes: Range<usize>,
        mut visit: impl FnMut(&Record) -> Outcome<bool>,
    ) -> Outcome<()> {
        let (text, separator, first) = (&*self.text, self.separator as u8, bytes.start);
        // After a blank line, the reader takes no character for a byte-order mark.
        let input = b"\n".chain(Input { rest: &text.as_bytes()[bytes], separator, seen: 0 });
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        let (mut reader, mut row) = (builder.from_reader(input), Record::default());
        loop {
            let rest = text[row.end.max(first)..].trim_start_matches(['\n', '\r']);
            row.start = text.len() - rest.len();
            reader.get_mut().get_mut().1.seen = 0;
            // The text is in memory and valid, so only `Input` can stop the reader.
            let found = reader.read_record(&mut row.cells).ok();
            let Some(found) = found.filter(|_| row.cells.len() <= MAX_COLUMNS) else {
                let problem = format!("a table may have {MAX_COLUMNS} columns at most");
                return Err(Fault::at(text, row.start, None, problem));
            };
            if !found {
                return Ok(());
            }
            // The reader stops after the first byte of a line end.
            let last = first + reader.position().byte() as usize - 2;
            row.end = last + if text.as_bytes()[last..].starts_with(b"\r\n") { 2 } else { 1 };
            if self.ends_in_open_quote && row.end == text.len() {
                let problem = "a quote opens here and is not closed at the end of a cell";
                return Err(Fault::at(text, row.end, Some(row.cells.len() - 1), problem));
            }
            // `#N/A` and `#ff0000` may begin a row.
            let is_prose = || row.width() == 1 || (separator == b' ' && !row.has_number());
            let rest = rest.trim_start_matches(' ');
            row.is_comment = rest.starts_with("# ")
                || (rest.starts_with('#') && is_prose() && !is_missing(row.cell(0)));
            if !visit(&row)? {
                return Ok(());
            }
        }
    }

    /// The first records that are not blank, and the fault that cut them short, if one did.
    pub fn sample(&self) -> (Vec<Record>, Outcome<()>) {
        let (mut records, mut rows, mut cells) = (Vec::new(), 0, 0);
        let outcome = self.scan(0..self.text.len(), |record| {
            if record.width() > 0 {
                records.push(record.clone());
                (rows, cells) =
                    (rows + usize::from(!record.is_comment), cells + record.cells.len());
            }
            Ok(records.len() < MOST_RECORDS && (cells < ENOUGH_CELLS || rows < ENOUGH_ROWS))
        });
        (records, outcome)
    }

    /// The text of `record`, without its line end.
    pub fn line(&self, record: &Record) -> &str {
        self.text[record.start..record.end].trim()
    }
}

/// Text that fails inside a record of far too many cells, each of which would cost memory.
struct Input<'a> {
    rest: &'a [u8],
    separator: u8,
    /// The separators that were read for the present record.
    seen: usize,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.rest.read(buffer)?;
        self.seen += memchr::memchr_iter(self.separator, &buffer[..length]).count();
        (self.seen <= 2 * MAX_COLUMNS).then_some(length).ok_or(io::ErrorKind::FileTooLarge.into())
    }
}
