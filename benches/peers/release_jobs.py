"""Comparisons with the last release, which is built beside this tree and runs the same driver.

QKERNEL_DATA_DIR names a folder with `kmnist-test-imgs.npz`, `sonar.csv` and
`SN_67floats_preprocessed.npy`. The jobs on those are left out without it, and so is the one on
Fashion-MNIST's pixels without Debian's `dataset-fashion-mnist`.
"""

import functools
import gzip
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, Array, Comparison, Job, agreement, ours_in
from sim_jobs import fashion, haar_qubits, normal
from sklearn.datasets import load_breast_cancer, load_digits

RELEASE = "009e878"
DATA = Path(os.environ.get("QKERNEL_DATA_DIR", ""))
FASHION_IMAGES = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")
IDX_HEADER_BYTES = 16


@functools.cache
def release() -> Path:
    tree = ROOT / "target" / f"release-{RELEASE}"
    if not tree.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, tree], check=True)
        subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=tree, check=True)
    shutil.copytree(ROOT / "benches/peers/ours", tree / "benches/peers/ours", dirs_exist_ok=True)
    return tree


def gram(
    name: str, x: Array, c: float, target: float, kind: str = "iqp", steps: int = 1
) -> Comparison:
    inputs = {"x": x, "start": haar_qubits(x.shape[1] + 1)}
    (before, old), (now, new) = (
        ours_in(tree, "sim", "gram", inputs, kind=kind, bandwidth=c, steps=steps)
        for tree in (release(), ROOT)
    )
    job = f"{name}, c = {c}, in {new['peak-mib']:.0f} MiB"
    peer = f"{RELEASE}, in {old['peak-mib']:.0f} MiB"
    # Each side is within the tolerance of the truth.
    return Comparison(job, now, peer, before, target, agreement(new["result"], old["result"], 2e-9))


def tuning(name: str, learner: str, x: Array, y: Array, target: float) -> Comparison:
    """The two searches differ, so their choices are shown, and need not agree."""
    inputs = {"x": x.astype(float), "y": y.astype(float)}
    (before, old), (now, new) = (
        ours_in(tree, "learn", f"{learner}-tune", inputs) for tree in (release(), ROOT)
    )
    found, was = (f"{best[1]:.4g} at c = {best[0]:g}" for best in (new["best"], old["best"]))
    difference = abs(new["best"][1] - old["best"][1])
    return Comparison(f"{name}: {found}", now, f"{RELEASE}: {was}", before, target, difference)


def learning_bandwidths() -> Iterator[Comparison]:
    for qubits, c in [(16, 0.05), (22, 0.05), (22, 0.1)]:
        yield gram(f"IQP, {qubits} qubits", fashion(qubits), c, 3)


def small() -> Iterator[Comparison]:
    for qubits in (4, 6, 8, 10):
        yield gram(f"IQP, {qubits} qubits, 200 rows", fashion(qubits, 200), 0.1, 2)


def pixels(name: str, images: Array) -> Iterator[Comparison]:
    yield gram(f"IQP, 200 images of {name}", images.reshape(-1, 784)[:200] / 255, 0.01, 1.5)


def fashion_pixels() -> Iterator[Comparison]:
    content = gzip.decompress(FASHION_IMAGES.read_bytes())
    return pixels("Fashion-MNIST", np.frombuffer(content, np.uint8, offset=IDX_HEADER_BYTES))


def kuzushiji_pixels() -> Iterator[Comparison]:
    return pixels("Kuzushiji-MNIST", np.load(DATA / "kmnist-test-imgs.npz")["arr_0"])


def tables() -> Iterator[Comparison]:
    for name, table in [("breast cancer", load_breast_cancer()), ("digits", load_digits())]:
        yield tuning(f"SVM tuning, {name}", "svm", table.data, table.target, 2)


def sonar() -> Iterator[Comparison]:
    table = pd.read_csv(DATA / "sonar.csv", header=None)
    x, y = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].factorize()[0]
    yield tuning("SVM tuning, sonar", "svm", x, y, 5)


def ridge() -> Iterator[Comparison]:
    columns = normal(4000, 9)
    x, noise = columns[:, :-1], 0.1 * columns[:, -1]
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2 + noise
    yield tuning("Ridge tuning, 4,000 rows of 8 features", "ridge", x, y, 2)
    # These are searched twice: standardised, and as they are.
    yield tuning("The same, in other units", "ridge", x * np.linspace(0.5, 2, 8), y, 2)


def untuned() -> Iterator[Comparison]:
    for qubits, c in [(12, 0.05), (14, 0.05), (18, 0.1), (20, 0.02), (26, 0.05), (30, 0.02)]:
        yield gram(f"IQP, {qubits} qubits", fashion(qubits), c, 0)
    for rows in (50, 211, 3001):
        yield gram(f"IQP, 19 qubits, {rows:,} rows", normal(rows, 19), 0.05, 0)
    yield gram("EVO, 20 features, 10 steps", fashion(20), 0.05, 0, "evo", 10)


def plasticc() -> Iterator[Comparison]:
    x = np.load(DATA / "SN_67floats_preprocessed.npy")[:1000]
    for qubits, c in [(17, 0.1), (21, 0.05), (28, 0.03)]:
        yield gram(f"IQP, PLAsTiCC, {qubits} qubits", x[:, :qubits], c, 0)


JOBS: dict[str, Job] = {
    "release-gram": learning_bandwidths,
    "release-small": small,
    "release-tables": tables,
    "release-ridge": ridge,
    "release-untuned": untuned,
}
if "QKERNEL_DATA_DIR" in os.environ:
    JOBS["release-pixels-kuzushiji"] = kuzushiji_pixels
    JOBS["release-sonar"] = sonar
    JOBS["release-plasticc"] = plasticc
if FASHION_IMAGES.exists():
    JOBS["release-pixels-fashion"] = fashion_pixels
