"""What a cell measures on its backend: samples of given circuits, or the whole job."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter

import numpy as np

from qdca_core import anchoring
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.sampler import unit_directions
from qdca_core.compare import inputs
from qdca_core.compare.records import CONTROLS, Case, Measurement, WholeJob
from qdca_core.errors import InputError, TooLargeError
from qdca_core.execution import Runner, SampleRequest, submitted_resources
from qdca_core.io import Dataset
from qdca_core.ir import Array, DivideStep, Spectrum
from qdca_core.ir.value import padded
from qdca_core.synthesis import divide_step


@dataclass(frozen=True, eq=False)
class Subject:
    """A case with its matrix, and the work on it that all backends can share."""

    case: Case
    supplied: Dataset | None

    @cached_property
    def matrix(self) -> tuple[Dataset, Array | None]:
        """With its planted anchors, if it is generated."""
        if self.supplied is not None:
            return self.supplied, None
        values, planted = inputs.generated(self.case.size, self.case.noise, self.case.seed)
        return Dataset(values), planted

    def prepare(self) -> anchoring.Problem:
        """A new one each time: a problem keeps its compiled tiles, which would cut later times."""
        dataset, _ = self.matrix
        return anchoring.prepare(dataset.values, self.case.size.rank, dataset.usable)

    def search(
        self, problem: anchoring.Problem, runner: Runner, max_shots: int | None = None
    ) -> anchoring.Anchoring:
        """What `factor` does to find the anchors, with the case's seed."""
        return anchoring.find_anchors(
            problem,
            runner,
            options=self.case.options,
            max_shots=max_shots,
            tile_rows=self.case.tile_rows,
            rng=np.random.default_rng(self.case.seed),
        )

    @cached_property
    def reference_run(self) -> anchoring.Anchoring:
        return self.search(self.prepare(), Runner(ReferenceBackend()))

    @cached_property
    def circuits(self) -> list[tuple[Spectrum, Array]]:
        """The matrices to sample, each with its directions (s, columns)."""
        case = self.case
        if self.supplied is None:
            case.options.check_shape(case.size[:2])
            matrix = inputs.centred(self.matrix[0].values, case.size.rank)
            directions = inputs.directions(matrix, case.directions, case.seed)
            return [(matrix, unit_directions(directions, matrix.shape[1]))]
        asked = [
            (request.step.matrix, direction)
            for submission in self.reference_run.submissions
            for request in submission
            for direction in request.checked()[0]
        ]
        if not asked:
            raise InputError("the search runs no circuit on this matrix, so there is none to score")
        by_tile: dict[int, tuple[Spectrum, list[Array]]] = {}
        for k in np.linspace(0, len(asked) - 1, min(case.directions, len(asked))).astype(int):
            tile, direction = asked[k]
            by_tile.setdefault(id(tile), (tile, []))[1].append(direction)
        return [(tile, np.array(directions)) for tile, directions in by_tile.values()]


def run_whole_job(subject: Subject, runner: Runner) -> WholeJob:
    """Find the anchors. A control gets the reference's shots: given more, it reads every row."""
    reference, (_, planted) = subject.reference_run, subject.matrix
    max_shots = max(1, reference.shots) if runner.backend.name in CONTROLS else None
    for request, *_ in reference.submissions[:1]:
        # The backend's own search may take shorter tiles than the reference's.
        with suppress(TooLargeError):
            _warm_up(runner, subject.case, request.step.matrix, request.checked()[0])
    started = perf_counter()
    found = subject.search(problem := subject.prepare(), runner, max_shots)
    seconds, diagnosis = perf_counter() - started, anchoring.Diagnosis(problem, found)
    return WholeJob(
        anchors=found.anchors.tolist(),
        anchors_found=None if planted is None else float(np.isin(planted, found.anchors).mean()),
        error=diagnosis.fit.error,
        error_floor=diagnosis.error_floor,
        converged=diagnosis.verdict.converged,
        verdict=diagnosis.verdict.value,
        shots=runner.shots,
        circuits=runner.circuits,
        rows_checked=found.rows_checked,
        price_usd=runner.price_usd,
        seconds=seconds,
        job_ids=runner.job_ids,
    )


def sample_circuits(subject: Subject, runner: Runner, rng: np.random.Generator) -> Measurement:
    """Run the case's circuits, and set the counts beside the exact answer for the same circuits."""
    case, circuits, (_, planted) = subject.case, subject.circuits, subject.matrix
    _warm_up(runner, case, *circuits[0])
    started = perf_counter()
    steps = [_step(matrix, case, runner) for matrix, _ in circuits]
    for step in () if runner.closed_form else steps:
        runner.compile(step)
    lowering_seconds = perf_counter() - started
    tallest = max(steps, key=lambda step: step.matrix.shape)
    size = None if runner.closed_form else submitted_resources(runner.backend, tallest)
    requests = [SampleRequest(s, d, case.shots) for s, (_, d) in zip(steps, circuits, strict=True)]
    # Before the run, so that nothing is paid for that could not be scored.
    exact = [ReferenceBackend().kept_probabilities(r.step, r.checked()[0]) for r in requests]
    started = perf_counter()
    samples = runner.sample(requests, rng)
    running_seconds = perf_counter() - started

    def stacked(parts: Sequence[Array]) -> list[list[float]]:
        return [padded(row, tallest.matrix.shape[0]).tolist() for part in parts for row in part]

    mitigated = any(each.unmitigated is not None for each in samples)
    return Measurement(
        counts=stacked([each.raw_counts for each in samples]),
        mitigated=stacked([each.counts for each in samples]) if mitigated else None,
        shots=[shots for each in samples for shots in each.shots.tolist()],
        exact=stacked([chances.clip(0, 1) for chances in exact]),
        heights=[len(row) for part in exact for row in part] if case.tile_rows else None,
        anchors=None if planted is None else planted.tolist(),
        clock_qubits=tallest.clock.qubits if tallest.clock else None,
        steps=None if tallest.simulation == "exact" else tallest.steps,
        qubits=size.qubits if size else None,
        two_qubit_gates=size.two_qubit_gates if size else None,
        depth=size.depth if size else None,
        fit_error=max(step.fit_error for step in steps) or None,
        lowering_seconds=lowering_seconds,
        running_seconds=running_seconds,
        job_ids=runner.job_ids,
    )


def _step(matrix: Spectrum, case: Case, runner: Runner) -> DivideStep:
    return divide_step(matrix, case.options, noisy=runner.capabilities.noisy)


def _warm_up(runner: Runner, case: Case, matrix: Spectrum, directions: Array) -> None:
    """Run other circuits of this shape, to keep an SDK's first-call costs out of the times."""
    if runner.has_jobs or runner.closed_form:  # a job would be queued, and may be charged for
        return
    other = _step(replace(matrix, left=matrix.left[::-1]), case, runner)
    request = SampleRequest(other, directions, runner.capabilities.min_shots)
    Runner(runner.backend).sample([request], np.random.default_rng(0))
