"""Inputs and outcomes as a failure shows them."""

import numpy as np

from qdca_core.ir import Array, Batch, describe

_MOST_LINES = 14
_MOST_OUTCOMES = 4


def circuit_text(batch: Batch, k: int | None = None) -> str:
    """Circuit `k` of the batch, or the whole batch, with the middle of a long body left out."""
    lines = str(batch.body if k is None else batch.circuit(k)).splitlines()
    if (extra := len(lines) - _MOST_LINES) > 1:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"  ... {extra} more ..."]
    if k is None and batch.inputs:
        lines[0] += f", after each of {len(batch)} states on qubits {describe(batch.inputs)}"
    elif len(batch) > 1:
        lines[0] += f", at index {k} in a batch of {len(batch)}"
    return "\n".join(lines)


def side_by_side(
    noun: str, expected: Array, observed: Array, deviations: Array, digits: int = 4
) -> tuple[str, str]:
    """The entries that are most wrong, as they were expected and as they were observed."""
    worst = np.argsort(-deviations, kind="stable")[:_MOST_OUTCOMES]
    worst = worst[deviations[worst] > 0]

    def listed(values: Array) -> str:
        return ", ".join(f"{noun} {j}: {values[j]:.{digits}g}" for j in sorted(worst))

    return listed(expected), listed(observed)


def diagnosis(expected: Array, observed: Array) -> str | None:
    """The usual mistake that would turn one state or distribution into the other, if any does."""
    width = len(expected).bit_length() - 1
    mistakes = {}
    if len(expected) == 1 << width:
        mirrored = expected.reshape((2,) * width).T.ravel()
        mistakes["the bit order is reversed: the first qubit is the least significant"] = mirrored
    if np.iscomplexobj(expected):
        turned = expected * np.exp(1j * np.angle(np.vdot(expected, observed)))
        mistakes["only the global phase is wrong, and every operation must keep it"] = turned
        mistakes["the state is conjugated: a phase has the wrong sign"] = expected.conj()
    else:
        even = np.full(len(expected), 1 / len(expected))
        mistakes["the outcomes are uniformly random, whatever the circuit"] = even
    error = np.linalg.norm(observed - expected)
    explains = (
        m for m, result in mistakes.items() if np.linalg.norm(observed - result) < error / 20
    )
    return next(explains, None)
