//! The Rx kernel on n qubits.

use std::f64::consts::{LN_2, PI};
use std::fmt;

use ndarray::Array1;
use qkernel_runtime::check::{non_negative, require, same_count};
use qkernel_runtime::ensure_fits;

use super::qubit::{logarithms, sin_pi};
use super::{RxQubit, check_qubits};
use crate::Level;
use crate::error::Result;

/// Counts stay exact as floats, and sums of two stay in range on every platform.
const MOST_QUBITS: usize = 1_000_000_000;

/// The exact spectrum of the Rx kernel ∏ⱼ cos²(c(xⱼ − x′ⱼ)/2).
///
/// An eigenfunction is a product of those of [one qubit](RxQubit). Its *class* (k₁, k₂, k₃)
/// counts the factors of each kind, and has the eigenvalue λ₁^k₁ λ₂^k₂ λ₃^k₃ and the multiplicity
/// n!/(k₁!k₂!k₃!). Its *stage* is k₂ + 2k₃.
///
/// ```
/// use qkernel_spectra::RxSpectrum;
///
/// let bandwidth = RxSpectrum::bandwidth_for_purity(1000, 0.5)?;
/// let spectrum = RxSpectrum::new(1000, bandwidth)?;
/// assert!((0.5..0.5f64.sqrt()).contains(&spectrum.largest()));
/// let trace: f64 = spectrum.levels()?.iter().map(|level| level.trace()).sum();
/// assert!((trace - 1.0).abs() < 1e-11);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RxSpectrum {
    pub(super) qubits: usize,
    pub(super) qubit: RxQubit,
    pub(super) binary: bool,
    /// The eigenvalues of one qubit on these inputs.
    pub(super) factors: [f64; 3],
}

impl RxSpectrum {
    /// The spectrum for inputs uniform on \[−π, π\]ⁿ.
    ///
    /// # Errors
    /// Unless there are 1 to 10⁹ qubits, and the bandwidth is finite and at least 0.
    pub fn new(qubits: usize, bandwidth: f64) -> Result<Self> {
        check_qubits(qubits, MOST_QUBITS)?;
        let qubit = RxQubit::new(bandwidth)?;
        Ok(Self { qubits, qubit, binary: false, factors: qubit.eigenvalues() })
    }

    /// The spectrum for inputs uniform on {0, π}ⁿ. It fails as [`new`](Self::new) does.
    ///
    /// A qubit then has the eigenfunctions 1 and cos x, with λ₂ = sin²(πc/2)/2 and λ₃ = 0.
    pub fn on_binary_inputs(qubits: usize, bandwidth: f64) -> Result<Self> {
        let uniform = Self::new(qubits, bandwidth)?;
        let second = sin_pi(bandwidth / 2.0).powi(2) / 2.0;
        Ok(Self { binary: true, factors: [1.0 - second, second, 0.0], ..uniform })
    }

    /// The bandwidth in \[0, 1\] at which uniform inputs have this [`purity`](Self::purity).
    ///
    /// For many qubits it nears √(6 ln(1/purity)/n)/π.
    ///
    /// # Errors
    /// Unless the purity is between 2⁻ⁿ and 1.
    pub fn bandwidth_for_purity(qubits: usize, purity: f64) -> Result<f64> {
        check_qubits(qubits, MOST_QUBITS)?;
        let least = 0.5f64.powi(qubits as i32);
        let rule = format_args!("between 2^-{qubits} and 1");
        require(purity > 0.0 && (least..=1.0).contains(&purity), "the purity", purity, rule)?;
        if purity == least {
            return Ok(1.0);
        }
        // Positive floats order as their bits do, so this ends at two neighbours.
        let (mut low, mut high) = (0, 1f64.to_bits());
        while high - low > 1 {
            let middle = low.midpoint(high);
            let too_pure = Self::new(qubits, f64::from_bits(middle))?.ln_purity() > purity.ln();
            *(if too_pure { &mut low } else { &mut high }) = middle;
        }
        Ok(f64::from_bits(low))
    }

