"""Tiles: what they are made of, and the height that a backend gets."""

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core import anchoring
from qdca_core.anchoring.synthetic import separable
from qdca_core.errors import TooLargeError

FORTE = "braket:ionq/Forte-1?emulate=true"


def test_children_part_their_group_and_amplitudes_follow_their_means():
    root = anchoring.prepare(separable(3000, 20, 5, 0)[0], 5).tree(16)
    children = [root.tile.child(k) for k in range(len(root.tile))]
    assert sorted(np.concatenate([child.rows for child in children])) == list(range(3000))
    assert all(child.central_row in child.rows for child in children)
    means, direction = np.array([child.mean for child in children]), np.array([[1, -2, 0.5, 3]])
    amplitudes = root.tile.spectrum.dense() @ root.tile.inputs(direction)[0]
    offsets = (means - means.mean(axis=0)) @ direction[0]
    assert np.corrcoef(amplitudes, offsets)[0, 1] == pytest.approx(1)


def test_tiles_depend_on_the_matrix_alone():
    first, second = (anchoring.prepare(separable(3000, 20, 5, 0)[0], 5).tree(16) for _ in range(2))
    np.testing.assert_array_equal(first.tile.spectrum.dense(), second.tile.spectrum.dense())


@pytest.mark.parametrize(("tile_rows", "qubits"), [(4, 3), (None, 5), (64, 7), ("all", 10)])
def test_any_height_finds_the_anchors(tile_rows, qubits):
    matrix, anchors = separable(500, 16, 3, 0)
    result = qdca.factor(matrix, 3, seed=0, tile_rows=tile_rows, method="block-encoding")
    assert (result.verdict, result.anchors.tolist()) == ("certified", anchors.tolist())
    assert qubits - 1 <= result.qubits <= qubits


def test_identical_rows_end_the_descent():
    matrix = np.repeat(np.eye(3) + 0.1, 5000, axis=0)
    result = qdca.factor(matrix, 3, seed=0)
    assert (result.verdict, sorted(result.anchors // 5000)) == ("certified", [0, 1, 2])
    assert result.circuits < 20


def test_a_rank_that_a_device_cannot_take_is_refused_with_one_that_it_can():
    with pytest.raises(TooLargeError, match="rank 17 would fit"):
        qdca.factor(separable(300, 32, 20, 0)[0], 20, FORTE)
    assert "rank 17 would fit" in qdca.estimate(separable(40, 32, 20, 0)[0], 20, FORTE).refusal


@pytest.mark.parametrize("backend", [FORTE, "braket:rigetti/Cepheus-1-108Q?emulate=true"])
def test_a_device_finds_the_anchors_of_a_tall_matrix_where_random_rows_do_not(backend):
    matrix, anchors = separable(4096, 64, 5, 0)
    result = qdca.factor(matrix, 5, backend, seed=0)
    assert (result.verdict, result.anchors.tolist()) == ("certified", anchors.tolist())
    assert result.qubits <= 5
    assert 0.5 < result.price_usd / qdca.estimate(matrix, 5, backend).cost_usd < 2
    control = qdca.factor(matrix, 5, "uniform", max_shots=result.shots, seed=0)
    assert np.isin(anchors, control.anchors).sum() <= 1
