"""How each gate set spells a one-qubit rotation and a CX."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from qdca_braket.devices.profile import Profile
from qdca_core.api.plugin import InputError, Rotation, rotations

Call: TypeAlias = tuple[str, tuple[float, ...]]
"""A gate's name and angles."""
Spelling: TypeAlias = tuple[list[Call], float]
"""Gates, and the angle of an RZ that must still follow them."""

NEGLIGIBLE = 1e-13
_IDENTITY, _HADAMARD = rotations.IDENTITY, rotations.HADAMARD
_QUARTER = math.pi / 2
# Rigetti compares these as floats, and refuses one that is off in the last bit.
RIGETTI_RX_ANGLES = frozenset({_QUARTER, -_QUARTER, math.pi, -math.pi})


@dataclass(frozen=True, kw_only=True)
class Dialect:
    gates: frozenset[str]
    tilt: Callable[[float, float], Spelling]
    """Spells RZ(first), then RY(second), where 0 < second <= pi."""
    idle: tuple[Call, ...]
    """Does nothing. Braket leaves a qubit that has no gate out of the result."""
    entangler: Call
    before: tuple[Rotation, Rotation] = (_IDENTITY, _HADAMARD)
    after: tuple[Rotation, Rotation] = (_IDENTITY, _HADAMARD)
    """With `before`, what turns the entangler into a CX, on its control and its target."""
    passes_z: tuple[bool, bool] = (True, True)
    """Whether an RZ commutes with the entangler there, and so can wait for a later gate."""

    def spell(self, rotation: Rotation, *, from_zero: bool) -> Spelling:
        """`from_zero` says that the qubit is still in |0>, where an RZ does nothing."""
        first, tilt, last = rotation.euler()
        if tilt < NEGLIGIBLE:
            return [], 0.0 if from_zero else first + last
        calls, left = self.tilt(0.0 if from_zero else first, tilt)
        return calls, left + last


def z_gate(angle: float) -> list[Call]:
    angle = _wrapped(angle)
    return [] if abs(angle) < NEGLIGIBLE else [("rz", (angle,))]


def _wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


def _near(angle: float, other: float) -> bool:
    return abs(_wrapped(angle - other)) < NEGLIGIBLE


def _after_z(z: float, tilt: float) -> tuple[list[Call], float, float]:
    """RZ(z) before a tilt about X or Y, the tilt, and the RZ left. Half a turn needs no gate."""
    return ([], -tilt, math.pi) if _near(z, math.pi) else (z_gate(z), tilt, 0.0)


def _by_ry(z: float, tilt: float) -> Spelling:
    calls, tilt, left = _after_z(z, tilt)
    return [*calls, ("ry", (tilt,))], left


def _by_rx(z: float, tilt: float) -> Spelling:
    if _near(tilt, math.pi):
        return [("rx", (math.pi,))], math.pi - z
    if _near(tilt, _QUARTER):
        calls, quarter, left = _after_z(z - _QUARTER, _QUARTER)
        return [*calls, ("rx", (quarter,))], left + _QUARTER
    calls, tilt, left = _after_z(z, tilt)
    return [*calls, ("rx", (_QUARTER,)), ("rz", (tilt,)), ("rx", (-_QUARTER,))], left


def _by_gpi(z: float, tilt: float) -> Spelling:
    for name, angle in (("gpi", math.pi), ("gpi2", _QUARTER)):
        if _near(tilt, angle):
            return [(name, (_wrapped(_QUARTER - z),))], z
    return [("gpi2", (_wrapped(-z),)), ("gpi2", (_wrapped(math.pi - tilt - z),))], tilt + z


def _by_prx(z: float, tilt: float) -> Spelling:
    return [("prx", (tilt, _wrapped(_QUARTER - z)))], z


_AFTER_ZZ = (rotations.rz(-_QUARTER), rotations.rz(-_QUARTER).then(_HADAMARD))

SUPPORTED = Dialect(
    gates=frozenset({"ry", "rz", "cnot"}),
    tilt=_by_ry,
    idle=(("rz", (0.0,)),),
    entangler=("cnot", ()),
    before=(_IDENTITY, _IDENTITY),
    after=(_IDENTITY, _IDENTITY),
    passes_z=(True, False),
)
_NATIVE = (
    Dialect(  # IonQ
        gates=frozenset({"gpi", "gpi2", "zz"}),
        tilt=_by_gpi,
        idle=(("gpi", (0.0,)),) * 2,
        entangler=("zz", (_QUARTER,)),
        after=_AFTER_ZZ,
    ),
    Dialect(  # Rigetti
        gates=frozenset({"rx", "rz", "cz"}),
        tilt=_by_rx,
        idle=(("rz", (0.0,)),),
        entangler=("cz", ()),
    ),
    Dialect(  # IQM
        gates=frozenset({"prx", "cz"}),
        tilt=_by_prx,
        idle=(("prx", (0.0, 0.0)),),
        entangler=("cz", ()),
    ),
    Dialect(  # AQT
        gates=frozenset({"prx", "rz", "xx"}),
        tilt=_by_prx,
        idle=(("rz", (0.0,)),),
        entangler=("xx", (_QUARTER,)),
        before=(_HADAMARD, _IDENTITY),
        after=(_HADAMARD.then(_AFTER_ZZ[0]), _HADAMARD.then(_AFTER_ZZ[1])),
        passes_z=(False, False),
    ),
)


def takes_verbatim(profile: Profile) -> bool:
    known = any(dialect.gates <= profile.native_gates for dialect in _NATIVE)
    return known and profile.calibration is not None


def native_dialect(profile: Profile) -> Dialect:
    for dialect in _NATIVE:
        if dialect.gates <= profile.native_gates:
            return dialect
    known = "; ".join(", ".join(sorted(dialect.gates)) for dialect in _NATIVE)
    raise InputError(
        f"verbatim and emulate need one of these sets of native gates: {known}. "
        f"{profile.name} has {', '.join(sorted(profile.native_gates)) or 'none'}"
    )
