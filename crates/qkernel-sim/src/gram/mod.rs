//! A computed kernel matrix.

mod noise;

use std::fmt;
use std::ops::Deref;

use ndarray::{ArcArray2, Array2, ArrayRef2};
pub use noise::Noise;

use crate::map::Kernel;
use crate::settings::Engine;

/// A Gram matrix or a test-by-train block, with the engine that made it and a bound on its error.
///
/// It dereferences to an ndarray matrix, so `gram[[i, j]]` and `gram.dot(&v)` work.
#[derive(Clone)]
pub struct Gram {
    pub(crate) matrix: ArcArray2<f64>,
    pub(crate) engine: Engine,
    pub(crate) error_bound: f64,
    pub(crate) qubits: usize,
    pub(crate) kernel: Kernel,
    /// The rows of a Gram matrix; a block has none.
    pub(crate) rows: Option<ArcArray2<f64>>,
}

impl Gram {
    /// The engine that computed it, which is never [`Engine::Auto`].
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// No entry is further than this from exact, beyond rounding. It is at most the tolerance.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// The matrix alone.
    pub fn into_array(self) -> Array2<f64> {
        self.matrix.into_owned()
    }
}

impl Deref for Gram {
    type Target = ArrayRef2<f64>;

    fn deref(&self) -> &ArrayRef2<f64> {
        &self.matrix
    }
}

impl fmt::Debug for Gram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = self.dim();
        write!(f, "Gram({rows}×{columns}, {}, error ≤ {:.1e})", self.engine, self.error_bound)
    }
}

impl fmt::Display for Gram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = self.dim();
        writeln!(f, "{rows}×{columns} matrix of the {}", self.kernel)?;
        writeln!(f, "{} engine, error at most {:.1e}", self.engine, self.error_bound)?;
        write!(f, "{:.4}", self.matrix)
    }
}
