"""Circuits as OpenQASM 3."""

from qdca_core import ir
from qdca_core.synthesis.accepted_blocks import gates_only
from qdca_core.synthesis.expansion import expand, unsupported


def circuit_to_qasm(circuit: ir.Circuit) -> str:
    """`circuit` as h, x, ry, rz, cx and reset, measured into the registers `row` and `reject`.

    The global phase is left out: no measurement sees it, and not every reader takes `gphase`.
    """
    registers = {"row": circuit.measure.row, "reject": circuit.measure.reject}
    gates = expand(circuit.operations, gates_only)
    lines = [
        "OPENQASM 3.0;",
        'include "stdgates.inc";',
        f"qubit[{circuit.num_qubits}] q;",
        *(f"bit[{len(qubits)}] {name};" for name, qubits in registers.items() if qubits),
        *(_statement(gate) for gate in gates if not isinstance(gate, ir.GlobalPhase)),
        *(
            f"{name}[{bit}] = measure q[{qubit}];"
            for name, qubits in registers.items()
            for bit, qubit in enumerate(qubits)
        ),
    ]
    return "\n".join(lines) + "\n"


def _statement(gate: ir.Operation) -> str:
    name = type(gate).__name__.lower()
    match gate:
        case ir.CX():
            return f"cx q[{gate.control}], q[{gate.target}];"
        case ir.RY() | ir.RZ():
            return f"{name}({float(gate.angle)!r}) q[{gate.target}];"
        case ir.H() | ir.X() | ir.Reset():
            return f"{name} q[{gate.target}];"
    raise unsupported(gate)
