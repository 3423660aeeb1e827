"""Backends `qiskit:ibm_*`: IBM's devices, through Qiskit Runtime's sampler.

IBM bills QPU time, which is known only afterwards. So each job is sent with a time limit that
the service enforces, and counts against `max_cost` as if it had used all of it.
"""

import math
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from qiskit.exceptions import QiskitError
from qiskit_ibm_runtime import QiskitRuntimeService, SamplerV2
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.exceptions import RuntimeJobTimeoutError

from qdca_core.api.plugin import (
    BackendError,
    Capabilities,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    Outcomes,
    SubmissionRejectedError,
    Task,
    equal_shot_groups,
)
from qdca_core.ir import Batch
from qdca_qiskit.ibm import RuntimeOptions
from qdca_qiskit.ibm.device import SNAPSHOTS, Chip, IBMDevice, snapshot

# Twice IBM's rule of thumb of 2 s a job and 0.35 ms a shot: a job that hits its limit is lost.
_SECONDS_PER_JOB, _SECONDS_PER_SHOT = 4, 0.0007
_SHOTS_PER_JOB = 10**6
_POLL_SECONDS = 2
_TYPICAL_CHIP = "fake_kingston"  # for estimates, where a device has no snapshot of its own


class RuntimeDevice(IBMDevice):
    """Nothing reaches the service until a job is planned, searched for or fetched."""

    packages = ("qiskit", "qiskit-ibm-runtime")
    find_delay = 60

    def __init__(self, device: str, options: RuntimeOptions) -> None:
        self._device, self._options = device, options
        own = device.replace("ibm_", "fake_", 1)
        self.offline_chip = own if own in SNAPSHOTS else _TYPICAL_CHIP
        self.max_cost, self.min_fidelity = options.max_cost, options.min_fidelity
        self._usd_per_second = options.usd_per_minute / 60
        self.capabilities = Capabilities(
            noisy=True,
            seedable=False,
            max_qubits=snapshot(own).target.num_qubits if own in SNAPSHOTS else None,
            max_shots=100_000,
            shot_ceiling=10**6,
            cost_per_task=_SECONDS_PER_JOB * self._usd_per_second,
            cost_per_shot=_SECONDS_PER_SHOT * self._usd_per_second,
            circuits_per_task=100,
        )

    @property
    def identity(self) -> str:
        return f"qiskit:{self._device}"

    def plan(self, batch: Batch, seed: int) -> list[Task]:
        circuits = self.checked_circuits(batch, self._chip)
        registers = [register.name for register in circuits[0].cregs]
        tasks = []
        most_circuits = self.capabilities.circuits_per_task
        for group in equal_shot_groups(batch.shots, most_circuits, _SHOTS_PER_JOB):
            shots = batch.shots[group[0]]
            seconds = math.ceil(_SECONDS_PER_JOB + _SECONDS_PER_SHOT * shots * len(group))
            payload = [circuits[k] for k in group], shots, seconds
            tasks.append(Task(group, payload, seconds * self._usd_per_second, registers))
        return tasks

    def submit(self, task: Task, token: str) -> str:
        payload: Any = task.payload
        circuits, shots, seconds = payload
        if not (status := self._backend.status()).operational:
            raise SubmissionRejectedError(f"it is not operational ({status.status_msg})")
        options = {"max_execution_time": seconds, "environment": {"job_tags": ["qdca", token]}}
        try:
            return str(SamplerV2(self._backend, options).run(circuits, shots=shots).job_id())
        except QiskitError as error:
            reply = error.__context__
            if isinstance(reply, RequestsApiError) and 400 <= reply.status_code < 500:
                raise SubmissionRejectedError(reply.message) from error
            raise

    def find(self, token: str, since: datetime) -> str | None:
        # One search covers one instance, and the service may have chosen any of them.
        others = (instance["crn"] for instance in self._service.instances())
        for crn in dict.fromkeys([self._service.active_instance(), *others]):
            for job in self._service.jobs(limit=1, job_tags=[token], instance=crn):
                return str(job.job_id())
        return None

    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        job = self._service.job(handle)
        try:
            job.wait_for_final_state(self._options.timeout, _POLL_SECONDS)
        except RuntimeJobTimeoutError as error:
            raise JobTimedOutError(f"waited {self._options.timeout:g} s") from error
        if job.cancelled():
            raise JobCancelledError("IBM reports it as cancelled")
        if job.errored():
            raise JobFailedError(job.error_message())
        try:
            return [_outcomes(result.data, task.memo) for result in job.result()]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MalformedResultError(f"{type(error).__name__}: {error}") from error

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
    def _backend(self) -> Any:
        try:
            return self._service.backend(self._device)
        except QiskitError as error:
            raise BackendError(f"this account cannot use {self._device}: {error}") from error

    @cached_property
    def _chip(self) -> Chip:
        return Chip(self._backend)


def _outcomes(data: Any, registers: list[str]) -> Outcomes:
    bits = [data[name].to_bool_array(order="little") for name in registers]
    return Outcomes.from_bits(np.hstack(bits))