    /// The largest eigenvalue, λ₁ⁿ. It lies between the purity and its square root.
    pub fn largest(&self) -> f64 {
        self.ln_largest().exp()
    }

    /// Its natural logarithm.
    pub fn ln_largest(&self) -> f64 {
        self.qubits as f64 * logarithms(self.factors)[0]
    }

    /// The purity of the mean state, which is the mean of the kernel over all pairs of inputs.
    pub fn purity(&self) -> f64 {
        self.ln_purity().exp()
    }

    /// Its natural logarithm, n ln(1 − λ₂ − 2λ₁λ₃).
    pub fn ln_purity(&self) -> f64 {
        let [first, second, third] = self.factors;
        self.qubits as f64 * (-(second + 2.0 * first * third)).ln_1p()
    }

    /// The least value that the kernel takes, which also bounds the largest eigenvalue from below.
    ///
    /// For uniform inputs it is cos²ⁿ(πc) up to c = ½, and then 0.
    pub fn smallest_kernel_value(&self) -> f64 {
        let bandwidth = self.qubit.bandwidth();
        let half_angle = if self.binary { bandwidth / 2.0 } else { bandwidth.min(0.5) };
        (self.qubits as f64 * (-sin_pi(half_angle).powi(2)).ln_1p()).exp()
    }

    /// ln η of the class with these `counts` k₁, k₂ and k₃, which must sum to n.
    ///
    /// [`class_multiplicity`](crate::class_multiplicity) counts its modes.
    pub fn ln_eigenvalue(&self, counts: [usize; 3]) -> Result<f64> {
        let factors = counts.into_iter().fold(0, usize::saturating_add);
        same_count("factors in the class", self.qubits, factors)?;
        Ok(ln_product(logarithms(self.factors), counts))
    }

    /// Every level whose eigenvalue is not 0, falling.
    ///
    /// These are the (n + 1)(n + 2)/2 classes. At a whole-number bandwidth they merge into n + 1
    /// levels, of eigenvalue 2⁻ⁿ⁻ᵏ and multiplicity 2ᵏC(n, k).
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn levels(&self) -> Result<Vec<Level>> {
        let mut levels: Vec<_> =
            self.distinct_levels()?.into_iter().map(|(_, level)| level).collect();
        levels.sort_by(|a, b| b.ln_eigenvalue().total_cmp(&a.ln_eigenvalue()));
        Ok(levels)
    }

    /// The share of the trace in each stage from 0 to 2n. It fails as [`levels`](Self::levels) does.
    pub fn stage_traces(&self) -> Result<Array1<f64>> {
        let classes = self.classes()?;
        Ok(self.by_stage(classes.iter().map(|(class, level)| (*class, level.trace()))))
    }

    /// The limit of a stage's share as n grows at fixed c√n: e^−μ μᵏ/k!, with μ = nπ²c²/6.
    ///
    /// Stage 0 gives the limit of the largest eigenvalue. On binary inputs μ is nπ²c²/8.
    pub fn limiting_stage_trace(&self, stage: usize) -> Result<f64> {
        let rule = format_args!("at most twice the {} qubits", self.qubits);
        require(stage <= 2 * self.qubits, "the stage", stage, rule)?;
        let divisor = if self.binary { 8.0 } else { 6.0 };
        let mean = self.qubits as f64 * (PI * self.qubit.bandwidth()).powi(2) / divisor;
        non_negative("nπ²c²", mean)?;
        Ok(((1..=stage).map(|k| (mean / k as f64).ln()).sum::<f64>() - mean).exp())
    }

    /// How many factors of the second and third kind a mode with η > 0 can have.
    pub(super) fn reach(&self) -> [usize; 2] {
        [1, 2].map(|kind| if self.factors[kind] > 0.0 { self.qubits } else { 0 })
    }

