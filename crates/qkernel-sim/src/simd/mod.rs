//! Complex arithmetic on the processor's vectors, for the engines' kernels.

mod lanes;
mod wide;

pub(crate) use lanes::{
    LANES, Lanes, Operand, Reals, normalise, norms_squared, part_of, parts, transpose_lanes,
    transposed,
};
pub(crate) use wide::{Wide, flip, from_lanes, transpose};

/// `for $index in 0..$count`, written out, for a constant count of at most 4, or of at most 8 with
/// `many` before it.
///
/// Sums stay in registers only if their loops are unrolled, and at a notebook's level of
/// optimisation the compiler leaves larger nests rolled.
macro_rules! unrolled {
    ($index:ident < $count:expr, $body:expr) => {
        $crate::simd::unrolled!(@each $index, $count, $body, 0 1 2 3)
    };
    (many $index:ident < $count:expr, $body:expr) => {
        $crate::simd::unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {{
        const { assert!($count <= [$($value),*].len()) };
        $(if const { $value < $count } {
            let $index: usize = $value;
            $body;
        })*
    }};
}
pub(crate) use unrolled;

/// Asks for the cache line of `value`, where the processor takes such hints.
#[inline(always)]
pub(crate) fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(value.cast());
    }
    let _ = value;
}
