"""Circuits as OpenQASM 3, in the subset that each SDK reads."""

from collections.abc import Iterator

from qdca_core import ir
from qdca_core.options import Dialect
from qdca_core.synthesis.accepted_blocks import gates_only
from qdca_core.synthesis.expansion import expand, unsupported


def circuit_to_qasm(circuit: ir.Circuit, dialect: Dialect = "standard") -> str:
    """`circuit` as h, x, ry, rz, cx and reset. The bits of `row` are measured before `reject`'s.

    The global phase is left out: no measurement sees it, and not every reader takes `gphase`.
    """
    width, measured = circuit.num_qubits, circuit.measure.qubits
    sizes = {"row": len(circuit.measure.row), "reject": len(circuit.measure.reject)}
    named_bits = [(name, k) for name, size in sizes.items() for k in range(size)]
    qubits = [f"q[{k}]" for k in range(width)]
    if dialect == "pennylane":  # it takes no include, and measures no element of a register
        qubits, bits = [f"q{k}" for k in range(width)], [f"{name}{k}" for name, k in named_bits]
        header = [*(f"qubit {qubit};" for qubit in qubits), *(f"output bit {b};" for b in bits)]
    elif dialect == "braket":  # it takes no include, and one bit register
        bits = [f"b[{k}]" for k in range(len(measured))]
        header = [f"qubit[{width}] q;", f"bit[{len(measured)}] b;"]
    else:
        bits = [f"{name}[{k}]" for name, k in named_bits]
        registers = (f"bit[{size}] {name};" for name, size in sizes.items() if size)
        header = ['include "stdgates.inc";', f"qubit[{width}] q;", *registers]
    gates = _statements(circuit, qubits, "cnot" if dialect == "braket" else "cx")
    reads = (f"{bit} = measure {qubits[k]};" for bit, k in zip(bits, measured, strict=True))
    return "\n".join(["OPENQASM 3.0;", *header, *gates, *reads]) + "\n"


def _statements(circuit: ir.Circuit, qubits: list[str], cx: str) -> Iterator[str]:
    for gate in expand(circuit.operations, gates_only):
        name = type(gate).__name__.lower()
        match gate:
            case ir.CX():
                yield f"{cx} {qubits[gate.control]}, {qubits[gate.target]};"
            case ir.RY() | ir.RZ():
                yield f"{name}({float(gate.angle)!r}) {qubits[gate.target]};"
            case ir.H() | ir.X() | ir.Reset():
                yield f"{name} {qubits[gate.target]};"
            case ir.GlobalPhase():
                pass
            case _:
                raise unsupported(gate)
