"""Built-in profiles, for emulation and estimates. A submission reads the device itself."""

import re
from pathlib import Path

from qdca_braket.devices.profile import SHOT_LIMITS, Profile, parse_capabilities
from qdca_core.api.plugin import Calibration, Edge, InputError

_DATE = "2026-05"
_COMMON_GATES = frozenset(
    ["x", "y", "z", "h", "s", "si", "t", "ti", "rx", "ry", "rz", "cnot", "swap"]
)
_ARN = re.compile(r"arn:aws[\w-]*:braket:[a-z\d-]*:\d*:device/[\w-]+/[\w-]+/[\w.-]+")


def _lattice(rows: int, columns: int) -> list[Edge]:
    count = rows * columns
    across = [(q, q + 1) for q in range(count) if (q + 1) % columns]
    return across + [(q, q + columns) for q in range(count - columns)]


def _forte(name: str) -> Profile:
    qubits = list(range(36))
    return Profile(
        arn=f"arn:aws:braket:us-east-1::device/qpu/ionq/{name}",
        qubits=tuple(qubits),
        edges=None,
        supported_gates=_COMMON_GATES,
        native_gates=frozenset({"gpi", "gpi2", "zz"}),
        calibration=Calibration.uniform(
            f"ionq/{name}", qubits, one_qubit=0.0001, two_qubit=0.0075, readout=0.0045, date=_DATE
        ),
        shots=(100, 5_000),
        price_per_shot=0.08,
        debias_shots=2_500,
    )


def _cepheus() -> Profile:
    name, missing = "rigetti/Cepheus-1-108Q", 8
    qubits = [q for q in range(108) if q != missing]
    edges = [pair for pair in _lattice(12, 9) if missing not in pair]
    return Profile(
        arn=f"arn:aws:braket:us-west-1::device/qpu/{name}",
        qubits=tuple(qubits),
        edges=frozenset(edges),
        supported_gates=_COMMON_GATES,
        native_gates=frozenset({"rx", "rz", "cz"}),
        calibration=Calibration.uniform(
            name, qubits, edges, one_qubit=0.00157, two_qubit=0.0116, readout=0.041, date=_DATE
        ),
        shots=(10, 50_000),
        price_per_shot=0.000425,
        set_circuits=100,
        set_shots=200_000,
    )


def _simulator(name: str, qubits: int) -> Profile:
    return Profile(
        arn=f"arn:aws:braket:::device/quantum-simulator/amazon/{name}",
        qubits=tuple(range(qubits)),
        edges=None,
        supported_gates=_COMMON_GATES,
        shots=(1, SHOT_LIMITS[f"amazon/{name}"]),
        price_per_minute=0.075,
    )


PROFILES = {
    profile.name: profile
    for profile in (
        _forte("Forte-1"),
        _forte("Forte-Enterprise-1"),
        _cepheus(),
        _simulator("sv1", 34),
        _simulator("dm1", 17),
    )
}


def arn_of(device: str) -> str:
    """The ARN of a device that is given by its short name or its ARN."""
    if device in PROFILES:
        return PROFILES[device].arn
    if not _ARN.fullmatch(device):
        raise InputError(
            f"{device!r} is not a device ARN such as {PROFILES['ionq/Forte-1'].arn}, "
            f"nor one of {', '.join(PROFILES)}"
        )
    return device


def offline_profile(arn: str, calibration: Path | None) -> Profile | None:
    """The profile in the user's file, or else the built-in one, if there is one."""
    if calibration is None:
        return next((profile for profile in PROFILES.values() if profile.arn == arn), None)
    try:
        return parse_capabilities(arn, calibration.expanduser().read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use {calibration} as a calibration: {error}") from error
