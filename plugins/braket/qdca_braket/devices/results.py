"""Reading one circuit's result. The SDK would round probabilities into counts, and lose some."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qdca_core.api.plugin import MalformedResultError, Outcomes
from qdca_core.ir import Array

_ROUNDING = 0.02  # devices round each probability that they report


def decode(result: Mapping[str, Any], measured: Sequence[int], shots: int, job: str) -> Outcomes:
    """The outcomes on `measured`, whichever other qubits the device reports, in any order."""
    try:
        reported = list(result["measuredQubits"])
        if missing := [qubit for qubit in measured if qubit not in reported]:
            raise ValueError(f"it has no reading of the qubits {missing}")
        columns = [reported.index(qubit) for qubit in measured]
        if result.get("measurements"):
            return Outcomes.from_bits(_bits(result["measurements"], reported)[:, columns], job)
        chances = result["measurementProbabilities"]
        if not chances:
            raise ValueError("it has neither shots nor probabilities")
        bits = _bits([list(map(int, key)) for key in chances], reported)[:, columns]
        weights = np.array(list(chances.values()), float)
        if not (weights.min() >= 0 and abs(weights.sum() - 1) <= _ROUNDING):
            raise ValueError(f"its probabilities are negative or sum to {weights.sum():g}")
    except KeyError as error:
        raise MalformedResultError(f"it has no {error}", job) from error
    except (ValueError, TypeError, AttributeError) as error:
        raise MalformedResultError(str(error), job) from error
    values, groups = np.unique(bits @ (1 << np.arange(len(columns))), return_inverse=True)
    return Outcomes(values, np.bincount(groups, weights) * (shots / weights.sum()), job)


def _bits(readings: Sequence[Sequence[int]], reported: Sequence[int]) -> Array:
    if (widths := set(map(len, readings))) != {len(reported)}:
        raise ValueError(f"it has readings of {sorted(widths)} bits for {len(reported)} qubits")
    bits = np.array(readings)
    if bits.ndim != 2 or not np.isin(bits, (0, 1)).all():
        raise ValueError("its readings are not all 0 or 1")
    return bits.astype(np.int64)
