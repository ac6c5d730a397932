//! The largest few eigenpairs of a symmetric operator, by block Lanczos.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::{Array2, ShapeBuilder};
use qkernel_runtime::{Control, Threads, with_threads};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dense::{product, view, view_mut};
use super::{eigenpairs, triangle};
use crate::Eigenpairs;
use crate::Symmetric;
use crate::error::{Result, in_range};

/// Values that lie closer than this many residuals may be copies of one.
const DISTINCT: f64 = 1e4;

/// Maps each column to its image.
pub type Operator<'a> = dyn Fn(MatRef<'_, f64>) -> Mat<f64> + 'a;

/// What must be right to rounding.
#[derive(Clone, Copy)]
pub enum Wanted {
    Values,
    Vectors,
}

impl Wanted {
    /// The residual that will do, as a share of its eigenvalue. A value's error is near its square.
    fn residual(self) -> f64 {
        match self {
            Self::Values => 1e-10,
            Self::Vectors => 0.0,
        }
    }
}

/// A search for the `count` largest eigenpairs of an operator on `size` dimensions.
pub struct Search<'a> {
    pub size: usize,
    pub count: usize,
    pub wanted: Wanted,
    /// The search gives up at this many basis vectors.
    pub patience: usize,
    pub control: &'a Control,
}

/// The `count` largest eigenpairs of `matrix`, unless finding all would be faster.
pub fn largest(
    matrix: &Symmetric<'_>,
    count: usize,
    wanted: Wanted,
    control: &Control,
) -> Result<Option<Eigenpairs>> {
    let size = matrix.size();
    let search = Search { size, count, wanted, patience: size / 4, control };
    if 20 + 4 * count > search.patience {
        return Ok(None);
    }
    matrix.ensure_room((100.0 * count as f64 / size as f64).min(1.0), "the largest eigenvalues")?;
    let found = with_threads(8.0 * (size * size * count) as f64, |threads| {
        triangle::with_product(matrix, threads, |operator| search.run(operator))
    })?;
    let Some((values, vectors)) = found else { return Ok(None) };
    let values = values.iter().map(|value| in_range("eigenvalues", value * matrix.unit()));
    Ok(Some((values.collect::<Result<_>>()?, vectors)))
}

impl Search<'_> {
    /// A block finds only as many copies of a repeated value as it is wide, but a narrow one needs
    /// far fewer products. So the search starts narrow, and widens if a value fills the block.
    pub fn run(&self, operator: &Operator<'_>) -> Result<Option<Eigenpairs>> {
        let mut width = self.count.min(2);
        while let Some((pairs, tolerances)) = self.in_blocks(width, operator)? {
            let is_repeated =
                |(run, tolerance): (&[f64], f64)| run[0] - run[width - 1] <= DISTINCT * tolerance;
            if width == self.count || !pairs.0.windows(width).zip(tolerances).any(is_repeated) {
                return Ok(Some(pairs));
            }
            width = self.count.min(8 * width);
        }
        Ok(None)
    }

    /// The pairs that blocks of `width` vectors find, and a bound on the residual of each.
    fn in_blocks(
        &self,
        width: usize,
        operator: &Operator<'_>,
    ) -> Result<Option<(Eigenpairs, Vec<f64>)>> {
        let &Self { size, count, wanted, patience, control } = self;
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut basis = Mat::zeros(size, 0);
        let mut projected = Mat::zeros(0, 0);
        // Positive entries start close to the top eigenvector of a kernel with positive values.
        let mut block = Mat::from_fn(size, width, |_, _| random.random::<f64>());
        let mut next_check = count;
        while basis.ncols() < patience {
            control.check()?;
            let known = basis.ncols();
            let width = width.min(size - known);
            for column in block.col_iter().take(width) {
                extend(&mut basis, column.as_mat().to_owned(), &mut random);
            }
            let total = known + width;
            block = operator(basis.subcols(known, width));
            let overlaps = remove_span(basis.as_ref(), block.as_mut());
            projected.resize_with(total, total, |_, _| 0.0);
            projected.subrows_mut(known, width).copy_from(overlaps.transpose());
            if total < next_check.min(patience) {
                continue;
            }
            next_check = total + total / 6;
            let unit = projected.norm_max().max(f64::MIN_POSITIVE);
            let (mut values, weights) =
                eigenpairs(projected.as_ref(), unit, &|_| 0..count, Threads::ONE, &Control::new())?;
            let residuals = product(block.as_ref(), view(&weights).subrows(known, width), Par::Seq);
            let noise = 16.0 * f64::EPSILON * values[0].max(-values[total - 1]);
            values.truncate(count);
            let tolerances: Vec<_> =
                values.iter().map(|value| noise.max(wanted.residual() * value)).collect();
            if total == size || (0..count).all(|i| residuals.col(i).norm_l2() <= tolerances[i]) {
                let mut vectors = Array2::zeros((size, count).f());
                matmul(
                    view_mut(&mut vectors),
                    Accum::Replace,
                    &basis,
                    view(&weights),
                    1.0,
                    Par::Seq,
                );
                return Ok(Some(((values, vectors), tolerances)));
            }
        }
        Ok(None)
    }
}

/// Subtracts from `vectors` their parts along the orthonormal `basis`, and returns those parts.
fn remove_span(basis: MatRef<'_, f64>, vectors: MatMut<'_, f64>) -> Mat<f64> {
    let overlaps = product(basis.transpose(), vectors.as_ref(), Par::Seq);
    matmul(vectors, Accum::Add, basis, overlaps.as_ref(), -1.0, Par::Seq);
    overlaps
}

/// Appends the new direction in `vector` to `basis`, or a random one if it holds none.
fn extend(basis: &mut Mat<f64>, mut vector: Mat<f64>, random: &mut ChaCha8Rng) {
    loop {
        let before = vector.norm_l2();
        remove_span(basis.as_ref(), vector.as_mut());
        let after = vector.norm_l2();
        if after <= (f64::EPSILON * before).max(f64::MIN_POSITIVE) {
            vector = Mat::from_fn(basis.nrows(), 1, |_, _| random.random::<f64>() - 0.5);
        } else if after > 0.5 * before {
            // Little was cancelled, so what is left is orthogonal to rounding.
            let (rows, columns) = basis.shape();
            basis.reserve(rows, (columns + 1).next_power_of_two());
            return basis.resize_with(rows, columns + 1, |row, _| vector[(row, 0)] / after);
        }
    }
}
