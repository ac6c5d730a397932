//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes a file beside `path`, flushes it to disk and renames it to `path`.
///
/// If `write` fails, the disk fills or the process dies, an earlier file at `path` is untouched.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // A link is written through, and the file keeps its permissions, as with a plain write.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let earlier = path.metadata().ok();
    if earlier.as_ref().is_some_and(|file| !file.is_file()) {
        // Renaming would replace a device or a pipe.
        return write(&mut File::create(path)?);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let extension = format!(".{}", path.extension().unwrap_or_default().display());
    let draft = tempfile::Builder::new()
        .prefix(".draft-")
        .suffix(&extension)
        .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))?;
    if let Some(earlier) = earlier {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    writer.into_inner()?.sync_all()?;
    draft.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomically(&path, |file| file.write_all(b"first")).unwrap();
        let failed = write_atomically(&path, |file| {
            file.write_all(b"second")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.is_err());
        assert_eq!(std::fs::read(&path).unwrap(), b"first");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
