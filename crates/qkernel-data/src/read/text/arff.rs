//! Dense ARFF files: a line `@attribute` for each column, and then rows between commas.

use super::dialect::Csv;
use super::layout::Layout;
use super::value::tidy;
use crate::read::Reader;
use crate::read::fault::{Fault, Outcome};

/// What follows `keyword`, in any letter case, at the start of `line`.
fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (start, rest) = line.trim_start().split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim())
}

pub(super) fn is_arff(text: &str) -> bool {
    let mut lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    lines.find(|line| !line.starts_with('%')).and_then(|line| after("@relation", line)).is_some()
}

pub(super) fn layout<'a>(text: &str, reader: &'a Reader) -> Outcome<Layout<'a>> {
    let (mut names, mut nominal, mut rows, mut in_data) = (vec![], vec![], String::new(), false);
    for line in text.split_inclusive(['\n', '\r']) {
        let (line, end) = line.split_at(line.trim_end_matches(['\n', '\r']).len());
        let line = respell(line);
        if in_data && line.trim_start().starts_with('{') {
            let problem = "this row is sparse; save the file as dense ARFF, or as LIBSVM";
            return Err(Fault::at(&rows, rows.len(), None, problem));
        } else if in_data {
            rows += &line;
        } else if let Some(rest) = after("@attribute", &line) {
            let (name, kind) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
                None => rest.split_at(rest.find([' ', '\t', '{']).unwrap_or(rest.len())),
            };
            // Only the declaration tells categories that are numbers from measurements.
            if kind.trim().starts_with('{') && kind.contains(char::is_numeric) {
                nominal.push(names.len());
            }
            names.push(tidy(name));
        }
        in_data |= after("@data", &line).is_some();
        rows += end;
    }
    let csv = Csv::new(rows, ',');
    let sample = csv.sample().0;
    let mut layout = Layout::named(reader, csv, 0..0, sample, names)?;
    layout.columns.nominal.extend(nominal);
    Ok(layout)
}

/// `line` without its comment, and with RFC 4180's quotes for ARFF's two kinds.
fn respell(line: &str) -> String {
    let (mut text, mut open, mut characters) = (String::new(), None, line.chars());
    while let Some(character) = characters.next() {
        match (character, open) {
            ('%', None) => break,
            ('\'' | '"', None) => (text, open) = (text + "\"", Some(character)),
            (_, Some(quote)) if character == quote => (text, open) = (text + "\"", None),
            (_, None) => text.push(character),
            _ => match if character == '\\' { characters.next() } else { Some(character) } {
                Some('"') => text += "\"\"",
                plain => text.extend(plain),
            },
        }
    }
    text
}
