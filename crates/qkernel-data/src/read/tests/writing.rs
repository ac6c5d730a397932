//! What is written reads back.

use ndarray::{array, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::write_matrix;

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(0), ..Default::default() })]

    #[test]
    fn matrices_come_back_bit_for_bit(
        values in prop::collection::vec(prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::ZERO, 60),
        rows in 1..=10usize,
        step in 1..=6isize,
    ) {
        let all = Array2::from_shape_vec((6, 10), values).unwrap().reversed_axes();
        let x = all.slice(s![..rows, ..;-step]);
        let folder = tempfile::tempdir().unwrap();
        for name in ["x.npy", "x.CSV", "x.tsv"] {
            let path = folder.path().join(name);
            write_matrix(&path, &x).unwrap();
            prop_assert_eq!(read_matrix(&path).unwrap().mapv(f64::to_bits), x.mapv(f64::to_bits));
        }
    }
}

#[test]
fn a_vector_is_written_as_one_axis_or_one_column() {
    let (folder, vector) = (tempfile::tempdir().unwrap(), ndarray::Array1::range(0.0, 60.0, 1.0));
    let backwards = vector.slice(s![..;-2]);
    for name in ["v.csv", "v.npy"] {
        let path = folder.path().join(name);
        write_matrix(&path, &backwards).unwrap();
        assert_eq!(read_matrix(&path).unwrap(), backwards.insert_axis(ndarray::Axis(1)));
    }
    let path = folder.path().join("v.npy");
    assert_eq!(ndarray_npy::read_npy::<_, ndarray::Array1<f64>>(&path).unwrap(), backwards);
    assert_refused(write_matrix(&path, &array![[[1.0]]]), "axes is 3, but must be 1 or 2");
}

#[test]
fn formulas_and_markup_stay_text() {
    let words = ["=1+1", "<b>&", "@x", "-y", "'=z", "a,\"b\"\nc"];
    let table = Table::new(Dataset::new(Array2::ones((6, 1)), words).unwrap(), ["+a"], "=y");
    with_file("", |path| {
        crate::write_table(path, &table).unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.starts_with("'+a,'=y\n1.0,'=1+1\n1.0,<b>&\n1.0,'@x\n1.0,'-y\n"), "{text}");
        let read = read_table(path, "=y").unwrap();
        assert_eq!((&read.data, &read.columns), (&table.data, &table.columns));
    });
}

#[test]
fn a_refused_write_leaves_the_earlier_file() {
    with_file("earlier", |path| {
        assert_refused(write_matrix(path, &array![[0.1, f64::NAN]]), "row 0, column 1");
        assert_refused(write_matrix(path.with_extension("xlsx"), &array![[1.0]]), "*.npy, *.csv");
        let data = Dataset::new(array![[1.0]], [1]).unwrap();
        assert_refused(
            crate::write_table(path, &Table::new(data, ["a", "b"], "y")),
            "expected 1 column names, but found 2",
        );
        assert_eq!(std::fs::read(path).unwrap(), b"earlier");
    });
}
