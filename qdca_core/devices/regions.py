"""Choosing the qubits of a device on which a circuit of a given width errs least."""

import math
from functools import lru_cache

from qdca_core.devices.calibration import Calibration
from qdca_core.errors import TooLargeError
from qdca_core.ir import Qubits

_SHAPES_KEPT = 3
_TYPICAL_CX_PER_QUBIT = 5


@lru_cache(maxsize=64)
def best_regions(calibration: Calibration, width: int) -> tuple[Qubits, ...]:
    """Connected sets of `width` physical qubits, the best of each shape, best first."""
    by_shape: dict[tuple[int, ...], tuple[float, Qubits]] = {}
    for start in calibration.neighbours:
        for star in (False, True):
            if region := _grow(calibration, start, width, star):
                degrees = (len(calibration.neighbours[q].intersection(region)) for q in region)
                shape, scored = tuple(sorted(degrees)), (_loss(calibration, region), region)
                by_shape[shape] = min(by_shape.get(shape, (math.inf, ())), scored)
    if not by_shape:
        raise TooLargeError(f"{calibration.device} has no {width} qubits joined by working edges")
    return tuple(region for _, region in sorted(by_shape.values())[:_SHAPES_KEPT])


def _loss(calibration: Calibration, region: Qubits) -> float:
    """The errors expected of a typical circuit. More edges than a tree has mean fewer swaps."""
    errors = [
        calibration.cx_error(region[i], region[j]) for i, j in calibration.edges_within(region)
    ]
    gates = _TYPICAL_CX_PER_QUBIT * len(region) * (len(region) - 1) / max(1, len(errors))
    readout = math.fsum(calibration.readout_errors[qubit] for qubit in region)
    return gates * math.fsum(errors) / max(1, len(errors)) + readout


def _grow(calibration: Calibration, start: int, width: int, star: bool) -> Qubits:
    """Add neighbours one by one: first those that close loops, or for a `star`, touch `start`."""
    region, neighbours = [start], calibration.neighbours

    def rank(qubit: int) -> tuple[int, float, int]:
        links = neighbours[qubit].intersection(region)
        error = _TYPICAL_CX_PER_QUBIT * min(calibration.cx_error(qubit, other) for other in links)
        error += calibration.readout_errors[qubit]
        return -(start in links if star else len(links)), error, min(map(region.index, links))

    while len(region) < width:
        if not (border := {n for qubit in region for n in neighbours[qubit]}.difference(region)):
            return ()
        region.append(min(sorted(border), key=rank))
    return tuple(region)
