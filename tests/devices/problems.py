"""Inputs that the device tests and the benchmark share."""

import numpy as np

from qdca_core.anchoring.synthetic import separable
from qdca_core.backends.reference.simulator import final_probabilities
from qdca_core.backends.sampler import unit_directions
from qdca_core.backends.sampling import marginal
from qdca_core.execution import compile_step
from qdca_core.ir import (
    CX,
    RY,
    RZ,
    Batch,
    Circuit,
    DivideOptions,
    H,
    Measure,
    Spectrum,
    X,
)
from qdca_core.synthesis import divide_step

# Too many rows to read within these shots, so that only informative samples find the anchors.
TALL, _anchors = separable(1024, 12, 3, np.random.default_rng(0))
TALL_ANCHORS, TALL_SHOTS = _anchors.tolist(), 3000


def centred(rows, columns, rng, rank=3):
    """A separable matrix of this rank, minus its mean row, and the index of its longest row."""
    anchors = rng.uniform(size=(rank, columns))
    anchors /= anchors.sum(axis=1, keepdims=True)
    weights = np.vstack([np.eye(rank), rng.dirichlet(np.ones(rank), rows - rank)])
    matrix = rng.permutation(weights @ anchors)
    matrix -= matrix.mean(axis=0)
    return matrix, int(np.linalg.norm(matrix, axis=1).argmax())


def divide_circuit(backend, matrix, direction, compile="exact", **options):
    step = divide_step(Spectrum.of(matrix), DivideOptions(compile=compile, **options), noisy=True)
    unit = unit_directions(direction, matrix.shape[1])
    return step.batch(compile_step(backend, step), unit, (0,)).circuit(0)


def random_circuit(width, gates, rng):
    """With many of the special angles that have spellings of their own."""
    special = np.pi * np.array([0, 0.5, -0.5, 1, -1, 2, 1e-11, 0.5 + 1e-11])
    operations = []
    for _ in range(gates):
        a, b = (*rng.permutation(width).tolist(), None)[:2]
        angle = float(rng.choice(special) if rng.random() < 0.6 else rng.uniform(-7, 7))
        choices = [H(a), X(a), RY(a, angle), RZ(a, angle)] + [CX(a, b)] * 3 * (width > 1)
        operations.append(choices[rng.integers(len(choices))])
    measured = rng.permutation(width)[: rng.integers(max(1, width - 1), width + 1)]
    return Circuit(width, tuple(operations), Measure(tuple(measured.tolist())))


def reference_probabilities(circuit):
    return marginal(final_probabilities(Batch.single(circuit))[0], circuit.measure.qubits)
