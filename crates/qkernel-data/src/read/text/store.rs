//! The text of a file. A large one stays on disk and passes through the cache a piece at a time,
//! since making room for all of it would take as long as parsing it.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::UTF_8;

use crate::read::fault::{Fault, Outcome};
use crate::read::source::{Source, zeroed};

/// How much is read to learn the layout.
const HEAD: usize = if super::SMALL_STEPS { 4000 } else { 1 << 20 };

pub(super) enum Text {
    Whole(String),
    /// UTF-8 from the position of `source` on, whose first lines are `head`.
    OnDisk {
        source: Source,
        head: String,
    },
}

impl Text {
    pub fn new(mut source: Source) -> Outcome<Self> {
        if source.left() > HEAD as u64 {
            let mut start = vec![0; HEAD];
            source.peek(0, &mut start)?;
            let lines = &start[..memchr::memrchr2(b'\n', b'\r', &start).unwrap_or(0)];
            if let (Cow::Borrowed(head), _, false) = UTF_8.decode(lines)
                && !head.is_empty()
            {
                source.fill(&mut vec![0; lines.len() - head.len()])?;
                return Ok(Self::OnDisk { source, head: head.to_owned() });
            }
        }
        Ok(Self::Whole(decode(&source.rest()?)?))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Whole(text) => text.len(),
            Self::OnDisk { source, .. } => usize::try_from(source.left()).unwrap_or(usize::MAX),
        }
    }

    /// Some whole lines from the start, or all of them.
    pub fn head(&self) -> &str {
        let (Self::Whole(head) | Self::OnDisk { head, .. }) = self;
        head
    }

    /// All of it, which messages need to count lines.
    pub fn whole(&self) -> Outcome<Cow<'_, str>> {
        match self {
            Self::Whole(text) => Ok(text.into()),
            Self::OnDisk { source, .. } => Ok(decode(&source.rest()?)?.into()),
        }
    }

    pub fn bytes<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Outcome<&'a [u8]> {
        match self {
            Self::Whole(text) => Ok(&text.as_bytes()[range]),
            Self::OnDisk { source, .. } => {
                if buffer.len() < range.len() {
                    *buffer = zeroed(range.len() + range.len() / 8)?;
                }
                source.peek(range.start, &mut buffer[..range.len()])?;
                Ok(&buffer[..range.len()])
            }
        }
    }

    /// The text of `range`, which starts and ends between lines.
    pub fn lines<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Outcome<&'a str> {
        match UTF_8.decode_without_bom_handling_and_without_replacement(self.bytes(range, buffer)?)
        {
            Some(Cow::Borrowed(lines)) => Ok(lines),
            _ => Err(self.whole().err().unwrap_or_else(changed)),
        }
    }

    /// The offset after the first line end from `offset` on, or the length.
    pub fn next_line(&self, offset: usize) -> Outcome<usize> {
        const STEP: usize = 4096;
        let mut buffer = Vec::new();
        for start in (offset..self.len()).step_by(STEP) {
            let bytes = self.bytes(start..self.len().min(start + STEP), &mut buffer)?;
            if let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
                return Ok(start + end + 1);
            }
        }
        Ok(self.len())
    }
}

pub(super) fn changed() -> Fault {
    Fault::new("it changed while it was being read")
}

fn decode(bytes: &[u8]) -> Outcome<String> {
    qkernel_runtime::ensure_fits(3.0 * bytes.len() as f64, "decoding it")?;
    let (text, _, malformed) = UTF_8.decode(bytes);
    if malformed {
        let problem =
            "this is not UTF-8 text, NPY, NPZ or IDX; from a spreadsheet, save as \"CSV UTF-8\"";
        return Err(Fault::at(
            &text,
            text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0),
            None,
            problem,
        ));
    }
    Ok(text.into_owned())
}
