//! Tables, data sets, scaling and PCA.

pub use qkernel_data::{
    Classes, DataError, Dataset, Label, Labels, Pca, Preprocessing, Preprocessor, Split, datasets,
};
