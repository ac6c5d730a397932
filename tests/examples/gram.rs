use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use qkernel::ndarray::ArrayRef2;
use qkernel::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use super::*;

/// The flags, rows and features of a job for each way of holding states.
pub const JOBS: [(&str, usize, usize); 3] = [
    ("--map iqp --bandwidth 0.3 --engine statevector", 200, 17),
    ("--map evo --steps 2 --bandwidth 0.3 --engine statevector --memory-gib 0.06", 120, 15),
    ("--map evo --steps 12 --bandwidth 0.05 --engine mps", 400, 20),
];

/// A folder with `x.npy`.
pub fn data(rows: usize, features: usize) -> (TempDir, Array2<f64>) {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), ChaCha8Rng::seed_from_u64(0));
    let x = Array2::from_shape_simple_fn((rows, features), || random.random_range(-2.0..2.0));
    ndarray_npy::write_npy(folder.path().join("x.npy"), &x).unwrap();
    (folder, x)
}

pub fn gram(folder: &TempDir, flags: &str) -> Command {
    let mut command = Command::new(example("gram"));
    command.current_dir(folder).env("RAYON_NUM_THREADS", "2").args(flags.split(' '));
    command.args(["--x", "x.npy", "--out", "k.npy"]);
    command
}

pub fn take_result(folder: &TempDir) -> Array2<f64> {
    let path = folder.path().join("k.npy");
    let result = ndarray_npy::read_npy(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    result
}

#[track_caller]
pub fn assert_same(found: &ArrayRef2<f64>, expected: &ArrayRef2<f64>, case: &str) {
    assert!(found.abs_diff_eq(expected, 1e-12), "{case}");
}

#[test]
fn it_writes_what_the_library_computes() {
    let (folder, x) = data(5, 3);
    let y = x.slice(s![..2, ..]).mapv(f64::sin);
    write_matrix(folder.path().join("y.csv"), &y).unwrap();
    let start = Array2::from_shape_fn((4, 2), |(q, k)| {
        Complex64::from_polar(0.5_f64.sqrt(), (q + k * q) as f64)
    });
    ndarray_npy::write_npy(folder.path().join("s.npy"), &start).unwrap();
    succeeds(&mut gram(
        &folder,
        "--map evo --bandwidth 0.4 --y y.csv --steps 3 --initial-state s.npy --memory-gib 0.5",
    ));
    let map = FeatureMap::evo(3).bandwidth(0.4).steps(3).initial_state(&start);
    assert_same(&take_result(&folder), &map.block(&x, &y).unwrap(), "EVO");
}

#[test]
fn an_error_is_one_message_and_writes_nothing() {
    let (folder, _) = data(3, 60);
    for (flags, cause) in [
        ("--map iqp --bandwidth -1", "bandwidth is -1"),
        ("--map iqp --bandwidth 1 --engine statevector", "needs"),
        ("--map iqp --bandwidth 0.01 --tolerance -1e-3", "tolerance"),
        ("--map rx --bandwidth 1 --y missing.npy", "missing.npy"),
        ("--map rx --bandwidth 1 --checkpoint x.npy", "checkpoint"),
        ("--map zz --bandwidth 1", "zz"),
    ] {
        fails(&mut gram(&folder, flags), cause);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_read_only_result_is_refused_before_any_work() {
    let (folder, _) = data(3, 2);
    let result = std::fs::File::create(folder.path().join("k.npy")).unwrap();
    let mut permissions = result.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    result.set_permissions(permissions).unwrap();
    fails(&mut gram(&folder, "--map rx --bandwidth 1 --checkpoint saved"), "read-only");
    assert!(!folder.path().join("saved").exists());
}

#[test]
fn a_process_killed_at_random_moments_still_ends_with_the_same_matrix() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (flags, rows, features) in JOBS {
        let (folder, _) = data(rows, features);
        let mut plain = gram(&folder, flags);
        let start = Instant::now();
        succeeds(&mut plain);
        let (full_time, expected) = (start.elapsed(), take_result(&folder));
        let mut resumable = gram(&folder, &format!("{flags} --checkpoint saved"));
        for _ in 0..4 {
            let mut child = resumable.stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(full_time.mul_f64(random.random_range(0.05..0.6)));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        succeeds(&mut resumable);
        assert_same(&take_result(&folder), &expected, flags);
    }
}

/// The same program under a shell that first runs `limits`.
#[cfg(target_os = "linux")]
fn limited(limits: &str, command: &Command) -> Command {
    let mut shell = Command::new("bash");
    shell
        .arg("-c")
        .arg(format!("{limits}; exec \"$0\" \"$@\""))
        .arg(command.get_program())
        .args(command.get_args());
    // Open MPI's own files would hit the limits first.
    shell.env("OMPI_MCA_ess_singleton_isolated", "1").env("RAYON_NUM_THREADS", "2");
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    shell
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_from_which_the_job_recovers() {
    let (folder, x) = data(300, 6);
    let mut command =
        gram(&folder, "--map iqp --bandwidth 0.3 --engine statevector --checkpoint saved");
    fails(&mut limited("trap '' XFSZ; ulimit -f 100", &command), "cannot be written");
    succeeds(&mut command);
    assert_same(
        &take_result(&folder),
        &FeatureMap::iqp(6).bandwidth(0.3).engine(Engine::Statevector).gram(&x).unwrap(),
        "IQP",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_cap_on_memory_what_is_too_large_is_refused() {
    let (folder, _) = data(20_000, 1);
    fails(
        &mut limited("ulimit -v 2000000", &gram(&folder, "--map rx --bandwidth 1")),
        "needs 3.0 GiB",
    );
    let (folder, _) = data(4, 26);
    let command = gram(&folder, "--map evo --bandwidth 1 --engine statevector --memory-gib 100");
    fails(&mut limited("ulimit -v 2000000", &command), "allowed");
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_cap_on_address_space_fewer_threads_give_the_same_matrix() {
    let (flags, rows, features) = JOBS[0];
    let (folder, _) = data(rows, features);
    let mut command = gram(&folder, flags);
    succeeds(&mut command);
    let expected = take_result(&folder);
    for kib in [8_000_000, 2_000_000] {
        // glibc allows eight arenas a core, so a large machine has one for every thread.
        let limits = format!("ulimit -v {kib}; export RAYON_NUM_THREADS=128 MALLOC_ARENA_MAX=128");
        succeeds(&mut limited(&limits, &command));
        assert_same(&take_result(&folder), &expected, &limits);
    }
}

#[test]
fn a_program_and_its_parameters_stand_in_for_the_map() {
    let ((folder, x), map) = (data(7, 3), FeatureMap::yz_cx(3, 2, 2).random_parameters(0));
    std::fs::write(folder.path().join("map.qasm"), map.to_qasm().unwrap()).unwrap();
    write_matrix(folder.path().join("t.npy"), &Array1::from(map.current_parameters().to_vec()))
        .unwrap();
    for (flag, c) in [("", 1.0), (" --bandwidth 0.3", 0.3)] {
        succeeds(&mut gram(&folder, &format!("--qasm map.qasm --parameters t.npy{flag}")));
        let expected = map.clone().bandwidth(c).gram(&x).unwrap().into_array();
        approx::assert_abs_diff_eq!(take_result(&folder), expected, epsilon = 1e-12);
    }
    fails(&mut gram(&folder, "--qasm map.qasm"), "must be 8 for this circuit; --parameters sets");
    fails(&mut gram(&folder, "--qasm map.qasm --parameters x.npy"), "parameters are a vector");
    fails(&mut gram(&folder, "--qasm map.qasm --map rx --bandwidth 1"), "cannot be used with");
    std::fs::write(folder.path().join("map.qasm"), "qubit q;\nmeasure q;").unwrap();
    fails(&mut gram(&folder, "--qasm map.qasm"), "map.qasm: line 2");
}
