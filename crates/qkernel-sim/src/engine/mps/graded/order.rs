//! The order of the amplitudes. It decides how soon tails shrink, and never what an overlap is.
//!
//! The *odds* of some values of qubits are the product of the odds of those that are 1.

use std::ops::Range;

use super::basis::Axis;
use crate::simd::LANES;

/// With more heads, fewer stems need be made, but all heads are kept.
const HEAD_QUBITS: usize = 9;

/// Any other engine is faster than making more stems than this.
const MOST_STEMS: usize = 1 << 20;

/// The stems of a sector. More would take more memory, and fewer would make short products.
pub(super) const SECTOR_STEMS: usize = 512;

/// Amplitudes are ordered in *blocks* of heads by stems, so that each that is fetched serves many.
/// The sides of blocks double from those of a patch up to this.
const BLOCK_SIDE: usize = 32;

/// A pair can stop only between *runs* of blocks. A run has about this share of the amplitudes
/// before it, within these limits.
const RUN_SHARE: f64 = 0.2;
const LEAST_RUN_LEN: usize = 128;
pub(super) const MOST_RUN_LEN: usize = 1024;

/// The neighbouring heads and stems whose amplitudes are made at once, by the first of each.
/// Heads and stems are numbered together, as the members of strips of eight, with the heads first.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub head: u16,
    pub stem: u16,
}

pub(super) const PATCH_HEADS: usize = 4;
pub(super) const PATCH_STEMS: usize = 2;
pub(super) const PATCH_LEN: usize = PATCH_HEADS * PATCH_STEMS;

#[derive(Clone, Default)]
pub(super) struct Run {
    /// By their side among the heads, and among the stems.
    pub blocks: Vec<[usize; 2]>,
    pub patches: Vec<Patch>,
    /// The strips of heads, and of stems, that this run and the earlier ones reach into.
    pub strips: [usize; 2],
}

/// A stem, as its value on one qubit and the index of its rest among the stems of the later qubits.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub value: usize,
    pub rest: usize,
}

pub(super) struct Order {
    pub axes: Vec<Axis>,
    /// The values of the head's qubits, the first as the highest bit, by falling odds.
    pub heads: Vec<usize>,
    head_odds: Vec<f64>,
}

/// The values of a stem's qubits, the last as the highest bit, and their odds.
pub(super) type Stem = (u64, f64);

pub(super) struct Sector {
    /// For each qubit from the last to the first of a stem. The last list is by falling odds.
    pub tree: Vec<Vec<Branch>>,
    /// Every head with every stem, by falling odds.
    pub runs: Vec<Run>,
}

impl Order {
    pub fn new(axes: Vec<Axis>) -> Self {
        let head = &axes[..HEAD_QUBITS.min(axes.len() / 2)];
        let odds = head.iter().fold(vec![1.0], |odds: Vec<f64>, axis| {
            odds.into_iter().flat_map(|odds| [odds, odds * axis.odds]).collect()
        });
        let mut heads: Vec<_> = (0..odds.len()).collect();
        heads.sort_by(|&a, &b| odds[b].total_cmp(&odds[a]));
        let head_odds = heads.iter().map(|&head| odds[head]).collect();
        Self { axes, heads, head_odds }
    }

    pub fn head_qubits(&self) -> usize {
        self.heads.len().ilog2() as usize
    }

    pub fn head_strips(&self) -> usize {
        self.heads.len().div_ceil(LANES)
    }

    /// The strips of a sample's heads and of one sector's stems.
    pub fn strips(&self) -> usize {
        let stems = (self.stem_odds().count() as f64).exp2() as usize;
        self.head_strips() + stems.min(SECTOR_STEMS).div_ceil(LANES)
    }

    /// The odds of each qubit of a stem, from the last to the first.
    fn stem_odds(&self) -> impl Iterator<Item = f64> {
        self.axes[self.head_qubits()..].iter().rev().map(|axis| axis.odds)
    }

    /// Whether every stem has at least these odds.
    pub fn all_exceed(&self, odds: f64) -> bool {
        self.stem_odds().product::<f64>() >= odds
    }

