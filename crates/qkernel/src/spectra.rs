//! Spectra of Gram matrices and of quantum kernels.
