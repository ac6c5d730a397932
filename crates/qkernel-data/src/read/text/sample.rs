//! The first records of a file, and the separator that they suggest.

use super::dialect::Csv;
use super::records::{Record, Records};
use super::value::{is_digits, is_integer, is_numeric};
use crate::read::Reader;
use crate::read::fault::{Fault, Outcome, quoted};

/// A sample ends after this many records.
const MOST_RECORDS: usize = 200;

/// That of a wide table ends sooner, once it has this many cells and this many rows.
const ENOUGH_CELLS: usize = 2000;
const ENOUGH_ROWS: usize = 8;

pub(super) struct Sample<'a> {
    pub csv: Csv<'a>,
    /// The records that are not blank, without their trailing empty cells.
    pub records: Vec<Record>,
    /// What cut the sample short. It matters only if the separator is the right one.
    fault: Option<Fault>,
}

impl<'a> Sample<'a> {
    /// Cuts the first records with the reader's separator, or with the one that finds most digits
    /// in numbers. `one_column` says whether a single column would serve the caller.
    pub fn of(text: &'a str, reader: &Reader, one_column: bool) -> Outcome<Self> {
        let mut sample = match reader.separator {
            None => Self::best(text),
            Some(stated) if can_separate(stated) => Self::cut(text, stated),
            Some(stated) => {
                return Err(Fault::new(format!("{stated:?} cannot separate the cells of a table")));
            }
        };
        let guessed_comma = reader.separator.is_none() && sample.csv.separator == ',';
        if one_column && guessed_comma && sample.is_one_column(reader)? {
            sample = Self::cut(text, ';');
        }
        sample.fault.take().map_or(Ok(sample), Err)
    }

    fn best(text: &'a str) -> Self {
        let mut best = Self::cut(text, ',');
        let seen = best.text().to_owned();
        // Under another separator, a line of too many columns would be copied as one vast cell.
        let too_wide = matches!(best.fault, Some(Fault::Content { column: None, .. }));
        for separator in ['\t', ';', '|', ' '] {
            // A sample of few records may have been cut short by a quote that commas make stray.
            let absent = best.records.len() > 2 && !seen.contains(separator);
            // Spaces also stand between words, so they separate cells only if nothing else does.
            if too_wide || absent || (separator == ' ' && best.is_divided()) {
                continue;
            }
            let rival = Self::cut(text, separator);
            if rival.numeric_share() > best.numeric_share() && rival.is_divided() {
                best = rival;
            }
        }
        best
    }

    fn cut(text: &'a str, separator: char) -> Self {
        let (csv, mut records) = (Csv::new(text, separator), Vec::new());
        let (mut source, mut rows, mut size) = (Records::new(&csv, 0..csv.text.len()), 0, 0);
        let fault = loop {
            let Record { start, end, cells } = match source.next() {
                Ok(Some(record)) if record.filled().next().is_none() => continue,
                Ok(Some(record)) => record,
                ended => break ended.err(),
            };
            let blanks = cells.iter().rev().take_while(|cell| cell.trim().is_empty()).count();
            let cells = cells.iter().take(cells.len() - blanks).map(str::trim).collect();
            let record = Record { start: *start, end: *end, cells };
            rows += usize::from(has_number(&record) || record.cells.len() > ENOUGH_CELLS);
            size += record.cells.len();
            records.push(record);
            if records.len() == MOST_RECORDS || (size >= ENOUGH_CELLS && rows >= ENOUGH_ROWS) {
                break None;
            }
        };
        Self { csv, records, fault }
    }

    fn text(&self) -> &str {
        &self.csv.text[..self.records.last().map_or(0, |last| last.end)]
    }

    /// The share of the sampled text that is in numbers.
    fn numeric_share(&self) -> f64 {
        let cells = self.records.iter().flat_map(Record::filled);
        let bytes: usize = cells.filter(|cell| is_numeric(cell)).map(str::len).sum();
        bytes as f64 / self.text().len().max(1) as f64
    }

    /// Whether the separator stands in most of the records that have numbers.
    fn is_divided(&self) -> bool {
        let numeric = self.records.iter().filter(|record| has_number(record));
        2 * numeric.clone().filter(|record| record.cells.len() > 1).count() > numeric.count()
    }

    /// Lines such as `1,5` are one number with a decimal comma, or two whole numbers.
    fn is_one_column(&self, reader: &Reader) -> Outcome<bool> {
        let text = self.text();
        let (above, rows) =
            self.records.split_at(self.records.iter().take_while(|r| !has_number(r)).count());
        let line = |record: &Record| text[record.start..record.end].trim();
        let fits = |row: &Record| {
            let (whole, fraction) = line(row).split_once(',').unwrap_or((line(row), "0"));
            let (digits, exponent) = fraction.split_once(['e', 'E']).unwrap_or((fraction, "0"));
            is_integer(whole) && is_digits(digits) && is_integer(exponent)
        };
        let pair = rows.iter().find(|row| row.cells.len() == 2);
        let Some(pair) = pair.filter(|_| rows.iter().all(fits)) else { return Ok(false) };
        match (above.last(), reader.decimal_comma) {
            (Some(header), _) if header.cells.len() > 1 => Ok(false),
            (_, Some(stated)) => Ok(stated),
            (Some(name), _) if name.end == rows[0].start && !line(name).ends_with(',') => Ok(true),
            _ if rows.iter().flat_map(Record::filled).all(|cell| matches!(cell, "0" | "1")) => {
                Ok(false)
            }
            _ => {
                let problem = format!(
                    "{} may be one number with a decimal comma or two whole numbers; \
                    add a header line or set `Reader::decimal_comma`",
                    quoted(line(pair))
                );
                Err(Fault::at(text, pair.start, None, problem))
            }
        }
    }
}

pub(super) fn has_number(record: &Record) -> bool {
    record.filled().any(is_numeric)
}

fn can_separate(character: char) -> bool {
    let is_reserved = "\"+-.".contains(character);
    matches!(character, '\t' | ' ') || (character.is_ascii_punctuation() && !is_reserved)
}
