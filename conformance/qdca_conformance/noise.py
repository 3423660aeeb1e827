"""How far noise may take a backend from the ideal outcomes before it counts as a fault."""

from collections import Counter

from qdca_core.ir import Circuit
from qdca_core.synthesis import expand, gates_only

# Well above the median errors of today's devices, to leave room for routing and idling.
READOUT_ERROR = 0.10
ONE_QUBIT_ERROR = 0.003
TWO_QUBIT_ERROR = 0.05


def allowed_distance(circuit: Circuit) -> float:
    """The chance that a shot meets any error at these rates, which bounds the distance."""
    gates = Counter(len(gate.qubits) for gate in expand(circuit.operations, gates_only))
    return 1 - (
        (1 - READOUT_ERROR) ** len(circuit.measure.qubits)
        * (1 - ONE_QUBIT_ERROR) ** gates[1]
        * (1 - TWO_QUBIT_ERROR) ** gates[2]
    )
