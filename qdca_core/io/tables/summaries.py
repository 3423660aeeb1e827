"""Totals and means that a spreadsheet keeps in its last rows or columns."""

import re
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
# HTSeq and STAR list the reads that they gave to no gene among the genes.
_UNASSIGNED = frozenset(
    [
        "__no_feature",
        "__ambiguous",
        "__too_low_aQual",
        "__not_aligned",
        "__alignment_not_unique",
        "N_unmapped",
        "N_multimapping",
        "N_noFeature",
        "N_ambiguous",
    ]
)


def _key(label: str) -> str:
    return re.sub(r"(?:row|column)[ _]|[ _](?:counts?|reads)$|:$", "", label.lower())


def unassigned_reads(labels: Sequence[str]) -> NDArray[np.bool_]:
    return np.fromiter((label in _UNASSIGNED for label in labels), bool, len(labels))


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
