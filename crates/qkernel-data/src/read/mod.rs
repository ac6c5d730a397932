//! Reading matrices and labelled tables. A file's format is told from its content.

mod binary;
mod columns;
mod fault;
mod missing;
mod origin;
mod row_numbers;
mod source;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

use ndarray::Array2;
use num_complex::Complex64;
use qkernel_runtime::ensure_fits;

use crate::error::Result;
use crate::{Dataset, Labels, Table};
use binary::Header;
use columns::{Categories, Columns};
use fault::{Fault, Outcome};
pub use missing::Missing;
pub(crate) use origin::Origin;
use source::Source;
pub(crate) use text::value::looks_like_formula;

/// Reads a matrix of finite numbers from a CSV, TSV, LIBSVM, ARFF, NPY, NPZ or IDX file, gzipped
/// or not.
///
/// A header, identifiers and the labels of a LIBSVM file are left out. An array has one row for each
/// index of its first axis, so a vector becomes a column and a stack of images a row for each image.
/// An empty, broken or ambiguous file is an error that says where and why; see [`Reader`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("x.csv");
/// std::fs::write(&path, "length;width\n5,1;3,5\n4,9;3\n")?;
/// assert_eq!(qkernel_data::read_matrix(&path)?, ndarray::array![[5.1, 3.5], [4.9, 3.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_matrix(path: impl AsRef<Path>) -> Result<Array2<f64>> {
    Reader::new().read_matrix(path)
}

/// Reads a complex NPY or NPZ array, or any real matrix that [`read_matrix`] reads.
pub fn read_complex_matrix(path: impl AsRef<Path>) -> Result<Array2<Complex64>> {
    Reader::new().read_complex_matrix(path)
}

/// Reads a table whose column `label` holds the labels and whose other columns are features.
///
/// Row numbers and identifiers are [left out](Table::left_out). The columns of a file without a
/// header are named "1", "2" and so on, and the labels of a LIBSVM file "label". Formats and
/// failures are those of [`read_matrix`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let [train, test] = ["train.csv", "test.csv"].map(|name| folder.path().join(name));
/// std::fs::write(&train, "length,width,species\n5.1,3.5,setosa\n6.3,3.3,virginica\n")?;
/// std::fs::write(&test, "species,width,length\nsetosa,3.0,4.9\n")?;
/// let train = qkernel_data::read_table(train, "species")?;
/// let test = train.read_like(test)?;
/// assert_eq!(test.x, ndarray::array![[4.9, 3.0]]);
/// assert_eq!(test.y, ["setosa"].into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_table(path: impl AsRef<Path>, label: &str) -> Result<Table> {
    Reader::new().read_table(path, label)
}

/// Settings for reading part of a file, or a file that has gaps, words or ambiguities.
///
/// By default the separator, the decimal mark and the header are told from the file. Where it could
/// be read in two ways, the error names the setting that decides.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("spectra.csv");
/// std::fs::write(&path, "400,410,420\n0.12,0.15,0.11\n")?;
/// let x = qkernel_data::Reader::new().header(true).columns(["420", "400"]).read_matrix(&path)?;
/// assert_eq!(x, ndarray::array![[0.11, 0.12]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reader {
    header: Option<bool>,
    separator: Option<char>,
    decimal_comma: Option<bool>,
    exact_labels: bool,
    array: Option<String>,
    columns: Option<Vec<String>>,
    ignored: Vec<String>,
    kept: Vec<String>,
    missing: Missing,
    one_hot: bool,
    /// Those of the training table, while a file is read like it.
    categories: Categories,
}

impl Reader {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// States whether a text file has a line of column names.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// States what separates cells: a tab or ASCII punctuation, or a space for any run of blanks.
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// States whether one and a half is written `1,5` rather than `1.5`.
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Tells labels or categories such as `Aa` and `aa` apart. By default words that differ only
    /// in letter case, letter width or a final full stop are refused as slips of typing.
    pub fn exact_labels(self) -> Self {
        Self { exact_labels: true, ..self }
    }

    /// Names the array to read from an NPZ file, which is needed if it has several.
    pub fn array(self, name: &str) -> Self {
        Self { array: Some(name.to_owned()), ..self }
    }

    /// Takes only these columns as features, in this order.
    pub fn columns(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self { columns: Some(names.into_iter().map(|name| name.to_string()).collect()), ..self }
    }

