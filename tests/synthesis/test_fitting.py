"""Fitted circuits: right to their stated error, short, reproducible, and placed with no swap."""

import subprocess
import sys
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import qdca_core as qdca
from qdca_core import ir
from qdca_core.backends.contract import Backend, Capabilities
from qdca_core.backends.reference import ReferenceBackend, final_states, operator
from qdca_core.devices import Calibration, edge, placed
from qdca_core.errors import TooLargeError
from qdca_core.synthesis import divide_resources, divide_step, expand, fitting, gates_only
from qdca_core.synthesis.brickwork import Brickwork, xy_rotations
from tests.synthesis.cases import MATRIX_KINDS, matrix, step_for

TILE = np.random.default_rng(0).standard_normal((16, 4))
GRID = [(q, q + 1) for q in range(9) if q % 3 < 2] + [(q, q + 3) for q in range(6)]


def lattice(seed, edges=GRID):
    rng, qubits = np.random.default_rng(seed), range(9)
    return Calibration(
        device="grid",
        one_qubit_errors=dict.fromkeys(qubits, 1e-4),
        two_qubit_errors={pair: rng.uniform(0.002, 0.02) for pair in edges} | {edges[0]: 0.5},
        readout_errors={qubit: rng.uniform(0.005, 0.05) for qubit in qubits},
    )


class Calibrated(Backend):
    """A third party's device, which gives a calibration and nothing else."""

    capabilities, calibration = Capabilities(noisy=True), lattice(0)

    def lower(self, circuit):
        return circuit

    def run(self, batch, seed):
        return ReferenceBackend().run(batch, seed)


def cx_pairs(circuit):
    gates = expand(circuit.operations, gates_only)
    return [gate.qubits for gate in gates if isinstance(gate, ir.CX)]


@settings(max_examples=40)
@given(st.sampled_from(MATRIX_KINDS), st.integers(1, 16), st.integers(1, 6), st.integers(0, 999))
def test_the_gates_keep_the_operator_and_its_error_is_as_stated(kind, rows, columns, seed):
    rng = np.random.default_rng(seed)
    values = matrix(kind, rows, columns, rng)
    step, directions = step_for(values, compile="fitted"), rng.standard_normal((2000, columns))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    kept = final_states(step.batch(step.body(), directions, (0,) * 2000))[:, :rows]
    assert_allclose(kept, ReferenceBackend().kept_amplitudes(step, directions), atol=1e-12)
    p, q = (abs(a) / np.linalg.norm(a, axis=1)[:, None] for a in (kept, directions @ values.T))
    error = 1 - np.mean((p * q).sum(axis=1) ** 2)
    assert error == pytest.approx(step.fit_error, abs=0.006)
    assert step.fit_error < 0.02
    assert (
        np.linalg.norm(kept) > 0.7 * np.linalg.norm(directions @ values.T) / step.matrix.values[0]
    )
    exact = divide_resources(step_for(values, method="block-encoding")).two_qubit_gates
    assert divide_resources(step).two_qubit_gates <= exact - isinstance(step, ir.FittedStep)


@pytest.mark.parametrize(("columns", "most"), [(4, 22), (8, 48)])
def test_a_tile_takes_about_half_the_gates(columns, most):
    for values in np.random.default_rng(1).standard_normal((3, 16, columns)):
        size = qdca.resources(values, compile="fitted")
        assert size.two_qubit_gates <= most
        assert 0 < size.fit_error < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_very_different_sizes_are_fitted_too(seed):
    graded = matrix("graded", 16, 4, np.random.default_rng(seed))
    spiked = np.random.default_rng(seed).normal(size=(16, 4)) * np.r_[40, np.ones(15)][:, None]
    for values in (graded, spiked):
        assert qdca.resources(values, compile="fitted").two_qubit_gates <= 22


def test_the_fit_uses_one_blas_thread(monkeypatch):
    seen, jacobian = set(), Brickwork.jacobian

    def spy(*arguments):
        seen.update(pool["num_threads"] for pool in blas.info())
        return jacobian(*arguments)

    monkeypatch.setattr(Brickwork, "jacobian", spy)
    blas = fitting._thread_pools().select(user_api="blas")
    with blas.limit(limits=2):
        before = blas.info()  # some SDKs bring a BLAS that has only one thread
        step_for(TILE[:8, :3], compile="fitted")
        assert (seen, blas.info()) == ({1}, before)


def test_equal_singular_values_need_no_ancilla_and_lose_no_shot():
    step = step_for(np.linalg.qr(TILE).Q, compile="fitted")
    assert step.compiled_qubits == 4
    assert np.linalg.norm(step.operator, axis=0) == pytest.approx(1)


def test_the_jacobian_is_the_derivative():
    rng, layout, inputs = np.random.default_rng(0), Brickwork.on((3, 0, 1, 2), 5), np.eye(16, 3)
    gates, slope = xy_rotations(rng.normal(size=(14, 2))), rng.normal(size=(14, 2))
    before, after = (layout.run(xy_rotations(h * slope) @ gates, inputs) for h in (0, 1e-7))
    expected = np.tensordot(slope.ravel(), layout.jacobian(before, np.eye(16)), 1)
    assert_allclose((after.states - before.states)[-1] / 1e-7, expected, atol=1e-5)


@pytest.mark.parametrize("count", range(5))
def test_one_more_cz_changes_only_the_signs_of_rows(count):
    layout = Brickwork.on((3, 0, 1, 2), count)
    gates = xy_rotations(np.random.default_rng(0).normal(size=(2 * count + 4, 2)))
    longer, more = layout.extended(gates)
    change = operator(4, longer.emit(more)) @ operator(4, layout.emit(gates)).conj().T
    assert_allclose(abs(change.real), np.eye(16), atol=1e-12)


