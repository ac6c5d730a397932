//! Any number of diagonal gates, in a few passes over a state and its costate.
//!
//! Their phases and their generators are polynomials of degree two in the bits z of an index.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::{Buffer, vectorised};

use crate::engine::statevector::amplitudes::{Block, WidePlanes, halves, halves_mut};
use crate::error::Result;

/// Each table has the term of zⱼ·zₖ at `j·qubits + k` for k ≤ j, which for k = j is that of zⱼ.
#[derive(Default)]
pub(super) struct Diagonal {
    qubits: usize,
    /// Σ Im(ψ·λ̄) over the indices where the term is 1.
    moments: Vec<f64>,
    /// The factor on the amplitudes where it is 1.
    phases: Vec<Complex64>,
    scratch: Buffer,
}

impl Diagonal {
    fn place(&self, [a, b]: [usize; 2]) -> usize {
        a.max(b) * self.qubits + a.min(b)
    }

    /// Starts with no gates, for states of `len` doubles.
    pub fn reset(&mut self, len: usize) {
        self.qubits = len.ilog2() as usize - 1;
        self.phases.clear();
        self.phases.resize(self.qubits * self.qubits, Complex64::ONE);
    }

    /// Takes the moments, by summing the highest qubit out of a table again and again.
    pub fn measure(&mut self, state: &[f64], costate: &[f64]) -> Result<()> {
        self.reset(state.len());
        self.moments.resize(self.phases.len(), 0.0);
        let ([re, im], [costate_re, costate_im]) = (halves(state), halves(costate));
        let mut table = self.scratch.reuse(re.len())?;
        vectorised!(|_| {
            let terms = re.iter().zip(im).zip(costate_re.iter().zip(costate_im));
            for (slot, ((re, im), (costate_re, costate_im))) in table.iter_mut().zip(terms) {
                *slot = im * costate_re - re * costate_im;
            }
            for j in (0..self.qubits).rev() {
                let mut ones;
                (table, ones) = fold(table);
                // Each fold of the half where zⱼ = 1 sets the indices aside where zₖ = 1 too.
                for k in (0..j).rev() {
                    let mut both;
                    (ones, both) = fold(ones);
                    while both.len() > 1 {
                        both = fold(both).0;
                    }
                    self.moments[j * self.qubits + k] = both[0];
                }
                self.moments[j * self.qubits + j] = ones[0];
            }
        });
        Ok(())
    }

    /// 2·Im⟨λ|G|ψ⟩ for a generator G with this diagonal on `[a, b]`. Its constant part gives 0, as
    /// no loss depends on a state's phase.
    pub fn slope(&self, [a, b]: [usize; 2], generator: [Complex64; 4]) -> f64 {
        let [neither, first, second, both] = generator.map(|entry| entry.re);
        let terms = [
            ([a, a], first - neither),
            ([b, b], second - neither),
            ([a, b], neither - first - second + both),
        ];
        2.0 * terms
            .iter()
            .map(|&(term, factor)| factor * self.moments[self.place(term)])
            .sum::<f64>()
    }

    /// Adds a gate with these `phases` on `[a, b]`, up to a global phase.
    pub fn add_phases(
        &mut self,
        [a, b]: [usize; 2],
        [neither, first, second, both]: [Complex64; 4],
    ) {
        let terms = [
            ([a, a], first * neither.conj()),
            ([b, b], second * neither.conj()),
            ([a, b], neither * (first * second).conj() * both),
        ];
        for (term, factor) in terms {
            let place = self.place(term);
            self.phases[place] *= factor;
        }
    }

    /// Undoes the gates on both `states`, by a table that doubles with each qubit.
    pub fn undo(&mut self, states: [&mut [f64]; 2]) -> Result<()> {
        let table = self.scratch.reuse(2 << self.qubits)?;
        vectorised!(|simd| {
            let (re, im) = table.split_at_mut(1 << self.qubits);
            (re[0], im[0]) = (1.0, 0.0);
            for (j, phases) in self.phases.chunks(self.qubits).enumerate() {
                let ((lower_re, re), (lower_im, im)) =
                    (re.split_at_mut(1 << j), im.split_at_mut(1 << j));
                (re[0], im[0]) = (phases[j].re, phases[j].im);
                for (k, phase) in phases[..j].iter().enumerate() {
                    let ((from_re, re), (from_im, im)) =
                        (re.split_at_mut(1 << k), im.split_at_mut(1 << k));
                    for ((re, im), (&a, &b)) in
                        re.iter_mut().zip(im).zip(from_re.iter().zip(&*from_im))
                    {
                        Complex64 { re: *re, im: *im } = phase * Complex64::new(a, b);
                    }
                }
                for ((re, im), (&a, &b)) in
                    re.iter_mut().zip(im).zip(lower_re.iter().zip(&*lower_im))
                {
                    Complex64 { re: *re, im: *im } =
                        Complex64::new(*re, *im) * Complex64::new(a, b);
                }
            }
            divide(simd, states, table);
        });
        Ok(())
    }
}

/// Adds the upper half of `values` to the lower, and returns both.
#[inline(always)]
fn fold(values: &mut [f64]) -> (&mut [f64], &mut [f64]) {
    let (lower, upper) = values.split_at_mut(values.len() / 2);
    lower.iter_mut().zip(&*upper).for_each(|(lower, upper)| *lower += upper);
    (lower, upper)
}

/// Divides each amplitude of the `states` by its phase in `table`.
#[inline(always)]
fn divide<S: Simd>(simd: S, states: [&mut [f64]; 2], table: &[f64]) {
    let table = WidePlanes::new(simd, halves(table));
    for state in states {
        let mut state = Block::new(simd, halves_mut(state));
        for index in 0..table.len() {
            state.set(index, state.get(index) * table.get(index).conj());
        }
    }
}
