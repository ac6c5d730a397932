"""Comparisons for qkernel-data."""

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Array, Comparison, Job, agreement, best_time, ours
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler


def correlated(rows: int, columns: int) -> Array:
    """Rows whose variances fall off as a power law, along random directions."""
    random = np.random.default_rng(0)
    rank = min(rows, columns)
    scores = random.normal(size=(rows, rank)) / np.arange(1, rank + 1) ** 0.6
    return np.asarray(scores @ random.normal(size=(rank, columns)) / np.sqrt(columns) + 0.5)


def pca(rows: int, columns: int, features: int, solvers: list[str]) -> Comparison:
    x = correlated(rows, columns)
    seconds, outputs = ours("data", "pca", {"x": x}, features=features)
    fits = {name: best_time(partial(PCA(features, svd_solver=name).fit, x)) for name in solvers}
    solver = min(fits, key=lambda name: fits[name][0])
    peer_seconds, fitted = fits[solver]
    difference = agreement(outputs["result"], fitted.components_, 1e-8)
    job = f"PCA of {rows:,} × {columns:,} to {features}"
    return Comparison(job, seconds, f"scikit-learn, {solver}", peer_seconds, 1, difference)


def pca_usual() -> Iterator[Comparison]:
    yield pca(12_000, 784, 22, ["covariance_eigh", "arpack", "full"])
    yield pca(3001, 2503, 20, ["covariance_eigh", "arpack"])


def pca_shapes() -> Iterator[Comparison]:
    yield pca(7, 3, 2, ["covariance_eigh", "full"])
    yield pca(1009, 67, 13, ["covariance_eigh"])
    yield pca(211, 5003, 17, ["arpack", "full"])
    yield pca(400_009, 31, 5, ["covariance_eigh"])


def transforms() -> Iterator[Comparison]:
    x = correlated(12_000, 784)
    fitted = PCA(22, svd_solver="covariance_eigh").fit(x)
    for rows in x[:1], x:
        seconds, outputs = ours("data", "project", {"x": x, "rows": rows}, features=22)
        peer_seconds, scores = best_time(partial(fitted.transform, rows))
        difference = agreement(outputs["result"], scores, 1e-8)
        job = f"Projecting {len(rows):,} × 784 on 22 components"
        yield Comparison(job, seconds, "scikit-learn", peer_seconds, 1, difference)
    seconds, outputs = ours("data", "standardise", {"x": x})
    peer_seconds, scaled = best_time(partial(StandardScaler().fit_transform, x))
    difference = agreement(outputs["result"], scaled, 1e-10)
    job = "Standardising 12,000 × 784"
    yield Comparison(job, seconds, "scikit-learn", peer_seconds, 1, difference)


