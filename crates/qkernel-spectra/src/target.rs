//! A target function as a kernel sees it.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, ArrayRef1};
use qkernel_runtime::check::{non_negative, same_count};
use qkernel_runtime::{Short, ensure_fits};

use crate::error::{Result, in_range};
use crate::text::leading;
use crate::{Level, Sample, SpectraError};

/// A kernel's levels, by falling eigenvalue, with the power that a target has in each.
///
/// This is all that a learning curve needs. [`Spectrum::project`](crate::Spectrum::project)
/// estimates it from data, and then it also keeps the Gram matrix and the labels, for the row-wise
/// curve. Clones share their numbers.
///
/// ```
/// use qkernel_spectra::{Level, Target};
///
/// let levels = [(Level::new(0.01, 50.0), 0.25), (Level::new(0.5, 1.0), 0.5)];
/// let target = Target::new(levels, 0.25)?;
/// assert_eq!(target.cumulative_power().to_vec(), [0.5, 0.75]);
/// # Ok::<(), qkernel_spectra::SpectraError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Target {
    levels: Arc<[Level]>,
    powers: Arc<Array1<f64>>,
    out_of_rkhs_power: f64,
    samples: Option<usize>,
    sample: Option<Arc<Sample>>,
}

impl Target {
    /// A target on an exactly known spectrum.
    ///
    /// Each level, in any order, comes with the power summed over its whole eigenspace.
    /// `out_of_rkhs_power` lies outside all of them.
    ///
    /// # Errors
    /// If there is no level, or a number is negative or not finite.
    pub fn new(
        levels: impl IntoIterator<Item = (Level, f64)>,
        out_of_rkhs_power: f64,
    ) -> Result<Self> {
        let levels = levels.into_iter();
        ensure_fits(160.0 * levels.size_hint().0 as f64, "the levels of a target")?;
        Self::sorted(levels.collect(), out_of_rkhs_power)
    }

    /// A target estimated elsewhere from M samples: all M `eigenvalues` of K/M and their `powers`.
    ///
    /// It has no rows, so its learning curve is the replica one.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the lengths differ.
    pub fn sampled(eigenvalues: &ArrayRef1<f64>, powers: &ArrayRef1<f64>) -> Result<Self> {
        same_count("powers, one for each eigenvalue", eigenvalues.len(), powers.len())?;
        let levels = eigenvalues.iter().zip(powers).map(|(&eta, &w)| (Level::new(eta, 1.0), w));
        Ok(Self { samples: Some(eigenvalues.len()), ..Self::new(levels, 0.0)? })
    }

    pub(crate) fn with_sample(self, sample: Sample) -> Self {
        Self { sample: Some(Arc::new(sample)), ..self }
    }

    fn sorted(mut levels: Vec<(Level, f64)>, out_of_rkhs_power: f64) -> Result<Self> {
        if levels.is_empty() {
            return Err(SpectraError::Empty { what: "spectrum" });
        }
        non_negative("the out-of-RKHS power", out_of_rkhs_power)?;
        for (level, power) in &levels {
            level.check()?;
            non_negative("a power", *power)?;
        }
        levels.sort_by(|(a, _), (b, _)| b.ln_eigenvalue().total_cmp(&a.ln_eigenvalue()));
        let target = Self {
            levels: levels.iter().map(|(level, _)| *level).collect(),
            powers: Arc::new(levels.iter().map(|(_, power)| *power).collect()),
            out_of_rkhs_power,
            samples: None,
            sample: None,
        };
        in_range("target's power", target.total_power())?;
        in_range("trace", target.levels.iter().map(Level::trace).sum())?;
        Ok(target)
    }

    /// The levels, by falling eigenvalue. Those of a sampled spectrum are single modes.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The eigenvalue of each level.
    pub fn eigenvalues(&self) -> Array1<f64> {
        self.levels.iter().map(Level::eigenvalue).collect()
    }

    /// The power of the target in each level: a² summed over its modes.
    pub fn powers(&self) -> &Array1<f64> {
        &self.powers
    }

    /// The weight a = E\[fφ\] in each level, with φ chosen along the target's part there, so a ≥ 0.
    pub fn weights(&self) -> Array1<f64> {
        self.powers.sqrt()
    }

    /// The power that no number of samples can learn: outside the levels or at eigenvalue 0.
    pub fn out_of_rkhs_power(&self) -> f64 {
        let spanned = self.levels.partition_point(|level| level.ln_eigenvalue().is_finite());
        self.out_of_rkhs_power + self.powers.iter().skip(spanned).sum::<f64>()
    }

    /// E\[f²\], which for a sample is the mean of y².
    pub fn total_power(&self) -> f64 {
        self.powers.sum() + self.out_of_rkhs_power
    }

    /// C(l): the share of E\[f²\] in each level and those before it. For f = 0 it is 1.
    ///
    /// Among equal eigenvalues only the last value means anything; the others depend on the basis.
    pub fn cumulative_power(&self) -> Array1<f64> {
        let mut sums = (*self.powers).clone();
        sums.accumulate_axis_inplace(ndarray::Axis(0), |before, sum| *sum += before);
        let total = sums[sums.len() - 1] + self.out_of_rkhs_power;
        sums.mapv_into(|sum| if total > 0.0 { sum / total } else { 1.0 })
    }

    /// The number of samples M that the spectrum was estimated from, unless it is exact.
    pub fn samples(&self) -> Option<usize> {
        self.samples
    }

    /// The Gram matrix and the labels, if it was projected from them.
    #[doc(hidden)]
    pub fn sample(&self) -> Option<&Sample> {
        self.sample.as_deref()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.samples.is_some() { "sampled modes" } else { "exact levels" };
        let total = Short(self.total_power());
        write!(f, "power {total} on {} {kind}: {}", self.levels.len(), leading(self.powers()))
    }
}

qkernel_runtime::debug_as_display!(Target);
