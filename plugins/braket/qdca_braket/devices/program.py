"""A circuit as a device receives it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from qdca_core.api.plugin import Calibration, Resources, error_free_share, typical_error_free_share
from qdca_core.ir import Qubits


class DeviceGate(NamedTuple):
    """A gate by its name in Braket, with its angles in radians."""

    name: str
    qubits: Qubits
    angles: tuple[float, ...] = ()


@dataclass(frozen=True)
class Program:
    """Bit j of an outcome is read from measured[j]. If `verbatim`, qubits are physical ones."""

    gates: tuple[DeviceGate, ...]
    measured: Qubits
    verbatim: bool

    @cached_property
    def qubits(self) -> Qubits:
        return tuple(sorted({qubit for gate in self.gates for qubit in gate.qubits}))

    def resources(self) -> Resources:
        depths, pairs = dict.fromkeys(self.qubits, 0), 0
        for _, qubits, _ in self.gates:
            first, last = qubits[0], qubits[-1]
            depths[first] = depths[last] = 1 + max(depths[first], depths[last])
            pairs += first != last
        return Resources(len(depths), pairs, max(depths.values(), default=0))

    def error_free_share(self, calibration: Calibration) -> float:
        if not self.verbatim:  # the provider places it
            return typical_error_free_share(calibration, self.resources())
        return error_free_share(calibration, (gate.qubits for gate in self.gates), self.measured)

    def to_circuit(self) -> Any:
        """The `braket.circuits.Circuit`."""
        from braket.circuits import Circuit

        circuit = Circuit()
        for name, qubits, angles in self.gates:
            getattr(circuit, name)(*qubits, *angles)
        if self.verbatim:
            circuit = Circuit().add_verbatim_box(circuit)
        return circuit.measure(self.measured)

    def to_qasm(self) -> str:
        """The text that Braket writes for `to_circuit()`, without its cost per gate."""
        names = {q: f"${q}" if self.verbatim else f"q[{q}]" for q in self.qubits}
        body = [f"{_call(gate)} {', '.join(names[q] for q in gate.qubits)};" for gate in self.gates]
        if self.verbatim:
            body = ["#pragma braket verbatim", "box{", *body, "}"]
        else:
            body = [f"qubit[{self.qubits[-1] + 1}] q;", *body]
        reads = [f"b[{bit}] = measure {names[qubit]};" for bit, qubit in enumerate(self.measured)]
        return "\n".join(["OPENQASM 3.0;", f"bit[{len(reads)}] b;", *body, *reads])


def _call(gate: DeviceGate) -> str:
    return f"{gate.name}({', '.join(map(repr, gate.angles))})" if gate.angles else gate.name
