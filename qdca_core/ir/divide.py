"""The divide step: the circuit whose kept shots follow (X[i] @ direction)^2."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np

from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir import clock as clocks
from qdca_core.ir.blocks import Isometry, MultiplexedRotation
from qdca_core.ir.circuit import Batch, Circuit, Measure
from qdca_core.ir.estimation import EigenvalueRotation, PhaseEstimation
from qdca_core.ir.evolution import Evolution, steps_for
from qdca_core.ir.gates import Operation, X
from qdca_core.ir.spectrum import Spectrum
from qdca_core.ir.value import Array, Qubits, Value, padded, qubits_for
from qdca_core.options import DivideOptions, Method, Simulation

# The bound that default step counts keep to, over all the evolutions of one circuit.
SIMULATION_ERROR = 0.02
MOST_STEPS = 10**9  # past this, rounding error outgrows the error of the steps


def whole_number(name: str, value: object, least: int = 1) -> int:
    """`value` as an int, or an error that names the argument. 1e6 is a whole number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def one_of(name: str, value: object, choices: tuple[str, ...]) -> None:
    """Raise an error that lists `choices` unless `value` is one of them."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


@dataclass(frozen=True, eq=False)
class DivideStep(Value):
    """Everything about a divide circuit but its direction. No `clock` means block encoding."""

    matrix: Spectrum
    clock: clocks.Clock | None
    simulation: Simulation = "exact"
    steps: int = 1

    @classmethod
    def build(
        cls, matrix: Spectrum, options: DivideOptions | None = None, *, noisy: bool = False
    ) -> Self:
        """The exact step, from the matrix alone. `synthesis.divide_step` also heeds `compile`."""
        options = options or DivideOptions()
        options.check_shape(matrix.shape)
        if options.method_on(noisy) == "block-encoding":
            return cls(matrix, None)
        if options.clock_qubits is None:
            clock = clocks.Clock.sized_for(matrix.values)
        else:
            clock = clocks.Clock.fitted(matrix.values, options.clock_qubits)
        uses = 2 * (len(clock.table) - 1)
        steps = options.steps or steps_for(
            matrix, options.simulation, clock.time, uses, SIMULATION_ERROR
        )
        if steps * uses > MOST_STEPS:
            raise TooLargeError(
                f"{uses} evolutions of {steps:,} {options.simulation} steps each are past the "
                f"limit of {MOST_STEPS:,} steps; lower clock_qubits ({clock.qubits}) or steps"
            )
        return cls(matrix, clock, options.simulation, steps)

    @property
    def method(self) -> Method:
        return "block-encoding" if self.clock is None else "qpe"

    @property
    def fit_error(self) -> float:
        """One minus a fitted circuit's Hellinger overlap without noise, over all directions."""
        return 0.0

    @property
    def inputs(self) -> Qubits:
        """The qubits that hold the direction: the low ones of the index register."""
        return tuple(range(qubits_for(self.matrix.shape[1])))

    @property
    def compiled_qubits(self) -> int:
        """The width once compiled. Exact simulation is rewritten so that it needs no flag."""
        if self.simulation != "exact":
            return self.body().num_qubits
        return self.matrix.index_qubits + (0 if self.clock is None else self.clock.qubits) + 1

    @cached_property
    def response(self) -> Array:
        """f(S): under exact simulation, direction b keeps the amplitudes U f(S) V^T b."""
        values = self.matrix.values
        return values / values[0] if self.clock is None else self.clock.response(values)

    def body(self) -> Circuit:
        """The circuit after state preparation, as the paper draws it."""
        index = tuple(range(self.matrix.index_qubits))
        if self.clock is None:
            return self.measured(len(index) + 1, self._block_encoding(index))
        flag, ancilla = len(index), len(index) + 1 + self.clock.qubits
        system, clock = (*index, flag), tuple(range(flag + 1, ancilla))
        scratch = tuple(ancilla + 1 + q for q in system) if self.simulation == "swap" else ()
        evolution = Evolution(
            system, self.matrix, self.clock.time, self.simulation, self.steps, scratch
        )
        estimation = PhaseEstimation(evolution, clock, clocks.OFFSET)
        rotation = EigenvalueRotation(ancilla, clock, self.clock.table)
        operations = (X(flag), estimation, rotation, estimation.inverse())
        return self.measured(ancilla + 1, operations, scratch=len(scratch))

    def measured(self, width: int, operations: tuple[Operation, ...], scratch: int = 0) -> Circuit:
        """A circuit that reads the row from the lowest of `width` qubits; the rest reject."""
        row = qubits_for(self.matrix.shape[0])
        measure = Measure(tuple(range(row)), tuple(range(row, width)))
        return Circuit(width + scratch, operations, measure)

    def batch(self, body: Circuit, directions: Array, shots: tuple[int, ...]) -> Batch:
        """`body`, or a compiled form of it, applied to each row of the unit `directions`."""
        return Batch(body, self.inputs, padded(directions.T, 1 << len(self.inputs)).T, shots)

    def circuit(self, direction: Array) -> Circuit:
        """The whole circuit for one unit direction."""
        return self.batch(self.body(), direction[None], (0,)).circuit(0)

    def _block_encoding(self, index: Qubits) -> tuple[Operation, ...]:
        size = 1 << len(index)
        return (
            Isometry(self.inputs, padded(self.matrix.right, 1 << len(self.inputs)), adjoint=True),
            MultiplexedRotation("y", len(index), index, 2 * np.arccos(padded(self.response, size))),
            Isometry(index, padded(self.matrix.left, size)),
        )
