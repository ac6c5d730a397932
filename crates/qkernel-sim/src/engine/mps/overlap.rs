//! Finished states in one flat array, and their overlaps: one sample against eight at a time.

use num_complex::Complex64;
use pulp::Simd;
use qkernel_runtime::{Buffer, vectorised};

use super::chain::{Chain, Limits, Site};
use super::costs::{OVERLAP_PRODUCT_WORK, SHORT_SITE_WORK, SITE_WORK};
use super::coupling::Coupling;
use super::multiply::Product;
use crate::engine::interface::{Batch, Header};
use crate::error::Result;
use crate::simd::{LANES, Lanes, Operand, Wide, parts, unrolled};

/// Chains with no larger bond are padded to one shape, and contracted in registers.
const SHORT_BOND: usize = 2;

/// A site with more products than this is worth a check for a request to stop.
const LARGE_SITE: usize = 1 << 15;

impl Chain<'_> {
    /// The batch of its first `samples` lanes, which [`Chains::of`] reads.
    pub fn pack(&self, samples: usize) -> Result<Batch> {
        let widest = self.sites.iter().map(|site| site.right).max().unwrap_or(1);
        let padded = |rank: usize| if widest <= SHORT_BOND { widest } else { rank };
        let bonds: Vec<_> =
            self.sites.iter().map(|site| site.left).chain([1]).map(padded).collect();
        let own =
            (0..LANES).flat_map(|lane| self.ranks.iter().map(move |ranks| padded(ranks[lane])));
        let shape = bonds.iter().copied().chain(own).map(|rank| rank as u32).collect();

        let len: usize = bonds.windows(2).map(|pair| 2 * pair[0] * pair[1]).sum();
        let deferred = self.deferred.iter().flat_map(|Coupling { weights, signs }| {
            weights.iter().map(|&weights| Lanes { re: weights, im: *signs })
        });
        let mut values = Buffer::zeros((len + deferred.clone().count()) * 2 * LANES)?;
        let mut rest: &mut [Lanes] = bytemuck::cast_slice_mut(&mut values);
        for (site, bond) in self.sites.iter().zip(bonds.windows(2)) {
            for (to, from) in
                rest.chunks_exact_mut(bond[1]).zip(site.values.chunks_exact(site.right))
            {
                to[..site.right].copy_from_slice(from);
            }
            rest = &mut rest[2 * bond[0] * bond[1]..];
        }
        rest.iter_mut().zip(deferred).for_each(|(entry, qubit)| *entry = qubit);
        Ok(Batch { header: Header { samples, shape, error: self.error() }, values })
    }
}

/// Up to eight states. `shape` holds the bonds of the tensors, and then each sample's own.
/// After the tensors, `values` may hold each qubit's weight and the sign of a deferred coupling.
#[derive(Clone, Copy)]
pub(super) struct Chains<'a> {
    pub samples: usize,
    shape: &'a [u32],
    values: &'a [Lanes],
}

/// One sample's tensors, cut to its own bonds, conjugated, and with the right bond first.
pub(super) struct Bra<'a> {
    bonds: &'a [u32],
    values: Vec<Complex64>,
}

fn site_bonds(bonds: &[u32]) -> impl Iterator<Item = (usize, usize)> {
    bonds.windows(2).map(|pair| (pair[0] as usize, pair[1] as usize))
}

impl<'a> Chains<'a> {
    pub fn of(batch: &'a Batch) -> Self {
        Self { samples: batch.header.samples, shape: &batch.header.shape, values: batch.lanes() }
    }

