import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qdca_core as qdca
from qdca_core.api.scene import demo_scene
from qdca_core.results import saving

MIXTURES = np.array([[2.0, 2, 1], [4, 0, 1], [1, 3, 1], [0, 4, 1]])
NAMES = ["mix", "=cmd|' /C calc'!A0", "other", "<b>é\x1b[2J</b>"]


@pytest.fixture(scope="module")
def labelled():
    return qdca.factor(pd.DataFrame(MIXTURES, index=NAMES, columns=["a", "+b", "c"]), 2, seed=0)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_anchors_carry_their_labels(labelled):
    assert dict(zip(labelled.anchors, labelled.labels, strict=True)) == {1: NAMES[1], 3: NAMES[3]}
    assert np.allclose(labelled.weights @ labelled.basis, MIXTURES)


def test_labels_stay_text_in_a_notebook_and_a_terminal(labelled):
    assert "&lt;b&gt;" in labelled._repr_html_()
    assert "<b>" not in labelled._repr_html_()
    assert "\x1b" not in repr(labelled)


def test_a_masked_cube_keeps_its_own_coordinates():
    scene, pure = demo_scene()
    cube = np.ma.array(scene.copy())
    cube[0] = -9999
    cube[0] = np.ma.masked
    result = qdca.factor(cube, 3, seed=0)
    assert sorted(result.labels) == [divmod(row, scene.shape[1]) for row in pure]
    assert np.isnan(result.abundances[0]).all()
    assert np.allclose(result.abundances[1:] @ result.basis, scene[1:])


def test_an_unseeded_run_reports_the_seed_that_repeats_it():
    first = qdca.factor(demo_scene()[0], 3)
    assert qdca.factor(demo_scene()[0], 3, seed=first.seed).summary() == first.summary()


def test_saved_files_hold_the_result_with_labels_as_text(labelled, tmp_path):
    labelled.save(tmp_path / "new" / "run")
    folder = tmp_path / "new" / "run"
    assert np.array_equal(np.load(folder / "weights.npy"), labelled.weights)
    assert np.array_equal(np.load(folder / "basis.npy"), labelled.basis)
    heading, *rows = table(folder / "weights.csv")
    assert heading == ["row", "label", "anchor 0", "anchor 1"]
    assert np.array_equal([list(map(float, row[2:])) for row in rows], labelled.weights)
    assert rows[1][1] == "'" + NAMES[1]
    assert table(folder / "basis.csv")[0] == ["row", "label", "a", "'+b", "c"]
    assert [int(row[0]) for row in table(folder / "anchors.csv")[1:]] == labelled.anchors.tolist()


def test_another_run_is_replaced_only_when_asked_and_other_files_never(labelled, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    labelled.save(tmp_path)
    before = (tmp_path / "run.json").read_text()
    other = qdca.factor(MIXTURES, 2, seed=5)
    with pytest.raises(qdca.InputError, match="--overwrite"):
        other.save(tmp_path)
    assert (tmp_path / "run.json").read_text() == before
    other.save(tmp_path, overwrite=True)
    assert json.loads((tmp_path / "run.json").read_text())["seed"] == 5
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_failed_write_leaves_what_was_there(labelled, tmp_path, monkeypatch):
    labelled.save(tmp_path / "old")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def full_disk(*distributions):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(saving, "_description", full_disk)
    for name in ("old", "new"):
        with pytest.raises(qdca.InputError, match="No space left"):
            labelled.save(tmp_path / name, overwrite=True)
    assert set(tmp_path.rglob("*")) == {tmp_path / "old", *before}
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_verdict_and_what_is_unexplained_reach_every_output(labelled, tmp_path):
    result = replace(
        labelled,
        verdict="budget",
        notes=["Try rank 3."],
        residuals=lambda: np.array([0, 0, 0.5, 0]),
        unexplained=np.array([2]),
        error_floor=0.01,
        qubits=5,
        price_usd=1234.5,
        dataset=labelled.dataset.noting("Column id was left out."),
    )
    for text in ("(budget)", "Try rank 3.", "1 of the rows", "1.000%", "5 qubits", "$1,234.50"):
        assert text in repr(result)
    result.save(tmp_path)
    assert table(tmp_path / "unexplained.csv")[1] == ["2", "other", "0.5"]
    stored = qdca.load_result(tmp_path).summary()
    assert stored == result.summary()
    assert stored["notes"] == ["Column id was left out.", "Try rank 3."]
    assert (stored["shape"], stored["last_column"], stored["largest_residual"]) == (
        [4, 3],
        "c",
        0.5,
    )
