//! Respelling text where the `csv` crate would misread it.
//!
//! That crate knows neither blanks before a quote nor runs of blanks as one separator, and it never
//! fails: it takes `"20"1` for 201, and the rest of the file for a cell whose quote is not closed.

use std::borrow::Cow;

/// Text that follows RFC 4180, on the same lines as in the file.
pub(super) struct Csv<'a> {
    pub text: Cow<'a, str>,
    pub separator: char,
    /// Whether a quoted cell holds a line end.
    pub spans_lines: bool,
    /// Whether the text was cut off at a quote that is not closed.
    pub ends_in_open_quote: bool,
}

impl<'a> Csv<'a> {
    /// The `separator` is ASCII, and a space stands for any run of blanks.
    pub fn new(source: impl Into<Cow<'a, str>>, separator: char) -> Self {
        let ends = |c| matches!(c, '\n' | '\r') || c == separator || (c, separator) == ('\t', ' ');
        let is_padding = |c| matches!(c, ' ' | '\t') && !ends(c);
        // The source is respelt in `text` up to `done`, and searched up to `next`.
        let (source, mut text, mut done, mut next) = (source.into(), String::new(), 0, 0);
        let (mut spans_lines, mut ends_in_open_quote) = (false, false);
        while let Some(quote) = memchr::memchr(b'"', &source.as_bytes()[next..]).map(|at| next + at)
        {
            if let Some(end) = after_plain_cells(source.as_bytes(), quote, separator as u8) {
                next = end;
                continue;
            }
            let before = source[..quote].trim_end_matches(is_padding);
            next = quote + 1;
            // Within a cell, a quote is a character like any other.
            if !before.chars().next_back().is_none_or(ends) {
                continue;
            }
            let closed = after_closing_quote(source.as_bytes(), next);
            next = closed.unwrap_or(source.len());
            let (cell, after) =
                (&source[quote..next], source[next..].trim_start_matches(is_padding));
            let is_whole = closed.is_some() && after.chars().next().is_none_or(ends);
            let has_line_end = cell.bytes().any(|byte| matches!(byte, b'\n' | b'\r'));
            spans_lines |= has_line_end;
            if is_whole && before.len() == quote && separator != ' ' {
                continue;
            }
            push_unquoted(&mut text, &source[done..before.len()], separator);
            if is_whole {
                text += cell;
            } else if closed.is_some() && !has_line_end {
                // `"Iris" data` keeps its quotes. Over several lines, such a cell would hide rows.
                text += &format!("\"{}\"", cell.replace('"', "\"\""));
            } else {
                (text, next, ends_in_open_quote) = (text + "\"", source.len(), true);
            }
            done = next;
        }
        if done == 0 && separator != ' ' {
            return Self { text: source, separator, spans_lines, ends_in_open_quote };
        }
        push_unquoted(&mut text, &source[done..], separator);
        Self { text: text.into(), separator, spans_lines, ends_in_open_quote }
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

/// The offset after a run of quoted cells from `start` on, if they need no respelling. Most files
/// have no others, and this is far quicker than to look at each.
fn after_plain_cells(text: &[u8], start: usize, separator: u8) -> Option<usize> {
    let ends = |byte: &u8| matches!(byte, b'\n' | b'\r') || *byte == separator;
    let (mut rest, mut end) = (&text[start..], None);
    (separator != b' ' && text[..start].last().is_none_or(ends)).then_some(())?;
    while let [b'"', cell @ ..] = rest
        && let Some(length) = cell.iter().position(|byte| matches!(byte, b'"' | b'\n' | b'\r'))
        && let [b'"', after, others @ ..] = &cell[length..]
        && ends(after)
    {
        (rest, end) = (others, Some(text.len() - others.len()));
    }
    end
}

/// The offset after the next quote that is not doubled.
fn after_closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match text.get(at..)? {
            [b'"', b'"', ..] => at += 2,
            [b'"', ..] => return Some(at + 1),
            _ => at += 1,
        }
    }
}
