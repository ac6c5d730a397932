//! Samples are prepared, stored and sent in batches.

use qkernel_runtime::Buffer;
use serde::{Deserialize, Serialize};

use crate::simd::{LANES, Lanes};

/// The prepared states of some samples, as plain data whose meaning the engine knows.
pub(crate) struct Batch {
    pub header: Header,
    pub values: Buffer,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    pub samples: usize,
    pub shape: Vec<u32>,
    /// The largest angle between a state and its exact one.
    pub error: f64,
}

impl Batch {
    pub fn exact(samples: usize, values: Buffer) -> Self {
        Self { header: Header { samples, shape: Vec::new(), error: 0.0 }, values }
    }

    pub fn bytes(&self) -> f64 {
        size_of_val(&*self.values) as f64
    }

    /// The vector of one sample, where a batch holds such vectors side by side.
    pub fn vector(&self, lane: usize) -> impl Iterator<Item = f64> {
        self.values.iter().skip(lane).step_by(LANES).copied()
    }

    pub fn lanes(&self) -> &[Lanes] {
        bytemuck::cast_slice(&self.values)
    }
}
