//! Tables in text: delimited files as people save them, LIBSVM and ARFF.
//!
//! All but LIBSVM are respelt in the `dialect` of the `csv` crate, which cuts them into `records`. The
//! first show the `layout` by which the `rows` are read. Their `words` become labels and categories.

mod arff;
mod dialect;
mod header;
mod identifiers;
mod layout;
mod libsvm;
mod marks;
mod one_hot;
mod records;
mod rows;
mod separator;
pub(crate) mod value;
mod words;

use std::io::Read;

use qkernel_runtime::{ensure_fits, with_threads, zeros};

use super::fault::{Fault, Outcome};
use super::{Columns, Reader, Source};
use crate::Dataset;
use layout::Layout;
use rows::Rows;

/// The chosen columns of a file. The labels are empty if none was asked for.
pub(super) fn read(
    mut source: Source,
    reader: &Reader,
    label: Option<&str>,
) -> Outcome<(Dataset, Columns)> {
    // The text is held as it was read, and at worst as it is decoded and respelt.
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
    let mut layout = match &*text {
        text if text.trim_start().is_empty() => Err(Fault::new("it is empty")),
        text if reader.separator.is_some() => Layout::delimited(text, reader, label),
        text if arff::is_arff(text) => arff::layout(text, reader),
        text if libsvm::is_libsvm(head(text)) => return libsvm::read(text, reader, label),
        text => Layout::delimited(text, reader, label),
    }?;
    layout.columns = layout.columns.choose(reader, label)?;
    let rows = Rows::read(&layout)?;
    identifiers::refuse_doubtful(&rows)?;
    let ((x, categories), y) = with_threads(8.0 * text.len() as f64, |threads| {
        let (x, y) = threads.join(|| one_hot::encode(&rows), || words::labels(&rows));
        Outcome::Ok((x?, y?))
    })?;
    Ok((Dataset { x, y }, Columns { categories, ..layout.columns }))
}

/// Enough of a file to tell its format and its separator.
fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(1 << 16)]
}
