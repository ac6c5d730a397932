"""Comparisons for qkernel-spectra and qkernel-theory."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from harness import Array, Comparison, Job, agreement, best_time, ours
from numpy.typing import ArrayLike
from scipy import linalg, optimize, special
from scipy.sparse.linalg import eigsh

EVD = 'SciPy `eigh(driver="evd")`'
NEWTON = "NumPy and SciPy `newton`"


def rbf_gram(rows: int, gamma: float = 0.05) -> Array:
    """A Gaussian kernel on 20 features, with a spectrum like that of a tuned quantum kernel."""
    x = np.random.default_rng(0).normal(size=(rows, 20))
    squares = (x * x).sum(axis=1)
    return np.asarray(np.exp(-gamma * (np.add.outer(squares, squares) - 2 * (x @ x.T))))


def compare(
    title: str,
    job: str,
    inputs: Mapping[str, Array],
    peer: tuple[str, Callable[[], ArrayLike]],
    target: float = 2,
    within: float = 1e-9,
    **settings: object,
) -> Comparison:
    """One row. The answers must agree to `within` of the largest number in them."""
    seconds, outputs = ours("spectra", job, inputs, **settings)
    peer_seconds, expected = best_time(peer[1])
    scale = np.max(np.abs(np.asarray(expected)))
    difference = agreement(outputs["answer"] / scale, expected / scale, within)
    return Comparison(title, seconds, peer[0], peer_seconds, target, difference)


def weights(*sizes: int) -> Iterator[Comparison]:
    def peer(gram: Array, y: Array) -> Array:
        values, vectors = linalg.eigh(gram, driver="evd")
        powers = np.cumsum((y @ vectors)[::-1] ** 2)
        return np.concatenate([values[::-1] / len(y), powers / powers[-1]])

    for rows in sizes:
        inputs = {"gram": rbf_gram(rows), "y": np.random.default_rng(1).normal(size=rows)}
        title = f"Eigenvalues and target weights, {rows:,} rows"
        yield compare(title, "weights", inputs, (EVD, partial(peer, **inputs)))


def vectors(*sizes: int) -> Iterator[Comparison]:
    def peer(gram: Array) -> Array:
        return np.asarray(linalg.eigh(gram, driver="evd")[0][::-1])

    for rows in sizes:
        gram = rbf_gram(rows)
        title = f"Eigenvalues and eigenvectors, {rows:,} rows"
        yield compare(title, "vectors", {"gram": gram}, (EVD, partial(peer, gram)), target=1)


def largest() -> Iterator[Comparison]:
    def peer(gram: Array, count: int) -> Array:
        values = eigsh(gram, count, which="LA", return_eigenvectors=False)
        return np.asarray(np.sort(values)[::-1] / len(gram))

    for rows, count in [(5000, 1), (211, 1), (2003, 10)]:
        gram = rbf_gram(rows)
        what = "The largest eigenvalue" if count == 1 else f"The {count} largest eigenvalues"
        scipy = ("SciPy `eigsh`", partial(peer, gram, count))
        yield compare(f"{what}, {rows:,} rows", "largest", {"gram": gram}, scipy, count=count)


def measures() -> Iterator[Comparison]:
    rows = 1500
    gram, other = rbf_gram(rows), rbf_gram(rows, gamma=0.2)
    both = {"gram": gram, "other": other}
    noise = np.random.default_rng(2).normal(scale=0.01, size=gram.shape)
    noisy = gram + noise + noise.T

    def geometric() -> Array:
        top = linalg.eigh(other, gram, eigvals_only=True, subset_by_index=[rows - 1, rows - 1])
        return np.asarray(np.sqrt(top))

    def alignment() -> float:
        a, b = (k - k.mean(axis=0) - k.mean(axis=1)[:, None] + k.mean() for k in (gram, other))
        return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b)))

    def concentration() -> list[float]:
        off_diagonal = gram.ravel()[1:].reshape(rows - 1, rows + 1)[:, :-1]
        return [off_diagonal.mean(), off_diagonal.var()]

    def clip() -> Array:
        values, vectors = linalg.eigh(noisy, driver="evd")
        root = vectors[:, values < 0] * np.sqrt(-values[values < 0])
        return np.asarray((noisy + root @ root.T)[0])

    size = f"{rows:,} rows"
    yield compare(f"Geometric difference, {size}", "geometric", both, ("SciPy `eigh`", geometric))
    yield compare(f"Centred alignment, {size}", "alignment", both, ("NumPy", alignment))
    title = f"Off-diagonal mean and variance, {size}"
    yield compare(title, "concentration", {"gram": gram}, ("NumPy", concentration))
    yield compare(f"Repair by clipping, {size}", "clip", {"gram": noisy}, (EVD, clip), target=1)


def newton_curve(
    eigenvalues: Array, traces: Array, powers: Array, outside: float, ridge: float, samples: Array
) -> Array:
    """The replica curve, with each root started from the one before."""

    def residual(kappa: float, signals: Array) -> float:
        return float(kappa - ridge - kappa * (traces @ (1 / (signals + kappa))))

    def slope(kappa: float, signals: Array) -> float:
        return float(1 - traces @ (signals / (signals + kappa) ** 2))

    kappa, errors = ridge + traces.sum(), []
    for count in samples:
        signals = count * eigenvalues
        kappa = optimize.newton(residual, kappa, slope, (signals,), tol=1e-300, rtol=1e-9)
        bias = powers @ (kappa / (signals + kappa)) ** 2
        errors.append((bias + outside) / slope(kappa, signals))
    return np.array(errors)


def curves() -> Iterator[Comparison]:
    for modes, points, target in [(5000, 100, 10), (13, 1, 2), (50021, 37, 2)]:
        eigenvalues, powers = (np.arange(1.0, modes + 1) ** -decay for decay in (1.5, 2.0))
        samples = np.geomspace(2, 0.8 * modes, points)
        peer = partial(newton_curve, eigenvalues, eigenvalues, powers, 0.0, 1e-3, samples)
        title = f"A {points}-point learning curve, {modes:,} modes"
        inputs = {"eigenvalues": eigenvalues, "powers": powers}
        yield compare(
            title, "curve", inputs, (NEWTON, peer), target, samples=list(samples), ridge=1e-3
        )


def exact_rx() -> Iterator[Comparison]:
    qubits, bandwidth, ridge, samples = 200, 0.05, 1e-10, np.geomspace(10, 1e5, 100)

    def peer() -> Array:
        nodes, quadrature = np.polynomial.legendre.leggauss(64)
        x, root = np.pi * nodes, np.sqrt(quadrature / 2)
        features = np.stack([np.ones_like(x), np.cos(bandwidth * x), np.sin(bandwidth * x)], axis=1)
        modes, singular, _ = np.linalg.svd(root[:, None] * features, full_matrices=False)
        factor = root * np.exp(-((x / qubits) ** 2))
        overlaps = factor @ modes
        total, missed = factor @ factor, np.sum((factor - modes @ overlaps) ** 2)
        outside = -(total**qubits) * np.expm1(qubits * np.log1p(-missed / total))
        low, high = np.triu_indices(qubits + 1)
        counts = np.stack([low, high - low, qubits - high], axis=1)
        ln_count = special.gammaln(qubits + 1) - special.gammaln(counts + 1).sum(axis=1)
        ln_value = counts @ np.log(singular**2 / 2)
        powers = np.exp(ln_count + special.xlogy(counts, overlaps**2).sum(axis=1))
        traces = np.exp(ln_count + ln_value)
        return newton_curve(np.exp(ln_value), traces, powers, outside, ridge, samples)

    yield compare(
        f"The exact 100-point Rx curve, {qubits} qubits",
        "rx",
        {},
        (NEWTON, peer),
        qubits=qubits,
        bandwidth=bandwidth,
        ridge=ridge,
        samples=list(samples),
    )


JOBS: dict[str, Job] = {
    "spectrum-small": partial(weights, 3, 101, 503),
    "spectrum-2000": partial(weights, 2000),
    "spectrum-5000": partial(weights, 5000),
    "eigenvectors-small": partial(vectors, 3, 101, 503),
    "eigenvectors-2000": partial(vectors, 2000),
    "eigenvectors-5000": partial(vectors, 5000),
    "largest-eigenvalues": largest,
    "matrix-measures": measures,
    "curve-replica": curves,
    "curve-exact-rx": exact_rx,
}
