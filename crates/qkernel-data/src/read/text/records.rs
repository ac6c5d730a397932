//! Cutting text into records and cells, with the `csv` crate.

use std::io::{self, Chain, Read};
use std::ops::Range;

use csv::StringRecord;

use super::dialect::Csv;
use crate::read::columns::MAX_COLUMNS;
use crate::read::fault::{Fault, Outcome};

/// The cells of one line, or of several if a quoted cell spans them.
#[derive(Default)]
pub(super) struct Record {
    /// The offsets of its first byte, and of the byte after its line end.
    pub start: usize,
    pub end: usize,
    pub cells: StringRecord,
}

impl Record {
    /// The text in `column` without outer whitespace. It is empty beyond the last cell.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }
}

pub(super) struct Records<'a> {
    csv: &'a Csv<'a>,
    reader: csv::Reader<Chain<&'a [u8], Input<'a>>>,
    first: usize,
    record: Record,
}

impl<'a> Records<'a> {
    /// The records in these `bytes` of the text, which start and end between records.
    pub fn new(csv: &'a Csv, bytes: Range<usize>) -> Self {
        let (first, separator) = (bytes.start, csv.separator as u8);
        // After a blank line, the reader takes no character for a byte-order mark.
        let input = b"\n".chain(Input { rest: &csv.text.as_bytes()[bytes], separator, seen: 0 });
        let mut builder = csv::ReaderBuilder::new();
        let reader =
            builder.delimiter(separator).has_headers(false).flexible(true).from_reader(input);
        Self { csv, reader, first, record: Record::default() }
    }

    pub fn next(&mut self) -> Outcome<Option<&Record>> {
        let (Csv { text, ends_in_open_quote, .. }, record) = (self.csv, &mut self.record);
        let rest = text[record.end.max(self.first)..].trim_start_matches(['\n', '\r']);
        record.start = text.len() - rest.len();
        self.reader.get_mut().get_mut().1.seen = 0;
        match self.reader.read_record(&mut record.cells) {
            Ok(false) => return Ok(None),
            Ok(true) if record.cells.len() <= MAX_COLUMNS => {}
            // The text is in memory and valid, so only `Input` can have stopped the reader.
            _ => {
                let problem = format!("a table may have {MAX_COLUMNS} columns at most");
                return Err(Fault::at(text, record.start, None, problem));
            }
        }
        // The reader stops after the first byte of a line end.
        let last = self.first + self.reader.position().byte() as usize - 2;
        record.end = last + if text.as_bytes()[last..].starts_with(b"\r\n") { 2 } else { 1 };
        if *ends_in_open_quote && record.end == text.len() {
            let problem = "a quote opens here and is not closed at the end of a cell";
            return Err(Fault::at(text, record.end, Some(record.cells.len() - 1), problem));
        }
        Ok(Some(record))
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
        if self.seen > 2 * MAX_COLUMNS {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(length)
        }
    }
}
