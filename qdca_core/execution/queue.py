"""The jobs of one run: each submission is replayed, collected or sent, as the journal says."""

import logging
import math
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np

from qdca_core.backends.contract import Outcomes, reporting_sdk_errors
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
from qdca_core.errors import BackendError
from qdca_core.execution.journal.fingerprint import same_submission, summarise
from qdca_core.execution.journal.store import Job, Journal, State
from qdca_core.execution.mitigation import Flips, readout_flips
from qdca_core.execution.offline import declared_price
from qdca_core.execution.spending import SpendingCap, attended, dollars
from qdca_core.ir import Batch, DivideStep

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


class JobQueue:
    """The k-th call of `run` is the journal's k-th submission."""

    def __init__(
        self, device: JobBackend[Any], journal: Journal, run: int, cap: SpendingCap
    ) -> None:
        self.device, self.name, self.run_id, self.cap = device, device.name, run, cap
        self.spent_usd = journal.spent(run)
        """What the run has spent, in this process and in earlier ones."""
        self.interrupted = False
        """The last submission did not complete, so the run is not finished."""
        self.refusal: SpendingCapError | None = None
        self.flips: Sequence[Flips] = []
        """The readout errors of the last submission's batches, as they were when it was sent."""
        self._journal, self._number = journal, 0
        self._unbilled: list[Job] = []

    def approve(self, circuits: int, shots: int, usd: float) -> None:
        """Raise unless this much more may be spent."""
        self.cap.approve(self._describe_work(circuits, shots), usd)

    def run(
        self, batches: Sequence[Batch], seed: int, steps: Sequence[DivideStep] = ()
    ) -> list[list[Outcomes]]:
        """The outcomes of each batch, from the journal where it has them."""
        self.interrupted = True
        try:
            stored = self._record_submission(batches, steps)
            # A calibration drifts, and other mitigated counts would lead a resumed search astray.
            self.flips = stored.get("flips", [[]] * len(batches))
            self._complete(batches, seed)
            self._unbilled += self._jobs(State.DONE)
            self._record_bills()
        finally:
            self.spent_usd = self._journal.spent(self.run_id)
        results = self._journal.results(self.run_id, self._number)
        self._number, self.interrupted = self._number + 1, False
        ordered = (results[position] for position in sorted(results))
        return [list(islice(ordered, len(batch))) for batch in batches]

    def _complete(self, batches: Sequence[Batch], seed: int) -> None:
        circuits = [(shots, len(b.body.measure.qubits)) for b in batches for shots in b.shots]
        for job in self._jobs(State.UNACKNOWLEDGED):
            self._search_for(job)
        for job in self._jobs(State.SUBMITTED):
            self._count_duplicates(job)
        if not self.device.capabilities.paid:
            # Replacing a free job needs nobody's consent, and a local one dies with its process.
            errors = self._collect(circuits)
            if self._jobs(State.SUBMITTED):
                raise _combined(errors)
        try:
            self._send(batches, seed)
        except SpendingCapError as refusal:
            self.refusal = refusal
            if errors := self._collect(circuits):  # services do not keep results for ever
                log.warning("%s", _combined(errors))
            raise
        if errors := self._collect(circuits):
            raise _combined(errors)

    def _record_bills(self) -> None:
        """A job counts at its bound until the service gives its bill, which may come late."""
        with suppress(Exception):  # no reason to withhold a result that was paid for
            for job in list(self._unbilled):
                if 0 < (bill := self.device.billed(job.handle) or 0) < math.inf:
                    self._journal.set_cost(job, bill)
                    self._unbilled.remove(job)

    def _jobs(self, *states: State) -> list[Job]:
        return [job for job in self._journal.jobs(self.run_id, self._number) if job.state in states]

    def _record_submission(
        self, batches: Sequence[Batch], steps: Sequence[DivideStep]
    ) -> dict[str, Any]:
        """This submission's summary in the journal, unless another was paid for in its place."""
        summary, stored = summarise(batches, steps), self._journal.batch(self.run_id, self._number)
        if stored is not None and same_submission(summary, stored):
            return stored
        if paid := self._journal.spent(self.run_id, from_batch=self._number):
            raise BackendError(
                f"run {self.run_id} now asks for other circuits than those it paid {dollars(paid)} "
                "for, so nothing was sent. Resume it with the very data and software that began "
                f"it, or give it up with `qdca jobs {self.run_id} --abandon`"
            )
        summary["flips"] = [readout_flips(self.device, batch) for batch in batches] if steps else []
        self._journal.begin_batch(self.run_id, self._number, summary)
        return summary

    def _find(self, job: Job) -> list[str]:
        """The handles of all jobs with this one's token. All but one are recorded as duplicates."""
        since = datetime.fromtimestamp(job.sent - _CLOCK_SKEW_SECONDS, UTC)
        found = self.device.find(job.token, since) or []
        handles = [found] if isinstance(found, str) else list(found)
        for handle in handles:
            if handle != (job.handle or handles[0]) and self._journal.add_duplicate(job, handle):
                note = "%s created job %s as a duplicate. Its %s counts against max_cost."
                log.warning(note, self.name, handle, dollars(job.task.cost_usd))
        return handles

    def _count_duplicates(self, job: Job) -> None:
        if self.device.may_duplicate:
            try:
                self._find(job)
            except Exception as error:  # no reason to withhold a result that was paid for
                note = "%s: the search for duplicates of job %s failed (%s)."
                log.warning(note, self.name, job.handle, _cause(error))

    def _search_for(self, job: Job, *, patient: bool = True) -> None:
        """Settle whether a submission that was never acknowledged made a job."""
        delay = self.device.find_delay if patient else 0
        wait = min(delay, job.sent + delay - time.time())
        try:
            handles = self._find(job)
            if not handles and wait > 0:  # the request may still be on its way
                note = "%s: waiting %.0f s to see whether an unacknowledged job was created"
                log.warning(note, self.name, wait)
                time.sleep(wait)
                handles = self._find(job)
        except Exception as error:
            raise BackendError(
                f"{self.name}: the search for the unacknowledged job tagged {job.token} failed "
                f"({_cause(error)}), so nothing was sent. A rerun searches again"
            ) from error
        if handles:
            self._journal.advance(job, State.SUBMITTED, handles[0])
        else:
            self._journal.advance(job, State.ABSENT)

    def _send(self, batches: Sequence[Batch], seed: int) -> None:
        """Submit the circuits that have neither a result nor a job, if all of them fit the caps."""
        covered = {position for job in self._jobs(*_COLLECTABLE) for position in job.task.positions}
        covered.update(self._journal.results(self.run_id, self._number))
        unsent, positions, start = [], list[int](), 0
        for batch in batches:
            if missing := [k for k in range(len(batch)) if start + k not in covered]:
                shots = tuple(batch.shots[k] for k in missing)
                unsent.append(replace(batch, states=batch.states[missing], shots=shots))
                positions += [start + k for k in missing]
            start += len(batch)
        if not unsent:
            return
        tasks = self._plan(unsent, positions, seed)
        what = self._describe_work(len(positions), sum(sum(batch.shots) for batch in unsent))
        self.cap.approve(what, math.fsum(task.cost_usd for task in tasks))
        # With its old token, a job that the search missed can still be de-duplicated.
        tokens = {job.task.positions: job.token for job in self._jobs(State.ABSENT)}
        for task in tasks:
            self._submit(task, tokens.get(task.positions) or f"qdca-{uuid.uuid4().hex}")
        if spent := self._journal.spent(self.run_id):
            # A queue can take hours, and someone at a terminal should not wait in the dark.
            level = logging.WARNING if attended() else logging.INFO
            note = "Sent %s; %s so far. If you stop waiting, the same command resumes the run."
            log.log(level, note, what, dollars(spent))

    def _describe_work(self, circuits: int, shots: int) -> str:
        return f"{circuits:,} circuit{'s' * (circuits > 1)} ({shots:,} shots) on {self.name}"

    def _plan(self, batches: list[Batch], positions: list[int], seed: int) -> list[Task]:
        """The plugin's tasks, each at its own price or the declared one, whichever is higher."""
        with reporting_sdk_errors(self.device):
            tasks = self.device.plan_batches(batches, seed)
        if sorted(k for task in tasks for k in task.positions) != list(range(len(positions))):
            raise BackendError(f"{self.name} did not plan each circuit exactly once")
        if not all(0 <= task.cost_usd < math.inf for task in tasks):
            raise BackendError(f"{self.name} planned a job whose cost is not a number of dollars")
        shots, priced = [count for batch in batches for count in batch.shots], []
        for task in tasks:
            floor = declared_price(self.device, task, shots)
            placed = tuple(positions[k] for k in task.positions)
            priced.append(replace(task, positions=placed, cost_usd=max(task.cost_usd, floor)))
        return priced

    def _submit(self, task: Task, token: str) -> None:
        shared = self.cap.shared
        with self._journal.transaction():  # another run may be drawing on the shared cap
            self.cap.check(f"the next job on {self.name}", task.cost_usd)
            key = shared.key if shared else None
            job = self._journal.intend(token, self.run_id, self._number, task, key)
        try:
            handle = self.device.submit(task, token)
        except SubmissionRejectedError as error:
            if self.device.may_duplicate:  # only the last of several requests may have been refused
                self._search_for(job, patient=False)
                if job.state == State.SUBMITTED:
                    return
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
        self._count_duplicates(job)

    def _collect(self, circuits: list[tuple[int, int]]) -> list[JobError]:
        """Fetch and store what can be had; one bad job does not hold up the others.

        `circuits` has the shots and the number of measured qubits at each position.
        """
        errors = []
        for job in self._jobs(*_COLLECTABLE):
            try:
                outcomes = self.device.fetch(job.handle, job.task)
                if len(outcomes) != (expected := len(job.task.positions)):
                    raise MalformedResultError(f"{len(outcomes)} results for {expected} circuits")
                results = dict(zip(job.task.positions, outcomes, strict=True))
                for position, result in results.items():
                    if fault := _fault(result, *circuits[position]):
                        raise MalformedResultError(fault)
            except Exception as error:
                errors.append(self._record(job, error, circuits))
                if job.state == State.SUBMITTED:  # waiting for the others would take as long again
                    break
            else:
                self._journal.advance(job, State.DONE, results=results)
                self._count_duplicates(job)  # one that was slow to show
        return errors

    def _record(self, job: Job, error: Exception, circuits: list[tuple[int, int]]) -> JobError:
        """Store how `job` ended, and return an error that says what a rerun will do."""
        kind = next((kind for kind in _ENDINGS if isinstance(error, kind)), JobError)
        state, ending, advice = _ENDINGS.get(kind, _UNREACHABLE)
        partial = error.partial if isinstance(error, JobError) else {}
        results = {
            position: partial[k]
            for k, position in enumerate(job.task.positions)
            if k in partial and not _fault(partial[k], *circuits[position])
        }
        self._journal.advance(job, state, results=results)
        message = f"job {job.handle} {ending}: {_cause(error)}. {advice.format(run=self.run_id)}"
        explained = kind(message, job.handle)
        explained.__cause__ = error
        return explained


def _combined(errors: list[JobError]) -> JobError:
    """The first error, which also tells of one job for each other kind of ending."""
    first = errors[0]
    if len(errors) > 1:
        examples = {type(error): error for error in errors if type(error) is not type(first)}
        count = f"{len(errors)} jobs gave no result; `qdca jobs` has the list"
        first.args = ("\n".join([str(first), *map(str, examples.values()), count]),)
    return first


def _fault(result: Outcomes, shots: int, bits: int) -> str | None:
    """Why `result` cannot be that circuit's. A device may return fewer shots than it was asked."""
    values, counts = result.values, result.counts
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
