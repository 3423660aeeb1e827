"""Any PennyLane device, by name or as the user's own object: gates go in and shots come out."""

import inspect
import json
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar

import pennylane as qml

from qdca_core import ir
from qdca_core.api.plugin import (
    SAMPLE_CIRCUIT,
    InputError,
    Outcomes,
    ShotBackend,
    choices,
    object_name,
    require_applied_noise,
)
from qdca_pennylane.devices import LOCAL_DEVICES, device_class, is_ideal, is_local
from qdca_pennylane.lowering import BLOCKS, GATES, assemble
from qdca_pennylane.options import DeviceOptions

_SET_BY_QDCA = {"wires", "shots", "seed"}
# A noise model is a function, so only trying it shows which gates it is on.
_COMMON_GATES = (
    *(qml.Identity, qml.X, qml.Y, qml.Z, qml.Hadamard, qml.S, qml.T, qml.SX),
    *(qml.RX, qml.RY, qml.RZ, qml.PhaseShift, qml.Rot, qml.U3),
    *(qml.CNOT, qml.CZ, qml.CY, qml.SWAP, qml.ISWAP, qml.SISWAP, qml.ECR),
    *(qml.CRX, qml.CRY, qml.CRZ, qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.IsingXY),
)


class _DeviceBackend(ShotBackend[Any]):
    """Uses nothing but what every PennyLane device offers."""

    emitters: ClassVar = GATES
    packages = ("pennylane",)

    @abstractmethod
    def device(self, width: int, seed: int) -> Any:
        """The device to run on, with at least `width` wires."""

    def lower(self, circuit: ir.Circuit) -> Any:
        return assemble(self.emit(circuit.operations), circuit.measure)

    def take_shots(self, batch: ir.Batch, seed: int) -> list[Outcomes]:
        device, body = self.device(batch.body.num_qubits, seed), self.emit(batch.body.operations)
        # Counts, since Braket's devices refuse `qml.sample` without an observable.
        counts = [qml.counts(wires=batch.body.measure.qubits)]
        tapes = [
            qml.tape.QuantumScript(self.emit(batch.preparation(k)) + body, counts, shots)
            for k, shots in enumerate(batch.shots)
        ]
        results = qml.execute(_on_wires_of(device, tapes), device, diff_method=None)
        return list(map(_outcomes, results))


class NamedDeviceBackend(_DeviceBackend):
    """Backend `pennylane:NAME`, which makes a device for each batch."""

    def __init__(self, name: str, options: DeviceOptions) -> None:
        parameters = inspect.signature(device_class(name)).parameters
        local = name in LOCAL_DEVICES
        if not local and not options.uncapped:
            raise InputError(
                f"{name} is not known to run on this machine, and QDCA cannot limit its cost. "
                "Use the braket or qiskit plugin, or add ?uncapped=true"
            )
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        known = {"uncapped", *parameters} - _SET_BY_QDCA
        self._name = name
        self._options = {key: _literal(text) for key, text in (options.model_extra or {}).items()}
        for key in self._options:
            if key in _SET_BY_QDCA or not (takes_any or key in known):
                raise InputError(f"pennylane:{name} has no option {key!r}. {choices(key, known)}")
        super().__init__(local=local, noisy=not local, seedable="seed" in parameters)

    def device(self, width: int, seed: int) -> Any:
        seeding = {"seed": seed} if self.capabilities.seedable else {}
        return qml.device(self._name, wires=width, **seeding, **self._options)


class OwnDeviceBackend(_DeviceBackend):
    """The user's device, on its first wires. One known to have no noise gets whole matrices."""

    emitters: ClassVar = {**GATES, ir.Unitary: BLOCKS[ir.Unitary]}

    def __init__(self, device: Any) -> None:
        wires = len(device.wires) if device.wires else None
        super().__init__(local=is_local(device), noisy=not is_ideal(device), max_qubits=wires)
        self._device = device
        errors = _errors_by_gate(device) if self.local and self.capabilities.noisy else {}
        self._uses_cz = errors.get(qml.CZ, 0) > errors.get(qml.CNOT, 0)
        require_applied_noise(
            {kind.__name__: kind.num_wires or 1 for kind, count in errors.items() if count > 0},
            {type(op).__name__: len(op.wires) for op in self.emit(SAMPLE_CIRCUIT.operations)},
        )
        self.spec = object_name(device, () if is_ideal(device) else None)

    def accepts(self, operation: ir.Operation) -> bool:
        allowed = isinstance(operation, ir.Gate) or not self.capabilities.noisy
        return allowed and super().accepts(operation)

    def emit(self, operations: Iterable[ir.Operation]) -> list[Any]:
        gates = super().emit(operations)
        return [part for gate in gates for part in _with_cz(gate)] if self._uses_cz else gates

    def lower(self, circuit: ir.Circuit) -> Any:
        return _on_wires_of(self._device, [super().lower(circuit)])[0]

    def device(self, width: int, seed: int) -> Any:
        return self._device


def _errors_by_gate(device: Any) -> dict[Any, int]:
    """For each common gate that the device keeps whole, how many operations it adds to that."""
    width, pipeline = min(2, len(device.wires or range(2))), device.preprocess()[0]

    def processed(*gates: Any) -> list[Any]:
        tape = qml.tape.QuantumScript(gates, [qml.counts(wires=range(width))], 1)
        return list(pipeline(_on_wires_of(device, [tape]))[0][0].operations)

    errors, for_readout = {}, len(processed())
    for kind in _COMMON_GATES:
        with suppress(Exception):  # the device, or its model, may refuse a gate
            gate = kind(*[1.0] * kind.num_params, wires=range(kind.num_wires or 1))
            if kind in map(type, operations := processed(gate)):
                errors[kind] = len(operations) - for_readout - 1
    return errors


def _with_cz(gate: Any) -> list[Any]:
    if not isinstance(gate, qml.CNOT):
        return [gate]
    return [qml.Hadamard(gate.wires[1]), qml.CZ(gate.wires), qml.Hadamard(gate.wires[1])]


def _on_wires_of(device: Any, tapes: list[Any]) -> list[Any]:
    labels = {k: label for k, label in enumerate(device.wires or ()) if label != k}
    return list(qml.map_wires(tapes, labels)[0]) if labels else tapes


def _outcomes(counts: dict[str, int]) -> Outcomes:
    """PennyLane writes the first wire on the left."""
    return Outcomes.from_counts({int(bits[::-1], 2): count for bits, count in counts.items()})


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
