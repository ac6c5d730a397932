//! From the cells of the label column to labels.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::store::Text;
use super::value::{Mark, is_infinite, is_integer, is_missing, tidy};
use crate::read::fault::{Fault, Outcome, line_of, quoted};
use crate::{Label, Labels};

/// The label column as it stands in the text.
#[derive(Default)]
pub(super) struct LabelCells {
    /// The text of the cells, joined.
    joined: String,
    /// Each cell's offset in the file and its place in `joined`, without most repeats.
    cells: Vec<(usize, Range<usize>)>,
    /// For each row, the index of its cell.
    of_row: Vec<usize>,
    /// The index of a recent cell for each value of a cheap hash. Classes are few, so most rows
    /// find theirs here, and it is interpreted once.
    recent: Vec<usize>,
}

impl LabelCells {
    #[inline(always)]
    pub fn push(&mut self, offset: usize, cell: &str) {
        if self.recent.is_empty() {
            self.recent = vec![usize::MAX; 256];
        }
        let bytes = cell.as_bytes();
        let [first, last] = [bytes.first(), bytes.last()].map(|byte| byte.copied().unwrap_or(0));
        let hash = first.wrapping_mul(11).wrapping_add(last) ^ (bytes.len() << 5) as u8;
        let recent = &mut self.recent[usize::from(hash)];
        if self
            .cells
            .get(*recent)
            .is_none_or(|(_, known)| self.joined.as_bytes()[known.clone()] != *bytes)
        {
            *recent = self.cells.len();
            self.cells.push((offset, self.joined.len()..self.joined.len() + cell.len()));
            self.joined.push_str(cell);
        }
        self.of_row.push(*recent);
    }

    /// Adds the cells of a piece that starts at `start`.
    pub fn append(&mut self, later: &Self, start: usize) {
        let (count, length) = (self.cells.len(), self.joined.len());
        self.of_row.extend(later.of_row.iter().map(|index| count + index));
        let moved = |(offset, place): &(usize, Range<usize>)| {
            (start + offset, length + place.start..length + place.end)
        };
        self.cells.extend(later.cells.iter().map(moved));
        self.joined.push_str(&later.joined);
    }

    /// Every spelling at least once, with its offset in the file, in the order of the file.
    pub fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|(offset, place)| (*offset, &self.joined[place.clone()]))
    }

    /// Numbers if every cell is one, and otherwise words, among which `1.0` is written `1`.
    pub fn interpret(
        &self,
        text: &Text,
        column: usize,
        mark: Mark,
        exact: bool,
    ) -> Outcome<Labels> {
        if let Some(numbers) = self.cells().map(|(_, cell)| number(cell, mark)).collect() {
            return Ok(Labels::Numbers(numbers).pick(&self.of_row));
        }
        let mut spellings = HashMap::new();
        let words = self.cells().map(|(offset, cell)| {
            let fault = |problem| Err(Fault::at(&text.whole()?, offset, Some(column), problem));
            if is_missing(cell) || is_infinite(cell) {
                return fault(format!("the label is {}, but every row needs one", quoted(cell)));
            }
            let word: Arc<str> = number(cell, mark)
                .map_or_else(|| tidy(cell), |n| Label::Number(n).to_string())
                .into();
            let (first_offset, first) =
                spellings.entry(loosely(&word)).or_insert((offset, word.clone()));
            if *first != word && !exact {
                let (word, first, line) =
                    (quoted(&word), quoted(first), line_of(&text.whole()?, *first_offset));
                return fault(format!(
                    "the label {word} is spelt {first} on line {line}; use one spelling, \
                    or set `Reader::exact_labels` if they are two classes"
                ));
            }
            Ok(word)
        });
        Ok(Labels::Words(words.collect::<Outcome<_>>()?).pick(&self.of_row))
    }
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
