import json
from xml.etree import ElementTree

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.compare import inputs, measure_scaling, reproduce
from qdca_core.compare.sweep import Size


def test_the_budgets_that_it_reports_do_find_the_anchors():
    [finding] = reproduce(sizes="64x32:4", trials=5)
    assert finding.kept_per_direction == 44  # log2(96)^2
    assert finding.top_row_found < finding.anchor_found < 0.8
    assert finding.adaptive_shots < finding.promised_shots < finding.paper_shots
    assert finding.paper_shots < finding.theorem_shots
    assert finding.uniform_found < 0.8
    for strategy in ("paper", "adaptive"):
        budget, found = getattr(finding, f"{strategy}_shots"), []
        for seed in range(100, 110):  # other matrices than it measured
            matrix, anchors = inputs.generated(Size(64, 32, 4), 0, seed)
            result = qdca.factor(matrix, 4, strategy=strategy, max_shots=2 * budget, seed=seed)
            found += np.isin(anchors, result.anchors).tolist()
        assert np.mean(found) >= 0.85


def test_the_command_plots_all_four_curves(tmp_path, cli):
    finished = cli("reproduce", "--size", 8, "--size", 16, "--trials", 2, "--out", tmp_path)
    assert finished.status == 0
    assert "16x16:3" in finished.out
    text = " ".join(ElementTree.parse(tmp_path / "shots.svg").getroot().itertext())
    for curve in ("paper promises", "Theorem 1 requires", "paper needs", "adaptive needs"):
        assert curve in text
    stored = json.loads((tmp_path / "shots.json").read_text())
    assert [finding["rows"] for finding in stored["findings"]] == [8, 16]


def test_tiles_keep_the_gates_level_while_the_rows_grow():
    short, tall = measure_scaling(rows=[10_000, 100], trials=2)
    assert short.anchors_found == tall.anchors_found == tall.spa_found == 1
    assert max(tall.leverage_found, tall.uniform_found) < 0.8
    assert tall.gates_per_shot < 1.5 * short.gates_per_shot
    assert tall.whole_matrix_gates > 50 * short.whole_matrix_gates
    assert tall.rows_checked < tall.shots < tall.promised_shots == 65 * 177


def test_the_command_sets_the_scaling_beside_its_classical_work(tmp_path, cli):
    finished = cli("reproduce", "--rows", 50, "--trials", 1, "--out", tmp_path)
    assert finished.status == 0
    assert "built classically" in finished.out
    text = " ".join(ElementTree.parse(tmp_path / "scaling.svg").getroot().itertext())
    for curve in ("paper promises", "On leverage", "On uniform", "Plain SPA", "gates per shot"):
        assert curve in text
    assert not (tmp_path / "shots.svg").exists()


@pytest.mark.parametrize(
    "flags", [("--trials", 0), ("--size", "big"), ("--seed", -1), ("--rows", 3), ("--rows", 10**9)]
)
def test_bad_flags(tmp_path, cli, flags):
    assert cli("reproduce", *flags, "--out", tmp_path).status == 2
