//! Rows of text, for a terminal or a page.

use std::fmt;

/// A table of text. It prints in aligned columns, and shows as a table in a notebook.
///
/// ```
/// use qkernel_plot::TextTable;
///
/// let table = TextTable::new(["c", "score"]).row([0.05, 0.9]);
/// assert_eq!(table.to_string(), "   c  score\n0.05    0.9");
/// assert!(table.to_html().contains("<td>0.05</td>"));
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct TextTable {
    /// The headings come first.
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// A table with these headings and no rows.
    pub fn new(headings: impl IntoIterator<Item: ToString>) -> Self {
        Self { rows: Vec::new() }.row(headings)
    }

    /// Adds a row.
    pub fn row(mut self, cells: impl IntoIterator<Item: ToString>) -> Self {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
        self
    }

    /// Adds several rows.
    pub fn rows(self, rows: impl IntoIterator<Item: IntoIterator<Item: ToString>>) -> Self {
        rows.into_iter().fold(self, Self::row)
    }

    /// The table as an HTML element, in which the cells stay text.
    pub fn to_html(&self) -> String {
        let row = |(index, cells): (usize, &Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let cells = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell)));
            format!("<tr>{}</tr>", cells.collect::<String>())
        };
        format!("<table>{}</table>", self.rows.iter().enumerate().map(row).collect::<String>())
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut widths = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().min(120).max(*width);
            }
        }
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}"));
            cells.collect::<Vec<_>>().join("  ")
        };
        f.write_str(&self.rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TextTable({} rows)", self.rows.len() - 1)
    }
}

/// `text` as HTML that shows it, between tags or in an attribute.
pub(crate) fn escaped(text: &str) -> String {
    let mut html = String::new();
    pulldown_cmark_escape::escape_html(pulldown_cmark_escape::FmtWriter(&mut html), text)
        .expect("a string can be written to");
    html
}
