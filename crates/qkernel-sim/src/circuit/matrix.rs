//! The small matrices of gates. In a 4×4 one, the gate's first qubit is the low bit of an index.

use std::array::from_fn;

use num_complex::Complex64;

pub(crate) type Square<const N: usize> = [[Complex64; N]; N];

pub(crate) fn diagonal<const N: usize>(entries: [Complex64; N]) -> Square<N> {
    from_fn(|i| from_fn(|j| if i == j { entries[i] } else { Complex64::ZERO }))
}

pub(crate) fn identity<const N: usize>() -> Square<N> {
    diagonal([Complex64::ONE; N])
}

pub(crate) fn product<const N: usize>(after: &Square<N>, before: &Square<N>) -> Square<N> {
    from_fn(|i| from_fn(|j| (0..N).map(|k| after[i][k] * before[k][j]).sum()))
}

pub(crate) fn adjoint<const N: usize>(matrix: &Square<N>) -> Square<N> {
    from_fn(|i| from_fn(|j| matrix[j][i].conj()))
}

/// A gate that turns |0⟩ into this state of norm 1.
pub(crate) fn from_zero([a, b]: [Complex64; 2]) -> Square<2> {
    [[a, -b.conj()], [b, a.conj()]]
}

/// `first` on the first qubit and `second` on the second.
pub(crate) fn side_by_side(first: &Square<2>, second: &Square<2>) -> Square<4> {
    from_fn(|i| from_fn(|j| first[i % 2][j % 2] * second[i / 2][j / 2]))
}

/// `target` on the second qubit if the first is 1, and the factor `otherwise` if it is 0.
pub(crate) fn controlled(otherwise: Complex64, [[a, b], [c, d]]: Square<2>) -> Square<4> {
    let o = Complex64::ZERO;
    [[otherwise, o, o, o], [o, a, o, b], [o, o, otherwise, o], [o, c, o, d]]
}

/// The same gate with its qubits named in the other order.
pub(crate) fn reversed(matrix: &Square<4>) -> Square<4> {
    const SWAPPED: [usize; 4] = [0, 2, 1, 3];
    SWAPPED.map(|i| SWAPPED.map(|j| matrix[i][j]))
}

/// The largest entry of U†U − I, or NaN.
pub(crate) fn distance_from_unitary<const N: usize>(matrix: &Square<N>) -> f64 {
    let (square, identity) = (product(&adjoint(matrix), matrix), identity::<N>());
    let entries = square.as_flattened().iter().zip(identity.as_flattened());
    entries.map(|(a, b)| (a - b).norm()).max_by(f64::total_cmp).unwrap_or_default()
}

/// A one-qubit unitary as `phase · diag(1, after) · [[cos, −sin], [sin, cos]] · diag(1, before)`.
pub(crate) struct Euler {
    pub phase: Complex64,
    pub after: Complex64,
    pub cos: f64,
    pub sin: f64,
    pub before: Complex64,
}

impl Euler {
    pub fn of(&[[u00, u01], [u10, u11]]: &Square<2>) -> Self {
        let polar = |z: Complex64| match z.norm_sqr().sqrt() {
            size if size > 1e-100 => (size, z / size),
            _ => (0.0, Complex64::ONE),
        };
        let ((cos, phase), (sin, lower)) = (polar(u00), polar(u10));
        // The phase of a small entry is noise, so the last phase comes from a large one.
        let before =
            if cos >= sin { polar(u11).1 * lower.conj() } else { polar(-u01).1 * phase.conj() };
        Self { phase, after: lower * phase.conj(), cos, sin, before }
    }
}
