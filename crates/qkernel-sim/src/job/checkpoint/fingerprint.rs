//! What makes two jobs the same job.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::engine::interface::Problem;
use crate::map::{Family, Measure};
use crate::settings::{Engine, Settings};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Digests of the map and of the scaled data.
    map: String,
    data: String,
    engine: Engine,
    tolerance: f64,
}

impl Fingerprint {
    pub fn of(problem: &Problem) -> Self {
        let (mut map, mut data) = (Sha256::new(), Sha256::new());
        if let Family::Closure(_) = problem.map.family {
            // A closure is known by its circuits.
            problem.closure_circuits.iter().for_each(|circuit| map.update(json(circuit)));
        } else {
            map.update(json(&problem.map.clone().engine(Engine::Auto).tolerance(0.0)));
        }
        match problem.measure {
            Measure::Fidelity => {}
            Measure::Projected { gamma, observables } => {
                map.update(json(&("projected", gamma)));
                observables.iter().for_each(|names| map.update(json(names)));
            }
            Measure::Biased { qubits } => map.update(json(&("biased", qubits))),
        }
        data.update(json(&(problem.first_row, problem.symmetric)));
        data.update(bytemuck::cast_slice(&problem.u));
        let [map, data] = [map, data].map(|hasher| format!("{:x}", hasher.finalize()));
        let Settings { engine, tolerance, .. } = problem.map.settings;
        Self { map, data, engine, tolerance }
    }

    /// How the job of a folder differs from this one.
    pub fn difference(&self, folder: &Self) -> Option<String> {
        match (self.map == folder.map, self.data == folder.data) {
            (true, false) => Some("other data".into()),
            (false, true) => Some("another map".into()),
            (false, false) => Some("another map or bandwidth, or other data".into()),
            (true, true) => (self != folder).then(|| {
                format!(
                    "other settings (engine {}, tolerance {:e})",
                    folder.engine, folder.tolerance
                )
            }),
        }
    }
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

pub(super) fn digest(value: &impl Serialize) -> String {
    format!("{:x}", Sha256::digest(json(value)))
}
