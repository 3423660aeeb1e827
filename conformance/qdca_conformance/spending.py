"""Pricing a run on a paid backend, so that it is refused whole and not abandoned half paid."""

import secrets
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from qdca_conformance.probe import Probe
from qdca_conformance.report import Route
from qdca_core.backends.contract import Outcomes
from qdca_core.backends.jobs import JobBackend, SpendingCapError
from qdca_core.backends.journal.spending import checked_cap, dollars
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.runs import ask_for_cap, shared_cap
from qdca_core.ir import Batch


class Rehearsal(Probe):
    """Plans each batch on the device and sends nothing: the reference gives the answers."""

    def __init__(self, device: JobBackend[Any], route: Route) -> None:
        super().__init__(device, route, has_jobs=True)
        self._device, self.cost_usd = device, 0.0

    def _send(self, batch: Batch, seed: int) -> list[Outcomes]:
        self.cost_usd += sum(task.cost_usd for task in self._device.plan(batch, seed))
        return ReferenceBackend().run(batch, seed)


def approval(device: JobBackend[Any], rehearsals: list[Rehearsal]) -> AbstractContextManager[None]:
    """The cap to run under, once `max_cost` or the user covers all that was rehearsed."""
    cost = sum(rehearsal.cost_usd for rehearsal in rehearsals)
    circuits = sum(rehearsal.circuits for rehearsal in rehearsals)
    what = f"these checks ({circuits} circuits on {device.name})"
    if device.max_cost is None:
        return shared_cap(secrets.token_hex(), ask_for_cap(what, cost))
    if round(cost, 9) > (cap := checked_cap(device.max_cost)):
        raise SpendingCapError(
            f"{what} would cost {dollars(cost)}, past max_cost of {dollars(cap)}, so nothing was "
            "sent. Raise max_cost, or choose fewer checks with --only"
        )
    return nullcontext()
