//! How much memory a call may use.

use std::fmt;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Bytes, cgroup};

/// The share of free memory that one call may take by default.
const SAFE_SHARE: f64 = 0.6;

/// What is taken to be free on a system that does not say.
const ASSUMED_FREE_BYTES: u64 = 4 << 30;

/// Requests below this are granted without asking the system, which would take longer than they do.
const NEGLIGIBLE_BYTES: f64 = (32 << 20) as f64;

/// A request that was refused before allocating.
#[derive(Clone, PartialEq, thiserror::Error)]
#[error("{what} needs {needed} of memory, but only {allowed} is allowed")]
pub struct OutOfMemory {
    /// What the memory was for.
    pub what: String,
    /// How much it takes.
    pub needed: Bytes,
    /// How much a call may take.
    pub allowed: Bytes,
}

crate::debug_as_display!(OutOfMemory);

/// What one call may take by default: 60% of [`free_memory`].
pub fn default_budget() -> Bytes {
    Bytes(SAFE_SHARE * free_memory().0)
}

/// What the machine, the process's control groups and its `ulimit -v` leave free.
pub fn free_memory() -> Bytes {
    let machine = free_on_the_machine().unwrap_or(ASSUMED_FREE_BYTES);
    let limits = [cgroup::free_bytes(Path::new("/")), free_address_space()];
    Bytes(limits.into_iter().flatten().fold(machine, u64::min) as f64)
}

fn free_on_the_machine() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let free = if cfg!(target_vendor = "apple") {
        // What macOS calls available includes the pages that programs are using.
        system.total_memory().saturating_sub(system.used_memory())
    } else {
        system.available_memory()
    };
    (system.total_memory() > 0).then_some(free)
}

/// The bytes that `ulimit -v` leaves, if it is set.
pub(crate) fn free_address_space() -> Option<u64> {
    let limit = cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::As).current,
        _ => None::<u64>,
    }?;
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    Some(limit.saturating_sub(system.process(pid)?.virtual_memory()))
}

/// Refuses `bytes` for `what` if they exceed [`default_budget`].
pub fn ensure_fits(bytes: f64, what: impl fmt::Display) -> Result<(), OutOfMemory> {
    if bytes <= NEGLIGIBLE_BYTES {
        return Ok(());
    }
    let allowed = default_budget();
    if bytes <= allowed.0 {
        return Ok(());
    }
    Err(OutOfMemory { what: what.to_string(), needed: Bytes(bytes), allowed })
}

/// Refuses now what [`ensure_fits`] would refuse once `held` bytes more are in use.
pub fn ensure_fits_beside(
    held: f64,
    bytes: f64,
    what: impl fmt::Display,
) -> Result<(), OutOfMemory> {
    ensure_fits(bytes + SAFE_SHARE * held, what)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_impossible_is_refused_and_the_modest_is_not() {
        assert_eq!(ensure_fits(1e8, "a matrix"), Ok(()));
        let message = ensure_fits(2f64.powi(60), "a matrix").unwrap_err().to_string();
        assert!(message.starts_with("a matrix needs 1.0 EiB of memory"), "{message}");
    }
}