def csv_table(
    what: str, x: Array, repeats: int, sep: str = ",", decimal: str = ".", quoting: int = 0
) -> Comparison:
    frame = pd.DataFrame(x).add_prefix("x")
    frame["label"] = np.random.default_rng(1).choice(["shirt", "dress", "coat"], len(x))
    text = frame.to_csv(index=False, sep=sep, decimal=decimal, quoting=quoting)
    header, body = text.split("\n", 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        size = path.write_text(f"{header}\n{body * repeats}")
        seconds, outputs = ours("data", "table", {}, path=str(path))
        peer_seconds, read = best_time(partial(pd.read_csv, path, sep=sep, decimal=decimal))
    difference = agreement(outputs["result"], read.drop(columns="label").to_numpy(), 1e-12)
    amount = f"{size / 1e6:.0f} MB" if size > 1e6 else f"{size} bytes"
    job = f"Reading {amount} of CSV, {what}"
    return Comparison(job, seconds, "pandas", peer_seconds, 0.5, difference)


def csv_usual() -> Iterator[Comparison]:
    yield csv_table("17-digit numbers", np.random.default_rng(0).normal(size=(10_000, 50)), 10)


def csv_shapes() -> Iterator[Comparison]:
    random = np.random.default_rng(0)
    yield csv_table("3 rows", random.normal(size=(3, 2)), 1)
    yield csv_table("pixels", random.integers(256, size=(1009, 784)), 11)
    narrow = random.normal(size=(50_021, 3)).round(3)
    yield csv_table("4 columns with decimal commas", narrow, 23, ";", ",")


def csv_quoted() -> Iterator[Comparison]:
    x = np.random.default_rng(0).normal(size=(20_011, 12)).round(4)
    yield csv_table("quoted labels", x, 10, quoting=csv.QUOTE_NONNUMERIC)
    yield csv_table("every cell quoted", x, 10, quoting=csv.QUOTE_ALL)


def one_hot() -> Iterator[Comparison]:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200_003, 6)).round(4)).add_prefix("x")
    for name in [*"abcdef", "label"]:
        frame[name] = random.choice(["private", "state", "self-employed", "none"], len(frame))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.to_csv(path, index=False)
        seconds, outputs = ours("data", "one-hot", {}, path=str(path))
        peer_seconds, read = best_time(
            lambda: pd.get_dummies(pd.read_csv(path).drop(columns="label")).to_numpy(float)
        )
    difference = agreement(outputs["result"], read, 1e-12)
    job = "Reading 200,003 rows, with 6 of 12 columns one-hot"
    yield Comparison(job, seconds, "pandas", peer_seconds, 0.5, difference)


def libsvm_table(rows: int, columns: int, filled: float) -> Comparison:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)).round(3) * (random.random((rows, columns)) < filled)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "table.svm")
        dump_svmlight_file(x, random.choice([-1, 1], len(x)), path, zero_based=False)
        seconds, outputs = ours("data", "table", {}, path=path)
        peer_seconds, read = best_time(lambda: load_svmlight_file(path)[0].toarray())
    difference = agreement(outputs["result"], read, 0)
    job = f"Reading {rows:,} × {columns:,} from LIBSVM, {100 * filled:g}% filled"
    return Comparison(job, seconds, "scikit-learn", peer_seconds, 0.5, difference)


def libsvm() -> Iterator[Comparison]:
    yield libsvm_table(100_003, 120, 0.12)
    yield libsvm_table(10_007, 5003, 0.002)


def files() -> Iterator[Comparison]:
    x = np.random.default_rng(0).normal(size=(12_000, 784))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "x.npy"
        np.save(path, x)
        seconds, outputs = ours("data", "matrix", {}, path=str(path))
        peer_seconds, read = best_time(partial(np.load, path))
        difference = agreement(outputs["result"], read, 0)
        yield Comparison("Reading 75 MB of NPY", seconds, "NumPy", peer_seconds, 1, difference)

        path = Path(folder) / "x.npz"
        np.savez(path, x=x)
        seconds, outputs = ours("data", "matrix", {}, path=str(path))
        peer_seconds, read = best_time(lambda: np.load(path)["x"])
        difference = agreement(outputs["result"], read, 0)
        yield Comparison("Reading 75 MB of NPZ", seconds, "NumPy", peer_seconds, 1, difference)

        path, x = Path(folder) / "x.csv", x[:1000]
        seconds, _ = ours("data", "write", {"x": x}, path=str(path))
        difference = agreement(np.loadtxt(path, delimiter=","), x, 0)
        peer_seconds, _ = best_time(partial(np.savetxt, path, x, fmt="%.17g", delimiter=","))
        job = "Writing 1,000 × 784 as CSV"
        yield Comparison(job, seconds, "NumPy", peer_seconds, 1, difference)


JOBS: dict[str, Job] = {
    "data-pca-usual": pca_usual,
    "data-pca-shapes": pca_shapes,
    "data-transforms": transforms,
    "data-csv-usual": csv_usual,
    "data-csv-shapes": csv_shapes,
    "data-csv-quoted": csv_quoted,
    "data-csv-one-hot": one_hot,
    "data-libsvm": libsvm,
    "data-files": files,
}
