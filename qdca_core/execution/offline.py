"""What a backend would make of a request, with no connection, journal or spending."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend
from qdca_core.backends.jobs import JobBackend, Task
from qdca_core.backends.sampler import unit_directions
from qdca_core.devices import Quote
from qdca_core.errors import TooLargeError
from qdca_core.execution.stages import compile_step
from qdca_core.ir import Batch, DivideStep
from qdca_core.synthesis import Resources, divide_resources


def quote(backend: Backend[Any], submissions: Iterable[Iterable[Sequence[int]]]) -> Quote:
    """Count and price calls of `Runner.sample`: `submissions[call][request][direction]` shots."""
    tariff = backend.tariff
    quotes = [tariff.quote(*requests) for requests in submissions]
    circuits, tasks, shots = (sum(int(each[k]) for each in quotes) for k in range(3))
    return Quote(circuits, tasks, shots, tariff.cost(tasks, shots))


def planned_prices(backend: Backend[Any], batch: Batch) -> list[tuple[float, float]]:
    """For each task that the backend plans: its own figure, and that of its declared prices."""
    tasks = backend.plan_batches([batch], 0) if isinstance(backend, JobBackend) else []
    return [(task.cost_usd, declared_price(backend, task, batch.shots)) for task in tasks]


def declared_price(backend: Backend[Any], task: Task, shots: Sequence[int]) -> float:
    """What `task` costs by the backend's capabilities. `shots` is indexed by position."""
    prices = backend.capabilities
    fees = -(-len(task.positions) // prices.circuits_per_task)
    return prices.cost(fees, sum(shots[k] for k in task.positions))


def device_identity(backend: Backend[Any]) -> str | None:
    """What the journal knows a backend with jobs by; None for any other backend."""
    return backend.identity if isinstance(backend, JobBackend) else None


def refusal(backend: Backend[Any], step: DivideStep) -> str | None:
    """Why the backend would not admit `step`, or None if it would."""
    try:
        backend.admit(step)
    except TooLargeError as error:
        return str(error)
    return None


def submitted_resources(backend: Backend[Any], step: DivideStep) -> Resources:
    """A device's own counts after routing; for any other backend, the compiler's."""
    if type(backend).resources is Backend.resources:
        return divide_resources(step)
    columns = step.matrix.shape[1]
    # A direction with no structure, so that its preparation costs what most do.
    direction = unit_directions(np.random.default_rng(0).standard_normal(columns), columns)
    circuit = step.batch(compile_step(backend, step), direction, (0,)).circuit(0)
    return replace(backend.resources(circuit) or divide_resources(step), fit_error=step.fit_error)
