//! What the text of one cell means.

use lexical_parse_float::{FromLexicalWithOptions, Options, format::STANDARD};
use unicode_normalization::UnicodeNormalization;

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    fn parse(self, cell: &str) -> Option<f64> {
        let options = match self {
            Self::Point => &const { Options::new() },
            Self::Comma => &const { Options::builder().decimal_point(b',').build_strict() },
        };
        f64::from_lexical_with_options::<STANDARD>(cell.as_bytes(), options).ok()
    }

    /// The finite number that `cell` spells with this mark, and with either kind of minus sign.
    pub fn number(self, cell: &str) -> Option<f64> {
        let typeset = || if cell.is_ascii() { None } else { self.parse(&cell.replace('−', "-")) };
        self.parse(cell)
            .or_else(typeset)
            .filter(|number| number.is_finite() && !cell.ends_with(','))
    }

    /// A feature may also be a truth value, as pandas writes for one-hot columns.
    pub fn feature(self, cell: &str) -> Option<f64> {
        let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
        self.number(cell).or_else(|| Some(truth()? as f64))
    }

    /// Whether `cell` is a number only with the other mark.
    pub fn is_contradicted_by(self, cell: &str) -> bool {
        match self {
            Self::Point => cell.contains(',') && Self::Comma.number(cell).is_some(),
            Self::Comma => cell.contains('.') && Self::Point.number(cell).is_some(),
        }
    }
}

/// Whether `cell` is a feature's value with either decimal mark.
pub(super) fn is_numeric(cell: &str) -> bool {
    Mark::Point.feature(cell).is_some() || Mark::Point.is_contradicted_by(cell)
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `cell` is a whole number written without a mark or an exponent.
pub(super) fn is_integer(cell: &str) -> bool {
    is_digits(cell.strip_prefix(['-', '+']).unwrap_or(cell))
}

/// Whether `cell` is a number whose comma cannot separate thousands, as that of `1,234` could.
pub(super) fn has_sure_decimal_comma(cell: &str) -> bool {
    let (whole, rest) =
        cell.trim_start_matches(['-', '+', '−']).split_once(',').unwrap_or_default();
    let leads = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    Mark::Point.is_contradicted_by(cell) && !(leads && rest.len() == 3 && is_digits(rest))
}

/// Whether `cell` is one of the ways in which programs write that they have no value.
pub(super) fn is_missing(cell: &str) -> bool {
    const MARKERS: [&str; 6] = ["", "?", "nan", "n/a", "#n/a", "<na>"];
    let spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    spreadsheet_error
        || cell == "NA"
        || MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

pub(super) fn is_infinite(cell: &str) -> bool {
    Mark::Point.parse(cell).is_some_and(f64::is_infinite)
}

/// Whether `word` needs a leading apostrophe, which keeps a spreadsheet from running it.
pub(crate) fn looks_like_formula(word: &str) -> bool {
    word.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

/// A name or a word label in the one form by which it is compared.
pub(in crate::read) fn tidy(word: &str) -> String {
    let word = word.trim();
    word.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(word).nfc().collect()
}
