"""From an IR circuit to a device's supported gates, or to its native gates on chosen qubits."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

from qdca_braket.devices import rotations
from qdca_braket.devices.dialects import SUPPORTED, Call, Dialect, native_dialect, z_gate
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import DeviceGate, Program
from qdca_braket.devices.rotations import IDENTITY, Rotation
from qdca_braket.devices.routes import Pair, Route
from qdca_core.api.plugin import (
    Calibration,
    InputError,
    TooLargeError,
    best_regions,
    expand,
    require,
)
from qdca_core.ir import CX, GATES, RY, RZ, Circuit, H, Qubits, X

if TYPE_CHECKING:
    from qdca_braket.devices.sabre import LatticeRouter

_ROUTES_KEPT = 64


class Compiler:
    def __init__(self, profile: Profile, *, verbatim: bool) -> None:
        self.profile, self.verbatim = profile, verbatim
        self.dialect = native_dialect(profile) if verbatim else SUPPORTED
        # A route depends only on which qubits the CX gates join, so the directions of one matrix
        # share it, as do most matrices of one shape.
        self._route = lru_cache(_ROUTES_KEPT)(self._find_route)

    def compile(self, circuit: Circuit) -> Program:
        """The program that gives the circuit's outcomes. Phases that no shot sees are dropped."""
        width, limit = circuit.num_qubits, len(self.profile.qubits)
        if width > limit:
            raise TooLargeError(
                f"the circuit needs {width} qubits and {self.profile.name} has {limit}"
            )
        fused, measured = _Fused.of(circuit), circuit.measure.qubits
        route, writer = self._route(fused.pairs, width, measured), _Writer(self.dialect)
        for pair, source, turned in route.steps:
            if source is not None:
                places = pair[::-1] if turned else pair
                for place, rotation in zip(places, fused.before[source], strict=True):
                    writer.rotate(place, rotation)
            writer.cx(pair)
        for place, rotation in zip(route.final, fused.last, strict=True):
            writer.finish(place, rotation)
        return Program(tuple(writer.gates), tuple(route.final[q] for q in measured), self.verbatim)

    def _find_route(self, pairs: tuple[Pair, ...], width: int, measured: Qubits) -> Route:
        if not self.verbatim:
            return Route.direct(pairs, width)
        if self.profile.edges is not None:
            return self._lattice.route(pairs, width, measured)
        return Route.direct(pairs, width).placed(best_regions(self.calibration, width)[0])

    @property
    def calibration(self) -> Calibration:
        if self.profile.calibration is None:
            raise InputError(
                f"{self.profile.name} reports no error rates, which verbatim and emulate need"
            )
        return self.profile.calibration

    @cached_property
    def _lattice(self) -> "LatticeRouter":
        require("qiskit", f"placing a circuit on {self.profile.name}")
        from qdca_braket.devices.sabre import LatticeRouter

        return LatticeRouter(self.calibration)


@dataclass(frozen=True)
class _Fused:
    """CX gates, each with one rotation per qubit before it, and one last rotation per qubit."""

    pairs: tuple[Pair, ...]
    before: list[tuple[Rotation, Rotation]]
    last: list[Rotation]

    @classmethod
    def of(cls, circuit: Circuit) -> Self:
        pairs, before, pending = [], [], [IDENTITY] * circuit.num_qubits
        for gate in expand(circuit.operations, lambda operation: isinstance(operation, GATES)):
            match gate:
                case CX(control, target):
                    pairs.append((control, target))
                    before.append((pending[control], pending[target]))
                    pending[control] = pending[target] = IDENTITY
                case RY(_, angle) | RZ(_, angle) if not math.isfinite(angle):
                    raise InputError(f"a rotation has an angle of {angle}")
                case RY(target, angle):
                    pending[target] = pending[target].then(rotations.ry(angle))
                case RZ(target, angle):
                    pending[target] = pending[target].then(rotations.rz(angle))
                case H(target):
                    pending[target] = pending[target].then(rotations.HADAMARD)
                case X(target):
                    pending[target] = pending[target].then(rotations.FLIP)
        return cls(tuple(pairs), before, pending)


class _Writer:
    """Spells each qubit's rotations only when a CX or the measurement needs them."""

    def __init__(self, dialect: Dialect) -> None:
        self.gates: list[DeviceGate] = []
        self._dialect = dialect
        self._pending: dict[int, Rotation] = defaultdict(lambda: IDENTITY)
        self._used: set[int] = set()

    def rotate(self, qubit: int, rotation: Rotation) -> None:
        self._pending[qubit] = self._pending[qubit].then(rotation)

    def cx(self, pair: Pair) -> None:
        dialect = self._dialect
        for side, qubit in enumerate(pair):
            calls, owed = self._spell(qubit, dialect.before[side])
            if not dialect.passes_z[side]:
                calls, owed = calls + z_gate(owed), 0.0
            self._write(qubit, calls)
            self._pending[qubit] = rotations.rz(owed).then(dialect.after[side])
        self.gates.append(DeviceGate(dialect.entangler[0], pair, dialect.entangler[1]))

    def finish(self, qubit: int, rotation: Rotation) -> None:
        calls, _ = self._spell(qubit, rotation)  # no measurement sees the RZ that is owed
        self._write(qubit, calls if calls or qubit in self._used else list(self._dialect.idle))

    def _spell(self, qubit: int, rotation: Rotation) -> tuple[list[Call], float]:
        whole = self._pending[qubit].then(rotation)
        return self._dialect.spell(whole, from_zero=qubit not in self._used)

    def _write(self, qubit: int, calls: list[Call]) -> None:
        self._used.add(qubit)
        self.gates += [DeviceGate(name, (qubit,), angles) for name, angles in calls]
