import numpy as np
import pytest

from qdca_core import ir
from qdca_core.backends.contract import Backend, Capabilities, Outcomes
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.sampler import RowSampler
from qdca_core.errors import BackendError, InputError, TooLargeError

MATRIX = np.array([[1.0, 0], [0, 0.5], [0.3, 0.3]])
STEP = ir.DivideStep.build(ir.Spectrum.of(MATRIX), ir.DivideOptions(method="block-encoding"))


class Recording(Backend):
    """Takes gates only, and runs them on the reference unless it is given an answer."""

    def __init__(self, answer=None, **capabilities):
        self.answer, self.capabilities, self.batches = answer, Capabilities(**capabilities), []

    def lower(self, circuit):
        return circuit

    def run(self, batch, seed):
        self.batches.append(batch)
        return self.answer or ReferenceBackend().run(batch, seed)


def sample(backend, directions, shots):
    return RowSampler(backend, STEP).sample(directions, shots, np.random.default_rng(0))


def test_shots_past_the_limit_are_split_and_put_together_again():
    backend = Recording(max_shots=40_000)
    samples = sample(backend, np.eye(2), [100_001, 30_000])
    assert backend.batches[0].shots == (33_333, 33_334, 33_334, 30_000)
    assert (samples.shots.tolist(), samples.circuits) == ([100_001, 30_000], 4)
    expected = (MATRIX.T / np.linalg.norm(MATRIX, 2)) ** 2
    assert np.allclose(samples.counts / samples.shots[:, None], expected, atol=0.01)


def test_the_operator_is_compiled_once():
    backend = Recording()
    sampler, rng = RowSampler(backend, STEP), np.random.default_rng(0)
    sampler.sample([1, 0], 5, rng)
    sampler.sample([0, 1], 5, rng)
    assert backend.batches[0].body is backend.batches[1].body


def test_probabilities_are_post_selected_unrounded():
    answer = [Outcomes(np.array([0, 2, 3, 4]), np.array([0.4, 33.3, 6.3, 60.0]), "job-1")]
    samples = sample(Recording(answer), [1, 0], 100)
    assert samples.counts.tolist() == [[0.4, 0, 33.3]]
    assert (samples.shots.tolist(), samples.job_ids) == ([100], ("job-1",))


def test_limits_are_checked_before_anything_runs():
    for backend, error, message in [
        (Recording(min_shots=100), InputError, "at least 100 shots"),
        (Recording(max_qubits=2), TooLargeError, "needs 3 qubits"),
    ]:
        with pytest.raises(error, match=message):
            sample(backend, [1, 0], 10)
        assert not backend.batches


def test_a_short_answer_is_an_error():
    with pytest.raises(BackendError, match="1 results for 2 circuits"):
        sample(Recording([Outcomes.from_shots(np.zeros(5, int))]), np.eye(2), 5)
