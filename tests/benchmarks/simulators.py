"""`project` on each simulator beside the same circuit written by hand in its SDK.

    python -m tests.benchmarks.simulators [--sizes 4 16] [--backends qiskit] [--samson]

A run is 16 directions x 4,096 shots by QPE, on a matrix that neither side has seen. It includes
decomposing the matrix and building the circuits, and excludes imports and a warm-up run.
`--samson` times `factor` instead, on each simulator beside `numpy`. Its first call imports the SDK.
"""

import os

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
)
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", os.environ["OMP_NUM_THREADS"])

import argparse
import statistics
import time
from functools import partial

import numpy as np

import qdca_core as qdca
from tests.anchoring import scenes
from tests.benchmarks import svd_by_hand as by_hand
from tests.benchmarks.peers import DATA, row, table

DIRECTIONS, SHOTS = 16, 4096
SIZES = {4: (2, 3), 16: (4, 5), 64: (4, 6), 256: (8, 6)}  # n: rank before noise, clock qubits
SEEDS = 20

# For each backend: its peers, each a function, its mode and the largest n at which it is tried.
# Past that n it refuses, or takes several times as long as another.
PEERS = {
    "qiskit": [(by_hand.aer, "diagonal", 256), (by_hand.aer, "merged", 256)],
    "cirq": [(by_hand.cirq_, "diagonal", 256), (by_hand.cirq_, "matrix", 64)],
    "cirq:qsim": [(by_hand.qsim, "matrix", 16)],
    "pennylane": [
        (by_hand.pennylane, "matrix", 16),
        (by_hand.pennylane, "sparse", 256),
        (by_hand.pennylane, "merged sparse", 256),
        (by_hand.pennylane, "merged sparse, gates", 256),
        (by_hand.default_qubit, "merged", 64),
        (by_hand.default_qubit, "diagonal", 64),
    ],
    "braket": [(by_hand.braket, "matrix", 256)],
}


def median_seconds(runs, new_matrix):
    """CPU seconds of each. They take turns, so that a busy machine slows them alike."""
    times = {name: [] for name in runs}
    for turn in range(31):
        if turn > 3 and sum(sum(each[1:]) for each in times.values()) > 2:
            break
        for name, run in runs.items():
            matrix, start = new_matrix(), time.process_time()
            run(matrix)
            times[name].append(time.process_time() - start)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def noisy_separable(n, rank, rng):
    weights = np.vstack([np.eye(rank), rng.dirichlet(np.ones(rank), n - rank)])
    return weights @ rng.dirichlet(np.ones(n), rank) * (1 + 0.01 * rng.standard_normal((n, n)))


def check(function, mode, rng):
    """A peer that sampled the wrong distribution could be fast for that reason."""
    X, direction = rng.random((8, 8)) + np.eye(8), rng.standard_normal((1, 8))
    kept, wanted = function(X, direction, 10**6, 5, mode)[0, :8], (X @ direction[0]) ** 2
    assert np.sqrt(kept / kept.sum() * wanted / wanted.sum()).sum() > 0.99, (function, mode)


def against_peers(backends, sizes, rng):
    for backend in backends:
        for function, mode, _ in PEERS[backend]:
            check(function, mode, rng)
    table("`project`", "Backend", "n", "Seconds", "Fastest by hand", "Seconds", "Speed-up")
    for n in sizes:
        (rank, clock), directions = SIZES[n], rng.standard_normal((DIRECTIONS, n))
        job = {"directions": directions, "shots": SHOTS}
        for backend in [*backends, "numpy"]:
            runs = {
                f"{function.__name__}, {mode}": partial(function, **job, clock=clock, mode=mode)
                for function, mode, largest in PEERS.get(backend, ())
                if n <= largest
            }
            runs["ours"] = partial(qdca.project, **job, backend=backend, clock_qubits=clock)
            peers = median_seconds(runs, partial(noisy_separable, n, rank, rng))
            ours, best = peers.pop("ours"), min(peers, key=peers.get, default=None)
            peer = f"{best} | {peers[best]:.4f} | {peers[best] / ours:.1f}x" if best else "none | |"
            row(f"`{backend}`", n, f"{ours:.4f}", peer)


def factor_samson(backends):
    """The backends take turns at each seed, so that a busy machine slows them alike."""
    X, seconds = scenes.samson(DATA)[0], {backend: [] for backend in ["numpy", *backends]}
    for seed in range(1 + SEEDS):
        for backend, times in seconds.items():
            start = time.process_time()
            qdca.factor(X, 3, backend=backend, seed=seed)
            times.append(time.process_time() - start)
    table("`factor` on Samson", "Backend", "Median, s", "Times `numpy`", "First call, s")
    reference = statistics.median(seconds["numpy"][1:])
    for backend, (first, *times) in seconds.items():
        median = statistics.median(times)
        row(f"`{backend}`", f"{median:.3f}", f"{median / reference:.1f}", f"{first:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=list(SIZES), choices=list(SIZES))
    parser.add_argument("--backends", nargs="+", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--samson", action="store_true")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    if arguments.samson:
        factor_samson(arguments.backends)
    else:
        against_peers(arguments.backends, arguments.sizes, rng)


if __name__ == "__main__":
    main()
