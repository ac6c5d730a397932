//! NPY, NPZ and IDX files.

use ndarray::{array, s};

use super::*;

pub(super) fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub(super) const IDX: [u8; 20] = [0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 255];

#[test]
fn what_numpy_and_pandas_save_reads_alike() {
    for name in ["numpy.npy", "numpy.npz", "numpy.txt", "pandas.csv"] {
        let read = read_matrix(fixture(name)).unwrap();
        assert_eq!(read, array![[0.5, -1.25, 3.0], [2.0, 1e-3, 4.5]], "{name}");
    }
    let table = read_table(fixture("numpy.npy"), "1").unwrap();
    assert_eq!(table.data, Dataset::new(array![[-1.25, 3.0], [1e-3, 4.5]], [0.5, 2.0]).unwrap());
}

#[test]
fn every_type_reads_in_either_order() {
    let counting = Array2::from_shape_fn((2, 12), |(row, column)| (12 * row + column) as f64);
    for kind in ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8", "c16"] {
        let factor = match &kind[..1] {
            "c" => Complex64::new(1.0, -2.0),
            "u" => 1.0.into(),
            _ => (-1.0).into(),
        };
        for order in ["little", "big"] {
            let reader = Reader::new().array(&format!("{kind}-{order}"));
            let read = reader.read_complex_matrix(fixture("arrays.npz")).unwrap();
            assert_eq!(read, counting.mapv(|value| factor * value), "{kind}-{order}");
        }
    }
}

#[test]
fn an_archive_says_what_it_holds() {
    let read = |name| Reader::new().array(name).read_matrix(fixture("arrays.npz"));
    assert_eq!(read("bool").unwrap(), array![[1.0], [0.0]]);
    assert_refused(
        read_matrix(fixture("arrays.npz")),
        "holds the arrays \"f2-little\", \"f2-big\"",
    );
    assert_refused(read("x"), "no array \"x\"");
    assert_refused(read("words"), "type \"<U1\"");
    assert_refused(read("records"), "holds records");
    assert_refused(read("c16-little"), "complex numbers");
}

#[test]
fn idx_images_become_rows() {
    assert_eq!(matrix(IDX).unwrap(), array![[1.0, 2.0], [3.0, 255.0]]);
    assert_eq!(matrix(gzip(&IDX)).unwrap(), matrix(IDX).unwrap());
    assert_eq!(matrix([0, 0, 0x0B, 1, 0, 0, 0, 1, 0xFF, 0xFE]).unwrap(), array![[-2.0]]);
}

#[test]
fn any_byte_but_zero_is_true() {
    assert_eq!(
        matrix(npy("|b1", "(1, 4)", &[0, 1, 2, 255])).unwrap(),
        array![[0.0, 1.0, 1.0, 1.0]]
    );
}

#[test]
fn gzip_may_have_several_members_and_be_padded_with_zeros() {
    let (first, second, zeros) = (gzip(b"1.5\n"), gzip(b"2.5\n"), vec![0; 100_000]);
    for parts in [[&first, &second, &zeros], [&first, &zeros, &second]] {
        assert_eq!(matrix(parts.map(Vec::as_slice).concat()).unwrap(), array![[1.5], [2.5]]);
    }
    assert_refused(matrix([&first, &zeros, &b"2.5\n"[..]].concat()), "damaged");
}

#[test]
fn a_header_must_claim_what_the_file_holds() {
    let huge = [&[0, 0, 8, 3][..], &[255; 12], &[1]].concat();
    for bytes in [
        npy("<f8", "(1000000, 1000000)", &[0; 8]),
        npy("<f8", "(4294967296, 4294967296, 8)", &[]),
        npy("<f8", "(2,)", &[0; 15]),
        npy("<f8", "(2,)", &[0; 17]),
        IDX[..19].to_vec(),
        huge,
    ] {
        assert_refused(matrix(&bytes), "its header claims");
        assert_refused(matrix(gzip(&bytes)), "its header claims");
    }
    assert_refused(matrix(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), "claims 4294967295 bytes");
    assert_refused(matrix(npy("<f8", "(1000000000000000000, 0)", &[])), "has no values");
    assert_refused(matrix(&IDX[..9]), "cut short");
    assert_refused(matrix(&gzip(&IDX)[..20]), "damaged");
}

#[test]
fn a_large_array_is_read_in_parts() {
    let data: Vec<u8> = (0..1_200_007u32).flat_map(u32::to_be_bytes).collect();
    let read = matrix(npy(">u4", "(1200007,)", &data)).unwrap();
    assert!(read.into_iter().eq((0..1_200_007).map(f64::from)));
}

#[test]
fn values_must_be_finite() {
    let data = [0.1, f64::NAN].map(f64::to_le_bytes).concat();
    assert_refused(matrix(npy("<f8", "(1, 2)", &data)), "row 0, column 1 of its array is NaN");
    let complex = with_file(npy("<c16", "(1,)", &data), |path| read_complex_matrix(path));
    assert_refused(complex, "row 0, column 0 of its array is NaN");
}

#[test]
fn a_large_archive_is_read_in_place_and_its_checksum_is_tested() {
    let x = Array2::from_shape_fn((1301, 803), |(row, column)| (803 * row + column) as f64);
    let mut archive = ndarray_npy::NpzWriter::new(std::io::Cursor::new(Vec::new()));
    [("before", &-&x), ("x", &x)]
        .iter()
        .for_each(|(name, x)| archive.add_array(*name, *x).unwrap());
    let mut bytes = archive.finish().unwrap().into_inner();
    let read =
        |bytes: &[u8]| with_file(bytes, |path| Reader::new().array("x").read_table(path, "1"));
    let table = read(&bytes).unwrap();
    assert_eq!(table.data, Dataset::new(x.slice(s![.., 1..]).to_owned(), x.column(0)).unwrap());
    assert_eq!(table.select((0..1301).rev()).unwrap().x, x.slice(s![..;-1, 1..]));
    let inside = bytes.len() - 5000;
    bytes[inside] ^= 1;
    assert_refused(read(&bytes), "damaged");
}
