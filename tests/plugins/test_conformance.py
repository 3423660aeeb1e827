"""Every simulator passes the conformance suite."""

import numpy as np
import pytest

import qdca_core as qdca
from qdca_conformance import parametrize_with_checks

SIMULATORS = ["qiskit", "cirq", "cirq:qsim", "pennylane", "braket"]


@parametrize_with_checks(*SIMULATORS)
def test_conformance(check):
    check()


@pytest.mark.parametrize(
    "spec",
    [
        "qiskit?precision=single&fusion_enable=true&fusion_threshold=2",
        "qiskit?method=density_matrix",
        "cirq?dtype=complex64",
        "cirq:density_matrix",
        "pennylane?c_dtype=complex64",
        "pennylane:default.qubit",
        "pennylane:default.mixed",
        "pennylane:reference.qubit",
        "braket:braket_dm",
    ],
)
def test_other_engines_of_each_vendor(spec):
    matrix = np.random.default_rng(0).random((5, 3))
    directions, shots = [[1, -2, 0.5], [0, 1, 0]], 200_000
    counts, expected = (
        qdca.project(matrix, directions, backend, shots, seed=0, clock_qubits=3).counts
        for backend in (spec, "numpy")
    )
    assert (np.abs(counts - expected) < 6 * np.sqrt(counts + expected + 1)).all()
