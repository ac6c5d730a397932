//! The way through the amplitudes: bands of ever smaller stems, and their sectors.

use std::ops::Range;

use qkernel_runtime::{Buffer, Control, Pool, Threads};

use super::basis;
use super::order::{Order, SECTOR_STEMS, Sector, Stem};
use super::sample::Sample;
use super::tails::Thresholds;
use super::trunk::{Scratch, Trunk};
use crate::engine::interface::Batch;
use crate::engine::mps::chain::{Limits, entangled};
use crate::engine::mps::overlap::Chains;
use crate::error::Result;
use crate::simd::Lanes;

/// The first band ends where the odds are this factor times this power of the allowance, which
/// serves most samples. Each later band spans the last factor.
const FIRST_BAND_FACTOR: f64 = 1e-4;
const FIRST_BAND_POWER: f64 = 1.5;
const BAND_FACTOR: f64 = 1e-3;

/// Where the odds of the qubits sum to less than this, the allowance shrinks with their square, down
/// to the second figure.
const NEAR_ODDS: f64 = 0.06;
const TIGHTEST_ALLOWANCE: f64 = 5e-13;

/// The band below these odds is the last, and has all stems that are left.
const NEGLIGIBLE_ODDS: f64 = 1e-36;

/// The shares of what is left of the allowance that go to the first band, and to each later one.
const FIRST_BAND_SHARE: f64 = 0.8;
const BAND_SHARE: f64 = 0.5;

/// A sector's share of its band's allowance, and of its work, grows with this power of its odds.
const SECTOR_POWER: f64 = 0.1;

/// A sector, with the samples that are not settled.
pub(super) struct Step<'s, 'a> {
    pub sector: &'s Sector,
    pub first_stem_strip: usize,
    /// The rows and, unless they are the same, the columns, by falling tails.
    pub sides: Vec<Vec<&'a Sample<'a>>>,
    pub thresholds: Thresholds,
    /// About its share of the work.
    pub share: f64,
}

pub(super) trait Consumer {
    fn consume(&mut self, step: &Step) -> Result<()>;
}

pub(super) struct Sweep<'a> {
    batches: Vec<Chains<'a>>,
    /// The samples of the rows and, unless they are the same, of the columns.
    sides: Vec<Range<usize>>,
    pub order: Order,
    threads: Threads,
    control: &'a Control,
}

