"""Endmembers, fractions, proportions and the rank, beside classical peers and both controls.

python -m tests.benchmarks.unmixing [real] [starts] [generated] [ranks] [speed] [memory]
"""

from tests.benchmarks.peers import DATA, classical, row, table, verdict  # isort: skip

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

import qdca_core as qdca
from qdca_core.anchoring.rank import choose_rank
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import mixtures, scenes
from tests.benchmarks.factor_speed import peak_bytes, seconds

SEEDS = range(10)
generator = np.random.default_rng
# The most for the median angle, the worst seed's angle, and the median error of the make-up.
TARGETS = {
    "Samson": (1.7, np.inf, 0.03),
    "Jasper": (4.2, 5, 0.07),
    "ratmix3": (np.inf, np.inf, 0.095),
    "liver_kidney": (np.inf, np.inf, 0.01),
    "carbs": (np.inf, np.inf, 0.01),
    "carbs, no pure sample (`als`)": (5.7, np.inf, np.inf),
}


def spa(matrix, rank, seed):
    return [matrix[classical.spa(rows, rank)] for rows in (matrix, classical.l1(matrix))]


def smoothed_vca(matrix, rank, seed):
    return [
        np.array([np.median(matrix[group], axis=0) for group in groups])
        for rows in (matrix, classical.l1(matrix))
        for share in (0.002, 0.02)
        if (
            groups := classical.smoothed(rows, rank, generator(seed), 1 + int(share * len(rows)), 1)
        )
    ]


def n_findr(matrix, rank, seed):
    """Winter's N-FINDR: swap one corner at a time for the row that gives the largest simplex."""
    found = []
    for rows in (matrix, classical.l1(matrix)):
        left = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)[0]
        points = np.c_[left[:, : rank - 1], np.ones(len(rows))]
        corners = generator(seed).choice(len(rows), rank, replace=False)
        for k in [*range(rank)] * 4:
            corners[k] = np.abs(points @ np.linalg.pinv(points[corners])[:, k]).argmax()
        found.append(matrix[corners])
    return found


def nmf(matrix, rank, seed):
    models = (NMF(rank, init=start, random_state=seed) for start in ("nndsvda", "random"))
    return [model.fit(matrix.clip(min=0)).components_ for model in models]


PEERS = {"SPA": spa, "Smoothed VCA": smoothed_vca, "N-FINDR": n_findr, "NMF": nmf}
HEADINGS = "Data", "Anchors", "Endmembers", "Worst", "`uniform`", "`leverage`", *PEERS, "Target"


def cell(angle, error):
    return f"{angle:.2f}" + ("" if np.isnan(error) else f" / {error:.3f}")


def compared(name, data, **options):
    """Each peer has, for each score, the best of its settings as judged against the truth."""
    rank, found = len(data.reference), {}
    for backend in ("numpy", "uniform", "leverage"):
        results = [qdca.factor(data.matrix, rank, backend, seed=s, **options) for s in SEEDS]
        found[backend] = np.array([data.scores(result.endmembers) for result in results])
        if backend == "numpy":
            anchors = np.median([data.scores(result.basis) for result in results], axis=0)
    ours, *controls = (np.median(scores, axis=0) for scores in found.values())
    peers = [
        np.median(
            [[data.scores(found) for found in peer(data.matrix, rank, seed)] for seed in range(3)],
            axis=0,
        ).min(axis=0)
        for peer in PEERS.values()
    ]
    worst, (angle, worst_angle, error) = found["numpy"][:, 0].max(), TARGETS.get(name, [np.inf] * 3)
    met = ours[0] <= min(angle, anchors[0] + 0.5) and worst <= worst_angle and not ours[1] > error
    cells = (cell(*scores) for scores in (*controls, *peers))
    row(name, cell(*anchors), cell(*ours), f"{worst:.2f}", *cells, verdict(met))


def real():
    table("Median angle in degrees / error of the make-up, 10 seeds", *HEADINGS)
    for name, load in mixtures.REAL.items():
        compared(name, load(DATA))
    compared("carbs, no pure sample (`als`)", mixtures.carbs(DATA, purest=0.99), refine="als")


