"""Backend `braket`: the engines behind Braket's LocalSimulator.

They are called directly, as LocalSimulator spends most of its time parsing OpenQASM.
"""

from collections.abc import Callable, Container, Iterator
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
import scipy.linalg
from braket.circuits import Circuit
from braket.default_simulator import DensityMatrixSimulation, gate_operations
from braket.default_simulator.operation import GateOperation
from braket.default_simulator.simulation_strategies.single_operation_strategy import (
    apply_operations,
)

from qdca_braket import lowering
from qdca_braket.channels import Channel, probabilities_after
from qdca_core import ir
from qdca_core.api.plugin import (
    ControlledMatrix,
    EngineBackend,
    Evolver,
    controlled_matrices,
    expand,
    reversed_bits,
    simulator_capabilities,
    uncontrolled,
)
from qdca_core.ir import Array

_WIDEST_PIECE = 6  # qubits; a wider diagonal is cheaper as several controlled matrices
# On more than 10 qubits the engine compiles its one- and two-qubit kernels, for seconds, anew for
# each width. A wider matrix needs no kernel, and up to 16 qubits it is about as quick.
_WIDTHS_TO_PAD, _PADDED_QUBITS = range(11, 17), 3


class _Matrix(GateOperation):  # type: ignore[misc]
    """The engine applies a matrix under controls, but its own `Unitary` refuses to hold one."""

    def __init__(self, piece: ControlledMatrix) -> None:
        super().__init__((*piece.controls, *piece.targets[::-1]), ctrl_modifiers=piece.bits)
        self._matrix = piece.matrix.astype(complex, copy=False)

    @property
    def _base_matrix(self) -> Array:
        return self._matrix

    @property
    def gate_type(self) -> str:
        return "unitary"


def _with_merged_hadamards(gates: list[Any]) -> Iterator[Any]:
    """A layer of Hadamards as one matrix, since each gate costs the engine a copy of the state."""
    for kind, group in groupby(gates, type):
        run = list(group)
        qubits = tuple(dict.fromkeys(gate.targets[0] for gate in run))
        if kind is gate_operations.Hadamard and 2 < len(run) == len(qubits) <= _WIDEST_PIECE:
            size = 1 << len(qubits)
            yield _Matrix(ControlledMatrix(scipy.linalg.hadamard(size) / np.sqrt(size), qubits))
        else:
            yield from run


def _padded(gate: Any) -> Any:
    """A narrow gate as a matrix on `_PADDED_QUBITS`."""
    spare = [q for q in range(_PADDED_QUBITS) if q not in gate.targets]
    missing = _PADDED_QUBITS - len(gate.targets)
    if missing <= 0:
        return gate
    matrix = np.eye(1 << missing)[:, None, :, None] * gate.matrix[:, None]
    targets = (*gate.targets[::-1], *spare[:missing])
    return _Matrix(ControlledMatrix(matrix.reshape(1 << _PADDED_QUBITS, -1), targets))


def _dense(block: ir.Unitary | ir.Controlled) -> Any:
    return _Matrix(ControlledMatrix.of(block))


def _pieces(block: ir.MultiplexedRotation) -> list[Any]:
    return [_Matrix(piece) for piece in controlled_matrices(block, _WIDEST_PIECE)]


def _one_of(kinds: Container[type]) -> Callable[[ir.Operation], bool]:
    return lambda operation: type(operation) in kinds


class LocalBackend(EngineBackend[Circuit]):
    """The state-vector engine, or the density-matrix one for a circuit that resets qubits."""

    emitters: ClassVar = {
        ir.H: lambda op: gate_operations.Hadamard(op.qubits),
        ir.X: lambda op: gate_operations.PauliX(op.qubits),
        ir.RY: lambda op: gate_operations.RotY(op.qubits, op.angle),
        ir.RZ: lambda op: gate_operations.RotZ(op.qubits, op.angle),
        ir.CX: lambda op: gate_operations.CX(op.qubits),
        ir.GlobalPhase: lambda op: gate_operations.GPhase((0,), op.angle),
        ir.Reset: lambda op: gate_operations.Reset(op.qubits),
        ir.Unitary: _dense,
        ir.Controlled: _dense,
        ir.MultiplexedRotation: _pieces,
    }
    packed_qubits = _WIDTHS_TO_PAD[-1]
    packages = ("amazon-braket-sdk", "amazon-braket-default-simulator")

    def __init__(self, device: str = "") -> None:
        self.capabilities = simulator_capabilities(
            exact_states=device != "braket_dm", reset=device != "braket_sv"
        )

    def accepts(self, operation: ir.Operation) -> bool:
        # Under a control, the engine's one- and two-qubit kernels write outside the state.
        if isinstance(operation, ir.Controlled) and len(uncontrolled(operation)[0].qubits) <= 2:
            return False
        return super().accepts(operation)

    def lower(self, circuit: ir.Circuit) -> Circuit:
        table = {**lowering.GATES, **lowering.SIMULATOR_ONLY}
        instructions = []
        for block in expand(circuit.operations, self.accepts):
            # The SDK has no multiplexor, and its gates are far shorter to write than its matrix.
            kinds = lowering.GATES if isinstance(block, ir.MultiplexedRotation) else table
            parts = expand([block], _one_of(kinds))
            instructions += [table[type(part)](part) for part in parts]
        return lowering.assemble(instructions, circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[Any], width: int) -> Evolver:
        gates = list(_with_merged_hadamards(gates))
        if width in _WIDTHS_TO_PAD:
            gates = list(map(_padded, gates))

        def evolve(state: Array) -> Array:
            tensor = reversed_bits(state).reshape((2,) * width)
            return reversed_bits(apply_operations(tensor, width, gates).ravel())

        return evolve

    def mixed_probabilities(self, gates: list[Any], width: int) -> Array:
        if gates and isinstance(gates[0], Channel):
            return probabilities_after(gates, width)
        simulation = DensityMatrixSimulation(width, shots=0)
        simulation.evolve(gates)
        return reversed_bits(simulation.probabilities)

    def channel(self, kraus: Array, qubits: ir.Qubits) -> Channel:
        return Channel(kraus, qubits)
