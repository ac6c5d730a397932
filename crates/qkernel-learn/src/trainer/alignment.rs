//! The alignment of a Gram matrix with targets, as a loss.

use ndarray::{Array2, ArrayRef2, Axis};
use qkernel_linalg::product;

use crate::descent::Loss;

/// Minus the alignment A of K with T = YYᵀ, whose derivative is T/(‖K‖‖T‖) − A·K/‖K‖².
pub(super) fn alignment_loss(mut targets: Array2<f64>, centred: bool) -> Box<Loss<'static>> {
    targets /= targets.fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    Box::new(move |gram, rows| {
        let (mut gram, mut targets) = (gram.to_owned(), targets.select(Axis(0), rows));
        if centred {
            targets -= &means(&targets);
            gram -= &means(&gram);
            gram -= &means(&gram.t()).reversed_axes();
        }
        let mut slopes = product(&targets, &targets.t());
        let dot = |a: &Array2<f64>, b: &Array2<f64>| {
            a.rows().into_iter().zip(b.rows()).map(|(a, b)| a.dot(&b)).sum::<f64>()
        };
        let own = dot(&gram, &gram);
        let both = (own * dot(&slopes, &slopes)).sqrt();
        // A batch of one class, or a constant kernel, has no direction to follow.
        if both == 0.0 {
            return Ok((0.0, Array2::zeros(gram.dim())));
        }
        let alignment = dot(&gram, &slopes) / both;
        slopes.zip_mut_with(&gram, |ideal, entry| *ideal = alignment * entry / own - *ideal / both);
        Ok((-alignment, slopes))
    })
}

/// The means of the columns, as one row.
fn means(matrix: &ArrayRef2<f64>) -> Array2<f64> {
    matrix.mean_axis(Axis(0)).expect("there are rows").insert_axis(Axis(0))
}
