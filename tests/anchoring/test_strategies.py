"""Strategies from other packages, and the limits that the oracle holds them to."""

import json
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from qdca_core.backends import registry

GUIDE = (Path(__file__).resolve().parents[2] / "docs/strategies.md").read_text(encoding="utf-8")
MATRIX, ANCHORS = separable(128, 12, 3, 0)


def fenced(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """install(source) makes it the module that the guide's pyproject.toml names."""
    [(group, points)] = tomllib.loads(fenced("toml"))["project"]["entry-points"].items()
    [(name, module)] = points.items()
    (info := tmp_path / f"{module}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.installed_plugins.cache_clear()
    yield (tmp_path / f"{module}.py").write_text
    sys.modules.pop(module, None)
    registry.installed_plugins.cache_clear()


def strategy(body):
    return f"""
from qdca_core.api.plugin import Selection, Strategy, hookimpl

class Mine(Strategy):
    def select(self, oracle, rng):
        {body}

qdca_strategy = hookimpl(lambda: Mine())
"""


@pytest.mark.parametrize("backend", ["numpy", "uniform"])
def test_the_guides_strategy_runs_from_the_command_line(install, cli, tmp_path, backend):
    install(fenced("py"))
    np.save(path := tmp_path / "matrix.npy", matrix := separable(1024, 12, 3, 0)[0])
    flags = "--rank", 3, "--strategy", "spa", "--seed", 0, "--backend", backend, "--json"
    found = json.loads(cli("factor", path, *flags).out)
    assert found["strategy"] == "spa"
    assert found["rows_checked"] < len(matrix) / 2
    assert (found["error"] < 1e-9) == (backend == "numpy")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("oracle.read([5])", "row 5, which no sample named"),
        ("return Selection([5], 'stable')", "row 5, which no sample named"),
    ],
)
def test_rows_that_no_sample_named_are_refused(install, body, words):
    install(strategy(body))
    with pytest.raises(qdca.QDCAError, match=words):
        qdca.factor(MATRIX, 3, strategy="spa")


def test_a_strategy_cannot_pass_the_budget(install):
    greedy = "[list(oracle.sample(rng.random((4, 12)), 10**6)) for _ in range(3)]"
    install(strategy(f"{greedy}; return Selection([], 'stable')"))
    result = qdca.factor(MATRIX, 3, strategy="spa", max_shots=500)
    assert (result.shots, result.filled) == (500, 3)


def test_a_broken_strategy_is_named_and_spoils_no_other(install):
    install("qdca_strategy = None")
    with pytest.raises(qdca.BackendError, match=r"spa plugin is broken.*must return Strategy"):
        qdca.factor(MATRIX, 3, strategy="spa")
    assert qdca.factor(MATRIX, 3, seed=0).anchors.tolist() == ANCHORS.tolist()
