//! Tables, data sets, scaling and PCA for qkernel.
//!
//! - [`read_table`] and [`read_matrix`] read CSV, TSV, LIBSVM, ARFF, NPY, NPZ and IDX;
//!   [`write_matrix`] and [`write_table`] write.
//! - A [`Dataset`] pairs rows with [`Labels`], and a [`Split`] divides them.
//! - [`Preprocessing`] fills missing values, standardises, scales to a range and reduces by [`Pca`].
//! - [`datasets`] has the three tasks of Canatar et al. (2023), one of them built in.
//!
//! ```
//! use qkernel_data::{Preprocessing, read_table};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("flowers.csv");
//! std::fs::write(&path, "length;width;kind\n5,1;3,5;a\n4,9;3;a\n4,7;3,2;a\n6,3;3,3;b\n5,8;2,7;b\n7,1;3;b")?;
//! let (train, test) = read_table(&path, "kind")?.split(1.0 / 3.0, 0)?;
//! let fitted = Preprocessing::new().standardise().pca(1).fit(&train.x)?;
//! assert_eq!(fitted.apply(&test.x)?.dim(), (2, 1));
//! assert_eq!(test.y, ["a", "b"].into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dataset;
pub mod datasets;
mod error;
mod labels;
mod prepare;
mod read;
mod split;
mod table;
mod write;

pub use dataset::Dataset;
pub use error::DataError;
pub use labels::{Classes, Label, Labels};
pub use prepare::{Pca, Preprocessing, Preprocessor};
pub use read::{Missing, Reader, read_complex_matrix, read_matrix, read_table};
pub use split::Split;
pub use table::Table;
pub use write::{write_matrix, write_table};
