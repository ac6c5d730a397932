//! The memory that Linux's control groups leave free, as in a container or a Slurm job.
//!
//! sysinfo's figures will not do: they count either the page cache as used, or none of the memory
//! of sibling groups and tmpfs, and there are none for a leaf without the memory controller.

use std::path::{Path, PathBuf};

/// The names that one version of the memory controller uses.
struct Version {
    limit_files: &'static [&'static str],
    usage_file: &'static str,
    /// The keys in `memory.stat` of caches that the kernel gives back on demand. The keys `file`
    /// and `cache` are not among them, because they include tmpfs.
    reclaimable: &'static [&'static str],
}

const V1: Version = Version {
    limit_files: &["memory.limit_in_bytes"],
    usage_file: "memory.usage_in_bytes",
    reclaimable: &["total_active_file", "total_inactive_file"],
};

const V2: Version = Version {
    // Above `memory.high` a process is not killed, but it is throttled almost to a halt.
    limit_files: &["memory.max", "memory.high"],
    usage_file: "memory.current",
    reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
};

/// Version 1 writes "no limit" as a number of bytes just below 2⁶³.
const UNLIMITED_BYTES: u64 = 1 << 62;

/// The fewest bytes that this process's group or any group above it has free, if one has a limit.
///
/// `root` is the folder that holds `proc` and `sys`.
pub(crate) fn free_bytes(root: &Path) -> Option<u64> {
    let (version, mount, group) = locate(root)?;
    group.ancestors().filter_map(|group| version.free_bytes(&mount.join(group))).min()
}

/// The version that controls memory, where it is mounted, and this process's group below that.
fn locate(root: &Path) -> Option<(Version, PathBuf, PathBuf)> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    // A line is "id:controllers:group". Version 2 names no controllers, and has the memory
    // controller only if version 1 does not.
    let memberships = read(&root.join("proc/self/cgroup"));
    let groups = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let in_v1 = groups().find(|(controllers, _)| has_memory(controllers));
    let (_, group) = in_v1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;

    // A line is "id parent device subtree mount-point … - type source options". A container's
    // subtree is often its own group.
    read(&root.join("proc/self/mountinfo")).lines().find_map(|line| {
        let (place, file_system) = line.split_once(" - ")?;
        let version = match file_system.split_once(' ')? {
            ("cgroup", rest) if in_v1.is_some() && has_memory(rest.split_once(' ')?.1) => V1,
            ("cgroup2", _) if in_v1.is_none() => V2,
            _ => return None,
        };
        let unescape = |path: &str| path.replace(r"\040", " ").replace(r"\134", r"\");
        let mut paths = place.split(' ').skip(3).map(unescape);
        let below = Path::new(group).strip_prefix(paths.next()?).ok()?;
        Some((version, root.join(paths.next()?.trim_start_matches('/')), below.to_owned()))
    })
}

impl Version {
    /// What the group in `folder` has free, if it has a limit. Its usage includes its descendants'.
    fn free_bytes(&self, folder: &Path) -> Option<u64> {
        let number = |file: &str| read(&folder.join(file)).trim().parse::<u64>().ok();
        let limits = self.limit_files.iter().filter_map(|file| number(file));
        let limit = limits.filter(|&limit| limit < UNLIMITED_BYTES).min()?;
        let statistics = read(&folder.join("memory.stat"));
        let used = statistics
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(key, _)| self.reclaimable.contains(key))
            .filter_map(|(_, bytes)| bytes.parse().ok())
            .fold(number(self.usage_file).unwrap_or(0), u64::saturating_sub);
        Some(limit.saturating_sub(used))
    }
}

