"""Placing a circuit whose CX lie on one line of qubits, as a fitted one's do. It needs no swap."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from qdca_core.devices.calibration import Calibration, Edge, edge
from qdca_core.ir import CX, Array, Circuit, Qubits

_LONGEST_PREPARATION = 4  # qubits up to which a real state is prepared by CX between neighbours
_READOUT_WEIGHT = 0.3  # mitigation undoes a readout error's bias, but not a gate error's
_PATHS_KEPT = 1024  # at each length; on a lattice of 100 qubits that is most of the good ones


def placed(body: Circuit, inputs: Qubits, calibration: Calibration) -> Circuit:
    """`body` on the path of working edges where it errs least, or as it is if none fits it.

    The `inputs` are neighbours on that path too, so any direction can be prepared on them.
    """
    joining = [operation for operation in body.operations if len(operation.qubits) > 1]
    if len(inputs) > _LONGEST_PREPARATION or not all(isinstance(op, CX) for op in joining):
        return body
    counts = Counter(edge(*pair) for pair in (*(op.qubits for op in joining), *pairwise(inputs)))
    line = _line_through(set(counts), body.num_qubits)
    path = line and _best_path(calibration, tuple(counts[edge(*pair)] for pair in pairwise(line)))
    if not path:
        return body
    return replace(body, placement=tuple(path[line.index(q)] for q in range(body.num_qubits)))


def _line_through(edges: set[Edge], width: int) -> Qubits:
    """An order of the qubits in which every edge joins neighbours; empty if there is none."""
    line: list[int] = []
    while left := [qubit for qubit in range(width) if qubit not in line]:
        following = [qubit for qubit in left if line and edge(line[-1], qubit) in edges]
        line.append(min(following or left, key=lambda qubit: sum(qubit in e for e in edges)))
    return tuple(line) if edges <= {edge(*pair) for pair in pairwise(line)} else ()


@lru_cache(maxsize=256)
def _best_path(calibration: Calibration, counts: tuple[int, ...]) -> Qubits:
    """A beam search for the fewest expected errors, with counts[k] CX on the path's edge k."""
    qubits, cx_errors, readout = _tables(calibration)
    paths, losses = np.arange(len(qubits))[:, None], readout
    for count in counts:
        longer = losses[:, None] + max(count, 1e-9) * cx_errors[paths[:, -1]] + readout
        np.put_along_axis(longer, paths, np.inf, axis=1)
        stems, ends = np.nonzero(np.isfinite(longer))
        best = np.argsort(longer[stems, ends], kind="stable")[:_PATHS_KEPT]
        stems, ends = stems[best], ends[best]
        paths, losses = np.column_stack([paths[stems], ends]), longer[stems, ends]
    return tuple(qubits[k] for k in paths[losses.argmin()]) if len(paths) else ()


@lru_cache(maxsize=16)
def _tables(calibration: Calibration) -> tuple[Qubits, Array, Array]:
    """The qubits; between each two, a CX's error or infinity; and each one's readout loss."""
    neighbours = calibration.neighbours
    cx_errors = [
        [calibration.cx_error(a, b) if b in neighbours[a] else np.inf for b in neighbours]
        for a in neighbours
    ]
    readout = [_READOUT_WEIGHT * calibration.readout_errors[qubit] for qubit in neighbours]
    return tuple(neighbours), np.array(cx_errors), np.array(readout)
