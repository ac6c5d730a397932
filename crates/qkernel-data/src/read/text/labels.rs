//! From the cells of the label column to labels.

use std::collections::HashMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::layout::Layout;
use super::rows::Piece;
use super::value::{Mark, is_infinite, is_integer, is_missing, tidy};
use crate::read::fault::{Outcome, line_of, quoted};
use crate::{Label, Labels, Reader};

/// Numbers if every cell is one, and otherwise words, among which `1.0` is written `1`.
pub(super) fn of(layout: &Layout, reader: &Reader, rows: &[Piece], mark: Mark) -> Outcome<Labels> {
    let cells = || rows.iter().flat_map(|piece| piece.labels.iter().zip(&piece.starts));
    // An integer too long for a float stays a word, or two classes could become one.
    let number =
        |cell: &str| mark.number(cell).filter(|n| n.abs() < 2f64.powi(53) || !is_integer(cell));
    if let Some(numbers) = cells().map(|(cell, _)| number(cell)).collect() {
        return Ok(Labels::Numbers(numbers));
    }
    let (mut known, mut spellings) = (HashMap::new(), HashMap::new());
    let words = cells().map(|(cell, &start)| {
        if let Some(word) = known.get(cell) {
            return Ok(Arc::clone(word));
        }
        let fault = |problem| Err(layout.fault(start, layout.columns.label.unwrap_or(0), problem));
        if is_missing(cell) || is_infinite(cell) {
            return fault(format!("the label is {}, but every row needs one", quoted(cell)));
        }
        let word: Arc<str> =
            number(cell).map_or(tidy(cell), |n| Label::Number(n).to_string()).into();
        let (offset, first) = spellings.entry(loosely(&word)).or_insert((start, word.clone()));
        if *first != word && !reader.exact_labels {
            let (word, first, line) =
                (quoted(&word), quoted(first), line_of(&layout.csv.text, *offset));
            return fault(format!(
                "the label {word} is spelt {first} on line {line}; use one spelling, \
                or set `Reader::exact_labels` if they are two classes"
            ));
        }
        known.insert(cell, word.clone());
        Ok(word)
    });
    Ok(Labels::Words(words.collect::<Outcome<_>>()?))
}

/// What slips of typing leave unchanged. Single letters are classes in their own right.
fn loosely(word: &str) -> String {
    match word.chars().count() {
        1 => word.to_owned(),
        _ => word.nfkc().collect::<String>().trim_end_matches(['.', '\0']).to_lowercase(),
    }
}
