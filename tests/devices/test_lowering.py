"""Lowered circuits give the reference's outcomes, and Braket's own emulator accepts them."""

import numpy as np
import pytest
from braket.circuits.serialization import IRType
from braket.emulation.local_emulator import LocalEmulator

from qdca_braket.devices.routes import Route
from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError, MissingDependencyError, TooLargeError
from qdca_core.ir import CX, Circuit, H
from tests.devices import machine
from tests.devices.documents import (
    CEPHEUS,
    FORTE,
    GARNET,
    IBEX,
    REAL_FILES,
    lattice_device,
    own_documents,
)
from tests.devices.problems import centred, divide_circuit, random_circuit, reference_probabilities


@pytest.mark.parametrize(
    ("arn", "verbatim"),
    [(FORTE, False), (FORTE, True), (CEPHEUS, True), (GARNET, True), (IBEX, True)],
)
def test_random_circuits_keep_their_outcomes(arn, verbatim, calibration):
    backend = load_backend(f"braket:{arn}?verbatim={verbatim}&{calibration(own_documents()[arn])}")
    rng = np.random.default_rng(0)
    for width in [1, 2, 3, 4, 5, 6] * 3:
        circuit = random_circuit(width, int(rng.integers(50)), rng)
        found = machine.probabilities(backend.lower(circuit))
        np.testing.assert_allclose(found, reference_probabilities(circuit), atol=1e-12)


@pytest.mark.parametrize("arn", REAL_FILES)
def test_brakets_emulator_accepts_verbatim_divide_circuits(arn, shared):
    path = shared(REAL_FILES[arn])
    emulator = LocalEmulator.from_json(path.read_text())
    backend = load_backend(f"braket:{arn}?verbatim=true&calibration={path}")
    rng = np.random.default_rng(1)
    for shape, options in (((4, 4), {}), ((8, 4), {}), ((5, 3), {}), ((3, 2), {"clock_qubits": 2})):
        matrix = rng.standard_normal(shape)
        circuit = divide_circuit(backend, matrix, matrix[0], **options)
        lowered = backend.lower(circuit)
        emulator.validate(lowered)
        found = machine.probabilities(lowered)
        np.testing.assert_allclose(found, reference_probabilities(circuit), atol=1e-12)


@pytest.mark.parametrize("spec", ["ionq/Forte-1", "rigetti/Cepheus-1-108Q?verbatim=true"])
def test_the_text_that_is_sent_is_what_the_sdk_would_write(spec):
    backend = load_backend(f"braket:{spec}")
    circuit = random_circuit(4, 30, np.random.default_rng(2))
    written = backend.lower(circuit).to_ir(IRType.OPENQASM).source
    assert backend.compiler.compile(circuit).to_qasm() == written


def test_placement_on_cepheus_beats_its_median_qubits_and_edges(shared):
    backend = load_backend(
        f"braket:{CEPHEUS}?verbatim=true&calibration={shared(REAL_FILES[CEPHEUS])}"
    )
    errors = backend.calibration
    assert sum(error == 0.5 for error in errors.two_qubit_errors.values()) == 25
    for width in (2, 4, 7):
        program = backend.compiler.compile(random_circuit(width, 60, np.random.default_rng(width)))
        pairs = [tuple(sorted(gate.qubits)) for gate in program.gates if gate.name == "cz"]
        used = [errors.two_qubit_errors[pair] for pair in pairs]
        assert max(used) < 0.05
        readout = [errors.readout_errors[qubit] for qubit in program.measured]
        assert sum(used) + sum(readout) < 0.85 * (0.0116 * len(used) + 0.041 * len(readout))


def test_dead_edges_are_never_used(calibration):
    document = lattice_device({(0, 1): 0.99, (1, 2): 0.5, (2, 3): 0.98})
    backend = load_backend(f"braket:{CEPHEUS}?verbatim=true&{calibration(document)}")
    assert set(backend.lower(Circuit.measuring_all(2, H(0), CX(0, 1))).qubits) == {0, 1}
    with pytest.raises(TooLargeError, match="no 3 qubits joined by working edges"):
        backend.lower(Circuit.measuring_all(3, CX(0, 1), CX(1, 2)))


@pytest.mark.parametrize(
    ("moves", "count"),
    [
        ([(True, (1, 2)), (False, (0, 2))], 1),  # both sides are |0>
        ([(False, (0, 1)), (True, (1, 2))], 3),  # one side is
        ([(False, (0, 1)), (True, (1, 0))], 2),  # it merges with the CX
    ],
)
def test_swaps_cost_less_than_three_gates_where_they_can(moves, count):
    assert len(Route.following([(0, 1)], (0, 1, 2), moves).steps) == count


def test_the_directions_of_a_matrix_share_one_route(monkeypatch):
    from qdca_braket.devices.sabre import LatticeRouter

    routed, route = [], LatticeRouter.route
    monkeypatch.setattr(LatticeRouter, "route", lambda *a: routed.append(a) or route(*a))
    backend, rng = load_backend(f"braket:{CEPHEUS}?verbatim=true"), np.random.default_rng(3)
    matrix, _ = centred(8, 4, rng)
    sizes = [backend.resources(divide_circuit(backend, matrix, d)) for d in rng.normal(size=(5, 4))]
    assert len(routed) == 1
    gates = machine.gates_of(backend.lower(divide_circuit(backend, matrix, matrix[0])))
    assert sizes[0].two_qubit_gates == sum(len(step.target) == 2 for step in gates)


def test_only_a_lattice_needs_qiskit(monkeypatch):
    monkeypatch.setattr("qdca_core.installation.find_spec", lambda name: name != "qiskit" or None)
    bell = Circuit.measuring_all(2, H(0), CX(0, 1))
    for spec in (f"{FORTE}?verbatim=true", CEPHEUS):
        assert load_backend(f"braket:{spec}").resources(bell).two_qubit_gates == 1
    with pytest.raises(MissingDependencyError, match="install qiskit"):
        load_backend(f"braket:{CEPHEUS}?verbatim=true").lower(bell)


def test_unknown_native_gates_are_named(calibration):
    document = own_documents()[FORTE]
    document["paradigm"]["nativeGateSet"] = ["GPI", "GPI2", "MS"]
    with pytest.raises(InputError, match="has gpi, gpi2, ms"):
        load_backend(f"braket:{FORTE}?verbatim=true&{calibration(document)}").lower(
            Circuit.measuring_all(1)
        )
