"""What a run will ask of a backend, worked out before anything is sent."""

import math
from collections.abc import Iterator

import numpy as np

from qdca_core.anchoring import schedule, voting
from qdca_core.anchoring.meter import Budget, Work
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.strategies import STRATEGIES
from qdca_core.backends.contract import Capabilities
from qdca_core.ir import Array
from qdca_core.ir.divide import one_of

_USUAL_SWEEPS = 5


def expected_work(
    problem: Problem,
    capabilities: Capabilities,
    strategy: str = "adaptive",
    max_shots: int | None = None,
) -> Work:
    """The work of a typical run. Only the shots have a hard limit: `max_shots` or the ceiling."""
    one_of("strategy", strategy, STRATEGIES)
    budget = Budget.of(capabilities, max_shots)
    if strategy == "dca":
        return Work(0, 0, 0)
    return budget.work((_paper if strategy == "paper" else _adaptive)(problem, budget))


def _adaptive(problem: Problem, budget: Budget) -> Iterator[Array]:
    """Sweeps grow to the shots that confirm an anchor, unless every row is read before that."""
    n, rank = len(problem.live), problem.rank
    yield schedule.opening(budget, n, rank)
    # Aimed directions weigh the leading singular vectors by their inverse values.
    values = problem.spectrum.values[:rank]
    shots_per_hit = (1 + n / rank**2) * np.mean((values[0] / values) ** 2)
    first, last = schedule.first_sweep_shots(n), schedule.DECISIVE_HITS * shots_per_hit
    sweeps = max(1, math.ceil(math.log2(n / rank)))
    plan, before = np.geomspace(first, max(first, last), _USUAL_SWEEPS)[:sweeps], budget.spent
    for number, shots in enumerate(plan):
        if not budget.exhausted:
            yield schedule.sweep(budget, np.full(rank, shots), number)
    if (held_back := plan.sum() - (budget.spent - before) / rank) > 0 and not budget.exhausted:
        yield budget.grant(np.full(rank, held_back))


def _paper(problem: Problem, budget: Budget) -> Iterator[Array]:
    wanted = np.full(voting.paper_directions(problem.rank), voting.paper_first_shots(problem.shape))
    for growth in (1, 1e2, 1e4):
        if not budget.exhausted:
            yield budget.grant(wanted * growth)
