//! The `gram` example under `mpirun`, on this machine.

use qkernel::prelude::{Engine, FeatureMap};

use super::gram::{JOBS, assert_same, data, gram, take_result};
use super::*;

/// One `mpirun` with a number of ranks for each command.
fn mpirun(parts: &[(usize, &Command)]) -> Command {
    let mut mpirun = Command::new("mpirun");
    mpirun.args("--allow-run-as-root --oversubscribe --timeout 120 --mca btl self,vader --mca oob_tcp_if_include lo".split(' '));
    mpirun.current_dir(parts[0].1.get_current_dir().unwrap()).env("RAYON_NUM_THREADS", "1");
    for (index, (ranks, command)) in parts.iter().enumerate() {
        mpirun.args((index > 0).then_some(":")).arg("-np").arg(ranks.to_string());
        mpirun.arg(command.get_program()).args(command.get_args());
    }
    mpirun
}

#[test]
fn one_two_and_three_ranks_agree() {
    let small = [
        ("--map rx --bandwidth 0.3", 100, 5),
        ("--map iqp --bandwidth 1", 2, 3),
        ("--map evo --steps 2 --bandwidth 1 --engine statevector", 50, 12),
    ];
    for (flags, rows, features) in JOBS.into_iter().chain(small) {
        let (folder, _) = data(rows, features);
        let results = [1, 2, 3].map(|ranks| {
            let output = succeeds(&mut mpirun(&[(ranks, &gram(&folder, flags))]));
            assert_eq!(output.lines().count(), 1);
            take_result(&folder)
        });
        results[1..].iter().for_each(|result| assert_same(result, &results[0], flags));
    }
}

#[test]
fn graded_amplitudes_keep_their_bound_on_any_number_of_ranks() {
    let (folder, x) = data(150, 15);
    let exact = FeatureMap::iqp(15).bandwidth(0.05).engine(Engine::Statevector).gram(&x).unwrap();
    for ranks in [1, 2, 3] {
        let flags =
            format!("--map iqp --bandwidth 0.05 --engine graded --checkpoint saved-{ranks}");
        succeeds(&mut mpirun(&[(ranks, &gram(&folder, &flags))]));
        assert!(take_result(&folder).abs_diff_eq(&exact, 1e-9));
    }
}

#[test]
fn a_checkpoint_goes_on_with_another_number_of_ranks() {
    for (flags, rows, features) in JOBS {
        let (folder, _) = data(2 * rows, features);
        succeeds(&mut gram(&folder, flags));
        let expected = take_result(&folder);
        let command = gram(&folder, &format!("{flags} --checkpoint saved"));
        let saves = || {
            let files = folder.path().join("saved").read_dir().into_iter().flatten().flatten();
            files.filter(|file| file.file_name().to_string_lossy().starts_with("entries-")).count()
        };
        let mut first =
            mpirun(&[(3, &command)]).stderr(std::process::Stdio::null()).spawn().unwrap();
        while saves() < 2 && first.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("pkill").args(["-KILL", "-P", &first.id().to_string()]).status().unwrap();
        first.wait().unwrap();
        assert!(saves() > 0);
        succeeds(&mut mpirun(&[(2, &command)]));
        assert_same(&take_result(&folder), &expected, flags);
    }
}

#[test]
fn an_error_on_one_rank_ends_all() {
    let (flags, rows, features) = JOBS[0];
    let (folder, _) = data(rows, features);
    let sound = gram(&folder, flags);
    for (flaw, cause) in [
        ("--y missing.npy", "missing.npy"),
        ("--tolerance 2", "rank 2 failed: the tolerance"),
        ("--y x.npy", "different data"),
    ] {
        fails(&mut mpirun(&[(2, &sound), (1, &gram(&folder, &format!("{flags} {flaw}")))]), cause);
    }
    // Rank 1 cannot save, which it finds out in the middle of the job.
    let saving = gram(&folder, &format!("{flags} --checkpoint saved"));
    let lost = gram(&folder, &format!("{flags} --checkpoint x.npy/nowhere"));
    fails(&mut mpirun(&[(1, &saving), (1, &lost)]), "rank 1 failed: the checkpoint folder");
}
