//! From the cells of the label column to labels.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::rows::Cell;
use super::value::{Mark, is_infinite, is_integer, is_missing, tidy};
use crate::read::fault::{Fault, Outcome, line_of, quoted};
use crate::{Label, Labels};

/// Numbers if every cell is one, and otherwise words, among which `1.0` is written `1`.
pub(super) fn labels(
    text: &str,
    column: usize,
    cells: &[Cell],
    mark: Mark,
    exact: bool,
) -> Outcome<Labels> {
    if let Some(numbers) = cells.iter().map(|(_, cell)| number(cell, mark)).collect() {
        return Ok(Labels::Numbers(numbers));
    }
    let mut words = HashMap::<&str, String>::new();
    let mut spellings = HashMap::new();
    let mut labels = Vec::with_capacity(cells.len());
    for (offset, cell) in cells {
        if let Some(word) = words.get(&**cell) {
            labels.push(word.clone());
            continue;
        }
        let fault = |problem| Err(Fault::at(text, *offset, Some(column), problem));
        if is_missing(cell) || is_infinite(cell) {
            return fault(format!("the label is {}, but every row needs one", quoted(cell)));
        }
        let word = number(cell, mark)
            .map_or_else(|| tidy(cell), |number| Label::Number(number).to_string());
        let (first_offset, first) =
            spellings.entry(loosely(&word)).or_insert((*offset, word.clone()));
        if *first != word && !exact {
            return fault(format!(
                "the label {} is spelt {} on line {}; use one spelling, or set `Reader::exact_labels` if they are two classes",
                quoted(&word),
                quoted(first),
                line_of(text, *first_offset)
            ));
        }
        labels.push(words.entry(cell).or_insert(word).clone());
    }
    Ok(Labels::Words(labels))
}

/// An integer too long for a float stays a word, or two classes could become one.
fn number(cell: &str, mark: Mark) -> Option<f64> {
    mark.number(cell).filter(|number| number.abs() < 2f64.powi(53) || !is_integer(cell))
}

/// What slips of typing leave unchanged. Single letters are classes in their own right.
fn loosely(word: &str) -> String {
    match word.chars().count() {
        1 => word.to_owned(),
        _ => word.nfkc().collect::<String>().trim_end_matches(['.', '\0']).to_lowercase(),
    }
}
