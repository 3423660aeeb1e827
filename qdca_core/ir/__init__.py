"""The intermediate representation: immutable values that name no vendor."""

from qdca_core.ir.blocks import (
    QFT,
    Block,
    Controlled,
    Diagonal,
    Isometry,
    MultiplexedRotation,
    PrepareState,
    Repeat,
    Unitary,
    inverted,
)
from qdca_core.ir.circuit import Batch, Circuit, Measure
from qdca_core.ir.clock import Clock
from qdca_core.ir.divide import DivideStep
from qdca_core.ir.estimation import EigenvalueRotation, PhaseEstimation
from qdca_core.ir.evolution import Evolution
from qdca_core.ir.fitted import FittedStep
from qdca_core.ir.gates import CX, GATES, RY, RZ, Gate, GlobalPhase, H, Operation, Reset, X
from qdca_core.ir.serialise import from_json, to_json
from qdca_core.ir.spectrum import Spectrum
from qdca_core.ir.text import describe
from qdca_core.ir.value import Array, Qubits
from qdca_core.options import DivideOptions, Method, Simulation

__all__ = [
    "CX",
    "GATES",
    "QFT",
    "RY",
    "RZ",
    "Array",
    "Batch",
    "Block",
    "Circuit",
    "Clock",
    "Controlled",
    "Diagonal",
    "DivideOptions",
    "DivideStep",
    "EigenvalueRotation",
    "Evolution",
    "FittedStep",
    "Gate",
    "GlobalPhase",
    "H",
    "Isometry",
    "Measure",
    "Method",
    "MultiplexedRotation",
    "Operation",
    "PhaseEstimation",
    "PrepareState",
    "Qubits",
    "Repeat",
    "Reset",
    "Simulation",
    "Spectrum",
    "Unitary",
    "X",
    "describe",
    "from_json",
    "inverted",
    "to_json",
]
