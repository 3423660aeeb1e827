"""Backend `pennylane`: the devices that return a state vector or exact probabilities."""

from functools import lru_cache
from itertools import groupby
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

_DEFAULT, _WITH_BLAS, _MIXED = "lightning.qubit", "default.qubit", "default.mixed"
_WIDE_MATRIX = 6  # qubits
_SMALL_STATE = 12  # qubits, up to which the number of gates matters more than their width


def _fourier(block: ir.QFT) -> Any:
    forward = qml.QFT(block.qubits[::-1])
    return qml.adjoint(forward) if block.adjoint else forward


class SimulatorBackend(EngineBackend[Any]):
    """With no device named: lightning.qubit, but default.qubit for wide matrices, and
    default.mixed for a circuit that resets qubits."""

    emitters: ClassVar = {**GATES, **BLOCKS, ir.QFT: _fourier}
    widest: ClassVar = {**EngineBackend.widest, ir.QFT: 6}  # some devices build its matrix
    packed_qubits = 16
    packages = ("pennylane", "pennylane-lightning")

    def __init__(self, device: str = "", c_dtype: str | None = None) -> None:
        device_class(device or _DEFAULT)  # to refuse one that is not installed
        self._name = device
        self._options = {"c_dtype": np.dtype(c_dtype).type} if c_dtype else {}
        self.capabilities = simulator_capabilities(
            single=c_dtype == "complex64",
            exact_states=device != _MIXED,
            reset=device in ("", _MIXED),
        )

    def lower(self, circuit: ir.Circuit) -> Any:
        return assemble(self.emit(circuit.operations), circuit.measure)

    def evolver(self, gates: list[Any], width: int) -> Evolver:
        devices: dict[str, Any] = {}
        runs = []
        for name, run in groupby(gates, self._device_for):
            options = {} if name == _WITH_BLAS else self._options
            if name not in devices:
                devices[name] = device_class(name)(wires=width, **options)
            native = _native(list(run), devices[name], width)
            runs.append((devices[name], options.get("c_dtype", complex), native))

        def evolve(state: Array) -> Array:
            state = reversed_bits(state)
            for device, dtype, native in runs:
                start = qml.StatePrep(state.astype(dtype, copy=False), range(width))
                state = device.execute(qml.tape.QuantumScript([start, *native], [qml.state()]))
            return reversed_bits(state)

        return evolve

    def _device_for(self, gate: Any) -> str:
        """default.qubit multiplies by BLAS, which on a wide matrix beats Lightning's loop."""
        wide = gate.name == "QubitUnitary" and len(gate.wires) >= _WIDE_MATRIX
        return self._name or (_WITH_BLAS if wide else _DEFAULT)

    def mixed_probabilities(self, gates: list[Any], width: int) -> Array:
        tape = qml.tape.QuantumScript(gates, [qml.probs(wires=range(width)[::-1])])
        device = device_class(_MIXED)(wires=max(width, 3))
        return np.asarray(qml.execute([tape], device, diff_method=None)[0])

    def channel(self, kraus: Array, qubits: ir.Qubits) -> Any:
        # default.mixed applies a channel on three wires several times faster than one on two.
        spare = min({0, 1, 2}.difference(qubits))
        wider = (np.eye(2)[:, None, :, None] * kraus[:, None, :, None]).reshape(-1, 8, 8)
        return qml.QubitChannel(list(wider), (spare, *qubits[::-1]))


def _native(gates: list[Any], device: Any, width: int) -> list[Any]:
    if device.name == _DEFAULT:
        return [native for gate in gates for native in _for_lightning(gate, width)]
    return list(device.preprocess()[0]([qml.tape.QuantumScript(gates)])[0][0].operations)


def _for_lightning(gate: Any, width: int) -> list[Any]:
    """The gate in the form that lightning.qubit applies fastest to a state of `width` qubits."""
    if isinstance(gate, qml.DiagonalQubitUnitary):
        entries = gate.data[0]
        places = np.arange(len(entries) + 1)
        matrix = scipy.sparse.csr_matrix((entries, places[:-1], places))
        return [qml.QubitUnitary(matrix, gate.wires)]
    if isinstance(getattr(gate, "base", gate), qml.QFT):
        return _fourier_gates(tuple(gate.wires), gate.name != "QFT", width <= _SMALL_STATE)
    return [gate]


@lru_cache(maxsize=64)
def _fourier_gates(wires: ir.Qubits, adjoint: bool, dense: bool) -> list[Any]:
    """Lightning has vectorised kernels for the QFT's gates, and none for a matrix."""
    if dense:
        matrix = qml.QFT.compute_matrix(len(wires))
        return [qml.QubitUnitary(matrix.conj() if adjoint else matrix, wires)]
    gates = qml.QFT(wires).decomposition()
    return [qml.adjoint(gate, lazy=False) for gate in reversed(gates)] if adjoint else gates
