"""Two-qubit gates and compile time beside the same SVD form from stock Qiskit parts.

    python -m tests.benchmarks.gates

The peer goes through Qiskit's level 3. Both sides start from a full-rank matrix, end with one-qubit
gates and cx for one direction, and may couple any two qubits. Times are CPU seconds, the least of
three runs.
"""

import os

os.environ.setdefault("RAYON_NUM_THREADS", "1")

# First, as it sets the number of threads.
from tests.benchmarks.peers import SHARED, row, table

# isort: split
import runpy
import time
from functools import partial

import numpy as np

import qdca_core as qdca
from qdca_core import ir

SIZES = [(4, 3), (8, 4), (16, 5), (32, 5), (64, 6)]
peer_gates = runpy.run_path(str(SHARED / "baselines" / "by_hand_svd.py"))["two_qubit_gates"]


def our_gates(values, direction, clock):
    options = {"clock_qubits": clock} if clock else {"method": "block-encoding"}
    circuit = qdca.circuit(values, direction, gates=True, **options)
    return sum(isinstance(gate, ir.CX) for gate in circuit.operations)


def gates_and_seconds(count, shape, clock):
    rng, seconds = np.random.default_rng(0), []
    for _ in range(3):
        values, direction = rng.random(shape), rng.standard_normal(shape[1])
        start = time.process_time()
        gates = count(values, direction, clock)
        seconds.append(time.process_time() - start)
    return gates, min(seconds)


if __name__ == "__main__":
    columns = "Qiskit cx", "QDCA cx", "Ratio", "Qiskit s", "QDCA s", "Ratio"
    table("From the matrix to gates", "Matrix", "Clock qubits", *columns)
    cases = [((n, n), clock) for n, clock in SIZES] + [((n, n), 0) for n, _ in SIZES]
    for shape, clock in [*cases, ((16, 4), 0), ((16, 8), 0), ((64, 4), 0)]:
        measure = partial(gates_and_seconds, shape=shape, clock=clock)
        (theirs, their_seconds), (ours, seconds) = measure(peer_gates), measure(our_gates)
        gates = f"{theirs:,}", f"{ours:,}", f"{theirs / ours:.2f}x"
        times = f"{their_seconds:.3f}", f"{seconds:.4f}", f"{their_seconds / seconds:.1f}x"
        row("{} x {}".format(*shape), clock or "none", *gates, *times)
