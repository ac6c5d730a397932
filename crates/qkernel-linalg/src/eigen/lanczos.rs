//! The largest few eigenpairs of a symmetric operator, by the block Lanczos method.
//!
//! faer's solver ranks by magnitude and starts from one vector, so it can miss copies of a repeated
//! eigenvalue. This one is also faster: at 1,000 to 5,000 rows, 1.9 to 3.3 times for the ten
//! largest, and more for fewer.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, s};
use qkernel_runtime::Control;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Eigenpairs;
use crate::error::Result;
use crate::views::view;
use crate::{Symmetric, add_product, mirror_lower, product};

/// Values that lie closer than this many residuals may be copies of one.
const RESIDUALS_APART: f64 = 1e4;

/// Maps each row to its image.
pub type Operator<'a> = dyn Fn(&ArrayRef2<f64>) -> Array2<f64> + 'a;

/// What must be right to rounding.
#[derive(Clone, Copy)]
pub enum Precision {
    Values,
    Vectors,
}

/// A search for the `count` largest eigenpairs of an operator on `size` dimensions.
pub struct Lanczos<'a> {
    pub size: usize,
    pub count: usize,
    pub precision: Precision,
    /// The search gives up once the operator has been applied to this many vectors.
    pub most_products: usize,
    pub control: &'a Control,
}

impl Lanczos<'_> {
    /// A block finds only as many copies of a repeated value as it is wide, but a narrow one needs
    /// far fewer products. So the search starts narrow, and widens if a value fills the block.
    pub fn run(&self, operator: &Operator<'_>) -> Result<Option<Eigenpairs>> {
        let mut width = self.count.min(2);
        while let Some((pairs, tolerances)) = self.in_blocks(width, operator)? {
            let is_repeated = |(values, tolerance): (&[f64], f64)| {
                values[0] - values[width - 1] <= RESIDUALS_APART * tolerance
            };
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
        let &Self { size, count, precision, most_products, control } = self;
        // The error of a value is near the square of its residual.
        let relative_residual = match precision {
            Precision::Values => 1e-10,
            Precision::Vectors => 0.0,
        };
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut basis = Array2::zeros((0, size));
        // The rows of the operator in that basis, each of which reaches at least to the diagonal.
        let mut projected_rows = Vec::new();
        // Positive entries start close to the top eigenvector of a kernel with positive values.
        let mut block = Array2::from_shape_simple_fn((width, size), || random.random());
        let mut next_check = count;
        while basis.nrows() < most_products {
            control.check()?;
            let known = basis.nrows();
            for vector in block.rows().into_iter().take(size - known) {
                extend(&mut basis, vector.to_owned(), &mut random);
            }
            let total = basis.nrows();
            block = operator(&basis.slice(s![known.., ..]));
            let overlaps = orthogonalise(&mut block, &basis);
            projected_rows.extend(overlaps.outer_iter().map(|row| row.to_owned()));
            if total < next_check.min(most_products) {
                continue;
            }
            next_check = total + total / 6;
            let (mut values, weights) = ritz_pairs(&projected_rows, count)?;
            let residuals = product(&weights.slice(s![known.., ..]).t(), &block);
            let rounding = 16.0 * f64::EPSILON * values[0].max(-values[total - 1]);
            values.truncate(count);
            let tolerances: Vec<_> =
                values.iter().map(|value| rounding.max(relative_residual * value)).collect();
            if total == size || (0..count).all(|i| norm(&residuals.row(i)) <= tolerances[i]) {
                let vectors = product(&weights.t(), &basis).reversed_axes();
                return Ok(Some(((values, vectors), tolerances)));
            }
        }
        Ok(None)
    }
}

/// All eigenvalues and the first `count` eigenvectors of the matrix whose `rows` begin so.
fn ritz_pairs(rows: &[Array1<f64>], count: usize) -> Result<Eigenpairs> {
    let mut projected = Array2::zeros((rows.len(), rows.len()));
    for (index, row) in rows.iter().enumerate() {
        projected.slice_mut(s![index, ..row.len()]).assign(row);
    }
    mirror_lower(&mut projected);
    Symmetric::new(&projected)?.eigenpairs(&|_| 0..count, &Control::new())
}

/// Subtracts from `vectors` their parts along the orthonormal `basis`, and returns those parts.
fn orthogonalise(vectors: &mut ArrayRef2<f64>, basis: &ArrayRef2<f64>) -> Array2<f64> {
    let overlaps = product(vectors, &basis.t());
    add_product(vectors, -1.0, &overlaps, basis);
    overlaps
}

/// Appends the new direction in `vector` to `basis`, or a random one if it holds none.
fn extend(basis: &mut Array2<f64>, mut vector: Array1<f64>, random: &mut ChaCha8Rng) {
    loop {
        let before = norm(&vector);
        orthogonalise(&mut vector.view_mut().insert_axis(Axis(0)), basis);
        let after = norm(&vector);
        if after <= (f64::EPSILON * before).max(f64::MIN_POSITIVE) {
            vector.mapv_inplace(|_| random.random::<f64>() - 0.5);
        } else if after > 0.5 * before {
            // Little was cancelled, so what is left is orthogonal to rounding.
            return basis.push_row((vector / after).view()).expect("the lengths agree");
        }
    }
}

/// The Euclidean norm, which faer finds even if the squares would overflow or underflow.
fn norm(vector: &ArrayRef1<f64>) -> f64 {
    view(&vector.view().insert_axis(Axis(1))).norm_l2()
}
