"""The middle of a divide circuit: scale singular vector j by the response to singular value j.

Inverse QPE cancels any phase that QPE leaves on the index or the clock, so only the probability of
each clock reading matters.
"""

from dataclasses import dataclass

import numpy as np

from qdca_core import ir
from qdca_core.ir import Array, Clock, Operation, Qubits
from qdca_core.ir.clock import OFFSET
from qdca_core.ir.value import padded
from qdca_core.synthesis import gate_templates as templates
from qdca_core.synthesis.accepted_blocks import Accepts, takes_diagonal
from qdca_core.synthesis.estimation import inverse_fourier
from qdca_core.synthesis.factorisations import column_qubits
from qdca_core.synthesis.gate_templates import BoundTemplate, RotationChain, Template

_LARGEST_MERGED = 12  # qubits up to which one diagonal for all controlled powers is quicker


@dataclass(frozen=True)
class Registers:
    """`index` holds the number of a singular vector; `clock` and `ancilla` start in |0>."""

    index: Qubits
    clock: Qubits
    ancilla: int


def _linear_angles(values: Array, index: Qubits) -> Array:
    angles: Array = 2 * np.arccos(padded(values / abs(values[0]), 1 << len(index)))
    return angles


def _tick_phases(values: Array, clock: Clock, index: Qubits) -> Array:
    """The phase that one tick gives each index, with the readings' offset taken off."""
    return padded(values, 1 << len(index)) * clock.time - 2 * np.pi * OFFSET / len(clock.table)


def as_blocks(
    values: Array, clock: Clock | None, on: Registers, accepts: Accepts
) -> tuple[Operation, ...]:
    """A few wide operations, for a simulator."""
    if clock is None:
        angles = _linear_angles(values, on.index)
        return (ir.MultiplexedRotation("y", on.ancilla, on.index, angles),)
    tick = _tick_phases(values, clock, on.index)
    order, fourier = inverse_fourier(on.clock, accepts)
    both = (*on.index, *order)
    powers: list[Operation]
    if len(both) <= _LARGEST_MERGED and takes_diagonal(accepts, both):
        powers = [ir.Diagonal(both, np.outer(np.arange(len(clock.table)), tick).ravel())]
    else:
        powers = [
            ir.MultiplexedRotation("z", q, on.index, tick * 2**j) for j, q in enumerate(order)
        ]
    estimate = (*map(ir.H, on.clock), *powers, *fourier)
    rotation = ir.EigenvalueRotation(on.ancilla, on.clock, clock.table)
    return (*estimate, rotation, *ir.inverted(estimate))


def as_gates(values: Array, clock: Clock | None, on: Registers) -> tuple[Operation, ...]:
    """The fewest CX. Only the index qubits that the rank needs control anything."""
    used = column_qubits(len(values))
    index, unused = on.index[:used], on.index[used:]
    if clock is None:
        forms = (
            _attenuate(on.ancilla, on.index, _linear_angles(values, on.index), ()),
            _attenuate(on.ancilla, index, _linear_angles(values, index), unused),
        )
        return (min(forms, key=lambda form: form.template.two_qubit_gates),)
    tick = _tick_phases(values, clock, index)
    estimate = tuple(_estimate_bit(bit, on.clock, index, tick) for bit in range(len(on.clock)))
    # Negating a reading complements every bit, which in a Gray code flips only the first qubit. So
    # the odd table is a Z on that qubit, and a rotation that does not depend on it.
    even = np.arange(0, len(clock.table), 2)
    amplitudes = np.empty(len(even))
    amplitudes[((even ^ even << 1) % len(clock.table)) >> 1] = clock.table[even]
    sign = ir.RZ(on.clock[0], np.pi), ir.GlobalPhase(np.pi / 2)
    rotation = _attenuate(on.ancilla, on.clock[1:], 2 * np.arccos(amplitudes), unused)
    return (*estimate, *sign, rotation, *ir.inverted(estimate))


def _estimate_bit(bit: int, clock: Qubits, index: Qubits, tick: Array) -> BoundTemplate:
    """One qubit's share of QPE: its Hadamards, controlled power and part of the inverse QFT.

    Together they are an RY by the power's phase, less a correction for each earlier bit. The qubit
    ends up holding its bit XOR the one before, so that one CX steps from each correction to the
    next. The CZs that would open and close the chain are left out: the first act on |0>, and the
    last is a phase.
    """
    corrections = -np.pi / 2.0 ** np.arange(1, bit + 1)  # for the latest bit first
    corrections[:1] += np.pi  # the XOR
    phases = tick * 2 ** (len(clock) - 1 - bit) + corrections.sum() / 2
    angles = np.concatenate([-corrections / 2, templates.gray_angles(phases)])
    chain = RotationChain(ir.RY, clock[bit], (*reversed(clock[:bit]), *templates.gray_flips(index)))
    qubits = (*index, *clock[: bit + 1])
    return BoundTemplate(qubits, Template((chain,)), templates.cz_chain_angles(angles))


def _attenuate(ancilla: int, controls: Qubits, angles: Array, unused: Qubits) -> BoundTemplate:
    """Keep cos(angles[j] / 2) on |0> of `ancilla`, and nothing unless all of `unused` are 0."""
    qubits = (ancilla, *controls, *unused)
    if not unused:
        return BoundTemplate(qubits, templates.open_multiplexor(ancilla, controls), angles)
    # A quarter turn about X makes the ancilla an eigenstate of RY, and a second takes it to |1>.
    quarter = np.pi / 2 * (np.arange(1 << len(unused)) > 0)
    parts = (
        templates.preparing_multiplexor(ancilla, unused),
        ir.RZ(ancilla, -np.pi / 2),
        templates.multiplexor(ir.RY, ancilla, controls),
        ir.RZ(ancilla, np.pi / 2),
        templates.open_multiplexor(ancilla, unused),
    )
    return BoundTemplate(qubits, Template(parts, iter), (quarter, angles, quarter))
