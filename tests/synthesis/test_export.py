"""`to_qasm`, `circuit` and `qdca circuit`, as a user calls them."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qdca_core as qdca
from qdca_core import ir
from qdca_core.backends.reference import ReferenceBackend
from tests.synthesis.cases import step_for

X = np.array([[1, 0, 0], [0.9, 0.1, 0], [0, 0, 1], [0.4, 0.2, 0.4], [0.2, 0.7, 0.1]])
DIRECTION = np.array([2, -1, 2]) / 3


@pytest.fixture
def file(tmp_path):
    np.save(tmp_path / "x.npy", X)
    return tmp_path / "x.npy"


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "block-encoding"}, {"clock_qubits": 1, "simulation": "trotter", "steps": 1}],
)
@pytest.mark.parametrize("values", [X, X[:2]])
def test_qiskit_reads_the_qasm_and_keeps_the_same_rows(values, options):
    qiskit = pytest.importorskip("qiskit")
    loaded = qiskit.qasm3.loads(qdca.to_qasm(values, DIRECTION, **options))
    assert set(loaded.count_ops()) <= {"h", "x", "ry", "rz", "cx", "measure"}
    assert [register.name for register in loaded.cregs] == ["row", "reject"]
    read = {step.clbits[0]: step.qubits[0] for step in loaded.data if step.name == "measure"}
    order = [loaded.find_bit(read[bit]).index for register in loaded.cregs for bit in register]
    loaded.remove_final_measurements()
    kept = qiskit.quantum_info.Statevector(loaded).probabilities(order)[: len(values)]
    expected = ReferenceBackend().kept_probabilities(step_for(values, **options), DIRECTION[None])
    assert_allclose(kept, expected[0], rtol=0, atol=1e-12)
    counted = qdca.resources(values, **options)
    assert (counted.two_qubit_gates, counted.depth) == (loaded.count_ops()["cx"], loaded.depth())


def test_swap_qasm_resets_its_scratch_register_each_step():
    qiskit = pytest.importorskip("qiskit")
    text = qdca.to_qasm(np.eye(2), [1, 0], clock_qubits=1, simulation="swap", steps=3)
    assert qiskit.qasm3.loads(text).count_ops()["reset"] == 2 * 3 * 2


def test_the_circuit_is_the_five_blocks():
    kinds = [type(operation) for operation in qdca.circuit(X, DIRECTION).operations]
    estimate = ir.PhaseEstimation
    assert kinds == [ir.PrepareState, ir.X, estimate, ir.EigenvalueRotation, estimate]


def test_a_backend_gives_its_own_circuit():
    qiskit = pytest.importorskip("qiskit")
    built = qdca.circuit(X, DIRECTION, "qiskit", gates=True)
    assert isinstance(built, qiskit.QuantumCircuit)
    assert built.count_ops()["cx"] == qdca.resources(X).two_qubit_gates


@pytest.mark.parametrize(
    ("direction", "cause"),
    [([1, 2], "3 entries"), ([0, 0, 0], "all zeros"), (np.eye(3), "one direction, not 3")],
)
def test_bad_directions(direction, cause):
    with pytest.raises(qdca.InputError, match=cause):
        qdca.to_qasm(X, direction)


def test_the_command_prints_each_format(cli, file):
    def printed(form, *flags):
        finished = cli("circuit", file, "--direction", "2,-1,2", "--format", form, *flags)
        assert finished.status == 0
        return finished.out

    circuit = qdca.circuit(X, [2, -1, 2])
    assert printed("text") == f"{circuit}\n"
    assert ir.from_json(printed("json")) == circuit
    assert printed("qasm") == qdca.to_qasm(X, [2, -1, 2])
    assert printed("qasm", "--dialect", "braket", "--compile", "fitted") == qdca.to_qasm(
        X, [2, -1, 2], dialect="braket", compile="fitted"
    )
    assert json.loads(printed("resources")) == vars(qdca.resources(X))


def test_the_default_direction_follows_the_seed(cli, file):
    first, again, other = (cli("circuit", file, "--gates", "--seed", s).out for s in (1, 1, 2))
    assert first == again != other
    assert "CX(" in first


@pytest.mark.parametrize("backend", ["qiskit", "pennylane"])
def test_the_command_draws_a_vendors_circuit(cli, file, backend):
    pytest.importorskip(backend)
    assert "──" in cli("circuit", file, "--backend", backend).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--direction", "1;2;3"], "separated by commas"),
        (["--direction", "1,nan,3"], "NaN"),
        (["--backend", "numpy", "--format", "qasm"], "leave out --backend"),
        (["--dialect", "braket"], "needs --format qasm"),
        (["--compile", "fitted", "--clock-qubits", 3], "QPE needs compile 'exact'"),
        (["--simulation", "swap", "--clock-qubits", 2, "-f", "qasm"], r"[\d,]+ gates.*lower steps"),
    ],
)
def test_the_command_names_what_is_wrong(cli, file, arguments, cause):
    finished = cli("circuit", file, *arguments)
    assert (finished.status, finished.out) == (2, "")
    assert re.search(cause, finished.err)
