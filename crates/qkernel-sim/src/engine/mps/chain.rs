//! Matrix-product states of eight samples, in canonical form, with their errors.
//!
//! Errors are angles between rays (the Fubini–Study distance). Gates preserve those and they obey
//! the triangle inequality, so the sum over all truncations bounds the angle to the exact state.

use std::array::from_fn;

use qkernel_runtime::{Bytes, OutOfMemory, vectorised};

use super::costs::*;
use super::coupling::Coupling;
use super::multiply::Product;
use super::split::{Split, split};
use crate::error::{Result, SimError};
use crate::simd::{LANES, Lanes, Reals, normalise, transposed};

/// Beyond this a single gate takes seconds, and failing early is kinder than filling the memory.
pub(super) const MAX_BOND: usize = 512;

/// Below this, an angle and its sine are the same double.
const SMALL_ANGLE: f64 = 1e-8;

pub(super) const ADVICE: &str = "try a smaller bandwidth, a looser tolerance, \
    fewer rows or qubits, or a larger memory budget";

pub(super) fn entangled(cause: impl ToString) -> SimError {
    SimError::Entangled { cause: cause.to_string(), advice: ADVICE }
}

/// What the preparation of one batch may use.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub bytes: f64,
    /// The most multiply-adds that may seem to lie ahead.
    pub work: f64,
    /// The largest bond. Only a rough probe has less than [`MAX_BOND`], which it stands for.
    pub bond: usize,
    /// Hears the multiply-adds spent so far and the share of the circuit done, and may stop the work.
    pub watch: &'a (dyn Fn(f64, f64) -> Result<()> + Sync),
}

impl<'a> Limits<'a> {
    /// No limit on memory or work but `watch`.
    pub fn only(watch: &'a (dyn Fn(f64, f64) -> Result<()> + Sync)) -> Self {
        Self { bytes: f64::INFINITY, work: f64::INFINITY, bond: MAX_BOND, watch }
    }
}

/// A row-major tensor: left bond, the qubit's value, right bond.
#[derive(Default)]
pub(super) struct Site {
    pub left: usize,
    pub right: usize,
    pub values: Vec<Lanes>,
}

/// The sites before `centre` are left isometries, and those after it right isometries.
pub(super) struct Chain<'a> {
    pub(super) sites: Vec<Site>,
    pub(super) centre: usize,
    /// Each sample's own dimension of the bond before each site and after the last, as of the last
    /// compression. The tensors have the largest of them.
    pub(super) ranks: Vec<[usize; LANES]>,
    pub(super) errors: Reals,
    /// What is still to be applied to make the states of the circuits.
    pub(super) deferred: Option<Coupling>,
    /// The share of the circuit that will be done after the current truncation.
    pub(super) progress: f64,
    pub(super) steps_ahead: usize,
    limits: Limits<'a>,
    stored: usize,
    work: f64,
}

impl<'a> Chain<'a> {
    pub(super) fn zero_state(qubits: usize, limits: Limits<'a>) -> Self {
        let site = |_| Site { left: 1, right: 1, values: vec![Lanes::ONE, Lanes::ZERO] };
        let (sites, ranks) = ((0..qubits).map(site).collect(), vec![[1; LANES]; qubits + 1]);
        Self {
            sites,
            centre: 0,
            ranks,
            errors: [0.0; LANES],
            deferred: None,
            progress: 1.0,
            steps_ahead: 0,
            limits,
            stored: 2 * qubits,
            work: 0.0,
        }
    }

    /// The largest angle between a sample's state and its exact one.
    pub fn error(&self) -> f64 {
        self.errors.into_iter().fold(0.0, f64::max)
    }

    /// About how many multiply-adds have been spent.
    pub fn work(&self) -> f64 {
        self.work
    }

    pub(super) fn apply_single(&mut self, qubit: usize, gate: &[Lanes]) {
        let site = &mut self.sites[qubit];
        site.values = act(gate, 2, &site.values, site.right);
        self.work += SMALL_STEP_WORK;
    }

    /// Applies a gate to `first` and the next qubit. In its matrix, `first` is the high bit.
    pub(super) fn apply_pair(
        &mut self,
        first: usize,
        gate: &[Lanes],
        allowed: Reals,
    ) -> Result<()> {
        let rightwards = self.centre <= first;
        self.move_centre(first + usize::from(!rightwards))?;
        let (left, right) = (self.sites[first].left, self.sites[first + 1].right);
        let joined = act(gate, 4, &self.contract(first, 2)?, right);
        let (rows, columns) = (2 * left, 2 * right);
        let split = if rightwards {
            self.split(transposed(&joined, [rows, 1, columns]), rows, allowed)?
        } else {
            self.split(joined, columns, allowed)?
        };
        self.add_errors(from_fn(|lane| split.missed[lane] / split.norm[lane]));
        let Split { rank, weights, basis, .. } = split;
        let (before, after) = if rightwards { (basis, weights) } else { (weights, basis) };
        self.replace(
            first,
            Site { left, right: rank, values: transposed(&before, [rank, 1, rows]) },
        );
        self.replace(first + 1, Site { left: rank, right, values: after });
        self.centre = first + usize::from(rightwards);
        Ok(())
    }

    /// Shrinks every bond, by an angle of at most `allowed` in all, and leaves a unit vector with
    /// its centre on the first site.
    pub(super) fn compress(&mut self, allowed: Reals) -> Result<()> {
        self.move_centre(self.sites.len() - 1)?;
        self.normalise();
        // The cuts of one sweep are nested projections, so what they miss adds in squares.
        let mut missed_squared = [0.0; LANES];
        while self.centre > 0 {
            let cuts = self.centre as f64;
            let unspent =
                |lane: usize| (allowed[lane].sin().powi(2) - missed_squared[lane]).max(0.0);
            let missed = self.step_left(from_fn(|lane| (unspent(lane) / cuts).sqrt()))?;
            missed_squared = from_fn(|lane| missed_squared[lane] + missed[lane].powi(2));
        }
        self.add_errors(missed_squared.map(f64::sqrt));
        self.normalise();
        Ok(())
    }

