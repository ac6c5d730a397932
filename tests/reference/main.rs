//! Every case of the reference files, from `data/` or the folder that `QKERNEL_REFERENCE_DIR` names.

mod kernels;
mod theory;

use std::path::PathBuf;

/// Reads one reference file. A type that denies unknown fields makes a new section fail the tests.
fn load<T: serde::de::DeserializeOwned>(name: &str) -> T {
    let own = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/reference/data");
    let path = std::env::var_os("QKERNEL_REFERENCE_DIR").map_or_else(own, PathBuf::from).join(name);
    let text = std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
