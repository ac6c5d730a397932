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
    pub fn new(source: impl Into<Cow<'a, str>>, separator: char) -> Self {
        let source = source.into();
        if separator != ' ' && !source.contains('"') {
            return Self { text: source, separator, ends_in_open_quote: false };
        }
        let ends = |c| matches!(c, '\n' | '\r') || c == separator || (c, separator) == ('\t', ' ');
        let is_padding = |c| matches!(c, ' ' | '\t') && !ends(c);
        let is_last = |s: &str| s.trim_start_matches(is_padding).chars().next().is_none_or(ends);
        let (mut text, mut rest) = (String::with_capacity(source.len()), &*source);
        while let Some((before, after)) = rest.split_once('"') {
            push_unquoted(&mut text, before, separator);
            let unpadded = text.trim_end_matches(is_padding);
            let opens_cell = unpadded.chars().next_back().is_none_or(ends);
            text.truncate(if opens_cell { unpadded.len() } else { text.len() });
            text.push('"');
            (text, rest) = match opens_cell.then(|| split_at_closing_quote(after)) {
                // Within a cell, a quote is a character like any other.
                None => (text, after),
                Some(Some((inner, after))) if is_last(after) => (text + inner + "\"", after),
                // `"Iris" data` keeps its quotes. Over several lines, such a cell would hide rows.
                Some(Some((inner, after))) if !inner.contains(['\n', '\r']) => {
                    (text + "\"\"" + &inner.replace('"', "\"\"") + "\"\"\"", after)
                }
                _ => return Self { text: text.into(), separator, ends_in_open_quote: true },
            };
        }
        push_unquoted(&mut text, rest, separator);
        Self { text: text.into(), separator, ends_in_open_quote: false }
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
