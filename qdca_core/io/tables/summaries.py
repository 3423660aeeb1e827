"""Totals and means that a spreadsheet keeps in its last rows or columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SUMMARIES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("total", "totals", "grand total", "sum"), np.sum),
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **dict.fromkeys(("sd", "std", "stdev"), partial(np.std, ddof=1)),
    "median": np.median,
    "min": np.min,
    "max": np.max,
}


def _key(label: str) -> str:
    return label.lower().rstrip(":")


def names_summary(label: str) -> bool:
    return _key(label) in _SUMMARIES


def count_data_rows(values: NDArray[np.float64], labels: Sequence[str] | None) -> int:
    """Leave out last rows that are named as summaries, if their numbers bear that out."""
    named = len(values)
    while labels and named > 2 and names_summary(labels[named - 1]):
        named -= 1
    for count in range(named, len(values)):
        data = np.nan_to_num(values[:count])
        summaries = zip(values[count:], (labels or [])[count:], strict=True)
        if all(_agrees(row, _SUMMARIES[_key(label)](data, axis=0)) for row, label in summaries):
            return count
    return len(values)


def _agrees(written: NDArray[np.float64], computed: NDArray[np.float64]) -> bool:
    """Allows for rounding, later edits, and a few columns that are summarised in another way."""
    return bool(np.mean(np.isclose(written, computed, rtol=0.1) | np.isnan(written)) > 0.5)
