//! How a loss of a classical kernel's Gram matrix changes with each entry of the rows.

use ndarray::{Array2, ArrayRef2, Zip};
use qkernel_runtime::{Control, check, with_threads};

use crate::error::{LearnError, Result};
use crate::kernel::{AnyKernel, Kernel};
use crate::statistics::squared_distance;

/// The step of a central difference, in units of a kernel's own length.
const STEP: f64 = 1e-5;

/// Rows that are closer than this, in the same units, count as equal.
const LEAST_DISTANCE: f64 = 1e-8;

/// A `loss` of `kernel` on `x`, and its derivative by each entry of `x`.
pub(super) fn by_rows(
    kernel: &AnyKernel,
    x: &ArrayRef2<f64>,
    loss: impl FnOnce(&Array2<f64>) -> Result<(f64, Array2<f64>)>,
    control: &Control,
) -> Result<(f64, Array2<f64>)> {
    check::require(!kernel.is_precomputed(), "the kernel", kernel, "one of rows")?;
    let (value, by_entry) = loss(&kernel.compute_gram(x, control)?)?;
    let (shape, rule) = (by_entry.dim(), format_args!("{0}×{0}", x.nrows()));
    let is_square = shape == (x.nrows(), x.nrows());
    check::require(is_square, "the shape of the loss's derivative", shape, rule)?;
    let weights = &by_entry + &by_entry.t();
    let c = kernel.current_bandwidth().filter(|&c| c > 0.0);
    let slopes = match (kernel, c) {
        (AnyKernel::Rbf(_) | AnyKernel::Matern(_), Some(c)) => {
            radial(kernel, c, x, &weights, control)
        }
        _ => column_by_column(kernel, STEP / c.unwrap_or(1.0), x, &weights, control),
    }?;
    Ok((value, slopes))
}

/// A kernel of c·‖a − b‖ changes with a as (a − b)/‖a − b‖² times its change with ln c, so one
/// difference serves all columns.
fn radial(
    kernel: &AnyKernel,
    c: f64,
    x: &ArrayRef2<f64>,
    weights: &ArrayRef2<f64>,
    control: &Control,
) -> Result<Array2<f64>> {
    let gram = |shift: f64| kernel.at(c * shift.exp()).compute_gram(x, control);
    let by_logarithm = (gram(STEP)? - gram(-STEP)?) * weights / (2.0 * STEP);
    let (x, mut slopes) = (x.as_standard_layout(), Array2::zeros(x.dim()));
    let rows = Vec::from_iter(x.as_slice().expect("the layout is standard").chunks(x.ncols()));
    let outputs = slopes.as_slice_mut().expect("it is dense").chunks_mut(x.ncols());
    with_threads((x.len() * x.nrows()) as f64, |threads| {
        threads.try_map(
            outputs.zip(&rows).zip(by_logarithm.outer_iter()),
            |((slopes, &a), changes)| {
                for (&b, change) in rows.iter().zip(changes) {
                    let square = squared_distance(a, b);
                    if c * square.sqrt() > LEAST_DISTANCE {
                        let (factor, differences) =
                            (change / square, a.iter().zip(b).map(|(a, b)| a - b));
                        slopes
                            .iter_mut()
                            .zip(differences)
                            .for_each(|(slope, d)| *slope += factor * d);
                    }
                }
                Ok::<_, LearnError>(control.check()?)
            },
        )
    })?;
    Ok(slopes)
}

/// Moving a column on one side of a block differentiates all of that block's entries at once.
fn column_by_column(
    kernel: &AnyKernel,
    step: f64,
    x: &ArrayRef2<f64>,
    weights: &ArrayRef2<f64>,
    control: &Control,
) -> Result<Array2<f64>> {
    let mut slopes = Array2::zeros(x.dim());
    for (column, slopes) in slopes.columns_mut().into_iter().enumerate() {
        let moved = |shift: f64| {
            let mut moved = x.to_owned();
            moved.column_mut(column).mapv_inplace(|value| value + shift);
            kernel.compute_block(&moved, x, control)
        };
        let change = moved(step)? - moved(-step)?;
        Zip::from(slopes)
            .and(change.rows())
            .and(weights.rows())
            .for_each(|slope, change, weights| *slope = change.dot(&weights) / (2.0 * step));
    }
    Ok(slopes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Matern, Polynomial, Rbf};

    #[test]
    fn the_slopes_match_differences_of_the_loss_with_twin_rows_too() {
        let x = Array2::from_shape_fn((7, 3), |(i, j)| ((i % 6 * 3 + j) as f64).powi(2).sin());
        let weights = Array2::from_shape_fn((7, 7), |(i, j)| ((i * 7 + j) as f64).cos());
        let loss = |gram: &Array2<f64>| Ok(((gram * &weights).sum(), weights.clone()));
        for kernel in [
            AnyKernel::Rbf(Rbf::new().gamma(0.7)),
            AnyKernel::Matern(Matern::new(0.5).gamma(2.0)),
            AnyKernel::Matern(Matern::new(2.5).gamma(0.3)),
            AnyKernel::Polynomial(Polynomial::new(3)),
        ] {
            let (_, slopes) = by_rows(&kernel, &x, loss, &Control::new()).unwrap();
            for (at, slope) in slopes.indexed_iter() {
                let moved = |shift: f64| {
                    let mut x = x.clone();
                    x[at] += shift;
                    loss(&kernel.gram(&x).unwrap()).unwrap().0
                };
                let expected = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                assert!((slope - expected).abs() < 1e-6, "{kernel}: {slope}, not {expected}");
            }
        }
    }
}
