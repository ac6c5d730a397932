//! What a model keeps of its training rows, and the kernel values of new rows against them.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayRef2, Axis, CowArray};
use qkernel_data::Preprocessor;
use qkernel_runtime::{Control, check, ensure_fits};
use qkernel_sim::Prepared;
use serde::{Deserialize, Serialize};

use crate::error::{LearnError, Result, ensure_no_overflow};
use crate::kernel::{AnyKernel, Kernel, ensure_block};
use crate::training::Training;

/// Test rows are taken in batches of about this many kernel values, so memory stays bounded.
const BATCH_ENTRIES: usize = 1 << 22;

/// A quantum kernel prepares the kept rows' states for each batch, so batches are never small.
const LEAST_BATCH_ROWS: usize = 4096;

/// For so few test rows, preparing the kept rows' states would be nearly all the work.
const FEW_ROWS: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Basis {
    pub kernel: AnyKernel,
    pub preprocessor: Option<Preprocessor>,
    training_rows: usize,
    /// Which training rows are kept, in the order of the model's weights.
    pub kept: Vec<usize>,
    /// Those rows after preprocessing. They have no columns if the kernel is precomputed.
    rows: Array2<f64>,
    /// Their states, from the first prediction for a few rows on. Classical kernels have none.
    #[serde(skip)]
    states: OnceLock<Option<Prepared>>,
    #[serde(skip)]
    pub control: Control,
}

impl Basis {
    pub(crate) fn new(training: &Training, kept: Vec<usize>) -> Self {
        Self::of(training.kernel.clone(), training.preprocessor.cloned(), training.x, kept)
    }

    fn of(
        kernel: AnyKernel,
        preprocessor: Option<Preprocessor>,
        x: &ArrayRef2<f64>,
        kept: Vec<usize>,
    ) -> Self {
        let columns = if kernel.is_precomputed() { 0 } else { x.ncols() };
        Self {
            kernel,
            preprocessor,
            training_rows: x.nrows(),
            rows: Array2::from_shape_fn((kept.len(), columns), |(i, j)| x[[kept[i], j]]),
            kept,
            states: OnceLock::new(),
            control: Control::new(),
        }
    }

    /// All `rows` rows of a precomputed kernel.
    pub(crate) fn precomputed(rows: usize) -> Self {
        Self::of(AnyKernel::Precomputed, None, &Array2::zeros((rows, 0)), (0..rows).collect())
    }

    /// `outputs` values for each row of `x`, which `combine` makes from a block of kernel values.
    pub(crate) fn evaluate(
        &self,
        x: &ArrayRef2<f64>,
        outputs: usize,
        combine: &dyn Fn(&ArrayRef2<f64>) -> Result<Array2<f64>>,
    ) -> Result<Array2<f64>> {
        let bytes = 8.0 * x.nrows() as f64 * outputs as f64;
        ensure_fits(bytes, format_args!("predicting for {} rows", x.nrows()))?;
        let x = self.preprocess(x)?;
        let mut result = Array2::zeros((x.nrows(), outputs));
        let task = self.control.task("predicting", x.nrows() as f64);
        let size = (BATCH_ENTRIES / self.kept.len().max(1)).max(LEAST_BATCH_ROWS);
        let results = result.axis_chunks_iter_mut(Axis(0), size);
        for (batch, mut result) in x.axis_chunks_iter(Axis(0), size).zip(results) {
            result.assign(&combine(&self.block(&batch, task.control())?)?);
            task.advance(batch.nrows() as f64)?;
        }
        task.finish();
        ensure_no_overflow("a prediction", &result)?;
        Ok(result)
    }

    /// The kernel between rows that are preprocessed and the kept ones.
    fn block(&self, x: &ArrayRef2<f64>, control: &Control) -> Result<Array2<f64>> {
        if self.kernel.is_precomputed() || self.kept.is_empty() {
            let rows: Vec<usize> = (0..x.nrows()).collect();
            return Ok(qkernel_linalg::submatrix(x, &rows, &self.kept));
        }
        match (x.nrows() <= FEW_ROWS).then(|| self.states(control)).transpose()?.flatten() {
            Some(states) => Ok(states.control(control).block(x)?.into_array()),
            None => self.kernel.compute_block(x, &self.rows, control),
        }
    }

    fn states(&self, control: &Control) -> Result<Option<Prepared>> {
        if let Some(states) = self.states.get() {
            return Ok(states.clone());
        }
        let job = self.kernel.simulation(&self.rows).map(|job| job.control(control));
        let states = job.map(|job| job.prepare()).transpose()?;
        Ok(self.states.get_or_init(|| states).clone())
    }

    fn preprocess<'a>(&self, x: &'a ArrayRef2<f64>) -> Result<CowArray<'a, f64, ndarray::Ix2>> {
        let expected = self.preprocessor.as_ref().map_or(self.rows.ncols(), Preprocessor::inputs);
        match &self.preprocessor {
            None if self.kernel.is_precomputed() => ensure_block(x, self.training_rows)?,
            _ if x.ncols() != expected => Err(LearnError::Width { expected, found: x.ncols() })?,
            Some(preprocessor) => return Ok(preprocessor.apply(x)?.into()),
            None => check::finite("the data", x)?,
        }
        Ok(x.view().into())
    }

    /// Whether the parts of a loaded basis agree with each other.
    pub(crate) fn is_consistent(&self) -> bool {
        let fits = |preprocessor: &Preprocessor| {
            !self.kernel.is_precomputed()
                && preprocessor.validate().is_ok()
                && preprocessor.outputs() == self.rows.ncols()
        };
        self.rows.nrows() == self.kept.len()
            && self.kept.iter().all(|&row| row < self.training_rows)
            && self.preprocessor.as_ref().is_none_or(fits)
    }
}
