"""Which requests are the same run, and which are not."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

from qdca_core.api.plugin import BackendError, JobTimedOutError
from qdca_core.execution import open_run
from qdca_core.execution.journal.fingerprint import Fingerprint
from tests.journal.service import Device, basis_batch, experiment

X = np.random.default_rng(0).random((300, 20))


def same(first, second):
    a, b = Fingerprint.of(first), Fingerprint.of(second)
    return a.digest == b.digest and a.matches(b.sketch)


def changed(matrix, index, value):
    copy = matrix.copy()
    copy[index] = value
    return copy


def leave_unfinished(folder, seed=None, **options):
    with pytest.raises(JobTimedOutError):
        experiment(Device(folder, 9, fetch=[JobTimedOutError("queued")], **options), seed)


def test_a_finished_unseeded_run_is_followed_by_a_fresh_one(tmp_path):
    device = Device(tmp_path, 3)
    seeds = {experiment(device)[0] for _ in range(3)}
    assert (len(seeds), len(device.jobs)) == (3, 9)


@pytest.mark.parametrize("seed", [None, 7, 2**100])
def test_a_finished_paid_run_is_replayed_by_its_seed_with_no_cap(tmp_path, seed):
    first = experiment(Device(tmp_path, 3), seed)
    assert experiment(Device(tmp_path), first[0]) == first
    assert len(Device(tmp_path).jobs) == 3


def test_a_finished_free_run_is_run_again(tmp_path):
    device = Device(tmp_path, price=0)
    assert experiment(device, 7) == experiment(device, 7)
    assert len(device.jobs) == 6


def test_a_seeded_run_is_resumed_only_by_its_seed(tmp_path):
    leave_unfinished(tmp_path, 7)
    device = Device(tmp_path, 9)
    assert experiment(device)[0] != 7
    assert [experiment(device, seed)[0] for seed in (8, 7)] == [8, 7]
    assert len(device.jobs) == 9


def test_options_that_only_limit_a_run_are_not_its_identity(tmp_path):
    def identity(spec):
        device = Device(tmp_path)
        device.spec = spec
        return device.identity

    assert identity("a:b?x=1&y=2&max_cost=5") == identity("a:b?timeout=9&y=2&x=1")
    assert len({identity(spec) for spec in ("a:b", "a:c", "a:b?x=1", "a:b?x=2")}) == 4


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_last_bits_do_not_make_another_request(dtype, scale):
    matrix = (X * scale).astype(dtype)
    nudged = np.nextafter(matrix, np.where(X > 0.3, np.inf, 0).astype(dtype))
    assert same({"X": matrix, "t": 0.3}, {"t": 0.1 + 0.2, "X": nudged})


def test_a_float32_copy_is_the_same_in_either_order():
    single = X.astype(np.float32)
    assert same(single, single.astype(np.float64))
    assert same(single.astype(np.float64), single)


@pytest.mark.parametrize(
    "form", [np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix]
)
def test_storage_does_not_make_another_request(form):
    assert same(X, form(X))


@pytest.mark.parametrize(
    "other",
    [changed(X, (7, 3), X[7, 3] + 1e-6), X[::-1], X[:, ::-1], X * 1.001, X[:-1], changed(X, 5, 0)],
)
def test_another_matrix_is_another_request(other):
    assert not same(X, other)


@pytest.mark.parametrize("no_data", [-3e38, np.nan, np.inf])
def test_no_data_rows_hide_no_change(no_data):
    scene = changed(X, slice(200), no_data)
    assert same(scene, scene.copy())
    assert not same(scene, changed(scene, (250, 3), 0.5))


def test_options_are_compared_exactly():
    requests = [{"rank": 3}, {"rank": 4}, {"shots": 3}, {"rank": "3"}, {"rank": None}]
    assert len({Fingerprint.of(request).digest for request in requests}) == len(requests)
    assert same({"rank": 3}, {"rank": np.int64(3)})


def test_a_replay_survives_rounding_and_flipped_signs(tmp_path):
    leave_unfinished(tmp_path)
    batch, device = basis_batch(1, 2, 3), Device(tmp_path, 9)
    with open_run(device, lambda: {"what": "experiment"}, None) as run:
        results = run.run([replace(batch, states=1e-13 - batch.states)], 0)[0]
    assert ([result.values.item() for result in results], len(device.jobs)) == ([1, 2, 3], 3)


def test_a_replay_that_strays_spends_nothing_until_the_run_is_abandoned(tmp_path, cli):
    leave_unfinished(tmp_path)
    device = Device(tmp_path, 9)
    with pytest.raises(BackendError, match="qdca jobs 1 --abandon"):
        experiment(device, batches=[(1, 2, 4)])
    assert len(device.jobs) == 3
    assert cli("jobs", 1, "--abandon").status == 0
    assert experiment(device, batches=[(1, 2, 4)])[1] == [1, 2, 4]


def test_a_free_replay_that_strays_just_goes_on(tmp_path):
    leave_unfinished(tmp_path, price=0)
    assert experiment(Device(tmp_path, price=0), batches=[(4, 5, 6)])[1] == [4, 5, 6]
