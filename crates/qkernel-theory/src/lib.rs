//! Learning curves and scaling laws of kernel regression.
