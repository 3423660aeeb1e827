"""A user's own `BackendV2` or `SamplerV2`."""

import numpy as np
import pytest
from qiskit.primitives import BackendSamplerV2, BaseSamplerV2, StatevectorSampler
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import InstructionProperties
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error
from qiskit_aer.primitives import SamplerV2 as AerSampler
from qiskit_ibm_runtime import SamplerV2, server_side
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

import qdca_core as qdca
from qdca_conformance import run_suite
from qdca_core import ir
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.execution.journal.history import list_runs
from qdca_qiskit.ibm.chip import with_qubit_indices
from tests.devices.problems import TALL, TALL_ANCHORS, TALL_SHOTS

X = np.array([[3.0, 0], [0, 1], [1, 1], [0, 2]])
RING = [[k, (k + 1) % 8] for k in range(8)]  # one way only
CHECKS = ["contract", "gates", "divide.block_encoding", "anchors.fitted_tile"]
FEW_CHECKS = ["contract.measured_qubits", "contract.same_seed", "anchors.fitted_tile"]
BELL = ir.Batch.single(ir.Circuit.measuring_all(2, ir.H(0), ir.CX(0, 1)), 2000)


def generic():
    return GenericBackendV2(8, ["ecr", "rz", "sx", "x"], coupling_map=RING, seed=0)


def scrambling():
    model = NoiseModel(["cz", "rz", "sx"])
    model.add_all_qubit_quantum_error(depolarizing_error(1, 2), "cz")
    return model


def wrong_share(given):
    [result] = qdca.load_backend(given).run(BELL, 0)
    return result.counts[np.isin(result.values, (1, 2))].sum() / 2000


class Provider(GenericBackendV2):
    """Another provider's device: nothing tells where its `run` goes."""

    def run(self, circuit, shots):
        assert all(
            self.target.instruction_supported(i.name, on) for i, on in with_qubit_indices(circuit)
        )
        return super().run(circuit, shots=shots)


class OwnSampler(BaseSamplerV2):
    def run(self, pubs, *, shots=None):
        noise = NoiseModel()
        noise.add_all_qubit_readout_error(ReadoutError([[0.98, 0.02], [0.02, 0.98]]))
        return AerSampler(options={"run_options": {"noise_model": noise}}).run(pubs, shots=shots)


KINDS = {
    "generic": generic,
    "basic": BasicSimulator,
    "fake": FakeManilaV2,
    "statevector sampler": lambda: StatevectorSampler(seed=1),
    "Aer sampler": AerSampler,
    "backend sampler": lambda: BackendSamplerV2(backend=generic()),
    "IBM sampler on a fake": lambda: SamplerV2(FakeManilaV2()),
    "provider": lambda: qdca.load_backend(Provider(8, coupling_map=RING, seed=0), uncapped=True),
    "own sampler": lambda: qdca.load_backend(OwnSampler(), uncapped=True),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_passes_the_conformance_suite(kind):
    slow = kind == "IBM sampler on a fake"  # it builds the fake's noise model for each circuit
    report = run_suite(KINDS[kind](), only=FEW_CHECKS if slow else CHECKS, seed=0)
    assert report.passed, [result for result in report.results if result.status == "failed"]


@pytest.mark.parametrize("kind", ["generic", "backend sampler", "provider"])
def test_a_calibrated_object_gets_fitted_circuits_and_finds_the_anchors(kind):
    backend = qdca.load_backend(KINDS[kind]())
    assert qdca.estimate(TALL, 3, backend).fit_error > 0
    result = qdca.factor(TALL, 3, backend, max_shots=TALL_SHOTS, seed=0)
    assert (result.anchors.tolist(), result.converged) == (TALL_ANCHORS, True)
    samples = qdca.project(X, [1, 1], backend, seed=0)
    assert not np.array_equal(samples.counts, samples.raw_counts)


@pytest.mark.parametrize(
    "make", [lambda: Provider(3), OwnSampler, lambda: BackendSamplerV2(backend=Provider(3))]
)
def test_an_object_that_may_be_remote_is_refused_until_it_is_uncapped(make):
    with pytest.raises(qdca.InputError, match="uncapped=True"):
        qdca.project(X, [1, 0], make())


@pytest.mark.parametrize(
    "make",
    [
        lambda: AerSampler(options={"backend_options": {"noise_model": scrambling()}}),
        lambda: AerSampler(options={"run_options": {"noise_model": scrambling()}}),
        lambda: BackendSamplerV2(backend=AerSimulator(noise_model=scrambling())),
        lambda: BackendSamplerV2(
            backend=AerSimulator(), options={"run_options": {"noise_model": scrambling()}}
        ),
        lambda: server_side.SamplerV2(AerSimulator(), {"simulator": {"noise_model": scrambling()}}),
    ],
)
@pytest.mark.filterwarnings("ignore:The SamplerV2 class is deprecated")
def test_the_noise_behind_a_sampler_is_honoured(make):
    assert qdca.load_backend(make()).capabilities.noisy
    assert wrong_share(make()) == pytest.approx(0.5, abs=0.06)


def test_changes_to_a_fake_are_honoured():
    worn, misreading = FakeManilaV2(), FakeManilaV2()
    for pair, known in worn.target["cx"].items():
        properties = InstructionProperties(known.duration, 0.09)
        worn.target.update_instruction_properties("cx", pair, properties)
    misreading.run(qdca.circuit(X, [1, 0], misreading), shots=1)  # only then does it keep a model
    model = NoiseModel()
    model.add_all_qubit_readout_error(ReadoutError([[0.5, 0.5]] * 2))
    misreading.set_options(noise_model=model)
    assert wrong_share(worn) > wrong_share(FakeManilaV2()) + 0.025
    assert wrong_share(misreading) == pytest.approx(0.5, abs=0.06)
    names = [qdca.load_backend(fake).name for fake in (worn, FakeManilaV2(), FakeManilaV2())]
    assert names[0] != names[1] == names[2]


@pytest.mark.parametrize("wrap", [lambda backend: backend, SamplerV2], ids=["backend", "sampler"])
def test_an_ibm_device_is_journalled_and_capped(wrap, cloud):
    given = wrap(cloud.sign_in(instance="second").backend("ibm_manila"))
    with pytest.raises(SpendingCapError, match="max_cost"):
        qdca.project(X, [1, 0], given, 100)
    assert cloud.jobs == {}
    samples = qdca.project(X, [1, 0], qdca.load_backend(given, max_cost=9), 100)
    [job] = cloud.jobs.values()
    assert (samples.counts.argmax(), job["instance"], list_runs()[0].cost_usd) == (0, "second", 8)


def test_an_ibm_device_passes_the_conformance_suite(cloud):
    cloud.readout_error = 0.02
    backend = qdca.load_backend(cloud.sign_in().backend("ibm_manila"), max_cost=999)
    assert run_suite(backend, only=["contract", "anchors"], seed=0).passed


def test_an_ibm_samplers_options_are_kept_and_left_as_they_were(cloud):
    options = {"dynamical_decoupling": {"enable": True}, "environment": {"job_tags": ["mine"]}}
    sampler = SamplerV2(cloud.sign_in().backend("ibm_manila"), options)
    qdca.project(X, [1, 0], qdca.load_backend(sampler, max_cost=9), 100)
    [job] = cloud.jobs.values()
    assert ("delay" in job["circuits"][0], job["tags"][:2]) == (True, ["mine", "qdca"])
    assert (sampler.options.environment.job_tags, sampler.options.max_execution_time) == (
        ["mine"],
        None,
    )
