//! Short descriptions of long results.

use qkernel_runtime::Short;

const SHOWN: usize = 5;

/// The first few numbers of a list.
pub(crate) fn leading(values: &ndarray::Array1<f64>) -> String {
    let shown: Vec<_> = values.iter().take(SHOWN).map(|&value| Short(value).to_string()).collect();
    shown.join(", ") + if values.len() > SHOWN { ", …" } else { "" }
}
