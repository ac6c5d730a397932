//! Which γ of a projected kernel to try, once its features are known.

use ndarray::{ArrayRef2, Axis};

use super::grid::{LogGrid, sorted};

/// γ times the mean squared distance between two rows' features: from a kernel that is nearly linear
/// in them to one that relates only neighbours.
const SHARPNESS: [f64; 4] = [0.05, 0.3, 1.5, 8.0];

/// A smaller squared distance may be the simulator's error alone.
const LEAST_SQUARED_DISTANCE: f64 = 1e-12;

/// Round values that suit these `features`, and the kernel's `own`, ascending.
pub(super) fn for_features(features: &ArrayRef2<f64>, own: f64) -> Vec<f64> {
    let distance = 2.0 * features.var_axis(Axis(0), 0.0).sum();
    let round = |sharpness: &f64| {
        let gamma = sharpness / distance;
        let grid = LogGrid::new(&[1, 2, 5], gamma..gamma, gamma..gamma);
        grid.value(*grid.start.start())
    };
    let suited = SHARPNESS.iter().filter(|_| distance > LEAST_SQUARED_DISTANCE).map(round);
    sorted(&Vec::from_iter(suited.chain([own])))
}
