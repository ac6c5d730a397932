//! The three tasks of Canatar et al. (2023): 800 training and 200 test rows of two classes,
//! labelled −1 and +1, centred and reduced by PCA without whitening.

use ndarray::{Array1, Array2, s};
use ndarray_npy::ReadNpyExt;

use crate::Dataset;
use crate::error::{DataError, Result};

/// Training rows and test rows, labelled −1 and +1.
pub type Task = (Dataset<Array1<f64>>, Dataset<Array1<f64>>);

const TRAIN_ROWS: usize = 800;

/// The built-in task: T-shirts (−1) against dresses (+1), as 1 to 100 principal components.
///
/// Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando Research, 2017), under
/// the MIT licence.
///
/// ```
/// let (train, test) = qkernel_data::datasets::fashion_mnist(22)?;
/// assert_eq!((train.x.dim(), test.x.dim()), ((800, 22), (200, 22)));
/// assert!(train.y.iter().all(|y| y.abs() == 1.0));
/// # Ok::<(), qkernel_data::DataError>(())
/// ```
pub fn fashion_mnist(features: usize) -> Result<Task> {
    let table = Array2::<f32>::read_npy(&include_bytes!("../../assets/fashion-mnist.npy")[..]);
    let table = table.expect("the built-in file is sound");
    let label = table.ncols() - 1;
    if !(1..=label).contains(&features) {
        let rule = format!("from 1 to {label} for the built-in Fashion-MNIST");
        return Err(DataError::invalid("the number of features", features, rule));
    }
    let x = table.slice(s![.., ..features]).mapv(f64::from);
    let all = Dataset { x, y: table.column(label).mapv(f64::from) };
    Ok((all.select(0..TRAIN_ROWS)?, all.select(TRAIN_ROWS..table.nrows())?))
}