/// The text of a file, which is empty if the file is missing.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;
    const MOUNT_V2: &str = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw";

    /// A made-up `/proc` and `/sys`.
    struct Machine(tempfile::TempDir);

    impl Machine {
        fn new(memberships: &str, mounts: &str) -> Self {
            let machine = Self(tempfile::tempdir().unwrap());
            machine.write("proc/self/cgroup", memberships);
            let disk = b"24 1 8:1 / /caf\xe9 rw - ext4 /dev/sda1 rw\n";
            machine.write("proc/self/mountinfo", [disk, mounts.as_bytes()].concat());
            machine
        }

        fn write(&self, path: &str, text: impl AsRef<[u8]>) {
            let path = self.0.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }

        /// Gives a group its files and the lines of its `memory.stat`, in MiB.
        fn group(&self, group: &str, files: &[(&str, u64)], statistics: &[(&str, u64)]) {
            for (file, mib) in files {
                self.set(group, file, &(mib * MIB).to_string());
            }
            let lines = statistics.iter().map(|(key, mib)| format!("{key} {}", mib * MIB));
            self.set(group, "stat", &Vec::from_iter(lines).join("\n"));
        }

        fn set(&self, group: &str, file: &str, text: &str) {
            self.write(&format!("sys/fs/cgroup/{group}/memory.{file}"), format!("{text}\n"));
        }

        fn free_mib(&self) -> Option<u64> {
            free_bytes(self.0.path()).map(|bytes| bytes / MIB)
        }
    }

    #[test]
    fn a_sibling_and_tmpfs_count_as_used_and_the_page_cache_does_not() {
        let machine = Machine::new("0::/job/task\n", MOUNT_V2);
        machine.group("job/task", &[("current", 10)], &[("anon", 10)]);
        machine.set("job/task", "max", "max");
        for (statistics, free) in [
            (&[("anon", 3896)][..], 200),
            (&[("anon", 10), ("file", 3886), ("shmem", 3886), ("inactive_anon", 3896)], 200),
            (&[("file", 3800), ("active_file", 800), ("inactive_file", 3000)], 4000),
        ] {
            machine.group("job", &[("max", 4096), ("current", 3896)], statistics);
            assert_eq!(machine.free_mib(), Some(free), "{statistics:?}");
        }
    }

    #[test]
    fn the_tightest_ancestor_decides_even_for_a_leaf_without_the_controller() {
        let machine = Machine::new("0::/user/job/leaf\n", MOUNT_V2);
        machine.write("sys/fs/cgroup/user/job/leaf/cgroup.procs", "1\n");
        assert_eq!(machine.free_mib(), None);
        machine.group("user/job", &[("max", 4096), ("current", 96)], &[]);
        assert_eq!(machine.free_mib(), Some(4000));
        machine.group("user", &[("max", 9000), ("current", 8000)], &[]);
        assert_eq!(machine.free_mib(), Some(1000));
        // The top of the mount has a limit where it is a container's own group.
        machine.group("", &[("max", 20_000), ("high", 8500), ("current", 8000)], &[]);
        assert_eq!(machine.free_mib(), Some(500));
        machine.group("user/job", &[("current", 5000)], &[]);
        assert_eq!(machine.free_mib(), Some(0));
    }

    #[test]
    fn version_1_is_found_beside_version_2_and_below_a_containers_mount() {
        let mounts = [
            MOUNT_V2,
            "31 30 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu",
            r"32 30 0:28 /a\040b\134x2d /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory",
        ];
        let memberships = "5:cpu:/\n4:memory:/a b\\x2d/task:1\n0::/\n";
        let machine = Machine::new(memberships, &mounts.join("\n"));
        machine.set("memory/task:1", "limit_in_bytes", "9223372036854771712");
        assert_eq!(machine.free_mib(), None);
        machine.group(
            "memory",
            &[("limit_in_bytes", 4096), ("usage_in_bytes", 3996)],
            &[("inactive_file", 7), ("total_cache", 3900), ("total_inactive_file", 100)],
        );
        assert_eq!(machine.free_mib(), Some(200));
        machine.group("memory/task:1", &[("limit_in_bytes", 50)], &[]);
        assert_eq!(machine.free_mib(), Some(50));
    }

    #[test]
    fn missing_or_garbled_files_mean_no_limit() {
        assert_eq!(free_bytes(tempfile::tempdir().unwrap().path()), None);
        assert_eq!(Machine::new("0::/job\n", "").free_mib(), None);
        assert_eq!(Machine::new(":\n0::", " - cgroup2 \n - ").free_mib(), None);
    }
}
