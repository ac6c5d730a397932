//! Finding what separates the cells of a file.

use super::dialect::Csv;
use super::records::Record;
use super::value::{is_digits, is_integer};
use crate::read::Reader;
use crate::read::fault::{Fault, Outcome, quoted};

/// The reader's separator, or the likeliest. `one_column` says whether a single column would do.
pub(super) fn of(text: &str, reader: &Reader, one_column: bool) -> Outcome<char> {
    match reader.separator {
        Some(stated @ ('\t' | ' ')) => return Ok(stated),
        Some(stated) if stated.is_ascii_punctuation() && !"\"+-.".contains(stated) => {
            return Ok(stated);
        }
        Some(stated) => return Err(Fault::new(format!("{stated:?} cannot separate cells"))),
        None => {}
    }
    let head = super::head(text.trim_start());
    let rivals = " |;\t,".chars().filter(|&separator| head.contains(separator));
    let merits =
        rivals.filter_map(|separator| Some((merit(&Csv::new(head, separator))?, separator)));
    match merits.max_by_key(|&(merit, _)| merit).map_or(',', |(_, separator)| separator) {
        ',' if one_column && has_decimal_commas(&Csv::new(super::head(text), ','), reader)? => {
            Ok(';')
        }
        best => Ok(best),
    }
}

/// A separator must divide most rows. Spaces also stand between words, so they come last. Of the
/// others, the best finds most digits in numbers, or failing that most cells.
fn merit(csv: &Csv) -> Option<impl Ord + Copy + use<>> {
    let mut rows = csv.sample().0;
    rows.retain(|row| !row.is_comment);
    let length: usize = rows.iter().map(|row| row.end - row.start).sum();
    let digits: usize = rows.iter().flat_map(Record::numbers).map(str::len).sum();
    rows.retain(|row| digits == 0 || row.has_number());
    let divided = rows.iter().filter(|row| row.width() > 1).count();
    let is_sure = csv.separator != ' ' && (digits > 0 || divided == rows.len());
    let cells = rows.iter().map(Record::width).min();
    (2 * divided > rows.len())
        .then(|| (is_sure, 1000 * digits / length, csv.separator != ' ', cells))
}

/// Lines such as `1,5` are one number with a decimal comma, or two whole numbers.
fn has_decimal_commas(csv: &Csv, reader: &Reader) -> Outcome<bool> {
    let records = csv.sample().0;
    let (above, rows) = records.split_at(records.iter().take_while(|r| !r.has_number()).count());
    let fits = |row: &Record| {
        let (whole, fraction) = csv.line(row).split_once(',').unwrap_or((csv.line(row), "0"));
        let (digits, exponent) = fraction.split_once(['e', 'E']).unwrap_or((fraction, "0"));
        row.is_comment || (is_integer(whole) && is_digits(digits) && is_integer(exponent))
    };
    let pair = rows.iter().find(|row| row.width() == 2);
    let Some(pair) = pair.filter(|_| rows.iter().all(fits)) else { return Ok(false) };
    match (above.last(), reader.decimal_comma) {
        (Some(header), _) if header.width() > 1 => Ok(false),
        (_, Some(stated)) => Ok(stated),
        (Some(name), _)
            if name.end == rows[0].start && name.cells.len() == 1 && !name.is_comment =>
        {
            Ok(true)
        }
        _ if rows.iter().flat_map(Record::numbers).all(|cell| matches!(cell, "0" | "1")) => {
            Ok(false)
        }
        _ => {
            let problem = "may be one number with a decimal comma or two whole numbers; \
                add a header line or set `Reader::decimal_comma`";
            let problem = format!("{} {problem}", quoted(csv.line(pair)));
            Err(Fault::at(&csv.text, pair.start, None, problem))
        }
    }
}
