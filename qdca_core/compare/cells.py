"""Running one cell, in whichever process it is sent to."""

import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from time import perf_counter
from typing import Any

import numpy as np

from qdca_core import anchoring
from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Backend
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.registry import installed_plugins, load_backend
from qdca_core.backends.sampler import unit_directions
from qdca_core.compare import inputs
from qdca_core.compare.records import Case, Measurement, Record, Status, digest
from qdca_core.errors import InputError, QDCAError, UnsupportedOperationError
from qdca_core.execution import Runner, SampleRequest, SharedCap, open_run, submitted_resources
from qdca_core.installation import versions
from qdca_core.io import Dataset


def this_machine() -> str:
    """Tells machines apart without putting a host's name in a published report."""
    return f"{platform.system()} {platform.machine()} {digest(platform.node())[:6]}"


def versions_behind(backend: Backend[Any]) -> dict[str, str]:
    """Of the core, the backend's plugin and its SDK."""
    point = installed_plugins().get(BackendSpec.parse(backend.name).plugin)
    return versions(*([point.dist.name] if point and point.dist else []), *backend.packages)


@dataclass(frozen=True, eq=False)
class Assignment:
    """One case on one backend. With a config string, it is small enough to send to a worker."""

    key: str
    name: str
    backend: str | Backend[Any]
    case: Case
    dataset: Dataset | None
    versions: dict[str, str]
    machine: str
    comparison_id: str | None
    """Keeps a new comparison from being handed the jobs that an earlier one paid for."""

    @property
    def sampling_seed(self) -> int:
        """Depends on neither the order nor the place in which cells run."""
        return int(digest(self.name, self.case.identity)[:8], 16)

    def record(self, status: Status, **results: Any) -> Record:
        return Record(
            key=self.key,
            backend=self.name,
            case=self.case,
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
    case, results = assignment.case, dict[str, Any]()

    def identity() -> dict[str, object]:
        return {"compare": assignment.comparison_id, "cell": assignment.key}

    try:
        backend = loaded or load_backend(assignment.backend)
        results["versions"] = versions_behind(backend)
        case.options.check_shape(case.size[:2])
        with open_run(backend, identity, case.seed, shared_cap=cap) as runner:
            try:
                measurement = _measure(assignment, runner)
            finally:
                results["cost_usd"] = runner.spent_usd
    except Exception as error:
        return assignment.failure(error, **results)
    return assignment.record("done", measurement=measurement, **results)


def _measure(assignment: Assignment, runner: Runner) -> Measurement:
    case, dataset = assignment.case, assignment.dataset
    if dataset is None:
        matrix, planted = inputs.generated(case.size, case.noise, case.seed)
        problem = anchoring.prepare(matrix, case.size.rank)
    else:
        problem, planted = anchoring.prepare(dataset.values, case.size.rank, dataset.usable), None
    step = anchoring.divide_step(problem, runner.backend, case.options)
    directions = inputs.directions(step.matrix, case.directions, case.seed)
    units = unit_directions(directions, step.matrix.shape[1])
    resources, lowering_seconds = None, 0.0
    if not runner.closed_form:
        started = perf_counter()
        runner.compile(step)
        lowering_seconds = perf_counter() - started
        resources = submitted_resources(runner.backend, step)
    # Before the run, so that nothing is paid for that could not be scored.
    exact = ReferenceBackend().kept_probabilities(step, units).clip(0)
    started = perf_counter()
    rng = np.random.default_rng(assignment.sampling_seed)
    [samples] = runner.sample([SampleRequest(step, units, case.shots)], rng)
    running_seconds = perf_counter() - started
    return Measurement(
        counts=samples.raw_counts.tolist(),
        shots=samples.shots.tolist(),
        exact=exact.tolist(),
        anchors=None if planted is None else planted.tolist(),
        clock_qubits=step.clock.qubits if step.clock else None,
        steps=None if step.simulation == "exact" else step.steps,
        qubits=resources.qubits if resources else None,
        two_qubit_gates=resources.two_qubit_gates if resources else None,
        depth=resources.depth if resources else None,
        lowering_seconds=lowering_seconds,
        running_seconds=running_seconds,
        job_ids=list(samples.job_ids),
    )
