//! Delimited text, as programs and spreadsheets save it.

mod cells;
mod labels;
mod layout;
mod rows;
mod sample;
mod value;

use super::columns::Role;
use super::fault::{Fault, Outcome, line_of, quoted};
use super::{Contents, Reader};
use crate::Labels;
use cells::Cursor;
use layout::Layout;
use rows::{Cause, Rows, Stop};
pub(crate) use value::FORMULA_STARTS;
pub(super) use value::tidy;
use value::{Mark, could_group_thousands, is_infinite, is_missing, is_numeric};

pub(super) fn read(bytes: &[u8], reader: &Reader, label: Option<&str>) -> Outcome<Contents> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        let problem =
            "this is not UTF-8 text, NPY, NPZ or IDX; from a spreadsheet, save as \"CSV UTF-8\"";
        return Err(Fault::at(&text, offset, None, problem));
    }
    if text.trim_start().is_empty() {
        return Err(Fault::new("it is empty"));
    }
    let layout = Layout::of(&text, reader, label)?;
    let file = TextFile { text: &text, layout: &layout, reader };
    let (Rows { x, labels }, mark) = file.rows()?;
    if x.is_empty() {
        return Err(Fault::new("it has no rows of data"));
    }
    let y = match layout.columns.label() {
        Some(column) => labels::labels(&text, column, &labels, mark, reader.exact_labels)?,
        None => Labels::Numbers(Vec::new()),
    };
    Ok(Contents { x, y, columns: layout.columns })
}

struct TextFile<'a, 'b> {
    text: &'a str,
    layout: &'b Layout,
    reader: &'b Reader,
}

impl<'a> TextFile<'a, '_> {
    /// The rows, and the one decimal mark with which all of them can be read.
    fn rows(&self) -> Outcome<(Rows<'a>, Mark)> {
        let stated =
            self.reader.decimal_comma.map(|comma| if comma { Mark::Comma } else { Mark::Point });
        let mark = stated.unwrap_or(Mark::Point);
        let first = match self.parse(mark)? {
            Ok(rows) => return Ok((rows, mark)),
            Err(stop) => stop,
        };
        let Some(comma) = spelt_with(&first, Mark::Comma).filter(|_| stated.is_none()) else {
            return Err(self.explain(&first, mark));
        };
        let fault = |problem| Fault::at(self.text, first.offset, Some(first.column), problem);
        match self.parse(Mark::Comma)? {
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            Ok(rows)
                if (self.layout.separator == b';' && self.layout.columns.roles.len() > 1)
                    || self.has_sure_decimal_comma() =>
            {
                Ok((rows, Mark::Comma))
            }
            Ok(_) => Err(fault(format!(
                "the comma in {} may mark decimals or thousands; set `Reader::decimal_comma`, or save the numbers without thousands separators",
                quoted(comma)
            ))),
            Err(second) => Err(match spelt_with(&second, Mark::Point) {
                Some(point) => fault(format!(
                    "{} has a comma, but {} on line {} has a point; use one decimal mark and no thousands separators",
                    quoted(comma),
                    quoted(point),
                    line_of(self.text, second.offset)
                )),
                None => self.explain(&second, Mark::Comma),
            }),
        }
    }

    /// Parses the rows. A label that is a number with the other mark stops it as a feature would.
    fn parse(&self, mark: Mark) -> Outcome<Result<Rows<'a>, Stop>> {
        Ok(rows::parse(self.text, self.layout, mark)?.and_then(|rows| {
            let foreign = if mark == Mark::Point { b',' } else { b'.' };
            let is_foreign = |cell: &str| {
                cell.as_bytes().contains(&foreign) && mark.other().number(cell).is_some()
            };
            match (
                rows.labels.iter().find(|(_, cell)| is_foreign(cell)),
                self.layout.columns.label(),
            ) {
                (Some((offset, cell)), Some(column)) => {
                    Err(Stop { offset: *offset, column, cause: Cause::NotNumber(cell.to_string()) })
                }
                _ => Ok(rows),
            }
        }))
    }

    /// Whether some number has a comma that cannot separate thousands.
    fn has_sure_decimal_comma(&self) -> bool {
        let mut cursor = Cursor::new(self.text, self.layout.separator, self.layout.start);
        while !cursor.is_done()
            && let Ok(cell) = cursor.cell()
        {
            if cell.contains(',') && is_numeric(&cell) && !could_group_thousands(&cell) {
                return true;
            }
            cursor.next_cell();
        }
        false
    }

    fn explain(&self, stop: &Stop, mark: Mark) -> Fault {
        let columns = &self.layout.columns;
        let width = columns.roles.len();
        let problem = match &stop.cause {
            Cause::OpenQuote => {
                "a quote opens here and is not closed at the end of a cell".to_owned()
            }
            Cause::Short => {
                let line = self.text[..stop.offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
                let line = quoted(self.text[line..].split(['\n', '\r']).next().unwrap_or_default());
                format!("the row {line} ends after {} of the table's {width} columns", stop.column)
            }
            Cause::Surplus(cell) if columns.roles.get(stop.column) == Some(&Role::Blank) => {
                format!("{} stands in a column that is otherwise empty", quoted(cell))
            }
            Cause::Surplus(cell) => format!(
                "{} is beyond the table's {width} column(s); a cell that holds {:?} needs quotes",
                quoted(cell),
                char::from(self.layout.separator)
            ),
            Cause::NotNumber(cell) => {
                let name = columns
                    .named
                    .then(|| format!(" under {}", quoted(&columns.names[stop.column])));
                format!(
                    "{}{} {}",
                    quoted(cell),
                    name.unwrap_or_default(),
                    self.why_not_number(cell, stop, mark)
                )
            }
        };
        Fault::at(self.text, stop.offset, Some(stop.column), problem)
    }

    fn why_not_number(&self, cell: &str, stop: &Stop, mark: Mark) -> &'static str {
        let first_row =
            !self.text[self.layout.start..stop.offset].trim_start().contains(['\n', '\r']);
        if is_missing(cell) {
            "is a missing value; fill it in or remove the row"
        } else if is_infinite(cell) {
            "is infinite, but every value must be finite"
        } else if mark.other().number(cell).is_some() {
            "does not have the decimal mark that was set"
        } else if is_numeric(&cell.replace([',', '.', ' ', '\'', '\u{a0}', '\u{202f}'], "")) {
            "is not a plain number; save it without thousands separators"
        } else if !first_row {
            "is not a number"
        } else if self.layout.columns.named {
            "is not a number; remove a line of units, or leave a column of text out with `Reader::ignore`"
        } else {
            "is not a number; if this line is a header, set `Reader::header`"
        }
    }
}

/// The cell at which parsing stopped, if it is a number with `mark`.
fn spelt_with(stop: &Stop, mark: Mark) -> Option<&str> {
    match &stop.cause {
        Cause::NotNumber(cell) => mark.number(cell).map(|_| cell.as_str()),
        _ => None,
    }
}
