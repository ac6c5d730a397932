//! Samples are prepared, held, stored and sent in groups.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use qkernel_runtime::Buffer;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::problem::Problem;
use crate::lanes::Lanes;

/// The prepared states of some samples, as plain data whose meaning the engine knows.
#[derive(Default)]
pub(super) struct Group {
    pub header: Header,
    pub values: Buffer,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Header {
    pub samples: usize,
    pub shape: Vec<u32>,
    /// The largest angle between a state and its exact one.
    pub error: f64,
}

impl Group {
    pub fn exact(samples: usize, values: Buffer) -> Self {
        Self { header: Header { samples, ..Header::default() }, values }
    }

    pub fn bytes(&self) -> f64 {
        8.0 * self.values.len() as f64
    }

    pub fn lanes(&self) -> &[Lanes] {
        bytemuck::cast_slice(&self.values)
    }
}

/// Which samples make up each group. Those that are only columns have groups of their own, first.
#[derive(Clone)]
pub(super) struct Grouping {
    order: Vec<usize>,
    /// Where each group starts in `order`, and where the last ends.
    starts: Vec<usize>,
    pub first_row_group: usize,
}

impl Grouping {
    /// The samples of a matrix-product group share their circuit's shape and the largest of their
    /// bonds, so for that engine like is put with like, and the heaviest come last.
    pub fn new(problem: &Problem, engine: Engine, size: usize) -> Self {
        let sorted = engine == Engine::Mps;
        let shapes: Vec<_> = if sorted { shapes(problem) } else { Vec::new() };
        let fresh = problem.fresh();
        let shape = |sample: usize| shapes.get(sample - fresh.start).copied().unwrap_or(0);
        let empty = || Self { order: Vec::new(), starts: vec![0], first_row_group: 0 };
        let Self { mut order, mut starts, mut first_row_group } =
            problem.kept.map_or_else(empty, |kept| kept.grouping.clone());
        order.extend(fresh.clone());
        for side in [fresh.start..problem.first_row, problem.first_row..fresh.end] {
            first_row_group = starts.len() - 1;
            let side = &mut order[side];
            if sorted {
                side.sort_by_cached_key(|&sample| {
                    (shape(sample), problem.heaviness(sample).to_bits())
                });
            }
            for alike in side.chunk_by(|&a, &b| shape(a) == shape(b)) {
                for group in alike.rchunks(size).rev() {
                    starts.push(starts[starts.len() - 1] + group.len());
                }
            }
        }
        Self { order, starts, first_row_group }
    }

    /// The groups of the samples that are only columns.
    pub fn columns(mut self) -> Self {
        self.order.truncate(self.starts[self.first_row_group]);
        self.starts.truncate(self.first_row_group + 1);
        self
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn samples(&self, groups: Range<usize>) -> &[usize] {
        &self.order[self.starts[groups.start]..self.starts[groups.end]]
    }

    pub fn members(&self, group: usize) -> &[usize] {
        self.samples(group..group + 1)
    }
}

/// Numbers a closure's circuits so that equal numbers mean the same gates on the same qubits.
fn shapes(problem: &Problem) -> Vec<usize> {
    let mut first_with = std::collections::HashMap::new();
    let numbered = problem.circuits.iter().enumerate().map(|(sample, circuit)| {
        let mut hasher = DefaultHasher::new();
        let shape = |circuit: &crate::Circuit, index: usize| {
            let gate = &circuit.gates()[index];
            (std::mem::discriminant(&gate.kind), gate.qubits)
        };
        let gates = 0..circuit.gates().len();
        gates.clone().for_each(|index| shape(circuit, index).hash(&mut hasher));
        let first = *first_with.entry((hasher.finish(), gates.len())).or_insert(sample);
        let same = gates
            .into_iter()
            .all(|index| shape(circuit, index) == shape(&problem.circuits[first], index));
        if same { first } else { sample }
    });
    numbered.collect()
}
