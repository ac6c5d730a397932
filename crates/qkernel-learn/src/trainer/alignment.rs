//! The alignment of a Gram matrix with targets, as a loss.

use ndarray::{Array2, Axis};
use qkernel_linalg::product;

use crate::descent::Loss;
use crate::targets::{at_unit_size, offsets};

/// Minus the alignment A of K with T = YYᵀ, whose derivative is T/(‖K‖‖T‖) − A·K/‖K‖².
pub(super) fn alignment_loss(targets: Array2<f64>, centred: bool) -> Box<Loss<'static>> {
    let targets = at_unit_size(targets);
    Box::new(move |gram, rows| {
        let (mut gram, mut targets) = (gram.to_owned(), targets.select(Axis(0), rows));
        if centred {
            targets -= &offsets(&targets, true);
            gram -= &offsets(&gram, true);
            gram -= &offsets(&gram.t(), true).insert_axis(Axis(1));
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