    pub(super) fn move_centre(&mut self, to: usize) -> Result<()> {
        while self.centre > to {
            self.step_left([0.0; LANES])?;
        }
        while self.centre < to {
            let (at, &Site { left, right, ref values }) = (self.centre, &self.sites[self.centre]);
            let columns = transposed(values, [2 * left, 1, right]);
            let Split { rank, weights, basis, .. } = self.split(columns, 2 * left, [0.0; LANES])?;
            self.replace(
                at,
                Site { left, right: rank, values: transposed(&basis, [rank, 1, 2 * left]) },
            );
            let next = &self.sites[at + 1];
            let product =
                Product { left: &weights, right: &next.values, mkn: [rank, right, 2 * next.right] };
            self.replace(at + 1, Site { left: rank, right: next.right, values: product.to_vec() });
            self.centre += 1;
        }
        Ok(())
    }

    fn step_left(&mut self, allowed: Reals) -> Result<Reals> {
        let (at, &Site { left, right, ref values }) = (self.centre, &self.sites[self.centre]);
        let Split { rank, ranks, weights, basis, missed, .. } =
            self.split(values.clone(), 2 * right, allowed)?;
        self.replace(at, Site { left: rank, right, values: basis });
        self.ranks[at] = ranks;
        let (previous, weights) = (&self.sites[at - 1], transposed(&weights, [rank, 1, left]));
        let product = Product {
            left: &previous.values,
            right: &weights,
            mkn: [2 * previous.left, left, rank],
        };
        self.replace(at - 1, Site { left: previous.left, right: rank, values: product.to_vec() });
        self.centre -= 1;
        Ok(missed)
    }

    /// `count` sites from `first` on, as one tensor whose first qubit is the most significant.
    pub(super) fn contract(&self, first: usize, count: usize) -> Result<Vec<Lanes>> {
        let mut joined = self.sites[first].values.clone();
        for site in &self.sites[first + 1..first + count] {
            let mkn = [joined.len() / site.left, site.left, 2 * site.right];
            self.ensure_room(mkn[0] * mkn[2])?;
            joined = Product { left: &joined, right: &site.values, mkn }.to_vec();
        }
        Ok(joined)
    }

    pub(super) fn split(
        &mut self,
        vectors: Vec<Lanes>,
        len: usize,
        allowed: Reals,
    ) -> Result<Split> {
        let per_entry =
            if vectors.len() > CACHED_ENTRIES { UNCACHED_SPLIT_WORK } else { SPLIT_WORK };
        let per_rank = per_entry * vectors.len() as f64 + SMALL_STEP_WORK / 2.0;
        self.spend(SPLIT_SETUP_RANKS * per_rank + SMALL_STEP_WORK)?;
        split(vectors, len, allowed, &mut |rank| {
            if rank > self.limits.bond {
                return Err(entangled(format_args!("they need bonds above {MAX_BOND}")));
            }
            self.ensure_feasible(rank as f64 * per_rank)?;
            self.spend(per_rank)
        })
    }

    /// Bonds seldom shrink, so each step that is ahead will cost about as much as this one. Without
    /// this test, a hopeless job would take hours to reach the largest bond.
    pub(super) fn ensure_feasible(&self, step_work: f64) -> Result<()> {
        if step_work * self.steps_ahead as f64 <= self.limits.work {
            return Ok(());
        }
        Err(entangled("they would take minutes or more"))
    }

    /// Counts multiply-adds that are about to be done.
    pub(super) fn spend(&mut self, work: f64) -> Result<()> {
        self.work += work;
        (self.limits.watch)(self.work, self.progress)
    }

    /// Counts errors given as the sines of their angles.
    pub(super) fn add_errors(&mut self, sines: Reals) {
        for (error, sine) in self.errors.iter_mut().zip(sines) {
            *error += if sine < SMALL_ANGLE { sine } else { sine.min(1.0).asin() };
        }
    }

    pub(super) fn replace(&mut self, index: usize, site: Site) {
        self.stored = self.stored + site.values.len() - self.sites[index].values.len();
        self.sites[index] = site;
    }

    /// Refuses a working tensor of `len` entries, which is copied and split, if it cannot fit.
    pub(super) fn ensure_room(&self, len: usize) -> Result<()> {
        let needed = ((self.stored + 4 * len) * size_of::<Lanes>()) as f64;
        if needed <= self.limits.bytes {
            return Ok(());
        }
        let what = "meeting the tolerance with matrix-product states".into();
        let shortfall =
            OutOfMemory { what, needed: Bytes(needed), allowed: Bytes(self.limits.bytes) };
        Err(SimError::OutOfMemory { shortfall, advice: ADVICE })
    }

    fn normalise(&mut self) {
        vectorised!(|simd| normalise(simd, &mut self.sites[self.centre].values));
    }
}

/// Applies a square `gate` of `size` rows to the middle index of a tensor.
pub(super) fn act(gate: &[Lanes], size: usize, tensor: &[Lanes], right: usize) -> Vec<Lanes> {
    let mut result = vec![Lanes::ZERO; tensor.len()];
    for (out, slice) in result.chunks_exact_mut(size * right).zip(tensor.chunks_exact(size * right))
    {
        Product { left: gate, right: slice, mkn: [size, size, right] }.write(out, right);
    }
    result
}
