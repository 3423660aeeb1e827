"""The time and memory of `factor`, beside scikit-learn's NMF, `spectral.ppi` and X.T @ X.

    python -m tests.benchmarks.factor_speed [speed] [scale] [sparse]

Times are CPU seconds on one thread. Memory is the peak that the call allocates, from a second run.
`project` is timed by tests.benchmarks.simulators.
"""

from tests.benchmarks.peers import DATA, row, table, verdict  # isort: skip

import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import spectral
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

import qdca_core as qdca
from qdca_core.anchoring.strategies.dca import DCA_DIRECTIONS
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import scenes


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return np.median(times)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def speed():
    table("Samson, median of 5 runs", "Call", "Seconds", "Peer", "Seconds", "Ratio", "Target")
    matrix, _ = scenes.samson(DATA)
    cube = np.ascontiguousarray(matrix).reshape(95, 95, -1)
    warnings.simplefilter("ignore", ConvergenceWarning)
    for strategy, name, peer in [
        ("adaptive", "scikit-learn NMF", partial(NMF(3, random_state=0).fit_transform, matrix)),
        ("dca", "`spectral.ppi`", partial(spectral.ppi, cube, DCA_DIRECTIONS)),
    ]:
        ours, theirs = (
            seconds(partial(qdca.factor, matrix, 3, strategy=strategy), 5),
            seconds(peer, 5),
        )
        cells = f"{ours:.3f}", name, f"{theirs:.3f}", f"{theirs / ours:.1f}x"
        row(f"`factor`, {strategy}", *cells, f"2x, {verdict(theirs >= 2 * ours)}")


def scale_row(name, matrix, anchors):
    results, gram = [], seconds(lambda: matrix.T @ matrix, 3)
    ours = seconds(lambda: results.append(qdca.factor(matrix, 10, seed=0)))
    memory = 1 + peak_bytes(partial(qdca.factor, matrix, 10, seed=0)) / matrix.nbytes
    met = verdict(ours <= 20 * gram and memory <= 1.5) if len(matrix) == 10**6 else ""
    cells = f"{ours:.2f}", f"{gram:.2f}", f"{ours / gram:.1f}x", f"{memory:.2f}x"
    row(name, f"{len(matrix):,}", np.isin(anchors, results[0].anchors).sum(), *cells, met)


def scale():
    headings = "Anchors found", "Seconds", "X.T @ X", "Ratio", "Peak memory / matrix", "20x, 1.5x"
    table("n x 200 at rank 10", "Input", "n", *headings)
    for n in (250_000, 500_000, 1_000_000):
        matrix, anchors = separable(n, 200, 10, 0)
        scale_row("float64", matrix, anchors)
    rng = np.random.default_rng(0)
    for block in np.array_split(matrix, 100):
        block *= rng.uniform(0.98, 1.02, block.shape)
    scale_row("float64, noisy", matrix, anchors)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "matrix.npy", matrix.astype(np.float32))
        scale_row("float32, noisy, mapped", np.load(path, mmap_mode="r"), anchors)


def sparse():
    table("classic.mat at rank 20", "Seconds", "Peak memory in MB", "Error", "60 s, 1 GB")
    call = partial(qdca.factor, scipy.io.loadmat(DATA / "nmfbook/classic.mat")["X"], 20, seed=0)
    ours, peak = seconds(call), peak_bytes(call)
    row(
        f"{ours:.1f}", f"{peak / 1e6:.0f}", f"{call().error:.1%}", verdict(ours < 60 and peak < 1e9)
    )


if __name__ == "__main__":
    for part in (speed, scale, sparse):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
