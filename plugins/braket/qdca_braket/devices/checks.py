"""What a device would refuse, or would turn into noise, found before anything is sent."""

from qdca_braket.devices.dialects import RIGETTI_RX_ANGLES
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import DEFAULT_GATE_LIMIT, GATE_LIMITS, Profile
from qdca_braket.devices.program import DeviceGate, Program
from qdca_core.api.plugin import BackendError, InputError, TooLargeError, require_signal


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
    check_gate_count(profile, len(program.gates), options)
    if calibration := profile.calibration:
        share = program.error_free_share(calibration)
        require_signal(calibration, program.resources(), share, options.min_fidelity)


def check_gate_count(profile: Profile, gates: int, options: DeviceOptions) -> None:
    limit = options.max_gates or GATE_LIMITS.get(profile.provider, DEFAULT_GATE_LIMIT)
    if gates > limit:
        raise TooLargeError(
            f"the circuit has at least {gates:,} gates and the limit on {profile.name} is "
            f"{limit:,}; if your account takes more, give that as max_gates"
        )


def _fault(profile: Profile, gate: DeviceGate, verbatim: bool) -> str | None:
    if gate.name not in (profile.native_gates if verbatim else profile.supported_gates):
        return f"has no {'native ' * verbatim}gate {gate.name}"
    if not verbatim:
        return None
    if not all(qubit in profile.qubits for qubit in gate.qubits):
        return f"lacks one of the qubits {gate.qubits}"
    if len(gate.qubits) == 2 and not profile.coupled(*gate.qubits):
        return f"does not couple the qubits {gate.qubits}"
    if gate.name == "rx" and gate.angles[0] not in RIGETTI_RX_ANGLES:
        return f"runs rx only by a quarter or half turn, not by {gate.angles[0]!r}"
    return None
