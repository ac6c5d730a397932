//! The overlaps of a tile. In each sector the samples are sorted by falling tails, so the pairs that
//! need a run form a staircase of matrix products.

use std::ops::Range;

use num_complex::Complex64;
use qkernel_runtime::{Pool, vectorised, zeros};

use super::group::{Overlaps, Panels};
use super::order::Run;
use super::sample::Sample;
use super::sweep::{Consumer, Step};
use super::table::{Table, group_size};
use super::tails::{ByPrecision, Needs, PRECISIONS, Precision, Tails};
use crate::engine::interface::Comparison;
use crate::error::{Result, SimError};
use crate::simd::LANES;

pub(super) struct Staircase<'t, 'a, 'o> {
    tile: &'t Comparison<'a, 'o>,
    /// Rows by columns. In a triangle, either sample of a pair may be the row of some of its terms.
    sums: Vec<Complex64>,
    /// For each group of the rows and then of the columns.
    tables: Vec<Table>,
    /// For each group of kets, which all bras read. Bras that are no kets use spare panels.
    kets: Vec<Panels>,
    spares: Pool<Panels>,
    /// For each group of bras, its overlaps in this sector with one ket after another.
    found: Vec<Vec<Overlaps>>,
}

/// Who needs what in one sector.
struct Steps<'s, 'a> {
    size: usize,
    /// The groups of the bras and then of the kets, unless they are the same.
    groups: Vec<&'s [&'a Sample<'a>]>,
    first_ket: usize,
    /// For each group of bras, with each eight kets that it has any need of.
    needs: Vec<Vec<Needs>>,
}

impl<'s, 'a> Steps<'s, 'a> {
    fn new(Step { sides, thresholds, .. }: &'s Step<'_, 'a>) -> Self {
        let size = vectorised!(|simd| group_size(simd));
        let envelope = |samples: &[&Sample], mut tails: Tails| {
            samples.iter().for_each(|sample| tails.cover(&sample.tails));
            tails
        };
        // Each covers the later kets too, so that those in any one precision are neighbours.
        let mut kets: Vec<Tails> = Vec::new();
        for samples in sides[sides.len() - 1].chunks(LANES).rev() {
            kets.push(envelope(samples, kets.last().cloned().unwrap_or_default()));
        }
        let needs = sides[0].chunks(size).enumerate().map(|(index, bras)| {
            let bras = envelope(bras, Tails::default());
            let count =
                if sides.len() == 1 { ((index + 1) * size).div_ceil(LANES) } else { kets.len() };
            let needs = kets.iter().rev().take(count).map(|kets| bras.needs(kets, *thresholds));
            needs.take_while(|needs| needs.end() > 0).collect()
        });
        let needs: Vec<_> = needs.collect();
        let first_ket = if sides.len() == 1 { 0 } else { needs.len() };
        Self {
            size,
            groups: sides.iter().flat_map(|side| side.chunks(size)).collect(),
            first_ket,
            needs,
        }
    }

    /// The kets with which a group of `bras` does a `run` in this `precision`.
    fn kets(&self, bras: usize, precision: Precision, run: usize) -> Range<usize> {
        let needs = &self.needs[bras];
        let start = needs.partition_point(|needs| needs.runs(precision).start > run);
        let end = needs.partition_point(|needs| needs.runs(precision).end > run);
        let last = if self.first_ket == 0 { bras } else { self.groups.len() - 1 };
        let all = (last - self.first_ket) * self.size + self.groups[last].len();
        all.min(LANES * start)..all.min(LANES * end)
    }

    /// For each group, where the last run ends that it has a part in, in this `precision`.
    fn ends(&self, precision: Precision) -> Vec<usize> {
        let mut ends = vec![0; self.groups.len()];
        for (bras, needs) in self.needs.iter().enumerate() {
            for (first, needs) in (0..).step_by(LANES).zip(needs) {
                let last = (first + LANES - 1) / self.size;
                let kets =
                    self.first_ket + first / self.size..ends.len().min(self.first_ket + last + 1);
                for group in kets.chain([bras]) {
                    ends[group] = ends[group].max(needs.runs(precision).end);
                }
            }
        }
        ends
    }
}

impl<'t, 'a, 'o> Staircase<'t, 'a, 'o> {
    pub fn new(tile: &'t Comparison<'a, 'o>) -> Result<Self> {
        let sums = zeros(tile.samples.rows.len() * tile.samples.columns.len())?;
        let (tables, kets, spares, found) = Default::default();
        Ok(Self { tile, sums, tables, kets, spares, found })
    }

    /// Writes the entries.
    pub fn finish(self) {
        let (samples, width) = (self.tile.samples, self.tile.samples.columns.len());
        self.tile.output.write_overlaps(samples, &|i, overlaps| {
            overlaps.copy_from_slice(&self.sums[i * width..][..overlaps.len()]);
            if samples.triangle {
                let mirrored = self.sums[i..].iter().step_by(width);
                overlaps
                    .iter_mut()
                    .zip(mirrored)
                    .for_each(|(sum, mirrored)| *sum += mirrored.conj());
            }
        });
    }

