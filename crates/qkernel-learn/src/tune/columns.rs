//! The training rows under each preprocessing that a search tries.

use ndarray::{ArrayRef2, Axis, CowArray, Ix2};
use qkernel_data::{Preprocessing, Preprocessor};

use super::Search;
use crate::error::Result;

/// Columns that standardising moves by less than this, in the root mean square, were standardised
/// already. A step of the bandwidth changes them ten times as much.
const UNCHANGED_WITHIN: f64 = 0.1;

pub(crate) struct Columns<'a> {
    pub steps: Preprocessing,
    pub preprocessor: Option<Preprocessor>,
    pub x: CowArray<'a, f64, Ix2>,
    /// Whether these are the columns that a plain fit would get.
    pub is_plain: bool,
    /// The bandwidth that was learned together with their weights.
    pub learned_bandwidth: Option<f64>,
}

impl<'a> Columns<'a> {
    pub(crate) fn prepare(steps: Preprocessing, x: &'a ArrayRef2<f64>) -> Result<Self> {
        let preprocessor = (!steps.is_empty()).then(|| steps.fit(x)).transpose()?;
        let prepared = preprocessor.as_ref().map(|fitted| fitted.apply(x)).transpose()?;
        let x = prepared.map_or(x.view().into(), CowArray::from);
        Ok(Self { steps, preprocessor, x, is_plain: true, learned_bandwidth: None })
    }

    /// The columns under the search's fixed preprocessing, or else standardised and as given.
    pub(super) fn candidates(search: &Search, x: &'a ArrayRef2<f64>) -> Result<Vec<Self>> {
        if let Some(steps) = search.fixed_preprocessing() {
            return Ok(vec![Self::prepare(steps, x)?]);
        }
        let none = search.after_filling(Preprocessing::new());
        let standardised = Self::prepare(none.clone().standardise(), x)?;
        let as_given = Self::prepare(none, x)?;
        let squares = (&*standardised.x - &*as_given.x).pow2().sum_axis(Axis(0));
        if squares.iter().all(|sum| (sum / x.nrows() as f64).sqrt() < UNCHANGED_WITHIN) {
            return Ok(vec![as_given]);
        }
        Ok(vec![Self { is_plain: false, ..standardised }, as_given])
    }
}
