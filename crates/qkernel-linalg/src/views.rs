//! ndarray's arrays and our threads, as faer takes them.

use faer::{MatMut, MatRef, Par};
use ndarray::ArrayRef2;
use qkernel_runtime::Threads;

pub fn parallelism(threads: Threads) -> Par {
    if threads.count() > 1 { Par::rayon(threads.count()) } else { Par::Seq }
}

pub fn view(array: &ArrayRef2<f64>) -> MatRef<'_, f64> {
    let ((rows, columns), strides) = (array.dim(), array.strides());
    // SAFETY: the pointer, shape and strides describe an array that is borrowed for as long.
    unsafe { MatRef::from_raw_parts(array.as_ptr(), rows, columns, strides[0], strides[1]) }
}

pub fn view_mut(array: &mut ArrayRef2<f64>) -> MatMut<'_, f64> {
    let ((rows, columns), strides) = (array.dim(), [array.strides()[0], array.strides()[1]]);
    // SAFETY: as above; the borrow is exclusive, and no two entries of a mutable array overlap.
    unsafe { MatMut::from_raw_parts_mut(array.as_mut_ptr(), rows, columns, strides[0], strides[1]) }
}
