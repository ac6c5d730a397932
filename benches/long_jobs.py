"""What checkpoints cost and save, and what a second MPI rank gains. Needs NumPy and Open MPI."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
GRAM = ROOT / "target/release/examples/gram"
MPIRUN = "mpirun --allow-run-as-root --mca btl self,vader -x RAYON_NUM_THREADS=1 -np".split()

# A name, the flags, and the rows and features.
JOBS = [
    ("IQP, 19 qubits, in slices", "--map iqp --bandwidth 1", 700, 19),
    ("EVO, 18 qubits, in 0.5 GiB", "--map evo --steps 4 --bandwidth 1 --memory-gib 0.5", 500, 17),
    ("EVO, 17 qubits, all in memory", "--map evo --steps 40 --bandwidth 1", 1000, 16),
    ("EVO, 41 qubits, matrix products", "--map evo --steps 40 --bandwidth 0.05", 1200, 40),
]


def seconds(command: list[str], folder: Path, kill_after: float | None = None) -> float:
    start = time.perf_counter()
    try:
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=kill_after)
    except subprocess.TimeoutExpired:
        pass
    return time.perf_counter() - start


def measure(flags: str, folder: Path) -> list[str]:
    plain = [str(GRAM), *flags.split(), "--x", "x.npy", "--out", "k.npy"]
    saving = [*plain, "--checkpoint", "saved"]
    without, saved = [], []
    for _ in range(2):
        without.append(seconds(plain, folder))
        saved.append(seconds(saving, folder))
        shutil.rmtree(folder / "saved")
    expected = np.load(folder / "k.npy")

    def checked(command: list[str]) -> float:
        elapsed = seconds(command, folder)
        np.testing.assert_allclose(np.load(folder / "k.npy"), expected, rtol=0, atol=1e-12)
        return elapsed

    seconds(saving, folder, kill_after=0.7 * min(saved))
    rest = checked(saving)
    one, two = (checked([*MPIRUN, ranks, *plain]) for ranks in "12")
    cost = min(saved) / min(without) - 1
    return [
        f"{min(without):.1f} s",
        f"{cost:+.0%}",
        f"{rest / min(saved):.0%}",
        f"{one / two:.2f}×",
    ]


def main() -> None:
    build = "cargo build --quiet --release --example gram --features mpi"
    subprocess.run(build.split(), cwd=ROOT, check=True)
    print("| Job | Time | With a checkpoint | Rest after a kill at 70% | Two ranks over one |")
    print("|---|--:|--:|--:|--:|")
    for name, flags, rows, features in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "x.npy"), np.random.default_rng(0).normal(size=(rows, features)))
            cells = [f"{name}, {rows:,} rows", *measure(flags, Path(folder))]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
