"""Checks against Qiskit itself: exported programs, and the Pauli presets."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Array, Comparison, Job, agreement, best_time, ours
from qiskit import qasm3
from qiskit.circuit.library import pauli_feature_map
from qiskit.quantum_info import Statevector, random_unitary
from qiskit_machine_learning.kernels import FidelityStatevectorKernel


def exported() -> Iterator[Comparison]:
    """A circuit with every gate, written by us and read by Qiskit."""
    unitaries = {f"u{size}": random_unitary(size, seed=size).data for size in (2, 4)}
    seconds, outputs = ours("sim", "qasm", unitaries)
    circuit = qasm3.loads(outputs["program"].tobytes().decode())
    theirs, state = best_time(lambda: Statevector(circuit).data)
    difference = agreement(outputs["result"], state, 1e-12)
    yield Comparison("Every gate, through OpenQASM 3", seconds, "Qiskit", theirs, 2, difference)

    x, theta = np.split(np.random.default_rng(0).normal(size=36), [12])
    seconds, outputs = ours("sim", "export", {"x": x, "theta": theta})
    circuit = qasm3.loads(outputs["program"].tobytes().decode()).assign_parameters([*x, *theta])
    theirs, state = best_time(lambda: Statevector(circuit).data)
    difference = agreement(outputs["result"], state, 1e-12)
    yield Comparison("A map with inputs, the same way", seconds, "Qiskit", theirs, 2, difference)


def their_gram(feature_map: Any, x: Array) -> Any:
    return FidelityStatevectorKernel(feature_map=feature_map, enforce_psd=False).evaluate(x)


def presets() -> Iterator[Comparison]:
    x, paulis = np.random.default_rng(0).normal(size=(6, 5)), ["Y", "XZ", "ZYX", "XXYZZ"]
    for entanglement in ("full", "linear", "circular", "reverse_linear", "sca"):
        seconds, outputs = ours("sim", "pauli", {"x": x}, paulis=paulis, entanglement=entanglement)
        feature_map = pauli_feature_map(5, paulis=paulis, entanglement=entanglement)
        theirs, gram = best_time(functools.partial(their_gram, feature_map, x))
        name, difference = f"Pauli map, {entanglement}", agreement(outputs["result"], gram, 1e-11)
        yield Comparison(name, seconds, "FidelityStatevectorKernel", theirs, 10, difference)


JOBS: dict[str, Job] = {"qiskit-qasm": exported, "qiskit-presets": presets}
