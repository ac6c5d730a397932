//! The header of an IDX file, as MNIST and its successors use.

use super::{Element, Header, header_part};
use crate::read::fault::{Fault, Outcome};
use crate::read::source::Source;

pub(super) const MAGIC: &[u8] = &[0, 0];

pub(super) fn header(source: &mut Source) -> Outcome<Header> {
    let [_, _, code, dimensions] = header_part(source, [0; 4])?;
    let element = match code {
        0x08 => Element::new('u', 1),
        0x09 => Element::new('i', 1),
        0x0B => Element::new('i', 2),
        0x0C => Element::new('i', 4),
        0x0D => Element::new('f', 4),
        0x0E => Element::new('f', 8),
        _ => None,
    };
    let unknown = format!("it starts like an IDX file, but of unknown type {code:#04x}");
    let element = element.ok_or(Fault::new(unknown))?;
    let length = |_| Ok(u32::from_be_bytes(header_part(source, [0; 4])?) as usize);
    let shape = (0..dimensions).map(length).collect::<Outcome<_>>()?;
    Ok(Header { shape, element, big_endian: true, complex: false, column_major: false })
}
