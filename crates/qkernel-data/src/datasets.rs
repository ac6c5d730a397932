//! The three tasks of Canatar et al. (2023): 800 training and 200 test rows of two classes,
//! labelled −1 and +1, centred and reduced by PCA without whitening.

use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2, s};
use ndarray_npy::ReadNpyExt;
use qkernel_runtime::check;

use crate::error::Result;
use crate::{Dataset, Pca, Reader, read_matrix};

/// Training rows and test rows, labelled −1 and +1.
pub type Task = (Dataset<Array1<f64>>, Dataset<Array1<f64>>);

type Signed = Dataset<Array1<f64>>;

const TRAIN_ROWS: usize = 800;
const TEST_ROWS: usize = 200;

/// The built-in task: T-shirts (−1) against dresses (+1), as 1 to 100 principal components.
///
/// Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando Research, 2017), under
/// the MIT licence. These are the rows of [`fashion_mnist_from`], rounded to single precision.
///
/// ```
/// let (train, test) = qkernel_data::datasets::fashion_mnist(22)?;
/// assert_eq!((train.x.dim(), test.x.dim()), ((800, 22), (200, 22)));
/// assert!(train.y.iter().all(|y| y.abs() == 1.0));
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
pub fn fashion_mnist(features: usize) -> Result<Task> {
    let table = Array2::<f32>::read_npy(&include_bytes!("../assets/fashion-mnist.npy")[..]);
    let table = table.expect("the built-in file is sound");
    let label = table.ncols() - 1;
    let rule = format_args!("from 1 to {label} for the built-in Fashion-MNIST");
    check::require((1..=label).contains(&features), "the number of features", features, rule)?;
    let x = table.slice(s![.., ..features]).mapv(f64::from);
    let all = Dataset { x, y: table.column(label).mapv(f64::from) };
    Ok((all.select(0..TRAIN_ROWS)?, all.select(TRAIN_ROWS..table.nrows())?))
}

/// [`fashion_mnist`] from the four IDX files in `folder`, gzipped or not, such as
/// `/usr/share/datasets/fashion-mnist` from Debian's `dataset-fashion-mnist`.
///
/// Pixels are divided by 255. PCA is fitted to all 12,000 training images of classes 0 and 3, and
/// the first 800 training and 200 test images are kept.
pub fn fashion_mnist_from(folder: impl AsRef<Path>, features: usize) -> Result<Task> {
    let read = |part: &str| {
        let [pixels, labels] = ["images-idx3", "labels-idx1"].map(|kind| {
            let plain = folder.as_ref().join(format!("{part}-{kind}-ubyte"));
            if plain.exists() { plain } else { plain.with_extension("gz") }
        });
        images(pixels, labels, [0, 3])
    };
    reduce(&read("train")?, &read("t10k")?, features)
}

/// Kuzushiji-MNIST's classes 1 (−1) and 4 (+1), from `kmnist-test-imgs.npz` and
/// `kmnist-test-labels.npz` in `folder`. The data set is by Clanuwat et al. (CODH, 2018).
///
/// If `kmnist-train-imgs.npz` and its labels are there too, it is prepared as
/// [`fashion_mnist_from`] describes. Otherwise the last 200 images of the two classes are the test
/// rows, PCA is fitted to the other 1,800, and the first 800 of those are the training rows.
pub fn kuzushiji_mnist_from(folder: impl AsRef<Path>, features: usize) -> Result<Task> {
    let file = |part: &str, kind: &str| folder.as_ref().join(format!("kmnist-{part}-{kind}.npz"));
    let read = |part| images(file(part, "imgs"), file(part, "labels"), [1, 4]);
    let test = read("test")?;
    if file("train", "imgs").exists() {
        return reduce(&read("train")?, &test, features);
    }
    let rows = ensure_rows(&test, TRAIN_ROWS + TEST_ROWS)?;
    reduce(&test.select(0..rows - TEST_ROWS)?, &test.select(rows - TEST_ROWS..rows)?, features)
}

/// PLAsTiCC's supernovae of label 0 (−1) and 1 (+1), from `SN_67floats_preprocessed.npy` in
/// `folder`. The data set is by the PLAsTiCC team (2018), and its features by Peters et al. (2021).
///
/// The rows are a stratified draw from `seed`, and PCA is fitted to the 800 training rows.
pub fn plasticc_from(folder: impl AsRef<Path>, features: usize, seed: u64) -> Result<Task> {
    let path = folder.as_ref().join("SN_67floats_preprocessed.npy");
    let all = Reader::new().columns(1..=67).read_table(path, "68")?.signed()?;
    let (wanted, rows) = (TRAIN_ROWS + TEST_ROWS, ensure_rows(&all, TRAIN_ROWS + TEST_ROWS)?);
    let drawn = if rows == wanted { all } else { all.split(wanted as f64 / rows as f64, seed)?.1 };
    let (train, test) = drawn.split(TEST_ROWS as f64 / wanted as f64, seed)?;
    reduce(&train, &test, features)
}

