//! Delimited text, as programs and spreadsheets save it.

mod cells;
mod decimal;
mod labels;
mod layout;
mod rows;
mod sample;
mod store;
mod value;

use super::columns::Role;
use super::fault::{Fault, Outcome, line_of, quoted};
use super::source::Source;
use super::{Contents, Reader};
use crate::Labels;
use cells::Cursor;
use layout::Layout;
use rows::{Cause, Rows, Stop};
use store::Text;
pub(crate) use value::FORMULA_STARTS;
pub(super) use value::tidy;
use value::{Mark, could_group_thousands, is_infinite, is_missing, is_numeric};

/// Tests and the fuzzer take small steps, so that modest files are read as large ones are.
#[allow(unexpected_cfgs, reason = "cargo-fuzz sets `fuzzing`")]
const SMALL_STEPS: bool = cfg!(any(test, fuzzing));

pub(super) fn read(source: Source, reader: &Reader, label: Option<&str>) -> Outcome<Contents> {
    let text = Text::new(source)?;
    let layout = Layout::of(&text, reader, label)?;
    let file = TextFile { text: &text, layout: &layout, reader };
    let (Rows { x, labels }, mark) = file.rows()?;
    if x.is_empty() {
        return Err(Fault::new("it has no rows of data"));
    }
    let y = match layout.columns.label() {
        Some(column) => labels.interpret(&text, column, mark, reader.exact_labels)?,
        None => Labels::Numbers(Vec::new()),
    };
    Ok(Contents { x, y, columns: layout.columns })
}

struct TextFile<'a> {
    text: &'a Text,
    layout: &'a Layout,
    reader: &'a Reader,
}

impl TextFile<'_> {
    /// The rows, and the one decimal mark with which all of them can be read.
    fn rows(&self) -> Outcome<(Rows, Mark)> {
        let stated =
            self.reader.decimal_comma.map(|comma| if comma { Mark::Comma } else { Mark::Point });
        let mark = stated.unwrap_or(Mark::Point);
        let first = match self.parse(mark)? {
            Ok(rows) => return Ok((rows, mark)),
            Err(stop) => stop,
        };
        let Some(comma) = spelt_with(&first, Mark::Comma).filter(|_| stated.is_none()) else {
            return Err(self.explain(&self.text.whole()?, &first, mark));
        };
        let fault = |problem| match self.text.whole() {
            Ok(text) => Fault::at(&text, first.offset, Some(first.column), problem),
            Err(fault) => fault,
        };
        match self.parse(Mark::Comma)? {
            // Semicolons are what spreadsheets write where the comma is the decimal mark.
            Ok(rows)
                if (self.layout.separator == b';' && self.layout.columns.roles.len() > 1)
                    || self.has_sure_decimal_comma(self.text.head())
                    || self.has_sure_decimal_comma(&self.text.whole()?) =>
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
                    line_of(&self.text.whole()?, second.offset)
                )),
                None => self.explain(&self.text.whole()?, &second, Mark::Comma),
            }),
        }
    }

    /// Parses the rows. A label that is a number with the other mark stops it as a feature would.
    fn parse(&self, mark: Mark) -> Outcome<Result<Rows, Stop>> {
        Ok(rows::parse(self.text, self.layout, mark)?.and_then(|rows| {
            let foreign = mark.other().byte();
            let is_foreign = |cell: &str| {
                cell.as_bytes().contains(&foreign) && mark.other().number(cell).is_some()
            };
            let found = rows.labels.cells().find(|(_, cell)| is_foreign(cell));
            let stop = found.zip(self.layout.columns.label()).map(|((offset, cell), column)| {
                Stop { offset, column, cause: Cause::NotNumber(cell.to_owned()) }
            });
            stop.map_or(Ok(rows), Err)
        }))
    }

    /// Whether some number has a comma that cannot separate thousands.
    fn has_sure_decimal_comma(&self, text: &str) -> bool {
        let mut cursor = Cursor::new(text, self.layout.separator, self.layout.start);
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

    fn explain(&self, text: &str, stop: &Stop, mark: Mark) -> Fault {
        let Some(before) = text.get(..stop.offset) else { return store::changed() };
        let columns = &self.layout.columns;
        let width = columns.roles.len();
        let problem = match &stop.cause {
            Cause::OpenQuote => {
                "a quote opens here and is not closed at the end of a cell".to_owned()
            }
            Cause::Short => {
                let line = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
                let line = quoted(text[line..].split(['\n', '\r']).next().unwrap_or_default());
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
                    self.why_not_number(cell, before, mark)
                )
            }
        };
        Fault::at(text, stop.offset, Some(stop.column), problem)
    }

    fn why_not_number(&self, cell: &str, before: &str, mark: Mark) -> &'static str {
        let first_row = !before
            .get(self.layout.start..)
            .unwrap_or_default()
            .trim_start()
            .contains(['\n', '\r']);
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
            "is not a number; remove a line of units or a column of text, or set `Reader::ignore`"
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
