//! LIBSVM files, in which a line is a label and a pair `index:value` for each value that is not 0.

use std::iter::once;

use ndarray::Array2;
use qkernel_runtime::{ensure_fits, zeros};

use super::value::{is_missing, is_numeric, loses_digits, number};
use crate::Dataset;
use crate::read::fault::{Fault, Outcome, quoted};
use crate::read::{Columns, Missing, Reader, row_numbers};

/// The offset, the label and the other fields of each line that has any.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str, impl Iterator<Item = &str>)> {
    let mut end = 0;
    text.split_inclusive(['\n', '\r']).filter_map(move |line| {
        let start = end;
        end += line.len();
        let data = line.split('#').next().unwrap_or_default();
        let mut fields = data.split_ascii_whitespace().filter(|field| !field.starts_with("qid:"));
        Some((start, fields.next()?, fields))
    })
}

fn pair(field: &str) -> Option<(usize, &str)> {
    let (index, value) = field.split_once(':')?;
    Some((index.parse::<u32>().ok()? as usize, value))
}

/// Whether the first line of several fields begins with a number and a pair.
pub(super) fn is_libsvm(text: &str) -> bool {
    let start = rows(text).find_map(|(_, label, mut fields)| Some((label, fields.next()?)));
    start.is_some_and(|(label, first)| is_numeric(label) && pair(first).is_some())
}

/// The columns are named `label`, and then by their indices.
pub(super) fn read(
    text: &str,
    reader: &Reader,
    label: Option<&str>,
) -> Outcome<(Dataset, Columns)> {
    // A test file may lack features that the reader asks for.
    let listed = reader.columns.iter().flatten().filter_map(|name| name.parse::<u32>().ok());
    let indices = rows(text).flat_map(|(.., fields)| fields).filter_map(|it| Some(pair(it)?.0));
    let indices = indices.chain(listed.map(|index| index as usize));
    let (first, last) = indices.fold((1, 0), |(first, last), at| (at.min(first), at.max(last)));
    let mut columns = Columns { named: true, ..Columns::numbered(last + 2 - first)? };
    columns.names = once("label".into()).chain((first..=last).map(|at| at.to_string())).collect();
    columns.features.remove(0);
    let columns = columns.choose(reader, label)?;
    let mut places = vec![None; columns.names.len()];
    columns.chosen().enumerate().for_each(|(place, column)| places[column] = Some(place));

    let (count, width) = (rows(text).count(), columns.features.len());
    ensure_fits(8.0 * count as f64 * (width + 1) as f64, "writing out its zeros")?;
    let (mut x, mut y) = (zeros(count * width)?, zeros(label.map_or(0, |_| count))?);
    for (row, (start, class, fields)) in rows(text).enumerate() {
        let fault = |field, problem: &str| {
            Fault::at(text, start, None, format!("{} {problem}", quoted(field)))
        };
        let mut put = |column: usize, cell, value: f64| {
            match places[column] {
                Some(_) if value.is_nan() && reader.missing == Missing::Refuse => {
                    let (name, remedy) = (quoted(&columns.names[column]), Missing::REMEDY);
                    return Err(fault(cell, &format!("under {name} is a missing value; {remedy}")));
                }
                Some(place) if place < width => x[row * width + place] = value,
                Some(_) if loses_digits(cell, value) => {
                    return Err(fault(cell, "has too many digits for a label"));
                }
                Some(_) => y[row] = value,
                None => {}
            }
            Ok(())
        };
        let no_label = || fault(class, "is not a number, as a LIBSVM label is");
        put(0, class, value(class).ok_or_else(no_label)?)?;
        let mut next = first;
        for field in fields {
            let valid = pair(field).filter(|&(index, _)| index >= next);
            let valid = valid.and_then(|(index, cell)| Some((index, cell, value(cell)?)));
            let rule = "is not a LIBSVM pair `index:number`, with an index above the one before";
            let (index, cell, value) = valid.ok_or_else(|| fault(field, rule))?;
            put(index + 1 - first, cell, value)?;
            next = index + 1;
        }
    }
    let x = Array2::from_shape_vec((count, width), x).expect("the rows are whole");
    row_numbers::refuse_among(&x, &columns)?;
    Ok((Dataset { x, y: y.into() }, columns))
}

/// NaN stands for a missing value.
fn value(cell: &str) -> Option<f64> {
    number::<b'.'>(cell).or_else(|| (is_missing(cell) && !cell.is_empty()).then_some(f64::NAN))
}
