//! Respelling text where the `csv` crate would misread it.
//!
//! That crate knows neither blanks before a quote nor runs of blanks as one separator, and it never
//! fails: it takes `"20"1` for 201, and the rest of the file for a cell whose quote is not closed.

use std::borrow::Cow;

/// Text that follows RFC 4180, on the same lines as in the file.
pub(super) struct Csv<'a> {
    pub text: Cow<'a, str>,
    pub separator: char,
    /// Whether the text was cut off at a quote that is not closed.
    pub ends_in_open_quote: bool,
}

impl<'a> Csv<'a> {
    /// The `separator` is ASCII, and a space stands for any run of blanks.
    pub fn new(mut rest: &'a str, separator: char) -> Self {
        if separator != ' ' && !rest.contains('"') {
            return Self { text: rest.into(), separator, ends_in_open_quote: false };
        }
        let ends_cell =
            |c| matches!(c, '\n' | '\r') || c == separator || (c, separator) == ('\t', ' ');
        let is_padding = |c| matches!(c, ' ' | '\t') && !ends_cell(c);
        let (mut text, mut ends_in_open_quote) = (String::with_capacity(rest.len()), false);
        while let Some((before, after)) = rest.split_once('"') {
            push_unquoted(&mut text, before, separator);
            let unpadded = text.trim_end_matches(is_padding);
            if !unpadded.chars().next_back().is_none_or(ends_cell) {
                // Within a cell, a quote is a character like any other.
                (text, rest) = (text + "\"", after);
                continue;
            }
            text.truncate(unpadded.len());
            let is_last = |after: &str| {
                after.trim_start_matches(is_padding).chars().next().is_none_or(ends_cell)
            };
            (text, rest) = match split_at_closing_quote(after) {
                Some((inner, after)) if is_last(after) => (text + "\"" + inner + "\"", after),
                // `"Iris" data` keeps its quotes. Over several lines, such a cell would hide rows.
                Some((inner, after)) if !inner.contains(['\n', '\r']) => {
                    (text + "\"\"\"" + &inner.replace('"', "\"\"") + "\"\"\"", after)
                }
                _ => {
                    ends_in_open_quote = true;
                    (text + "\"", "")
                }
            };
        }
        push_unquoted(&mut text, rest, separator);
        Self { text: text.into(), separator, ends_in_open_quote }
    }
}

/// Adds `part` to `text`. Where blanks separate cells, one space is left between each two.
fn push_unquoted(text: &mut String, part: &str, separator: char) {
    if separator != ' ' {
        return text.push_str(part);
    }
    for character in part.chars().map(|c| if c == '\t' { ' ' } else { c }) {
        match (text.chars().next_back(), character) {
            (None | Some(' ' | '\n' | '\r'), ' ') => continue,
            (Some(' '), '\n' | '\r') => text.truncate(text.len() - 1),
            _ => {}
        }
        text.push(character);
    }
}

/// The text before and after the first quote that is not doubled.
fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut quote = text.find('"')?;
    while text[quote + 1..].starts_with('"') {
        quote += 2 + text[quote + 2..].find('"')?;
    }
    Some((&text[..quote], &text[quote + 1..]))
}