    /// Fills each group's table in `precision`, for the runs before its end.
    fn fill_tables(
        &mut self,
        step: &Step,
        steps: &Steps,
        ends: &[usize],
        precision: Precision,
    ) -> Result<()> {
        let groups =
            self.tables.iter_mut().zip(&steps.groups).zip(ends).filter(|(_, end)| **end > 0);
        self.tile.threads.try_map(groups, |((table, samples), end)| {
            let (strips, first_stem) = (step.sector.runs[end - 1].strips, step.first_stem_strip);
            match precision {
                Precision::Double => {
                    vectorised!(|simd| table.fill::<_, f64>(simd, samples, strips, first_stem))
                }
                _ => vectorised!(|simd| table.fill::<_, f32>(simd, samples, strips, first_stem)),
            }
        })?;
        Ok(())
    }

    /// Adds to what has been found the products of one run that are needed in these `precisions`.
    fn add_run(
        &mut self,
        steps: &Steps,
        precisions: &[Precision],
        (index, run): (usize, &Run),
    ) -> Result<()> {
        let Self { tile, tables, kets, spares, found, .. } = self;
        let size = steps.size;
        let columns = |bras, precision| {
            if precisions.contains(&precision) { steps.kets(bras, precision, index) } else { 0..0 }
        };
        let needed: Vec<_> =
            (0..steps.needs.len()).map(|bras| PRECISIONS.map(|it| columns(bras, it))).collect();
        let groups = |columns: &Range<usize>| {
            if columns.is_empty() { 0..0 } else { columns.start / size..columns.end.div_ceil(size) }
        };
        let mut wanted = vec![ByPrecision::default(); steps.groups.len()];
        let mut shared = 0;
        for (bras, needed) in needed.iter().enumerate() {
            for (precision, columns) in needed.iter().enumerate() {
                wanted[bras][precision] |= !columns.is_empty();
                groups(columns).for_each(|ket| wanted[steps.first_ket + ket][precision] = true);
                shared = shared.max(groups(columns).end);
            }
        }
        let fill = |panels: &mut Panels, group: usize| {
            let norms = steps.groups[group].iter().map(|sample| sample.run_norms[index]);
            if wanted[group].contains(&true) {
                panels.fill(wanted[group], &tables[group], &run.patches, norms)
            } else {
                Ok(())
            }
        };
        tile.threads
            .try_map(kets[..shared].iter_mut().zip(steps.first_ket..), |(panels, group)| {
                fill(panels, group)
            })?;

        let count =
            |needed: &ByPrecision<Range<usize>>| needed.iter().map(Range::len).sum::<usize>();
        let mut tasks: Vec<_> = found
            .iter_mut()
            .zip(&needed)
            .enumerate()
            .filter(|(_, (_, needed))| count(needed) > 0)
            .collect();
        tasks.sort_by_key(|(_, (_, needed))| std::cmp::Reverse(count(needed)));
        tile.threads.try_map(tasks, |(group, (found, needed))| {
            spares.lend(|spare| {
                let is_shared = steps.first_ket == 0 && group < shared;
                let bras =
                    if is_shared { &kets[group] } else { fill(spare, group).map(|()| &*spare)? };
                for (precision, columns) in PRECISIONS.into_iter().zip(needed) {
                    for (ket, first) in groups(columns).map(|ket| (ket, ket * size)) {
                        let own = columns.start.max(first) - first..size.min(columns.end - first);
                        bras.multiply(precision, &kets[ket], own, &mut found[first..]);
                    }
                }
                Ok::<_, SimError>(())
            })
        })?;
        tile.advance(0.0)
    }

    /// Adds what has been found to the sums of the samples in their own order.
    fn unsort(&mut self, step: &Step, size: usize) {
        let samples = self.tile.samples;
        let first_column = if samples.triangle { 0 } else { samples.rows.len() };
        let kets = step.sides[step.sides.len() - 1].iter();
        let columns: Vec<_> = kets.map(|ket| ket.index - first_column).collect();
        let mut rows: Vec<_> =
            self.sums.chunks_exact_mut(samples.columns.len()).map(Some).collect();
        let groups = step.sides[0].chunks(size).map(|bras| -> Vec<_> {
            bras.iter().filter_map(|bra| rows[bra.index].take()).collect()
        });
        self.tile.threads.for_each(
            groups.zip(&self.found).enumerate(),
            |(group, (rows, found))| {
                for (bra, row) in rows.into_iter().enumerate() {
                    let columns =
                        if samples.triangle { &columns[..group * size + bra] } else { &columns };
                    for (&column, Overlaps { re, im }) in columns.iter().zip(found) {
                        row[column] += Complex64::new(re[bra], im[bra]);
                    }
                }
            },
        );
    }
}

impl Consumer for Staircase<'_, '_, '_> {
    fn consume(&mut self, step: &Step) -> Result<()> {
        let steps = Steps::new(step);
        self.tables.resize_with(self.tables.len().max(steps.groups.len()), Table::default);
        self.kets.resize_with(
            self.kets.len().max(steps.groups.len() - steps.first_ket),
            Panels::default,
        );
        self.found.resize(self.found.len().max(steps.needs.len()), Vec::new());
        for (found, needs) in self.found.iter_mut().zip(&steps.needs) {
            found.clear();
            found.resize(LANES * needs.len(), Overlaps::default());
        }
        // The lower precisions share their tables and their amplitudes.
        for precisions in <[_; 2]>::from(PRECISIONS.split_at(1)) {
            let ends = steps.ends(precisions[precisions.len() - 1]);
            self.fill_tables(step, &steps, &ends, precisions[0])?;
            let mut runs =
                step.sector.runs[..ends.into_iter().max().unwrap_or(0)].iter().enumerate();
            runs.try_for_each(|run| self.add_run(&steps, precisions, run))?;
        }
        self.unsort(step, steps.size);
        self.tile.advance(step.share)
    }
}
