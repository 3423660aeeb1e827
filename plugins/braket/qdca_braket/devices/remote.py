"""A device on the Braket service."""

import posixpath
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from qdca_braket.devices.base import DeviceBackend
from qdca_braket.devices.catalogue import arn_of, offline_profile
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import TASK_FEE, Profile, is_qpu, parse_capabilities
from qdca_braket.devices.program import Program
from qdca_braket.devices.results import decode
from qdca_braket.devices.tasks import plan_tasks, task_cost
from qdca_core.api.plugin import (
    BackendError,
    Capabilities,
    InputError,
    JobBackend,
    JobCancelledError,
    JobFailedError,
    MalformedResultError,
    Outcomes,
    SubmissionRejectedError,
    Task,
)
from qdca_core.ir import Batch

if TYPE_CHECKING:
    from qdca_braket.devices.service import Service

_FRESH_SECONDS = 30
_READERS = 8  # a program set has two files per circuit


class RemoteBackend(DeviceBackend, JobBackend[Any]):
    """Answers from the offline profile until `connect`, and from the device itself after it."""

    find_delay = 60.0  # as long as botocore lets a request be under way

    def __init__(self, device: str, options: DeviceOptions) -> None:
        self.options, self.max_cost, self._arn = options, options.max_cost, arn_of(device)
        self._region = self._arn.split(":")[3] or options.region
        self._profile: Profile | None = None
        self._status, self._fresh_until = "", 0.0
        self.min_fidelity = options.min_fidelity
        # Without a profile, this is all that the ARN tells, and an estimate stops at `profile`.
        noisy = is_qpu(self._arn)
        self.capabilities = Capabilities(noisy=noisy, seedable=False, cost_per_task=TASK_FEE)
        if profile := offline_profile(self._arn, options.calibration):
            self._adopt(profile)
            self.checks_placed_circuits = bool(options.calibration) and self._verbatim

    @property
    def identity(self) -> str:
        # Stored journals know a run with the default options as "verbatim False".
        verbatim = {None: "False", True: "True", False: "declined"}[self.options.verbatim]
        debiased = ", debiased" if self.options.debias else ""
        return f"{self._arn} in {self._region}, verbatim {verbatim}{debiased}"

    @property
    def profile(self) -> Profile:
        if self._profile is None:
            raise InputError(
                f"there is no built-in profile of {self._arn}. To work offline, save the output of "
                f"`aws braket get-device --region {self._region} --device-arn {self._arn}` and "
                "add calibration=FILE"
            )
        return self._profile

    def connect(self) -> None:
        """Read the device's gates, limits, calibration, price and status, unless just read."""
        if time.monotonic() < self._fresh_until:
            return
        device = self._service.device()
        status = device["deviceStatus"]
        try:
            self._adopt(parse_capabilities(self._arn, device["deviceCapabilities"]))
        except ValueError as error:
            # Results can still be collected from a device that no longer describes itself.
            if status == "ONLINE" or self._profile is None:
                raise BackendError(f"cannot use {self._arn}, which is {status}: {error}") from error
        # A paid run must be able to collect its results after the calibration has drifted.
        self.checks_placed_circuits, self._status = True, status
        self._fresh_until = time.monotonic() + _FRESH_SECONDS

    def plan(self, batch: Batch, seed: int) -> list[Task]:
        return self.plan_batches([batch], seed)

    def plan_batches(self, batches: Sequence[Batch], seed: int) -> list[Task]:
        self.connect()
        self._require_online()
        programs = [program for batch in batches for program in self.checked_programs(batch)]
        shots = [count for batch in batches for count in batch.shots]
        return list(plan_tasks(self.profile, programs, shots, debias=self.options.debias))

    def submit(self, task: Task, token: str) -> str:
        programs, shots, request = cast(tuple[list[Program], int, dict[str, Any]], task.payload)
        try:  # a prompt may have been open for hours since the plan
            self.connect()
            self._require_online()
        except BackendError as error:
            raise SubmissionRejectedError(str(error)) from error
        if (cost := task_cost(self.profile, programs, shots)) > task.cost_usd:
            raise SubmissionRejectedError(
                f"its price rose from ${task.cost_usd:.2f} to ${cost:.2f}"
            )
        return self._service.create(request, token)

    def find(self, token: str, since: datetime) -> str | None:
        # No filter on the date: one that the service read differently would hide the task.
        return self._service.find(token)

    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        ended = self._service.wait(handle, self.options.timeout)
        if len(task.positions) > 1:
            return self._fetch_set(ended, task)
        _require_completed(ended, {})
        shots = ended.get("numSuccessfulShots") or task.memo["shots"]
        return [decode(self._file(ended, "results.json"), task.memo["measured"][0], shots, handle)]

    @cached_property
    def _service(self) -> "Service":
        from qdca_braket.devices.service import Service

        return Service(self._arn, self._region, self.options.bucket)

    def _adopt(self, profile: Profile) -> None:
        self._profile = profile = profile.debiased() if self.options.debias else profile
        self.capabilities, self.calibration = profile.capabilities, profile.calibration

    def _require_online(self) -> None:
        if self._status != "ONLINE":
            self._fresh_until = 0.0
            raise BackendError(f"{self.profile.name} is {self._status}, so nothing was sent")

    def _fetch_set(self, ended: dict[str, Any], task: Task) -> list[Outcomes]:
        """A set that failed or was cancelled may still hold results that were paid for."""
        handle, count = ended["quantumTaskArn"], len(task.positions)
        if ended["status"] != "COMPLETED" and self._service.read(ended, "results.json") is None:
            _require_completed(ended, {})
        index = self._file(ended, "results.json")
        if not isinstance(programs := index.get("programResults"), list) or len(programs) != count:
            raise MalformedResultError(f"it does not list {count} programs", handle)
        if location := index.get("s3Location"):
            ended = {**ended, "outputS3Bucket": location[0], "outputS3Directory": location[1]}
        with ThreadPoolExecutor(_READERS) as pool:
            read = partial(self._fetch_member, ended, task.memo["shots"])
            members = list(pool.map(read, programs, task.memo["measured"]))
        good = {k: member for k, member in enumerate(members) if isinstance(member, Outcomes)}
        errors = [member for member in members if not isinstance(member, Outcomes)]
        if not errors:
            return list(good.values())
        _require_completed(ended, good)
        # While a result is unreadable, it is not for us to pay for the set again.
        first = next((e for e in errors if isinstance(e, MalformedResultError)), errors[0])
        raise type(first)(f"{len(errors)} of its {count} circuits: {first}", handle, good)

    def _fetch_member(
        self, ended: dict[str, Any], shots: int, program: Any, measured: list[int]
    ) -> Outcomes | JobFailedError | MalformedResultError:
        """A program, and its one result, are each given inline or as a relative path."""
        try:
            folder = ""
            if isinstance(program, str):
                folder, program = posixpath.dirname(program), self._file(ended, program)
            [result] = program["executableResults"]
            if isinstance(result, str):
                result = self._file(ended, posixpath.join(folder, result))
            if failure := result.get("failureMetadata"):
                return JobFailedError(str(failure.get("failureReason")))
            return decode(result, measured, shots, ended["quantumTaskArn"])
        except MalformedResultError as error:
            return error
        except (KeyError, TypeError, ValueError, AttributeError):
            return MalformedResultError("a program does not hold exactly one result")

    def _file(self, ended: dict[str, Any], path: str) -> dict[str, Any]:
        if not isinstance(content := self._service.read(ended, path), dict):
            raise MalformedResultError(f"{path} is missing or empty", ended["quantumTaskArn"])
        return content


def _require_completed(ended: dict[str, Any], finished: dict[int, Outcomes]) -> None:
    if ended["status"] != "COMPLETED":
        kind = JobFailedError if ended["status"] == "FAILED" else JobCancelledError
        reason = ended.get("failureReason") or "the service gave no reason"
        raise kind(reason, ended["quantumTaskArn"], finished)
