"""Recognising the same request again, although its floats may differ in their last bits.

No hash can do that, as any rounding has edges. So what is discrete is hashed, and the numbers are
reduced to a few random projections that are compared within a tolerance.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse

from qdca_core.ir import Array, Batch, DivideStep

_PROJECTIONS = 4
_ENTRIES_AT_ONCE = 1 << 20
_ROUNDING = 1e-11  # per entry, relative to its row
_SMALLEST_ROW = 1e-3  # of the median row; a row below that may be nothing but rounding error
_NO_DATA = 1e20  # rows past this mark missing pixels, and do not count towards that median
# Directions are computed from the data, which amplifies rounding. Telling states this close apart
# would take about 10^10 shots.
_SAME_STATE = 1e-5


@dataclass(frozen=True)
class Fingerprint:
    """`digest` is equal for the same request, and `sketch` is equal within `tolerance`."""

    digest: str
    sketch: list[float]
    tolerance: list[float]

    @classmethod
    def of(cls, request: object) -> Self:
        """Fingerprint any nest of mappings, sequences, dataclasses, arrays and scalars."""
        words: list[str] = []
        scalars: list[float] = []
        arrays: list[Any] = []
        for leaf in _leaves(request):
            if isinstance(leaf, float):
                words.append("float")
                scalars.append(leaf)
            elif isinstance(leaf, np.ndarray) or scipy.sparse.issparse(leaf):
                arrays.append(leaf)
                words.append(f"array{arrays[-1].shape}")
            else:
                words.append(repr(leaf))
        sketches = [_sketch(array) for array in (*arrays, np.array(scalars)) if all(array.shape)]
        return cls(
            hashlib.sha256(json.dumps(words).encode()).hexdigest(),
            [number for numbers, _ in sketches for number in numbers],
            [tolerance for numbers, tolerance in sketches for _ in numbers],
        )

    def matches(self, sketch: list[float]) -> bool:
        """Whether a stored request with the same digest also has the same numbers."""
        return bool(np.all(np.abs(np.subtract(self.sketch, sketch)) <= self.tolerance))


def summarise(batches: Sequence[Batch], steps: Sequence[DivideStep]) -> dict[str, Any]:
    """What a run stores of one submission, to recognise it when it is resumed."""
    return {
        "version": 2,
        "operators": [_row_norm_sketch(step) for step in steps],
        "batches": [
            {
                "layout": [b.body.num_qubits, list(b.inputs), list(b.body.measure.qubits)],
                "shots": [int(shots) for shots in b.shots],
                "real": b.states.real.tolist(),
                "imag": b.states.imag.tolist() if np.iscomplexobj(b.states) else 0,
            }
            for b in batches
        ],
    }


def same_submission(asked: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """Compare two summaries. One without a version is that of a single batch."""
    batches, operators = stored.get("batches", [stored]), stored.get("operators")
    return (
        len(batches) == len(asked["batches"])
        and all(map(_same_batch, batches, asked["batches"]))
        and (not operators or np.allclose(operators, asked["operators"], 0, _SAME_STATE))
    )


def _same_batch(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """A state's sign cannot be measured, and an SVD may flip it."""
    if any(first[key] != second[key] for key in ("layout", "shots")):
        return False
    a, b = (np.array(one["real"]) + 1j * np.array(one["imag"]) for one in (first, second))
    distance = np.minimum(np.linalg.norm(a - b, axis=1), np.linalg.norm(a + b, axis=1))
    return bool(np.all(distance <= _SAME_STATE))


def _row_norm_sketch(step: DivideStep) -> list[float]:
    """Tells tiles apart, whatever signs the SVD gave their singular vectors."""
    norms = np.linalg.norm(step.matrix.left * step.matrix.values, axis=1)
    random = np.random.RandomState(0).standard_normal((len(norms), _PROJECTIONS))
    sketch: list[float] = (norms @ random / np.linalg.norm(norms)).tolist()
    return sketch


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from _leaves(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield len(value)
        for item in value:
            yield from _leaves(item)
    elif is_dataclass(value):
        yield type(value).__name__
        for field in fields(value):
            if field.name != "placement":  # it drifts with the calibration
                yield from _leaves(getattr(value, field.name))
    elif isinstance(value, np.ndarray) and value.dtype.kind not in "biuf":
        yield from _leaves((value.real, value.imag) if np.iscomplexobj(value) else value.tolist())
    else:
        yield value.item() if isinstance(value, np.generic) else value


def _sketch(array: Any) -> tuple[list[float], float]:
    """Projections of `array`, and how far rounding can move them.

    Each row counts at its own scale, so that a no-data value of 1e38 hides no other row.
    """
    if not isinstance(array, np.ndarray):
        array = array.tocsr()
    matrix = array.reshape(-1, array.shape[-1] if array.ndim else 1)
    rows, columns = matrix.shape
    random = np.random.RandomState(0)  # the one stream that NumPy promises never to change
    right = random.standard_normal((columns, _PROJECTIONS)) / columns
    step = max(1, _ENTRIES_AT_ONCE // columns)
    with np.errstate(invalid="ignore", over="ignore"):
        parts = [matrix[start : start + step] @ right for start in range(0, rows, step)]
    projected = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
    scales = np.abs(projected).max(axis=1, keepdims=True)
    with_data = scales[(scales > 0) & (scales < _NO_DATA)]
    floor = _SMALLEST_ROW * np.quantile(with_data, 0.5, method="lower") if len(with_data) else 1
    scales = scales.clip(floor)
    features: Array = np.hstack([projected / scales, np.log(scales)])
    sketch = (features * random.standard_normal(features.shape)).sum(axis=0)
    precision = np.finfo(np.float32).eps if matrix.dtype.char == "f" else 0
    return sketch.tolist(), max(_ROUNDING, 32 * float(precision)) * rows**0.5
