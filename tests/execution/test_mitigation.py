from dataclasses import replace

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.api.plugin import Calibration, JobTimedOutError, Outcomes
from qdca_core.backends.reference import final_probabilities
from qdca_core.backends.sampling import marginal
from tests.compare.doubles import Honest
from tests.journal.service import Device

X = np.random.default_rng(0).normal(size=(6, 3))
DIRECTIONS = np.random.default_rng(1).normal(size=(4, 3))
PLACED = (7, 2, 5, 0)
CALIBRATION = replace(
    Calibration.uniform("chip", range(8), one_qubit=0, two_qubit=0, readout=0),
    readout_errors={q: 0.03 + 0.015 * q for q in range(8)},
    readout_bias=dict.fromkeys(range(8), 0.025),
)


def misread(batch, seed):
    """Exact circuits, read through the full confusion matrix of the qubits PLACED."""
    confusion = np.ones((1, 1))
    for up, down in map(CALIBRATION.readout_flips, PLACED):
        confusion = np.kron([[1 - up, down], [up, 1 - down]], confusion)
    rng, measured = np.random.default_rng(seed), batch.body.measure.qubits
    return [
        Outcomes(np.arange(16), rng.multinomial(shots, confusion @ marginal(chances, measured)))
        for chances, shots in zip(final_probabilities(batch), batch.shots, strict=True)
    ]


class Misreading(Honest):
    calibration, run = CALIBRATION, staticmethod(misread)

    def measured_qubits(self, batch):
        return PLACED


class MisreadingDevice(Device):
    calibration, simulate = CALIBRATION, staticmethod(misread)
    measured_qubits = Misreading.measured_qubits


def project(backend, shots=10**8, **options):
    return qdca.project(X, DIRECTIONS, backend, shots, 0, method="block-encoding", **options)


def distance(counts):
    exact = (DIRECTIONS @ X.T) ** 2
    shares = (each / each.sum(axis=1, keepdims=True) for each in (counts, exact))
    return np.abs(np.subtract(*shares)).sum(axis=1).max() / 2


def test_readout_errors_are_undone_and_the_raw_counts_kept():
    mitigated, plain = project(Misreading()), project(Misreading(), mitigate="none")
    assert distance(mitigated.counts) < 0.002 < 0.05 < distance(plain.counts)
    assert np.array_equal(mitigated.raw_counts, plain.counts)
    assert np.array_equal(mitigated.kept, plain.kept)


@pytest.mark.parametrize("shots", [1, 5, 30])
def test_few_shots_give_counts_of_the_same_total_on_the_rows_seen(shots):
    samples = project(Misreading(), shots)
    assert samples.counts.min() >= 0
    assert np.allclose(samples.counts.sum(axis=1), samples.kept)
    assert not samples.counts[samples.raw_counts == 0].any()


def test_without_a_calibration_counts_stay_whole():
    samples = project(Honest(), 100)
    assert samples.counts.dtype.kind == "i"
    assert np.array_equal(samples.counts, samples.raw_counts)


def test_a_resumed_run_uses_the_calibration_of_the_day_it_was_sent(tmp_path):
    with pytest.raises(JobTimedOutError):
        project(MisreadingDevice(tmp_path, 1e7, fetch=[JobTimedOutError("queued")]))
    later = MisreadingDevice(tmp_path)
    later.calibration = replace(CALIBRATION, readout_errors=dict.fromkeys(range(8), 0.2))
    assert distance(project(later).counts) < 0.002
    assert distance(project(later, mitigate="none").counts) > 0.05
    assert len(later.jobs) == 4


def test_the_papers_statistical_test_sees_raw_counts():
    X = np.array([[4, 1], [2, 2.5], [0, 4], [1, 3.25]])
    raw, mitigated = (
        qdca.factor(X, 2, "cirq?readout_error=0.1", "paper", seed=0, mitigate=choice)
        for choice in ("none", "readout")
    )
    assert (raw.shots, raw.circuits) == (mitigated.shots, mitigated.circuits)


def test_the_flag_reaches_the_runner(tmp_path, cli, monkeypatch):
    seen = []
    monkeypatch.setattr("qdca_core.execution.runner.readout_flips", lambda *a: seen.append(a))
    np.save(path := tmp_path / "X.npy", np.random.default_rng(0).random((40, 3)))
    for choice in ("none", "readout"):
        cli("factor", path, "--rank", 3, "--backend", "cirq", "--mitigate", choice)
        assert bool(seen) == (choice == "readout")
    assert cli("factor", path, "--rank", 3, "--mitigate", "all").status == 2
