"""A paid service that lives in a folder, so that it outlasts its clients. It ignores tokens."""

import json
import uuid
from pathlib import Path

import numpy as np

from qdca_core.api.plugin import Capabilities, JobBackend, Outcomes, Task
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.execution import open_run
from qdca_core.ir import Batch, Circuit

FEE, PER_SHOT = 0.3, 0.007  # so 100 shots in a job of their own cost one dollar


class Device(JobBackend):
    """`faults[event]` lists what to do at its next occurrences: raise, call, or nothing."""

    find_delay = 0
    device_id = "folder"

    def __init__(self, folder, max_cost=None, *, per_task=1, price=1, **faults):
        self.folder, self.max_cost, self.faults = Path(folder), max_cost, faults
        self.capabilities = Capabilities(
            cost_per_task=FEE * price,
            cost_per_shot=PER_SHOT * price,
            circuits_per_task=per_task,
            seedable=False,
        )

    @property
    def jobs(self):
        return [json.loads(path.read_text()) for path in self.folder.glob("job-*")]

    @property
    def billed(self):
        return sum(job["cost"] for job in self.jobs)

    def accepts(self, operation):
        return True

    def lower(self, circuit):
        return circuit

    def plan(self, batch, seed):
        self._event("plan")
        limits, tasks = self.capabilities, []
        for start in range(0, len(batch), limits.circuits_per_task):
            part = batch[start : start + limits.circuits_per_task]
            cost = limits.cost_per_task + limits.cost_per_shot * sum(part.shots)
            tasks.append(Task(tuple(range(start, start + len(part))), (part, seed + start), cost))
        return tasks

    def submit(self, task, token):
        self._event("before_submit")
        results = [(r.values.tolist(), r.counts.tolist()) for r in self.simulate(*task.payload)]
        handle = f"job-{uuid.uuid4().hex}"
        job = {"handle": handle, "token": token, "cost": task.cost_usd, "results": results}
        (self.folder / f".{handle}").write_text(json.dumps(job))
        (self.folder / f".{handle}").rename(self.folder / handle)
        self._event("after_submit")
        return handle

    def simulate(self, batch, seed):
        return ReferenceBackend().run(batch, seed)

    def find(self, token, since):
        self._event("find")
        return next((job["handle"] for job in self.jobs if job["token"] == token), None)

    def fetch(self, handle, task):
        results = json.loads((self.folder / handle).read_text())["results"]
        outcomes = [Outcomes(np.array(values), np.array(counts)) for values, counts in results]
        return self._event("fetch", outcomes) or outcomes

    def _event(self, name, *details):
        fault = self.faults[name].pop(0) if self.faults.get(name) else None
        if isinstance(fault, BaseException):
            raise fault
        return fault and fault(*details)


def basis_batch(*states, shots=100):
    """Circuits on three qubits whose only outcomes are `states`."""
    return Batch(
        Circuit.measuring_all(3), (0, 1, 2), np.eye(8)[list(states)], (shots,) * len(states)
    )


def experiment(device, seed=None, batches=((1, 2, 3),), shared_cap=None, then=lambda: None):
    """One run. Returns its seed, and the outcome that each circuit gave."""
    with open_run(device, lambda: {"what": "experiment"}, seed, shared_cap=shared_cap) as run:
        results = [r for states in batches for r in run.run([basis_batch(*states)], 0)[0]]
        then()
    return run.seed, [result.values.item() for result in results]
