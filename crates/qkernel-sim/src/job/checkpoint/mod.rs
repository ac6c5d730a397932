//! Saving finished work, and finding it again.
//!
//! Each rank keeps one file with the sum of its finished tiles, which it replaces atomically.
//! A rerun adds up files whose checksums hold and whose tiles do not overlap. So a file that is
//! missing, stale or damaged only costs time.

mod fingerprint;
mod record;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

pub(super) use fingerprint::Fingerprint;
use qkernel_runtime::{Buffer, try_lock, write_atomically};
use record::Reader;
use serde::{Deserialize, Serialize};

use super::entries::Entries;
use super::planner::Choice;
use crate::engine::interface::{Batch, Header, Layout};
use crate::error::{Result, SimError};

const MANIFEST: &str = "job.qkc";
const LOCK: &str = "job.lock";
const ENTRIES: &str = "entries-";
const STATES: &str = "states-";

/// The share of the time that saving may take.
const SAVING_SHARE: f64 = 0.02;

/// Assumed until a save has been timed.
const BYTES_PER_SECOND: f64 = 1e9;
const LEAST_SAVING_SECONDS: f64 = 1e-3;

/// Where preparing states takes this share of the job, saving them may take the second share.
const MUCH_PREPARING_SHARE: f64 = 0.25;
const STATES_SAVING_SHARE: f64 = 0.2;

#[derive(Serialize, Deserialize)]
struct Manifest {
    fingerprint: Fingerprint,
    layout: Layout,
}

/// `job` is a digest of the manifest: under another layout, an index would mean something else.
#[derive(Serialize, Deserialize)]
struct SavedEntries {
    job: String,
    #[serde(rename = "pieces")]
    tiles: BTreeSet<usize>,
    state_error: f64,
}

#[derive(Serialize, Deserialize)]
struct SavedBatch {
    job: String,
    index: usize,
    header: Header,
}

pub(super) struct Checkpoint {
    folder: PathBuf,
    fingerprint: Fingerprint,
    /// The leader's hold on the folder, which ends with its process.
    lock: Option<File>,
    /// Sets this rank's files apart from those of other ranks and runs.
    name: String,
    saved: SavedEntries,
    /// Files of earlier runs, which this rank's next save makes obsolete.
    merged: Vec<PathBuf>,
    unsaved: bool,
    saves_states: bool,
    last_save: Instant,
    saving_seconds: Option<f64>,
}

impl Checkpoint {
    pub fn new(folder: &Path, fingerprint: Fingerprint) -> Self {
        Self {
            folder: folder.into(),
            fingerprint,
            lock: None,
            name: String::new(),
            saved: SavedEntries { job: String::new(), tiles: BTreeSet::new(), state_error: 0.0 },
            merged: Vec::new(),
            unsaved: false,
            saves_states: false,
            last_save: Instant::now(),
            saving_seconds: None,
        }
    }

    /// Takes the folder, and returns its layout, or for a new folder the one from `plan`.
    pub fn open(&mut self, plan: impl FnOnce() -> Result<Choice>) -> Result<Choice> {
        let path = self.folder.join(MANIFEST);
        fs::create_dir_all(&self.folder).map_err(self.failed("cannot be created"))?;
        // Windows cannot lock a file that is open only to append.
        let lock =
            File::options().create(true).truncate(false).write(true).open(self.folder.join(LOCK));
        let lock = lock.map_err(self.failed("cannot be written"))?;
        try_lock(&lock).map_err(|error| match error {
            TryLockError::WouldBlock => self.refusal("is in use by a running job".into()),
            TryLockError::Error(error) => self.failed("cannot be locked")(error),
        })?;
        self.lock = Some(lock);

        if !path.exists() && self.files(ENTRIES)?.is_empty() {
            let choice = plan()?;
            return self.set_layout(&choice.layout).map(|()| choice);
        }
        let read = || -> io::Result<Manifest> {
            let (manifest, reader) = Reader::open(BufReader::new(File::open(&path)?))?;
            reader.verify().map(|()| manifest)
        };
        let Manifest { fingerprint, layout } = read()
            .map_err(self.failed("has an unreadable job.qkc, so use another or delete it"))?;
        if let Some(difference) = self.fingerprint.difference(&fingerprint) {
            return Err(self.refusal(format!("belongs to {difference}; use another folder")));
        }
        Ok(layout.into())
    }

