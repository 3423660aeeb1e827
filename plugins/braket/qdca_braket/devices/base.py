"""What a device and its emulation share: one compiler, one set of checks and one tariff."""

from abc import abstractmethod
from typing import Any

from qdca_braket.devices.checks import check_gate_count, check_program, check_shots
from qdca_braket.devices.compiler import compile_batch
from qdca_braket.devices.dialects import takes_verbatim
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import Backend, Resources, as_batch, divide_resources, route
from qdca_core.ir import Batch, Circuit, DivideStep, Qubits


class DeviceBackend(Backend[Any]):
    """`lower` returns a `braket.circuits.Circuit`."""

    options: DeviceOptions
    packages: tuple[str, ...] = ("qdca-braket", "amazon-braket-sdk")

    @property
    @abstractmethod
    def profile(self) -> Profile: ...

    def program(self, circuit: Circuit) -> Program:
        return compile_batch(self.profile, as_batch(circuit), verbatim=self._verbatim)[0]

    def lower(self, circuit: Circuit) -> Any:
        return self.program(circuit).to_circuit()

    def resources(self, circuit: Circuit) -> Resources:
        return self.program(circuit).resources()

    def measured_qubits(self, batch: Batch) -> Qubits | None:
        return route(batch[:0], self.calibration).measured if self._verbatim else None

    def admit(self, step: DivideStep) -> None:
        super().admit(step)
        check_gate_count(self.profile, divide_resources(step).two_qubit_gates, self.options)

    def checked_programs(self, batch: Batch) -> list[Program]:
        for shots in batch.shots:
            check_shots(self.profile, shots)
        programs = compile_batch(self.profile, batch, verbatim=self._verbatim)
        for program in programs:
            check_program(self.profile, program, self.options)
        return programs

    @property
    def _verbatim(self) -> bool:
        """By default, what is sent is what an emulation runs. Debiasing chooses its own qubits."""
        options = self.options
        if options.verbatim is not None:
            return options.verbatim
        return options.emulate or (takes_verbatim(self.profile) and not options.debias)
