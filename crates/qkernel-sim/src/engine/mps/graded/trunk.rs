//! From a batch's chains to the heads and stems of its samples.
//!
//! The chain's centre is moved to the first qubit of the stems. The heads are then an isometry, so a
//! stem has the norm of all the amplitudes that it is part of.

use pulp::Simd;
use qkernel_runtime::vectorised;

use super::basis::Axis;
use super::deferred::{Deferred, Turn};
use super::order::{Branch, Order, PATCH_HEADS, PATCH_STEMS, Sector};
use super::sample::Sample;
use super::sizes::Moments;
use super::tails::Size;
use crate::engine::mps::chain::{Limits, Site};
use crate::engine::mps::multiply::Product;
use crate::engine::mps::overlap::{Chains, grown};
use crate::engine::phase::Series;
use crate::error::Result;
use crate::simd::{LANES, Lanes, Operand, parts, transpose_lanes, transposed};

pub(super) struct Trunk<'a> {
    chains: Chains<'a>,
    deferred: Deferred,
    /// The first site of the stems, which holds the norm.
    centre: Site,
    head_moments: Moments,
}

/// Memory that one thread keeps between batches.
#[derive(Default)]
pub(super) struct Scratch {
    stems: Vec<Lanes>,
    doubled: Vec<Lanes>,
}

impl<'a> Trunk<'a> {
    /// Also writes the heads of the batch's `samples`.
    pub fn new(
        chains: Chains<'a>,
        order: &Order,
        limits: Limits,
        samples: &mut [Sample],
    ) -> Result<Self> {
        let cut = order.head_qubits();
        let deferred = Deferred::new(chains.deferred(), cut);
        let mut chain = chains.unpack(cut + 1, limits);
        chain.move_centre(cut)?;
        for (qubit, axis) in order.axes[..cut].iter().enumerate() {
            let gate = axis.rotation.as_flattened().iter().map(|&entry| Lanes::from_fn(|_| entry));
            chain.apply_single(qubit, &gate.collect::<Vec<_>>());
        }
        let heads = if cut == 0 { vec![Lanes::ONE] } else { chain.contract(0, cut)? };
        let centre = chain.sites.swap_remove(cut);
        let sorted =
            order.heads.iter().flat_map(|head| &heads[head * centre.left..][..centre.left]);
        let heads =
            transposed(&sorted.copied().collect::<Vec<_>>(), [order.heads.len(), 1, centre.left]);
        hand_out(&heads, &deferred.head_turns(&order.heads), 0, samples);
        let head_moments = Moments::new(&heads, order.heads.len(), PATCH_HEADS);
        Ok(Self { chains, deferred, centre, head_moments })
    }

    /// Moves the batch's `samples` on to `sector`.
    pub fn grow(
        &self,
        order: &Order,
        sector: &Sector,
        scratch: &mut Scratch,
        samples: &mut [Sample],
    ) {
        let Scratch { stems, doubled } = scratch;
        let mut sites: Vec<_> = self.chains.sites().collect();
        sites[order.head_qubits()] = (self.centre.left, self.centre.right, &self.centre.values);
        // Each column is a stem. A padded chain ends in the first value of its last bond.
        let end = grown(stems, self.chains.bond(sites.len()));
        end.fill(Lanes::ZERO);
        end[0] = Lanes::ONE;
        let mut count = 1;
        for (qubit, branches) in (0..sites.len()).rev().zip(&sector.tree) {
            let (left, right, site) = sites[qubit];
            let doubled = grown(doubled, 2 * left * count);
            Product { left: site, right: stems, mkn: [2 * left, right, count] }
                .write(doubled, count);
            let next = grown(stems, left * branches.len());
            vectorised!(|simd| select(simd, doubled, count, &order.axes[qubit], branches, next));
            count = branches.len();
        }
        let (stems, turns) =
            (&stems[..self.centre.left * count], self.deferred.stem_turns(&sector.tree));
        hand_out(stems, &turns, order.head_strips(), samples);
        let sizes = self.head_moments.sizes(&Moments::new(stems, count, PATCH_STEMS), &sector.runs);
        for (lane, sample) in samples.iter_mut().enumerate() {
            let own = sizes.iter().map(|[norms, terms]| Size {
                squared_norm: norms[lane],
                squared_terms: terms[lane],
            });
            sample.enter(own, largest(turns.iter().map(|turn| &turn.factor.im[lane])));
        }
    }
}

