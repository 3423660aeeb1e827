"""A user's own `AwsDevice`, against the stand-in."""

import json

import boto3
import numpy as np
import pytest
from braket.aws import AwsDevice, AwsSession
from braket.circuits import Gate, Noise
from braket.circuits.noise_model import GateCriteria, NoiseModel
from braket.default_simulator import DensityMatrixSimulator

import qdca_core as qdca
from qdca_conformance import run_suite
from qdca_core.backends.jobs import SpendingCapError
from tests.devices.documents import CEPHEUS, REAL_FILES

MATRIX = np.array([[3.0, 0], [0, 1]])
DM1 = "arn:aws:braket:::device/quantum-simulator/amazon/dm1"


@pytest.fixture
def cepheus(braket, shared):
    """The SDK parses only a whole capability file."""
    shared(REAL_FILES[CEPHEUS])
    session = boto3.Session("own-key", "secret", region_name="us-west-1")
    bucket = {"CreateBucketConfiguration": {"LocationConstraint": "us-west-1"}}
    name = f"amazon-braket-own-{np.random.default_rng().integers(1 << 30)}"
    session.client("s3").create_bucket(Bucket=name, **bucket)
    return AwsDevice(CEPHEUS, AwsSession(session, default_bucket=name))


def test_it_is_capped_and_uses_its_own_credentials_and_bucket(cepheus, braket):
    with pytest.raises(SpendingCapError, match="max_cost"):
        qdca.project(MATRIX, [1, 0], cepheus, 100)
    assert braket.tasks == []
    samples = qdca.project(MATRIX, [1, 0], qdca.load_backend(cepheus, max_cost=1), 100)
    [task] = braket.tasks
    assert samples.raw_counts.tolist() == [[100, 0]]
    assert (braket.last_key, task.request["outputS3Bucket"]) == (
        "own-key",
        cepheus.aws_session.default_bucket(),
    )


def test_it_is_emulated_under_its_own_calibration(cepheus, braket):
    backend = qdca.load_backend(cepheus, emulate=True)
    [[right, wrong]] = qdca.project(MATRIX, [1, 0], backend, 4000, seed=0).raw_counts
    assert (backend.calibration.source, braket.tasks) == ("calibration of 2026-05-05", [])
    assert 0 < wrong < 0.1 * right


def test_it_passes_the_conformance_suite(cepheus, braket):
    braket.readout_error = 0.02
    backend = qdca.load_backend(cepheus, max_cost=500)
    assert run_suite(backend, only=["contract", "gates", "anchors"], seed=0).passed


def test_the_noise_model_of_dm1_is_sent(braket):
    document = json.loads(DensityMatrixSimulator().properties.json())
    document["service"]["deviceCost"] = {"price": 0.075, "unit": "minute"}
    braket.documents[DM1] = document

    def device(gate):
        model = NoiseModel().add_noise(Noise.TwoQubitDepolarizing(0.25), GateCriteria(gate))
        return qdca.load_backend(AwsDevice(DM1, noise_model=model), max_cost=1)

    noisy = device(Gate.CNot)
    qdca.project(MATRIX, [1, 0], noisy, 100)
    assert "#pragma braket noise two_qubit_depolarizing(0.25)" in braket.circuits[0]
    assert noisy.capabilities.noisy
    assert noisy.identity != qdca.load_backend(AwsDevice(DM1)).identity
    with pytest.raises(qdca.InputError, match="would never apply"):
        device(Gate.ISwap)
