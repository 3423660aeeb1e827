"""The smallest case of each fault that other device integrations have had, with its report."""

import math

import numpy as np
import pytest
import scipy.linalg
from scipy.stats import unitary_group

import qdca_core as qdca
from qdca_braket.devices.program import DeviceGate, Program
from qdca_braket.devices.results import decode
from qdca_core.backends.jobs import MalformedResultError, SubmissionRejectedError
from qdca_core.backends.registry import load_backend
from qdca_core.errors import TooLargeError
from qdca_core.ir import (
    CX,
    QFT,
    RY,
    RZ,
    Batch,
    Circuit,
    Controlled,
    H,
    Measure,
    PrepareState,
    Unitary,
    X,
)
from tests.devices import machine
from tests.devices.documents import CEPHEUS, FORTE, lattice_device
from tests.devices.problems import random_circuit

ROUTES = {
    "Forte": f"{FORTE}?verbatim=false",
    "Forte verbatim": f"{FORTE}?verbatim=true",
    "Cepheus": f"{CEPHEUS}?verbatim=false",
    "Cepheus verbatim": f"{CEPHEUS}?verbatim=true",
}
on_every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def counts(route, circuit, shots=100):
    [outcomes] = load_backend(f"braket:{route}&max_cost=999").run(Batch.single(circuit, shots), 0)
    return dict(zip(outcomes.values.tolist(), outcomes.counts.tolist(), strict=True))


def serve(braket, **result):
    braket.at("created", 1, lambda: braket.write(braket.tasks[0], "results.json", result))


@pytest.mark.parametrize(
    "spec", [*ROUTES.values(), f"{FORTE}?emulate=true", f"{CEPHEUS}?emulate=true"]
)
@pytest.mark.parametrize(
    ("circuit", "outcome"),
    [
        (Circuit.measuring_all(3, X(0)), 1),  # qBraid/qBraid#1304
        (Circuit.measuring_all(3, PrepareState((2, 1, 0), np.eye(8)[1])), 4),  # pennylane-qulacs#24
        (Circuit(3, (X(2),), Measure((2, 0))), 1),  # amazon-braket-examples#533
        (  # pennylane#4065, Cirq#4275: QPE of i times the identity reads a quarter turn
            Circuit(
                3,
                (
                    H(0),
                    H(1),
                    Controlled(0, Unitary((2,), 1j * np.eye(2))),
                    Controlled(1, Unitary((2,), -np.eye(2))),
                    QFT((0, 1), adjoint=True),
                ),
                Measure((0, 1)),
            ),
            1,
        ),
    ],
    ids=["bit order", "mirrored wires", "measured subset", "global phase under control"],
)
def test_a_certain_outcome(circuit, outcome, spec, braket):
    # Under noise it is right about 80% of the time at worst, which 60 shots miss by 5 sigma.
    assert counts(spec, circuit)[outcome] >= (60 if "emulate" in spec else 100)


def test_keys_of_mixed_width_give_an_error_with_the_arn(braket):  # amazon-braket-sdk-python#481
    serve(braket, measuredQubits=[0, 1], measurementProbabilities={"00": 0.5, "1": 0.5})
    with pytest.raises(MalformedResultError, match=r"\[1, 2\] bits for 2 qubits") as stopped:
        counts(ROUTES["Forte"], Circuit.measuring_all(2))
    assert braket.tasks[0].arn in str(stopped.value)


@pytest.mark.parametrize(
    "result",
    [
        {"measuredQubits": [0], "measurements": [[1]]},
        {"measuredQubits": [0, 1], "measurements": [[1, 2]]},
        {"measuredQubits": [0, 1], "measurements": [[1, 0], [1]]},
        {"measuredQubits": [0, 1], "measurementProbabilities": {"00": 0.5}},
        {"measuredQubits": [0, 1], "measurementProbabilities": {"00": math.nan}},
        {"measuredQubits": [0, 1], "measurementProbabilities": {"00": 1.5, "01": -0.5}},
        {"measuredQubits": [0, 1], "measurementProbabilities": {"0x": 1}},
        {"measuredQubits": [0, 1], "measurements": None, "measurementProbabilities": None},
        {"measurements": [[1, 0]]},
    ],
)
def test_other_malformed_results(result):
    with pytest.raises(MalformedResultError):
        decode(result, [0, 1], 100, "job")


@pytest.mark.parametrize("device_wide", [False, True])
def test_high_physical_qubits_and_an_idle_one(device_wide, braket):  # pytket-extensions#341
    braket.documents[CEPHEUS] = lattice_device({(94, 95): 0.99, (95, 96): 0.98})
    if device_wide:
        shot = [int(qubit in (0, 94, 95)) for qubit in range(108)]
        serve(braket, measuredQubits=list(range(108)), measurements=[shot] * 100)
    circuit = Circuit.measuring_all(3, X(0), CX(0, 2))
    assert counts(ROUTES["Cepheus verbatim"], circuit) == {0b101: 100}
    assert "cz $94, $95" in braket.circuits[0] or "cz $95, $94" in braket.circuits[0]


