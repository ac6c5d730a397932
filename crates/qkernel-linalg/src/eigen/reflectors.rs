//! Householder reflectors, each kept as the v of I − vvᵀ.

use std::ops::Range;

use faer::Conj;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_on_the_left_in_place_scratch as block_scratch,
    apply_block_householder_on_the_left_in_place_with_conj as apply_block,
};
use ndarray::{Array2, ArrayRef2, ShapeBuilder, aview1, s};
use pulp::Simd;
use qkernel_runtime::{Buffer, OutOfMemory, Stopped, Threads, vectorised};

use crate::add_outer_products_on;
use crate::vector::{add_multiple, dot};
use crate::views::{parallelism, view, view_mut};

/// Against a matrix scaled to 1 this is nothing, and dropping it avoids slow subnormal numbers.
pub const NEGLIGIBLE: f64 = 1e-60;

/// The back-transformation applies this many reflectors at a time.
const BLOCK: usize = 64;

/// Turns `x` into the reflector that maps it onto its first axis, and returns where it lands.
#[inline(always)]
pub fn make<S: Simd>(simd: S, x: &mut [f64]) -> f64 {
    let (first, squares) = (x[0], dot(simd, x, x));
    if squares < NEGLIGIBLE * NEGLIGIBLE {
        x.fill(0.0);
        return first;
    }
    let image = -squares.sqrt().copysign(first);
    let scale = (squares - first * image).sqrt().recip();
    x[0] = first - image;
    x.iter_mut().for_each(|entry| *entry *= scale);
    image
}

/// The orthogonal matrix Q = H₀H₁…, in which reflector Hⱼ acts on the rows after j.
pub struct Reflectors {
    /// The vectors, end to end.
    entries: Buffer,
    size: usize,
}

impl Reflectors {
    /// The identity of `size` rows.
    pub fn identity(size: usize) -> Result<Self, OutOfMemory> {
        Ok(Self { entries: Buffer::zeros(size * (size - 1) / 2)?, size })
    }

    /// Where the vector of reflector `index` lies in `entries`.
    fn place(&self, index: usize) -> Range<usize> {
        let length = self.size - 1 - index;
        let start = self.entries.len() - length * (length + 1) / 2;
        start..start + length
    }

    /// Sets reflector `index` from the start of `vector`, which begins at row `index` + 1.
    pub fn set(&mut self, index: usize, vector: &[f64]) {
        let place = self.place(index);
        self.entries[place.clone()].copy_from_slice(&vector[..place.len()]);
    }

    /// Multiplies a few `vectors`, laid end to end, by Qᵀ.
    pub fn transform(&self, vectors: &mut [f64]) {
        for index in 0..self.size - 1 {
            let v = &self.entries[self.place(index)];
            for vector in vectors.chunks_exact_mut(self.size) {
                let x = &mut vector[index + 1..];
                vectorised!(|simd| add_multiple(simd, x, -dot(simd, v, x), v));
            }
        }
    }

    /// Multiplies `vectors` by Q, and tells `done` each share of the work as it is finished.
    pub fn back_transform(
        &self,
        vectors: &mut ArrayRef2<f64>,
        threads: Threads,
        done: &dyn Fn(f64) -> Result<(), Stopped>,
    ) -> Result<(), Stopped> {
        let count = if vectors.is_empty() { 0 } else { self.size - 1 };
        let mut scratch =
            MemBuffer::new(block_scratch::<f64>(count, BLOCK.min(count), vectors.ncols()));
        for first in (0..count).step_by(BLOCK).rev() {
            let (length, width) = (count - first, BLOCK.min(count - first));
            // faer takes a reflector as I − uuᵀ/τ, where u starts with 1. A block's triangular
            // factor has the τ on its diagonal, and the inner products of the u beside it.
            let mut basis = Array2::zeros((length, width).f());
            let reflector = |index| aview1(&self.entries[self.place(first + index)]);
            for index in (0..width).filter(|&index| reflector(index)[0] != 0.0) {
                let v = reflector(index);
                basis.slice_mut(s![index.., index]).scaled_add(v[0].recip(), &v);
            }
            let mut factor = Array2::zeros((width, width));
            add_outer_products_on(&mut factor, &basis.t(), threads);
            (0..width).for_each(|index| factor[[index, index]] = reflector(index)[0].powi(-2));

            let mut rest = vectors.slice_mut(s![first + 1.., ..]);
            let (basis, factor, par) =
                (view(&basis), view(&factor).transpose(), parallelism(threads));
            apply_block(
                basis,
                factor,
                Conj::No,
                view_mut(&mut rest),
                par,
                MemStack::new(&mut scratch),
            );
            done((width * length) as f64 / self.entries.len() as f64)?;
        }
        Ok(())
    }
}
