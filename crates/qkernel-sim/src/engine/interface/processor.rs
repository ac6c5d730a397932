//! What estimates assume of a core. They go by its kind and not by a clock, so that a job always
//! gets the same plan on the same machine.

use pulp::Arch;
use qkernel_runtime::simd;

const CYCLES_PER_SECOND: f64 = 3.3e9;

/// The vector multiply-adds that most cores start in a cycle.
const VECTOR_UNITS: f64 = 2.0;

/// The doubles in a vector of AVX-512.
const WIDEST_LANES: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Processor {
    pub multiply_adds_per_second: f64,
    /// Whether it multiplies 16-bit integers twice as fast as singles.
    pub has_fast_shorts: bool,
}

impl Processor {
    /// The one by which choices are made that must be the same on every machine.
    pub const STANDARD: Self = Self {
        multiply_adds_per_second: CYCLES_PER_SECOND * VECTOR_UNITS * WIDEST_LANES as f64,
        has_fast_shorts: true,
    };

    /// This machine's, when it uses these instructions.
    pub fn with(arch: Arch) -> Self {
        let lanes = simd::using(arch, simd::lanes);
        let units = if lanes == WIDEST_LANES && halves_wide_vectors() { 1.0 } else { VECTOR_UNITS };
        let multiply_adds_per_second = CYCLES_PER_SECOND * units * lanes as f64;
        Self { multiply_adds_per_second, has_fast_shorts: has_fast_shorts(arch) }
    }
}

/// AMD's Zen 4 takes a vector of AVX-512 in two halves. AMD alone has SSE4a, and Zen 5 added
/// VP2INTERSECT.
fn halves_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sse4a") && !is_x86_feature_detected!("avx512vp2intersect");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether `arch` is AVX-512, and the processor also has its VNNI extension.
pub(crate) fn has_fast_shorts(arch: Arch) -> bool {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => is_x86_feature_detected!("avx512vnni"),
        _ => false,
    }
}
