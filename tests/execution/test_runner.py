from dataclasses import replace

import numpy as np
import pytest

from qdca_core import ir
from qdca_core.backends.contract import Backend, Capabilities, Outcomes
from qdca_core.backends.jobs import JobFailedError, SpendingCapError, Task
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.execution import Runner, SampleRequest, open_run, quote, refusal
from tests.journal.service import Device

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
    return Runner(backend).sample(
        [SampleRequest(STEP, directions, shots)], np.random.default_rng(0)
    )[0]


def test_shots_past_the_limit_are_split_and_put_together_again():
    backend = Recording(max_shots=40_000)
    samples = sample(backend, np.eye(2), [100_001, 30_000])
    assert backend.batches[0].shots == (33_333, 33_334, 33_334, 30_000)
    assert (samples.shots.tolist(), samples.circuits) == ([100_001, 30_000], 4)
    expected = (MATRIX.T / np.linalg.norm(MATRIX, 2)) ** 2
    assert np.allclose(samples.counts / samples.shots[:, None], expected, atol=0.01)


def test_the_operator_is_compiled_once():
    backend = Recording()
    runner, rng = Runner(backend), np.random.default_rng(0)
    runner.sample([SampleRequest(STEP, [1, 0], 5)], rng)
    runner.sample([SampleRequest(STEP, [0, 1], 5)], rng)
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


def tiles(count):
    """Steps whose only kept row along the first column is row k, and which differ in width."""
    matrices = (np.roll(np.eye(4 << k % 2, 2), k, axis=0) for k in range(count))
    return [ir.DivideStep(ir.Spectrum.of(matrix), None) for matrix in matrices]


class Sharing(Device):
    """Puts circuits with different bodies in one job."""

    def plan_batches(self, batches, seed):
        shots = [count for batch in batches for count in batch.shots]
        cost = self.capabilities.cost(1, sum(shots))
        return [Task(tuple(range(len(shots))), (batches, seed), cost)]

    def simulate(self, batches, seed):
        return [result for batch in batches for result in ReferenceBackend().run(batch, seed)]


def sample_tiles(backend, steps):
    with open_run(backend, dict, 0) as runner:
        requests = [SampleRequest(step, [1, 0], 100) for step in steps]
        return runner, runner.sample(requests, np.random.default_rng(0))


@pytest.mark.parametrize("kind", [ReferenceBackend, Recording])
def test_each_request_gets_the_samples_of_its_own_step(kind):
    runner, samples = sample_tiles(kind(), tiles(3))
    assert [s.counts[0, k] for k, s in enumerate(samples)] == [100] * 3
    assert (runner.shots, runner.kept, runner.circuits, runner.qubits) == (300, 300, 3, 4)
    assert runner.price_usd == 0


@pytest.mark.parametrize(("kind", "tasks"), [(Device, 3), (Sharing, 1)])
def test_bodies_share_a_task_where_the_plugin_can_and_the_forecast_knows(tmp_path, kind, tasks):
    device = kind(tmp_path, 9, per_task=10)
    device.capabilities = replace(device.capabilities, mixed_tasks=kind is Sharing)
    forecast = quote(device, [[[100]] * 3])
    runner, samples = sample_tiles(device, tiles(3))
    assert [s.counts[0, k] for k, s in enumerate(samples)] == [100] * 3
    assert forecast[:3] == (3, len(device.jobs), 300) == (3, tasks, 300)
    assert [forecast.usd, runner.price_usd] == pytest.approx([device.billed] * 2)


def test_a_circuit_with_twice_the_shots_is_sent_twice_where_that_saves_a_fee():
    for per_task, sent in [(10, (100,) * 3), (2, (100, 200)), (1, (100, 200))]:
        backend = Recording(circuits_per_task=per_task)
        samples = sample(backend, np.eye(2), [100, 200])
        assert (backend.batches[0].shots, samples.shots.tolist()) == (sent, [100, 200])
        assert quote(backend, [[[100, 200]]]).circuits == len(sent)


def test_a_submission_is_priced_whole_across_its_bodies(tmp_path):
    with pytest.raises(SpendingCapError):
        sample_tiles(Device(tmp_path, 2.5), tiles(3))
    assert Device(tmp_path).jobs == []


def test_a_resumed_submission_sends_only_the_missing_bodies(tmp_path):
    with pytest.raises(JobFailedError):
        sample_tiles(Device(tmp_path, 9, fetch=[None, JobFailedError("fault")]), tiles(3))
    _, samples = sample_tiles(Device(tmp_path, 9), tiles(3))
    assert [s.counts[0, k] for k, s in enumerate(samples)] == [100] * 3
    assert len(Device(tmp_path).jobs) == 4


def test_a_replay_never_gives_one_tile_the_counts_of_another(tmp_path):
    first, _, third = tiles(3)
    sample_tiles(Device(tmp_path, 9), [first])
    with pytest.raises(BackendError, match="other circuits"):
        sample_tiles(Device(tmp_path, 9), [third])


def test_a_bad_request_stops_the_whole_submission():
    backend, requests = Recording(), [SampleRequest(STEP, d, 5) for d in ([1, 0], [0, 0])]
    with pytest.raises(InputError, match="all zeros"):
        Runner(backend).sample(requests, np.random.default_rng(0))
    assert not backend.batches


def test_a_refusal_is_known_offline():
    assert refusal(Recording(max_qubits=3), STEP) is None
    assert "needs 3 qubits" in refusal(Recording(max_qubits=2), STEP)
