//! Runs every Rust block of the manual as it is printed, in a folder with the files that it names.

use std::{env, fs};

use qkernel::prelude::*;

type Page = (&'static str, fn() -> qkernel::Result<()>);

#[allow(unused, clippy::let_unit_value, reason = "a block may only show what a call returns")]
const PAGES: &[Page] = include!(concat!(env!("OUT_DIR"), "/pages.rs"));

/// Three classes of 20 rows, in columns that run on to the label.
fn table(separator: &str, features: usize, last_columns: &[&str]) -> String {
    let mut names: Vec<_> = (0..features).map(|column| format!("x{column}")).collect();
    names.extend(last_columns.iter().map(|name| name.to_string()));
    let rows = (0..60).map(|row| {
        let value = |column| (row % 3) as f64 + ((row * row + 7 * column) as f64).sin();
        let values = (0..features).map(|column| value(column).to_string());
        values.chain(last_columns.iter().map(|_| ["a", "b", "c"][row % 3].into())).collect()
    });
    std::iter::once(names).chain(rows).map(|cells: Vec<_>| cells.join(separator) + "\n").collect()
}

#[test]
fn every_block_of_every_page_runs() {
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    fs::write("train.csv", table(",", 9, &["species"])).unwrap();
    fs::write("test.csv", table(",", 9, &["species"])).unwrap();
    fs::write("runs.txt", table(":", 2, &["notes", "outcome"])).unwrap();
    fs::write("wine.csv", table(",", 5, &["cultivar"])).unwrap();
    let patient = |row: usize| {
        let age = if row == 3 { "NA".into() } else { (30 + row % 9).to_string() };
        format!("{row},{age},{},{}\n", ["f", "m"][row % 2], row % 9 / 5)
    };
    let patients: String = (0..30).map(patient).collect();
    fs::write("patients.csv", format!("patient_id,age,sex,outcome\n{patients}")).unwrap();
    assert!(!PAGES.is_empty());
    for (name, run) in PAGES {
        run().unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}