/// Turns `columns`, which are heads or stems, and gives each sample its own from `first_strip` on.
fn hand_out(columns: &[Lanes], turns: &[Turn], first_strip: usize, samples: &mut [Sample]) {
    let series = Series::new(largest(turns.iter().flat_map(|turn| &turn.angle)));
    vectorised!(|simd| for (strip, own) in turns.chunks(LANES).enumerate() {
        let rows = columns.chunks_exact(turns.len()).map(|row| &row[strip * LANES..]);
        write_strip(simd, rows, own, &series, first_strip + strip, samples);
    });
}

fn largest<'a>(values: impl Iterator<Item = &'a f64>) -> f64 {
    values.fold(0.0, |largest, value| if value.abs() > largest { value.abs() } else { largest })
}

/// Writes one `strip` of each of `samples`: the factors of its members' `turns`, and then the start
/// of each of `rows`, turned.
#[inline(always)]
fn write_strip<'a, S: Simd>(
    simd: S,
    mut rows: impl Iterator<Item = &'a [Lanes]>,
    turns: &[Turn],
    series: &Series<f64>,
    strip: usize,
    samples: &mut [Sample],
) {
    let (mut members, mut phases) = ([Lanes::ZERO; LANES], [Lanes::ZERO; LANES]);
    for ((member, phase), turn) in members.iter_mut().zip(&mut phases).zip(turns) {
        *member = turn.factor;
        *phase = series.of_lanes(simd, &turn.angle);
    }
    for entry in 0.. {
        for (sample, own) in samples.iter_mut().zip(&transpose_lanes(simd, members.each_ref())) {
            if entry < sample.strip_len {
                sample.strips[strip * sample.strip_len + entry] = *own;
            }
        }
        let Some(row) = rows.next() else { break };
        for ((member, phase), value) in members.iter_mut().zip(&phases).zip(row) {
            for part in 0..parts::<S>() {
                member.store(part, value.load(simd, part) * phase.load(simd, part));
            }
        }
    }
}

/// The multiply-adds that the stems of `sector` take for each sample of `chains`.
pub(super) fn stem_work(chains: Chains, sector: &Sector) -> f64 {
    const OVERHEAD_BONDS: usize = 4;
    let rests = [1].into_iter().chain(sector.tree.iter().map(Vec::len));
    let each =
        (0..chains.qubits()).rev().zip(rests).take(sector.tree.len()).map(|(qubit, count)| {
            8 * chains.bond(qubit) * (chains.bond(qubit + 1) + OVERHEAD_BONDS) * (count + 2)
        });
    each.sum::<usize>() as f64
}

/// Turns one qubit to its `axis`, and keeps the `branches`. For each value of the bond, `doubled`
/// has `count` stems with a 0 on that qubit, and then with a 1.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    doubled: &[Lanes],
    count: usize,
    axis: &Axis,
    branches: &[Branch],
    out: &mut [Lanes],
) {
    for (both, out) in doubled.chunks_exact(2 * count).zip(out.chunks_exact_mut(branches.len())) {
        for (&Branch { value, rest }, out) in branches.iter().zip(out) {
            let [zero, one] = axis.rotation[value];
            for part in 0..parts::<S>() {
                let sum = zero.load(simd, part) * both[rest].load(simd, part);
                out.store(
                    part,
                    sum.plus_product(one.load(simd, part), both[count + rest].load(simd, part)),
                );
            }
        }
    }
}
