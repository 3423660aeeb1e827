"""Running a strategy on a problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qdca_core import synthesis
from qdca_core.anchoring.oracle import Oracle, Progress
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.strategies import load_strategy
from qdca_core.backends.contract import Backend
from qdca_core.execution import Runner, ShotBudget
from qdca_core.ir import Array, DivideStep
from qdca_core.options import DEFAULT_STRATEGY, DivideOptions


@dataclass(frozen=True, eq=False)
class Anchoring:
    """The anchors of a problem, and what finding them took."""

    anchors: Array
    """`rank` distinct row indices, ascending."""
    converged: bool
    shots: int
    kept: int
    circuits: int
    rows_checked: int
    filled: int = 0
    """How many anchors are mere placeholders, because the samples gave too few."""


def divide_step(
    problem: Problem,
    backend: Backend[Any],
    options: DivideOptions | None = None,
    strategy: str = DEFAULT_STRATEGY,
) -> DivideStep:
    """The divide step that `find_anchors` runs."""
    options = options or DivideOptions()
    options.check_shape(problem.shape)
    matrix = problem.spectrum if strategy == "adaptive" else problem.plain_spectrum
    return synthesis.divide_step(matrix, options, noisy=backend.capabilities.noisy)


def find_anchors(
    problem: Problem,
    runner: Runner,
    *,
    strategy: str = DEFAULT_STRATEGY,
    options: DivideOptions | None = None,
    max_shots: int | None = None,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Anchoring:
    """Find `problem.rank` anchors. The same `rng` state and samples give the same run."""
    chosen, budget = load_strategy(strategy), ShotBudget.of(runner.capabilities, max_shots)
    options = options or DivideOptions()
    oracle = Oracle(problem, runner, options, budget, rng, progress, chosen.classical)
    selection = chosen.select(oracle, rng)
    found = oracle.require_named(selection.anchors).tolist()
    anchors = list(dict.fromkeys([*found, *problem.live[: problem.rank].tolist()]))[: problem.rank]
    totals = runner.shots, round(runner.kept), runner.circuits, oracle.rows_checked
    filled = problem.rank - len(found)
    return Anchoring(np.sort(anchors), bool(selection.converged), *totals, filled)
