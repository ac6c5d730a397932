//! Arrays in NPY and IDX files: a header, then packed numbers.

mod idx;
mod npy;

use std::io::{self, BufRead, Read};

use bytemuck::Pod;
use ndarray::{Array2, ArrayD, ShapeBuilder};
use num_traits::AsPrimitive;
use qkernel_runtime::{InputError, check, ensure_fits, zeros};

use super::fault::{Fault, Outcome, quoted};
use super::{Missing, Source};

/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

/// Values are converted and checked this many at a time, while they are in cache.
const BLOCK_VALUES: usize = 1 << 15;

/// What a header says of the numbers that follow it.
pub(super) struct Header {
    shape: Vec<usize>,
    column_major: bool,
    /// The size of one value, with both parts if it is complex.
    value_bytes: usize,
    big_endian: bool,
    pub complex: bool,
    boolean: bool,
    read_block: fn(&mut Source, bool, &mut [f64]) -> io::Result<()>,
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
    /// `dtype` names the type of the values as NumPy does, such as `<f8`.
    fn new(dtype: &str, shape: Vec<usize>, column_major: bool) -> Outcome<Self> {
        let unknown = || {
            Fault::new(format!("its values have type {}; save floats or integers", quoted(dtype)))
        };
        let name = dtype.strip_prefix(['<', '>', '|']).ok_or_else(unknown)?;
        let read_block = match name {
            "f2" => read_block::<half::f16>,
            "f4" | "c8" => read_block::<f32>,
            "f8" | "c16" => read_block::<f64>,
            "i1" => read_block::<i8>,
            "i2" => read_block::<i16>,
            "i4" => read_block::<i32>,
            "i8" => read_block::<i64>,
            "u1" | "b1" => read_block::<u8>,
            "u2" => read_block::<u16>,
            "u4" => read_block::<u32>,
            "u8" => read_block::<u64>,
            _ => return Err(unknown()),
        };
        let value_bytes = name[1..].parse().map_err(|_| unknown())?;
        let (big_endian, complex) = (dtype.starts_with('>'), name.starts_with('c'));
        let boolean = name == "b1";
        Ok(Self { shape, column_major, value_bytes, big_endian, complex, boolean, read_block })
    }

    /// Reads the header, or nothing if `source` is neither NPY nor IDX.
    pub fn read(source: &mut Source) -> Outcome<Option<Self>> {
        match source.fill_buf()? {
            start if start.starts_with(npy::MAGIC) => npy::header(source).map(Some),
            start if start.starts_with(idx::MAGIC) => idx::header(source).map(Some),
            _ => Ok(None),
        }
    }

    /// One row for each index of the first axis. `T` is `Complex64` if the values are, or `f64`.
    pub fn matrix<T: Pod>(&self, mut source: Source, missing: Missing) -> Outcome<Array2<T>> {
        if self.complex && size_of::<T>() == size_of::<f64>() {
            return Err(Fault::new("it holds complex numbers, but real ones are needed"));
        }
        let count = self.count(source.limit())?;
        ensure_fits(count as f64 * size_of::<T>() as f64, "reading it")?;
        let (mut values, mut finite) = (zeros::<T>(count)?, true);
        for block in bytemuck::cast_slice_mut(&mut values).chunks_mut(BLOCK_VALUES) {
            (self.read_block)(&mut source, self.big_endian, block)?;
            if self.boolean {
                // NumPy takes any byte but 0 for true.
                block.iter_mut().for_each(|value| *value = value.min(1.0));
            }
            finite &= check::all_finite(block);
        }
        let rows = self.shape.first().copied().unwrap_or(1);
        let matrix = ArrayD::from_shape_vec(self.shape.clone().set_f(self.column_major), values)
            .and_then(|array| array.into_shape_clone((rows, count / rows)))
            .expect("the count is the product of the shape");
        let is_allowed =
            |part: f64| part.is_finite() || (part.is_nan() && missing != Missing::Refuse);
        let flaw = |((row, column), value)| {
            let parts: &[f64] = bytemuck::cast_slice(std::slice::from_ref(value));
            let &value = parts.iter().find(|&&part| !is_allowed(part))?;
            let error = InputError::NotFinite { what: "its array", row, column, value };
            Some(match value.is_nan() && !self.complex {
                true => Fault::new(format!("{error}; {}", Missing::REMEDY)),
                false => Fault::new(error),
            })
        };
        let fault = if finite { None } else { matrix.indexed_iter().find_map(flaw) };
        fault.map_or(Ok(matrix), Err)
    }

    /// The number of values, once it is sure that the bytes which are `left` hold exactly these.
    fn count(&self, left: u64) -> Outcome<usize> {
        let (shape, size) = (&self.shape, self.value_bytes);
        if shape.len() > MAX_DIMENSIONS {
            return Err(Fault::new(format!("its array has more than {MAX_DIMENSIONS} dimensions")));
        }
        if shape.contains(&0) {
            return Err(Fault::new(format!("its array of shape {shape:?} has no values")));
        }
        match shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length)) {
            Some(bytes) if bytes as u64 == left => Ok(bytes / size),
            _ => Err(Fault::new(format!(
                "its header claims {size}-byte values of shape {shape:?}, but {left} bytes follow it"
            ))),
        }
    }
}
