"""Tier `anchors`: the search and its circuits, on scenes whose anchors are known."""

import numpy as np

from qdca_conformance.findings import ConformanceError
from qdca_conformance.trial import Trial
from qdca_core import anchoring
from qdca_core.execution import Runner, SampleRequest
from qdca_core.ir import DivideOptions

_ANCHORS = [1, 6, 13]
_BASIS = np.array([[6, 1, 2, 1], [1, 5, 1, 3], [2, 1, 6, 1]]) / 10
_TILE_ROWS = 16
# A search reads the rows that it samples, so with fewer rows or more shots it would succeed blind.
_SCENE_ROWS, _MOST_SHOTS, _MOST_CIRCUITS = 8192, 8000, 60
_CAUSE = "the samples do not follow the directions; if a lower tier failed, start there"


def check_fitted_tile(trial: Trial) -> None:
    """In the circuit that a device gets, each pure row is the most frequent along itself."""
    problem = _scene(trial, _TILE_ROWS, concentration=100)
    tile = problem.tree(_TILE_ROWS).tile
    step = tile.step(DivideOptions(compile="fitted"), noisy=True)
    request = SampleRequest(step, tile.inputs(problem.embedding.coordinates[_ANCHORS]), trial.shots)
    for backend in trial.divide_backends:
        [samples] = Runner(backend).sample([request], trial.seeds)
        if (most_frequent := samples.raw_counts.argmax(axis=1).tolist()) != _ANCHORS:
            given = f"a fitted tile of {_TILE_ROWS} rows on {backend.name}, along each pure row"
            raise ConformanceError(given, f"top rows {_ANCHORS}", most_frequent, _CAUSE)


def check_recovered(trial: Trial) -> None:
    """Three pure rows among thousands are found, within a budget that chance could not keep."""
    trial.needs(noisy=False)
    problem = _scene(trial, _SCENE_ROWS, concentration=3)
    options = DivideOptions(method="qpe", clock_qubits=2)
    trial.needs_qubits(problem.tree(_TILE_ROWS).tile.step(options, noisy=False).compiled_qubits)
    budget = max(_MOST_SHOTS, _MOST_CIRCUITS * trial.permitted(1))
    for backend in trial.divide_backends:
        found = anchoring.find_anchors(
            problem, Runner(backend), options=options, max_shots=budget, rng=trial.seeds
        )
        anchors = sorted(map(int, found.anchors))
        if anchors != _ANCHORS or not found.converged:
            given = f"a separable {_SCENE_ROWS} x {_BASIS.shape[1]} matrix on {backend.name}"
            ending = "converged" if found.converged else f"not converged in {found.shots} shots"
            expected = f"anchors {_ANCHORS}, converged"
            raise ConformanceError(given, expected, f"anchors {anchors}, {ending}", _CAUSE)


def _scene(trial: Trial, rows: int, concentration: float) -> anchoring.Problem:
    """The higher the `concentration`, the further the mixed rows lie from the pure ones."""
    weights = trial.inputs.dirichlet(np.full(len(_BASIS), concentration), rows)
    weights[_ANCHORS] = np.eye(len(_BASIS))
    return anchoring.prepare(weights @ _BASIS, len(_BASIS))
