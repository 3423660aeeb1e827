"""The circuit that gets fitted: CZs in a brick pattern on a line, between one-qubit gates.

A one-qubit gate precedes each end of each CZ, and one more ends each qubit. They are held as one
(2 * CZs + qubits, 2, 2) array of SU(2) matrices, in that order. Each varies by a small X and Y
rotation after it. Z needs no parameter: it commutes with the CZ, so it belongs to the next gate.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, islice, pairwise
from typing import NamedTuple, Self

import numpy as np

from qdca_core.ir import CX, RY, RZ, Array, Gate, Qubits
from qdca_core.synthesis.factorisations import euler_angles

_IDENTITY = np.eye(2, dtype=complex)
_QUARTER_TURN: Array = np.array([[1, -1], [1, 1]]) / np.sqrt(2)  # RY(pi / 2)


def xy_rotations(angles: Array) -> Array:
    """exp(-i (x X + y Y)) for each row (x, y) of `angles`."""
    axis = angles[:, 0] + 1j * angles[:, 1]
    size = np.abs(axis) + 1e-300
    rotations = np.empty((len(axis), 2, 2), complex)
    rotations[:, 0, 0] = rotations[:, 1, 1] = np.cos(size)
    rotations[:, 1, 0] = -1j * axis * (np.sin(size) / size)
    rotations[:, 0, 1] = -rotations[:, 1, 0].conj()
    return rotations


def bloch_vectors(gates: Array) -> Array:
    """(3, len(gates)): where each gate takes |0>."""
    top, bottom = gates[:, :, 0].T
    planar = 2 * top.conj() * bottom
    return np.array([planar.real, planar.imag, np.abs(top) ** 2 - np.abs(bottom) ** 2])


def quarter_turned(gates: Array, which: Array) -> Array:
    """`gates`, with `which` of them tilted so that they take |0> to the equator."""
    turned = gates.copy()
    turned[which] = np.exp(1j * np.angle(gates[which])) / np.sqrt(2)
    return turned


class ForwardPass(NamedTuple):
    """What running the circuit on some input columns leaves for the Jacobian."""

    layers: Array
    """(layers, 2^n, 2^n): each layer's one-qubit gates, without its CZs."""
    states: Array
    """(layers, 2^n, columns): the inputs after those gates. The last layer has no CZ."""


@dataclass(frozen=True, eq=False)
class Brickwork:
    """Where the gates are, and the index tables that evaluate them."""

    line: Qubits
    pairs: tuple[tuple[int, int], ...]
    qubit_of: Array
    """For each one-qubit gate; so is `layer_of`."""
    layer_of: Array
    signs: Array
    """(layers, 2^n): the diagonal of each layer's CZs."""

    @classmethod
    @lru_cache(maxsize=256)
    def on(cls, line: Qubits, count: int) -> Self:
        """`count` CZs: on every other edge of `line`, then on the rest, and so on."""
        edges = list(pairwise(line))
        layers = enumerate(cycle(filter(None, (edges[::2], edges[1::2]))))
        placed = list(islice(((k, pair) for k, layer in layers for pair in layer), count))
        depth = placed[-1][0] + 1 if placed else 0
        basis, signs = np.arange(1 << len(line)), np.ones((depth + 1, 1 << len(line)))
        for layer, (a, b) in placed:
            signs[layer] *= 1 - 2 * (basis >> a & basis >> b & 1)
        pairs = tuple(pair for _, pair in placed)
        qubit_of = [*(qubit for pair in pairs for qubit in pair), *range(len(line))]
        layer_of = [*(layer for layer, pair in placed for _ in pair), *[depth] * len(line)]
        return cls(line, pairs, np.array(qubit_of), np.array(layer_of), signs)

    def extended(self, gates: Array) -> tuple["Brickwork", Array]:
        """One more CZ. It comes last, so it changes only the phases of the output's rows."""
        longer = Brickwork.on(self.line, len(self.pairs) + 1)
        body, last = np.split(gates.copy(), [2 * len(self.pairs)])
        before = last[list(longer.pairs[-1])]
        last[list(longer.pairs[-1])] = _IDENTITY
        return longer, np.concatenate([body, before, last])

    def run(self, gates: Array, inputs: Array) -> ForwardPass:
        """Apply the circuit to the (2^n, columns) `inputs`."""
        grid = np.empty((len(self.line), len(self.signs), 2, 2), complex)
        grid[:] = _IDENTITY
        grid[self.qubit_of, self.layer_of] = gates
        layers, states = _kronecker(grid), np.empty((len(self.signs), *inputs.shape), complex)
        for layer, signs, state in zip(layers, self.signs[:, :, None], states, strict=True):
            inputs = signs * np.dot(layer, inputs, state)
        return ForwardPass(layers, states)

    def jacobian(self, forward: ForwardPass, outputs: Array) -> Array:
        """The derivatives of `outputs @ final state`, as (2 * gates, len(outputs), columns)."""
        layers, states = forward
        later = np.empty((len(layers), *outputs.shape), complex)  # all that follows each layer
        later[-1] = outputs
        for k in range(len(layers) - 1, 0, -1):
            np.multiply(later[k] @ layers[k], self.signs[k - 1], later[k - 1])
        basis, qubits = np.arange(states.shape[1]), self.qubit_of[:, None]
        flipped = states[self.layer_of[:, None], basis ^ 1 << qubits]
        x_and_y = np.stack([-1j * flipped, (2 * (basis >> qubits & 1) - 1)[..., None] * flipped], 1)
        derivatives: Array = later[self.layer_of, None] @ x_and_y
        return derivatives.reshape(-1, *derivatives.shape[2:])

    def emit(self, gates: Array) -> tuple[Gate, ...]:
        """The circuit as CX, with an RZ and an RY before each end. Its global phase is exact."""
        emitted: list[Gate] = []
        carried = [_IDENTITY] * len(self.line)  # by qubit: what has yet to be emitted

        def turn(qubit: int, gate: Array, tilt_by: float = 0.0) -> float:
            first, tilt, last = euler_angles(*gate @ carried[qubit][:, 0]).tolist()
            emitted.extend((RZ(qubit, first), RY(qubit, tilt + tilt_by)))
            carried[qubit] = np.diag(np.exp([-0.5j * last, 0.5j * last]))
            return float(last)

        for k, (control, target) in enumerate(self.pairs):
            # CZ is RY(pi / 2), CX, RY(-pi / 2), with the rotations on the target.
            turn(control, gates[2 * k])
            turn(target, gates[2 * k + 1], np.pi / 2)
            emitted.append(CX(control, target))
            carried[target] = carried[target] @ _QUARTER_TURN.T
        for qubit, gate in enumerate(gates[2 * len(self.pairs) :]):
            emitted.append(RZ(qubit, turn(qubit, gate)))
        return tuple(emitted)


def _kronecker(factors: Array) -> Array:
    """From (qubits, layers, 2, 2) to (layers, 2^qubits, 2^qubits); qubit 0 is the lowest bit."""
    if len(factors) == 1:
        only: Array = factors[0]
        return only
    high, low = _kronecker(factors[len(factors) // 2 :]), _kronecker(factors[: len(factors) // 2])
    product: Array = high[:, :, None, :, None] * low[:, None, :, None, :]
    return product.reshape(len(product), high.shape[1] * low.shape[1], -1)
