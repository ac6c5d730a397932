//! Model files: a line of JSON with a version and a checksum, and a line with the model.
//! `docs/model-format.md` describes them.

use std::path::Path;

use qkernel_runtime::{ensure_fits, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{LearnError, Result};

const FORMAT: &str = "qkernel-model";
const NEWEST_VERSION: u64 = 2;

/// The names that version 2 added. A model without them is of version 1, which every release reads.
const VERSION_2_NAMES: &str = "parameters rzz_all_pairs fill clip pairs reverse_linear pairwise sca \
    amplitude observables outer matern tdg sxdg cy ch crx cry crz pow tan exp ln sqrt abs sign";

/// The shortest number in an array takes 2 bytes of text and 8 of memory, in a growing vector.
const MEMORY_PER_BYTE: f64 = 9.0;

/// The contents of a model.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    const KIND: &str;

    /// Whether the parts agree with each other, so that using them cannot panic.
    fn is_consistent(&self) -> bool;
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    // A newer version need not have these.
    #[serde(default)]
    kind: String,
    crc32: Option<u32>,
}

fn version_of(body: &[u8]) -> u64 {
    let is_new = |text: &[u8]| VERSION_2_NAMES.split(' ').any(|name| name.as_bytes() == text);
    if body.split(|&byte| byte == b'"').any(is_new) { 2 } else { 1 }
}

pub(crate) fn save<M: Stored>(model: &M, path: &Path) -> Result<()> {
    let body =
        serde_json::to_vec(model).map_err(|error| LearnError::NotSavable(error.to_string()))?;
    let crc32 = Some(crc32fast::hash(&body));
    let header =
        Header { format: FORMAT.into(), version: version_of(&body), kind: M::KIND.into(), crc32 };
    write_atomically(path, |file| {
        serde_json::to_writer(&mut *file, &header)?;
        [b"\n", &body[..], b"\n"].iter().try_for_each(|part| file.write_all(part))
    })
    .map_err(|cause| LearnError::Io { path: path.to_owned(), cause })
}

pub(crate) fn load<M: Stored>(path: &Path) -> Result<M> {
    let unreadable = |cause| LearnError::Io { path: path.to_owned(), cause };
    let size = path.metadata().map_err(unreadable)?.len();
    ensure_fits(MEMORY_PER_BYTE * size as f64, format_args!("loading {}", path.display()))?;
    let text = std::fs::read(path).map_err(unreadable)?;
    parse(&text).map_err(|problem| LearnError::File { path: path.to_owned(), problem })
}

fn parse<M: Stored>(text: &[u8]) -> Result<M, String> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    let Header { format, version, kind, crc32 } = (values.next().ok_or("the file is empty")?)
        .map_err(|error| format!("this is not a model file, or it is damaged: {error}"))?;
    if format != FORMAT {
        return Err(format!("this is not a model file: its format is {format:?}, not {FORMAT:?}"));
    }
    if !(1..=NEWEST_VERSION).contains(&version) {
        return Err(format!(
            "the model file has version {version}, but this qkernel reads 1 to {NEWEST_VERSION}; \
             a newer file needs a newer qkernel"
        ));
    }
    let damaged = |cause: &dyn std::fmt::Display| format!("the model file is damaged: {cause}");
    // Git or an editor may have changed the line ends.
    let body = text[values.byte_offset()..].trim_ascii();
    if version > version_of(body) {
        return Err(damaged(&format_args!("it claims version {version}, but holds no such model")));
    }
    if kind != M::KIND {
        return Err(format!("the model is of the kind {kind:?}, but {:?} was asked for", M::KIND));
    }
    if Some(crc32fast::hash(body)) != crc32 {
        return Err(damaged(&"its checksum does not match"));
    }
    let model: M = serde_json::from_slice(body).map_err(|error| damaged(&error))?;
    if model.is_consistent() { Ok(model) } else { Err(damaged(&"its parts differ in size")) }
}
