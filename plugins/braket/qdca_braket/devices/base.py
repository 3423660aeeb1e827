"""What a device and its emulation share: one compiler, one set of checks and one tariff."""

from abc import abstractmethod
from typing import Any

from qdca_braket.devices.checks import check_gate_count, check_program, check_shots
from qdca_braket.devices.compiler import Compiler
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import Backend, Resources, divide_resources
from qdca_core.ir import Batch, Circuit, DivideStep, Qubits


class DeviceBackend(Backend[Any]):
    """`lower` returns a `braket.circuits.Circuit`."""

    options: DeviceOptions
    packages: tuple[str, ...] = ("qdca-braket", "amazon-braket-sdk")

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

    def measured_qubits(self, batch: Batch) -> Qubits | None:
        return self.compiler.compile(batch.circuit(0)).measured if self.compiler.verbatim else None

    def admit(self, step: DivideStep) -> None:
        super().admit(step)
        check_gate_count(self.profile, divide_resources(step).two_qubit_gates, self.options)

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
