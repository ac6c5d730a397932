//! The header of an NPY file.
//!
//! `ndarray-npy` allocates whatever length a header claims and gives it to a recursive parser of
//! Python literals. Plain arrays need only three flat fields, so they are picked out here.

use super::{Header, header_part};
use crate::read::fault::{Fault, Outcome};
use crate::read::source::Source;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) fn header(source: &mut Source) -> Outcome<Header> {
    let length = match header_part(source, [0; 8])? {
        [.., 1, _] => u16::from_le_bytes(header_part(source, [0; 2])?).into(),
        [.., 2 | 3, _] => u32::from_le_bytes(header_part(source, [0; 4])?),
        [.., major, minor] => {
            return Err(Fault::new(format!("it is NPY version {major}.{minor}; 1 to 3 are known")));
        }
    };
    if length > u16::MAX.into() {
        let problem = format!("its NPY header claims {length} bytes; the limit is 65535");
        return Err(Fault::new(problem));
    }
    let bytes = header_part(source, vec![0; length as usize])?;
    let text = String::from_utf8_lossy(&bytes).replace('"', "'").replace(' ', "");
    let field = |key, open, close| {
        Some(text.split_once(&format!("'{key}':{open}"))?.1.split_once(close)?.0)
    };
    let damaged = |key| Fault::new(format!("its NPY header has no valid '{key}'"));

    if field("descr", "[", ']').is_some() {
        return Err(Fault::new("it holds records; save a plain array of numbers"));
    }
    let descr = field("descr", "'", '\'').ok_or_else(|| damaged("descr"))?;
    let column_major =
        match ["True", "False"].map(|v| text.contains(&format!("'fortran_order':{v}"))) {
            [yes, no] if yes != no => yes,
            _ => return Err(damaged("fortran_order")),
        };
    // Python 2 wrote long integers with an L.
    let length = |length: &str| length.trim_end_matches('L').parse().ok();
    let shape = field("shape", "(", ')')
        .and_then(|shape| shape.split_terminator(',').map(length).collect());
    Header::new(descr, shape.ok_or_else(|| damaged("shape"))?, column_major)
}
