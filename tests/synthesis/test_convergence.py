"""Each stepped simulation, as gates, nears the exact evolution at its theoretical order."""

import numpy as np
import pytest
import scipy.linalg

from qdca_core import ir
from qdca_core.backends.reference import final_probabilities, operator
from qdca_core.ir.evolution import extended_matrix, steps_for
from qdca_core.synthesis import expand, gates_only

TIME = 1.0


def spectrum(size):
    return ir.Spectrum.of(np.random.default_rng(size).random((size, size)))


def trotter_error(steps):
    matrix = spectrum(4)
    gates = expand([ir.Evolution((0, 1, 2), matrix, TIME, "trotter", steps)], gates_only)
    exact = scipy.linalg.expm(1j * TIME * extended_matrix(matrix))
    return np.linalg.norm(operator(3, gates) - exact, 2)


def swap_error(steps):
    """The chance that the exact inverse does not undo a controlled evolution."""
    matrix, start = spectrum(2), (ir.H(4), ir.RY(0, 0.7), ir.X(1))
    stepped = ir.Controlled(4, ir.Evolution((0, 1), matrix, TIME, "swap", steps, (2, 3)))
    undo = ir.inverted((*start, ir.Controlled(4, ir.Evolution((0, 1), matrix, TIME))))
    circuit = ir.Circuit.measuring_all(5, *start, *expand([stepped], gates_only), *undo)
    return 1 - final_probabilities(ir.Batch.single(circuit))[0, 0]


@pytest.mark.parametrize(("error", "order", "steps"), [(trotter_error, 2, 4), (swap_error, 1, 32)])
def test_order_of_convergence(error, order, steps):
    errors = [error(steps * factor) for factor in (1, 2, 4)]
    assert -np.diff(np.log2(errors)) == pytest.approx([order, order], abs=0.05)


@pytest.mark.parametrize(
    ("error", "simulation", "size", "bound"),
    [(trotter_error, "trotter", 4, 1e-3), (swap_error, "swap", 2, 0.1)],
)
def test_default_steps_keep_to_their_bound(error, simulation, size, bound):
    assert bound / 100 < error(steps_for(spectrum(size), simulation, TIME, 1, bound)) <= bound
