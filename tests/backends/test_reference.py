import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from qdca_core import ir
from qdca_core.backends.reference import (
    ReferenceBackend,
    final_probabilities,
    final_states,
    operator,
)
from qdca_core.backends.sampler import unit_directions
from qdca_core.backends.uniform import UniformBackend
from qdca_core.errors import TooLargeError, UnsupportedOperationError

REFERENCE = ReferenceBackend()
OPTIONS = [ir.DivideOptions(clock_qubits=q) for q in (None, 1, 2, 3, 5)]


def probabilities(circuit):
    return final_probabilities(ir.Batch.single(circuit))[0]


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9), st.integers(1, 9)),
    st.sampled_from([*OPTIONS, ir.DivideOptions(method="block-encoding")]),
    st.integers(0, 2**32),
)
def test_the_closed_form_is_what_the_simulator_keeps(sizes, options, seed):
    (n, m, rank), rng = sizes, np.random.default_rng(seed)
    matrix = rng.standard_normal((n, rank)) @ rng.standard_normal((rank, m))
    step = ir.DivideStep.build(ir.Spectrum.of(matrix), options)
    directions = unit_directions(rng.standard_normal((3, m)), m)
    states = final_states(step.batch(step.body(), directions, (0, 0, 0)))
    assert np.abs(states[:, :n] - REFERENCE.kept_amplitudes(step, directions)).max() < 1e-10
    padding = states[:, n : 1 << len(step.body().measure.row)]
    assert np.abs(padding).max(initial=0) < 1e-10


def test_block_encoding_keeps_the_product_itself():
    matrix, direction = np.array([[1.0, 2], [3, 4], [0, -1]]), np.array([0.6, -0.8])
    step = ir.DivideStep.build(ir.Spectrum.of(matrix), ir.DivideOptions(method="block-encoding"))
    kept = final_states(ir.Batch.single(step.circuit(direction)))[0, :3]
    assert np.allclose(kept, matrix @ direction / np.linalg.norm(matrix, 2))


def test_closed_form_counts_follow_the_simulator_rejected_shots_included():
    matrix, shots = np.random.default_rng(1).random((5, 3)), 10**15
    step = ir.DivideStep.build(ir.Spectrum.of(matrix), ir.DivideOptions(clock_qubits=2))
    direction = unit_directions([1, -2, 0.5], 3)
    counts = REFERENCE.kept_counts(step, direction, (shots,), seed=0)[0]
    assert np.allclose(counts / shots, probabilities(step.circuit(direction[0]))[:5], atol=1e-6)


def test_a_few_shots_over_many_rows_follow_the_same_law():
    matrix = np.linspace(1, 2, 400)[:, None] ** 3
    step = ir.DivideStep.build(ir.Spectrum.of(matrix))
    counts = REFERENCE.kept_counts(step, np.ones((500, 1)), (60,) * 500, seed=0).sum(axis=0)
    expected = matrix[:, 0] ** 2 / (matrix**2).sum() * counts.sum()
    assert scipy.stats.chisquare(counts, expected).pvalue > 1e-4


def test_uniform_keeps_as_many_shots_but_spreads_them_evenly():
    step = ir.DivideStep.build(ir.Spectrum.of(np.diag([1, 0.5, 0.1])))
    arguments = step, np.array([[0.0, 1, 0]]), (10**9,), 0
    control, truth = UniformBackend().kept_counts(*arguments), REFERENCE.kept_counts(*arguments)
    assert np.allclose(control, truth.sum() / 3, rtol=1e-3)


def test_the_first_qubit_is_the_least_significant_bit():
    circuit = ir.Circuit(3, (ir.X(2),), ir.Measure((2, 0)))
    assert final_states(ir.Batch.single(circuit))[0, 0b100] == 1
    assert REFERENCE.run(ir.Batch.single(circuit, 5), seed=0)[0].values.tolist() == [0b01]
    prepared = ir.Circuit.measuring_all(3, ir.PrepareState((2, 1, 0), np.eye(8)[1]))
    assert probabilities(prepared)[0b100] == pytest.approx(1)


@pytest.mark.parametrize(
    ("operation", "matrix"),
    [
        (ir.RY(0, np.pi), [[0, -1], [1, 0]]),
        (ir.RZ(0, np.pi), [[-1j, 0], [0, 1j]]),
        (ir.CX(0, 1), [[1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]]),
        (ir.Controlled(0, ir.GlobalPhase(np.pi / 2)), [[1, 0], [0, 1j]]),
        (ir.QFT((0, 1)), 1j ** np.outer(range(4), range(4)) / 2),
        (
            ir.Evolution((0, 1), ir.Spectrum.of(np.array([[1.0, 2]])), 0.3),
            scipy.linalg.expm(0.3j * np.array([[0, 0, 1, 2], [0] * 4, [1, 0, 0, 0], [2, 0, 0, 0]])),
        ),
    ],
)
def test_operations_are_their_textbook_matrices(operation, matrix):
    assert np.allclose(operator(len(operation.qubits), [operation]), matrix)


@pytest.mark.parametrize(("turns", "offset", "reading"), [(1 / 4, 0, 1), (5 / 8, 0.5, 2)])
def test_phase_estimation_reads_the_phase(turns, offset, reading):
    estimation = ir.PhaseEstimation(ir.GlobalPhase(2 * np.pi * turns), (0, 1), offset)
    assert probabilities(ir.Circuit.measuring_all(2, estimation))[reading] == pytest.approx(1)


def test_a_reset_discards_entanglement():
    circuit = ir.Circuit.measuring_all(2, ir.H(0), ir.CX(0, 1), ir.Reset(0), ir.H(1))
    assert np.allclose(probabilities(circuit), [0.5, 0, 0.5, 0])
    with pytest.raises(UnsupportedOperationError, match="no state vector"):
        final_states(ir.Batch.single(circuit))


@pytest.mark.parametrize("simulation", ["trotter", "swap"])
def test_default_steps_meet_their_error_bound(simulation):
    spectrum = ir.Spectrum.of(np.array([[0.9, 0.2], [0.1, 0.7], [0.4, 0.4]]))
    direction = np.array([[0.6, 0.8]])

    def kept(**options):
        step = ir.DivideStep.build(spectrum, ir.DivideOptions(clock_qubits=3, **options))
        return REFERENCE.kept_probabilities(step, direction)

    assert 0 < np.abs(kept(simulation=simulation) - kept()).sum() < 0.02
    assert np.abs(kept(simulation=simulation, steps=1) - kept()).sum() > 0.02


def test_a_state_too_large_for_memory_is_refused():
    with pytest.raises(TooLargeError, match="GiB"):
        final_states(ir.Batch.single(ir.Circuit.measuring_all(45, ir.H(0))))


def test_an_unknown_operation_raises():
    class Teleport(ir.Operation):
        qubits = (0,)

        def inverse(self):
            return self

    with pytest.raises(UnsupportedOperationError, match="Teleport"):
        operator(1, [Teleport()])
