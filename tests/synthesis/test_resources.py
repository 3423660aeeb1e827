"""Counts meet their budgets, and equal those of the circuit written out."""

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import qdca_core as qdca
from qdca_core import ir
from qdca_core.synthesis import Resources, count_resources, expand, gate_templates, gates_only
from tests.synthesis.cases import MATRIX_KINDS, matrix, unitary


def counted_gate_by_gate(circuit):
    layers, pairs = [0] * circuit.num_qubits, 0
    for gate in expand(circuit.operations, gates_only):
        pairs += isinstance(gate, ir.CX)
        layer = 1 + max((layers[qubit] for qubit in gate.qubits), default=0)
        for qubit in gate.qubits:
            layers[qubit] = layer
    return Resources(circuit.num_qubits, pairs, max(layers))


@pytest.mark.parametrize(
    ("size", "clock_qubits", "qpe", "block_encoding"),
    [(4, 3, 32, 8), (8, 4, 108, 40), (16, 5, 336, 166), (32, 5, 989, 675), (64, 6, 3460, 2706)],
)
def test_square_matrices(size, clock_qubits, qpe, block_encoding):
    rng = np.random.default_rng(size)
    values, direction = rng.random((size, size)), rng.normal(size=size)
    budgets = [
        ({"clock_qubits": clock_qubits}, qpe),
        ({"method": "block-encoding"}, block_encoding),
    ]
    for options, most in budgets:
        built = counted_gate_by_gate(qdca.circuit(values, direction, gates=True, **options))
        assert built.two_qubit_gates <= most
        assert qdca.resources(values, **options) == built


def test_thin_and_low_rank_matrices_pay_for_what_they_use():
    rng = np.random.default_rng(0)
    thin = rng.random((64, 4))
    assert qdca.resources(thin, method="block-encoding").two_qubit_gates <= 176
    low_rank = thin @ rng.random((4, 64))
    assert qdca.resources(low_rank, method="block-encoding").two_qubit_gates <= 515


@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(MATRIX_KINDS),
    options=st.sampled_from(
        [
            {},
            {"method": "block-encoding"},
            {"clock_qubits": 2, "simulation": "trotter", "steps": 3},
            {"clock_qubits": 1, "simulation": "swap", "steps": 5},
        ]
    ),
)
def test_counts_are_those_of_the_written_circuit(seed, kind, options):
    rng = np.random.default_rng(seed)
    values = matrix(kind, *rng.integers(1, 9 if "steps" in options else 25, 2), rng)
    built = qdca.circuit(values, rng.normal(size=values.shape[1]), gates=True, **options)
    assert qdca.resources(values, **options) == counted_gate_by_gate(built)


def test_any_circuit_can_be_counted():
    rng = np.random.default_rng(1)
    dense = ir.Unitary((2, 0, 1), unitary("random", 8, rng, real=False))
    loop = ir.Repeat((ir.Controlled(3, dense), ir.Repeat((ir.CX(4, 0), ir.H(4)), 6)), 3)
    circuit = ir.Circuit.measuring_all(6, loop, ir.QFT((5, 4, 1)), ir.Repeat((ir.X(5),), 0))
    assert count_resources(circuit) == counted_gate_by_gate(circuit)


def test_repeats_are_not_unrolled():
    circuit = ir.Circuit.measuring_all(3, ir.Repeat((ir.CX(0, 1), ir.H(1), ir.H(2)), 10**12))
    assert count_resources(circuit) == Resources(3, 10**12, 2 * 10**12)


def test_samson_is_counted_without_emitting_a_gate(shared, monkeypatch):
    monkeypatch.delattr(gate_templates.Template, "emit")
    found = qdca.resources(scipy.io.loadmat(shared("data/samson/samson_1.mat"))["V"].T)
    assert 14 < found.qubits <= 25
    assert 9025 * 156 / 4 < found.two_qubit_gates < found.depth
