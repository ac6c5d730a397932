//! Training a feature map by the gradient of a loss of its Gram matrix.

mod alignment;
mod objective;

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef2};
use qkernel_data::Labels;
use qkernel_runtime::{Control, check};
use qkernel_sim::{BiasedKernel, FeatureMap, ProjectedKernel, Variables};

use crate::descent::{History, Landscape, Loss, Schedule, descend};
use crate::error::Result;
use crate::kernel::{AnyKernel, Kernel, OuterKernel, ensure_rows};
use crate::targets::ensure_labelled;
pub use objective::Objective;

/// A quantum kernel, whose feature map a [`Trainer`] can train.
pub trait Trainable: Kernel + Clone {
    #[doc(hidden)]
    fn trained(&self, map: FeatureMap) -> Self;
}

impl Trainable for FeatureMap {
    fn trained(&self, map: FeatureMap) -> Self {
        map
    }
}

macro_rules! trainable {
    ($($kernel:ty),*) => {$(
        impl Trainable for $kernel {
            fn trained(&self, map: FeatureMap) -> Self {
                self.clone().with_map(map)
            }
        }
    )*};
}
trainable!(ProjectedKernel, BiasedKernel, OuterKernel);

/// Trains the parameters of a feature map, a bandwidth for each of its features, or both.
///
/// By default it raises the centred alignment on all rows, by up to 100 steps of L-BFGS. It varies
/// the parameters if the map has any, and otherwise the bandwidths, by their logarithms. Parameters
/// that are not set start at random. Bandwidths at which the rows are hardly alike are first halved
/// together, as far as that helps. The rows are taken as they are.
///
/// ```
/// use ndarray::Array2;
/// use qkernel_learn::Trainer;
/// use qkernel_sim::FeatureMap;
///
/// // Only the first of three columns tells the classes apart.
/// let x = Array2::from_shape_fn((60, 3), |(i, j)| ((i * i + 1) as f64 * (j + 1) as f64).sin());
/// let y = x.column(0).mapv(|value| value > 0.0);
/// let (map, history) = Trainer::new().fit(&FeatureMap::rx(3), &x, &y)?;
/// let factors = map.current_feature_bandwidths();
/// assert!(factors[0] > 3.0 * factors[1].max(factors[2]) && history.last() > history.values[0]);
/// # Ok::<(), qkernel_learn::LearnError>(())
/// ```
#[derive(Clone)]
pub struct Trainer {
    objective: Objective,
    variables: Option<Variables>,
    schedule: Schedule,
}

impl Trainer {
    /// The default settings.
    pub fn new() -> Self {
        Self { objective: Objective::CentredAlignment, variables: None, schedule: Schedule::new() }
    }

    /// Sets what [`fit`](Self::fit) trains for.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// Sets what is varied.
    pub fn variables(self, variables: Variables) -> Self {
        Self { variables: Some(variables), ..self }
    }

    /// Sets the most steps, 100 by default. L-BFGS stops sooner once three steps each gain less
    /// than 10⁻⁵ of the loss.
    pub fn steps(mut self, steps: usize) -> Self {
        self.schedule.steps = steps;
        self
    }

    /// Takes each step on so many random rows, by gradient descent with momentum in place of L-BFGS.
    /// Each variable's gradient is divided by its running root mean square, as in RMSProp.
    pub fn batch(mut self, rows: usize) -> Self {
        self.schedule.batch = Some(rows);
        self
    }

    /// Sets about how far a step on a [batch](Self::batch) moves each variable at first, 0.1 by
    /// default. That falls evenly to 0.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.schedule.rate = rate;
        self
    }

    /// Sets the seed of the batches, and of parameters that are not set. It is 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.schedule.seed = seed;
        self
    }

    /// Asks `enough` after each step, and ends the training with the map so far once it says so.
    pub fn stop_when(mut self, enough: impl Fn(&History) -> bool + Send + Sync + 'static) -> Self {
        self.schedule.enough = Some(Arc::new(enough));
        self
    }

    /// Sets how the training reports progress and is stopped. A stop by `control` is an error.
    pub fn control(mut self, control: &Control) -> Self {
        self.schedule.control = control.clone();
        self
    }

    /// The trained kernel, and the objective at each step.
    ///
    /// Labels are classes unless they are numbers that an [`Svm`](crate::Svm) would refuse as
    /// regression targets. It fails if they are all equal, or where the kernel's
    /// [gradient](qkernel_sim::Job::gradient) does at the start.
    pub fn fit<K: Trainable>(
        &self,
        kernel: &K,
        x: &ArrayRef2<f64>,
        y: impl Into<Labels>,
    ) -> Result<(K, History)> {
        let y = y.into();
        ensure_labelled(x.nrows(), y.len())?;
        // The loss reports no progress of its own, but must mind the time limit.
        let clock = self.schedule.control.task("training", 1.0);
        let quiet = clock.control().clone().quiet();
        let mut loss = self.objective.loss(&y, &quiet)?;
        let (map, history) =
            self.train(AnyKernel::new(kernel), x, self.objective.history(), &mut *loss)?;
        Ok((kernel.trained(map), history))
    }

    /// As [`fit`](Self::fit), for a `loss` of your own. It gets the Gram matrix of some rows of `x`
    /// and their indices, and returns the loss and its derivative by each entry.
    ///
    /// ```
    /// # use qkernel_learn::Trainer;
    /// # use qkernel_sim::FeatureMap;
    /// let (x, wanted) = (ndarray::array![[0.0], [1.0]], ndarray::array![[1.0, 0.5], [0.5, 1.0]]);
    /// let (map, _) = Trainer::new().minimise(&FeatureMap::rx(1), &x, |gram, _| {
    ///     ((gram - &wanted).pow2().sum(), 2.0 * (gram - &wanted))
    /// })?;
    /// assert!((map.gram(&x)?[[0, 1]] - 0.5).abs() < 1e-4);
    /// # Ok::<(), qkernel_learn::LearnError>(())
    /// ```
    pub fn minimise<K: Trainable>(
        &self,
        kernel: &K,
        x: &ArrayRef2<f64>,
        mut loss: impl FnMut(&Array2<f64>, &[usize]) -> (f64, Array2<f64>),
    ) -> Result<(K, History)> {
        let loss: &mut Loss = &mut |gram, rows| Ok(loss(gram, rows));
        let (map, history) =
            self.train(AnyKernel::new(kernel), x, History::new("loss", false), loss)?;
        Ok((kernel.trained(map), history))
    }

    fn train(
        &self,
        kernel: AnyKernel,
        x: &ArrayRef2<f64>,
        history: History,
        loss: &mut Loss,
    ) -> Result<(FeatureMap, History)> {
        ensure_rows(x)?;
        let no_map = || check::invalid("the kernel", &kernel, "one of a feature map");
        let mut map = kernel.map().ok_or_else(no_map)?.clone();
        let usual =
            if map.parameter_count() > 0 { Variables::Parameters } else { Variables::Bandwidths };
        let variables = self.variables.unwrap_or(usual);
        if variables == Variables::Parameters {
            check::at_least("the number of parameters to train", map.parameter_count(), 1)?;
        }
        if map.current_parameters().is_empty() {
            map = map.random_parameters(self.schedule.seed);
        }
        let landscape = Landscape::new(kernel.with_map(map), x, variables);
        let (point, history) = descend(&landscape, &self.schedule, history, loss)?;
        Ok((landscape.map_at(&point).expect("it has a map"), history))
    }
}

impl Default for Trainer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trainer({:?}, up to {} steps)", self.objective, self.schedule.steps)
    }
}
