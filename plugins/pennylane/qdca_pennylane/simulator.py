"""Backend `pennylane`: the devices that return a state vector or exact probabilities."""

from typing import Any, ClassVar

import numpy as np
import pennylane as qml
import scipy.sparse

from qdca_core import ir
from qdca_core.api.plugin import (
    EngineBackend,
    Evolver,
    reversed_bits,
    simulator_capabilities,
)
from qdca_core.ir import Array
from qdca_pennylane.devices import device_class
from qdca_pennylane.lowering import BLOCKS, GATES, assemble

_DEFAULT, _MIXED = "lightning.qubit", "default.mixed"


class SimulatorBackend(EngineBackend[Any]):
    """With no device named: lightning.qubit, or default.mixed for a circuit that resets qubits."""

    emitters: ClassVar = {**GATES, **BLOCKS}
    packages = ("pennylane", "pennylane-lightning")

    def __init__(self, device: str = "", c_dtype: str | None = None) -> None:
        self._name = device or _DEFAULT
        self._device = device_class(self._name)
        self._options = {"c_dtype": np.dtype(c_dtype).type} if c_dtype else {}
        self.capabilities = simulator_capabilities(
            single=c_dtype == "complex64",
            exact_states=device != _MIXED,
            reset=device in ("", _MIXED),
        )

    def lower(self, circuit: ir.Circuit) -> Any:
        return assemble(self.emit(circuit.operations), circuit.measure)

    def evolver(self, gates: list[Any], width: int) -> Evolver:
        device, wires = self._device(wires=width, **self._options), range(width)
        if self._name == _DEFAULT:
            gates = [native for gate in gates for native in _for_lightning(gate)]
        else:
            gates = device.preprocess()[0]([qml.tape.QuantumScript(gates)])[0][0].operations
        dtype = self._options.get("c_dtype", complex)

        def evolve(state: Array) -> Array:
            start = qml.StatePrep(reversed_bits(state).astype(dtype, copy=False), wires)
            tape = qml.tape.QuantumScript([start, *gates], [qml.state()])
            return reversed_bits(device.execute(tape))

        return evolve

    def mixed_probabilities(self, gates: list[Any], width: int) -> Array:
        tape = qml.tape.QuantumScript(gates, [qml.probs(wires=range(width)[::-1])])
        device = device_class(_MIXED)(wires=width)
        return np.asarray(qml.execute([tape], device, diff_method=None)[0])


def _for_lightning(gate: Any) -> list[Any]:
    """The gate in a form that lightning.qubit applies in about one pass over the state."""
    if isinstance(gate, qml.DiagonalQubitUnitary):
        return [qml.QubitUnitary(scipy.sparse.diags(gate.data[0], format="csr"), gate.wires)]
    return [gate]
