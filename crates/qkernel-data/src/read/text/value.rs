//! What the text of one cell means.

use lexical_parse_float::{FromLexicalWithOptions, Options, format::STANDARD};
use unicode_normalization::UnicodeNormalization;

#[inline]
fn parse<const MARK: u8>(cell: &str) -> Option<f64> {
    // Most words are turned away here, far sooner than by the parser. `inf` is left to it.
    if let [b'a'..=b'h' | b'j'..=b'z' | b'A'..=b'H' | b'J'..=b'Z', ..] = cell.as_bytes() {
        return None;
    }
    let options = &const { Options::builder().decimal_point(MARK).build_strict() };
    f64::from_lexical_with_options::<STANDARD>(cell.as_bytes(), options).ok()
}

/// The finite number that `cell` spells with this decimal `MARK`, and either kind of minus sign.
#[inline]
pub(super) fn number<const MARK: u8>(cell: &str) -> Option<f64> {
    let typeset = || parse::<MARK>(&(!cell.is_ascii()).then(|| cell.replace('−', "-"))?);
    parse::<MARK>(cell).or_else(typeset).filter(|number| number.is_finite() && !cell.ends_with(','))
}

/// A feature may also be a truth value, as pandas writes for one-hot columns.
pub(super) fn truth(cell: &str) -> Option<f64> {
    Some(["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word))? as f64)
}

/// Whether `cell` is a feature's value with either decimal mark.
pub(super) fn is_numeric(cell: &str) -> bool {
    number::<b'.'>(cell).or_else(|| number::<b','>(cell)).or_else(|| truth(cell)).is_some()
}

pub(in crate::read) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `cell` is a whole number written without a mark or an exponent.
pub(super) fn is_integer(cell: &str) -> bool {
    is_digits(cell.strip_prefix(['-', '+']).unwrap_or(cell))
}

/// Whether `cell`, read as `number`, is an integer too long for a float. As labels, two such classes
/// could become one.
pub(super) fn loses_digits(cell: &str, number: f64) -> bool {
    number.abs() >= 2f64.powi(53) && is_integer(cell)
}

/// Whether `cell` is one of the ways in which programs write that they have no value.
pub(super) fn is_missing(cell: &str) -> bool {
    let is_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    let is = |marker: &&str| cell.eq_ignore_ascii_case(marker);
    is_error
        || matches!(cell, "" | "?" | "NA" | "NULL")
        || ["nan", "n/a", "#n/a", "<na>"].iter().any(is)
}

pub(super) fn is_infinite(cell: &str) -> bool {
    parse::<b'.'>(cell).is_some_and(f64::is_infinite)
}

/// Whether `word` needs a leading apostrophe, which keeps a spreadsheet from running it.
pub(crate) fn looks_like_formula(word: &str) -> bool {
    word.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

/// A name or a word in the one form by which it is compared.
pub(in crate::read) fn tidy(word: &str) -> String {
    let word = word.trim();
    word.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(word).nfc().collect()
}
