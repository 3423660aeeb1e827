"""Backends `qiskit:ibm_*`: IBM's devices, through Qiskit Runtime's sampler."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.exceptions import QiskitError
from qiskit_ibm_runtime import QiskitRuntimeService, SamplerV2
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound, RuntimeJobTimeoutError
from urllib3.util.retry import Retry

from qdca_core.api.plugin import (
    BackendError,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    Outcomes,
    SubmissionRejectedError,
    Task,
)
from qdca_core.ir import Batch
from qdca_qiskit.ibm.chip import Chip
from qdca_qiskit.ibm.device import SNAPSHOTS, IBMDevice, device_capabilities, snapshot, time_limit
from qdca_qiskit.ibm.options import RuntimeOptions

_FORBIDDEN = 403
_POLL_SECONDS = 2
_TYPICAL_CHIP = "fake_kingston"  # for estimates, where a device has no snapshot of its own


class RuntimeDevice(IBMDevice):
    """Answers from a snapshot until `connect`, and from the device itself after it."""

    packages = ("qiskit", "qiskit-ibm-runtime")
    find_delay = 900  # as long as the SDK lets a submission be under way
    may_duplicate = True

    def __init__(self, device: str, options: RuntimeOptions) -> None:
        self._device, self._options = device, options
        self.max_cost, self.min_fidelity = options.max_cost, options.min_fidelity
        own = device.replace("ibm_", "fake_", 1)
        self._adopt(snapshot(own if own in SNAPSHOTS else _TYPICAL_CHIP))
        if own not in SNAPSHOTS:
            self.capabilities = replace(self.capabilities, max_qubits=None)

    @property
    def identity(self) -> str:
        return f"qiskit:{self._device}"

    def connect(self) -> None:
        with suppress(BackendError):  # results can still be collected from a retired device
            self._adopt(self._live_chip)

    def plan_batches(self, batches: Sequence[Batch], seed: int) -> list[Task]:
        self._adopt(self._live_chip)
        return super().plan_batches(batches, seed)

    def _adopt(self, chip: Chip) -> None:
        self.chip, self.calibration = chip, chip.calibration
        self.capabilities = device_capabilities(chip, self._options.usd_per_minute)

    def _task(
        self, positions: tuple[int, ...], circuits: list[QuantumCircuit], shots: int, seed: int
    ) -> Task:
        seconds = time_limit(self.chip, circuits, shots)
        cost = seconds * self._options.usd_per_minute / 60
        return Task(positions, (circuits, shots, seconds), cost)

    def submit(self, task: Task, token: str) -> str:
        payload: Any = task.payload
        circuits, shots, seconds = payload
        if not (status := self.chip.backend.status()).operational:
            raise SubmissionRejectedError(f"it is not operational ({status.status_msg})")
        options = {"max_execution_time": seconds, "environment": {"job_tags": ["qdca", token]}}
        try:
            with _posting_once(self.chip.backend):
                sampler = SamplerV2(self.chip.backend, options)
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
        try:
            return [_outcomes(result.data) for result in job.result()]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MalformedResultError(f"{type(error).__name__}: {error}") from error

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
        try:
            return QiskitRuntimeService(name=self._options.account, instance=self._options.instance)
        except (QiskitError, ValueError) as error:
            raise BackendError(
                f"cannot sign in to IBM Quantum: {error}. Save an account with "
                "QiskitRuntimeService.save_account(token=...)"
            ) from error

    @cached_property
    def _live_chip(self) -> Chip:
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


def _outcomes(data: Any) -> Outcomes:
    bits = [data[name].to_bool_array(order="little") for name in ("row", "reject") if name in data]
    return Outcomes.from_bits(np.hstack(bits))
