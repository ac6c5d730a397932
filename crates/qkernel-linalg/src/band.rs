//! Solving with a symmetric matrix plus many multiples of the identity, after one reduction to a band.
//!
//! faer has no such reduction. All but a small part of this one is faer's products, so it does not
//! wait for memory as a reduction to a tridiagonal matrix does.

use faer::Accum;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use ndarray::{Array2, ArrayRef2, Axis, ShapeBuilder, s};
use qkernel_runtime::{Control, Threads, vectorised};

use crate::cholesky::factorise;
use crate::eigen::reflectors::{self, NEGLIGIBLE};
use crate::error::Result;
use crate::vector::{add_multiple, dot};
use crate::views::{parallelism, view, view_mut};
use crate::{add_product, multiply, product_on, zeros};

/// The columns that are reduced at a time, and the side of the band's blocks.
const WIDTH: usize = 64;

/// A symmetric matrix A as QBQᵀ, where B is block tridiagonal.
pub struct Band {
    /// The largest entry on the diagonal of A, by which B is divided.
    unit: f64,
    /// Only their lower triangles count.
    diagonal: Vec<Array2<f64>>,
    below: Vec<Array2<f64>>,
    /// Q is the product of these, each of which acts on the last rows.
    reflectors: Vec<Reflector>,
}

/// The orthogonal matrix I − VTVᵀ.
struct Reflector {
    v: Array2<f64>,
    t: Array2<f64>,
}

impl Band {
    /// Reduces the part of a symmetric `matrix` that has these `rows` and the same columns. Some
    /// entry on its diagonal must be positive.
    pub fn of(
        matrix: &ArrayRef2<f64>,
        rows: &[usize],
        threads: Threads,
        control: &Control,
    ) -> Result<Self> {
        let unit = matrix.diag().fold(0.0, |most, entry| entry.max(most));
        let mut lower = zeros(rows.len(), rows.len())?;
        threads.for_each(lower.outer_iter_mut().enumerate(), |(index, mut column)| {
            let source = matrix.row(rows[index]);
            for (entry, &row) in column.slice_mut(s![index..]).iter_mut().zip(&rows[index..]) {
                *entry = Some(source[row] / unit).filter(|it| it.abs() > NEGLIGIBLE).unwrap_or(0.0);
            }
        });
        let mut band =
            Self { unit, diagonal: Vec::new(), below: Vec::new(), reflectors: Vec::new() };
        let mut rest = lower.view_mut().reversed_axes();
        while rest.nrows() > WIDTH {
            control.check()?;
            let (left, right) = rest.split_at(Axis(1), WIDTH);
            let (reflector, below) = Reflector::clearing(&left.slice(s![WIDTH.., ..]), threads);
            rest = right.slice_move(s![WIDTH.., ..]);
            reflector.apply_on_both_sides(&mut rest, threads);
            band.diagonal.push(by_columns(&left.slice(s![..WIDTH, ..])));
            band.below.push(below);
            band.reflectors.push(reflector);
        }
        band.diagonal.push(by_columns(&rest));
        Ok(band)
    }

    /// Whether A + `shift`·I is positive definite.
    pub fn is_definite(&self, shift: f64) -> bool {
        self.factor(shift).is_some()
    }

    /// (A + sI)⁻¹·`sides` for each of the `shifts` s, side by side. Where that matrix is not positive
    /// definite, they are NaN.
    pub fn solve(&self, shifts: &[f64], sides: &ArrayRef2<f64>, threads: Threads) -> Array2<f64> {
        let mut sides = by_columns(sides) / self.unit;
        self.reflectors.iter().for_each(|it| it.apply(&it.t.t(), &mut sides, threads));
        let mut solutions = Array2::zeros((sides.nrows(), shifts.len() * sides.ncols()).f());
        let each = solutions.axis_chunks_iter_mut(Axis(1), sides.ncols()).zip(shifts);
        threads.for_each(each, |(mut solution, &shift)| match self.factor(shift) {
            Some(factor) => {
                solution.assign(&sides);
                factor.solve(&mut solution);
            }
            None => solution.fill(f64::NAN),
        });
        self.reflectors.iter().rev().for_each(|it| it.apply(&it.t, &mut solutions, threads));
        solutions
    }

