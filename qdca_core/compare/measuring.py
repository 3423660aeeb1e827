"""What a cell measures on its backend: samples of given circuits, or the whole job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from qdca_core import anchoring
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.backends.sampler import Samples, unit_directions
from qdca_core.compare import inputs
from qdca_core.compare.records import CONTROLS, Case, Measurement, WholeJob
from qdca_core.errors import InputError
from qdca_core.execution import Runner, SampleRequest, submitted_resources
from qdca_core.io import Dataset
from qdca_core.ir import Array, DivideStep, Spectrum
from qdca_core.ir.value import padded
from qdca_core.synthesis import divide_step


@dataclass(frozen=True, eq=False)
class Subject:
    """A case's matrix, ready to search, and the planted anchors of a generated one."""

    case: Case
    dataset: Dataset
    planted: Array | None
    problem: anchoring.Problem

    @classmethod
    def of(cls, case: Case, dataset: Dataset | None) -> "Subject":
        planted = None
        if dataset is None:
            matrix, planted = inputs.generated(case.size, case.noise, case.seed)
            dataset = Dataset(matrix)
        problem = anchoring.prepare(dataset.values, case.size.rank, dataset.usable)
        return cls(case, dataset, planted, problem)

    def search(self, runner: Runner, max_shots: int | None = None) -> anchoring.Anchoring:
        """What `factor` does to find the anchors, with the case's seed."""
        rng = np.random.default_rng(self.case.seed)
        return anchoring.find_anchors(
            self.problem, runner, options=self.case.options, max_shots=max_shots, rng=rng
        )


class _RecordingRunner(Runner):
    """Notes each matrix and direction that a search asks for."""

    def __init__(self) -> None:
        super().__init__(ReferenceBackend())
        self.asked: list[tuple[Spectrum, Array]] = []

    def sample(self, requests: Sequence[SampleRequest], rng: np.random.Generator) -> list[Samples]:
        self.asked += [(r.step.matrix, unit) for r in requests for unit in r.checked()[0]]
        return super().sample(requests, rng)


def run_whole_job(subject: Subject, runner: Runner) -> WholeJob:
    """Find the anchors. A control gets the reference's shots: given more, it reads every row."""
    max_shots = None
    if runner.backend.name in CONTROLS:
        max_shots = max(1, subject.search(Runner(ReferenceBackend())).shots)
    started = perf_counter()
    found = subject.search(runner, max_shots)
    seconds, values, planted = perf_counter() - started, subject.dataset.values, subject.planted
    basis = Dataset(values[found.anchors]).dense()
    return WholeJob(
        anchors=found.anchors.tolist(),
        anchors_found=None if planted is None else float(np.isin(planted, found.anchors).mean()),
        error=float(anchoring.fit_weights(values, basis, subject.dataset.usable)[1]),
        converged=found.converged,
        shots=runner.shots,
        circuits=runner.circuits,
        rows_checked=found.rows_checked,
        price_usd=runner.price_usd,
        seconds=seconds,
        job_ids=runner.job_ids,
    )


def sample_circuits(subject: Subject, runner: Runner, rng: np.random.Generator) -> Measurement:
    """Run the case's circuits, and set the counts beside the exact answer for the same circuits."""
    case, circuits = subject.case, _circuits(subject)
    if not runner.has_jobs:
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
        anchors=None if subject.planted is None else subject.planted.tolist(),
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


def _circuits(subject: Subject) -> list[tuple[Spectrum, Array]]:
    """The matrices to sample, each with its directions. They are the same for every backend."""
    case = subject.case
    if case.tile_rows is None:
        case.options.check_shape(case.size[:2])
        matrix = subject.problem.tree(case.size.rows).tile.spectrum
        directions = inputs.directions(matrix, case.directions, case.seed)
        return [(matrix, unit_directions(directions, matrix.shape[1]))]
    subject.search(recorder := _RecordingRunner())
    if not (asked := recorder.asked):
        raise InputError("the search runs no circuit on this matrix, so there is none to score")
    by_tile: dict[int, tuple[Spectrum, list[Array]]] = {}
    for k in np.linspace(0, len(asked) - 1, min(case.directions, len(asked))).astype(int):
        tile, direction = asked[k]
        by_tile.setdefault(id(tile), (tile, []))[1].append(direction)
    return [(tile, np.array(directions)) for tile, directions in by_tile.values()]


def _step(matrix: Spectrum, case: Case, runner: Runner) -> DivideStep:
    return divide_step(matrix, case.options, noisy=runner.capabilities.noisy)


def _warm_up(runner: Runner, case: Case, matrix: Spectrum, directions: Array) -> None:
    """Run other circuits of this shape, to keep an SDK's first-call costs out of the times."""
    other = _step(replace(matrix, left=matrix.left[::-1]), case, runner)
    request = SampleRequest(other, directions, runner.capabilities.min_shots)
    Runner(runner.backend).sample([request], np.random.default_rng(0))
