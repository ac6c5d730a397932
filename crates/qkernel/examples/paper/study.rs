//! The data sets and kernels of the experiments on real data, and their stored Gram matrices.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use qkernel::ndarray::{ArrayRef2, concatenate};
use qkernel::prelude::*;
use qkernel::sim::Job;

use crate::Result;

/// The error allowed in an entry, from a bandwidth of 0.1 up.
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    Iqp,
    Evo,
}

impl Map {
    pub const BOTH: [Self; 2] = [Self::Iqp, Self::Evo];

    pub fn name(self) -> &'static str {
        match self {
            Self::Iqp => "IQP",
            Self::Evo => "EVO",
        }
    }

    pub fn at(self, features: usize, c: f64) -> FeatureMap {
        self.within(TOLERANCE, features, c)
    }

    /// Below c = 0.1 the tolerance shrinks as c², as the differences between entries do.
    pub fn within(self, tolerance: f64, features: usize, c: f64) -> FeatureMap {
        let map = match self {
            Self::Iqp => FeatureMap::iqp(features),
            Self::Evo => FeatureMap::evo(features),
        };
        map.bandwidth(c).tolerance(tolerance * (100.0 * c * c).min(1.0))
    }
}

/// A task, with its training rows and then its test rows in one matrix.
pub struct Set {
    pub key: &'static str,
    pub name: &'static str,
    pub x: Array2<f64>,
    pub train_y: Array1<f64>,
    pub test_y: Array1<f64>,
}

impl Set {
    fn new(
        key: &'static str,
        name: &'static str,
        task: datasets::Task,
        stride: usize,
    ) -> Result<Self> {
        let (train, test) = task;
        let train = train.select((0..train.y.len()).step_by(stride))?;
        let x = concatenate(Axis(0), &[train.x.view(), test.x.view()])?;
        Ok(Self { key, name, x, train_y: train.y, test_y: test.y })
    }

    /// The training rows' part of the matrix of all rows.
    pub fn gram<'a>(&self, all: &'a ArrayRef2<f64>) -> ndarray::ArrayView2<'a, f64> {
        all.slice(s![..self.train_y.len(), ..self.train_y.len()])
    }

    /// Its test-by-train part.
    pub fn block<'a>(&self, all: &'a ArrayRef2<f64>) -> ndarray::ArrayView2<'a, f64> {
        all.slice(s![self.train_y.len().., ..self.train_y.len()])
    }
}

pub struct Study {
    /// Fashion-MNIST comes first.
    pub sets: Vec<Set>,
    pub features: usize,
    pub quick: bool,
    pub budget: Duration,
    store: PathBuf,
}

impl Study {
    pub fn new(data: Option<&Path>, store: PathBuf, quick: bool, budget: Duration) -> Result<Self> {
        let (features, stride) = if quick { (12, 2) } else { (22, 1) };
        let mut sets =
            vec![Set::new("fmnist", "Fashion-MNIST", datasets::fashion_mnist(features)?, stride)?];
        if let Some(folder) = data {
            let kuzushiji = datasets::kuzushiji_mnist_from(folder, features)?;
            sets.push(Set::new("kmnist", "Kuzushiji-MNIST", kuzushiji, stride)?);
            let plasticc = datasets::plasticc_from(folder, features, 0)?;
            sets.push(Set::new("plasticc", "PLAsTiCC", plasticc, stride)?);
        }
        Ok(Self { sets, features, quick, budget, store })
    }

    pub fn description(&self) -> String {
        let names: Vec<_> = self.sets.iter().map(|set| set.name).collect();
        format!(
            "{} run on {}: {} features, {} training and {} test rows. Every seed is 0. Simulated \
             entries are within {TOLERANCE:e} of exact, and within {:e}·c² below c = 0.1.",
            if self.quick { "A reduced" } else { "A full-size" },
            names.join(", "),
            self.features,
            self.sets[0].train_y.len(),
            self.sets[0].test_y.len(),
            100.0 * TOLERANCE,
        )
    }

    /// The job for the rows `x` of the data set `key`, kept in a folder that no other job has.
    pub fn job(&self, key: &str, x: &ArrayRef2<f64>, map: &FeatureMap) -> Result<Job> {
        let mut hasher = DefaultHasher::new();
        serde_json::to_string(map)?.hash(&mut hasher);
        x.iter().for_each(|value| value.to_bits().hash(&mut hasher));
        let name = format!("{key}-{}x{}-{:016x}", x.nrows(), x.ncols(), hasher.finish());
        Ok(map.job(x).checkpoint(self.store.join(name)).control(&Control::new().progress_bar()))
    }

    /// The kernel between all rows of `set`, on its first `features`. It is computed only once.
    pub fn narrowed(&self, set: &Set, map: Map, c: f64, features: usize) -> Result<Gram> {
        let x = set.x.slice(s![.., ..features]);
        Ok(self.job(set.key, &x, &map.at(features, c))?.run()?)
    }

    pub fn matrix(&self, set: &Set, map: Map, c: f64) -> Result<Gram> {
        self.narrowed(set, map, c, self.features)
    }

    /// A row of panels for each map, and a column for each data set.
    pub fn panels(&self, draw: impl Fn(&Set, Map) -> Result<Figure>) -> Result<Figure> {
        let pairs =
            Map::BOTH.into_iter().flat_map(|map| self.sets.iter().map(move |set| (set, map)));
        let panel = |(set, map)| Ok(draw(set, map)?.title(format!("{}, {}", map.name(), set.name)));
        Ok(Figure::grid(pairs.map(panel).collect::<Result<Vec<_>>>()?, self.sets.len().max(2)))
    }
}