    fn factor(&self, shift: f64) -> Option<Factor> {
        let mut factor = Factor { diagonal: self.diagonal.clone(), below: self.below.clone() };
        for (index, block) in factor.diagonal.iter_mut().enumerate() {
            block.diag_mut().mapv_inplace(|entry| entry + shift / self.unit);
            if let Some(left) = index.checked_sub(1).map(|before| &factor.below[before]) {
                add_product(block, -1.0, left, &left.t());
            }
            factorise(block, Threads::ONE).then_some(())?;
            if let Some(below) = factor.below.get_mut(index) {
                solve_lower_triangular_in_place(
                    view(block),
                    view_mut(below).transpose_mut(),
                    faer::Par::Seq,
                );
            }
        }
        Some(factor)
    }
}

/// The blocks of the Cholesky factor of a band.
struct Factor {
    diagonal: Vec<Array2<f64>>,
    below: Vec<Array2<f64>>,
}

impl Factor {
    fn solve(&self, sides: &mut ArrayRef2<f64>) {
        let mut parts: Vec<_> = sides.axis_chunks_iter_mut(Axis(0), WIDTH).collect();
        for (index, block) in self.diagonal.iter().enumerate() {
            solve_lower_triangular_in_place(
                view(block),
                view_mut(&mut parts[index]),
                faer::Par::Seq,
            );
            if let [own, next, ..] = &mut parts[index..] {
                add_product(next, -1.0, &self.below[index], own);
            }
        }
        for (index, block) in self.diagonal.iter().enumerate().rev() {
            if let [own, next, ..] = &mut parts[index..] {
                add_product(own, -1.0, &self.below[index].t(), next);
            }
            solve_upper_triangular_in_place(
                view(block).transpose(),
                view_mut(&mut parts[index]),
                faer::Par::Seq,
            );
        }
    }
}

impl Reflector {
    /// The one whose transpose leaves only the first rows of `panel`, and those rows.
    ///
    /// faer's QR would drop what is left of a column once that is under about 10⁻¹¹ of it, which is
    /// more than the least ridges.
    fn clearing(panel: &ArrayRef2<f64>, threads: Threads) -> (Self, Array2<f64>) {
        let (len, count) = (panel.nrows(), panel.nrows().min(WIDTH));
        let (mut v, mut left) = (by_columns(panel), Array2::zeros((count, WIDTH).f()));
        let columns = v.as_slice_memory_order_mut().expect("it is contiguous");
        vectorised!(|simd| for index in 0..WIDTH {
            let (earlier, later) = columns.split_at_mut(index * len);
            let column = &mut later[..len];
            for (first, v) in earlier.chunks_exact(len).enumerate().take(count) {
                let (v, column) = (&v[first..], &mut column[first..]);
                add_multiple(simd, column, -dot(simd, v, column), v);
            }
            for (row, entry) in column[..index.min(count)].iter_mut().enumerate() {
                left[[row, index]] = std::mem::take(entry);
            }
            if index < count {
                left[[index, index]] = reflectors::make(simd, &mut column[index..]);
            }
        });
        // The inverse of T is the upper triangle of VᵀV, with ones on its diagonal.
        let (mut inverse, mut t) = (product_on(&v.t(), &v, threads), Array2::eye(WIDTH));
        inverse.diag_mut().fill(1.0);
        solve_upper_triangular_in_place(view(&inverse), view_mut(&mut t), faer::Par::Seq);
        (Self { v, t }, left)
    }

