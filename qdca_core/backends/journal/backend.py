"""A JobBackend as one run uses it: each batch replayed, collected or sent, as the journal says."""

import logging
import math
import time
import uuid
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.backends.jobs import (
    JobBackend,
    JobCancelledError,
    JobError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    SpendingCapError,
    SubmissionRejectedError,
    Task,
)
from qdca_core.backends.journal.fingerprint import same_batch, summarise
from qdca_core.backends.journal.spending import Budget, attended, dollars
from qdca_core.backends.journal.store import Job, Journal, State
from qdca_core.errors import BackendError
from qdca_core.ir import Batch, Circuit, DivideStep, Operation

log = logging.getLogger("qdca")

_CLOCK_SKEW_SECONDS = 3600  # between this machine and the service
_COLLECTABLE = (State.SUBMITTED, State.MALFORMED)
_REPLACED = "A rerun keeps every other result and sends a new job in its place, within max_cost"
_ENDINGS: Mapping[type[JobError], tuple[State, str, str]] = {
    JobFailedError: (State.FAILED, "failed", _REPLACED),
    JobCancelledError: (State.CANCELLED, "was cancelled", _REPLACED),
    JobTimedOutError: (
        State.SUBMITTED,
        "timed out and is still queued or running",
        "A rerun waits for the same job and does not send it again",
    ),
    MalformedResultError: (
        State.MALFORMED,
        "returned a malformed result",
        "A rerun reads it again and does not send it again; to pay for a new job instead, "
        "first run `qdca jobs {run} --discard-malformed`",
    ),
}
_UNREACHABLE = (State.SUBMITTED, "could not be fetched", "A rerun fetches the same job")


