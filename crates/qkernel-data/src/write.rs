//! Writing matrices and tables, whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use ndarray::{ArrayRef, ArrayRef2, ArrayViewD, Axis, Dimension};
use ndarray_npy::WriteNpyExt;
use qkernel_runtime::{check, write_atomically};

use crate::error::{DataError, Result};
use crate::read::looks_like_formula;
use crate::{Label, Table};

/// Writes a matrix or a vector as NPY, CSV or TSV, by the extension of `path`. Text has no header,
/// a vector is one column of it, and each number has the fewest digits that read back to the same
/// value.
///
/// If writing fails, an earlier file at `path` is untouched. Another extension or number of axes,
/// a NaN or an infinity is an error.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("gram.csv");
/// qkernel_data::write_matrix(&path, &ndarray::array![[1.0, 0.25], [0.25, 1.0]])?;
/// assert_eq!(std::fs::read_to_string(&path)?, "1.0,0.25\n0.25,1.0\n");
/// qkernel_data::write_matrix(&path, &ndarray::array![1.25, 0.75])?;
/// assert_eq!(std::fs::read_to_string(&path)?, "1.25\n0.75\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_matrix(path: impl AsRef<Path>, x: &ArrayRef<f64, impl Dimension>) -> Result<()> {
    write(path.as_ref(), x.view().into_dyn(), None)
}

/// Writes `table` as CSV or TSV, by the extension of `path`, with a header and the label last.
///
/// A word that a spreadsheet would run as a formula, such as `=1+1`, gets a leading apostrophe,
/// which [`read_table`](crate::read_table) removes. Fails as [`write_matrix`] does, or if the
/// names or labels do not match the rows in number.
pub fn write_table(path: impl AsRef<Path>, table: &Table) -> Result<()> {
    table.labels()?.classes()?;
    check::same_count("column names", table.x.ncols(), table.columns.len())?;
    write(path.as_ref(), table.x.view().into_dyn(), Some(table))
}

fn write(path: &Path, array: ArrayViewD<f64>, table: Option<&Table>) -> Result<()> {
    let rows = if array.ndim() == 1 { array.view().insert_axis(Axis(1)) } else { array.view() };
    let not_a_matrix = |_| check::invalid("the number of axes", array.ndim(), "1 or 2");
    let x = &rows.into_dimensionality().map_err(not_a_matrix)?;
    let extension = path.extension().map(|text| text.to_string_lossy().to_lowercase());
    let separator = match (extension.as_deref(), table) {
        (Some("csv"), _) => Some(b','),
        (Some("tsv"), _) => Some(b'\t'),
        (Some("npy"), None) => None,
        _ => {
            let names = if table.is_some() { "*.csv or *.tsv" } else { "*.npy, *.csv or *.tsv" };
            let rule = format_args!("named {names}");
            return Err(check::invalid("the file to write", path.display(), rule).into());
        }
    };
    if separator.is_some() {
        check::at_least("the number of columns of a text file", x.ncols(), 1)?;
    }
    check::finite("the data", x)?;
    write_atomically(path, |file| match separator {
        Some(separator) => Ok(write_text(file, separator, x, table)?),
        None => array.write_npy(file).map_err(io::Error::other),
    })
    .map_err(|cause| DataError::Io { path: path.to_owned(), cause })
}

fn write_text(
    file: &mut dyn Write,
    separator: u8,
    x: &ArrayRef2<f64>,
    table: Option<&Table>,
) -> csv::Result<()> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).buffer_capacity(1 << 16).from_writer(file);
    if let Some(table) = table {
        writer.write_record(table.columns.iter().chain([&table.label]).map(|name| inert(name)))?;
    }
    let mut digits = ryu::Buffer::new();
    for (index, row) in x.rows().into_iter().enumerate() {
        row.iter().try_for_each(|&value| writer.write_field(digits.format_finite(value)))?;
        let label = table.and_then(|table| table.y.get(index));
        writer.write_record(label.map(|label| match label {
            Label::Word(word) => inert(&word),
            number => number.to_string(),
        }))?;
    }
    Ok(writer.flush()?)
}

/// `text` in a form that spreadsheets show and do not run.
fn inert(text: &str) -> String {
    if looks_like_formula(text) { format!("'{text}") } else { text.to_owned() }
}
