"""What a device would refuse or ruin never becomes a task."""

import math

import numpy as np
import pytest

import qdca_core as qdca
from qdca_braket.devices.catalogue import PROFILES
from qdca_braket.devices.checks import check_program
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.program import DeviceGate, Program
from qdca_core.backends.registry import load_backend
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.ir import CX, RY, Batch, Circuit
from tests.devices import machine
from tests.devices.documents import CEPHEUS, FORTE, SV1, own_documents

BAD_GATES = [
    (DeviceGate("ry", (0,), (1.0,)), "no native gate ry"),
    (DeviceGate("rx", (0,), (0.123,)), "quarter or half turn"),
    (DeviceGate("rx", (0,), (math.nextafter(math.pi / 2, 2),)), "1.5707963267948968"),
    (DeviceGate("rz", (8,), (1.0,)), "lacks one of the qubits"),
    (DeviceGate("cz", (0, 2)), "does not couple"),
]


@pytest.mark.parametrize(("gate", "cause"), BAD_GATES)
def test_a_gate_that_the_device_refuses_is_caught_here_and_by_the_stand_in(gate, cause):
    program = Program((gate,), gate.qubits, verbatim=True)
    with pytest.raises(BackendError, match=cause):
        check_program(PROFILES["rigetti/Cepheus-1-108Q"], program, DeviceOptions())
    with pytest.raises(machine.Invalid):
        machine.validate(CEPHEUS, own_documents()[CEPHEUS], [program.to_qasm()], 10, False)


@pytest.mark.parametrize(
    ("circuit", "shots", "cause"),
    [
        (Circuit.measuring_all(1), 99, "100 to 5,000 shots"),
        (Circuit.measuring_all(1), 5001, "100 to 5,000 shots"),
        (Circuit.measuring_all(37), 100, "needs 37 qubits"),
        (Circuit.measuring_all(1, RY(0, math.nan)), 100, "nan"),
        (Circuit.measuring_all(1, RY(0, math.inf)), 100, "inf"),
    ],
)
def test_limits_are_checked_first(circuit, shots, cause, braket):
    with pytest.raises(InputError, match=cause):
        load_backend(f"braket:{FORTE}?max_cost=999").run(Batch.single(circuit, shots), 0)
    assert braket.calls["create"] == 0


@pytest.mark.parametrize("status", ["OFFLINE", "RETIRED", "PAUSED"])
def test_only_an_online_device_gets_tasks(status, braket):
    braket.status = status
    with pytest.raises(BackendError, match=f"is {status}"):
        qdca.project(np.eye(2), [1, 2], f"braket:{FORTE}?max_cost=99", shots=100)
    assert braket.calls["create"] == 0


def test_gates_are_read_from_the_device(braket):
    braket.documents[FORTE]["action"]["braket.ir.openqasm.program"]["supportedOperations"] = ["h"]
    with pytest.raises(BackendError, match="has no gate"):
        qdca.project(np.eye(2), [1, 2], f"braket:{FORTE}?max_cost=99&verbatim=false", 100)
    assert braket.calls["create"] == 0


@pytest.mark.parametrize("options", ["", "&verbatim=false"])
def test_a_circuit_that_leaves_only_noise_is_refused(options, braket):
    deep = Circuit.measuring_all(2, *[CX(0, 1), RY(0, 1), RY(1, 2)] * 900)
    with pytest.raises(TooLargeError, match=r"only noise.* 900 two-qubit gates.*\d x \d.* fit"):
        load_backend(f"braket:{CEPHEUS}?max_cost=9{options}").run(Batch.single(deep, 10), 0)
    assert braket.calls["create"] == 0


@pytest.mark.parametrize("device", ["ionq/Forte-1", "rigetti/Cepheus-1-108Q"])
def test_the_matrix_that_the_refusal_offers_does_fit(device):
    spec, rng = f"braket:{device}?emulate=true", np.random.default_rng(0)
    with pytest.raises(TooLargeError, match="only noise") as refused:
        qdca.project(rng.normal(size=(4096, 128)), np.ones(128), spec)
    rows, _, columns = str(refused.value).split("up to ")[1].split()[:3]
    matrix = rng.normal(size=(int(rows), int(columns)))
    assert qdca.project(matrix, matrix[0], spec, shots=100).shots == 100


def test_min_fidelity_lifts_the_refusal():
    matrix, spec = np.random.default_rng(0).normal(size=(17, 16)), f"braket:{CEPHEUS}?emulate=true"
    with pytest.raises(TooLargeError, match="only noise"):
        qdca.project(matrix, matrix[0], spec)
    assert qdca.project(matrix, matrix[0], f"{spec}&min_fidelity=0", shots=10).shots == 10


def test_a_huge_circuit_for_a_simulator_is_refused_before_it_is_compiled(braket, monkeypatch):
    monkeypatch.setattr("qdca_core.execution.stages.compile_divide", None)
    matrix = np.random.default_rng(0).normal(size=(4096, 128))
    with pytest.raises(TooLargeError, match="limit on amazon/sv1 is 100,000"):
        qdca.project(matrix, matrix[0], f"braket:{SV1}?max_cost=99")


def test_an_estimate_foretells_a_narrow_refusal():
    matrix, spec = np.random.default_rng(0).uniform(size=(16, 4)), f"braket:{CEPHEUS}"
    assert qdca.estimate(matrix, 3, spec, tile_rows=16).refusal is None
    strict = qdca.estimate(matrix, 3, f"{spec}?min_fidelity=0.75", tile_rows=16)
    assert "only noise" in strict.refusal
