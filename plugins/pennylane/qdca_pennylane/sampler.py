"""Backend `pennylane:NAME` for any device: gates go in and shots come out."""

import inspect
import json
from typing import Any, ClassVar

import numpy as np
import pennylane as qml

from qdca_core.api.plugin import (
    BackendError,
    Capabilities,
    EmittingBackend,
    InputError,
    Outcomes,
    choices,
    require_memory,
)
from qdca_core.ir import Batch, Circuit
from qdca_pennylane import DeviceOptions
from qdca_pennylane.devices import LOCAL_DEVICES, device_class
from qdca_pennylane.lowering import GATES, assemble

_SET_BY_QDCA = {"wires", "shots", "seed"}


class SamplerBackend(EmittingBackend[Any]):
    """Uses nothing but what every PennyLane device offers."""

    emitters: ClassVar = GATES
    packages = ("pennylane",)

    def __init__(self, device: str, options: DeviceOptions) -> None:
        self._device = device
        parameters = inspect.signature(device_class(device)).parameters
        self._local = device in LOCAL_DEVICES
        if not self._local and not options.uncapped:
            raise InputError(
                f"{device} is not known to run on this machine, and QDCA cannot limit its cost. "
                "Use the braket or qiskit plugin, or add ?uncapped=true"
            )
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        known = {"uncapped", *parameters} - _SET_BY_QDCA
        self._options = {key: _literal(text) for key, text in (options.model_extra or {}).items()}
        for key in self._options:
            if key in _SET_BY_QDCA or not (takes_any or key in known):
                raise InputError(f"pennylane:{device} has no option {key!r}. {choices(key, known)}")
        self.capabilities = Capabilities(
            seedable="seed" in parameters, noisy=not self._local, max_shots=10**6
        )

    def lower(self, circuit: Circuit) -> Any:
        return assemble(self.emit(circuit.operations), circuit.measure)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        width, measure = batch.body.num_qubits, batch.body.measure
        if self._local:
            require_memory(1 << width, f"simulating {width} qubits")
        body = self.emit(batch.body.operations)
        tapes = [
            assemble(self.emit(batch.preparation(k)) + body, measure, shots)
            for k, shots in enumerate(batch.shots)
        ]
        seeding = {"seed": seed} if self.capabilities.seedable else {}
        try:
            device = qml.device(self._device, wires=width, **seeding, **self._options)
            samples = qml.execute(tapes, device, diff_method=None)
        except Exception as error:  # a device may raise anything
            raise BackendError(f"{self._device} failed: {error}") from error
        return [Outcomes.from_bits(np.reshape(s, (-1, len(measure.qubits)))) for s in samples]


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
