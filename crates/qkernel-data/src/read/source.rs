//! The bytes of a file, taken out of gzip or an NPZ archive.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Take};
use std::path::Path;

use flate2::bufread::GzDecoder;
use qkernel_runtime::ensure_fits;
use zip::{CompressionMethod, ZipArchive};

use super::fault::{Fault, Outcome, quoted};
use crate::error::listing;

/// A file is read this many bytes at a time.
const BUFFER_BYTES: usize = 1 << 16;

pub(super) trait Stream: BufRead + Seek {}
impl<T: BufRead + Seek> Stream for T {}

/// Bytes whose true number is the `limit`, so that a header's claims can be checked against it.
pub(super) type Source = Take<Box<dyn Stream>>;

/// Opens `path`. `array` names the member of an NPZ archive.
pub(super) fn open(path: &Path, array: Option<&str>) -> Outcome<Source> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    // Only reading shows the length of a pipe, or of a small file that the system makes up.
    let mut source: Source = match length > BUFFER_BYTES as u64 {
        true => Read::take(Box::new(BufReader::with_capacity(BUFFER_BYTES, file)), length),
        false => drain(file)?,
    };
    if source.fill_buf()?.starts_with(b"\x1f\x8b") {
        source = drain(Gzip(GzDecoder::new(source))).map_err(damaged)?;
    }
    match (source.fill_buf()?, array) {
        ([b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..], _) => {
            unzip(source, array).map_err(damaged)
        }
        (_, Some(name)) => {
            Err(Fault::new(format!("it is no NPZ file, so it has no array {name:?}")))
        }
        (_, None) => Ok(source),
    }
}

/// The members of a gzip file in turn. Each may be padded with zeros, as on tape.
struct Gzip(GzDecoder<Source>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.0.read(buffer)?;
            if length > 0 || buffer.is_empty() || !skip_zeros(self.0.get_mut())? {
                return Ok(length);
            }
            let rest = std::mem::replace(self.0.get_mut(), in_memory(Vec::new()));
            self.0.reset(rest);
        }
    }
}

/// Whether anything follows the zeros.
fn skip_zeros(source: &mut Source) -> io::Result<bool> {
    while source.fill_buf()?.first() == Some(&0) {
        source.consume(1);
    }
    Ok(!source.fill_buf()?.is_empty())
}

fn in_memory(bytes: Vec<u8>) -> Source {
    let length = bytes.len() as u64;
    Read::take(Box::new(Cursor::new(bytes)), length)
}

fn unzip(source: Source, array: Option<&str>) -> Outcome<Source> {
    let mut archive = ZipArchive::new(source.into_inner()).map_err(io::Error::from)?;
    let mut member = archive.by_name(&member_name(&archive, array)?).map_err(io::Error::from)?;
    let (CompressionMethod::Stored, Some(start)) = (member.compression(), member.data_start())
    else {
        return drain(member);
    };
    // A member that is not compressed is used where it lies, once its checksum has been tested.
    let length = io::copy(&mut member, &mut io::sink())?;
    drop(member);
    let mut stream = archive.into_inner();
    stream.seek(io::SeekFrom::Start(start))?;
    Ok(stream.take(length))
}

/// Reads a stream of unknown length, asking for memory only as the bytes arrive.
fn drain(mut stream: impl Read) -> Outcome<Source> {
    let mut bytes = Vec::new();
    loop {
        let step = bytes.len().max(BUFFER_BYTES);
        ensure_fits((bytes.len() + step) as f64, "unpacking it")?;
        bytes.reserve_exact(step);
        if stream.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
            return Ok(in_memory(bytes));
        }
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
