"""Each SDK loads its dialect of OpenQASM, and its own simulator gives the reference's outcomes."""

import numpy as np
import pytest
from scipy.stats import binom

import qdca_core as qdca
from qdca_core import ir
from qdca_core.backends.reference import ReferenceBackend
from qdca_core.synthesis import circuit_to_qasm
from tests.synthesis.cases import step_for

X = np.array([[1, 0, 0], [0.9, 0.1, 0], [0, 0, 1], [0.4, 0.2, 0.4], [0.2, 0.7, 0.1]])
DIRECTION = np.array([2, -1, 2]) / 3


def in_qiskit(text, shots):
    qiskit, aer = pytest.importorskip("qiskit"), pytest.importorskip("qiskit_aer")
    job = aer.AerSimulator(seed_simulator=0).run(qiskit.qasm3.loads(text), shots=shots, memory=True)
    return [[int(bit) for bit in shot.replace(" ", "")[::-1]] for shot in job.result().get_memory()]


def in_cirq(text, shots):
    cirq, importer = map(pytest.importorskip, ["cirq", "cirq.contrib.qasm_import"])
    read = cirq.Simulator(seed=0).run(importer.circuit_from_qasm(text), repetitions=shots)
    keys = sorted(read.measurements, key=lambda key: (key.startswith("reject"), key))
    return np.hstack([read.measurements[key] for key in keys])


def in_braket(text, shots):
    devices, programs = map(pytest.importorskip, ["braket.devices", "braket.ir.openqasm"])
    task = devices.LocalSimulator().run(programs.Program(source=text), shots=shots)
    return task.result().measurements


def in_pennylane(text, shots):
    qml = pytest.importorskip("pennylane")

    @qml.qnode(qml.device("default.qubit", seed=0), shots=shots, mcm_method="tree-traversal")
    def sampled():
        return qml.sample(list(qml.from_qasm3(text)()))

    return sampled()


READERS = {"qiskit": in_qiskit, "cirq": in_cirq, "braket": in_braket, "pennylane": in_pennylane}


def assert_follows_the_reference(sdk, values, direction, shots, **options):
    text = qdca.to_qasm(values, direction, dialect=sdk, **options)
    bits = np.asarray(READERS[sdk](text, shots), int)
    counts = np.bincount(bits @ (1 << np.arange(bits.shape[1])), minlength=len(values))
    step = step_for(values, **options)
    expected = ReferenceBackend().kept_probabilities(step, direction[None])[0]
    least, most = binom.interval(1 - 1e-9, shots, expected.clip(1e-12))  # Braket has no seed
    assert np.all((least <= counts[: len(values)]) & (counts[: len(values)] <= most))


@pytest.mark.parametrize("sdk", READERS)
@pytest.mark.parametrize(
    "options", [{"clock_qubits": 2}, {"method": "block-encoding"}, {"compile": "fitted"}], ids=str
)
def test_each_sdk_keeps_the_rows_that_the_reference_keeps(sdk, options):
    assert_follows_the_reference(sdk, X, DIRECTION, 4000, **options)


@pytest.mark.parametrize("sdk", READERS)
def test_each_sdk_reads_resets_tiny_angles_and_idle_qubits(sdk):
    gates = ir.X(0), ir.X(1), ir.Reset(1), ir.RY(1, 1e-10), ir.RZ(0, -1.5e-7), ir.CX(0, 3)
    text = circuit_to_qasm(ir.Circuit(5, gates, ir.Measure((0, 1), (2, 3))), sdk)
    assert np.array_equal(READERS[sdk](text, 3), [[1, 0, 0, 1]] * 3)


def test_qiskit_and_cirq_read_the_default():
    texts = {qdca.to_qasm(X, DIRECTION, dialect=sdk) for sdk in ("qiskit", "cirq")}
    assert texts == {qdca.to_qasm(X, DIRECTION)}


def test_an_unknown_dialect_lists_the_known_ones():
    with pytest.raises(qdca.InputError, match="braket, pennylane, not 'quil'"):
        qdca.to_qasm(X, DIRECTION, dialect="quil")
