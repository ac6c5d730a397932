//! Our side of `compare.py`: `ours AREA JOB FOLDER` times one job on the inputs in the folder.

mod data;
mod learn;
mod sim;
mod spectra;

use std::path::PathBuf;
use std::time::Instant;

use qkernel::ndarray::{Array, ArrayRef, Dimension, arr0};
use serde::de::DeserializeOwned;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The folder through which arrays, settings and the time are exchanged.
struct Exchange {
    folder: PathBuf,
    settings: serde_json::Value,
}

impl Exchange {
    fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(T::deserialize(&self.settings[name]).map_err(|error| format!("{name}: {error}"))?)
    }

    fn input<A: ndarray_npy::ReadableElement, D: Dimension>(
        &self,
        name: &str,
    ) -> Result<Array<A, D>> {
        Ok(ndarray_npy::read_npy(self.folder.join(format!("in-{name}.npy")))?)
    }

    fn output<A: ndarray_npy::WritableElement, D: Dimension>(
        &self,
        name: &str,
        array: &ArrayRef<A, D>,
    ) -> Result {
        Ok(ndarray_npy::write_npy(self.folder.join(format!("out-{name}.npy")), &array.view())?)
    }

    /// Records the best time of `job`, repeated by the same rule as `best_time` in `harness.py`.
    fn time<T, E: Into<Box<dyn std::error::Error>>>(
        &self,
        mut job: impl FnMut() -> std::result::Result<T, E>,
    ) -> Result<T> {
        let began = Instant::now();
        let mut best = f64::INFINITY;
        loop {
            let start = Instant::now();
            let result = job().map_err(Into::into)?;
            best = best.min(start.elapsed().as_secs_f64());
            if began.elapsed().as_secs_f64() > self.setting("repeat_for_seconds")? {
                std::fs::write(self.folder.join("seconds"), best.to_string())?;
                return Ok(result);
            }
        }
    }
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [area, job, folder] = &arguments[..] else {
        eprintln!("This program is run by benches/peers/compare.py.");
        return Ok(());
    };
    let folder = PathBuf::from(folder);
    let settings = serde_json::from_slice(&std::fs::read(folder.join("settings.json"))?)?;
    let exchange = Exchange { folder, settings };
    match area.as_str() {
        "data" => data::run(job, &exchange),
        "learn" => learn::run(job, &exchange),
        "sim" => sim::run(job, &exchange),
        "spectra" => spectra::run(job, &exchange),
        _ => Err(format!("unknown area {area}").into()),
    }?;
    exchange.output("peak-mib", &arr0(peak_mib().unwrap_or(f64::NAN)))
}

/// The most memory that this process has held, where the system is Linux.
fn peak_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.split("VmHWM:").nth(1)?.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
