//! The bytes of a file, taken out of gzip or an NPZ archive.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use bytemuck::Zeroable;
use flate2::bufread::MultiGzDecoder;
use qkernel_runtime::ensure_fits;
use zip::ZipArchive;

use super::fault::{Fault, Outcome, quoted};
use crate::error::listing;

/// A stream whose true length is known, so that a header's claims can be checked against it.
pub(super) struct Source {
    stream: Box<dyn BufRead>,
    left: u64,
}

impl Source {
    /// Opens `path`. `array` names the member of an NPZ archive.
    pub fn open(path: &Path, array: Option<&str>) -> Outcome<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut source = match metadata.is_file() {
            true => Self { stream: Box::new(BufReader::new(file)), left: metadata.len() },
            false => Self::drain(file)?,
        };
        if source.starts_with(b"\x1f\x8b")? {
            source = Self::drain(MultiGzDecoder::new(source.stream)).map_err(damaged)?;
        }
        if source.starts_with(b"PK\x03\x04")? || source.starts_with(b"PK\x05\x06")? {
            return unzip(source.into_bytes()?, array).map_err(damaged);
        }
        match array {
            Some(name) => {
                Err(Fault::new(format!("it is no NPZ file, so it has no array {name:?}")))
            }
            None => Ok(source),
        }
    }

    /// Reads a stream of unknown length, asking for memory only as the bytes arrive.
    fn drain(mut stream: impl Read) -> Outcome<Self> {
        let (mut bytes, mut step) = (Vec::new(), 1 << 16);
        loop {
            ensure_fits((bytes.len() + step) as f64, "unpacking it")?;
            bytes.reserve_exact(step);
            if stream.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
                return Ok(Self { left: bytes.len() as u64, stream: Box::new(Cursor::new(bytes)) });
            }
            step = bytes.len();
        }
    }

    pub fn starts_with(&mut self, magic: &[u8]) -> Outcome<bool> {
        Ok(self.stream.fill_buf()?.starts_with(magic))
    }

    /// How many bytes have not been read.
    pub fn left(&self) -> u64 {
        self.left
    }

    pub fn fill(&mut self, buffer: &mut [u8]) -> Outcome<()> {
        let left = self.left.checked_sub(buffer.len() as u64);
        self.left = left.ok_or_else(|| Fault::new("it is cut short inside its header"))?;
        Ok(self.stream.read_exact(buffer)?)
    }

    pub fn next<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    pub fn into_bytes(mut self) -> Outcome<Vec<u8>> {
        let mut bytes = zeroed(usize::try_from(self.left).unwrap_or(usize::MAX))?;
        self.fill(&mut bytes)?;
        Ok(bytes)
    }
}

fn damaged(fault: Fault) -> Fault {
    match fault {
        Fault::Io(cause) => Fault::new(format!("its compressed data is damaged: {cause}")),
        other => other,
    }
}

fn unzip(bytes: Vec<u8>, array: Option<&str>) -> Outcome<Source> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(std::io::Error::from)?;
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
    let member = format!("{}.npy", name.map_err(Fault::new)?);
    Source::drain(archive.by_name(&member).map_err(std::io::Error::from)?)
}

/// `count` zeros, if they fit in memory.
pub(super) fn zeroed<T: Zeroable + Clone>(count: usize) -> Outcome<Vec<T>> {
    ensure_fits(count as f64 * size_of::<T>() as f64, "reading it")?;
    let mut values = vec![T::zeroed(); count];
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Faulting small pages in takes longer than reading a cached file into them.
fn prefer_huge_pages<T>(_values: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 2 << 20;
        let start = _values.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(PAGE);
        let length = size_of_val(_values).saturating_sub(skipped) / PAGE * PAGE;
        if length > 0 {
            // SAFETY: the range lies inside the slice, and this advice does not change its content.
            unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}
