//! Making costates from states.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, s};
use num_complex::Complex64;
use pulp::Simd;
use qkernel_linalg::add_product;
use qkernel_runtime::{Control, Threads, vectorised, zeros};

use crate::circuit::{Pauli, PauliString};
use crate::engine::interface::{Cursor, Precision, Problem};
use crate::engine::statevector::amplitudes::{Block, Planes, WidePlanes, halves, halves_mut};
use crate::engine::statevector::overlaps::Overlaps;
use crate::error::Result;
use crate::simd::{Wide, from_lanes};

/// The overlaps of this many states by as many are summed at a time.
const MOST_TILE_SIDE: usize = 192;

/// A product takes this many amplitudes at a time, and can be stopped in between.
const PRODUCT_AMPLITUDES: usize = 1 << 14;

/// ⟨rowᵢ|columnⱼ⟩ for states of `len` doubles. Without `columns`, the rows are the columns too.
pub(super) fn overlaps(
    rows: &[f64],
    columns: Option<&[f64]>,
    len: usize,
    threads: Threads,
    control: &Control,
) -> Result<Array2<Complex64>> {
    let is_hermitian = columns.is_none();
    let [rows, columns] =
        [rows, columns.unwrap_or(rows)].map(|all| Vec::from_iter(all.chunks(len).map(halves)));
    let (shape, side) =
        ((rows.len(), columns.len()), rows.len().div_ceil(threads.count()).min(MOST_TILE_SIDE));
    let matrix =
        Array2::from_shape_vec(shape, zeros(shape.0 * shape.1)?).expect("the lengths match");
    let matrix = Mutex::new(matrix);
    let corners =
        (0..shape.0).step_by(side).flat_map(|i| (0..shape.1).step_by(side).map(move |j| (i, j)));
    let mut corners: Vec<_> = corners.filter(|(i, j)| !is_hermitian || j <= i).collect();
    // The triangles are quickest, so they go last.
    corners.sort_by_key(|(i, j)| i == j);
    threads.try_for_each_with(corners, Overlaps::default, |sums, (top, left)| -> Result<()> {
        let (rows, columns) =
            (&rows[top..shape.0.min(top + side)], &columns[left..shape.1.min(left + side)]);
        let is_triangle = is_hermitian && top == left;
        let others: Option<&[Planes]> = (!is_triangle).then_some(columns);
        sums.compute(rows, others, Precision::Double, &Cursor::default(), &|_| {
            Ok(control.check()?)
        })?;
        let mut tile = Array2::<Complex64>::zeros((rows.len(), columns.len()));
        for (i, row) in
            tile.as_slice_mut().expect("it is dense").chunks_mut(columns.len()).enumerate()
        {
            sums.read_row(i, if is_triangle { &mut row[..=i] } else { row });
        }
        if is_triangle {
            (0..rows.len()).for_each(|i| (0..i).for_each(|j| tile[[j, i]] = tile[[i, j]].conj()));
        }
        let (down, across) = (top..top + rows.len(), left..left + columns.len());
        let mut matrix = matrix.lock().unwrap_or_else(PoisonError::into_inner);
        matrix.slice_mut(s![down.clone(), across.clone()]).assign(&tile);
        if is_hermitian && !is_triangle {
            matrix
                .slice_mut(s![across, down])
                .zip_mut_with(&tile.t(), |to, from| *to = from.conj());
        }
        Ok(())
    })?;
    Ok(matrix.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// Adds Σⱼ `weights`ᵢⱼ·⟨ψⱼ|ψᵢ⟩·ψⱼ to each costate i, for the `states` ψⱼ and the `overlaps` ⟨ψᵢ|ψⱼ⟩.
///
/// Each state is a row of real parts and a row of imaginary parts, so this is one real product.
pub(super) fn add_states(
    costates: &mut [f64],
    weights: &ArrayRef2<f64>,
    overlaps: &ArrayRef2<Complex64>,
    states: &[f64],
    control: &Control,
) -> Result<()> {
    let (rows, columns) = weights.dim();
    let mut factors = Vec::with_capacity(4 * weights.len());
    for (weights, overlaps) in weights.rows().into_iter().zip(overlaps.rows()) {
        let row = || weights.iter().zip(overlaps).map(|(weight, overlap)| weight * overlap.conj());
        row().for_each(|z| factors.extend([z.re, -z.im]));
        row().for_each(|z| factors.extend([z.im, z.re]));
    }
    let (amplitudes, fits) = (states.len() / (2 * columns), "the lengths match");
    let factors = ArrayView2::from_shape((2 * rows, 2 * columns), &factors).expect(fits);
    let states = ArrayView2::from_shape((2 * columns, amplitudes), states).expect(fits);
    let mut costates = ArrayViewMut2::from_shape((2 * rows, amplitudes), costates).expect(fits);
    let runs = costates.axis_chunks_iter_mut(Axis(1), PRODUCT_AMPLITUDES);
    for (mut costates, states) in runs.zip(states.axis_chunks_iter(Axis(1), PRODUCT_AMPLITUDES)) {
        add_product(&mut costates, 1.0, &factors, &states);
        control.check()?;
    }
    Ok(())
}

/// The observable of each feature of a projected kernel.
pub(super) fn observables(problem: &Problem) -> Vec<PauliString> {
    let bloch = |qubit| [Pauli::X, Pauli::Y, Pauli::Z].map(|pauli| vec![(pauli, qubit)]);
    problem.observables.clone().unwrap_or_else(|| (0..problem.qubits).flat_map(bloch).collect())
}

/// Adds `weight`·P·`state` to `costate`.
pub(super) fn add_observed(
    costate: &mut [f64],
    weight: f64,
    observable: &PauliString,
    state: &[f64],
) {
    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        costate: &mut [f64],
        (factor, flips, signs): (Complex64, usize, usize),
        state: &[f64],
    ) {
        let (mut costate, state) =
            (Block::new(simd, halves_mut(costate)), WidePlanes::new(simd, halves(state)));
        let sign = |index: usize| 1.0 - 2.0 * ((index & signs).count_ones() % 2) as f64;
        let in_lanes = |part: f64| from_lanes::<S>(|lane| part * sign(lane));
        let factors = [1.0, -1.0].map(|s| Wide {
            simd,
            re: in_lanes(s * factor.re),
            im: in_lanes(s * factor.im),
        });
        for index in 0..state.len() {
            let term = factors[usize::from(sign(index * S::F64_LANES) < 0.0)] * state.get(index);
            let term = if flips.is_multiple_of(S::F64_LANES) { term } else { term.flip(flips) };
            let partner = index ^ (flips / S::F64_LANES);
            costate.set(
                partner,
                costate.get(partner).plus_product(Wide::splat(simd, Complex64::ONE), term),
            );
        }
    }
    let (phase, flips, signs) = Pauli::masks(observable);
    vectorised!(|simd| add(simd, costate, (weight * phase, flips, signs), state));
}
