//! The header of an IDX file, as MNIST and its successors use.

use super::{Element, Header};
use crate::read::fault::{Fault, Outcome};
use crate::read::source::Source;

pub(super) const MAGIC: &[u8] = &[0, 0];

pub(super) fn header(source: &mut Source) -> Outcome<Header> {
    let [_, _, code, dimensions] = source.next()?;
    let element = match code {
        0x08 => Element::new('u', 1, true),
        0x09 => Element::new('i', 1, true),
        0x0B => Element::new('i', 2, true),
        0x0C => Element::new('i', 4, true),
        0x0D => Element::new('f', 4, true),
        0x0E => Element::new('f', 8, true),
        _ => None,
    };
    let unknown =
        || Fault::new(format!("it starts like an IDX file, but of unknown type {code:#04x}"));
    let element = element.ok_or_else(unknown)?;
    let lengths = (0..dimensions).map(|_| Ok(u32::from_be_bytes(source.next()?) as usize));
    Ok(Header {
        shape: lengths.collect::<Outcome<_>>()?,
        element,
        complex: false,
        column_major: false,
    })
}
