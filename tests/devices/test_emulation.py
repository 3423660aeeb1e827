"""`emulate=true`: the noise of Braket's own emulator, with no account and no network."""

import json
import socket

import numpy as np
import pytest
from braket.circuits import Circuit as BraketCircuit
from braket.circuits.measure import Measure as BraketMeasure
from braket.default_simulator import DensityMatrixSimulation
from braket.default_simulator.gate_operations import Unitary
from braket.default_simulator.noise_operations import Kraus
from braket.emulation.local_emulator import LocalEmulator

import qdca_core as qdca
from qdca_braket.devices.catalogue import PROFILES
from qdca_braket.devices.emulator import noisy_probabilities
from qdca_braket.devices.profile import parse_capabilities
from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir import Batch, Circuit
from tests.devices.documents import CEPHEUS, FORTE, GARNET, REAL_FILES, own_documents
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS, centred, random_circuit

EMULATED = ["braket:ionq/Forte-1?emulate=true", "braket:rigetti/Cepheus-1-108Q?emulate=true"]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it opened a connection"))


def one_at_a_time(noisy: BraketCircuit, qubits):
    """Each gate and channel that Braket's emulator put in the circuit, on Braket's engine."""
    simulation = DensityMatrixSimulation(len(qubits), 0)
    for step in noisy.instructions:
        if hasattr(step.operator, "to_matrix") and not isinstance(step.operator, BraketMeasure):
            matrix = step.operator.to_matrix()
            kind = Kraus if isinstance(matrix, list) else Unitary
            simulation.evolve([kind([qubits[::-1].index(q) for q in step.target], matrix)])
    return simulation.probabilities


@pytest.mark.parametrize("arn", REAL_FILES)
def test_the_noise_is_that_of_brakets_emulator(arn, shared):
    path = shared(REAL_FILES[arn])
    theirs = LocalEmulator.from_json(path.read_text())
    backend = load_backend(f"braket:{arn}?emulate=true&calibration={path}")
    for width in (1, 3, 4):
        circuit = random_circuit(width, 25, np.random.default_rng(width))
        program = backend.program(circuit)
        expected = one_at_a_time(theirs.transform(backend.lower(circuit)), program.qubits)
        found = noisy_probabilities(program, backend.calibration)
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("spec", EMULATED)
@pytest.mark.parametrize("shape", [(4, 4), (8, 4)])
def test_the_longest_row_is_the_most_frequent_nine_times_in_ten(spec, shape):
    backend, rng, hits = load_backend(spec), np.random.default_rng(5), 0
    for seed in range(40):
        matrix, longest = centred(*shape, rng)
        counts = qdca.project(matrix, [matrix[longest]], backend, shots=1000, seed=seed).counts[0]
        hits += counts[longest] > np.delete(counts, longest).max()
    assert hits >= 36


@pytest.mark.parametrize("spec", [*EMULATED, "qiskit:fake_torino", "uniform"])
def test_factor_finds_the_anchors_unless_the_samples_are_random(spec):
    result = qdca.factor(TALL, 3, backend=spec, max_shots=TALL_SHOTS, seed=0)
    assert (result.anchors.tolist() == TALL_ANCHORS) == result.converged == (spec != "uniform")


def test_the_seed_decides_the_shots():
    matrix, _ = centred(4, 4, np.random.default_rng(0))
    first, again, other = (
        qdca.project(matrix, matrix[:2], EMULATED[0], shots=6000, seed=seed) for seed in (1, 1, 2)
    )
    assert first.circuits == 4  # Forte takes at most 5,000 shots at a time
    assert np.array_equal(first.counts, again.counts)
    assert not np.array_equal(first.counts, other.counts)


@pytest.mark.parametrize("arn", [FORTE, CEPHEUS])
def test_built_in_profiles_agree_with_the_real_files(arn, shared):
    real = parse_capabilities(arn, shared(REAL_FILES[arn]).read_bytes())
    ours = PROFILES[real.name]
    for name in ("qubits", "edges", "shots", "price_per_shot", "set_circuits", "set_shots"):
        assert getattr(ours, name) == getattr(real, name), name
    assert real.calibration.date.startswith(ours.calibration.date)
    assert (ours.calibration.nominal, real.calibration.nominal) == (True, False)
    assert ours.native_gates <= real.native_gates
    assert ours.supported_gates <= real.supported_gates
    for kind in ("one_qubit_errors", "two_qubit_errors", "readout_errors"):
        medians = (np.median(list(getattr(p.calibration, kind).values())) for p in (ours, real))
        assert next(medians) == pytest.approx(next(medians), rel=0.01)


@pytest.mark.parametrize("whole_reply", [True, False])
def test_a_saved_reply_or_a_json_string_is_a_calibration_too(whole_reply, tmp_path):
    path, text = tmp_path / "reply.json", json.dumps(own_documents()[GARNET])
    # As Windows PowerShell saves the output of a command.
    path.write_text(
        json.dumps({"deviceCapabilities": text} if whole_reply else text), encoding="utf-16"
    )
    backend = load_backend(f"braket:{GARNET}?emulate=true&calibration={path}")
    assert backend.capabilities.max_shots == 20_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expecting value"),
        ("[]", "not laid out"),
        ("{}", "no 'service'"),
        (json.dumps(own_documents()[CEPHEUS]), "from rigetti, not from ionq"),
        (json.dumps(own_documents()[FORTE]).replace("0.9925", "99.25"), "fidelity of 99.25"),
        (json.dumps(own_documents()[FORTE]).replace('"shot"', '"hour"'), "per hour"),
        (None, "No such file"),
    ],
    ids=["empty", "list", "object", "other device", "percent", "unit", "missing"],
)
def test_a_bad_calibration_names_its_fault(text, cause, tmp_path):
    if text is not None:
        (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_backend(f"braket:{FORTE}?emulate=true&calibration={tmp_path / 'c.json'}")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (f"{GARNET}?emulate=true", "calibration=FILE"),
        ("amazon/sv1?emulate=true", "no noise"),
        ("ionq/Forte-1?emulate=true&verbatim=false", "only native circuits"),
        ("arn:nonsense", "not a device ARN"),
        ("ionq/forte-1", "Did you mean braket:ionq/Forte-1"),
    ],
)
def test_a_bad_config_string_names_its_fault(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_backend(f"braket:{spec}")


@pytest.mark.parametrize(("spec", "price"), list(zip(EMULATED, (16.6, 0.385), strict=True)))
def test_an_emulation_states_the_devices_price_and_spends_nothing(spec, price):
    backend = load_backend(spec)
    assert backend.tariff.quote([100], [100]).usd == pytest.approx(price)
    assert not backend.capabilities.paid


def test_too_many_qubits_are_refused():
    with pytest.raises(TooLargeError, match="at most 11 qubits"):
        load_backend(EMULATED[0]).run(Batch.single(Circuit.measuring_all(12), 100), 0)


@pytest.mark.parametrize(
    ("device", "per_shot"), [("ionq/Forte-1", 0.08), ("rigetti/Cepheus-1-108Q", 0.000425)]
)
def test_estimates_are_offline(device, per_shot, cli, tmp_path):
    np.save(tmp_path / "x.npy", centred(8, 4, np.random.default_rng(0))[0] + 1)
    done = cli(
        "estimate", tmp_path / "x.npy", "--rank", 3, "--backend", f"braket:{device}", "--json"
    )
    estimate = json.loads(done.out)
    assert estimate["method"] == "block-encoding"
    assert estimate["cost_usd"] == pytest.approx(
        0.3 * estimate["tasks"] + per_shot * estimate["shots"]
    )
