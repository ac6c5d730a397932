//! The gates that mix a cache-sized run of amplitudes.

use std::array::from_fn;

use num_complex::Complex64;
use pulp::Simd;

use super::program::{Rotation, two_levels};
use crate::circuit::matrix::{Square, reversed};
use crate::engine::statevector::amplitudes::{Block, bases, bits};
use crate::simd::{Wide, flip, from_lanes, unrolled};

impl<S: Simd> Block<'_, S> {
    const LANE_QUBITS: usize = S::F64_LANES.ilog2() as usize;

    /// Applies rotations of distinct qubits, in rising order, up to three in one sweep.
    #[inline(always)]
    pub(super) fn rotate(&mut self, rotations: &[Rotation]) {
        let (in_lanes, across) =
            rotations.split_at(rotations.partition_point(|r| r.qubit < Self::LANE_QUBITS));
        for plane in [&mut *self.re, &mut *self.im] {
            if !in_lanes.is_empty() {
                Self::rotate_lanes(self.simd, plane, in_lanes);
            }
            for group in across.chunks(3) {
                match *group {
                    [a, b, c] => Self::rotate_vectors::<3, 8>(self.simd, plane, [a, b, c]),
                    [a, b] => Self::rotate_vectors::<2, 4>(self.simd, plane, [a, b]),
                    _ => Self::rotate_vectors::<1, 2>(self.simd, plane, [group[0]]),
                }
            }
        }
    }

    #[inline(always)]
    fn rotate_lanes(simd: S, plane: &mut [S::f64s], rotations: &[Rotation]) {
        let mut factors = [(simd.splat_f64s(1.0), simd.splat_f64s(0.0)); 3];
        for &Rotation { qubit, cos, sin } in rotations {
            let signed = from_lanes::<S>(|lane| if lane >> qubit & 1 == 1 { sin } else { -sin });
            factors[qubit] = (simd.splat_f64s(cos), signed);
        }
        for vector in plane {
            for (qubit, &(cos, sin)) in factors[..Self::LANE_QUBITS].iter().enumerate() {
                let partner = flip::<S>(*vector, 1 << qubit);
                *vector = simd.mul_add_e_f64s(sin, partner, simd.mul_f64s(cos, *vector));
            }
        }
    }

    /// `V` is 2^`R`.
    #[inline(always)]
    fn rotate_vectors<const R: usize, const V: usize>(
        simd: S,
        plane: &mut [S::f64s],
        rotations: [Rotation; R],
    ) {
        let strides = rotations.map(|rotation| 1 << (rotation.qubit - Self::LANE_QUBITS));
        let offsets: [usize; V] = from_fn(|v| bits(v).map(|r| strides[r]).sum());
        for base in bases(plane.len(), offsets[V - 1]) {
            let mut values = [plane[base]; V];
            for v in 1..V {
                values[v] = plane[base | offsets[v]];
            }
            for (r, rotation) in rotations.iter().enumerate() {
                let (cos, sin) = (simd.splat_f64s(rotation.cos), simd.splat_f64s(rotation.sin));
                for pair in 0..V / 2 {
                    let low = (pair >> r << r << 1) | (pair & ((1 << r) - 1));
                    let (a, b) = (values[low], values[low | 1 << r]);
                    values[low] = simd.negate_mul_add_e_f64s(sin, b, simd.mul_f64s(cos, a));
                    values[low | 1 << r] = simd.mul_add_e_f64s(sin, a, simd.mul_f64s(cos, b));
                }
            }
            for v in 0..V {
                plane[base | offsets[v]] = values[v];
            }
        }
    }

    #[inline(always)]
    pub(super) fn apply_pair(&mut self, [a, b]: [usize; 2], matrix: &Square<4>) {
        let (low, high) = (1 << a.min(b), 1 << a.max(b));
        let matrix = &if a < b { *matrix } else { reversed(matrix) };
        let entry = |to: usize, from: usize| {
            let level = |index| usize::from(index & low != 0) + 2 * usize::from(index & high != 0);
            matrix[level(to)][level(from)]
        };
        let offsets = [0, low, high, low | high].map(|offset| offset / S::F64_LANES);
        let fixed = offsets[3];
        match ((low | high) % S::F64_LANES, two_levels(matrix)) {
            (0, Some([i, j])) => self.mix(fixed, [offsets[i], offsets[j]], [0], entry),
            (0, None) => self.mix(fixed, offsets, [0], entry),
            (1, _) => self.mix(fixed, [0, fixed], [0, 1], entry),
            (2, _) => self.mix(fixed, [0, fixed], [0, 2], entry),
            (4, _) => self.mix(fixed, [0, fixed], [0, 4], entry),
            (3, _) => self.mix(0, [0], [0, 1, 2, 3], entry),
            (5, _) => self.mix(0, [0], [0, 1, 4, 5], entry),
            _ => self.mix(0, [0], [0, 2, 4, 6], entry),
        }
    }

    /// Replaces the vectors at `offsets` from each base by sums of themselves, with their lanes
    /// exchanged by `flips`. `entry` gives the weight between two amplitudes, by their indices.
    #[inline(always)]
    fn mix<const V: usize, const F: usize>(
        &mut self,
        fixed: usize,
        offsets: [usize; V],
        flips: [usize; F],
        entry: impl Fn(usize, usize) -> Complex64,
    ) {
        let simd = self.simd;
        let mut weights = [[[Wide::zero(simd); F]; V]; V];
        for (to, row) in weights.iter_mut().enumerate() {
            for (from, by_flip) in row.iter_mut().enumerate() {
                for (weight, flip) in by_flip.iter_mut().zip(flips) {
                    let index = |vector: usize, lane| offsets[vector] * S::F64_LANES + lane;
                    let at = |lane| entry(index(to, lane), index(from, lane ^ flip));
                    weight.re = from_lanes::<S>(|lane| at(lane).re);
                    weight.im = from_lanes::<S>(|lane| at(lane).im);
                }
            }
        }
        for base in bases(self.vectors(), fixed) {
            let mut sums = [Wide::zero(simd); V];
            unrolled!(from < V, {
                let value = self.get(base | offsets[from]);
                unrolled!(f < F, {
                    let (value, first) = (value.flip(flips[f]), from == 0 && f == 0);
                    unrolled!(to < V, {
                        let weight = weights[to][from][f];
                        sums[to] = if first {
                            weight * value
                        } else {
                            sums[to].plus_product(weight, value)
                        };
                    });
                });
            });
            unrolled!(to < V, self.set(base | offsets[to], sums[to]));
        }
    }
}
