"""Whole runs of `factor` on emulated devices: their anchors, prices and forecasts.

python -m tests.benchmarks.device_search [prices] [compilation]
"""

import tests.conftest  # noqa: F401  # first, as it keeps the AWS libraries on loopback

# isort: split
import numpy as np

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import scenes
from tests.benchmarks.peers import CONTROLS, DATA, row, run_parts, table

SEEDS = range(10)
DEVICES = {
    "Forte": "braket:ionq/Forte-1?emulate=true",
    "Cepheus": "braket:rigetti/Cepheus-1-108Q?emulate=true",
    "fake_torino": "qiskit:fake_torino",
}
FIELDS = "shots", "circuits", "rows_checked", "price_usd"


def generated(n, m, rank):
    """For a seed: the matrix, its rank, and the share of its anchors that a result has."""

    def job(seed):
        matrix, anchors = separable(n, m, rank, seed)
        return matrix, rank, lambda result: np.isin(anchors, result.anchors).mean()

    return job


def samson(seed):
    """The score is the mean angle in degrees."""
    matrix, reference = scenes.samson(DATA)
    return matrix, 3, lambda result: scenes.angles(result.basis, reference).mean()


def measure(job, backend, **options):
    """A row for each seed: the score, the controls' with as many shots, FIELDS and the forecast."""
    rows = []
    for seed in SEEDS:
        matrix, rank, score = job(seed)
        # `estimate` rehearses with small seeds.
        result = qdca.factor(matrix, rank, backend, seed=1000 + seed, **options)
        controls = (
            qdca.factor(matrix, rank, c, max_shots=result.shots, seed=seed) for c in CONTROLS
        )
        forecast = qdca.estimate(matrix, rank, backend, **options).cost_usd
        totals = (getattr(result, field) for field in FIELDS)
        rows.append([*map(score, (result, *controls)), *totals, forecast])
    return np.array(rows)


def cells(job, measured):
    if job is samson:
        scores = [f"{np.median(s):.1f} (worst {s.max():.1f})" for s in measured.T[:3]]
    else:
        scores = [f"{np.sum(s == 1)} ({s.mean():.0%})" for s in measured.T[:3]]
    *counts, price = np.median(measured[:, 3:-1], axis=0)
    return *scores, *(f"{count:,.0f}" for count in counts), f"${price:,.2f}"


def prices():
    title = "10 seeds: median angle, or exact runs (share of the anchors); medians"
    table(title, "Job", "Device", "QDCA", *CONTROLS, *FIELDS, "Within 2x of the estimate")
    jobs = {
        "Samson, 3": samson,
        "64 x 8, 3": generated(64, 8, 3),
        "4,096 x 64, 5": generated(4096, 64, 5),
        "1,024 x 64, 8": generated(1024, 64, 8),
    }
    for name, job in jobs.items():
        for device, spec in DEVICES.items():
            measured = measure(job, qdca.load_backend(spec))
            ratios = measured[:, -2] / measured[:, -1]
            row(name, device, *cells(job, measured), np.sum((ratios >= 0.5) & (ratios <= 2)))


def compilation():
    """A circuit's shots follow from its gates, so the two are also compared on equal budgets."""
    title = "4,096 x 64 at rank 5 on Cepheus, 10 seeds"
    table(title, "`compile`", "`max_shots`", "QDCA", *CONTROLS, *FIELDS)
    job, backend = generated(4096, 64, 5), qdca.load_backend(DEVICES["Cepheus"])
    for budget in (None, 500, 1000, 2000):
        for mode in ("fitted", "exact"):
            row(mode, budget, *cells(job, measure(job, backend, compile=mode, max_shots=budget)))


if __name__ == "__main__":
    run_parts(prices, compilation)