    /// The tensors' bonds for 0, and those of sample k for k + 1.
    fn bonds(self, which: usize) -> &'a [u32] {
        let len = self.shape.len() / (1 + LANES);
        &self.shape[which * len..][..len]
    }

    pub fn qubits(self) -> usize {
        self.bonds(0).len() - 1
    }

    /// The tensors' bond before `qubit`.
    pub fn bond(self, qubit: usize) -> usize {
        self.bonds(0)[qubit] as usize
    }

    /// Each sample's own bond before `qubit`.
    pub fn ranks(self, qubit: usize) -> impl Iterator<Item = usize> {
        (0..self.samples).map(move |lane| self.bonds(1 + lane)[qubit] as usize)
    }

    /// The left bond, the right bond and the tensor of each qubit.
    pub fn sites(self) -> impl Iterator<Item = (usize, usize, &'a [Lanes])> {
        let mut rest = self.values;
        site_bonds(self.bonds(0)).map(move |(left, right)| {
            (left, right, rest.split_off(..2 * left * right).expect("the bonds are the tensors'"))
        })
    }

    pub fn has_deferred(self) -> bool {
        !self.after_sites().is_empty()
    }

    /// The deferred coupling, whose weights are 0 if there is none.
    pub fn deferred(self) -> Coupling {
        let entry = |qubit: usize| self.after_sites().get(qubit).copied().unwrap_or(Lanes::ZERO);
        Coupling {
            weights: (0..self.qubits()).map(|qubit| entry(qubit).re).collect(),
            signs: entry(0).im,
        }
    }

    fn after_sites(self) -> &'a [Lanes] {
        &self.values[self.sites().map(|(.., tensor)| tensor.len()).sum()..]
    }

    /// The chain of the first `qubits`, with its centre on the first.
    pub fn unpack<'l>(self, qubits: usize, limits: Limits<'l>) -> Chain<'l> {
        let mut chain = Chain::zero_state(qubits, limits);
        for (qubit, (left, right, values)) in self.sites().take(qubits).enumerate() {
            let left = if qubit == 0 { 1 } else { left };
            chain.replace(qubit, Site { left, right, values: values[..2 * left * right].to_vec() });
        }
        chain
    }

    /// The common bond of a padded chain.
    fn short_bond(self) -> Option<u32> {
        let bonds = self.bonds(0);
        bonds.iter().all(|&bond| bond == bonds[0]).then_some(bonds[0])
    }

    pub fn bras(self) -> Vec<Bra<'a>> {
        let empty = |lane: usize| {
            let bonds = self.bonds(1 + lane);
            Bra {
                bonds,
                values: Vec::with_capacity(site_bonds(bonds).map(|(a, b)| 2 * a * b).sum()),
            }
        };
        let mut bras: Vec<_> = (0..self.samples).map(empty).collect();
        // Site by site for all the samples, so that each tensor is fetched once.
        for (site, (_, stride, tensor)) in self.sites().enumerate() {
            for (lane, Bra { bonds, values }) in bras.iter_mut().enumerate() {
                for b in 0..bonds[site + 1] as usize {
                    let rows = 0..2 * bonds[site] as usize;
                    values.extend(rows.map(|row| tensor[row * stride + b].lane(lane).conj()));
                }
            }
        }
        bras
    }

    /// Whether these are better taken as the bras. A bra pays only for itself and its own bonds, and
    /// a ket for its whole batch.
    pub fn goes_left_of(self, other: Self) -> bool {
        self.values.len() * other.samples.pow(2) > other.values.len() * self.samples.pow(2)
    }

    /// About how many multiply-adds the overlap of one sample of each batch takes.
    pub fn work_with(self, other: Self) -> f64 {
        let (bras, kets) = if other.goes_left_of(self) { (other, self) } else { (self, other) };
        let overhead = if bras.short_bond().is_some() { SHORT_SITE_WORK } else { SITE_WORK };
        let sites = |lane| site_bonds(bras.bonds(1 + lane)).zip(site_bonds(kets.bonds(0)));
        let each = (0..bras.samples)
            .flat_map(sites)
            .map(|((a, a2), (b, b2))| OVERLAP_PRODUCT_WORK * a * b2 * (b + a2) + overhead);
        each.sum::<usize>() as f64 / bras.samples as f64 * LANES as f64 / kets.samples as f64
    }
}

