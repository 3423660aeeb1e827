"""One pipeline for the three strategies: prepare rows, divide, select, conquer."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from qdca_core.anchoring import schedule, voting
from qdca_core.anchoring.adaptive import AdaptiveSearch
from qdca_core.anchoring.meter import Budget, Meter, Progress
from qdca_core.anchoring.pool import Pool
from qdca_core.anchoring.problem import Problem
from qdca_core.backends.contract import Backend
from qdca_core.devices import Quote
from qdca_core.execution import Runner
from qdca_core.ir import Array, DivideOptions, DivideStep
from qdca_core.ir.divide import one_of

Strategy: TypeAlias = Literal["adaptive", "paper", "dca"]
STRATEGIES: tuple[str, ...] = get_args(Strategy)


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
    strategy: str = "adaptive",
) -> DivideStep:
    """The divide step that `find_anchors` runs."""
    one_of("strategy", strategy, STRATEGIES)
    options = options or DivideOptions()
    options.check_shape(problem.shape)
    matrix = problem.spectrum if strategy == "adaptive" else problem.plain_spectrum
    return DivideStep.build(matrix, options, noisy=backend.capabilities.noisy)


def find_anchors(
    problem: Problem,
    runner: Runner,
    *,
    strategy: str = "adaptive",
    options: DivideOptions | None = None,
    max_shots: int | None = None,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Anchoring:
    """Find `problem.rank` anchors. The same `rng` state and samples give the same run."""
    one_of("strategy", strategy, STRATEGIES)
    budget, pool = Budget.of(runner.capabilities, max_shots), Pool(problem)
    if strategy == "dca":
        found, converged = voting.dca(problem, pool, rng)
        work = 0, 0, 0
    else:
        step = divide_step(problem, runner.backend, options, strategy)
        meter = Meter(runner, step, budget, problem.live, rng, progress)
        if strategy == "paper":
            found, converged = voting.paper(problem, meter, pool, rng)
        else:
            least = schedule.least_work(budget, len(problem.live), problem.rank)
            price = runner.capabilities.cost(least.tasks, least.shots)
            runner.require_funds(Quote(*least, price))
            found, converged = AdaptiveSearch(problem, meter, pool, rng).run()
        work = runner.shots, round(runner.kept), runner.circuits
    filled = problem.rank - len(found)
    spare = np.r_[pool.rows, problem.live[: problem.rank]]
    anchors = list(dict.fromkeys([*found.tolist(), *spare.tolist()]))[: problem.rank]
    return Anchoring(np.sort(anchors), bool(converged), *work, pool.rows_checked, filled)
