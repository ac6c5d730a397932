//! The one way to vector instructions: chosen at run time, for code that is written once.

use std::cell::Cell;

use pulp::Arch;

/// A family of vector instructions. The best that the processor has is used unless you name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// x86-64 with 512-bit vectors.
    Avx512,
    /// x86-64 with 256-bit vectors and fused multiply-add.
    Avx2,
    /// 64-bit Arm.
    Neon,
    /// Plain arithmetic, for any processor.
    Portable,
}

impl InstructionSet {
    /// The sets that this processor has, the best first.
    pub fn available() -> Vec<Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];
        all.into_iter().filter(|&set| detect(set).is_some()).collect()
    }
}

/// The proof that this processor has `set`, if it does.
pub fn detect(set: InstructionSet) -> Option<Arch> {
    match set {
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512 => pulp::x86::V4::try_new().map(Arch::V4),
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx2 => pulp::x86::V3::try_new().map(Arch::V3),
        #[cfg(target_arch = "aarch64")]
        InstructionSet::Neon => pulp::aarch64::Neon::try_new().map(Arch::Neon),
        InstructionSet::Portable => Some(Arch::Scalar),
        _ => None,
    }
}

thread_local! {
    static CHOSEN: Cell<Option<Arch>> = const { Cell::new(None) };
}

/// The instructions that [`vectorised!`](crate::vectorised) uses on this thread.
#[inline]
pub fn current() -> Arch {
    CHOSEN.get().unwrap_or_default()
}

/// Runs `work` with `arch` as the [`current`] instructions, here and in all that it hands to
/// [`Threads`](crate::Threads).
pub fn using<R>(arch: Arch, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Arch>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CHOSEN.set(self.0);
        }
    }

    let _restore = Restore(CHOSEN.replace(Some(arch)));
    work()
}

/// Runs `test` once with each instruction set that this processor has.
pub fn for_each_set(mut test: impl FnMut(InstructionSet)) {
    for set in InstructionSet::available() {
        using(detect(set).expect("the set is available"), || test(set));
    }
}

/// Evaluates `$body` compiled for the [`current`] instructions, with `$simd` as their pulp token.
///
/// Whatever the body calls must be `#[inline(always)]`, or it is compiled for the baseline. A plain
/// loop needs no token: write `vectorised!(|_| …)`, and the compiler vectorises it.
#[macro_export]
macro_rules! vectorised {
    (|$simd:pat_param| $body:expr $(,)?) => {
        match $crate::simd::current() {
            #[cfg(target_arch = "x86_64")]
            $crate::pulp::Arch::V4(token) => $crate::vectorised!(@on token, $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::pulp::Arch::V3(token) => $crate::vectorised!(@on token, $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::pulp::Arch::Neon(token) => $crate::vectorised!(@on token, $simd, $body),
            _ => $crate::vectorised!(@on $crate::pulp::Scalar::new(), $simd, $body),
        }
    };
    (@on $token:expr, $simd:pat_param, $body:expr) => {{
        let $simd = $token;
        $crate::pulp::Simd::vectorize($token, $crate::simd::once(#[inline(always)] || $body))
    }};
}

/// Makes a closure `FnOnce` and no more. Any other kind is called through a shim, which the
/// compiler may compile apart, without the vector instructions.
#[doc(hidden)]
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// How many doubles one vector of the [`current`] instructions holds.
pub fn lanes() -> usize {
    fn of<S: pulp::Simd>(_: S) -> usize {
        S::F64_LANES
    }
    crate::vectorised!(|simd| of(simd))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::with_threads;

    #[test]
    fn a_choice_reaches_the_threads_and_ends_with_the_work() {
        let best = lanes();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let everywhere = || with_threads(f64::INFINITY, |threads| threads.map(0..99, |_| lanes()));
        assert_eq!(using(Arch::Scalar, everywhere), [1; 99]);
        assert_eq!(pool.install(|| using(Arch::Scalar, everywhere)), [1; 99]);
        assert_eq!(pool.install(everywhere), [best; 99]);
        assert_eq!(lanes(), best);
    }
}
