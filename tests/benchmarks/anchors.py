"""How good the anchors are and how many shots they take, beside classical peers.

python -m tests.benchmarks.anchors [quality] [structure] [outliers] [rarity] [shots] [recovery]
"""

from tests.benchmarks.peers import DATA, classical, row, table, verdict  # isort: skip

import sys

import numpy as np

import qdca_core as qdca
from qdca_core.anchoring import fit_weights
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import scenes
from tests.anchoring.shapes import share_found

SEEDS = range(10)
generator = np.random.default_rng


def scores(matrix, reference, bases):
    """Each basis's mean spectral angle in degrees and error in percent."""
    return np.array(
        [(scenes.angles(b, reference).mean(), 100 * fit_weights(matrix, b)[1]) for b in bases]
    )


def ours(matrix, reference, **settings):
    results = (qdca.factor(matrix, len(reference), seed=seed, **settings) for seed in SEEDS)
    return scores(matrix, reference, (result.basis for result in results))


def peer(matrix, reference, method, seeds):
    """The peer's scores on raw or on scaled rows, whichever gives the better median angle."""
    options = (
        scores(matrix, reference, (matrix[method(m, len(reference), generator(s))] for s in seeds))
        for m in (matrix, classical.l1(matrix))
    )
    return min(options, key=lambda option: np.median(option[:, 0]))


def medians(results):
    return "{:.2f} / {:.2f}".format(*np.median(results, axis=0))


def quality():
    title = "Median angle in degrees / error in percent, 10 seeds"
    table(
        title,
        "Data",
        "QDCA",
        "`uniform`",
        "SPA",
        "VCA",
        "Error / SPA's",
        "Worst error / median",
        "Target",
    )
    cases = {name: (load(DATA), *rest) for name, (load, *rest) in scenes.TARGETS.items()}
    for name, counts in [("Simulated RNA counts", True), ("Simulated microarray", False)]:
        matrix, shares = scenes.expression(generator(0), counts=counts)
        cases[name] = (matrix.astype(float), shares), {}, None, None
    for name, (data, settings, *target) in cases.items():
        found, control = ours(*data, **settings), ours(*data, backend="uniform", **settings)
        spa, vca = peer(*data, classical.spa, [0]), peer(*data, classical.vca, SEEDS)
        middle = np.median(found, axis=0)
        spread, judged = found[:, 1].max() / middle[1], ""
        if target[0]:
            judged = (
                f"{target[0]} / {target[1]}, {verdict(all(middle <= target) and spread <= 1.15)}"
            )
        cells = map(medians, (found, control, spa, vca))
        row(name, *cells, f"{middle[1] / spa[0, 1]:.2f}", f"{spread:.2f}", judged)


def structure():
    table("Anchors found, worst of 10 seeds", "Data", "QDCA", "SPA", "Target")
    matrix = scenes.swimmer(DATA)
    limbs = min(scenes.limbs_found(matrix, qdca.factor(matrix, 16, seed=s).anchors) for s in SEEDS)
    by_spa = scenes.limbs_found(matrix, classical.spa(classical.l1(matrix.astype(float)), 16))
    row("Swimmer", limbs, by_spa, f"16, {verdict(limbs == 16)}")
    matrices = [scenes.middle_points(generator(seed)) for seed in SEEDS]
    found = min((qdca.factor(m, 20, seed=s).anchors < 20).sum() for s, m in enumerate(matrices))
    by_spa = min(np.less(classical.spa(m, 20), 20).sum() for m in matrices)
    row("Middle points at 0.25", found, by_spa, f"20, {verdict(found == 20)}")


def outliers():
    title = "With 0.1% outlier rows, 10 seeds"
    table(title, "Data", "Outliers", "Taken as anchors", "By SPA", "Rise in median angle", "Target")
    for name in ("Samson", "MUUFL"):
        matrix, reference = scenes.TARGETS[name][0](DATA)
        clean, rank = np.median(ours(matrix, reference)[:, 0]), len(reference)
        for kind in scenes.OUTLIERS:
            taken, by_spa, angles = 0, 0, []
            for seed in SEEDS:
                spoilt = scenes.with_outliers(matrix, generator(seed), kind)
                result = qdca.factor(spoilt, rank, seed=seed)
                taken += (result.anchors >= len(matrix)).sum()
                by_spa += np.greater_equal(classical.spa(spoilt, rank), len(matrix)).sum()
                angles.append(scenes.angles(result.basis, reference).mean())
            rise = np.median(angles) - clean
            row(name, kind, taken, by_spa, f"{rise:+.2f}", verdict(not taken and rise <= 0.5))


def rarity():
    table(
        "A fourth material in 10,000 pixels with 2% noise", "Its share", "Within 3 degrees, of 10"
    )
    for share in (0.02, 0.01, 0.005, 0.003, 0.002):
        found = 0
        for seed in SEEDS:
            matrix, spectra = scenes.scene(generator(seed), [(1 - share) / 3] * 3 + [share])
            found += scenes.angles(qdca.factor(matrix, 4, seed=seed).basis, spectra)[-1] < 3
        row(f"{share:.1%}", found)


def shots():
    title = "Share of the anchors found on a budget, 20 matrices"
    headings = "QDCA", "`uniform`", "`paper`", "Most rows checked", "Shots to converge", "Target"
    table(title, "n x m, rank", "Shots", *headings)
    for n, m, rank, budget in [
        (256, 64, 5, 240),
        (1024, 128, 8, 750),
        (4096, 128, 10, 3850),
        (4096, 128, 10, 7700),
    ]:
        found, checked, needed = [], 0, []
        for seed in range(20):
            matrix, anchors = separable(n, m, rank, seed)
            results = [
                qdca.factor(matrix, rank, max_shots=budget, seed=seed, **settings)
                for settings in ({}, {"backend": "uniform"}, {"strategy": "paper"})
            ]
            found.append([np.isin(anchors, result.anchors).mean() for result in results])
            checked = max(checked, results[0].rows_checked)
            needed.append(qdca.factor(matrix, rank, seed=seed).shots)
        shares = np.mean(found, axis=0)
        met = shares[0] >= 0.95 and (n < 4096 or (shares[1] <= 0.3 and checked <= n / 4))
        cells = *(f"{share:.1%}" for share in shares), checked, f"{np.median(needed):,.0f}"
        row(f"{n} x {m}, {rank}", budget, *cells, verdict(met))


def recovery():
    forms = {"Hull": {}, "Cone": {"decades": 3}, "One anchor is 80%": {"dominant": 0.8}}
    table(
        "Right and converged, of 100 seeds", "n x m, rank", *forms, "Wrong yet converged", "Target"
    )
    sizes = [(4, 4, 2), (4, 4, 4), (10, 16, 10), (16, 16, 3), (64, 32, 1), (256, 64, 5)]
    for n, m, rank in [*sizes, (1024, 128, 8), (4096, 128, 10)]:
        counts, lies = dict.fromkeys(forms, 0), 0
        for name, form in forms.items():
            for seed in range(100):
                matrix, anchors = separable(n, m, rank, seed, **form)
                result = qdca.factor(matrix, rank, seed=seed)
                right = share_found(result.basis, matrix[anchors]) == 1
                counts[name] += right and result.converged
                lies += result.converged and not right
        met = min(counts.values()) >= 99 and not lies
        row(f"{n} x {m}, {rank}", *counts.values(), lies, verdict(met))


if __name__ == "__main__":
    for part in (quality, structure, outliers, rarity, shots, recovery):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
