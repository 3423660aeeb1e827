"""How good the anchors are and how many shots they take, beside the controls and classical peers.

python -m tests.benchmarks.anchors [quality] [structure] [outliers] [rarity] [shots] [recovery]
"""

from tests.benchmarks.peers import (  # isort: skip
    CONTROLS,
    DATA,
    SHARED,
    classical,
    row,
    run_parts,
    table,
    verdict,
)

import runpy

import numpy as np

import qdca_core as qdca
from qdca_core.anchoring import fit_weights
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import mixtures, scenes, shapes

SEEDS = range(20)
generator = np.random.default_rng


def scores(data, bases):
    """Each basis's mean spectral angle in degrees and error in percent."""
    errors = (100 * fit_weights(data.matrix, basis)[1] for basis in bases)
    return np.c_[[scenes.angles(basis, data.reference).mean() for basis in bases], list(errors)]


def peer(data, method, seeds):
    """The peer's scores on raw or on scaled rows, whichever gives the better median angle."""
    rank, matrix = len(data.reference), data.matrix
    options = (
        scores(data, [matrix[method(rows, rank, generator(seed))] for seed in seeds])
        for rows in (matrix, classical.l1(matrix))
    )
    return min(options, key=lambda option: np.median(option[:, 0]))


def runs(data, backend="numpy"):
    return [qdca.factor(data.matrix, len(data.reference), backend, seed=seed) for seed in SEEDS]


def median(results, field):
    return f"{np.median([getattr(result, field) for result in results]):,.0f}"


def quality():
    title = "Median angle in degrees / error in percent, 20 seeds"
    headings = "QDCA", *CONTROLS, "SPA", "VCA", "Shots", "Rows read", "Worst angle of any anchor"
    table(title, "Data", *headings, "Target")
    cases = {name: mixtures.REAL[name](DATA) for name in mixtures.ANCHOR_TARGETS}
    cases["Simulated RNA counts"] = mixtures.expression(generator(0))
    for name, data in cases.items():
        results = [runs(data, backend) for backend in ("numpy", *CONTROLS)]
        found = [scores(data, [result.basis for result in each]) for each in results]
        found += peer(data, classical.spa, [0]), peer(data, classical.vca, SEEDS)
        medians = [np.median(each, axis=0) for each in found]
        worst = max(scenes.angles(result.basis, data.reference).max() for result in results[0])
        target = mixtures.ANCHOR_TARGETS.get(name)
        row(
            name,
            *(f"{angle:.2f} / {error:.2f}" for angle, error in medians),
            *(median(results[0], field) for field in ("shots", "rows_checked")),
            f"{worst:.1f}",
            f"{target}, {verdict(all(medians[0] <= target))}" if target else "",
        )


def structure():
    table("Anchors found, worst of 20 seeds", "Data", "QDCA", "SPA", "Target")
    matrix = scenes.swimmer(DATA)
    limbs = min(scenes.limbs_found(matrix, qdca.factor(matrix, 16, seed=s).anchors) for s in SEEDS)
    by_spa = scenes.limbs_found(matrix, classical.spa(classical.l1(matrix.astype(float)), 16))
    row("Swimmer", limbs, by_spa, f"16, {verdict(limbs == 16)}")
    matrices = [scenes.middle_points(generator(seed)) for seed in SEEDS]
    found = min((qdca.factor(m, 20, seed=s).anchors < 20).sum() for s, m in enumerate(matrices))
    by_spa = min(np.less(classical.spa(m, 20), 20).sum() for m in matrices)
    row("Middle points at 0.25", found, by_spa, f"20, {verdict(found == 20)}")


