//! Plain loops on the processor's best vector instructions.

use ndarray::ArrayRef2;

/// Runs `work` with the best instructions that the processor has. They reach only inlined code, so
/// mark the closure and what it calls `#[inline(always)]`.
///
/// The bound makes the closure `FnOnce` and no more. Handed straight to `pulp`, any other kind is
/// called through a shim, which may be compiled without the vector instructions.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    // An early exit would keep the loop from being vectorised.
    vectorised(
        #[inline(always)]
        || values.iter().fold(true, |finite, value| finite & value.is_finite()),
    )
}

/// The row, column and value of the first entry that is NaN or infinite.
pub fn first_not_finite(x: &ArrayRef2<f64>) -> Option<(usize, usize, f64)> {
    let strided = || x.fold(true, |finite, value| finite & value.is_finite());
    if x.is_empty() || x.as_slice_memory_order().map_or_else(strided, all_finite) {
        return None;
    }
    let found = x.indexed_iter().find(|(_, value)| !value.is_finite());
    found.map(|((row, column), &value)| (row, column, value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{Array2, s};

    #[test]
    fn the_first_bad_entry_is_found_in_any_memory_order() {
        let mut x = Array2::from_elem((5, 37), f64::MAX);
        (x[[1, 36]], x[[4, 2]]) = (f64::INFINITY, f64::NEG_INFINITY);
        assert_eq!(first_not_finite(&x), Some((1, 36, f64::INFINITY)));
        assert_eq!(first_not_finite(&x.t()), Some((2, 4, f64::NEG_INFINITY)));
        assert_eq!(first_not_finite(&x.slice(s![.., ..;2])), Some((1, 18, f64::INFINITY)));
        assert_eq!(first_not_finite(&x.slice(s![.., 1..;2])), None);
    }
}
