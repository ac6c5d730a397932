//! How a state lies in memory: all real parts, then all imaginary parts.

use pulp::Simd;

pub(crate) use crate::engine::panels::Planes;
use crate::simd::Wide;

/// The kernels work on four whole vectors at a time, so smaller states are padded.
pub(crate) const MIN_QUBITS: usize = 5;

/// The planes of a state of `qubits` qubits, without the padding.
pub(crate) fn planes(values: &[f64], qubits: usize) -> Planes<'_> {
    halves(values).map(|plane| &plane[..1 << qubits])
}

/// The planes of a state, with any padding.
pub(crate) fn halves(values: &[f64]) -> Planes<'_> {
    values.split_at(values.len() / 2).into()
}

pub(crate) fn halves_mut(values: &mut [f64]) -> [&mut [f64]; 2] {
    values.split_at_mut(values.len() / 2).into()
}

/// How many doubles a state has, padding included, as a float that cannot overflow.
pub(crate) fn stored_len(qubits: usize) -> f64 {
    (qubits.max(MIN_QUBITS) as f64 + 1.0).exp2()
}

pub(crate) fn stored_bytes(qubits: usize) -> f64 {
    size_of::<f64>() as f64 * stored_len(qubits)
}

/// Planes as the processor's vectors.
#[derive(Clone, Copy)]
pub(crate) struct WidePlanes<'a, S: Simd>(S, &'a [S::f64s], &'a [S::f64s]);

impl<'a, S: Simd> WidePlanes<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, [re, im]: Planes<'a>) -> Self {
        Self(simd, S::as_simd_f64s(re).0, S::as_simd_f64s(im).0)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Wide<S> {
        Wide { simd: self.0, re: self.1[index], im: self.2[index] }
    }
}

/// Amplitudes as vectors. The lowest qubits number the lanes, and the others the vectors.
pub(crate) struct Block<'a, S: Simd> {
    pub simd: S,
    pub(super) re: &'a mut [S::f64s],
    pub(super) im: &'a mut [S::f64s],
}

impl<'a, S: Simd> Block<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, [re, im]: [&'a mut [f64]; 2]) -> Self {
        let (re, im) = (S::as_mut_simd_f64s(re).0, S::as_mut_simd_f64s(im).0);
        Self { simd, im: &mut im[..re.len()], re }
    }

    #[inline(always)]
    pub fn vectors(&self) -> usize {
        self.re.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Wide<S> {
        Wide { simd: self.simd, re: self.re[index], im: self.im[index] }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: Wide<S>) {
        (self.re[index], self.im[index]) = (value.re, value.im);
    }
}

/// The positions of the set bits of `mask`, rising.
#[inline(always)]
pub(super) fn bits(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// The indices below `len` that have none of the bits of `fixed`.
#[inline(always)]
pub(crate) fn bases(len: usize, fixed: usize) -> impl Iterator<Item = usize> + Send {
    let mut next = 0;
    std::iter::from_fn(move || {
        let base = next;
        next = (base | fixed).wrapping_add(1) & !fixed;
        (base < len).then_some(base)
    })
}
