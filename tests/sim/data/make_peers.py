"""Makes `peers.json` beside this script, with Qiskit, sQUlearn and PennyLane."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit import library as gates
from qiskit.quantum_info import Statevector
from squlearn import Executor
from squlearn import encoding_circuit as circuits
from squlearn.kernel import FidelityKernel, ProjectedQuantumKernel

RANDOM = np.random.default_rng(0)
Case = dict[str, Any]


def rows(count: int, features: int) -> Any:
    return RANDOM.uniform(-0.95, 0.95, (count, features)).round(3)


def amplitudes(circuit: QuantumCircuit) -> list[list[float]]:
    return [[z.real, z.imag] for z in Statevector(circuit).data]


def scrambled(qubits: int) -> QuantumCircuit:
    circuit = QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(*RANDOM.uniform(-3, 3, 3).round(2), qubit)
    return circuit


def symbolic(circuit: QuantumCircuit) -> Case:
    """Qiskit's program of `circuit`, and its state for one row and one vector of parameters."""
    features = [p for p in circuit.parameters if p.name.startswith("x[")]
    others = [p for p in circuit.parameters if p not in features]
    x, theta = rows(1, len(features))[0], rows(1, len(others))[0]
    bound = circuit.assign_parameters(dict(zip(features + others, [*x, *theta], strict=True)))
    case = {"x": x.tolist(), "parameters": theta.tolist(), "state": amplitudes(bound)}
    return {"program": qasm3.dumps(circuit), **case}


def formulas() -> QuantumCircuit:
    x, theta, alpha = ParameterVector("x", 12), ParameterVector("θ", 11), Parameter("alpha")
    circuit = scrambled(4)
    circuit.global_phase = Parameter("ω")
    for k in range(11):
        circuit.ry(x[k + 1] * theta[k] + k, k % 4)
        circuit.rzz(x[k] / (2 + theta[k]), k % 4, (k + 1) % 4)
    circuit.ry((x[1] ** 2 / 2).exp().log().arccos().tan().abs(), 0)
    circuit.rx(2 ** x[2] - x[3].sign() + x[4].arctan() * x[5].arcsin().cos() - x[10].sin(), 1)
    circuit.append(gates.RYGate(alpha).control(2, ctrl_state=1, annotated=False), [3, 1, 2])
    circuit.append(gates.XXPlusYYGate(alpha, 0.3), [0, 1])
    circuit.barrier()
    circuit.mcp(x[11], [0, 1], 3)
    return circuit


def every_gate(dumps: Callable[[QuantumCircuit], str]) -> Case:
    circuit = scrambled(5)
    for name, gate in gates.get_standard_gate_name_mapping().items():
        if name not in ("measure", "reset", "delay", "global_phase"):
            angles = RANDOM.uniform(-3, 3, len(gate.params)).round(2).tolist()
            qubits = RANDOM.permutation(5)[: gate.num_qubits].tolist()
            circuit.append(gate.base_class(*angles), qubits)
    return {"program": dumps(circuit), "state": amplitudes(circuit)}


