//! Householder reflectors, kept as the v of I − vvᵀ.
//!
//! These are inlined into callers that `pulp` compiles for each instruction set.

/// Against a matrix scaled to 1 this is nothing, and dropping it avoids slow subnormal numbers.
pub const NEGLIGIBLE: f64 = 1e-60;

const LANES: usize = 8;

#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    let sum = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    left_rest.iter().zip(right_rest).fold(sum, |sum, (a, b)| sum + a * b)
}

/// `sum` += `factor`·`vector`.
#[inline(always)]
pub fn add_multiple(sum: &mut [f64], factor: f64, vector: &[f64]) {
    for (sum, entry) in sum.iter_mut().zip(vector) {
        *sum += factor * entry;
    }
}

/// Turns `x` into the reflector that maps it onto its first axis, and returns where it lands.
#[inline(always)]
pub fn make(x: &mut [f64]) -> f64 {
    let (first, squares) = (x[0], dot(x, x));
    if squares < NEGLIGIBLE * NEGLIGIBLE {
        x.fill(0.0);
        return first;
    }
    let image = -squares.sqrt().copysign(first);
    let scale = (squares - first * image).sqrt().recip();
    x.iter_mut().for_each(|entry| *entry *= scale);
    x[0] = (first - image) * scale;
    image
}

#[inline(always)]
pub fn apply(reflector: &[f64], vector: &mut [f64]) {
    add_multiple(vector, -dot(reflector, vector), reflector);
}
