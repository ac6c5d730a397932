//! The first records of a file, and the separator that they suggest.

use std::borrow::Cow;

use super::cells::Cursor;
use super::value::{is_digits, is_infinite, is_integer, is_missing, is_numeric};
use crate::read::Reader;
use crate::read::columns::MAX_COLUMNS;
use crate::read::fault::{Fault, Outcome, quoted};

/// The sample ends after this many records, or after a few once it has this many cells.
const RECORDS: usize = 200;
const CELLS: usize = 2000;

/// A record that is not blank, without its trailing empty cells.
pub(super) struct Record<'a> {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// How many of the cells are numeric.
    pub numbers: usize,
}

impl Record<'_> {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(AsRef::as_ref).filter(|cell: &&str| !cell.is_empty())
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", AsRef::as_ref)
    }

    /// Whether it holds words, and not numbers or what is left of broken ones.
    pub fn is_words(&self) -> bool {
        let is_word = |cell: &&str| {
            let numeral =
                cell.starts_with(|first: char| first.is_numeric() || "+-−.".contains(first));
            let remark =
                cell.rsplit_once(' ').is_some_and(|(_, end)| is_numeric(end) && !is_integer(end));
            !(numeral || remark || is_missing(cell) || is_infinite(cell))
        };
        self.numbers == 0 && 2 * self.filled().filter(is_word).count() >= self.filled().count()
    }
}

pub(super) struct Sample<'a> {
    pub separator: u8,
    pub records: Vec<Record<'a>>,
    /// Whether it ended because it had enough, and not for want of text.
    pub full: bool,
}

impl<'a> Sample<'a> {
    /// Cuts the first records with the reader's separator, or with the one that finds most digits
    /// in numbers. `one_column` says whether a single column would serve the caller.
    pub fn of(text: &'a str, reader: &Reader, one_column: bool) -> Outcome<Self> {
        if let Some(separator) = reader.separator {
            let allowed = separator.is_ascii_punctuation() && !"\"+-.".contains(separator);
            if !allowed && separator != '\t' && separator != ' ' {
                return Err(Fault::new(format!(
                    "{separator:?} cannot separate the cells of a table"
                )));
            }
            return Self::cut(text, separator as u8);
        }
        let mut best = Self::cut(text, b',')?;
        let seen =
            &text.as_bytes()[..best.records.last().map_or(0, |last| last.end.min(text.len()))];
        for separator in [b'\t', b';', b'|', b' '] {
            // A quote that is stray under commas may have cut that sample short.
            if best.records.len() > 2 && memchr::memchr(separator, seen).is_none() {
                continue;
            }
            // Spaces also stand between words, so they separate cells only if nothing else does.
            if separator == b' ' && best.is_divided() {
                break;
            }
            if let Ok(rival) = Self::cut(text, separator)
                && rival.numeric_share() > best.numeric_share()
                && rival.is_divided()
            {
                best = rival;
            }
        }
        if one_column && best.separator == b',' && best.is_one_column(text, reader)? {
            return Self::cut(text, b';');
        }
        Ok(best)
    }

    fn cut(text: &'a str, separator: u8) -> Outcome<Self> {
        let mut cursor = Cursor::new(text, separator, 0);
        let (mut records, mut numeric_records, mut cells_seen) = (Vec::new(), 0, 0);
        let enough =
            |records, cells, numeric| records >= RECORDS || (cells >= CELLS && numeric >= 8);
        'records: while !cursor.is_done() && !enough(records.len(), cells_seen, numeric_records) {
            if cursor.skip_blank_record() {
                continue;
            }
            let (start, mut cells) = (cursor.offset, Vec::new());
            loop {
                // Reading the rows will report the quote, if this is the right separator.
                let Ok(cell) = cursor.cell() else { break 'records };
                cells.push(cell);
                if cells.len() > MAX_COLUMNS {
                    return Err(Fault::at(
                        text,
                        start,
                        None,
                        format!("a table may have {MAX_COLUMNS} columns at most"),
                    ));
                }
                if !cursor.next_cell() {
                    break;
                }
            }
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            cells.shrink_to_fit();
            let numbers = cells.iter().filter(|cell| is_numeric(cell)).count();
            numeric_records += usize::from(numbers > 0 || cells.len() > CELLS);
            cells_seen += cells.len();
            records.push(Record { start, end: cursor.offset, cells, numbers });
        }
        Ok(Self { separator, full: enough(records.len(), cells_seen, numeric_records), records })
    }

    /// The share of the sampled text that is in numbers.
    fn numeric_share(&self) -> f64 {
        let cells = self.records.iter().flat_map(Record::filled);
        let bytes: usize = cells.filter(|cell| is_numeric(cell)).map(str::len).sum();
        bytes as f64 / self.records.last().map_or(1, |last| last.end) as f64
    }

    /// Whether the separator stands in most of the records that have numbers.
    fn is_divided(&self) -> bool {
        let numeric = self.records.iter().filter(|record| record.numbers > 0);
        2 * numeric.clone().filter(|record| record.cells.len() > 1).count() > numeric.count()
    }

    /// Lines such as `1,5` are one number with a decimal comma, or two whole numbers.
    fn is_one_column(&self, text: &str, reader: &Reader) -> Outcome<bool> {
        let (above, rows) =
            self.records.split_at(self.records.iter().take_while(|r| r.numbers == 0).count());
        let line = |row: &Record| text[row.start..row.end.min(text.len())].trim().to_owned();
        let fits = |row: &Record| match line(row).split_once(',') {
            Some((whole, fraction)) => {
                let (digits, exponent) = fraction.split_once(['e', 'E']).unwrap_or((fraction, "0"));
                is_integer(whole) && is_digits(digits) && is_integer(exponent)
            }
            None => is_integer(&line(row)),
        };
        let Some(pair) =
            rows.iter().find(|row| row.cells.len() == 2).filter(|_| rows.iter().all(fits))
        else {
            return Ok(false);
        };
        let binary = rows.iter().flat_map(Record::filled).all(|cell| cell == "0" || cell == "1");
        match (reader.decimal_comma, above.last().map(|header| header.cells.len())) {
            (Some(false), _) | (_, Some(2..)) => Ok(false),
            (Some(true), _) => Ok(true),
            (None, Some(_))
                if above.last().is_some_and(|header| {
                    header.end == rows[0].start && !line(header).ends_with(',')
                }) =>
            {
                Ok(true)
            }
            (None, _) if binary => Ok(false),
            (None, _) => Err(Fault::at(
                text,
                pair.start,
                None,
                format!(
                    "{} may be one number with a decimal comma or two whole numbers; add a header line or set `Reader::decimal_comma`",
                    quoted(&line(pair))
                ),
            )),
        }
    }
}
