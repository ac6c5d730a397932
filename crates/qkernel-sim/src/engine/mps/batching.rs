//! Which samples go together. They share their circuit's shape and the largest of their bonds.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::ops::Range;

use crate::circuit::Circuit;
use crate::engine::interface::{Partition, Problem};
use crate::simd::LANES;

/// Adds batches of samples with one shape and similar norms, the heaviest of each shape last.
pub(super) fn deal(problem: &Problem, samples: Range<usize>, partition: &mut Partition) {
    let first = problem.fresh().start;
    let shapes = shapes(problem.closure_circuits.get(..samples.end - first).unwrap_or_default());
    let shape = |sample: usize| shapes.get(sample - first).copied().unwrap_or(0);
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by_cached_key(|&sample| (shape(sample), problem.squared_norm(sample).to_bits()));
    let alike = samples.chunk_by(|&a, &b| shape(a) == shape(b));
    alike.for_each(|samples| partition.push(samples.iter().copied(), LANES));
}

/// For each circuit, the first that has the same gates on the same qubits.
fn shapes(circuits: &[Circuit]) -> Vec<usize> {
    let shape = |index: usize| {
        circuits[index].gates().iter().map(|gate| (discriminant(&gate.kind), gate.qubits()))
    };
    let mut first_with = HashMap::new();
    let first_alike = |index: usize| {
        let mut hasher = DefaultHasher::new();
        shape(index).for_each(|gate| gate.hash(&mut hasher));
        let first = *first_with.entry(hasher.finish()).or_insert(index);
        if shape(index).eq(shape(first)) { first } else { index }
    };
    (0..circuits.len()).map(first_alike).collect()
}
