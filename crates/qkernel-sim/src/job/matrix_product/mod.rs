//! Jobs on the matrix-product engine. A group is one batch of eight states.

mod layout;

use std::array::from_fn;
use std::borrow::Cow;
use std::cell::OnceCell;

pub(super) use layout::choose;

use super::groups::{Group, Header};
use super::pairwise;
use super::planner::Resources;
use super::problem::Problem;
use super::worker::Tile;
use crate::Gate;
use crate::error::Result;
use crate::lanes::LANES;
use crate::map::Measure;
use crate::mps::{Batch, Chain, Contraction, Limits};

/// The most multiply-adds for one batch: about ten minutes. The overlaps of such states would take
/// days, so unless this engine is forced the planner gives up at a twentieth of it.
pub(super) const MAX_WORK: f64 = 3e13;

/// Prepares `samples`, and also returns the multiply-adds that it took.
pub(super) fn prepare(
    problem: &Problem,
    samples: &[usize],
    limits: Limits,
) -> Result<(Group, f64)> {
    let mut circuits =
        samples.iter().map(|&sample| problem.circuit(sample)).collect::<Result<Vec<_>>>()?;
    let mut first_kept = 0;
    if let Measure::Biased { qubits } = problem.measure {
        // The kept qubits are swapped together, so that their reduced state is a local one.
        let mut kept = qubits.clone();
        kept.sort_unstable();
        first_kept = kept[0];
        for circuit in circuits.iter_mut().map(Cow::to_mut) {
            let swaps = kept.iter().zip(first_kept..).flat_map(|(&from, to)| (to..from).rev());
            swaps.for_each(|qubit| _ = circuit.swap(qubit, qubit + 1));
            circuit.validate()?;
        }
    }
    // Each of an entry's two states gets half the tolerance, less a margin for rounding.
    let allowed =
        0.499 * problem.map.tolerance / problem.measure.sensitivity(problem.qubits).max(1.0);
    let circuits: Vec<_> = circuits.iter().map(|circuit| &**circuit).collect();
    let mut chain = Chain::prepare(problem.arch, &circuits, allowed, limits)?;
    let mut group = match problem.measure {
        Measure::Fidelity => {
            let (shape, values) = chain.pack()?;
            Group { header: Header { samples: samples.len(), shape, error: 0.0 }, values }
        }
        Measure::Projected { .. } => {
            let states = (0..problem.qubits)
                .map(|qubit| chain.reduced(qubit, 1))
                .collect::<Result<Vec<_>>>()?;
            pairwise::group(problem, samples.len(), |lane| {
                let bloch = |rho: &Vec<crate::lanes::Lanes>| {
                    [
                        2.0 * rho[2].re[lane],
                        2.0 * rho[2].im[lane],
                        rho[0].re[lane] - rho[3].re[lane],
                    ]
                };
                Ok(states.iter().flat_map(bloch).collect())
            })?
        }
        Measure::Biased { qubits } => {
            let state = chain.reduced(first_kept, qubits.len())?;
            pairwise::group(problem, samples.len(), |lane| {
                Ok(pairwise::flattened(state.iter().map(|z| z.lane(lane))))
            })?
        }
    };
    group.header.error = chain.error();
    Ok((group, chain.work() + 1500.0 * LANES as f64 * problem.gates()))
}

fn batch(group: &Group) -> Batch<'_> {
    Batch { samples: group.header.samples, shape: &group.header.shape, values: group.lanes() }
}

pub(super) fn compare(problem: &Problem, tile: &Tile) -> Result<()> {
    let sides = [tile.rows, tile.columns];
    let bras = sides.map(|groups| groups.iter().map(|_| OnceCell::new()).collect::<Vec<_>>());
    let mut contraction = Contraction::default();
    tile.fill_by_groups(|row, column| {
        let flipped = batch(tile.columns[column]).goes_left_of(batch(tile.rows[row]));
        let (side, index, kets) =
            if flipped { (1, column, tile.rows[row]) } else { (0, row, tile.columns[column]) };
        let source = batch(sides[side][index]);
        let bras = bras[side][index].get_or_init(|| source.bras());
        let overlaps = contraction
            .overlaps(problem.arch, (source, bras), batch(kets), &|| tile.advance(0.0))?;
        let entry = |bra: usize, ket: usize| overlaps[bra].lane(ket).norm_sqr();
        Ok(from_fn(|i| from_fn(|j| if flipped { entry(j, i) } else { entry(i, j) })))
    })
}

/// What one thread may take to prepare a batch.
pub(super) fn workspace_limit(problem: &Problem, resources: &Resources, groups: usize) -> f64 {
    let circuits = (LANES * size_of::<Gate>()) as f64 * problem.gates();
    (resources.bytes - problem.base_bytes(1)) / (2 * resources.threads.min(groups)) as f64
        - circuits
}
