//! Copying some rows or columns of a matrix, on every thread.
//!
//! From about 10⁷ values, threads and huge pages make this five times as fast as ndarray's `select`.

use bytemuck::Pod;
use ndarray::{Array2, ArrayRef2};
use qkernel_runtime::{OutOfMemory, ensure_fits, with_threads, zeros};

/// These `rows` of `x`, which must be in bounds.
pub(crate) fn rows(x: &ArrayRef2<f64>, rows: &[usize]) -> Result<Array2<f64>, OutOfMemory> {
    fill((rows.len(), x.ncols()), |index, row| x.row(rows[index]).assign_to(row))
}

/// These `columns` of `x`, which must be in bounds.
pub(crate) fn columns<T: Pod + Send + Sync>(
    x: &ArrayRef2<T>,
    columns: &[usize],
) -> Result<Array2<T>, OutOfMemory> {
    fill((x.nrows(), columns.len()), |index, row| {
        let source = x.row(index);
        row.iter_mut().zip(columns).for_each(|(entry, &column)| *entry = source[column]);
    })
}

fn fill<T: Pod + Send>(
    (rows, columns): (usize, usize),
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Result<Array2<T>, OutOfMemory> {
    let count = rows as f64 * columns as f64;
    ensure_fits(
        count * size_of::<T>() as f64,
        format_args!("selecting {rows} × {columns} values"),
    )?;
    let mut values = zeros(rows * columns)?;
    with_threads(4.0 * count, |threads| {
        let (share, width) = (rows.div_ceil(threads.count()).max(1), columns.max(1));
        threads.for_each(values.chunks_mut(share * width).enumerate(), |(part, values)| {
            (part * share..).zip(values.chunks_mut(width)).for_each(|(at, row)| write(at, row));
        });
    });
    Ok(Array2::from_shape_vec((rows, columns), values).expect("every row is whole"))
}
