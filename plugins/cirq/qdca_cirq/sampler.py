"""A user's own `cirq.Sampler` as a backend."""

from contextlib import suppress
from typing import Any, ClassVar

import cirq
import numpy as np

from qdca_cirq.lowering import GATES, measurement
from qdca_cirq.options import QsimOptions, SamplerOptions
from qdca_cirq.placement import Placer
from qdca_cirq.simulator import CirqBackend
from qdca_core import ir
from qdca_core.api.plugin import (
    SAMPLE_CIRCUIT,
    Backend,
    InputError,
    Outcomes,
    ShotBackend,
    as_batch,
    imported_class,
    object_name,
    require_applied_noise,
)

_QSIM = "qsimcirq:QSimSimulator"
# A noise model is a function, so only trying it shows which gates it is on.
_COMMON_GATES = (
    *(cirq.I, cirq.X, cirq.Y, cirq.Z, cirq.H, cirq.S, cirq.T, cirq.X**0.5, cirq.rx(1)),
    *(cirq.PhasedXPowGate(phase_exponent=0.3), cirq.PhasedXZGate.from_zyz_angles(1, 1, 1)),
    *(cirq.CNOT, cirq.CZ, cirq.SWAP, cirq.ISWAP, cirq.SQRT_ISWAP, cirq.FSimGate(1, 1)),
    *(cirq.XX, cirq.YY, cirq.ZZ, cirq.ms(np.pi / 4)),
)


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
        of_a_device = isinstance(noise, cirq.devices.NoiseModelFromNoiseProperties)
        if of_a_device and not device:
            raise InputError(
                "this noise model is for a device's own qubits and gates; name the device with "
                "qdca.load_backend(sampler, device=...)"
            )
        gateset = options.gateset or (None if device or not noise else _noisy_gateset(noise))
        ideal = is_local(sampler) and noise == cirq.NO_NOISE
        placer = Placer(device, gateset) if gateset or (device and device.metadata) else None
        backend = SamplerBackend(sampler, placer, noisy=not ideal)
        if isinstance(noise, cirq.NoiseModel) and noise != cirq.NO_NOISE and not of_a_device:
            _require_applied(noise, backend.lower(SAMPLE_CIRCUIT))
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


def _noisy_gateset(noise: cirq.NoiseModel) -> cirq.CompilationTargetGateset | None:
    """The gate set whose two-qubit gate draws the most noise; None for CNOT, and on a tie."""
    pair = cirq.LineQubit.range(2)
    gatesets = {
        cirq.CNOT: None,
        cirq.CZ: cirq.CZTargetGateset(),
        cirq.SQRT_ISWAP: cirq.SqrtIswapTargetGateset(),
    }
    return gatesets[max(gatesets, key=lambda gate: _errors_on(gate(*pair), noise))]


def _require_applied(noise: cirq.NoiseModel, sample: cirq.Circuit) -> None:
    sent = [op for op in sample.all_operations() if not cirq.is_measurement(op)]
    pair = max((op.qubits for op in sent), key=len)
    common = [gate(*pair[: gate.num_qubits()]) for gate in _COMMON_GATES]
    noisy = [op for op in (*sent, *common) if _errors_on(op, noise) > 0]
    require_applied_noise(_by_name(noisy), _by_name(sent))


def _by_name(operations: list[cirq.Operation]) -> dict[str, int]:
    return {str(op.gate).partition("(")[0]: len(op.qubits) for op in operations}


def _errors_on(operation: cirq.Operation, noise: cirq.NoiseModel) -> int:
    """How many operations `noise` adds to this one or puts in its place, beyond those of idling."""

    def added(moment: cirq.Moment) -> int:
        noisy = cirq.Circuit(noise.noisy_moments([moment], operation.qubits))
        return sum(each != operation for each in noisy.all_operations())

    idling = 0
    with suppress(Exception):  # a model may refuse an empty moment, or a gate that it does not know
        idling = added(cirq.Moment())
    with suppress(Exception):
        return added(cirq.Moment(operation)) - idling
    return 0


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
