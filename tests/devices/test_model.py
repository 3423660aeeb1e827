"""`qdca_core.devices`: what any backend gets by giving its calibration and prices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qdca_core as qdca
from qdca_core.api.plugin import Backend, Calibration, Capabilities, Outcomes, Tariff
from qdca_core.devices import best_regions, error_free_share

LINE = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]


def line(**changes):
    figures = {
        "one_qubit_errors": dict.fromkeys(range(6), 0.001),
        "two_qubit_errors": dict.fromkeys(LINE, 0.02),
        "readout_errors": dict.fromkeys(range(6), 0.03),
    }
    return Calibration(device="acme", date="2026-11-02", **figures | changes)


class Acme(Backend):
    capabilities, calibration = Capabilities(noisy=True), line()

    def lower(self, circuit):
        return circuit

    def run(self, batch, seed):
        return [Outcomes.from_shots(np.zeros(shots, int)) for shots in batch.shots]


def test_a_third_partys_calibration_is_enough_to_refuse_noise_and_say_what_fits():
    rng = np.random.default_rng(0)
    with pytest.raises(qdca.InputError, match=r"acme .* only noise.*of 2026-11-02") as refused:
        qdca.project(rng.normal(size=(32, 32)), np.ones(32), Acme())
    rows, _, columns = str(refused.value).split("up to ")[1].split()[:3]
    matrix = rng.normal(size=(int(rows), int(columns)))
    assert qdca.project(matrix, matrix[0], Acme(), shots=10).shots == 10


def test_the_error_free_share_counts_each_gate_and_reading():
    share = error_free_share(line(), [(0,), (1, 0), (1, 2)], (0, 2))
    assert share == pytest.approx((1 - 0.0015) * (1 - 0.025) ** 2 * 0.97**2)


def test_regions_avoid_dead_edges_and_bad_readout():
    dead = line(two_qubit_errors=dict.fromkeys(LINE, 0.02) | {(1, 2): 0.5})
    assert sorted(best_regions(dead, 4)[0]) == [2, 3, 4, 5]
    with pytest.raises(qdca.InputError, match="no 5 qubits joined by working edges"):
        best_regions(dead, 5)
    blind = line(readout_errors=dict.fromkeys(range(6), 0.03) | {0: 0.3, 5: 0.3})
    assert sorted(best_regions(blind, 4)[0]) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"two_qubit_errors": {(0, 1): 1.2}}, "1.2 is not"), ({"readout_errors": {0: 0}}, "needs")],
)
def test_a_bad_calibration_is_refused(change, cause):
    with pytest.raises(qdca.InputError, match=cause):
        line(**change)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=12), st.integers(0, 120))
def test_a_quote_counts_the_tasks_that_are_sent(totals, floor):
    tariff = Tariff(
        cost_per_task=0.3,
        cost_per_shot=0.01,
        circuits_per_task=3,
        shots_per_task=120,
        max_shots=50,
        min_shots_per_task=floor,
    )
    most = tariff.circuit_shots(totals)
    assert most <= 50
    sent = [len(part) for each in totals for part in np.array_split(range(each), -(-each // most))]
    groups = tariff.groups(sent)
    assert sorted(k for group in groups for k in group) == list(range(len(sent)))
    assert all(floor <= sum(sent[k] for k in group) <= 120 for group in groups if group[1:])
    tasks = len(groups)
    price = pytest.approx(0.3 * tasks + 0.01 * sum(totals))
    assert tariff.quote(totals) == (len(sent), tasks, sum(totals), price)


@pytest.mark.parametrize(("mixed", "tasks"), [(False, 2), (True, 1)])
def test_bodies_share_a_task_only_where_the_backend_says_so(mixed, tasks):
    assert Tariff(circuits_per_task=9, mixed_tasks=mixed).quote([10, 10], [10]).tasks == tasks
