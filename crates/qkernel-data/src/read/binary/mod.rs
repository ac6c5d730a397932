//! Arrays in NPY and IDX files: a header, then packed numbers.

mod idx;
mod npy;

use std::io::{self, BufRead, Read};

use bytemuck::Pod;
use ndarray::{Array2, ArrayD, ArrayRef2, ShapeBuilder};
use num_complex::Complex64;
use num_traits::AsPrimitive;
use qkernel_runtime::{InputError, check};

use super::fault::{Fault, Outcome};
use super::source::{Source, zeroed};

/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

/// Values are converted and checked this many at a time, while they are in cache.
const BLOCK_VALUES: usize = 1 << 15;

/// What a header says of the numbers that follow it.
pub(super) struct Header {
    shape: Vec<usize>,
    element: Element,
    big_endian: bool,
    pub complex: bool,
    column_major: bool,
}

/// How one real number is stored.
struct Element {
    bytes: usize,
    /// The [`read_block`] of its type.
    read: fn(&mut Source, bool, &mut [f64]) -> io::Result<()>,
}

impl Element {
    /// The element of NumPy's `kind` and size, if it is a real number that we know.
    fn new(kind: char, bytes: usize) -> Option<Self> {
        let read = match (kind, bytes) {
            ('f', 2) => read_block::<half::f16>,
            ('f', 4) => read_block::<f32>,
            ('f', 8) => read_block::<f64>,
            ('i', 1) => read_block::<i8>,
            ('i', 2) => read_block::<i16>,
            ('i', 4) => read_block::<i32>,
            ('i', 8) => read_block::<i64>,
            ('u' | 'b', 1) => read_block::<u8>,
            ('u', 2) => read_block::<u16>,
            ('u', 4) => read_block::<u32>,
            ('u', 8) => read_block::<u64>,
            _ => return None,
        };
        Some(Self { bytes, read })
    }
}

/// Fills `block` from the next numbers of `source`, which are stored as `T`.
fn read_block<T: Pod + AsPrimitive<f64>>(
    source: &mut Source,
    big_endian: bool,
    block: &mut [f64],
) -> io::Result<()> {
    let mut stored = vec![T::zeroed(); block.len()];
    source.read_exact(bytemuck::cast_slice_mut(&mut stored))?;
    if big_endian != cfg!(target_endian = "big") {
        stored.iter_mut().for_each(|number| bytemuck::bytes_of_mut(number).reverse());
    }
    block.iter_mut().zip(stored).for_each(|(value, number)| *value = number.as_());
    Ok(())
}

/// Fills `buffer` with the next part of a header.
fn header_part<B: AsMut<[u8]>>(source: &mut Source, mut buffer: B) -> Outcome<B> {
    if source.limit() < buffer.as_mut().len() as u64 {
        return Err(Fault::new("it is cut short inside its header"));
    }
    source.read_exact(buffer.as_mut())?;
    Ok(buffer)
}

impl Header {
    /// Reads the header, or nothing if `source` is neither NPY nor IDX.
    pub fn read(source: &mut Source) -> Outcome<Option<Self>> {
        match source.fill_buf()? {
            start if start.starts_with(npy::MAGIC) => npy::header(source).map(Some),
            start if start.starts_with(idx::MAGIC) => idx::header(source).map(Some),
            _ => Ok(None),
        }
    }

    pub fn real_matrix(&self, source: Source) -> Outcome<Array2<f64>> {
        if self.complex {
            return Err(Fault::new("it holds complex numbers, but real ones are needed"));
        }
        self.matrix(source, |x| check::finite("its array", x))
    }

    pub fn complex_matrix(&self, source: Source) -> Outcome<Array2<Complex64>> {
        self.matrix(source, |x| {
            let parts = x.mapv(|z: Complex64| if z.re.is_finite() { z.im } else { z.re });
            check::finite("its array", &parts)
        })
    }

    /// One row for each index of the first axis. `blame` finds a value that is not finite.
    fn matrix<T: Pod>(
        &self,
        mut source: Source,
        blame: impl Fn(&ArrayRef2<T>) -> Result<(), InputError>,
    ) -> Outcome<Array2<T>> {
        let count = self.count(source.limit())?;
        let (mut values, mut finite) = (zeroed::<T>(count)?, true);
        for block in bytemuck::cast_slice_mut(&mut values).chunks_mut(BLOCK_VALUES) {
            (self.element.read)(&mut source, self.big_endian, block)?;
            finite &= check::all_finite(block);
        }
        let rows = self.shape.first().copied().unwrap_or(1);
        let matrix = ArrayD::from_shape_vec(self.shape.clone().set_f(self.column_major), values)
            .and_then(|array| array.into_shape_clone((rows, count / rows)))
            .expect("the count is the product of the shape");
        if !finite {
            blame(&matrix).map_err(|error| Fault::new(error.to_string()))?;
        }
        Ok(matrix)
    }

    /// The number of values, once it is sure that the bytes which are `left` hold exactly these.
    fn count(&self, left: u64) -> Outcome<usize> {
        let Self { shape, element, complex, .. } = self;
        if shape.len() > MAX_DIMENSIONS {
            return Err(Fault::new(format!("its array has more than {MAX_DIMENSIONS} dimensions")));
        }
        if shape.contains(&0) {
            return Err(Fault::new(format!("its array of shape {shape:?} has no values")));
        }
        let size = element.bytes * (1 + usize::from(*complex));
        match shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length)) {
            Some(bytes) if bytes as u64 == left => Ok(bytes / size),
            _ => Err(Fault::new(format!(
                "its header claims {size}-byte values of shape {shape:?}, but {left} bytes follow it"
            ))),
        }
    }
}
