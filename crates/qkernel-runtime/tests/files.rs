//! Atomic writes and locks, on a sound file system and on ones that refuse some calls.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use qkernel_runtime::{try_lock, write_atomically};
use tempfile::TempDir;

fn save(path: &Path, text: &str) -> io::Result<()> {
    write_atomically(path, |file| file.write_all(text.as_bytes()))
}

/// A folder with one file, which says "first".
fn saved() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    save(&path, "first").unwrap();
    (folder, path)
}

#[track_caller]
fn assert_alone_with(path: &Path, text: &str) {
    assert_eq!(fs::read_to_string(path).unwrap(), text);
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let (_folder, path) = saved();
    let failed = write_atomically(&path, |file| {
        file.write_all(b"second")?;
        Err(ErrorKind::StorageFull.into())
    });
    assert!(failed.is_err());
    assert_alone_with(&path, "first");
}

#[test]
fn a_read_only_file_is_refused_and_left_as_it_is() {
    let (_folder, path) = saved();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_eq!(save(&path, "second").unwrap_err().kind(), ErrorKind::PermissionDenied);
    assert_alone_with(&path, "first");
}

#[test]
fn a_lock_is_held_by_one_until_its_file_is_closed() {
    let (_folder, path) = saved();
    let [first, second] = [(); 2].map(|()| File::create(&path).unwrap());
    try_lock(&first).unwrap();
    assert!(matches!(try_lock(&second), Err(TryLockError::WouldBlock)));
    drop(first);
    try_lock(&second).unwrap();
}

/// A seccomp filter stands in for the file system, by failing a system call on one thread.
#[cfg(target_os = "linux")]
mod refused_calls {
    use std::os::unix::fs::PermissionsExt;

    use libc::{EINVAL, EIO, ENOLCK, ENOSYS, ENOTSUP, EPERM, SYS_fchmod, SYS_flock, SYS_fsync};
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    use super::*;

    /// Makes `call` fail with `errno` for the rest of this thread, on one `descriptor` or on all.
    fn refuse(call: i64, descriptor: Option<u64>, errno: i32) {
        let rules = descriptor.map(|descriptor| {
            let is_it =
                SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, descriptor);
            SeccompRule::new(vec![is_it.unwrap()]).unwrap()
        });
        let filter = SeccompFilter::new(
            [(call, Vec::from_iter(rules))].into(),
            SeccompAction::Allow,
            SeccompAction::Errno(errno as u32),
            std::env::consts::ARCH.try_into().unwrap(),
        );
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
    }

    fn on_a_new_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
        std::thread::scope(|scope| scope.spawn(work).join().unwrap())
    }

    fn refusing<R: Send>(call: i64, errno: i32, work: impl FnOnce() -> R + Send) -> R {
        on_a_new_thread(|| {
            refuse(call, None, errno);
            work()
        })
    }

    #[test]
    fn a_file_system_without_locks_is_no_error_but_a_broken_one_is() {
        let file = tempfile::tempfile().unwrap();
        for errno in [ENOSYS, ENOLCK, ENOTSUP] {
            refusing(SYS_flock, errno, || try_lock(&file)).unwrap();
        }
        let broken = refusing(SYS_flock, EIO, || try_lock(&file));
        assert!(matches!(broken, Err(TryLockError::Error(_))));
    }

    #[test]
    fn permissions_are_kept_and_a_refused_fchmod_opens_nothing_up() {
        for mode in [0o600, 0o640, 0o666, 0o755] {
            let (_folder, path) = saved();
            let mode_now = || path.metadata().unwrap().permissions().mode() & 0o777;
            fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
            save(&path, "second").unwrap();
            assert_eq!(mode_now(), mode);
            refusing(SYS_fchmod, EPERM, || save(&path, "third")).unwrap();
            assert_eq!(mode_now() & !mode, 0);
            assert_alone_with(&path, "third");
        }
    }

    #[test]
    fn a_file_system_that_cannot_flush_is_no_error_but_a_broken_one_is() {
        let (_folder, path) = saved();
        assert!(refusing(SYS_fsync, EIO, || save(&path, "second")).is_err());
        assert_alone_with(&path, "first");
        for errno in [EINVAL, ENOTSUP] {
            refusing(SYS_fsync, errno, || save(&path, "second")).unwrap();
            assert_alone_with(&path, "second");
        }
    }

    #[test]
    fn the_folder_is_flushed_after_the_rename() {
        let (folder, path) = saved();
        let folder = folder.path().canonicalize().unwrap();
        let outcome = on_a_new_thread(|| {
            write_atomically(&path, |file| {
                let mut open = fs::read_dir("/proc/self/fd")?.flatten();
                let link = open.find(|link| link.path().read_link().is_ok_and(|to| to == folder));
                let descriptor = link.unwrap().file_name().to_str().unwrap().parse().unwrap();
                refuse(SYS_fsync, Some(descriptor), EIO);
                file.write_all(b"second")
            })
        });
        assert_eq!(outcome.unwrap_err().raw_os_error(), Some(EIO));
        assert_alone_with(&path, "second");
    }
}
