"""A user's own `cirq.Sampler` as a backend."""

from typing import Any, ClassVar

import cirq
import numpy as np

from qdca_cirq.lowering import GATES, measurement
from qdca_cirq.options import QsimOptions, SamplerOptions
from qdca_cirq.placement import Placer
from qdca_cirq.simulator import CirqBackend
from qdca_core import ir
from qdca_core.api.plugin import (
    Backend,
    InputError,
    Outcomes,
    ShotBackend,
    as_batch,
    imported_class,
    object_name,
)

_QSIM = "qsimcirq:QSimSimulator"


def adopt(sampler: cirq.Sampler, options: SamplerOptions) -> Backend[cirq.Circuit]:
    """A simulator without noise or constraints gets whole blocks; anything else gets gates."""
    for name, kind in (("device", cirq.Device), ("gateset", cirq.CompilationTargetGateset)):
        if not isinstance(value := getattr(options, name), kind | None):
            raise InputError(f"{name} must be a cirq.{kind.__name__}, not {value!r}")
    layers = _layers(sampler)
    device = options.device or next(filter(None, map(_device_of, layers)), None)
    noise = getattr(layers[-1], "noise", None)
    backend: Backend[cirq.Circuit]
    if _is_simulator(sampler) and noise == cirq.NO_NOISE and not (device or options.gateset):
        backend = _engine(sampler)
    else:
        if isinstance(noise, cirq.devices.NoiseModelFromNoiseProperties) and not device:
            raise InputError(
                "this noise model is for a device's own qubits and gates; name the device with "
                "qdca.load_backend(sampler, device=...)"
            )
        gateset = options.gateset or (None if device else _noisy_gateset(noise))
        ideal = is_local(sampler) and noise == cirq.NO_NOISE
        placer = Placer(device, gateset) if gateset or (device and device.metadata) else None
        backend = SamplerBackend(sampler, placer, noisy=not ideal)
    # Other noise models, and devices, do not show their parameters.
    described = noise == cirq.NO_NOISE or type(noise) is cirq.ConstantQubitNoiseModel
    known = _is_simulator(sampler) and described and not device
    backend.spec = object_name(sampler, (noise, options.gateset) if known else None)
    return backend


def is_local(sampler: cirq.Sampler) -> bool:
    return _is_simulator(_layers(sampler)[-1])


def _is_simulator(sampler: object) -> bool:
    """By its exact class, as a subclass may send its circuits anywhere."""
    return type(sampler) in (cirq.Simulator, cirq.DensityMatrixSimulator, imported_class(_QSIM))


def _layers(sampler: Any) -> list[Any]:
    """`sampler`, then what it hands its circuits on to, through the wrappers of `cirq_google`."""
    if type(sampler) is imported_class("cirq_google:ProcessorSampler"):
        return [sampler, *_layers(sampler.processor)]
    wrappers = "cirq_google.engine:SimulatedLocalProcessor", "cirq_google:ValidatingSampler"
    if type(sampler) in map(imported_class, wrappers):
        return [sampler, *_layers(sampler._sampler)]
    return [sampler]


def _device_of(layer: Any) -> cirq.Device | None:
    device = layer.get_device() if hasattr(layer, "get_device") else getattr(layer, "_device", None)
    constrains = isinstance(device, cirq.Device) and device != cirq.UNCONSTRAINED_DEVICE
    return device if constrains else None


def _engine(simulator: Any) -> Backend[cirq.Circuit]:
    if type(simulator) is not imported_class(_QSIM):
        mixed = isinstance(simulator, cirq.DensityMatrixSimulator)
        return CirqBackend(*((None, simulator) if mixed else (simulator, None)))
    from qdca_cirq.qsim import QsimBackend

    return QsimBackend(QsimOptions(), simulator)


def _noisy_gateset(noise: cirq.NoiseModel | None) -> cirq.CompilationTargetGateset | None:
    """The gate set whose two-qubit gate draws the most noise; None for CNOT, and on a tie."""
    if noise is None:
        return None
    pair = cirq.LineQubit.range(2)

    def channels(gate: cirq.Gate) -> int:
        noisy = cirq.Circuit(noise.noisy_moments([cirq.Moment(gate(*pair))], pair))
        return len(list(noisy.all_operations()))

    gatesets = {
        cirq.CNOT: None,
        cirq.CZ: cirq.CZTargetGateset(),
        cirq.SQRT_ISWAP: cirq.SqrtIswapTargetGateset(),
    }
    return gatesets[max(gatesets, key=channels)]


class SamplerBackend(ShotBackend[cirq.Circuit]):
    """Uses nothing but `run_batch`, so the sampler applies its own noise and takes the shots."""

    emitters: ClassVar = {kind: GATES[kind] for kind in ir.GATES}
    packages = ("cirq-core",)

    def __init__(self, sampler: cirq.Sampler, placer: Placer | None, noisy: bool) -> None:
        qubits = len(placer.qubits) if placer and placer.qubits else None
        super().__init__(local=is_local(sampler), noisy=noisy, max_qubits=qubits)
        self._sampler, self._placer = sampler, placer

    def lower(self, circuit: ir.Circuit) -> cirq.Circuit:
        return self._circuits(as_batch(circuit))[0]

    def take_shots(self, batch: ir.Batch, seed: int) -> list[Outcomes]:
        results = self._sampler.run_batch(self._circuits(batch), repetitions=list(batch.shots))
        keys = [key for key in ("row", "reject") if getattr(batch.body.measure, key)]
        return [
            Outcomes.from_bits(np.hstack([result.measurements[key][:, ::-1] for key in keys]))
            for (result,) in results
        ]

    def _circuits(self, batch: ir.Batch) -> list[cirq.Circuit]:
        if self._placer:
            return self._placer.circuits(batch)
        ending = [*cirq.Circuit(self.emit(batch.body.operations)), measurement(batch.body.measure)]
        starts = (cirq.Circuit(self.emit(batch.preparation(k))) for k in range(len(batch)))
        return [cirq.Circuit.from_moments(*start, *ending) for start in starts]
