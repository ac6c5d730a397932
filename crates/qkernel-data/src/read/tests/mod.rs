mod arrays;
mod formats;
mod gaps_and_words;
mod identifiers;
mod mutation;
mod refusals;
mod spellings;
mod writing;

use std::path::{Path, PathBuf};

use super::*;
use crate::Labels;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// Runs `read` on a file named `data.csv` that holds `bytes`.
fn with_file<T>(bytes: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.csv");
    std::fs::write(&path, bytes).unwrap();
    read(&path)
}

fn matrix(bytes: impl AsRef<[u8]>) -> Result<Array2<f64>> {
    with_file(bytes, |path| read_matrix(path))
}

fn table(text: &str) -> Result<Table> {
    with_file(text, |path| read_table(path, "y"))
}

fn table_by(reader: &Reader, text: &str) -> Result<Table> {
    with_file(text, |path| reader.read_table(path, "y"))
}

fn like(train: &Table, text: &str) -> Result<Table> {
    with_file(text, |path| train.read_like(path))
}

/// A line for each of so many rows.
fn lines(rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).map(|row| line(row) + "\n").collect()
}

/// `x` with −1 for NaN, which does not equal itself.
fn gaps_marked(x: &Array2<f64>) -> Array2<f64> {
    x.mapv(|value| if value.is_nan() { -1.0 } else { value })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::fast());
    std::io::copy(&mut encoder, &mut packed).unwrap();
    packed
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    match result {
        Ok(read) => panic!("read {read:?}, but expected an error with {expected:?}"),
        Err(error) => assert!(error.to_string().contains(expected), "{error}\nlacks: {expected}"),
    }
}
