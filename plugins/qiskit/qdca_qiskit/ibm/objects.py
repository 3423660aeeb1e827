"""A user's own `BackendV2` or `SamplerV2` as a backend."""

import copy
from dataclasses import astuple, replace
from typing import Any, ClassVar

from qiskit import QuantumCircuit
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_aer.primitives import SamplerV2 as AerSampler

from qdca_core.api.plugin import (
    SAMPLE_CIRCUIT,
    Backend,
    InputError,
    Outcomes,
    Resources,
    ShotBackend,
    batch_seeds,
    imported_class,
    object_name,
)
from qdca_core.ir import Batch, Circuit, Qubits
from qdca_qiskit.aer_object import TranspilingAer, require_applied, restricted_noise
from qdca_qiskit.ibm.chip import Chip, ChipBackend, counted, sampled_outcomes
from qdca_qiskit.ibm.options import FAKE, IBM_BACKEND, IBM_SAMPLERS, ChipOptions


def adopt(given: Any, options: Any) -> Backend[QuantumCircuit]:
    """IBM's devices are journalled and capped. An unaltered fake is simulated as `fake_*` is."""
    device = _device_of(given)
    if _is_a(given, IBM_BACKEND, *IBM_SAMPLERS) and _is_a(device, IBM_BACKEND):
        return _adopt_ibm_device(given, device, options)
    if ignored := sorted(options.model_fields_set - {*ChipOptions.model_fields, "usd_per_minute"}):
        raise InputError(
            f"{', '.join(ignored)} would have no effect: the sampler is not on a device"
        )
    if _is_a(given, FAKE) and is_local(given) and _is_unaltered(given):
        return _adopt_fake(given, options)
    backend = (BackendObject if given is device else SamplerObject)(given, options)
    backend.spec = object_name(given)
    return backend


def _adopt_ibm_device(given: Any, device: Any, options: Any) -> Backend[QuantumCircuit]:
    from qiskit_ibm_runtime import SamplerV2

    from qdca_qiskit.ibm.runtime import RuntimeDevice

    backend = RuntimeDevice(device.name, options, SamplerV2(device) if given is device else given)
    target, _, settings = backend.identity.partition(" ")
    backend.spec = f"{target} by {object_name(given, settings)}" if settings else target
    return backend


def _adopt_fake(fake: Any, options: Any) -> Backend[QuantumCircuit]:
    from qdca_qiskit.ibm.fake import FakeDevice

    backend, target = FakeDevice(Chip(fake), options), fake.target
    decay = target.durations().duration_by_name_qubits, target.qubit_properties
    backend.spec = object_name(fake, (astuple(backend.chip.calibration), decay, options))
    return backend


def is_local(given: Any) -> bool:
    """By the code that runs its circuits, as a subclass may send them anywhere."""
    fake, *samplers = map(imported_class, (FAKE, *IBM_SAMPLERS))
    simulators = (AerSimulator, BasicSimulator, GenericBackendV2, fake)
    if type(given) in (StatevectorSampler, AerSampler, BackendSamplerV2, *samplers):
        given = _device_of(given)
    return any(kind and type(given).run is kind.run for kind in simulators)


class BackendObject(ChipBackend, ShotBackend[QuantumCircuit]):
    """Transpiles for the backend's target, and calls its own `run`."""

    emitters: ClassVar = TranspilingAer.emitters
    packages = ("qiskit", "qiskit-aer")

    def __init__(self, backend: Any, options: ChipOptions) -> None:
        self.use(Chip(backend), options)
        calibration, local = self.chip.calibration, is_local(backend)
        rates = (
            calibration.one_qubit_errors,
            calibration.two_qubit_errors,
            calibration.readout_errors,
        )
        if not (reported := any(any(errors.values()) for errors in rates)):
            self.calibration = None
        super().__init__(
            local=local,
            noisy=reported or not local or _noise_model(backend) is not None,
            seedable=local,
            max_qubits=len(calibration.neighbours),
        )
        if local and (noise := _noise_model(backend)) is not None:
            require_applied(noise, self.lower(SAMPLE_CIRCUIT))

    def take_shots(self, batch: Batch, seed: int) -> list[Outcomes]:
        backend, jobs = self.chip.backend, []
        circuits, seeds = self.checked_circuits(batch), batch_seeds(seed, len(batch))
        for circuit, shots, own in zip(circuits, batch.shots, seeds, strict=True):
            settings: dict[str, Any] = {"seed_simulator": own} if self.local else {}
            if self.local and (noise := _noise_model(backend)) is not None:
                settings["noise_model"] = restricted_noise(noise, [circuit])
            jobs.append(backend.run(circuit, shots=shots, **settings))
        return [counted(job.result().get_counts()) for job in jobs]


