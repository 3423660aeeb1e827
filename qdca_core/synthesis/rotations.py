"""Multiplexed rotations and diagonals."""

from dataclasses import replace

import numpy as np

from qdca_core.ir import (
    CX,
    RY,
    RZ,
    Array,
    Diagonal,
    GlobalPhase,
    H,
    MultiplexedRotation,
    Unitary,
    inverted,
)
from qdca_core.synthesis.accepted_blocks import (
    LARGEST_SPARSE,
    Accepts,
    Operations,
    takes_diagonal,
    takes_matrix,
    widest_matrix,
)
from qdca_core.synthesis.gate_templates import BoundTemplate, gray_angles, gray_flips, multiplexor

_CHEAP_MATRIX = 4  # qubits up to which one matrix beats a diagonal between two basis changes


def expand_multiplexor(block: MultiplexedRotation, accepts: Accepts) -> Operations:
    target, controls, angles = block.target, block.controls, block.angles
    rotation = RY if block.axis == "y" else RZ
    if not controls:
        return [rotation(target, float(angles[0]))]
    dense = takes_matrix(accepts, block.qubits, LARGEST_SPARSE)
    cheap = dense and block.axis == "y" and len(block.qubits) <= _CHEAP_MATRIX
    if not cheap and takes_diagonal(accepts, block.qubits):
        diagonal = Diagonal(block.qubits, np.outer(angles, [-0.5, 0.5]).ravel())
        y_to_z = (RZ(target, -np.pi / 2), H(target)) if block.axis == "y" else ()
        return (*y_to_z, diagonal, *inverted(y_to_z))
    if dense:
        return [Unitary(block.qubits, _matrix(block))]
    # The controls that fit into an accepted matrix stay multiplexed; a Gray code walks the rest.
    inner = widest_matrix(accepts, block.qubits, LARGEST_SPARSE) - 1
    if inner < 1:
        return [BoundTemplate(block.qubits, multiplexor(rotation, target, controls), angles)]
    parts = gray_angles(angles.reshape(-1, 1 << inner).T).T
    flips = (*gray_flips(controls[inner:]), controls[-1])
    return [
        operation
        for part, flip in zip(parts, flips, strict=True)
        for operation in (replace(block, controls=controls[:inner], angles=part), CX(flip, target))
    ]


def _matrix(block: MultiplexedRotation) -> Array:
    half, even = block.angles / 2, 2 * np.arange(len(block.angles))
    if block.axis == "z":
        return np.diag(np.exp(np.outer(half, [-1j, 1j]).ravel()))
    matrix = np.diag(np.cos(half).repeat(2))
    matrix[even + 1, even], matrix[even, even + 1] = np.sin(half), -np.sin(half)
    return matrix


def expand_diagonal(block: Diagonal, accepts: Accepts) -> Operations:
    if not block.targets:
        return [GlobalPhase(float(block.phases[0]))]
    if takes_matrix(accepts, block.targets, LARGEST_SPARSE):
        return [Unitary(block.targets, np.diag(np.exp(1j * block.phases)))]
    target, rest = block.targets[0], block.targets[1:]
    low, high = block.phases[::2], block.phases[1::2]
    return MultiplexedRotation("z", target, rest, high - low), Diagonal(rest, (low + high) / 2)
