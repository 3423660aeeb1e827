import dataclasses
import json

import numpy as np
import pytest

from qdca_core import ir
from qdca_core.backends.reference import operator
from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir.evolution import extended_matrix, one_sparse_terms

RNG = np.random.default_rng(0)
MATRIX = ir.Spectrum.of(RNG.random((3, 2)))
COMPLEX = np.linalg.qr(RNG.standard_normal((4, 4)) + 1j * RNG.standard_normal((4, 4)))[0]
OPERATIONS = [
    ir.H(0),
    ir.X(1),
    ir.RY(0, 0.3),
    ir.RZ(2, 1e-10),
    ir.CX(2, 0),
    ir.GlobalPhase(-0.7),
    ir.PrepareState((1, 0), COMPLEX[:, 0]),
    ir.Unitary((2, 0), COMPLEX),
    ir.Isometry((0, 1), COMPLEX[:, :2], adjoint=True),
    ir.Diagonal((0, 3), RNG.random(4)),
    ir.QFT((0, 1, 2)),
    ir.MultiplexedRotation("z", 3, (0, 1), RNG.random(4)),
    ir.Controlled(3, ir.Repeat((ir.H(0), ir.RY(0, 0.1)), 3)),
    ir.Evolution((0, 1, 2), MATRIX, 0.4, "trotter", 3),
    ir.PhaseEstimation(ir.Evolution((0, 1, 2), MATRIX, 0.4), (3, 4), 0.5),
    ir.EigenvalueRotation(0, (1,), np.array([0.5, -0.5])),
]


def name(operation):
    return type(operation).__name__


@pytest.mark.parametrize("operation", [*OPERATIONS, ir.Reset(0)], ids=name)
def test_json_round_trip_is_exact(operation):
    circuit = ir.Circuit(5, (operation,), ir.Measure((2, 0), (4,)))
    loaded = ir.from_json(ir.to_json(circuit))
    assert loaded == circuit
    assert hash(loaded) == hash(circuit)
    assert loaded != dataclasses.replace(circuit, operations=(ir.H(4),))


@pytest.mark.parametrize("operation", OPERATIONS, ids=name)
def test_inverse_undoes(operation):
    assert np.allclose(operator(5, [operation, operation.inverse()]), np.eye(32), atol=1e-12)


def test_values_differ_by_their_arrays():
    assert ir.Diagonal((0,), np.array([0.0, 1.0])) != ir.Diagonal((0,), np.array([0.0, 1.1]))


def test_an_operation_keeps_its_own_read_only_copy():
    phases = np.zeros(2)
    diagonal = ir.Diagonal((0,), phases)
    phases[0] = 1
    assert diagonal.phases[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        diagonal.phases[0] = 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("not json", "Expecting value"),
        ("{}", "'format' is missing"),
        (json.dumps({"format": "qdca-circuit", "version": 2}), "version 2"),
        (json.dumps({"format": "qdca-circuit", "version": 1, "circuit": {"type": "Os"}}), "'Os'"),
    ],
)
def test_wrong_json_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        ir.from_json(text)


@pytest.mark.parametrize("operation", [ir.CX(1, 1), ir.X(2), ir.Controlled(0, ir.H(0))], ids=name)
def test_a_circuit_refuses_repeated_or_absent_qubits(operation):
    with pytest.raises(InputError, match="distinct qubits from 0 to 1"):
        ir.Circuit.measuring_all(2, operation)


def test_the_divide_circuit_prints_one_line_per_block():
    step = ir.DivideStep.build(MATRIX, ir.DivideOptions(clock_qubits=4))
    lines = str(step.circuit(np.array([0.6, 0.8]))).splitlines()
    assert [line.split("(")[0].strip() for line in lines] == [
        "Circuit on 8 qubits",
        "PrepareState",
        "X",
        "PhaseEstimation",
        "EigenvalueRotation",
        "PhaseEstimation",
        "Measure",
    ]
    assert "amplitudes=[0.6, 0.8]" in lines[1]
    assert "<3 x 2, rank 2>" in lines[3]


def test_one_sparse_terms_sum_to_the_matrix_and_skip_zeros():
    matrix = np.array([[1.0, 0, 2], [0, 3, 0], [0, 0, 4]])
    terms, total, rows = one_sparse_terms(ir.Spectrum.of(matrix)), np.zeros((4, 4)), np.arange(4)
    for term in terms:
        total[rows, rows ^ term.mask] += term.weights
    assert [term.mask for term in terms] == [0, 2]
    assert np.allclose(total[:3, :3], matrix)
    assert np.allclose(extended_matrix(ir.Spectrum.of(matrix))[:4, 4:], total)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hhl"}, "method must be 'qpe' or 'block-encoding'"),
        ({"simulation": "fast"}, "'exact', 'trotter' or 'swap', not 'fast'"),
        ({"clock_qubits": 0}, "at least 1"),
        ({"clock_qubits": 2.5}, "whole number"),
        ({"clock_qubits": 40}, "the limit is 16"),
        ({"steps": 3}, "steps needs simulation"),
        ({"method": "block-encoding", "clock_qubits": 3}, "no clock"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        ir.DivideOptions(**options)


def test_noise_changes_only_the_default_method():
    assert ir.DivideOptions().method_on(noisy=False) == "qpe"
    assert ir.DivideOptions().method_on(noisy=True) == "block-encoding"
    assert ir.DivideOptions(method="qpe").method_on(noisy=True) == "qpe"
    assert ir.DivideOptions(clock_qubits=3).method_on(noisy=True) == "qpe"


def test_steps_that_cannot_finish_are_refused_with_figures():
    with pytest.raises(TooLargeError, match="1,000,000,000,000 swap steps"):
        ir.DivideStep.build(MATRIX, ir.DivideOptions(simulation="swap", steps=10**12))
    with pytest.raises(TooLargeError, match="at most 8 rows and columns, not 9 x 9"):
        ir.DivideStep.build(ir.Spectrum.of(np.eye(9)), ir.DivideOptions(simulation="swap"))
