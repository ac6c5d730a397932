//! Decimal points and decimal commas, of which a file may have only one kind.

use super::layout::Layout;
use super::records::Record;
use super::value::{is_digits, number};
use crate::read::fault::{Outcome, line_of, quoted};

/// The first number with each mark, as its row's offset, its column and its text.
#[derive(Default)]
pub(super) struct Marks {
    point: Option<(usize, usize, String)>,
    comma: Option<(usize, usize, String)>,
    /// Whether a comma was seen that cannot separate thousands, as that of `1,234` could.
    is_decimal: bool,
}

impl Marks {
    /// The number that `cell`, in this `column` of `row`, spells with either mark.
    #[inline]
    pub fn parse(&mut self, cell: &str, row: &Record, column: usize) -> Option<f64> {
        let usual = if self.is_decimal { number::<b','>(cell) } else { None };
        let (value, mark, first) = match usual {
            Some(_) => return usual,
            None if let Some(value) = number::<b'.'>(cell) => (value, b'.', &mut self.point),
            None => (number::<b','>(cell)?, b',', &mut self.comma),
        };
        if first.is_none() && cell.bytes().any(|byte| byte == mark) {
            *first = Some((row.start, column, cell.into()));
        }
        if mark == b',' && !self.is_decimal {
            let decimals = cell.rsplit(',').next().filter(|digits| is_digits(digits));
            self.is_decimal =
                decimals.map(str::len) != Some(3) || !(1.0..1e3).contains(&value.abs());
        }
        Some(value)
    }
}

/// Refuses a file unless the marks of `all` its pieces show which is the decimal one.
pub(super) fn check(layout: &Layout, all: &[&Marks]) -> Outcome<()> {
    let point = all.iter().find_map(|marks| marks.point.as_ref());
    let comma = all.iter().find_map(|marks| marks.comma.as_ref());
    // Semicolons are what spreadsheets write where the comma is the decimal mark.
    let semicolons = layout.csv.separator == ';' && layout.columns.names.len() > 1;
    let ((start, column, cell), problem) = match (layout.reader.decimal_comma, point, comma) {
        (Some(true), Some(other), _) | (Some(false), _, Some(other)) => {
            (other, "does not have the decimal mark that was set".into())
        }
        (None, Some((start, _, other)), Some(comma)) => {
            let (other, line) = (quoted(other), line_of(&layout.csv.text, *start));
            let rule = "use one decimal mark and no thousands separators";
            (comma, format!("has a comma, but {other} on line {line} has a point; {rule}"))
        }
        (None, None, Some(comma)) if !semicolons && !all.iter().any(|marks| marks.is_decimal) => {
            let remedy = "set `Reader::decimal_comma`, or save it without thousands separators";
            (comma, format!("has a comma that may mark decimals or thousands; {remedy}"))
        }
        _ => return Ok(()),
    };
    Err(layout.fault(*start, *column, format!("{} {problem}", quoted(cell))))
}
