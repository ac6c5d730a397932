//! A job's input, checked and scaled.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use pulp::Arch;
use qkernel_runtime::{Control, ensure_fits, with_threads};

use super::prepared::Kept;
use super::{Columns, Job};
use crate::error::{Result, SimError, require};
use crate::map::{Family, FeatureMap, Measure};
use crate::statevector::Program;
use crate::{Circuit, Gate, InstructionSet, simd};

/// All samples in one list: first those that are only columns of the result, then the rows of x.
pub(super) struct Problem<'a> {
    pub map: &'a FeatureMap,
    pub measure: &'a Measure,
    pub arch: Arch,
    /// The doubles in a vector, as far as estimates go.
    pub lanes: usize,
    pub qubits: usize,
    /// Columns that are prepared already. Of these, only the number is known here.
    pub kept: Option<&'a Kept>,
    /// The other samples, scaled, one after another.
    pub u: Vec<f64>,
    /// Where the rows of x begin.
    pub first_row: usize,
    /// Whether the rows of x are also compared with each other.
    pub symmetric: bool,
    /// A closure may be slow or impure, so it is called once for each sample.
    pub circuits: Vec<Circuit>,
    sliceable_programs: OnceLock<Option<Vec<Program>>>,
}

impl<'a> Problem<'a> {
    pub fn new(job: &'a Job, control: &Control) -> Result<Self> {
        let (map, measure) = (&job.kernel.map, &job.kernel.measure);
        map.validate()?;
        let (x, columns) =
            (job.x.as_ref().map_err(Clone::clone)?, job.columns.as_ref().map_err(Clone::clone)?);
        let (others, kept, symmetric) = match columns {
            Columns::Themselves => (None, None, true),
            Columns::Others(train) => (Some(train), None, false),
            Columns::Kept(kept) => (None, Some(&**kept), false),
            Columns::Extending(gram) => (gram.rows.as_ref(), None, true),
        };
        let arch = InstructionSet::arch(map.instruction_set)?;
        let mut problem = Self {
            map,
            measure,
            arch,
            lanes: simd::lanes(arch),
            qubits: map.fixed_qubits().or(kept.map(|kept| kept.qubits)).unwrap_or(0),
            kept,
            u: Vec::new(),
            first_row: others.map(|x| x.nrows()).or(kept.map(|kept| kept.samples)).unwrap_or(0),
            symmetric,
            circuits: Vec::new(),
            sliceable_programs: OnceLock::new(),
        };
        if let Some(others) = others {
            map.append_scaled(problem.other_name(), others, &mut problem.u)?;
        }
        map.append_scaled("x", x, &mut problem.u)?;
        match map.family {
            Family::Closure(_) => problem.call_closure(control)?,
            Family::Circuit(_) => problem.fresh().try_for_each(|i| problem.circuit(i).map(drop))?,
            _ => {}
        }
        // With no rows, a closure's width stays unknown.
        measure.validate(if problem.qubits == 0 { usize::MAX } else { problem.qubits })?;
        Ok(problem)
    }

    fn call_closure(&mut self, control: &Control) -> Result<()> {
        for sample in self.fresh() {
            let circuit = self.circuit(sample)?.into_owned();
            if sample == 0 {
                self.qubits = circuit.qubits();
            }
            if self.circuits.is_empty() {
                let bytes = size_of_val(circuit.gates()) as f64 * self.fresh().len() as f64;
                ensure_fits(bytes, "keeping the custom map's circuits")?;
            }
            let rule = format_args!(
                "the first circuit has {}, and a map's width cannot vary",
                self.qubits
            );
            require(
                circuit.qubits() == self.qubits,
                "the number of qubits",
                circuit.qubits(),
                rule,
            )
            .map_err(|cause| self.blame(sample, cause))?;
            self.circuits.push(circuit);
            control.check()?;
        }
        Ok(())
    }

    pub fn samples(&self) -> usize {
        self.fresh().end
    }

    /// The samples that are not kept.
    pub fn fresh(&self) -> Range<usize> {
        let kept = self.kept.map_or(0, |kept| kept.samples);
        kept..kept + self.u.len() / self.map.features()
    }

    pub fn sample(&self, index: usize) -> &[f64] {
        &self.u[(index - self.fresh().start) * self.map.features()..][..self.map.features()]
    }

    /// ‖u‖², with which entanglement grows.
    pub fn heaviness(&self, sample: usize) -> f64 {
        self.sample(sample).iter().map(|u| u * u).sum()
    }

    /// The time that one thread needs for `count` multiply-adds of doubles, at two vectors a cycle.
    /// Every estimate of the planner is in terms of this.
    pub fn seconds_for(&self, count: f64) -> f64 {
        const CYCLES_PER_SECOND: f64 = 3.3e9;
        count / (2.0 * CYCLES_PER_SECOND * self.lanes as f64)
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

    pub fn circuit(&self, sample: usize) -> Result<Cow<'_, Circuit>> {
        if let Some(circuit) = self.circuits.get(sample - self.fresh().start) {
            return Ok(Cow::Borrowed(circuit));
        }
        let circuit = self.map.checked_circuit(self.sample(sample));
        circuit.map(Cow::Owned).map_err(|cause| self.blame(sample, cause))
    }

    /// About how many gates a circuit has.
    pub fn gates(&self) -> f64 {
        self.circuits.first().map_or(self.map.gate_count(), |circuit| circuit.gates().len() as f64)
    }

    /// The memory that the job takes whatever its engine, with `planes` numbers for each entry.
    pub fn base_bytes(&self, planes: usize) -> f64 {
        let (rows, columns) = self.shape();
        let circuits = self.circuits.len() as f64 * self.gates() * size_of::<Gate>() as f64;
        8.0 * planes as f64 * rows as f64 * columns as f64 + 16.0 * self.u.len() as f64 + circuits
    }

    /// Every sample's compiled circuit, if all of them can be sliced.
    pub fn sliceable_programs(&self) -> Option<&[Program]> {
        let compile = |sample| {
            let program = Program::compile(&*self.circuit(sample).map_err(drop)?);
            if program.can_be_sliced() { Ok(program) } else { Err(()) }
        };
        let operations = 500.0 * self.gates() * self.samples() as f64;
        let all =
            || with_threads(operations, |threads| threads.try_map(0..self.samples(), compile).ok());
        self.sliceable_programs.get_or_init(all).as_deref()
    }

    fn other_name(&self) -> &'static str {
        if self.symmetric { "the earlier data" } else { "the training data" }
    }

    fn blame(&self, sample: usize, cause: SimError) -> SimError {
        let (data, row) = sample
            .checked_sub(self.first_row)
            .map_or((self.other_name(), sample), |row| ("x", row));
        SimError::Row { data, row, cause: Box::new(cause) }
    }
}
