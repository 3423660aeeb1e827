"""The time and memory of `factor`, beside scikit-learn's NMF, `spectral.ppi` and X.T @ X.

    python -m tests.benchmarks.factor_speed [speed] [scale] [high_rank] [sparse]

Times are CPU seconds on one thread. Memory is the peak that the call allocates, from a second run.
`project` is timed by tests.benchmarks.simulators.
"""

from tests.benchmarks.peers import DATA, classical, row, run_parts, table, verdict  # isort: skip

import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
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
    table("Samson, median of 5 runs", "Call", "Seconds", "Peer", "Seconds", "Ratio")
    matrix, _ = scenes.samson(DATA)
    cube = np.ascontiguousarray(matrix).reshape(95, 95, -1)
    warnings.simplefilter("ignore", ConvergenceWarning)
    for strategy, name, peer in [
        ("adaptive", "scikit-learn NMF", partial(NMF(3, random_state=0).fit_transform, matrix)),
        ("adaptive", "SPA, anchors alone", partial(classical.spa, matrix, 3)),
        ("dca", "`spectral.ppi`", partial(spectral.ppi, cube, DCA_DIRECTIONS)),
    ]:
        ours, theirs = (
            seconds(partial(qdca.factor, matrix, 3, strategy=strategy), 5),
            seconds(peer, 5),
        )
        cells = f"{ours:.3f}", name, f"{theirs:.3f}", f"{theirs / ours:.2g}x"
        row(f"`factor`, {strategy}", *cells)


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


def high_rank():
    table("2,000 x 200 at rank 100", "Noise", "Seconds", "Anchors found", "SPA's seconds", "By SPA")
    for noise in (0.01, 0.05):
        matrix, anchors = separable(2000, 200, 100, 0, noise)
        ours, spa = partial(qdca.factor, matrix, 100, seed=0), partial(classical.spa, matrix, 100)
        found = (np.isin(anchors, rows).sum() for rows in (ours().anchors, spa()))
        row(f"{noise:.0%}", f"{seconds(ours):.2f}", next(found), f"{seconds(spa):.2f}", next(found))


def sparse():
    table("Sparse matrices", "Matrix", "Rank", "Seconds", "Peak memory in MB")
    for name, matrix, rank in [
        ("classic.mat", scipy.io.loadmat(DATA / "nmfbook/classic.mat")["X"], 20),
        ("2,000 x 10,000,000", scipy.sparse.random_array((2000, 10**7), density=1e-6, rng=0), 5),
    ]:
        call = partial(qdca.factor, matrix, rank, seed=0)
        row(name, rank, f"{seconds(call):.1f}", f"{peak_bytes(call) / 1e6:.0f}")


if __name__ == "__main__":
    run_parts(speed, scale, high_rank, sparse)