def test_halves_of_an_odd_number_of_shots(braket):  # qiskit-ionq#19
    braket.probabilities_only = True
    found = counts(ROUTES["Forte"], Circuit.measuring_all(1, H(0)), 1233)
    assert found == pytest.approx({0: 616.5, 1: 616.5})


def test_more_outcomes_than_shots(braket):  # pytket-extensions#381
    braket.probabilities_only = True
    found = counts(ROUTES["Cepheus"], Circuit.measuring_all(5, *map(H, range(5))), 10)
    assert found == pytest.approx(dict.fromkeys(range(32), 10 / 32))


@pytest.mark.parametrize("probabilities_only", [False, True])
def test_no_shot_survives_post_selection(probabilities_only, braket):  # pytket-extensions#381
    braket.probabilities_only = probabilities_only
    samples = qdca.project([[1, 0], [2, 0]], [0, 1], f"braket:{FORTE}?max_cost=9", shots=100)
    assert (samples.counts.tolist(), samples.shots.tolist()) == ([[0, 0]], [100])


def test_ionq_angles_are_radians():  # qiskit-braket-provider#144
    gates = (DeviceGate("gpi2", (0,), (0.3,)), DeviceGate("zz", (0, 1), (0.3,)))
    sent = machine.parse(Program(gates, (0, 1), verbatim=True).to_qasm())
    gpi2, zz = (step.operator.to_matrix() for step in machine.gates_of(sent))
    phase = np.exp(0.3j)
    np.testing.assert_allclose(gpi2, np.array([[1, -1j / phase], [-1j * phase, 1]]) / np.sqrt(2))
    np.testing.assert_allclose(zz, np.diag(np.exp(0.15j * np.array([-1, 1, 1, -1]))))
    tilt = load_backend(f"braket:{ROUTES['Forte verbatim']}").lower(
        Circuit.measuring_all(1, RY(0, 0.3))
    )
    assert machine.probabilities(tilt)[1] == pytest.approx(math.sin(0.15) ** 2)


def test_every_rigetti_rx_is_one_of_four_floats():  # qiskit-braket-provider#233
    backend, rng = load_backend(f"braket:{ROUTES['Cepheus verbatim']}"), np.random.default_rng(0)
    sources = [backend.program(random_circuit(2, 40, rng)).to_qasm() for _ in range(30)]
    used = {line.split()[0] for s in sources for line in s.splitlines() if line.startswith("rx")}
    assert used == {"rx(1.5707963267948966)", "rx(-1.5707963267948966)", "rx(3.141592653589793)"}


@on_every_route
def test_a_tiny_angle_survives_the_text(route):  # tket#2137
    circuit = Circuit.measuring_all(1, H(0), RZ(0, 1e-10), H(0))
    source = load_backend(f"braket:{route}").program(circuit).to_qasm()
    assert machine.probabilities(machine.parse(source))[1] == pytest.approx(
        2.5e-21, rel=1e-3, abs=0
    )


@on_every_route
@pytest.mark.parametrize("gap", [0, 1e-9, 1e-5])
def test_a_nearly_degenerate_controlled_unitary(gap, route):  # qiskit#14157, qiskit#4159
    backend, basis = load_backend(f"braket:{route}"), unitary_group.rvs(4, random_state=0)
    unitary = basis * np.exp(1j * (0.7 + gap * np.arange(4))) @ basis.conj().T
    matrix = scipy.linalg.block_diag(np.eye(4), unitary)
    # Only outcomes are kept on a device, so the matrix is probed between random states and bases.
    for seed in range(3):
        state, turn = (unitary_group.rvs(8, random_state=2 * seed + k) for k in range(2))
        steps = PrepareState((0, 1, 2), state[0]), Controlled(2, Unitary((0, 1), unitary))
        circuit = Circuit.measuring_all(3, *steps, Unitary((0, 1, 2), turn))
        found = machine.probabilities(backend.lower(circuit))
        np.testing.assert_allclose(found, np.abs(turn @ matrix @ state[0]) ** 2, atol=1e-12, rtol=0)


def test_a_batch_stopped_after_one_task_of_three(braket):  # amazon-braket-sdk-python#630
    def project():
        return qdca.project([[1, 2], [3, 1]], [[1, 0], [0, 1], [1, 1]], spec, shots=100)

    spec = f"braket:{FORTE}?max_cost=25"
    braket.fail("create", [2], "ValidationException")
    with pytest.raises(SubmissionRejectedError):
        project()
    assert len(braket.tasks) == 1
    assert project().job_ids == tuple(task.arn for task in braket.tasks)
    assert len(braket.tasks) == 3


def test_one_gate_past_the_limit(braket):  # metriq-gym#685
    backend = load_backend(f"braket:{FORTE}?max_cost=9&min_fidelity=0&verbatim=false")

    def batch(gates):
        return Batch.single(Circuit.measuring_all(2, *[CX(0, 1)] * gates), 100)

    assert len(backend.plan(batch(2000), 0)) == 1
    with pytest.raises(TooLargeError, match=r"2,001 gates and .* is 2,000"):
        backend.run(batch(2001), 0)
    assert braket.calls["create"] == 0
    raised = load_backend(f"braket:{FORTE}?min_fidelity=0&max_gates=5000")
    assert len(raised.plan(batch(2001), 0)) == 1