class SamplerObject(ShotBackend[QuantumCircuit]):
    """Transpiles for the backend behind the sampler, and calls the sampler's own `run`."""

    emitters: ClassVar = TranspilingAer.emitters
    packages = BackendObject.packages

    def __init__(self, sampler: Any, options: ChipOptions) -> None:
        self._sampler, device, local = sampler, _device_of(sampler), is_local(sampler)
        aer = isinstance(device, AerSimulator)
        self._inner = TranspilingAer(device) if aer else BackendObject(device, options)
        self.calibration, self.min_fidelity = self._inner.calibration, options.min_fidelity
        inner = self._inner.capabilities
        super().__init__(
            local=local,
            noisy=inner.noisy or not local,
            seedable=local,
            max_qubits=inner.max_qubits,
        )

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        return self._inner.lower(circuit)

    def resources(self, circuit: Circuit) -> Resources | None:
        return self._inner.resources(circuit)

    def measured_qubits(self, batch: Batch) -> Qubits | None:
        return self._inner.measured_qubits(batch)

    def take_shots(self, batch: Batch, seed: int) -> list[Outcomes]:
        jobs, seeds = [], batch_seeds(seed, len(batch))
        for k, shots in enumerate(batch.shots):
            sampler = _seeded(self._sampler, seeds[k]) if self.local else self._sampler
            jobs.append((sampler.run([self.lower(batch.circuit(k))], shots=shots), shots))
        return [sampled_outcomes(job.result()[0].data, shots) for job, shots in jobs]


def _is_a(given: Any, *paths: str) -> bool:
    return isinstance(given, tuple(filter(None, map(imported_class, paths))))


def _device_of(given: Any) -> Any:
    """The backend itself, or that behind a sampler. One that names none takes any gate."""
    if isinstance(given, BackendV2):
        return given
    device = given._backend if isinstance(given, AerSampler) else getattr(given, "backend", None)
    device = device() if callable(device) else device
    if not isinstance(device, BackendV2):
        return BasicSimulator()
    if (overrides := _overrides(given)) and hasattr(device.options, "noise_model"):
        device = copy.deepcopy(device)
        device.set_options(**overrides)
    return device


def _overrides(sampler: Any) -> dict[str, Any]:
    """The options of its backend that a sampler replaces in each run, such as the noise model."""
    options: Any = getattr(sampler, "options", None)
    if isinstance(sampler, AerSampler):
        return dict(options.run_options)
    if isinstance(sampler, BackendSamplerV2):
        model = (options.run_options or {}).get("noise_model")
    else:
        model = getattr(getattr(options, "simulator", None), "noise_model", None)
    return {"noise_model": model} if isinstance(model, NoiseModel) else {}


def _noise_model(backend: Any) -> Any:
    return getattr(backend.options, "noise_model", None)


def _is_unaltered(fake: Any) -> bool:
    return dict(fake.options) == dict(fake._default_options()) and fake.sim is None


def _seeded(sampler: Any, seed: int) -> Any:
    """A copy that follows our seed. With a fixed one of its own, its samples would repeat."""
    seeded = copy.copy(sampler)
    if isinstance(sampler, StatevectorSampler | AerSampler):
        seeded._seed = seed
    elif isinstance(sampler, BackendSamplerV2):
        seeded._options = replace(sampler.options, seed_simulator=seed)
    else:
        seeded = type(sampler)(sampler.mode or sampler.backend(), copy.deepcopy(sampler.options))
        seeded.options.simulator.seed_simulator = seed
    return seeded
