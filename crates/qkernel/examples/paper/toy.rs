//! The Rx kernel on random inputs: its exact theory, and ridge regression to set against it.

use std::f64::consts::PI;

use qkernel::learn::MeasuredCurve;
use qkernel::prelude::*;
use qkernel::spectra::RxTarget;
use qkernel::theory::Curve;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Result;

pub const RIDGE: f64 = 1e-10;
pub const BANDWIDTHS: [f64; 5] = [1.0, 0.1, 0.05, 0.03, 0.01];
pub const SIZES: [usize; 5] = [10, 30, 100, 300, 1000];
const ROWS: usize = 1500;

#[derive(Clone, Copy)]
pub enum Inputs {
    Uniform,
    Binary,
}

/// Learning f(x) = ∏ⱼ `factor`(j, n, xⱼ) on n qubits.
pub struct Toy {
    inputs: Inputs,
    factor: fn(usize, usize, f64) -> f64,
    pub x: Array2<f64>,
    pub y: Array1<f64>,
}

/// The test errors at one bandwidth.
pub struct Errors {
    predicted: Curve,
    measured: MeasuredCurve,
}

impl Toy {
    pub fn new(qubits: usize, inputs: Inputs, factor: fn(usize, usize, f64) -> f64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let x = Array2::from_shape_simple_fn((ROWS, qubits), || match inputs {
            Inputs::Uniform => rng.random_range(-PI..PI),
            Inputs::Binary => PI * f64::from(rng.random::<bool>()),
        });
        let y = x.map_axis(Axis(1), |row| (0..qubits).map(|j| factor(j, qubits, row[j])).product());
        Self { inputs, factor, x, y }
    }

    /// The target exp(−|x|²/n²), on uniform inputs.
    pub fn gaussian(qubits: usize) -> Self {
        Self::new(qubits, Inputs::Uniform, |_, n, x| (-(x / n as f64).powi(2)).exp())
    }

    pub fn map(&self, c: f64) -> FeatureMap {
        FeatureMap::rx(self.x.ncols()).bandwidth(c)
    }

    pub fn target(&self, c: f64) -> Result<RxTarget> {
        let qubits = self.x.ncols();
        let spectrum = match self.inputs {
            Inputs::Uniform => RxSpectrum::new(qubits, c)?,
            Inputs::Binary => RxSpectrum::on_binary_inputs(qubits, c)?,
        };
        Ok(spectrum.project(|j, x| (self.factor)(j, qubits, x))?)
    }

    pub fn theory(&self, c: f64) -> Result<LearningCurve> {
        Ok(LearningCurve::new(&*self.target(c)?).ridge(RIDGE))
    }

    pub fn errors(&self, c: f64) -> Result<Errors> {
        let sizes = Array1::logspace(10.0, 1.0, 3.0, 41).to_vec();
        let gram = self.map(c).gram(&self.x)?;
        let measured = CurveExperiment::new(&gram, &self.y).ridge(RIDGE).repeats(5).at(&SIZES)?;
        Ok(Errors { predicted: self.theory(c)?.at_real(&sizes)?, measured })
    }
}

impl Errors {
    pub fn plot(&self) -> Figure {
        self.predicted.plot().overlay(self.measured.plot())
    }

    /// The predicted and the measured error with 1,000 samples.
    pub fn last(&self) -> String {
        let predicted = self.predicted.points().last().expect("there are sizes").test_error;
        let measured = self.measured.points().last().expect("there are sizes").test_error;
        format!("{predicted:.1e} / {measured:.1e}")
    }
}
