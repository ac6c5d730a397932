"""Comparisons for qkernel-spectra and qkernel-theory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from harness import Array, Comparison, Job, agreement, best_time, ours
from numpy.typing import ArrayLike
from scipy import linalg, optimize, special, stats
from scipy.sparse.linalg import eigsh

EVD = 'SciPy `eigh(driver="evd")`'
NEWTON = "NumPy and SciPy `newton`"

# General routines have no target against SciPy. `benches/linalg.rs` holds them to faer.
NO_TARGET = 0


def rbf_gram(rows: int, gamma: float = 0.05) -> Array:
    """A Gaussian kernel on 20 features, with a spectrum like that of a tuned quantum kernel."""
    x = np.random.default_rng(0).normal(size=(rows, 20))
    squares = (x * x).sum(axis=1)
    return np.asarray(np.exp(-gamma * (np.add.outer(squares, squares) - 2 * (x @ x.T))))


def iqp_states(rows: int, qubits: int, bandwidth: float) -> Array:
    """States of the IQP map, for normally distributed rows."""
    x = bandwidth * np.random.default_rng(0).normal(size=(rows, qubits))
    spins = 1 - 2 * (np.arange(2**qubits) >> np.arange(qubits)[:, None] & 1)
    field = x @ spins
    phases = np.exp(-0.5j * (field + (field**2 - (x * x).sum(axis=1)[:, None]) / 2))
    return np.asarray(phases * (phases @ linalg.hadamard(2**qubits)) / 2**qubits)


def iqp_gram(rows: int, qubits: int = 10, bandwidth: float = 0.3, shots: int = 0) -> Array:
    """Their Gram matrix: exact, or as that many `shots` estimate it."""
    states = iqp_states(rows, qubits, bandwidth)
    gram = np.triu(np.minimum(np.abs(states @ states.conj().T) ** 2, 1), 1)
    if shots:
        gram = np.random.default_rng(2).binomial(shots, gram) / shots
    return np.asarray(gram + gram.T + np.eye(rows))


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


def sized(*sizes: int) -> Iterator[tuple[str, Array]]:
    return ((f"{rows:,} rows", rbf_gram(rows)) for rows in sizes)


def quantum() -> Iterator[tuple[str, Array]]:
    yield "1,009 rows of IQP", iqp_gram(1009)
    yield "797 rows of IQP, rank 256", iqp_gram(797, qubits=4, bandwidth=1)


def weights(grams: Iterable[tuple[str, Array]]) -> Iterator[Comparison]:
    def peer(gram: Array, y: Array) -> Array:
        values, vectors = linalg.eigh(gram, driver="evd")
        powers = np.cumsum((y @ vectors)[::-1] ** 2)
        return np.concatenate([values[::-1] / len(y), powers / powers[-1]])

    for name, gram in grams:
        # Labels in the matrix's range have no power among its zero modes, whose basis is arbitrary.
        y = np.random.default_rng(1).normal(size=len(gram))
        inputs = {"gram": gram, "y": gram @ y if "rank" in name else y}
        title = f"Eigenvalues and target weights, {name}"
        yield compare(title, "weights", inputs, (EVD, partial(peer, **inputs)))


def vectors(grams: Iterable[tuple[str, Array]]) -> Iterator[Comparison]:
    def peer(gram: Array) -> Array:
        return np.asarray(linalg.eigh(gram, driver="evd")[0][::-1])

    for name, gram in grams:
        title = f"Eigenvalues and eigenvectors, {name}"
        yield compare(title, "vectors", {"gram": gram}, (EVD, partial(peer, gram)), NO_TARGET)


def largest() -> Iterator[Comparison]:
    def peer(gram: Array, count: int) -> Array:
        values = eigsh(gram, count, which="LA", return_eigenvectors=False)
        return np.asarray(np.sort(values)[::-1] / len(gram))

    grams = [*sized(5000, 211, 2003), ("1,009 rows of IQP", iqp_gram(1009)), *sized(3001)]
    for (name, gram), count in zip(grams, [1, 1, 10, 5, 37], strict=True):
        what = "The largest eigenvalue" if count == 1 else f"The {count} largest eigenvalues"
        scipy = ("SciPy `eigsh`", partial(peer, gram, count))
        yield compare(f"{what}, {name}", "largest", {"gram": gram}, scipy, NO_TARGET, count=count)


def advantage() -> Iterator[Comparison]:
    def geometric(gram: Array, other: Array, ridge: float) -> Array:
        top = [len(gram) - 1] * 2
        if not ridge:
            return np.asarray(
                linalg.eigh(other, gram, eigvals_only=True, subset_by_index=top) ** 0.5
            )
        factor = linalg.cho_factor(gram + ridge * np.eye(len(gram)))
        half = linalg.cho_solve(factor, linalg.cholesky(other, lower=True))
        return np.asarray(linalg.eigvalsh(half.T @ gram @ half, subset_by_index=top) ** 0.5)

    for name, gram, other, ridge in [
        ("1,500 rows", rbf_gram(1500), rbf_gram(1500, gamma=0.2), 0.0),
        ("211 rows of IQP", rbf_gram(211), iqp_gram(211), 0.0),
        ("1,009 rows of IQP, with a ridge", rbf_gram(1009), iqp_gram(1009), 1e-3),
    ]:
        scipy = ("SciPy `eigh`", partial(geometric, gram, other, ridge))
        both = {"gram": gram, "other": other}
        yield compare(f"Geometric difference, {name}", "geometric", both, scipy, ridge=ridge)

    gram, y = iqp_gram(1500), np.random.default_rng(1).normal(size=1500)
    scipy_solve = ("SciPy `cho_solve`", lambda: y @ linalg.cho_solve(linalg.cho_factor(gram), y))
    inputs = {"gram": gram, "y": y}
    yield compare("Model complexity, 1,500 rows", "complexity", inputs, scipy_solve, NO_TARGET)


def measures() -> Iterator[Comparison]:
    rows = 1500
    gram, other = rbf_gram(rows), rbf_gram(rows, gamma=0.2)
    y = np.random.default_rng(1).normal(size=rows)
    scaled = gram * np.outer(2 + np.sin(y), 2 + np.sin(y))
    values = np.arange(1.0, rows + 1) ** -1.5

    def centred(k: Array) -> Array:
        return np.asarray(k - k.mean(axis=0) - k.mean(axis=1)[:, None] + k.mean())

    def alignment() -> float:
        a, b = centred(gram), centred(other)
        return float(np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b)))

    def target_alignment() -> float:
        a, b = centred(gram), y - y.mean()
        return float(b @ a @ b / np.sqrt(np.vdot(a, a)) / (b @ b))

    def concentration() -> list[float]:
        off_diagonal = gram.ravel()[1:].reshape(rows - 1, rows + 1)[:, :-1]
        return [off_diagonal.mean(), off_diagonal.var()]

    def normalised() -> Array:
        roots = np.sqrt(scaled.diagonal())
        return np.asarray((scaled / np.outer(roots, roots))[0])

    def check() -> float:
        return float(np.isfinite(gram).all() and linalg.issymmetric(gram))

    jobs: list[tuple[str, str, dict[str, Array], str, Callable[[], ArrayLike]]] = [
        ("Centred alignment", "alignment", {"gram": gram, "other": other}, "NumPy", alignment),
        ("Target alignment", "target-alignment", {"gram": gram, "y": y}, "NumPy", target_alignment),
        ("Off-diagonal mean and variance", "concentration", {"gram": gram}, "NumPy", concentration),
        ("Normalising", "normalise", {"gram": scaled}, "NumPy", normalised),
        ("Checking a Gram matrix", "check", {"gram": gram}, "SciPy `issymmetric`", check),
        (
            "Effective rank",
            "rank",
            {"values": values},
            "SciPy `entropy`",
            lambda: np.exp(stats.entropy(values)),
        ),
    ]
    for title, job, inputs, name, peer in jobs:
        yield compare(f"{title}, {rows:,} rows", job, inputs, (name, peer))


def repair() -> Iterator[Comparison]:
    def clip(gram: Array) -> Array:
        values, vectors = linalg.eigh(gram, driver="evd")
        root = vectors[:, values < 0] * np.sqrt(-values[values < 0])
        return np.asarray((gram + root @ root.T)[0])

    def shift(gram: Array) -> Array:
        least = linalg.eigvalsh(gram, subset_by_index=[0, 0])
        return np.asarray((gram - least * np.eye(len(gram)))[0])

    noise = np.random.default_rng(2).normal(scale=0.01, size=(1500, 1500))
    for name, gram in [
        ("1,500 rows", rbf_gram(1500) + noise + noise.T),
        ("307 rows of IQP from 100 shots", iqp_gram(307, shots=100)),
    ]:
        inputs, least = {"gram": gram}, ("SciPy `eigvalsh`", partial(shift, gram))
        whole = (EVD, partial(clip, gram))
        yield compare(f"Repair by clipping, {name}", "clip", inputs, whole, NO_TARGET)
        yield compare(f"Repair by shifting, {name}", "shift", inputs, least, NO_TARGET)


def covariance() -> Iterator[Comparison]:
    def peer(states: Array) -> Array:
        rho = (states[:, :, None] * states[:, None, :].conj()).reshape(len(states), -1)
        real = rho.real + rho.imag
        return np.asarray(linalg.eigvalsh(real.T @ real / len(states))[::-1])

    for rows, qubits in [(20011, 4), (3001, 5)]:
        states = iqp_states(rows, qubits, 0.5)
        title = f"Covariance spectrum, {rows:,} states of {qubits} qubits"
        inputs = {"real": states.real.copy(), "imaginary": states.imag.copy()}
        yield compare(title, "covariance", inputs, ("NumPy and SciPy", partial(peer, states)))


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


def questions() -> Iterator[Comparison]:
    eigenvalues, powers = (np.arange(1.0, 5001) ** -decay for decay in (1.5, 1.2))
    inputs, samples, goal = {"eigenvalues": eigenvalues, "powers": powers}, 300.0, 1.0

    def error(ridge: float, count: float) -> float:
        return float(newton_curve(eigenvalues, eigenvalues, powers, 0, ridge, np.array([count]))[0])

    def needed() -> float:
        return float(np.ceil(optimize.brentq(lambda p: error(1e-3, p) - goal, 1, 4999, xtol=1e-3)))

    def least() -> float:
        found = optimize.minimize_scalar(lambda t: error(10**t, samples), bounds=(-12, 8))
        return float(found.fun)

    title, scipy = "The samples for an error, 5,000 modes", ("SciPy `brentq`", needed)
    yield compare(title, "samples-for", inputs, scipy, ridge=1e-3, error=goal)
    title, scipy = "The best ridge, 5,000 modes", ("SciPy `minimize_scalar`", least)
    yield compare(title, "best-ridge", inputs, scipy, samples=samples)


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
    "spectrum-small": lambda: weights(sized(3, 101, 503)),
    "spectrum-quantum": lambda: weights(quantum()),
    "spectrum-2000": lambda: weights(sized(2000)),
    "spectrum-5000": lambda: weights(sized(5000)),
    "spectrum-covariance": covariance,
    "eigenvectors-small": lambda: vectors(sized(3, 101, 503)),
    "eigenvectors-quantum": lambda: vectors(quantum()),
    "eigenvectors-2000": lambda: vectors(sized(2000)),
    "eigenvectors-5000": lambda: vectors(sized(5000)),
    "largest-eigenvalues": largest,
    "matrix-advantage": advantage,
    "matrix-measures": measures,
    "matrix-repair": repair,
    "curve-replica": curves,
    "curve-questions": questions,
    "curve-exact-rx": exact_rx,
}
