//! LIBSVM files, in which a line is a label and a pair `index:value` for each value that is not 0.

use std::iter::once;

use qkernel_runtime::ensure_fits;

use super::dialect::Csv;
use super::layout::Layout;
use super::value::{is_missing, is_numeric, number};
use crate::read::fault::{Fault, Outcome, line_of, quoted};
use crate::read::{Columns, Reader};

fn fields(line: &str) -> impl Iterator<Item = &str> {
    let data = line.split('#').next().unwrap_or_default();
    data.split_ascii_whitespace().filter(|field| !field.starts_with("qid:"))
}

fn pair(field: &str) -> Option<(usize, &str)> {
    let (index, value) = field.split_once(':')?;
    Some((index.parse::<u32>().ok()? as usize, value))
}

/// Whether the first line of several fields begins with a number and a pair.
pub(super) fn is_libsvm(text: &str) -> bool {
    let mut starts =
        text.split(['\n', '\r']).map(fields).filter_map(|mut f| f.next().zip(f.next()));
    starts.next().is_some_and(|(label, first)| is_numeric(label) && pair(first).is_some())
}

/// Writes the zeros out. The columns are named `label`, and then by their indices.
pub(super) fn layout<'a>(text: &str, reader: &'a Reader) -> Outcome<Layout<'a>> {
    let lines = || text.split_inclusive(['\n', '\r']);
    // A test file may lack features that the reader asks for.
    let listed = reader.columns.iter().flatten().filter_map(|name| name.parse::<u32>().ok());
    let indices = lines().flat_map(fields).filter_map(|field| Some(pair(field)?.0));
    let indices = indices.chain(listed.map(|index| index as usize));
    let (first, last) = indices.fold((1, 0), |(first, last), at| (at.min(first), at.max(last)));
    let mut columns = Columns { named: true, ..Columns::numbered(last + 2 - first)? };
    columns.names = once("label".into()).chain((first..=last).map(|at| at.to_string())).collect();
    columns.features.remove(0);
    ensure_fits(4.0 * line_of(text, text.len()) as f64 * last as f64, "writing out its zeros")?;

    let (zeros, mut dense) = (",0".repeat(last + 1), String::new());
    for line in lines() {
        let (mut fields, mut next) = (fields(line), first);
        let fault = |dense: &str, field, rule| {
            Fault::at(dense, dense.len(), None, format!("{} is not {rule}", quoted(field)))
        };
        let is_value =
            |text| number::<b'.'>(text).is_some() || (is_missing(text) && !text.is_empty());
        if let Some(label) = fields.next() {
            dense += Some(label)
                .filter(|label| is_value(label))
                .ok_or_else(|| fault(&dense, label, "a number, as a LIBSVM label is"))?;
            for field in fields {
                let valid = pair(field).filter(|&(index, value)| index >= next && is_value(value));
                let rule = "a LIBSVM pair `index:number`, with an index above the one before";
                let (index, value) = valid.ok_or_else(|| fault(&dense, field, rule))?;
                dense.extend([&zeros[..2 * (index - next)], ",", value]);
                next = index + 1;
            }
            dense += &zeros[..2 * (last + 1 - next)];
        }
        dense += &line[line.trim_end_matches(['\n', '\r']).len()..];
    }
    let csv = Csv::new(dense, ',');
    Ok(Layout { reader, start: 0, sample: csv.sample().0, csv, columns })
}
