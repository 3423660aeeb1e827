"""`project` on each simulator beside the same SDK used by hand.

    python -m tests.benchmarks.simulators [--sizes 4 16] [--backends qiskit] [--noise 0.01]

A run is 16 directions x 4,096 shots by QPE, on a matrix that neither side has seen. It includes
decomposing the matrix and building the circuits, and excludes imports and a warm-up run.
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
import importlib
import itertools
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import qdca_core as qdca

BASELINES = Path(__file__).resolve().parents[3] / "shared" / "baselines"
DIRECTIONS, SHOTS = 16, 4096

# For each backend: the hand-written module, and each of its modes with the largest n at which it
# is tried. Past that n a mode refuses, or takes many times as long as another.
PEERS = {
    "qiskit": ("by_hand_qiskit", {"eig": 256, "dense": 16, "lib": 4}),
    "cirq": ("by_hand_cirq", {"lib": 256, "eig": 64, "qsim": 16}),
    "cirq:qsim": ("by_hand_cirq", {"qsim": 16}),
    "pennylane": ("by_hand_pennylane", {"dense": 256, "eig": 16, "lib": 4, "dense-dq": 64}),
    "braket": ("by_hand_braket", {"kernel": 64}),
}
NUMPY_TARGETS = {64: 20, 256: 100}


def median_seconds(run, matrices):
    """CPU seconds: the median of up to 9 runs, fewer once they have taken a second."""
    times = []
    while len(times) < 9 and sum(times) < 1:
        matrix = next(matrices)
        start = time.process_time()
        run(matrix)
        times.append(time.process_time() - start)
    return statistics.median(times[1:] or times)


def by_hand(module, mode, clock, matrix):
    problem = importlib.import_module("problem").Problem(matrix, clock)
    importlib.import_module(module).divide(problem, problem.betas(DIRECTIONS), SHOTS, mode)


def ours(backend, clock, matrix):
    directions = np.random.default_rng(1).standard_normal((DIRECTIONS, matrix.shape[1]))
    qdca.project(matrix, directions, backend, SHOTS, seed=7, method="qpe", clock_qubits=clock)


def print_row(backend, n, seconds, peers, target):
    if not peers:
        print(f"| `{backend}` | {n} | {seconds:.4f} | not run | | | |", flush=True)
        return
    mode = min(peers, key=peers.get)
    ratio = peers[mode] / seconds
    verdict = f"{target}x, {'met' if ratio >= target else 'MISSED'}" if target else ""
    cells = (
        f"`{backend}`",
        n,
        f"{seconds:.4f}",
        mode,
        f"{peers[mode]:.4f}",
        f"{ratio:.1f}x",
        verdict,
    )
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[4, 16, 64, 256])
    parser.add_argument("--backends", nargs="+", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--noise", type=float, default=0.01, help="0 gives a low-rank matrix")
    arguments = parser.parse_args()
    sys.path.insert(0, str(BASELINES))
    problem, seeds = importlib.import_module("problem"), itertools.count()

    small = problem.separable(4, 4, 2)
    for backend in arguments.backends:
        ours(backend, 3, small)
        for mode in PEERS[backend][1]:
            by_hand(PEERS[backend][0], mode, 3, small)

    print("| Backend | n | `project`, s | Best mode by hand | By hand, s | Speed-up | Target |")
    print("|---|---|---|---|---|---|---|")
    for n, m, rank, clock in (size for size in problem.SIZES if size[0] in arguments.sizes):
        matrices = map(partial(problem.separable, n, m, rank, arguments.noise), seeds)
        every_peer = {}
        for backend in arguments.backends:
            module, modes = PEERS[backend]
            peers = {
                mode: median_seconds(partial(by_hand, module, mode, clock), matrices)
                for mode, largest in modes.items()
                if n <= largest
            }
            seconds = median_seconds(partial(ours, backend, clock), matrices)
            print_row(backend, n, seconds, peers, 1 if n == 4 else 2)
            every_peer |= {f"{backend} {mode}": time for mode, time in peers.items()}
        seconds = median_seconds(partial(ours, "numpy", clock), matrices)
        print_row("numpy", n, seconds, every_peer, NUMPY_TARGETS.get(n))


if __name__ == "__main__":
    main()
