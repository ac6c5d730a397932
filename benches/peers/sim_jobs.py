"""Comparisons for qkernel-sim: states, Gram matrices and projected kernels."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import qulacs
import simulators
from harness import Array, Comparison, Job, agreement, best_time, ours
from pipelines import (
    Baseline,
    Builder,
    chain_pipeline,
    fastest_simulator,
    one_row_chain,
    one_row_statevector,
    overlap_seconds,
    statevector_pipeline,
)
from qiskit.circuit.library import zz_feature_map
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from simulators import SIMULATORS


def fashion(features: int, rows: int = 1000) -> Array:
    return ours("sim", "fashion", {}, features=features)[1]["x"][:rows]


def normal(rows: int, features: int) -> Array:
    return np.random.default_rng(0).normal(size=(rows, features))


def haar_qubits(count: int) -> Array:
    qubits = normal(count, 4).view(complex)
    return np.array(qubits / np.linalg.norm(qubits, axis=1, keepdims=True))


def builder(kind: str, features: int, steps: int) -> Builder:
    if kind == "evo":
        return functools.partial(simulators.evo, steps=steps, start=haar_qubits(features + 1))
    return simulators.qiskit_zz if kind == "zz" else simulators.iqp


def our_run(job: str, kind: str, x: Array, c: float, **settings: Any) -> tuple[float, Array]:
    inputs = {"x": x, "start": haar_qubits(x.shape[1] + 1)}
    seconds, outputs = ours("sim", job, inputs, kind=kind, bandwidth=c, **settings)
    return seconds, outputs["result"]


def against(
    name: str, our: tuple[float, Array], baseline: Baseline, target: float, within: float = 1e-9
) -> Comparison:
    size = len(baseline.corner)
    difference = agreement(our[1][:size, :size], baseline.corner, within)
    return Comparison(name, our[0], baseline.name, baseline.seconds, target, difference)


def one_state(
    name: str, circuit: simulators.Circuit, our: tuple[float, Array], target: float
) -> Comparison:
    runs = {peer: translate(circuit) for peer, translate in SIMULATORS.items()}
    seconds, peer, state = fastest_simulator(lambda peer: runs[peer]())
    return Comparison(name, our[0], peer, seconds, target, agreement(our[1], state, 1e-12))


def states() -> Iterator[Comparison]:
    x = fashion(22, 1)
    yield one_state("IQP state, 22 qubits", simulators.iqp(x[0]), our_run("state", "iqp", x, 1), 30)
    circuit, our = builder("evo", 22, 10)(x[0]), our_run("state", "evo", x, 1, steps=10)
    yield one_state("EVO state, 23 qubits, 10 steps", circuit, our, 10)


def ladders(*widths: int) -> Iterator[Comparison]:
    for qubits in widths:
        angles = normal(10, 2 * qubits).reshape(10, qubits, 2)
        seconds, outputs = ours("sim", "ladder", {"angles": angles})
        name = f"Ry, Rz, CX ladder, depth 10, {qubits} qubits"
        yield one_state(name, simulators.ladder(angles), (seconds, outputs["result"]), 2)


def gram(
    name: str, kind: str, x: Array, c: float, target: float, steps: int = 1, **settings: Any
) -> Iterator[Comparison]:
    """Against the faster baseline. One that is known to be far slower is not run."""
    build, qubits = builder(kind, x.shape[1], steps), x.shape[1] + (kind == "evo")
    weakly_entangled = (kind == "evo" and steps == 1) or (kind != "zz" and c <= 0.1)
    baselines = [chain_pipeline(build, c * x)] if weakly_entangled else []
    if qubits <= 18 or not baselines:
        baselines.append(statevector_pipeline(build, c * x))
    best = min(baselines, key=lambda baseline: baseline.seconds)
    our = our_run("gram", kind, x, c, steps=steps, **settings)
    # Aer's matrix-product method has no error bound, and is off by up to about 1e-7.
    yield against(name, our, best, target, 1e-6 if "MPS" in best.name else 1e-9)


def dense() -> Iterator[Comparison]:
    yield from gram("IQP Gram, 8 qubits, c = 1", "iqp", fashion(8), 1, 0)
    x = fashion(16)
    built_in = next(gram("IQP Gram, 16 qubits, c = 1", "iqp", x, 1, 0))
    yield built_in
    yield from gram("Qiskit ZZ Gram, 16 qubits, c = 1", "zz", x, 1, 0)
    seconds, custom = our_run("gram", "custom iqp", x, 1, engine="statevector")
    difference = agreement(custom[:9, :9], our_run("gram", "iqp", x[:9], 1)[1], 1e-12)
    name = "IQP Gram as a custom map, 16 qubits"
    yield Comparison(name, seconds, "our built-in map", built_in.ours_seconds, 0.667, difference)


def qiskit_machine_learning() -> Iterator[Comparison]:
    x = fashion(16)
    kernel = functools.partial(FidelityStatevectorKernel, feature_map=zz_feature_map(16))
    seconds, corner = best_time(lambda: kernel().evaluate(x[:4]))
    baseline = Baseline("FidelityStatevectorKernel, states only", seconds * len(x) / 4, corner)
    yield against("Qiskit ZZ Gram, 16 qubits", our_run("gram", "zz", x, 1), baseline, 10)


def paper_size() -> Iterator[Comparison]:
    name = "IQP Gram, 22 qubits, c = 1, in 8 GiB"
    row = next(gram(name, "iqp", fashion(22), 1, 0, memory_gib=8))
    yield row
    alone = overlap_seconds(22, 1000)
    yield Comparison(name, row.ours_seconds, "zherk alone", alone, 0, row.difference)


def rx(rows: int, features: int, target: float) -> Iterator[Comparison]:
    x = normal(rows, features)
    cos, sin = np.cos(0.05 * x.T), np.sin(0.05 * x.T)
    band = min(rows, 250)

    def vectorised() -> Array:
        """One band of rows: each feature's cosines as a product of rank 2, in cache-sized parts."""
        result = np.ones((band, rows))
        factors = np.stack([cos, sin], axis=1)
        for first in range(0, band, 16):
            part = result[first : first + 16]
            for factor in factors:
                part *= factor[:, first : first + len(part)].T @ factor
        return np.square(result)

    seconds, corner = best_time(vectorised)
    baseline = Baseline("NumPy", seconds * rows / band, corner[:, :band])
    name = f"Rx Gram, {features} features, {rows:,} rows"
    yield against(name, our_run("gram", "rx", x, 0.1), baseline, target, 1e-12)


