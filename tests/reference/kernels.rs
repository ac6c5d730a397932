//! `kernels.json`.
