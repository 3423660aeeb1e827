"""Pricing a run on a paid backend, so that it is refused whole and not abandoned half paid."""

import secrets
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.backends.jobs import JobBackend, SpendingCapError
from qdca_core.backends.journal.spending import checked_cap, dollars
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.runs import ask_for_cap, shared_cap
from qdca_core.errors import InputError
from qdca_core.ir import Batch, Circuit, DivideStep, Operation


class Rehearsal(Backend[Any]):
    """Plans each batch on the device and sends nothing: the reference gives the answers."""

    def __init__(self, device: Backend[Any]) -> None:
        if not isinstance(device, JobBackend):
            raise InputError(
                f"{device.name} costs money and is not a JobBackend, so no cap could hold it"
            )
        self.device, self.capabilities, self.spec = device, device.capabilities, device.name
        self.cost_usd, self.circuits = 0.0, 0

    def accepts(self, operation: Operation) -> bool:
        return self.device.accepts(operation)

    def admit(self, step: DivideStep) -> None:
        self.device.admit(step)

    def lower(self, circuit: Circuit) -> Any:
        return self.device.lower(circuit)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        self.cost_usd += sum(task.cost_usd for task in self.device.plan(batch, seed))
        self.circuits += len(batch)
        return ReferenceBackend().run(batch, seed)

    def approval(self) -> AbstractContextManager[None]:
        """The cap to run under, once `max_cost` or the user covers what was planned."""
        what = f"these checks ({self.circuits} circuits on {self.name})"
        if self.device.max_cost is None:
            return shared_cap(secrets.token_hex(), ask_for_cap(what, self.cost_usd))
        if round(self.cost_usd, 9) > (cap := checked_cap(self.device.max_cost)):
            raise SpendingCapError(
                f"{what} would cost {dollars(self.cost_usd)}, past max_cost of {dollars(cap)}, "
                "so nothing was sent. Raise max_cost, or choose fewer checks with --only"
            )
        return nullcontext()