def starts():
    """NMF's answer depends on its start, and a user has no truth to choose a start by."""
    table("Error of ratmix3's proportions, 10 seeds", "Method", "Least", "Median", "Most")
    data = mixtures.tissues(DATA, "ratmix3")
    default, random = zip(*(nmf(data.matrix, 3, seed) for seed in SEEDS), strict=True)
    found = {"NMF, default start": default, "NMF, random start": random}
    for refine in ("average", "als"):
        results = (qdca.factor(data.matrix, 3, seed=seed, refine=refine) for seed in SEEDS)
        found[f"QDCA, `{refine}`"] = [result.endmembers for result in results]
    for name, runs in found.items():
        errors = [data.scores(endmembers)[1] for endmembers in runs]
        row(name, *(f"{error:.3f}" for error in np.quantile(errors, [0, 0.5, 1])))


def generated():
    table("The same on generated data", *HEADINGS)
    rng = generator(100)
    compared(
        "Scene, white noise", mixtures.Mixture(*scenes.scene(rng, [0.2] * 5, 5000, noise=0.04))
    )
    compared("Scene, varying spectra", mixtures.varying_scene(rng, rank=5))
    compared("Scene, well mixed", mixtures.varying_scene(rng, variability=0.02, concentration=1))
    compared("RNA counts", mixtures.expression(rng, samples=20, tissues=5))
    compared("Microarray", mixtures.expression(rng, samples=12, tissues=3, counts=False))
    compared("Raman", mixtures.peaked_spectra(rng, rank=4))
    compared(
        "Raman, no pure sample (`als`)", mixtures.peaked_spectra(rng, pure=False), refine="als"
    )


def ranks():
    table('`rank="auto"`', "Data", "True", "Chosen", "Called clear")
    for name, load in mixtures.REAL.items():
        data = load(DATA)
        choice = choose_rank(data.matrix)
        row(name, len(data.reference), choice.rank, choice.clear)
    table("Generated, 16 to 2,048 rows, 6 to 256 columns, rank 1 to 25", "Noise", "Right", "95%")
    rng = generator(100)
    for noise in (0, 0.001, 0.005, 0.01, 0.02):
        right = 0
        for form in [{}, {"decades": 3}, {"dominant": 0.8}] * 100:
            n, m = (2 ** rng.uniform([4, 2.6], [11, 8])).astype(int)
            rank = rng.integers(1, min(2 * min(n, m) // 3, 25) + 1)
            right += choose_rank(separable(n, m, rank, rng, noise, **form)[0]).rank == rank
        row(f"{noise:.1%}", f"{right} of 300", verdict(right >= 285))


def everything(matrix, rank):
    result = qdca.factor(matrix, rank, seed=0)
    return result.fractions, result.summary()


def speed():
    table("Samson, median of 7 runs", "Call", "Seconds", "scikit-learn NMF", "Ratio", "2x")
    matrix, _ = scenes.samson(DATA)
    for name, call in [
        ("`factor`", partial(qdca.factor, matrix, 3, seed=0)),
        ("With endmembers, fractions and residuals", partial(everything, matrix, 3)),
        ('The same with `rank="auto"`', partial(everything, matrix, "auto")),
    ]:
        ours, theirs = seconds(call, 7), seconds(partial(NMF(3, random_state=0).fit, matrix), 7)
        row(
            name,
            f"{ours:.3f}",
            f"{theirs:.3f}",
            f"{theirs / ours:.1f}x",
            verdict(theirs > 2 * ours),
        )


def memory():
    table("1,000,000 x 200 at rank 10, 1% noise", "Call", "Seconds", "Memory / matrix", "1.5x")
    matrix, rng = separable(1_000_000, 200, 10, 0)[0], generator(0)
    for block in np.array_split(matrix, 100):
        block *= rng.uniform(0.98, 1.02, block.shape)
    peaks = []
    taken = seconds(lambda: peaks.append(peak_bytes(partial(everything, matrix, "auto"))))
    ratio = 1 + peaks[0] / matrix.nbytes
    row(
        '`rank="auto"`, endmembers, fractions',
        f"{taken:.1f}",
        f"{ratio:.2f}",
        verdict(ratio <= 1.5),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    for part in (real, starts, generated, ranks, speed, memory):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
