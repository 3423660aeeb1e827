"""What a run will ask of a backend, worked out before anything is sent."""

import math
from collections.abc import Iterator

import numpy as np

from qdca_core.anchoring import schedule
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.strategies import load_strategy
from qdca_core.anchoring.strategies.paper import paper_directions
from qdca_core.backends.contract import Capabilities
from qdca_core.devices import Quote
from qdca_core.execution import ShotBudget
from qdca_core.ir import Array
from qdca_core.options import DEFAULT_STRATEGY

_USUAL_SWEEPS = 5


def expected_work(
    problem: Problem,
    capabilities: Capabilities,
    strategy: str = DEFAULT_STRATEGY,
    max_shots: int | None = None,
) -> Quote:
    """The work of a typical run. Only the shots have a hard limit: `max_shots` or the ceiling."""
    budget = ShotBudget.of(capabilities, max_shots)
    if load_strategy(strategy).classical:
        return Quote(0, 0, 0, 0.0)
    batches = (_paper if strategy == "paper" else _adaptive)(problem, budget)
    circuits, tasks, shots = np.sum([capabilities.tariff.quote(b)[:3] for b in batches], axis=0)
    return Quote(circuits, tasks, shots, capabilities.cost(tasks, shots))


def _adaptive(problem: Problem, budget: ShotBudget) -> Iterator[Array]:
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


def _paper(problem: Problem, budget: ShotBudget) -> Iterator[Array]:
    n, m = problem.shape
    wanted = np.full(paper_directions(problem.rank), math.log2(n + m) ** 2 * m)
    for growth in (1, 1e2, 1e4):
        if not budget.exhausted:
            yield budget.grant(wanted * growth)
