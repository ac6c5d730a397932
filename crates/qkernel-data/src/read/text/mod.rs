//! Delimited text, as programs and spreadsheets save it.
//!
//! The text is brought into the `dialect` of the `csv` crate, which cuts it into `records`. The
//! first, a `sample`, show the separator and the `layout` by which `rows` and `labels` are read.

mod dialect;
mod labels;
mod layout;
mod records;
mod rows;
mod sample;
pub(crate) mod value;

use std::io::Read;

use qkernel_runtime::{ensure_fits, zeros};

use super::Reader;
use super::columns::Columns;
use super::fault::{Fault, Outcome};
use super::source::Source;
use crate::Dataset;
use layout::Layout;

/// The chosen columns of a file. The labels are empty if none was asked for.
pub(super) fn read(
    mut source: Source,
    reader: &Reader,
    label: Option<&str>,
) -> Outcome<(Dataset, Columns)> {
    // The text is held as it was read, and at worst as it is respelt for two rival separators.
    ensure_fits(3.0 * source.limit() as f64, "reading it")?;
    let mut bytes = zeros(source.limit() as usize)?;
    source.read_exact(&mut bytes)?;
    // Decoding removes a byte-order mark, and follows one of UTF-16.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let problem =
            "this is not UTF-8 text, NPY, NPZ or IDX; from a spreadsheet, save as \"CSV UTF-8\"";
        return Err(Fault::at(&text, offset, None, problem));
    }
    if text.trim_start().is_empty() {
        return Err(Fault::new("it is empty"));
    }
    let layout = Layout::of(&text, reader, label)?;
    Ok((rows::read(&layout, reader)?, layout.columns))
}