def outliers():
    title = "With 0.1% outlier rows, 20 seeds"
    table(title, "Data", "Outliers", "Taken as anchors", "By SPA", "Rise in median angle", "Target")
    for name in ("Samson", "MUUFL"):
        data = mixtures.REAL[name](DATA)
        matrix, reference, rank = data.matrix, data.reference, len(data.reference)
        clean = np.median(scores(data, [result.basis for result in runs(data)])[:, 0])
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
    cases = runpy.run_path(str(SHARED / "cases" / "selection.py"))
    table(
        "Rare and dependent anchors, 20 seeds, rows shuffled",
        "Case",
        "Right",
        "Wrong yet converged",
    )

    def count(name, make, is_right):
        outcomes = []
        for seed in SEEDS:
            matrix, truth = make(seed)
            order = generator(seed).permutation(len(matrix))
            result = qdca.factor(matrix[order], len(truth), seed=seed)
            outcomes.append((is_right(truth, matrix, order[result.anchors]), result.converged))
        row(name, sum(right for right, _ in outcomes), outcomes.count((False, True)))

    for case in cases["RARE"]:
        count(
            case,
            lambda seed, case=case: cases["rare"](seed, **case),
            lambda spectra, matrix, anchors: cases["worst_angle"](spectra, matrix[anchors]) <= 5,
        )
    for decimals in (6, 5, 4):
        count(
            f"dependent, {decimals} decimals",
            lambda seed, decimals=decimals: cases["dependent"](seed, decimals),
            lambda rows, matrix, anchors: set(anchors.tolist()) == rows,
        )
    for share in (0.01, 0.005, 0.002, 0.0005):
        count(
            f"{share:.2%} of a scene of 10,000 pixels with 2% noise",
            lambda seed, share=share: scenes.scene(
                generator(seed), [(1 - share) / 3] * 3 + [share]
            ),
            lambda spectra, matrix, anchors: scenes.angles(matrix[anchors], spectra).max() <= 5,
        )


def shots():
    title = "To converge (medians), and the anchors found with 2,000 shots; 20 matrices"
    headings = "Shots", "Circuits", "Rows read", "Certified", "QDCA", *CONTROLS, "`paper`"
    table(title, "n x m, rank", *headings)
    compared = [{}, *({"backend": control} for control in CONTROLS), {"strategy": "paper"}]
    for n, m, rank in [(256, 64, 5), (4096, 128, 10), (65536, 16, 5), (1_000_000, 16, 5)]:
        results, found = [], []
        for seed in SEEDS:
            matrix, anchors = separable(n, m, rank, seed)
            results.append(qdca.factor(matrix, rank, seed=seed))
            short = (qdca.factor(matrix, rank, max_shots=2000, seed=seed, **s) for s in compared)
            found.append([np.isin(anchors, result.anchors).mean() for result in short])
        row(
            f"{n:,} x {m}, {rank}",
            *(median(results, field) for field in ("shots", "circuits", "rows_checked")),
            sum(result.verdict == "certified" for result in results),
            *(f"{share:.0%}" for share in np.mean(found, axis=0)),
        )


def recovery():
    forms = {
        "Hull": separable,
        "Cone": lambda *size: separable(*size, decades=3),
        "One anchor is 80%": lambda *size: separable(*size, dominant=0.8),
        "Dirichlet(0.1)": shapes.crowded,
    }
    title = "Right and converged, of 100 seeds"
    table(title, "n x m, rank", *forms, "Wrong yet converged", "Target")
    sizes = [(4, 4, 2), (4, 4, 4), (10, 16, 10), (16, 16, 3), (64, 32, 1), (256, 64, 5)]
    for n, m, rank in [*sizes, (1024, 128, 8), (4096, 128, 10), (4096, 128, 20)]:
        counts, lies = dict.fromkeys(forms, 0), 0
        for name, make in forms.items():
            for seed in range(100):
                matrix, anchors = make(n, m, rank, seed)
                result = qdca.factor(matrix, rank, seed=seed)
                right = shapes.share_found(result.basis, matrix[anchors]) == 1
                counts[name] += right and result.converged
                lies += result.converged and not right
        met = min(counts.values()) >= 99 and not lies
        row(f"{n} x {m}, {rank}", *counts.values(), lies, verdict(met))


if __name__ == "__main__":
    run_parts(quality, structure, outliers, rarity, shots, recovery)
