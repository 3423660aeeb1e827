"""Tier `anchors`: the whole algorithm, on a scene whose anchors are known."""

import numpy as np

from qdca_conformance.findings import ConformanceError
from qdca_conformance.trial import Trial
from qdca_core import anchoring
from qdca_core.execution import Runner, SampleRequest
from qdca_core.ir import DivideOptions

_ROWS, _ANCHORS = 16, [1, 6, 13]
_BASIS = np.array([[6, 1, 2, 1], [1, 5, 1, 3], [2, 1, 6, 1]]) / 10
_CAUSE = "the samples do not follow the directions; if a lower tier failed, start there"


def check_recovered(trial: Trial) -> None:
    """Three pure rows among 16 are found, and the samples alone would have named them."""
    trial.needs(noisy=False)
    weights = trial.inputs.dirichlet(np.full(len(_BASIS), 100), _ROWS)
    weights[_ANCHORS] = np.eye(len(_BASIS))
    problem, options = (
        anchoring.prepare(weights @ _BASIS, len(_BASIS)),
        DivideOptions(method="qpe", clock_qubits=2),
    )
    tile = problem.tree(_ROWS).tile
    step = tile.step(options, noisy=False)
    trial.needs_qubits(step.compiled_qubits)
    for backend in trial.divide_backends:
        given = f"a separable {_ROWS} x {_BASIS.shape[1]} matrix on {backend.name}"
        found = anchoring.find_anchors(
            problem,
            Runner(backend),
            options=options,
            max_shots=100 * trial.shots,
            rng=trial.seeds,
        )
        anchors = sorted(map(int, found.anchors))
        if anchors != _ANCHORS or not found.converged:
            ending = "converged" if found.converged else f"not converged in {found.shots} shots"
            expected = f"anchors {_ANCHORS}, converged"
            raise ConformanceError(given, expected, f"anchors {anchors}, {ending}", _CAUSE)
        # The search reads the rows that it samples, so among so few it succeeds even blind.
        directions = tile.inputs(problem.embedding.coordinates[_ANCHORS])
        request = SampleRequest(step, directions, trial.shots)
        [samples] = Runner(backend).sample([request], trial.seeds)
        if (most_frequent := samples.counts.argmax(axis=1).tolist()) != _ANCHORS:
            given += ", sampled along each anchor"
            raise ConformanceError(given, f"top rows {_ANCHORS}", most_frequent, _CAUSE)
