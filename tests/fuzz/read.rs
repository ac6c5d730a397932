//! Any bytes read as finite values or as an error, alike when gzipped, and alike when written back.

#![no_main]

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use flate2::Compression;
use flate2::read::GzEncoder;
use qkernel_data::{Missing, Reader, Table, write_table};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

fn reader(choice: usize) -> Reader {
    match choice % 8 {
        0 => Reader::new().header(true).decimal_comma(true),
        1 => Reader::new().header(false).separator(' '),
        2 => Reader::new().columns(["a", "2"]).exact_labels(),
        3 => Reader::new().ignore(["a"]).decimal_comma(false),
        4 => Reader::new().one_hot().missing(Missing::Drop),
        _ => Reader::new(),
    }
}

fn check(table: &Table, path: &Path, copy: &Path) {
    assert_eq!(table.read_like(path).unwrap().data, table.data);
    assert_eq!(table.x.dim(), (table.y.len(), table.columns.len()));
    write_table(copy, table).unwrap();
    let reader = Reader::new().header(true).separator(',').decimal_comma(false).exact_labels();
    if let Ok(again) = reader.columns(&table.columns).read_table(copy, &table.label) {
        assert_eq!(again.x, table.x);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [path, copy] = ["file", "copy.csv"].map(|name| FOLDER.path().join(name));
    let reader = reader(bytes.len());
    std::fs::write(&path, bytes).unwrap();
    let matrix = reader.read_complex_matrix(&path).ok();
    assert!(matrix.iter().flatten().all(|value| value.is_finite()));
    ["y", "1", "label"]
        .iter()
        .flat_map(|label| reader.read_table(&path, label))
        .for_each(|t| check(&t, &path, &copy));

    if matrix.is_some() && !bytes.starts_with(b"\x1f\x8b") {
        let mut packed = Vec::new();
        GzEncoder::new(bytes, Compression::none()).read_to_end(&mut packed).unwrap();
        std::fs::write(&path, packed).unwrap();
        assert_eq!(reader.read_complex_matrix(&path).ok(), matrix);
    }
});
