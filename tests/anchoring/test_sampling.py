"""Selection depends on the samples alone, and keeps to what a backend allows."""

from dataclasses import replace

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core import anchoring
from qdca_core.anchoring.oracle import Oracle, SearchSettings
from qdca_core.anchoring.rows import Rows
from qdca_core.anchoring.synthetic import separable
from qdca_core.backends.contract import Capabilities
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.errors import InputError, QDCAError
from qdca_core.execution import Runner, ShotBudget
from qdca_core.options import DivideOptions


class Recording(ReferenceBackend):
    """The reference, with other capabilities and its counts passed through `change`."""

    def __init__(self, change=lambda counts: counts, calls_allowed=None, **capabilities):
        self.capabilities = replace(self.capabilities, **capabilities)
        self.change, self.calls_allowed, self.calls, self.named = change, calls_allowed, [], set()

    def kept_counts(self, step, directions, shots, seed):
        if len(self.calls) == self.calls_allowed:
            raise SpendingCapError("past the cap")
        counts = self.change(super().kept_counts(step, directions, shots, seed))
        self.calls.append(shots)
        self.named.update(np.nonzero(counts)[1].tolist())
        return counts


def find(matrix, rank, backend, **settings):
    problem, rng = anchoring.prepare(matrix, rank), np.random.default_rng(0)
    return anchoring.find_anchors(problem, Runner(backend), rng=rng, **settings)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_rows_that_no_sample_names_are_never_anchors(noise):
    matrix, anchors = separable(300, 16, 4, 0, noise)
    backend = Recording(lambda counts: counts * ~np.isin(np.arange(300), anchors))
    found = find(matrix, 4, backend, max_shots=10**5, tile_rows="all")
    assert set(found.anchors) <= backend.named - set(anchors)
    assert found.verdict != "certified"


@pytest.mark.parametrize(("noise", "scoring_rows"), [(0, 0), (0.02, 400)])
def test_only_named_rows_and_scoring_rows_are_read(monkeypatch, noise, scoring_rows):
    problem = anchoring.prepare(separable(5000, 16, 4, 0, noise)[0], 4)
    backend, read, original = Recording(), set(), Rows.__getitem__
    problem.tree(5000)  # making the tiles is not selection

    def spy(rows, which):
        if not isinstance(which, slice):  # a pass over all rows chooses nothing
            read.update(which.tolist())
        return original(rows, which)

    monkeypatch.setattr(Rows, "__getitem__", spy)
    rng = np.random.default_rng(0)
    found = anchoring.find_anchors(problem, Runner(backend), tile_rows="all", rng=rng)
    assert set(found.anchors) <= read
    assert len(read) <= found.rows_checked <= len(backend.named) + scoring_rows
    assert len(read - backend.named) <= scoring_rows


def test_a_group_that_no_sample_named_is_refused():
    problem = anchoring.prepare(separable(500, 16, 4, 0)[0], 4)
    settings = SearchSettings(options=DivideOptions())
    oracle = Oracle(problem, Runner(Recording()), settings, np.random.default_rng(0))
    [ranking] = oracle.sample_tiles([oracle.root], np.ones((1, 3)), np.array([4]))
    assert oracle.read_group(oracle.root, int(ranking.rows[0])).parent is oracle.root
    with pytest.raises(QDCAError, match="no sample named"):
        oracle.read_group(oracle.root, min(set(range(16)) - set(ranking.rows.tolist())))


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_placeholders_fill_in_when_nothing_is_kept(strategy):
    matrix, _ = separable(50, 8, 3, 0)
    matrix[0] = 0
    found = find(matrix, 3, Recording(np.zeros_like), strategy=strategy)
    assert (found.anchors.tolist(), found.filled, found.converged) == ([1, 2, 3], 3, False)


def test_counts_may_be_floats():
    matrix, anchors = separable(500, 16, 4, 0)
    found = find(matrix, 4, Recording(lambda counts: counts * 0.999))
    assert (found.converged, found.anchors.tolist()) == (True, anchors.tolist())


def test_totals_and_progress_match_what_was_run():
    backend, seen = Recording(), []
    found = find(separable(1000, 16, 5, 0)[0], 5, backend, progress=lambda *now: seen.append(now))
    assert seen[-1] == (found.shots, found.circuits)
    assert seen[-1] == (sum(map(sum, backend.calls)), sum(map(len, backend.calls)))
    assert len(seen) == len(found.submissions) <= 12


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
@pytest.mark.parametrize("max_shots", [100, 250, 999, 5000, None])
def test_a_devices_limits_on_shots_are_kept(strategy, max_shots):
    prices = {"cost_per_task": 0.3, "cost_per_shot": 0.001, "circuits_per_task": 100}
    backend = Recording(min_shots=100, shot_ceiling=20000, **prices)
    found = find(separable(2000, 16, 4, 0)[0], 4, backend, strategy=strategy, max_shots=max_shots)
    assert 0 < found.shots <= (max_shots or 20000)
    assert len(found.submissions) <= 12
    assert min(map(min, backend.calls)) >= 100


def test_a_budget_under_one_circuit_is_refused():
    with pytest.raises(InputError, match="at least 100 shots"):
        find(separable(8, 4, 2, 0)[0], 2, Recording(min_shots=100), max_shots=99)


def test_a_spending_cap_ends_the_run_with_the_best_so_far():
    matrix, _ = separable(2000, 16, 4, 0)
    backend = Recording(calls_allowed=2)
    found = find(matrix, 4, backend)
    assert (found.verdict, found.converged) == ("spending-cap", False)
    assert len(set(found.anchors)) == 4
    with pytest.raises(SpendingCapError):
        find(matrix, 4, Recording(calls_allowed=0))


def test_a_short_budget_meets_small_requests_in_full():
    budget = ShotBudget.of(Capabilities(), 100)
    assert budget.grant(np.array([10, 500, 70])).tolist() == [10, 45, 45]
    assert budget.exhausted


@pytest.mark.parametrize("limit", [10**15 + 1, 10**18 - 1])
def test_rounding_never_overspends_a_huge_budget(limit):
    shots = ShotBudget.of(Capabilities(), limit).grant(np.full(7, 1e30))
    assert 0.999 * limit < sum(shots.tolist()) <= limit


@pytest.mark.parametrize("size", [(4, 4, 2), (32, 8, 3), (256, 64, 5), (4096, 128, 10)])
def test_the_forecast_is_near_a_typical_run(size):
    matrix, rank = separable(*size, 0)[0], size[2]
    runs = [qdca.factor(matrix, rank, seed=seed) for seed in range(10, 17)]
    forecast = qdca.estimate(matrix, rank)
    assert 1 / 2 < forecast.shots / np.median([run.shots for run in runs]) < 2
    assert 1 / 2 < forecast.circuits / np.median([run.circuits for run in runs]) < 2


@pytest.mark.parametrize(("strategy", "most"), [("adaptive", 300), ("paper", 300), ("dca", 0)])
def test_the_forecast_keeps_to_the_budget(strategy, most):
    forecast = qdca.estimate(separable(4096, 32, 10, 0)[0], 10, strategy=strategy, max_shots=300)
    assert most / 2 <= forecast.shots <= most
