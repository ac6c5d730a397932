//! Criterion benches, one module per crate. `cargo bench -- gram` runs those whose name has `gram`.

mod data;
mod learn;
mod sim;
mod spectra;

fn main() {
    let mut criterion = criterion::Criterion::default().sample_size(10).configure_from_args();
    sim::benches(&mut criterion);
    spectra::benches(&mut criterion);
    data::benches(&mut criterion);
    learn::benches(&mut criterion);
    criterion.final_summary();
}
