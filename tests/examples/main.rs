//! The example programs, run as processes.

mod gram;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(unix)]
mod slurm;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::OnceLock;

/// Builds the examples as this test was built, which `cargo test` has usually done already.
fn example(name: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let build = || {
        let optional = [
            ("--features=mpi", cfg!(feature = "mpi")),
            ("--features=lapack", cfg!(feature = "lapack")),
            ("--release", !cfg!(debug_assertions)),
        ];
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--example=gram", "--example=bandwidth", "--example=tune"]);
        assert!(
            cargo
                .args(optional.iter().filter(|flag| flag.1).map(|flag| flag.0))
                .status()
                .unwrap()
                .success()
        );
        std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples")
    };
    FOLDER.get_or_init(build).join(name)
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn fails(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{command:?}: {}, {message}",
        output.status
    );
    assert!(
        message.matches("error: ").count() == 1 && message.contains(cause),
        "{command:?}: {message}"
    );
}

#[test]
fn bandwidth_finds_that_small_bandwidths_learn() {
    let output = succeeds(Command::new(example("bandwidth")).args(["--features", "8"]));
    let best = output.lines().filter_map(|line| {
        line.strip_prefix("best bandwidth for ")?.split(' ').nth(1)?.parse::<f64>().ok()
    });
    assert_eq!(best.filter(|&c| c < 0.5).count(), 2, "{output}");
    fails(Command::new(example("bandwidth")).args(["--features", "0"]), "0");
}

#[test]
fn tune_ends_with_the_balanced_accuracy() {
    let folder = tempfile::tempdir().unwrap();
    for (name, rows) in [("train.csv", 0..60), ("test.csv", 60..90)] {
        let line = |i: i32| {
            format!("{};{};{}\n", 100 * (i % 2) + i % 7, i % 5, ["cat", "dog"][i as usize % 2])
        };
        std::fs::write(
            folder.path().join(name),
            format!("size;age;animal\n{}", rows.map(line).collect::<String>()),
        )
        .unwrap();
    }
    let tune = |label| {
        let mut command = Command::new(example("tune"));
        command
            .current_dir(&folder)
            .args("--map iqp --train train.csv --test test.csv --label".split(' '))
            .arg(label);
        command
    };
    assert!(succeeds(&mut tune("animal")).ends_with("\nbalanced accuracy 1.000\n"));
    let learned = succeeds(tune("animal").arg("--learn-bandwidths"));
    assert!(
        learned.contains("weigh each column") && learned.ends_with("accuracy 1.000\n"),
        "{learned}"
    );
    fails(&mut tune("species"), "species");
}

#[test]
fn tune_names_its_columns_and_the_flags_that_mend_a_table() {
    let folder = tempfile::tempdir().unwrap();
    let line = |i: usize| {
        let age = if i.is_multiple_of(10) { "NA".into() } else { (i % 7).to_string() };
        format!("{i},{age},{},{}\n", ["bark", "purr"][i / 20], ["dog", "cat"][i / 20])
    };
    let text = format!("No,age,sound,animal\n{}", (0..40).map(line).collect::<String>());
    std::fs::write(folder.path().join("a.csv"), text).unwrap();
    let tune = |flags: &str| {
        let mut command = Command::new(example("tune"));
        let arguments = format!("--map rx --train a.csv --test a.csv --label animal {flags}");
        command.current_dir(&folder).args(arguments.split_whitespace());
        command
    };
    fails(&mut tune(""), "set `--drop-missing` to drop such rows, or `--fill-missing` to fill");
    fails(&mut tune("--drop-missing"), "set `--one-hot`");
    let columns = "using 3 column(s): age, sound=bark, sound=purr\nleft out: No\n";
    for (flag, rows) in
        [("--drop-missing", "dropped 4 of 40 training"), ("--fill-missing", "on 40")]
    {
        let output = succeeds(tune("--one-hot").arg(flag));
        assert!(output.starts_with(columns) && output.contains(rows), "{output}");
        assert!(output.ends_with("\nbalanced accuracy 1.000\n"), "{output}");
    }
}