    /// Leaves these columns out. It has no effect beside [`columns`](Self::columns).
    pub fn ignore(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self { ignored: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// Takes these columns as features too, though they look like row numbers or identifiers.
    pub fn keep(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self { kept: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// Sets what becomes of a missing value, which is an error by default.
    pub fn missing(self, missing: Missing) -> Self {
        Self { missing, ..self }
    }

    /// Turns each column of words into a column of 0 and 1 for each of its categories, in sorted
    /// order. [`Table::read_like`] gives a test file the same columns.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("train.csv");
    /// std::fs::write(&path, "a,sex,y\n0.3,m,p\n0.1,f,q\n")?;
    /// let table = qkernel_data::Reader::new().one_hot().read_table(&path, "y")?;
    /// assert_eq!(table.columns, ["a", "sex=f", "sex=m"]);
    /// assert_eq!(table.x, ndarray::array![[0.3, 0.0, 1.0], [0.1, 1.0, 0.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn one_hot(self) -> Self {
        Self { one_hot: true, ..self }
    }

    /// [`read_matrix`] with these settings.
    pub fn read_matrix(&self, path: impl AsRef<Path>) -> Result<Array2<f64>> {
        self.open(path.as_ref(), |header, source| self.real_matrix(header, source))
    }

    /// [`read_complex_matrix`] with these settings.
    pub fn read_complex_matrix(&self, path: impl AsRef<Path>) -> Result<Array2<Complex64>> {
        self.open(path.as_ref(), |header, source| match header {
            Some(header) if header.complex => self.pick(header.matrix(source, Missing::Refuse)?),
            _ => Ok(self.real_matrix(header, source)?.mapv(Complex64::from)),
        })
    }

    /// [`read_table`] with these settings.
    pub fn read_table(&self, path: impl AsRef<Path>, label: &str) -> Result<Table> {
        self.open(path.as_ref(), |header, source| {
            let (data, columns) = match header {
                Some(header) => self.labelled(header.matrix(source, self.missing)?, label)?,
                None => text::read(source, self, Some(label))?,
            };
            let (data, dropped_rows) = self.missing.apply(data)?;
            let (left_out, origin) = (columns.left_out(), Origin::new(self, &columns));
            let table = Table::new(data, columns.matrix_names(), label);
            Ok(Table { left_out, dropped_rows, origin, ..table })
        })
    }

    /// Gives `read` the header of an array, or none for text, and the rest of the file.
    fn open<T>(
        &self,
        path: &Path,
        read: impl FnOnce(Option<Header>, Source) -> Outcome<T>,
    ) -> Result<T> {
        source::open(path, self.array.as_deref())
            .and_then(|mut source| read(Header::read(&mut source)?, source))
            .map_err(|fault| fault.in_file(path))
    }

    fn chooses_columns(&self) -> bool {
        self.columns.is_some() || !self.ignored.is_empty() || !self.kept.is_empty()
    }

    fn real_matrix(&self, header: Option<Header>, source: Source) -> Outcome<Array2<f64>> {
        let x = match header {
            Some(header) => self.pick(header.matrix(source, self.missing)?)?,
            None => text::read(source, self, None)?.0.x,
        };
        Ok(self.missing.apply(Dataset { x, y: Labels::Numbers(Vec::new()) })?.0.x)
    }

    fn labelled(&self, all: Array2<f64>, label: &str) -> Outcome<(Dataset, Columns)> {
        let columns = Columns::numbered(all.ncols())?.choose(self, Some(label))?;
        let y = columns.label.into_iter().flat_map(|label| all.column(label)).collect();
        let x = features(&all, &columns)?;
        row_numbers::refuse_among(&x, &columns)?;
        Ok((Dataset { x, y }, columns))
    }

    fn pick<T: Copy>(&self, all: Array2<T>) -> Outcome<Array2<T>> {
        match self.chooses_columns() {
            true => features(&all, &Columns::numbered(all.ncols())?.choose(self, None)?),
            false => Ok(all),
        }
    }
}

/// The chosen columns of an array, stored by rows.
fn features<T: Copy>(all: &Array2<T>, columns: &Columns) -> Outcome<Array2<T>> {
    let shape = (all.nrows(), columns.features.len());
    ensure_fits((shape.0 * shape.1 * size_of::<T>()) as f64, "selecting its columns")?;
    Ok(Array2::from_shape_fn(shape, |(row, place)| all[[row, columns.features[place]]]))
}
