//! One pass, translated to the qubits of a block and applied to one block at a time.

use num_complex::Complex64;
use qkernel_runtime::vectorised;

use super::diagonal::Diagonal;
use super::program::{Operation, ProductState, Rotation};
use super::schedule::{BLOCK_QUBITS, Pass};
use super::tables::{Outer, tabulate};
use crate::circuit::matrix::Square;
use crate::engine::statevector::amplitudes::{Block, bits};

/// How many product states are summed in one sweep: their tables share the first-level cache.
const TERMS_PER_SWEEP: usize = 8;

const UNIT: [Complex64; 2] = [Complex64::ONE; 2];

enum Step<'a> {
    /// The table holds the part of the diagonal that is the same in every block.
    Diagonal(&'a Diagonal, [&'a [f64]; 2]),
    Rotations(Vec<Rotation>),
    Pair([usize; 2], &'a Square<4>),
}

pub(super) struct BlockPass<'a> {
    local: usize,
    steps: Vec<Step<'a>>,
}

impl<'a> BlockPass<'a> {
    /// `tables` has the room of one block for each diagonal.
    pub fn new(pass: &Pass<'a>, tables: &'a mut [f64]) -> Self {
        let local = pass.local;
        let position = |qubit: usize| (local & ((1 << qubit) - 1)).count_ones() as usize;
        let mut tables = tables.chunks_exact_mut(1 << local.count_ones());
        let mut steps = Vec::new();
        for &operation in &pass.operations {
            match (operation, steps.last_mut()) {
                (Operation::Diagonal(diagonal), _) => {
                    let singles: Vec<_> =
                        bits(local).map(|qubit| diagonal.singles[qubit]).collect();
                    let mut pairs = vec![[UNIT; BLOCK_QUBITS]; singles.len()];
                    for &(a, b, factor) in &diagonal.pairs {
                        if (local >> a) & (local >> b) & 1 == 1 {
                            pairs[position(b)][position(a)][1] *= factor;
                        }
                    }
                    let [re, im] = [(); 2].map(|()| tables.next().expect("room was made"));
                    vectorised!(|simd| tabulate(simd, [re, im], &singles, &pairs));
                    steps.push(Step::Diagonal(diagonal, [re, im]));
                }
                (Operation::Rotation(rotation), last) => {
                    let rotation = Rotation { qubit: position(rotation.qubit), ..*rotation };
                    if let Some(Step::Rotations(run)) = last
                        && let Err(place) = run.binary_search_by_key(&rotation.qubit, |r| r.qubit)
                    {
                        run.insert(place, rotation);
                    } else {
                        steps.push(Step::Rotations(vec![rotation]));
                    }
                }
                (Operation::Pair(qubits, matrix), _) => {
                    steps.push(Step::Pair(qubits.map(position), matrix));
                }
            }
        }
        Self { local, steps }
    }

    /// Writes the block of `start` whose first amplitude has the index `base`.
    pub fn write_start(&self, start: &[ProductState], base: usize, [re, im]: [&mut [f64]; 2]) {
        if start.is_empty() {
            re.fill(0.0);
            im.fill(0.0);
        }
        // A lone table stays on the stack, as allocating it would slow the smallest states.
        if let [term] = start {
            return vectorised!(|simd| {
                Block::new(simd, [re, im]).add_products(&[self.table(term, base)], false);
            });
        }
        let mut tables = Vec::with_capacity(start.len().min(TERMS_PER_SWEEP));
        for (sweep, terms) in start.chunks(TERMS_PER_SWEEP).enumerate() {
            tables.clear();
            vectorised!(|simd| {
                for term in terms {
                    tables.push(self.table(term, base));
                }
                Block::new(simd, [re, im]).add_products(&tables, sweep > 0);
            });
        }
    }

    /// The amplitudes of a product state within the block that starts at `base`.
    #[inline(always)]
    fn table(&self, ProductState { scale, qubits }: &ProductState, base: usize) -> Outer {
        let outside = bits(!self.local & ((1 << qubits.len()) - 1));
        let scale = outside.fold(*scale, |scale, q| scale * qubits[q][base >> q & 1]);
        let inside: Vec<_> = bits(self.local).map(|qubit| qubits[qubit]).collect();
        Outer::new(scale, &inside)
    }

    /// Applies every step to the block whose first amplitude has the index `base`.
    pub fn apply(&self, base: usize, [re, im]: [&mut [f64]; 2]) {
        for step in &self.steps {
            let planes = [&mut *re, &mut *im];
            match step {
                Step::Diagonal(_, table) if base == 0 => {
                    vectorised!(|simd| Block::new(simd, planes).multiply(*table, None));
                }
                Step::Diagonal(diagonal, table) => {
                    let mut factors = vec![Complex64::ONE; diagonal.singles.len()];
                    let constant = diagonal.fix(self.local, base, &mut factors);
                    let inside: Vec<_> = bits(self.local).map(|q| [UNIT[0], factors[q]]).collect();
                    vectorised!(|simd| {
                        let outer = Outer::new(constant, &inside);
                        Block::new(simd, planes).multiply(*table, Some(&outer));
                    });
                }
                Step::Rotations(rotations) => {
                    vectorised!(|simd| Block::new(simd, planes).rotate(rotations));
                }
                Step::Pair(qubits, matrix) => {
                    vectorised!(|simd| Block::new(simd, planes).apply_pair(*qubits, matrix));
                }
            }
        }
    }
}
