//! Cutting text into records and cells.
//!
//! Quoting follows RFC 4180. The `csv` crate would do that, but it takes a quote that is never
//! closed for a cell, and it cannot parse a number in the same pass that finds the number's end.

use std::borrow::Cow;

/// A quote that is never closed.
#[derive(Debug)]
pub(super) struct OpenQuote;

/// A position in delimited text. The separator is ASCII, and a space stands for any run of blanks.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    separator: u8,
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, separator: u8, offset: usize) -> Self {
        Self { text, separator, offset }
    }

    pub fn is_done(&self) -> bool {
        self.offset >= self.text.len()
    }

    #[inline]
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    #[inline]
    pub fn ends_cell(&self, offset: usize) -> bool {
        let byte = self.byte(offset);
        byte == self.separator
            || byte == b'\n'
            || byte == b'\r'
            || (byte == b'\t' && self.separator == b' ')
    }

    #[inline]
    fn after_padding(&self, mut offset: usize) -> usize {
        while self.is_padding(self.byte(offset)) {
            offset += 1;
        }
        offset
    }

    /// Steps over the blanks before a cell, and gives its offset.
    #[inline]
    pub fn skip_padding(&mut self) -> usize {
        self.offset = self.after_padding(self.offset);
        self.offset
    }

    /// Steps from the end of a cell to the start of the next, and says if it is in the same record.
    #[inline]
    pub fn next_cell(&mut self) -> bool {
        if self.separator == b' ' {
            self.skip_padding();
            if !self.ends_cell(self.offset) {
                return true;
            }
        }
        let byte = self.byte(self.offset);
        self.offset += 1;
        if byte == b'\r' && self.byte(self.offset) == b'\n' {
            self.offset += 1;
        }
        byte == self.separator
    }

    /// Reads up to the end of the cell, and gives its text without quotes or outer whitespace.
    #[inline(always)]
    pub fn cell(&mut self) -> Result<Cow<'a, str>, OpenQuote> {
        let start = self.skip_padding();
        if self.byte(start) == b'"' {
            let close = self.closing_quote(start)?;
            self.offset =
                if self.separator == b' ' { close + 1 } else { self.after_padding(close + 1) };
            if self.ends_cell(self.offset) {
                let inner = self.text[start + 1..close].trim();
                return Ok(if inner.contains('"') {
                    inner.replace("\"\"", "\"").into()
                } else {
                    inner.into()
                });
            }
            // Text follows the quotes, as in `"Iris" data`. Over several lines, that would hide rows.
            if self.text[start..close].contains(['\n', '\r']) {
                return Err(OpenQuote);
            }
        }
        while !self.ends_cell(self.offset) {
            self.offset += 1;
        }
        let cell = &self.text[start..self.offset];
        let bare = self.byte(start).is_ascii_graphic()
            && cell.as_bytes().last().is_some_and(u8::is_ascii_graphic);
        Ok(if bare { cell } else { cell.trim() }.into())
    }

    fn closing_quote(&self, open: usize) -> Result<usize, OpenQuote> {
        let mut from = open + 1;
        loop {
            let quote =
                from + memchr::memchr(b'"', &self.text.as_bytes()[from..]).ok_or(OpenQuote)?;
            if self.byte(quote + 1) != b'"' {
                return Ok(quote);
            }
            from = quote + 2;
        }
    }

    /// Steps over the next record if all its cells are empty.
    #[inline(always)]
    pub fn skip_blank_record(&mut self) -> bool {
        // One test for a digit or a minus sign, since a branch on the sign is unpredictable.
        let first = self.byte(self.offset);
        if (b'-'..=b'9').contains(&first) && first != self.separator {
            return false;
        }
        let mut ahead = self.clone();
        while ahead.cell().is_ok_and(|cell| cell.is_empty()) {
            if !ahead.next_cell() {
                *self = ahead;
                return true;
            }
        }
        false
    }
}
