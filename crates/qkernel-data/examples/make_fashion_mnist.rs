//! Makes the built-in Fashion-MNIST task from Debian's `dataset-fashion-mnist`:
//!
//! ```text
//! cargo run --release --example make_fashion_mnist -- \
//!     /usr/share/datasets/fashion-mnist crates/qkernel-data/assets/fashion-mnist.npy
//! ```

use std::error::Error;
use std::process::ExitCode;

use ndarray::{Axis, concatenate};
use ndarray_npy::WriteNpyExt;
use qkernel_data::datasets::fashion_mnist_from;

const COMPONENTS: usize = 100;

fn make() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, output] = &arguments[..] else {
        return Err("usage: make_fashion_mnist FOLDER OUTPUT.npy".into());
    };
    let (train, test) = fashion_mnist_from(folder, COMPONENTS)?;
    let x = concatenate![Axis(0), train.x, test.x];
    let y = concatenate![Axis(0), train.y, test.y].insert_axis(Axis(1));
    let table = concatenate![Axis(1), x, y].as_standard_layout().mapv(|value| value as f32);
    Ok(qkernel_runtime::write_atomically(output.as_ref(), |file| {
        table.write_npy(file).map_err(std::io::Error::other)
    })?)
}

fn main() -> ExitCode {
    make()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
