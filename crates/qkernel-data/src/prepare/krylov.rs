//! The orthonormal basis of v, Av, A²v, …, in which a symmetric matrix A is tridiagonal.

use ndarray::{ArrayRef2, ArrayView2, ShapeBuilder, s};
use pulp::{Arch, Simd, WithSimd};
use qkernel_runtime::Buffer;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::tridiagonal::Tridiagonal;
use crate::error::Result;

/// Vectors are padded with zeros to a multiple of the widest register, so no loop has a remainder.
const LANES: usize = 8;

pub(super) struct Krylov {
    size: usize,
    /// L with A = L + Lᵀ. Column j starts at the multiple of [`LANES`] at or before row j.
    half: Buffer,
    negligible: f64,
    /// Room for every vector, whose pages cost nothing until they are used.
    basis: Buffer,
    tridiagonal: Tridiagonal,
    /// What the last vector's image has outside the basis.
    next: Buffer,
}

impl Krylov {
    /// No vectors yet, for the matrix that has this `lower` triangle.
    pub fn new(lower: &ArrayRef2<f64>) -> Result<Self> {
        let (size, padded) = (lower.nrows(), lower.nrows().next_multiple_of(LANES));
        let mut half = Buffer::zeros(padded * (padded + LANES) / 2)?;
        let mut rest = &mut half[..];
        for (j, source) in lower.columns().into_iter().enumerate() {
            let column = rest.split_off_mut(..padded - j + j % LANES).expect("there is room");
            source.slice(s![j..]).assign_to(&mut column[j % LANES..][..size - j]);
            column[j % LANES] /= 2.0;
        }
        let negligible = f64::EPSILON * lower.diag().fold(0.0, |most, entry| entry.max(most));
        let (basis, next) = (Buffer::zeros(size * padded)?, Buffer::zeros(padded)?);
        Ok(Self { size, half, negligible, basis, tridiagonal: Tridiagonal::default(), next })
    }

    fn steps(&self) -> usize {
        self.tridiagonal.diagonal.len()
    }

    /// The vectors, as columns.
    pub fn basis(&self) -> ArrayView2<'_, f64> {
        let shape = (self.size, self.steps()).strides((1, self.next.len()));
        ArrayView2::from_shape(shape, &self.basis).expect("every vector is whole")
    }

    /// The matrix in a basis of `steps` vectors, and the entry that joins it to the next vector.
    pub fn extend(&mut self, steps: usize) -> (Tridiagonal, f64) {
        (self.steps()..steps).for_each(|_| Arch::new().dispatch(&mut *self));
        let mut tridiagonal = self.tridiagonal.clone();
        let beyond = std::mem::take(&mut tridiagonal.beside[steps - 1]);
        (tridiagonal, if steps < self.size { beyond } else { 0.0 })
    }
}

/// Adds one vector.
impl WithSimd for &mut Krylov {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (step, next) = (self.steps(), &mut self.next[..]);
        let (start, end) = (step * next.len(), (step + 1) * next.len());
        // At the start, and whenever the basis holds its own images, any new direction serves.
        if self.tridiagonal.beside.last().is_none_or(|&beside| beside == 0.0) {
            let mut random = ChaCha8Rng::seed_from_u64(step as u64);
            next[..self.size].fill_with(|| random.random_range(-1.0..1.0));
            orthogonalise(simd, next, &self.basis[..start]);
        }
        let (vector, scale) = (&mut self.basis[start..end], dot(simd, next, next).sqrt().recip());
        vector.iter_mut().zip(&*next).for_each(|(entry, next)| *entry = next * scale);
        multiply(simd, &self.half, vector, next, self.size);
        // All but rounding error lies along the last two vectors.
        let last_two = &self.basis[start.saturating_sub(next.len())..end];
        self.tridiagonal.diagonal.push(subtract(simd, next, last_two));
        let length = orthogonalise(simd, next, &self.basis[..end]);
        self.tridiagonal.beside.push(if length > self.negligible { length } else { 0.0 });
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let mut sum = simd.splat_f64s(0.0);
    for (&left, &right) in S::as_simd_f64s(left).0.iter().zip(S::as_simd_f64s(right).0) {
        sum = simd.mul_add_e_f64s(left, right, sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// Makes `next` orthogonal to `vectors`, and gives its length, or 0 if it lies among them.
#[inline(always)]
fn orthogonalise<S: Simd>(simd: S, next: &mut [f64], vectors: &[f64]) -> f64 {
    // A pass that takes away most of it leaves rounding error that is not small beside the rest.
    for _ in 0..3 {
        let before = dot(simd, next, next);
        subtract(simd, next, vectors);
        let after = dot(simd, next, next);
        if after > 0.9 * before {
            return after.sqrt();
        }
    }
    0.0
}

/// Takes unit `vectors` out of `next`, and gives its overlap with the last of them.
#[inline(always)]
fn subtract<S: Simd>(simd: S, next: &mut [f64], vectors: &[f64]) -> f64 {
    let mut overlap = 0.0;
    for vector in vectors.chunks_exact(next.len()) {
        overlap = dot(simd, vector, next);
        let factor = simd.splat_f64s(-overlap);
        for (next, &entry) in S::as_mut_simd_f64s(next).0.iter_mut().zip(S::as_simd_f64s(vector).0)
        {
            *next = simd.mul_add_e_f64s(factor, entry, *next);
        }
    }
    overlap
}

/// Sets `image` to (L + Lᵀ)·`vector`, reading L once.
#[inline(always)]
fn multiply<S: Simd>(simd: S, mut half: &[f64], vector: &[f64], image: &mut [f64], size: usize) {
    image.fill(0.0);
    for j in 0..size {
        let first = j - j % LANES;
        let column = half.split_off(..vector.len() - first).expect("every column is there");
        let (factor, mut sum) = (simd.splat_f64s(vector[j]), simd.splat_f64s(0.0));
        let pairs = S::as_simd_f64s(column).0.iter().zip(S::as_simd_f64s(&vector[first..]).0);
        for ((&entry, &other), image) in pairs.zip(S::as_mut_simd_f64s(&mut image[first..]).0) {
            sum = simd.mul_add_e_f64s(entry, other, sum);
            *image = simd.mul_add_e_f64s(entry, factor, *image);
        }
        image[j] += simd.reduce_sum_f64s(sum);
    }
}
