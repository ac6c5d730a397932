//! Tables, data sets, scaling and PCA.

pub use qkernel_data::{
    Classes, DataError, Dataset, Label, Labels, Missing, Pca, Preprocessing, Preprocessor, Reader,
    Split, Table, datasets, read_complex_matrix, read_matrix, read_table, write_matrix,
    write_table,
};
