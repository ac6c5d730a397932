"""The public simulators behind one interface, and the circuits that they are timed on."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pennylane as qml
import qiskit
import qulacs
from harness import Array
from qiskit_aer import AerSimulator

SWAP = np.eye(4)[[0, 2, 1, 3]]

# A name, its qubits, and an angle or a matrix.
Gate = tuple[str, tuple[int, ...], Any]


@dataclass(frozen=True)
class Circuit:
    qubits: int
    gates: list[Gate]


def iqp(u: Array) -> Circuit:
    n = len(u)
    layer: list[Gate] = [("h", (j,), None) for j in range(n)]
    layer += [("rz", (j,), 2 * u[j]) for j in range(n)]
    layer += [("rzz", (j, k), 2 * u[j] * u[k]) for j, k in combinations(range(n), 2)]
    return Circuit(n, 2 * layer)


def qiskit_zz(u: Array) -> Circuit:
    """`zz_feature_map` up to a phase, with each CX·P·CX as the one gate that it equals."""
    layer = iqp(np.pi - u).gates[: len(u) * (len(u) + 3) // 2]
    layer[len(u) : 2 * len(u)] = [("rz", (j,), 2 * u[j]) for j in range(len(u))]
    return Circuit(len(u), 2 * layer)


def evo(u: Array, steps: int, start: Array) -> Circuit:
    """Each Heisenberg term is one dense gate, which is the fastest form for every peer."""
    gates: list[Gate] = [
        ("unitary", (q,), np.array([[a, -b.conjugate()], [b, a.conjugate()]]))
        for q, (a, b) in enumerate(start)
    ]
    for j, t in steps * list(enumerate(u / steps)):
        matrix = np.exp(1j * t) * (np.cos(2 * t) * np.eye(4) - 1j * np.sin(2 * t) * SWAP)
        gates.append(("unitary", (j, j + 1), matrix))
    return Circuit(len(start), gates)


def ladder(angles: Array) -> Circuit:
    """For each layer, Ry and Rz on every qubit and then a ladder of CX."""
    gates: list[Gate] = []
    for layer in angles:
        for q, (y, z) in enumerate(layer):
            gates += [("ry", (q,), y), ("rz", (q,), z)]
        gates += [("cx", (q, q + 1), None) for q in range(len(layer) - 1)]
    return Circuit(angles.shape[1], gates)


def to_qiskit(circuit: Circuit) -> Any:
    result = qiskit.QuantumCircuit(circuit.qubits)
    for name, qubits, parameter in circuit.gates:
        if name == "unitary":
            result.unitary(parameter, list(qubits))
        else:
            getattr(result, name)(*([] if parameter is None else [parameter]), *qubits)
    return result


@functools.cache
def aer_backend(method: str) -> Any:
    return AerSimulator(method=method, max_parallel_experiments=0)


def aer(circuit: Circuit) -> Callable[[], Array]:
    native = to_qiskit(circuit)
    native.save_statevector()
    return lambda: aer_backend("statevector").run(native, shots=1).result().get_statevector().data


def to_qulacs(circuit: Circuit) -> Any:
    native: Any = qulacs.QuantumCircuit(circuit.qubits)
    for name, qubits, parameter in circuit.gates:
        match name:
            case "rzz":
                native.add_multi_Pauli_rotation_gate(qubits, (3, 3), -parameter)
            case "h":
                native.add_H_gate(*qubits)
            case "cx":
                native.add_CNOT_gate(*qubits)
            case "ry":
                native.add_RotY_gate(*qubits, parameter)
            case "rz":
                native.add_RotZ_gate(*qubits, parameter)
            case _:
                native.add_dense_matrix_gate(list(qubits), parameter)
    return native


def qulacs_state(native: Any) -> Any:
    state = qulacs.QuantumState(native.get_qubit_count())
    native.update_quantum_state(state)
    return state


def plain_qulacs(circuit: Circuit) -> Callable[[], Array]:
    native = to_qulacs(circuit)
    return lambda: qulacs_state(native).get_vector()


def fused_qulacs(circuit: Circuit) -> Callable[[], Array]:
    native = to_qulacs(circuit)

    def run() -> Any:
        fused = native.copy()
        qulacs.circuit.QuantumCircuitOptimizer().optimize_light(fused)
        return qulacs_state(fused).get_vector()

    return run


def lightning(circuit: Circuit) -> Callable[[], Array]:
    kinds = {"h": qml.Hadamard, "cx": qml.CNOT, "ry": qml.RY, "rz": qml.RZ, "rzz": qml.IsingZZ}
    operations = [
        kinds.get(name, qml.QubitUnitary)(
            *([] if parameter is None else [parameter]),
            # PennyLane's first wire is the most significant bit.
            wires=[circuit.qubits - 1 - q for q in qubits],
        )
        for name, qubits, parameter in circuit.gates
    ]
    device = lightning_device(circuit.qubits)
    return lambda: device.execute(qml.tape.QuantumScript(operations, [qml.state()]))


@functools.cache
def lightning_device(qubits: int) -> Any:
    return qml.device("lightning.qubit", wires=qubits)


# Each translates a circuit, and returns the call that simulates it.
SIMULATORS: dict[str, Callable[[Circuit], Callable[[], Array]]] = {
    "Aer": aer,
    "Qulacs": plain_qulacs,
    "Qulacs with fusion": fused_qulacs,
    "Lightning": lightning,
}


def aer_chains(circuits: Sequence[Circuit]) -> list[list[Array]]:
    """Aer's matrix-product states, as tensors indexed by left bond, value and right bond."""
    natives = [to_qiskit(circuit) for circuit in circuits]
    for native in natives:
        native.save_matrix_product_state(label="chain")
    result = aer_backend("matrix_product_state").run(natives, shots=1).result()
    chains = (result.data(index)["chain"] for index in range(len(natives)))
    return [
        [np.stack(site, axis=1) * bond for site, bond in zip(sites, [*bonds, 1], strict=True)]
        for sites, bonds in chains
    ]


def chain_fidelity(bra: list[Array], ket: list[Array]) -> float:
    environment = np.ones((1, 1), complex)
    for a, b in zip(bra, ket, strict=True):
        half_way = (environment @ b.reshape(len(b), -1)).reshape(-1, b.shape[2])
        environment = a.reshape(-1, a.shape[2]).conj().T @ half_way
    return float(abs(environment[0, 0]) ** 2)
