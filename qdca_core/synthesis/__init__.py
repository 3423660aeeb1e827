"""The one compiler: blocks to whatever a backend accepts, down to gates."""

from qdca_core.synthesis.divide import compile_divide
from qdca_core.synthesis.expansion import expand

__all__ = ["compile_divide", "expand"]