/// The images of two classes, with pixels from 0 to 1.
fn images(pixels: PathBuf, labels: PathBuf, classes: [u8; 2]) -> Result<Signed> {
    let all = Dataset::new(read_matrix(pixels)?, read_matrix(labels)?.column(0))?;
    let Dataset { x, y } = all.with_classes(classes)?;
    Ok(Dataset { x: x / 255.0, y: y.signs()? })
}

/// Fits PCA to all of `train`, and reduces the first rows of each part.
fn reduce(train: &Signed, test: &Signed, features: usize) -> Result<Task> {
    let pca = Pca::fit(&train.x, features)?;
    let first = |part: &Signed, rows: usize| -> Result<Signed> {
        ensure_rows(part, rows)?;
        let Dataset { x, y } = part.select(0..rows)?;
        Ok(Dataset { x: pca.apply(&x)?, y })
    };
    Ok((first(train, TRAIN_ROWS)?, first(test, TEST_ROWS)?))
}

fn ensure_rows(data: &Signed, least: usize) -> Result<usize> {
    check::at_least("the number of rows in the two classes", data.x.nrows(), least)?;
    Ok(data.x.nrows())
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use approx::assert_abs_diff_eq;
    use ndarray::{Axis, array};
    use ndarray_npy::NpzWriter;

    use super::*;

    /// Images whose first pixel shows their class, and whose second counts them.
    fn stand_in(rows: usize, classes: [u8; 3]) -> (Array2<u8>, Array1<u8>) {
        let labels = Array1::from_shape_fn(rows, |row| classes[row % 3]);
        (
            Array2::from_shape_fn((rows, 2), |(row, j)| [51 * labels[row], (row / 300) as u8][j]),
            labels,
        )
    }

    fn assert_separated((train, test): Task, gap: f64) {
        assert_eq!((train.x.dim(), test.x.dim()), ((800, 1), (200, 1)));
        for part in [train, test] {
            assert_abs_diff_eq!(part.x.column(0), part.y * gap / 2.0, epsilon = 1e-3);
        }
    }

    #[test]
    fn the_built_in_task_agrees_with_scikit_learn() {
        let (train, test) = fashion_mnist(100).unwrap();
        assert_abs_diff_eq!(
            train.x.slice(s![0, ..3]),
            array![5.045619, 2.472908, -1.869670],
            epsilon = 1e-5
        );
        assert_abs_diff_eq!(
            test.x.slice(s![199, 97..]),
            array![0.125056, -0.093825, 0.084638],
            epsilon = 1e-5
        );
        assert_eq!((train.y.sum(), test.y.sum()), (40.0, -14.0));
        assert!(fashion_mnist(0).is_err() && fashion_mnist(101).is_err());
    }

    #[test]
    fn fashion_mnist_is_read_from_idx_files() {
        let folder = tempfile::tempdir().unwrap();
        for (part, rows) in [("train", 1500), ("t10k", 300)] {
            let (x, y) = stand_in(rows, [0, 3, 5]);
            let save = |name: &str, shape: &[usize], values: &[u8]| {
                let mut bytes = vec![0, 0, 8, shape.len() as u8];
                bytes.extend(shape.iter().flat_map(|&length| (length as u32).to_be_bytes()));
                let path = folder.path().join(format!("{part}-{name}-ubyte"));
                std::fs::write(path, [&bytes, values].concat()).unwrap();
            };
            save("images-idx3", &[rows, 1, 2], x.as_slice().unwrap());
            save("labels-idx1", &[rows], y.as_slice().unwrap());
        }
        assert_separated(fashion_mnist_from(&folder, 1).unwrap(), 0.6);
    }

    #[test]
    fn kuzushiji_mnist_uses_the_training_split_if_it_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let save = |part: &str, rows| {
            let (x, y) = stand_in(rows, [4, 1, 0]);
            for (kind, array) in [("imgs", x.into_dyn()), ("labels", y.into_dyn())] {
                let file = File::create(folder.path().join(format!("kmnist-{part}-{kind}.npz")));
                let mut archive = NpzWriter::new_compressed(file.unwrap());
                archive.add_array("arr_0", &array).unwrap();
                archive.finish().unwrap();
            }
            kuzushiji_mnist_from(&folder, 1)
        };
        assert_separated(save("test", 3000).unwrap(), 0.6);
        assert!(save("test", 300).unwrap_err().to_string().contains("at least 1000"));
        assert_separated(save("train", 1200).unwrap(), 0.6);
    }

    #[test]
    fn plasticc_is_a_stratified_draw_centred_on_its_training_rows() {
        let folder = tempfile::tempdir().unwrap();
        let value = |(row, column)| if column == 67 { f64::from(row % 4 > 0) } else { row as f64 };
        let all = Array2::from_shape_fn((3000, 68), value);
        crate::write_matrix(folder.path().join("SN_67floats_preprocessed.npy"), &all).unwrap();
        let (train, test) = plasticc_from(&folder, 1, 0).unwrap();
        assert_eq!((train.y.sum(), test.y.sum()), (400.0, 100.0));
        assert_abs_diff_eq!(train.x.sum_axis(Axis(0))[0], 0.0, epsilon = 1e-6);
        assert!(test.x.iter().all(|a| train.x.iter().all(|b| (a - b).abs() > 1.0)));
    }
}
