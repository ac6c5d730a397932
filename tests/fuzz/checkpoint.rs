//! However the files of a stopped job are damaged, a rerun gives the true matrix or refuses the folder.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use ndarray::Array2;
use qkernel_sim::{FeatureMap, Gram, Job, ProjectedKernel, SimError};

/// Left by [`job`], with both results and states saved.
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sim/checkpoints-v1/projected");

static TRUTH: LazyLock<Gram> = LazyLock::new(|| job().run().unwrap());
static SOUND: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let entries = fs::read_dir(FOLDER).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()))
        .filter(|(_, bytes)| !bytes.is_empty())
        .collect();
    files.sort();
    files
});

fn job() -> Job {
    let x = Array2::from_shape_fn((30, 4), |(i, j)| ((i * 31 + j * j * 7) % 23) as f64 / 8.0 - 1.4);
    ProjectedKernel::new(FeatureMap::iqp(4)).job(&x)
}

/// An edit is an action, a file, a place in it, and 4 bytes for the action to use.
fn apply(files: &mut Vec<(String, Vec<u8>)>, &[action, file, low, high, ref new @ ..]: &[u8; 8]) {
    let (name, bytes) = &mut files[usize::from(file) % SOUND.len()];
    let at = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() + 1);
    match action % 5 {
        0 => bytes.truncate(at),
        1 => bytes[at..].iter_mut().zip(new).for_each(|(byte, new)| *byte = *new),
        2 => _ = bytes.splice(at..at, *new),
        3 => bytes.extend(&SOUND[usize::from(new[0]) % SOUND.len()].1),
        _ => {
            let kind = ["entries", "states"][usize::from(new[0] % 2)];
            let copy = (format!("{kind}-{}-{name}", new[1]), bytes.clone());
            files.push(copy);
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut files, folder) = (SOUND.clone(), tempfile::tempdir().unwrap());
    bytes.as_chunks().0.iter().take(16).for_each(|edit| apply(&mut files, edit));
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    match job().checkpoint(&folder).run() {
        Ok(gram) => assert!(gram.iter().zip(TRUTH.iter()).all(|(a, b)| (a - b).abs() < 1e-12)),
        Err(error) => {
            assert!(matches!(error, SimError::Checkpoint { .. }), "{error}");
            assert!(files.iter().any(|file| file.0 == "job.qkc" && !SOUND.contains(file)));
        }
    }
});
