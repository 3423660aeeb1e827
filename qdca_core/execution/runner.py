"""The Runner: compile, run, mitigate and post-select, for the length of one run."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend, ClosedFormBackend, Outcomes
from qdca_core.backends.jobs import JobBackend, SpendingCapError, batch_seeds
from qdca_core.backends.sampler import Samples
from qdca_core.errors import BackendError, InputError
from qdca_core.execution.mitigation import Flips, readout_flips
from qdca_core.execution.queue import JobQueue
from qdca_core.execution.resuming import open_queue
from qdca_core.execution.spending import SharedCap
from qdca_core.execution.stages import SampleRequest, compile_step, decode, split_shots
from qdca_core.ir import Array, Batch, Circuit, DivideStep
from qdca_core.ir.divide import whole_number
from qdca_core.options import Mitigation


class Runner:
    """Samples divide steps on one backend, and keeps the run's totals.

    Use `open_run`. One that is made directly has no queue, so each batch is a run of its own.
    """

    def __init__(
        self,
        backend: Backend[Any],
        seed: int = 0,
        queue: JobQueue | None = None,
        mitigate: Mitigation = "readout",
    ) -> None:
        self.backend, self.capabilities, self.seed = backend, backend.capabilities, seed
        self.mitigate = mitigate
        self.closed_form = backend if isinstance(backend, ClosedFormBackend) else None
        """The backend, if it samples a step without having it compiled."""
        self.has_jobs = isinstance(backend, JobBackend)
        self.shots, self.kept, self.circuits = 0, 0.0, 0
        self.qubits = 0
        """Of the widest circuit."""
        self.fit_error = 0.0
        """Of the least exact fitted circuit."""
        self.job_ids: list[str] = []
        self._queue, self._listed_price = queue, 0.0
        # Keyed by id, as steps of one shape have one hash. Holding the step keeps its id taken.
        self._bodies: dict[int, tuple[DivideStep, Circuit]] = {}

    @property
    def spent_usd(self) -> float:
        """What the run's jobs have cost, those of earlier processes included."""
        return self._queue.spent_usd if self._queue else 0.0

    @property
    def price_usd(self) -> float:
        """What the device charges for the run. An emulated run has a price and spends nothing."""
        return self.spent_usd or self._listed_price

    @property
    def refusal(self) -> SpendingCapError | None:
        """The cap's refusal of a submission, if the caller went on without it."""
        return self._queue.refusal if self._queue else None

    def require_funds(self, circuits: int, shots: int, usd: float) -> None:
        """Raise unless a new run may pay this much. A resumed one must be free to collect."""
        if self._queue and not self.spent_usd:
            self._queue.approve(circuits, shots, usd)

    def sample(self, requests: Sequence[SampleRequest], rng: np.random.Generator) -> list[Samples]:
        """One `Samples` per request. All are checked first, and then go out as one submission."""
        steps = [request.step for request in requests]
        checked = [request.checked() for request in requests]
        units, shots = [each for each, _ in checked], [each for _, each in checked]
        if self.closed_form:
            samples = []
            for step, directions, totals in zip(steps, units, shots, strict=True):
                seed = int(rng.integers(1 << 31))
                counts = self.closed_form.kept_counts(step, directions, tuple(totals), seed)
                samples.append(Samples(counts, np.array(totals), len(directions)))
        else:
            samples = self._sample_circuits(steps, units, shots, int(rng.integers(1 << 31)))
        for request, sampled in zip(requests, samples, strict=True):
            self.shots += sum(sampled.shots.tolist())
            self.kept += float(sampled.raw_counts.sum())
            self.circuits += sampled.circuits
            self.job_ids += [job for job in sampled.job_ids if job not in self.job_ids]
            self.qubits = max(self.qubits, request.step.compiled_qubits)
            self.fit_error = max(self.fit_error, request.step.fit_error)
        return samples

    def compile(self, step: DivideStep) -> Circuit:
        """The step's body for this backend, compiled once in the run."""
        if id(step) not in self._bodies:
            self._bodies[id(step)] = step, compile_step(self.backend, step)
        return self._bodies[id(step)][1]

    def run(
        self, batches: Sequence[Batch], seed: int, steps: Sequence[DivideStep] = ()
    ) -> list[list[Outcomes]]:
        """The outcomes of each batch. A resumed run checks `steps` against those it paid for."""
        if self._queue and batches:
            return self._queue.run(batches, seed, steps)
        results = list(map(self.backend.run, batches, batch_seeds(seed, len(batches))))
        for batch, outcomes in zip(batches, results, strict=True):
            if len(outcomes) != len(batch):
                raise BackendError(
                    f"{self.backend.name} returned {len(outcomes)} results "
                    f"for {len(batch)} circuits"
                )
        return results

    def _sample_circuits(
        self, steps: list[DivideStep], units: list[Array], shots: list[list[int]], seed: int
    ) -> list[Samples]:
        tariff = self.backend.tariff
        most = tariff.circuit_shots(*shots)
        splits = [split_shots(self.backend, totals, most) for totals in shots]
        batches = [
            step.batch(self.compile(step), directions[owners], pieces)
            for step, directions, (owners, pieces) in zip(steps, units, splits, strict=True)
        ]
        results = self.run(batches, seed, steps)
        self._listed_price += tariff.quote(*shots).usd
        return [
            decode(outcomes, owners, step.matrix.shape[0], flips)
            for step, (owners, _), outcomes, flips in zip(
                steps, splits, results, self._flips(batches), strict=True
            )
        ]

    def _flips(self, batches: Sequence[Batch]) -> Sequence[Flips]:
        """The readout errors to undo in each batch of the submission that has just run."""
        if self.mitigate == "none" or not batches:
            return [[]] * len(batches)
        if self._queue:
            return self._queue.flips
        return [readout_flips(self.backend, batch) for batch in batches]


@contextmanager
def open_run(
    backend: Backend[Any],
    identity: Callable[[], Mapping[str, object]],
    seed: int | None,
    *,
    mitigate: Mitigation = "readout",
    shared_cap: SharedCap | None = None,
) -> Iterator[Runner]:
    """Start a run, or resume an unfinished one. It is finished when the block ends without error.

    Args:
        backend: A loaded backend.
        identity: Returns what makes this the same run as an earlier one: options, and matrices
            (dense or sparse). It is called only for backends with jobs.
        seed: If None, the resumed run's seed is used, or one is drawn.
        mitigate: Whether readout errors are undone, where the backend has a calibration.
        shared_cap: A cap that this run shares with others, besides the backend's `max_cost`.
    """
    seed = None if seed is None else whole_number("seed", seed, 0)
    if isinstance(backend, JobBackend):
        with open_queue(backend, identity(), seed, shared_cap) as (queue, seed):
            yield Runner(backend, seed, queue, mitigate)
    elif backend.capabilities.paid:
        raise InputError(
            f"{backend.name} costs money and is not a JobBackend, so no cap could hold it"
        )
    else:
        yield Runner(backend, secrets.randbits(32) if seed is None else seed, None, mitigate)
