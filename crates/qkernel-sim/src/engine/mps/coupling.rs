//! Recognising exp(−iσ Σ_{j<k} wⱼwₖzⱼzₖ), which [`super::all_pairs`] applies in one sweep.

use crate::circuit::{Gate, Kind};
use crate::simd::{LANES, Reals};

/// At a cut, the series has about as many terms as the product of Σ|w| on either side. Past this
/// many, gate after gate is no worse.
const MOST_TERMS: f64 = 225.0;

/// A sweep passes every qubit, so it pays only if there is a gate for one in this many pairs.
const SPARSEST: usize = 8;

/// The weights w and the sign σ of each lane.
pub(super) struct Coupling {
    pub weights: Vec<Reals>,
    pub signs: Reals,
}

impl Coupling {
    /// Whether a sweep can beat so many Rzz `gates` in a circuit of `width` qubits.
    pub fn is_worthwhile(gates: usize, width: usize) -> bool {
        gates > width && width * width <= 2 * SPARSEST * gates
    }

    /// That of each lane's all-pairs `gate`, unless the series would be too long.
    pub fn of_gate<'a>(width: usize, gate: impl Fn(usize) -> &'a Gate) -> Option<Self> {
        Self::of_lanes(width, |lane| {
            let (gate, mut weights) = (gate(lane), vec![0.0; width]);
            let half = gate.angle.number() / 2.0;
            for (&qubit, weight) in gate.qubits().iter().zip(gate.weights()) {
                weights[qubit] = half.abs().sqrt() * weight.number();
            }
            Some((half.signum(), weights))
        })
    }

    /// Recognises the form in Rzz gates. `gate(lane, index)` has the same qubits in every lane.
    pub fn find<'a>(
        width: usize,
        indices: &[usize],
        gate: impl Fn(usize, usize) -> &'a Gate,
    ) -> Option<Self> {
        let all_rzz = || indices.iter().all(|&index| gate(0, index).kind == Kind::Rzz);
        if !Self::is_worthwhile(indices.len(), width) || !all_rzz() {
            return None;
        }
        let mut couplings = vec![0.0; width * width];
        Self::of_lanes(width, |lane| {
            couplings.fill(0.0);
            for Gate { qubits: [a, b], angle, .. } in indices.iter().map(|&i| gate(lane, i)) {
                couplings[a * width + b] += angle.number() / 2.0;
                couplings[b * width + a] += angle.number() / 2.0;
            }
            factorise(&couplings, width)
        })
    }

    fn of_lanes(
        width: usize,
        mut of: impl FnMut(usize) -> Option<(f64, Vec<f64>)>,
    ) -> Option<Self> {
        let mut all = Self { weights: vec![[0.0; LANES]; width], signs: [1.0; LANES] };
        for lane in 0..LANES {
            let (sign, weights) = of(lane).filter(|(_, weights)| has_short_series(weights))?;
            all.signs[lane] = sign;
            all.weights.iter_mut().zip(weights).for_each(|(lanes, weight)| lanes[lane] = weight);
        }
        Some(all)
    }
}

fn has_short_series(weights: &[f64]) -> bool {
    fn sums<'a>(weights: impl Iterator<Item = &'a f64>) -> Vec<f64> {
        let add = |sum: &mut f64, weight: &f64| Some(std::mem::replace(sum, *sum + weight.abs()));
        weights.chain([&0.0]).scan(0.0, add).collect()
    }
    let (left, right) = (sums(weights.iter()), sums(weights.iter().rev()));
    left.iter().zip(right.iter().rev()).all(|(left, right)| left * right <= MOST_TERMS)
}

/// σ and w with σwⱼwₖ equal, but for rounding, to the entries off the diagonal.
fn factorise(couplings: &[f64], n: usize) -> Option<(f64, Vec<f64>)> {
    const ROUNDING: f64 = 4e-15;
    const UNDERFLOW: f64 = 1e-100;
    let at = |j: usize, k: usize| couplings[j * n + k];
    let largest = |count, size: &dyn Fn(usize) -> f64| {
        (0..count).max_by(|&a, &b| size(a).total_cmp(&size(b)))
    };
    let strongest = largest(n * n, &|index| couplings[index].abs())?;
    let (p, q) = (strongest / n, strongest % n);
    if at(p, q) == 0.0 {
        return Some((1.0, vec![0.0; n]));
    }
    // Three qubits fix the scale: their couplings give σwₚ².
    let r = largest(n, &|r| (at(p, r) * at(q, r)).abs())?;
    let square = if at(p, r) * at(q, r) == 0.0 { at(p, q) } else { at(p, q) * at(p, r) / at(q, r) };
    let (sign, pivot) = (square.signum(), square.abs().sqrt());
    let w: Vec<_> = (0..n).map(|j| if j == p { pivot } else { sign * at(p, j) / pivot }).collect();
    let matches = |j, k: usize| {
        (sign * w[j] * w[k] - at(j, k)).abs() <= ROUNDING * at(j, k).abs() + UNDERFLOW
    };
    (0..n).all(|j| (0..j).all(|k| matches(j, k))).then_some((sign, w))
}
