"""Lowered circuits give the reference's outcomes, and Braket's own emulator accepts them."""

from dataclasses import replace
from itertools import takewhile

import numpy as np
import pytest
from braket.circuits.serialization import IRType
from braket.emulation.local_emulator import LocalEmulator

from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir import CX, Circuit, H, PrepareState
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
from tests.devices.problems import divide_circuit, random_circuit, reference_probabilities


@pytest.mark.parametrize(
    ("arn", "verbatim"),
    [(FORTE, False), (FORTE, True), (CEPHEUS, True), (GARNET, True), (IBEX, True)],
)
def test_random_circuits_keep_their_outcomes(arn, verbatim, calibration):
    backend = load_backend(f"braket:{arn}?verbatim={verbatim}&{calibration(own_documents()[arn])}")
    rng = np.random.default_rng(0)
    for width in [1, 2, 3, 4, 5, 6] * 3:
        circuit = random_circuit(width, int(rng.integers(50)), rng)
        if rng.random() < 0.5:
            inputs = tuple(rng.permutation(width)[:3].tolist())
            state = rng.normal(size=(1 << len(inputs), 2)) @ [1, 1j]
            first = PrepareState(inputs, state / np.linalg.norm(state))
            circuit = replace(circuit, operations=(first, *circuit.operations))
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


@pytest.mark.parametrize("spec", ["ionq/Forte-1?verbatim=false", "rigetti/Cepheus-1-108Q"])
def test_the_text_that_is_sent_is_what_the_sdk_would_write(spec):
    backend = load_backend(f"braket:{spec}")
    circuit = random_circuit(4, 30, np.random.default_rng(2))
    written = backend.lower(circuit).to_ir(IRType.OPENQASM).source
    assert backend.program(circuit).to_qasm() == written


def test_placement_on_cepheus_beats_its_median_qubits_and_edges(shared):
    backend = load_backend(
        f"braket:{CEPHEUS}?verbatim=true&calibration={shared(REAL_FILES[CEPHEUS])}"
    )
    errors = backend.calibration
    assert sum(error == 0.5 for error in errors.two_qubit_errors.values()) == 25
    for width in (2, 4, 7):
        program = backend.program(random_circuit(width, 60, np.random.default_rng(width)))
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
    ("arn", "verbatim"),
    [(FORTE, False), (FORTE, True), (CEPHEUS, True), (GARNET, True), (IBEX, True)],
)
@pytest.mark.parametrize("shape", [(16, 4), (8, 8)])
def test_the_operator_is_the_same_gates_for_every_direction(arn, verbatim, shape, calibration):
    backend = load_backend(f"braket:{arn}?verbatim={verbatim}&{calibration(own_documents()[arn])}")
    rng = np.random.default_rng(3)
    matrix = rng.normal(size=shape)
    directions = [np.eye(shape[1])[0], *rng.normal(size=(2, shape[1]))]
    circuits = [divide_circuit(backend, matrix, direction) for direction in directions]
    programs = [backend.program(circuit) for circuit in circuits]
    from_the_end = zip(*(program.gates[::-1] for program in programs), strict=False)
    shared = [same[0] for same in takewhile(lambda gates: len(set(gates)) == 1, from_the_end)]
    in_operator = sum(isinstance(operation, CX) for operation in circuits[0].operations)
    assert sum(len(gate.qubits) == 2 for gate in shared) >= in_operator > 20
    for circuit in circuits:
        found = machine.probabilities(backend.lower(circuit))
        np.testing.assert_allclose(found, reference_probabilities(circuit), atol=1e-12)


@pytest.mark.parametrize(("arn", "between"), [(FORTE, 2), (CEPHEUS, 4), (GARNET, 1)])
@pytest.mark.parametrize(("shape", "preparing"), [((16, 4), 1), ((16, 8), 3)])
def test_a_fitted_circuit_goes_out_on_its_own_qubits_with_no_added_gate(
    arn, between, shape, preparing, calibration
):
    backend = load_backend(f"braket:{arn}?{calibration(own_documents()[arn])}")
    matrix = np.random.default_rng(4).normal(size=shape)
    circuit = divide_circuit(backend, matrix, matrix[0], "fitted")
    program = backend.program(circuit)
    pairs = sum(isinstance(operation, CX) for operation in circuit.operations) + preparing
    assert (program.verbatim, program.qubits) == (True, tuple(sorted(circuit.placement)))
    assert program.resources().two_qubit_gates == pairs
    # One rotation before each end of a gate, and one to end each qubit of each part.
    assert len(program.gates) - pairs <= between * (2 * pairs + 5 + 3)
    found = machine.probabilities(backend.lower(circuit))
    np.testing.assert_allclose(found, reference_probabilities(circuit), atol=1e-12)


def test_a_placement_on_an_edge_that_has_died_is_made_anew(calibration):
    document = lattice_device({(0, 1): 0.99, (1, 2): 0.5, (2, 3): 0.98})
    backend = load_backend(f"braket:{CEPHEUS}?{calibration(document)}")
    bell = Circuit.measuring_all(2, H(0), CX(0, 1))
    assert backend.program(replace(bell, placement=(3, 2))).measured == (3, 2)
    assert backend.program(replace(bell, placement=(1, 2))).qubits == (0, 1)


def test_a_triangle_on_a_line_takes_one_more_gate(calibration):
    line = lattice_device({(0, 1): 0.99, (1, 2): 0.99})
    backend = load_backend(f"braket:{CEPHEUS}?verbatim=true&{calibration(line)}")
    triangle = Circuit.measuring_all(3, H(0), CX(0, 1), CX(1, 2), CX(0, 2))
    assert backend.resources(triangle).two_qubit_gates == 4


def test_unknown_native_gates_are_named(calibration):
    document = own_documents()[FORTE]
    document["paradigm"]["nativeGateSet"] = ["GPI", "GPI2", "MS"]
    with pytest.raises(InputError, match="has gpi, gpi2, ms"):
        load_backend(f"braket:{FORTE}?verbatim=true&{calibration(document)}").lower(
            Circuit.measuring_all(1)
        )
