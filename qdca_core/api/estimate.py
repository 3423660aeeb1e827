"""What a `factor` run would take, worked out offline."""

from dataclasses import dataclass
from typing import Any, Literal

from qdca_core import anchoring
from qdca_core.anchoring.rank import settle_rank
from qdca_core.backends.registry import BackendLike, load_backend
from qdca_core.errors import TooLargeError
from qdca_core.execution import submitted_resources
from qdca_core.io import as_dataset
from qdca_core.options import DEFAULT_STRATEGY, DivideOptions, Method, keywords_from
from qdca_core.synthesis import divide_resources


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The totals of a whole run, and the size of each of its circuits."""

    circuits: int = 0
    tasks: int = 0
    """Submissions, each of which pays one task fee."""
    shots: int = 0
    cost_usd: float = 0.0
    method: Method | None = None
    qubits: int = 0
    two_qubit_gates: int = 0
    depth: int = 0
    refusal: str | None = None
    """Why the backend would refuse these circuits. The sizes are then those before routing."""


@keywords_from(DivideOptions)
def estimate(
    X: object,
    rank: int | Literal["auto"],
    backend: BackendLike = "numpy",
    strategy: str = DEFAULT_STRATEGY,
    max_shots: int | None = None,
    **options: Any,
) -> Estimate:
    """Size and price `factor` with the same arguments, with no account and no network.

    The adaptive strategy stops when its evidence suffices, so its totals are a forecast.
    """
    circuit = DivideOptions(**options)
    dataset, loaded = as_dataset(X), load_backend(backend)
    circuit.check_shape(dataset.values.shape)
    rank, _ = settle_rank(dataset.values, rank, dataset.usable)
    problem, prices = anchoring.prepare(dataset.values, rank, dataset.usable), loaded.capabilities
    circuits, tasks, shots, _ = anchoring.expected_work(problem, prices, strategy, max_shots)
    if not circuits:
        return Estimate()
    step, refusal = anchoring.divide_step(problem, loaded, circuit, strategy), None
    try:
        size = submitted_resources(loaded, step)
        loaded.admit(step)
    except TooLargeError as error:
        size, refusal = divide_resources(step), str(error)
    return Estimate(
        circuits=int(circuits),
        tasks=int(tasks),
        shots=int(shots),
        cost_usd=round(float(prices.cost(tasks, shots)), 6),
        method=step.method,
        qubits=size.qubits,
        two_qubit_gates=size.two_qubit_gates,
        depth=size.depth,
        refusal=refusal,
    )