class JournalledBackend(Backend[Any]):
    """Stands in for `device` during one run. The k-th call of `run` is the journal's k-th batch."""

    def __init__(self, device: JobBackend[Any], journal: Journal, run: int, budget: Budget) -> None:
        self.device, self.run_id, self._journal, self._budget = device, run, journal, budget
        self.packages, self.spec = device.packages, device.spec
        self.capabilities = device.capabilities
        self.interrupted = False
        """The last batch did not complete, so the run is not finished."""
        self.refusal: SpendingCapError | None = None
        self._number = 0

    @property
    def name(self) -> str:
        return self.device.name

    @property
    def spent_usd(self) -> float:
        """What the run has spent, in this process and in earlier ones."""
        return self._journal.spent(self.run_id)

    def accepts(self, operation: Operation) -> bool:
        return self.device.accepts(operation)

    def admit(self, step: DivideStep) -> None:
        self.device.admit(step)

    def lower(self, circuit: Circuit) -> Any:
        return self.device.lower(circuit)

    def require_funds(self, circuits: int, tasks: int, shots: int) -> None:
        """Raise unless a new run may pay for this much, the least that can give it a result."""
        if not self.spent_usd:
            prices = self.capabilities
            cost = prices.cost(tasks, shots)
            self._budget.approve(self._described(circuits, shots), cost)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        self.interrupted = True
        self._line_up(batch)
        for job in self._jobs(State.UNACKNOWLEDGED):
            self._search_for(job)
        if not self.capabilities.paid:
            # Replacing a free job needs nobody's consent, and a local one dies with its process.
            errors = self._collect(batch)
            if self._jobs(State.SUBMITTED):
                raise _together(errors)
        try:
            self._send(batch, seed)
        except SpendingCapError as refusal:
            self.refusal = refusal
            if errors := self._collect(batch):  # services do not keep results for ever
                log.warning("%s", _together(errors))
            raise
        if errors := self._collect(batch):
            raise _together(errors)
        results = self._journal.results(self.run_id, self._number)
        self._number, self.interrupted = self._number + 1, False
        return [results[position] for position in range(len(batch))]

    def _jobs(self, *states: State) -> list[Job]:
        return [job for job in self._journal.jobs(self.run_id, self._number) if job.state in states]

    def _line_up(self, batch: Batch) -> None:
        """Make sure that the journal's batch at this point is `batch`."""
        summary, stored = summarise(batch), self._journal.batch(self.run_id, self._number)
        if stored is not None and same_batch(summary, stored):
            return
        if paid := self._journal.spent(self.run_id, from_batch=self._number):
            raise BackendError(
                f"run {self.run_id} now asks for other circuits than those it paid {dollars(paid)} "
                "for, so nothing was sent. Resume it with the very data and software that began "
                f"it, or give it up with `qdca jobs {self.run_id} --abandon`"
            )
        self._journal.begin_batch(self.run_id, self._number, summary)

    def _search_for(self, job: Job) -> None:
        """Settle whether a submission that was never acknowledged made a job."""
        since = datetime.fromtimestamp(job.sent - _CLOCK_SKEW_SECONDS, UTC)
        delay = self.device.find_delay
        wait = min(delay, job.sent + delay - time.time())
        try:
            handle = self.device.find(job.token, since)
            if handle is None and wait > 0:  # the request may still be on its way
                note = "%s: waiting %.0f s to see whether an unacknowledged job was created"
                log.warning(note, self.name, wait)
                time.sleep(wait)
                handle = self.device.find(job.token, since)
        except Exception as error:
            raise BackendError(
                f"{self.name}: the search for the unacknowledged job tagged {job.token} failed "
                f"({_cause(error)}), so nothing was sent. A rerun searches again"
            ) from error
        self._journal.advance(job, State.SUBMITTED if handle else State.ABSENT, handle or "")

    def _send(self, batch: Batch, seed: int) -> None:
        """Submit the circuits that have neither a result nor a job, if all of them fit the caps."""
        covered = {position for job in self._jobs(*_COLLECTABLE) for position in job.task.positions}
        covered.update(self._journal.results(self.run_id, self._number))
        missing = [position for position in range(len(batch)) if position not in covered]
        if not missing:
            return
        tasks = self._plan(batch, missing, seed)
        what = self._described(len(missing), sum(batch.shots[position] for position in missing))
        self._budget.approve(what, math.fsum(task.cost_usd for task in tasks))
        # With its old token, a job that the search missed can still be de-duplicated.
        tokens = {job.task.positions: job.token for job in self._jobs(State.ABSENT)}
        for task in tasks:
            self._submit(task, tokens.get(task.positions) or f"qdca-{uuid.uuid4().hex}")
        if spent := self.spent_usd:
            # A queue can take hours, and someone at a terminal should not wait in the dark.
            level = logging.WARNING if attended() else logging.INFO
            note = "Sent %s; %s so far. If you stop waiting, the same command resumes the run."
            log.log(level, note, what, dollars(spent))

    def _described(self, circuits: int, shots: int) -> str:
        return f"{circuits:,} circuit{'s' * (circuits > 1)} ({shots:,} shots) on {self.name}"

    def _plan(self, batch: Batch, positions: list[int], seed: int) -> list[Task]:
        shots = tuple(batch.shots[position] for position in positions)
        tasks = self.device.plan(replace(batch, states=batch.states[positions], shots=shots), seed)
        if sorted(k for task in tasks for k in task.positions) != list(range(len(positions))):
            raise BackendError(f"{self.name} did not plan each circuit exactly once")
        if not all(0 <= task.cost_usd < math.inf for task in tasks):
            raise BackendError(f"{self.name} planned a job whose cost is not a number of dollars")
        return [replace(t, positions=tuple(positions[k] for k in t.positions)) for t in tasks]

    def _submit(self, task: Task, token: str) -> None:
        shared = self._budget.shared
        with self._journal.transaction():  # another run may be drawing on the shared cap
            self._budget.check(f"the next job on {self.name}", task.cost_usd)
            key = shared.key if shared else None
            job = self._journal.intend(token, self.run_id, self._number, task, key)
        try:
            handle = self.device.submit(task, token)
        except SubmissionRejectedError as error:
            self._journal.advance(job, State.ABSENT)
            raise SubmissionRejectedError(
                f"{self.name} refused a job, at no cost: {_cause(error)}. "
                "A rerun keeps the jobs that were accepted and sends only the rest"
            ) from error
        except Exception as error:
            raise BackendError(
                f"{self.name} did not acknowledge a job: {_cause(error)}. It may exist, so a "
                f"rerun searches for its tag, {token}, and sends it only if it is absent"
            ) from error
        self._journal.advance(job, State.SUBMITTED, handle)

    def _collect(self, batch: Batch) -> list[JobError]:
        """Fetch and store what can be had; one bad job does not hold up the others."""
        errors = []
        for job in self._jobs(*_COLLECTABLE):
            try:
                outcomes = self.device.fetch(job.handle, job.task)
                if len(outcomes) != (expected := len(job.task.positions)):
                    raise MalformedResultError(f"{len(outcomes)} results for {expected} circuits")
                results = dict(zip(job.task.positions, outcomes, strict=True))
                for position, result in results.items():
                    if fault := _fault(result, batch, position):
                        raise MalformedResultError(fault)
            except Exception as error:
                errors.append(self._record(job, error, batch))
                if job.state == State.SUBMITTED:  # waiting for the others would take as long again
                    break
            else:
                self._journal.advance(job, State.DONE, results=results)
        return errors

    def _record(self, job: Job, error: Exception, batch: Batch) -> JobError:
        """Store how `job` ended, and return an error that says what a rerun will do."""
        kind = next((kind for kind in _ENDINGS if isinstance(error, kind)), JobError)
        state, ending, advice = _ENDINGS.get(kind, _UNREACHABLE)
        partial = error.partial if isinstance(error, JobError) else {}
        results = {
            position: partial[k]
            for k, position in enumerate(job.task.positions)
            if k in partial and not _fault(partial[k], batch, position)
        }
        self._journal.advance(job, state, results=results)
        message = f"job {job.handle} {ending}: {_cause(error)}. {advice.format(run=self.run_id)}"
        explained = kind(message, job.handle)
        explained.__cause__ = error
        return explained


def _together(errors: list[JobError]) -> JobError:
    """The first error, which also tells of one job for each other kind of ending."""
    first = errors[0]
    if len(errors) > 1:
        examples = {type(error): error for error in errors if type(error) is not type(first)}
        count = f"{len(errors)} jobs gave no result; `qdca jobs` has the list"
        first.args = ("\n".join([str(first), *map(str, examples.values()), count]),)
    return first


def _fault(result: Outcomes, batch: Batch, position: int) -> str | None:
    """Why `result` cannot be that circuit's. A device may return fewer shots than it was asked."""
    values, counts, shots = result.values, result.counts, batch.shots[position]
    bits = len(batch.body.measure.qubits)
    if values.ndim != 1 or values.shape != counts.shape or values.dtype.kind not in "iu":
        return "its outcomes are not integers with one count each"
    if np.any(values >> bits):
        return f"an outcome does not fit the {bits} measured qubits"
    # Rounded probabilities may sum to a little over 1.
    most = shots * 1.05 if counts.dtype.kind == "f" else shots
    if np.any(counts < 0) or not 0 < counts.sum() <= most:
        return f"its counts, which sum to {counts.sum():g}, cannot come from {shots} shots"
    return None


def _cause(error: Exception) -> str:
    text = str(error).rstrip(".")
    return text if isinstance(error, BackendError) else f"{type(error).__name__}: {text}"
