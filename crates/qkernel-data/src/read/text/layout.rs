//! Where the rows of a text file begin, and what its columns hold.

use std::ops::Range;

use super::dialect::Csv;
use super::records::Record;
use super::value::tidy;
use super::{header, identifiers, separator};
use crate::read::fault::{Fault, Outcome, quoted};
use crate::read::{Columns, Reader};

pub(super) struct Layout<'a> {
    pub reader: &'a Reader,
    pub csv: Csv<'a>,
    /// The offset at which the rows begin, and the first few of them.
    pub start: usize,
    pub sample: Vec<Record>,
    pub columns: Columns,
}

impl<'a> Layout<'a> {
    pub fn delimited(text: &'a str, reader: &'a Reader, label: Option<&str>) -> Outcome<Self> {
        let csv = Csv::new(text, separator::of(text, reader, label.is_none())?);
        let (mut above, outcome) = csv.sample();
        outcome.map(|()| header::drop_comments(&mut above))?;
        let mut names = reader.columns.iter().flatten().chain(&reader.ignored);
        let titles = header::count_titles(&above);
        let found = header::find(&above, titles, label.or(names.next().map(String::as_str)));
        let stated = |header| found.or(Some(titles)).filter(|&at| header && at < above.len());
        let header = reader.header.map_or(found, stated);
        let sample = above.split_off(header.map_or(titles, |header| header + 1));
        let Some(header) = header.map(|header| &above[header]) else {
            return Self::unnamed(reader, csv, above.last().map_or(0, |title| title.end), sample);
        };
        let mut names: Vec<String> = header.cells.iter().take(header.width()).map(tidy).collect();
        // R's `write.table` gives its quoted row names no cell in the header.
        let has_name = |row| csv.line(row).starts_with('"') && row.width() == names.len() + 1;
        if sample.iter().all(has_name) && identifiers::are_distinct(&sample, 0) {
            names.insert(0, String::new());
        }
        Self::named(reader, csv, header.start..header.end, sample, names)
    }

    fn unnamed(
        reader: &'a Reader,
        csv: Csv<'a>,
        start: usize,
        sample: Vec<Record>,
    ) -> Outcome<Self> {
        if reader.header.is_none() && header::may_be_numbers(&sample) {
            let problem = "these whole numbers may be column names or a row of data; \
                use words for names or a decimal point for data, or set `Reader::header`";
            return Err(Fault::at(&csv.text, sample[0].start, None, problem));
        }
        // The width is the median, so that a ragged first row is the one that is blamed.
        let mut widths: Vec<usize> = sample.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let filled = sample.iter().map(Record::width).max().unwrap_or(1).max(1);
        let width = filled.min(*widths.get(widths.len() / 2).unwrap_or(&1));
        let mut columns = Columns::numbered(width)?;
        // Only a margin is blank. A gap between values is a missing value.
        let margin = (0..width - 1).take_while(|&column| is_blank(&sample, column)).count();
        columns.blank.extend(columns.features.drain(..margin));
        Ok(Self { reader, csv, start, sample, columns })
    }

    /// The rows after the bytes of the `header`, which gave these `names`.
    pub fn named(
        reader: &'a Reader,
        csv: Csv<'a>,
        header: Range<usize>,
        sample: Vec<Record>,
        names: Vec<String>,
    ) -> Outcome<Self> {
        let mut columns = Columns { named: true, ..Default::default() };
        let first = (0..names.len()).find(|&column| !is_blank(&sample, column));
        for (column, name) in names.iter().enumerate() {
            if identifiers::is_named(&names, column, Some(column) == first, &sample) {
                continue;
            } else if !name.is_empty() {
                columns.features.push(column);
            } else if is_blank(&sample, column) {
                columns.blank.push(column);
            } else if reader.columns.is_none() {
                let problem = "this column has values but no name";
                return Err(Fault::at(&csv.text, header.start, Some(column), problem));
            }
        }
        Ok(Self { reader, csv, start: header.end, sample, columns: Columns { names, ..columns } })
    }

    /// A fault in the `column` of the row that starts at byte `start`.
    pub fn fault(&self, start: usize, column: usize, problem: String) -> Fault {
        Fault::at(&self.csv.text, start, Some(column), problem)
    }

    /// The same, with a message that begins by naming the `cell`.
    pub fn blame(&self, start: usize, column: usize, cell: &str, problem: &str) -> Fault {
        let (cell, name) = (quoted(cell), quoted(&self.columns.names[column]));
        let problem = match self.columns.named {
            _ if self.columns.label == Some(column) => format!("the label {cell} {problem}"),
            true => format!("{cell} under {name} {problem}"),
            false => format!("{cell} {problem}"),
        };
        self.fault(start, column, problem)
    }
}

fn is_blank(rows: &[Record], column: usize) -> bool {
    rows.iter().all(|row| row.cell(column).is_empty())
}
