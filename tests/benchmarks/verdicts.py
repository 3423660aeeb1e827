"""How often `compare` flags correct and faulty backends, beside Pearson's chi-squared test.

Run with `python -m tests.benchmarks.verdicts`. Each seed is one comparison of three sizes.
"""

# First, as it keeps the AWS libraries on loopback.
import tests.conftest  # noqa: F401

# isort: split
import numpy as np
from scipy.stats import chi2

from qdca_core.compare import compare, verdicts
from tests.compare.doubles import OverRotating

SIMULATORS = ["braket", "cirq", "pennylane", "qiskit"]
PLAN = {"sizes": ["4x4:3", "8x8:3", "16x16:4"], "method": "block-encoding", "directions": 8}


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


def print_row(label, shots, every):
    runs = [
        [cell for cell in series.cells if cell.case.seed == seed]
        for series in every
        for seed in {cell.case.seed for cell in series.cells}
    ]
    ours = [verdicts.p_value([cell.departures for cell in cells]) for cells in runs]
    flagged = [
        f"{np.mean(np.array(p_values) <= verdicts.FALSE_ALARM_RATE):.1%}"
        for p_values in (ours, list(map(chi_squared, runs)))
    ]
    intervals = [cell.scores.fidelity for cells in runs for cell in cells]
    covered = np.mean([interval.low <= 1 <= interval.high for interval in intervals])
    print(f"| {label} | {shots} | {len(runs)} | {' | '.join(flagged)} | {covered:.1%} |")


def main():
    print("| Backend | Shots | Comparisons | Flagged | By chi-squared | Intervals that hold 1 |")
    print("|---|---|---|---|---|---|")
    for shots in (32, 4096):
        series = compare(SIMULATORS, shots=shots, seeds=range(100), **PLAN).series
        print_row("Reference and four simulators", shots, series[:-1])
    errors = (0.005, 0.01, 0.05)
    series = compare(map(OverRotating, errors), seeds=range(20), **PLAN).series
    for error, faulty in zip(errors, series[1:-1], strict=True):
        print_row(f"Angles {error:.1%} too large", 4096, [faulty])


if __name__ == "__main__":
    main()
