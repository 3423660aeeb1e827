"""The one compiler: blocks to whatever a backend accepts, down to gates."""

from qdca_core.synthesis.accepted_blocks import gates_only
from qdca_core.synthesis.divide import compile_divide, divide_resources, divide_step
from qdca_core.synthesis.expansion import expand
from qdca_core.synthesis.qasm import circuit_to_qasm
from qdca_core.synthesis.resources import Resources, count_resources

__all__ = [
    "Resources",
    "circuit_to_qasm",
    "compile_divide",
    "count_resources",
    "divide_resources",
    "divide_step",
    "expand",
    "gates_only",
]
