//! Stopping and going on, and folders that must not be used.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use qkernel::sim::Job;

use super::*;

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn results_file(folder: &Path) -> Option<PathBuf> {
    contents(folder)
        .into_keys()
        .find(|path| path.file_name().unwrap().to_str().unwrap().starts_with("entries-"))
}

/// Runs `job` slowly, so that a save falls due, and cancels it after the first.
pub fn interrupt(job: &Job, folder: &Path) {
    let (button, watched, waited) = (Control::new(), folder.to_owned(), AtomicBool::new(false));
    let control = button.clone().on_progress(move |_| {
        if !waited.swap(true, Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(120));
        }
        if results_file(&watched).is_some() {
            button.cancel();
        }
    });
    assert_refused(job.clone().control(&control).checkpoint(folder).run(), &["cancelled"]);
}

/// One small job for each way of holding states. The data are a formula, as fixtures depend on them.
fn jobs() -> [(&'static str, Job); 5] {
    let x = |rows, features| {
        Array2::from_shape_fn((rows, features), |(i, j)| {
            ((i * 31 + j * j * 7) % 23) as f64 / 8.0 - 1.4
        })
    };
    let threads = rayon::current_num_threads() as f64;
    let dense =
        |map: FeatureMap| map.engine(Engine::Statevector).memory_gib(0.002 + 0.0025 * threads);
    [
        ("closed-form", FeatureMap::rx(3).job(&x(30, 3))),
        ("sliced", dense(FeatureMap::iqp(16)).job(&x(12, 16))),
        ("streamed", dense(FeatureMap::evo(15)).job(&x(9, 15)).against(&x(14, 15))),
        ("mps", FeatureMap::evo(5).steps(3).engine(Engine::Mps).job(&x(26, 5))),
        ("projected", ProjectedKernel::new(FeatureMap::iqp(4)).job(&x(30, 4))),
    ]
}

#[test]
fn a_stopped_job_goes_on_to_the_same_matrix_and_a_finished_one_is_read() {
    for (name, job) in jobs() {
        let (folder, expected) = (tempfile::tempdir().unwrap(), job.run().unwrap());
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        interrupt(&job, folder.path());
        let resumed = job.clone().checkpoint(&folder).run().unwrap();
        assert_within(&resumed, &expected, 0.0, name);
        assert_eq!(resumed.error_bound(), expected.error_bound());

        let finished = contents(folder.path());
        assert_eq!(finished.len(), 4, "{:?}", finished.keys());
        let idle = Control::new().on_progress(|progress| assert_eq!(progress.fraction, 1.0));
        assert_eq!(job.control(&idle).checkpoint(&folder).run().unwrap().view(), resumed.view());
        assert_eq!(contents(folder.path()), finished);
    }
}

#[test]
fn unfinished_folders_of_format_1_go_on() {
    for (name, job) in jobs() {
        let fixture =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sim/checkpoints-v1").join(name);
        let folder = tempfile::tempdir().unwrap();
        for (path, bytes) in contents(&fixture) {
            fs::write(folder.path().join(path.file_name().unwrap()), bytes).unwrap();
        }
        // Saved results count only if they name the job as this release would.
        let named_job = || {
            let file = fs::read(results_file(folder.path()).unwrap()).unwrap();
            String::from_utf8(file[32..][..73].to_vec()).unwrap()
        };
        let before = named_job();
        assert!(before.starts_with(r#"{"job":""#));
        assert_within(
            &job.clone().checkpoint(&folder).run().unwrap(),
            &job.run().unwrap(),
            0.0,
            name,
        );
        assert_eq!(named_job(), before);
    }
}

#[test]
fn damage_never_gives_a_wrong_matrix() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let [.., (_, job), _] = jobs();
    let (folder, expected) = (tempfile::tempdir().unwrap(), job.run().unwrap());
    interrupt(&job, folder.path());
    let mut sound = contents(folder.path());
    sound.retain(|_, bytes| !bytes.is_empty());
    let mut finished = 0;
    for _ in 0..150 {
        contents(folder.path()).keys().for_each(|path| fs::remove_file(path).unwrap());
        sound.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        let (path, bytes) = sound.iter().nth(random.random_range(0..sound.len())).unwrap();
        let reach = if random.random() { bytes.len() } else { 200 };
        let (mut bytes, at) = (bytes.clone(), random.random_range(0..reach));
        match random.random_range(0..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.random_range(0..8),
            // A crash between writing one file and removing another leaves tiles in both.
            _ => {
                _ = fs::copy(
                    results_file(folder.path()).unwrap(),
                    folder.path().join("entries-twin.qkc"),
                )
                .unwrap()
            }
        }
        fs::write(path, bytes).unwrap();
        match job.clone().checkpoint(&folder).run() {
            Ok(gram) => {
                assert_within(&gram, &expected, 0.0, path.display());
                finished += 1;
            }
            refused => {
                assert!(path.ends_with("job.qkc"));
                assert_refused(refused, &["unreadable job.qkc"]);
            }
        }
    }
    assert!(finished > 75, "only {finished} damaged folders were finished");
}

#[test]
fn a_folder_of_another_job_or_a_running_one_is_refused_and_left_untouched() {
    let (folder, x, map) = (tempfile::tempdir().unwrap(), rows(30, 4, 0), FeatureMap::iqp(4));
    let rival = map.job(&x).checkpoint(&folder);
    let control =
        Control::new().on_progress(move |_| assert_refused(rival.run(), &["running job"]));
    map.job(&x).control(&control).checkpoint(&folder).run().unwrap();
    let before = contents(folder.path());
    let others = [
        (map.job(&rows(30, 4, 1)), "other data"),
        (map.job(&x).against(&x), "other data"),
        (map.clone().bandwidth(0.5).job(&x), "bandwidth"),
        (map.clone().layers(3).job(&x), "another map"),
        (ProjectedKernel::new(map.clone()).job(&x), "another map"),
        (map.clone().tolerance(1e-3).job(&x), "other settings"),
    ];
    for (job, cause) in others {
        assert_refused(job.checkpoint(&folder).run(), &[cause]);
    }
    assert_eq!(contents(folder.path()), before);

    let manifest = folder.path().join("job.qkc");
    let mut newer = before[&manifest].clone();
    newer[12] = 2;
    fs::write(manifest, newer).unwrap();
    assert_refused(map.job(&x).checkpoint(&folder).run(), &["version 2"]);
}
