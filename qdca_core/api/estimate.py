"""What a `factor` run would take, worked out offline."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from qdca_core import anchoring
from qdca_core.anchoring.rank import settle_rank
from qdca_core.backends.registry import BackendLike, load_backend
from qdca_core.errors import TooLargeError
from qdca_core.execution import submitted_resources
from qdca_core.io import as_dataset
from qdca_core.options import (
    DEFAULT_STRATEGY,
    FACTOR_OPTIONS,
    DivideOptions,
    Method,
    SearchOptions,
    keywords_from,
    resolved,
)
from qdca_core.synthesis import divide_resources


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The totals of a whole run, and the size of a full tile's circuit."""

    circuits: int = 0
    tasks: int = 0
    """Submissions, each of which pays one task fee."""
    shots: int = 0
    cost_usd: float = 0.0
    method: Method | None = None
    qubits: int = 0
    two_qubit_gates: int = 0
    depth: int = 0
    fit_error: float = 0.0
    """The infidelity that a fitted circuit has without noise; 0 for an exact one."""
    refusal: str | None = None
    """Why the backend would refuse these circuits. The sizes are then those before routing."""


@keywords_from(*FACTOR_OPTIONS)
def estimate(
    X: object,
    rank: int | Literal["auto"],
    backend: BackendLike = "numpy",
    strategy: str = DEFAULT_STRATEGY,
    max_shots: int | None = None,
    **options: Any,
) -> Estimate:
    """Size and price `factor` with the same arguments, with no account and no network.

    A run stops when its evidence suffices, so the totals are a forecast: the mean of eight
    rehearsals on the reference, under the backend's limits and noise.
    """
    resolved(options, *FACTOR_OPTIONS)
    circuit, tile_rows = DivideOptions.among(options), SearchOptions.among(options).tile_rows
    dataset, loaded = as_dataset(X), load_backend(backend)
    rank, _ = settle_rank(dataset.values, rank, dataset.usable)
    problem = anchoring.prepare(dataset.values, rank, dataset.usable)
    forecast = partial(anchoring.forecast, problem, loaded, strategy, circuit, max_shots, tile_rows)
    try:
        (totals, step), refusal = forecast(), None
        if step is None:
            return Estimate()
        loaded.admit(step)
        size = submitted_resources(loaded, step)
    except TooLargeError as error:
        (totals, step), refusal = forecast(refusing=False), str(error)
        assert step is not None
        size = divide_resources(step)
    return Estimate(
        circuits=totals.circuits,
        tasks=totals.tasks,
        shots=totals.shots,
        cost_usd=round(totals.usd, 6),
        method=step.method,
        qubits=size.qubits,
        two_qubit_gates=size.two_qubit_gates,
        depth=size.depth,
        fit_error=step.fit_error,
        refusal=refusal,
    )
