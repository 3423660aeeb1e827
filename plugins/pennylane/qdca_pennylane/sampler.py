"""Backend `pennylane:NAME` for any device: gates go in and shots come out."""

import inspect
import json
import re
from fnmatch import fnmatchcase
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
from qdca_pennylane.devices import device_class
from qdca_pennylane.lowering import GATES, assemble

_CLOUD = ("*.aws.*", "*.qpu", "*.remote", "*.ibmq*", "aqt.*", "honeywell.*", "ionq.*", "*.pasqal")
_ACCOUNT = re.compile(r"token|api_?key|password|credential|account|provider|_arn|url|host|remote")
_SET_BY_QDCA = {"wires", "shots", "seed"}


class SamplerBackend(EmittingBackend[Any]):
    """Uses nothing but what every PennyLane device offers."""

    emitters: ClassVar = GATES
    packages = ("pennylane",)

    def __init__(self, device: str, options: DeviceOptions) -> None:
        self._device = device
        self._remote = _is_remote(device)
        if self._remote and not options.uncapped:
            raise InputError(
                f"{device} is a cloud device, whose cost QDCA cannot limit through PennyLane. "
                "Use the braket or qiskit plugin, or add ?uncapped=true"
            )
        parameters = inspect.signature(device_class(device)).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        known = {"uncapped", *parameters} - _SET_BY_QDCA
        self._options = {key: _literal(text) for key, text in (options.model_extra or {}).items()}
        for key in self._options:
            if key in _SET_BY_QDCA or not (takes_any or key in known):
                raise InputError(f"pennylane:{device} has no option {key!r}. {choices(key, known)}")
        self.capabilities = Capabilities(
            seedable="seed" in parameters, noisy=self._remote, max_shots=10**6
        )

    def lower(self, circuit: Circuit) -> Any:
        return assemble(self.emit(circuit.operations), circuit.measure)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        width, measure = batch.body.num_qubits, batch.body.measure
        if not self._remote:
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


def _is_remote(device: str) -> bool:
    """By its name or, for one that we have not heard of, by its taking an account or an address."""
    if any(fnmatchcase(device, pattern) for pattern in _CLOUD):
        return True
    constructors = (vars(kind).get("__init__") for kind in device_class(device).__mro__)
    parameters = (name for c in constructors if c for name in inspect.signature(c).parameters)
    return any(_ACCOUNT.search(name.lower()) for name in parameters)


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
