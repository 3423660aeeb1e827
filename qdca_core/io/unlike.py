"""Finding the columns and rows that are unlike all the others, such as gene lengths among counts.

The main test needs no words. The columns of a mixture are combinations of one another, so scale
them to length 1 and regress each on the rest: samples keep a residual of a few percent, and an
annotation most of its length. A pure sample can keep one too, so a second sign is looked for: a
heading outside the others' series, another kind of number, or another order of magnitude.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.io import headings
from qdca_core.io.axes import Floats, is_axis, spread
from qdca_core.io.dataset import axis_value
from qdca_core.io.selection import Mask

_MOST_LINES, _MOST_VALUES, _MOST_REGRESSORS = 400, 200, 24
_FEWEST_OTHERS, _FEWEST_VALUES, _FEWEST_TO_REGRESS = 3, 5, 12
_MANY_LINES = 40
_EDGE = 6  # annotations come first or last
_UNEXPLAINED, _FAR_FROM_EXPLAINED = 0.1, 0.3
_SIZE_GAP = 0.7  # decades: a factor of five
_BY_RESIDUAL = "not explained by the others"
_BY_FORM, _BY_SIZE = "another kind of number", "another order of magnitude"
_CONSTANT = "the same in every row"
PERHAPS_PURE = "not explained by the others, as a material of its own would not be either"
"""The one reason that is too weak for a question."""


@dataclass(frozen=True)
class _Sample:
    """Some of a matrix's rows, or columns, each with some of its values. Gaps are zeros."""

    indices: NDArray[np.intp]
    values: Floats
    labels: list[str] | None
    at_edge: Mask

    @classmethod
    def of(cls, lines: Any, kept: Mask, labels: Sequence[str] | None, across: Mask) -> "_Sample":
        present, usable = np.flatnonzero(kept), np.flatnonzero(across)
        last = range(max(0, len(present) - 4 * _EDGE), len(present))
        places = np.array(sorted({*spread(len(present), _MOST_LINES), *last}))
        values = lines[np.ix_(present[places], usable[spread(len(usable), _MOST_VALUES)])]
        values = np.nan_to_num(np.array(values, float), posinf=0, neginf=0)
        places, values = places[values.any(axis=1)], values[values.any(axis=1)]
        names = labels and [labels[i] for i in present[places].tolist()]
        at_edge = (places < _EDGE) | (places >= len(present) - _EDGE)
        return cls(present[places], values, names or None, at_edge)

    def is_small(self) -> bool:
        return len(self.values) <= _FEWEST_OTHERS or self.values.shape[1] < _FEWEST_VALUES

    def log_sizes(self) -> Floats:
        """(lines,) the mean log10 of the entries that are not zero."""
        logs = np.log10(np.abs(self.values), where=self.values != 0, out=np.zeros_like(self.values))
        sizes: Floats = logs.sum(axis=1) / np.count_nonzero(self.values, axis=1)
        return sizes

    def other_forms(self, likely: Mask) -> Mask:
        """Lines whose numbers are of a kind that most likely ones are far from: whole among
        fractions or the reverse, often negative, or of a few levels, as coordinates are."""
        values, filled = self.values, np.count_nonzero(self.values, axis=1)
        fractional = np.count_nonzero(values != values.round(), axis=1) / filled
        negative = np.count_nonzero(values < 0, axis=1) / filled
        levels = np.count_nonzero(np.diff(np.sort(values)), axis=1) / filled
        odd = np.zeros(len(values), bool)
        for marked, opposite in (
            (fractional == 0, fractional > 0.5),
            (fractional > 0.5, fractional == 0),
            (negative > 0.2, negative == 0),
            (levels < 0.4, levels > 0.7),
        ):
            if (marked | opposite)[likely].all() and 2 * opposite[likely].sum() > likely.sum():
                odd |= marked
        return odd

    def residuals(self, bulk: Mask, suspects: Mask) -> tuple[Floats, float]:
        """Each line's residual on the bulk, and the most that a line of the bulk keeps.

        The second is infinite if there are too few values to tell.
        """
        count, length = self.values.shape
        residuals = np.zeros(count)
        if length < _FEWEST_TO_REGRESS:
            return residuals, np.inf
        unit = self.values / np.abs(self.values).max(axis=1, keepdims=True)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        members = np.flatnonzero(bulk)
        size = min(len(members), _MOST_REGRESSORS, length // 2)
        chosen = members[np.linspace(0, len(members) - 1, size).round().astype(int)]
        basis, targets = unit[chosen], unit[suspects | bulk]
        inverse = np.linalg.inv(basis @ basis.T + 1e-10 * np.eye(size))
        fitted = targets @ basis.T @ inverse @ basis
        residuals[suspects | bulk] = np.linalg.norm(targets - fitted, axis=1)
        # A regressor's residual on the other regressors is 1 / sqrt(its entry of the inverse).
        residuals[chosen] = np.abs(np.diag(inverse)) ** -0.5
        return residuals, float(residuals[bulk].max())


def unlike_columns(
    values: Any, labels: Sequence[str] | None, columns: Mask, rows: Mask
) -> dict[int, str]:
    """The doubtful columns, each with the reason."""
    counted = labels is not None and list(labels[:3]) in (["0", "1", "2"], ["1", "2", "3"])
    sample = _Sample.of(values.T, columns, None if counted else labels, rows)
    names = sample.labels
    if sample.is_small() or (names and None not in map(axis_value, names)):
        return {}
    if names and (shares := _shares_among_amounts(sample)).any():
        return dict.fromkeys(sample.indices[shares].tolist(), "between 0 and 1, like p-values")
    series = headings.in_series(names) if names else None
    worded = np.array([headings.names_annotation(name) for name in names or []] or False)
    outside = np.zeros_like(sample.at_edge) if series is None else ~series
    if (likely := ~(outside | worded)).sum() < _FEWEST_OTHERS:
        return {}
    other_form, sizes = sample.other_forms(likely), sample.log_sizes()
    low, high = _usual_range(sizes[likely])
    larger, other_size = sizes > high, (sizes > high) | (sizes < low)
    # A faint band is seldom explained, so being small counts only if no other line comes near.
    far = larger | (sizes < low - _SIZE_GAP)
    bulk = likely & ~other_form & ~far
    constant = (np.ptp(sample.values, axis=1) == 0) & outside
    strays = _strays(sample, other_form)
    enough = max(_FEWEST_OTHERS, (0.5 if series is None else 0.75) * likely.sum())
    # Columns in units of their own, such as a rock's elements, are all unlike one another.
    if bulk.sum() < enough or np.ptp(np.quantile(sizes[bulk], [0.1, 0.9])) > 1:
        return strays | dict.fromkeys(sample.indices[constant].tolist(), _CONSTANT)
    # Without a heading of its own, a column is likely to be an annotation only at either end.
    own_name = outside if series is not None else np.full(len(bulk), bool(names))
    suspects = ~bulk & (own_name | sample.at_edge)
    # A column that is mostly zeros is a rare material's own band, or a rare word.
    filled = 2 * np.count_nonzero(sample.values, axis=1) >= sample.values.shape[1]
    residuals, most = sample.residuals(bulk, suspects)
    signs = np.sum(np.broadcast_arrays(worded, other_form, far), axis=0)
    least = np.where(signs > 0, max(_UNEXPLAINED, 2 * most), max(_FAR_FROM_EXPLAINED, 3 * most))
    unexplained = suspects & (residuals > least) & (filled | (signs > 0))
    lone = _lone_residuals(residuals, bulk) & filled
    unexplained |= lone & own_name
    # Where the columns are not mixtures of a few, the other signs must do without the residual.
    needed = 2 if most > _FAR_FROM_EXPLAINED else np.where(larger, 2, 3)
    doubtful = unexplained | constant | (suspects & (signs + outside >= needed))
    if doubtful.any():  # statistics come in groups, of which the mean is well explained
        stands_out = (signs > 0) | other_size | (residuals > 2 * most + _UNEXPLAINED)
        doubtful |= suspects & own_name & stands_out
        mean = sample.values[bulk].mean(axis=0)
        doubtful |= outside & np.isclose(sample.values, mean, rtol=0.01).all(axis=1)
    reasons = np.select(
        [constant, unexplained, ~doubtful, other_form, other_size],
        [_CONSTANT, _BY_RESIDUAL, PERHAPS_PURE, _BY_FORM, _BY_SIZE],
        "named like an annotation",
    )
    found = doubtful | lone
    return dict(zip(sample.indices[found].tolist(), reasons[found].tolist(), strict=True)) | strays


def _strays(sample: _Sample, other_form: Mask) -> dict[int, str]:
    """At either end of a wide table, such as samples by genes, the columns that describe the rows.

    Among so many columns, of all sizes, a regression on a few explains too much or too little.
    """
    if not sample.labels or len(sample.labels) < _MANY_LINES:
        return {}
    names, values = sample.labels, sample.values
    stems = np.array([headings.stem(name) for name in names])
    inner = stems[~sample.at_edge]
    other_name = (stems != inner[0]) & (inner == inner[0]).all()
    scatter = values.std(axis=1) / np.abs(values).mean(axis=1)
    steady = scatter < scatter[~sample.at_edge].min() / 2
    coarse = np.abs(values - values.round(2)).max(axis=1) < 1e-9
    coarse &= not coarse[~sample.at_edge].any()
    designed = np.array([headings.names_design(name) for name in names])
    odd = (other_name & (other_form | steady | coarse)) | (designed & other_form)
    return dict.fromkeys(sample.indices[_from_ends(odd)].tolist(), _BY_FORM)


def _shares_among_amounts(sample: _Sample) -> Mask:
    """Arrays give each sample a second column, so neither kind is the bulk."""
    values = sample.values
    shares = ((values >= 0) & (values <= 1)).all(axis=1) & (values != values.round()).any(axis=1)
    paired = 2 * shares.sum() == len(shares) and sample.log_sizes()[~shares].min() > _SIZE_GAP
    return np.asarray(shares & paired)


def _usual_range(sizes: Floats) -> tuple[float, float]:
    """The sizes that can be reached from the median in steps of at most `_SIZE_GAP`."""
    ordered = np.sort(sizes)
    groups = np.r_[0, np.cumsum(np.diff(ordered) > _SIZE_GAP)]
    usual = ordered[groups == groups[len(groups) // 2]]
    return usual[0] - _SIZE_GAP, usual[-1] + _SIZE_GAP


def _lone_residuals(residuals: Floats, bulk: Mask) -> Mask:
    """The few columns, if any, whose residuals are large, and far larger than all the others'."""
    ordered = np.sort(residuals[bulk])[::-1]
    for count in range(min(_EDGE, len(ordered) // 3, len(ordered) - 5), 0, -1):
        if ordered[0] > _FAR_FROM_EXPLAINED and ordered[count - 1] > 4 * ordered[count] + 0.05:
            return np.asarray(bulk & (residuals >= ordered[count - 1]))
    return np.zeros_like(bulk)


def unlike_rows(values: Any, labels: Sequence[str], rows: Mask, columns: Mask) -> dict[int, str]:
    """The doubtful rows. An anchor is an extreme row too, so only the first and last few count,
    and only if their labels stand out from the rest as well as their numbers."""
    sample = _Sample.of(values, rows, labels, columns)
    names = sample.labels or []
    if len(names) < 2 * _FEWEST_OTHERS:
        return {}
    places = np.array([axis_value(name) for name in names], float)
    if is_axis(places[~np.isnan(places)]) and np.isnan(places).mean() < 0.3:
        worded = _from_ends(np.isnan(places) & sample.at_edge)
        return dict.fromkeys(sample.indices[worded].tolist(), "a word among wavelengths")
    doubts = {}
    described = [not name or headings.names_design(name) for name in names[: 2 * _EDGE]]
    if described[0] and sum(described) <= len(described) // 3:
        first = sample.indices[: described.index(False)].tolist()
        doubts = dict.fromkeys(first, "labelled like a second header")
    series = headings.in_series(names, share=0.7)
    outside = sample.at_edge if series is None else sample.at_edge & ~series
    bulk = ~outside
    if bulk.sum() < _FEWEST_OTHERS or sample.values.shape[1] < _FEWEST_OTHERS:
        return doubts
    sizes, whole = sample.log_sizes(), (sample.values == sample.values.round()).all(axis=1)
    signed = (sample.values < 0).mean(axis=1) > 0.2
    other_form = (whole[bulk].all() & ~whole) | (signed & (sample.values[bulk] >= 0).all())
    if series is not None and sample.values.shape[1] > _FEWEST_VALUES:
        constant = np.ptp(sample.values, axis=1) == 0
        other_form |= constant & ~constant[bulk].any()
    # Among a few mixtures, a pure row can be well above them all.
    factor = 10 if series is None else 3 if bulk.sum() < 30 else 1.5
    larger = sizes > sizes[bulk].max() + np.log10(factor)
    if series is None:  # a table is often sorted with its largest rows first
        larger[: len(larger) // 2] = False
    if (outside & larger).any():
        residuals, most = sample.residuals(bulk, outside)
        larger &= ~(residuals <= 2 * most) | (most > _UNEXPLAINED)
    odd = _from_ends(outside & (other_form | larger))
    if series is not None and odd.any():  # the labels show how far such a block goes
        half = np.arange(len(odd)) < len(odd) // 2
        odd = _from_ends(outside) & np.where(half, odd[half].any(), odd[~half].any())
    reason = "another kind or size of number, under another kind of label"
    return dict.fromkeys(sample.indices[odd].tolist(), reason) | doubts


def _from_ends(marked: Mask) -> Mask:
    """Those of `marked` in an unbroken run from the first or from the last."""
    return np.logical_and.accumulate(marked) | np.logical_and.accumulate(marked[::-1])[::-1]
