"""How often `compare` flags correct and faulty backends, beside Pearson's chi-squared test.

Run with `python -m tests.benchmarks.verdicts`. Each seed is one comparison of two sizes.
"""

# First, as it keeps the AWS libraries on loopback.
import tests.conftest  # noqa: F401

# isort: split
import numpy as np
from scipy.stats import chi2

from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.registry import load_backend
from qdca_core.backends.sampler import unit_directions
from qdca_core.compare import inputs, verdicts
from qdca_core.compare.cells import run_cell
from qdca_core.compare.compared_backends import load_all
from qdca_core.compare.comparison import Cell
from qdca_core.compare.formatting import share
from qdca_core.compare.measuring import Subject
from qdca_core.compare.scores import proportion
from qdca_core.compare.sweep import Sweep
from qdca_core.execution import Runner, SampleRequest
from qdca_core.synthesis import divide_step
from tests.compare.doubles import OverRotating

SIMULATORS = ["braket", "cirq", "pennylane", "qiskit"]
PLAN = {
    "sizes": ["4x4:3", "8x8:3"],
    "method": "block-encoding",
    "directions": 4,
    "whole_job": False,
}


def chi_squared(cells):
    """The textbook test of the same counts."""
    statistic = freedom = 0
    for measured in (cell.record.measurement for cell in cells):
        counts, exact = np.array(measured.counts), np.array(measured.exact)
        shots = np.array(measured.shots)[:, None]
        seen = np.c_[counts, shots - counts.sum(axis=1, keepdims=True)]
        expected = shots * np.c_[exact, 1 - exact.sum(axis=1)]
        statistic += ((seen - expected) ** 2 / expected).sum()
        freedom += counts.size
    return chi2.sf(statistic, freedom)


def print_row(label, backends, shots, seeds):
    plan = Sweep.of(PLAN | {"shots": shots, "seeds": range(seeds)})
    cases, ours, theirs = inputs.cases(plan, False, None), [], []
    for each in load_all(backends)[1 : 1 + len(backends)]:
        for seed in range(seeds):
            assignments = (each.assign(Subject(c, None), None) for c in cases if c.seed == seed)
            cells = [Cell(run_cell(assignment, each.backend)) for assignment in assignments]
            ours.append(verdicts.p_value([cell.departures for cell in cells]))
            theirs.append(chi_squared(cells))
    rates = []
    for p_values in (ours, theirs):
        flagged = np.count_nonzero(np.array(p_values) <= verdicts.FALSE_ALARM_RATE)
        rates.append(share(proportion(flagged, len(p_values)), 1))
    print(f"| {label} | {shots} | {len(ours)} | {' | '.join(rates)} |", flush=True)


def print_precise_row(shots, matrices=100, repeats=200):
    """Enough comparisons to pin the rate down: each matrix's directions are repeated in a batch."""
    backend, rng, flagged = load_backend(SIMULATORS[0]), np.random.default_rng(0), 0
    for seed in range(matrices):
        step = divide_step(inputs.centred(inputs.generated((4, 4, 3), 0, seed)[0], 3))
        directions = unit_directions(inputs.directions(step.matrix, 2, seed), 4)
        exact = ReferenceBackend().kept_probabilities(step, directions)
        request = SampleRequest(step, np.tile(directions, (2 * repeats, 1)), shots)
        [samples] = Runner(backend).sample([request], rng)
        for cells in samples.counts.reshape(repeats, 2, *exact.shape):
            tested = [
                verdicts.departures(cell, samples.shots[:2], exact, rng.integers(2**62))
                for cell in cells
            ]
            flagged += verdicts.p_value(tested) <= verdicts.FALSE_ALARM_RATE
    runs = matrices * repeats
    print(f"| {backend.name}, 4 x 4 | {shots} | {runs} | {share(proportion(flagged, runs), 2)} | |")


def main(seeds=500):
    print("| Backend | Shots | Comparisons | Flagged (95% interval) | By chi-squared |")
    print("|---|---|---|---|---|")
    for shots in (32, 4096):
        print_row("The four simulators", SIMULATORS, shots, seeds)
    print_precise_row(32)
    for error in (0.002, 0.01, 0.05):
        print_row(f"Angles {error:.1%} too large", [OverRotating(error)], 4096, seeds // 10)


if __name__ == "__main__":
    main()