    /// Multiplies the last rows of `vectors` by I − V·`t`·Vᵀ.
    fn apply(&self, t: &ArrayRef2<f64>, vectors: &mut ArrayRef2<f64>, threads: Threads) {
        let mut last = vectors.slice_mut(s![vectors.nrows() - self.v.nrows().., ..]);
        let weights = product_on(t, &product_on(&self.v.t(), &last, threads), Threads::ONE);
        add_product(&mut last, -1.0, &self.v, &weights);
    }

    /// Replaces the `lower` triangle of A by that of QᵀAQ = A − VWᵀ − WVᵀ, where U = VT and
    /// W = AU − V(UᵀAU)/2.
    fn apply_on_both_sides(&self, lower: &mut ArrayRef2<f64>, threads: Threads) {
        use BlockStructure::{Rectangular, StrictTriangularUpper, TriangularLower};
        let par = parallelism(threads);
        // The factors [V W] and [W V] of the update overlap here.
        let mut all = Array2::zeros((self.v.nrows(), 3 * WIDTH).f());
        let mut u = Array2::zeros(self.v.raw_dim().f());
        multiply(&mut u, &self.v, &self.t, threads);
        let mut w = all.slice_mut(s![.., WIDTH..2 * WIDTH]);
        for (half, shape) in
            [(view(lower), TriangularLower), (view(lower).transpose(), StrictTriangularUpper)]
        {
            triangular::matmul(
                view_mut(&mut w),
                Rectangular,
                Accum::Add,
                half,
                shape,
                view(&u),
                Rectangular,
                1.0,
                par,
            );
        }
        let middle = product_on(&u.t(), &w, threads);
        add_product(&mut w, -0.5, &self.v, &middle);
        all.slice_mut(s![.., ..WIDTH]).assign(&self.v);
        all.slice_mut(s![.., 2 * WIDTH..]).assign(&self.v);
        let (left, right) =
            (view(&all).subcols(0, 2 * WIDTH), view(&all).subcols(WIDTH, 2 * WIDTH).transpose());
        triangular::matmul(
            view_mut(lower),
            TriangularLower,
            Accum::Add,
            left,
            Rectangular,
            right,
            Rectangular,
            -1.0,
            par,
        );
    }
}

fn by_columns(matrix: &ArrayRef2<f64>) -> Array2<f64> {
    matrix.t().as_standard_layout().into_owned().reversed_axes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{everywhere, square};

    #[test]
    fn solutions_satisfy_their_equations_at_any_size_rank_and_scale() {
        everywhere(|threads| {
            for (size, width, scale) in [
                (2, 1.0, 1.0),
                (65, 0.1, 1e200),
                (66, 3.0, 1.0),
                (129, 1e9, 1e-200),
                (200, 30.0, 1.0),
            ] {
                let matrix = square(size, |i, j| (-((i - j) / width).powi(2)).exp());
                let rows: Vec<_> = (1..size).rev().collect();
                let band = Band::of(&(scale * &matrix), &rows, threads, &Control::new()).unwrap();
                let sides =
                    Array2::from_shape_fn((size - 1, 2), |(i, j)| ((i * i + j) as f64).cos());
                let shifts = [1e-10, 1.0, -2.0];
                let solutions =
                    band.solve(&shifts.map(|shift| scale * shift), &sides, threads) * scale;
                for (solution, shift) in solutions.axis_chunks_iter(Axis(1), 2).zip(&shifts[..2]) {
                    let misses = crate::submatrix(&matrix, &rows, &rows).dot(&solution)
                        + *shift * &solution
                        - &sides;
                    let [misses, size] = [misses.view(), solution].map(|it| it.pow2().sum().sqrt());
                    assert!(misses < 1e-13 * size, "{misses:e} of {size:e}");
                }
                assert!(solutions.slice(s![.., 4..]).iter().all(|entry| entry.is_nan()));
                assert!(band.is_definite(1e-10 * scale) && !band.is_definite(-2.0 * scale));
            }
        });
    }
}
