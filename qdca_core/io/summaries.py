"""Rows and columns that are worked out from the others, or that count what fits none of them."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from qdca_core.io.axes import Floats, spread
from qdca_core.io.selection import Mask

_SUMMARIES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("total", "totals", "grand total", "sum"), np.sum),
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **dict.fromkeys(("sd", "std", "stdev"), partial(np.std, ddof=1)),
    "median": np.median,
    "min": np.min,
    "max": np.max,
}
# HTSeq, whose first releases wrote no underscores, and STAR list these among the genes.
_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_UNASSIGNED = frozenset([*(f"{mark}{name}" for name in _HTSEQ for mark in ("__", "X__")), *_STAR])
_FEWEST_TERMS = 4  # a sum of fewer lines could be a mixture of them


def _key(label: str) -> str:
    return re.sub(r"(?:row|column)[ _]|[ _](?:counts?|reads)$|:$", "", label.lower())


def names_summary(label: str) -> bool:
    return _key(label) in _SUMMARIES


def unassigned_reads(labels: Sequence[str]) -> list[int]:
    if labels[len(labels) // 2].isdigit() and labels[0].isdigit() and labels[-1].isdigit():
        return []  # saves hashing a million row numbers
    present = set(labels).intersection([*_UNASSIGNED, *_HTSEQ])
    if present == {"ambiguous"}:  # alone, it is a word like any other
        return []
    return [i for i, label in enumerate(labels) if label in present] if present else []


def count_summaries(lines: Floats, labels: Sequence[str]) -> int:
    """How many of the last lines are named as summaries, with numbers that bear that out.

    A last line that is exactly the sum of the others is one under any name.
    """
    named = 0
    while named < len(lines) - 2 and names_summary(labels[-1 - named]):
        named += 1
    if not (named or _may_be_sum(lines)):
        return 0
    lines = lines[:, spread(lines.shape[1], 100)]
    for count in range(named, 0, -1):
        data = np.nan_to_num(lines[:-count], posinf=0)
        summaries = zip(lines[-count:], labels[-count:], strict=True)
        if all(_agrees(line, _SUMMARIES[_key(label)](data, axis=0)) for line, label in summaries):
            return count
    return int(_may_be_sum(lines) and np.allclose(lines[-1], lines[:-1].sum(axis=0), rtol=1e-4))


def doubtful_total(lines: Floats, labels: Sequence[str] | None, kept: Mask) -> dict[int, str]:
    """A last line that is named as a total and is the largest, though it is not the others' sum."""
    if not (labels and kept[-1] and _SUMMARIES.get(_key(labels[-1])) is np.sum):
        return {}
    exceeded = (lines[:-1, :100] > lines[-1, :100])[kept[:-1]].any(axis=0).mean()
    return {len(lines) - 1: "named as a total"} if exceeded < 0.5 and len(lines) > 2 else {}


def _may_be_sum(lines: Floats) -> bool:
    terms = lines[spread(len(lines) - 1, 20), :100]
    enough = terms.any(axis=1).sum() >= _FEWEST_TERMS and lines.shape[1] > 1
    return bool(enough and (lines[-1, :100] >= terms).all())


def _agrees(written: Floats, computed: Floats) -> bool:
    """Allows for rounding, later edits, and a few columns that are summarised in another way."""
    return bool(np.mean(np.isclose(written, computed, rtol=0.1) | np.isnan(written)) > 0.5)
