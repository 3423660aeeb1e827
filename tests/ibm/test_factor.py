"""A paid `factor` run of many tiles, against a mock of the service."""

import pytest

import qdca_core as qdca
from qdca_qiskit.ibm.runtime import RuntimeDevice
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS


@pytest.fixture(autouse=True)
def noise(cloud):
    cloud.readout_error, cloud.reports_usage = 0.02, True


def factor(cap=500, seed=1):
    spec = f"qiskit:ibm_manila?max_cost={cap}"
    return qdca.factor(TALL, 3, spec, max_shots=TALL_SHOTS, seed=seed)


def test_a_run_stops_at_its_cap_and_a_higher_one_finishes_it_at_the_billed_price(cloud):
    assert not factor(cap=10).converged
    assert 0 < cloud.billed <= 10
    result = factor()
    assert (result.anchors.tolist(), result.converged) == (TALL_ANCHORS, True)
    assert result.price_usd == pytest.approx(cloud.billed)


def test_random_bits_do_not_find_the_anchors(cloud):
    cloud.readout_error = 0.5
    result = factor()
    assert (result.anchors.tolist() == TALL_ANCHORS, result.converged) == (False, False)


@pytest.mark.parametrize("seed", [None, 7])
def test_an_interrupted_run_sends_each_step_once_as_one_job(cloud, monkeypatch, seed):
    steps, plan, submit = [], RuntimeDevice.plan_batches, RuntimeDevice.submit

    def submit_and_stop(*arguments):
        handle = submit(*arguments)
        if len(cloud.jobs) == 2:
            raise KeyboardInterrupt
        return handle

    monkeypatch.setattr(RuntimeDevice, "submit", submit_and_stop)
    monkeypatch.setattr(RuntimeDevice, "plan_batches", lambda *a: steps.append(a[1]) or plan(*a))
    with pytest.raises(KeyboardInterrupt):
        factor(seed=seed)
    result = factor(seed=seed)
    sent = [len(job["circuits"]) for job in cloud.jobs.values()]
    assert sum(sent) == result.circuits
    assert sent[:3] == [sum(map(len, step)) for step in steps[:3]]
    assert result.price_usd == pytest.approx(cloud.billed)
