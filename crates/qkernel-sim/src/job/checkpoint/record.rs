//! The one file format of a checkpoint: records, each with a checksum. `docs/long-jobs.md` has it.

use std::io::{self, Read, Write};

use crc32fast::Hasher;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAGIC: &[u8; 12] = b"qkernel-ckpt";
pub(super) const VERSION: u32 = 1;

/// A longer header can only be damage.
const MAX_HEADER: u64 = 1 << 28;

const _: () = assert!(cfg!(target_endian = "little"), "numbers are stored as they lie in memory");

pub(super) fn write<'a>(
    file: &mut dyn Write,
    header: &impl Serialize,
    numbers: impl Iterator<Item = &'a [f64]> + Clone,
) -> io::Result<()> {
    let header = serde_json::to_vec(header)?;
    let lengths = [header.len(), numbers.clone().map(<[f64]>::len).sum()]
        .map(|len| (len as u64).to_le_bytes());
    let mut checksum = Hasher::new();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        file.write_all(bytes)
    };
    [MAGIC, &VERSION.to_le_bytes()[..], lengths.as_flattened(), &header]
        .into_iter()
        .try_for_each(&mut put)?;
    numbers.map(bytemuck::cast_slice).try_for_each(put)?;
    file.write_all(&checksum.finalize().to_le_bytes())
}

/// A record being read. Nothing in it can be trusted until [`verify`](Self::verify) has passed.
pub(super) struct Reader<R> {
    file: R,
    checksum: Hasher,
    /// How many numbers are yet to be read.
    pub numbers: u64,
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the file is damaged")
}

impl<R: Read> Reader<R> {
    /// Fails with [`io::ErrorKind::Unsupported`] on another version.
    pub fn open<H: DeserializeOwned>(file: R) -> io::Result<(H, Self)> {
        let mut reader = Self { file, checksum: Hasher::new(), numbers: 0 };
        if &reader.array()? != MAGIC {
            return Err(damaged());
        }
        let version = u32::from_le_bytes(reader.array()?);
        if version != VERSION {
            let message =
                format!("it has format version {version}, and this release reads {VERSION}");
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        let header_len = u64::from_le_bytes(reader.array()?);
        reader.numbers = u64::from_le_bytes(reader.array()?);
        let mut header = Vec::new();
        reader.file.by_ref().take(header_len.min(MAX_HEADER)).read_to_end(&mut header)?;
        reader.checksum.update(&header);
        Ok((serde_json::from_slice(&header).map_err(|_| damaged())?, reader))
    }

    pub fn read(&mut self, numbers: &mut [f64]) -> io::Result<()> {
        self.numbers = self.numbers.checked_sub(numbers.len() as u64).ok_or_else(damaged)?;
        self.fill(bytemuck::cast_slice_mut(numbers))
    }

    /// Checks that all numbers have been read, and the checksum.
    pub fn verify(mut self) -> io::Result<()> {
        let expected = self.checksum.clone().finalize();
        if self.numbers == 0 && u32::from_le_bytes(self.array()?) == expected {
            Ok(())
        } else {
            Err(damaged())
        }
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.file.read_exact(bytes)?;
        self.checksum.update(bytes);
        Ok(())
    }
}
