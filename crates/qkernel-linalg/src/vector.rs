//! Loops over vectors, which the vectorised kernels of this crate inline.

use pulp::Simd;

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let (left, left_rest) = S::as_simd_f64s(left);
    let (right, right_rest) = S::as_simd_f64s(right);
    let ((left, left_odd), (right, right_odd)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (left, right) in left.iter().zip(right) {
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f64s(left[i], right[i], sums[i]);
        }
    }
    let mut sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    for (&left, &right) in left_odd.iter().zip(right_odd) {
        sum = simd.mul_add_e_f64s(left, right, sum);
    }
    if !left_rest.is_empty() {
        let (left, right) = (simd.partial_load_f64s(left_rest), simd.partial_load_f64s(right_rest));
        sum = simd.mul_add_e_f64s(left, right, sum);
    }
    simd.reduce_sum_f64s(sum)
}

/// `sum` += `factor`·`vector`, for slices of one length.
#[inline(always)]
pub fn add_multiple<S: Simd>(simd: S, sum: &mut [f64], factor: f64, vector: &[f64]) {
    let (sum, sum_rest) = S::as_mut_simd_f64s(sum);
    let (vector, vector_rest) = S::as_simd_f64s(vector);
    let factors = simd.splat_f64s(factor);
    for (sum, &entry) in sum.iter_mut().zip(vector) {
        *sum = simd.mul_add_e_f64s(factors, entry, *sum);
    }
    if !sum_rest.is_empty() {
        let (old, entry) = (simd.partial_load_f64s(sum_rest), simd.partial_load_f64s(vector_rest));
        simd.partial_store_f64s(sum_rest, simd.mul_add_e_f64s(factors, entry, old));
    }
}
