//! The eigenvalues of diag(d) + zzᵀ, which are the roots of 1 + Σ zᵢ²/(dᵢ − λ).

use pulp::Simd;

/// The search for a root ends after this many steps. Four or five are usual.
const MOST_STEPS: usize = 100;

/// A root, as an offset from the nearer pole, so that its distance to every pole keeps its digits.
#[derive(Clone, Copy)]
pub struct Root {
    pole: f64,
    offset: f64,
}

impl Root {
    pub fn value(self) -> f64 {
        self.pole + self.offset
    }

    /// `pole` − λ.
    #[inline(always)]
    pub fn distance_to(self, pole: f64) -> f64 {
        (pole - self.pole) - self.offset
    }
}

/// The root just above pole `index`. The `poles` rise strictly, and the `weights` zᵢ² are positive.
///
/// Each step fits one pole to the terms on either side (Li's "middle way"), within a bracket.
#[inline(always)]
pub fn root<S: Simd>(simd: S, poles: &[f64], weights: &[f64], index: usize) -> Root {
    let ((lower, upper), (lower_weights, upper_weights)) =
        (poles.split_at(index + 1), weights.split_at(index + 1));
    let gap =
        upper.first().map_or_else(|| 2.0 * weights.iter().sum::<f64>(), |next| next - poles[index]);
    let mut root = Root { pole: poles[index], offset: gap / 2.0 };
    // The neighbouring poles and the bracket, as offsets.
    let ([mut left, mut right], [mut low, mut high]) = ([0.0, gap], [0.0, gap]);
    for step in 0..MOST_STEPS {
        let [below, below_slope] = terms(simd, lower, lower_weights, root);
        let [above, above_slope] = terms(simd, upper, upper_weights, root);
        let value = 1.0 + below + above;
        if let (0, true, Some(&next)) = (step, value < 0.0, upper.first()) {
            root = Root { pole: next, offset: -gap / 2.0 };
            ([left, right], [low, high]) = ([-gap, 0.0], [-gap, 0.0]);
        }
        if value.abs() <= 4.0 * f64::EPSILON * (1.0 + above - below) {
            break;
        }
        *(if value < 0.0 { &mut low } else { &mut high }) = root.offset;

        let (to_left, to_right) = (left - root.offset, right - root.offset);
        let (left_weight, right_weight) =
            (to_left * to_left * below_slope, to_right * to_right * above_slope);
        let constant = value - to_left * below_slope - to_right * above_slope;
        let linear = constant * (left + right) + left_weight + right_weight;
        let product = left_weight * right + right_weight * left;
        let radical = (linear * linear - 4.0 * constant * product).abs().sqrt();
        let fitted = if linear > 0.0 {
            2.0 * product / (linear + radical)
        } else {
            (linear - radical) / (2.0 * constant)
        };
        let next = if low < fitted && fitted < high { fitted } else { low.midpoint(high) };
        if fitted == root.offset || next == low || next == high {
            break;
        }
        root.offset = next;
    }
    root
}

/// Σ w/(d − λ) and its slope, over poles d with weights w.
#[inline(always)]
fn terms<S: Simd>(simd: S, poles: &[f64], weights: &[f64], root: Root) -> [f64; 2] {
    let ((poles, last_poles), (weights, last_weights)) =
        (S::as_simd_f64s(poles), S::as_simd_f64s(weights));
    let (origin, offset) = (simd.splat_f64s(root.pole), simd.splat_f64s(root.offset));
    let [mut sum, mut slope] = [simd.splat_f64s(0.0); 2];
    for (&pole, &weight) in poles.iter().zip(weights) {
        let distance = simd.sub_f64s(simd.sub_f64s(pole, origin), offset);
        let inverse = simd.div_f64s(simd.splat_f64s(1.0), distance);
        let term = simd.mul_f64s(weight, inverse);
        (sum, slope) = (simd.add_f64s(sum, term), simd.mul_add_e_f64s(term, inverse, slope));
    }
    let (mut sum, mut slope) = (simd.reduce_sum_f64s(sum), simd.reduce_sum_f64s(slope));
    for (&pole, weight) in last_poles.iter().zip(last_weights) {
        let inverse = root.distance_to(pole).recip();
        (sum, slope) = (sum + weight * inverse, slope + weight * inverse * inverse);
    }
    [sum, slope]
}