/// Memory that one thread keeps between overlaps.
#[derive(Default)]
pub(super) struct Contraction {
    environments: [Vec<Lanes>; LANES],
    half_way: Vec<Lanes>,
}

impl Contraction {
    /// For each of `bras`, which come from `batch`, its overlaps with the samples of `kets`.
    /// `watch` is called between large sites.
    pub fn overlaps(
        &mut self,
        (batch, bras): (Chains, &[Bra]),
        kets: Chains,
        watch: &dyn Fn() -> Result<()>,
    ) -> Result<[Lanes; LANES]> {
        let mut overlaps = [Lanes::ZERO; LANES];
        if let Some(bond) = batch.short_bond().filter(|&bond| kets.short_bond() == Some(bond)) {
            for (overlap, bra) in overlaps.iter_mut().zip(bras) {
                *overlap = vectorised!(|simd| match bond {
                    1 => short_overlap::<_, 1>(simd, &bra.values, kets.values),
                    _ => short_overlap::<_, 2>(simd, &bra.values, kets.values),
                });
            }
            return Ok(overlaps);
        }
        for environment in &mut self.environments {
            grown(environment, SHORT_BOND * SHORT_BOND).fill(Lanes::ZERO);
            environment[0] = Lanes::ONE;
        }
        // Site by site for all the bras, so that each tensor of the kets is fetched once.
        let (mut rest, mut offsets) = (kets.values, [0; LANES]);
        for (site, (b, b2)) in site_bonds(kets.bonds(0)).enumerate() {
            for ((bra, environment), offset) in
                bras.iter().zip(&mut self.environments).zip(&mut offsets)
            {
                let (a, a2) = (bra.bonds[site] as usize, bra.bonds[site + 1] as usize);
                let half_way = grown(&mut self.half_way, a * 2 * b2);
                Product { left: environment, right: rest, mkn: [a, b, 2 * b2] }
                    .write(half_way, 2 * b2);
                let product =
                    Product { left: &bra.values[*offset..], right: half_way, mkn: [a2, 2 * a, b2] };
                product.write(grown(environment, a2 * b2), b2);
                *offset += 2 * a * a2;
                if a * a2 * b2 > LARGE_SITE {
                    watch()?;
                }
            }
            rest = &rest[2 * b * b2..];
        }
        Ok(self.environments.each_ref().map(|environment| environment[0]))
    }
}

pub(super) fn grown(values: &mut Vec<Lanes>, len: usize) -> &mut [Lanes] {
    if values.len() < len {
        values.resize(len, Lanes::ZERO);
    }
    &mut values[..len]
}

#[inline(always)]
fn short_overlap<S: Simd, const D: usize>(simd: S, bra: &[Complex64], kets: &[Lanes]) -> Lanes {
    let mut overlap = Lanes::ZERO;
    for part in 0..parts::<S>() {
        let mut environment = [[Wide::zero(simd); D]; D];
        environment[0][0] = Wide::splat(simd, Complex64::ONE);
        for (bra, ket) in bra.chunks_exact(2 * D * D).zip(kets.chunks_exact(2 * D * D)) {
            let before = environment;
            unrolled!(row < 2 * D, {
                let (a, value) = (row / 2, row % 2);
                unrolled!(b2 < D, {
                    let mut half_way = before[a][0] * ket[value * D + b2].load(simd, part);
                    for b in 1..D {
                        let ket = ket[(2 * b + value) * D + b2].load(simd, part);
                        half_way = half_way.plus_product(before[a][b], ket);
                    }
                    unrolled!(a2 < D, {
                        let (factor, sum) =
                            (bra[a2 * 2 * D + row].load(simd, part), &mut environment[a2][b2]);
                        *sum = if row == 0 {
                            factor * half_way
                        } else {
                            sum.plus_product(factor, half_way)
                        };
                    });
                });
            });
        }
        overlap.store(part, environment[0][0]);
    }
    overlap
}
