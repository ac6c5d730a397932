"""Comparisons for gradients, and for circuits that come from Qiskit."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
from harness import Comparison, Job, agreement, best_time, ours
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import ParameterVector
from sim_jobs import fashion

LAYERS = 3


def gradient(rows: int, qubits: int, target: float, peer_rows: int | None = None) -> Comparison:
    """Of the alignment, for layers of H, Rz(x), Ry(θ) and a ring of CRz(θ).

    Where the peer needs too much memory, it is timed on `peer_rows` and scaled in proportion.
    """
    jax.config.update("jax_enable_x64", True)
    random = np.random.default_rng(0)
    x, y = 0.3 * random.normal(size=(rows, qubits)), random.choice([-1.0, 1.0], rows)
    theta = random.uniform(-np.pi, np.pi, (LAYERS, 2, qubits))

    def embed(row: Any, theta: Any) -> Any:
        for layer in range(LAYERS):
            for q in range(qubits):
                qml.Hadamard(q)
                qml.RZ(row[q], q)
                qml.RY(theta[layer, 0, q], q)
            for q in range(qubits):
                qml.CRZ(theta[layer, 1, q], [q, (q + 1) % qubits])
        return qml.state()

    state = qml.QNode(embed, qml.device("default.qubit", wires=qubits), interface="jax")

    def alignment(theta: Any, x: Any, y: Any) -> Any:
        states = jax.vmap(state, (0, None))(x, theta)
        overlaps = states.conj() @ states.T
        gram = overlaps.real**2 + overlaps.imag**2
        return y @ gram @ y / (jnp.linalg.norm(gram) * len(y))

    def our_run(count: int) -> tuple[float, Any]:
        inputs = {"x": x[:count], "y": y[:count], "theta": theta.ravel()}
        seconds, outputs = ours("sim", "gradient", inputs)
        return seconds, outputs["result"]

    timed = peer_rows or rows
    arguments = [jnp.asarray(array) for array in (theta, x[:timed], y[:timed])]
    compiled = jax.jit(jax.value_and_grad(alignment)).lower(*arguments).compile()
    theirs, (value, slopes) = best_time(lambda: jax.block_until_ready(compiled(*arguments)))
    seconds, result = our_run(timed)
    difference = agreement(result, np.append(value, slopes), 1e-10)
    seconds = our_run(rows)[0] if peer_rows else seconds
    name, peer = f"Value and gradient, {qubits} qubits, {rows:,} rows", "PennyLane, `jax.jit`"
    return Comparison(name, seconds, peer, theirs * rows / timed, target, difference)


def gradients_usual() -> Iterator[Comparison]:
    yield gradient(200, 6, 2)
    yield gradient(200, 10, 10)
    yield gradient(200, 14, 30)


def gradients_shapes() -> Iterator[Comparison]:
    yield gradient(13, 3, 0)
    yield gradient(2000, 6, 0)
    yield gradient(2000, 10, 0)
    yield gradient(200, 18, 0, peer_rows=10)


def imported() -> Iterator[Comparison]:
    """IQP with every Rzz spelt out, against the built-in map. The time includes the import."""
    qubits = 60
    x, circuit = ParameterVector("x", qubits), QuantumCircuit(qubits)
    for _ in range(2):
        circuit.h(range(qubits))
        for j in range(qubits):
            circuit.rz(2 * x[j], j)
        for j, k in combinations(range(qubits), 2):
            circuit.rzz(2 * x[j] * x[k], j, k)
    program = np.frombuffer(qasm3.dumps(circuit.decompose("rzz")).encode(), np.uint8)
    for rows, c in [(1000, 0.01), (100, 0.02)]:
        inputs = {"x": fashion(qubits, rows), "program": program}
        seconds, own = ours("sim", "gram", inputs, kind="imported", bandwidth=c)
        theirs, built_in = ours("sim", "gram", inputs, kind="iqp", bandwidth=c)
        difference = agreement(own["result"], built_in["result"], 2e-9)
        name = f"IQP from Qiskit's OpenQASM, 60 qubits, {rows:,} rows, c = {c}"
        yield Comparison(name, seconds, "The built-in map", theirs, 1 / 1.5, difference)


JOBS: dict[str, Job] = {
    "gradients-usual": gradients_usual,
    "gradients-shapes": gradients_shapes,
    "qiskit-imported": imported,
}
