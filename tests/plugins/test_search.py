"""`factor` finds anchors on each simulator, within a budget on which random bits do not."""

import cirq
import pennylane as qml
import pytest
from braket.devices import LocalSimulator
from qiskit_aer import AerSimulator

import qdca_core as qdca
from qdca_core.api.estimator import QDCA
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS
from tests.plugins.own_objects import NOISY
from tests.plugins.test_conformance import SIMULATORS
from tests.plugins.test_noise import VENDORS


def found(backend):
    result = qdca.factor(TALL, 3, backend=backend, max_shots=TALL_SHOTS, seed=0)
    return sorted(result.anchors) == TALL_ANCHORS


def assert_found_by_the_samples(backend, monkeypatch):
    backend = qdca.load_backend(backend)
    assert found(backend)
    monkeypatch.setattr(backend, "run", qdca.load_backend("uniform").run)
    assert not found(backend)


@pytest.mark.parametrize(
    "spec", [*SIMULATORS, *(f"{vendor}?two_qubit_error=0.005" for vendor in VENDORS)]
)
def test_a_config_string(spec, monkeypatch):
    assert_found_by_the_samples(spec, monkeypatch)


@pytest.mark.parametrize("vendor", ["aer", "cirq", "pennylane", "braket"])
def test_a_noisy_object(vendor, monkeypatch):
    assert_found_by_the_samples(NOISY[vendor](0.002), monkeypatch)


def test_every_entry_point_takes_an_object():
    assert found(AerSimulator())
    model = QDCA(3, backend=cirq.Simulator(), max_shots=TALL_SHOTS, random_state=0).fit(TALL)
    assert sorted(model.anchors_) == TALL_ANCHORS
    assert qdca.estimate(TALL, 3, backend=LocalSimulator()).shots > 0
    assert qdca.resources(TALL[:8], qml.device("default.qubit")).two_qubit_gates > 0
