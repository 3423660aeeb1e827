"""What a device would refuse, or would turn into noise, found before anything is sent."""

import math
from functools import cache
from statistics import median

import numpy as np

from qdca_braket.devices.dialects import RIGETTI_RX_ANGLES
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import DEFAULT_GATE_LIMIT, GATE_LIMITS, Errors, Profile
from qdca_braket.devices.program import DeviceGate, Program
from qdca_core.api.plugin import Resources, divide_resources
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.ir import DivideStep, Spectrum

# Two-qubit gates on a square lattice per CX of a divide circuit, from our own routes.
_ROUTING_GROWTH = 1.3
_SHAPES = ((2, 2), (4, 4), (8, 4), (8, 8), (16, 4), (16, 8), (16, 16), (32, 16), (32, 32))


def check_shots(profile: Profile, shots: int) -> None:
    least, most = profile.shots
    if not least <= shots <= most:
        raise InputError(
            f"{profile.name} takes {least:,} to {most:,} shots per circuit, not {shots:,}"
        )


def check_program(profile: Profile, program: Program, options: DeviceOptions) -> None:
    """Raise unless the device takes this program and returns more than noise."""
    for gate in set(program.gates):
        if fault := _fault(profile, gate, program.verbatim):
            raise BackendError(f"{profile.name} {fault}")
    _check_count(profile, len(program.gates), options)
    if (fidelity := program_fidelity(profile, program)) < options.min_fidelity:
        raise _only_noise(profile, program.resources(), fidelity, options)


def check_step(
    profile: Profile, step: DivideStep, options: DeviceOptions, *, lenient: bool
) -> None:
    """Refuse a step without compiling it. If `lenient`, a near miss is left to `check_program`."""
    size = divide_resources(step)
    if (fidelity := typical_fidelity(profile, size)) < options.min_fidelity ** (
        2 if lenient else 1
    ):
        raise _only_noise(profile, size, fidelity, options)
    _check_count(profile, size.two_qubit_gates, options)


def program_fidelity(profile: Profile, program: Program) -> float:
    """The share of shots in which no gate or readout errs."""
    errors = profile.errors
    if errors is None or not program.verbatim:
        return typical_fidelity(profile, program.resources())
    chances = [
        errors.after_pair(*qubits) if len(qubits) == 2 else errors.after_gate(*qubits)
        for _, qubits, _ in program.gates
    ]
    chances += [errors.readout[qubit] for qubit in program.measured]
    return math.prod(1 - chance for chance in chances)


def typical_fidelity(profile: Profile, size: Resources) -> float:
    """The same for a circuit that has yet to be placed and routed, from the median errors."""
    if profile.errors is None:
        return 1.0
    per_cx, readout = _medians(profile.errors)
    gates = size.two_qubit_gates * (1 if profile.edges is None else _ROUTING_GROWTH)
    return float((1 - per_cx) ** gates * (1 - readout) ** size.qubits)


def _medians(errors: Errors) -> tuple[float, float]:
    return median(errors.per_cx(*pair) for pair in errors.pair), median(errors.readout.values())


def _fault(profile: Profile, gate: DeviceGate, verbatim: bool) -> str | None:
    if gate.name not in (profile.native_gates if verbatim else profile.supported_gates):
        return f"has no {'native ' * verbatim}gate {gate.name}"
    if not verbatim:
        return None
    if not set(gate.qubits) <= set(profile.qubits):
        return f"lacks one of the qubits {gate.qubits}"
    if len(gate.qubits) == 2 and not profile.coupled(*gate.qubits):
        return f"does not couple the qubits {gate.qubits}"
    if gate.name == "rx" and gate.angles[0] not in RIGETTI_RX_ANGLES:
        return f"runs rx only by a quarter or half turn, not by {gate.angles[0]!r}"
    return None


def _check_count(profile: Profile, gates: int, options: DeviceOptions) -> None:
    limit = options.max_gates or GATE_LIMITS.get(profile.provider, DEFAULT_GATE_LIMIT)
    if gates > limit:
        raise TooLargeError(
            f"the circuit has at least {gates:,} gates and the limit on {profile.name} is "
            f"{limit:,}; if your account takes more, give that as max_gates"
        )


def _only_noise(
    profile: Profile, size: Resources, fidelity: float, options: DeviceOptions
) -> TooLargeError:
    fitting = [
        f"{rows} x {columns} ({_block_encoded(rows, columns).two_qubit_gates} two-qubit gates)"
        for rows, columns in _SHAPES
        if typical_fidelity(profile, _block_encoded(rows, columns)) >= options.min_fidelity
    ]
    fits = f"a matrix of up to {fitting[-1]}" if fitting else "no matrix"
    share = f"about {fidelity:.2%}" if fidelity >= 1e-4 else "under 0.01%"
    return TooLargeError(
        f"{profile.name} would return only noise: with {size.two_qubit_gates:,} two-qubit gates on "
        f"{size.qubits} qubits, {share} of the shots would be free of errors (calibration of "
        f"{profile.date}), and min_fidelity is {options.min_fidelity:g}. With method "
        f"'block-encoding', {fits} would fit, or a larger one of low rank"
    )


@cache
def _block_encoded(rows: int, columns: int) -> Resources:
    matrix = np.random.default_rng(0).standard_normal((rows, columns))
    return divide_resources(DivideStep(Spectrum.of(matrix), None))
