"""What a run will ask of a backend, worked out before anything is sent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qdca_core.anchoring import adaptive, voting
from qdca_core.anchoring.meter import Budget
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.strategies import STRATEGIES
from qdca_core.backends.contract import Capabilities
from qdca_core.ir import Array
from qdca_core.ir.divide import one_of


class Work(NamedTuple):
    circuits: int
    tasks: int
    shots: int


def expected_work(
    problem: Problem,
    capabilities: Capabilities,
    strategy: str = "adaptive",
    max_shots: int | None = None,
) -> Work:
    """The work of a typical run. Only the shots have a hard limit: `max_shots` or the ceiling."""
    one_of("strategy", strategy, STRATEGIES)
    budget = Budget.of(capabilities, max_shots)
    circuits = tasks = 0
    if strategy != "dca":
        for shots in (_paper if strategy == "paper" else _adaptive)(problem, budget):
            pieces = int(np.ceil(shots / (capabilities.max_shots or budget.limit)).sum())
            circuits += pieces
            tasks += -(-pieces // capabilities.circuits_per_task)
    return Work(circuits, tasks, budget.spent)


def _adaptive(problem: Problem, budget: Budget) -> Iterator[Array]:
    n, rank = len(problem.live), problem.rank
    yield budget.grant(np.array([adaptive.opening_shots(n, rank)]), 1 / adaptive.PLANNED_SWEEPS)
    for sweep in range(adaptive.PLANNED_SWEEPS):
        wanted = np.full(rank, adaptive.first_sweep_shots(n) * 3**sweep)
        yield budget.grant(wanted, 1 / (adaptive.PLANNED_SWEEPS - sweep))


def _paper(problem: Problem, budget: Budget) -> Iterator[Array]:
    wanted = np.full(voting.paper_directions(problem.rank), voting.paper_first_shots(problem.shape))
    for growth in (1, 1e2, 1e4):
        yield budget.grant(wanted * growth)
