//! The marginal likelihood of a Gaussian process, as a loss.

use ndarray::{Array2, Axis};
use qkernel_linalg::{Cholesky, product};
use qkernel_runtime::with_threads;

use crate::descent::Loss;
use crate::error::LearnError;
use crate::targets::{at_unit_size, offsets};

/// Minus the log likelihood for each target, of a process with the covariance s·(K + `noise`·I) at its
/// best s, and without constants.
///
/// With A = (K + noise·I)⁻¹ and a = AY for the centred targets Y, that is (ln Yᵀa − ln det A/M)/2. Its
/// derivative is (A/M − aaᵀ/Yᵀa)/2.
pub(super) fn likelihood_loss(targets: Array2<f64>, noise: f64) -> Box<Loss<'static>> {
    let mut targets = at_unit_size(targets);
    targets -= &offsets(&targets, true);
    Box::new(move |gram, rows| {
        let (targets, count) = (targets.select(Axis(0), rows), rows.len() as f64);
        let (inverse, lower) = with_threads(count.powi(3), |threads| {
            let factor = Cholesky::new(gram.clone(), noise, threads)?;
            Some((factor.solve(Array2::eye(rows.len())), factor.into_lower()))
        })
        .ok_or(LearnError::Overflow("the likelihood"))?;
        let weights = product(&inverse, &targets);
        let fit = (&weights * &targets).sum().max(f64::MIN_POSITIVE);
        let loss = fit.ln() / 2.0 + lower.diag().ln().sum() / count;
        Ok((loss, (inverse / count - product(&weights, &weights.t()) / fit) / 2.0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::uniform;
    use crate::{Kernel, Rbf};

    #[test]
    fn the_derivative_is_that_of_the_loss() {
        let (gram, rows) = (Rbf::new().gram(&uniform(5, 2, 0)).unwrap(), [6, 0, 3, 2, 5]);
        let (mut loss, shift) = (likelihood_loss(uniform(7, 3, 1), 0.2), uniform(5, 5, 2));
        let shift = 1e-6 * (&shift + &shift.t());
        let [ahead, behind, at] =
            [&gram + &shift, &gram - &shift, gram].map(|it| loss(&it, &rows).unwrap());
        approx::assert_relative_eq!(
            (ahead.0 - behind.0) / 2.0,
            (at.1 * shift).sum(),
            max_relative = 1e-7
        );
    }
}
