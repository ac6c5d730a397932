//! Tables, data sets, scaling and PCA for qkernel.