    /// The classes with η > 0, as (k₂, k₃), by k₃ and then k₂.
    pub(super) fn classes(&self) -> Result<Vec<([usize; 2], Level)>> {
        let ([seconds, thirds], qubits) = (self.reach(), self.qubits);
        let count = (seconds + 1) as f64 * (thirds + 2) as f64 / 2.0;
        let bytes = 200.0 * count + 100.0 * qubits as f64;
        ensure_fits(bytes, format_args!("the levels of {qubits} qubits"))?;
        let terms = self.multinomial_terms(qubits, logarithms(self.factors));
        let mut classes = Vec::with_capacity(count as usize);
        terms.for_each(|(class, ln_power, ln_count)| {
            classes.push((class, Level::from_logarithms(ln_power, ln_count)));
        });
        Ok(classes)
    }

    /// The terms of (x₁ + x₂ + x₃)ⁿ within [reach](Self::reach), by k₃ and then k₂. Each is its
    /// (k₂, k₃), the logarithm of x₁^k₁ x₂^k₂ x₃^k₃, and that of n!/(k₁!k₂!k₃!).
    pub(super) fn multinomial_terms(
        &self,
        n: usize,
        ln_x: [f64; 3],
    ) -> impl Iterator<Item = ([usize; 2], f64, f64)> {
        let [seconds, thirds] = self.reach();
        let ln_factorials: Vec<f64> = (0..=n).map(|k| libm::lgamma(k as f64 + 1.0)).collect();
        let row = move |third| (0..=seconds.min(n - third)).map(move |second| [second, third]);
        (0..=thirds.min(n)).flat_map(row).map(move |[second, third]| {
            let counts = [n - second - third, second, third];
            let ln_count = counts.iter().fold(ln_factorials[n], |ln, &k| ln - ln_factorials[k]);
            ([second, third], ln_product(ln_x, counts), ln_count)
        })
    }

    /// Whether λ₂ = λ₃, so that only k₂ + k₃ tells levels apart.
    pub(super) fn merges(&self) -> bool {
        self.factors[1] == self.factors[2] && self.factors[1] > 0.0
    }

    /// The classes, or if they merge, level k₂ + k₃ in the place of the class (k₂ + k₃, 0).
    pub(super) fn distinct_levels(&self) -> Result<Vec<([usize; 2], Level)>> {
        if !self.merges() {
            return self.classes();
        }
        let [first, second, _] = self.factors;
        let both = Self { factors: [first, 2.0 * second, 0.0], ..*self }.classes()?;
        let split = |(class, level): ([usize; 2], Level)| {
            let choices = class[0] as f64 * LN_2;
            let ln_multiplicity = level.ln_multiplicity() + choices;
            (class, Level::from_logarithms(level.ln_eigenvalue() - choices, ln_multiplicity))
        };
        Ok(both.into_iter().map(split).collect())
    }

    pub(super) fn by_stage(&self, values: impl Iterator<Item = ([usize; 2], f64)>) -> Array1<f64> {
        let mut sums = Array1::zeros(2 * self.qubits + 1);
        values.for_each(|([second, third], value)| sums[second + 2 * third] += value);
        sums
    }
}

impl fmt::Display for RxSpectrum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs = if self.binary { "{0, π}" } else { "[−π, π]" };
        let top = Level::from_logarithms(self.ln_largest(), 0.0);
        let (qubits, bandwidth) = (self.qubits, self.qubit.bandwidth());
        write!(f, "Rx kernel on {inputs}^{qubits} at bandwidth {bandwidth:?}, with top level {top}")
    }
}

/// Σ k ln x, in which 0·ln 0 is 0.
fn ln_product(logarithms: [f64; 3], counts: [usize; 3]) -> f64 {
    logarithms.iter().zip(counts).filter(|&(_, k)| k > 0).map(|(ln, k)| k as f64 * ln).sum()
}
