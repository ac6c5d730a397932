//! One qubit of the Rx kernel.

use std::f64::consts::PI;
use std::fmt;

use qkernel_runtime::Short;
use qkernel_runtime::check::non_negative;

use crate::error::Result;

/// The spectrum of k(x, x′) = cos²(c(x − x′)/2), for x uniform on \[−π, π\].
///
/// With s₁ = sin(πc)/(πc) and s₂ = sin(2πc)/(2πc),
///
/// λ₁, λ₃ = (3 + s₂ ± √((1 − s₂)² + 16s₁²))/8 and λ₂ = (1 − s₂)/4.
///
/// They are computed in forms that keep full relative precision as c → 0.
///
/// ```
/// use qkernel_spectra::RxQubit;
///
/// assert_eq!(RxQubit::new(1.0)?.eigenvalues(), [0.5, 0.25, 0.25]);
/// let narrow = RxQubit::new(1e-8)?;
/// assert!((narrow.eigenvalues()[2] / narrow.leading_order()[2] - 1.0).abs() < 1e-14);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RxQubit {
    bandwidth: f64,
    eigenvalues: [f64; 3],
}

impl RxQubit {
    /// The qubit at `bandwidth` c, which must be finite and at least 0.
    pub fn new(bandwidth: f64) -> Result<Self> {
        non_negative("the bandwidth", bandwidth)?;
        let (s1, u) = (sinc_pi(bandwidth), 2.0 * PI * bandwidth);
        // 1 − s₂, and the variance of cos cx.
        let (mut gap, mut variance) = (0.0, 0.0);
        if u <= 3.0 {
            let mut term = -1.0;
            for m in (1..=16).map(f64::from) {
                term *= -u * u / (2.0 * m * (2.0 * m + 1.0));
                gap += term;
                variance -= term * (m - 1.0) / (2.0 * m + 2.0);
            }
        } else {
            let s2 = sinc_pi(2.0 * bandwidth);
            (gap, variance) = (1.0 - s2, (1.0 + s2) / 2.0 - s1 * s1);
        }
        let second = gap / 4.0;
        let first = (1.0 - second + second.hypot(s1)) / 2.0;
        let eigenvalues = [first, second, variance / (4.0 * first)];
        Ok(Self {
            bandwidth,
            eigenvalues: eigenvalues.map(|x| if x.is_normal() { x } else { 0.0 }),
        })
    }

    /// The bandwidth c.
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// λ₁, λ₂ and λ₃, which sum to 1. λ₁ is the largest, but for c > 1 λ₃ can exceed λ₂.
    pub fn eigenvalues(&self) -> [f64; 3] {
        self.eigenvalues
    }

    /// Their natural logarithms. ln λ₁ keeps its digits where λ₁ rounds to 1.
    pub fn ln_eigenvalues(&self) -> [f64; 3] {
        logarithms(self.eigenvalues)
    }

    /// The eigenvalues for small c, as with c = a/√n at large n: 1 − π²c²/6, π²c²/6, π⁴c⁴/180.
    pub fn leading_order(&self) -> [f64; 3] {
        let square = (PI * self.bandwidth).powi(2);
        [1.0 - square / 6.0, square / 6.0, square * square / 180.0]
    }

    /// The orthonormal eigenfunctions at `x`. With θ = ½ atan2(s₁, λ₂), they are
    ///
    /// (cos θ + sin θ cos cx)/√(2λ₁), sin cx/√(2λ₂) and (cos θ cos cx − sin θ)/√(2λ₃).
    ///
    /// One whose eigenvalue is 0 does not exist, and is given as 0.
    ///
    /// # Errors
    /// If cx is not finite.
    pub fn eigenfunctions(&self, x: f64) -> Result<[f64; 3]> {
        non_negative("the magnitude of x times the bandwidth", (self.bandwidth * x).abs())?;
        let (s1, second, angle) =
            (sinc_pi(self.bandwidth), self.eigenvalues[1], self.bandwidth * x);
        let (sin, cos) = (0.5 * s1.atan2(second)).sin_cos();
        // cos θ − sin θ and cos cx − 1, each without cancellation.
        let third =
            second / (second.hypot(s1) * (cos + sin)) - 2.0 * cos * (angle / 2.0).sin().powi(2);
        let values = [cos + sin * angle.cos(), angle.sin(), third];
        Ok(std::array::from_fn(|i| {
            if self.eigenvalues[i] > 0.0 {
                values[i] / (2.0 * self.eigenvalues[i]).sqrt()
            } else {
                0.0
            }
        }))
    }
}

impl fmt::Display for RxQubit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c] = self.eigenvalues.map(Short);
        write!(f, "λ₁ = {a:.6}, λ₂ = {b}, λ₃ = {c} at bandwidth {:?}", self.bandwidth)
    }
}

/// The logarithms of three numbers that sum to 1, of which the first is the largest.
pub(super) fn logarithms([_, second, third]: [f64; 3]) -> [f64; 3] {
    [(-(second + third)).ln_1p(), second.ln(), third.ln()]
}

/// sin πt, which is exactly 0 at the integers.
pub(super) fn sin_pi(t: f64) -> f64 {
    let nearest = t.round();
    (PI * (t - nearest)).sin() * if nearest % 2.0 == 0.0 { 1.0 } else { -1.0 }
}

fn sinc_pi(t: f64) -> f64 {
    match t {
        ..1e-100 => 1.0,
        1e100.. => 0.0,
        _ => sin_pi(t) / (PI * t),
    }
}