def written() -> list[Case]:
    """Programs that Qiskit reads but does not write."""
    modified = [
        f"{modifier} {gate} {', '.join(f'q[{q}]' for q in RANDOM.permutation(5)[: width + more])};"
        for gate, width in [
            *[(name, 1) for name in "x y z h s sdg t tdg sx rx(0.3) ry(1) rz(2) p(-1)".split()],
            *[(name, 1) for name in "U(1,2,3) u3(3,1,2) u2(1,2) u1(1) phase(2) id".split()],
            *[(name, 2) for name in "cx cy cz ch swap cp(1) crx(2) cry(3) crz(-1) CX".split()],
            *[("cu(1,2,3,0.5)", 2), ("own(0.7)", 2), ("ccx", 3), ("cswap", 3)],
        ]
        for modifier, more in [("ctrl @", 1), ("negctrl(2) @ inv @", 2), ("pow(-3) @", 0)]
    ]
    roots = [f"pow(0.3) @ {gate} q[{k % 5}];" for k, gate in enumerate("s tdg sx ry(2)".split())]
    own = "gate own(t) a, b { gphase(t/3); h a; cry(2*t) a, b; }"
    three = "\n".join([qasm3.dumps(scrambled(5)), own, *modified, *roots, "h q;"])
    two = qasm2.dumps(scrambled(5)) + (
        "\nrccx q[0],q[3],q[1]; rc3x q[4],q[1],q[0],q[2]; c3x q[1],q[2],q[4],q[3];"
        "c3sqrtx q[2],q[0],q[1],q[4]; c4x q[3],q[2],q[1],q[4],q[0]; u0(1) q[0];"
        "rx(2^0.5*ln(3) - sqrt(2)/-pi) q;"
    )
    legacy = qasm2.loads(two, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
    return [
        {"program": three, "state": amplitudes(qasm3.loads(three))},
        {"program": two, "state": amplitudes(legacy)},
    ]


def entanglement(pattern: Any, paulis: list[str]) -> Case:
    by_length = {1: [(q,) for q in range(4)], 2: pattern} if isinstance(pattern, list) else pattern
    circuit = gates.pauli_feature_map(4, reps=6, paulis=paulis, entanglement=by_length)
    x = rows(1, 4)[0]
    state = amplitudes(circuit.assign_parameters(x))
    return {"entanglement": pattern, "paulis": paulis, "x": x.tolist(), "state": state}


def preset(name: str, features: int, qubits: int, layers: int) -> Case:
    kind = {
        "chebyshev": circuits.ChebyshevPQC,
        "hubregtsen": circuits.HubregtsenEncodingCircuit,
        "yz_cx": circuits.YZ_CX_EncodingCircuit,
    }[name]
    circuit, x = kind(qubits, num_layers=layers), rows(3, features)
    theta = 3 * rows(1, circuit.num_parameters)[0]
    settings = {"executor": Executor("pennylane"), "initial_parameters": theta}
    matern = ProjectedQuantumKernel(circuit, measurement="XZ", outer_kernel="matern", **settings)
    return {
        "name": name,
        "sizes": [features, qubits, layers],
        "x": x.tolist(),
        "parameters": theta.tolist(),
        "fidelity": FidelityKernel(circuit, **settings).evaluate(x).tolist(),
        "projected": ProjectedQuantumKernel(circuit, gamma=0.4, **settings).evaluate(x).tolist(),
        "matern": matern.evaluate(x).tolist(),
    }


def gradients() -> Case:
    """Of Σ wᵢⱼKᵢⱼ², for two layers of H, Rz(u), Ry(θ) and a ring of CRz(θ) on four qubits."""
    x, weights, theta, factors = rows(5, 4), rows(5, 5), 3 * rows(1, 16)[0], 1 + rows(1, 4)[0]

    def embed(u: Any, theta: Any) -> None:
        for layer in range(2):
            for q in range(4):
                qml.Hadamard(q)
                qml.RZ(u[q], q)
                qml.RY(theta[8 * layer + q], q)
            for q in range(4):
                qml.CRZ(theta[8 * layer + 4 + q], [q, (q + 1) % 4])

    def state(u: Any, theta: Any) -> Any:
        embed(u, theta)
        return qml.state()

    def bloch(u: Any, theta: Any) -> Any:
        embed(u, theta)
        return [qml.expval(pauli(q)) for q in range(4) for pauli in (qml.X, qml.Y, qml.Z)]

    def loss(theta: Any, factors: Any, measure: Any) -> Any:
        node = qml.QNode(measure, qml.device("default.qubit", wires=4), diff_method="backprop")
        f = qml.math.stack([qml.math.stack(node(row * factors, theta)) for row in x])
        if measure is bloch:
            gram = qml.math.exp(-0.25 * qml.math.sum((f[:, None] - f[None]) ** 2, axis=2))
        else:
            gram = qml.math.abs(qml.math.dot(qml.math.conj(f), qml.math.transpose(f))) ** 2
        return qml.math.sum(weights * gram**2)

    case = {"x": x, "weights": weights, "parameters": theta, "factors": factors}
    for name, measure in [("fidelity", state), ("projected", bloch)]:
        at = [qml.numpy.array(values, requires_grad=True) for values in (theta, factors)]
        slopes = qml.grad(lambda t, f, m=measure: loss(t, f, m))(*at)
        case[name] = np.concatenate([[loss(at[0], at[1], measure)], *slopes])
    return {name: np.asarray(values).tolist() for name, values in case.items()}


def main() -> None:
    zz = gates.zz_feature_map(4)
    nested = QuantumCircuit(4)
    nested.append(zz.to_gate(), range(4))
    sizes = [(2, 2, 2), (3, 3, 2), (3, 4, 3), (7, 3, 3)]
    document = {
        "versions": {name: version(name) for name in ("qiskit", "squlearn", "pennylane")},
        "programs": [
            *map(symbolic, [zz, nested, nested.decompose(), formulas()]),
            *map(every_gate, [qasm3.dumps, qasm2.dumps]),
            *written(),
        ],
        "entanglements": [
            entanglement("reverse_linear", ["Y", "XZ", "ZYX"]),
            entanglement("sca", ["Y", "XZ", "ZYX", "XXYZ"]),
            entanglement("pairwise", ["Z", "XY"]),
            entanglement([[2, 0], [1, 3], [0, 1]], ["Z", "XY", "ZZ"]),
        ],
        "presets": [preset(n, *s) for n in ("chebyshev", "hubregtsen", "yz_cx") for s in sizes],
        "gradients": gradients(),
    }
    text = json.dumps(document, separators=(",", ":"), ensure_ascii=False)
    Path(__file__).with_name("peers.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