    /// The stems whose odds are in `band`, such that neighbours share their later qubits. There is
    /// no list if the stems from that band up are too many.
    pub fn stems(&self, band: Range<f64>) -> Option<Vec<Stem>> {
        let mut stems = vec![(0, 1.0)];
        for qubit_odds in self.stem_odds() {
            let both =
                |(values, odds): Stem| [(2 * values, odds), (2 * values + 1, odds * qubit_odds)];
            stems = stems.into_iter().flat_map(both).filter(|stem| stem.1 >= band.start).collect();
            if stems.len() > MOST_STEMS {
                return None;
            }
        }
        stems.retain(|stem| stem.1 < band.end);
        Some(stems)
    }

    /// The sector of some neighbouring `stems`.
    pub fn sector(&self, stems: &[Stem]) -> Sector {
        let mut stems = stems.to_vec();
        let mut level: Vec<_> = stems.iter().map(|stem| stem.0).collect();
        stems.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut nodes: Vec<_> = stems.iter().map(|stem| stem.0).collect();
        let mut tree = Vec::new();
        for _ in self.stem_odds() {
            level.iter_mut().for_each(|values| *values /= 2);
            level.dedup();
            let branch = |&values: &u64| Branch {
                value: (values % 2) as usize,
                rest: level.partition_point(|&rest| rest < values / 2),
            };
            tree.push(nodes.iter().map(branch).collect());
            nodes.clone_from(&level);
        }
        tree.reverse();
        let stem_odds: Vec<_> = stems.iter().map(|stem| stem.1).collect();
        Sector { tree, runs: runs(&self.head_odds, &stem_odds) }
    }
}

/// The runs of all heads and stems with these falling odds.
fn runs(heads: &[f64], stems: &[f64]) -> Vec<Run> {
    let first_stem = heads.len().next_multiple_of(LANES);
    let [heads, stems] =
        [(heads, PATCH_HEADS), (stems, PATCH_STEMS)].map(|(odds, least)| -> Vec<_> {
            let with_mean = |side: Range<usize>| {
                (odds[side.clone()].iter().sum::<f64>() / side.len() as f64, side)
            };
            sides(odds.len(), least).map(with_mean).collect()
        });
    let mut blocks: Vec<_> =
        (0..heads.len()).flat_map(|i| (0..stems.len()).map(move |j| [i, j])).collect();
    blocks.sort_by_cached_key(|&[i, j]| std::cmp::Reverse((heads[i].0 * stems[j].0).to_bits()));
    let (mut runs, mut run, mut before) = (Vec::new(), Run::default(), 0);
    for block in blocks {
        let (heads, stems) = (&heads[block[0]].1, &stems[block[1]].1);
        let len = PATCH_LEN * run.patches.len();
        let is_long = len >= LEAST_RUN_LEN.max((RUN_SHARE * before as f64) as usize);
        let added = heads.len().div_ceil(PATCH_HEADS) * stems.len().div_ceil(PATCH_STEMS);
        if is_long || len + PATCH_LEN * added > MOST_RUN_LEN {
            before += len;
            let next = Run { strips: run.strips, ..Run::default() };
            runs.push(std::mem::replace(&mut run, next));
        }
        for head in heads.clone().step_by(PATCH_HEADS) {
            let patch = |stem: usize| Patch { head: head as u16, stem: (first_stem + stem) as u16 };
            run.patches.extend(stems.clone().step_by(PATCH_STEMS).map(patch));
        }
        run.blocks.push(block);
        run.strips = [
            run.strips[0].max(heads.end.div_ceil(LANES)),
            run.strips[1].max(stems.end.div_ceil(LANES)),
        ];
    }
    runs.push(run);
    runs
}

/// The sides of the blocks among so many heads or stems, of which a patch has `least`.
pub(super) fn sides(count: usize, least: usize) -> impl Iterator<Item = Range<usize>> {
    let side = move |start: usize| {
        (start < count).then(|| start..count.min(start + start.clamp(least, BLOCK_SIDE)))
    };
    std::iter::successors(side(0), move |last| side(last.end))
}
