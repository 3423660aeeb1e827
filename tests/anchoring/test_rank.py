"""`rank="auto"`."""

import json

import numpy as np
import pytest
import scipy.sparse

import qdca_core as qdca
from qdca_core.anchoring.rank import choose_rank
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import mixtures


@pytest.mark.parametrize("noise", [0, 1e-6, 0.02])
@pytest.mark.parametrize(
    ("n", "m", "rank"), [(16, 16, 3), (64, 32, 1), (500, 8, 5), (20, 1500, 4), (900, 128, 20)]
)
def test_generated_matrices(n, m, rank, noise):
    choice = choose_rank(separable(n, m, rank, 0, noise, decades=1)[0])
    assert (choice.rank, choice.clear) == (rank, True)


@pytest.mark.parametrize("name", ["Samson", "ratmix3", "liver_kidney", "carbs"])
def test_real_data(shared, name):
    data = mixtures.REAL[name](shared("data"))
    choice = choose_rank(data.matrix)
    assert (choice.rank, choice.clear) == (len(data.reference), True)


def test_copied_empty_and_sparse_columns_do_not_count():
    matrix, _ = separable(400, 12, 3, 0, noise=0.01)
    assert choose_rank(np.c_[matrix, matrix[:, 0], np.zeros((400, 20))]).rank == 3
    wide = scipy.sparse.hstack([matrix, scipy.sparse.csr_array((400, 10**7))], format="csr")
    assert choose_rank(wide).rank == 3


def test_no_clear_gap_is_said_and_drawn():
    rng = np.random.default_rng(0)
    matrix = rng.random((200, 30)) * 0.8 ** np.arange(30) @ rng.random((30, 30)) ** 4
    result = qdca.factor(matrix, "auto", seed=0, max_shots=2000)
    assert any(f"rank {len(result.anchors)} is a guess" in note for note in result.notes)
    panel = result.plot().axes[-1]
    assert "a guess" in panel.get_title()
    assert panel.lines[0].get_ydata()[1] == result.rank_choice.singular_values[1]


def test_the_commands_take_auto(cli, tmp_path):
    matrix, anchors = separable(100, 10, 4, 0)
    np.save(file := tmp_path / "x.npy", matrix)
    found = json.loads(cli("factor", file, "--rank", "auto", "--json").out)
    assert (sorted(found["anchors"]), found["rank_is_clear"]) == (anchors.tolist(), True)
    assert cli("estimate", file, "--rank", "auto").out == cli("estimate", file, "--rank", 4).out
    assert cli("factor", file, "--rank", "many").status == 2