def projected(qubits: int, rows: int, c: float, target: float) -> Iterator[Comparison]:
    x = fashion(qubits, rows)
    paulis = [qulacs.PauliOperator(f"{axis} {q}", 1) for q in range(qubits) for axis in "XYZ"]
    state: Any = qulacs.QuantumState(qubits)

    def bloch_vectors(peer: str, row: Array) -> Array:
        state.load(SIMULATORS[peer](simulators.iqp(c * row))())
        return np.array([pauli.get_expectation_value(state).real for pauli in paulis])

    # The baseline counts the states alone, and not the expectations that follow them.
    seconds, peer, _ = fastest_simulator(lambda peer: SIMULATORS[peer](simulators.iqp(c * x[0]))())
    vectors = np.array([bloch_vectors(peer, row) for row in x[:2]])
    corner = np.exp(-((vectors[:, None] - vectors) ** 2).sum(axis=2) / 2)
    baseline = Baseline(f"{peer}, states only", seconds * rows, corner)
    name = f"Projected IQP, {qubits} qubits, {rows:,} rows, c = {c}"
    yield against(name, our_run("projected", "iqp", x, c), baseline, target)


def block(qubits: int, rows: int, columns: int, c: float) -> Iterator[Comparison]:
    x = normal(columns + rows, qubits)
    x[columns] = x[1]
    baseline = statevector_pipeline(simulators.iqp, c * x, columns)
    seconds, result = our_run("block", "iqp", x, c, columns=columns)
    difference = agreement(result[0, :2], baseline.corner[1], 1e-9)
    name = f"IQP block, {rows} × {columns}, {qubits} qubits, c = {c}"
    yield Comparison(name, seconds, baseline.name, baseline.seconds, 10, difference)


