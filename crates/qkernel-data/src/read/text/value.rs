//! What the text of one cell means.

use unicode_normalization::UnicodeNormalization;

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
pub(crate) const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// What stands between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The finite number that `cell` spells with this mark.
    pub fn number(self, cell: &str) -> Option<f64> {
        let parsed = match self {
            Self::Point if cell.is_ascii() => fast_float2::parse(cell),
            Self::Point => fast_float2::parse(cell.replace('−', "-")),
            Self::Comma if cell.contains('.') || cell.ends_with(',') => return None,
            Self::Comma => fast_float2::parse(cell.replace(',', ".").replace('−', "-")),
        };
        parsed.ok().filter(|number: &f64| number.is_finite())
    }

    /// A feature may also be a truth value, as pandas writes for one-hot columns.
    pub fn feature(self, cell: &str) -> Option<f64> {
        let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
        self.number(cell).or_else(|| Some(truth()? as f64))
    }

    pub fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// Whether `cell` is a feature's value with either decimal mark.
pub(super) fn is_numeric(cell: &str) -> bool {
    Mark::Point.feature(cell).is_some()
        || (cell.contains(',') && Mark::Comma.number(cell).is_some())
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `cell` is a whole number written without a mark or an exponent.
pub(super) fn is_integer(cell: &str) -> bool {
    is_digits(cell.strip_prefix(['-', '+']).unwrap_or(cell))
}

/// Whether the comma of a number such as `1,234` could separate thousands.
pub(super) fn could_group_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '−']).split_once(',').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && is_digits(rest)
    })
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
    fast_float2::parse::<f64, _>(cell).is_ok_and(f64::is_infinite)
}

/// A name or a word label in the one form by which it is compared.
pub(in crate::read) fn tidy(word: &str) -> String {
    let word = word.trim();
    let guards =
        |rest: &&str| rest.trim_start_matches('\'').trim_start().starts_with(FORMULA_STARTS);
    let word = word.strip_prefix('\'').filter(guards).unwrap_or(word);
    if word.is_ascii() { word.to_owned() } else { word.nfc().collect() }
}
