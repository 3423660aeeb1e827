"""From a batch to a device's supported gates, or to its native gates on chosen qubits."""

from collections import defaultdict

from qdca_braket.devices.dialects import SUPPORTED, Call, Dialect, native_dialect, z_gate
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import DeviceGate, Program
from qdca_core.api.plugin import InputError, Rotation, Segment, TooLargeError, rotations, route
from qdca_core.ir import Batch, Qubits


def compile_batch(profile: Profile, batch: Batch, *, verbatim: bool) -> list[Program]:
    """The programs end in the very same gates, those of the operator."""
    width, limit = batch.body.num_qubits, len(profile.qubits)
    if width > limit:
        raise TooLargeError(f"the circuit needs {width} qubits and {profile.name} has {limit}")
    dialect = native_dialect(profile) if verbatim else SUPPORTED
    if verbatim and profile.calibration is None:
        raise InputError(f"{profile.name} reports no error rates, which verbatim and emulate need")
    routed = route(batch, profile.calibration if verbatim else None)
    operator = _Writer(dialect, routed.inputs).operator(routed.operator)
    return [
        Program((*_Writer(dialect).preparation(state), *operator), routed.measured, verbatim)
        for state in routed.preparations
    ]


class _Writer:
    """Spells one segment. Each qubit's RZ is carried forward until a gate needs it."""

    def __init__(self, dialect: Dialect, inputs: Qubits = ()) -> None:
        self._dialect, self._live = dialect, set(inputs)
        self._gates: list[DeviceGate] = []
        self._pending: dict[int, Rotation] = defaultdict(lambda: rotations.IDENTITY)

    def operator(self, segment: Segment) -> list[DeviceGate]:
        self._spell_all(segment)  # no measurement sees the RZ that are left
        used = {qubit for gate in self._gates for qubit in gate.qubits}
        for qubit in sorted(segment.last.keys() - used):
            self._write(qubit, list(self._dialect.idle))
        return self._gates

    def preparation(self, segment: Segment) -> list[DeviceGate]:
        """It carries no RZ into the operator, whose gates would then depend on the direction."""
        left = self._spell_all(segment)
        if "rz" in self._dialect.gates:
            for qubit, angle in left.items():
                self._write(qubit, z_gate(angle))
            return self._gates
        # Turning the axis of a qubit's every gate moves its RZ back to |0>, where it does nothing.
        return [
            gate._replace(angles=(*gate.angles[:-1], gate.angles[-1] + left[gate.qubits[0]]))
            if len(gate.qubits) == 1
            else gate
            for gate in self._gates
        ]

    def _spell_all(self, segment: Segment) -> dict[int, float]:
        """Write the gates, and return the angle of the RZ that is left on each qubit."""
        dialect = self._dialect
        for pair, before in segment.steps:
            for side, qubit in enumerate(pair):
                angle = self._spell(qubit, before[side].then(dialect.before[side]))
                if not dialect.passes_z[side]:
                    self._write(qubit, z_gate(angle))
                    angle = 0.0
                self._pending[qubit] = rotations.rz(angle).then(dialect.after[side])
            self._live.update(pair)
            self._gates.append(DeviceGate(dialect.entangler[0], pair, dialect.entangler[1]))
        return {qubit: self._spell(qubit, rotation) for qubit, rotation in segment.last.items()}

    def _spell(self, qubit: int, rotation: Rotation) -> float:
        whole = self._pending[qubit].then(rotation)
        calls, angle = self._dialect.spell(whole, from_zero=qubit not in self._live)
        self._write(qubit, calls)
        return angle

    def _write(self, qubit: int, calls: list[Call]) -> None:
        self._gates += [DeviceGate(name, (qubit,), angles) for name, angles in calls]
