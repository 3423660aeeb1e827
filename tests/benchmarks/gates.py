"""Two-qubit gates and compile time beside the best hand-written Qiskit circuit.

    python -m tests.benchmarks.gates

The peer diagonalises H once and goes through Qiskit's level 3. Both sides start from the matrix,
end with one-qubit gates and cx for one direction, and may couple any two qubits. Times are CPU
seconds of a single run, after a warm-up on another matrix.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("RAYON_NUM_THREADS", "1")

import importlib
import sys
import time
from pathlib import Path

import numpy as np

import qdca_core as qdca
from qdca_core import ir
from qdca_core.api.project import divide_step_for
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.synthesis import divide_resources

SHARED = Path(__file__).resolve().parents[3] / "shared"
SIZES = [(4, 3), (8, 4), (16, 5), (32, 5), (64, 6)]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def our_gates(values, direction, **options):
    circuit = qdca.circuit(values, direction, gates=True, **options)
    return sum(isinstance(gate, ir.CX) for gate in circuit.operations)


def peer_gates(values, clock_qubits):
    problem = importlib.import_module("problem").Problem(values, clock_qubits)
    peer = importlib.import_module("by_hand_qiskit")
    return peer.compiled(problem, problem.betas(1)[0], "eig")[0]


def mean_fidelity(values, clock_qubits, rng):
    """Of the kept distribution to (X b)^2, over 100 random directions."""
    step = divide_step_for(values, ir.DivideOptions(clock_qubits=clock_qubits))
    directions = rng.normal(size=(100, values.shape[1]))
    kept, ideal = ReferenceBackend().kept_amplitudes(step, directions), directions @ values.T
    p, q = (abs(a) / np.linalg.norm(a, axis=1, keepdims=True) for a in (kept, ideal))
    return np.mean((p * q).sum(axis=1) ** 2)


def square_table(rng):
    separable = importlib.import_module("problem").separable
    our_gates(rng.random((3, 3)), np.ones(3))
    peer_gates(rng.random((3, 3)), 2)
    print("| n, clock | Qiskit cx | QPE cx | Ratio | Block encoding cx | Fidelity ", end="")
    print("| Qiskit s | QDCA s | Ratio |\n" + "|---" * 9 + "|")
    for size, clock_qubits in SIZES:
        values, direction = separable(size, size, 3, noise=0.01), rng.normal(size=size)
        theirs, their_seconds = timed(peer_gates, values, clock_qubits)
        ours, seconds = timed(our_gates, values, direction, clock_qubits=clock_qubits)
        print(
            f"| {size}, {clock_qubits} | {theirs:,} | {ours:,} | {theirs / ours:.1f}x "
            f"| {our_gates(values, direction, method='block-encoding'):,} "
            f"| {mean_fidelity(values, clock_qubits, rng):.4f} "
            f"| {their_seconds:.3f} | {seconds:.3f} | {their_seconds / seconds:.1f}x |"
        )


def shapes_table(rng):
    thin = rng.random((64, 4))
    matrices = {"64 x 4": thin, "64 x 64, rank 4": thin @ rng.random((4, 64))}
    matrices["Samson, 9,025 x 156"] = qdca.read(SHARED / "data/samson/samson_1.mat")
    print("\n| Matrix | Method | Qubits | cx | Depth | Seconds to count |\n" + "|---" * 6 + "|")
    for name, values in matrices.items():
        for method in ("qpe", "block-encoding"):
            step = divide_step_for(values, ir.DivideOptions(method=method))
            found, seconds = timed(divide_resources, step)
            print(
                f"| {name} | {method} | {found.qubits} | {found.two_qubit_gates:,} "
                f"| {found.depth:,} | {seconds:.3f} |"
            )


if __name__ == "__main__":
    sys.path.insert(0, str(SHARED / "baselines"))
    square_table(np.random.default_rng(0))
    shapes_table(np.random.default_rng(0))
