//! The header of an IDX file, as MNIST and its successors use.

use super::{Header, header_part};
use crate::read::fault::{Fault, Outcome};
use crate::read::source::Source;

pub(super) const MAGIC: &[u8] = &[0, 0];

pub(super) fn header(source: &mut Source) -> Outcome<Header> {
    let [_, _, code, dimensions] = header_part(source, [0; 4])?;
    let dtype = match code {
        0x08 => ">u1",
        0x09 => ">i1",
        0x0B => ">i2",
        0x0C => ">i4",
        0x0D => ">f4",
        0x0E => ">f8",
        _ => {
            let problem = format!("it starts like an IDX file, but of unknown type {code:#04x}");
            return Err(Fault::new(problem));
        }
    };
    let length = |_| Ok(u32::from_be_bytes(header_part(source, [0; 4])?) as usize);
    Header::new(dtype, (0..dimensions).map(length).collect::<Outcome<_>>()?, false)
}
