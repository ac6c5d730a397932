//! A job's input, checked and scaled.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use ndarray::ArrayRef2;
use pulp::Arch;
use qkernel_runtime::check::require;
use qkernel_runtime::{Control, ensure_fits};

use super::processor::Processor;
use crate::circuit::{Circuit, Compiled, Gate, PauliString};
use crate::error::{Result, SimError};
use crate::map::{Family, FeatureMap, Kernel, Measure, amplitude};
use crate::settings::instructions;

/// What the rows of x are compared with.
pub(crate) enum Columns<'a> {
    Themselves,
    Others(&'a ArrayRef2<f64>),
    /// The rows of a finished matrix, and themselves.
    Earlier(&'a ArrayRef2<f64>),
    Cached(&'a Cached),
}

/// What a job needs to know of columns whose states are there already.
pub(crate) struct Cached {
    pub samples: usize,
    pub qubits: usize,
    /// The jobs on one cache share their circuit too.
    pub compiled: OnceLock<Result<Compiled>>,
}

/// All samples in one list: first those that are only columns of the result, then the rows of x.
pub(crate) struct Problem<'a> {
    pub map: &'a FeatureMap,
    pub measure: &'a Measure,
    pub arch: Arch,
    /// What estimates are for.
    pub processor: Processor,
    pub qubits: usize,
    /// Those of a projected kernel, unless it takes the Bloch vectors.
    pub observables: Option<Vec<PauliString>>,
    cached: Option<&'a Cached>,
    /// The samples that are not cached, scaled, one after another.
    pub u: Vec<f64>,
    /// Where the rows of x begin.
    pub first_row: usize,
    /// Whether the rows of x are also compared with each other.
    pub symmetric: bool,
    /// It is compiled when first needed, as a closed form needs none.
    compiled: OnceLock<Result<Compiled>>,
    /// A closure may be slow or impure, so it is called once for each sample.
    pub closure_circuits: Vec<Circuit>,
}

impl<'a> Problem<'a> {
    pub fn new(
        Kernel { map, measure }: &'a Kernel,
        x: &ArrayRef2<f64>,
        columns: Columns<'a>,
        control: &Control,
    ) -> Result<Self> {
        map.validate()?;
        let (others, cached, symmetric) = match columns {
            Columns::Themselves => (None, None, true),
            Columns::Others(train) => (Some(train), None, false),
            Columns::Earlier(rows) => (Some(rows), None, true),
            Columns::Cached(cached) => (None, Some(cached), false),
        };
        let arch = instructions(map.settings.instruction_set)?;
        let mut problem = Self {
            map,
            measure,
            arch,
            processor: Processor::with(arch),
            qubits: map.fixed_qubits().or(cached.map(|cached| cached.qubits)).unwrap_or(0),
            observables: None,
            cached,
            u: Vec::new(),
            first_row: others.map(|x| x.nrows()).or(cached.map(|it| it.samples)).unwrap_or(0),
            symmetric,
            compiled: OnceLock::new(),
            closure_circuits: Vec::new(),
        };
        if let Some(others) = others {
            map.append_scaled(problem.columns_name(), others, &mut problem.u)?;
        }
        map.append_scaled("x", x, &mut problem.u)?;
        match map.family {
            Family::Closure(_) => problem.call_closure(control)?,
            // A user's formulas may fail on any row, which is better found before the work.
            Family::Circuit(_) => {
                problem.compiled()?;
                problem.fresh().try_for_each(|sample| problem.circuit(sample).map(drop))?;
            }
            Family::Amplitude => {
                problem.fresh().try_for_each(|i| problem.amplitudes(i).map(drop))?
            }
            _ => {}
        }
        // With no rows, a closure's width stays unknown.
        measure.validate(if problem.qubits == 0 { usize::MAX } else { problem.qubits })?;
        if problem.qubits > 0 {
            problem.observables = measure.observables(problem.qubits)?;
        }
        Ok(problem)
    }

    fn call_closure(&mut self, control: &Control) -> Result<()> {
        for sample in self.fresh() {
            let circuit = self.map.bound_circuit(self.sample(sample));
            let circuit = circuit.map_err(|cause| self.blame(sample, cause))?;
            let width = circuit.qubits();
            if sample == 0 {
                self.qubits = width;
            }
            if self.closure_circuits.is_empty() {
                let bytes = circuit.bytes() * self.fresh().len() as f64;
                ensure_fits(bytes, "keeping the custom map's circuits")?;
            }
            let rule = format_args!("one width for all rows, and the first has {}", self.qubits);
            require(width == self.qubits, "the number of qubits", width, rule)
                .map_err(|cause| self.blame(sample, cause.into()))?;
            self.closure_circuits.push(circuit);
            control.check()?;
        }
        Ok(())
    }

    pub fn samples(&self) -> usize {
        self.fresh().end
    }

    /// The samples that are not cached.
    pub fn fresh(&self) -> Range<usize> {
        let cached = self.cached.map_or(0, |cached| cached.samples);
        cached..cached + self.u.len() / self.map.features()
    }

    pub fn sample(&self, index: usize) -> &[f64] {
        &self.u[(index - self.fresh().start) * self.map.features()..][..self.map.features()]
    }

    /// u/‖u‖
    pub fn amplitudes(&self, sample: usize) -> Result<Vec<f64>> {
        amplitude::normalised(self.sample(sample)).map_err(|cause| self.blame(sample, cause))
    }

    /// The number of a projected kernel's features.
    pub fn projections(&self) -> usize {
        self.observables.as_ref().map_or(3 * self.qubits, Vec::len)
    }

    /// The observables that were chosen, or else the Bloch vectors.
    pub fn observed_parts(&self) -> usize {
        self.observables.as_ref().map_or(self.qubits, Vec::len)
    }

    /// How far an entry can move for each radian by which one of its two states is off.
    pub fn sensitivity(&self) -> f64 {
        self.measure.sensitivity(self.observed_parts())
    }

    /// ‖u‖²
    pub fn squared_norm(&self, sample: usize) -> f64 {
        self.sample(sample).iter().map(|u| u * u).sum()
    }

    /// The time that one thread needs for so many multiply-adds of doubles.
    pub fn seconds_for(&self, multiply_adds: f64) -> f64 {
        multiply_adds / self.processor.multiply_adds_per_second
    }

    /// The shape of the result.
    pub fn shape(&self) -> (usize, usize) {
        let all = self.samples();
        if self.symmetric { (all, all) } else { (all - self.first_row, self.first_row) }
    }

    /// How many distinct entries are to be computed.
    pub fn pairs(&self) -> f64 {
        let rows = (self.samples() - self.first_row) as f64;
        rows * (self.first_row as f64 + if self.symmetric { (rows + 1.0) / 2.0 } else { 0.0 })
    }

    pub fn compiled(&self) -> Result<&Compiled> {
        let compiled = self.cached.map_or(&self.compiled, |cached| &cached.compiled);
        compiled.get_or_init(|| self.map.compile()).as_ref().map_err(Clone::clone)
    }

    /// The valid circuit of a sample, with a number for every angle.
    pub fn circuit(&self, sample: usize) -> Result<Cow<'_, Circuit>> {
        if let Some(circuit) = self.closure_circuits.get(sample - self.fresh().start) {
            return Ok(Cow::Borrowed(circuit));
        }
        let circuit = match self.map.is_symbolic() {
            true => self.compiled()?.bind(self.sample(sample)),
            false => self.map.bound_circuit(self.sample(sample)),
        };
        circuit.map(Cow::Owned).map_err(|cause| self.blame(sample, cause))
    }

    /// Sets `circuits` to those of `samples`, which have one shape as the map is symbolic. Any that
    /// are there already must be from an earlier call.
    pub fn bind_all(&self, samples: &[usize], circuits: &mut Vec<Circuit>) -> Result<()> {
        let compiled = self.compiled()?;
        circuits.resize_with(samples.len(), || compiled.template.clone());
        circuits.iter_mut().zip(samples).try_for_each(|(circuit, &sample)| {
            compiled.rebind(circuit, self.sample(sample)).map_err(|cause| self.blame(sample, cause))
        })
    }

    /// About how many gates on one or two qubits a circuit stands for.
    pub fn gates(&self) -> f64 {
        self.closure_circuits
            .first()
            .map_or_else(|| self.map.gate_count(), |first| first.gate_count() as f64)
    }

    /// About how much memory a sample's circuit takes.
    pub fn circuit_bytes(&self) -> f64 {
        let template = || self.compiled().ok().map(|compiled| &compiled.template);
        let bytes = self.closure_circuits.first().or_else(template).map(Circuit::bytes);
        bytes.unwrap_or(self.gates() * size_of::<Gate>() as f64)
    }

    /// The memory that the job takes whatever its engine, with so many `doubles` for each entry.
    pub fn base_bytes(&self, doubles: usize) -> f64 {
        let (rows, columns) = self.shape();
        let circuits = self.closure_circuits.first().map_or(0.0, Circuit::bytes)
            * self.closure_circuits.len() as f64;
        // The job has a copy of the data as well as `u`.
        let data = 2 * size_of_val(&*self.u);
        (doubles * size_of::<f64>()) as f64 * rows as f64 * columns as f64 + data as f64 + circuits
    }

    /// What the caller calls the data that `sample` is from, and its row there.
    pub fn origin(&self, sample: usize) -> (&'static str, usize) {
        sample.checked_sub(self.first_row).map_or((self.columns_name(), sample), |row| ("x", row))
    }

    fn columns_name(&self) -> &'static str {
        if self.symmetric { "the earlier data" } else { "the training data" }
    }

    fn blame(&self, sample: usize, cause: SimError) -> SimError {
        let (data, row) = self.origin(sample);
        SimError::Row { data, row, cause: Box::new(cause) }
    }
}
