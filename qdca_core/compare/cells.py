"""Running one cell, in whichever process it is sent to."""

import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from typing import Any

import numpy as np

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Backend
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.backends.registry import installed_plugins, load_backend
from qdca_core.compare.measuring import Subject, run_whole_job, sample_circuits
from qdca_core.compare.records import NoiseModel, Record, Status, digest
from qdca_core.errors import InputError, QDCAError, UnsupportedOperationError
from qdca_core.execution import SharedCap, open_run
from qdca_core.installation import versions


def this_machine() -> str:
    """Tells machines apart without putting a host's name in a published report."""
    return f"{platform.system()} {platform.machine()} {digest(platform.node())[:6]}"


def versions_behind(backend: Backend[Any]) -> dict[str, str]:
    """Of the core, the backend's plugin and its SDK."""
    point = installed_plugins().get(BackendSpec.parse(backend.name).plugin)
    return versions(*([point.dist.name] if point and point.dist else []), *backend.packages)


def noise_model_of(backend: Backend[Any]) -> NoiseModel | None:
    if not backend.capabilities.noisy:
        return None
    unstated = "the device's own" if backend.capabilities.paid else "not stated"
    description = backend.noise_description or unstated
    if (known := backend.calibration) is None:
        return NoiseModel(description=description)
    return NoiseModel(
        description=description,
        source=f"{known.device}: {known.source}",
        nominal=known.nominal,
        two_qubit_error=median(known.two_qubit_errors.values() or [0.0]),
        one_qubit_error=median(known.one_qubit_errors.values()),
        readout_error=known.median_readout_error,
    )


@dataclass(frozen=True, eq=False)
class Assignment:
    """One case on one backend. With a config string, it is small enough to send to a worker."""

    key: str
    name: str
    backend: str | Backend[Any]
    subject: Subject
    versions: dict[str, str]
    machine: str
    comparison_id: str | None
    """Keeps a new comparison from being handed the jobs that an earlier one paid for."""

    @property
    def sampling_seed(self) -> int:
        """Depends on neither the order nor the place in which cells run."""
        return int(digest(self.name, self.subject.case.identity)[:8], 16)

    def record(self, status: Status, **results: Any) -> Record:
        return Record(
            key=self.key,
            backend=self.name,
            case=self.subject.case,
            sampling_seed=self.sampling_seed,
            status=status,
            machine=self.machine,
            worker=this_machine(),
            finished=datetime.now(UTC),
            **{"versions": self.versions, **results},
        )

    def failure(self, error: BaseException, **results: Any) -> Record:
        status: Status = "failed"
        if isinstance(error, InputError | UnsupportedOperationError):
            status = "capped" if isinstance(error, SpendingCapError) else "refused"
        reason = str(error) if isinstance(error, QDCAError) else f"{type(error).__name__}: {error}"
        return self.record(status, reason=reason, **results)


def run_cell(
    assignment: Assignment, loaded: Backend[Any] | None = None, cap: SharedCap | None = None
) -> Record:
    """The cell's record. Whatever goes wrong is in the record, so that other cells go on."""
    subject, case, results = assignment.subject, assignment.subject.case, dict[str, Any]()

    def identity() -> dict[str, object]:
        return {"compare": assignment.comparison_id, "cell": assignment.key}

    try:
        backend = loaded or load_backend(assignment.backend)
        results |= {"versions": versions_behind(backend), "paid": backend.capabilities.paid}
        mitigate = case.mitigate or ("readout" if case.whole_job else "none")
        with open_run(backend, identity, case.seed, mitigate=mitigate, shared_cap=cap) as runner:
            results["noise_model"] = noise_model_of(backend)
            try:
                if case.whole_job:
                    results["whole_job"] = run_whole_job(subject, runner)
                else:
                    rng = np.random.default_rng(assignment.sampling_seed)
                    results["measurement"] = sample_circuits(subject, runner, rng)
            finally:
                results["cost_usd"] = runner.spent_usd
            if runner.refusal:  # a search that the cap cut short is to be resumed, not kept
                raise runner.refusal
    except Exception as error:
        return assignment.failure(error, **results | {"whole_job": None, "measurement": None})
    return assignment.record("done", **results)
