//! Arrays in NPY and IDX files: a header, then packed numbers.

mod idx;
mod npy;

use ndarray::{Array2, ArrayD, ShapeBuilder};
use num_complex::Complex64;
use qkernel_runtime::{InputError, check, with_threads};

use super::fault::{Fault, Outcome};
use super::source::{Source, zeroed};

/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

/// Values are converted this many at a time, in cache.
const BLOCK: usize = 1 << 15;

/// What a header says of the numbers that follow it.
pub(super) struct Header {
    shape: Vec<usize>,
    element: Element,
    complex: bool,
    column_major: bool,
}

/// How one real number is stored.
#[derive(Clone, Copy)]
struct Element {
    bytes: usize,
    /// None for doubles as this machine stores them.
    convert: Option<Converter>,
}

type Converter = fn(&[u8], &mut [f64]);

impl Element {
    /// The element of NumPy's `kind` and size, if it is a real number that we know.
    fn new(kind: char, bytes: usize, big_endian: bool) -> Option<Self> {
        macro_rules! converter {
            ($type:ty) => {
                converter!($type, |number| number as f64)
            };
            ($type:ty, $widen:expr) => {
                match big_endian {
                    true => |from: &[u8], to: &mut [f64]| {
                        convert(from, to, <$type>::from_be_bytes, $widen)
                    },
                    false => |from: &[u8], to: &mut [f64]| {
                        convert(from, to, <$type>::from_le_bytes, $widen)
                    },
                }
            };
        }
        let convert: Converter = match (kind, bytes) {
            ('f', 8) if big_endian == cfg!(target_endian = "big") => {
                return Some(Self { bytes, convert: None });
            }
            ('f', 2) => converter!(half::f16, half::f16::to_f64_const),
            ('f', 4) => converter!(f32),
            ('f', 8) => converter!(f64, f64::from),
            ('i', 1) => converter!(i8),
            ('i', 2) => converter!(i16),
            ('i', 4) => converter!(i32),
            ('i', 8) => converter!(i64),
            ('u' | 'b', 1) => converter!(u8),
            ('u', 2) => converter!(u16),
            ('u', 4) => converter!(u32),
            ('u', 8) => converter!(u64),
            _ => return None,
        };
        Some(Self { bytes, convert: Some(convert) })
    }

    /// Fills `values` from the element of index `first` on, and says whether all are finite.
    fn read(self, source: &Source, first: usize, values: &mut [f64]) -> Outcome<bool> {
        let (mut buffer, mut finite) = (Vec::new(), true);
        for (index, block) in values.chunks_mut(BLOCK).enumerate() {
            let start = (first + index * BLOCK) * self.bytes;
            if let Some(convert) = self.convert {
                buffer.resize(block.len() * self.bytes, 0);
                source.peek(start, &mut buffer)?;
                convert(&buffer, block);
            } else {
                source.peek(start, bytemuck::cast_slice_mut(block))?;
            }
            finite &= check::all_finite(block);
        }
        Ok(finite)
    }
}

fn convert<T, const N: usize>(
    from: &[u8],
    to: &mut [f64],
    decode: impl Fn([u8; N]) -> T,
    widen: impl Fn(T) -> f64,
) {
    to.iter_mut().zip(from.as_chunks().0).for_each(|(to, &from)| *to = widen(decode(from)));
}

impl Header {
    /// Reads the header, or nothing if `source` is neither NPY nor IDX.
    pub fn read(source: &mut Source) -> Outcome<Option<Self>> {
        if source.starts_with(npy::MAGIC)? {
            npy::header(source).map(Some)
        } else if source.starts_with(idx::MAGIC)? {
            idx::header(source).map(Some)
        } else {
            Ok(None)
        }
    }

    pub fn is_complex(&self) -> bool {
        self.complex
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
    fn matrix<T: bytemuck::Pod>(
        &self,
        source: Source,
        blame: impl Fn(&ndarray::ArrayRef2<T>) -> Result<(), InputError>,
    ) -> Outcome<Array2<T>> {
        let count = self.count(&source)?;
        let mut values: Vec<T> = zeroed(count)?;
        let reals: &mut [f64] = bytemuck::cast_slice_mut(&mut values);
        let finite = with_threads(4.0 * reals.len() as f64, |threads| {
            let share = reals.len().div_ceil(threads.count());
            let shares = reals.chunks_mut(share).enumerate();
            threads.try_map(shares, |(i, part)| self.element.read(&source, i * share, part))
        })?;
        let rows = self.shape.first().copied().unwrap_or(1);
        let matrix = ArrayD::from_shape_vec(self.shape.clone().set_f(self.column_major), values)
            .and_then(|array| array.into_shape_clone((rows, count / rows)))
            .expect("the count is the product of the shape");
        if finite.contains(&false) {
            blame(&matrix).map_err(|error| Fault::new(error.to_string()))?;
        }
        Ok(matrix)
    }

    /// The number of values, once it is sure that `source` holds exactly these.
    fn count(&self, source: &Source) -> Outcome<usize> {
        let Self { shape, element, complex, .. } = self;
        if shape.len() > MAX_DIMENSIONS {
            return Err(Fault::new(format!("its array has more than {MAX_DIMENSIONS} dimensions")));
        }
        if shape.contains(&0) {
            return Err(Fault::new(format!("its array of shape {shape:?} has no values")));
        }
        let size = element.bytes * (1 + usize::from(*complex));
        match shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length)) {
            Some(bytes) if bytes as u64 == source.left() => Ok(bytes / size),
            _ => Err(Fault::new(format!(
                "its header claims {size}-byte values of shape {shape:?}, but {} bytes follow it",
                source.left()
            ))),
        }
    }
}
