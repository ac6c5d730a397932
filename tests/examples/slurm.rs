//! The manual's Slurm script, with stand-ins for the programs that it calls.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// An `mpirun` that is still at work when Slurm's signal comes, and ends soon after the script.
const OUT_OF_TIME: &str = "sleep 1; kill -USR1 $PPID
    for _ in $(seq 200); do kill -0 $PPID 2>/dev/null || exit; sleep 0.1; done
    echo 'the time limit ended the job' >> log";

fn script() -> &'static str {
    let page = include_str!("../../docs/long-jobs.md");
    page.split("```").find(|block| block.contains("#SBATCH")).unwrap().strip_prefix("sh\n").unwrap()
}

/// Runs the script after so many `restarts`, and gives its exit code and its calls of `scontrol`.
fn run(mpirun: &str, restarts: Option<u32>) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in [("mpirun", mpirun), ("scontrol", "echo \"$@\" >> log")] {
        let path = folder.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut bash = Command::new("bash");
    bash.args(["-c", script()]).current_dir(&folder).env_clear();
    bash.env("PATH", format!("{}:/usr/bin:/bin", folder.path().display()));
    bash.env("SLURM_JOB_ID", "42");
    bash.envs(restarts.map(|count| ("SLURM_RESTART_COUNT", count.to_string())));
    let code = bash.status().unwrap().code();
    (code, fs::read_to_string(folder.path().join("log")).unwrap_or_default())
}

#[test]
fn only_a_job_that_is_out_of_time_is_requeued_and_not_for_ever() {
    assert!(script().contains("#SBATCH --requeue --signal=B:USR1@"));
    assert_eq!(run("exit 0", None), (Some(0), String::new()));
    assert_eq!(run("exit 3", None), (Some(3), String::new()));
    for restarts in [None, Some(8)] {
        assert_eq!(run(OUT_OF_TIME, restarts).1, "requeue 42\n");
    }
    let (code, calls) = run(OUT_OF_TIME, Some(9));
    assert!(code != Some(0) && calls.is_empty(), "{code:?}, {calls}");
}
