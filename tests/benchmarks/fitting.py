"""Fitted circuits beside exact ones: gates as submitted, overlap with and without noise, time.

    python -m tests.benchmarks.fitting [PYTHON]

PYTHON is the interpreter of an environment that has `bqskit`, which then gets one tile too. That
takes minutes. Operators and directions are Gaussian, and overlap is Hellinger's, (sum sqrt(p q))^2,
between the kept distribution and (X b)^2.
"""

import json
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

# First, as it keeps the AWS libraries on loopback.
from tests.conftest import SHARED

# isort: split
import numpy as np

import qdca_core as qdca
from tests.benchmarks.peers import row, table
from tests.devices.documents import CEPHEUS, FORTE, REAL_FILES

OPERATORS = 40
DEVICES = {
    "Forte": f"braket:{FORTE}?emulate=true",
    "Cepheus": f"braket:{CEPHEUS}?emulate=true",
    "Cepheus, real calibration": (
        f"braket:{CEPHEUS}?emulate=true&calibration={SHARED / REAL_FILES[CEPHEUS]}"
    ),
    "IBM Torino": "qiskit:fake_torino",
}


def operators(columns):
    return np.random.default_rng(columns).standard_normal((OPERATORS, 16, columns))


def overlap(values, seed, directions, backend, shots, **options):
    """The mean over `directions` random ones."""
    directions = np.random.default_rng(seed).standard_normal((directions, values.shape[1]))
    counts = qdca.project(values, directions, backend, shots, seed, **options).counts
    p, q = (a / a.sum(axis=1, keepdims=True) for a in (counts, (directions @ values.T) ** 2))
    return np.mean(np.sqrt(p * q).sum(axis=1) ** 2)


def seconds_to_fit(values):
    start = time.process_time()
    qdca.to_qasm(values, np.ones(values.shape[1]), compile="fitted")
    return time.process_time() - start


def without_noise():
    table("Without noise", "Tile", "Mean overlap", "Worst operator", "Median seconds", "Most")
    for columns in (2, 4, 8):
        tiles = operators(columns)
        found = [overlap(x, k, 500, "numpy", 10**9, compile="fitted") for k, x in enumerate(tiles)]
        seconds = [seconds_to_fit(values) for values in tiles]
        figures = np.mean(found), min(found), np.median(seconds), max(seconds)
        row(f"16 x {columns}", *(f"{figure:.3f}" for figure in figures))


def gates():
    table("Two-qubit gates as submitted", "Device", "Tile", "Fitted: median", "Most", "Exact")
    for name, spec in DEVICES.items():
        backend = qdca.load_backend(spec)
        for columns in (4, 8):
            counts = [qdca.resources(x, backend).two_qubit_gates for x in operators(columns)]
            lenient = qdca.load_backend(f"{spec}{'&' if '?' in spec else '?'}min_fidelity=0")
            exact = qdca.resources(operators(columns)[0], lenient, compile="exact")
            row(name, f"16 x {columns}", np.median(counts), max(counts), exact.two_qubit_gates)


def with_noise():
    forms = list(product(("exact", "fitted"), ("none", "readout")))
    table(
        "1 - overlap on 16 x 4",
        "Device",
        *(f"{form}, mitigate={mitigate}" for form, mitigate in forms),
    )
    for name in list(DEVICES)[:3]:
        backend, means = qdca.load_backend(DEVICES[name]), []
        for form, mitigate in forms:
            found = [
                overlap(values, k, 4, backend, 5000, compile=form, mitigate=mitigate)
                for k, values in enumerate(operators(4))
            ]
            means.append(f"{1 - np.mean(found):.3f}")
        row(name, *means)


def beside_bqskit(python):
    tile, script = operators(4)[0], Path(__file__).with_name("bqskit_peer.py")
    output = subprocess.check_output([python, script], input=json.dumps(tile.tolist()), text=True)
    count, seconds = json.loads(output.splitlines()[-1])
    ours = np.median([seconds_to_fit(tile) for _ in range(5)])
    table("One 16 x 4 tile", "", "Two-qubit gates", "Seconds")
    row("BQSKit, U alone", count, f"{seconds:.0f}")
    size = qdca.resources(tile, compile="fitted")
    row("Fitted, whole circuit", size.two_qubit_gates, f"{ours:.3f} ({seconds / ours:,.0f}x)")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        beside_bqskit(sys.argv[1])
    without_noise()
    gates()
    with_noise()
