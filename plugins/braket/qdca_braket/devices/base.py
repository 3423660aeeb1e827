"""What a device and its emulation share: one compiler and one set of checks."""

from abc import abstractmethod
from typing import Any

from qdca_braket.devices.checks import check_program, check_shots, check_step
from qdca_braket.devices.compiler import Compiler
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import Backend, Capabilities, Resources
from qdca_core.ir import Batch, Circuit, DivideStep

_NOISY_SHOT_CEILING = 100_000


class DeviceBackend(Backend[Any]):
    """`lower` returns a `braket.circuits.Circuit`."""

    options: DeviceOptions
    packages: tuple[str, ...] = ("qdca-braket", "amazon-braket-sdk")
    connected = False
    """Its profile came from the device itself."""

    @property
    @abstractmethod
    def compiler(self) -> Compiler: ...

    @property
    def profile(self) -> Profile:
        return self.compiler.profile

    def lower(self, circuit: Circuit) -> Any:
        return self.compiler.compile(circuit).to_circuit()

    def resources(self, circuit: Circuit) -> Resources:
        return self.compiler.compile(circuit).resources()

    def admit(self, step: DivideStep) -> None:
        # In a real calibration, chosen qubits beat the median. And a paid run must be able to
        # collect its results after the calibration has drifted.
        lenient = self.connected or (self.compiler.verbatim and bool(self.options.calibration))
        check_step(self.profile, step, self.options, lenient=lenient)
        super().admit(step)

    def programs(self, batch: Batch) -> list[Program]:
        """Every circuit of the batch, compiled and checked."""
        for shots in batch.shots:
            check_shots(self.profile, shots)
        by_state: dict[bytes, Program] = {}  # shots past the device's limit repeat a circuit
        for k, state in enumerate(batch.states):
            if state.tobytes() not in by_state:
                program = by_state[state.tobytes()] = self.compiler.compile(batch.circuit(k))
                check_program(self.profile, program, self.options)
        return [by_state[state.tobytes()] for state in batch.states]


def limits(profile: Profile) -> Capabilities:
    """What holds for the device and for its emulation alike."""
    return Capabilities(
        noisy=profile.is_qpu,
        max_qubits=len(profile.qubits),
        min_shots=profile.shots[0],
        max_shots=profile.shots[1],
        shot_ceiling=_NOISY_SHOT_CEILING if profile.is_qpu else Capabilities.shot_ceiling,
        circuits_per_task=profile.set_circuits,
    )