def test_rounding_scale_and_the_signs_of_singular_vectors_leave_the_gates_as_they_are():
    first, signs = step_for(TILE, compile="fitted"), np.array([1, -1, -1, 1])
    spectrum, noise = first.matrix, np.random.default_rng(1).normal(size=TILE.shape)
    flipped = ir.Spectrum(spectrum.left * signs, spectrum.values, spectrum.right * signs)
    for other in (flipped, ir.Spectrum.of(TILE * 1e9), ir.Spectrum.of(TILE + 1e-13 * noise)):
        assert divide_step(other, noisy=True).gates == first.gates


def test_another_process_writes_the_same_circuit(tmp_path):
    np.save(tmp_path / "tile.npy", TILE)
    code = "print(q.to_qasm(n.load('tile.npy'), [1, 2, 3, 4], compile='fitted'), end='')"
    command = [sys.executable, "-c", f"import numpy as n, qdca_core as q; {code}"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert text == qdca.to_qasm(TILE, [1, 2, 3, 4], compile="fitted")


@pytest.mark.parametrize(
    ("values", "options", "noisy", "fitted"),
    [
        (TILE, {}, True, True),
        (TILE, {"method": "block-encoding"}, False, False),
        (TILE, {"compile": "exact"}, True, False),
        (TILE, {"clock_qubits": 2}, True, False),
        (np.tile(TILE, (8, 1)), {}, True, False),
        (TILE[:4], {"compile": "fitted"}, False, False),  # exact is about as short
    ],
)
def test_when_a_step_is_fitted(values, options, noisy, fitted):
    step = divide_step(ir.Spectrum.of(values), ir.DivideOptions(**options), noisy=noisy)
    assert isinstance(step, ir.FittedStep) == (step.fit_error > 0) == fitted


def test_asking_to_fit_too_large_a_matrix_names_the_limit():
    with pytest.raises(TooLargeError, match=r"256 entries, not 32 x 16; 'exact'"):
        qdca.project(np.ones((32, 16)), np.ones(16), compile="fitted")


@pytest.mark.parametrize("qubits", [2, 3, 4])
def test_a_real_state_is_prepared_by_cx_between_neighbours(qubits):
    rng = np.random.default_rng(0)
    for state in (*rng.normal(size=(5, 1 << qubits)), *-np.eye(1 << qubits), np.ones(1 << qubits)):
        block = ir.PrepareState(tuple(range(qubits)), state / np.linalg.norm(state))
        gates = list(expand([block], gates_only))
        assert_allclose(operator(qubits, gates)[:, 0], block.amplitudes, atol=1e-12)
        pairs = cx_pairs(ir.Circuit.measuring_all(qubits, *gates))
        assert [abs(a - b) for a, b in pairs] == [1] * 3 ** (qubits - 2)


@pytest.mark.parametrize("shape", [(16, 4), (16, 7), (5, 3), (4, 9), (16, 1)])
def test_a_backend_with_a_calibration_gets_a_circuit_on_its_working_edges(shape):
    rng, backend = np.random.default_rng(0), Calibrated()
    circuit = qdca.circuit(rng.normal(size=shape), rng.normal(size=shape[1]), backend)
    place, neighbours = circuit.placement, backend.calibration.neighbours
    assert all(place[b] in neighbours[place[a]] for a, b in cx_pairs(circuit))
    assert ir.from_json(ir.to_json(circuit)) == circuit


@pytest.mark.parametrize("seed", range(3))
def test_the_placement_is_the_best_of_all(seed):
    step, calibration = step_for(TILE, compile="fitted"), lattice(seed)
    pairs = [*cx_pairs(step.body()), *pairwise(step.inputs)]

    def expected_errors(place):
        if any(place[b] not in calibration.neighbours[place[a]] for a, b in pairs):
            return np.inf
        gates = sum(calibration.cx_error(*edge(place[a], place[b])) for a, b in pairs)
        return gates + 0.3 * sum(calibration.readout_errors[qubit] for qubit in place)

    chosen = placed(step.body(), step.inputs, calibration).placement
    best = min(map(expected_errors, permutations(range(9), 5)))
    assert expected_errors(chosen) == pytest.approx(best)


def test_what_lies_on_no_path_is_left_to_the_backends_router():
    fitted, star = step_for(TILE, compile="fitted"), lattice(0, [(0, q) for q in range(1, 9)])
    assert placed(fitted.body(), fitted.inputs, star).placement == ()
    assert qdca.circuit(TILE, np.ones(4), Calibrated(), compile="exact").placement == ()


@pytest.mark.parametrize("backend", ["numpy", Calibrated()])
def test_project_samples_the_fitted_operator_and_reports_its_error(backend):
    step, direction = step_for(TILE, compile="fitted"), np.array([1, -1, 1, 1]) / 2
    samples = qdca.project(TILE, direction, backend, 10**6, 0, compile="fitted", mitigate="none")
    assert_allclose(samples.counts[0] / 10**6, abs(step.operator @ direction) ** 2, atol=2e-3)
    assert samples.fit_error == step.fit_error


def test_a_share_of_the_one_qubit_gates_take_one_pulse():
    cepheus = "braket:rigetti/Cepheus-1-108Q?emulate=true"
    tiles = np.random.default_rng(0).standard_normal((5, 16, 4))
    circuits = [qdca.circuit(tile, np.arange(1, 5), backend=cepheus) for tile in tiles]
    names = [each.operator.name for circuit in circuits for each in circuit.instructions]
    general = 2 * names.count("CZ") + 5 * len(tiles)  # one before each end, and one for each qubit
    assert names.count("Rx") < 1.9 * general
