"""Emulated Braket devices: fidelity and cost by size, then routing and emulation beside peers."""

import os
import time

# First, as it keeps the AWS libraries on loopback.
from tests.conftest import SHARED

# isort: split
import numpy as np
from braket.emulation.local_emulator import LocalEmulator
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit.library import UCRYGate
from qiskit.transpiler import CouplingMap

import qdca_core as qdca
from qdca_braket.devices.tasks import task_cost
from qdca_core.backends.registry import load_backend
from qdca_core.errors import TooLargeError
from tests.devices.documents import CEPHEUS, FORTE, REAL_FILES
from tests.devices.problems import centred, divide_circuit

MATRICES, SHOTS = 40, 1000
CASES = [
    ((4, 4), {}),
    ((8, 4), {}),
    ((8, 8), {}),
    ((16, 16), {}),
    ((32, 16), {}),
    ((4, 4), {"method": "qpe"}),
]


def table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def emulated(arn, real):
    calibration = f"&calibration={SHARED / REAL_FILES[arn]}" if real else ""
    return load_backend(f"braket:{arn}?emulate=true{calibration}")


def quality(backend, shape, options):
    rng, figures, refused = np.random.default_rng(2027), [], 0
    for seed in range(MATRICES):
        matrix, longest = centred(*shape, rng)
        aim = matrix[longest]
        try:
            samples = qdca.project(
                matrix, [aim], backend=backend, shots=SHOTS, seed=seed, **options
            )
        except TooLargeError:
            refused += 1
            continue
        program = backend.program(divide_circuit(backend, matrix, aim, **options))
        ideal, seen = (matrix @ aim) ** 2, samples.counts[0]
        figures.append(
            (
                len(program.qubits),
                program.resources().two_qubit_gates,
                program.error_free_share(backend.calibration),
                np.sqrt(ideal / ideal.sum() * seen / seen.sum()).sum() ** 2,
                seen[longest] > np.delete(seen, longest).max(),
                task_cost(backend.profile, [program], SHOTS),
            )
        )
    if not figures:
        return ["", "", "", "", "refused", ""]
    qubits, gates, clean, fidelity, _, cost = np.median(figures, axis=0)
    first = f"{sum(figure[4] for figure in figures)} of {len(figures)}"
    first += f" ({refused} refused)" if refused else ""
    return [
        f"{qubits:.0f}",
        f"{gates:.0f}",
        f"{clean:.0%}",
        f"{fidelity:.3f}",
        first,
        f"{cost:g}",
    ]


def by_size():
    devices = [("Forte", FORTE, False), ("Cepheus", CEPHEUS, False)]
    if (SHARED / REAL_FILES[CEPHEUS]).exists():
        devices.append(("Cepheus, real file", CEPHEUS, True))
    for name, arn, real in devices:
        backend = emulated(arn, real)
        for (rows, columns), options in CASES:
            size = f"{rows} x {columns}" + ", QPE" * bool(options)
            yield [name, size, *quality(backend, (rows, columns), options)]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def by_hand(matrix, direction):
    """The same block encoding from Qiskit's own blocks."""
    left, values, right = np.linalg.svd(matrix)
    rows, columns = (side.bit_length() - 1 for side in matrix.shape)
    response = np.pad(values / values[0], (0, len(left) - len(values)))
    circuit = QuantumCircuit(rows + 1)
    circuit.prepare_state(direction, range(columns), normalize=True)
    circuit.unitary(right, range(columns))
    circuit.append(UCRYGate((2 * np.arccos(response)).tolist()), [rows, *range(rows)])
    circuit.unitary(left, range(rows))
    circuit.measure_all()
    return circuit


def routing():
    lattice = {"coupling_map": CouplingMap.from_grid(12, 9), "basis_gates": ["rx", "rz", "cz"]}

    def peer(circuits):
        routed = transpile(circuits, optimization_level=3, seed_transpiler=0, **lattice)
        return np.mean([circuit.count_ops()["cz"] for circuit in routed])

    def product(matrix, directions):
        backend = emulated(CEPHEUS, real=False)
        circuits = (divide_circuit(backend, matrix, direction) for direction in directions)
        return np.mean([backend.resources(circuit).two_qubit_gates for circuit in circuits])

    peer([by_hand(np.eye(4), [1, 2, 3, 4])])  # it loads its plugins on first use
    for shape in ((4, 4), (8, 4), (16, 8), (16, 16)):
        rng = np.random.default_rng(1)
        matrix, directions = centred(*shape, rng)[0], rng.standard_normal((8, shape[1]))
        gates, seconds = timed(product, matrix, directions)
        peer_gates, peer_seconds = timed(peer, [by_hand(matrix, d) for d in directions])
        ours = qasm3.loads(qdca.to_qasm(matrix, directions[0], method="block-encoding"))
        figures = [ours.count_ops()["cx"], gates, peer([ours]), peer_gates, peer_gates / gates]
        figures += [seconds, peer_seconds, peer_seconds / seconds]
        yield ["{} x {}".format(*shape), *(f"{value:.3g}" for value in figures)]


def emulation():
    """Braket's emulator gets our lowered circuits, and is spared their compilation."""
    for arn in (FORTE, CEPHEUS):
        text = (SHARED / REAL_FILES[arn]).read_text()
        emulator = LocalEmulator.from_json(text)
        for shape in ((4, 4), (8, 4), (16, 8)):
            backend, rng = emulated(arn, real=True), np.random.default_rng(1)
            matrix, directions = centred(*shape, rng)[0], rng.standard_normal((4, shape[1]))
            _, seconds = timed(qdca.project, matrix, directions, backend=backend, shots=SHOTS)
            circuits = [backend.lower(divide_circuit(backend, matrix, d)) for d in directions]
            emulator.run(circuits[0], shots=SHOTS)  # it compiles its kernels on first use
            peer = sum(timed(emulator.run, circuit, shots=SHOTS)[1] for circuit in circuits)
            figures = (f"{value:.3g}" for value in (seconds, peer, peer / seconds))
            yield [backend.profile.name, "{} x {}".format(*shape), *figures]


def main():
    os.environ["QISKIT_PARALLEL"] = "FALSE"  # or its CPU time would be spent in other processes
    print(f"Medians over {MATRICES} centred rank-3 matrices, {SHOTS:,} shots each.\n")
    columns = ["Qubits", "Two-qubit gates", "Error-free shots", "Fidelity", "Longest row first"]
    table(["Device", "Matrix", *columns, "USD"], by_size())
    print("Compiling 8 directions for a square lattice, beside Qiskit at level 3; CPU seconds.\n")
    columns = ["CZ", "Qiskit on our circuit", "Qiskit by hand", "Ratio"]
    columns += ["Seconds", "Qiskit seconds", "Ratio"]
    table(["Matrix", "CX before routing", *columns], routing())
    if all((SHARED / name).exists() for name in REAL_FILES.values()):
        print("Emulating 4 directions, beside Braket's LocalEmulator; CPU seconds.\n")
        table(["Device", "Matrix", "Seconds", "LocalEmulator seconds", "Ratio"], emulation())


if __name__ == "__main__":
    main()