def one_row(kind: str, features: int, columns: int, c: float) -> Iterator[Comparison]:
    """One prediction at a time. Both sides keep the training rows' states."""
    x, build = fashion(features, columns + 1), builder(kind, features, 1)
    baseline = (one_row_statevector if features <= 18 else one_row_chain)(build, c * x)
    our = our_run("prepared", kind, x, c, columns=columns, steps=1)
    name = f"One {kind.upper()} row against {columns} kept, {features} features, c = {c}"
    yield against(name, our, baseline, 2, 1e-6 if "MPS" in baseline.name else 1e-9)


def predictions() -> Iterator[Comparison]:
    yield from one_row("iqp", 2, 3, 0.7)
    yield from one_row("iqp", 13, 211, 0.3)
    yield from one_row("iqp", 16, 503, 0.7)
    yield from one_row("iqp", 22, 503, 0.05)
    yield from one_row("evo", 37, 797, 0.3)


def weak() -> Iterator[Comparison]:
    x = fashion(22)
    yield from gram("IQP Gram, 22 qubits, c = 0.05", "iqp", x, 0.05, 15)
    yield from gram("IQP Gram, 22 qubits, c = 0.01", "iqp", x, 0.01, 50)
    yield from gram("EVO Gram, 22 features, 1 step, c = 1", "evo", x, 1, 300)
    yield from gram("EVO Gram, 22 features, 40 steps, c = 0.05", "evo", x, 0.05, 10, 40)


def untuned() -> Iterator[Comparison]:
    yield from gram("IQP Gram, 2 qubits, 3 rows", "iqp", normal(3, 2), 0.7, 10)
    yield from gram("IQP Gram, 13 qubits, 307 rows, c = 0.3", "iqp", normal(307, 13), 0.3, 10)
    yield from gram("IQP Gram, 19 qubits, 101 rows, c = 0.07", "iqp", normal(101, 19), 0.07, 10)
    name = "EVO Gram, 13 features, 3 steps, 503 rows, c = 0.4"
    yield from gram(name, "evo", normal(503, 13), 0.4, 10, 3)
    name = "EVO Gram, 37 features, 3 steps, 211 rows, c = 0.07"
    yield from gram(name, "evo", normal(211, 37), 0.07, 10, 3)
    yield from gram("IQP Gram, 11 qubits, 10,007 rows, c = 0.3", "iqp", normal(10007, 11), 0.3, 10)
    yield from gram("IQP Gram, 15 qubits, c = 0.07", "iqp", fashion(15), 0.07, 10)
    heavy_tails = np.random.default_rng(0).standard_t(3, size=(601, 21))
    name = "IQP Gram, 21 qubits, 601 heavy-tailed rows, c = 0.03"
    yield from gram(name, "iqp", heavy_tails, 0.03, 10)
    x = fashion(14)
    yield from gram("IQP Gram, 14 qubits, strided input", "iqp", x, 1, 0, strided=True)
    yield from gram("IQP Gram, 14 qubits, AVX2 for us alone", "iqp", x, 1, 0, avx2=True)


def untuned_others() -> Iterator[Comparison]:
    yield from ladders(2, 17)
    yield from block(13, 1, 211, 0.3)
    yield from block(15, 199, 797, 0.3)
    yield from rx(3, 2, 10)
    yield from rx(1009, 37, 10)
    yield from projected(11, 211, 0.3, 10)


JOBS: dict[str, Job] = {
    "sim-states": states,
    "sim-ladders": lambda: ladders(12, 24),
    "sim-dense": dense,
    "sim-qiskit-ml": qiskit_machine_learning,
    "sim-paper-size": paper_size,
    "sim-rx": lambda: rx(5000, 200, 30),
    "sim-weak": weak,
    "sim-wide-iqp": lambda: gram("IQP Gram, 100 qubits, c = 0.03", "iqp", fashion(100), 0.03, 40),
    "sim-wide-evo": lambda: gram(
        "EVO Gram, 165 qubits, 6,400 rows", "evo", normal(6400, 164), 0.1, 10
    ),
    "sim-projected": lambda: projected(20, 1000, 1, 20),
    "sim-untuned-grams": untuned,
    "sim-untuned-others": untuned_others,
    "sim-predictions": predictions,
}