impl<'a> Sweep<'a> {
    /// Each of `batches` stands for so many samples. Those of the rows come first, and
    /// `first_column` is 0 if they are the columns too.
    pub fn new(
        batches: &[(&'a Batch, f64)],
        first_column: usize,
        threads: Threads,
        control: &'a Control,
    ) -> Result<Self> {
        let samples = batches.iter().map(|(batch, _)| batch.header.samples).sum();
        let sides =
            [0..first_column, first_column..samples].into_iter().filter(|it| !it.is_empty());
        let axes = basis::axes(batches, Limits::only(&|_, _| Ok(control.check()?)), threads)?;
        let batches = batches.iter().map(|(batch, _)| Chains::of(batch)).collect();
        Ok(Self { batches, sides: sides.collect(), order: Order::new(axes), threads, control })
    }

    /// The entries in a strip of each sample's factors.
    pub fn strip_lens(&self) -> impl Iterator<Item = usize> {
        self.batches
            .iter()
            .flat_map(|chains| chains.ranks(self.order.head_qubits()))
            .map(|rank| 1 + rank)
    }

    /// Gives `consumer` the amplitudes that each overlap needs to be off by at most `allowed`.
    pub fn run(&self, allowed: f64, has_short: bool, consumer: &mut dyn Consumer) -> Result<()> {
        let strips = self.order.strips();
        let doubles =
            strips * self.strip_lens().sum::<usize>() * size_of::<Lanes>() / size_of::<f64>();
        let mut memory = Buffer::<f64>::zeros(doubles)?;
        let mut rest: &mut [Lanes] = bytemuck::cast_slice_mut(&mut memory);
        let sample = |(index, len)| {
            Sample::new(index, len, rest.split_off_mut(..strips * len).expect("it has room"))
        };
        let mut samples: Vec<_> = self.strip_lens().enumerate().map(sample).collect();
        let watch = |_, _| Ok(self.control.check()?);
        let trunk =
            |(samples, &chains)| Trunk::new(chains, &self.order, Limits::only(&watch), samples);
        let trunks = self.threads.try_map(self.by_batch(&mut samples).zip(&self.batches), trunk)?;

        let allowed = self.tightened(allowed);
        let first = (FIRST_BAND_FACTOR * allowed.powf(FIRST_BAND_POWER)).max(NEGLIGIBLE_ODDS);
        let (mut band, mut left) = (first..f64::INFINITY, allowed);
        while self.settle(&mut samples, left) {
            let stems = self.order.stems(band.clone());
            let stems =
                stems.ok_or_else(|| entangled("they are too far from any one product state"))?;
            let (is_first, is_last) = (band.end.is_infinite(), self.order.all_exceed(band.start));
            let share = if is_first { FIRST_BAND_SHARE } else { BAND_SHARE };
            let allowed = if is_last { left } else { share * left };
            for (stems, share) in sectors(&stems) {
                self.control.check()?;
                let sector = self.order.sector(stems);
                self.grow(&sector, &trunks, &mut samples);
                let thresholds = Thresholds::new(share * allowed, has_short);
                let sorted = |side: &Range<_>| sorted(&samples[side.clone()], &sector, thresholds);
                consumer.consume(&Step {
                    sides: self.sides.iter().map(sorted).collect(),
                    sector: &sector,
                    first_stem_strip: self.order.head_strips(),
                    thresholds,
                    share: if is_first { share } else { 0.0 },
                })?;
                left -= share * allowed;
            }
            if is_last {
                break;
            }
            let least = if band.start > NEGLIGIBLE_ODDS { BAND_FACTOR * band.start } else { 0.0 };
            band = least..band.start;
        }
        Ok(())
    }

    /// Errors that differ from pair to pair would drown the small eigenvalues of a matrix whose
    /// states are all very near each other. Their sums are short, so more digits cost little.
    fn tightened(&self, allowed: f64) -> f64 {
        let odds: f64 = self.order.axes.iter().map(|axis| axis.odds).sum();
        (allowed * (odds / NEAR_ODDS).powi(2)).max(TIGHTEST_ALLOWANCE).min(allowed)
    }

    fn by_batch<'s, T>(&'s self, mut samples: &'s mut [T]) -> impl Iterator<Item = &'s mut [T]> {
        let own = move |chains: &Chains| samples.split_off_mut(..chains.samples);
        self.batches.iter().map_while(own)
    }

    /// Lets go of the samples whose later sectors add at most `allowed` to any overlap, and says
    /// whether any remain.
    fn settle(&self, samples: &mut [Sample], allowed: f64) -> bool {
        let heaviest = |side: &Range<usize>| {
            let unsettled = samples[side.clone()].iter().filter(|sample| !sample.is_settled);
            unsettled.map(|sample| sample.later_norm()).fold(0.0, f64::max)
        };
        let partners: Vec<_> = self.sides.iter().rev().map(heaviest).collect();
        for (side, heaviest) in self.sides.iter().zip(partners) {
            for sample in &mut samples[side.clone()] {
                sample.is_settled |= sample.later_norm() * heaviest <= allowed;
            }
        }
        samples.iter().any(|sample| !sample.is_settled)
    }

    /// Makes the stems of the samples that are not settled.
    fn grow(&self, sector: &Sector, trunks: &[Trunk], samples: &mut [Sample]) {
        let scratch = Pool::<Scratch>::default();
        self.threads.for_each(self.by_batch(samples).zip(trunks), |(samples, trunk)| {
            if samples.iter().any(|sample| !sample.is_settled) {
                scratch.lend(|scratch| trunk.grow(&self.order, sector, scratch, samples));
            }
        });
    }
}

/// Those of `samples` that are not settled, by their tails at the run where most of the work ends.
fn sorted<'a>(
    samples: &'a [Sample<'a>],
    sector: &Sector,
    thresholds: Thresholds,
) -> Vec<&'a Sample<'a>> {
    let mut samples: Vec<_> = samples.iter().filter(|sample| !sample.is_settled).collect();
    let ends = samples.iter().map(|sample| sample.tails.needs(&sample.tails, thresholds).end());
    let run = (ends.sum::<usize>() / samples.len().max(1)).min(sector.runs.len() - 1);
    samples.sort_by_cached_key(|sample| std::cmp::Reverse(sample.tails.norms[run].to_bits()));
    samples
}

/// The stems of each sector of a band, and its share.
fn sectors(stems: &[Stem]) -> impl Iterator<Item = (&[Stem], f64)> {
    let weight = |stems: &[Stem]| {
        stems.iter().map(|stem| stem.1).sum::<f64>().max(f64::MIN_POSITIVE).powf(SECTOR_POWER)
    };
    let total: f64 = stems.chunks(SECTOR_STEMS).map(weight).sum();
    stems.chunks(SECTOR_STEMS).map(move |stems| (stems, weight(stems) / total))
}
