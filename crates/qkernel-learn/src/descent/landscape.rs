//! A loss as a function of one vector: a map's parameters, and then the logarithm of a factor on each
//! column.

use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1};
use qkernel_runtime::Control;
use qkernel_sim::{FeatureMap, GradientMethod, Variables};

use super::by_rows::by_rows;
use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel};

/// A loss and its derivative by each entry, from the Gram matrix of the rows with these indices.
pub(crate) type Loss<'a> = dyn FnMut(&Array2<f64>, &[usize]) -> Result<(f64, Array2<f64>)> + 'a;

pub(super) struct Evaluation {
    pub loss: f64,
    pub slopes: Vec<f64>,
    pub method: GradientMethod,
}

pub(crate) struct Landscape<'a> {
    kernel: AnyKernel,
    pub x: &'a ArrayRef2<f64>,
    variables: Variables,
    pub start: Vec<f64>,
    /// How many of the variables are parameters.
    pub parameters: usize,
}

impl<'a> Landscape<'a> {
    pub fn new(kernel: AnyKernel, x: &'a ArrayRef2<f64>, variables: Variables) -> Self {
        let map = kernel.map().filter(|_| variables.has_parameters());
        let mut start = map.map_or(Vec::new(), |map| map.current_parameters().to_vec());
        let parameters = start.len();
        start.resize(parameters + if variables.has_bandwidths() { x.ncols() } else { 0 }, 0.0);
        Self { kernel, x, variables, start, parameters }
    }

    /// The kernel's map at `point`, if it has a map.
    pub fn map_at(&self, point: &[f64]) -> Option<FeatureMap> {
        let (mut map, (parameters, logarithms)) =
            (self.kernel.map()?.clone(), point.split_at(self.parameters));
        if self.variables.has_parameters() {
            map = map.parameters(parameters);
        }
        let mut factors = map.current_feature_bandwidths();
        factors.iter_mut().zip(logarithms).for_each(|(factor, log)| *factor *= log.exp());
        Some(if self.variables.has_bandwidths() { map.feature_bandwidths(&factors) } else { map })
    }

    pub(super) fn evaluate(
        &self,
        point: &[f64],
        rows: &[usize],
        loss: &mut Loss,
        control: &Control,
    ) -> Result<Evaluation> {
        let x = self.x.select(Axis(0), rows);
        let Some(map) = self.map_at(point) else {
            let x = x * aview1(point).exp();
            let (loss, by_entry) = by_rows(&self.kernel, &x, |gram| loss(gram, rows), control)?;
            let slopes = (by_entry * x).sum_axis(Axis(0)).to_vec();
            return Ok(Evaluation { loss, slopes, method: GradientMethod::Differences });
        };
        let factors = Array1::from(map.current_feature_bandwidths());
        let gradient = match self.kernel.with_map(map) {
            AnyKernel::Outer(kernel) => {
                let job = kernel.projection().job(&x).control(control);
                job.try_gradient(self.variables, true, |features| {
                    by_rows(kernel.outer(), features, |gram| loss(gram, rows), control)
                })
            }
            kernel => {
                let job = kernel.simulation(&x).expect("it has a map").control(control);
                job.try_gradient(self.variables, false, |gram| loss(gram, rows))
            }
        }?;
        let by_logarithm =
            gradient.feature_bandwidths.iter().zip(factors).map(|(slope, f)| slope * f);
        let slopes = gradient.parameters.iter().copied().chain(by_logarithm).collect();
        Ok(Evaluation { loss: gradient.loss, slopes, method: gradient.method })
    }
}
