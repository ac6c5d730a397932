//! The matrix of features, in which a column of words becomes one indicator for each category.

use std::collections::BTreeSet;
use std::sync::Arc;

use ndarray::Array2;
use qkernel_runtime::{ensure_fits, zeros};

use super::rows::Rows;
use super::value::number;
use super::words;
use crate::error::listing;
use crate::read::columns::Categories;
use crate::read::fault::{Outcome, quoted};
use crate::read::row_numbers::MANY_ROWS;

/// Words beside more distinct numbers than this are slips in a column of numbers.
const MOST_NUMBERS: usize = 20;

/// Every indicator of a missing value is NaN.
pub(super) fn encode(rows: &Rows) -> Outcome<(Array2<f64>, Categories)> {
    let (columns, reader) = (&rows.layout.columns, rows.layout.reader);
    let (mut all, mut cells) = (Categories::new(), Vec::new());
    for (place, &column) in columns.features.iter().enumerate() {
        let is_nominal = reader.one_hot && columns.nominal.contains(&column);
        if is_nominal || reader.categories.contains_key(&place) || words::any(rows, place) {
            cells.push(words::of(rows, place, column)?);
            all.insert(place, categories(rows, place, column, &cells[all.len()])?);
        }
    }
    let width = columns.features.len() + all.values().map(Vec::len).sum::<usize>() - all.len();
    ensure_fits(8.0 * rows.count() as f64 * width as f64, "reading it")?;
    let mut values: Vec<f64> = zeros(rows.count() * width)?;
    values.clear();
    for (row, numbers) in rows.iter().enumerate() {
        let mut next = 0;
        for ((&place, categories), words) in all.iter().zip(&cells) {
            values.extend(&numbers[next..place]);
            let other = if words[row].is_empty() { f64::NAN } else { 0.0 };
            values.extend(categories.iter().map(|it| if *it == words[row] { 1.0 } else { other }));
            next = place + 1;
        }
        values.extend(&numbers[next..columns.features.len()]);
    }
    Ok((Array2::from_shape_vec((rows.count(), width), values).expect("rows are whole"), all))
}

/// The sorted categories of a column of `words`, or those that the training table had there.
fn categories(
    rows: &Rows,
    place: usize,
    column: usize,
    words: &[Arc<str>],
) -> Outcome<Vec<Arc<str>>> {
    let cells = || words.iter().zip(rows.starts()).filter(|(word, _)| !word.is_empty());
    let refuse = |is_wrong: &dyn Fn(&Arc<str>) -> bool, problem: &str| {
        let wrong = cells().find(|(word, _)| is_wrong(word));
        wrong.map_or(Ok(()), |(word, start)| Err(rows.layout.blame(start, column, word, problem)))
    };
    if let Some(known) = rows.layout.reader.categories.get(&place) {
        let names = listing(known.iter().map(|category| quoted(category)));
        let problem = format!("is not among the training table's categories, which are {names}");
        return refuse(&|word| known.binary_search(word).is_err(), &problem)
            .map(|()| known.clone());
    }
    let own: BTreeSet<_> = cells().map(|(word, _)| word).collect();
    let numbers: Vec<f64> = own.iter().filter_map(|word| number::<b'.'>(word)).collect();
    if numbers.len() > MOST_NUMBERS || numbers.iter().any(|number| number.fract() != 0.0) {
        refuse(
            &|word| number::<b'.'>(word).is_none(),
            "is not a number, unlike others below or above",
        )?;
    }
    if words.len() >= MANY_ROWS && 2 * own.len() > cells().count() {
        let remedy = "leave the column out with `Reader::ignore`, or insist with `Reader::keep`";
        let problem =
            format!("is one of {} words, which mostly name single rows; {remedy}", own.len());
        refuse(&|_| !rows.layout.columns.kept.contains(&column), &problem)?;
    }
    Ok(own.into_iter().cloned().collect())
}
