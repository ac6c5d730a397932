//! Sets both learning curves beside measured ridge regression, and times them against measuring.
//!
//! `cargo bench --bench curves` uses Fashion-MNIST and a noisy regression. `-- FOLDER` adds
//! PLAsTiCC, from the folder that `datasets::plasticc_from` reads, and `-- time` only times.

use std::f64::consts::PI;
use std::time::Instant;

use qkernel::learn::MeasuredPoint;
use qkernel::prelude::*;
use qkernel::theory::Method;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

type Task = Dataset<Array1<f64>>;

const SIZES: [usize; 5] = [100, 200, 400, 600, 799];
const BANDWIDTHS: [f64; 5] = [0.02, 0.05, 0.1, 0.2, 0.5];
const RIDGES: [f64; 5] = [1e-6, 1e-4, 1e-3, 1e-2, 1.0];
const REPEATS: usize = 100;
const SHOWN: usize = 3;

/// A prediction should be within this share of the measured error, plus three standard errors.
const MARGIN: f64 = 0.2;

/// Friedman's first problem with noise of variance 1, on centred features of variance 1.
fn friedman(rows: usize, features: usize) -> Task {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let z = Array2::from_shape_simple_fn((rows, features.max(5)), || random.random::<f64>());
    let y = z.map_axis(Axis(1), |z| {
        let signal = 10.0 * (PI * z[0] * z[1]).sin() + 20.0 * (z[2] - 0.5).powi(2);
        signal + 10.0 * z[3] + 5.0 * z[4] - 14.4 + random.sample::<f64, _>(StandardNormal)
    });
    Dataset { x: (&z.slice(s![.., ..features]) - 0.5) * 12f64.sqrt(), y }
}

/// How one curve did on one data set.
#[derive(Default)]
struct Record {
    /// The prediction over the measured error, with the case.
    ratios: Vec<(f64, String)>,
    outside: Vec<String>,
}

impl Record {
    fn add(&mut self, predicted: f64, measured: f64, standard_error: f64, case: &str) {
        let ratio = predicted / measured;
        if (predicted - measured).abs() > MARGIN * measured + 3.0 * standard_error {
            self.outside.push(format!("{ratio:.2} ± {:.2}: {case}", standard_error / measured));
        }
        self.ratios.push((ratio, case.into()));
    }

    fn print(mut self, name: &str) {
        self.ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (count, outside) = (self.ratios.len(), self.outside.len());
        let (lowest, highest) = (&self.ratios[0], &self.ratios[count - 1]);
        println!("{name}: {outside} of {count} outside the margin");
        println!("  from {:.3} ({}) to {:.3} ({})", lowest.0, lowest.1, highest.0, highest.1);
        self.outside.iter().take(SHOWN).for_each(|case| println!("  outside at {case}"));
    }
}

fn accuracy(name: &str, load: &dyn Fn(usize) -> qkernel::Result<Task>) -> qkernel::Result<()> {
    let [mut row_wise, mut replica, mut training] = [(); 3].map(|()| Record::default());
    let mut resampled = 0;
    let (iqp, evo, rx) = (FeatureMap::iqp, FeatureMap::evo, FeatureMap::rx);
    for map in [iqp(4), iqp(8), iqp(12), evo(8), evo(22), rx(4), rx(22)] {
        let data = load(map.features())?;
        for map in BANDWIDTHS.map(|c| map.clone().bandwidth(c)) {
            let gram = map.gram(&data.x)?;
            let target = Spectrum::of(&gram)?.project(&data.y)?;
            for ridge in RIDGES {
                let experiment = CurveExperiment::new(&gram, &data.y).ridge(ridge).repeats(REPEATS);
                let mut measured: Vec<MeasuredPoint> = experiment.at(&SIZES[..4])?.points().into();
                let curve = LearningCurve::new(&target).ridge(ridge);
                let (new, old) = (curve.at(&SIZES)?, curve.replica().at(&SIZES)?);
                // With one row held out, the exact mean over all draws is leave-one-out.
                let path = Ridge::new().path(&gram, &data.y)?;
                let mut last = measured[0];
                last.test_error = path.leave_one_out_errors(&[ridge])?[0];
                (last.samples, last.standard_error) = (SIZES[4], 0.0);
                measured.push(last);
                for ((truth, new), old) in measured.iter().zip(new.points()).zip(old.points()) {
                    let case = format!("{map}, ridge {ridge:e}, P = {}", truth.samples);
                    resampled += usize::from(new.method == Method::Resampled);
                    row_wise.add(new.test_error, truth.test_error, truth.standard_error, &case);
                    replica.add(old.test_error, truth.test_error, truth.standard_error, &case);
                    if let Some(error) = new.training_error.filter(|_| truth.samples < SIZES[4]) {
                        training.add(error, truth.training_error, 0.0, &case);
                    }
                }
            }
        }
    }
    println!("{name}: {resampled} predictions are by resampling");
    row_wise.print(&format!("{name}, row-wise"));
    replica.print(&format!("{name}, replica"));
    training.print(&format!("{name}, row-wise training error"));
    Ok(())
}

/// The best time of three runs.
fn seconds<T, E>(work: impl Fn() -> Result<T, E>) -> Result<f64, E> {
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|_| start.elapsed().as_secs_f64().min(best))
    })
}

fn speed(rows: usize) -> qkernel::Result<()> {
    let data = friedman(rows, 8);
    println!("| Map | Ridge | Sizes | Spectrum | 10 points | 100 points | Measuring 10 |");
    for (c, ridge) in [(0.05, 1e-6), (0.05, 0.1), (0.3, 1e-3)] {
        let map = FeatureMap::iqp(8).bandwidth(c);
        let gram = map.gram(&data.x)?;
        let project = || Spectrum::of(&gram)?.project(&data.y);
        let (spectrum, curve) = (seconds(project)?, LearningCurve::new(&project()?).ridge(ridge));
        let (all, geometric) = (rows as f64, Array1::geomspace);
        let grids: [&dyn Fn(usize) -> Option<Array1<f64>>; 4] = [
            &|count| Some(Array1::linspace(0.05 * all, 0.95 * all, count)),
            &|count| geometric(10.0, 0.9 * all, count),
            &|count| geometric(10.0, 0.5 * all, count),
            &|count| geometric(10.0, 0.2 * all, count),
        ];
        for grid in grids {
            let [ten, hundred] = [10, 100].map(|count| {
                grid(count).iter().flatten().map(|size| size.round() as usize).collect::<Vec<_>>()
            });
            let experiment = CurveExperiment::new(&gram, &data.y).ridge(ridge).repeats(REPEATS);
            let (few, many) = (seconds(|| curve.at(&ten))?, seconds(|| curve.at(&hundred))?);
            let (measuring, first, last) = (seconds(|| experiment.at(&ten))?, ten[0], ten[9]);
            print!("| {map} | {ridge:e} | {first} to {last} ");
            println!("| {spectrum:.2} | {few:.2} | {many:.2} | {measuring:.2} |");
        }
    }
    Ok(())
}

fn main() -> qkernel::Result<()> {
    let argument = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    if argument.as_deref() == Some("time") {
        return speed(2000);
    }
    accuracy("Fashion-MNIST", &|features| Ok(datasets::fashion_mnist(features)?.0))?;
    if let Some(folder) = argument {
        accuracy("PLAsTiCC", &|features| Ok(datasets::plasticc_from(&folder, features, 0)?.0))?;
    }
    accuracy("Friedman", &|features| Ok(friedman(800, features)))
}
