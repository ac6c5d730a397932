//! What is wrong with a file, before its path is attached.

use std::io;
use std::path::Path;

use qkernel_runtime::OutOfMemory;

use crate::DataError;

pub(super) type Outcome<T> = Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
#[error("a file could not be read")]
pub(super) enum Fault {
    Io(#[from] io::Error),
    Memory(#[from] OutOfMemory),
    Content { line: Option<usize>, column: Option<usize>, problem: String },
}

impl Fault {
    pub fn new(problem: impl ToString) -> Self {
        Self::Content { line: None, column: None, problem: problem.to_string() }
    }

    /// A fault at byte `offset` of `text`, in the 0-based `column` if it concerns one cell.
    pub fn at(text: &str, offset: usize, column: Option<usize>, problem: impl ToString) -> Self {
        let (line, column) = (Some(line_of(text, offset)), column.map(|index| index + 1));
        Self::Content { line, column, problem: problem.to_string() }
    }

    pub fn in_file(self, path: &Path) -> DataError {
        let path = path.to_owned();
        match self {
            Self::Io(cause) => DataError::Io { path, cause },
            Self::Memory(error) => {
                OutOfMemory { what: format!("{}: {}", path.display(), error.what), ..error }.into()
            }
            Self::Content { line, column, problem } => {
                DataError::File { path, line, column, problem }
            }
        }
    }
}

/// The line that holds byte `offset`, counted from 1, with any kind of line end.
pub(super) fn line_of(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let lone_returns =
        memchr::memchr_iter(b'\r', before).filter(|at| before.get(at + 1) != Some(&b'\n'));
    1 + memchr::memchr_iter(b'\n', before).count() + lone_returns.count()
}

/// The start of a file's `text`, in quotes and with control characters escaped.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}
