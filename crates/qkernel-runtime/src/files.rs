//! Files that are written whole or not at all, and locks, on whatever file system holds them.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

/// Writes a file beside `path`, flushes it to disk, renames it to `path` and flushes the folder.
///
/// If `write` fails, the disk fills or the process dies, an earlier file at `path` is untouched.
/// As with a plain write, a link is written through, an earlier file keeps its permissions, and
/// one that is read-only is refused.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let earlier = path.metadata().ok();
    if earlier.as_ref().is_some_and(|file| !file.is_file()) {
        // Renaming would replace a device or a pipe.
        return write(&mut File::create(path)?);
    }
    let permissions = earlier.map(|file| file.permissions());
    if let Some(permissions) = &permissions {
        // A rename needs only the right to change the folder, so the file is asked separately.
        if permissions.readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        File::options().write(true).open(path)?;
    }
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    // Windows does not open folders, nor Unix one that may not be listed. Those are not flushed.
    let open_folder = File::open(folder).ok();
    let extension = format!(".{}", path.extension().unwrap_or_default().display());
    let draft = tempfile::Builder::new()
        .prefix(".draft-")
        .suffix(&extension)
        .make_in(folder, |path| create(path, permissions.clone()))?;
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    flush_to_disk(writer.into_inner()?)?;
    draft.persist(path)?;
    // Until the folder is on disk a power cut can undo the rename, and the caller may be about to
    // delete the files that this one supersedes.
    open_folder.as_ref().map_or(Ok(()), flush_to_disk)
}

/// Creates a file with these `permissions`, or with narrower ones where they cannot be set.
fn create(path: &Path, permissions: Option<Permissions>) -> io::Result<File> {
    let Some(permissions) = permissions else { return File::create_new(path) };
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        options.mode(permissions.mode());
    }
    let file = options.write(true).create_new(true).open(path)?;
    // This only restores what the umask took away. FAT and some network mounts refuse it.
    let _refused = file.set_permissions(permissions);
    Ok(file)
}

fn flush_to_disk(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // `fsync` answers EINVAL for what the file system cannot flush.
        Err(error) if error.kind() == ErrorKind::InvalidInput || is_unsupported(&error) => Ok(()),
        flushed => flushed,
    }
}

/// Takes the exclusive advisory lock on `file`, until it is closed, without waiting.
///
/// It is [`File::try_lock`], except that it succeeds without a lock where the file system has none,
/// as on some Lustre and NFS mounts. Windows cannot lock a file that is open only to append.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    match file.try_lock() {
        Err(TryLockError::Error(error)) if is_unsupported(&error) => Ok(()),
        outcome => outcome,
    }
}

/// Whether `error` says that the file system lacks the operation, and not that it went wrong.
fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [rustix::io::Errno::NOLCK, rustix::io::Errno::NOTSUP].map(|e| e.raw_os_error());
    // These are Windows's ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED.
    #[cfg(not(unix))]
    let codes = [1, 50];
    error.kind() == ErrorKind::Unsupported
        || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}
