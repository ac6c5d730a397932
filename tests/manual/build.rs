//! Turns each page of `docs/` into a function that runs its Rust blocks in order.

use std::path::Path;
use std::{env, fs, io};

/// Each block is nested in the one before, so it sees earlier variables and may import names again.
fn program(page: &str) -> String {
    let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    blocks.collect::<Vec<_>>().iter().rfold(String::new(), |later, block| {
        let condition = if block.contains("mpi::") { "#[cfg(feature = \"mpi\")]" } else { "" };
        format!("{condition} let _shown = {{\n{block}{later}}};\n")
    })
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=docs");
    let mut pages = String::new();
    for entry in fs::read_dir("docs")? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "md") {
            let program = program(&fs::read_to_string(&path)?);
            if !program.is_empty() {
                pages += &format!("({path:?}, || {{\n{program}Ok(())\n}}),\n");
            }
        }
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("pages.rs"), format!("&[{pages}]"))
}
