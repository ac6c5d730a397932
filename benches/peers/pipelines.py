"""The baselines for Gram matrices. They time a few rows and some overlaps, and scale up."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from harness import Array, best_time
from scipy.linalg.blas import zgemm, zgemv, zherk
from simulators import SIMULATORS, Circuit, aer_chains, chain_fidelity

Builder = Callable[[Array], Circuit]

# The overlaps are timed on at most this many amplitudes of each state.
TIMED_AMPLITUDES = 1 << 14


@dataclass(frozen=True)
class Baseline:
    """`corner` is the kernel among the first few rows."""

    name: str
    seconds: float
    corner: Array


def fastest_simulator(run: Callable[[str], Array]) -> tuple[float, str, Array]:
    timings = {name: best_time(functools.partial(run, name)) for name in SIMULATORS}
    best = min(timings, key=lambda name: timings[name][0])
    return timings[best][0], best, timings[best][1]


@functools.cache
def overlap_seconds(qubits: int, rows: int, columns: int | None = None) -> float:
    """OpenBLAS `zherk` among `rows` states, or `zgemm` against `columns` others."""
    amplitudes = min(1 << qubits, TIMED_AMPLITUDES, max(256, (1 << 25) // rows))
    left, right = (np.full((amplitudes, n), 0.1 + 0.2j, order="F") for n in (rows, columns or 1))
    if columns is None:
        seconds, _ = best_time(lambda: zherk(1.0, left, trans=2))
    else:
        seconds, _ = best_time(lambda: zgemm(1.0, left, right, trans_a=2))
    return seconds * (1 << qubits) / amplitudes


def statevector_pipeline(build: Builder, u: Array, columns: int | None = None) -> Baseline:
    """States from the fastest simulator, circuits built for each row, and then BLAS."""
    qubits = build(u[0]).qubits
    seconds, name, first = fastest_simulator(lambda name: SIMULATORS[name](build(u[0]))())
    states = np.array([first, *(SIMULATORS[name](build(row))() for row in u[1:2])])
    overlaps = overlap_seconds(qubits, len(u) - (columns or 0), columns)
    product = "zherk" if columns is None else "zgemm"
    corner = abs(states.conj() @ states.T) ** 2
    return Baseline(f"{name} + {product}", len(u) * seconds + overlaps, corner)


def chain_pipeline(build: Builder, u: Array, sample: int = 6) -> Baseline:
    """States from Aer's matrix-product method, and overlaps by a NumPy loop."""
    preparing, chains = best_time(lambda: aer_chains([build(row) for row in u[:sample]]))
    comparing, corner = best_time(lambda: [[chain_fidelity(a, b) for b in chains] for a in chains])
    pairs = len(u) * (len(u) - 1) / 2
    seconds = preparing * len(u) / len(chains) + comparing * pairs / len(chains) ** 2
    return Baseline("Aer MPS + NumPy", seconds, np.array(corner))


def one_row_statevector(build: Builder, u: Array) -> Baseline:
    """The last row against the others, whose states are in memory: one state, and `zgemv`."""
    seconds, name, last = fastest_simulator(lambda name: SIMULATORS[name](build(u[-1]))())
    first = SIMULATORS[name](build(u[0]))()
    states = np.asfortranarray(np.repeat(first[:, None], len(u) - 1, axis=1))
    comparing, overlaps = best_time(lambda: zgemv(1.0, states, last, trans=2))
    return Baseline(f"{name} + zgemv", seconds + comparing, abs(overlaps[None, :1]) ** 2)


def one_row_chain(build: Builder, u: Array, sample: int = 6) -> Baseline:
    """The same with matrix-product states."""
    chains = aer_chains([build(row) for row in u[:sample]])
    preparing, [last] = best_time(lambda: aer_chains([build(u[-1])]))
    comparing, entries = best_time(lambda: [chain_fidelity(last, chain) for chain in chains])
    seconds = preparing + comparing * (len(u) - 1) / sample
    return Baseline("Aer MPS + NumPy", seconds, np.array([entries[:1]]))
