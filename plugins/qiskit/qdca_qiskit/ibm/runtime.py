"""Backends `qiskit:ibm_*`: IBM's devices, through Qiskit Runtime's sampler."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from qiskit import QuantumCircuit
from qiskit.exceptions import QiskitError
from qiskit_ibm_runtime import QiskitRuntimeService, SamplerV2
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound, RuntimeJobTimeoutError
from qiskit_ibm_runtime.executor.calculate_twirling_shots import calculate_twirling_shots
from qiskit_ibm_runtime.options_models import SamplerOptions
from urllib3.util.retry import Retry

from qdca_core.api.plugin import (
    BackendError,
    JobBackend,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    Outcomes,
    SubmissionRejectedError,
    Tariff,
    Task,
)
from qdca_core.ir import Batch
from qdca_qiskit.ibm.chip import Chip, ChipBackend, sampled_outcomes
from qdca_qiskit.ibm.device import SNAPSHOTS, TIME_MARGIN, device_capabilities, snapshot, time_limit
from qdca_qiskit.ibm.options import DEFAULT_OPTIMIZATION_LEVEL, JobOptions

_FORBIDDEN = 403
_POLL_SECONDS = 2
_TYPICAL_CHIP = "fake_kingston"  # for estimates, where a device has no snapshot of its own


class RuntimeDevice(ChipBackend, JobBackend[QuantumCircuit]):
    """Answers from a snapshot until `connect`, and from the device itself after it."""

    packages = ("qiskit", "qiskit-ibm-runtime")
    find_delay = 900  # as long as the SDK lets a submission be under way
    may_duplicate = True

    def __init__(self, device: str, options: JobOptions, sampler: Any = None) -> None:
        """A user's own `sampler` brings its backend, its session and its options."""
        self._device, self._options, self._given = device, options, sampler
        self.max_cost = options.max_cost
        self._settings = settings = copy.deepcopy(sampler.options) if sampler else SamplerOptions()
        if options.twirling:
            settings.twirling.enable_gates = settings.twirling.enable_measure = True
        if sequence := options.dynamical_decoupling:
            settings.dynamical_decoupling.enable = True
            if isinstance(sequence, str):
                settings.dynamical_decoupling.sequence_type = sequence
        self._delay = settings.execution.rep_delay or 0
        own = device.replace("ibm_", "fake_", 1)
        if sampler or own in SNAPSHOTS:
            self._adopt(self._live_chip if sampler else snapshot(own))
        else:
            self._adopt(snapshot(_TYPICAL_CHIP))
            self.capabilities = replace(self.capabilities, max_qubits=None)

    @property
    def identity(self) -> str:
        chosen = _result_settings(self._settings, self._options.optimization_level)
        usual = _result_settings(SamplerOptions(), DEFAULT_OPTIMIZATION_LEVEL)
        return f"qiskit:{self._device}" + ("" if chosen == usual else f" {chosen}")

    @property
    def tariff(self) -> Tariff:
        return device_capabilities(self.chip, self._options.usd_per_minute, self._delay)

    def connect(self) -> None:
        with suppress(BackendError):  # results can still be collected from a retired device
            self._adopt(self._live_chip)

    def plan(self, batch: Batch, seed: int) -> list[Task]:
        return self.plan_batches([batch], seed)

    def plan_batches(self, batches: Sequence[Batch], seed: int) -> list[Task]:
        self._adopt(self._live_chip)
        circuits = [circuit for batch in batches for circuit in self.checked_circuits(batch)]
        shots = [count for batch in batches for count in batch.shots]
        return [
            self._task(group, [circuits[k] for k in group], shots[group[0]])
            for group in self.tariff.groups(shots)
        ]

    def _adopt(self, chip: Chip) -> None:
        self.use(chip, self._options)
        # The cap is held to these prices, so they are those of the time limit.
        rate = TIME_MARGIN * self._options.usd_per_minute
        self.capabilities = device_capabilities(chip, rate, self._delay)
        if self._settings.twirling.enable_measure:  # a 0 and a 1 are then misread alike
            self.calibration = replace(chip.calibration, readout_bias={})

    def _task(self, positions: tuple[int, ...], circuits: list[QuantumCircuit], shots: int) -> Task:
        taken, twirling = shots, self._settings.twirling
        if twirling.enable_gates or twirling.enable_measure:  # which rounds the shots up
            split = twirling.num_randomizations, twirling.shots_per_randomization
            taken = math.prod(calculate_twirling_shots(shots, *(n or "auto" for n in split)))
        seconds = time_limit(self.chip, circuits, max(shots, taken), self._delay)
        cost = seconds * self._options.usd_per_minute / 60
        return Task(positions, (circuits, shots, seconds), cost, {"version": 1, "shots": shots})

    def submit(self, task: Task, token: str) -> str:
        payload: Any = task.payload
        circuits, shots, seconds = payload
        if not (status := self.chip.backend.status()).operational:
            raise SubmissionRejectedError(f"it is not operational ({status.status_msg})")
        settings, given = copy.deepcopy(self._settings), self._given
        settings.max_execution_time = seconds
        settings.environment.job_tags = [*(settings.environment.job_tags or ()), "qdca", token]
        kind, mode = (type(given), given.mode) if given else (SamplerV2, None)
        try:
            with _posting_once(self.chip.backend):
                sampler = kind(mode or self.chip.backend, settings)
                return str(sampler.run(circuits, shots=shots).job_id())
        except QiskitError as error:
            reply = error.__context__
            if isinstance(reply, RequestsApiError) and 400 <= reply.status_code < 500:
                raise SubmissionRejectedError(reply.message) from error
            raise

    def find(self, token: str, since: datetime) -> list[str]:
        return [str(job.job_id()) for found in self._search(token) for job in found]

    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        job = self._job(handle)
        try:
            job.wait_for_final_state(self._options.timeout, _POLL_SECONDS)
        except RuntimeJobTimeoutError as error:
            raise JobTimedOutError(f"waited {self._options.timeout:g} s") from error
        if job.cancelled():
            raise JobCancelledError("IBM reports it as cancelled")
        if job.errored():
            raise JobFailedError(job.error_message())
        shots = task.memo["shots"] if isinstance(task.memo, dict) else None  # 0.1.0 has a list
        try:
            return [sampled_outcomes(result.data, shots) for result in job.result()]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MalformedResultError(f"{type(error).__name__}: {error}") from error

    def billed(self, handle: str) -> float | None:
        seconds = self._job(handle).usage()  # 0 until IBM has worked it out
        return float(seconds * self._options.usd_per_minute / 60) if seconds else None

    def _search(self, tag: str) -> Iterator[list[Any]]:
        """The jobs with this tag, instance by instance: the run may have used any of them."""
        service = self._service
        for crn in (instance["crn"] for instance in service.instances()):
            try:
                yield service.jobs(limit=None, job_tags=[tag], instance=crn, descending=False)
            except RequestsApiError as error:
                # Another instance that is closed to this account cannot have taken its job.
                own = service.active_account().get("instance")
                if error.status_code != _FORBIDDEN or crn == own:
                    raise

    def _job(self, handle: str) -> Any:
        with suppress(QiskitError):
            return self._service.job(handle)
        for _ in self._search(handle):  # which turns the SDK to each instance
            with suppress(RuntimeJobNotFound):
                return self._service.job(handle)
        raise BackendError(
            "it is in no instance that this account can read; name the account that sent it with "
            "account=NAME"
        )

    @cached_property
    def _service(self) -> Any:
        if self._given:
            return self._given.backend().service
        try:
            chosen = self._options.model_dump()
            return QiskitRuntimeService(name=chosen["account"], instance=chosen["instance"])
        except (QiskitError, ValueError) as error:
            raise BackendError(
                f"cannot sign in to IBM Quantum: {error}. Save an account with "
                "QiskitRuntimeService.save_account(token=...)"
            ) from error

    @cached_property
    def _live_chip(self) -> Chip:
        if self._given:
            return Chip(self._given.backend())
        try:
            return Chip(self._service.backend(self._device))
        except QiskitError as error:
            raise BackendError(f"this account cannot use {self._device}: {error}") from error


@contextmanager
def _posting_once(backend: Any) -> Iterator[None]:
    """After a 5xx reply the SDK posts the job again, with no idempotency key. urllib3 does not."""
    session = getattr(getattr(backend, "_api_client", None), "_session", None)
    policies = {
        adapter: adapter.max_retries for adapter in getattr(session, "adapters", {}).values()
    }
    for adapter, theirs in policies.items():
        adapter.max_retries = Retry(
            theirs.total,
            backoff_factor=theirs.backoff_factor,
            status_forcelist=theirs.status_forcelist,
        )
    try:
        yield
    finally:
        for adapter, theirs in policies.items():
            adapter.max_retries = theirs


def _result_settings(settings: Any, level: int) -> str:
    """The settings that change results."""
    return repr((settings.twirling, settings.dynamical_decoupling, settings.execution, level))