    /// Writes the manifest. Files that were saved under another layout no longer count.
    pub fn set_layout(&self, layout: &Layout) -> Result<()> {
        let write =
            |file: &mut dyn Write| record::write(file, &self.manifest(layout), std::iter::empty());
        write_atomically(&self.folder.join(MANIFEST), write)
            .map_err(self.failed("cannot be written"))
    }

    /// Whether the folder may hold finished tiles.
    pub fn has_results(&self) -> bool {
        !self.files(ENTRIES).is_ok_and(|files| files.is_empty())
    }

    /// Every rank must call this before it saves anything.
    pub fn begin(&mut self, layout: &Layout, threads: usize, rank: usize) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        self.name = format!("{now:x}-{:x}-{rank}.qkc", std::process::id());
        self.saved.tiles.clear();
        self.saved.job = fingerprint::digest(&self.manifest(layout));
        // States are worth their writing if a rerun would otherwise repeat much of the job.
        let estimate = layout.estimate;
        let writing = estimate.batch_bytes / BYTES_PER_SECOND;
        let much = estimate.preparing_seconds > MUCH_PREPARING_SHARE * estimate.total_seconds();
        let share = if much { STATES_SAVING_SHARE } else { SAVING_SHARE / 2.0 };
        self.saves_states = writing < share * estimate.total_seconds() / threads as f64;
    }

    /// Adds the saved results to `entries`, and returns their tiles, of `count`, in order.
    pub fn restore_entries(&mut self, entries: &mut Entries, count: usize) -> Result<Vec<usize>> {
        self.merged = self.files(ENTRIES)?;
        let mut sound: Vec<_> = self
            .merged
            .iter()
            .filter_map(|path| Some((read_entries(path, entries, false).ok()?, path)))
            .collect();
        sound.retain(|(file, _)| {
            file.job == self.saved.job && file.tiles.iter().all(|&tile| tile < count)
        });
        sound.sort_by_key(|(file, _)| std::cmp::Reverse(file.tiles.len()));
        for (file, path) in sound {
            if file.tiles.is_disjoint(&self.saved.tiles) {
                // It may have been replaced since it was checked, by a rank of a dying job.
                let file = read_entries(path, entries, true)
                    .map_err(self.failed("changed while it was read"))?;
                if !file.tiles.is_disjoint(&self.saved.tiles) {
                    return Err(self.refusal("changed while it was read".into()));
                }
                self.saved.tiles.extend(file.tiles);
                entries.state_error = entries.state_error.max(file.state_error);
            }
        }
        self.unsaved = self.merged.len() > 1;
        Ok(self.saved.tiles.iter().copied().collect())
    }

    /// Reads back each file's batches up to its first damaged one.
    pub fn restore_batches(&self, batches: &mut [Option<Batch>]) -> Result<()> {
        for path in self.files(STATES)? {
            let Ok((size, file)) =
                File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file)))
            else {
                continue;
            };
            let mut file = BufReader::new(file);
            while let Ok((SavedBatch { job, index, header }, mut reader)) = Reader::open(&mut file)
            {
                let Ok(mut values) = Buffer::zeros(reader.numbers.min(size / 8) as usize) else {
                    break;
                };
                let sound = reader.read(&mut values).and_then(|()| reader.verify()).is_ok();
                let Some(slot) = batches.get_mut(index).filter(|_| sound && job == self.saved.job)
                else {
                    break;
                };
                *slot = Some(Batch { header, values });
            }
        }
        Ok(())
    }

    /// Appends freshly prepared batches to this rank's file. A torn end fails its checksum.
    pub fn prepared<'a>(&self, batches: impl Iterator<Item = (usize, &'a Batch)>) -> Result<()> {
        let append = || {
            let path = self.folder.join(format!("{STATES}{}", self.name));
            let mut file = BufWriter::new(File::options().create(true).append(true).open(path)?);
            for (index, Batch { header, values }) in batches {
                let saved =
                    SavedBatch { job: self.saved.job.clone(), index, header: header.clone() };
                record::write(&mut file, &saved, std::iter::once(&values[..]))?;
            }
            file.flush()
        };
        if self.saves_states { append().map_err(self.failed("cannot be written")) } else { Ok(()) }
    }

    /// Notes that `entries` now include `tile`, and saves them if the time allows.
    pub fn finished(&mut self, tile: usize, entries: &Entries) -> Result<()> {
        self.saved.tiles.insert(tile);
        self.unsaved = true;
        let bytes = || essential(entries).map(size_of_val).sum::<usize>() as f64;
        let guess = || LEAST_SAVING_SECONDS + bytes() / BYTES_PER_SECOND;
        let due = *self.saving_seconds.get_or_insert_with(guess) / SAVING_SHARE;
        if self.last_save.elapsed().as_secs_f64() >= due { self.save(entries) } else { Ok(()) }
    }

    /// Leaves the whole result, of `count` tiles, as the folder's only data.
    pub fn complete(&mut self, entries: &Entries, count: usize) -> Result<()> {
        if self.unsaved || self.saved.tiles.len() < count {
            self.saved.tiles = (0..count).collect();
            self.merged = self.files(ENTRIES)?;
            self.save(entries)?;
        }
        remove([self.files(STATES)?, self.files(".draft-")?].concat());
        Ok(())
    }

    fn save(&mut self, entries: &Entries) -> Result<()> {
        let (start, path) = (Instant::now(), self.folder.join(format!("{ENTRIES}{}", self.name)));
        self.saved.state_error = entries.state_error;
        write_atomically(&path, |file| record::write(file, &self.saved, essential(entries)))
            .map_err(self.failed("cannot be written"))?;
        remove(self.merged.drain(..).filter(|obsolete| *obsolete != path));
        (self.unsaved, self.last_save) = (false, Instant::now());
        self.saving_seconds = Some(start.elapsed().as_secs_f64());
        Ok(())
    }

    fn manifest(&self, layout: &Layout) -> Manifest {
        Manifest { fingerprint: self.fingerprint.clone(), layout: layout.clone() }
    }

    /// The folder's files of one kind. The user's own files there are never touched.
    fn files(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let ours = |name: &str| name.starts_with(prefix) && name.ends_with(".qkc");
        let listing = fs::read_dir(&self.folder).map_err(self.failed("cannot be read"))?.flatten();
        Ok(listing
            .filter(|entry| entry.file_name().to_str().is_some_and(ours))
            .map(|entry| entry.path())
            .collect())
    }

    fn refusal(&self, problem: String) -> SimError {
        SimError::Checkpoint { folder: self.folder.clone(), problem }
    }

    fn failed(&self, problem: &str) -> impl Fn(io::Error) -> SimError {
        move |error| self.refusal(format!("{problem}: {error}"))
    }
}

fn essential(entries: &Entries) -> impl Iterator<Item = &[f64]> + Clone {
    entries.planes.iter().flat_map(|plane| entries.essential().map(|row| &plane[row]))
}

/// Checks a file of results, and with `add` also adds them to `entries`.
fn read_entries(path: &Path, entries: &mut Entries, add: bool) -> io::Result<SavedEntries> {
    let (saved, mut reader) = Reader::open(BufReader::new(File::open(path)?))?;
    let (rows, mut numbers) = (entries.essential(), Vec::new());
    for plane in &mut entries.planes {
        for row in rows.clone() {
            numbers.resize(row.len(), 0.0);
            reader.read(&mut numbers)?;
            if add {
                plane[row].iter_mut().zip(&numbers).for_each(|(sum, number)| *sum += number);
            }
        }
    }
    reader.verify().map(|()| saved)
}

/// A file that stays behind does no harm, so failures are ignored.
fn remove(paths: impl IntoIterator<Item = PathBuf>) {
    paths.into_iter().for_each(|path| _ = fs::remove_file(path));
}
