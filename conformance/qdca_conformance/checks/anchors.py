"""Tier `anchors`: the whole algorithm, on a scene whose anchors are known."""

import numpy as np

from qdca_conformance.findings import ConformanceError
from qdca_conformance.trial import Trial
from qdca_core import anchoring
from qdca_core.ir import DivideOptions

_ROWS, _ANCHORS = 256, [5, 142, 227]
_BASIS = np.array([[6, 1, 2, 1], [1, 5, 1, 3], [2, 1, 6, 1]]) / 10
# Ten times what a right backend needs; with far more, blind sampling would find the anchors too.
_MOST_SHOTS, _MOST_CIRCUITS = 20_000, 100


def check_recovered(trial: Trial) -> None:
    """Three pure rows among 256, each far from every mixture."""
    trial.needs(noisy=False)
    weights = trial.inputs.dirichlet(np.full(len(_BASIS), 100), _ROWS)
    weights[_ANCHORS] = np.eye(len(_BASIS))
    problem, options = anchoring.prepare(weights @ _BASIS, len(_BASIS)), DivideOptions("qpe", 2)
    trial.needs_qubits(anchoring.divide_step(problem, trial.backend, options).compiled_qubits)
    for backend in trial.divide_backends:
        found = anchoring.find_anchors(
            problem,
            backend,
            strategy="adaptive",
            options=options,
            max_shots=max(_MOST_SHOTS, _MOST_CIRCUITS * trial.permitted(1)),
            rng=trial.seeds,
        )
        anchors = sorted(map(int, found.anchors))
        if anchors != _ANCHORS or not found.converged:
            raise ConformanceError(
                f"a separable {_ROWS} x {_BASIS.shape[1]} matrix on {backend.name}",
                f"anchors {_ANCHORS}, converged",
                f"anchors {anchors}, {'' if found.converged else 'not '}converged "
                f"after {found.shots} shots",
                "the samples do not follow the directions; if a lower tier failed, start there",
            )
