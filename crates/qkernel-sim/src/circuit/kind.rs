//! The table of gates. A new gate is a line here, its matrix in `Gate::action`, and if it has an
//! angle, its generator in `Gate::generator`.

use serde::{Deserialize, Serialize};

use super::Circuit;
use super::all_pairs::AllPairs;
use super::angle::Angle;
use super::matrix::Square;

macro_rules! gates {
    ($($(#[$doc:meta])* $method:ident($($qubit:ident),+ $(; $angle:ident)?) => $kind:ident;)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Kind {
            $($kind,)*
            Unitary1(Box<Square<2>>),
            Unitary2(Box<Square<4>>),
            RzzAllPairs(Box<AllPairs>),
        }

        impl Kind {
            /// Those of the table.
            pub(super) const NAMED: &[Self] = &[$(Self::$kind),*];

            /// The name of its method, and those of that method's qubits and angle.
            pub(super) fn signature(&self) -> (&'static str, &[&str], &[&str]) {
                match self {
                    $(Self::$kind => {
                        (stringify!($method), &[$(stringify!($qubit)),+], &[$(stringify!($angle))?])
                    })*
                    Self::Unitary1(_) => ("unitary", &["qubit"], &[]),
                    Self::Unitary2(_) => ("unitary", &["first", "second"], &[]),
                    Self::RzzAllPairs(_) => ("rzz_all_pairs", &["first", "last"], &["theta"]),
                }
            }
        }

        impl Circuit {$(
            $(#[$doc])*
            pub fn $method(&mut self, $($qubit: usize),+ $(, $angle: impl Into<Angle>)?) -> &mut Self {
                self.push(Kind::$kind, &[$($qubit),+], None$(.or(Some($angle.into())))?)
            }
        )*}
    };
}

gates! {
    /// Hadamard.
    h(qubit) => H;
    /// Pauli X.
    x(qubit) => X;
    /// Pauli Y.
    y(qubit) => Y;
    /// Pauli Z.
    z(qubit) => Z;
    /// diag(1, i).
    s(qubit) => S;
    /// diag(1, −i).
    sdg(qubit) => Sdg;
    /// diag(1, exp(iπ/4)).
    t(qubit) => T;
    /// diag(1, exp(−iπ/4)).
    tdg(qubit) => Tdg;
    /// The square root of X.
    sx(qubit) => Sx;
    /// The inverse of [`sx`](Self::sx).
    sxdg(qubit) => Sxdg;
    /// exp(−iθX/2).
    rx(qubit; theta) => Rx;
    /// exp(−iθY/2).
    ry(qubit; theta) => Ry;
    /// exp(−iθZ/2).
    rz(qubit; theta) => Rz;
    /// diag(1, exp(iθ)).
    p(qubit; theta) => P;
    /// Controlled X.
    cx(control, target) => Cx;
    /// Controlled Y.
    cy(control, target) => Cy;
    /// Controlled Z.
    cz(control, target) => Cz;
    /// diag(1, 1, 1, exp(iθ)).
    cp(control, target; theta) => Cp;
    /// Controlled Hadamard.
    ch(control, target) => Ch;
    /// Controlled [`rx`](Self::rx).
    crx(control, target; theta) => Crx;
    /// Controlled [`ry`](Self::ry).
    cry(control, target; theta) => Cry;
    /// Controlled [`rz`](Self::rz).
    crz(control, target; theta) => Crz;
    /// Exchanges two qubits.
    swap(first, second) => Swap;
    /// exp(−iθXX/2).
    rxx(first, second; theta) => Rxx;
    /// exp(−iθYY/2).
    ryy(first, second; theta) => Ryy;
    /// exp(−iθZZ/2).
    rzz(first, second; theta) => Rzz;
    /// exp(−iθ(XX + YY + ZZ)/2).
    heisenberg(first, second; theta) => Heisenberg;
}
