//! The bytes of a file, taken out of gzip or an NPZ archive.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;

use bytemuck::Zeroable;
use flate2::bufread::MultiGzDecoder;
use qkernel_runtime::{ensure_fits, zeros};
use zip::CompressionMethod::Stored;
use zip::ZipArchive;

use super::fault::{Fault, Outcome, quoted};
use crate::error::listing;

/// A file up to this size is read in one step.
const FIRST_STEP: usize = 1 << 16;

/// Bytes whose true number is known, so that a header's claims can be checked against it.
pub(super) struct Source {
    store: Store,
    position: u64,
    length: u64,
}

enum Store {
    Memory(Vec<u8>),
    /// A file that threads can read at different places.
    #[cfg(unix)]
    Disk(File),
}

impl Source {
    /// Opens `path`. `array` names the member of an NPZ archive.
    pub fn open(path: &Path, array: Option<&str>) -> Outcome<Self> {
        let file = File::open(path)?;
        let mut source = match file.metadata()? {
            #[cfg(unix)]
            known if known.is_file() && known.len() > FIRST_STEP as u64 => {
                Self { store: Store::Disk(file), position: 0, length: known.len() }
            }
            _ => Self::drain(file)?,
        };
        if source.starts_with(b"\x1f\x8b")? {
            let unpacked = Self::drain(MultiGzDecoder::new(&source.rest()?[..]));
            source = unpacked.map_err(damaged)?;
        }
        if source.starts_with(b"PK\x03\x04")? || source.starts_with(b"PK\x05\x06")? {
            return source.unzip(array).map_err(damaged);
        }
        match array {
            Some(name) => {
                Err(Fault::new(format!("it is no NPZ file, so it has no array {name:?}")))
            }
            None => Ok(source),
        }
    }

    fn unzip(self, array: Option<&str>) -> Outcome<Self> {
        trait Seekable: Read + Seek {}
        impl<T: Read + Seek> Seekable for T {}

        let bytes: Box<dyn Seekable> = match &self.store {
            Store::Memory(bytes) => Box::new(Cursor::new(bytes)),
            #[cfg(unix)]
            Store::Disk(file) => Box::new(BufReader::with_capacity(FIRST_STEP, file)),
        };
        let mut archive = ZipArchive::new(bytes).map_err(io::Error::from)?;
        let mut member =
            archive.by_name(&member_name(&archive, array)?).map_err(io::Error::from)?;
        let (Stored, Some(position)) = (member.compression(), member.data_start()) else {
            return Self::drain(member);
        };
        // A member that is not compressed is used where it lies, once its checksum has been tested.
        let size =
            io::copy(&mut BufReader::with_capacity(FIRST_STEP, &mut member), &mut io::sink())?;
        drop(member);
        drop(archive);
        let position = position.min(self.length);
        Ok(Self { position, length: position + size, ..self })
    }

    /// Reads a stream of unknown length, asking for memory only as the bytes arrive.
    fn drain(mut stream: impl Read) -> Outcome<Self> {
        let (mut bytes, mut step) = (Vec::new(), FIRST_STEP);
        loop {
            ensure_fits((bytes.len() + step) as f64, "unpacking it")?;
            bytes.reserve_exact(step);
            if stream.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
                return Ok(Self {
                    position: 0,
                    length: bytes.len() as u64,
                    store: Store::Memory(bytes),
                });
            }
            step = bytes.len();
        }
    }

    /// How many bytes have not been passed.
    pub fn left(&self) -> u64 {
        self.length - self.position
    }

    /// Fills `buffer` from `ahead` bytes past the position. They must be within [`Self::left`].
    pub fn peek(&self, ahead: usize, buffer: &mut [u8]) -> io::Result<()> {
        let start = self.position + ahead as u64;
        match &self.store {
            Store::Memory(bytes) => (&bytes[start as usize..]).read_exact(buffer),
            #[cfg(unix)]
            Store::Disk(file) => std::os::unix::fs::FileExt::read_exact_at(file, buffer, start),
        }
    }

    pub fn starts_with(&self, magic: &[u8]) -> Outcome<bool> {
        let mut start = vec![0; self.left().min(magic.len() as u64) as usize];
        self.peek(0, &mut start)?;
        Ok(start == magic)
    }

    /// Reads and passes a part of a header.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Outcome<()> {
        if self.left() < buffer.len() as u64 {
            return Err(Fault::new("it is cut short inside its header"));
        }
        self.peek(0, buffer)?;
        self.position += buffer.len() as u64;
        Ok(())
    }

    pub fn next<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// Everything from the position on.
    pub fn rest(&self) -> Outcome<Cow<'_, [u8]>> {
        if let Store::Memory(bytes) = &self.store {
            return Ok(bytes[self.position as usize..self.length as usize].into());
        }
        let mut bytes = zeroed(usize::try_from(self.left()).unwrap_or(usize::MAX))?;
        self.peek(0, &mut bytes)?;
        Ok(bytes.into())
    }
}

fn damaged(fault: Fault) -> Fault {
    match fault {
        Fault::Io(cause) => Fault::new(format!("its compressed data is damaged: {cause}")),
        other => other,
    }
}

/// The name of the member that holds `array`, or the only array.
fn member_name(archive: &ZipArchive<impl Read + Seek>, array: Option<&str>) -> Outcome<String> {
    let members = archive.file_names().flatten();
    let names: Vec<String> =
        members.filter_map(|m| Some(m.strip_suffix(".npy")?.to_owned())).collect();
    let known = listing(names.iter().map(|name| quoted(name)));
    let name = match (array, &names[..]) {
        (_, []) => Err("it is a ZIP archive without NPY arrays; save a workbook as CSV".to_owned()),
        (None, [only]) => Ok(only.as_str()),
        (None, _) => Err(format!("it holds the arrays {known}; name one with `Reader::array`")),
        (Some(name), _) if names.iter().any(|known| known == name) => Ok(name),
        (Some(name), _) => Err(format!("it has no array {name:?}, only {known}")),
    };
    Ok(format!("{}.npy", name.map_err(Fault::new)?))
}

/// `count` zeros, if they fit in memory.
pub(super) fn zeroed<T: Zeroable>(count: usize) -> Outcome<Vec<T>> {
    ensure_fits(count as f64 * size_of::<T>() as f64, "reading it")?;
    Ok(zeros(count)?)
}
